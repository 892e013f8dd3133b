"""Each fast or approximate stage against known parameters, or against a slow and obvious twin."""

from itertools import product
from math import prod
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from population import NONE, Noise, one_table, people, two_tables

import sameas
from sameas.blocking.candidates import Search
from sameas.fields.records import prepare
from sameas.jobs.reading import read_and_plan
from sameas.model.classes import MATCH
from sameas.model.frequencies import record_rarities
from sameas.model.weights import make_rarities
from sameas.resolve.competition import one_to_one
from sameas.resolve.components import components
from sameas.runtime.pairs import pack_pairs
from sameas.scoring.scorer import Scorer


def m_of(model, comparison, level):
    """The m of a level in each context of its comparison."""
    return model.levels().filter(comparison=comparison, level=level)["m"].to_list()


@pytest.mark.parametrize(("shared", "typo", "wrong_date"), [(1500, 0.05, 0.25), (700, 0.3, 0.05)])
def test_em_recovers_the_error_rates_and_the_number_of_matches(shared, typo, wrong_date):
    noise = Noise(typo=typo, nickname=0, wrong_date=wrong_date, move=0.1, missing=0)
    sample = two_tables(people(3000, seed=40, sizes=[1]), shared, seed=41, noise=noise)
    model = sameas.link(*sample.tables).model
    assert model.parameters["fit"]["converged"]
    date = next(field["name"] for field in model.parameters["fields"] if field["kind"] == "date")
    for comparison, rate in (("given name", typo), ("family name", typo), (date, wrong_date)):
        assert m_of(model, comparison, "exact")[0] == pytest.approx(1 - rate, abs=0.05)
    pairs = sample.tables[0].height * sample.tables[1].height
    assert model.parameters["classes"][MATCH]["share"] * pairs == pytest.approx(shared, rel=0.03)


def test_every_m_is_a_distribution_with_no_impossible_level():
    model = sameas.link(*two_tables(people(600, seed=42), 300, seed=43, noise=NONE).tables).model
    sums = model.levels().group_by("comparison", "context").agg(pl.col("m").sum())["m"]
    assert sums.to_list() == pytest.approx([1] * len(sums))
    assert model.levels()["m"].min() > 0


@pytest.mark.parametrize("linking", [True, False], ids=["link", "dedupe"])
def test_the_search_finds_the_pairs_that_scoring_every_pair_would_link(linking):
    noise = Noise(typo=0.25, wrong_date=0.15, move=0.3, missing=0.2)
    sample = two_tables(people(800, 44), 400, 45, noise) if linking else one_table(people(550, 44), 45, noise)
    model = (sameas.link if linking else sameas.dedupe)(*sample.tables).model
    records = prepare(*read_and_plan(sample.tables, sameas.Settings(), model, None), model.cleaning())
    fitted = model.bind(records)
    left, right = np.triu_indices(len(records), 1)
    wanted = (left < records.sizes[0]) & (right >= records.sizes[0]) if linking else slice(None)
    score = Scorer(records, make_rarities(records.comparisons, fitted.frequencies), fitted.parameters)
    scores = score(pack_pairs(left[wanted], right[wanted]))
    likely = scores.pairs[scores.support + np.log2(fitted.parameters.shares[MATCH]) > 0]

    found = Search(records, list(map(record_rarities, records.comparisons))).across(lambda share: None).pairs
    assert len(likely) > 300
    assert np.isin(likely, found).mean() >= 0.99
    assert len(found) < 0.1 * len(scores.pairs)


def marginals_by_enumeration(edges, bits):
    totals, whole = np.zeros(len(edges)), 0.0
    for chosen in product([False, True], repeat=len(edges)):
        ends = [end for edge, taken in zip(edges, chosen, strict=True) if taken for end in edge]
        if len(ends) == len(set(ends)):
            odds = prod(2.0**weight for weight, taken in zip(bits, chosen, strict=True) if taken)
            totals, whole = totals + odds * np.array(chosen), whole + odds
    return totals / whole


def propagated(edges, bits, copies=None):
    left, right = np.array(edges, np.int32).T
    return one_to_one(left, right, np.array(bits, float), np.array(copies or [1] * (np.max(edges) + 1)))


def test_the_best_matching_beats_the_best_pair():
    chances = propagated([(0, 2), (0, 3), (1, 2), (1, 3)], [10, 9.5, 9.5, -10])
    assert chances.tolist() == pytest.approx([0, 1, 1, 0], abs=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_belief_propagation_is_exact_on_trees(seed):
    random, sides, edges = Random(seed), [0], []
    for node in range(1, random.randint(2, 9)):
        parent = random.randrange(node)
        sides.append(1 - sides[parent])
        edges.append((parent, node) if sides[node] else (node, parent))
    bits = [random.uniform(-6, 14) for _ in edges]
    assert propagated(edges, bits) == pytest.approx(marginals_by_enumeration(edges, bits), abs=2e-3)


def test_belief_propagation_is_close_on_graphs_with_cycles():
    random, errors, edges = Random(46), [], list(product(range(3), range(3, 6)))
    for _ in range(40):
        bits = [random.uniform(-8, 12) for _ in edges]
        chances, exact = propagated(edges, bits), marginals_by_enumeration(edges, bits)
        assert max(chances.reshape(3, 3).sum(axis).max() for axis in (0, 1)) < 1.02
        assert (chances[exact > 0.9] > 0.5).all()
        assert (chances[exact < 0.1] < 0.5).all()
        errors.append(np.abs(chances - exact).mean())
    assert np.mean(errors) < 0.03


def test_copies_of_a_record_compete_like_separate_rows():
    exact = marginals_by_enumeration([(0, 1), (0, 2), (0, 3), (0, 4)], [6, 6, 6, 7])
    assert propagated([(0, 1), (0, 2)], [6, 7], copies=[1, 3, 1]) == pytest.approx(exact[2:], abs=2e-3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=60))
def test_components_agree_with_merging_sets(edges):
    groups = [{node} for node in range(40)]
    for a, b in edges:
        for node in (merged := groups[a] | groups[b]):
            groups[node] = merged
    left, right = np.array(edges, np.int32).reshape(-1, 2).T
    assert components(40, pack_pairs(left, right)).tolist() == [min(group) for group in groups]


def test_a_long_shuffled_chain_is_one_component():
    order = np.random.default_rng(47).permutation(5000)
    assert not components(5000, pack_pairs(order[:-1], order[1:])).any()
