"""The kinds of pair that the model tells apart, besides strangers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sameas.fields.field import Comparison
from sameas.runtime.arrays import Ints

MATCH = 0
CHANCE = -1
RARE_RELATIVES = 0.02  # twins, and sons named after their fathers, are each at most about this share of housemates

_GIVEN = ("given_name", "name_length")
_NAME = (*_GIVEN, "middle_name", "family_name", "name_order")
_BIRTH = ("date", "age")


@dataclass(frozen=True)
class Classes:
    """The first class is the matches."""

    names: tuple[str, ...]
    sources: Ints  # (classes, comparisons): the class whose m a comparison has there, or CHANCE
    within: Ints  # for each class, the class that it may be no more than RARE_RELATIVES of, or CHANCE


def look_alike_classes(comparisons: Sequence[Comparison]) -> Classes:
    """Matches, and each kind of look-alike that these comparisons can tell from them."""
    roles = {comparison.role for comparison in comparisons}
    names: list[str] = []
    sources: list[list[int]] = []
    within: list[int] = []

    def add(name: str, source: Callable[[Comparison], int], part_of: int = CHANCE) -> None:
        names.append(name)
        sources.append([source(comparison) for comparison in comparisons])
        within.append(part_of)

    add("match", lambda one: MATCH)
    if "given_name" not in roles:
        return Classes(tuple(names), np.array(sources, np.int32), np.array(within, np.int32))
    if "family_name" in roles:
        home = len(names)

        def relatives(alike: tuple[str, ...]) -> Callable[[Comparison], int]:
            return lambda one: home if one.scope != "person" else MATCH if one.role in alike else CHANCE

        add("housemates", relatives(()))
        if roles & set(_BIRTH):
            add("twins", relatives(_BIRTH), home)
            add("parent and child of one name", relatives((*_GIVEN, "sex")), home)
    if roles & set(_BIRTH):
        own = len(names)
        add("namesakes", lambda one: own if one.role in (*_NAME, "country") else CHANCE)
    if sum(one.scope == "location" for one in comparisons) > 1:
        street = len(names)
        add("neighbours", lambda one: street if one.scope == "location" else CHANCE)
    return Classes(tuple(names), np.array(sources, np.int32), np.array(within, np.int32))
