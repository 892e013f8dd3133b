"""Fit the model to the records at hand."""

from collections.abc import Callable

import numpy as np

from sameas.fields.field import Compared
from sameas.fields.records import Records
from sameas.labels.pairs import Labels
from sameas.model.chance import Strangers
from sameas.model.classes import MATCH
from sameas.model.dependence import count_frequencies
from sameas.model.em import fit
from sameas.model.fitted import Fitted
from sameas.model.patterns import draw_patterns
from sameas.model.weights import Rarities, gather_evidence, make_rarities
from sameas.resolve.clusters import probability
from sameas.resolve.components import components
from sameas.runtime.arrays import Bools, Floats, Ints
from sameas.runtime.bags import scramble
from sameas.runtime.pairs import among, unpack_pairs
from sameas.runtime.threads import in_batches
from sameas.scoring.scorer import Scorer
from sameas.search.candidates import SLACK, Candidates
from sameas.search.loss import share_lost

LIKELY = SLACK + 6  # the promise from which a pair with no conflict is counted as one person in the frequencies
ROUNDS, OVERLOOKED = 4, 0.2  # of counting and fitting; and the share of the sure pairs that calls for another
SAMPLE = 50_000  # pairs that EM sees, spread as evenly as can be over the bands of promise and conflicts
STRATUM_BITS = 4
SURE, PLAUSIBLE = 0.95, 0.05  # probabilities
FEW_CANDIDATES = 50_000  # so few are all compared
MOST_LOST = 0.9
ANY_BOUND = -99
MARGIN = 1  # bits
FORGONE = 0.001  # the share of the matches that may be given up so as not to compare the least promising pairs


def train(
    records: Records, candidates: Candidates, labels: Labels, advance: Callable[[float], None]
) -> tuple[Fitted, Rarities]:
    comparisons = records.comparisons
    chosen, counts = _sample(candidates, among(candidates.pairs, labels.pairs))
    sampled = len(counts)  # after these come the labelled pairs that are not candidates
    pairs = np.append(candidates.pairs[chosen], labels.pairs[~among(labels.pairs, candidates.pairs)])
    counts, answers = np.append(counts, np.ones(len(pairs) - sampled)), labels.answers(pairs)
    left, right = unpack_pairs(pairs)
    batches = in_batches(lambda batch: records.compare(left[batch], right[batch]), len(left), 1 << 12)
    compared = Compared(*map(np.hstack, zip(records.compare(left[:0], right[:0]), *batches, strict=True)))

    # Frequencies are counted over people, at first as the bound shows them.
    likely = candidates.pairs[(candidates.conflicts == 0) & (candidates.promise >= LIKELY)]
    for round_ in range(1, ROUNDS + 1):
        entities = components(len(records), likely)
        people = _one_of_each(entities)
        frequencies = count_frequencies(comparisons, people)
        rarities = make_rarities(comparisons, frequencies)
        by_chance = Strangers(records).chances(frequencies, rarities, entities)
        evidence = gather_evidence(rarities, compared, left, right)
        share = (len(records) - people.sum() + 1) / (records.pair_count + 10) / 2
        parameters = fit(comparisons, by_chance, evidence, counts, records.pair_count, float(share), labels=answers)
        odds = parameters.odds(parameters.weigh(evidence))
        chances = np.where(answers < 0, odds[MATCH] / (1 + odds.sum(0)), answers)
        advance(0.5**round_)
        # Count again if the fit finds many duplicates that were counted as people, or if it costs next to nothing.
        found = counts * (chances > SURE)
        overlooked = np.dot(found, entities[left] != entities[right]) > OVERLOOKED * max(found.sum(), len(records))
        if round_ == ROUNDS or not (overlooked or (round_ == 1 and chosen.all())):
            break
        if chosen.all():
            likely = pairs[chances > SURE]
        else:
            scores = Scorer(records, rarities, parameters)(candidates.pairs)
            likely = scores.pairs[probability(scores.support + np.log2(parameters.shares[MATCH])) > SURE]

    matches, sure = (counts * chances)[:sampled], chances > SURE
    least_bounds = _least_bounds(candidates, chosen, matches * (chances[:sampled] > PLAUSIBLE))
    lost = matches[~candidates.reaches(least_bounds)[chosen]].sum() / max(matches.sum(), 1)
    if sure.any():
        lost += share_lost(
            comparisons, candidates, *draw_patterns(comparisons, rarities, parameters, left[sure], right[sure])
        )
    return Fitted(frequencies, parameters, least_bounds, min(float(lost), MOST_LOST)), rarities


def _least_bounds(candidates: Candidates, chosen: Bools, matches: Floats) -> list[int]:
    """For each number of conflicts, the bound below which the sample shows next to none of the plausible `matches`."""
    if len(candidates.pairs) <= FEW_CANDIDATES:
        return [ANY_BOUND] * 4
    cells = candidates.conflicts[chosen] * 32 + candidates.promise[chosen]
    below = np.bincount(cells, matches, 4 * 32).reshape(4, 32).cumsum(1)
    kept = (below <= FORGONE * matches.sum()).sum(1) - MARGIN
    return [candidates.threshold + int(promise) if promise > 0 else ANY_BOUND for promise in kept]


def _one_of_each(entities: Ints) -> Bools:
    """Mark one record of each entity, drawn without regard to its values."""
    draws = scramble(np.arange(len(entities)))
    highest = np.zeros(len(entities), np.uint64)
    np.maximum.at(highest, entities, draws)
    chosen: Bools = draws == highest[entities]
    return chosen


def _sample(candidates: Candidates, labelled: Bools) -> tuple[Bools, Floats]:
    """The pairs to fit on, and how many each stands for. Rare matches are all kept, since they lie in thin bands."""
    bands = candidates.promise // STRATUM_BITS * 4 + candidates.conflicts
    sizes = np.bincount(bands)
    quotas = np.geomspace(100, SAMPLE, 40)
    quota = quotas[np.minimum(sizes, quotas[:, None]).sum(1) <= SAMPLE][-1]
    rates = np.minimum(1.0, quota / np.maximum(sizes, 1))
    chosen = (scramble(candidates.pairs) >> np.uint64(32)) < (rates * 2.0**32).astype(np.uint64)[bands]
    return chosen | labelled, np.where(labelled, 1.0, 1 / rates[bands])[chosen | labelled]
