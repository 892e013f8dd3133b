"""The errors to expect for ever wider review bands, each with the bounds that make a run choose it."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from sameas.result.scored import PROBABILITY_DIGITS
from sameas.runtime.arrays import Array, Floats

_LOWER_CUTS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
CUTS = np.array([*_LOWER_CUTS, 0.5, *(round(1 - cut, 3) for cut in reversed(_LOWER_CUTS))])


def count_bands(chances: Array, counts: Floats) -> Array:
    """The pairs between each two of the cuts, and the true ones to expect among them."""
    chances = np.nan_to_num(chances)
    if chances.dtype == np.float32:  # as a result stores them
        chances = chances.astype(np.float64).round(PROBABILITY_DIGITS)
    bands = np.searchsorted(CUTS, chances + 1e-12, "right")
    return np.array([np.bincount(bands, amounts, len(CUTS) + 1) for amounts in (counts, counts * chances)])


def trade_off(pairs: Floats, true: Floats, lost: float) -> Iterator[dict[str, Any]]:
    """From `count_bands`. Review is taken to decide its pairs rightly.

    Each rate is above that of its row, by less than one more pair across the cut-off would add.
    """
    all_true = float(true.sum() + lost)
    for lower in reversed(range(len(_LOWER_CUTS) + 1 if all_true else 0)):
        upper = len(CUTS) - 1 - lower
        matches, false = (float(own[upper + 1 :].sum()) for own in (pairs, pairs - true))
        missed, false_rate = float(true[: lower + 1].sum() + lost), false / max(matches, 1)
        yield {
            "false_match_rate": _shortest(false_rate, (false + 1 - CUTS[upper]) / (matches + 1)),
            "missed_match_rate": _shortest(missed / all_true, (missed + CUTS[lower]) / all_true),
            "review_probability": float(CUTS[lower]),
            "match_probability": float(CUTS[upper]),
            "review": round(pairs[lower + 1 : upper + 1].sum()),
            "expected_false": round(false, 1),
            "expected_missed": round(missed, 1),
        }


def _shortest(low: float, high: float) -> float:
    """The share with the fewest digits that lies well inside these two."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in count(1))
    return min(next(one for one in rounded if abs(one - middle) <= 0.4 * abs(high - low)), 1.0)
