"""The kinds of pair that the model tells apart, besides strangers."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from sameas.fields.field import Comparison
from sameas.runtime.arrays import Bools, Ints
from sameas.runtime.bags import distinct, scramble

MATCH = 0
CHANCE = -1
RARE_RELATIVES = 0.02  # twins, and sons named after their fathers, are each at most about this share of housemates

_GIVEN = ("given_name", "name_length")
_NAME = (*_GIVEN, "middle_name", "family_name", "name_order")
_BIRTH = {"date", "age"}
_NONE: Set[str] = frozenset()


@dataclass(frozen=True)
class Classes:
    """The first class is the matches."""

    names: tuple[str, ...]
    sources: Ints  # (classes, comparisons): the class whose m a comparison has there, or CHANCE
    within: Ints  # for each class, the class that it may be no more than RARE_RELATIVES of, or CHANCE
    unlike: Bools  # (classes, comparisons): the prior for m is chance, and not that of the matches


def look_alike_classes(comparisons: Sequence[Comparison]) -> Classes:
    """Matches, and each kind of look-alike that these comparisons can tell from them."""
    roles = {comparison.role for comparison in comparisons}
    shared = {comparison.role for comparison in comparisons if comparison.scope != "person"}
    located = {comparison.role for comparison in comparisons if comparison.scope == "location"}
    names, sources, within, unlike = ["match"], [[MATCH] * len(comparisons)], [CHANCE], [[False] * len(comparisons)]

    def add(
        name: str, own: Set[str], leaning: Set[str] = _NONE, as_match: Set[str] = _NONE, part_of: int = CHANCE
    ) -> None:
        """The class has an m of its own for the roles in `own`, and for those in `leaning`, which start from chance."""
        source = len(names) if part_of == CHANCE else part_of
        names.append(name)
        within.append(part_of)
        sources.append(
            [MATCH if c.role in as_match else source if {c.role, c.name} & (own | leaning) else CHANCE for c in comparisons]
        )
        unlike.append([comparison.role in leaning for comparison in comparisons])

    if any(comparison.name == "given name" for comparison in comparisons):
        add("housemates", shared, {"middle_name", "age"})  # partners are of an age, and children share a patronymic
        if roles & _BIRTH:
            add("twins", shared, as_match=_BIRTH, part_of=1)
            add("parent and child of one name", shared, as_match={*_GIVEN, "sex"}, part_of=1)
            add("namesakes", {*_NAME, "country"}, {"email"})  # addresses are made from names
        if "email" in roles and located - {"country"}:
            add("relatives", shared - located)
        if sum(comparison.scope == "location" for comparison in comparisons) > 1:
            add("neighbours", located)
    elif lead := _lead(comparisons):
        own = {lead.name, f"{lead.name}: legal form"}
        others = {comparison.name for comparison in comparisons} - own
        add("related", others)  # two businesses at one address, or two works of one author
        add("namesakes", own | {one.name for one in comparisons if one.role in ("category", "country")})
    return Classes(tuple(names), np.array(sources, np.int32), np.array(within, np.int32), np.array(unlike))


def _lead(comparisons: Sequence[Comparison]) -> Comparison | None:
    """The name or text that says most about which thing a record is, if there is anything beside it."""
    worded = [one for one in comparisons if one.role in ("organisation", "text")]
    if not worded or len(comparisons) < 2:
        return None
    return max(worded, key=lambda one: (one.name == "name", len(distinct(one.held.fold(np.add, scramble(one.held.items))))))
