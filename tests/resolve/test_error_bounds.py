"""Stated error bounds set the cut-offs, and the stated errors are near the real ones."""

from pathlib import Path

import polars as pl
import pytest
from outcomes import command, matches
from population import Noise, one_table, people, two_tables

import sameas


@pytest.fixture(scope="module")
def hard():
    """Families, and too few fields to be sure."""
    sample = one_table(people(6000, seed=41), seed=42, noise=Noise(missing=0.2))
    return sample.tables[0].select("id", "first_name", "last_name", "dob", "town"), sample.true_pairs()


def listed(result):
    return set(map(frozenset, result.links.select("left_id", "right_id").rows()))


@pytest.mark.parametrize("rate", [0.002, 0.01])
def test_the_false_match_rate_holds_and_is_used_to_the_full(hard, rate):
    rows, truth = hard
    result = sameas.dedupe(rows, false_match_rate=rate)
    chances = result.links.filter(decision="match")["probability"]
    assert 0.7 * rate < 1 - chances.mean() <= rate
    assert len(matches(result) - truth) <= 2 * rate * len(chances) + 3


def test_a_tighter_missed_match_rate_lists_more_and_misses_less(hard):
    rows, truth = hard
    loose, tight = (sameas.dedupe(rows, missed_match_rate=rate) for rate in (0.2, 0.06))
    assert listed(loose) < listed(tight)
    assert matches(loose) == matches(tight)
    assert len(truth - listed(tight)) <= 1.5 * 0.06 * len(truth) < len(truth - listed(loose))


def test_the_stated_missed_matches_are_near_the_real_ones(hard):
    rows, truth = hard
    result = sameas.dedupe(rows)
    outcome = result.run["outcome"]
    stated = outcome["expected_matches_not_listed"] + outcome["expected_matches_never_compared"]
    assert stated / 2 <= len(truth - listed(result)) <= 2 * stated


def test_the_conditional_levels_are_shares_of_all_non_matches_and_of_the_compared_matches(hard):
    rows, _ = hard
    mu, lambda_, pairs = 1e-6, 0.05, rows.height * (rows.height - 1) / 2
    outcome = sameas.dedupe(rows, settings=sameas.Settings(conditional_mu=mu, conditional_lambda=lambda_)).run[
        "outcome"
    ]
    assert 0.8 * mu * pairs < outcome["expected_false_matches"] <= mu * pairs + 0.1
    found = outcome["matches"] - outcome["expected_false_matches"] + outcome["expected_matches_in_review"]
    missed = outcome["expected_matches_not_listed"]
    assert 0.8 * lambda_ < missed / (found + missed) <= lambda_ + 1e-3


def test_a_bound_that_cannot_be_met_is_reported(hard):
    assert "cannot be met" in sameas.dedupe(hard[0], missed_match_rate=1e-6).summary()
    vague = pl.DataFrame({"name": ["Ada Quill"], "dob": ["1975"]})
    result = sameas.link(vague, vague.with_columns(name=pl.lit("A. Quil")), false_match_rate=1e-9)
    assert "No pair is sure enough" in result.summary()
    assert not matches(result)


def test_a_saved_model_gives_the_same_decisions_under_bounds(hard, tmp_path):
    first = sameas.dedupe(hard[0], false_match_rate=0.005, missed_match_rate=0.08)
    first.save(tmp_path)
    again = sameas.dedupe(hard[0], model=tmp_path)
    assert again.links.equals(first.links)
    assert again.run["outcome"] == first.run["outcome"]


def test_a_cardinality_that_the_data_contradict_is_reported():
    sample = two_tables(people(1200, seed=43), shared=500, seed=44, repeats=250)
    assert "fits badly" in sameas.link(*sample.tables, cardinality="one-to-one").summary()
    assert "badly" not in sameas.link(*sample.tables).summary()


def test_the_command_takes_the_bounds(hard, tmp_path):
    hard[0].write_csv(tmp_path / "rows.csv")
    done = command(
        "dedupe", "rows.csv", "--false-match-rate", "0.002", "--missed-match-rate", "0.1", "--out", "out", cwd=tmp_path
    )
    assert done.returncode == 0
    expected = sameas.dedupe(hard[0], false_match_rate=0.002, missed_match_rate=0.1).links["decision"]
    assert pl.read_csv(tmp_path / "out" / "links.csv")["decision"].equals(expected)


def test_a_cut_off_cannot_be_stated_in_two_ways():
    with pytest.raises(sameas.InputError, match="false_match_rate"):
        sameas.Settings(match_probability=0.99, false_match_rate=0.01)


@pytest.mark.parametrize("bound", ["false_match_rate", "conditional_mu"])
def test_a_bound_that_no_pair_meets_is_reported_and_the_fit_is_not_blamed(bound):
    tables = (Path(__file__).parents[2] / "examples" / name for name in ("customers.csv", "register.csv"))
    result = sameas.link(*tables, settings=sameas.Settings(**{bound: 0}))
    assert result.run["outcome"]["matches"] == 0
    (warning,) = result.run["warnings"]
    assert warning.startswith("No pair is sure enough")


def test_a_bound_replaces_one_cut_off_whatever_the_default_of_the_other(hard):
    settings = sameas.Settings(match_probability=0.99, review_probability=0.95)
    assert sameas.dedupe(hard[0], settings=settings, false_match_rate=0.01).run["outcome"]["match_probability"] >= 0.95
    outcome = sameas.dedupe(hard[0], settings=sameas.Settings(match_probability=0.3, missed_match_rate=0.1)).run[
        "outcome"
    ]
    assert outcome["review_probability"] <= outcome["match_probability"] == 0.3


def test_a_deterministic_method_is_not_said_to_expect_errors():
    names = pl.DataFrame({"name": ["Norvik Marine Oy", "Vela Trading Ab"]})
    found = sameas.evaluate_result(
        sameas.link(names, names, method="tfidf"), pl.DataFrame({"left_id": [1], "right_id": [1]})
    )
    assert (found.expected_false_matches, found.matches.false) == (None, 1)
