"""Locality-sensitive hashing by random projection: the pairs of vectors that share a bucket and lie close together.

One projection parts near pairs from far ones only weakly, so a bucket holds a good share of all the vectors. The pairs
are therefore sought under whichever keys lead to the fewest of them (see `_cheapest_keys`). Each is then checked for
both the distance and the bucket, so the choice of keys changes the time and never the answer.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sameas.runtime.arrays import Array, Floats, Ints, Words
from sameas.runtime.bags import Bags, distinct, gather, number, scramble
from sameas.runtime.kernel import inlined, kernel
from sameas.runtime.threads import each
from sameas.search.vectors import Vectors, within

Sifted = TypeVar("Sifted")

PAIR_BATCH = 1 << 18  # pairs held at once by each thread
TASKS = 16  # enough for the threads to finish together
LEAST_TASK = 1 << 16  # pairs to look at; less is not worth a task of its own
ROUNDING = 1e-9  # relative; the square of a square root may fall just short
SUM_ROUNDING = 1e-4  # absolute; well above the error of a running sum over all the vectors


class Hashing(NamedTuple):
    bucket_length: float
    tables: int
    seed: int


class _Join(NamedTuple):
    keys: Bags  # of each vector
    members: Bags  # for each key, the sought vectors that have it, in order
    buckets: Ints  # (vectors, tables)
    squared_distance: float
    first_sought: int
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


def near_pairs(
    vectors: Vectors,
    sizes: Sequence[int],
    distance: float,
    hashing: Hashing,
    sift: Callable[[Ints, Ints], Sifted],
    advance: Callable[[float], None] = lambda share: None,
) -> list[Sifted]:
    """What `sift` makes of each batch of the pairs that share a bucket in some table and are within `distance`.

    `sizes` counts the vectors of each of two tables, which are paired across, or of one. No pair comes twice.
    """
    count = sum(sizes)
    if 0 in sizes:
        return []
    seekers, sought = slice(0, sizes[0]), slice(count - sizes[-1], count)
    if sizes[0] < sizes[-1]:  # index the smaller table, which then stays in the cache
        seekers, sought = sought, seekers
    squared = distance**2 * (1 + ROUNDING)
    if distance == 0:  # equal vectors share every bucket, so there is nothing to project
        buckets, keys = np.zeros((count, 1), np.int32), _equality_keys(vectors)
    else:
        buckets = hash_buckets(vectors, hashing)
        keys = _cheapest_keys(vectors, buckets, squared, seekers, sought)
    entries = _entries(keys, sought)
    members = gather(keys.items[entries], keys.owners()[entries], int(keys.items.max()) + 1)
    join = _Join(keys, members, buckets, squared, sought.start, len(sizes) == 1)

    effort = np.cumsum(keys.fold(np.add, members.sizes()[keys.items])[seekers])
    marks = np.linspace(0, effort[-1], min(TASKS, effort[-1] // LEAST_TASK + 1), endpoint=False)
    cuts = seekers.start + distinct(np.append(np.searchsorted(effort, marks), len(effort)))

    def run(some: slice) -> list[Sifted]:
        met = np.full(sought.stop - sought.start, -1, np.int32)
        left, right = np.empty((2, PAIR_BATCH + len(met)), np.int32)
        sifted, seeker = [], int(some.start)
        while seeker < some.stop:
            seeker, found = _collect(vectors, join, seeker, int(some.stop), met, left, right)
            if found:
                sifted.append(sift(left[:found].copy(), right[:found].copy()))
        advance(1 / (len(cuts) - 1))
        return sifted

    return [batch for batches in each(run, map(slice, cuts[:-1], cuts[1:])) for batch in batches]


def meeting_places(vectors: Vectors, distance: float, commonness: Array) -> tuple[Ints, Words]:
    """Vectors, each beside a number: any two within `distance` share one, in whatever sets they are given.

    `commonness` must give an axis the same value in every set.
    """
    if distance == 0:
        content = scramble(scramble(vectors.slots)[vectors.axes] ^ (vectors.values + 0.0).view(np.uint64))
        return np.arange(len(vectors.starts) - 1, dtype=np.int32), vectors.bags().fold(np.add, content)
    keys = _rare_axis_keys(vectors, distance**2 * (1 + ROUNDING), commonness)
    return keys.owners(), scramble(np.append(vectors.slots, np.uint64(0)))[keys.items]


def _uniform(salted: Words) -> Floats:
    """Numbers above 0 and up to 1."""
    return ((scramble(salted) >> np.uint64(11)) + 1.0) / (1 << 53)


def _entries(keys: Bags, some: slice) -> slice:
    return slice(keys.starts[some.start], keys.starts[some.stop])


def _one_key_each(keys: Ints) -> Bags:
    return Bags(np.arange(len(keys) + 1, dtype=np.int64), keys)


def _equality_keys(vectors: Vectors) -> Bags:
    return _one_key_each(number(meeting_places(vectors, 0, vectors.slots)[1])[0])


def _cheapest_keys(vectors: Vectors, buckets: Ints, squared: float, seekers: slice, sought: slice) -> Bags:
    """Of three sets of keys, under any of which every wanted pair meets, the one that makes the fewest meetings."""

    def meetings(keys: Bags) -> float:
        held = np.bincount(keys.items[_entries(keys, sought)], minlength=keys.items.max() + 1)
        return float(held[keys.items[_entries(keys, seekers)]].sum())

    rare = _rare_axis_keys(vectors, squared, np.bincount(vectors.axes, minlength=len(vectors.slots)))
    best = min(_one_key_each(np.zeros(len(buckets), np.int32)), rare, key=meetings)
    # A lone table that costs more than its share saves the work of listing the keys of all of them.
    if meetings(_bucket_keys(buckets[:, :1])) * buckets.shape[1] >= meetings(best):
        return best
    return min(best, _bucket_keys(buckets), key=meetings)


def _bucket_keys(buckets: Ints) -> Bags:
    count, tables = buckets.shape
    keys, _ = number((buckets.astype(np.int64) * tables + np.arange(tables)).ravel())
    return Bags(np.arange(count + 1, dtype=np.int64) * tables, keys)


def _rare_axis_keys(vectors: Vectors, squared: float, commonness: Array) -> Bags:
    """Each vector's rarest axes, up to the first at which their squares add up to more than the squared distance.

    All that comes before the rarest axis of a pair's shared ones counts in full towards its distance, so for a near
    pair that axis is a key of both. Near vectors that share no axis are both short, and short ones get a further key.
    """
    bags, axis_count = vectors.bags(), len(vectors.slots)
    rarity = np.argsort(np.argsort(commonness, kind="stable"))
    owners = bags.owners()
    order = np.argsort(owners.astype(np.int64) << 32 | rarity[vectors.axes], kind="stable")
    running = np.append(0.0, np.cumsum(vectors.values[order] ** 2))
    leading = running[:-1] - running[vectors.starts[owners]] <= squared + SUM_ROUNDING
    short = np.flatnonzero(np.diff(running[vectors.starts]) <= squared + SUM_ROUNDING)
    keys = np.append(vectors.axes[order[leading]], np.full(len(short), axis_count))
    return gather(np.append(owners[leading], short), keys, len(vectors.starts) - 1)


@kernel
def _collect(
    vectors: Vectors, join: _Join, first: int, stop: int, met: Ints, left: Ints, right: Ints
) -> tuple[int, int]:
    """Write the pairs of the seekers from `first` on, for as long as one more seeker's are sure to fit.

    `met` holds, for each sought vector, the last seeker that it was checked against. Returns the seeker to go on from
    and the number of pairs.
    """
    found = 0
    for seeker in range(first, stop):
        if found + len(met) > len(left):
            return seeker, found
        for entry in range(join.keys.starts[seeker], join.keys.starts[seeker + 1]):
            key = join.keys.items[entry]
            for place in range(join.members.starts[key], join.members.starts[key + 1]):
                other = join.members.items[place]
                if join.one_table and other >= seeker:
                    break
                if met[other - join.first_sought] == seeker:
                    continue
                met[other - join.first_sought] = seeker
                if within(vectors, seeker, other, join.squared_distance) and _share(join.buckets, seeker, other):
                    left[found], right[found] = min(seeker, other), max(seeker, other)
                    found += 1
    return stop, found


@inlined
def _share(buckets: Ints, a: int, b: int) -> bool:
    table = 0
    while table < buckets.shape[1] and buckets[a, table] != buckets[b, table]:
        table += 1
    return bool(table < buckets.shape[1])
