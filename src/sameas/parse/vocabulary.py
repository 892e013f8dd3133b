"""The word lists in `data/`.

A line is `meaning: spelling, spelling, ...`, and a meaning may take several lines. Spellings are stored already
folded, so that loading a list costs next to nothing. A list may go on in `NAME.SOURCE.txt`.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import polars as pl

DATA = Path(__file__).parent / "data"


@cache
def vocabulary(name: str) -> Mapping[str, str]:
    """The meaning of each spelling in a list.

    >>> vocabulary("months")["maaliskuu"]
    '3'
    """
    return {word: meaning for meaning, words in rules(name) for word in words}


def rules(name: str) -> list[tuple[str, list[str]]]:
    """The lines of a list in their order, each as what stands before the colon and the things after it."""
    return [rule for path in sorted(DATA.glob(f"{name}.*txt")) for rule in read_rules(path)]


def read_rules(path: Path) -> list[tuple[str, list[str]]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    parts = (line.partition(": ") for line in lines if line and not line.startswith("#"))
    return [(meaning, words.split(", ")) for meaning, _, words in parts]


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
