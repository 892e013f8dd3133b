"""The wording of a date: times, qualifiers, ranges and month names are taken off, and up to three numbers remain."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.parse.folding import fold
from sameas.parse.masking import null_where, rewrite_where
from sameas.parse.vocabulary import vocabulary
from sameas.runtime.arrays import Bools, Longs

MONTH_NAME = -1  # the width of a number that was written as a name

_PLAIN = "^[0-9]{1,4}(?:[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{0,4})$"
_DOTTED = "^[^0-9]*[0-9]{1,2}\\. ?[0-9]{1,2}\\."
_TIME = (
    "(?:t|:|(?-u:\\b))[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\\.[0-9]+)?)?"
    "(?: ?[ap]\\.?m\\.?)?(?: ?(?:z|utc|gmt))?(?: ?\\+[0-9]{2}:?(?:[0-9]{2})?| ?-(?:0[0-9]|1[0-2]):?(?:[03]0)?)?"
)
_YEAR = "[0-9]{4}"
_ISO = "[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?"
_YEAR_LAST = "[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}"

# Each pattern with its replacement, applied in order to folded text.
_REWRITES = (
    (_TIME, " "),
    ("^([0-9]{8})(?:t[0-9]{4,6}z?|[0-9]{6})$", "${1}"),  # compact timestamps
    (f"^({_YEAR_LAST}) (?:klo )?[0-9]{{1,2}}(?:\\.[0-9]{{2}}){{1,2}}$", "${1}"),  # times written with stops
    ("^([0-9]+)\\.0$|^([0-9]{5})[. ][0-9]+$", "${1}${2}"),  # floats, and serials with a time of day
    ("\\?\\?|xx|(?-u:\\b)(?:dd|mm)(?-u:\\b)", "00"),
    ("^([0-9]{3})0s$", "${1}0 to ${1}9"),
    (f"^([a-z.~ ]*{_YEAR}|{_ISO}|{_YEAR_LAST})[-/]({_YEAR}|{_ISO}|{_YEAR_LAST})$", "${1} to ${2}"),
    (f"^([a-z ]*{_YEAR}) ({_YEAR}[a-z ]*)$", "${1} to ${2}"),
    (f"^(.*{_YEAR}.*?)(?: - |\\.\\.+)(.*{_YEAR}.*)$", "${1} to ${2}"),
)
_REDUCED = "[ ~]*(?:m?[0-9]{1,8}(?:[ ~]+|$)){1,3}"
_SHARED_YEAR = "^([ ~]*(?:[0-9]{1,2} +)?m[0-9]+) +\\| +((?:[0-9]{1,2} +)?m[0-9]+) +([0-9]{4})$"  # Aug to Sep 1977
_SHARED_MONTH = "^([ ~]*[0-9]{1,2}) +\\| +([0-9]{1,2}) +(m[0-9]+ +[0-9]{4})$"  # 1 to 15 Aug 1977
_LONGEST_DATE = 100  # characters: room for a range of two timestamps in words


class Numbers(NamedTuple):
    """The numbers in each of n dates, in the order written."""

    value: Longs  # (3, n)
    width: Longs  # (3, n): digits written, MONTH_NAME, or 0 for no number
    dotted: Bools  # (n,): written like 12.3.1975


class Wording(NamedTuple):
    """What n values say: their dates or the starts of their ranges, then the ends of those ranges."""

    numbers: Numbers  # n + len(ranges) dates
    ranges: Longs  # the rows that are ranges
    about: Bools  # (n,): qualified with "circa" or the like


def read_wording(values: pl.Series) -> Wording:
    """Split each value into numbers. One that is not understood has none.

    >>> wording = read_wording(pl.Series(["circa 12th of March, 1975"]))
    >>> wording.numbers.value[:, 0].tolist(), wording.about.tolist()
    ([12, 3, 1975], [True])
    """
    dotted = values.str.contains(_DOTTED).fill_null(False).to_numpy()
    text = rewrite_where(values, ~values.str.contains(_PLAIN), _reduce_words).fill_null("")
    about = text.str.contains("~", literal=True).to_numpy()
    ranges = text.str.contains("|", literal=True).arg_true().to_numpy().astype(np.int64)
    if len(ranges):
        halves = text.str.splitn("|", 2).struct.unnest()
        text = pl.concat([halves.to_series(0), halves.to_series(1).gather(ranges)])
        dotted = np.concatenate([dotted, dotted[ranges]])
    return Wording(_numbers(text, dotted), ranges, about)


def _reduce_words(values: pl.Series) -> pl.Series:
    """Numbers, `m3` for a month's name, `~` for "circa" and `|` within a range; null if there is any other word."""
    text = fold(null_where(values, values.str.len_chars() > _LONGEST_DATE), keep="-/.:+~?")
    rewritten = pl.first()
    for pattern, replacement in _REWRITES:
        rewritten = rewritten.str.replace_all(pattern, replacement)
    words = rewritten.str.extract_all("[0-9]+|[a-z]+|~").list.eval(pl.element().replace(_signs()))
    reduced = words.list.join(" ").str.replace(_SHARED_YEAR, "${1} ${3} | ${2} ${3}")
    text = text.to_frame().select(reduced.str.replace(_SHARED_MONTH, "${1} ${3} | ${2} ${3}")).to_series()
    return null_where(text, ~text.str.contains(f"^{_REDUCED}(?:\\|{_REDUCED})?$"))


@cache
def _signs() -> Mapping[str, str]:
    sign = {"about": "~", "range": "|", "nothing": ""}
    months = {name: f"m{number}" for name, number in vocabulary("months").items()}
    return {word: sign[meaning] for word, meaning in vocabulary("date_words").items()} | months


def _numbers(text: pl.Series, dotted: Bools) -> Numbers:
    words = text.str.extract_all("m?[0-9]+").to_frame("words")
    three = words.select(pl.col("words").list.get(place, null_on_oob=True).alias(str(place)) for place in range(3))
    word = pl.concat(three.get_columns())
    value = word.str.strip_prefix("m").cast(pl.Int64).fill_null(0).to_numpy()
    width = word.str.len_bytes().cast(pl.Int64).fill_null(0).to_numpy()
    named = word.str.starts_with("m").fill_null(False).to_numpy()
    return Numbers(value.reshape(3, -1), np.where(named, MONTH_NAME, width).reshape(3, -1), dotted)
