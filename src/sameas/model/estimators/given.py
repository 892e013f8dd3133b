"""Probabilities that a user states, as starting or fixed values."""

from collections.abc import Mapping, Sequence

import numpy as np

from sameas.runtime.arrays import Floats
from sameas.settings.checks import check_number, check_type, refuse

type Given = Mapping[str, float | Sequence[float] | Floats]
"""For each field, the probability of every level from 0 up or, with two levels, only that of agreement."""

LEAST = 1e-12  # no level is impossible, so that every weight is finite
ROUNDING = 0.011  # how far from 1 a sum may be, since published tables give two digits


def read_levels(option: str, given: Given | None) -> dict[str, Floats]:
    """The probability of every level of the fields that are named.

    >>> read_levels("m", {"name": 0.75})["name"].tolist()
    [0.25, 0.75]
    """
    check_type(option, given, Mapping, "a mapping from fields to probabilities")
    levels = {}
    for field, stated in (given or {}).items():
        try:
            values = np.asarray(stated, np.float64)
        except TypeError, ValueError:
            values = np.array([])
        if values.ndim == 0:
            values = np.array([1 - values, values])
        if values.ndim != 1 or len(values) < 2 or not (values.min() >= 0 and abs(values.sum() - 1) <= ROUNDING):
            allowed = "a probability of agreement, or one probability for each level with a sum of 1"
            raise refuse(f"{option}[{field!r}]", stated, allowed, "Correct it.")
        levels[field] = np.maximum(values / values.sum(), LEAST)
    return levels


def check_shares(option: str, shares: Sequence[float]) -> None:
    """Refuse shares of every class but the last that would leave a class empty."""
    for share in shares:
        check_number(option, share, 0, 1)
    if min(shares) <= 0 or sum(shares) >= 1:
        raise refuse(option, shares[0] if len(shares) == 1 else shares, "above 0, and below 1 in all", "Correct it.")
