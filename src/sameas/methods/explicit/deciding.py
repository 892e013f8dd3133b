"""From the pairs that the rules let through to entities: by the model's own resolving, pair by pair, or by rule."""

from collections.abc import Callable

import numpy as np

from sameas.fields.records import Records
from sameas.labels.constraints import constrained_scorer, separate
from sameas.labels.pairs import Labels
from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.weighing import Weigher
from sameas.resolve.clusters import Resolved, log_odds_of, probability
from sameas.resolve.components import components
from sameas.resolve.resolution import NEGLIGIBLE, Resolution, cluster_cut, resolve_table, resolve_tables
from sameas.runtime.arrays import Bools, Floats, Ints, Longs
from sameas.runtime.codes import among, distinct
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores, join_scores
from sameas.settings.options import Settings

FLOOR = NEGLIGIBLE - 4  # log odds below which a scored pair is not kept, unless the review band reaches so far
CERTAIN = 99.0  # log odds of a pair that passes a match rule


def score_blocks(
    binding: Binding,
    weigher: Weigher,
    share: float,
    settings: Settings,
    labels: Labels,
    advance: Callable[[float], None],
    discard: Callable[[Scores], None] = lambda scores: None,
) -> tuple[Scores, int]:
    """The sorted scores that could matter, with those of the labelled pairs, and how many pairs were compared.

    `discard` is shown the other scores, a batch at a time and from several threads.
    """
    floor = min(FLOOR, float(np.log2(settings.review_probability))) - log_odds_of(share)
    expected = max(binding.candidates.counts["pairs"], 1)

    def score(left: Ints, right: Ints) -> tuple[Scores, int]:
        scores = weigher.weigh(pack_pairs(left, right))
        advance(len(left) / expected)
        discard(scores.take(scores.support < floor))
        return scores.take(scores.support >= floor), len(left)

    batches = binding.candidates.visit(score)
    scores = join_scores([kept for kept, _ in batches])
    scores = join_scores(
        [scores.take(~among(scores.pairs, labels.pairs)), constrained_scorer(labels, weigher)(labels.pairs)]
    )
    return scores.take(np.argsort(scores.pairs)), sum(count for _, count in batches)


def decide(
    binding: Binding, weigher: Weigher, scores: Scores, share: float, settings: Settings, labels: Labels
) -> Resolution:
    records, explicit, score = binding.records, binding.explicit, constrained_scorer(labels, weigher)
    cut = cluster_cut(settings)
    if explicit.pairwise:
        resolution = _each_alone(records, scores, scores.support + np.float64(log_odds_of(share)), cut)
        return resolution._replace(resolved=resolution.resolved._replace(roots=separate(labels, resolution.resolved)))
    scores = scores.take(np.not_equal(*unpack_pairs(scores.pairs)))
    if not records.linking:
        return resolve_table(records, scores, score, share, cut)

    def promising(left: Ints, right: Ints) -> Longs:
        pairs = pack_pairs(left, right)[left != right]
        scored = weigher.weigh(pairs)
        return scored.take(scored.support > 0).pairs

    def within_tables(queries: Bools, others: Bools) -> Longs:
        on_left, found = np.arange(len(records)) < records.sizes[0], [scores.pairs[:0]]
        for table in (on_left, ~on_left):
            found += binding.candidates.visit_between(queries & table, others & table, explicit.most_pairs, promising)
        return distinct(np.concatenate(found))

    return resolve_tables(records, scores, score, within_tables, share, cut, settings.cardinality)


def match_by_rules(binding: Binding) -> Resolution:
    pairs = np.sort(np.concatenate([np.empty(0, np.int64), *binding.candidates.visit(pack_pairs)]))
    bits = np.full(len(pairs), CERTAIN, np.float32)
    return _each_alone(binding.records, Scores(pairs, bits, bits), bits.astype(np.float64), 0.0)


def _each_alone(records: Records, scores: Scores, bits: Floats, cut: float) -> Resolution:
    """Every pair keeps its own probability. A cluster is all that the pairs at or above `cut` connect."""
    itself = np.equal(*unpack_pairs(scores.pairs))
    joining = scores.pairs[~itself & (bits >= cut) & (not records.linking)]
    resolved = Resolved(
        scores.take(~itself), probability(bits[~itself]), bits[~itself], components(len(records), joining)
    )
    if records.linking:
        return Resolution(resolved, scores.take(itself), np.empty(0), "many-to-many")
    # Identical rows that no rule lets through are different people.
    repeated = np.flatnonzero(records.copies > 1)
    copies = Scores(pack_pairs(repeated, repeated), *np.full((2, len(repeated)), -CERTAIN, np.float32))
    chances, scored = np.zeros(len(repeated)), among(copies.pairs, scores.pairs[itself])
    found = itself & among(scores.pairs, copies.pairs)
    copies.weights[scored], copies.support[scored] = scores.weights[found], scores.support[found]
    chances[scored] = probability(bits[found])
    return Resolution(resolved, copies, chances, "many-to-many")
