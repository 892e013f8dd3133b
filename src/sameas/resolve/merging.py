"""Clusters grow along the strongest links, while the evidence across the two groups supports it.

The evidence between two groups is the mean of their pairs' log odds, so one bridging record cannot join two people.
"""

from typing import NamedTuple

import numpy as np

from sameas.resolve.components import components
from sameas.runtime.arrays import Array, Floats, Ints, Longs, elementwise
from sameas.runtime.kernel import inlined, kernel, prefetch
from sameas.runtime.pairs import pack_pairs
from sameas.runtime.ragged import gather
from sameas.runtime.threads import in_batches, thread_count

WITNESSES = 64  # members of the smaller group whose pairs are consulted
CERTAIN = 30.0  # bits; more than this is no more convincing
OUTVOTED = 4.0  # bits by which the best pairs can at most lift a merge above the mean of its log odds
UNSCORED = -10.0  # the bits assumed for a pair with a rival's member that the search did not keep
STRETCH, TASKS = 2048, 4  # records; and the tasks for each thread, enough for them to finish together


class Graph(NamedTuple):
    """Each record's scored pairs."""

    starts: Longs
    pairs: Ints  # twice the pair's position, and one more where the record is on its right
    others: Ints
    odds: Floats  # raised to the power
    power: float


class Clusters(NamedTuple):
    """Every array has an entry for each record. The members of a cluster form a chain, in the order of merging."""

    roots: Ints
    sizes: Ints  # at the root
    following: Ints  # the next member, or -1
    heights: Floats  # the log odds of the merge that put the next member after this one


def make_graph(count: int, left: Ints, right: Ints, log_odds: Floats, power: float) -> Graph:
    ends = np.stack([left, right], axis=1).ravel()
    starts, pairs = gather(ends, np.arange(len(ends), dtype=np.int32), count)
    odds = elementwise(lambda bits: np.exp2(power * np.minimum(bits, CERTAIN)), log_odds)
    others = elementwise(lambda some: ends.take(some ^ 1), pairs)
    return Graph(starts, pairs, others, elementwise(lambda some: odds.take(some >> 1), pairs), power)


