"""Pairs of records packed into one integer each, so that sorting and finding them is one NumPy call."""

import numpy as np

from sameas.runtime.arrays import Array, Ints, Longs

RECORD_BITS = 28  # two records leave a byte of a 64-bit integer for a note on the pair
MOST_RECORDS = 1 << RECORD_BITS


def pack_pairs(a: Array, b: Array) -> Longs:
    """The lower record number in the high bits, and the higher in the low."""
    pairs: Longs = np.left_shift(np.minimum(a, b), RECORD_BITS, dtype=np.int64)
    pairs |= np.maximum(a, b)
    return pairs


def unpack_pairs(pairs: Longs) -> tuple[Ints, Ints]:
    left, right = np.empty(len(pairs), np.int32), pairs.astype(np.int32)
    np.right_shift(pairs, RECORD_BITS, out=left, casting="unsafe")
    right &= MOST_RECORDS - 1
    return left, right
