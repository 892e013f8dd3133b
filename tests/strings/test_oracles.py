"""The comparators against RapidFuzz and against slow, obvious twins."""

import random
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, DamerauLevenshtein, Jaro, JaroWinkler, Levenshtein

from sameas import strings
from sameas.strings.pairs import Measure, _fill
from sameas.strings.scratch import STRIP, TABLE, new_scratch
from sameas.strings.texts import longest_text, pack, pack_one

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

# Few letters make for many repeats. The last two straddle the end of the table, and differ only in their high bits.
ALPHABETS = ["ab", "abcdefgh", "aé я中𠮷😀\0", chr(TABLE - 1) + chr(TABLE) + chr(0x10FFFF), "a\u0161\u0861\U00010061"]


def slow_qgram(a, b, q):
    left, right = (Counter(text[i : i + q] for i in range(len(text) - q + 1)) for text in (a, b))
    if not left or not right:
        return float(a == b)
    return 2 * (left & right).total() / (left.total() + right.total())


TWINS = {
    "jaro": (strings.jaro, Jaro.similarity),
    "jaro_winkler": (strings.jaro_winkler, JaroWinkler.similarity),
    "levenshtein": (strings.levenshtein, Levenshtein.distance),
    "damerau": (strings.damerau_levenshtein, DamerauLevenshtein.distance),
    "osa": (partial(strings.damerau_levenshtein, restricted=True), OSA.distance),
    "edit_similarity": (strings.edit_similarity, Levenshtein.normalized_similarity),
    "bigram": (strings.bigram, partial(slow_qgram, q=2)),
    **{f"{q}-gram": (partial(strings.qgram, q=q), partial(slow_qgram, q=q)) for q in (1, 3, 70)},
}
every_comparator = pytest.mark.parametrize(("ours", "twin"), TWINS.values(), ids=TWINS)


@st.composite
def mistyped_pairs(draw):
    """A text of up to four strips, and a copy in which a few short runs are replaced or reversed."""
    letters = draw(st.sampled_from(ALPHABETS))
    length = draw(st.sampled_from([1, 3, 8, STRIP - 1, STRIP, STRIP + 1, 2 * STRIP, 3 * STRIP + 9]))
    a = b = "".join(random.Random(draw(st.integers(0, 999))).choices(letters, k=length))
    for _ in range(draw(st.integers(0, 8))):
        start = draw(st.integers(0, len(b)))
        end = start + draw(st.integers(0, 3))
        b = b[:start] + draw(st.just(b[start:end][::-1]) | st.text(letters, max_size=2)) + b[end:]
    return a, b


def unrelated_columns(rows):
    rng = random.Random(0)
    shapes = [(rng.choice(ALPHABETS), rng.choice([4, 12, 4 * STRIP])) for _ in range(rows)]
    return [["".join(rng.choices(letters, k=rng.randint(0, most))) for letters, most in shapes] for _ in "ab"]


@seeded
@given(mistyped_pairs() | st.tuples(st.text(), st.text()))
def test_two_strings_score_as_the_twin_does(pair):
    for name, (ours, twin) in TWINS.items():
        assert ours(*pair) == pytest.approx(twin(*pair), abs=1e-12), name


@every_comparator
def test_columns_score_as_the_twin_does(ours, twin):
    a, b = unrelated_columns(600)
    assert ours(a, b).to_list() == pytest.approx(list(map(twin, a, b, strict=True)), abs=1e-12)


@pytest.mark.parametrize("at", [STRIP - 2, STRIP - 1, STRIP, 2 * STRIP - 1])
def test_a_swap_across_two_strips_is_one_edit(at):
    a, b = ("x" * at + middle + "x" * 9 for middle in ("ab", "ba"))
    assert strings.damerau_levenshtein(f"<{a[1:]}>", f"({b[1:]})", restricted=True) == 3


@pytest.mark.parametrize("measure", Measure)
def test_scratch_is_large_enough_and_left_clean(measure):
    for a, b in zip(*unrelated_columns(200), strict=True):
        size = len(new_scratch(max(len(a), len(b))))
        fenced = np.concatenate([np.zeros(size, np.uint64), np.full(16, 7, np.uint64)])
        _fill(measure.value, 2, pack_one(a), pack_one(b), 0, fenced[:size], np.empty(1))
        assert not fenced[:size].any()
        assert (fenced[size:] == 7).all()


@seeded
@given(st.lists(st.none() | st.text(), max_size=6))
def test_packing_keeps_every_character(values):
    chunked = pl.concat([pl.Series(part, dtype=pl.String) for part in (["cut", *values[:2]], values[2:])])[1:]
    texts = pack(chunked)
    unpacked = ["".join(map(chr, texts.chars[texts.starts[i] : texts.starts[i + 1]])) for i in range(len(values))]
    assert unpacked == [value or "" for value in values]
    assert longest_text(texts) == max(map(len, unpacked), default=0)
    assert (texts.chars.dtype, texts.starts.dtype) == (np.uint32, np.int64)
    assert all(array.flags.writeable and array.flags.c_contiguous for array in texts)
