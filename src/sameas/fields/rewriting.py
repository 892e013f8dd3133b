"""A column's stop words and recoding, applied to its cells before they are cleaned."""

from collections.abc import Iterable

import polars as pl

from sameas.fields.plan import ColumnPlan
from sameas.parse.terms import SPACELESS

_SPACED_LETTER = rf"[\w&&[^{SPACELESS}]]"


def rewrite_cells(cells: pl.Series, column: ColumnPlan) -> pl.Series:
    """A value that is nothing but stop words keeps them. One that a recoding does not list is missing.

    >>> names = pl.Series(["Lake Airport", "Airports Inc", "AIRPORT", "株式会社東急"])
    >>> rewrite_cells(names, ColumnPlan("name", "text", stop_words=("airport", "株式会社"))).to_list()
    ['Lake', 'Airports Inc', 'AIRPORT', '東急']
    >>> rewrite_cells(pl.Series(["oregon ", "Mars"]), ColumnPlan("at", "place", recode={"Oregon": "OR"})).to_list()
    ['OR', None]
    """
    if not column.stop_words and not column.recode:
        return cells
    if column.separator and cells.dtype == pl.String:
        cells = cells.str.split(column.separator)
    value = pl.first() if cells.dtype == pl.String else pl.element()
    if column.stop_words:
        rest = value.str.replace_all(word_pattern(column.stop_words), " ").str.strip_chars()
        value = pl.when(rest.str.contains(r"\w")).then(rest).otherwise(value)
    if column.recode:
        old = as_code(pl.Series(list(column.recode)))
        codes = dict(zip(old, column.recode.values(), strict=True))
        value = as_code(value).replace_strict(codes, default=None, return_dtype=pl.String)
    return cells.to_frame().select(value).to_series() if cells.dtype == pl.String else cells.list.eval(value)


def as_code[Texts: (pl.Series, pl.Expr)](texts: Texts) -> Texts:
    """The form in which a recoding looks a value up. A spreadsheet may have made `1.0` of `1`."""
    return texts.str.strip_chars().str.to_lowercase().str.strip_suffix(".0")


def word_pattern(words: Iterable[str]) -> str:
    """A regular expression for any of the words, in any case. They must be whole, except in scripts without spaces."""
    each = pl.Series(sorted(words, key=len, reverse=True))
    ends = (each.str.contains(end).cast(pl.UInt8) for end in (f"^{_SPACED_LETTER}", f"{_SPACED_LETTER}$"))
    before, after = (pl.Series(["", r"\b"]).gather(end) for end in ends)
    return "(?i)" + "|".join(before + each.str.escape_regex() + after)
