"""Whether the search would propose a pair, judged from its levels alone."""

from collections.abc import Sequence

import numpy as np

from sameas.blocking.blocks import DEPTH
from sameas.blocking.candidates import Candidates
from sameas.blocking.prefilter import CONFLICT, near_bits
from sameas.fields.field import Comparison, incidental
from sameas.model.weights import level_table
from sameas.runtime.arrays import Floats, Ints
from sameas.runtime.codes import MISSING

LOOSE_BITS = 6.0  # about what a name's first letters or a date's year are worth as a key


def share_lost(comparisons: Sequence[Comparison], candidates: Candidates, levels: Ints, bits: Floats) -> float:
    """The share of these patterns that share too few keys to meet in a block, or whose estimate would be too low.

    `bits` is the rarity of each value. Both arrays have a row for each comparison.
    """
    rows = np.arange(len(comparisons))[:, None]
    last = np.array([len(comparison.scale.levels) - 1 for comparison in comparisons])[:, None]
    unlike = (levels == last) | (level_table(comparisons, "conflicts")[rows, levels] > 0)
    near = (levels > 0) & ~unlike
    loose = np.array([one.role == "date" or (candidates.loose and one.scope != "location") for one in comparisons])
    keys = np.where(levels == 0, bits, np.where(near & loose[:, None], LOOSE_BITS, 0))
    met = np.sort(keys, axis=0)[-DEPTH:].sum(0) >= candidates.block_bits
    estimate = np.where(
        levels == MISSING, 0, np.where(unlike, CONFLICT, np.where(near, np.maximum(near_bits(bits), 2), bits))
    )
    doubtful = incidental(comparisons)
    estimate = estimate[~doubtful].sum(0) + estimate[doubtful].clip(0).sum(0) + estimate[doubtful].min(0, initial=0)
    return float(np.mean(~met | (estimate < candidates.threshold)))
