"""The EU's consolidated financial sanctions list, as CSV with a row for each name, date, address or document."""

import re

import polars as pl

from sameas.errors import InputError
from sameas.files.lists.columns import Columns, check_day_first
from sameas.files.lists.parties import Statements, joined, keyword

_KINDS = {"p": "person", "person": "person", "e": "organisation", "enterprise": "organisation", "vessel": "vessel"}


def check_version(start: str, name: str) -> None:
    """Refuse a text that starts like version 1.0, before its repeated headers are taken for damage."""
    if re.match(r"(?i).*\bEntity_logical_id\b.*\bNaal_wholename\b", start):
        raise InputError(
            f"{name} is the EU's list in its older layout, CSV 1.0, which cannot be read. "
            "Download the file named CSV 1.1 from the same page."
        )


def read_eu(column: Columns) -> Statements | None:
    """The list's statements, or None for another table."""
    if not column.has("Entity_LogicalId", "NameAlias_WholeName"):
        return None
    stated = pl.coalesce(column("Entity_SubjectType_ClassificationCode"), column("Entity_SubjectType"))
    kind = keyword(stated).replace_strict(_KINDS, default=None, return_dtype=pl.String)
    street = (column(f"Address_{part}") for part in ("Street", "PoBox", "Place", "ZipCode", "City", "Region"))
    born = (column(f"BirthDate_{part}") for part in ("Place", "City", "Region"))
    names = _names(column, kind == "person")
    is_weak = column("NameAlias_Remark").str.contains(r"(?i)\blow[\s-]*quality").fill_null(False)
    rows = column.frame.select(
        id=column("Entity_LogicalId"),
        kind=kind,
        names=pl.when(~is_weak).then(names),
        weak_names=pl.when(is_weak).then(names),
        birth_dates=_birth_date(column),
        birth_places=joined(*born, _country(column, "BirthDate")),
        countries=pl.concat_list(
            _country(column, "Citizenship"), pl.when(kind != "person").then(_country(column, "Address"))
        ),
        sex=column("NameAlias_Gender"),
        identifiers=column("Identification_Number"),
        addresses=joined(*street, _country(column, "Address")),
        programmes=column("Entity_Regulation_Programme"),
    )
    check_day_first(rows["birth_dates"], column.name, published_so=False)
    return Statements("EU CSV", [rows], edition=column.latest_day("fileGenerationDate"))


def _names(column: Columns, is_person: pl.Expr) -> pl.Expr:
    """The name from its parts, and the whole name unless it says the same."""
    whole, last = column("NameAlias_WholeName"), column("NameAlias_LastName")
    given = joined(column("NameAlias_FirstName"), column("NameAlias_MiddleName"), separator=" ")
    has_parts = is_person & last.is_not_null() & given.is_not_null()
    parts = pl.when(has_parts | whole.is_null()).then(joined(last, given))
    return pl.concat_list(parts, pl.when(_words(whole).ne_missing(_words(parts))).then(whole))


def _words(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.extract_all(r"\w+").list.sort()


def _birth_date(column: Columns) -> pl.Expr:
    year, month, day = (column(f"BirthDate_{part}").str.strip_suffix(".0") for part in ("Year", "Month", "Day"))
    start, end = column("BirthDate_YearRangeFrom"), column("BirthDate_YearRangeTo")
    month, day = month.str.zfill(2), day.str.zfill(2)
    date = pl.coalesce(
        year + "-" + month + "-" + day,
        column("BirthDate_BirthDate"),
        year + "-" + month,
        start + " to " + end,
        year,
        "after " + start,
        "before " + end,
    )
    date = pl.when(column("BirthDate_Circa").str.contains("(?i)^(yes|true)$")).then("circa " + date).otherwise(date)
    # The list calls both the lunar and the Persian calendar Islamic, and their years are four decades apart.
    is_islamic = column("BirthDate_CalendarType").str.contains("(?i)islamic") & date.str.contains(r"\b1[34]\d\d\b")
    return pl.when(is_islamic).then(date + " (Islamic calendar)").otherwise(date)


def _country(column: Columns, group: str) -> pl.Expr:
    country = pl.coalesce(column(f"{group}_CountryDescription"), column(f"{group}_CountryIso2Code"))
    return pl.when(~country.str.contains("(?i)^(unknown|0+)$")).then(country)
