"""Words, letters and codes for a person's sex."""

import polars as pl

from sameas.parse.folding import fold
from sameas.parse.vocabulary import look_up, vocabulary


def sex_codes(values: pl.Series) -> pl.Series:
    """Each value as "f", "m" or null. What a single letter or digit means depends on the rest of the column.

    >>> sex_codes(pl.Series(["Female", "mies", "2", "unknown"])).to_list()
    ['f', 'm', 'f', None]
    >>> sex_codes(pl.Series(["M", "N"])).to_list(), sex_codes(pl.Series(["M", "H"])).to_list()
    (['m', 'f'], ['f', 'm'])
    """
    words = fold(values.str.strip_chars().str.strip_suffix(".0"), keep="-")  # -1 is not 1
    seen = set(words.filter(words.str.len_bytes() == 1).unique())
    if words.is_in(["varon", "mujer"]).any() and "v" in seen:
        seen.add("h")
    return look_up(words, {**vocabulary("sexes"), **_initials(seen)})


def _initials(seen: set[str]) -> dict[str, str]:
    """What single characters mean in a column that holds these."""
    meanings = {"m": "m", "f": "f", "w": "f", "k": "f", "h": "m", "2": "f"}
    if "2" in seen or "0" not in seen:  # ISO 5218; a column of 0 and 1 does not say which is which
        meanings["1"] = "m"
    if seen & {"f", "w", "k"}:  # women are accounted for, so N is "not stated" and D is "diverse"
        return meanings
    if "h" in seen:  # hombre or varón and mujer; Herr and Dame
        return meanings | {"m": "f", "v": "m", "d": "f"}
    if {"u", "d"} <= seen and "m" not in seen:  # uomo and donna
        return meanings | {"u": "m", "d": "f"}
    return meanings | {"n": "f", "v": "f", "z": "f"}  # nainen, vrouw, žena
