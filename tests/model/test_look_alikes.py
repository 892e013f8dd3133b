"""Families, rivals, repeated rows and other shapes of data that mislead a linker."""

from random import Random

import polars as pl
import pytest
from outcomes import ODILE, clustered, f1, link_of, matches, plus
from population import Noise, Sample, mistype, one_table, people, retell, table, two_tables

import sameas


@pytest.mark.parametrize("kind", ["word", "amount", "code", "date"])
def test_many_columns_about_the_row_hide_no_duplicates(one, kind):
    random, (rows,) = Random(4), one.tables
    words = ["".join(random.choices("aeiouklmnprst", k=7)) for _ in range(400)]
    draw = {
        "word": lambda: random.choice(words),
        "amount": lambda: f"{random.uniform(1, 90):.2f}",
        "code": lambda: str(random.randrange(10_000, 20_000)),
        "date": lambda: f"{random.randrange(2010, 2025)}-0{random.randrange(1, 10)}-{random.randrange(13, 29)}",
    }[kind]
    further = {f"q{at}": pl.Series([draw() for _ in range(rows.height)]) for at in range(14 if kind == "word" else 8)}
    result = sameas.dedupe(rows.with_columns(**further))
    assert f1(clustered(result), one.true_pairs()) > 0.97
    assert ("only 10 categories and texts" in result.summary(full=True)) == (kind == "word")


def test_ordinary_people_are_linked_and_deduplicated_almost_without_error(two, linked, one, deduplicated):
    assert f1(matches(linked), two.true_pairs()) > 0.98
    assert f1(clustered(deduplicated), one.true_pairs()) > 0.98


@pytest.mark.parametrize("duplicates", [False, True])
def test_housemates_stay_apart(duplicates):
    everyone = people(1200, seed=20, sizes=[3, 4, 5], look_alikes=0)
    sample = one_table(everyone, seed=21) if duplicates else Sample((table(everyone, "r"),), {})
    found = clustered(sameas.dedupe(sample.tables[0].drop("phone", "email")))
    truth = sample.true_pairs() if duplicates else set()
    assert len(found - truth) <= 0.01 * len(truth)
    assert len(found & truth) >= 0.95 * len(truth)


def test_among_families_the_errors_are_about_as_many_as_expected():
    sample = one_table(people(4000, seed=22, sizes=[2, 3, 4, 4]), seed=23, noise=Noise(missing=0.2))
    result, truth = sameas.dedupe(*sample.tables), sample.true_pairs()
    listed = set(map(frozenset, result.links.select("left_id", "right_id").rows()))
    expected = (1 - result.links["probability"]).sum()
    assert expected / 3 - 5 <= len(listed - truth) <= 3 * expected + 5
    assert len(matches(result) - truth) <= 3 * result.run["outcome"]["expected_false_matches"] + 5
    assert f1(clustered(result), truth) > 0.97


def test_namesakes_whose_emails_are_made_from_their_names_stay_apart():
    sample = one_table(people(5000, seed=30, sizes=[1]), seed=31)
    rows = sample.tables[0].with_columns(person=pl.col("id").replace_strict(sample.person))
    # A mailbox has one owner, so strangers who drew the very same address go without one.
    rows = rows.with_columns(email=pl.when(pl.col("person").n_unique().over("email") == 1).then("email"))
    result = sameas.dedupe(rows.drop("phone", "person"))
    assert len(matches(result) - sample.true_pairs()) <= 3 * result.run["outcome"]["expected_false_matches"] + 5


@pytest.mark.parametrize(
    "relative",
    [{"first_name": "Gaspard", "phone": "07922 170455"}, {"dob": "2003-09-27", "phone": "07922 170455"}],
    ids=["twin", "son of the same name"],
)
def test_a_close_relative_is_not_a_match(one, relative):
    man = ODILE | {"first_name": "Lucien", "sex": "M", "email": None}
    result = sameas.dedupe(plus(one.tables[0], [man, man | relative]))
    assert frozenset(["extra0", "extra1"]) not in matches(result)


def test_a_vague_record_does_not_bridge_two_people(one):
    home = {"last_name": "Roos"} | {column: ODILE[column] for column in ("street", "postcode", "town")}
    rows = [
        home | {"id": "paul", "first_name": "Paul", "dob": "1961"},
        home | {"id": "p", "first_name": "P"},
        home | {"id": "petra", "first_name": "Petra", "dob": "1990"},
    ]
    for records in (plus(one.tables[0], rows), table(rows)):
        cluster = dict(sameas.dedupe(records).clusters.rows())
        assert cluster["paul"] != cluster["petra"]


def test_identical_rivals_share_the_probability_and_both_go_to_review(two):
    left, right = two.tables
    result = sameas.link(plus(left, [ODILE], "x"), plus(right, [ODILE, ODILE], "y"), cardinality="one-to-one")
    for rival in ("y0", "y1"):
        assert link_of(result, "x0", rival)["probability"] <= 0.5
        assert link_of(result, "x0", rival)["decision"] == "review"


