"""What the public string functions accept, return and refuse."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import strings
from sameas.errors import InputError
from sameas.runtime.threads import BATCH, using_threads

NAMES = ["Jon", None, "Zoë", ""]
COLUMNS = {
    "list": NAMES,
    "tuple": tuple(NAMES),
    "list with nan": ["Jon", float("nan"), "Zoë", ""],
    "polars": pl.Series(NAMES),
    "polars categorical": pl.Series(NAMES, dtype=pl.Categorical),
    "polars enum": pl.Series(NAMES, dtype=pl.Enum(["", "Zoë", "Jon"])),
    "numpy": np.array(NAMES, dtype=object),
    "pandas": pd.Series(NAMES, index=[9, 8, 7, 6]),
    "pandas nullable": pd.Series(NAMES, dtype="string"),
    "pandas category": pd.Series(NAMES, dtype="category"),
    "arrow": pa.array(NAMES),
    "arrow chunked": pa.chunked_array([NAMES[:1], NAMES[1:]]),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_every_kind_of_column(column):
    assert strings.levenshtein(column, "Zoe").to_list() == [2, None, 1, 3]
    assert strings.levenshtein("Zoe", column).to_list() == [2, None, 1, 3]
    assert strings.levenshtein(["John", "Ann", None, ""], column).to_list() == [1, None, None, 0]
    assert strings.soundex(column).to_list() == ["J500", None, "Z000", ""]


def test_numpy_strings():
    names = np.array(["Jon", "John"])
    assert strings.levenshtein(names, names[0]).to_list() == [0, 1]


def test_distances_are_integers_and_similarities_are_floats():
    assert type(strings.levenshtein("a", "b")) is int
    assert type(strings.jaro("a", "a")) is float
    assert strings.damerau_levenshtein(["a"], "b").dtype == pl.Int64
    assert strings.bigram(["a"], "b").dtype == pl.Float64


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_missing_gives_missing(missing):
    assert strings.jaro(missing, "Ann") is None
    assert strings.jaro(["Ann", "Eve"], missing).to_list() == [None, None]
    assert strings.nysiis(missing) is None


@pytest.mark.parametrize("column", [[], [None], pl.Series([None, None]), pl.Series([None], dtype=pl.Int64)])
def test_columns_with_no_text(column):
    scores = strings.jaro(column, "Ann")
    assert (scores.dtype, scores.to_list()) == (pl.Float64, [None] * len(column))
    assert strings.metaphone(column).to_list() == [None] * len(column)


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_keep_their_order_across_batches(threads):
    lengths = [row % 7 for row in range(2 * BATCH + 5)]
    with using_threads(threads):
        assert strings.levenshtein(pl.Series(["x" * length for length in lengths]), "").to_list() == lengths


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (["a", "b"], ["a"], "`a` has 2 values and `b` has 1"),
        (7, "a", "`a` is of type int"),
        ("a", b"a", "`b` is of type bytes"),
        ({"a"}, "a", "type set"),
        (pd.DataFrame({"name": ["a"]}), "a", "type DataFrame"),
        (pl.DataFrame({"name": ["a"]}), "a", "type DataFrame"),
        (np.array([["a"]]), "a", "type ndarray"),
        (["a", 7], "a", r"`a\[1\]` is 7, not text"),
        (pl.Series([7]), "a", "column of Int64"),
        ("\udc80", "a", "not valid Unicode"),
        ("a", ["\udc80"], "not valid Unicode"),
        ("a", ["ok", "\udc80"], "not valid Unicode"),
    ],
)
def test_bad_operands_are_named(a, b, message):
    with pytest.raises(InputError, match=message):
        strings.jaro(a, b)


@pytest.mark.parametrize("q", [0, -1, 2.5, "2", True])
def test_bad_q(q):
    with pytest.raises(InputError, match="`q` is"):
        strings.qgram("a", "b", q=q)


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        (strings.soundex, "Ashcraft", "A261"),
        (strings.soundex, "Tymczak", "T522"),
        (strings.metaphone, "Knight", "NT"),
        (strings.nysiis, "MacIntosh", "MCANT"),
    ],
)
def test_phonetic_codes(code, name, expected):
    assert code(name) == expected
    assert code([name, None, name]).to_list() == [expected, None, expected]


def test_importing_loads_no_jellyfish_and_compiles_nothing():
    script = (
        "import sys, sameas.strings.texts; from sameas.strings.pairs import _fill;"
        "from sameas.strings.jaro import jaro_similarity;"
        "print('jellyfish' in sys.modules, _fill.signatures, callable(sameas.strings.jaro))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False [] True"
