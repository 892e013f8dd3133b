"""The UK Sanctions List, and OFSI's consolidated list before it, as CSV with many rows a party."""

import re
from datetime import date

import polars as pl

from sameas.errors import InputError
from sameas.files.lists.columns import Columns, check_day_first
from sameas.files.lists.editions import edition_date
from sameas.files.lists.numbers import numbers_in
from sameas.files.lists.parties import DOWNLOAD_AGAIN, Statements, joined, keyword

_KINDS = {"individual": "person", "entity": "organisation", "ship": "vessel"}
_NUMBERS = (
    ("Passport number",),
    ("National Identifier number", "National Identification Number", "NI Number"),
    ("Business registration number (s)",),
    ("IMO number",),
)
_RETIRED = (
    " is OFSI's consolidated list, which was retired on 28 January 2026 and lacks every later designation. "
    "Screen against the UK Sanctions List instead."
)


def read_uk(column: Columns) -> Statements | None:
    """The list's statements, or None for another table."""
    if (
        column.frame.height <= 1
        and re.match("Report Date:|Last Updated:?$", column.frame.columns[0])
        and not column.has("Name 6")
    ):
        raise InputError(f"{column.name} is the UK list, cut short in its header. {DOWNLOAD_AGAIN}")
    if not (column.has("Name 6", "Name 1") and (column.has("Unique ID") or column.has("Group ID"))):
        return None
    reference = column("Unique ID", "Group ID")
    stated = keyword(column("Designation Type", "Group Type"))
    kind = stated.replace_strict(_KINDS, default=None, return_dtype=pl.String)
    given = joined(*(column(f"Name {number}") for number in range(1, 6)), separator=" ")
    name = (
        pl.when(kind.is_null() | (kind == "person"))
        .then(joined(column("Name 6"), given))
        .otherwise(joined(given, column("Name 6"), separator=" "))
    )
    names = pl.concat_list(name, _several(column("Name non-latin script")))
    is_primary = column("Name type", "Alias Type").str.contains("(?i)^primary name$").fill_null(False)
    is_weak = column("Alias strength", "Alias Quality").str.contains("(?i)low|weak").fill_null(False) & ~is_primary
    country = column("Address Country", "Country")
    lines = (column(f"Address Line {number}", f"Address {number}") for number in range(1, 7))
    rows = column.frame.select(
        id=reference,
        kind=kind,
        names=pl.when(~is_weak).then(names),
        weak_names=pl.when(is_weak).then(names),
        birth_dates=_several(column("D.O.B")),
        birth_places=joined(column("Town of birth"), column("Country of birth")),
        countries=pl.concat_list(
            _several(column("Nationality(/ies)", "Nationality")).list.eval(pl.element().str.strip_chars_end(". ")),
            pl.when(kind != "person").then(country),
            column("Current believed flag of ship"),
        ),
        sex=column("Gender"),
        identifiers=pl.concat_list(numbers_in(column(*headers)) for headers in _NUMBERS),
        addresses=joined(*lines, column("Address Postal Code", "Post/Zip Code"), country),
        programmes=column("Regime Name", "Regime"),
    )
    check_day_first(rows["birth_dates"], column.name, published_so=True)
    primary = column.frame.select(id=reference, names=pl.when(is_primary).then(name))
    return Statements("UK CSV", [primary, rows], [] if column.has("Unique ID") else [column.name + _RETIRED])


def report_date(start: str) -> date | None:
    """The date in the line above the header, in a text that starts so."""
    line = re.search(r'(?m)^\W*(?:Report Date|Last Updated)[ \t:,;"|]*([^,;"|\t\r\n]*)', start)
    return edition_date(line[1]) if line else None


def _several(cell: pl.Expr) -> pl.Expr:
    """The values of a cell such as "(1) Chad (2) Mali"."""
    return cell.fill_null("").str.replace_all(r"(?:^|\s)\(\d\d?\)\s*", "|").str.split("|")
