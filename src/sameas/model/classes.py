"""The kinds of pair that the model tells apart, besides strangers."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison, incidental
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

    @property
    def all_round(self) -> Bools:
        """The classes of look-alikes that may agree on everything, and so could take the place of the matches."""
        marks: Bools = self.unlike.all(1)
        return marks


class _Kind(NamedTuple):
    """One class of look-alikes. The sets hold comparisons; any other agrees by chance."""

    name: str
    own: Set[Comparison]  # has an m of its own, starting from that of the matches
    leaning: Set[Comparison] = frozenset()  # has an m of its own, starting nearer to chance
    as_match: Set[Comparison] = frozenset()
    part_of: int = CHANCE


def look_alike_classes(comparisons: Sequence[Comparison], groups: bool = False) -> Classes:
    """Matches, and each kind of look-alike that these comparisons can tell from them."""
    kinds = [
        _Kind("match", set(comparisons)),
        *(_of_people(comparisons, groups) if is_personal(comparisons) else _of_things(comparisons, groups)),
    ]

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


def is_personal(comparisons: Sequence[Comparison]) -> bool:
    """Whether the records are people, with a name in parts."""
    return any(comparison.name == "given name" for comparison in comparisons)


def may_drift(comparisons: Sequence[Comparison]) -> bool:
    """Whether nothing but likeness tells the matches from their look-alikes.

    That is so for things. It is so too for people with no date or identifier, whose rows say other things about them.
    """
    roles = {comparison.role for comparison in comparisons}
    if is_personal(comparisons):
        return not roles & {"date", "email", "phone", "address"} and bool(incidental(comparisons).any())
    return bool(roles & {"organisation", "text"})


def _of_people(comparisons: Sequence[Comparison], groups: bool) -> Iterator[_Kind]:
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
    if groups and (rest := set(comparisons) - having(*_NAME, "identifier", "email", "sex")):
        yield _Kind("of one group", frozenset(), rest)
        yield _Kind("relatives in one group", having("family_name"), rest)
        yield _Kind("of one given name and group", having(*_GIVEN, "middle_name", "sex"), rest)


def own_names(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """A person's given and family name, or the name of a thing. Without one called so, that is its most varied text."""
    if is_personal(comparisons):
        return [one for one in comparisons if one.name in ("given name", "family name")]
    worded = [one for one in comparisons if one.role in ("organisation", "text")]
    return sorted(worded, key=lambda one: (one.name != "name", -len(distinct(one.held.fingerprints()))))[:1]


def _of_things(comparisons: Sequence[Comparison], groups: bool) -> Iterator[_Kind]:
    if not (own := own_names(comparisons)):
        return
    name = {one for one in comparisons if one.name in (own[0].name, f"{own[0].name}: legal form")}
    site = {one for one in comparisons if one.role in ("address", "house_number")}
    site = site or {one for one in comparisons if one.role in ("phone", "identifier")}
    site = site or {one for one in comparisons if one.role in ("postcode", "position")}
    rest = set(comparisons) - name - site
    yield _Kind("related", site, rest)  # two businesses at one address, or two works of one author
    if groups:  # a class that could agree on the name as well as on the group would take the matches
        yield _Kind("of one group", set(comparisons) - name)
        yield _Kind("namesakes", frozenset(), name | {one for one in rest if one.role in ("category", "country")})
        return
    yield _Kind("namesakes", frozenset(), name | {one for one in rest if one.role != "text"})
    yield _Kind("branches" if site else "of one kind", frozenset(), name | rest)
