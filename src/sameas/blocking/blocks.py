"""Group records by each key, split large groups by further keys, and keep the pairs that could link.

A group is only split by keys that are commoner than those that formed it, so each set of keys is met once. A block's
pairs are bounded where they stand and never listed.
"""

from typing import NamedTuple

import numpy as np

from sameas.blocking.index import QUERY, REFERENCE, Index
from sameas.blocking.prefilter import Signatures, prefilter
from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.kernel import inlined, kernel, prefetch
from sameas.runtime.pairs import RECORD_BITS

DEPTH = 3  # keys that a block's members share, at most
NO_SPLIT = 0.7  # a key that leaves more of a group than this says the same as those before it
AHEAD = 12  # records
MARGIN_BITS, NOTE_BITS = 5, 7  # below a found pair stand its conflicts and then its margin
MOST_MARGIN = (1 << MARGIN_BITS) - 1


class _Work(NamedTuple):
    pool: Ints  # the members of the groups on the stack
    stack: Longs  # (groups, 4): start and end in the pool, the last key, the depth
    tally: Longs  # (large keys, 4): members, queries, references, where the next member goes; zero between splits
    touched: Ints  # the keys in `tally`
    found: Longs  # a pair above its estimate
    total: Longs  # one number: pairs found, which may be more than `found` has room for


def search_keys(index: Index, signatures: Signatures, threshold: int, keys: slice) -> Longs:
    """The pairs in the blocks that start from these keys, each packed above a note of its estimate. Some repeat."""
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
        _search(index, signatures, threshold, keys.start, keys.stop, work)
        if work.total[0] <= room:
            return work.found[: work.total[0]]
        room = int(work.total[0])


@kernel
def _search(index: Index, signatures: Signatures, threshold: int, first: int, last: int, work: _Work) -> None:
    entries = index.members.items
    for key in range(first, last):
        if not index.starting[key]:
            continue
        start, size = index.members.starts[key], index.members.starts[key + 1] - index.members.starts[key]
        for i in range(size):
            work.pool[i] = entries[start + i]
            if key < index.first_large:
                _fetch(index, signatures, entries[min(start + i + AHEAD, len(entries) - 1)])
        top = _push(work, 0, 0, size, key, 1)
        while top:
            top -= 1
            members = work.pool[work.stack[top, 0] : work.stack[top, 1]]
            queries = reference = both = 0
            for record in members:
                queries += index.flags[record] & QUERY
                reference += index.flags[record] >> 1
                both += index.flags[record] == QUERY | REFERENCE
            large = queries * reference - both * (both + 1) / 2 > index.limit * len(members)
            large, judged = (queries > index.limit, queries) if index.lopsided else (large, len(members))
            # Near-identical records stay together however they are split. Each meets the most typical of them instead.
            alike = large and _tally(index, signatures, work, members, work.stack[top, 2], judged)
            typical = _most_typical(index, work, members, work.stack[top, 2]) if alike else (-1, -1)
            fewer = QUERY if queries <= reference else REFERENCE
            for i in range(len(members) if alike or not large else 0):
                a = members[i]
                if not (a in typical if large else index.flags[a] & fewer):
                    continue
                wanted = (index.flags[a] & QUERY) << 1 | index.flags[a] >> 1 if large else 3 - fewer
                for j in range(i + 1 if both == len(members) and not large else 0, len(members)):
                    b = members[j]
                    if index.flags[b] & wanted and a != b:
                        bits, conflicts = prefilter(signatures, a, b)
                        if bits >= threshold and not _met_before(index, a, b, min(key, index.first_large)):
                            _keep(work, a, b, min(conflicts, 3) << MARGIN_BITS | min(bits - threshold, MOST_MARGIN))
            if large:
                top = _split(index, work, top, judged)


@inlined
def _keep(work: _Work, a: int, b: int, note: int) -> None:
    if work.total[0] < len(work.found):
        work.found[work.total[0]] = (np.int64(min(a, b)) << RECORD_BITS | max(a, b)) << NOTE_BITS | note
    work.total[0] += 1


@inlined
def _fetch(index: Index, signatures: Signatures, record: int) -> None:
    """On a large table the search mostly waits for memory, so it asks for each record well before its turn."""
    width = signatures.words.shape[1]
    prefetch(signatures.words, record * width)
    prefetch(signatures.words, record * width + width - 1)
    prefetch(index.keys.starts, np.int64(record))


@inlined
def _push(work: _Work, top: int, start: int, end: int, key: int, depth: int) -> int:
    work.stack[top, 0], work.stack[top, 1], work.stack[top, 2], work.stack[top, 3] = start, end, key, depth
    return top + 1


@inlined
def _tally(index: Index, signatures: Signatures, work: _Work, members: Ints, after: int, judged: int) -> bool:
    """Count the members' keys beyond `after`, and say whether most of the `judged` ones share most of them."""
    touched = 0
    for i, record in enumerate(members):
        _fetch(index, signatures, members[min(i + AHEAD, len(members) - 1)])
        prefetch(index.keys.items, index.keys.starts[members[min(i + AHEAD // 2, len(members) - 1)] + 1] - 1)
        position = index.keys.starts[record + 1] - 1
        while index.keys.items[position] > after:
            key = index.keys.items[position] - index.first_large
            work.touched[touched] = key
            touched += work.tally[key, 0] == 0
            work.tally[key, 0] += 1
            work.tally[key, 1] += index.flags[record] & QUERY
            work.tally[key, 2] += index.flags[record] >> 1
            position -= 1
    work.touched[touched] = -1
    shared = total = 0
    for key in work.touched[:touched]:
        holders = _judged(index, work, key)
        shared, total = shared + (holders if 2 * holders > judged else 0), total + holders
    return 2 * shared > total


@inlined
def _judged(index: Index, work: _Work, key: int) -> int:
    """Of the members that the group is judged by, those that have a tallied key."""
    return int(work.tally[key, 1 if index.lopsided else 0])


@inlined
def _most_typical(index: Index, work: _Work, members: Ints, after: int) -> tuple[int, int]:
    """The query and the reference record whose tallied keys are most shared, from among an even spread of members."""
    query, reference, query_score, reference_score = -1, -1, 0, 0
    for i in range(len(members) - 1, -1, -1 if index.lopsided else -1 - len(members) // 64):
        record = members[i]
        if index.lopsided and not index.flags[record] & QUERY:
            continue
        score, position = 1, index.keys.starts[record + 1] - 1
        while index.keys.items[position] > after:
            score += _judged(index, work, index.keys.items[position] - index.first_large)
            position -= 1
        if index.flags[record] & QUERY and score > query_score:
            query, query_score = record, score
        if index.flags[record] & REFERENCE and score > reference_score and not index.lopsided:
            reference, reference_score = record, score
    return members[0] if query < 0 else query, reference


@inlined
def _split(index: Index, work: _Work, top: int, judged: int) -> int:
    """Replace the group at `top`, whose keys are in the tally, with its parts. Return the new height of the stack."""
    start, end, after, depth = work.stack[top, 0], work.stack[top, 1], work.stack[top, 2], work.stack[top, 3]
    free, touched = end, 0
    while work.touched[touched] >= 0:
        key = work.touched[touched]
        size, queries, reference = work.tally[key, 0], work.tally[key, 1], work.tally[key, 2]
        hopeless = depth + 1 == DEPTH and queries * reference > 2 * index.limit * (
            reference if index.lopsided else size
        )
        splits = size > 1 and _judged(index, work, key) <= NO_SPLIT * judged
        if depth < DEPTH and splits and queries and reference and not hopeless:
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
