"""What a name's best score is worth, judged against decoys.

A decoy is a record of the reference table, searched for in that table with its own group left out. Its best score is
what a record with no partner gets. Real best scores are a mixture of such scores and those of true matches:

    density(real) / density(decoy) = unmatched * (1 + 2 ** (slope * score + intercept))

The power of two is the odds of a match. A logistic fit of real against decoy gives all three unknowns.
"""

from dataclasses import dataclass

import numpy as np

from sameas.runtime.arrays import Floats

FEWEST_DECOYS = 200  # with fewer there is no null to speak of, and the built-in curve stands
SLOPE_DOUBT, INTERCEPT_DOUBT = 0.15, 2.0  # standard deviations of the prior around the built-in curve
TRUSTED = 300  # records
MOST_EXPLAINED = 0.5  # if decoys account for more than this share of the links, there are none to be had

_SLOPES = np.exp(np.linspace(-0.7, 0.7, 15))[:, None, None]
_INTERCEPTS = np.linspace(-16, 8, 97)[None, :, None]


@dataclass(frozen=True)
class Curve:
    """Turns a score into the log odds of a match. The built-in curve takes the score as it is."""

    slope: float = 1.0
    intercept: float = 0.0
    calibrated: bool = False
    overlap: bool = True  # False when the decoys do as well as the real records

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * scores + self.intercept


def calibrate(real: Floats, decoys: Floats) -> Curve:
    """Both are best scores, one for each record that was searched for."""
    if len(decoys) < FEWEST_DECOYS or len(real) == 0:
        return Curve()
    edges = np.arange(-24.0, 24.5, 0.5)
    scores = (edges[1:] + edges[:-1]) / 2
    reals, nulls = (np.histogram(some.clip(-23.9, 23.9), edges)[0] for some in (real, decoys))
    ratios = 1 + np.exp2(_SLOPES * scores + _INTERCEPTS)
    low, high = np.full(ratios.shape[:2], -25.0), np.full(ratios.shape[:2], 5.0)
    for _ in range(16):  # bisect for the scale at which the fit expects as many real records as there are
        middle = (low + high) / 2
        odds = len(real) / len(decoys) * np.exp2(middle)[..., None] * ratios
        too_many = (odds / (1 + odds)) @ (reals + nulls) > len(real)
        low, high = np.where(too_many, low, middle), np.where(too_many, middle, high)
    likelihood = np.log(odds) @ reals - np.log1p(odds) @ (reals + nulls)
    # The form of the curve is only roughly right, so a large sample must not be allowed to overrule all doubt.
    likelihood *= min(1.0, TRUSTED / min(len(real), len(decoys)))
    likelihood -= ((np.log(_SLOPES) / SLOPE_DOUBT) ** 2 + (_INTERCEPTS / INTERCEPT_DOUBT) ** 2)[..., 0] / 2
    posterior = np.exp(likelihood - likelihood.max())
    slope, intercept = (float(np.sum(posterior * grid[..., 0]) / posterior.sum()) for grid in (_SLOPES, _INTERCEPTS))
    links, explained = (np.mean(slope * some + intercept > 0) for some in (real, decoys))
    return Curve(slope, intercept, calibrated=True, overlap=bool(explained <= MOST_EXPLAINED * links))
