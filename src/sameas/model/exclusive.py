"""An identifier is exclusive if one party has only one value of it. The matches with the very same name show that."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison, incidental
from sameas.fields.plan import COMPANY
from sameas.model.classes import is_personal, own_names
from sameas.model.weights import level_table
from sameas.runtime.arrays import Array, Floats
from sameas.runtime.codes import MISSING


class _Test(NamedTuple):
    fewest: int  # of those matches have the identifier
    differing: float  # the share of them that may differ on it


# Organisations often share a name and an address with another, so many may differ; on a column that is no key, nearly
# all do. People do not, so among them each conflict counts as an error in the column.
OF_ORGANISATIONS, OF_PEOPLE = _Test(5, 0.7), _Test(100, 0.005)


def exclusive_identifiers(comparisons: Sequence[Comparison], levels: Array, matches: Floats) -> frozenset[str]:
    """`levels` has a row for each comparison, and `matches` is what each of its pairs counts for."""
    own = own_names(comparisons)
    company = [one for one in comparisons if one.role == "organisation" and (one in own or one.name == COMPANY)]
    if not (company or is_personal(comparisons)):
        return frozenset()
    test = OF_ORGANISATIONS if company else OF_PEOPLE
    same = matches * (levels[list(map(comparisons.index, company or own))] == 0).all(0)
    agrees = np.take_along_axis(level_table(comparisons, "agrees") > 0, levels.clip(0), 1)
    known, differing = (levels != MISSING) @ same, ((levels != MISSING) & ~agrees) @ same
    passed = (known >= test.fewest) & (differing <= test.differing * known) & ~incidental(comparisons)
    return frozenset(
        one.name for one in compress(comparisons, passed) if one.role == "identifier" and one.exclusive is None
    )
