"""The share of all pairs that match, by EM on their support alone."""

import numpy as np

from sameas.runtime.arrays import Array, Longs

BITS_STEP, MOST_STEPS = 1 / 16, 1024  # of the histogram from which it is learned
MOST_PRIOR = 0.1  # tiny tables cannot show that matches are commoner than this
ROUNDS = 10

_SUPPORT = np.arange(-MOST_STEPS, MOST_STEPS + 1) * BITS_STEP


def count_support(support: Array) -> Longs:
    """A histogram. Those of the parts of the pairs add up."""
    steps = np.rint(support.astype(np.float64) / BITS_STEP).clip(-MOST_STEPS, MOST_STEPS).astype(np.int64)
    return np.bincount(steps + MOST_STEPS, minlength=len(_SUPPORT))


def match_share(counts: Array, pairs: float, share: float) -> float:
    """`counts` are those of the likely ones among so many `pairs`, and `share` is a first guess."""
    for _ in range(ROUNDS):
        odds = np.exp2(_SUPPORT) * min(share, MOST_PRIOR)
        share = float(np.dot(odds / (1 + odds), counts) + 0.5) / max(pairs, 1)
    return share
