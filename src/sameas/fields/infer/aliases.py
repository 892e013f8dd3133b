"""Columns that hold other names of the record itself, such as translations, where no header says so."""

from sameas.fields.infer.columns import SOMEONE_ELSE, Draft
from sameas.fields.infer.groups import Sides
from sameas.fields.infer.recognise import SOME
from sameas.fields.infer.sample import as_text, flatten

NAMES = 20_000  # of a column are looked at
# The names that stand in one column of a table and only in the other column of the other table: at least so many, and
# this share of those that meet in the first column. Aliases gave 0.11 and more, and owners and addressees 0.03 or less.
FEWEST_CROSSING, LEAST_CROSSING = 10, 0.06
# And this share of those that change columns within a table. Aliases gave 1 and more. For the names of parents it is
# the share of a table's companies that the other lacks.
AS_WITHIN = 0.75


def join_aliases(matched: list[Sides]) -> list[Sides]:
    """In a link of organisations, a further column of names joins the record's own if the tables swap the two."""
    own = next((sides for sides in matched if _is_own_name(sides)), None)
    for other in matched:
        if own and other is not own and _may_hold_aliases(other) and _are_swapped(own, other):
            for ours, theirs in zip(own, other, strict=True):
                theirs.lead.learn("organisation_name", f"the tables swap its names with those of {ours.lead.name!r}")
                ours.columns, ours.owner = ours.columns + theirs.columns, ""
            matched = [sides for sides in matched if sides is not other]
    return matched


def _is_own_name(sides: Sides) -> bool:
    named = all(side.kind == "organisation" and not side.stated for side in sides)
    return named and not all(side.owner for side in sides)


def _may_hold_aliases(sides: Sides) -> bool:
    return all(
        side.kind in ("organisation", "text")
        and side.owner in ("", SOMEONE_ELSE)
        and not side.lead.wanted
        and side.lead.values.several_words >= SOME
        for side in sides
    )


def _names(own: Draft, other: Draft, every: int) -> tuple[set[int], set[int]]:
    """Hashes of one in `every` of the names in each column. A row's own name does not count in its other column."""
    first, second = (as_text(one.column).str.to_lowercase() for one in (own, other))
    cells = (first, own), (second.filter(second.ne_missing(first)), other)
    hashes = (flatten(texts, one.values.separator).str.strip_chars().hash() for texts, one in cells)
    ours, others = (set(some.filter(some % every == 0)) for some in hashes)
    return ours, others


def _are_swapped(own: Sides, other: Sides) -> bool:
    """Whether names change columns between the tables. Those of parents or partners do so more often within a table."""
    every = 1 + max(side.lead.column.len() for side in own) // NAMES
    (left, left_others), (right, right_others) = (
        _names(a.lead, b.lead, every) for a, b in zip(own, other, strict=True)
    )
    across = len(left & right_others - right) + len(right & left_others - left)
    within = len(left & left_others) + len(right & right_others)
    direct = len(left & right)
    return max(FEWEST_CROSSING, LEAST_CROSSING * direct, AS_WITHIN * within) <= across <= direct
