"""Codes for how a name sounds in English, from jellyfish, for a string or a column.

A string gives a string and a column gives a Polars Series. A missing value stays missing. The codes are made for one
word in the Latin alphabet: transliterate other scripts first.
"""

from typing import Any

import polars as pl
lazy import jellyfish

from sameas.strings.operands import Operand, checked

Codes = Any  # a string, a Series or None, as the operand decides


def soundex(names: Operand) -> Codes:
    """American Soundex: the first letter and three digits.

    >>> soundex("Robert")
    'R163'
    >>> soundex(["Smith", "Smyth", None]).to_list()
    ['S530', 'S530', None]
    """
    return _encode("soundex", names)


def metaphone(names: Operand) -> Codes:
    """The original Metaphone, which also reads the first letter by its sound.

    >>> metaphone("Philip"), metaphone("Filip")
    ('FLP', 'FLP')
    """
    return _encode("metaphone", names)


def nysiis(names: Operand) -> Codes:
    """The New York State Identification and Intelligence System code, which keeps the places of vowels.

    >>> nysiis("Knight"), nysiis("Night")
    ('NAGT', 'NAGT')
    """
    return _encode("nysiis", names)


def _encode(algorithm: str, names: Operand) -> Codes:
    code = getattr(jellyfish, algorithm)
    values = checked(names, "names")
    if not isinstance(values, pl.Series):
        return None if values is None else code(values)
    distinct = values.drop_nulls().unique()
    codes = pl.Series([code(value) for value in distinct.to_list()], dtype=pl.String)
    return values.replace(distinct, codes)
