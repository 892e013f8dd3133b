"""The word lists in `data/`.

A line is `meaning: spelling, spelling, ...`, and a meaning may take several lines. Spellings are stored already
folded, so that loading a list costs next to nothing.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import polars as pl


@cache
def vocabulary(name: str) -> Mapping[str, str]:
    """The meaning of each spelling in a list.

    >>> vocabulary("months")["maaliskuu"]
    '3'
    """
    meanings = {}
    for line in (Path(__file__).parent / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            meaning, _, words = line.partition(": ")
            meanings.update(dict.fromkeys(words.split(", "), meaning))
    return meanings


def spellings(name: str, *meanings: str) -> list[str]:
    """The spellings in a list that have one of these meanings.

    >>> "circa" in spellings("date_words", "about")
    True
    """
    return [word for word, meaning in vocabulary(name).items() if meaning in meanings]


def look_up(words: pl.Series, meanings: Mapping[str, str]) -> pl.Series:
    """The meaning of each word, or null.

    >>> look_up(pl.Series(["mars", "venus"]), vocabulary("months")).to_list()
    ['3', None]
    """
    old = pl.Series(list(meanings), dtype=pl.String)
    new = pl.Series(list(meanings.values()), dtype=pl.String)
    return words.replace_strict(old, new, default=None, return_dtype=pl.String)
