"""Numbers, positions and descriptions, against formulas worked out the slow way."""

import math
from collections import Counter
from random import Random

import numpy as np
import polars as pl
import pytest
from companies import coined
from hypothesis import given, settings
from hypothesis import strategies as st

import sameas
from sameas.fields.quantities import Position
from sameas.fields.term_sets import MORE_RECORDS, TermSets
from sameas.parse.numbers import parse_amounts
from sameas.parse.terms import split_terms
from sameas.settings.options import Settings


def level(roles, left, right):
    """The level of the first field, for one pair."""
    tables = [pl.DataFrame([("Vela Marine Ltd", *row)], ["company", *roles], orient="row") for row in (left, right)]
    terms = (
        sameas.link(*tables, settings=Settings(columns={"company": "organisation_name", **roles}))
        .explain("1", "1")
        .terms
    )
    return next(term.level for term in terms if term.field != "name")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(-(10**11), 10**11), st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]))
def test_an_amount_is_read_in_the_marks_of_any_country(cents, marks):
    plain = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert parse_amounts(pl.Series([plain, f"{plain} €", f"USD {plain}"])).to_list() == [cents / 100] * 3


@pytest.mark.parametrize("text", ["", "n/a", "12-14", "1e999", "A4", "3 of 4", "..", "1.2.3,4,5"])
def test_other_text_is_no_amount(text):
    assert parse_amounts(pl.Series([text])).to_list() == [None]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("1,200.00", "1200", "exact"),
        ("0", "-0.0", "exact"),
        ("($12.50)", "12,50-", "exact"),
        ("(12.50)", "-12.5", "exact"),
        ("100", "101", "within 2%"),
        ("0.00100", "0.00101", "within 2%"),
        ("100", "60", "within 50%"),
        ("100", "-100", "different"),
        ("100", "unknown", "missing"),
    ],
)
def test_numbers_are_compared_by_their_relative_difference(left, right, expected):
    assert level({"amount": "number"}, [left], [right]) == expected


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (("60.175", "24.94"), ("60,175", "24,94"), "exact"),
        (("60.17", "24.94"), ("60.175", "24.94"), "within 1 km"),
        (("10", "179.999"), ("10", "-179.999"), "within 0.3 km"),
        (("60.17", "24.94"), ("24.94", "60.17"), "different"),
        (("60.17", "24.94"), ("0", "0"), "missing"),
        (("60.17", "24.94"), ("60.17", None), "missing"),
        (("60.17", "24.94"), ("95", "24.94"), "missing"),
    ],
)
def test_positions_are_compared_by_their_distance(left, right, expected):
    assert level({"north": "latitude", "east": "longitude"}, left, right) == expected


def test_a_latitude_needs_a_longitude():
    with pytest.raises(sameas.InputError, match="one latitude and one longitude"):
        level({"north": "latitude"}, ["60.1"], ["60.2"])


def test_distances_are_the_angles_between_points_of_a_sphere():
    random = np.random.default_rng(1)
    a, b = random.uniform([[-90], [-180]], [[90], [180]], (2, 2, 200))

    def unit(points):
        north, east = np.radians(points)
        return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])

    assert Position.distances(a, b) == pytest.approx(6371 * np.arccos((unit(a) * unit(b)).sum(0)))


def test_the_cosine_of_two_texts_is_that_of_their_words_and_trigrams():
    random = Random(1)
    vocabulary = [coined(random, 2).lower() for _ in range(30)]
    texts = [" ".join(random.sample(vocabulary, random.randint(1, 6))) for _ in range(25)]
    sets = [
        {term for word in text.split() for term in [f"={word}", *(f" {word} "[at : at + 3] for at in range(len(word)))]}
        for text in texts
    ]
    rows = Counter(term for own in sets for term in own)

    def mass(terms):
        return sum(math.log2((len(texts) + MORE_RECORDS) / rows[term]) ** 2 for term in terms)

    bags, terms = split_terms(pl.Series(texts))
    left, right = np.triu_indices(len(texts))
    found = TermSets(bags, terms, np.bincount(bags.items), len(texts)).overlaps(left, right).cosines
    expected = [
        mass(sets[a] & sets[b]) / math.sqrt(mass(sets[a]) * mass(sets[b])) for a, b in zip(left, right, strict=True)
    ]
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Voltra drill LM-AF30", "lmaf30 DRILL, voltra", "same terms"),
        ("oak|ash|elm", "elm|oak|ash", "same terms"),
        ("東京都千代田区", "大阪府堺市", "different"),
        ("Voltra drill", "n/a", "missing"),
    ],
)
def test_descriptions_are_sets_of_terms(left, right, expected):
    assert level({"about": "description"}, [left], [right]) == expected
