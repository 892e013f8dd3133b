"""Stand-ins, defaults, twins, couples and strangers give no confident match."""

import tomllib
from random import Random

import numpy as np
import polars as pl
import pytest
from companies import coined, names
from outcomes import f1, matches, plus, probable
from polars.testing import assert_frame_equal
from population import COLUMNS, NONE, Sample, one_table, people, two_tables

import sameas
from sameas.settings.options import Column, Settings

EVERYONE, OTHERS = people(2000, seed=1), people(300, seed=77, sizes=(1,))
ONE, TWO = one_table(EVERYONE, seed=2), two_tables(EVERYONE, 1000, seed=2)
DEFAULTS = {"dob": "1980-06-15", "email": "info@bank.example", "street": "1 Bank Plaza"}


def planted(result, decision="match"):
    """The pairs with a planted row."""
    return result.links.filter(pl.any_horizontal(pl.col("left_id", "right_id").str.starts_with("x")), decision=decision)


def deduplicated(rows, columns=COLUMNS, sample=ONE, **options):
    return sameas.dedupe(plus(sample.tables[0].select("id", *columns), rows, "x"), **options)


def linked(rows, columns=COLUMNS, sample=TWO, **options):
    """Every other row goes to each table."""
    sides = (plus(own.select("id", *columns), rows[at::2], f"x{at}") for at, own in enumerate(sample.tables))
    return sameas.link(*sides, **options)


def stated_and_real(result, truth, least):
    links = result.links.filter(pl.col("probability") >= least)
    return (1 - links["probability"]).sum(), len(set(map(frozenset, links[:, :2].rows())) - truth)


def crowd(given, family, count):
    random = Random(1)
    return [{"first_name": given, "last_name": family, "sex": "M", "town": coined(random)} for _ in range(count)]


@pytest.mark.parametrize("job", [deduplicated, linked])
@pytest.mark.parametrize("name", [("Jose Luis", "Garcia"), ("Pirkejas be", "Korteles")])
def test_a_name_that_rows_of_many_towns_bear_joins_none_of_them(job, name):
    result = job(crowd(*name, 100))
    assert planted(result).is_empty() and planted(result, "review").is_empty()
    assert any("so many different people have it" in warning for warning in result.run["warnings"])
    assert name[1].lower() not in result.report().lower()


def test_one_person_in_many_towns_keeps_the_name():
    rows = [row | {"dob": "1961-04-09"} for row in crowd("Jose Luis", "Garcia", 30)]
    clusters = deduplicated(rows).clusters.filter(pl.col("id").str.starts_with("x"))
    assert clusters["cluster_id"].n_unique() == 1


@pytest.mark.parametrize(
    "rows",
    [
        [{"first_name": "Baby Boy", "last_name": family, "dob": "2024-03-02"} for family in ("Alvarado", "Kowalski")],
        2 * [{"first_name": "John", "last_name": "Doe", "sex": "M", "town": "Zennor"}],
    ],
)
def test_a_known_stand_in_is_no_evidence(rows):
    assert planted(linked(rows)).is_empty()


@pytest.mark.parametrize("saved", [False, True])
def test_default_values_weigh_nothing(saved, tmp_path):
    model = sameas.dedupe(*ONE.tables).model if saved else None
    result = deduplicated([row | DEFAULTS for row in OTHERS], model=model)
    assert planted(result).is_empty()
    assert sum("so many different people have it" in warning for warning in result.run["warnings"]) == 3
    result.save(tmp_path / "out")
    assert "bank" not in (tmp_path / "out" / "model.json").read_text().lower()
    few = [OTHERS[0] | DEFAULTS, OTHERS[1] | DEFAULTS | {"last_name": OTHERS[0]["last_name"]}]
    assert planted(deduplicated(few, model=tmp_path / "out")).is_empty()


