"""Error rates from samples: their bounds against exact sums, and their coverage by simulation."""

from math import comb

import numpy as np
import polars as pl
import pytest

from sameas.review.rates import Tally, estimate, measure_rates

SIDES = ["match"] * 3 + ["review"] + ["non-match"] * 3


@pytest.mark.parametrize(("size", "judged", "matches"), [(40, 10, 0), (40, 10, 3), (200, 25, 25), (7, 7, 2), (9, 0, 0)])
def test_the_bounds_of_a_stratum_are_exact(size, judged, matches):
    def chance(true, counts):
        return sum(comb(true, k) * comb(size - true, judged - k) for k in counts) / comb(size, judged)

    tails = range(matches + 1), range(matches, judged + 1)
    plausible = [true for true in range(size + 1) if min(chance(true, tail) for tail in tails) >= 0.025]
    assert Tally("", "match", size, judged, matches, 0).true_matches()[1:] == (plausible[0], plausible[-1])


@pytest.mark.parametrize(
    ("sizes", "true", "judged"),
    [
        ([50_000, 4_000, 900, 600, 400, 3_000, 90_000], [49_990, 3_970, 850, 400, 100, 90, 40], 100),
        ([900, 300, 200, 50, 200, 300, 900], [700, 200, 120, 25, 80, 60, 90], 30),
    ],
)
def test_the_intervals_cover_and_the_estimates_are_unbiased(sizes, true, judged):
    random, size, real = np.random.default_rng(0), np.array(sizes), np.array(true)
    draws = random.hypergeometric(real, size - real, np.minimum(judged, size), (2000, 7)).tolist()
    found = [
        estimate([Tally("", side, n, min(judged, n), k, 0) for side, n, k in zip(SIDES, sizes, draw, strict=True)])
        for draw in draws
    ]
    false, missed = sum(sizes[:3]) - sum(true[:3]), sum(true[4:])
    truths = {"false_matches": false, "missed_matches": missed}
    for name, truth in (
        truths | {"false_match_rate": false / sum(sizes[:3]), "missed_match_rate": missed / sum(true)}
    ).items():
        value, low, high = np.array([getattr(one, name) for one in found]).T
        assert np.mean((low <= truth) & (truth <= high)) >= 0.95
        assert abs(value.mean() - truth) < 4 * value.std() / len(value) ** 0.5
        assert judged == 100 or np.mean(high - low) < 7 * value.std()


def test_only_an_unbroken_start_counts_and_unsure_widens_both_bounds():
    strata = [{"stratum": "top", "decision": "match", "size": 4}]
    pairs = pl.DataFrame({"case": range(4), "stratum": "top"})

    def measured(answers):
        return measure_rates(strata, pairs, pl.DataFrame({"case": list(answers), "decision": list(answers.values())}))

    gap = measured({0: "match", 2: "non-match", 3: "non-match"})
    assert (gap.false_matches.value, gap.not_counted, gap.missed_matches) == (0, 2, None)
    assert measured({0: "match", 1: "unsure", 2: "non-match", 3: "match"}).false_matches == (1.5, 1, 2)
