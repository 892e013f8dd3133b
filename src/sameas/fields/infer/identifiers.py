"""Columns that hold one identifier under different labels or prefixes, as a VAT number holds a business id."""

from collections.abc import Sequence
from itertools import product

from sameas.fields.infer.groups import Group, Sides
from sameas.fields.infer.recognise import MOST
from sameas.fields.infer.sample import flatten
lazy from sameas.parse.identifiers import clean_identifiers

FEWEST_SHARED, SHORTEST = 3, 7  # codes, and their characters; so many long ones are not shared by chance
LEAST_SHARE = 0.02  # of the prefixed column's sample, since long runs of serial numbers do overlap a little


def join_identifiers(groups: Sequence[list[Group]], matched: list[Sides]) -> list[Sides]:
    """A column of prefixed numbers goes with the column, of the other table or the only one, that has them bare."""
    linking = len(groups) == 2
    for side, own in enumerate(groups):
        for prefixed, bare in product(filter(_is_prefixed, own), filter(_is_free, groups[side - 1])):
            homes = [next((sides for sides in matched if one in sides), None) for one in (prefixed, bare)]
            if prefixed is bare or (linking and homes[0]) or not prefixed.columns or not bare.columns:
                continue
            if not _holds(prefixed, bare):
                continue
            prefixed.lead.learned = [*prefixed.lead.learned, f"it holds the numbers of {bare.lead.name!r}"]
            if homes[1] is None:
                matched = [*matched, (prefixed, bare)[:: 1 - 2 * side]]
            else:
                homes[1][side].columns += prefixed.columns
                matched, prefixed.columns = [sides for sides in matched if sides is not homes[0]], []
    return matched


def _is_free(group: Group) -> bool:
    return group.kind == "identifier" and not group.stated and bool(group.columns)


def _is_prefixed(group: Group) -> bool:
    return _is_free(group) and group.lead.values.share("^[a-z]{2}.*[0-9]{3}") >= MOST


def _holds(prefixed: Group, bare: Group) -> bool:
    codes = clean_identifiers(prefixed.lead.values.text.unique())
    codes = codes.filter(codes.str.contains(f"^[0-9]{{{SHORTEST},}}$"))
    if len(codes) < FEWEST_SHARED:
        return False
    theirs = clean_identifiers(flatten(bare.lead.column, bare.lead.values.separator).unique())
    return codes.is_in(theirs.implode()).sum() >= max(FEWEST_SHARED, LEAST_SHARE * len(codes))
