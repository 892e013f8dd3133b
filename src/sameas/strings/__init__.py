"""String comparators and phonetic codes, for single strings and for columns.

Importing them compiles nothing. The name `jaro` here is the function: reach the module of that name, which kernels
use, with `from sameas.strings.jaro import ...`.
"""

from sameas.strings.comparators import (
    bigram,
    damerau_levenshtein,
    edit_similarity,
    jaro,
    jaro_winkler,
    levenshtein,
    qgram,
)
from sameas.strings.phonetic import metaphone, nysiis, soundex

__all__ = [
    "bigram",
    "damerau_levenshtein",
    "edit_similarity",
    "jaro",
    "jaro_winkler",
    "levenshtein",
    "metaphone",
    "nysiis",
    "qgram",
    "soundex",
]
