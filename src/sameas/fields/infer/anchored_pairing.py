"""The rows have the last word on which columns of two tables meet. Headers and values only propose."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sameas.fields.infer.anchors import Anchors
from sameas.fields.infer.groups import Group, Sides

LEAST_AGREEMENT = 0.15  # for columns that were not proposed to meet; a name beside its country gave 0.14
LEAST_OF_DATES = LEAST_AGREEMENT / 2  # since a year spells only half of a date
PROPOSED = 0.2  # what a proposal is worth, in the same units: more than the gap between two columns of one thing
NEARER = 0.15  # by which nearness must outdo spelling for columns of digits to be numbers


def pair_by_anchors(groups: Sequence[list[Group]], proposed: list[Sides], anchors: Anchors) -> list[Sides]:
    """The pairs of groups on which anchors agree most. A proposal gives way only to a clearly better pair."""
    if _settled(groups, proposed):
        return proposed

    def worth(sides: Sides) -> float:
        spelled, near = anchors.gains(sides)
        dated = any(side.kind == "date" for side in sides)  # all the dates of one life are near each other
        gain = spelled if dated else max(spelled, near)
        if sides in proposed:
            return np.inf if any(side.stated for side in sides) else gain + PROPOSED
        least = LEAST_OF_DATES if all(side.kind == "date" for side in sides) else LEAST_AGREEMENT
        return gain if gain >= least and _may_meet(sides) else 0.0

    joined = {column for sides in proposed for side in sides for column in side.columns[1:]}
    free = [[group for group in own if group.columns[0] not in joined] for own in groups]
    worths = {sides: worth(sides) for sides in product(*free)}
    chosen: list[Sides] = []
    for sides in sorted(worths, key=lambda sides: (-worths[sides], [side.name for side in sides])):
        if worths[sides] > 0 and not any(side in taken for taken in chosen for side in sides):
            chosen.append(sides)
            spelled, near = anchors.gains(sides)
            for side in sides:
                side.near = near > spelled + NEARER
            for side, other in zip(sides, sides[::-1], strict=True) if sides not in proposed else ():
                side.lead.learned = [
                    *side.lead.learned,
                    f"rows that are clearly alike agree on it and {other.lead.name!r}",
                ]
    return chosen


def _settled(groups: Sequence[list[Group]], proposed: list[Sides]) -> bool:
    """Whether like headers or the settings pair every column that could identify a record."""
    paired = {column for sides in proposed for side in sides for column in side.columns}
    spare = [[group for group in own if group.lead not in paired and not group.stated] for own in groups]
    varied = any(group.kind in ("name", "organisation", "text") for own in spare for group in own)
    return not all(spare) and not varied and all(map(_headers_agree, proposed))


def _headers_agree(sides: Sides) -> bool:
    one, other = (side.lead for side in sides)
    same = one.header.key == other.header.key and not one.header.automatic
    return same or any(side.stated for side in sides) or (one.by_header and other.by_header)


def _may_meet(sides: Sides) -> bool:
    """Fields and roles that the settings state stay as they are."""
    if any(side.stated for side in sides):
        return False
    fixed = [side for side in sides if any(column.wanted for column in side.columns)]
    return sides[0].kind == sides[1].kind or len(fixed) < len(sides)
