"""From tables and a plan to distinct records made of fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.ages import Age
from sameas.fields.cells import Cells
from sameas.fields.contacts import Email, Identifier, Phone
from sameas.fields.dates import Date
from sameas.fields.field import Cleaned, Compared, Comparison, Field
from sameas.fields.ids import read_ids
from sameas.fields.labels import Category, Sex
from sameas.fields.locations import Address, Country, HouseNumber, Place, Postcode
from sameas.fields.names.name import Name
from sameas.fields.plan import FieldPlan, Kind, Plan
from sameas.fields.tokens.tokens import Tokens
from sameas.files.tables import Table
from sameas.runtime.arrays import Bools, Floats, Ints, Longs, Words
from sameas.runtime.bags import MISSING, number, scramble
from sameas.runtime.pairs import MOST_RECORDS
from sameas.runtime.threads import each

KINDS: dict[Kind, type[Field]] = {
    "name": Name,
    "organisation": Tokens,
    "date": Date,
    "age": Age,
    "sex": Sex,
    "country": Country,
    "place": Place,
    "postcode": Postcode,
    "address": Address,
    "house_number": HouseNumber,
    "phone": Phone,
    "email": Email,
    "identifier": Identifier,
    "category": Category,
    "text": Tokens,
}


@dataclass(frozen=True)
class Records:
    """The distinct records of one table, or of two with the left table's first.

    Rows that are identical after cleaning are one record with several copies. Records are in an order that depends on
    their content alone, so nothing that follows can depend on the order of the rows.
    """

    fields: tuple[Field, ...]
    ids: tuple[pl.Series, ...]  # for each table
    record_of: Ints  # for each id, the first table's and then the second's
    sizes: tuple[int, ...]  # the number of records from each table
    unread: pl.DataFrame  # values that were not understood

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def linking(self) -> bool:
        return len(self.sizes) == 2

    @property
    def pair_count(self) -> float:
        """The size of the cross product."""
        return self.sizes[0] * self.sizes[1] if self.linking else len(self) * (len(self) - 1) / 2

    @cached_property
    def copies(self) -> Longs:
        return np.bincount(self.record_of, minlength=len(self))

    @property
    def all_row_pairs(self) -> int:
        """The size of the cross product before identical rows were grouped."""
        rows = [len(ids) for ids in self.ids]
        return rows[0] * rows[1] if self.linking else rows[0] * (rows[0] - 1) // 2

    def row_pairs(self, left: Ints, right: Ints) -> Floats:
        """How many pairs of rows each pair of records stands for."""
        ours = self.copies[left].astype(np.float64)
        return ours * np.where(left == right, (ours - 1) / 2, self.copies[right])

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(comparison for field in self.fields for comparison in field.comparisons)

    def compare(self, left: Ints, right: Ints, wanted: Bools | None = None) -> Compared:
        """Compare one batch of pairs. A field with none of the `wanted` comparisons counts as missing."""
        shape = len(self.comparisons), len(left)
        compared, row = Compared(np.full(shape, MISSING, np.int8), np.empty(shape, np.int32)), 0
        for field in self.fields:
            rows = slice(row, row := row + len(field.comparisons))
            if wanted is None or wanted[rows].any():
                field.compare(left, right, Compared(compared.levels[rows], compared.values[rows]))
        return compared


def prepare(
    tables: Sequence[Table],
    plan: Plan,
    habits: Mapping[str, pl.DataFrame] | None = None,
    *,
    as_words: FieldPlan | None = None,
    apart: Sequence[pl.Series] = (),
) -> Records:
    """Clean the tables' fields. `habits` are those of a saved model, by field.

    A person's name given as `as_words` is a bag of words, with no given or family name. Rows with the ids in
    `apart`, one series for each table, are records of their own even if they have copies.
    """
    if (rows := sum(table.frame.height for table in tables)) >= MOST_RECORDS:
        raise InputError(f"the input has {rows:,} rows, and one run takes fewer than {MOST_RECORDS:,}. Split it.")
    ids, owners = read_ids(tables, plan)
    cells = Cells([table.frame for table in tables], owners, sum(map(len, ids)))
    plans = sorted(plan.fields, key=lambda field: (list(KINDS).index(field.kind), field.name))
    saved = {field.name: habits[field.name] if habits else None for field in plans}
    kinds = {field.name: Tokens if field == as_words else KINDS[field.kind] for field in plans}
    cleaned = each(lambda field: kinds[field.name].clean(field, cells, saved[field.name]), plans)
    record_of, examples = _group(cleaned, len(ids[0]), _marks(ids, apart))

    def make(task: tuple[FieldPlan, Cleaned]) -> Field:
        field, values = task
        return kinds[field.name](field, values._replace(bags=values.bags.take(examples)), saved[field.name])

    left = int(np.count_nonzero(examples < len(ids[0])))
    sizes = (left, len(examples) - left)[: len(tables)]
    fields = tuple(each(make, zip(plans, cleaned, strict=True)))
    return Records(fields, tuple(ids), record_of, sizes, pl.concat([values.unread for values in cleaned]))


def _marks(ids: Sequence[pl.Series], apart: Sequence[pl.Series]) -> Words | int:
    """Something of its own for each row that is set apart, and 0 for the others."""
    marks = [own.hash() * own.is_in(some.implode()) for own, some in zip(ids, apart, strict=False)]
    return pl.concat(marks).to_numpy() if marks else 0


def _group(cleaned: Sequence[Cleaned], left: int, marks: Words | int) -> tuple[Ints, Longs]:
    """A record number for each row, and one row for each record.

    Records are sorted by table, then by the last item of the first field, which is normally the family name: most
    pairs then lie close together in memory.
    """

    def fingerprints(position: int) -> Longs:
        bags = cleaned[position].bags
        places = bags.places()
        return bags.fold(np.add, scramble(bags.items + (places << 32) + (position << 48)))

    content = reduce(np.add, each(fingerprints, range(len(cleaned))))
    content += marks
    content[left:] = ~content[left:]
    groups, examples = number(content)
    bags = cleaned[0].bags
    last = np.append(bags.items, 0)[bags.starts[examples + 1] - 1] * (bags.sizes()[examples] > 0)
    order = (
        np.sort((examples >= left).astype(np.int64) << 62 | (last >> 2) << 32 | np.arange(len(examples))) & 0xFFFFFFFF
    )
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return rank[groups], examples[order]
