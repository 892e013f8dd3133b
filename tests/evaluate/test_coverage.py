"""The dual-system estimate, against simulated populations."""

import math

import numpy as np
import polars as pl
import pytest
from population import people, table

import sameas
from sameas import InputError
from sameas.evaluate.coverage import coverage_of, dual_system, duplicate_rate, duplicate_rate_of

RUNS = 1000


def simulate(size, left_rate, right_rate, missed_rate, false_rate, spread=0.0):
    """Estimates from independent lists. `spread` is how far the stated errors are from the real rates."""
    rng = np.random.default_rng(size)
    chances = np.outer([left_rate, 1 - left_rate], [right_rate, 1 - right_rate]).ravel()
    for both, only_left, only_right, _ in rng.multinomial(size, chances, RUNS).tolist():
        found, at_risk = int(rng.binomial(both, 1 - missed_rate)), min(only_left, only_right)
        matches = found + int(rng.binomial(at_risk, false_rate))
        false, missed = np.array([at_risk * false_rate, both * missed_rate]) * np.exp(spread * rng.normal(size=2))
        counts = (both + only_left, both + only_right, matches)
        yield counts, dual_system(*counts, false_matches=false, missed_matches=missed, error_uncertainty=spread)


@pytest.mark.parametrize(
    "case",
    [
        (200, 0.4, 0.3, 0, 0),
        (5000, 0.9, 0.8, 0, 0),
        (5000, 0.9, 0.8, 0.05, 0.03),
        (50_000, 0.1, 0.05, 0.1, 0.005),
        (20_000, 0.9, 0.8, 0.02, 0.05, 0.35),
    ],
)
def test_the_interval_covers_the_population_as_often_as_it_says(case):
    sizes = np.array([found.population for _, found in simulate(*case)])
    assert 0.93 <= np.mean((sizes[:, 1] <= case[0]) & (case[0] <= sizes[:, 2])) <= 0.98
    assert sizes[:, 0].mean() == pytest.approx(case[0], rel=0.02)


def test_uncorrected_linkage_error_inflates_the_undercoverage():
    counts, corrected = next(simulate(50_000, 0.9, 0.8, 0.05, 0.01))
    assert corrected.left_undercoverage.estimate == pytest.approx(0.1, abs=0.005)
    assert corrected.right_undercoverage.estimate == pytest.approx(0.2, abs=0.005)
    assert dual_system(*counts).left_undercoverage.low > 0.13


def test_the_extremes_of_overlap():
    none, whole = dual_system(50, 40, 0), dual_system(50, 40, 40, missed_matches=2)
    assert none.population.high == math.inf and none.left_undercoverage.high == 1 and "too few" in none.warnings[0]
    assert whole.population[:2] == (50, 50) and whole.left_undercoverage.estimate == 0 and "cut" in whole.warnings[0]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_link_of_two_samples_finds_the_population(copies, tmp_path):
    everyone, rng = table(people(1500, seed=5), "p").drop("id"), np.random.default_rng(5)
    left, right = (everyone.filter(rng.random(everyone.height) < rate) for rate in (0.8, 0.6))
    result = sameas.link(pl.concat([left] * copies), right)
    found = coverage_of(result)
    assert found.population.low < everyone.height < found.population.high < 1.1 * everyone.height
    assert any("several matches" in warning for warning in found.warnings) == (copies > 1)
    assert coverage_of(result, lost_matches=50).population.estimate < found.population.estimate
    result.save(tmp_path)
    assert coverage_of(tmp_path).population == pytest.approx(found.population)


def test_the_duplicate_rate_of_a_deduplication(deduplicated):
    assert duplicate_rate_of(deduplicated) == pytest.approx(1 - 1000 / deduplicated.clusters.height, abs=0.02)
    assert duplicate_rate(0, 0) == 0


def test_bad_input_is_refused(linked, deduplicated):
    for call, message in (
        (lambda: dual_system(10, 5, 6), "matches is 6"),
        (lambda: dual_system(10, 5, 2, false_matches=3), "false_matches is 3"),
        (lambda: dual_system(10, 5, 2, confidence=1), "confidence is 1"),
        (lambda: duplicate_rate(3, 4), "entities is 4"),
        (lambda: coverage_of(deduplicated), "two lists"),
        (lambda: duplicate_rate_of(linked), "needs clusters"),
    ):
        with pytest.raises(InputError, match=message):
            call()
