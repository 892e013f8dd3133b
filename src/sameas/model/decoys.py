"""What a name's best score is worth, judged against decoys.

A decoy is a record of the reference table, searched for in that table with its own group left out. Its best score is
what a record with no partner gets. Real best scores are a mixture of such scores and those of true matches:

    density(real) / density(decoy) = unmatched * (1 + 2 ** (slope * score + intercept))

The power of two is the odds of a match. A logistic fit of real against decoy gives all three unknowns.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Bools, Floats, Longs

SLOPE, INTERCEPT = 0.55, -1.3  # of the built-in curve, which is typical of labelled sets
FEWEST_DECOYS = 200  # with fewer there is no null to speak of, and the built-in curve stands
SLOPE_DOUBT, INTERCEPT_DOUBT = 0.2, 1.0  # the spread of the prior around that curve: log-normal, and Laplace in bits
TRUSTED = 300  # the most records that the data count for against the prior
SHARE_ROUNDS = 100  # of EM, which is slow to settle when namesakes explain nearly everything
NEAR_NAMESAKES = 4.0  # for each namesake, the strangers with a like name, against how much rarer such matches are
CLEARLY = 3.0  # standard deviations

_SLOPES = SLOPE * np.exp(np.linspace(-0.7, 0.7, 15))[:, None, None]
_INTERCEPTS = INTERCEPT + np.linspace(-16, 16, 81)[None, :, None]


class Namesakes(NamedTuple):
    """Every array has an entry for each pair of people's names."""

    expected: Floats  # the strangers in the reference table who would bear the name
    same: Bools  # the two have the same words
    near_equal: Bools

    def take(self, which: Longs) -> Namesakes:
        return Namesakes(self.expected[which], self.same[which], self.near_equal[which])


@dataclass(frozen=True)
class Curve:
    """Turns a score into the log odds of a match."""

    slope: float = SLOPE
    intercept: float = INTERCEPT
    calibrated: bool = False
    overlap: bool = True  # False when the decoys do as well as the real records
    shared: float = 1.0  # of the queries, those with a partner; 1 where namesakes need no allowance
    crowding: float = 1.0  # the namesakes that the reference table holds, against those that its words predict
    equal: float | None = None  # those whose partner has that name, but for a slip. Format 1 has only `shared`

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * scores + self.intercept

    def ceiling(self, namesakes: Namesakes) -> Floats:
        """The most that each pair of names can claim."""
        share, strangers = np.array(self.shared), self.crowding * namesakes.expected
        if self.equal is not None:
            share = np.where(namesakes.near_equal, self.equal, self.shared)
            strangers = strangers * np.where(namesakes.same, 1, NEAR_NAMESAKES)
        most: Floats = share / (share - (1 - share) * np.expm1(-strangers))
        return most


def calibrate(real: Floats, decoys: Floats) -> Curve:
    """Both are best scores, one for each record that was searched for."""
    if len(decoys) < FEWEST_DECOYS or len(real) == 0:
        return Curve()
    edges = np.arange(-22.0, 36.5, 1.0)
    scores = (edges[1:] + edges[:-1]) / 2
    reals, nulls = (np.histogram(some.clip(edges[0], edges[-1]), edges)[0] for some in (real, decoys))
    ratios = 1 + np.exp2(_SLOPES * scores + _INTERCEPTS)
    low, high = np.full(ratios.shape[:2], -40.0), np.full(ratios.shape[:2], 5.0)
    for _ in range(16):  # bisect for the scale at which the fit expects as many real records as there are
        middle = (low + high) / 2
        odds = len(real) / len(decoys) * np.exp2(middle)[..., None] * ratios
        too_many = (odds / (1 + odds)) @ (reals + nulls) > len(real)
        low, high = np.where(too_many, low, middle), np.where(too_many, middle, high)
    likelihood = np.log(odds) @ reals - np.log1p(odds) @ (reals + nulls)
    # The form of the curve is only roughly right, so a large sample must not be allowed to overrule all doubt.
    likelihood *= min(1.0, TRUSTED / min(len(real), len(decoys)))
    likelihood -= np.log(_SLOPES[..., 0] / SLOPE) ** 2 / (2 * SLOPE_DOUBT**2)
    likelihood -= np.abs(_INTERCEPTS[..., 0] - INTERCEPT) / INTERCEPT_DOUBT
    posterior = np.exp(likelihood - likelihood.max())
    slope, intercept = (float(np.sum(posterior * grid[..., 0]) / posterior.sum()) for grid in (_SLOPES, _INTERCEPTS))
    return Curve(slope, intercept, calibrated=True, overlap=_stands_out(reals, nulls))


def allow_for_namesakes(curve: Curve, chances: Floats, namesakes: Namesakes, queries: int) -> Curve:
    """Learn how many queries have a partner, from each one's best chance and the namesakes that it would meet anyway.

    Decoys cannot show this, since a decoy's namesakes are left out with its group.
    """
    curve = replace(curve, shared=0.5, equal=0.5)
    for _ in range(SHARE_ROUNDS):
        partnered = np.minimum(chances, curve.ceiling(namesakes))
        shared, equal = (float(own.sum() + 1) / (queries + 2) for own in (partnered, partnered[namesakes.near_equal]))
        curve = replace(curve, shared=shared, equal=equal)
    return curve


def _stands_out(reals: Longs, nulls: Longs) -> bool:
    """Whether, above some cut, there are clearly more real records than the decoys explain. Both are histograms."""
    real, null = np.cumsum(reals[::-1]), np.cumsum(nulls[::-1])
    share = real[-1] / (real[-1] + null[-1])
    excess = (real - share * (real + null)) / np.sqrt(share * (1 - share) * (real + null) + 1)
    return bool(excess.max() >= CLEARLY)
