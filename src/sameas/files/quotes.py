"""Telling a quoted cell of several lines from the records that two stray quotes enclose. Both are valid CSV."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError

LINE_END = r"\r\n|\r|\n"
CODE = r"^\s*\S*\d\S*\s*$"  # an id, a number or a date: one word with a digit
_CONVINCING = 3  # separators just where records would have them. An address has one or two by chance


class Style(NamedTuple):
    """How the records of a table are written."""

    separator: str
    is_tight: bool = True
    """Whether a separator with a space after it is the punctuation of prose."""
    starts_with_code: bool = False
    ends_filled: bool = False
    lines: int = 1
    """The number of lines in a usual record."""


def find_style(records: Sequence[Sequence[str]], separator: str) -> Style:
    """The way in which a table writes its cells, to judge by its first records."""
    later = [cell for row in records for cell in row[1:] if cell]
    lines = [len(re.split(LINE_END, "".join(row).strip())) for row in records]
    return Style(
        separator,
        separator in ",;" and 2 * sum(cell.startswith(" ") for cell in later) <= len(later),
        bool(records) and all(re.match(CODE, row[0]) for row in records),
        bool(records) and all(row[-1] for row in records),
        median_low(lines) if len(lines) > 1 else 1,
    )


def wrapped_columns(frame: pl.DataFrame) -> list[str]:
    """Those that have a cell of several lines."""
    return [column.name for column in frame.select(pl.all().str.contains(r"[\r\n]").any()) if column.item()]


def check_quotes(frame: pl.DataFrame, lines: pl.Series, width: int, style: Style | None, name: str) -> None:
    """Refuse a cell whose lines are like records of a table of this `width`. `lines` has the first line of each row."""
    if style is None:
        return
    rows = [
        row
        for position, column in enumerate(frame)
        if (row := _first_enclosing(column, position, frame.width - 1 - position, width, style)) is not None
    ]
    if rows:
        enclosed = sum(len(re.findall(LINE_END, cell or "")) for cell in frame.row(min(rows)))
        line = lines[min(rows)]
        raise InputError(
            f"{name}, line {line}: a quoted cell runs on to line {line + enclosed}, over lines that look like records. "
            "Remove the stray quotes. If it really is one value, put it on one line, or give the table as Parquet."
        )


def check_row_quotes(row: Sequence[str], line: int, width: int, style: Style | None, name: str) -> None:
    """`check_quotes` for one row, which may have any number of cells."""
    if re.search(LINE_END, "".join(row)):
        check_quotes(pl.DataFrame([row], orient="row"), pl.Series([line]), width, style, name)


def _first_enclosing(column: pl.Series, before: int, after: int, width: int, style: Style) -> int | None:
    """The first row whose cell would be records but for its quotes. So many cells are `before` and `after` it."""
    mark = pl.escape_regex(style.separator)
    text, place = pl.col("text"), pl.col("place")
    rows = column.str.contains(r"[\r\n]").arg_true()
    # Most addresses and notes have too few separators that could end a cell, and are spared the rest.
    if (fewest := min(_CONVINCING, 2 * (width - 1) - before - after)) > 0:
        telling = f"{mark}([^ ]|$)" if style.is_tight else mark
        rows = rows.filter(column.gather(rows).str.contains(f"(?s)({mark}.*){{{fewest}}}"))
        rows = rows.filter(column.gather(rows).str.contains(telling))
    if rows.is_empty():
        return None
    cells = pl.LazyFrame({"row": rows, "text": column.gather(rows).str.replace_all(LINE_END, "\n").str.split("\n")})
    lines = cells.with_columns(place=pl.int_ranges(text.list.len()), last=text.list.len() - 1).explode("text", "place")
    is_first, is_last, is_blank = place == 0, place == pl.col("last"), text.str.strip_chars() == ""
    if width == 1:  # any line is like a record, so only a table of such cells vouches for one
        lines, encloses = lines.filter(~is_blank), pl.len() > 3 * style.lines - 2
        return _least_row(lines, encloses)
    needed = width - 1 - is_first * before - is_last * after
    marks = text.str.count_matches(mark).cast(pl.Int64)
    tight = marks - text.str.count_matches(f"{mark} ") if style.is_tight else marks
    lines = lines.filter(is_first | is_last | ~is_blank).with_columns(
        fits=(tight == needed) | ((marks == needed) & (2 * tight >= marks)),
        inner=tight - text.str.ends_with(style.separator),  # the lines of an address often end in a comma
        starts_alike=~is_first & text.str.split(style.separator).list.first().str.contains(f"{CODE}|^$"),
    )
    fits = pl.col("fits")
    is_convincing = (fits * pl.col("inner")).sum() >= _CONVINCING
    encloses = fits.all() | (is_convincing & (fits.mean() >= 0.5))
    if style.ends_filled:  # then several lines with nothing but a last comma are not records
        encloses &= (pl.col("inner").sum() > 0) | (pl.len() == 2)
    if style.starts_with_code and before and before + after < width:
        encloses &= (fits & pl.col("starts_alike")).any()
    return _least_row(lines, encloses)


def _least_row(lines: pl.LazyFrame, encloses: pl.Expr) -> int | None:
    found = lines.group_by("row").agg(encloses=encloses).filter("encloses")
    row: int | None = found.select(pl.col("row").min()).collect().item()
    return row
