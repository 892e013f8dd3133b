"""Roles, fields and pairings, inferred from invented tables."""

import random
import tomllib

import polars as pl
import pytest

from sameas.errors import InputError
from sameas.fields.infer import describe_plan, infer_plan
from sameas.files.tables import read_table
from sameas.settings.options import Column, Settings, TableSettings
from sameas.settings.toml import settings_from_dict

ROWS = 120


def invent():
    draw = random.Random(5)

    def pick(words):
        return draw.choices(words.split(","), k=ROWS)

    def numbers(low, high):
        return [draw.randint(low, high) for _ in range(ROWS)]

    given = pick("Anna,Peter,Maria,John,Karin,Luis,Ingrid,Thomas,Olga,David,Emma,Mikko,Tindra,Zoltan")
    family = [
        a + b for a, b in zip(pick("Quar,Bel,Tor,Hal,Wen,Dra,Mox,Ril"), pick("ick,ard,ow,et,ull,ing"), strict=True)
    ]
    made = {
        "given": given,
        "family": family,
        "initial": pick("A,B,C,D,E,G,H,J,K,L"),
        "year": numbers(1940, 2000),
        "month": numbers(1, 12),
        "day": numbers(1, 28),
        "age": numbers(1, 85),
        "sex": pick("F,M"),
        "country": pick("Finland,Sweden,Germany,Spain"),
        "country_number": pick("246,752,276,724,804"),
        "house": numbers(1, 400),
        "street": pick("Alder Road,Birch Street,Cedar Lane,Dune Avenue,Elm Close,Fir Road,Gorse Way"),
        "postcode": numbers(10000, 99999),
        "town": pick("Leeds,Bristol,Turku,Ashford,Oakville,Lyon,Hamburg"),
        "title": pick("Mr,Mrs,Dr"),
        "colour": pick("red,blue,teal"),
        "serial": [number * 7919 for number in [*range(1000, 1000 + ROWS - 9), *numbers(1000, 1100)[:9]]],
    }
    layouts = {
        "full": "{given} {family}",
        "born": "{year}-{month:02}-{day:02}",
        "born_dmy": "{day}/{month}/{year}",
        "born_mdy": "{month}/{day}/{year}",
        "address": "{house} {street}",
        "long_address": "{house} {street}, {postcode} {town}",
        "email": "{given}.{family}@post.example",
        "phone": "+358 40 {postcode}{day:02}",
        "mobile": "050 {postcode}{month:02}",
        "company": "{family} Trading Ltd",
        "stamp": "2024-{month:02}-{day:02} 10:{day:02}:31",
        "joined": "2025-{month:02}-{day:02}",
    }
    rows = [dict(zip(made, row, strict=True)) for row in zip(*made.values(), strict=True)]
    made |= {name: [layout.format(**row) for row in rows] for name, layout in layouts.items()}
    made["other_full"] = made["full"][7:] + made["full"][:7]
    return {name: list(map(str, values)) for name, values in made.items()}


PEOPLE = invent()


def table(rows=ROWS, /, **columns):
    """A table whose columns are lists, or names of invented columns."""
    data = {name: PEOPLE[source][:rows] if isinstance(source, str) else source for name, source in columns.items()}
    return read_table(pl.DataFrame(data) if rows else pl.DataFrame(schema=dict.fromkeys(data, pl.String)), label="t")


def plan_of(*tables, **stated):
    """The plan, after checking that its printed form gives it back."""
    settings = Settings(**stated)
    plan = infer_plan(tables, settings)
    again = infer_plan(tables, settings_from_dict(tomllib.loads(describe_plan(plan, settings))))
    assert again.fields == plan.fields
    assert [(t.id, set(t.ignored)) for t in again.tables] == [(t.id, set(t.ignored)) for t in plan.tables]
    return plan


def roles(plan, side=0):
    return {column.name: column.role for field in plan.fields for column in field.columns[side]}


def layout(plan):
    """Each field as "kind: left columns = right columns"."""
    return {
        f"{field.kind}: " + " = ".join("+".join(column.name for column in side) for side in field.columns)
        for field in plan.fields
    }