def test_a_strong_pair_that_loses_to_a_rival_goes_to_review(two):
    left, right = two.tables
    weaker = ODILE | {"phone": None, "email": None, "last_name": "Vasquene"}
    result = sameas.link(plus(left, [ODILE], "x"), plus(right, [ODILE, weaker], "y"), cardinality="one-to-one")
    assert link_of(result, "x0", "y0")["decision"] == "match"
    assert link_of(result, "x0", "y1")["decision"] == "review"


def test_tables_without_duplicates_are_linked_one_to_one(linked):
    found = linked.links.filter(decision="match")
    assert linked.run["outcome"]["cardinality"] == "one-to-one"
    assert found["left_id"].is_unique().all()
    assert found["right_id"].is_unique().all()


@pytest.mark.parametrize(("order", "cardinality"), [(1, "many-to-one"), (-1, "one-to-many")])
def test_one_to_one_is_not_assumed_of_a_table_with_duplicates(order, cardinality):
    sample = two_tables(people(1200, seed=24), shared=400, seed=25, repeats=120)
    result = sameas.link(*sample.tables[::order])
    assert result.run["outcome"]["cardinality"] == cardinality
    assert f1(matches(result), sample.true_pairs()) > 0.98


@pytest.mark.parametrize("size", [40, 400])
def test_a_large_cluster_of_near_identical_rows_does_not_shatter(one, size):
    random = Random(size)
    columns = random.choices(["first_name", "last_name", "street", "email"], k=size)
    rows = [ODILE | {column: mistype(ODILE[column], random)} for column in columns]
    clusters = sameas.dedupe(plus(one.tables[0], rows)).clusters
    own = clusters.filter(pl.col("id").str.starts_with("extra"))["cluster_id"].unique()
    assert len(own) == 1
    assert clusters.filter(cluster_id=own[0]).height == size


def test_very_rare_matches_are_found_among_many_strangers():
    sample = two_tables(people(6000, seed=26), shared=12, seed=27)
    found, truth = matches(sameas.link(*sample.tables)), sample.true_pairs()
    assert len(found & truth) >= 10
    assert len(found - truth) <= 2


def test_with_rare_and_badly_written_matches_no_claim_is_made_to_have_missed_none():
    sample = two_tables(people(4000, seed=28), shared=15, seed=29, noise=Noise(0.7, 0.5, 0.5, 0.7, 0.4))
    result = sameas.link(*sample.tables)
    assert len(matches(result) - sample.true_pairs()) <= 2
    assert any("missed" in warning for warning in result.run["warnings"])


@pytest.mark.parametrize(
    ("column", "value"), [("last_name", "Nguyen"), ("postcode", "20100"), ("phone", "07311 904258")]
)
def test_a_skewed_key_does_not_multiply_the_work(column, value):
    everyone = [row | {column: value} if at % 10 else row for at, row in enumerate(people(5000, seed=30, sizes=[1]))]
    sample = one_table(everyone, seed=31)
    result = sameas.dedupe(*sample.tables)
    assert result.run["outcome"]["pairs_compared"] < 30 * sample.tables[0].height
    assert f1(clustered(result), sample.true_pairs()) > 0.97


def test_five_records_repeated_many_times_are_five_clusters():
    result = sameas.dedupe(table(people(5, seed=32, sizes=[1]) * 4000))
    assert result.clusters["cluster_id"].value_counts()["count"].to_list() == [4000] * 5
    assert result.links.height < 3 * 20_000


def test_five_people_retold_many_times_are_five_clusters():
    random = Random(33)
    rows = [retell(row, random, Noise(move=0)) for row in people(5, seed=32, sizes=[1]) * 300]
    assert sameas.dedupe(table(rows)).clusters["cluster_id"].value_counts()["count"].to_list() == [300] * 5


def test_the_copies_in_a_huge_cluster_are_listed_once_and_not_with_every_partner():
    random, (person,) = Random(1), people(1, seed=2)
    rows = table([retell(person, random) for _ in range(4000)] + people(300, seed=3), "r")
    result = sameas.dedupe(rows)
    assert result.clusters["cluster_id"].unique_counts().max() > 3800
    assert result.links.height < 15 * rows.height
    joined = {one: {one} for one in rows["id"]}
    for left, right in result.links.filter(pl.col("probability") >= 0.5)[:, :2].rows():
        if joined[left] is not joined[right]:
            small, large = sorted((joined[left], joined[right]), key=len)
            large |= small
            joined |= dict.fromkeys(small, large)
    assert max(map(len, joined.values())) >= result.clusters["cluster_id"].unique_counts().max()
    assert pl.concat([result.links["left_id"], result.links["right_id"]]).n_unique() > 3800
