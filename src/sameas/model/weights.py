"""The weight formula.

A comparison weighs log2(m / u), and u belongs to the value:

    u = c[context, level] * frequency ** rarity[level]

The context says whether the comparison's parent agrees. If so, the frequency is the one within the parent's stratum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Compared, Comparison
from sameas.model.frequencies import Frequencies
from sameas.runtime.arrays import Array, Bools, Bytes, Floats, Ints, Longs, Singles
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import kernel, prefetch
from sameas.runtime.ragged import starts_of
from sameas.runtime.threads import each

CONTEXTS = ("alone", "parent agrees", "parent differs")
ALONE, PARENT_AGREES, PARENT_DIFFERS = range(3)
LEVELS = 16  # room for each comparison; a cell is `context * LEVELS + level`
NO_CELL = len(CONTEXTS) * LEVELS  # a side has no value


class Rarities(NamedTuple):
    """The frequencies of every comparison, as the kernel reads them."""

    bits: Singles  # -log2 of each value's frequency, one comparison after another
    starts: Longs
    powers: Singles  # (comparisons, LEVELS)
    agrees: Bools  # (comparisons, LEVELS)
    parents: Ints  # MISSING for none
    lifts: Singles  # (comparisons with a parent, records), and at least one row


class Evidence(NamedTuple):
    """Both arrays have a row for each comparison and a column for each pair."""

    cells: Bytes
    bits: Singles  # -log2(frequency ** rarity)


def level_table(comparisons: Sequence[Comparison], attribute: str) -> Floats:
    """One attribute of every level, with shape (comparisons, LEVELS)."""
    table = np.zeros((len(comparisons), LEVELS))
    for row, comparison in zip(table, comparisons, strict=True):
        row[: len(comparison.scale.levels)] = [getattr(level, attribute) for level in comparison.scale.levels]
    return table


def make_rarities(comparisons: Sequence[Comparison], frequencies: Sequence[Frequencies]) -> Rarities:
    parents = np.array([one.strata.parent if one.strata else MISSING for one in frequencies], np.int32)
    children = np.flatnonzero(parents != MISSING).tolist()
    lifts = np.empty((max(len(children), 1), len(comparisons[0].values)), np.float32)

    def lift(row: int) -> None:
        child = children[row]
        lifts[row] = frequencies[child].lifts(comparisons[child].values, comparisons[parents[child]].values)

    each(lift, range(len(children)))
    return Rarities(
        np.concatenate(each(lambda one: -np.log2(one.shares().astype(np.float32)), frequencies)),
        starts_of(np.array([len(one.counts) for one in frequencies])),
        level_table(comparisons, "rarity").astype(np.float32),
        level_table(comparisons, "agrees").astype(np.bool_),
        parents,
        lifts,
    )


def gather_evidence(rarities: Rarities, compared: Compared, left: Ints, right: Ints) -> Evidence:
    evidence = Evidence(np.empty(compared.levels.shape, np.uint8), np.empty(compared.levels.shape, np.float32))
    _gather(rarities, compared, left, right, evidence)
    return evidence


@kernel
def _gather(rarities: Rarities, compared: Compared, left: Ints, right: Ints, evidence: Evidence) -> None:
    children = 0
    for row in range(len(compared.levels)):
        levels, values, parent = compared.levels[row], compared.values[row], rarities.parents[row]
        of_value, powers = rarities.bits[rarities.starts[row] :], rarities.powers[row]
        lifts, children = rarities.lifts[0 if parent == MISSING else children], children + (parent != MISSING)
        cells, all_bits = evidence.cells[row], evidence.bits[row]
        for pair in range(len(left)):
            prefetch(of_value, np.int64(values[min(pair + 16, len(left) - 1)]))
            level, bits, context = levels[pair], np.float32(0), ALONE
            if level == MISSING:
                cells[pair], all_bits[pair] = NO_CELL, 0
                continue
            above = parent
            while above != MISSING and compared.levels[above, pair] == MISSING:
                above = rarities.parents[above]
            if above != MISSING and not rarities.agrees[above, compared.levels[above, pair]]:
                context = PARENT_DIFFERS
            elif above != MISSING and above == parent:
                context = PARENT_AGREES
            if powers[level] > 0:
                bits = of_value[values[pair]]
                if context == PARENT_AGREES:
                    bits -= min(bits, min(lifts[left[pair]], lifts[right[pair]]))
            cells[pair], all_bits[pair] = context * LEVELS + level, bits * powers[level]


def class_weights(evidence: Evidence, table: Array, free: Bools) -> Singles:
    """The weight of each pair for each class against strangers, with shape (classes, pairs).

    `table` holds log2(m / c) with shape (classes, comparisons, NO_CELL + 1). A comparison that is not `free` in a
    class agrees there by chance alone, and adds nothing.
    """
    weights = np.zeros((len(table), evidence.cells.shape[1]), np.float32)
    _add_weights(evidence, table.astype(np.float32), free, weights)
    return weights


@kernel
def _add_weights(evidence: Evidence, table: Singles, free: Bools, weights: Singles) -> None:
    for kind in range(len(table)):
        for row in range(len(evidence.cells)):
            if free[kind, row]:
                total, of_cell, cells, bits = weights[kind], table[kind, row], evidence.cells[row], evidence.bits[row]
                for pair in range(len(total)):
                    total[pair] += of_cell[cells[pair]] + bits[pair]