HEADERS = {
    "given_name": "First Name,firstName,FORENAME,cust_fname,Vorname,Prénom,etunimi,Förnamn,customerfirstname,Имя",
    "middle_name": "middle_initial,MI,given_name_2,patronymic",
    "family_name": "Surname,LAST_NM,Nachname,apellido2,Asiakkaan sukunimi,efternamn,last,nom de famille",
    "full_name": "name,Full name,aliases,Kundenname,first and last name",
    "date": "DOB,dateOfBirth,dateofbirth,birthday,Geburtsdatum,Syntymäaika,Födelsedatum,date de naissance,born",
    "year": "birth_year,YOB,syntymävuosi",
    "age": "Age,age_2020,Ikä,Ålder",
    "sex": "Gender,Sukupuoli,Kön,Geschlecht",
    "country": "Nationality,country_code,Country of birth,Kansalaisuus,Land",
    "address": "Address line 1,street name,Straße,Katuosoite,addr",
    "house_number": "street_number,House No.,Hausnummer",
    "place": "City,place_of_birth,Postitoimipaikka,address_state,census tract,Ort",
    "postcode": "ZIP,Postal code,PLZ,Postinumero,address.postcode",
    "phone": "Phone number,tel2,Matkapuhelin,Mobilnummer",
    "email": "E-mail address,Sähköposti,e-post",
    "identifier": "SSN,passport_no,Henkilötunnus,personnummer,ip_address",
    "category": "Title,suffix,phone_type,marital status",
    "organisation_name": "company_name,Organisation,Firmenname,Yrityksen nimi,raison sociale,employer",
    "text": "notes,business description",
}


@pytest.mark.parametrize(("header", "role"), [(h, role) for role, text in HEADERS.items() for h in text.split(",")])
def test_a_header_alone_gives_the_role(header, role):
    assert roles(infer_plan([table(0, **{header: "full"})], Settings())) == {header: role}


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ("given initial family born sex", "given_name middle_name family_name date sex"),
        ("title full email phone country", "category full_name email phone country"),
        ("full year month day country_number", "full_name year month day country"),
        ("full house street postcode town age", "full_name house_number address postcode place age"),
        ("company address colour serial born_mdy", "organisation_name address category identifier date"),
    ],
)
def test_values_alone_give_the_roles(sources, expected):
    plan = plan_of(table(**{f"col{n}": source for n, source in enumerate(sources.split())}))
    assert [role for _, role in sorted(roles(plan).items())] == expected.split()


