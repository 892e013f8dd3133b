"""What agreements, conflicts and absences are worth, with the cases set among ordinary people."""

from random import Random

import polars as pl
import pytest
from outcomes import LINK_COLUMNS, ODILE, link_of, matches, plus
from population import COLUMNS, Noise, people, retell, table, two_tables

import sameas


def link_among(sample, pairs, left=(), right=(), **options):
    """Link the sample with each named pair of rows added, both under that name as their id."""
    sides = [[{**pair[side], "id": name} for name, pair in pairs.items()] for side in (0, 1)]
    return sameas.link(
        plus(sample.tables[0], [*sides[0], *left]), plus(sample.tables[1], [*sides[1], *right]), **options
    )


def weight_under(model, left, right):
    """The weight of one pair under a fitted model, so that only the difference between the rows counts."""
    return link_of(sameas.link(table([left], "a"), table([right], "b"), model=model), "a0", "b0")["weight"]


def test_a_disagreement_never_seen_in_training_does_not_veto_a_link():
    sample = two_tables(people(900, seed=5), 400, seed=6, noise=Noise(wrong_date=0, missing=0))
    number = pl.col("id").replace_strict({id_: f"K{person * 7919 + 1000003}X" for id_, person in sample.person.items()})
    model = sameas.link(*(rows.with_columns(passport=number) for rows in sample.tables)).model
    columns, odile = [*COLUMNS, "passport"], ODILE | {"passport": "P55018273Q", "phone": None, "email": None}
    result = sameas.link(
        table([odile], "a", columns), table([odile | {"dob": "1975-03-13"}], "b", columns), model=model
    )
    assert link_of(result, "a0", "b0")["decision"] == "match"
    assert result.links["weight"].is_finite().all()
    assert model.levels().select((pl.col("m") / pl.col("c")).log().is_finite().all()).item()


@pytest.mark.parametrize(("left", "right"), [(1000, 50), (2, 2), (1, 1), (0, 50), (50, 0)])
def test_tables_with_nobody_in_common_have_no_matches(left, right, tmp_path):
    result = sameas.link(table(people(left, seed=7), "a"), table(people(right, seed=8), "b"))
    assert result.links.columns[:5] == LINK_COLUMNS
    assert not matches(result)
    result.save(tmp_path / "out")
    assert not any("NaN" in (tmp_path / "out" / name).read_text() for name in ("links.csv", "model.json", "run.json"))


@pytest.mark.parametrize(("left", "right"), [(1000, 50), (2, 2), (1, 1)])
def test_identical_well_filled_rows_link_in_tables_of_any_size(left, right):
    ours, theirs = table([ODILE, *people(left - 1, seed=7)], "a"), table([ODILE, *people(right - 1, seed=8)], "b")
    assert matches(sameas.link(ours, theirs)) == {frozenset(["a0", "b0"])}


def test_constant_and_empty_columns_weigh_nothing_and_the_summary_says_so(two, linked):
    result = sameas.link(*(t.with_columns(country=pl.lit("Finland"), passport=pl.lit(None, str)) for t in two.tables))
    assert result.links.equals(linked.links)
    for column in ("country", "passport"):
        lines = [line for line in result.summary().splitlines() if line.split()[:1] == [column]]
        assert len(lines) == 2
        assert all("ignored" in line for line in lines)


def test_a_typo_in_a_rare_name_outweighs_one_in_a_common_name(two):
    jansens = [row | {"last_name": "Jansen"} for row in people(500, seed=9, sizes=[1])]
    rare = [ODILE | {"last_name": name} for name in ("Quarendon", "Quarendom")]
    common = [ODILE | {"last_name": name} for name in ("Jansen", "Jansem")]
    others = people(3, seed=10, sizes=[1])
    once = [row | {"last_name": name} for row, name in zip(others, ("Jansem", "Quarendon", "Quarendom"), strict=True)]
    model = link_among(two, {}, jansens[:250] + once[:2], jansens[250:] + once[2:]).model
    assert weight_under(model, *rare) > weight_under(model, *common) + 2


