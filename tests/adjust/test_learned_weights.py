"""A fit is checked against its own rivals and clusters, so that it cannot take a group for an entity."""

from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from companies import coined, companies, listing, rewrite
from outcomes import clustered, f1, matches, probable
from polars.testing import assert_frame_equal
from population import Noise, Sample, people, two_tables
from things import (
    clubs,
    mill_lists,
    one_list,
    passengers,
    refile,
    register,
    relist,
    sites,
    slip,
    two_lists,
)

import sameas
from sameas.adjust import weights
from sameas.adjust.clusters import adjust_by_clusters
from sameas.adjust.silhouette import silhouettes
from sameas.model.logistic import Regression
from sameas.runtime.pairs import pack_pairs


def assert_honest(result, sample):
    """No more false matches than twice those stated, and ten."""
    false = len(matches(result) - sample.true_pairs())
    assert false <= 2 * result.run["outcome"]["expected_false_matches"] + 10


@pytest.fixture(scope="module")
def filings():
    return two_lists(clubs(1200, seed=1), refile, seed=2)


@pytest.fixture(scope="module")
def nurseries():
    return two_lists(sites(900, seed=1), register, seed=2)


@pytest.fixture(scope="module")
def adjusted(nurseries):
    return sameas.link(*nurseries.tables)


def test_a_link_does_not_take_an_office_for_a_club(filings):
    refiled = sameas.link(*filings.tables)
    assert f1(probable(refiled), filings.true_pairs()) > 0.98
    assert refiled.run["outcome"]["cardinality"] == "one-to-one"
    assert_honest(refiled, filings)


def test_nor_does_one_in_which_few_have_a_partner():
    sample = two_lists(clubs(2000, seed=3), refile, seed=4, shared=0.06)
    result = sameas.link(*sample.tables)
    assert f1(probable(result), sample.true_pairs()) > 0.9
    assert_honest(result, sample)


@pytest.mark.parametrize("sizes", [(1, 1, 2), (1, 1, 1, 2, 2, 3, 4)])
def test_nor_does_a_deduplication(sizes):
    sample = one_list(clubs(1000, seed=5), refile, seed=6, sizes=sizes)
    result = sameas.dedupe(*sample.tables)
    assert f1(clustered(result), sample.true_pairs()) > 0.97
    assert_honest(result, sample)


def test_matches_that_are_mostly_barely_likely_are_not_worn_down(monkeypatch):
    """A class of look-alikes that differs from the matches only in the name keeps most log odds under two bits."""
    fits = []
    monkeypatch.setattr(weights, "adjust_by_rivals", lambda *given: fits.append(given))
    sample = one_list(clubs(1000, seed=5), refile, seed=6, sizes=(1, 1, 1, 2, 2, 3, 4))
    sameas.dedupe(*sample.tables)
    fit, scores = fits[0]
    own = fit.parameters
    m, shares, sources = own.m.copy(), own.shares.copy(), own.classes.sources.copy()
    m[-1], shares[-1], sources[-1] = m[0], shares[0] / 3, sources[0]
    m[-1, [one.name for one in fit.records.comparisons].index("name"), :, 1:3] /= 8
    fit = fit._replace(parameters=replace(own, m=m, shares=shares, classes=replace(own.classes, sources=sources)))
    barely = fit.scorer(fit.parameters)(scores.pairs)
    short, above = np.histogram(barely.support + np.log2(fit.share), [0, 2, np.inf])[0]
    assert short > above
    adjusted = adjust_by_clusters(fit, barely)
    sure = fit.scorer(adjusted)(scores.pairs).support + np.log2(adjusted.shares[0]) > 2
    assert sure.sum() > 0.9 * (short + above)


def test_rivals_show_that_sites_of_one_agency_differ(nurseries, adjusted):
    assert f1(probable(adjusted), nurseries.true_pairs()) > 0.97
    assert_honest(adjusted, nurseries)


def test_clusters_show_which_likely_pairs_are_namesakes():
    sample = mill_lists(seed=1)
    result = sameas.dedupe(*sample.tables)
    assert "adjustment" in result.model.parameters
    assert f1(clustered(result), sample.true_pairs()) > 0.94


