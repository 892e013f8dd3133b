"""Fit the model to the records at hand."""

from collections.abc import Callable

import numpy as np

from sameas.fields.field import Compared
from sameas.fields.records import Records
from sameas.model.chance import Strangers
from sameas.model.classes import MATCH, look_alike_classes
from sameas.model.dependence import count_frequencies
from sameas.model.em import fit
from sameas.model.fitted import Fitted
from sameas.model.weights import Rarities, gather_evidence, make_rarities
from sameas.resolve.components import components
from sameas.runtime.arrays import Bools, Floats, Ints
from sameas.runtime.bags import scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.threads import in_batches
from sameas.search.candidates import SLACK, Candidates

LIKELY = SLACK + 6  # the promise from which a pair with no conflict is counted as one person in the frequencies
STRATUM_BITS, STRATA, STRATUM_PAIRS = 3, 10, 5000  # EM sees at most so many pairs from each band of promise
FORGONE = 0.0005  # the share of the matches that may be given up so as not to compare the least promising pairs


def train(records: Records, candidates: Candidates, advance: Callable[[float], None]) -> tuple[Fitted, Rarities]:
    comparisons = records.comparisons
    entities = components(len(records), candidates.pairs[candidates.clean & (candidates.promise >= LIKELY)])
    frequencies = count_frequencies(comparisons, _one_of_each(entities), conditional=True)
    rarities = make_rarities(comparisons, frequencies)
    advance(0.3)
    chances = Strangers(records).chances(frequencies, rarities, entities)

    chosen, counts = _sample(candidates)
    left, right = unpack_pairs(candidates.pairs[chosen])
    batches = in_batches(lambda batch: records.compare(left[batch], right[batch]), len(left), 1 << 12)
    compared = Compared(*map(np.hstack, zip(records.compare(left[:0], right[:0]), *batches, strict=True)))
    evidence = gather_evidence(rarities, compared, left, right)
    advance(0.1)
    share = (len(records) - np.count_nonzero(entities == np.arange(len(records))) + 1) / (records.pair_count + 10)
    parameters = fit(comparisons, chances, evidence, counts, records.pair_count, share / 2)
    advance(0.1)

    odds = parameters.odds(parameters.weigh(evidence))
    matches = np.cumsum(np.bincount(candidates.promise[chosen], counts * odds[MATCH] / (1 + odds.sum(0)), 1))
    least = min(int(np.searchsorted(matches, FORGONE * matches[-1])), SLACK)
    return Fitted(frequencies, parameters, least if len(candidates.pairs) > 200_000 else 0), rarities


def _one_of_each(entities: Ints) -> Bools:
    """Mark one record of each entity, drawn without regard to its values."""
    draws = scramble(np.arange(len(entities)))
    highest = np.zeros(len(entities), np.uint64)
    np.maximum.at(highest, entities, draws)
    chosen: Bools = draws == highest[entities]
    return chosen


def _sample(candidates: Candidates) -> tuple[Bools, Floats]:
    """The pairs to fit on, and how many each stands for. Rare matches are all kept, since they lie in thin bands."""
    bands = np.minimum(candidates.promise // STRATUM_BITS, STRATA - 1)
    rates = np.minimum(1.0, STRATUM_PAIRS / np.maximum(np.bincount(bands, minlength=STRATA), 1))
    chosen = (scramble(candidates.pairs) >> np.uint64(32)) < (rates * 2.0**32).astype(np.uint64)[bands]
    return chosen, 1 / rates[bands[chosen]]
