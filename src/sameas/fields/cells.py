"""The raw texts of a field, taken out of its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.plan import ColumnPlan, FieldPlan
from sameas.fields.rewriting import rewrite_cells
from sameas.runtime.arrays import Bools, Ints, Longs
from sameas.runtime.codes import encode, number_as_met
from sameas.runtime.ragged import Ragged, gather_sets


class Strand(NamedTuple):
    """The texts of one column, one entry for each value in each cell."""

    table: int
    column: ColumnPlan
    rows: Ints  # in order; the second table's rows follow the first's
    codes: Ints
    texts: pl.Series  # the distinct texts, which `codes` point into
    whole: Longs | None = None  # how often each text occurs in the whole column, where this is only a part of it

    def counts(self) -> Longs:
        return np.bincount(self.codes, minlength=len(self.texts)) if self.whole is None else self.whole

    def unread(self, which: Bools) -> pl.DataFrame:
        """A report of the distinct texts marked in `which`."""
        report = pl.DataFrame({"text": self.texts.filter(which), "count": self.counts()[which]})
        return report.select(
            pl.lit(self.table, pl.Int32).alias("table"), pl.lit(self.column.name).alias("column"), pl.all()
        )


@dataclass(frozen=True)
class Cells:
    """The input tables, and the record that each of their rows belongs to."""

    frames: Sequence[pl.DataFrame]
    owners: Ints  # for each row
    count: int  # of records; fewer than rows when rows that share an id are one record

    @staticmethod
    def of_rows(*frames: pl.DataFrame) -> Cells:
        """With each row a record of its own."""
        count = sum(frame.height for frame in frames)
        return Cells(frames, np.arange(count, dtype=np.int32), count)

    def column(self, table: int, column: ColumnPlan) -> pl.Series:
        """The cells of one column, recoded and without its stop words."""
        return rewrite_cells(self.frames[table][column.name], column)

    def strand(self, table: int, column: ColumnPlan, cells: pl.Series | None = None) -> Strand:
        """One column or, in its name, `cells` made from several."""
        cells = self.column(table, column) if cells is None else cells
        first = sum(frame.height for frame in self.frames[:table])
        rows = np.arange(first, first + len(cells), dtype=np.int32)
        if column.separator and cells.dtype == pl.String:
            cells = cells.str.split(column.separator)
        if cells.dtype != pl.String:
            entries = pl.DataFrame({"row": rows, "text": cells}).explode("text")
            rows, cells = entries["row"].to_numpy(), entries["text"]
        if cells.has_nulls():
            rows, cells = rows.compress(cells.is_not_null().to_numpy()), cells.drop_nulls()
        codes, firsts = number_as_met(cells.hash().to_numpy())
        return Strand(table, column, rows, codes, cells.gather(firsts))

    def strands(self, plan: FieldPlan) -> Iterator[Strand]:
        return (self.strand(table, column) for table, columns in enumerate(plan.columns) for column in columns)

    def joined(self, table: int, columns: Sequence[ColumnPlan]) -> Strand:
        """Columns that are the parts of one text, in order."""
        if len(columns) == 1:
            return self.strand(table, columns[0])
        parts = [self.text(table, column) for column in columns]
        return self.strand(
            table, columns[0], pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
        )

    def text(self, table: int, column: ColumnPlan) -> pl.Series:
        """A column with one text a row. Of a list, that is the first."""
        cells = self.column(table, column)
        return cells if cells.dtype == pl.String else cells.list.first()

    def bag(self, strands: Sequence[Strand], cleaned: Sequence[pl.Series]) -> tuple[Ragged, pl.Series]:
        """Each record's set of values and their dictionary, given what each strand's texts were cleaned into."""
        codes, dictionary = encode(pl.concat(cleaned))
        tables = np.split(codes, np.cumsum([len(values) for values in cleaned])[:-1])
        items = np.concatenate([table.take(strand.codes) for table, strand in zip(tables, strands, strict=True)])
        owners = self.owners.take(np.concatenate([strand.rows for strand in strands]))
        return gather_sets(owners, items, self.count), dictionary