def merge(graph: Graph, left: Ints, right: Ints, bits: Floats, bonus: Floats, exclusive: Array, cut: float) -> Clusters:
    """Try the links `left`-`right` in order. One whose log odds in `bits` are infinite is taken as certain.

    `bonus[size]` is the change of prior when a lone record joins a group of that size. Two groups whose members'
    `exclusive` flags overlap never merge. Nor do two whose log odds are below `cut`.
    """
    records = np.arange(len(graph.starts) - 1, dtype=np.int32)
    clusters = Clusters(records, np.ones_like(records), np.full_like(records, -1), np.zeros(len(records)))
    # Links that no chain connects have no bearing on each other. So they are tried for one stretch of records at a
    # time, which fits the cache, and on several threads.
    stretches = components(len(records), pack_pairs(left, right)).take(left) // STRETCH
    links = gather(stretches, np.arange(len(left), dtype=np.int32), 1 + len(records) // STRETCH)
    flags, last = exclusive.copy(), records.copy()

    def merge_some(some: slice) -> None:
        own = links.items[links.starts[some.start] : links.starts[some.stop]]
        refused = np.full((1 << int(len(own) // 8).bit_length(), 2), -1, np.int64)
        _merge(graph, left.take(own), right.take(own), bits.take(own), bonus, flags, cut, clusters, last, refused)

    in_batches(merge_some, len(links.starts) - 1, 1 + len(links.starts) // (TASKS * thread_count()))
    return clusters


@kernel
def _merge(
    graph: Graph,
    left: Ints,
    right: Ints,
    strengths: Floats,
    bonus: Floats,
    exclusive: Array,
    cut: float,
    clusters: Clusters,
    last: Ints,
    refused: Longs,
) -> None:
    """`refused` remembers some pairs of groups, with their sizes: many links lie between the same two groups."""
    roots, sizes, following = clusters.roots, clusters.sizes, clusters.following
    for link in range(len(left)):
        ahead = min(link + 8, len(left) - 1)
        prefetch(graph.others, graph.starts[left[ahead]])
        prefetch(graph.odds, graph.starts[left[ahead]])
        small, large = roots[left[link]], roots[right[link]]
        forced = strengths[link] == np.inf
        if small == large or (exclusive[small] & exclusive[large] and not forced):
            continue
        if sizes[small] > sizes[large]:
            small, large = large, small
        if strengths[link] < cut and sizes[small] > 1:  # only a lone record can have a bonus to make up for it
            continue
        groups, state = np.int64(small) << 32 | large, np.int64(sizes[small]) << 32 | sizes[large]
        memory = refused[(small * 40503 + large) & len(refused) - 1]
        if memory[0] == groups and memory[1] == state:
            continue
        total, product, bits, pairs, member = 0.0, 1.0, 0.0, 0, small
        for _ in range(min(sizes[small], WITNESSES)):
            for position in range(graph.starts[member], graph.starts[member + 1]):
                if roots[graph.others[position]] == large:
                    total, product, pairs = total + graph.odds[position], product * graph.odds[position], pairs + 1
                    if not 1e-100 < product < 1e100:  # a logarithm for each pair would cost more than all the rest
                        bits, product = bits + np.log2(product), 1.0
            member = following[member]
        log_odds, bits = np.inf, bits + np.log2(product)
        if not forced:
            log_odds = (
                min(np.log2(total / pairs) / graph.power, bits / pairs / graph.power + OUTVOTED) if pairs else -np.inf
            )
            log_odds += _bonus(bonus, sizes[large]) if sizes[small] == 1 else 0.0
        if log_odds >= cut:
            member = small
            while member >= 0:
                roots[member], member = large, following[member]
            following[last[large]], clusters.heights[last[large]], last[large] = small, log_odds, last[small]
            sizes[large] += sizes[small]
            exclusive[large] |= exclusive[small]
        else:
            memory[0], memory[1] = groups, state


@inlined
def _bonus(bonus: Floats, size: int) -> float:
    return float(bonus[min(size, len(bonus) - 1)])


def attachments(graph: Graph, clusters: Clusters, bonus: Floats) -> tuple[Floats, Floats]:
    """The chance that each record, taken out, belongs in each cluster that it has pairs with.

    Returns that for each record's own cluster; and, with shape (2, pairs), the chances that the left and the right
    record of each pair belong in the other's cluster.
    """
    count = len(clusters.roots)
    own, towards = np.ones(count), np.empty(len(graph.others))

    def attach(some: slice) -> None:
        slots, tally = np.full(count, -1, np.int32), np.empty((np.diff(graph.starts).max(initial=0), 3))
        _attach(graph, clusters, bonus, some.start, some.stop, own, towards, slots, tally)

    in_batches(attach, count, max(STRETCH, 1 + count // thread_count()))
    return own, towards.reshape(-1, 2).T


@kernel
def _attach(
    graph: Graph,
    clusters: Clusters,
    bonus: Floats,
    first: int,
    last: int,
    own: Floats,
    towards: Floats,
    slots: Ints,
    tally: Floats,
) -> None:
    """`slots` gives each cluster that a record meets a row of `tally`: a sum of odds, the pairs in it, and the root."""
    for record in range(first, last):
        start, end, home, met = graph.starts[record], graph.starts[record + 1], clusters.roots[record], 0
        for position in range(start, end):
            root = clusters.roots[graph.others[position]]
            if slots[root] < 0:
                slots[root], tally[met, 0], tally[met, 1], tally[met, 2] = met, 0.0, 0.0, root
                met += 1
            tally[slots[root], 0] += graph.odds[position]
            tally[slots[root], 1] += 1
        total = 1.0
        for slot in range(met):
            root = int(tally[slot, 2])
            size, pairs = clusters.sizes[root] - (root == home), tally[slot, 1]
            unscored = 0 if root == home else size - pairs
            mean = np.log2((tally[slot, 0] + unscored * 2.0 ** (graph.power * UNSCORED)) / (pairs + unscored))
            tally[slot, 0] = 2.0 ** min(mean / graph.power + _bonus(bonus, size), 200.0)
            total += tally[slot, 0]
        for position in range(start, end):
            towards[graph.pairs[position]] = tally[slots[clusters.roots[graph.others[position]]], 0] / total
        if slots[home] >= 0:
            own[record] = tally[slots[home], 0] / total
        for slot in range(met):
            slots[int(tally[slot, 2])] = -1


def lowest_heights(clusters: Clusters, left: Ints, right: Ints) -> Floats:
    """For pairs within clusters, the log odds of the least certain merge that lies between the two records."""
    places, heights = np.empty_like(clusters.roots), np.empty_like(clusters.heights)
    weakest = np.empty(len(left))
    _lowest_heights(clusters, left, right, places, heights, weakest)
    return weakest


@kernel
def _lowest_heights(
    clusters: Clusters, left: Ints, right: Ints, places: Ints, heights: Floats, weakest: Floats
) -> None:
    place = 0
    for root in range(len(places)):
        member = root if clusters.roots[root] == root else -1
        while member >= 0:
            places[member], heights[place] = place, clusters.heights[member]
            place, member = place + 1, clusters.following[member]
    for pair in range(len(left)):
        first, last = min(places[left[pair]], places[right[pair]]), max(places[left[pair]], places[right[pair]])
        weakest[pair] = heights[last - 1]
        for place in range(max(first, last - WITNESSES), last - 1):
            weakest[pair] = min(weakest[pair], heights[place])
