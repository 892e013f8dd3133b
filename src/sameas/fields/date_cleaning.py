"""From the columns of a date field to intervals, without the dates that only stand for "not known"."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.field import CLEANING, Cleaned
from sameas.fields.plan import ColumnPlan, FieldPlan
from sameas.parse.dates import parse_dates, parse_month, parse_number
from sameas.parse.folding import fold, is_placeholder
from sameas.runtime.arrays import Array, Ints

# The lowest and highest dates of common databases and spreadsheets.
SENTINELS = (10101, 17530101, 18991230, 18991231, 19000101, 99990101, 99991231, 99999999)
NEW_YEAR = 101
PADDING_SURPLUS = 2.0  # 1 January this many times as often as an average day means that years were padded
SPIKE = 5.0  # one 1 January this many times as often as those of the years around it is a placeholder
SPIKE_ROWS = 10  # the fewest rows from which either is concluded


def clean_dates(plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
    strands, cleaned, unread, cleaning = [], [], [], [CLEANING.to_frame()]
    for strand, dates in _parsed(plan, cells):
        where = f"{strand.table} {strand.column.name}"
        first, last = dates["first"].fill_null(0).to_numpy(), dates["last"].fill_null(0).to_numpy()
        found = _fit_cleaning(where, first, strand) if saved is None else saved
        blank = np.isin(first, [0, *SENTINELS, *found.filter(habit=f"placeholder {where}")["value"].cast(pl.Int32)])
        if not found.filter(habit=f"padded {where}").is_empty():
            padded = (first % 10000 == NEW_YEAR) & (first == last)
            first, last = first - NEW_YEAR * padded, last - NEW_YEAR * padded
        texts = pl.Series(first).cast(pl.String).str.zfill(8) + pl.Series(last).cast(pl.String).str.zfill(8)
        faulty = ~dates["valid"].to_numpy()
        faulty[faulty] = ~is_placeholder(fold(strand.texts.filter(faulty))).to_numpy()
        strands.append(strand)
        cleaned.append(texts.set(pl.Series(blank), None))
        unread.append(strand.unread(faulty))
        cleaning.append(found)
    return Cleaned(*cells.bag(strands, cleaned), pl.concat(unread), pl.concat(cleaning))


def interval_ends(dictionary: pl.Series) -> tuple[Ints, Ints]:
    """The first and the last date of each cleaned value."""
    first, last = (dictionary.str.slice(start, 8).cast(pl.Int32).to_numpy(writable=True) for start in (0, 8))
    return first, last


def _parsed(plan: FieldPlan, cells: Cells) -> Iterator[tuple[Strand, pl.DataFrame]]:
    """Each column, or each set of day, month and year columns, with the interval of each of its distinct texts."""
    for table, columns in enumerate(plan.columns):
        parts: dict[str, ColumnPlan] = {column.role: column for column in columns if column.role in ("month", "day")}
        for column in columns:
            if column.role == "age":
                strand = cells.strand(table, column)
                year = (column.as_of or 0) - parse_number(strand.texts)  # the birthday may be still to come
                yield strand, pl.select(first=(year - 1) * 10000, last=year * 10000, valid=year.is_not_null())
            elif column.role == "year" and "month" in parts:
                strand = cells.strand(table, column, _assemble(cells, table, {**parts, "year": column}))
                yield strand, parse_dates(strand.texts, "year-first")
            elif column.role not in parts:
                strand = cells.strand(table, column)
                yield strand, parse_dates(strand.texts, column.date_order)


def _assemble(cells: Cells, table: int, parts: dict[str, ColumnPlan]) -> pl.Series:
    """`1975-03-12`, `1975-03` or `1975`, according to the parts that are known."""

    def known(role: str) -> pl.Expr:
        if role not in parts:
            return pl.lit(None, pl.String)
        texts = cells.text(table, parts[role])
        spellings = texts.unique().drop_nulls()
        numbers = (parse_month if role == "month" else parse_number)(spellings).replace(0, None)
        return pl.lit(texts.replace_strict(spellings, numbers.cast(pl.String).str.zfill(2), default=None))

    year, month, day = known("year"), known("month"), known("day")
    return pl.select(pl.coalesce(year + "-" + month + "-" + day, year + "-" + month, year)).to_series()


def _fit_cleaning(where: str, first: Array, strand: Strand) -> pl.DataFrame:
    """Which 1 Januaries are placeholders in this column, and whether the rest are bare years that were padded."""
    rows = strand.counts() * ((first % 100 > 0) & ~np.isin(first, SENTINELS))
    new_years = np.bincount(first // 10000, rows * (first % 10000 == NEW_YEAR), minlength=5)
    around = (np.convolve(new_years, np.ones(5), "same") - new_years) / 4
    spikes = np.flatnonzero(new_years >= SPIKE * around + SPIKE_ROWS)
    cleaning = [(f"placeholder {where}", str(year * 10000 + NEW_YEAR), int(new_years[year])) for year in spikes]
    others = int(new_years.sum() - new_years[spikes].sum())
    if others >= PADDING_SURPLUS * rows.sum() / 365 + SPIKE_ROWS:
        cleaning.append((f"padded {where}", "", others))
    return pl.DataFrame(cleaning, CLEANING, orient="row")
