"""Dates as intervals, compared at the precision that both sides have.

A date is the number YYYYMMDD, with 00 for a part that is not known. An interval is its first and its last date.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.date_cleaning import clean_dates, interval_ends
from sameas.fields.field import (
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Level,
    Scale,
    Signature,
    commoner_of,
    count_rows,
)
from sameas.fields.masks import joint_masks
from sameas.fields.plan import FieldPlan
from sameas.runtime.arrays import Array, Ints, ULongs
from sameas.runtime.codes import MISSING, scramble
from sameas.runtime.kernel import inlined, kernel, popcount
from sameas.runtime.ragged import Ragged, fetch_bags

(
    EQUAL,
    SAME_MONTH,
    DAY_FOR_MONTH,
    DIGITS_SWAPPED,
    ONE_DIGIT,
    EQUAL_YEARS,
    SAME_YEAR,
    ONE_PART,
    CLOSE,
    TWO_DIGITS,
    VAGUELY_CLOSE,
    VAGUELY_DIFFERENT,
    DIFFERENT,
) = range(13)

SCALE = Scale(
    {
        Level("exact", 0.74, 4e-5, 1.0, agrees=True): [EQUAL],
        Level("same month, day not known", 0.03, 4e-5, agrees=True, most_bits=10): [SAME_MONTH],
        Level("day and month swapped", 0.01, 2e-5, 0.8, "exact"): [DAY_FOR_MONTH],
        Level("two digits swapped", 0.01, 6e-5, 0.8, "exact"): [DIGITS_SWAPPED],
        Level("one digit", 0.04, 1e-3, 0.3, "exact"): [ONE_DIGIT],
        Level("same year, nothing else known", 0.03, 5e-4, 0.5, agrees=True): [EQUAL_YEARS],
        Level("within the same year or range", 0.04, 8e-4, most_bits=6.5): [SAME_YEAR],
        Level("one of day, month and year", 0.02, 3e-3, 0.0, "one digit"): [ONE_PART],
        Level("each part close", 0.01, 1e-3, 0.0, "exact"): [CLOSE],
        Level("two digits", 0.01, 0.015, 0.0, "one digit", conflicts=True): [TWO_DIGITS],
        Level("close, partly known", 0.01, 0.01, most_bits=2): [VAGUELY_CLOSE],
        Level("different", 0.05, 0.97, conflicts=True): [VAGUELY_DIFFERENT, DIFFERENT],
    }
)

VAGUE_SHARE = 0.1  # when more of the dates than this have no day, year and month are a search key too


class _Dictionary(NamedTuple):
    """Every array has an entry for each value."""

    first: Ints
    last: Ints
    digits: ULongs  # the first date with four bits to a digit
    rows: Ints


class Date(Field):
    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        return clean_dates(plan, cells, saved)

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        first, last = interval_ends(cleaned.dictionary)
        rows, self.cleaning = count_rows(cleaned, cleaned.bags.items, saved)
        self.plan, self._bags, self._total = plan, cleaned.bags, cleaned.total
        self._dictionary = _dictionary(first, last, rows)
        signature = Signature(partial(joint_masks, self._bags, _masks(first) | _masks(last)), 0.65)
        self.comparisons = (
            Comparison(
                plan.name, "date", "person", SCALE, cleaned.dictionary, self._bags.firsts(), self._bags, 2e4, signature
            ),
        )

    def keys(self) -> list[Keys]:
        records, values, first = self._bags.owners(), self._bags.items, self._dictionary.first
        year, month, day = first // 10000, first // 100 % 100, first % 100
        birthday = np.where(day > 0, np.minimum(month, day) * 100 + np.maximum(month, day), MISSING)
        vague, dates = self._total(f"dates of {self.plan.name}", [int(np.sum((day == 0).take(values))), len(values)])
        days_unknown = vague > VAGUE_SHARE * dates
        by_month = (
            [Keys(records, np.where(month > 0, year * 100 + month, MISSING).take(values), 0)] if days_unknown else []
        )
        return [
            Keys(
                records, np.where((day > 0).take(values), values, MISSING), 0, (self.comparisons[0].dictionary, values)
            ),
            *by_month,
            Keys(records, year.take(values), 0),
            Keys(records, birthday.take(values), 1),
        ]

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        _compare(self._bags, self._dictionary, left, right, into.levels[0], into.values[0])
        SCALE.grade(into.levels[0])


def date_levels(bags: Ragged, first: Ints, last: Ints, left: Ints, right: Ints) -> Array:
    """The level in SCALE of each pair of bags, whose items point into `first` and `last`."""
    levels = np.empty(len(left), np.int8)
    _compare(bags, _dictionary(first, last, np.zeros_like(first)), left, right, levels, np.empty_like(left))
    SCALE.grade(levels)
    return levels


def _dictionary(first: Ints, last: Ints, rows: Ints) -> _Dictionary:
    places = np.arange(8)[:, None]
    return _Dictionary(first, last, (first // 10**places % 10 << 4 * places).sum(0).astype(np.uint64), rows)


def _masks(dates: Ints) -> ULongs:
    """Two bits for each known part, in ranges of their own. A mistake in one part leaves the other four bits."""
    masks = np.zeros(len(dates), np.uint64)
    for part, offset, width in ((dates // 10000, 0, 26), (dates // 100 % 100, 26, 32), (dates % 100, 26, 32)):
        mixed = scramble(part)  # day and month share a range, so that swapping them changes nothing
        for bit in (mixed % np.uint64(width), (mixed >> np.uint64(32)) % np.uint64(width)):
            masks |= (part > 0).astype(np.uint64) << (bit + np.uint64(offset))
    return masks


@kernel
def _compare(bags: Ragged, dictionary: _Dictionary, left: Ints, right: Ints, outcomes: Array, values: Ints) -> None:
    """The closest likeness between any date of one record and any of the other."""
    for pair in range(len(left)):
        fetch_bags(bags, left, right, pair)
        best, value = MISSING, MISSING
        for i in range(bags.starts[left[pair]], bags.starts[left[pair] + 1]):
            for j in range(bags.starts[right[pair]], bags.starts[right[pair] + 1]):
                x, y = bags.items[i], bags.items[j]
                outcome = _likeness(dictionary, x, y)
                if best == MISSING or outcome < best:
                    best, value = outcome, commoner_of(x, dictionary.rows[x], y, dictionary.rows[y])[0]
        outcomes[pair], values[pair] = best, value


@inlined
def _likeness(dictionary: _Dictionary, x: int, y: int) -> int:
    a, b = dictionary.first[x], dictionary.first[y]
    a_year, a_month, a_day = a // 10000, a // 100 % 100, a % 100
    b_year, b_month, b_day = b // 10000, b // 100 % 100, b % 100
    if a != dictionary.last[x] or b != dictionary.last[y]:
        gap = max(a_year - dictionary.last[y] // 10000, b_year - dictionary.last[x] // 10000)
        return EQUAL_YEARS if x == y else SAME_YEAR if gap <= 0 else VAGUELY_CLOSE if gap == 1 else VAGUELY_DIFFERENT
    changed = np.int64(dictionary.digits[x] ^ dictionary.digits[y])
    if a_month == 0 or b_month == 0:
        if a_year == b_year:
            return EQUAL_YEARS if x == y else SAME_YEAR
        close = abs(a_year - b_year) == 1 or _digits(changed >> 16) == 1
        return VAGUELY_CLOSE if close else VAGUELY_DIFFERENT
    if a_day == 0 or b_day == 0:
        if a // 100 == b // 100:
            return SAME_MONTH
        close = (abs(a_year - b_year) == 1 and a_month == b_month) or (a_year == b_year and abs(a_month - b_month) == 1)
        return VAGUELY_CLOSE if close else VAGUELY_DIFFERENT
    if x == y:
        return EQUAL
    if a_year == b_year and a_month == b_day and a_day == b_month:
        return DAY_FOR_MONTH
    wrong = _digits(changed)
    if wrong == 1:
        return ONE_DIGIT
    a_digits, b_digits = np.int64(dictionary.digits[x]), np.int64(dictionary.digits[y])
    for shift in (0, 8, 16, 20, 24):
        p, q = a_digits >> shift & 0xFF, b_digits >> shift & 0xFF
        if wrong == 2 and p != q and p == (q >> 4 | (q & 0xF) << 4):
            return DIGITS_SWAPPED
    if (a_year != b_year) + (a_month != b_month) + (a_day != b_day) == 1:
        return ONE_PART
    if (
        (abs(a_year - b_year) <= 1 or _digits(changed >> 16) == 1)
        and abs(a_month - b_month) <= 1
        and abs(a_day - b_day) <= 3
    ):
        return CLOSE
    return TWO_DIGITS if wrong == 2 else DIFFERENT


@inlined
def _digits(changed: np.int64) -> int:
    """How many groups of four bits are not zero."""
    return popcount(np.uint64((changed | changed >> 1 | changed >> 2 | changed >> 3) & 0x11111111))
