"""Apply a comparator to two strings, or to two columns row by row."""

from enum import IntEnum

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.runtime.arrays import Chars, Floats, Ints, ULongs
from sameas.runtime.kernel import kernel, step
from sameas.runtime.threads import in_batches
from sameas.strings.edits import damerau_distance, levenshtein_distance, osa_distance
from sameas.strings.grams import qgram_similarity
from sameas.strings.jaro import jaro_similarity, jaro_winkler_similarity
from sameas.strings.operands import Operand, checked
from sameas.strings.scratch import new_scratch
from sameas.strings.texts import Texts, longest_text, pack, pack_one, text_at


class Measure(IntEnum):
    """Which comparator to apply. Numba cannot keep a kernel on disk if it takes a function, so it takes this."""

    JARO = 0
    JARO_WINKLER = 1
    QGRAM = 2
    EDIT_SIMILARITY = 3
    LEVENSHTEIN = 4
    OSA = 5
    DAMERAU = 6


MEASURES = {  # by the names that settings use, each with the length of its q-grams
    "jaro": (Measure.JARO, 0),
    "jaro_winkler": (Measure.JARO_WINKLER, 0),
    "edit_similarity": (Measure.EDIT_SIMILARITY, 0),
    "bigram": (Measure.QGRAM, 2),
    "trigram": (Measure.QGRAM, 3),
    "levenshtein": (Measure.LEVENSHTEIN, 0),
    "damerau_levenshtein": (Measure.DAMERAU, 0),
}
_DISTANCES = (Measure.LEVENSHTEIN, Measure.OSA, Measure.DAMERAU)


def compare(measure: Measure, a: Operand, b: Operand, q: int = 0) -> float | pl.Series | None:
    """A number for two strings, and a Series if either side is a column. Distances are integers."""
    left, right = checked(a, "a"), checked(b, "b")
    if isinstance(left, pl.Series) or isinstance(right, pl.Series):
        return _compare_columns(measure, left, right, q)
    if left is None or right is None:
        return None
    scores = np.empty(1)
    _fill(measure.value, q, pack_one(left), pack_one(right), 0, new_scratch(max(len(left), len(right))), scores)
    return int(scores[0]) if measure in _DISTANCES else float(scores[0])


def _compare_columns(measure: Measure, a: str | pl.Series | None, b: str | pl.Series | None, q: int) -> pl.Series:
    columns = [side for side in (a, b) if isinstance(side, pl.Series)]
    rows = len(columns[0])
    if len(columns[-1]) != rows:
        raise InputError(
            f"`a` has {rows:,} values and `b` has {len(columns[-1]):,}. Columns are compared row by row: "
            "give two of the same length, or a column and one string."
        )
    dtype = pl.Int64 if measure in _DISTANCES else pl.Float64
    if a is None or b is None:
        return pl.Series(dtype=dtype).extend_constant(None, rows)
    left, right = (pack_one(side) if isinstance(side, str) else pack(side) for side in (a, b))
    longest = max(longest_text(left), longest_text(right))
    scores = np.empty(rows)
    in_batches(lambda part: _fill(measure.value, q, left, right, part.start, new_scratch(longest), scores[part]), rows)
    missing = columns[0].is_null() | columns[-1].is_null()
    return pl.Series(scores).cast(dtype).scatter(missing.arg_true(), None)


def compare_at(measure: Measure, texts: Texts, left: Ints, right: Ints, q: int = 0) -> Floats:
    """Compare the texts at two lists of positions, on the calling thread. For when a text is in many pairs."""
    scores = np.empty(len(left))
    _fill_at(measure.value, q, texts, left, right, new_scratch(longest_text(texts)), scores)
    return scores


@kernel
def _fill_at(measure: int, q: int, texts: Texts, left: Ints, right: Ints, scratch: ULongs, scores: Floats) -> None:
    for i in range(len(scores)):
        scores[i] = _score(measure, q, text_at(texts, left[i]), text_at(texts, right[i]), scratch)


@kernel
def _fill(measure: int, q: int, left: Texts, right: Texts, first: int, scratch: ULongs, scores: Floats) -> None:
    """Score the rows from `first` on, until `scores` is full. A side with one text offers it to every row."""
    for i in range(len(scores)):
        a = text_at(left, first + i if len(left.starts) > 2 else 0)
        b = text_at(right, first + i if len(right.starts) > 2 else 0)
        scores[i] = _score(measure, q, a, b, scratch)


@step
def _score(measure: int, q: int, a: Chars, b: Chars, scratch: ULongs) -> float:
    if measure == Measure.JARO:
        return jaro_similarity(a, b, scratch)
    if measure == Measure.JARO_WINKLER:
        return jaro_winkler_similarity(a, b, scratch)
    if measure == Measure.QGRAM:
        return qgram_similarity(a, b, scratch, q)
    if measure == Measure.OSA:
        return osa_distance(a, b, scratch)
    if measure == Measure.DAMERAU:
        return damerau_distance(a, b, scratch)
    distance = levenshtein_distance(a, b, scratch)
    return distance if measure == Measure.LEVENSHTEIN else 1 - distance / max(len(a), len(b), 1)