def test_placeholders_are_printed_by_inspect_and_may_be_stated():
    rows = plus(ONE.tables[0], [row | DEFAULTS for row in OTHERS], "x")
    assert tomllib.loads(sameas.inspect(rows))["columns"]["email"]["placeholders"] == [DEFAULTS["email"]]
    stated = Settings(columns={"email": Column(placeholders=[])})
    assert "placeholders" not in tomllib.loads(sameas.inspect(rows, settings=stated))["columns"]["email"]


@pytest.mark.parametrize("job", [deduplicated, linked])
@pytest.mark.parametrize("given", [("Imelda", "Melody"), ("Karen", "Dolores")])
def test_twins_with_no_address_are_reviewed_at_most(job, given):
    random = Random(1)
    families = [{"last_name": coined(random), "dob": row["dob"], "sex": "F"} for row in OTHERS[:40]]
    assert planted(job([one | {"first_name": name} for one in families for name in given], COLUMNS[:4])).is_empty()


def with_national_ids(sample):
    def numbers(rows):
        return pl.Series("national_id", [str(Random(sample.person[one]).randrange(10**8, 10**9)) for one in rows["id"]])

    return Sample(tuple(rows.with_columns(numbers(rows)) for rows in sample.tables), sample.person)


@pytest.mark.parametrize(("job", "sample"), [(deduplicated, ONE), (linked, TWO)])
@pytest.mark.parametrize("pairs", [1, 30])
def test_twins_with_like_names_and_other_national_ids_are_reviewed_at_most(job, sample, pairs):
    random = Random(1)
    rows = [
        row | {"first_name": name, "sex": "M", "national_id": str(random.randrange(10**8, 10**9))}
        for row in OTHERS[:pairs]
        for name in ("Jayden", "Kayden")
    ]
    result = job(rows, (*COLUMNS[:7], "national_id"), with_national_ids(sample))
    assert planted(result).is_empty()
    assert f1(matches(result), sample.true_pairs()) > 0.99


def test_an_identifier_that_is_stated_to_be_exclusive_outweighs_all_else():
    rows = [OTHERS[0] | {"national_id": number} for number in ("481516234", "920371458")]
    few = with_national_ids(one_table(EVERYONE[:60], seed=2))
    settings = Settings(columns={"national_id": Column(exclusive=True)})
    assert planted(deduplicated(rows, (*COLUMNS, "national_id"), few)).height == 1
    assert planted(deduplicated(rows, (*COLUMNS, "national_id"), few, settings=settings)).is_empty()


def test_housemates_with_consecutive_account_numbers_are_not_one_person():
    rows = ONE.tables[0].select("id", "first_name", "last_name", "town")
    numbers = pl.Series("account", [f"123-{ONE.person[one]:04}" for one in rows["id"]])
    assert f1(probable(sameas.dedupe(rows.with_columns(numbers))), ONE.true_pairs()) > 0.95


def test_a_family_name_at_one_address_is_no_proof():
    couples = one_table(people(1500, seed=3, sizes=(1, 2)), seed=2)
    result = sameas.dedupe(couples.tables[0].select("id", "last_name", "street", "postcode", "town"))
    stated, real = stated_and_real(result, couples.true_pairs(), 0.5)
    assert not matches(result) and stated / 2 < real < 2 * stated
    assert "tells housemates apart" in " ".join(result.run["warnings"])


def strangers(count, shared):
    """Two tables of names, each word drawn by Zipf's law."""
    random, draws = Random(1), np.random.default_rng(count)

    def words(kinds, flatness):
        shares = 1 / (np.arange(kinds) + flatness)
        return pl.Series(draws.choice([coined(random) for _ in range(kinds)], 2 * count, p=shares / shares.sum()))

    everyone = (words(300, 10) + " " + words(8000, 50)).to_list()
    sides = names(everyone[:count], "a"), names(everyone[:shared] + everyone[count + shared :], "b")
    return [own.rename({"name": "full_name"}) for own in sides], {
        frozenset((f"a{at}", f"b{at}")) for at in range(shared)
    }


