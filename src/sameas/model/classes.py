"""The kinds of pair that the model tells apart, besides strangers."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison, incidental
from sameas.fields.plan import COMPANY
from sameas.fields.tokens.tokens import SISTER_WORD
from sameas.runtime.arrays import Bools, Floats, Ints
from sameas.runtime.codes import distinct

MATCH = 0
CHANCE = -1
RARE_RELATIVES = 0.02  # twins, and sons named after their fathers, are each at most about this share of housemates

# The given names of twins often rhyme or start alike. These shares are estimates, and no labelled set was used.
TWINS_NAMES = {"typo": 0.01, "another name one letter away": 0.01, "nickname": 0.002, "short form": 0.002}
TWINS_NAMES |= {"close": 0.02, "initial": 0.01, "similar": 0.04, "same first letter": 0.15, "different": 0.756}
TWINS_NUMBERS = {"one character": 0.25, "two characters": 0.25, "different": 0.5}  # they are often issued together
SISTER_CLASSES = ("sister companies", "sister companies abroad")
SISTERS = 0.01  # the fewest sister companies for each match, at home and abroad

_HOUSEMATES = 1  # their place among the classes of people
_GIVEN = ("given_name", "name_length")
_NAME = (*_GIVEN, "middle_name", "family_name", "name_order")


@dataclass(frozen=True)
class Classes:
    """The first class is the matches. Scoring needs only the names and the sources."""

    names: tuple[str, ...]
    sources: Ints  # (classes, comparisons): the class whose m a comparison has there, or CHANCE
    kinds: tuple[Kind, ...] = ()

    @property
    def within(self) -> Ints:
        """For each class, the class that it may be no more than RARE_RELATIVES of, or CHANCE."""
        return np.array([kind.part_of for kind in self.kinds], np.int32)

    @property
    def unrivalled(self) -> Bools:
        """The classes that stand in for a record's partner. Having no rival makes a pair no less likely to be one."""
        return np.isin(self.names, SISTER_CLASSES)

    def sizes(self, found: Floats) -> Floats:
        """The pairs in each class, from those that EM has found there."""
        within = self.within
        sizes = np.where(within == CHANCE, found, np.minimum(found, RARE_RELATIVES * found[within]))
        least: Floats = np.maximum(sizes, found[MATCH] * np.array([kind.least for kind in self.kinds]))
        return least


class Kind(NamedTuple):
    """One class of look-alikes. The sets hold comparisons; any other agrees by chance."""

    name: str
    own: Set[Comparison]  # has an m of its own, starting from that of the matches
    leaning: Set[Comparison] = frozenset()  # has an m of its own, starting nearer to chance
    as_match: Set[Comparison] = frozenset()
    part_of: int = CHANCE
    known: Mapping[Comparison, Mapping[str, float]] = {}  # has this m at these levels, and next to none at the others
    least: float = 0.0  # its pairs for each match, however few the rows show


class Start(NamedTuple):
    """How a fit is set up, where the usual way goes wrong."""

    groups: bool = False  # the members of one event, office or district have classes of their own
    held: bool = False  # the matches' m stays mostly the built-in one
    exclusive: frozenset[str] = frozenset()  # the identifiers on which matches hardly ever differ
    registered: bool = False  # they are companies, which may not share a name. A held fit then rests on that alone
    varying: frozenset[str] = frozenset()  # the dates that are about the row, since most matches differ on them


USUAL = Start()


def look_alike_classes(comparisons: Sequence[Comparison], start: Start = USUAL) -> Classes:
    """Matches, and each kind of look-alike that these comparisons can tell from them."""
    look_alikes = _of_people(comparisons, start.groups) if is_personal(comparisons) else _of_things(comparisons, start)
    kinds = (Kind("match", set(comparisons)), *look_alikes)

    def source(position: int, kind: Kind, comparison: Comparison) -> int:
        if comparison in kind.known:
            return position
        if comparison in kind.as_match:
            return MATCH
        if comparison in kind.own or comparison in kind.leaning:
            return position if kind.part_of == CHANCE else kind.part_of
        return CHANCE

    sources = [[source(position, kind, one) for one in comparisons] for position, kind in enumerate(kinds)]
    return Classes(tuple(kind.name for kind in kinds), np.array(sources, np.int32), kinds)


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