def test_people_of_one_voyage_are_not_one_person():
    sample = one_list(passengers(900, seed=1), relist, seed=2, sizes=(1, 1, 1, 1, 1, 2))
    result = sameas.dedupe(*sample.tables)
    assert f1(clustered(result), sample.true_pairs()) > 0.95
    assert_honest(result, sample)


def test_two_columns_of_given_names_do_not_outweigh_a_surname_and_a_date():
    def player(one):
        start = str(int(one["dob"][:4]) + 20)
        return {"first_name": one["first_name"], "given_names": f"{one['first_name']} {coined(random, 1)}"} | {
            "last_name": one["last_name"], "dob": one["dob"], "debut": start, "final_year": str(int(start) + 5),
        }  # fmt: skip

    random = Random(1)
    sample = two_lists([player(one) for one in people(4000, seed=1, sizes=(1,))], relist, seed=2, shared=0.1)
    result = sameas.link(*sample.tables)
    assert f1(probable(result), sample.true_pairs()) > 0.97
    assert_honest(result, sample)


@pytest.mark.parametrize("repeats", [20, 50, 80, 150, 300])
def test_duplicates_in_one_table_are_not_learned_away_as_rivals(repeats):
    sample = two_tables(
        people(1500, seed=1), shared=500, seed=2, noise=Noise(0.15, 0.3, 0.1, 0.25, 0.15), repeats=repeats
    )
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.98


def test_nor_are_the_few_clusters_of_three_among_companies():
    random = Random(1)
    firms = [one | {"phone": f"07{random.randrange(10**8):08}"} for one in companies(2000, seed=1)]
    sample = one_list(firms, rewrite, seed=2, sizes=[1] * 20 + [2] * 8 + [3])
    assert f1(clustered(sameas.dedupe(*sample.tables)), sample.true_pairs()) > 0.99


def test_duplicates_beside_look_alikes_keep_their_partner(filings):
    left, right = filings.tables
    random = Random(1)
    again = pl.DataFrame(refile(row, random) for row in left.head(150).to_dicts()).with_columns(
        id="again" + pl.col("id")
    )
    person = filings.person | {f"again{id_}": filings.person[id_] for id_ in left["id"]}
    sample = Sample((pl.concat([left, again]), right), person)
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.96


