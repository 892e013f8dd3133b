"""What every kind of field offers to the later stages."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.plan import FieldPlan
from sameas.runtime.arrays import Array, Bools, Ints, ULongs
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import inlined
from sameas.runtime.parts import Reducer, only_part
from sameas.runtime.ragged import Ragged

Scope = Literal["person", "household", "location"]  # who shares a value: nobody, housemates, or neighbours too
MOST_OF_A_ROLE = 3  # few tables have more dates or numbers of one kind that are all about the person
BIRTH_DATE = "birth_date"  # the name of that field
_NUMERIC = ("identifier", "date", "postcode", "house_number", "phone")
FEW_ROWS = 2  # a value on this many records or fewer is as good as unseen: the pair in hand accounts for it


@dataclass(frozen=True)
class Level:
    """One way in which two values can be alike."""

    name: str
    m: float  # the share of matches that we expect here before seeing any data
    u: float  # the same for random pairs
    rarity: float = 0.0  # u goes with the value's frequency to this power: 1 for equal values, 0 where it is no help
    below: str | None = None  # a closer level, which this one may not outweigh
    agrees: bool = False  # close enough to say that both records have the same value
    most_bits: float = 99.0  # a value that says little, such as an initial, cannot weigh more however seldom it is seen
    conflicts: bool = False  # plainly another value, which few matches may have
    formerly: str | None = None  # the level whose weight it has under a saved model that lacks it


class Scale:
    """The levels of a comparison, from exact to different, and the level that each outcome of a kernel falls in."""

    def __init__(self, levels: Mapping[Level, Sequence[int]]) -> None:
        """Outcomes that are not listed fall in the last level."""
        self.levels = tuple(levels)
        self._of_outcome = np.full(32, len(levels) - 1, np.int8)
        self._of_outcome[MISSING] = MISSING
        for position, outcomes in enumerate(levels.values()):
            self._of_outcome[list(outcomes)] = position

    def grade(self, outcomes: Array) -> None:
        """Turn outcomes into levels, in place."""
        self._of_outcome.take(outcomes, out=outcomes, mode="wrap")


@dataclass(frozen=True)
class Signature:
    """A few bits of each record's value, from which the search can tell that two records are far apart."""

    masks: Callable[[slice], ULongs]  # of these records; 0 for one with no value. Spark must be able to pickle it
    overlap: float  # two values may be alike when this share of the smaller mask is in the larger
    movable: bool = False  # the value may turn up in the place of any other movable one
    bits: Array | None = None  # each record's rarity, where that is not the rarity of its main value


@dataclass(frozen=True, eq=False)
class Comparison:
    """One term of the match weight. Most fields have one; a name has several."""

    name: str
    role: str
    scope: Scope
    scale: Scale
    dictionary: pl.Series  # the text of each value code
    values: Ints  # each record's main value
    held: Ragged  # every value that each record adds to the frequencies
    variety: float  # the number of equally likely values that we assume before seeing any data
    signature: Signature | None = None
    exclusive: bool | None = None  # what the settings state of an identifier: that one party has only one value


def incidental(comparisons: Sequence[Comparison]) -> Bools:
    """Those beside a name that may well be about the row, as a product or an amount is, and not about the person."""
    roles = Counter(comparison.role for comparison in comparisons)
    repeated = {role for role in _NUMERIC if roles[role] > MOST_OF_A_ROLE}
    doubtful = [
        one.role in ("category", "text") or (one.role in repeated and one.name not in (one.role, BIRTH_DATE))
        for one in comparisons
    ]
    return np.array(doubtful, np.bool_) & ("family_name" in roles or "organisation" in roles)


def valueless_comparison(name: str, role: str, scope: Scope, scale: Scale, records: int) -> Comparison:
    """One whose weight depends on the level alone, such as the order of a name's words."""
    nothing = Ragged(np.broadcast_to(np.int64(0), records + 1), np.empty(0, np.int32))
    return Comparison(
        name, role, scope, scale, pl.Series(dtype=pl.String), np.full(records, MISSING, np.int32), nothing, 1
    )


class Keys(NamedTuple):
    """One way of grouping records for the search. A record may have any number of keys."""

    records: Ints
    keys: Ints  # from 0; MISSING is skipped
    looseness: int  # 0 is always used; higher ones while the search can afford them
    spelled: tuple[pl.Series, Ints] | None = None  # where keys are codes: texts, and which of them each key stands for


class Compared(NamedTuple):
    """The outcome of comparing pairs. Both arrays have a row for each comparison and a column for each pair."""

    levels: Array  # int8; MISSING when a side has no value
    values: Ints  # the value agreed on or, of two that are alike, the commoner


class Cleaned(NamedTuple):
    """A field's values after cleaning, before identical rows are grouped."""

    bags: Ragged  # for each row, codes that only the field's own kind understands
    dictionary: pl.Series
    unread: pl.DataFrame  # table, column, text, count: what was not understood
    cleaning: pl.DataFrame  # what cleaning learned from the data; see `CLEANING`
    total: Reducer = only_part  # adds up counts of these values, if the rows are a part of the input


CLEANING = pl.Schema({"habit": pl.String, "value": pl.String, "count": pl.Int64})
UNREAD = pl.Schema({"table": pl.Int32, "column": pl.String, "text": pl.String, "count": pl.Int64})


class Field(ABC):
    """One field of every distinct record, ready to be keyed and compared."""

    plan: FieldPlan
    comparisons: tuple[Comparison, ...]
    cleaning: pl.DataFrame  # all that it learned from the data, so that a saved model can treat new data alike

    @abstractmethod
    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        """`cleaned` has a bag for each distinct record. `saved` holds the fitted cleaning of a saved model."""

    @classmethod
    @abstractmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        """Clean each distinct text once."""

    @staticmethod
    def decode(items: Ints) -> tuple[Ints, Ints | int]:
        """For the items of cleaned bags: each one's code in the dictionary, or MISSING, and any flags beside it."""
        return items, 0

    @staticmethod
    def effort(values: float) -> float:
        """The steps that it takes to compare two records that hold so many values."""
        return values**2

    @abstractmethod
    def keys(self) -> list[Keys]:
        """The search keys."""

    @abstractmethod
    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        """Fill one row of `into` for each of `comparisons`. Safe to call from several threads."""


def count_rows(cleaned: Cleaned, codes: Ints, saved: pl.DataFrame | None) -> tuple[Ints, pl.DataFrame]:
    """How many records hold each value, at least FEW_ROWS, and the field's fitted cleaning with those counts added."""
    if saved is not None:
        known = saved.filter(habit="rows")
        counts = cleaned.dictionary.replace_strict(known["value"], known["count"], default=FEW_ROWS)
        return counts.to_numpy().astype(np.int32), saved
    rows = np.bincount(codes, minlength=len(cleaned.dictionary)).clip(min=FEW_ROWS)
    common = rows > FEW_ROWS
    table = pl.DataFrame({"value": cleaned.dictionary.filter(common), "count": rows[common]})
    return rows.astype(np.int32), pl.concat([cleaned.cleaning, table.select(pl.lit("rows").alias("habit"), pl.all())])


@inlined
def commoner_of(x: int, x_rows: int, y: int, y_rows: int) -> tuple[int, int]:
    """The value on more records and their number, whichever way round the two are given."""
    return (x, x_rows) if x_rows > y_rows or (x_rows == y_rows and x < y) else (y, y_rows)
