"""The check of a deduplication: duplicates are transitive, so a likely pair that clusters leave apart is a look-alike.

Learning from those is EM. Clustering turns the log odds of the pairs into probabilities, and a logistic regression on
them gives new log odds.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from sameas.adjust.fit import FEWEST_MATCHES, Draw, Fit
from sameas.fields.field import Compared
from sameas.fields.plan import COMPANY
from sameas.labels.constraints import constrain_scores
from sameas.model.classes import MATCH, may_drift
from sameas.model.em import Parameters
from sameas.model.weights import gather_evidence
from sameas.resolve.clusters import LIKELY, SIZES, cluster, probability
from sameas.resolve.resolution import DEDUPE_POWER, prior_bits
from sameas.runtime.arrays import Bools, Floats, Ints, Longs
from sameas.runtime.codes import among
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores

CHECKED, LEARNED_FROM = 10_000, 40_000  # pairs, before those that the search missed inside their clusters
LEAST_LOG_ODDS = -8.0  # a weaker pair leads to no merge, even with the largest bonus for a cluster's size
SURE, FEW_PAIRS = 0.9, 5  # a probability; and what is added to both counts of a ratio, so that a handful cannot decide
CONTRADICTED = 3.0  # sound fits of people gave up to 1.7, and fits that joined colleagues or sisters 8 and more
ROUNDS = 6  # of EM; the last two added at most 0.012 of F1 on any of eleven labelled sets
# Left alone, EM wears down pairs that nothing contradicts. So the matches may fall only by this many times what the
# clusters overruled at first, or what the discord has fallen by. Sets that gained lost up to 1.3 in their first round.
EXPLAINED = 1.5
COLLAPSED = 0.5  # of the matches, lost in a first round that is refused; the one such set lost 0.86


class _Verdicts(NamedTuple):
    """What the clusters say of pairs, beside what each pair says by itself."""

    alone: Floats
    together: Bools
    chances: Floats

    def contradiction(self) -> float:
        """The sure pairs that are left apart, against as many as their own probabilities allow."""
        sure = self.alone > SURE
        return float((np.sum(~self.together[sure]) + FEW_PAIRS) / (np.sum(1 - self.alone[sure]) + FEW_PAIRS))

    def overruled(self) -> float:
        """For each match, the probability of the likely pairs that are left apart."""
        return float(self.alone[(self.alone > 1 / 2) & ~self.together].sum() / (self.together.sum() + 1))

    def discord(self) -> float:
        """For each match, the squared error with which the pairs predict the clusters (a Brier score)."""
        return float((((self.alone - self.together) ** 2).sum() + 1) / (self.together.sum() + 1))


def adjust_by_clusters(fit: Fit, scores: Scores) -> Parameters | None:
    """Rounds go on while the pairs come to agree better with the clusters. None if the first does not help."""
    scores = fit.keep(scores, scores.support > LEAST_LOG_ODDS - np.log2(fit.share))
    # People and companies under one model are always near the limit, and one night's fit must be like the next's.
    mixed = fit.records.sources and any(field.plan.name == COMPANY for field in fit.records.fields)
    if not (mixed or may_drift(fit.records.comparisons)):
        _, verdicts = _judge(fit, fit.parameters, *fit.draw(scores, CHECKED))
        if verdicts.contradiction() < CONTRADICTED:
            return None
    return _learn(fit, *fit.draw(scores, LEARNED_FROM), LIKELY)


def _learn(fit: Fit, draw: Draw, scores: Scores, likely: float) -> Parameters | None:
    """The sizes of clusters are first guessed from the pairs above the log odds `likely`.

    If most matches fall just short of that, the guess says that records are alone, the prior then leaves them apart,
    and learning from that wears them all down. It then starts again from every pair that is more likely than not.
    """
    pairs, first = _judge(fit, fit.parameters, draw, scores, likely=likely)
    if first.together.sum() < FEWEST_MATCHES:
        return None
    compared, touched = fit.records.compare_all(*unpack_pairs(pairs)), draw.touches(pairs)
    evidence = gather_evidence(fit.rarities, compared, *unpack_pairs(pairs))
    judged = Scores(pairs, *fit.parameters.score(evidence)).take(touched)
    weights, cells = fit.regression(judged, Compared(*(own[:, touched] for own in compared)))

    best, before, coefficients = None, first, np.zeros(len(weights.spreads))
    for _ in range(ROUNDS):
        share = float(fit.share * before.chances.sum() / first.chances.sum())
        odds = weights._replace(offsets=weights.offsets + np.log2(share))
        coefficients = odds.improve(coefficients, before.chances, 2 if best else 3)
        trial = fit.adjusted(coefficients, cells, share, competing=False)
        _, now = _judge(fit, trial, draw, Scores(pairs, *trial.score(evidence)), judged.pairs, likely)
        lost = 1 - now.chances.sum() / first.chances.sum()
        explained = EXPLAINED * max(first.overruled(), first.discord() - now.discord())
        if now.discord() >= before.discord() or lost > explained:
            if likely and best is None and lost > COLLAPSED:
                return _learn(fit, draw, scores, 0.0)
            break
        best, before = trial, now
    return best


def _judge(
    fit: Fit, parameters: Parameters, draw: Draw, scores: Scores, judged: Longs | None = None, likely: float = LIKELY
) -> tuple[Longs, _Verdicts]:
    """Cluster a sample. Returns all the pairs that this took, and the verdicts on the `judged` ones.

    Those are among the `scores`. By default they are all the pairs with a drawn record.
    """
    prior = np.float64(prior_bits(float(parameters.shares[MATCH])))
    resolved = cluster(
        constrain_scores(fit.labels, scores),
        fit.scorer(parameters),
        lambda some: some.support + prior,
        np.zeros(len(draw.marks), np.uint8),
        0.0,
        2**prior,
        DEDUPE_POWER,
        partial(_count_sizes, draw, fit.records.extent.records[0]),
        likely=likely,
    )
    pairs = resolved.scores.pairs
    chosen = draw.touches(pairs) if judged is None else among(pairs, judged)
    left, right = unpack_pairs(pairs[chosen])
    together = resolved.roots.take(left) == resolved.roots.take(right)
    return pairs, _Verdicts(probability(resolved.unopposed[chosen]), together, resolved.probabilities[chosen])


def _count_sizes(draw: Draw, records: int, roots: Ints) -> Longs:
    """The clusters of each size that the whole table would have, to judge by those of the drawn records."""
    sizes = np.bincount(roots).take(roots[draw.marks])
    counts = np.bincount(sizes.clip(max=SIZES + 1), 1 / (draw.rate * sizes), SIZES + 2)[: SIZES + 1]
    counts[1] = max(records - np.count_nonzero(sizes > 1) / draw.rate, 1)
    return counts.round().astype(np.int64)
