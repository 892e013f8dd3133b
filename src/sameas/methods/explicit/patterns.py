"""Counts of agreement patterns, in the form that the estimators read."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.labels.pairs import Labels
from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.rules import BATCH, RuleSet
from sameas.model.estimators.patterns import COUNT, LABEL
from sameas.runtime.arrays import Array, Bools, Floats, Ints
from sameas.runtime.codes import MISSING, scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.threads import in_batches


def count_patterns(
    binding: Binding, rules: RuleSet, names: Sequence[str], labels: Labels, *, all_: bool
) -> pl.DataFrame:
    """The patterns of the pairs of rows that pass the rules. With `all_`, also of the labelled pairs that do not."""
    parts = rules.visit(lambda a, b: _tally(binding, names, a, b, binding.records.row_pairs(a, b)))
    left, right = unpack_pairs(labels.pairs)
    inside = rules.holds(left, right).astype(np.float64)
    parts += [
        _tally(binding, names, left, right, -inside),
        _tally(binding, names, left, right, np.maximum(inside, all_), labels.matches),
    ]
    return _merged(pl.concat(parts), names).filter(pl.col(COUNT) > 0).sort(*names, LABEL)


def sample_levels(binding: Binding, names: Sequence[str]) -> dict[str, Floats]:
    """How many random pairs of rows fall in each level. Where the sample would not be smaller, every pair is taken."""
    records, explicit = binding.records, binding.explicit
    rows = np.sort(records.record_of)  # so that the order of the input changes nothing
    height = len(records.ids[0])
    width, split = (len(rows) - height, height) if records.linking else (height, 0)
    whole = height * width <= explicit.sample_pairs
    sizes = [len(explicit.comparisons[name].levels) + 1 for name in names]

    def count(batch: slice) -> list[Array]:
        places = np.arange(batch.start, batch.stop)
        if not whole:
            draws = scramble(scramble(places) + np.uint64(explicit.seed))
            places = (draws % np.uint64(height * width)).astype(np.int64)
        a, b = places // width, split + places % width
        levels = binding.compare(rows[a[a != b]], rows[b[a != b]], names).levels
        return [np.bincount(own + 1, minlength=size + 1)[:0:-1] for own, size in zip(levels, sizes, strict=True)]

    batches = in_batches(count, min(height * width, explicit.sample_pairs), BATCH)
    return {name: sum((batch[row] for batch in batches), np.zeros(sizes[row])) for row, name in enumerate(names)}


def _tally(
    binding: Binding, names: Sequence[str], left: Ints, right: Ints, counts: Floats, answers: Bools | None = None
) -> pl.DataFrame:
    """The estimators number levels from disagreement up, which is the other way from the settings."""
    columns: dict[str, Array] = {
        name: np.where(levels == MISSING, levels, len(binding.explicit.comparisons[name].levels) - levels)
        for name, levels in zip(names, binding.compare(left, right, names).levels, strict=True)
    }
    columns[LABEL] = np.full(len(left), MISSING, np.int8) if answers is None else answers.astype(np.int8)
    return _merged(pl.DataFrame(columns | {COUNT: counts}), names)


def _merged(patterns: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return patterns.group_by(*names, LABEL).agg(pl.col(COUNT).sum())