@pytest.mark.parametrize("move", [0, 0.12], ids=["one address", "many addresses"])
def test_a_rare_name_on_many_account_rows_stays_rare(two, move):
    random = Random(11)
    accounts = [
        retell(ODILE, random, Noise(move=move)) | {"phone": f"07041 {random.randrange(10**6):06}"} for _ in range(300)
    ]
    few, many = (link_among(two, {"x": (ODILE, ODILE)}, rows).model for rows in ([], accounts))
    common = two.tables[0]["last_name"].mode().min()

    def bits_over_a_common_name(model):
        return weight_under(model, ODILE, ODILE) - weight_under(model, *[ODILE | {"last_name": common}] * 2)

    assert bits_over_a_common_name(few) > 2
    assert bits_over_a_common_name(many) > bits_over_a_common_name(few) - 1.5


@pytest.mark.parametrize("blank", ["", " ", "n/a", "000000000"])
def test_placeholder_phones_are_no_evidence(linked, blank):
    absent = weight_under(linked.model, *[ODILE | {"phone": None}] * 2)
    assert weight_under(linked.model, *[ODILE | {"phone": blank}] * 2) == absent
    assert weight_under(linked.model, ODILE, ODILE) > absent


def test_the_surname_null_and_the_country_na_are_real_values(two, tmp_path):
    countries = {id_: ["FI", "SE", "DE", "FR", "ZA"][person % 5] for id_, person in two.person.items()}
    tables = [rows.with_columns(country=pl.col("id").replace_strict(countries)) for rows in two.tables]
    model = sameas.link(*tables).model

    def weight(**cells):
        table([ODILE | cells], "x", [*COLUMNS, "country"]).write_csv(path := tmp_path / "one.csv")
        return link_of(sameas.link(path, path, model=model), "x0", "x0")["weight"]

    assert weight(last_name="Null") == weight(last_name="Vasquenne")
    assert weight(country="NA") > weight(country=None) + 1


def test_an_impossible_date_is_counted_and_reported(two):
    result = link_among(two, {}, [row | {"dob": "1975-02-30"} for row in people(3, seed=12)])
    assert result.run["inputs"][0]["not_understood"] == [{"column": "dob", "count": 3, "example": "1975-02-30"}]
    assert "1975-02-30" in result.summary()


@pytest.mark.parametrize("placeholder", ["1900-01-01", "1970-01-01"])
def test_a_placeholder_date_weighs_nothing(two, placeholder):
    undated = [row | {"dob": placeholder} for row in people(500, seed=13)]
    model = link_among(two, {}, undated[:250], undated[250:]).model
    assert weight_under(model, *[ODILE | {"dob": placeholder}] * 2) == weight_under(model, *[ODILE | {"dob": None}] * 2)


def test_a_surplus_of_first_januaries_is_read_as_bare_years(two):
    left, right = two.tables
    padded = pl.when(pl.int_range(pl.len()) % 4 == 0).then(pl.col("dob").str.head(4) + "-01-01").otherwise("dob")
    model = sameas.link(left, right.with_columns(dob=padded)).model
    year = weight_under(model, ODILE, ODILE | {"dob": "1975"})
    assert weight_under(model, ODILE, ODILE | {"dob": "1975-01-01"}) == year


def test_an_omitted_patronymic_costs_much_less_than_a_conflicting_one(linked):
    def against(given):
        oleg = ODILE | {"first_name": "Oleg Petrovich", "last_name": "Lanin", "sex": "M"}
        return weight_under(linked.model, oleg, oleg | {"first_name": given})

    assert against("Oleg Petrovich") > against("Oleg") > against("Oleg Denisovich") + 2


def test_a_closer_spelling_never_weighs_less(linked):
    names = ["Vasquenne", "Vasquenna", "Vaskuenna", "Thibodeaux"]
    weights = [weight_under(linked.model, ODILE, ODILE | {"last_name": name}) for name in names]
    assert weights == sorted(weights, reverse=True)
    assert weights[0] > weights[-1] + 5
