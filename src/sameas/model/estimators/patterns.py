"""A table of agreement patterns, read and checked."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.files.memory import read_memory
from sameas.files.tables import Source, read_table
from sameas.model.em import Counts
from sameas.model.weights import LEVELS
from sameas.runtime.arrays import Floats, Longs
from sameas.runtime.codes import MISSING

COUNT, LABEL = "count", "label"
_WORDS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Patterns:
    table: pl.DataFrame  # the fields as integers, MISSING where there is no value; `count`; `label`; any group
    fields: tuple[str, ...]
    by: str | None

    def levels(self, fields: Sequence[str]) -> Longs:
        """With shape (fields, rows)."""
        return self.table.select(fields).to_numpy().T.astype(np.int64)

    def sizes(self) -> dict[str, int]:
        """How many levels each field is seen to have."""
        return dict(zip(self.fields, (self.levels(self.fields).max(1, initial=1) + 1).tolist(), strict=True))

    def pairs(self) -> Floats:
        return self.table[COUNT].to_numpy()

    def counts(self) -> Counts:
        labels = self.table[LABEL].to_numpy()
        return Counts(*(self.pairs() * (labels == label) for label in (MISSING, 1, 0)))

    def merged(self) -> Patterns:
        """Equal rows as one, in an order that does not depend on the input's."""
        keys = [name for name in self.table.columns if name != COUNT]
        table = self.table.filter(pl.col(COUNT) > 0).group_by(keys).agg(pl.col(COUNT).sum()).sort(keys)
        if table.is_empty():
            raise InputError("The patterns count no pairs. Give at least one row with a count above 0.")
        return Patterns(table, self.fields, self.by)


def read_patterns(source: Source, *, by: str | None = None, fields: Sequence[str] | None = None) -> Patterns:
    """Unless `fields` names them, every column is a field but `count`, `label` and the one named in `by`.

    >>> read_patterns(pl.DataFrame({"name": [2, None], "born": [True, False]})).table.rows()
    [(2, 1, 1.0, -1), (-1, 0, 1.0, -1)]
    """
    if isinstance(source, str | os.PathLike):
        frame = read_table(source, label="patterns", literal=True).frame  # a sparse last row is no footer
    else:
        frame = read_memory(source, "patterns")  # which keeps a row with every field missing
    if by in (COUNT, LABEL):
        raise InputError(f"by is {by!r}, but that column has another meaning. Name the column of groups.")
    if fields is None:
        fields = [name for name in frame.columns if name not in (COUNT, LABEL, by)]
    if not fields:
        raise InputError("The patterns have no field. Give a column of levels for each.")
    for name in (*fields, *([] if by is None else [by])):
        if name not in frame or frame[name].dtype != pl.String:
            raise InputError(f"The patterns have no column {name!r} of single values. Add it.")
    table = frame.select(_codes(frame[name], LEVELS - 1) for name in fields).with_columns(
        _counts(frame[COUNT]) if COUNT in frame else pl.lit(1.0).alias(COUNT),
        _codes(frame[LABEL], 1) if LABEL in frame else pl.lit(MISSING).alias(LABEL),
    )
    if by is not None:
        if frame[by].has_nulls():
            raise InputError(f"The column {by!r} of the patterns has empty cells. Give every row a group.")
        table = table.with_columns(frame[by])
    return Patterns(table, tuple(fields), by)


def _codes(column: pl.Series, highest: int) -> pl.Series:
    numbers = column.str.to_lowercase().replace(_WORDS).fill_null(str(MISSING)).cast(pl.Float64, strict=False)
    allowed = numbers.is_between(MISSING, highest) & (numbers == numbers.floor())
    _check(column, allowed, f"whole numbers from 0 to {highest}, with -1 or nothing where unknown")
    return numbers.cast(pl.Int32)


def _counts(column: pl.Series) -> pl.Series:
    numbers = column.cast(pl.Float64, strict=False)
    _check(column, numbers.is_finite() & (numbers >= 0), "numbers of at least 0")
    return numbers


def _check(column: pl.Series, allowed: pl.Series, wanted: str) -> None:
    wrong = column.filter(~allowed.fill_null(False))
    if len(wrong):
        raise InputError(
            f"The column {column.name!r} of the patterns holds {wrong[0]!r}, but must hold {wanted}. "
            "Correct it, or drop the column."
        )
