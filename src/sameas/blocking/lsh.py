"""Locality-sensitive hashing by random projection: the pairs of vectors that share a bucket and lie close together.

One projection parts near pairs from far ones only weakly, so a bucket holds a good share of all the vectors. The pairs
are therefore sought under whichever keys lead to the fewest of them (see `_cheapest_keys`). Each is then checked for
both the distance and the bucket, so the choice of keys changes the time and never the answer.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sameas.blocking.vectors import Vectors
from sameas.runtime.arrays import Array, Floats, Ints, ULongs
from sameas.runtime.codes import number, scramble
from sameas.runtime.kernel import inlined, kernel
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import each, in_batches

PAIR_BATCH = 1 << 18  # pairs held at once by each thread
TASKS = 16  # enough for the threads to finish together
LEAST_TASK = 256  # queries; fewer are not worth a task of their own
ROUNDING = 1e-9  # relative; the square of a square root may fall just short
SUM_ROUNDING = 1e-4  # absolute; well above the error of a running sum over all the vectors


class Hashing(NamedTuple):
    bucket_length: float
    tables: int
    seed: int


class _Keys(NamedTuple):
    """Two vectors meet under a key that both have, unless what they have `spent` there exceeds the squared distance."""

    bags: Ragged
    spent: Floats  # for each item

    def of(self, some: slice) -> tuple[Ints, Floats]:
        entries = slice(self.bags.starts[some.start], self.bags.starts[some.stop])
        return self.bags.items[entries], self.spent[entries]


class _Join(NamedTuple):
    keys: _Keys  # of each vector
    members: _Keys  # for each key, the reference vectors that have it, from the one that has spent least
    buckets: Ints  # (vectors, tables)
    squared_distance: float
    first_reference: int
    one_table: bool


def hash_buckets(vectors: Vectors, hashing: Hashing) -> Ints:
    """(vectors, tables): floor((r·x + b) / length), for r standard normal and b uniform within one length.

    An element of r is made from the hash of its slot when it is needed, so r is never held at full length.
    """
    bags = vectors.bags()
    buckets = np.empty((len(vectors.starts) - 1, hashing.tables), np.int32)

    def fill(table: int) -> None:
        salts = scramble(scramble(np.array([hashing.seed])) + np.arange(3 * table, 3 * table + 3, dtype=np.uint64))
        radius, angle = (_uniform(scramble(vectors.slots) ^ salt) for salt in salts[:2])
        direction = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)  # Box-Muller
        projected = bags.fold(np.add, vectors.values * direction[vectors.axes])
        buckets[:, table] = np.floor(projected / hashing.bucket_length + _uniform(salts[2:]))

    each(fill, range(hashing.tables))
    return buckets


def near_pairs[Sifted](
    vectors: Vectors,
    sizes: Sequence[int],
    distance: float,
    hashing: Hashing,
    sift: Callable[[Ints, Ints], Sifted],
    advance: Callable[[float], None] = lambda share: None,
) -> list[Sifted]:
    """What `sift` makes of each batch of the pairs that share a bucket in some table and are within `distance`.

    `sizes` counts the vectors of each of two tables, which are paired across, or of one. No pair comes twice. The
    vector that sought its partners comes first, so that it repeats in long runs. Before each batch, `advance` is told
    what further share of all the possible pairs has been searched.
    """
    count = sum(sizes)
    if 0 in sizes:
        return []
    queries, reference = slice(0, sizes[0]), slice(count - sizes[-1], count)
    if sizes[0] < sizes[-1]:  # index the smaller table, which then stays in the cache
        queries, reference = reference, queries
    squared = distance**2 * (1 + ROUNDING)
    if distance == 0:  # equal vectors share every bucket, so there is nothing to project
        buckets, keys = np.zeros((count, 1), np.int32), _equality_keys(vectors)
    else:
        buckets = hash_buckets(vectors, hashing)
        keys = _cheapest_keys(vectors, buckets, squared, queries, reference)
    join = _Join(keys, _members(keys, reference), buckets, squared, reference.start, len(sizes) == 1)

    def searched(query: int) -> float:
        return ((query - queries.start) / max(sizes)) ** (2 if join.one_table else 1)

    def run(some: slice) -> list[Sifted]:
        met, spread = np.full(min(sizes), -1, np.int32), np.zeros(len(vectors.slots))
        pairs = np.empty((2, PAIR_BATCH + len(met)), np.int32)
        sifted, first, stop = [], queries.start + some.start, queries.start + some.stop
        while first < stop:
            query, found = _collect(vectors, join, first, stop, met, spread, pairs)
            advance(searched(query) - searched(first))
            first = query
            if found:
                sifted.append(sift(*pairs[:, :found].copy()))
        return sifted

    return [one for task in in_batches(run, max(sizes), max(max(sizes) // TASKS + 1, LEAST_TASK)) for one in task]


def meeting_places(vectors: Vectors, distance: float, commonness: Array) -> tuple[Ints, ULongs]:
    """Vectors, each beside a number: any two within `distance` share one, in whatever sets they are given.

    `commonness` must give an axis the same value in every set.
    """
    if distance == 0:
        content = scramble(scramble(vectors.slots)[vectors.axes] ^ (vectors.values + 0.0).view(np.uint64))
        return np.arange(len(vectors.starts) - 1, dtype=np.int32), vectors.bags().fold(np.add, content)
    keys = _rare_axis_keys(vectors, distance**2 * (1 + ROUNDING), commonness).bags
    return keys.owners(), scramble(np.append(vectors.slots, np.uint64(0)))[keys.items]


def _uniform(salted: ULongs) -> Floats:
    """Numbers above 0 and up to 1."""
    return ((scramble(salted) >> np.uint64(11)) + 1.0) / (1 << 53)


def _unspent(keys: Ints, each_has: int = 1) -> _Keys:
    return _Keys(Ragged(np.arange(0, len(keys) + 1, each_has, dtype=np.int64), keys), np.zeros(len(keys)))


def _members(keys: _Keys, reference: slice) -> _Keys:
    items, spent = keys.of(reference)
    owners = np.repeat(np.arange(reference.start, reference.stop), keys.bags.sizes()[reference])
    order = np.argsort(spent, kind="stable")
    starts, entries = gather(items[order], order, int(keys.bags.items.max()) + 1)
    return _Keys(Ragged(starts, owners[entries].astype(np.int32)), spent[entries])


def _equality_keys(vectors: Vectors) -> _Keys:
    return _unspent(number(meeting_places(vectors, 0, vectors.slots)[1])[0])


def _cheapest_keys(vectors: Vectors, buckets: Ints, squared: float, queries: slice, reference: slice) -> _Keys:
    """Of three sets of keys, under any of which every wanted pair meets, the one that makes the fewest meetings."""

    def meetings(keys: _Keys) -> float:
        """At most: two that have both spent over half do not meet."""
        (ours, our_spent), (theirs, their_spent) = keys.of(queries), keys.of(reference)
        count = keys.bags.items.max() + 1
        all_, dear = (np.bincount(some, minlength=count) for some in (theirs, theirs[their_spent > squared / 2]))
        return float(all_[ours].sum() - dear[ours[our_spent > squared / 2]].sum())

    rare = _rare_axis_keys(vectors, squared, np.bincount(vectors.axes, minlength=len(vectors.slots)))
    best = min(_unspent(np.zeros(len(buckets), np.int32)), rare, key=meetings)
    # A lone table that costs more than its share saves the work of listing the keys of all of them.
    if meetings(_bucket_keys(buckets[:, :1])) * buckets.shape[1] >= meetings(best):
        return best
    return min(best, _bucket_keys(buckets), key=meetings)


def _bucket_keys(buckets: Ints) -> _Keys:
    tables = buckets.shape[1]
    return _unspent(number((buckets.astype(np.int64) * tables + np.arange(tables)).ravel())[0], tables)


def _rare_axis_keys(vectors: Vectors, squared: float, commonness: Array) -> _Keys:
    """Each vector's rarest axes, up to the first at which their squares add up to more than the squared distance.

    All that comes before the rarest axis of a pair's shared ones is spent: it counts in full towards the distance. So
    for a near pair that axis is a key of both. Pairs that share no axis meet under a further key, having spent all.
    """
    rarity = np.argsort(np.argsort(commonness, kind="stable"))
    owners = vectors.bags().owners()
    order = np.argsort(owners.astype(np.int64) << 32 | rarity[vectors.axes], kind="stable")
    running = np.append(0.0, np.cumsum(vectors.values[order] ** 2))
    spent = np.insert(
        running[:-1] - running[vectors.starts[owners]], vectors.starts[1:], np.diff(running[vectors.starts])
    )
    keys = np.insert(vectors.axes[order], vectors.starts[1:], len(vectors.slots))
    kept = spent <= squared + SUM_ROUNDING
    starts = starts_of(kept)[vectors.starts + np.arange(len(vectors.starts))]
    return _Keys(Ragged(starts, keys[kept]), spent[kept])


@kernel
def _collect(
    vectors: Vectors, join: _Join, first: int, stop: int, met: Ints, spread: Floats, pairs: Ints
) -> tuple[int, int]:
    """Write the pairs of the queries from `first` on, for as long as one more query's are sure to fit.

    `met` holds, for each reference vector, the last query that it was checked against. `spread` has a zero for each
    axis, and is left so. `pairs` has two rows. Returns the query to go on from and the number of pairs.
    """
    found, keys, members = 0, join.keys, join.members
    for query in range(first, stop):
        if found + len(met) > pairs.shape[1]:
            return query, found
        squared_length = 0.0
        for at in range(vectors.starts[query], vectors.starts[query + 1]):
            spread[vectors.axes[at]] = vectors.values[at]
            squared_length += vectors.values[at] * vectors.values[at]
        for entry in range(keys.bags.starts[query], keys.bags.starts[query + 1]):
            key, allowed = keys.bags.items[entry], join.squared_distance + SUM_ROUNDING - keys.spent[entry]
            for place in range(np.uint64(members.bags.starts[key]), np.uint64(members.bags.starts[key + 1])):
                if members.spent[place] > allowed:
                    break
                other = np.uint32(members.bags.items[place])
                if (join.one_table and other >= query) or met[np.uint32(other - join.first_reference)] == query:
                    continue
                met[np.uint32(other - join.first_reference)] = query
                if _within(spread, squared_length, vectors, other, join.squared_distance):
                    pairs[0, found], pairs[1, found] = query, other
                    found += _share(join.buckets, query, other)
        for at in range(vectors.starts[query], vectors.starts[query + 1]):
            spread[vectors.axes[at]] = 0.0
    return stop, found


@inlined
def _within(spread: Floats, squared_length: float, vectors: Vectors, other: np.uint32, squared_distance: float) -> bool:
    """With one vector spread out in full, the other's axes are looked up, which is faster than merging two lists."""
    apart = covered = 0.0
    for at in range(np.uint64(vectors.starts[other]), np.uint64(vectors.starts[other + 1])):
        own = spread[np.uint32(vectors.axes[at])]
        apart, covered = apart + (own - vectors.values[at]) ** 2, covered + own * own
        if apart > squared_distance:
            return False
    return apart + (squared_length - covered) <= squared_distance


@inlined
def _share(buckets: Ints, a: int, b: np.uint32) -> bool:
    """Without a branch, which would be mispredicted for most pairs."""
    shared = False
    for table in range(buckets.shape[1]):
        shared |= buckets[np.uint32(a), table] == buckets[b, table]
    return shared
