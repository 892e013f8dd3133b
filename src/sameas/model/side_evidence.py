"""What an address, a town or a country adds to a name.

The alternative to a match is not a stranger but a near miss, such as a sister company at the same address. So u is
taken from the decoys' best pairs. A column of junk has the same levels in both, and weighs nothing.
"""

from collections.abc import Sequence

import numpy as np

from sameas.fields.field import Comparison, Field
from sameas.fields.records import Records
from sameas.runtime.arrays import Array, Bools, Floats, Ints
from sameas.runtime.codes import MISSING

PRIOR_PAIRS = 10.0  # the built-in m and u each count for this many pairs
CHANCE_FLOOR = 0.05  # of m: how often a near miss is taken to reach a level before any is seen
ABROAD = 0.3  # the highest probability of such a pair, which is more often a sister company than a translated form
OVERLAP = 0.75  # each weight is scaled by this, since an address and its town say much the same


def side_comparisons(records: Records, name: Field) -> list[Comparison]:
    return [comparison for comparison in records.comparisons if comparison not in name.comparisons]


def side_levels(records: Records, name: Field, left: Ints, right: Ints) -> Array:
    """A row for each of `side_comparisons`."""
    wanted = np.array([comparison not in name.comparisons for comparison in records.comparisons])
    levels: Array = records.compare(left, right, wanted).levels[wanted]
    return levels


def are_abroad(comparisons: Sequence[Comparison], levels: Array, other_forms: Bools) -> Bools:
    """The pairs with another legal form in another country or, if that is not known, in another town."""
    abroad, settled = np.zeros((2, levels.shape[1]), np.bool_)
    for role in ("country", "place"):
        rows = [row for row, one in enumerate(comparisons) if one.role == role]
        known, last = levels[rows] != MISSING, [[len(comparisons[row].scale.levels) - 1] for row in rows]
        if rows:
            abroad |= ~settled & known.any(0) & (~known | (levels[rows] == last)).all(0)
            settled |= known.any(0)
    marks: Bools = abroad & other_forms
    return marks


def weigh_side_evidence(
    comparisons: Sequence[Comparison],
    levels: Array | None = None,
    shares: Floats | None = None,
    decoy_levels: Array | None = None,
    decoy_shares: Floats | None = None,
) -> list[list[float]]:
    """The bits for each level of each comparison. `shares` says how much each pair counts; without pairs, built in."""
    weights = []
    for row, comparison in enumerate(comparisons):
        m, u = np.array([(level.m, max(level.u, CHANCE_FLOOR * level.m)) for level in comparison.scale.levels]).T
        m, u = PRIOR_PAIRS * m / m.sum(), PRIOR_PAIRS * u / u.sum()
        if levels is not None and decoy_levels is not None:
            m += np.bincount(levels[row] + 1, shares, len(m) + 1)[1:]
            u += np.bincount(decoy_levels[row] + 1, decoy_shares, len(u) + 1)[1:]
        weights.append((OVERLAP * np.log2(m / m.sum() / (u / u.sum()))).tolist())
    return weights


def side_bits(weights: Sequence[Sequence[float]], levels: Array) -> Floats:
    """The sum for each pair. `levels` has a row for each comparison."""
    bits = np.zeros(levels.shape[1])
    for own, row in zip(weights, levels, strict=True):
        bits += np.append(own, 0.0)[row]
    return bits
