"""A few of the pairs inside a large cluster, which hold it together as all of them do."""

import numpy as np

from sameas.resolve.components import components
from sameas.runtime.arrays import Bools, Floats, Longs, ULongs
from sameas.runtime.codes import number_as_met, scramble
from sameas.runtime.pairs import unpack_pairs

KEPT = 4  # of each record's likeliest pairs


def thin_out(pairs: Longs, chances: Floats, fingerprints: ULongs) -> Bools:
    """Marks each record's likeliest pairs, and the likeliest that join the groups which those leave (Borůvka)."""
    ends = np.stack(unpack_pairs(pairs), axis=1)
    order = np.lexsort((scramble(fingerprints[ends[:, 0]]) ^ fingerprints[ends[:, 1]], -chances))
    kept, groups, round_ = np.zeros(len(pairs), np.bool_), ends, 0
    while len(order):
        kept[order[number_as_met(groups[order].ravel())[1] // 2]] = True
        order, round_ = order[~kept[order]], round_ + 1
        if round_ >= KEPT:
            groups = components(len(fingerprints), pairs[kept])[ends]
            order = order[groups[order, 0] != groups[order, 1]]
    return kept
