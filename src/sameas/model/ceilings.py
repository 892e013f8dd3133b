"""The most that a pair may claim at some levels, however much else it shares. An equal identifier lifts each limit."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.classes import TWINS_NAMES, is_personal, own_names
from sameas.model.exclusive import conflicts
from sameas.model.weights import LEVELS, NO_CELL, Evidence
from sameas.runtime.arrays import Bools, Floats

# Where no address or phone shows the households, twins cannot be told from one person under another given name.
# Such a pair is left for review.
MAYBE_TWINS = 0.8
MOST_TWINS = 0.2  # pairs for each match, taken high; the limit rises at a level that far more matches than that reach
TOO_MANY_FOR_TWINS = 0.25  # of the matches; names that were transliterated in several ways gave 0.32
OTHER_GIVEN_NAMES = ("another name one letter away", "close", "similar", "same first letter", "different")
# Two values of an exclusive identifier. People who share all else are reviewed, unless the settings state it.
OTHER_NUMBER, OTHER_PERSONAL_NUMBER = 0.02, 0.6
# Of things that no identifier joins. In most labelled sets, at least one sure pair in 500 was false.
SUREST_NAME = 0.998
OTHER_NUMERAL = 0.1  # Fund 2 and Fund 3, even at one address

_OF_HOMES = ("address", "postcode", "phone")


class Ceilings(NamedTuple):
    most: Floats  # (comparisons, LEVELS): probabilities, and 1 where there is no limit
    identifiers: Bools  # for each comparison

    def of(self, evidence: Evidence) -> Floats:
        """For each pair."""
        most = np.ones(evidence.cells.shape[1])
        for row in np.flatnonzero((self.most < 1).any(1)):
            np.minimum(most, np.append(np.resize(self.most[row], NO_CELL), 1.0).take(evidence.cells[row]), out=most)
        cells = evidence.cells[self.identifiers]
        most[((cells % LEVELS == 0) & (cells != NO_CELL)).any(0)] = 1.0
        return most


def ceilings_for(comparisons: Sequence[Comparison], m: Floats, exclusive: Set[str]) -> Ceilings | None:
    """None if no level has a limit. `m` is that of the matches, with shape (comparisons, LEVELS)."""
    roles, personal = {one.role for one in comparisons}, is_personal(comparisons)
    most, contradicting = np.ones((len(comparisons), LEVELS)), conflicts(comparisons)
    homes = any(
        one.role in _OF_HOMES and 2 * np.count_nonzero(one.values >= 0) > len(one.values) for one in comparisons
    )
    for row, one in enumerate(comparisons):
        names = [level.name for level in one.scale.levels]
        if one.name in exclusive:
            reviewed = personal and not one.exclusive and "legal_form" not in roles
            most[row, contradicting[row]] = OTHER_PERSONAL_NUMBER if reviewed else OTHER_NUMBER
        elif one.name == "given name" and "date" in roles and not homes:
            other = list(map(names.index, OTHER_GIVEN_NAMES))
            twins = MOST_TWINS * np.array([TWINS_NAMES[name] for name in OTHER_GIVEN_NAMES])
            limits = np.maximum(MAYBE_TWINS, m[row, other] / (m[row, other] + twins))
            most[row, other] = limits if m[row, other].sum() < TOO_MANY_FOR_TWINS else 1.0
        elif not personal and one in own_names(comparisons):
            most[row] = SUREST_NAME
            if one.role == "organisation":
                most[row, names.index("numbers differ")] = OTHER_NUMERAL
    lifting = ("identifier", "email") if personal and not exclusive else ("identifier",)  # twins have an email each
    return Ceilings(most, np.array([one.role in lifting for one in comparisons])) if (most < 1).any() else None
