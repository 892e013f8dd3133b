"""Integer codes and hashes for values."""

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Bools, Bytes, Ints, Longs, ULongs, for_kernel
from sameas.runtime.kernel import kernel, prefetch

MISSING = -1
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)  # Fibonacci hashing


def run_starts(values: Array) -> Array:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: Array) -> Array:
    """The distinct integers in order. Sorting is several times faster than `np.unique`'s hash table."""
    ordered = np.sort(values)
    return ordered.compress(run_starts(ordered))


def number_as_met(values: Array) -> tuple[Ints, Longs]:
    """Codes from 0 for integers, in the order of their first appearance; and the position of each of those."""
    codes, firsts = np.empty(len(values), np.int32), np.empty(len(values), np.int64)
    slots = np.zeros(1 << int(1.5 * len(values) + 1).bit_length(), np.int32)
    count = _number(for_kernel(values, np.uint64), slots, codes, firsts)
    return codes, firsts[:count]


@kernel
def _number(values: ULongs, slots: Ints, codes: Ints, firsts: Longs) -> int:
    """Open addressing. `slots` has a power of two zeros, and comes to hold positions plus one."""
    count, mask = 0, len(slots) - 1
    for i in range(len(values)):
        prefetch(slots, np.int64(values[min(i + 16, len(values) - 1)] * _SPREAD >> _HALF) & mask)
        slot = np.int64(values[i] * _SPREAD >> _HALF) & mask
        while slots[slot] and values[slots[slot] - 1] != values[i]:
            slot = (slot + 1) & mask
        if slots[slot]:
            codes[i] = codes[slots[slot] - 1]
        else:
            slots[slot], codes[i], firsts[count] = i + 1, count, i
            count += 1
    return count


def number(values: Array) -> tuple[Ints, Longs]:
    """Codes from 0 in the order of the integers, and for each code one position that holds it."""
    codes, firsts = number_as_met(values)
    order = _order(values[firsts])
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return ranks.take(codes), firsts[order]


def _order(values: Array) -> Longs:
    """`np.argsort`. Hashes all but always differ in their high bits, so the position can ride in the low ones."""
    if values.dtype != np.uint64:
        return np.argsort(values)
    low = np.uint64((1 << len(values).bit_length()) - 1)
    order: Longs = (np.sort(values & ~low | np.arange(len(values), dtype=np.uint64)) & low).view(np.int64)
    ordered = values[order]
    return order if np.all(ordered[1:] > ordered[:-1]) else order[np.argsort(ordered, kind="stable")]


def encode(values: pl.Series) -> tuple[Ints, pl.Series]:
    """A code for each value (MISSING for null) and the dictionary of distinct values that the codes point into.

    Codes follow the order of the values' 64-bit hashes, so they depend on content and not on the order of rows.
    """
    present = values.drop_nulls()
    codes, examples = number(present.hash().to_numpy())
    if values.has_nulls():
        codes, known = np.full(len(values), MISSING, np.int32), codes
        codes[values.is_not_null().to_numpy()] = known
    return codes, present.gather(examples)


def look_up(table: Array, codes: Array, missing: float = MISSING) -> Array:
    """`table[codes]`, with `missing` for the code MISSING."""
    return np.append(table, np.array(missing, table.dtype)).take(codes)


def scramble(values: Array) -> ULongs:
    """A well-mixed 64-bit hash of each integer (the SplitMix64 finaliser)."""
    mixed: ULongs = values.astype(np.uint64, order="C")
    _mix(mixed.reshape(-1))
    return mixed


@kernel
def _mix(words: ULongs) -> None:
    for i in range(len(words)):
        word = words[i] + _SPREAD
        word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        words[i] = word ^ word >> np.uint64(31)


def among(values: Longs, known: Longs) -> Bools:
    """Which values, such as packed pairs, are in the sorted array `known`."""
    found = np.zeros(len(values), np.bool_)
    if len(known):
        _find(for_kernel(values, np.int64), for_kernel(known, np.int64), found)
    return found


@kernel
def _find(values: Longs, known: Longs, found: Bools) -> None:
    """Values mostly come in order, so each search gallops on from where the one before ended."""
    low = 0
    for i in range(len(values)):
        low, stride = low if known[low] <= values[i] else 0, 1
        while low + stride < len(known) and known[low + stride] <= values[i]:
            low, stride = low + stride, 2 * stride
        while stride := stride // 2:
            low += stride * (known[min(low + stride, len(known) - 1)] <= values[i] and low + stride < len(known))
        found[i] = known[low] == values[i]


def cross_tally(codes: Ints, size: int, others: Ints, kind_of: Array, kinds: int) -> Ints:
    """(size, kinds): how often each code stands beside one of `others` of each kind. MISSING codes are left out."""
    if len(codes) != len(others) or codes.max(initial=MISSING) >= size:
        raise ValueError(f"Expected {len(others)} codes below {size}.")
    counts = np.zeros((size + 1, kinds), np.int32)
    _cross_tally(for_kernel(codes, np.int32), for_kernel(others, np.int32), for_kernel(kind_of, np.uint8), counts)
    return counts[:-1]


@kernel
def _cross_tally(codes: Ints, others: Ints, kind_of: Bytes, counts: Ints) -> None:
    for i in range(len(codes)):
        counts[codes[i], kind_of[others[i]]] += 1
