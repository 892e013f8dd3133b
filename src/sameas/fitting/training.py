"""Fit the model to the records at hand."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sameas.blocking.blocks import MOST_MARGIN
from sameas.blocking.candidates import SLACK, Candidates
from sameas.blocking.loss import share_lost
from sameas.fields.plan import FieldPlan
from sameas.fields.records import Extent, Records
from sameas.labels.pairs import Labels
from sameas.model.chance import RandomPairs, UEstimates
from sameas.model.classes import MATCH, Start
from sameas.model.dependence import count_frequencies
from sameas.model.em import Parameters, fit
from sameas.model.fitted import Fitted
from sameas.model.frequencies import Frequencies
from sameas.model.patterns import draw_patterns
from sameas.model.starts import Estimate, SampledPairs, checked, first_start
from sameas.model.weights import Evidence, Rarities, gather_evidence, make_rarities
from sameas.resolve.clusters import probability
from sameas.resolve.components import components
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs, elementwise
from sameas.runtime.codes import among, scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scorer, Scores

LIKELY = SLACK + 6  # the margin from which a pair with no conflict is counted as one person in the frequencies
ROUNDS, OVERLOOKED = 4, 0.2  # of counting and fitting; and the share of the sure pairs that calls for another
SAMPLE = 50_000  # pairs that EM sees, spread as evenly as can be over the bands of margin and conflicts
STRATUM_BITS = 4
SURE, PLAUSIBLE = 0.95, 0.05  # probabilities
FEW_CANDIDATES = 50_000  # so few are all compared
MOST_LOST = 0.9
ANY_BOUND = -99
MARGIN = 1  # bits
FIRST_GUESS = 0.05  # the fewest duplicates for each record from which a held fit starts; from none it cannot grow
FORGONE = 0.001  # the share of the matches that may be given up so as not to compare the least promising pairs


class Sample(NamedTuple):
    """The candidates that EM sees."""

    candidates: Candidates
    counts: Floats  # how many each stands for
    total: int  # the number of all the candidates


class Counted(NamedTuple):
    """What follows from one guess at which records are the same person."""

    entities: Array  # for each record, a number that those of one person share
    people: int
    frequencies: Sequence[Frequencies]
    rarities: Rarities
    by_chance: UEstimates


class Round(NamedTuple):
    """An earlier fit, by which to count people again."""

    counted: Counted
    parameters: Parameters
    sure: Longs  # the pairs of the sample that it takes for matches


def train(
    records: Records, candidates: Candidates, labels: Labels, advance: Callable[[float], None]
) -> tuple[Fitted, Rarities]:
    bands, labelled = bands_of(candidates), among(candidates.pairs, labels.pairs)
    chosen, counts = draw_sample(bands, np.bincount(bands), candidates.pairs, records.affordable)
    chosen |= labelled
    sample = Sample(candidates.take(chosen), np.where(labelled[chosen], 1.0, counts[chosen]), len(chosen))
    del counts

    least = least_margin((field.plan for field in records.fields), records.extent)

    def count(before: Round | None) -> Counted:
        if before is None:
            likely = candidates.pairs[look_alike(candidates, least)]
        elif chosen.all():
            likely = before.sure
        else:
            scores = Scorer(records, before.counted.rarities, before.parameters)(candidates.pairs)
            likely = scores.pairs[are_sure(scores, float(before.parameters.shares[MATCH]))]
        entities = components(len(records), likely)
        people = _one_of_each(entities)
        frequencies = count_frequencies(records.comparisons, people)
        rarities = make_rarities(records.comparisons, frequencies)
        by_chance = RandomPairs(records).estimate_u(frequencies, rarities, entities)
        return Counted(entities, int(people.sum()), frequencies, rarities, by_chance)

    return fit_sample(records, sample, labels, count, advance)


def least_margin(fields: Iterable[FieldPlan], extent: Extent) -> int:
    """The margin of a likely pair. The prefilter takes near numbers and positions for equal, so they may not count."""
    quantities = sum(field.kind in ("number", "position") for field in fields)
    return min(LIKELY + int(quantities * np.log2(1 + sum(extent.records))), MOST_MARGIN)


def look_alike(candidates: Candidates, least: int) -> Bools:
    """The pairs that are one person for the first count of the frequencies, as the prefilter shows them."""
    likely: Bools = (candidates.conflicts == 0) & (candidates.margin >= least)
    return likely


def are_sure(scores: Scores, share: float) -> Bools:
    """The same for later counts."""
    return probability(scores.support + np.log2(share)) > SURE


def fit_sample(
    records: Records,
    sample: Sample,
    labels: Labels,
    count: Callable[[Round | None], Counted],
    advance: Callable[[float], None],
) -> tuple[Fitted, Rarities]:
    """`records` need hold only those of the sample and the labels. `count` goes through all of them."""
    comparisons, candidates, size = records.comparisons, sample.candidates, sum(records.extent.records)
    sampled = len(sample.counts)  # after these come the labelled pairs that are not candidates
    pairs = np.append(candidates.pairs, labels.pairs[~among(labels.pairs, candidates.pairs)])
    counts, answers = np.append(sample.counts, np.ones(len(pairs) - sampled)), labels.answers(pairs)
    left, right = unpack_pairs(pairs)
    compared = records.compare_all(left, right)

    before, start = None, first_start(records)
    seen = SampledPairs(left, right, compared.levels, counts)
    for round_ in range(1, ROUNDS + 1):
        entities, people, frequencies, rarities, by_chance = counted = count(before)
        evidence = gather_evidence(rarities, compared, left, right)
        share = max(size - people + 1, FIRST_GUESS * size * start.held) / (records.pair_count + 10) / 2
        estimate = partial(_fit, records, by_chance, evidence, counts, float(share), answers)
        parameters, chances = checked(estimate(start), estimate, comparisons, seen, records.linking)
        start = parameters.start
        advance(0.5**round_)
        # Count again if the fit finds many duplicates that were counted as people, or if it costs next to nothing.
        found = counts * (chances > SURE)
        overlooked = np.dot(found, entities[left] != entities[right]) > OVERLOOKED * max(found.sum(), size)
        if round_ == ROUNDS or not (overlooked or (round_ == 1 and sampled == sample.total)):
            break
        before = Round(counted, parameters, pairs[chances > SURE])

    matches, sure = (counts * chances)[:sampled], chances > SURE
    least_bounds = _least_bounds(sample, matches * (chances[:sampled] > PLAUSIBLE))
    if records.one_text:
        least_bounds = [ANY_BOUND] * 4
    lost = matches[~candidates.reaches(least_bounds)].sum() / max(matches.sum(), 1)
    if sure.any():
        lost += share_lost(
            comparisons, candidates, *draw_patterns(comparisons, rarities, parameters, left[sure], right[sure])
        )
    return Fitted(frequencies, parameters, least_bounds, min(float(lost), MOST_LOST)), rarities


def _fit(
    records: Records,
    by_chance: UEstimates,
    evidence: Evidence,
    counts: Floats,
    share: float,
    answers: Array,
    start: Start,
) -> Estimate:
    parameters = fit(
        records.comparisons, by_chance, evidence, counts, records.pair_count, share, labels=answers, start=start
    )
    odds = parameters.odds(parameters.weigh(evidence))
    return Estimate(parameters, np.where(answers < 0, odds[MATCH] / (1 + odds.sum(0)), answers))


def _least_bounds(sample: Sample, matches: Floats) -> list[int]:
    """For each number of conflicts, the estimate below which the sample has next to none of the plausible `matches`."""
    candidates = sample.candidates
    if sample.total <= FEW_CANDIDATES:
        return [ANY_BOUND] * 4
    cells = candidates.conflicts * 32 + candidates.margin
    below = np.bincount(cells, matches, 4 * 32).reshape(4, 32).cumsum(1)
    kept = (below <= FORGONE * matches.sum()).sum(1) - MARGIN
    return [candidates.threshold + int(margin) if margin > 0 else ANY_BOUND for margin in kept]


def _one_of_each(entities: Ints) -> Bools:
    """Mark one record of each entity, drawn without regard to its values."""
    draws = scramble(np.arange(len(entities)))
    highest = np.zeros(len(entities), np.uint64)
    np.maximum.at(highest, entities, draws)
    chosen: Bools = draws == highest[entities]
    return chosen


def bands_of(candidates: Candidates) -> Array:
    bands: Array = candidates.margin // STRATUM_BITS * 4 + candidates.conflicts
    return bands


def draw_sample(bands: Array, sizes: Longs, pairs: Array, share: float = 1.0) -> tuple[Bools, Floats]:
    """The pairs to fit on, and how many each stands for. Rare matches are all kept, since they lie in thin bands.

    `sizes` counts all the candidates in each band, and `pairs` is any integer that tells these apart.
    """
    quotas = np.geomspace(100, SAMPLE, 40)
    quota = quotas[np.minimum(sizes, quotas[:, None]).sum(1) <= max(share * SAMPLE, 100 * len(sizes))][-1]
    rates = np.minimum(1.0, quota / np.maximum(sizes, 1))
    limits = (rates * 2.0**32).astype(np.uint64)
    chosen = elementwise(lambda some, own: scramble(some) >> np.uint64(32) < limits.take(own), pairs, bands)
    return chosen, elementwise((1 / rates).take, bands)