@pytest.mark.parametrize("shared", [0, 100])
def test_stated_errors_hold_among_many_strangers(shared):
    tables, truth = strangers(5000, shared)
    result = sameas.link(*tables)
    for least in (0.5, 0.9):
        stated, real = stated_and_real(result, truth, least)
        assert real < 2 * stated + 10


def test_a_few_people_are_found_by_a_whole_name_and_a_town():
    sample = two_tables(people(3000, seed=5, sizes=(1,)), 60, seed=2, noise=NONE)
    random, truth = Random(1), sample.true_pairs()
    towns = {one: coined(Random(random.randrange(400))) for one in sorted(set(sample.person.values()))}
    tables = [
        rows.select(
            "id",
            name=pl.concat_str(COLUMNS[:2], separator=" "),
            town=pl.Series([towns[sample.person[one]] for one in rows["id"]]),
        )
        for rows in sample.tables
    ]
    assert f1(probable(sameas.link(*tables)), truth) > 0.85


def test_a_model_of_names_from_small_tables_is_fitted_again_on_large_ones():
    model, tables = sameas.link(*strangers(300, 150)[0]).model, strangers(3000, 100)[0]
    result = sameas.link(*tables, model=model)
    assert_frame_equal(result.links, sameas.link(*tables).links)
    assert "10 times the rows" in " ".join(result.run["warnings"])


def test_a_model_from_small_tables_lowers_its_prior_on_large_ones(tmp_path):
    columns, large = ["id", "first_name", "last_name", "town"], two_tables(people(9000, seed=2), 500, seed=2)
    model = sameas.link(*(own[columns] for own in two_tables(EVERYONE[:450], 150, seed=1).tables)).model
    result = sameas.link(*(own[columns] for own in large.tables), model=model)
    stated, real = stated_and_real(result, large.true_pairs(), 0.5)
    assert real < 2 * stated + 10
    assert "prior odds were lowered" in " ".join(result.run["warnings"])
    assert_frame_equal(sameas.link(*(own[columns] for own in large.tables), model=result.model).links, result.links)


def test_chinese_names_that_read_alike_are_not_the_same_name():
    def weight(given):
        rows = [{"first_name": one, "last_name": "郭", "dob": "1971-03-09"} for one in ("伟霞", given)]
        return linked(rows).explain("x00", "x10").weight

    assert weight("威霞") < weight("伟霞") - 3
    assert weight("Weixia") > weight("威霞")


def test_several_defaults_do_not_hide_each_other():
    rows = [
        row | {"dob": f"1980-06-1{at % 6}", "email": f"branch{at % 6}@bank.example", "street": f"{at % 6} Bank Plaza"}
        for at, row in enumerate(OTHERS)
    ]
    assert planted(deduplicated(rows)).is_empty()


def test_a_buyer_with_many_addresses_and_two_emails_keeps_the_name():
    buyer = {"first_name": "Odile", "last_name": "Vasquenne", "town": "Zennor"}
    rows = [
        buyer | {"street": row["street"], "email": f"odile{at % 2}@v.example"} for at, row in enumerate(OTHERS[:24])
    ]
    assert not any("different people" in warning for warning in deduplicated(rows).run["warnings"])


def test_a_placeholder_may_be_stated_for_one_part_of_a_name():
    rows = [{"first_name": "Odile", "last_name": "Kunde"}] * 2
    result = deduplicated(rows, settings=Settings(columns={"last_name": Column(placeholders=["kunde"])}))
    assert result.explain("x0", "x1").weight < deduplicated(rows).explain("x0", "x1").weight - 5


def test_a_model_that_meets_a_larger_table_takes_an_empty_batch():
    model = sameas.link(*(own.head(200) for own in TWO.tables)).model
    assert sameas.link(TWO.tables[0], TWO.tables[1].clear(), model=model).links.is_empty()
