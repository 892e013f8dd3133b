"""Dates as intervals of YYYYMMDD numbers, in which 00 is a part that is not known; and months and ages alone."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.parse.date_digits import split_digits
from sameas.parse.date_text import MONTH_NAME, Numbers, read_wording
from sameas.parse.folding import fold
from sameas.parse.masking import rewrite_where
from sameas.parse.vocabulary import look_up, vocabulary
from sameas.runtime.arrays import Bools, Longs
from sameas.settings.options import DateOrder

# The latest year that two digits can mean. It is fixed, and not read from the clock, so that results never change.
LATEST_SHORT_YEAR = 2026

_FIRST_YEAR, _LAST_YEAR = 1000, 2199  # a year outside these is a slip of the finger
_NO_YEAR = (0, 1, 9999)  # what databases store for "no date"
_DAYS_IN_MONTH = np.array([31, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])  # month 0 is not known

_TYPO_RATIO = 8  # an order needs this many dates for it to each one against; a mixed column has about one
_DECISIVE_SHARE = 0.05  # six real dates in ten show their order, so under one in twenty is typos and not evidence

_PLACES: dict[DateOrder, list[int]] = {  # where the year, the month and the day stand
    "day-first": [2, 1, 0],
    "month-first": [2, 0, 1],
    "year-first": [0, 1, 2],
}
_PER_YEAR = {"years": 1, "months": 12, "weeks": 52, "days": 365}


class OrderEvidence(NamedTuple):
    """What a column's own values say about the order of day, month and year."""

    order: DateOrder | None  # None when the values do not settle it
    ambiguous: bool  # some value needs an order, and none is settled