def schools(count, seed):
    """Each is named after its town, and most towns have a namesake elsewhere."""
    random = Random(seed)
    towns = [coined(random) for _ in range(count // 4)]
    return [
        {"name": f"{town} {random.choice(['High', 'Central'])} School", "city": town, "postcode": str(10_000 + 7 * at)}
        for at, town in enumerate(random.choices(towns, k=count))
    ]


def respell(row, random):
    return row | {"name": slip(row["name"], random)}


@pytest.mark.parametrize("shared", [0.6, 0.06])
def test_namesakes_elsewhere_do_not_hide_what_a_postcode_is_worth(shared):
    sample = two_lists(schools(3000, seed=1), respell, seed=2, shared=shared)
    result = sameas.link(*sample.tables)
    assert f1(probable(result), sample.true_pairs()) > 0.9
    assert_honest(result, sample)


def test_namesakes_with_other_postcodes_are_not_duplicates():
    sample = one_list(schools(1500, seed=3), respell, seed=4, sizes=(1, 1, 2))
    assert f1(clustered(sameas.dedupe(*sample.tables)), sample.true_pairs()) > 0.95


def test_by_name_alone_nor_are_namesakes_in_other_towns(tmp_path):
    random = Random(1)
    towns, names = [coined(random) for _ in range(300)], [f"{coined(random)} Bakery" for _ in range(250)]
    shops = list(
        {(name, town): {"company": name, "city": town} for name in names for town in random.sample(towns, 4)}.values()
    )
    sample = one_list(shops, lambda row, random: row, seed=2, sizes=(1, 1, 2))
    result = sameas.dedupe(*sample.tables)
    assert "name_model" in result.model.parameters
    assert f1(clustered(result), sample.true_pairs()) > 0.95
    result.save(tmp_path)
    few = listing([{"company": names[0], "city": town} for town in towns[:2]], "n", ["company", "city"])
    assert clustered(sameas.dedupe(few, model=tmp_path)) == set()
    assert clustered(sameas.dedupe(few)) == {frozenset(("n0", "n1"))}


def test_a_sound_fit_of_people_is_left_as_it_is(linked, deduplicated):
    assert "adjustment" not in linked.model.parameters
    assert "adjustment" not in deduplicated.model.parameters


def test_an_adjusted_model_is_saved_whole_and_its_weight_is_still_a_sum(nurseries, adjusted, tmp_path):
    assert {"factor", "offset"} <= set(adjusted.model.levels().columns)
    adjusted.save(tmp_path)
    assert_frame_equal(sameas.link(*nurseries.tables, model=tmp_path).links, adjusted.links)
    for left, right, _, weight, _ in adjusted.links.head(5).rows():
        assert sum(term.bits for term in adjusted.explain(left, right).terms) == pytest.approx(weight, abs=0.05)


def test_what_is_learned_depends_on_no_order_of_rows(nurseries, adjusted):
    shuffled = (rows.sample(fraction=1, shuffle=True, seed=1) for rows in nurseries.tables)
    assert_frame_equal(sameas.link(*shuffled, threads=1).links, adjusted.links)


@pytest.mark.parametrize("job", ["link", "dedupe"])
def test_labels_stand_in_an_adjusted_model(nurseries, job):
    sample = nurseries if job == "link" else mill_lists(seed=1)
    left, right = min(map(sorted, sample.true_pairs()))
    labels = pl.DataFrame({"left_id": [left], "right_id": [right], "label": ["non-match"]})
    result = getattr(sameas, job)(*sample.tables, labels=labels)
    assert "adjustment" in result.model.parameters
    assert frozenset((left, right)) not in probable(result)


def test_columns_that_are_new_in_every_row_hide_no_duplicate():
    random = Random(1)
    members = [
        {
            "first_name": one["first_name"],
            "last_name": one["last_name"],
            "town": one["town"],
            "party": coined(random, 1)[:1],
        }
        for one in people(1500, seed=1, sizes=(1,))
    ]

    def stand(member, random):
        figures = {column: str(random.randrange(10**3, 10**6)) for column in ("votes", "spent", "raised")}
        return relist(member, random) | figures

    sample = one_list(members, stand, seed=2)
    assert f1(clustered(sameas.dedupe(*sample.tables)), sample.true_pairs()) > 0.97


def test_the_regression_recovers_known_coefficients():
    random, truth = np.random.default_rng(1), np.array([1.5, -2.0, 0.5])
    design, offsets = random.normal(size=(3, 40_000)), random.normal(size=40_000)
    outcomes = random.random(40_000) < 1 / (1 + 2.0 ** -(offsets + truth @ design))
    found = Regression.of(offsets, (design, 10.0)).improve(np.zeros(3), outcomes.astype(float), 8)
    assert found == pytest.approx(truth, abs=0.06)


def test_silhouettes_are_those_of_the_definition():
    random, count = np.random.default_rng(1), 30
    likeness, roots = random.random((count, count)), random.integers(0, 12, count).astype(np.int32)
    left, right = (ends.astype(np.int32) for ends in np.triu_indices(count, 1))
    distance = 1 - np.triu(likeness, 1) - np.triu(likeness, 1).T
    expected = np.zeros(count)
    for record, root in enumerate(roots):
        if mates := [other for other in range(count) if roots[other] == root and other != record]:
            own = distance[record, mates].mean()
            nearest = min(distance[record, roots == other].mean() for other in set(roots) - {root})
            expected[record] = (nearest - own) / max(own, nearest)
    found = silhouettes(pack_pairs(left, right), likeness[left, right], roots, np.ones(count, np.int64))
    assert found == pytest.approx(expected, abs=1e-5)
