"""How often strangers reach each level: the constants c of the weight formula, from random pairs."""

from collections.abc import Sequence

import numpy as np

from sameas.fields.field import Compared, Comparison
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
    level_table,
)
from sameas.runtime.arrays import Floats, Ints
from sameas.runtime.bags import MISSING, gather, scramble
from sameas.runtime.threads import each

FEWEST_PAIRS, MOST_PAIRS = 20_000, 120_000
PRIOR_HITS = 1.0  # a level's built-in u counts for as many random pairs as it takes to expect this many hits


class Strangers:
    """Seeded random pairs, overall and within each parent's strata, each compared once."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._count = int(min(np.clip(len(records) // 4, FEWEST_PAIRS, MOST_PAIRS), records.pair_count))
        self._samples: dict[int, tuple[Ints, Ints, Compared]] = {}

    def constants(self, frequencies: Sequence[Frequencies], rarities: Rarities, entities: Ints) -> Floats:
        """With shape (comparisons, contexts, LEVELS). Pairs within one of `entities` are not strangers."""
        comparisons = self._records.comparisons
        parents = [parent for parent in sorted({MISSING, *rarities.parents.tolist()}) if parent not in self._samples]
        self._samples.update(zip(parents, each(self._draw, parents), strict=True))
        evidence = {}
        for parent in {MISSING, *rarities.parents.tolist()}:
            left, right, compared = self._samples[parent]
            evidence[parent] = gather_evidence(rarities, compared, left, right)
            evidence[parent].cells[:, entities[left] == entities[right]] = NO_CELL

        built_in, powers = level_table(comparisons, "u"), level_table(comparisons, "rarity")
        constants = np.ones((len(comparisons), len(CONTEXTS), LEVELS))
        for row, (comparison, counted) in enumerate(zip(comparisons, frequencies, strict=True)):
            size = len(comparison.scale.levels)
            if np.all(built_in[row, :size] == 1):
                continue
            u, power = built_in[row, :size], powers[row, :size]
            hits, pairs = _tally(evidence[MISSING], row)
            pseudo = PRIOR_HITS / u
            overall = (hits.sum(0)[:size] + pseudo * u / _typical(comparison, counted, power)) / (pairs.sum() + pseudo)
            constants[row, :, :size] = overall
            if counted.strata:
                constants[row, PARENT_DIFFERS, :size] = (hits[PARENT_DIFFERS, :size] + pseudo * overall) / (
                    pairs[PARENT_DIFFERS] + pseudo
                )
                hits, pairs = _tally(evidence[counted.strata.parent], row)
                pseudo = np.minimum(pseudo, 200)
                constants[row, PARENT_AGREES, :size] = (hits[PARENT_AGREES, :size] + pseudo * overall) / (
                    pairs[PARENT_AGREES] + pseudo
                )
            constants[row, :, :size][:, power == 1] = 1.0
        return constants

    def _draw(self, parent: int) -> tuple[Ints, Ints, Compared]:
        """Pairs that share a value of `parent`, or any pairs for MISSING. Large strata give more, as they do in life."""
        records = self._records
        values = np.zeros(len(records), np.int32) if parent == MISSING else records.comparisons[parent].values
        split = records.sizes[0] if records.linking else 0
        firsts, seconds = (
            np.arange(split or len(records), dtype=np.int32),
            np.arange(split, len(records), dtype=np.int32),
        )
        seconds = seconds[values[seconds] != MISSING]
        strata = gather(values[seconds], seconds, int(values.max(initial=0)) + 1)
        partners = np.append(strata.sizes(), 0)[values[firsts]]
        running = np.cumsum(partners)
        count = min(self._count // (1 if parent == MISSING else 2), int(running[-1:].sum()))
        draws = np.sort(scramble(np.arange(count)) % np.uint64(max(running[-1:].sum(), 1))).astype(np.int64)
        chosen = np.searchsorted(running, draws, "right")
        left = firsts[chosen]
        right = strata.items[strata.starts[values[left]] + running[chosen] - 1 - draws]
        return left, right, records.compare(left, right)


def _tally(evidence: Evidence, row: int) -> tuple[Floats, Floats]:
    """The sum of 1 / frequency ** rarity for each context and level, and the number of pairs in each context."""
    cells = evidence.cells[row]
    hits = np.bincount(cells, np.exp2(evidence.bits[row]), NO_CELL + 1)[:NO_CELL].reshape(-1, LEVELS)
    return hits, np.bincount(cells, minlength=NO_CELL + 1)[:NO_CELL].reshape(-1, LEVELS).sum(1).astype(np.float64)


def _typical(comparison: Comparison, counted: Frequencies, power: Floats) -> Floats:
    """The mean of frequency ** power over records."""
    values = comparison.values[:: 1 + len(comparison.values) // 2000]
    shares = np.append(counted.shares()[values[values != MISSING]], 1 / comparison.variety)
    typical: Floats = np.mean(shares[:, None] ** power, axis=0)
    return typical
