"""What tells one kind of pair from another: its terms, its levels, and how it stands among its rivals."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Floats, Ints, Longs

LEAD_BITS = 4.0  # a lead over a rival of this much is a clear one, and twice this within a cluster
FARTHEST = 3.0  # standard deviations; a pair beyond them is no more unlike the rest
RARE = 0.01  # a level that fewer of the typical pairs reach, or miss, tells none apart
TYPICAL, SURE_SHARE = 2000, 0.01  # pairs that set the scales; and what a sure match counts for beside its variance


class Pairs(NamedTuple):
    """Scored pairs of records. The first four arrays have an entry for each pair, and the others for each record."""

    left: Ints
    right: Ints
    chances: Floats
    weights: Floats
    roots: Ints | None  # the record's cluster, in a deduplication
    sizes: Longs  # the rows in that cluster

    def standing(self) -> pl.DataFrame:
        """How each pair stands among the other pairs of its records."""
        left, right, chances, weights, roots, sizes = self
        frame = pl.DataFrame({"left": left, "right": right, "chance": chances, "weight": weights})
        if roots is not None:
            best = np.full(len(roots), -np.inf)
            np.maximum.at(best, np.append(left, right), np.tile(weights, 2))
            gaps = np.tanh((np.sort([best[left], best[right]], 0) - weights) / (2 * LEAD_BITS))
            small, large = np.log2(np.sort([sizes[left], sizes[right]], 0))
            names = "together", "smaller cluster", "larger cluster", "smaller gap", "larger gap"
            values = 1.0 * (roots[left] == roots[right]), small, large, *gaps
            return frame.select("weight", **dict(zip(names, values, strict=True)))
        weight, chance, traits = pl.col("weight"), pl.col("chance"), {}
        for end in ("left", "right"):
            top = weight.max().over(end)
            tied = pl.when((weight == top).sum().over(end) > 1).then(top)
            second = tied.otherwise(pl.when(weight < top).then(weight).max().over(end)).fill_null(-np.inf)
            traits[f"{end} lead"] = ((weight - pl.when(weight < top).then(top).otherwise(second)) / LEAD_BITS).tanh()
            traits[f"{end} taken"] = (chance.sum().over(end) - chance).clip(0, 1)
        return frame.select(weight, **traits)


class Scale(NamedTuple):
    """Puts traits on one footing. A column of numbers is a measure, and a column of texts holds levels."""

    measures: list[tuple[str, float, float]]  # the name, mean and standard deviation of each
    levels: list[tuple[str, str, float]]  # the column, the level, and the share of the pairs that reach it

    @property
    def variety(self) -> float:
        """The sum of the variances of the levels."""
        return sum(share * (1 - share) for *_, share in self.levels)

    @staticmethod
    def of(traits: pl.DataFrame) -> Scale:
        """From the traits of `typical` pairs."""
        scale = Scale([], [])
        for name in sorted(traits.columns):
            if traits.schema[name] == pl.String:
                if traits[name].cast(pl.Float64, strict=False).null_count() == traits[name].null_count():
                    continue  # the readings of a measure, whose bits say the same
                shares = traits[name].fill_null("").value_counts(normalize=True, name=" share").sort(name).rows()
                scale.levels.extend(
                    (name, level, round(share, 4)) for level, share in shares if RARE < share < 1 - RARE
                )
            elif spread := round(float((values := _numbers(traits[name])).std()), 3):
                scale.measures.append((name, round(float(values.mean()), 3), spread))
        return scale

    def place(self, traits: pl.DataFrame) -> Floats:
        """A row for each pair, with a column for each measure and then for each level."""
        measures = [((_numbers(traits[name]) - mean) / spread) for name, mean, spread in self.measures]
        levels = [(traits[name].fill_null("") == level).to_numpy() - share for name, level, share in self.levels]
        return np.array([*measures, *levels]).reshape(-1, traits.height).T.clip(-FARTHEST, FARTHEST)


def typical(chances: Floats, counts: Array) -> Longs:
    """A sample in which a pair counts by the errors that it may hide and the `counts` that it stands for."""
    return evenly_spaced(counts * chances * (1 - chances + SURE_SHARE), TYPICAL)


def evenly_spaced(sizes: Floats, count: int) -> Longs:
    """A systematic sample of positions, each drawn in proportion to its size."""
    running = np.cumsum(sizes)
    return np.asarray(np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1]))


def _numbers(column: pl.Series) -> Floats:
    return np.asarray(np.nan_to_num(column.cast(pl.Float64).to_numpy(), posinf=0, neginf=0))
