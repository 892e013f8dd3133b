"""How common each value is, alone and among those who share another field's value. People are counted, not rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lgamma

import numpy as np

from sameas.fields.field import FEW_ROWS, Comparison
from sameas.runtime.arrays import Array, Bools, Bytes, Floats, Ints, Longs, Singles
from sameas.runtime.codes import MISSING, cross_tally, look_up, number_as_met, run_starts

VARIETY_SPREAD = 2.0  # the standard deviation, in natural logarithms, of the prior around a role's built-in variety
OWN_SMOOTHING = 4.0  # bits by which a stratum must gain to depart from the usual smoothing
LEAST_RARITY = 0.7  # of the bits that a role's variety stands for
MOST_CELLS = 30_000  # that are sampled to choose the smoothings
MORE_PEOPLE = 20  # than were counted share the gain, so that a handful of people show little
_VARIETY_STEPS = np.linspace(-9, 9, 73)
_SMOOTHINGS = 4.0 ** np.arange(-2, 9)


@dataclass(frozen=True)
class Strata:
    """Counts of one comparison's values among the people who share a value of its parent."""

    parent: int  # the position of the parent comparison
    smoothings: Floats  # for each value of the parent: how many people the overall frequency counts for there
    smoothing: float  # the usual one
    totals: Longs  # people with both fields, for each value of the parent
    cells: Longs  # sorted `parent value << 32 | value`, of those counted more than FEW_ROWS times
    counts: Longs


@dataclass(frozen=True)
class Frequencies:
    """The counts of one comparison's values."""

    counts: Longs  # for each value
    people: int  # who have a value
    variety: float  # the more there is, the likelier the next person is to bring a new value
    strata: Strata | None = None

    def shares(self) -> Floats:
        """For each value, the chance that a stranger has it too."""
        return np.minimum(_beside(self.counts) / (self.people + self.variety), 1.0)

    def lifts(self, values: Ints, parent_values: Ints) -> Singles:
        """For each record, the bits by which its value is commoner within its stratum than overall."""
        assert self.strata is not None
        strata, known = self.strata, len(self.strata.cells)
        # Each cell is worked out once. Those that were counted come first, so a cell's number says where its count is.
        cells = np.append(strata.cells, _cells(parent_values, values))
        codes, firsts = number_as_met(cells)
        cells = cells[firsts]
        share, parents = look_up(self.shares(), cells.astype(np.int32), 1.0), cells >> 32
        totals, smoothing = look_up(strata.totals, parents, 0), look_up(strata.smoothings, parents, strata.smoothing)
        counts = np.pad(strata.counts, (0, len(cells) - known))
        within = (_beside(counts) + smoothing * share) / (_beside(totals) + 1 + smoothing)
        lifts: Singles = np.where(cells < 0, 0.0, np.log2(within / share)).astype(np.float32).take(codes[known:])
        return lifts


def _beside(counts: Array) -> Array:
    """The count without the second record of the pair in hand, which may not yet be known to repeat the first."""
    others: Array = np.maximum(counts - 1, FEW_ROWS - 1)
    return others


def count_values(comparison: Comparison, people: Bools) -> Frequencies:
    """`people` marks one record of each person."""
    counts, main, total = tally_values(comparison, people)
    return Frequencies(
        counts, total, estimate_variety(int(np.count_nonzero(main)), int(main.sum()), comparison.variety)
    )


def tally_values(comparison: Comparison, people: Bools) -> tuple[Longs, Longs, int]:
    """The people who hold each value, those whose main value it is, and those with any. Tallies of parts add up."""
    held, size = comparison.held, len(comparison.dictionary)
    if not len(held.items):
        return np.zeros(size, np.int64), np.zeros(size, np.int64), 0
    counts, main = (
        cross_tally(codes, size, records, people, 2)[:, 1].astype(np.int64)
        for codes, records in ((held.items, held.owners()), (comparison.values, np.arange(len(people), dtype=np.int32)))
    )
    return counts, main, int(np.count_nonzero(people & (held.starts[1:] > held.starts[:-1])))


