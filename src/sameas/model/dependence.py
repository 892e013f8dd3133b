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
# These always depend on the country. The gain lies in the small countries, where an average would not show it.
_BY_COUNTRY = ("given_name", "middle_name", "family_name", "date")
# Only these dependences are looked for. Any other that shows in the data is more likely duplicates not yet found.
_PARENTS = {
    **dict.fromkeys(_BY_COUNTRY, ("country",)),
    "sex": ("given_name",),
    "category": ("category", "country", "place"),
    "text": ("category",),
    **{role: _PLACES[: max(position, 1) + 1] for position, role in enumerate(_PLACES)},
}


def count_frequencies(comparisons: Sequence[Comparison], people: Bools) -> list[Frequencies]:
    """`people` marks one record of each person. Each comparison gets its best parent, if any."""
    alone = each(lambda comparison: count_values(comparison, people), comparisons)

    def rank(position: int) -> tuple[int, int, int]:
        """Of two comparisons that could each be the other's parent, the coarser is."""
        role, kinds = comparisons[position].role, int(np.count_nonzero(alone[position].counts))
        return (_PLACES.index(role) if role in _PLACES else len(_PLACES)), kinds, position

    def with_parent(child: int) -> Frequencies:
        role = comparisons[child].role
        best, most = alone[child], -np.inf if role in _BY_COUNTRY else LEAST_GAIN
        for parent, comparison in enumerate(comparisons):
            mutual = role in _PARENTS.get(comparison.role, ())
            if comparison.role in _PARENTS.get(role, ()) and (not mutual or rank(parent) < rank(child)):
                strata, gain = count_strata(comparisons, child, parent, alone[child].shares(), people)
                if gain > most:
                    best, most = replace(alone[child], strata=strata), gain
        return best

    return each(with_parent, range(len(comparisons)))