@pytest.mark.parametrize(
    ("columns", "role"),
    [
        ({"name": "email"}, "email"),
        ({"phone": "born"}, "date"),
        ({"email": "phone"}, "phone"),
        ({"name": "company"}, "organisation_name"),
        ({"dob": "year"}, "year"),
        ({"state_id": "serial"}, "identifier"),
        ({"birth_order": "month"}, "category"),
        ({"bd": "born"}, "date"),
        ({"bd": "day", "bm": "month", "by": "year"}, "day"),
        ({"Name": "family", "Vorname": "given"}, "family_name"),
        ({"name": "given", "surname": "family"}, "given_name"),
        ({"name": "full", "surname": "family"}, "full_name"),
        ({"sname": "family", "fname": "given"}, "family_name"),
        ({"sname": PEOPLE["given"][::-1], "fname": "given", "surname": "family"}, "middle_name"),
    ],
)
def test_values_and_neighbours_settle_a_header(columns, role):
    assert roles(plan_of(table(**columns)))[next(iter(columns))] == role


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"last": "family", "first": "given", "mother_name": "other_full"}, {"name: last+first", "name: mother_name"}),
        ({"name": "full", "witness": "other_full"}, {"name: name", "name: witness"}),
        ({"contact_first": "given", "contact_last": "family"}, {"name: contact_first+contact_last"}),
        ({"dob": "born", "dob_text": "born_dmy", "joined": "joined"}, {"date: dob+dob_text", "date: joined"}),
        ({"col1": "born", "col2": "born_mdy", "col3": "joined"}, {"date: col1+col2", "date: col3"}),
        ({"phone1": "phone", "mobile": "mobile"}, {"phone: phone1+mobile"}),
        ({"city": "town", "birth_place": PEOPLE["town"][::-1]}, {"place: city", "place: birth_place"}),
        ({"name": "full", "month": "month"}, {"name: name", "category: month"}),
    ],
)
def test_columns_of_one_table_are_grouped(columns, expected):
    assert layout(plan_of(table(**columns))) == expected


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ({"name": "full"}, {"etunimi": "given", "sukunimi": "family"}, {"name: name = etunimi+sukunimi"}),
        ({"dob": "born"}, {"day": "day", "month": "month", "year": "year"}, {"date: dob = day+month+year"}),
        ({"dob": "born"}, {"col1": "joined", "col2": "born_dmy"}, {"date: dob = col2"}),
        ({"dob": "born"}, {"age": "age"}, {"date: dob = age"}),
        ({"age": "age"}, {"ikä": "age"}, {"age: age = ikä"}),
        (
            {"shade": "colour", "ref": "serial"},
            {"a": "serial", "b": "colour"},
            {"category: shade = b", "identifier: ref = a"},
        ),
        ({"city": "town", "birthplace": "town"}, {"pob": "town"}, {"place: birthplace = pob"}),
        (
            {"street": "street", "house_no": "house", "zip": "postcode", "city": "town"},
            {"address": "long_address"},
            {"address: house_no+street+zip+city = address"},
        ),
        (
            {"address": "address", "zip": "postcode"},
            {"street": "street", "house_no": "house", "city": "town", "plz": "postcode"},
            {"address: address = house_no+street", "postcode: zip = plz"},
        ),
        (
            {"street": "street", "house_no": "house"},
            {"Straße": "street", "Hausnummer": "house"},
            {"address: street = Straße", "house_number: house_no = Hausnummer"},
        ),
    ],
)
def test_columns_of_two_tables_are_paired(left, right, expected):
    assert layout(plan_of(table(**left), table(**right))) == expected


@pytest.mark.parametrize(("header", "as_of"), [("age", None), ("age_2020", 2020)])
def test_the_year_of_an_age_comes_from_its_header(header, as_of):
    (field,) = plan_of(table(dob="born"), table(**{header: "age"})).fields
    assert field.columns[1][0].as_of == as_of


@pytest.mark.parametrize(
    ("header", "values", "reason"),
    [
        ("nr", [str(n * 7 % ROWS + 1) for n in range(ROWS)], "only numbers the rows"),
        ("customer", [f"C-{n + 5000:06}" for n in range(ROWS)], "only numbers the rows"),
        ("rec_id", [f"rec-{n // 2}-dup-{n % 2}" for n in range(ROWS)], "key of the record"),
        ("phone", pl.Series([None] * ROWS, dtype=pl.String), "empty"),
        ("country", ["FI"] * ROWS, "same value"),
        ("copy", "full", "repeats 'name'"),
        ("updated_at", "joined", "about the record"),
        ("name_soundex", "colour", "computed from another column"),
        ("col9", "stamp", "times of day"),
        ("age", "age", "birth date"),
    ],
)
def test_ignored_columns_have_a_reason(header, values, reason):
    plan = plan_of(table(name="full", dob="born", **{header: values}), id="")
    assert list(plan.tables[0].ignored) == [header]
    assert reason in plan.tables[0].ignored[header]
    assert plan.tables[0].ignored[header] in describe_plan(plan, Settings())


@pytest.mark.parametrize(("left_rows", "right_rows"), [(1, 1), (2, 2), (0, 50), (0, 0)])
def test_tiny_tables_keep_their_fields(left_rows, right_rows):
    columns = {"name": "full", "dob": "born", "city": "town", "house_no": "house", "ssn": "serial", "hue": "colour"}
    plan = plan_of(table(left_rows, **columns), table(right_rows, **columns))
    assert roles(plan).keys() == roles(plan, 1).keys() == columns.keys()


