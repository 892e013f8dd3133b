"""Pairs of records packed into one integer each, so that sorting and finding them is one NumPy call."""

import numpy as np

from sameas.runtime.arrays import Array, Bools, Ints, Longs

RECORD_BITS = 28
MOST_RECORDS = 1 << RECORD_BITS


def pack_pairs(a: Array, b: Array) -> Longs:
    """The lower record number in the high bits, and the higher in the low."""
    pairs: Longs = np.minimum(a, b).astype(np.int64) << RECORD_BITS | np.maximum(a, b)
    return pairs


def unpack_pairs(pairs: Longs) -> tuple[Ints, Ints]:
    return (pairs >> RECORD_BITS).astype(np.int32), (pairs & MOST_RECORDS - 1).astype(np.int32)


def among(pairs: Longs, known: Longs) -> Bools:
    """Which pairs are in the sorted array `known`."""
    if len(known) == 0:
        return np.zeros(len(pairs), np.bool_)
    found: Bools = known[np.searchsorted(known, pairs).clip(max=len(known) - 1)] == pairs
    return found
