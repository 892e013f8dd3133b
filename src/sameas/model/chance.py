"""How often strangers reach each level: the constants c of the weight formula, from random pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison
from sameas.fields.records import Records
from sameas.model.frequencies import Frequencies
from sameas.model.weights import (
    CONTEXTS,
    LEVELS,
    NO_CELL,
    PARENT_AGREES,
    PARENT_DIFFERS,
    Evidence,
    Rarities,
    gather_evidence,
)
from sameas.runtime.arrays import Array, Floats, Ints
from sameas.runtime.codes import MISSING, scramble
from sameas.runtime.ragged import gather
from sameas.runtime.threads import each

FEWEST_PAIRS, MOST_PAIRS = 20_000, 80_000
STRATUM_PAIRS = 200  # a level that is commoner within strata shows it after this many pairs, however rare it is overall
TYPICAL_RECORDS = 2000  # the most that are sampled for a mean frequency
PRIOR_HITS = 1.0  # a level's built-in u counts for as many random pairs as it takes to expect this many hits


class UEstimates(NamedTuple):
    """The u of each level, as random pairs show it."""

    constants: Floats  # (comparisons, contexts, LEVELS)
    typical: Floats  # (comparisons, LEVELS): the mean of frequency ** rarity, so that u is about their product


class RandomPairs:
    """Seeded random pairs, overall and within each parent's strata."""

    def __init__(self, records: Records) -> None:
        self._records = records
        usual = np.clip(sum(records.extent.records) // 10, FEWEST_PAIRS, MOST_PAIRS)
        self._count = int(min(usual * records.affordable, records.pair_count))

    def estimate_u(self, frequencies: Sequence[Frequencies], rarities: Rarities, entities: Array) -> UEstimates:
        """Pairs within one of `entities` are not strangers, and are left out."""
        comparisons, parents = self._records.comparisons, sorted({MISSING, *rarities.parents.tolist()})

        def sample(parent: int) -> Evidence:
            left, right = self._draw(parent)
            apart = entities[left] != entities[right]
            left, right = left[apart], right[apart]
            wanted = (
                None if parent == MISSING else (rarities.parents == parent) | (np.arange(len(comparisons)) == parent)
            )
            return gather_evidence(rarities, self._records.compare(left, right, wanted), left, right)

        evidence = dict(zip(parents, each(sample, parents), strict=True))
        chances = UEstimates(np.ones((len(comparisons), len(CONTEXTS), LEVELS)), np.ones((len(comparisons), LEVELS)))
        for row, (comparison, counted) in enumerate(zip(comparisons, frequencies, strict=True)):
            levels = comparison.scale.levels
            u, power = np.array([(level.u, level.rarity) for level in levels]).T
            if np.all(u == 1):
                continue
            constants, typical = chances.constants[row, :, : len(levels)], _typical(comparison, counted, power)
            pseudo = PRIOR_HITS / u
            constants[:] = overall = _estimate(evidence[MISSING], row, range(len(CONTEXTS)), u / typical, pseudo)
            if counted.strata:
                within, doubt = evidence[counted.strata.parent], np.minimum(pseudo, STRATUM_PAIRS)
                constants[PARENT_DIFFERS] = _estimate(evidence[MISSING], row, [PARENT_DIFFERS], overall, pseudo)
                constants[PARENT_AGREES] = np.maximum(
                    _estimate(within, row, [PARENT_AGREES], overall, pseudo),
                    _estimate(within, row, [PARENT_AGREES], overall, doubt),
                )
            constants[:, power == 1] = 1.0
            chances.typical[row, : len(levels)] = typical
        return chances

    def _draw(self, parent: int) -> tuple[Ints, Ints]:
        """Pairs that share a value of `parent`, or any pairs for MISSING. Large strata give more."""
        records = self._records
        values = np.zeros(len(records), np.int32) if parent == MISSING else records.comparisons[parent].values
        split = records.sizes[0] if records.linking else 0
        firsts = np.arange(split or len(records), dtype=np.int32)
        seconds = np.arange(split, len(records), dtype=np.int32)
        seconds = seconds[values[seconds] != MISSING]
        strata = gather(values[seconds], seconds, int(values.max(initial=0)) + 1)
        partners = np.append(strata.sizes(), 0)[values[firsts]]
        running = np.cumsum(partners)
        count = min(self._count // (1 if parent == MISSING else 2), int(running[-1:].sum()))
        draws = np.sort(scramble(np.arange(count)) % np.uint64(max(running[-1:].sum(), 1))).astype(np.int64)
        chosen = np.searchsorted(running, draws, "right")
        left = firsts[chosen]
        right = strata.items[strata.starts[values[left]] + running[chosen] - 1 - draws]
        return left, right


def _estimate(evidence: Evidence, row: int, contexts: Sequence[int], prior: Floats, pseudo: Floats) -> Floats:
    """For each level, the mean over pairs of 1 / frequency ** rarity where they reach it, drawn towards `prior`."""
    cells = evidence.cells[row]
    hits = np.bincount(cells, np.exp2(evidence.bits[row]), NO_CELL + 1)[:NO_CELL].reshape(-1, LEVELS)
    pairs = np.bincount(cells, minlength=NO_CELL + 1)[:NO_CELL].reshape(-1, LEVELS)
    estimate: Floats = (hits[contexts, : len(prior)].sum(0) + pseudo * prior) / (pairs[contexts].sum() + pseudo)
    return estimate


def _typical(comparison: Comparison, counted: Frequencies, power: Floats) -> Floats:
    """The mean of frequency ** power over records."""
    values = comparison.values[:: 1 + len(comparison.values) // TYPICAL_RECORDS]
    shares = np.append(counted.shares()[values[values != MISSING]], 1 / comparison.variety)
    typical: Floats = np.mean(shares[:, None] ** power, axis=0)
    return typical