def tally_cells(child: Comparison, parent: Comparison, people: Bools) -> tuple[Longs, Longs, Longs]:
    """The sorted `parent value << 32 | value` that occur, the people with each, and the people in each stratum."""
    packed = _cells(parent.values, child.values).compress(people & (np.minimum(child.values, parent.values) != MISSING))
    packed.sort()
    starts = np.flatnonzero(run_starts(packed))
    cells, counts = packed[starts], np.diff(starts, append=len(packed))
    return cells, counts, np.bincount(cells >> 32, counts, len(parent.dictionary)).astype(np.int64)


def _cells(parent_values: Ints, values: Ints) -> Longs:
    cells: Longs = np.left_shift(parent_values, 32, dtype=np.int64)
    cells |= values
    return cells


def estimate_variety(kinds: int, total: int, expected: float) -> float:
    """The most probable concentration of a Dirichlet process that gave so many kinds in so many draws."""
    varieties = expected * np.exp(_VARIETY_STEPS)
    likelihood = kinds * np.log(varieties) + [lgamma(variety) - lgamma(variety + total) for variety in varieties]
    return float(varieties[np.argmax(likelihood - (_VARIETY_STEPS / VARIETY_SPREAD) ** 2 / 2)])


def count_strata(
    comparisons: Sequence[Comparison], child: int, parent: int, shares: Floats, people: Bools
) -> tuple[Strata, float]:
    """The strata, and the bits by which they improve the prediction of each left-out person's value."""
    cells, counts, totals = tally_cells(comparisons[child], comparisons[parent], people)

    # Each stratum takes the smoothing that best predicts its own people, unless it is too small to tell.
    some = np.flatnonzero(totals[cells >> 32] > 1)
    share, others, strata = shares[cells[some] & 0xFFFFFFFF], counts[some] - 1, cells[some] >> 32
    step = 1 + len(some) // MOST_CELLS
    share, others, strata = share[::step], others[::step], strata[::step]
    used, strata = np.unique(strata, return_inverse=True)
    gains = np.array(
        [
            np.bincount(
                strata, (others + 1) * np.log2((others / share + smoothing) / (totals[used][strata] - 1 + smoothing))
            )
            for smoothing in _SMOOTHINGS
        ]
    ).reshape(len(_SMOOTHINGS), len(used))
    usual = np.argmax(gains.sum(1))
    choice = np.argmax(gains - OWN_SMOOTHING * (np.arange(len(_SMOOTHINGS)) != usual)[:, None], axis=0)
    smoothings = np.full(len(totals), _SMOOTHINGS[usual])
    smoothings[used] = _SMOOTHINGS[choice]
    common = counts > FEW_ROWS
    gain = float(gains[usual].sum() / (np.sum(others + 1) + MORE_PEOPLE))
    return Strata(parent, smoothings, float(_SMOOTHINGS[usual]), totals, cells[common], counts[common]), gain


def record_rarities(comparison: Comparison, counted: Frequencies | None = None) -> Bytes:
    """Each record's bits of surprise, with every record counted as a person: enough to guide the search.

    One person on hundreds of rows makes a name or a date look common, so those keep some of their built-in rarity.
    `counted` is that count, where these records are only a part of the input.
    """
    if comparison.signature and comparison.signature.bits is not None:
        return comparison.signature.bits.astype(np.uint8)
    counted = counted or count_values(comparison, np.ones(len(comparison.values), np.bool_))
    personal = comparison.role in ("given_name", "family_name", "date")
    bits = np.maximum(-np.log2(counted.shares()), personal * LEAST_RARITY * np.log2(comparison.variety))
    return look_up(np.rint(bits).astype(np.uint8), comparison.values, 0)
