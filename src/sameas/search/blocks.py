"""Group records by each key, split large groups by further keys, and keep the pairs that could link.

A group is only split by keys that are commoner than those that formed it, so each set of keys is met once. A block's
pairs are bounded where they stand and never listed.
"""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.kernel import inlined, kernel
from sameas.runtime.pairs import RECORD_BITS
from sameas.search.bound import Sketches, bound
from sameas.search.index import SEEKS, SOUGHT, Index

DEPTH = 3  # keys that a block's members share, at most
NO_SPLIT = 0.7  # a key that leaves more of a group than this says the same as those before it
BOUND_BITS = 7


class _Work(NamedTuple):
    pool: Ints  # the members of the groups on the stack
    stack: Longs  # (groups, 4): start and end in the pool, the last key, the depth
    tally: Longs  # (large keys, 4): members, seekers, sought, where the next member goes; zero between splits
    touched: Ints  # the keys in `tally`
    found: Longs  # a pair above its bound
    count: Longs  # one number: pairs found, which may be more than `found` has room for


def search_keys(index: Index, sketches: Sketches, threshold: int, keys: slice) -> Longs:
    """The pairs in the blocks that start from these keys, each packed above BOUND_BITS of its bound. Some repeat."""
    large, entries = len(index.members.starts) - index.first_large, len(index.keys.items)
    room = 1 << 21
    while True:  # pages that are never written cost nothing, so the buffers are sized for the worst case
        work = _Work(
            np.empty(DEPTH * entries, np.int32),
            np.empty((DEPTH * large, 4), np.int64),
            np.zeros((large, 4), np.int64),
            np.empty(large, np.int32),
            np.empty(room, np.int64),
            np.zeros(1, np.int64),
        )
        _search(index, sketches, threshold, keys.start, keys.stop, work)
        if work.count[0] <= room:
            return work.found[: work.count[0]]
        room = int(work.count[0])


@kernel
def _search(index: Index, sketches: Sketches, threshold: int, first: int, last: int, work: _Work) -> None:
    for key in range(first, last):
        start, size = index.members.starts[key], index.members.starts[key + 1] - index.members.starts[key]
        for i in range(size):
            work.pool[i] = index.members.items[start + i]
        top = _push(work, 0, 0, size, key, 1)
        while top:
            top -= 1
            members = work.pool[work.stack[top, 0] : work.stack[top, 1]]
            seekers = sought = both = 0
            for record in members:
                seekers += index.flags[record] & SEEKS
                sought += index.flags[record] >> 1
                both += index.flags[record] == SEEKS | SOUGHT
            large = seekers * sought - both * (both + 1) / 2 > index.limit * len(members)
            # Near-identical records stay together however they are split. Each meets the most typical of them instead.
            typical = _most_typical(index, work, members, work.stack[top, 2]) if large else (-1, -1)
            fewer = SEEKS if seekers <= sought else SOUGHT
            for i in range(len(members)):
                a = members[i]
                if not (a in typical if large else index.flags[a] & fewer):
                    continue
                wanted = (index.flags[a] & SEEKS) << 1 | index.flags[a] >> 1 if large else 3 - fewer
                for j in range(i + 1 if both == len(members) and not large else 0, len(members)):
                    b = members[j]
                    if index.flags[b] & wanted and a != b:
                        bits, clean = bound(sketches, a, b)
                        if bits >= threshold and not _met_before(index, a, b, min(key, index.first_large)):
                            if work.count[0] < len(work.found):
                                pair = np.int64(min(a, b)) << RECORD_BITS | max(a, b)
                                work.found[work.count[0]] = pair << BOUND_BITS | min(bits - threshold, 63) << 1 | clean
                            work.count[0] += 1
            if large:
                top = _split(index, work, top)


@inlined
def _push(work: _Work, top: int, start: int, end: int, key: int, depth: int) -> int:
    work.stack[top, 0], work.stack[top, 1], work.stack[top, 2], work.stack[top, 3] = start, end, key, depth
    return top + 1


@inlined
def _most_typical(index: Index, work: _Work, members: Ints, after: int) -> tuple[int, int]:
    """Tally the members' keys beyond `after`. Return the seeker and the sought record whose keys are most shared."""
    touched = 0
    for record in members:
        position = index.keys.starts[record + 1] - 1
        while index.keys.items[position] > after:
            key = index.keys.items[position] - index.first_large
            if work.tally[key, 0] == 0:
                work.touched[touched] = key
                touched += 1
            work.tally[key, 0] += 1
            work.tally[key, 1] += index.flags[record] & SEEKS
            work.tally[key, 2] += index.flags[record] >> 1
            position -= 1
    work.touched[touched] = -1
    seeker, sought, seeker_score, sought_score = -1, -1, 0, 0
    for record in members[:64]:
        score, position = 1, index.keys.starts[record + 1] - 1
        while index.keys.items[position] > after:
            score += work.tally[index.keys.items[position] - index.first_large, 0]
            position -= 1
        if index.flags[record] & SEEKS and score > seeker_score:
            seeker, seeker_score = record, score
        if index.flags[record] & SOUGHT and score > sought_score:
            sought, sought_score = record, score
    return seeker, sought


@inlined
def _split(index: Index, work: _Work, top: int) -> int:
    """Replace the group at `top`, whose keys are in the tally, with its parts. Return the new height of the stack."""
    start, end, after, depth = work.stack[top, 0], work.stack[top, 1], work.stack[top, 2], work.stack[top, 3]
    free, touched = end, 0
    while work.touched[touched] >= 0:
        key = work.touched[touched]
        size, seekers, sought = work.tally[key, 0], work.tally[key, 1], work.tally[key, 2]
        if depth < DEPTH and 1 < size <= NO_SPLIT * (end - start) and seekers and sought:
            work.tally[key, 3] = free
            top = _push(work, top, free, free + size, key + index.first_large, depth + 1)
            free += size
        touched += 1
    for record in work.pool[start : end if free > end else start]:
        position = index.keys.starts[record + 1] - 1
        while index.keys.items[position] > after:
            key = index.keys.items[position] - index.first_large
            if work.tally[key, 3]:
                work.pool[work.tally[key, 3]] = record
                work.tally[key, 3] += 1
            position -= 1
    for key in work.touched[:touched]:
        for column in range(4):
            work.tally[key, column] = 0
    return top


@inlined
def _met_before(index: Index, a: int, b: int, before: int) -> bool:
    """Whether two records share a rarer key whose group is compared in full."""
    i, j = index.keys.starts[a], index.keys.starts[b]
    x, y = index.keys.items[i], index.keys.items[j]
    while x < before and y < before:
        if x == y:
            return True
        i, j = i + (x < y), j + (y < x)
        x, y = index.keys.items[i], index.keys.items[j]
    return False
