"""Ragged arrays: lists of integer codes, held in two flat arrays."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Array, Ints, Longs, ULongs, for_kernel
from sameas.runtime.codes import MISSING, distinct, scramble
from sameas.runtime.kernel import inlined, kernel, prefetch


class Ragged(NamedTuple):
    """A ragged array: a bag of integer codes for each position. Bag `i` is `items[starts[i]:starts[i + 1]]`."""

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

    def fingerprints(self) -> ULongs:
        """A hash of each bag's items that does not depend on their order."""
        return self.fold(np.add, scramble(self.items))

    def firsts(self) -> Ints:
        """The first item of each bag, or MISSING."""
        firsts = np.append(self.items, np.int32(MISSING)).take(self.starts[:-1])
        firsts[self.starts[1:] == self.starts[:-1]] = MISSING
        return firsts

    def take(self, which: Array) -> Ragged:
        """The bags at these positions."""
        which = which.astype(np.int64, copy=False)
        starts = np.zeros(len(which) + 1, np.int64)
        _size_bags(self.starts, which, starts)
        taken = Ragged(starts, np.empty(starts[-1], np.int32))
        _copy_bags(self, which, taken)
        return taken

    def part(self, which: slice) -> Ragged:
        """The consecutive bags in this slice, with no copy of their items."""
        starts = self.starts[which.start : which.stop + 1]
        return Ragged(starts - starts[0], self.items[starts[0] : starts[-1]])

    def positions(self, which: Array) -> Ragged:
        """The bags at these positions, with where each item is now in place of the item."""
        return Ragged(self.starts, np.arange(len(self.items), dtype=np.int32)).take(which)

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
def _fold_words(owners: Ints, words: ULongs, adding: bool, folded: ULongs) -> None:
    for i in range(min(len(owners), len(words))):
        folded[owners[i]] = folded[owners[i]] + words[i] if adding else folded[owners[i]] | words[i]


@kernel
def _size_bags(starts: Longs, which: Longs, into: Longs) -> None:
    for i in range(len(which)):
        prefetch(starts, which[min(i + 16, len(which) - 1)])
        into[i + 1] = into[i] + starts[which[i] + 1] - starts[which[i]]


@kernel
def _copy_bags(bags: Ragged, which: Longs, into: Ragged) -> None:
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


def gather(owners: Array, items: Array, count: int) -> Ragged:
    """`count` bags, each with its owner's items in the order given."""
    owners = for_kernel(owners, np.int32)
    if len(owners) != len(items) or owners.min(initial=0) < 0 or owners.max(initial=MISSING) >= count:
        raise ValueError(f"Expected {len(items)} owners from 0 to below {count}.")
    bags = Ragged(np.zeros(count + 2, np.int64), np.empty(len(items), np.int32))
    _sort_by_counting(owners, for_kernel(items, np.int32), bags)
    return Ragged(bags.starts[:-1], bags.items)


@kernel
def _sort_by_counting(owners: Ints, items: Ints, into: Ragged) -> None:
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


def gather_sets(owners: Array, items: Array, count: int) -> Ragged:
    """`count` bags, each with its owner's distinct items, sorted. MISSING is left out."""
    present = items != MISSING
    if not present.all():
        owners, items = owners[present], items[present]
    if np.any(owners[1:] <= owners[:-1]):
        packed = distinct(owners.astype(np.int64) << 32 | items)
        owners, items = packed >> 32, packed.astype(np.int32)
    return gather(owners, items, count)


@inlined
def fetch_bags(bags: Ragged, left: Ints, right: Ints, pair: int) -> None:
    """Ask for the bags of the pairs that come soon after this one. On a large table a kernel mostly waits for them."""
    later, soon = min(pair + 24, len(left) - 1), min(pair + 16, len(left) - 1)
    prefetch(bags.starts, np.int64(left[later]))
    prefetch(bags.starts, np.int64(right[later]))
    prefetch(bags.items, bags.starts[left[soon]])
    prefetch(bags.items, bags.starts[right[soon]])


@inlined
def next_flagged(bags: Ragged, start: int, bag: int, flag: int) -> int:
    """The position of the bag's first item after `start` that has the bit `flag`, or else the bag's end."""
    end = start + 1
    while end < bags.starts[bag + 1] and not bags.items[end] & flag:
        end += 1
    return end
