"""The kinds of pair that the model tells apart, besides strangers."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison
from sameas.runtime.arrays import Bools, Ints
from sameas.runtime.codes import distinct

MATCH = 0
CHANCE = -1
RARE_RELATIVES = 0.02  # twins, and sons named after their fathers, are each at most about this share of housemates

_HOUSEMATES = 1  # their place among the classes of people
_GIVEN = ("given_name", "name_length")
_NAME = (*_GIVEN, "middle_name", "family_name", "name_order")


@dataclass(frozen=True)
class Classes:
    """The first class is the matches."""

    names: tuple[str, ...]
    sources: Ints  # (classes, comparisons): the class whose m a comparison has there, or CHANCE
    within: Ints  # for each class, the class that it may be no more than RARE_RELATIVES of, or CHANCE
    unlike: Bools  # (classes, comparisons): the prior for m is chance, and not that of the matches


class _Kind(NamedTuple):
    """One class of look-alikes. The sets hold comparisons; any other agrees by chance."""

    name: str
    own: Set[Comparison]  # has an m of its own, starting from that of the matches
    leaning: Set[Comparison] = frozenset()  # has an m of its own, starting nearer to chance
    as_match: Set[Comparison] = frozenset()
    part_of: int = CHANCE


def look_alike_classes(comparisons: Sequence[Comparison]) -> Classes:
    """Matches, and each kind of look-alike that these comparisons can tell from them."""
    personal = any(comparison.name == "given name" for comparison in comparisons)
    kinds = [_Kind("match", set(comparisons)), *(_of_people if personal else _of_things)(comparisons)]

    def source(position: int, kind: _Kind, comparison: Comparison) -> int:
        if comparison in kind.as_match:
            return MATCH
        if comparison in kind.own or comparison in kind.leaning:
            return position if kind.part_of == CHANCE else kind.part_of
        return CHANCE

    return Classes(
        tuple(kind.name for kind in kinds),
        np.array(
            [[source(position, kind, one) for one in comparisons] for position, kind in enumerate(kinds)], np.int32
        ),
        np.array([kind.part_of for kind in kinds], np.int32),
        np.array([[one in kind.leaning for one in comparisons] for kind in kinds]),
    )


def _of_people(comparisons: Sequence[Comparison]) -> Iterator[_Kind]:
    def having(*roles: str) -> set[Comparison]:
        return {comparison for comparison in comparisons if comparison.role in roles}

    shared = {comparison for comparison in comparisons if comparison.scope != "person"}
    located = {comparison for comparison in comparisons if comparison.scope == "location"}
    # Partners are of an age, and children share a patronymic.
    yield _Kind("housemates", shared, having("middle_name", "age"))
    if birth := having("date", "age"):
        yield _Kind("twins", shared, as_match=birth, part_of=_HOUSEMATES)
        yield _Kind("parent and child of one name", shared, as_match=having(*_GIVEN, "sex"), part_of=_HOUSEMATES)
        yield _Kind("namesakes", having(*_NAME, "country"), having("email"))  # emails are made from names
    if having("email") and located - having("country"):
        yield _Kind("relatives", shared - located)
    if len(located) > 1:
        yield _Kind("neighbours", located)


def _of_things(comparisons: Sequence[Comparison]) -> Iterator[_Kind]:
    worded = [one for one in comparisons if one.role in ("organisation", "text")]
    if not worded:
        return
    lead = max(worded, key=lambda one: (one.name == "name", len(distinct(one.held.fingerprints()))))
    name = {one for one in comparisons if one.name in (lead.name, f"{lead.name}: legal form")}
    site = {one for one in comparisons if one.role in ("address", "house_number")}
    site = site or {one for one in comparisons if one.role in ("phone", "identifier")}
    rest = set(comparisons) - name - site
    yield _Kind("related", site, rest)  # two businesses at one address, or two works of one author
    yield _Kind("namesakes", frozenset(), name | {one for one in rest if one.role != "text"})
    yield _Kind("branches" if site else "of one kind", frozenset(), name | rest)