def parse_dates(values: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    """The `first` and `last` date that each value may mean, and whether it is `valid`.

    An impossible date keeps its digits, to be compared as a typo, but is not valid. A null, a placeholder or a value
    that is not understood has no dates and is not valid either.

    `order` is for dates that do not begin with a four-digit year or name their month. Without one, each is read
    in the first way that is possible of day first, month first and year first.

    >>> parse_dates(pl.Series(["12.3.1975", "March 1975", "circa 1951", "1975-02-30", "soon"]), None).rows()
    ... # doctest: +NORMALIZE_WHITESPACE
    [(19750312, 19750312, True), (19750300, 19750300, True), (19500000, 19520000, True),
     (19750230, 19750230, False), (None, None, False)]
    """
    wording = read_wording(values)
    dates, valid = _assemble(split_digits(wording.numbers), order)
    count, ranges = len(values), wording.ranges
    first, last = dates[:count].copy(), dates[:count].copy()
    first[ranges] = np.minimum(dates[ranges], dates[count:])
    last[ranges] = np.maximum(dates[ranges], dates[count:])
    valid[ranges] &= valid[count:]

    understood = first > 0
    first = np.where(wording.about, (first // 10_000 - 1) * 10_000, first)
    last = np.where(wording.about, (last // 10_000 + 1) * 10_000, last)
    unknown = np.flatnonzero(~understood)
    return pl.DataFrame(
        [
            pl.Series("first", first.astype(np.int32)).scatter(unknown, None),
            pl.Series("last", last.astype(np.int32)).scatter(unknown, None),
            pl.Series("valid", valid[:count]),
        ]
    )


def date_order(values: pl.Series) -> OrderEvidence:
    """The order that a column's dates are written in, allowing for a few typos.

    Dates with stops are day first by custom, so they are not ambiguous unless they contradict each other.

    >>> date_order(pl.Series(["03/04/1975", "03/25/1975"]))
    OrderEvidence(order='month-first', ambiguous=False)
    >>> date_order(pl.Series(["03/04/1975"])), date_order(pl.Series(["1975-03-04"]))
    (OrderEvidence(order=None, ambiguous=True), OrderEvidence(order=None, ambiguous=False))
    """
    numbers = split_digits(read_wording(values).numbers)
    fits = {order: _fits(numbers, order) & _needs_order(numbers) for order in _PLACES}
    best = max(fits, key=lambda order: fits[order].sum())
    readings = {order: _join(*_in_order(numbers, order)) for order in _PLACES}
    settled, ambiguous = bool(fits[best].any()), False
    for rival in _PLACES.keys() - {best}:
        in_favour, against = (fits[best] & ~fits[rival]).sum(), (fits[rival] & ~fits[best]).sum()
        either = fits[best] & fits[rival] & (readings[best] != readings[rival])
        if against * _TYPO_RATIO > in_favour:
            return OrderEvidence(None, True)
        if in_favour <= _DECISIVE_SHARE * either.sum():
            settled = False
            ambiguous |= bool((either & ~numbers.dotted).any())
    return OrderEvidence(best if settled else None, ambiguous)


def parse_month(values: pl.Series) -> pl.Series:
    """Months as 1 to 12, from numbers or names; otherwise null.

    >>> parse_month(pl.Series(["03", "3.0", "Mar.", "maaliskuu", "13"])).to_list()
    [3, 3, 3, 3, None]
    """
    numbers = {form.format(month): str(month) for month in range(1, 13) for form in ("{}", "{:02}", "{} 0")}
    words = fold(values, keep="-")
    return look_up(words, {**vocabulary("months"), **numbers}).cast(pl.Int32)


def parse_number(values: pl.Series) -> pl.Series:
    """Ages, years and days as whole numbers; otherwise null. An age in smaller units is given in completed years.

    >>> parse_number(pl.Series(["42", "42.0", "42 years", "6 months", "-1", "many"])).to_list()
    [42, 42, 42, 0, None, None]
    """
    return rewrite_where(values, ~values.str.contains("^[0-9]+$"), _whole_number).cast(pl.Int32, strict=False)


def _whole_number(values: pl.Series) -> pl.Series:
    text = fold(values, keep="-.,<>+").str.replace("^aged? ", "")
    parts = text.str.extract_groups("^([0-9]{1,9})(?:[.,][0-9]{1,2}|\\.[0-9]*)?[ -]?([a-z]*)([a-z0-9 .,-]*)$")
    number, unit, rest = parts.struct.unnest().get_columns()
    units = {word: str(_PER_YEAR[meaning]) for word, meaning in vocabulary("age_units").items()}
    per_year = look_up(unit.zip_with(unit != "", unit + rest), {**units, "": "1"})
    return (number.cast(pl.Int64) // per_year.cast(pl.Int64)).cast(pl.String)


def _assemble(numbers: Numbers, order: DateOrder | None) -> tuple[Longs, Bools]:
    """Each date as YYYYMMDD, or 0 where its numbers make none, and whether the calendar has it."""
    value, width, _ = numbers
    named = width == MONTH_NAME
    short = (width == 1) | (width == 2)
    part, absent, long_year = short | named, width == 0, width == 4
    one_month = named.sum(axis=0) <= 1
    could_be_year = long_year | (width == 2)
    nothing = np.zeros_like(value[0])

    short_year_first = (width[0] == 2) & (width[2] != 4) & ((value[0] > 31) | (order == "year-first"))
    day_month_year = np.array(_in_order(numbers, "day-first"))
    month_day_year = np.array(_in_order(numbers, "month-first"))
    year_month_day = np.array(_in_order(numbers, "year-first"))
    by_order = _needs_order(numbers)
    shapes = [
        (by_order & _is_read(numbers, "year-first", order), year_month_day),
        (by_order & _is_read(numbers, "month-first", order), month_day_year),
        (by_order, day_month_year),
        (long_year[0] & part[1] & (short[2] | absent[2]), year_month_day),
        (long_year[0] & absent[1] & (value[0] >= _FIRST_YEAR) & (value[0] <= _LAST_YEAR), year_month_day),
        (short_year_first & part[1] & short[2], year_month_day),
        (short[0] & named[1] & could_be_year[2], day_month_year),
        (named[0] & short[1] & could_be_year[2], month_day_year),
        (
            absent[2] & ((part[0] & long_year[1]) | (named[0] & (width[1] == 2) & (value[1] > 31))),
            np.array([_full_year(value[1], width[1]), value[0], nothing]),
        ),
    ]
    year, month, day = np.select([shape & one_month for shape, _ in shapes], [parts for _, parts in shapes])

    leap_day = (month == 2) & (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    valid = (year >= _FIRST_YEAR) & (year <= _LAST_YEAR) & (month <= 12)
    valid &= day <= _DAYS_IN_MONTH[np.minimum(month, 12)] + leap_day
    filler = np.isin(year, _NO_YEAR) | (~long_year.any(axis=0) & ((value == 0) | (value == 99)).all(axis=0))
    return np.where(filler, 0, _join(year, month, day)), valid & ~filler


def _needs_order(numbers: Numbers) -> Bools:
    """Which dates are three numbers, the first of them not plainly a year."""
    width = numbers.width
    short = (width == 1) | (width == 2)
    return np.asarray(short[0] & short[1] & ((width[2] == 2) | (width[2] == 4)))


def _is_read(numbers: Numbers, order: DateOrder, stated: DateOrder | None) -> Bools:
    """Which dates are read in this order and not day first."""
    can_start_with_year = numbers.width[2] != 4
    if stated is None:
        return np.asarray(_fits(numbers, order) & ~_fits(numbers, "day-first"))
    if stated == "year-first":
        return np.asarray(can_start_with_year if order == stated else _is_read(numbers, order, None))
    return np.full(len(can_start_with_year), order == stated)


def _fits(numbers: Numbers, order: DateOrder) -> Bools:
    """Which dates have a possible month and day when read in this order."""
    year, month, day = _PLACES[order]
    value, width, _ = numbers
    return np.asarray((width[year] >= 2) & (value[month] <= 12) & (value[day] <= 31) & (width[day] <= 2))


def _in_order(numbers: Numbers, order: DateOrder) -> tuple[Longs, Longs, Longs]:
    year, month, day = _PLACES[order]
    return _full_year(numbers.value[year], numbers.width[year]), numbers.value[month], numbers.value[day]


def _full_year(year: Longs, width: Longs) -> Longs:
    return np.where(width == 2, LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - year) % 100, year)


def _join(year: Longs, month: Longs, day: Longs) -> Longs:
    return year * 10_000 + month * 100 + day
