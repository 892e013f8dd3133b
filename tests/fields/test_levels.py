"""Real-looking names and dates, and the comparison level that each pair should reach."""

import unicodedata
from functools import cache

import numpy as np
import polars as pl
import pytest

import sameas
from sameas.fields.records import prepare
from sameas.jobs.reading import read_and_plan

NEAR = {"exact", "respelled", "typo"}
ALIKE = NEAR | {"close"}
CONFLICT = {"similar", "same first letter", "different"}

# A bar divides a name that is split into given and family columns. Then the given name's level, and the family name's.
NAMES = [
    ("Ada Quill", "Ada Quill", "exact", "exact"),
    ("Ada|Quill", "ADA QUILL", "exact", "exact"),
    ("Ada|Quill", "Quill, Ada", "exact", "exact"),
    ("Ada|Quill", "QUILL Ada", "exact", "exact"),
    ("Ada|Quill", "Quill|Ada", "exact", "exact"),
    ("Ada Quill", "Quill Ada", "exact", "exact"),
    ("Dr. Ada Quill", "Mrs Ada Quill", "exact", "exact"),
    ("Prof Ada Quill, PhD", "Ada|Quill", "exact", "exact"),
    ("Martin Hale Jr.", "Martin|Hale", "exact", "exact"),
    ("Martin Hale Jr.", "Martin Hale Sr.", "different", "exact"),
    ("A. Quill", "Ada|Quill", "initial", "exact"),
    ("Quill, A.", "Ada Quill", "initial", "exact"),
    ("B. Quill", "Ada Quill", "different", "exact"),
    ("J.R. Tolland", "John Ronald Tolland", "initial", "exact"),
    ("Bill Harker", "William|Harker", "nickname", "exact"),
    ("Peggy|Lindqvist", "Margaret|Lindqvist", "nickname", "exact"),
    ("Sasha Lanin", "Aleksandr Lanin", "nickname", "exact"),
    ("Margaert Lindqvist", "Margaret Lindqvst", "typo", "typo"),
    ("Paul Roos", "Petra Roos", CONFLICT, "exact"),
    ("Ada Quill", "Ada Brennan", "exact", "different"),
    ("Ada Quill", "Tobias Brennan", "different", "different"),
    ("Henry James Alcott", "James Alcott", "used as a middle name", "exact"),
    ("Anne-Marie Duval", "Anne Marie|Duval", "exact", "exact"),
    ("Annemarie|Duval", "Anne Marie|Duval", NEAR, "exact"),
    ("Lucia|Ortega Ruiz", "Lucia|Ortega", "exact", {"exact", "one holds the other"}),
    ("Lucia Ortega Ruiz", "Lucia|Ortega-Ruiz", "exact", "exact"),
    ("Clare Finch-Hatley", "Clare Hatley", "exact", {"exact", "one holds the other"}),
    ("Joost van der Meulen", "Joost|Vandermeulen", "exact", NEAR),
    ("Meulen, Joost van der", "Joost|van der Meulen", "exact", NEAR),
    ("Joost van der Meulen", "Joost van der Brink", "exact", "different"),
    ("Sean O'Rourke", "Sean ORourke", "exact", NEAR),
    ("Sean O Rourke", "Sean|O’Rourke", "exact", NEAR),
    ("Iain MacAllister", "Iain McAllister", "exact", NEAR),
    ("Samir al-Haddad", "Samir El Haddad", "exact", NEAR),
    ("Søren Ahlström", "Soren Ahlstroem", NEAR, NEAR),
    ("José Núñez", unicodedata.normalize("NFD", "José Núñez"), "exact", "exact"),
    ("Jürgen Weiß", "Juergen Weiss", NEAR, NEAR),
    ("Łukasz Wałęsik", "Lukasz Walesik", NEAR, NEAR),
    ("Олег Ланин", "Oleg|Lanin", NEAR, NEAR),
    ("Юрий Чайковский", "Yuri Tchaikovsky", ALIKE, ALIKE),
    ("Νίκος Παππάς", "Nikos Pappas", NEAR, NEAR),
    ("سمير حداد", "سمير حداد", "exact", "exact"),
    ("ليلى منصور", "ليلى منصور", "exact", "exact"),
    ("سمير حداد", "ليلى منصور", "different", "different"),
    ("سمير حداد", "Samir Haddad", ALIKE, ALIKE),
    ("王小明", "王小明", "exact", "exact"),
    ("王小明", "Wang Xiaoming", NEAR, NEAR),
    ("王小明", "李建国", "different", "different"),
    ("김민준", "김민준", "exact", "exact"),
    ("Ada|Null", "Ada Null", "exact", "exact"),
    ("|Quill", "Ada|Quill", None, "exact"),
]
MIDDLE_NAMES = [
    ("Oleg Petrovich Lanin", "Lanin Oleg Petrovich", "exact"),
    ("Oleg Petrovich Lanin", "Oleg P. Lanin", "initial"),
    ("Oleg Petrovich Lanin", "Oleg Lanin", None),
    ("Oleg Petrovich Lanin", "Oleg Denisovich Lanin", "different"),
    ("Ivan Moss", "Ivan Ivanovich Ivanov", None),
]
DATES = [
    ("1975-03-12", "19750312", "exact"),
    ("1975-03-12", "12.3.1975", "exact"),
    ("1975-03-12", "12 March 1975", "exact"),
    ("1975-03-12", "1975-12-03", "day and month swapped"),
    ("1975-03-12", "1975-03-13", "one digit"),
    ("1975-03-12", "1957-03-12", "two digits swapped"),
    ("1975-03-12", "1975-03-28", "one of day, month and year"),
    ("1975-03-12", "1975-03", "same month, day not known"),
    ("1975-03-12", "1975", "within the same year or range"),
    ("1975-01-01", "1975", "within the same year or range"),
    ("1951-06-20", "circa 1951", "within the same year or range"),
    ("1975", "1975", "same year, nothing else known"),
    ("1975-03-12", "1976", "close, partly known"),
    ("1975-03-12", "1990", "different"),
    ("1975-03-12", "1988-11-27", "different"),
    ("1900-01-01", "1900-01-01", None),
    ("unknown", "unknown", None),
]