def _of_people(comparisons: Sequence[Comparison], groups: bool) -> Iterator[Kind]:
    def having(*roles: str) -> set[Comparison]:
        return {comparison for comparison in comparisons if comparison.role in roles}

    shared = {comparison for comparison in comparisons if comparison.scope != "person"}
    located = {comparison for comparison in comparisons if comparison.scope == "location"}
    company = {one for one in comparisons if one.name in (COMPANY, f"{COMPANY}: legal form")}
    # Partners are of an age, and children share a patronymic.
    yield Kind("housemates", shared, having("middle_name", "age", "identifier"))
    if birth := having("date", "age"):
        given = having("given_name") - shared
        known = dict.fromkeys(given, TWINS_NAMES) | dict.fromkeys(having("identifier"), TWINS_NUMBERS)
        yield Kind("twins", shared, as_match=birth, part_of=_HOUSEMATES, known=known)
        yield Kind("parent and child of one name", shared, as_match=having(*_GIVEN, "sex"), part_of=_HOUSEMATES)
        yield Kind("namesakes", having(*_NAME, "country") | company, having("email"))  # emails are made from names
    if having("email") and located - having("country"):
        yield Kind("relatives", shared - located)
    if len(located) > 1:
        yield Kind("neighbours", located)
    for words in company & having("organisation"):
        yield Kind("companies of one place", located - having("address", "house_number"), company | having("address"))
        yield from _of_one_owner(words, company, set(comparisons) - having(*_NAME))
    if groups and (rest := set(comparisons) - having(*_NAME, "identifier", "email", "sex")):
        yield Kind("of one group", frozenset(), rest)
        yield Kind("relatives in one group", having("family_name"), rest)
        yield Kind("of one given name and group", having(*_GIVEN, "middle_name", "sex"), rest)


def own_names(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """A person's given and family name, or the name of a thing. Without one called so, that is its most varied text."""
    if is_personal(comparisons):
        return [one for one in comparisons if one.name in ("given name", "family name")]
    worded = [one for one in comparisons if one.role in ("organisation", "text")]
    return sorted(worded, key=lambda one: (one.name != "name", -len(distinct(one.held.fingerprints()))))[:1]


def _of_things(comparisons: Sequence[Comparison], start: Start) -> Iterator[Kind]:
    if not (own := own_names(comparisons)):
        return
    name = {one for one in comparisons if one.name in (own[0].name, f"{own[0].name}: legal form")}
    site = {one for one in comparisons if one.role in ("address", "house_number")}
    site = site or {one for one in comparisons if one.role in ("phone", "identifier")}
    site = site or {one for one in comparisons if one.role in ("postcode", "position")}
    rest = set(comparisons) - name - site
    yield Kind("related", site, rest)  # two businesses at one address, or two works of one author
    if own[0].role == "organisation":
        yield from _of_one_owner(own[0], name, set(comparisons))
    if start.registered and start.held:
        yield Kind("of like names", frozenset(), set(comparisons))
        return
    if start.groups:  # a class that could agree on the name as well as on the group would take the matches
        yield Kind("of one group", set(comparisons) - name)
        yield Kind("namesakes", frozenset(), name | {one for one in rest if one.role in ("category", "country")})
        return
    yield Kind("namesakes", frozenset(), name | {one for one in rest if one.role != "text"})
    yield Kind("branches" if site else "of one kind", frozenset(), name | rest)


def _of_one_owner(words: Comparison, name: Set[Comparison], every: Set[Comparison]) -> Iterator[Kind]:
    """Other legal entities of one group. Identifiers or countries tell them apart, and so show how many they are."""
    numbers = {one for one in every if one.role == "identifier"}
    if numbers:
        sisters = {words: {SISTER_WORD: 0.9, "numbers differ": 0.1}}
        yield Kind(SISTER_CLASSES[0], frozenset(), as_match=every - numbers, known=sisters, least=SISTERS)
    if countries := {one for one in every if one.role == "country"}:
        abroad = {one: {"different": 1.0} for one in countries | name - {words}}
        yield Kind(SISTER_CLASSES[1], frozenset(), as_match=name, known=abroad, least=SISTERS)
