"""Where a table holds no duplicates, its records compete for a partner."""

import numpy as np

from sameas.model.em import MOST_BITS
from sameas.resolve.components import components
from sameas.runtime.arrays import Floats, Ints, Longs
from sameas.runtime.pairs import pack_pairs

ROUNDS = 60
SETTLED = 1e-4  # the largest change in a probability at which the rounds of a set of rivals stop
LEAST_UNMATCHED = 0.02  # the share of a table that is taken to have no partner, however many have one


def one_to_one(left: Ints, right: Ints, log_odds: Floats, copies: Longs) -> Floats:
    """The probability of each pair when every row has at most one partner, by belief propagation.

    `log_odds` are the bits for a pair being matched against both rows being single. Copies of a record are rivals.

    >>> odds = np.array([10, 9.5, 9.5, -10.0])
    >>> one_to_one(np.array([0, 0, 1, 1]), np.array([2, 3, 2, 3]), odds, np.ones(4, int)).round(2).tolist()
    [0.0, 1.0, 1.0, 0.0]
    """
    odds = np.exp2(np.minimum(log_odds, MOST_BITS))
    from_right, probabilities = np.zeros(len(odds)), np.zeros(len(odds))
    rivalry, open_ = components(len(copies), pack_pairs(left, right))[left], np.arange(len(odds))
    for _ in range(ROUNDS):
        from_left = odds / _others(left, from_right, copies[right])
        from_right = odds / _others(right, from_left, copies[left])
        before = probabilities[open_]
        probabilities[open_] = now = from_right / (from_right + _others(left, from_right, copies[right]))
        moving = np.bincount(rivalry, np.abs(now - before) >= SETTLED)[rivalry] > 0
        if not moving.any():
            break
        left, right, odds, from_right = left[moving], right[moving], odds[moving], from_right[moving]
        rivalry, open_ = rivalry[moving], open_[moving]
    return probabilities


def _others(ends: Ints, messages: Floats, copies: Longs) -> Floats:
    """One, plus the messages that reach the same end of each pair from all the other pairs."""
    weighted = messages * copies
    totals = np.bincount(ends, weighted)[ends]
    leading = messages > 0.75 * totals  # taking such a message from the total would leave only rounding error
    others: Floats = 1 + np.where(leading, np.bincount(ends, weighted * ~leading)[ends], totals - messages)
    return others


def one_to_one_prior(matches: float, rows: tuple[int, int]) -> float:
    """The bits for two particular single rows being a match. The fewer are left single, the likelier it is."""
    single = [max(count - matches, LEAST_UNMATCHED * count, 1.0) for count in rows]
    return float(np.log2(max(matches, 0.5) / (single[0] * single[1])))
