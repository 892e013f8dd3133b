"""The decision rule, against every possible rule on small cases."""

from itertools import product

import numpy as np
import pytest

from sameas import InputError
from sameas.model.estimators import Estimate
from sameas.resolve.cutoffs import choose_conditional_cut_offs, choose_cut_offs, conditional_error_levels

MATCH, REVIEW, NON_MATCH = range(3)
RULES = np.array(list(product(range(3), repeat=7)))  # every way to decide seven pairs
IN_ORDER = RULES[(np.diff(RULES) >= 0).all(1)]


def decide(scores, upper, lower):
    return np.where(scores >= upper, MATCH, np.where(scores >= lower, REVIEW, NON_MATCH))


@pytest.mark.parametrize("weighted", [False, True])
def test_no_rule_has_a_smaller_review_band(weighted):
    """Any rule at all for single pairs; any two cut-offs when each probability stands for several pairs."""
    rng, rules, bands = np.random.default_rng(1), IN_ORDER if weighted else RULES, set()
    for _ in range(200):
        chances = np.sort(rng.beta(0.4, 0.4, 7))[::-1]
        counts = rng.integers(1, 30, 7) if weighted else np.ones(7)
        false_rate, missed_rate = rng.uniform(0, 0.25, 2)
        true = counts * chances
        lost = rng.uniform(0, missed_rate) * true.sum()
        meets = ((rules == MATCH) @ (counts - true) <= false_rate * ((rules == MATCH) @ counts)) & (
            (rules == NON_MATCH) @ true + lost <= missed_rate * (true.sum() + lost)
        )
        order = rng.permutation(7)
        cuts = choose_cut_offs(
            chances[order],
            counts=counts[order],
            false_match_rate=false_rate,
            missed_match_rate=missed_rate,
            lost_matches=lost,
        )
        ours = decide(chances, cuts.match_probability, cuts.review_probability)
        assert (rules[meets] == ours).all(1).any()
        assert cuts.review == counts[ours == REVIEW].sum() == ((rules[meets] == REVIEW) @ counts).min()
        assert cuts.expected_false_matches == pytest.approx((counts - true)[ours == MATCH].sum())
        assert cuts.expected_missed_matches == pytest.approx(true[ours == NON_MATCH].sum())
        bands.add(cuts.review)
    assert 0 in bands and len(bands) > 3


def test_no_two_cut_offs_meet_the_conditional_levels_with_less_review():
    rng = np.random.default_rng(2)
    for _ in range(200):
        m, u = rng.dirichlet(np.full(7, 0.6), 2)
        m, u = m[np.argsort(u / m)], u[np.argsort(u / m)]
        mu, lambda_ = rng.uniform(0, 0.3, 2)
        cuts = choose_conditional_cut_offs(m, u, mu=mu, lambda_=lambda_)
        ours = decide(np.log2(m / u), cuts.match_weight, cuts.review_weight)
        assert (cuts.mu, cuts.lambda_) == pytest.approx((u[ours == MATCH].sum(), m[ours == NON_MATCH].sum()))
        assert cuts.mu <= mu and cuts.lambda_ <= lambda_
        assert conditional_error_levels(m, u, match_weight=cuts.match_weight, review_weight=cuts.review_weight) == cuts
        # At the levels that it reaches, the rule beats every other, in order or not: Fellegi and Sunter's theorem.
        for rules, most_mu, most_lambda in ((IN_ORDER, mu, lambda_), (RULES, cuts.mu, cuts.lambda_)):
            meets = ((rules == MATCH) @ u <= most_mu + 1e-15) & ((rules == NON_MATCH) @ m <= most_lambda + 1e-15)
            assert (m + u)[ours == REVIEW].sum() == pytest.approx(((rules[meets] == REVIEW) @ (m + u)).min())


def test_patterns_of_one_weight_are_decided_alike_despite_rounding():
    fields = list("abcde")
    every = Estimate.given(m=dict.fromkeys(fields, 0.9), u=dict.fromkeys(fields, 0.13), share=0.1).all_patterns()
    for mu in np.geomspace(1e-4, 0.5, 20):
        cuts = choose_conditional_cut_offs(every["m"], every["u"], mu=mu, lambda_=0.0)
        assert (every["weight"] >= cuts.match_weight).sum() in (1, 6, 16, 26, 31)


def test_the_bounds_hold_for_calibrated_probabilities():
    rng = np.random.default_rng(3)
    chances = rng.beta(0.05, 0.1, 300_000)
    true = rng.random(len(chances)) < chances
    cuts = choose_cut_offs(chances, false_match_rate=0.005, missed_match_rate=0.01)
    ours = decide(chances, cuts.match_probability, cuts.review_probability)
    assert (~true[ours == MATCH]).mean() == pytest.approx(0.005, rel=0.15)
    assert (ours[true] == NON_MATCH).mean() == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize(
    ("bounds", "wanted", "unmet"),
    [
        ({}, (0.5, 0.5), ()),
        ({"false_match_rate": 0.9, "missed_match_rate": 0.9}, (0.5, 0.5), ()),
        ({"false_match_rate": 0.1}, (0.9, 0.5), ()),  # met exactly
        ({"missed_match_rate": 0.1}, (0.5, 0.3), ()),
        ({"false_match_rate": 0.05}, (1.0, 0.5), ("false_match_rate",)),
        ({"missed_match_rate": 0.1, "lost_matches": 1}, (0.5, 0.3), ("missed_match_rate",)),
    ],
)
def test_absent_and_impossible_bounds(bounds, wanted, unmet):
    cuts = choose_cut_offs([0.9, 0.9, 0.6, 0.3, 0.01], **bounds)
    assert (cuts.match_probability, cuts.review_probability) == wanted
    assert cuts.unmet == unmet and len(cuts.warnings) == len(unmet)


def test_no_pairs():
    cuts = choose_cut_offs([], false_match_rate=0.01, missed_match_rate=0.01, lost_matches=3)
    assert (cuts.matches, cuts.missed_match_rate, cuts.unmet) == (0, 1, ("missed_match_rate",))


@pytest.mark.parametrize(
    "call",
    [
        lambda: choose_cut_offs([1.5]),
        lambda: choose_cut_offs([float("nan")]),
        lambda: choose_cut_offs([0.5], counts=[1, 2]),
        lambda: choose_cut_offs([0.5], false_match_rate=2),
        lambda: choose_cut_offs([0.5], lost_matches=-1),
        lambda: choose_conditional_cut_offs([0.5, 0.2], [0.5, 0.5], mu=0.1, lambda_=0.1),
        lambda: conditional_error_levels([1], [1], match_weight=0, review_weight=1),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError, match="must"):
        call()
