"""Conditions applied to pairs of values, and the first of a list of them that a pair of records meets."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.spelled import COMPARED_LENGTH
from sameas.methods.explicit.subjects import NUMBER, Values, cross
from sameas.runtime.arrays import Array, Bools, Floats, Ints
from sameas.runtime.codes import MISSING, encode, run_starts
from sameas.settings.conditions import KEYS, Condition, Gap, Precision
from sameas.strings import phonetic
from sameas.strings.pairs import MEASURES, compare_at
from sameas.strings.texts import pack

type Comparator = Callable[[Ints, Ints], Array]  # from pairs of value codes to scores, or to yes and no

_OF_DATES = ("year", "month", "days_apart", "months_apart", "years_apart", *get_args(Precision))
_SOUNDS = ("soundex", "metaphone", "nysiis")
_ROUNDING = 1e-9  # so that a value on a threshold counts, whichever way its last bit fell


class ComparisonLevels:
    """The levels of one comparison. The level after the last condition takes all other pairs."""

    def __init__(self, values: Values, conditions: Sequence[Condition]) -> None:
        self.values, self._conditions = values, conditions
        ways = {(condition.by, condition.length): condition for condition in conditions}
        self._comparators = {way: _make_comparator(values, condition) for way, condition in ways.items()}

    def assign(self, left: Ints, right: Ints) -> tuple[Array, Ints]:
        """Each pair's level, MISSING if a side has no value, and the left value that reached it."""
        agreed, several = self.values.firsts[left], self.values.several
        levels = self._levels(agreed, self.values.firsts[right])
        if several is not None:
            again = np.flatnonzero((several[left] | several[right]) & (levels != MISSING))
            pair, a, b = cross(self.values.bags, left[again], right[again])
            reached = self._levels(a, b)
            best = np.lexsort((reached, pair))[run_starts(pair)]
            levels[again], agreed[again] = reached[best], a[best]
        return levels, agreed

    def _levels(self, a: Ints, b: Ints) -> Array:
        known = (a | b) >= 0
        a, b = a[known], b[known]
        reached, levels = np.full(len(a), len(self._conditions), np.int8), np.full(len(known), MISSING, np.int8)
        # Once for all the thresholds on each.
        readings = {way: comparator(a, b) for way, comparator in self._comparators.items()}
        for level, condition in reversed(list(enumerate(self._conditions))):
            reached[_meets(condition, readings[condition.by, condition.length])] = level
        levels[known] = reached
        return levels


def _meets(condition: Condition, readings: Array) -> Bools:
    if condition.at_least is not None:
        return readings >= condition.at_least * (1 - _ROUNDING)
    return readings if condition.at_most is None else readings <= condition.at_most * (1 + _ROUNDING)


def key_texts(values: Values, condition: Condition) -> pl.Series:
    """For each value, what must be equal for a condition among KEYS to hold. Null where it cannot."""
    _check_kind(values, condition)
    texts = values.dictionary
    if condition.by in _SOUNDS:
        codes: pl.Series = getattr(phonetic, condition.by)(texts.str.replace_all("[^a-z]+", "").replace("", None))
        return codes.replace("", None)
    if condition.length is not None:
        return texts.str.head(condition.length) if condition.by == "prefix" else texts.str.tail(condition.length)
    return texts if condition.by == "exact" else _period(texts, condition.by)


def _check_kind(values: Values, condition: Condition) -> None:
    (field, part), by = values.subject, condition.by
    if by in _OF_DATES and field.kind != "date":
        raise InputError(f"{by} compares dates, but {field.name!r} is read as {field.kind}. Change `by`, or its role.")
    if by.endswith("difference") and field.kind != "age" and part != NUMBER:
        advice = "Use days_apart or years_apart." if field.kind == "date" else f'State on = "{field.name}.{NUMBER}".'
        raise InputError(f"{by} compares numbers, but {field.name!r} is read as {field.kind}. {advice}")
    if by in _SOUNDS and (field.kind in ("date", "age", "phone") or part == NUMBER):
        raise InputError(f"{by} codes letters, and {field.name!r} holds none. Change `by`.")


def _make_comparator(values: Values, condition: Condition) -> Comparator:
    _check_kind(values, condition)
    if condition.by == "exact":
        return np.equal
    if condition.by in KEYS:
        return _same(key_texts(values, condition))
    if condition.by in MEASURES:
        return _likeness(values.dictionary, condition.by)
    if condition.by in get_args(Gap):
        return _gap(values.dictionary, condition.by)
    return _at_coarser_precision(values.dictionary, condition.by)


def _same(keys: pl.Series) -> Comparator:
    codes = encode(keys)[0]
    others = np.where(codes == MISSING, MISSING - 1, codes)  # so that two missing keys differ
    return lambda a, b: np.equal(codes[a], others[b])


def _likeness(dictionary: pl.Series, by: str) -> Comparator:
    texts, (measure, q) = pack(dictionary.str.head(COMPARED_LENGTH)), MEASURES[by]
    return lambda a, b: compare_at(measure, texts, a, b, q)


def _gap(dictionary: pl.Series, by: str) -> Comparator:
    positions = _positions(dictionary, by)

    def comparator(a: Ints, b: Ints) -> Floats:
        x, y = positions[a], positions[b]
        gaps: Floats = np.abs(x - y)
        if by == "relative_difference":
            np.divide(gaps, np.maximum(np.abs(x), np.abs(y)), out=gaps, where=gaps > 0)
        return gaps

    return comparator


def _positions(texts: pl.Series, by: str) -> Floats:
    """Each value as a number in the unit of the gap. NaN for a date that is not known so finely."""
    if by == "days_apart":
        texts = texts.str.to_date("%Y-%m-%d", strict=False).to_physical()
    elif by == "months_apart":
        months = _period(texts, "month")
        texts = 12 * months.str.head(4).cast(pl.Int32) + months.str.tail(2).cast(pl.Int32)
    elif by == "years_apart":
        texts = _period(texts, "year")
    return texts.cast(pl.Float64).fill_null(np.nan).to_numpy()


def _ends(dates: pl.Series) -> tuple[pl.Series, pl.Series]:
    return dates.str.extract("^([^/]+)"), dates.str.extract("([^/]+)$")


def _period(dates: pl.Series, unit: str) -> pl.Series:
    """The year or the month in which each date is known to lie."""
    first, last = (end.str.extract(r"^(\d{4})" if unit == "year" else r"^(\d{4}-\d\d)") for end in _ends(dates))
    return first.set((first != last).fill_null(True), None)


def _at_coarser_precision(dates: pl.Series, by: str) -> Comparator:
    if by == "compatible":
        first, last = (
            end.str.replace_all("-", "").str.pad_end(8, digit).cast(pl.Int32).to_numpy()
            for end, digit in zip(_ends(dates), "09", strict=True)
        )
        return lambda a, b: (first[a] <= last[b]) & (first[b] <= last[a])
    periods = _period(dates, by.removesuffix("_only"))
    same, bare = _same(periods), (periods == dates).fill_null(False).to_numpy()
    return lambda a, b: same(a, b) & (bare[a] | bare[b])
