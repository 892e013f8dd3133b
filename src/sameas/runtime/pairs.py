"""Pairs of records packed into one integer each, so that sorting and finding them is one NumPy call."""

import numpy as np

from sameas.runtime.arrays import Array, Bools, Ints, Longs, for_kernel
from sameas.runtime.kernel import kernel

RECORD_BITS = 28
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


def among(pairs: Longs, known: Longs) -> Bools:
    """Which pairs are in the sorted array `known`."""
    found = np.zeros(len(pairs), np.bool_)
    if len(known):
        _find(for_kernel(pairs, np.int64), for_kernel(known, np.int64), found)
    return found


@kernel
def _find(pairs: Longs, known: Longs, found: Bools) -> None:
    """Pairs mostly come in order, so each search gallops on from where the one before ended."""
    low = 0
    for i in range(len(pairs)):
        low, stride = low if known[low] <= pairs[i] else 0, 1
        while low + stride < len(known) and known[low + stride] <= pairs[i]:
            low, stride = low + stride, 2 * stride
        while stride := stride // 2:
            low += stride * (known[min(low + stride, len(known) - 1)] <= pairs[i] and low + stride < len(known))
        found[i] = known[low] == pairs[i]
