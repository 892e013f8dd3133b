"""From pairs of distinct records to the links and clusters of the input's rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.records import Records
from sameas.labels.pairs import NO_LABELS, Labels
from sameas.resolve.clusters import LARGE_CLUSTER, probability
from sameas.resolve.people import People
from sameas.result.decisions import Rule, choose_rule
from sameas.result.rows import cluster_table, expand, sort_ids
from sameas.result.scored import PROBABILITY_DIGITS, WEIGHT_DIGITS, Scored, score_table
from sameas.runtime.arrays import Array, Floats, Ints, Longs
from sameas.runtime.bags import gather
from sameas.runtime.pairs import among, pack_pairs, unpack_pairs
from sameas.runtime.parts import total
from sameas.scoring.scorer import Scores, join_scores
from sameas.settings.options import CUT_OFFS, Settings

_EVERY_PAIR = Rule(1.0, 1.0)  # of a deterministic method


class Tables(NamedTuple):
    links: pl.DataFrame
    clusters: pl.DataFrame | None
    sizes: Longs  # of the clusters
    unlisted: float  # the matches to expect among the pairs that were compared and are not in `links`
    lost: float = 0.0  # and among those that were never compared
    rule: Rule = _EVERY_PAIR
    ends: tuple[Array, ...] = ()  # the positions of the two ids of each link
    scored: Scored | None = None


def tabulate(
    records: Records, people: People, settings: Settings, lost_share: float = 0.0, labels: Labels = NO_LABELS
) -> Tables:
    """Both tables are sorted by id, and in a deduplication the lower id is on the left."""
    scores, chances, unopposed = _record_pairs(records, people)
    left, right = unpack_pairs(scores.pairs)

    row_pairs = records.row_pairs(left, right)
    # The more records a person has, the likelier it is that the cluster brings back a pair that the search lost.
    others = np.maximum(np.bincount(people.resolved.roots)[people.resolved.roots[left]] - 1, 1)
    lost = lost_share / (1 - lost_share) * float(np.dot(chances * (left != right), row_pairs / others))
    rule = _rule(settings, chances, row_pairs, lost, records.all_row_pairs)
    listed = chances >= rule.review_probability
    if settings.missed_match_rate is None and settings.conditional_lambda is None:
        # A pair that would be a match but for a rival is worth a look, whatever its probability.
        listed |= unopposed >= max(settings.match_probability, rule.match_probability)
    unlisted = float(np.dot(chances[~listed], row_pairs[~listed]))
    decisions = listed * (1 + (chances >= rule.match_probability).astype(np.int8))
    table = score_table(scores.pairs, chances, scores.weights, decisions, among(scores.pairs, labels.pairs))

    left, right, roots = left[listed], right[listed], people.resolved.roots
    large = (np.bincount(roots, records.copies) > LARGE_CLUSTER)[roots]
    needed = np.full(len(records), not records.linking)  # sorting a register's ids would cost more than the links
    needed[left] = needed[right] = True
    wanted = np.split(needed[records.record_of], [len(records.ids[0])])
    ids, id_order = sort_ids([own.filter(some) for own, some in zip(records.ids, wanted, strict=False)])
    positions = np.flatnonzero(needed[records.record_of])[id_order]
    record_of = records.record_of[positions]
    rows = gather(record_of, np.arange(len(record_of)), len(records))
    # A record's copies are listed with each other, so they need not all meet each of its many partners too.
    bound = records.copies == 1
    bound[left[left == right]] = True
    once = large[left] & (roots[left] == roots[right]) & (left != right) & bound[left] & bound[right]
    pair, a, b = expand(rows, left, right, large[left] | large[right], once & (not records.linking))
    order = np.argsort(pack_pairs(a, b))
    pair, a, b = np.flatnonzero(listed)[pair[order]], a[order], b[order]
    links = pl.DataFrame(
        {
            "left_id": ids.gather(np.minimum(a, b)),
            "right_id": ids.gather(np.maximum(a, b)),
            "probability": chances[pair],
            "weight": scores.weights[pair].astype(np.float64).round(WEIGHT_DIGITS) + 0.0,  # no -0.0
            "decision": pl.Series(["review", "match"]).gather((chances[pair] >= rule.match_probability).astype(int)),
        }
    )
    ends, scored = (positions[a], positions[b]), Scored(table, records.record_of)
    if records.linking:
        return Tables(links, None, np.empty(0, np.int64), unlisted, lost, rule, ends, scored)
    clusters, sizes = cluster_table(ids, _lowest_rows(record_of, people, settings))
    return Tables(links, clusters, sizes, unlisted, lost, rule, ends, scored)


def _rule(settings: Settings, chances: Floats, row_pairs: Floats, lost: float, all_row_pairs: int) -> Rule:
    """An error bound depends on all the pairs, through the number at each probability that a result can show."""
    if any(getattr(settings, name) is not None for names in CUT_OFFS for name in names[1:]):
        steps = 10**PROBABILITY_DIGITS
        own = np.bincount(np.rint(chances * steps).astype(np.int64), row_pairs, steps + 1)
        counts = total("pairs by probability", np.append(own, lost))
        filled = np.flatnonzero(counts[:-1])
        chances, row_pairs, lost = filled / steps, counts[filled], float(counts[-1])
    return choose_rule(settings, chances, row_pairs, lost, all_row_pairs)


def _record_pairs(records: Records, people: People) -> tuple[Scores, Floats, Floats]:
    """The pairs that the job asks about, their probabilities, and what those would be with no rivals."""
    scores, chances, unopposed = (
        people.resolved.scores,
        people.resolved.probabilities,
        probability(people.resolved.unopposed),
    )
    if records.linking:
        left, right = unpack_pairs(scores.pairs)
        across = (left < records.sizes[0]) & (right >= records.sizes[0])
        scores, chances, unopposed = scores.take(across), chances[across], unopposed[across]
    else:
        scores = join_scores([scores, people.copies])
        chances, unopposed = (np.append(own, people.copy_probabilities) for own in (chances, unopposed))
    return scores, chances.round(PROBABILITY_DIGITS), unopposed


def _lowest_rows(record_of: Ints, people: People, settings: Settings) -> Longs:
    """For each row, the first row of its cluster, whose id is the cluster's."""
    roots = people.resolved.roots
    apart = np.zeros(len(roots), np.bool_)
    apart[unpack_pairs(people.copies.pairs)[0]] = people.copy_probabilities < max(settings.review_probability, 0.5)
    rows, labels = np.arange(len(record_of)), roots[record_of]
    lowest = np.full(2 * len(roots), len(rows))
    np.minimum.at(lowest, labels, rows)
    return np.where(apart[record_of], rows, lowest[labels])
