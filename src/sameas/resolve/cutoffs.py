"""The decision rule: two cut-offs that part matches, pairs for review and non-matches.

There are two ways to bound the errors, and their numbers are not interchangeable:

    false_match_rate   P(non-match | designated a match)     mu        P(designated a match | non-match)
    missed_match_rate  P(not even reviewed | match),         lambda_   P(designated a non-match | match),
                       with the matches never scored                   among the pairs that m describes

Non-matches far outnumber matches, so a `mu` of 0.001 may well make most of the designated matches false.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import InputError
from sameas.runtime.arrays import Floats
from sameas.settings.checks import check_number

_ROUNDING = 1 + 1e-9  # a bound that is met exactly must not fail on the last digit of a sum
_TOTAL_TOLERANCE = 1e-3
_LEAST = 1e-300  # keeps the weight of an impossible pattern finite
_SAME_BITS = 1e-4  # above the rounding error of a sum of single-precision weights


@dataclass(frozen=True)
class CutOffs:
    """A pair is a match from `match_probability` up, and otherwise for review from `review_probability` up."""

    match_probability: float
    review_probability: float
    matches: float
    review: float
    expected_false_matches: float
    expected_missed_matches: float
    """Among the scored pairs below the review band. Review is taken to decide its pairs rightly."""
    lost_matches: float
    """Expected outside the scored pairs, as given."""
    false_match_rate: float
    missed_match_rate: float
    """The missed and the lost together, as a share of all true matches."""
    unmet: tuple[str, ...]
    """The names of the bounds that cannot be met."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class ConditionalCutOffs:
    """A pattern is a match from `match_weight` bits up, and otherwise for review from `review_weight` up."""

    match_weight: float
    review_weight: float
    mu: float
    """The share of all non-matches that are designated matches."""
    lambda_: float
    """The share of all matches that are designated non-matches."""


def choose_cut_offs(
    probabilities: ArrayLike,
    *,
    counts: ArrayLike | None = None,
    false_match_rate: float | None = None,
    missed_match_rate: float | None = None,
    lost_matches: float = 0.0,
    preferred: float = 0.5,
) -> CutOffs:
    """The cut-offs with the smallest review band that is expected to meet both bounds.

    `counts` says how many pairs each probability stands for, and `lost_matches` how many matches to expect among pairs
    that were never scored. Pairs of equal probability are decided alike. A cut-off with no bound stays at `preferred`;
    and if no review is needed, the one cut-off is as near to it as the bounds allow.

    If the lost matches alone break `missed_match_rate`, it is applied to the scored matches, and reported as unmet.

    >>> chances, counts = [0.999, 0.8, 0.3, 0.001], [100, 5, 5, 100]
    >>> cuts = choose_cut_offs(chances, counts=counts, false_match_rate=0.002, missed_match_rate=0.01)
    >>> cuts.match_probability, cuts.review_probability, cuts.review, cuts.unmet
    (0.999, 0.3, 10.0, ())
    """
    chances = _numbers("probabilities", probabilities, 1)
    pairs = np.ones(len(chances)) if counts is None else _numbers("counts", counts, np.inf, len(chances))
    check_number("lost_matches", lost_matches, 0, np.finfo(float).max)
    check_number("preferred", preferred, 0, 1)
    steps, (sizes,) = _descending(chances[pairs > 0], pairs[pairs > 0])
    taken, false, left = _above(sizes), _above(sizes * (1 - steps)), _below(sizes * steps)
    true = left[0] + lost_matches
    most = least = usual = int(np.count_nonzero(steps >= preferred))  # each counts the steps above a cut-off
    problems = {}
    if false_match_rate is not None:
        check_number("false_match_rate", false_match_rate, 0, 1)
        most = int(np.flatnonzero(false <= false_match_rate * taken * _ROUNDING)[-1])
        if most == 0 and len(steps):
            problems["false_match_rate"] = (
                f"No pair is sure enough for a false match rate of {100 * false_match_rate:.3g}%, so none is "
                f"designated a match. The highest probability is {steps[0]:.6g}."
            )
    if missed_match_rate is not None:
        check_number("missed_match_rate", missed_match_rate, 0, 1)
        allowed = missed_match_rate * true * _ROUNDING - lost_matches
        if allowed < 0:
            allowed = missed_match_rate * left[0] * _ROUNDING
            problems["missed_match_rate"] = (
                f"A missed match rate of {100 * missed_match_rate:.3g}% cannot be met: "
                f"{100 * lost_matches / true:.3g}% of the matches are expected among pairs that were never scored. "
                "It was applied to the scored pairs alone."
            )
        least = int(np.argmax(left <= allowed))
    if least <= most:
        most = least = min(max(usual, least), most)
    cuts = [preferred if count == usual else float(steps[count - 1]) if count else 1.0 for count in (most, least)]
    return CutOffs(
        match_probability=cuts[0],
        review_probability=cuts[1],
        matches=float(taken[most]),
        review=float(taken[least] - taken[most]),
        expected_false_matches=float(false[most]),
        expected_missed_matches=float(left[least]),
        lost_matches=float(lost_matches),
        false_match_rate=float(false[most] / taken[most]) if most else 0.0,
        missed_match_rate=float((left[least] + lost_matches) / true) if true else 0.0,
        unmet=tuple(problems),
        warnings=tuple(problems.values()),
    )


