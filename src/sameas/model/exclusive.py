"""An identifier is exclusive if one party has only one value of it. The matches with the very same name show that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.field import Comparison, incidental
from sameas.fields.infer.headers import header_words
from sameas.fields.plan import COMPANY
from sameas.model.classes import is_personal, own_names
from sameas.model.weights import LEVELS
from sameas.runtime.arrays import Array, Bools, Floats


class _Test(NamedTuple):
    fewest: int  # of those matches have the identifier
    differing: float  # the share of them that may differ on it


# Organisations often share a name and an address with another, so many may differ on a register's number. Other
# numbers, such as accounts, must show more. People share no name and address, so each conflict is an error.
OF_REGISTERS, OF_ORGANISATIONS, OF_PEOPLE = _Test(5, 0.7), _Test(20, 0.15), _Test(100, 0.005)
LEI_LENGTH = 20
_REGISTERS = {"lei", "business", "company", "registration", "register", "vat", "duns"}  # words of a header
_CONFLICTS = ("two characters", "different")  # a mask, a typo or another format contradicts nothing


def conflicts(comparisons: Sequence[Comparison]) -> Bools:
    """The levels at which two identifiers contradict each other, with shape (comparisons, LEVELS)."""
    marks = np.zeros((len(comparisons), LEVELS), np.bool_)
    for row, one in zip(marks, comparisons, strict=True):
        row[: len(one.scale.levels)] = [one.role == "identifier" and own.name in _CONFLICTS for own in one.scale.levels]
    return marks


def exclusive_identifiers(comparisons: Sequence[Comparison], levels: Array, matches: Floats) -> frozenset[str]:
    """`levels` has a row for each comparison, and `matches` is what each of its pairs counts for."""
    own = own_names(comparisons)
    company = [one for one in comparisons if one.role == "organisation" and (one in own or one.name == COMPANY)]
    if not (company or is_personal(comparisons)):
        return frozenset()
    same = matches * (levels[list(map(comparisons.index, company or own))] == 0).all(0)
    equal, differing = (levels == 0) @ same, np.take_along_axis(conflicts(comparisons), levels.clip(0), 1) @ same

    def passes(row: int, one: Comparison) -> bool:
        if company and equal[row] > 1 / 2 and _are_leis(one.dictionary):
            return True
        of_register = not _REGISTERS.isdisjoint(header_words(one.name))
        test, known = (
            OF_PEOPLE if not company else OF_REGISTERS if of_register else OF_ORGANISATIONS,
            equal[row] + differing[row],
        )
        return bool(known >= test.fewest and differing[row] <= test.differing * known)

    free = [one.role == "identifier" and one.exclusive is None for one in comparisons] & ~incidental(comparisons)
    return frozenset(one.name for row, one in enumerate(comparisons) if free[row] and passes(row, one))


def _are_leis(values: pl.Series) -> bool:
    """Whether most look like an LEI, of which a company has one for life, and not like an IBAN or a hash."""
    codes = values.filter(values.str.len_bytes() == LEI_LENGTH)
    return bool(2 * codes.str.contains("^[0-9].*[g-z]").sum() > len(values))
