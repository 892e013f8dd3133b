"""Anchors: pairs of rows of two tables that are so clearly alike that nearly all are matches."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.infer.columns import Draft, TableDraft
from sameas.fields.infer.groups import Sides
from sameas.fields.infer.sample import as_text, sample_rows
from sameas.runtime.arrays import Floats, Longs

# The most rows that are sampled from the smaller and from the larger table. Two tables of 100,000 rows, half of them in
# common, then still have 300 matches.
ROWS = (3000, 20_000)
MOST_COLUMNS = 30  # of each table: those with the most distinct values


class Agreement(NamedTuple):
    """The anchors of two tables, and how much more alike than strangers they are in each pair of columns.

    Both gains run from 0 to 1, with shape (left columns, right columns). They are 0 wherever the anchors cannot tell.
    """

    rows: tuple[Longs, Longs]
    spelled: Floats
    near: Floats  # as numbers


type AnchorSearch = Callable[[pl.DataFrame, pl.DataFrame], Agreement]


class Anchors:
    """The anchors of two tables. They are searched for only when something is asked of them."""

    def __init__(self, tables: Sequence[TableDraft], search: AnchorSearch) -> None:
        self._search, self._rows = search, ROWS if tables[0].height <= tables[1].height else ROWS[::-1]
        self._columns = [
            sorted(table.live, key=lambda one: (-one.values.distinct, one.name))[:MOST_COLUMNS] for table in tables
        ]

    def gains(self, sides: Sides) -> tuple[float, float]:
        """The best agreement between any two columns of these groups: by spelling, and as numbers."""
        places = [
            [at for at, one in enumerate(own) if one in side.columns]
            for own, side in zip(self._columns, sides, strict=True)
        ]
        spelled, near = (float(gains[np.ix_(*places)].max(initial=0)) for gains in self._agreement[1:])
        return spelled, near

    def texts(self, side: int, column: Draft) -> pl.Series:
        """What each anchor holds in a column of the left (0) or the right table. Null if it was not looked at."""
        rows = self._agreement.rows[side]
        if column not in self._columns[side]:
            return pl.Series([None] * len(rows), dtype=pl.String)
        return self._samples[side][column.name].gather(rows)

    @cached_property
    def _samples(self) -> list[pl.DataFrame]:
        """In an order that depends on the content alone."""
        frames = [
            sample_rows(pl.DataFrame([as_text(one.column) for one in columns]), None, rows).with_columns(
                _with_years([one.name for one in columns if one.role == "date"])
            )
            for columns, rows in zip(self._columns, self._rows, strict=True)
        ]
        return [frame[frame.hash_rows().arg_sort()] for frame in frames]

    @cached_property
    def _agreement(self) -> Agreement:
        return self._search(*self._samples)


def _with_years(dates: Sequence[str]) -> list[pl.Expr]:
    """Each date with its year as a word of its own, which can agree with a column of years."""
    return [pl.selectors.by_name(name).str.replace(r"^.*\b([0-9]{4})\b.*$", "$0 $1") for name in dates]