def records_of(tables, settings):
    return prepare(*read_and_plan(tables, settings, None, None))


def levels(left, right):
    """The level of each comparison, by role, between two rows that map roles to texts. None is no evidence."""

    def stated(row):
        orders = {role: "day-first" if role == "date" and "." in text else None for role, text in row.items()}
        return sameas.TableSettings(columns={role: sameas.Column(role=role, date_order=orders[role]) for role in row})

    records = records_of(
        [pl.DataFrame([left]), pl.DataFrame([right])], sameas.Settings(left=stated(left), right=stated(right))
    )
    found = records.compare(records.record_of[:1], records.record_of[1:]).levels[:, 0]
    return {
        comparison.role: comparison.scale.levels[level].name if level >= 0 else None
        for comparison, level in zip(records.comparisons, found, strict=True)
    }


@cache
def name_levels(*names):
    roles = [("given_name", "family_name") if "|" in name else ("full_name",) for name in names]
    return levels(*(dict(zip(own, name.split("|"), strict=True)) for own, name in zip(roles, names, strict=True)))


@pytest.mark.parametrize(("left", "right", "given", "family"), NAMES, ids=[f"{a} / {b}" for a, b, *_ in NAMES])
def test_names_reach_their_levels_either_way_round(left, right, given, family):
    for found in (name_levels(left, right), name_levels(right, left)):
        for role, wanted in (("given_name", given), ("family_name", family)):
            assert found[role] in (wanted if isinstance(wanted, set) else {wanted}), found


@pytest.mark.parametrize(("left", "right", "level"), MIDDLE_NAMES)
def test_middle_names_reach_their_levels(left, right, level):
    assert name_levels(left, right)["middle_name"] == level


@pytest.mark.parametrize(("left", "right", "level"), DATES)
def test_dates_reach_their_levels_either_way_round(left, right, level):
    assert levels({"date": left}, {"date": right})["date"] == level
    assert levels({"date": right}, {"date": left})["date"] == level


@pytest.mark.parametrize(
    ("left", "right", "level"),
    [
        ("Fin", "Finland", "exact"),
        ("FI", "Finland", "exact"),
        ("Russia", "Russian Federation", "exact"),
        ("NA", "Namibia", "exact"),
        ("Austria", "Australia", "different"),
    ],
)
def test_countries_meet_in_any_spelling(left, right, level):
    assert levels({"country": left}, {"country": right})["country"] == level


def test_comparison_is_symmetric(one):
    records = records_of(one.tables, sameas.Settings())
    starts = np.arange(len(records) - 20, dtype=np.int32)  # records that lie close together are often alike
    left, right = np.tile(starts, 20), np.concatenate([starts + step for step in range(1, 21)])
    forwards, backwards = records.compare(left, right), records.compare(right, left)
    assert np.array_equal(forwards.levels, backwards.levels)
    for row, comparison in enumerate(records.comparisons):
        counted = np.array([level.rarity > 0 for level in comparison.scale.levels] + [False])[forwards.levels[row]]
        assert np.array_equal(forwards.values[row, counted], backwards.values[row, counted]), comparison.name
