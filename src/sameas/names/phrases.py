"""Whole words and phrases found in folded text, all in one pass.

The text is fenced as `^first word and last$`, so that a plain string can say where in a value it must stand.
"""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from sameas.parse.masking import rewrite_where

Place = tuple[str, str]  # the characters before and after a phrase
FIRST: Place = ("^", " ")
INSIDE: Place = (" ", " ")
LAST: Place = (" ", "$")
ALONE: Place = ("^", "$")

# A phrase uses up the space that its neighbour needs, and a new phrase may form where one was replaced.
_MOST_PASSES = 4


class Rewrites(NamedTuple):
    """Fenced phrases, longest first, and what each becomes."""

    old: list[str]
    new: list[str]


def fence(folded: pl.Series) -> pl.Series:
    return "^" + folded + "$"


def unfence(fenced: pl.Series) -> pl.Series:
    return fenced.str.strip_chars("^$")


def rewrites(rules: Iterable[tuple[str, str, Place]]) -> Rewrites:
    """Rules of a phrase, its replacement and its place. An empty replacement removes the phrase."""
    table = {
        before + old + after: before + new + after if new else (before + after).strip() or " "
        for old, new, (before, after) in rules
    }
    longest_first = sorted(table, key=len, reverse=True)
    return Rewrites(longest_first, [table[old] for old in longest_first])


def rewrite_once(fenced: pl.Series, table: Rewrites) -> pl.Series:
    return fenced.str.replace_many(table.old, table.new, leftmost=True)


def rewrite(fenced: pl.Series, table: Rewrites, passes: int = _MOST_PASSES) -> pl.Series:
    """Apply the rules until nothing changes. Only the values that changed are looked at again.

    >>> rewrite(pl.Series(["^a b b c b$"]), rewrites([("b", "", INSIDE), ("a", "z", FIRST)])).to_list()
    ['^z c b$']
    """
    changed = rewrite_once(fenced, table)
    if passes == 1:
        return changed
    return rewrite_where(changed, changed != fenced, lambda some: rewrite(some, table, passes - 1))
