"""String comparators for two strings, two columns row by row, or a column and a string.

Two strings give a Python number, and a column on either side gives a Polars Series. A missing value gives a missing
result. Characters are compared as they are: no change of case and no Unicode normalisation.
"""

import sys
from typing import Any

import numpy as np

from sameas.errors import InputError
from sameas.strings.operands import Operand
from sameas.strings.pairs import Measure, compare

# A number, a Series or None, as the operands decide. Overloads cannot say which: a string is a sequence of strings too.
Scores = Any


def jaro(a: Operand, b: Operand) -> Scores:
    """Jaro similarity, from 0 to 1: shared characters at about the same place, less those out of order.

    >>> round(jaro("MARTHA", "MARHTA"), 3)
    0.944
    >>> jaro(["Ann", "Eve", None], "Ann").to_list()
    [1.0, 0.0, None]
    """
    return compare(Measure.JARO, a, b)


def jaro_winkler(a: Operand, b: Operand) -> Scores:
    """Jaro-Winkler similarity, from 0 to 1: a Jaro similarity above 0.7 is raised for a common prefix of up to four.

    >>> round(jaro_winkler("MARTHA", "MARHTA"), 3)
    0.961
    """
    return compare(Measure.JARO_WINKLER, a, b)


def levenshtein(a: Operand, b: Operand) -> Scores:
    """The fewest insertions, deletions and substitutions that turn `a` into `b`.

    >>> levenshtein("Müller", "Muller")
    1
    >>> levenshtein(["Jon", "Sean"], ["John", "Susan"]).to_list()
    [1, 2]
    """
    return compare(Measure.LEVENSHTEIN, a, b)


def damerau_levenshtein(a: Operand, b: Operand, *, restricted: bool = False) -> Scores:
    """Levenshtein distance in which a swap of two neighbours is one edit.

    The default is the unrestricted distance, which is a metric. `restricted=True` gives optimal string alignment,
    which is faster and never edits between two swapped characters.

    >>> damerau_levenshtein("MARTHA", "MARHTA")
    1
    >>> damerau_levenshtein("CA", "ABC"), damerau_levenshtein("CA", "ABC", restricted=True)
    (2, 3)
    """
    return compare(Measure.OSA if restricted else Measure.DAMERAU, a, b)


def edit_similarity(a: Operand, b: Operand) -> Scores:
    """One minus the Levenshtein distance over the longer length, from 0 to 1.

    >>> edit_similarity("JON", "JOHN")
    0.75
    """
    return compare(Measure.EDIT_SIMILARITY, a, b)


def qgram(a: Operand, b: Operand, *, q: int = 3) -> Scores:
    """The runs of `q` characters that the strings share, over the mean number that they have (Dice), from 0 to 1.

    There is no padding: a string shorter than `q` scores 1 against itself and 0 against anything else.

    >>> qgram("MASSEY", "MASSIE", q=3)
    0.5
    """
    if isinstance(q, bool) or not isinstance(q, int | np.integer) or q < 1:
        raise InputError(f"`q` is {q!r}. Give a whole number of characters, 1 or more.")
    return compare(Measure.QGRAM, a, b, min(int(q), sys.maxsize))


def bigram(a: Operand, b: Operand) -> Scores:
    """`qgram` with `q=2`.

    >>> bigram("MASSEY", "MASSIE")
    0.6
    """
    return qgram(a, b, q=2)