def choose_conditional_cut_offs(m: ArrayLike, u: ArrayLike, *, mu: float, lambda_: float) -> ConditionalCutOffs:
    """Fellegi and Sunter's rule: the smallest review band within the conditional error levels `mu` and `lambda_`.

    `m` and `u` give the probability of every pattern among matches and non-matches. Patterns of equal weight are
    decided alike, and none at random, so the levels reached may be below those asked for. If no review is needed, the
    one cut-off is as near to a weight of 0 as the levels allow. A cut-off is infinite if no pattern reaches it.

    >>> cuts = choose_conditional_cut_offs([0.5, 0.375, 0.125], [0.0625, 0.1875, 0.75], mu=0.1, lambda_=0.2)
    >>> round(cuts.match_weight, 3), round(cuts.review_weight, 3), cuts.mu, cuts.lambda_
    (3.0, 1.0, 0.0625, 0.125)
    """
    check_number("mu", mu, 0, 1)
    check_number("lambda_", lambda_, 0, 1)
    steps, false, missed = _conditional_errors(m, u)
    last = np.append(-np.diff(steps) > _SAME_BITS, True)  # weights that differ by rounding alone are one step
    steps, false, missed = steps[last], false[np.append(True, last)], missed[np.append(True, last)]
    most, least = int(np.flatnonzero(false <= mu * _ROUNDING)[-1]), int(np.argmax(missed <= lambda_ * _ROUNDING))
    if least <= most:
        most = least = min(max(int(np.count_nonzero(steps >= 0)), least), most)
    cuts = np.append(np.inf, steps - _SAME_BITS / 2)
    return ConditionalCutOffs(float(cuts[most]), float(cuts[least]), float(false[most]), float(missed[least]))


def conditional_error_levels(
    m: ArrayLike, u: ArrayLike, *, match_weight: float, review_weight: float
) -> ConditionalCutOffs:
    """The `mu` and `lambda_` of two cut-offs on the weight, in bits.

    >>> conditional_error_levels([0.5, 0.375, 0.125], [0.0625, 0.1875, 0.75], match_weight=0, review_weight=0).mu
    0.25
    """
    check_number("match_weight", match_weight, -np.inf, np.inf)
    check_number("review_weight", review_weight, -np.inf, match_weight)
    steps, false, missed = _conditional_errors(m, u)
    most, least = (np.count_nonzero(steps >= cut) for cut in (match_weight, review_weight))
    return ConditionalCutOffs(match_weight, review_weight, float(false[most]), float(missed[least]))


def _conditional_errors(m: ArrayLike, u: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The distinct weights from the highest, and mu and lambda for a cut-off after each number of them."""
    of_matches = _numbers("m", m, _ROUNDING)
    of_others = _numbers("u", u, _ROUNDING, len(of_matches))
    for name, total in (("m", of_matches.sum()), ("u", of_others.sum())):
        if abs(total - 1) > _TOTAL_TOLERANCE:
            raise InputError(f"{name} sums to {total:.6g}, but must sum to 1. Give every pattern once.")
    possible = of_matches + of_others > 0
    of_matches, of_others = of_matches[possible], of_others[possible]
    weights = np.log2(np.maximum(of_matches, _LEAST) / np.maximum(of_others, _LEAST))
    steps, (matches, others) = _descending(weights, of_matches, of_others)
    return steps, _above(others), _below(matches)


def _numbers(name: str, given: ArrayLike, highest: float, length: int | None = None) -> Floats:
    try:
        values = np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a list of numbers. Convert it.") from error
    if values.ndim != 1 or length not in (None, len(values)):
        raise InputError(f"{name} has the shape {values.shape}, but must have one number for each pair or pattern.")
    if not (np.isfinite(values) & (values >= 0) & (values <= highest)).all():
        raise InputError(f"{name} must hold finite numbers from 0 to {highest:.0f}. Correct the others.")
    return values


def _descending(keys: Floats, *amounts: Floats) -> tuple[Floats, list[Floats]]:
    """The distinct keys from the highest, and the sum of each kind of amount at each."""
    steps, step_of = np.unique(keys, return_inverse=True)
    return steps[::-1], [np.bincount(step_of, own, len(steps))[::-1].astype(np.float64) for own in amounts]


def _above(amounts: Floats) -> Floats:
    """The sum of the first 0, 1, 2 ... amounts."""
    return np.append(0.0, amounts.cumsum())


def _below(amounts: Floats) -> Floats:
    """The sum of all but the first 0, 1, 2 ... amounts, added from the end so that a small tail stays exact."""
    return _above(amounts[::-1])[::-1]
