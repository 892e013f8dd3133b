"""Organisations, works and whose name a column holds, inferred from invented tables."""

import random

import pytest
from fields.test_infer import PEOPLE, ROWS, layout, plan_of, roles, table

from sameas.settings.options import Column


def names(patterns, seed=0):
    """Names made from patterns, in which each `{}` is an invented word."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choices(["ka", "lu", "mir", "tho", "zu", "bra", "fi", "nox", "pe", "qua"], k=3)).title()

    return [draw.choice(patterns.split("|")).format(*(word() for _ in range(4))) for _ in range(ROWS)]


def mixed(share, seed=0):
    count = round(share * ROWS)
    values = FIRMS[:count] + PEOPLE["full"][count:]
    return random.Random(seed).sample(values, ROWS)


FIRMS = names("{} Oy|{} {} GmbH|OOO {}|{} S.A.|{} d.o.o.|T:mi {}")
OTHER_FIRMS = names("{} Ltd|{} Holding AB", seed=1)
SCHOOLS = names("{} Elementary School|{} Academy|University of {}|{} {}")
EATERIES = names("{}|{}|{}|{} {}|{} {}|La {}|Chez {}|{} {}|{}'s|{} {}|{}|Cafe {}|{} {}")
TITLES = names("On {} and {} in large {} systems of many kinds|A study of {}|{} for {}|{} revisited")
TWO_AUTHORS = [f"{a}, {b}" for a, b in zip(PEOPLE["full"], PEOPLE["other_full"], strict=True)]
AUTHORS = [f"{a}, {b}" for a, b in zip(TWO_AUTHORS, reversed(PEOPLE["full"]), strict=True)]
HALF = ROWS // 2


@pytest.mark.parametrize("header", ["name", "title", "col1", "counterparty", "Site name", "customer"])
@pytest.mark.parametrize("values", [FIRMS, SCHOOLS, mixed(0.3)], ids=["firms", "schools", "mixed"])
def test_organisations_are_known_by_their_values(header, values):
    (field,) = plan_of(table(**{header: values})).fields
    assert (field.name, field.kind, field.columns[0][0].role) == ("name", "organisation", "organisation_name")


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("name", EATERIES, "organisation_name"),
        ("name", FIRMS[:5] * (ROWS // 5), "organisation_name"),
        ("name", names("{} 12 Oy|Asunto Oy {} 3"), "organisation_name"),
        ("col1", names("{} 12 Oy|Asunto Oy {} 3"), "organisation_name"),
        ("company", names("{}-{}|{}"), "organisation_name"),
        ("name", names("{} {}|{} {} {}"), "full_name"),
        ("name", names("{} {}|{} {}|{}"), "full_name"),
        ("name", [f"{name} Sr." for name in PEOPLE["full"]], "full_name"),
        ("name", names("{}, A.B.|{}, S.A.|{}, K.G.|{}, J.|{}, M.R."), "full_name"),
        ("surname", names("Bank|Ky|{}"), "family_name"),
        ("company size", ["small", "large"] * HALF, "category"),
        ("title", TITLES, "text"),
        ("col1", AUTHORS, "text"),
        ("col1", ["Yes", "No", "No"] * (ROWS // 3), "category"),
    ],
)
def test_the_role_of_a_lone_column(header, values, role):
    assert roles(plan_of(table(**{header: values}))) == {header: role}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("share", "kind"), [(0.03, "name"), (0.15, "name"), (0.25, "organisation")])
def test_a_mixed_column_turns_at_a_fifth(share, kind, seed):
    assert layout(plan_of(table(name=mixed(share, seed)))) == {f"{kind}: name"}


@pytest.mark.parametrize(
    ("columns", "own", "others"),
    [
        ({"aliases": names("{}|{} {}"), "name": FIRMS}, "organisation: aliases+name", set()),
        ({"name": "full", "aka": FIRMS}, "name: name+aka", set()),
        ({"legal_name": FIRMS, "trading_name": SCHOOLS}, "organisation: legal_name+trading_name", set()),
        ({"name1": FIRMS, "name2": OTHER_FIRMS}, "organisation: name1+name2", set()),
        ({"name": FIRMS, "label": [f"The {name}" for name in FIRMS]}, "organisation: name+label", set()),
        ({"employer": FIRMS}, "organisation: employer", set()),
        ({"name": "full", "employer": FIRMS}, "name: name", {"organisation: employer"}),
        ({"company": FIRMS, "first": "given", "last": "family"}, "name: first+last", {"organisation: company"}),
        ({"player_name": "full", "club": FIRMS}, "name: player_name", {"organisation: club"}),
        ({"agency": OTHER_FIRMS, "name": SCHOOLS}, "organisation: name", {"organisation: agency"}),
        ({"name": FIRMS, "parent_company": OTHER_FIRMS}, "organisation: name", {"organisation: parent_company"}),
        ({"director": "full", "name": FIRMS}, "organisation: name", {"name: director"}),
        ({"signatory": "full", "company": FIRMS}, "organisation: company", {"name: signatory"}),
        ({"company_name": FIRMS, "contact_name": "full"}, "organisation: company_name", {"name: contact_name"}),
        ({"name": SCHOOLS, "scheme_name": SCHOOLS[:3] * 40}, "organisation: name", {"category: scheme_name"}),
        ({"a": TITLES, "b": FIRMS[:3] * 40, "name": "full"}, "name: name", {"text: a", "text: b"}),
        ({"name": FIRMS, "year": "year"}, "organisation: name", {"category: year"}),
        ({"name": mixed(0.5), "birth_year": "year"}, "organisation: name", {"date: birth_year"}),
        ({"author": "full", "born": "born"}, "name: author", {"date: born"}),
        ({"name": "full", "title": TITLES, "year": "year"}, "name: name", {"text: title", "date: year"}),
        (
            {
                "company": FIRMS[:HALF] + [None] * HALF,
                "first": [None] * HALF + PEOPLE["given"][HALF:],
                "last": [None] * HALF + PEOPLE["family"][HALF:],
            },
            "organisation: company+first+last",
            set(),
        ),
    ],
)
def test_the_records_own_name_is_told_from_other_names(columns, own, others):
    plan = plan_of(table(**columns))
    assert layout(plan) == {own, *others}
    (field,) = (field for field in plan.fields if field.name == "name")
    assert f"{field.kind}: " + "+".join(column.name for column in field.columns[0]) == own


@pytest.mark.parametrize(("header", "creators"), [("authors", TWO_AUTHORS), ("artist", "full"), ("by_whom", "full")])
def test_the_names_beside_a_title_are_text(header, creators):
    plan = plan_of(table(title=TITLES, publisher=FIRMS, year="year", **{header: creators}))
    assert layout(plan) == {"text: title", "text: publisher", f"text: {header}", "category: year"}


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ({"name": FIRMS, "aka": SCHOOLS}, {"Firma": FIRMS}, {"organisation: name+aka = Firma"}),
        ({"a": FIRMS, "b": "year"}, {"c": "full", "d": "year"}, {"organisation: a = c", "category: b = d"}),
        ({"name": mixed(0.5)}, {"name": "full"}, {"organisation: name = name"}),
        ({"first": "given", "last": "family"}, {"party": mixed(0.5)}, {"organisation: first+last = party"}),
        ({"name": "full", "employer": FIRMS}, {"name": mixed(0.5)}, {"organisation: name = name"}),
        ({"name": "full", "employer": FIRMS}, {"name": FIRMS}, {"organisation: employer = name"}),
        (
            {"name": "full", "employer": FIRMS},
            {"name": "full", "company": FIRMS},
            {"name: name = name", "organisation: employer = company"},
        ),
        (
            {"company": FIRMS, "contact": "full"},
            {"name": "full", "company": FIRMS},
            {"name: contact = name", "organisation: company = company"},
        ),
    ],
)
def test_names_of_two_tables_are_paired(left, right, expected):
    plan = plan_of(table(**left), table(**right))
    assert layout(plan) == expected
    assert [field.name for field in plan.fields].count("name") == 1


def test_a_persons_name_keeps_its_roles_in_a_field_of_organisations():
    plan = plan_of(table(name=mixed(0.5)), table(first="given", last="family"))
    assert roles(plan) | roles(plan, 1) == {"name": "organisation_name", "first": "given_name", "last": "family_name"}


def test_stated_roles_are_kept():
    columns = {"a": "organisation_name", "b": "organisation_name", "year": Column(role="year")}
    plan = plan_of(table(a="full", b="town", year="year"), columns=columns)
    assert layout(plan) == {"organisation: a+b", "date: year"}


def test_a_column_of_file_names_is_not_evidence():
    plan = plan_of(table(name=FIRMS, origin=["north 2020.csv", "South.XLSX"] * HALF))
    assert "file that the row came from" in plan.tables[0].ignored["origin"]
