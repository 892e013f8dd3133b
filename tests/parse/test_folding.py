import re
import sys
import unicodedata

import polars as pl
import pytest
from anyascii import anyascii
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.parse.folding import fold, is_placeholder

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def folded(*values, keep=""):
    return fold(pl.Series(values, dtype=pl.String), keep=keep).to_list()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("  Anna-Liisa   MÄKI. ", "anna liisa maki"),
        ("Søren", "soren"),
        ("Jose\u0301", "jose"),
        ("Łukasz Straße", "lukasz strasse"),
        ("İBRAHİM", "ibrahim"),
        ("O'Neill O’Neill O´Neill O`Neill Oʼneill", "oneill oneill oneill oneill oneill"),
        ("Ｊｏｈｎ\u00a0ﬁsk", "john fisk"),
        ("Ander\u00adsson\u200f", "andersson"),
        ("Ильич", "ilich"),
        ("王小明", "wang xiao ming"),
        ("김민준", "gim min jun"),
        ("١٢٣", "123"),
        ("Anna 😀 ©", "anna"),
        ("a\tb\r\nc\0d", "a b c d"),
        ("a\x1eb ½ Œuf", "a b 1 2 oeuf"),
        ("--", ""),
        (None, None),
    ],
)
def test_fold(value, expected):
    assert folded(value, "plain", "Ünplain") == [expected, "plain", "unplain"]


@pytest.mark.parametrize("keep", ["", ",-'"])
def test_a_latin_character_folds_alike_beside_another_script(keep):
    words = [f"a{chr(code)}b" for code in range(0x250)]
    assert folded(*(f"{word} ж" for word in words), keep=keep) == [f"{word} zh" for word in folded(*words, keep=keep)]


def test_kept_punctuation_survives_in_any_width():
    assert folded("Roos, P.", "Roos，P", "محمد، علي", keep=",") == ["roos, p", "roos,p", "mhmd, ly"]
    assert folded("a]^-\\'b!", keep="]^-\\'") == ["a]^-\\'b"]


def test_letters_with_no_transliteration_still_tell_values_apart():
    assert len(set(folded("ا", "ع", "ь", "ا ا")) - {""}) == 4


def test_no_letter_or_digit_of_any_script_folds_to_nothing():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isalnum()]
    assert fold(pl.Series(characters)).str.contains("^[a-z0-9]+( [a-z0-9]+)*$").all()


@seeded
@given(st.lists(st.text(), max_size=10))
def test_folding_is_plain_stable_and_blind_to_composition(values):
    result = folded(*values)
    assert all(re.fullmatch("([a-z0-9]+( [a-z0-9]+)*)?", value) for value in result)
    assert folded(*result) == result
    assert folded(*(unicodedata.normalize("NFD", value) for value in values)) == result


@seeded
@given(st.lists(st.text("abcXYZ019 .-'åÄöøßçñłšžœþждщαβθ"), max_size=10))
def test_european_text_folds_as_anyascii_spells_it(values):
    expected = [" ".join(re.findall("[a-z0-9]+", anyascii(value).lower().replace("'", ""))) for value in values]
    assert folded(*values) == expected


@pytest.mark.parametrize(
    ("values", "in_general", "in_names"),
    [
        ([None, "", " ", "?", "N/A", "#N/A", "Unknown", "not known", "Okänd", "XXX", "000-000-000"], True, True),
        (["Null", "Na", "Nan", "None", "Nil", "Blank"], True, False),
        (["FNU", "LNU", "NMN"], False, True),
        (["Roos", "X", "0", "99", "9999", "1000", "Unknown Road", "No"], False, False),
    ],
)
def test_placeholders(values, in_general, in_names):
    words = fold(pl.Series(values))
    assert is_placeholder(words).to_list() == [in_general] * len(values)
    assert is_placeholder(words, names=True).to_list() == [in_names] * len(values)
