"""The shared likeness and alignment, against an edit distance that is not ours and against trying every alias."""

from random import Random

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA

from sameas.fields.cells import Cells
from sameas.fields.field import Compared
from sameas.fields.plan import ColumnPlan, FieldPlan
from sameas.fields.records import KINDS

FIELDS = {"name": "full_name", "organisation": "organisation_name"}


def word(draw):
    return "".join(draw.choice("bdfgkmnprstz") + draw.choice("aiou") for _ in range(draw.randint(3, 4)))


def levels(kind, cells):
    """Of the first half of the cells against the second, a list for each pair."""
    plan = FieldPlan("name", kind, ((ColumnPlan("name", FIELDS[kind], separator=";"),),))
    field = KINDS[kind](plan, KINDS[kind].clean(plan, Cells.of_rows(pl.DataFrame({"name": cells})), None), None)
    left, right = np.arange(len(cells), dtype=np.int32).reshape(2, -1)
    shape = len(field.comparisons), len(left)
    field.compare(left, right, found := Compared(np.empty(shape, np.int8), np.empty(shape, np.int32)))
    return [
        [one.scale.levels[at].name if at >= 0 else None for one, at in zip(field.comparisons, own, strict=True)]
        for own in found.levels.T
    ]


def with_typo(name, draw):
    at = draw.choice([at for at in range(1, len(name) - 1) if " " not in name[at - 1 : at + 2]])
    return name[:at] + "l" + name[at + 1 :]


@pytest.mark.parametrize("kind", FIELDS)
def test_a_clear_match_among_a_hundred_aliases_each_is_graded_as_it_is_alone(kind):
    draw = Random(1)
    ours = [f"{word(draw)} {word(draw)}" for _ in range(60)]
    theirs = [name if at % 2 else with_typo(name, draw) for at, name in enumerate(ours)]

    def among_others(name):
        aliases = [name, *(f"{draw.choice(['ali', word(draw)])} {word(draw)}" for _ in range(99))]
        return ";".join(draw.sample(aliases, len(aliases)))

    assert levels(kind, [*map(among_others, ours + theirs)]) == levels(kind, ours + theirs)


def test_a_family_name_one_edit_away_agrees_and_a_far_one_does_not():
    draw = Random(2)
    ours = [word(draw) for _ in range(400)]
    theirs = [word(draw) if at % 2 else with_typo(name, draw) for at, name in enumerate(ours)]
    found = levels("name", [f"Ann {name}" for name in ours + theirs])
    for one, other, (_, _, family, *_) in zip(ours, theirs, found, strict=True):
        assert (family in ("respelled", "typo")) == (OSA.distance(one, other) == 1)


@pytest.mark.parametrize(
    ("one", "other", "given", "family"),
    [
        ("Yevgeniy Shchukin", "Evgeny Schukin", "respelled", "respelled"),
        ("Mary Ann Mc Donald", "Maryann McDonald", "respelled", "respelled"),
        ("Joohn Vandermeulen", "John Meulen", "respelled", "respelled"),
        ("Thomas Smith", "Thomas Thomas", "exact", "different"),
        ("George Bell", "George Beck", "exact", "similar"),
    ],
)
def test_the_parts_of_a_personal_name(one, other, given, family):
    assert levels("name", [one, other])[0][:3:2] == levels("name", [other, one])[0][:3:2] == [given, family]