@pytest.mark.parametrize(("shared", "expected"), [(0, set()), (1, {"identifier: card = loyalty"})])
def test_identifiers_of_large_tables_meet_only_if_they_share_a_value(shared, expected):
    left, right = ([str(10**8 + 977 * n) for n in range(start, start + 5000)] for start in (0, 5000 - shared))
    names = (PEOPLE["full"] * 50)[:5000]
    plan = plan_of(table(name=names, card=left), table(name=names, loyalty=right))
    assert layout(plan) == {"name: name = name", *expected}


def test_no_usable_column_names_the_causes():
    with pytest.raises(InputError, match=r"no column can be compared.*'email' is ignored because the other table"):
        infer_plan([table(email="email"), table(dob="born")], Settings())


@pytest.mark.parametrize(
    ("values", "separator"),
    [
        (["Al Roos|Alan Roos", "Bo Lind"], "|"),
        (["Al Roos; Alan Roos", "Bo Lind"], ";"),
        (["Roos, Al", "Bo Lind"], ""),
        ([["Al Roos", "Alan|Roos"], ["Bo Lind"]], ""),
        ([*PEOPLE["full"], "Al Ro|os"], ""),
    ],
)
def test_separators(values, separator):
    assert plan_of(table(aliases=values)).fields[0].columns[0][0].separator == separator


def test_date_order_is_decided_for_each_table():
    (field,) = plan_of(table(dob="born_dmy"), table(dob="born_mdy")).fields
    assert [side[0].date_order for side in field.columns] == ["day-first", "month-first"]


def test_dates_equally_ambiguous_are_read_day_first_with_a_warning():
    plan = plan_of(table(dob=["03/04/1975", "01/02/1980"]), table(dob=["03/04/1975", "05/06/1990"]))
    assert [side[0].date_order for side in plan.fields[0].columns] == ["day-first", "day-first"]
    assert "date_order" in plan.warnings[0]


def test_an_ambiguous_date_never_meets_a_known_one():
    tables = table(dob=["03/04/1975", "01/02/1980"]), table(dob="born")
    with pytest.raises(InputError, match="date_order"):
        plan_of(*tables)
    plan = plan_of(*tables, left=TableSettings(columns={"dob": Column(date_order="month-first")}))
    assert plan.fields[0].columns[0][0].date_order == "month-first"


def test_one_stray_date_only_warns():
    plan = plan_of(table(dob=[*PEOPLE["born"], "03/04/1975"]), table(dob="born"))
    assert "A few dates" in plan.warnings[0]


@pytest.mark.parametrize(("stated", "expected"), [(None, "ID"), ("Ref No", "ref_no"), ("", None)])
def test_id_column(stated, expected):
    assert plan_of(table(ID="serial", ref_no="postcode", name="full"), id=stated).tables[0].id == expected


def test_what_is_stated_overrides_inference():
    plan = plan_of(
        table(name="full", a="colour", email="email", created="joined"),
        table(name="full", b="title", email="email", created="joined"),
        columns={"email": "ignore", "created": "date", "name": "text", "a": Column(field="x"), "b": Column(field="x")},
    )
    assert layout(plan) == {"text: name = name", "category: a = b", "date: created = created"}


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"columns": {"nmae": "text"}}, "no such column.*Did you mean 'name'"),
        ({"id": "key"}, "'key' is given as the id"),
        ({"right": TableSettings(id="name")}, "only one table"),
        ({"several_rows_per_id": True}, "no id column"),
        ({"columns": {"name": Column(role="sex", field="x"), "dob": Column(role="date", field="x")}}, "one field"),
    ],
)
def test_settings_that_do_not_fit_the_table_are_refused(stated, message):
    with pytest.raises(InputError, match=message):
        infer_plan([table(name="full", dob="born")], Settings(**stated))


def test_the_order_of_rows_and_columns_changes_nothing():
    frame = pl.concat([table(a="full", b="born_dmy", c="town", d="email").frame] * 20)
    frame = frame.with_columns(aliases=pl.concat_list("a"))
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1).select("d", "c", "b", "a", "aliases")
    first, second = (plan_of(read_table(rows, label="t")) for rows in (frame, shuffled))
    assert first == second
