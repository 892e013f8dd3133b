"""Group the records of each person, scoring the pairs inside a cluster that the search missed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sameas.resolve.components import components
from sameas.resolve.merging import Clusters, Graph, attachments, lowest_heights, make_graph, merge
from sameas.runtime.arrays import Array, Floats, Ints, Longs, elementwise
from sameas.runtime.codes import among, distinct, scramble
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.parts import Reducer, only_part
from sameas.runtime.ragged import Ragged, gather
from sameas.scoring.scorer import Scores

LARGE_CLUSTER = 100  # beyond this many members, not every pair is scored or listed
PARTNERS = 12  # and each member meets only so many others
APART = 0.499  # the most that a pair in two clusters can have
LIKELY, STRONGEST = 2.0, 30.0  # log odds
ROUNDS = 3
MOST_BONUS, LEAST_BONUS = 8.0, -4.0  # bits; with no lone records left the estimate would run away
SIZES = 30
FEW_CLUSTERS = 3  # the bonus of each size is drawn towards that of all sizes, with the weight of this many clusters


class Resolved(NamedTuple):
    scores: Scores
    probabilities: Floats  # of each scored pair, given all the others
    unopposed: Floats  # the log odds of each scored pair on its own
    roots: Ints  # for each record, a number that its cluster shares


def cluster(
    scores: Scores,
    score: Callable[[Longs], Scores],
    log_odds: Callable[[Scores], Floats],
    exclusive: Array,
    cut: float,
    share: float | None,
    power: float,
    count_sizes: Callable[[Ints], Longs] | None = None,
    fixed_bonus: Floats | None = None,
    total: Reducer = only_part,
    likely: float = LIKELY,
) -> Resolved:
    """Cluster from the sorted `scores`, with merges whose log odds are at least `cut`.

    A pair with infinite log odds is in one cluster whatever else is known, and one with the opposite never is.
    Records whose `exclusive` flags overlap are different people. With the `share` of pairs that match, the prior also
    learns from the sizes of the clusters: where most people have ten records, a lone one probably belongs to someone.
    A sample of the records has its own way to `count_sizes`. With a `fixed_bonus` for each size, nothing is learned,
    and records that no chain of pairs connects have no bearing on each other. If the records are a part of the input,
    `total` adds up counts over all the parts. The sizes are first guessed from the pairs with log odds above `likely`.
    """
    bonus, count_sizes = np.zeros(SIZES) if fixed_bonus is None else fixed_bonus, count_sizes or _count_sizes
    bits = log_odds(scores)
    if share is not None and fixed_bonus is None:  # a first guess at the sizes saves a round
        bonus = likely_bonus(len(exclusive), scores.pairs, bits, share, total, count_sizes, likely)
    graph = make_graph(len(exclusive), *unpack_pairs(scores.pairs), bits, power)
    for round_ in range(ROUNDS + 1):
        links = _links(bits, bonus.max(), cut)
        clusters = merge(graph, *unpack_pairs(scores.pairs[links]), bits[links], bonus, exclusive, cut)
        missed = _pairs_inside(clusters)
        missed = missed[~among(missed, scores.pairs)]
        if len(missed):
            del graph
            scores = scores.with_more(score(missed))
            bits = log_odds(scores)
            graph = make_graph(len(exclusive), *unpack_pairs(scores.pairs), bits, power)
        if round_ == ROUNDS or (fixed_bonus is not None and (round_ or not len(missed))):
            break
        if fixed_bonus is not None:
            continue
        before = bonus
        counts = total(f"merging {round_}", np.append([len(missed), len(links)], count_sizes(clusters.roots)))
        if share is not None:
            bonus = _size_bonus(counts[2:], share)
        if counts[0] * 1000 <= counts[1] and np.abs(bonus - before)[:6].max() < 0.5:
            bonus = before
            break
    return _with_probabilities(scores, bits, graph, clusters, bonus, cut)


def _links(bits: Floats, bonus: float, cut: float) -> Longs:
    """The pairs that could lead to a merge, strongest first. Very strong ones keep their order, to spare the cache."""
    links = np.flatnonzero(bits + bonus >= cut)

    def band(some: Longs) -> Array:
        strengths = np.where(bits[some] == np.inf, 2 * STRONGEST, bits[some].clip(max=STRONGEST))
        return (-4 * strengths).astype(np.int16)

    return links[np.argsort(elementwise(band, links), kind="stable")]


def _pairs_inside(clusters: Clusters) -> Longs:
    grouped = np.flatnonzero(clusters.sizes.take(clusters.roots) > 2)
    groups = gather(clusters.roots[grouped], grouped, len(clusters.roots))
    owners, position = groups.owners(), np.arange(len(grouped))
    starts, ends = groups.starts[owners], groups.starts[owners + 1]
    large = ends - starts > LARGE_CLUSTER
    partners = Ragged(np.append(0, np.cumsum(np.where(large, PARTNERS, ends - position - 1))), groups.items)
    first = partners.owners()
    step = np.arange(len(first)) - partners.starts.take(first)
    second = first + 1 + step
    drawn = np.flatnonzero(large.take(first))
    chance = scramble((first[drawn] - starts[first[drawn]]) * PARTNERS + step[drawn]) >> np.uint64(1)
    second[drawn] = starts[first[drawn]] + chance.astype(np.int64) % (ends - starts)[first[drawn]]
    return distinct(pack_pairs(groups.items.take(first), groups.items[second])[first != second])


def _count_sizes(roots: Ints) -> Longs:
    """The number of clusters of each size up to SIZES."""
    counts = np.bincount(np.bincount(roots).clip(max=SIZES + 1), minlength=SIZES + 2)[: SIZES + 1]
    counts[0] = 0
    return counts


def likely_bonus(
    records: int,
    pairs: Longs,
    bits: Floats,
    share: float,
    total: Reducer,
    count_sizes: Callable[[Ints], Longs] = _count_sizes,
    likely: float = LIKELY,
) -> Floats:
    """The bonus for each size of cluster, to judge by the groups that the pairs with `bits` above `likely` form."""
    return _size_bonus(total("likely sizes", count_sizes(components(records, pairs[bits > likely]))), share)


def _size_bonus(counts: Longs, share: float) -> Floats:
    """The bits by which the odds of a lone record joining a given group of each size differ from those of any pair."""
    size = np.arange(SIZES)
    expected = share * max(counts[1], 1) * counts[:-1] / (size + 1)  # groups one larger, were there no bonus
    usual = (counts[2:].sum() + 1) / (expected[1:].sum() + 1)
    bonus: Floats = np.log2((counts[1:] + FEW_CLUSTERS) / (expected + FEW_CLUSTERS / usual))
    bonus[-1] = max(bonus[-1], 0)  # it serves all larger clusters, whose own pairs may be what made the share so high
    return bonus.clip(LEAST_BONUS, MOST_BONUS)


def _with_probabilities(
    scores: Scores, bits: Floats, graph: Graph, clusters: Clusters, bonus: Floats, cut: float
) -> Resolved:
    """Judge each pair by the merges that join it and by its records' rivals. A record torn between clusters leaves."""
    left, right = unpack_pairs(scores.pairs)
    own, towards = attachments(graph, clusters, bonus)
    probabilities = np.maximum(*towards)
    del towards
    own[left[bits == np.inf]] = own[right[bits == np.inf]] = 1
    np.minimum(probabilities, APART, out=probabilities)
    together = np.flatnonzero(clusters.roots.take(left) == clusters.roots.take(right))
    left, right = left[together], right[together]
    probabilities[together] = elementwise(
        lambda heights, a, b: np.minimum(probability(heights), np.minimum(own.take(a), own.take(b))),
        lowest_heights(clusters, left, right),
        left,
        right,
    )
    torn = own < probability(np.array(cut))
    roots = np.where(torn, np.arange(len(own)) + len(own), clusters.roots).astype(np.int32)
    return Resolved(scores, probabilities, bits, roots)


def probability(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp2(-np.maximum(log_odds, -500)))
    return chances


def log_odds_of[Chance: (float, Floats)](chance: Chance, margin: float = 0.0) -> Chance:
    """In bits. A `margin` keeps those of 0 and 1 finite."""
    bits = np.log2((chance + margin) / (1 - chance + margin))
    return np.asarray(bits) if isinstance(chance, np.ndarray) else float(bits)
