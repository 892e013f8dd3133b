"""What a name's best score is worth, judged against decoys.

A decoy is a record of the reference table, searched for in that table with its own group left out. Its best score is
what a record with no partner gets. Real best scores are a mixture of such scores and those of true matches:

    density(real) / density(decoy) = unmatched * (1 + 2 ** (slope * score + intercept))

The power of two is the odds of a match. A logistic fit of real against decoy gives all three unknowns.
"""

from dataclasses import dataclass

import numpy as np

from sameas.runtime.arrays import Floats, Longs

SLOPE, INTERCEPT = 0.65, -0.7  # of the built-in curve, which is typical of labelled sets
FEWEST_DECOYS = 200  # with fewer there is no null to speak of, and the built-in curve stands
SLOPE_DOUBT, INTERCEPT_DOUBT = 0.2, 4.0  # standard deviations of the prior around the built-in curve
import os
TRUSTED = float(os.environ.get('TR',300))  # records
CLEARLY = 3.0  # standard deviations

_SLOPES = SLOPE * np.exp(np.linspace(-0.7, 0.7, 15))[:, None, None]
_INTERCEPTS = INTERCEPT + np.linspace(-16, 16, 81)[None, :, None]


@dataclass(frozen=True)
class Curve:
    """Turns a score into the log odds of a match."""

    slope: float = SLOPE
    intercept: float = INTERCEPT
    calibrated: bool = False
    overlap: bool = True  # False when the decoys do as well as the real records

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * scores + self.intercept


def calibrate(real: Floats, decoys: Floats) -> Curve:
    """Both are best scores, one for each record that was searched for."""
    if len(decoys) < FEWEST_DECOYS or len(real) == 0:
        return Curve()
    edges = np.arange(-22.0, 30.5, 1.0)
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
    likelihood -= ((np.log(_SLOPES / SLOPE) / SLOPE_DOUBT) ** 2 + np.abs(_INTERCEPTS - INTERCEPT) * 2 / float(os.environ.get('ID',2)))[
        ..., 0
    ] / 2
    posterior = np.exp(likelihood - likelihood.max())
    slope, intercept = (float(np.sum(posterior * grid[..., 0]) / posterior.sum()) for grid in (_SLOPES, _INTERCEPTS))
    return Curve(slope, intercept, calibrated=True, overlap=_stands_out(reals, nulls))


def _stands_out(reals: Longs, nulls: Longs) -> bool:
    """Whether, above some cut, there are clearly more real records than the decoys explain. Both are histograms."""
    real, null = np.cumsum(reals[::-1]), np.cumsum(nulls[::-1])
    share = real[-1] / (real[-1] + null[-1])
    excess = (real - share * (real + null)) / np.sqrt(share * (1 - share) * (real + null) + 1)
    return bool(excess.max() >= CLEARLY)
