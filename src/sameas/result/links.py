"""From pairs of distinct records to the links and clusters of the input's rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.records import Records
from sameas.labels.pairs import NO_LABELS, Labels
from sameas.resolve.clusters import LARGE_CLUSTER, probability
from sameas.resolve.resolution import Resolution, in_pairs
from sameas.resolve.thinning import thin_out
from sameas.result.decisions import Rule, choose_rule
from sameas.result.scored import DECISIONS, PROBABILITY_DIGITS, REVIEW, WEIGHT_DIGITS, Scored, score_table
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs, elementwise
from sameas.runtime.codes import among, number_as_met, run_starts
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import both, each
from sameas.scoring.scorer import Scores, join_scores
from sameas.settings.options import CUT_OFFS, Settings

_EVERY_PAIR = Rule(1.0, 1.0)  # of a deterministic method


class Tables(NamedTuple):
    """The links and clusters of a run, with the cut-offs that decided them and the errors to expect."""

    links: pl.DataFrame
    clusters: pl.DataFrame | None
    sizes: Longs  # of the clusters
    unlisted: float  # the matches to expect among the pairs that were compared and are not in `links`
    lost: float = 0.0  # and among those that were never compared
    rule: Rule = _EVERY_PAIR
    ends: tuple[Array, ...] = ()  # the positions of the two ids of each link
    scored: Scored | None = None


class _Decided(NamedTuple):
    """The pairs of records that the job asks about. Each array has an entry for each."""

    scores: Scores
    chances: Floats
    decisions: Array
    rule: Rule
    unlisted: float
    lost: float


class _Rows(NamedTuple):
    """Rows of the input, in the order of their ids."""

    ids: pl.Series
    positions: Longs
    records: Ints


def tabulate(
    records: Records, resolution: Resolution, settings: Settings, lost_share: float = 0.0, labels: Labels = NO_LABELS
) -> Tables:
    """The links and the clusters of the input's rows.

    Both tables are sorted by id, and in a deduplication the lower id is on the left.
    """
    decided = _decide(records, resolution, settings, lost_share)
    (scores, chances, decisions), listed = decided[:3], np.flatnonzero(decided.decisions)
    listed = (
        listed if records.linking else _without_surplus(records, resolution.resolved.roots, decided, listed, labels)
    )
    rows = _rows_in_order(records, scores.pairs[listed])

    def list_links() -> tuple[pl.DataFrame, tuple[Array, Array]]:
        which, a, b = _row_pairs(records, resolution.resolved.roots, rows, scores.pairs[listed], chances[listed])
        pair = listed.take(which)
        lower, higher = each(lambda end: rows.ids.gather(end(a, b)), (np.minimum, np.maximum))
        links = {
            "left_id": lower,
            "right_id": higher,
            "probability": chances[pair],
            "weight": elementwise(lambda some: _shown(scores.weights[some]), pair),
            "decision": DECISIONS.gather(decisions[pair]),
        }
        return pl.DataFrame(links), (rows.positions.take(a), rows.positions.take(b))

    def list_the_rest() -> tuple[Scored, pl.DataFrame | None, Longs]:
        table = score_table(scores.pairs, chances, scores.weights, decisions, among(scores.pairs, labels.pairs))
        if records.linking:
            return Scored(table, records.record_of), None, np.empty(0, np.int64)
        return Scored(table, records.record_of), *cluster_table(
            rows.ids, _lowest_rows(rows.records, resolution, settings)
        )

    (links, ends), (scored, clusters, sizes) = both(list_links, list_the_rest)
    return Tables(links, clusters, sizes, decided.unlisted, decided.lost, decided.rule, ends, scored)


def _decide(records: Records, resolution: Resolution, settings: Settings, lost_share: float) -> _Decided:
    scores, chances, unopposed = _record_pairs(records, resolution)
    left, right = unpack_pairs(scores.pairs)
    row_pairs, roots = records.row_pairs(left, right), resolution.resolved.roots
    # The more records a person has, the likelier it is that the cluster brings back a pair that the search lost.
    others = np.maximum(np.bincount(roots) - 1, 1).take(roots)
    exposed = elementwise(lambda a, b, pairs: (a != b) * pairs / others.take(a), left, right, row_pairs)
    lost = lost_share / (1 - lost_share) * float(np.dot(chances, exposed))
    rule = _rule(records, settings, chances, row_pairs, lost)
    listed = chances >= rule.review_probability
    if settings.missed_match_rate is None and settings.conditional_lambda is None:
        # A pair that would be a match but for a rival is worth a look, whatever its probability.
        least = max(settings.match_probability, rule.match_probability)
        listed |= elementwise(lambda bits: probability(bits) >= least, unopposed)
    decisions = listed * (REVIEW + (chances >= rule.match_probability).astype(np.int8))
    return _Decided(scores, chances, decisions, rule, float(np.dot(chances * ~listed, row_pairs)), lost)


def _without_surplus(records: Records, roots: Ints, decided: _Decided, listed: Longs, labels: Labels) -> Longs:
    """Inside a large cluster, a few matches and a few pairs for review stand for each record's many."""
    large = np.bincount(roots, records.copies) > LARGE_CLUSTER
    if not large.any():
        return listed
    pairs, kept = decided.scores.pairs[listed], np.ones(len(listed), np.bool_)
    left, right = unpack_pairs(pairs)
    inside = (roots[left] == roots[right]) & large[roots[left]] & (left != right) & ~among(pairs, labels.pairs)
    for decision in (REVIEW, REVIEW + 1):
        some = np.flatnonzero(inside & (decided.decisions[listed] == decision))
        kept[some] = thin_out(pairs[some], decided.chances[listed[some]], records.fingerprints)
    return listed.compress(kept)


