"""Integer codes for values, and lists of such codes held in two flat arrays."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Bytes, Ints, Longs, Words, for_kernel
from sameas.runtime.kernel import inlined, kernel, prefetch

MISSING = -1
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)  # Fibonacci hashing


class Bags(NamedTuple):
    """Bag `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Longs
    items: Ints

    def sizes(self) -> Longs:
        return np.diff(self.starts)

    def owners(self) -> Ints:
        """For each item, the bag that it is in."""
        owners = np.zeros(self.starts[-1] + 1, np.int32)
        _mark_owners(for_kernel(self.starts, np.int64), owners)
        return owners[:-1]

    def places(self) -> Longs:
        """For each item, how many come before it in its bag."""
        places = np.arange(len(self.items))
        places -= self.starts.take(self.owners())
        return places

    def fingerprints(self) -> Words:
        """A hash of each bag's items that does not depend on their order."""
        return self.fold(np.add, scramble(self.items))

    def firsts(self) -> Ints:
        """The first item of each bag, or MISSING."""
        firsts = np.append(self.items, np.int32(MISSING)).take(self.starts[:-1])
        firsts[self.starts[1:] == self.starts[:-1]] = MISSING
        return firsts

    def take(self, which: Array) -> "Bags":
        """The bags at these positions."""
        which = which.astype(np.int64, copy=False)
        starts = np.zeros(len(which) + 1, np.int64)
        _size_bags(self.starts, which, starts)
        taken = Bags(starts, np.empty(starts[-1], np.int32))
        _copy_bags(self, which, taken)
        return taken

    def part(self, which: slice) -> "Bags":
        """`take` for consecutive bags, with no copy of their items."""
        starts = self.starts[which.start : which.stop + 1]
        return Bags(starts - starts[0], self.items[starts[0] : starts[-1]])

    def positions(self, which: Array) -> "Bags":
        """Like `take`, but with where each item is now in place of the item."""
        return Bags(self.starts, np.arange(len(self.items), dtype=np.int32)).take(which)

    def fold(self, operation: np.ufunc, per_item: Array) -> Array:
        """`operation` over each bag's share of `per_item`. An empty bag gives 0."""
        folded = np.zeros(len(self.starts) - 1, per_item.dtype)
        if per_item.dtype == np.uint64 and operation in (np.add, np.bitwise_or):  # hashes and masks, in most runs
            _fold_words(self.owners(), for_kernel(per_item, np.uint64), operation is np.add, folded)
        else:
            filled = np.flatnonzero(self.starts[1:] > self.starts[:-1])
            folded[filled] = operation.reduceat(per_item, self.starts[filled])
        return folded


@kernel
def _mark_owners(starts: Longs, owners: Ints) -> None:
    """A running count of the bags that have ended, since a loop over each bag could not predict its end."""
    for bag in range(1, len(starts)):
        owners[starts[bag]] += 1
    for i in range(1, len(owners)):
        owners[i] += owners[i - 1]


@kernel
def _fold_words(owners: Ints, words: Words, adding: bool, folded: Words) -> None:
    for i in range(min(len(owners), len(words))):
        folded[owners[i]] = folded[owners[i]] + words[i] if adding else folded[owners[i]] | words[i]


@kernel
def _size_bags(starts: Longs, which: Longs, into: Longs) -> None:
    for i in range(len(which)):
        prefetch(starts, which[min(i + 16, len(which) - 1)])
        into[i + 1] = into[i] + starts[which[i] + 1] - starts[which[i]]


@kernel
def _copy_bags(bags: Bags, which: Longs, into: Bags) -> None:
    for i in range(len(which)):
        prefetch(bags.starts, which[min(i + 24, len(which) - 1)])
        prefetch(bags.items, bags.starts[which[min(i + 8, len(which) - 1)]])
        shift = bags.starts[which[i]] - into.starts[i]
        for position in range(into.starts[i], into.starts[i + 1]):
            into.items[position] = bags.items[position + shift]


def starts_of(sizes: Array) -> Longs:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def gather(owners: Array, items: Array, count: int) -> Bags:
    """`count` bags, each with its owner's items in the order given."""
    owners = for_kernel(owners, np.int32)
    if len(owners) != len(items) or owners.min(initial=0) < 0 or owners.max(initial=MISSING) >= count:
        raise ValueError(f"Expected {len(items)} owners from 0 to below {count}.")
    bags = Bags(np.zeros(count + 2, np.int64), np.empty(len(items), np.int32))
    _sort_by_counting(owners, for_kernel(items, np.int32), bags)
    return Bags(bags.starts[:-1], bags.items)


@kernel
def _sort_by_counting(owners: Ints, items: Ints, into: Bags) -> None:
    """Each bag's start is first kept one place further on, where it moves up to the bag's end as items are filed."""
    starts, last = into.starts, len(owners) - 1
    for i in range(len(owners)):
        prefetch(starts, np.int64(owners[min(i + 16, last)]))
        starts[owners[i] + 2] += 1
    for bag in range(2, len(starts)):
        starts[bag] += starts[bag - 1]
    for i in range(len(owners)):
        prefetch(starts, np.int64(owners[min(i + 24, last)]))
        prefetch(into.items, starts[owners[min(i + 8, last)] + 1])
        into.items[starts[owners[i] + 1]] = items[i]
        starts[owners[i] + 1] += 1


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


def gather_sets(owners: Array, items: Array, count: int) -> Bags:
    """Like `gather`, but each bag is sorted and holds an item once. MISSING is left out."""
    present = items != MISSING
    if not present.all():
        owners, items = owners[present], items[present]
    if np.any(owners[1:] <= owners[:-1]):
        packed = distinct(owners.astype(np.int64) << 32 | items)
        owners, items = packed >> 32, packed.astype(np.int32)
    return gather(owners, items, count)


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
def _number(values: Words, slots: Ints, codes: Ints, firsts: Longs) -> int:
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


def scramble(values: Array) -> Words:
    """A well-mixed 64-bit hash of each integer (the SplitMix64 finaliser)."""
    mixed: Words = values.astype(np.uint64, order="C")
    _mix(mixed.reshape(-1))
    return mixed


@kernel
def _mix(words: Words) -> None:
    for i in range(len(words)):
        word = words[i] + _SPREAD
        word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        words[i] = word ^ word >> np.uint64(31)


@inlined
def fetch_bags(bags: Bags, left: Ints, right: Ints, pair: int) -> None:
    """Ask for the bags of the pairs that come soon after this one. On a large table a kernel mostly waits for them."""
    later, soon = min(pair + 24, len(left) - 1), min(pair + 16, len(left) - 1)
    prefetch(bags.starts, np.int64(left[later]))
    prefetch(bags.starts, np.int64(right[later]))
    prefetch(bags.items, bags.starts[left[soon]])
    prefetch(bags.items, bags.starts[right[soon]])


@inlined
def next_flagged(bags: Bags, start: int, bag: int, flag: int) -> int:
    """The position of the bag's first item after `start` that has the bit `flag`, or else the bag's end."""
    end = start + 1
    while end < bags.starts[bag + 1] and not bags.items[end] & flag:
        end += 1
    return end
