"""Which comparison's frequencies are taken within the strata of which other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.frequencies import Frequencies, count_strata, count_values
from sameas.runtime.arrays import Bools
from sameas.runtime.threads import each

LEAST_GAIN = 0.15  # bits a person; chance alone stays well under this on a few hundred rows

_PLACES = ("country", "place", "postcode", "address", "house_number")
# Only these dependences are looked for. Any other that shows in the data is more likely duplicates not yet found.
_PARENTS = {
    "given_name": ("country",),
    "middle_name": ("country",),
    "family_name": ("country",),
    "date": ("country",),
    "sex": ("given_name",),
    "category": ("category", "country", "place"),
    "text": ("category",),
    **{role: _PLACES[: max(position, 1) + 1] for position, role in enumerate(_PLACES)},
}


def count_frequencies(comparisons: Sequence[Comparison], people: Bools, *, conditional: bool) -> list[Frequencies]:
    """`people` marks one record of each person. With `conditional`, each comparison gets its best parent, if any."""
    alone = each(lambda comparison: count_values(comparison, people), comparisons)
    if not conditional:
        return alone

    # Among comparisons that could each be the other's parent, the coarser is.
    def rank(position: int) -> tuple[int, int, int]:
        role = comparisons[position].role
        return (_PLACES.index(role) if role in _PLACES else 9), np.count_nonzero(alone[position].counts), position

    def with_parent(child: int) -> Frequencies:
        best, most = alone[child], LEAST_GAIN
        for parent, comparison in enumerate(comparisons):
            allowed = comparison.role in _PARENTS.get(comparisons[child].role, ())
            mutual = comparisons[child].role in _PARENTS.get(comparison.role, ())
            if allowed and (not mutual or rank(parent) < rank(child)):
                strata, gain = count_strata(comparisons, child, parent, alone[child].shares(), people)
                if gain > most or (
                    comparison.role == "country"
                    and comparisons[child].role.endswith(("_name", "date"))
                    and not best.strata
                ):
                    best, most = replace(alone[child], strata=strata), gain
        return best

    return each(with_parent, range(len(comparisons)))
