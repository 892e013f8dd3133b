"""Clusters grow along the strongest links, while the evidence across the two groups supports it.

The evidence between two groups is the mean of their pairs' log odds, so one bridging record cannot join two people.
"""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Bytes, Floats, Ints, Longs
from sameas.runtime.bags import starts_of
from sameas.runtime.kernel import inlined, kernel, prefetch

WITNESSES = 64  # members of the smaller group whose pairs are consulted
CERTAIN = 30.0  # bits; more than this is no more convincing
OUTVOTED = 4.0  # bits by which the best pairs can at most lift a merge above the mean of its log odds
UNSCORED = -10.0  # the bits assumed for a pair with a rival's member that the search did not keep


class Graph(NamedTuple):
    """Each record's scored pairs."""

    starts: Longs
    others: Ints
    odds: Floats  # raised to the power
    power: float
    entries: Longs  # (pairs, 2): where each pair stands among its left and its right record's


class Clusters(NamedTuple):
    """Every array has an entry for each record. The members of a cluster form a chain, in the order of merging."""

    roots: Ints
    sizes: Ints  # at the root
    following: Ints  # the next member, or -1
    seams: Floats  # the log odds of the merge that put the next member after this one


def make_graph(count: int, left: Ints, right: Ints, log_odds: Floats, power: float) -> Graph:
    starts = starts_of(np.bincount(left, minlength=count) + np.bincount(right, minlength=count))
    graph = Graph(
        starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]), power, np.empty((len(left), 2), np.int64)
    )
    _file(left, right, np.exp2(power * np.minimum(log_odds, CERTAIN)), graph, starts.copy())
    return graph


@kernel
def _file(left: Ints, right: Ints, odds: Floats, graph: Graph, ends: Longs) -> None:
    for pair in range(len(left)):
        for side in range(2):
            a, b = (right[pair], left[pair]) if side else (left[pair], right[pair])
            graph.others[ends[a]], graph.odds[ends[a]], graph.entries[pair, side] = b, odds[pair], ends[a]
            ends[a] += 1


def merge(graph: Graph, left: Ints, right: Ints, forced: int, bonus: Floats, exclusive: Bytes, cut: float) -> Clusters:
    """Try the links `left`-`right` in order. The first `forced` of them are taken as certain.

    `bonus[size]` is the change of prior when a lone record joins a group of that size. Two groups whose members'
    `exclusive` flags overlap never merge. Nor do two whose log odds are below `cut`.
    """
    records = np.arange(len(graph.starts) - 1, dtype=np.int32)
    clusters = Clusters(records, np.ones_like(records), np.full_like(records, -1), np.zeros(len(records)))
    refused = np.full((1 << int(len(left) // 8).bit_length(), 2), -1, np.int64)
    _merge(graph, left, right, forced, bonus, exclusive.copy(), cut, clusters, records.copy(), refused)
    return clusters


@kernel
def _merge(
    graph: Graph,
    left: Ints,
    right: Ints,
    forced: int,
    bonus: Floats,
    exclusive: Bytes,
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
        if small == large or (exclusive[small] & exclusive[large] and link >= forced):
            continue
        if sizes[small] > sizes[large]:
            small, large = large, small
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
        if link >= forced:
            log_odds = (
                min(np.log2(total / pairs) / graph.power, bits / pairs / graph.power + OUTVOTED) if pairs else -np.inf
            )
            log_odds += _bonus(bonus, sizes[large]) if sizes[small] == 1 else 0.0
        if log_odds >= cut:
            member = small
            while member >= 0:
                roots[member], member = large, following[member]
            following[last[large]], clusters.seams[last[large]], last[large] = small, log_odds, last[small]
            sizes[large] += sizes[small]
            exclusive[large] |= exclusive[small]
        else:
            memory[0], memory[1] = groups, state


@inlined
def _bonus(bonus: Floats, size: int) -> float:
    return float(bonus[min(size, len(bonus) - 1)])


def attachments(graph: Graph, clusters: Clusters, bonus: Floats) -> tuple[Floats, Floats]:
    """The chance that each record, taken out, belongs in each cluster that it has pairs with.

    Returns that for each record's own cluster, and for the cluster at the far end of each entry of the graph.
    """
    count = len(clusters.roots)
    own, towards = np.ones(count), np.empty(len(graph.others))
    _attach(graph, clusters, bonus, own, towards, np.zeros((count, 2)))
    return own, towards


@kernel
def _attach(graph: Graph, clusters: Clusters, bonus: Floats, own: Floats, towards: Floats, tally: Floats) -> None:
    """`tally` has shape (records, 2): the sum of log odds and the pairs with each cluster. It is left as zeros."""
    for record in range(len(own)):
        start, end, home = graph.starts[record], graph.starts[record + 1], clusters.roots[record]
        for position in range(start, end):
            root = clusters.roots[graph.others[position]]
            tally[root, 0] += graph.odds[position]
            tally[root, 1] += 1
        total = 1.0
        for position in range(start, end):
            root = clusters.roots[graph.others[position]]
            size, pairs = clusters.sizes[root] - (root == home), tally[root, 1]
            unscored = 0 if root == home else size - pairs
            mean = (
                np.log2((tally[root, 0] + unscored * 2.0 ** (graph.power * UNSCORED)) / (pairs + unscored))
                / graph.power
            )
            towards[position] = 2.0 ** min(mean + _bonus(bonus, size), 200.0)
            total += towards[position] / pairs
        for position in range(start, end):
            root = clusters.roots[graph.others[position]]
            tally[root, 0] = tally[root, 1] = 0
            towards[position] /= total
            if root == home:
                own[record] = towards[position]


def weakest_seams(clusters: Clusters, left: Ints, right: Ints) -> Floats:
    """For pairs within clusters, the log odds of the least certain merge that lies between the two records."""
    places, seams = np.empty_like(clusters.roots), np.empty_like(clusters.seams)
    weakest = np.empty(len(left))
    _weakest_seams(clusters, left, right, places, seams, weakest)
    return weakest


@kernel
def _weakest_seams(clusters: Clusters, left: Ints, right: Ints, places: Ints, seams: Floats, weakest: Floats) -> None:
    place = 0
    for root in range(len(places)):
        member = root if clusters.roots[root] == root else -1
        while member >= 0:
            places[member], seams[place] = place, clusters.seams[member]
            place, member = place + 1, clusters.following[member]
    for pair in range(len(left)):
        first, last = min(places[left[pair]], places[right[pair]]), max(places[left[pair]], places[right[pair]])
        weakest[pair] = seams[last - 1]
        for place in range(max(first, last - WITNESSES), last - 1):
            weakest[pair] = min(weakest[pair], seams[place])