def _rows_in_order(records: Records, listed: Longs) -> _Rows:
    """In a link, only those of the `listed` pairs: sorting a register's ids would cost more than the links."""
    if not records.linking:
        ids, positions = sort_ids(records.ids)
        return _Rows(ids, positions, records.record_of[positions])
    needed = in_pairs(records, listed).take(records.record_of)
    wanted = np.split(needed, [len(records.ids[0])])
    ids, order = sort_ids([own.filter(some) for own, some in zip(records.ids, wanted, strict=True)])
    positions = np.flatnonzero(needed)[order]
    return _Rows(ids, positions, records.record_of[positions])


def _row_pairs(records: Records, roots: Ints, rows: _Rows, pairs: Longs, chances: Floats) -> tuple[Ints, Ints, Ints]:
    """The pairs of `rows` to list for these pairs of records, in order: which pair each is for, and its two rows."""
    left, right = unpack_pairs(pairs)
    large = (np.bincount(roots, records.copies) > LARGE_CLUSTER).take(roots)
    large = large.take(left) | large.take(right)
    # Inside a large cluster of one table, a record's copies are listed for its best pair, and not with each of its many
    # partners. A link has no table of clusters that would stand for the others.
    inside = np.flatnonzero(large & (not records.linking))
    inside = inside[roots[left[inside]] == roots[right[inside]]]
    inside = inside[np.lexsort((pairs[inside], -chances[inside], left[inside] != right[inside]))]
    codes, firsts = number_as_met(np.stack([left[inside], right[inside]], axis=1).ravel())
    spared = np.zeros((len(pairs), 2), np.bool_)
    best_pair = (firsts[codes] // 2).reshape(-1, 2)  # of each end, as a position in `inside`
    spared[inside] = best_pair != np.arange(len(inside))[:, None]
    copies = gather(rows.records, np.arange(len(rows.records), dtype=np.int32), len(records))
    pair, a, b = expand(copies, left, right, large, (spared[:, 0], spared[:, 1]))
    order = np.argsort(pack_pairs(a, b))
    return pair.take(order), a.take(order), b.take(order)


def _shown(weights: Array) -> Array:
    return weights.astype(np.float64).round(WEIGHT_DIGITS) + 0.0  # no -0.0


def _rule(records: Records, settings: Settings, chances: Floats, row_pairs: Floats, lost: float) -> Rule:
    """An error bound depends on all the pairs, through the number at each probability that a result can show."""
    if any(getattr(settings, name) is not None for names in CUT_OFFS for name in names[1:]):
        steps = 10**PROBABILITY_DIGITS
        own = np.bincount(np.rint(chances * steps).astype(np.int64), row_pairs, steps + 1)
        counts = records.total("pairs by probability", np.append(own, lost))
        filled = np.flatnonzero(counts[:-1])
        chances, row_pairs, lost = filled / steps, counts[filled], float(counts[-1])
    return choose_rule(settings, chances, row_pairs, lost, records.all_row_pairs)


def _record_pairs(records: Records, resolution: Resolution) -> tuple[Scores, Floats, Floats]:
    """The pairs that the job asks about, their probabilities, and their log odds with no rivals."""
    scores, chances, unopposed, _ = resolution.resolved
    if records.linking:
        left, right = unpack_pairs(scores.pairs)
        across = (left < records.sizes[0]) & (right >= records.sizes[0])
        scores, chances, unopposed = scores.take(across), chances[across], unopposed[across]
    else:
        scores = join_scores([scores, resolution.copies])
        chances = np.append(chances, resolution.copy_probabilities)
        unopposed = np.append(unopposed, np.full(len(resolution.copies.pairs), -np.inf))  # copies have no rivals
    return scores, chances.round(PROBABILITY_DIGITS), unopposed


def _lowest_rows(record_of: Ints, resolution: Resolution, settings: Settings) -> Longs:
    """For each row, the first row of its cluster, whose id is the cluster's."""
    roots = resolution.resolved.roots
    apart = np.zeros(len(roots), np.bool_)
    apart[unpack_pairs(resolution.copies.pairs)[0]] = resolution.copy_probabilities < max(
        settings.review_probability, 0.5
    )
    rows, labels = np.arange(len(record_of)), roots.take(record_of)
    lowest = np.full(2 * len(roots), len(rows))
    np.minimum.at(lowest, labels, rows)
    return np.where(apart.take(record_of), rows, lowest.take(labels))


def sort_ids(ids: Sequence[pl.Series]) -> tuple[pl.Series, Longs]:
    """Each table's ids in order, one table after the other, and where each of them was before."""
    ordered, orders = zip(*map(_in_order, ids), strict=True)
    return pl.concat(ordered), np.concatenate([orders[0], *(order + len(orders[0]) for order in orders[1:])])


def _in_order(ids: pl.Series) -> tuple[pl.Series, Longs]:
    """Shorter ids first, so that numbers come in their usual order."""
    lengths = ids.str.len_bytes()
    if lengths.is_sorted() and ((ids[1:] > ids[:-1]) | (lengths[1:] > lengths[:-1])).all():
        return ids, np.arange(len(ids))
    order = pl.DataFrame({"length": lengths, "id": ids}).select(pl.arg_sort_by("length", "id")).to_series()
    return ids.gather(order), order.to_numpy().astype(np.int64)


def count_expanded(rows: Ragged, left: Ints, right: Ints, large: Bools) -> Longs:
    """How many pairs of rows `expand` goes through for each pair of groups."""
    return _count(rows.sizes().take(left), rows.sizes().take(right), large)


def _count(height: Longs, width: Longs, large: Bools) -> Longs:
    return np.where(large, height + width - 1, height * width)


def expand(
    rows: Ragged, left: Ints, right: Ints, large: Bools, spared: tuple[Bools, Bools] | None = None
) -> tuple[Ints, Ints, Ints]:
    """Every pair of rows of each pair of groups, with the position of that pair.

    Where `large`, only the pairs with the first row of either group, which are enough to hold a cluster together.
    Where the left or the right group is `spared`, its first row stands for all of them.
    """
    height, width = rows.sizes().take(left), rows.sizes().take(right)
    if spared is not None:
        height[spared[0]], width[spared[1]] = 1, 1
    steps = Ragged(starts_of(_count(height, width, large)), np.empty(0, np.int32))  # only their sizes matter
    pair = steps.owners()
    a, b = rows.starts.take(left).take(pair), rows.starts.take(right).take(pair)
    later = np.flatnonzero(~run_starts(pair))  # most groups have one row
    step, across = later - steps.starts[pair[later]], width[pair[later]]
    star = large[pair[later]] & (step >= across)
    a[later] += np.where(star, step - across + 1, step // across)
    b[later] += np.where(star, 0, step % across)
    kept = np.flatnonzero((left != right).take(pair) | (a < b))
    return pair[kept], rows.items[a[kept]], rows.items[b[kept]]


def cluster_table(ids: pl.Series, lowest: Array) -> tuple[pl.DataFrame, Longs]:
    """`id` and `cluster_id`, given the first row of each row's cluster, and the sizes of the clusters."""
    sizes = np.bincount(lowest)
    return pl.DataFrame({"id": ids, "cluster_id": ids.gather(lowest)}), sizes[sizes > 0]
