"""Ages in whole years."""

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.field import CLEANING, Cleaned, Compared, Comparison, Field, Keys, Level, Scale, Signature
from sameas.fields.masks import MASK_BITS
from sameas.fields.plan import FieldPlan
from sameas.parse.dates import parse_number
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import MISSING, look_up

OLDEST = 125  # anything above, such as 999, stands for "not known"
_FAR = 11
_SCALE = Scale(  # the outcome is the gap in years
    {
        Level("exact", 0.75, 0.015, 1.0, agrees=True): [0],
        Level("one year", 0.15, 0.03, 0.5, "exact"): [1],
        Level("two years", 0.03, 0.03, 0.5, "one year"): [2],
        Level("within ten years", 0.04, 0.2, 0.0, "two years"): range(3, _FAR),
        Level("different", 0.03, 0.725): [],
    }
)


class Age(Field):
    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        strands = list(cells.strands(plan))
        ages = [parse_number(strand.texts) for strand in strands]
        ages = [age.set(age > OLDEST, None).cast(pl.String) for age in ages]
        unread = [strand.unread(age.is_null().to_numpy()) for strand, age in zip(strands, ages, strict=True)]
        return Cleaned(*cells.bag(strands, ages), pl.concat(unread), CLEANING.to_frame())

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        self.plan, self.cleaning, self._values = plan, cleaned.cleaning, cleaned.bags.firsts()
        self._ages = look_up(cleaned.dictionary.cast(pl.Int32).to_numpy(), self._values)
        masks = np.where(self._ages == MISSING, 0, 0b11 << self._ages.astype(np.int64) % (MASK_BITS - 1))
        signature = Signature(masks.astype(np.uint64).__getitem__, 0.5)
        self.comparisons = (
            Comparison(
                plan.name, "age", "person", _SCALE, cleaned.dictionary, self._values, cleaned.bags, 60, signature
            ),
        )

    def keys(self) -> list[Keys]:
        records = np.arange(len(self._values), dtype=np.int32)
        return [Keys(records, self._values, 0, (self.comparisons[0].dictionary, self._values))]

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        a, b = self._ages[left], self._ages[right]
        into.levels[0] = np.where(np.minimum(a, b) == MISSING, MISSING, np.minimum(np.abs(a - b), _FAR))
        into.values[0] = self._values[np.where(a < b, left, right)]
        _SCALE.grade(into.levels[0])
