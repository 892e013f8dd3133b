"""Published lists that are one table with known headers, and the damage that they come to."""

import re
from datetime import date

import polars as pl

from sameas.errors import InputError
from sameas.files.lists.editions import edition_date
from sameas.files.lists.parties import DOWNLOAD_AGAIN
from sameas.files.tables import Table

MOST_DAYS = 20  # distinct texts that are read for the date of an edition


class Columns:
    """A table's columns by header, whatever its letter case, spaces and punctuation."""

    def __init__(self, table: Table) -> None:
        self.frame, self.name = table.frame, table.name
        self._headers = {_plain(header): header for header in reversed(table.frame.columns)}

    def has(self, *headers: str) -> bool:
        return all(_plain(header) in self._headers for header in headers)

    def __call__(self, *headers: str) -> pl.Expr:
        """The first of these columns that is there, as trimmed text, or nulls. A list becomes a row of CSV."""
        header = next((self._headers[_plain(header)] for header in headers if self.has(header)), None)
        if header is None:
            return pl.repeat(None, pl.len(), dtype=pl.String)
        cell = pl.col(header)
        if self.frame.schema[header] == pl.List:
            cell = cell.list.eval('"' + pl.element().str.replace_all('"', '""') + '"').list.join(";")
        return cell.str.strip_chars().replace("", None)

    def latest_day(self, header: str) -> date | None:
        texts = self.frame.select(self(header).unique()).to_series()
        return max(filter(None, map(edition_date, texts.drop_nulls().top_k(MOST_DAYS))), default=None)


def check_last_cell(table: Table) -> None:
    """For a file with no last line end: refuse a last cell that is shorter than all of those above it."""
    column = table.frame.to_series(-1)
    if column.dtype == pl.String and len(column) > 1:
        lengths = column.str.len_chars().fill_null(0)
        if (lengths.head(-1) > lengths[-1]).all():
            raise InputError(f"{table.name} is cut short in its last row. {DOWNLOAD_AGAIN}")


def check_day_first(dates: pl.Series, name: str, *, published_so: bool) -> None:
    """Refuse birth dates that a spreadsheet has turned into numbers, or has or may have put month first."""
    dates = dates.explode() if dates.dtype == pl.List else dates
    parts = dates.str.extract_groups(r"^(\d\d?)[/-](\d\d?)[/-]\d{2,4}\b").struct.unnest().cast(pl.Int32, strict=False)
    first, second = parts.get_columns()
    doubtful = dates.filter(second > 12 if published_so else second.is_not_null())
    serials = dates.filter(dates.str.contains(r"^\d{5}(\.\d+)?$"))
    if len(serials) or (len(doubtful) and (second > 12).sum() >= (first > 12).sum()):
        raise InputError(
            f"{name} has birth dates such as {pl.concat([serials, doubtful])[0][:40]!r}, which its publisher does not "
            f"write. A spreadsheet may have changed them, or swapped day and month. {DOWNLOAD_AGAIN}"
        )


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())
