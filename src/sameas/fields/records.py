"""From tables and a plan to distinct records made of fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.ages import Age
from sameas.fields.cells import Cells
from sameas.fields.contacts import Email, Identifier, Phone
from sameas.fields.dates import Date
from sameas.fields.descriptions import Description
from sameas.fields.field import Cleaned, Compared, Comparison, Field
from sameas.fields.ids import read_ids, source_numbers
from sameas.fields.labels import Category, Sex
from sameas.fields.locations import Address, Country, HouseNumber, Place, Postcode
from sameas.fields.names.name import Name
from sameas.fields.placeholders import without_placeholders
from sameas.fields.plan import COMPANY, FieldPlan, Kind, Plan, Sources
from sameas.fields.quantities import Number, Position
from sameas.fields.tokens.tokens import Tokens
from sameas.files.tables import Table
from sameas.runtime.arrays import Bools, Bytes, Floats, Ints, Longs, ULongs, elementwise
from sameas.runtime.codes import MISSING, number, scramble
from sameas.runtime.pairs import MOST_RECORDS
from sameas.runtime.parts import Reducer, only_part
from sameas.runtime.threads import each, each_longest_first, in_batches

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
    "description": Description,
    "number": Number,
    "position": Position,
}

_OF_HOUSEHOLDS = {"family_name", "country", "place", "postcode", "address", "house_number", "phone"}
USUAL_EFFORT = 500  # that of a watch list with its aliases, or of titles and their authors
TABLE_BIT, _CONTENT_BITS = np.uint64(63), np.uint64(55)  # of a fingerprint; between them is a hash of the family name


class Extent(NamedTuple):
    """The size of the whole input. Both have an entry for each table."""

    records: tuple[int, ...]
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Records:
    """The distinct records of one table, or of two with the left table's first.

    Rows that are identical after cleaning are one record with several copies. Records are in an order that depends on
    their content alone, so nothing that follows can depend on the order of the rows, and any two records stand in the
    same order in every part of the input.
    """

    fields: tuple[Field, ...]
    ids: tuple[pl.Series, ...]  # for each table
    record_of: Ints  # for each id, the first table's and then the second's
    sizes: tuple[int, ...]  # the number of records from each table
    unread: pl.DataFrame  # values that were not understood
    fingerprints: ULongs  # for each record, ascending: what it is called in every part of the input
    part_of: Extent | None = None
    sources: Sources | None = None  # of a stacked table. The rows of a record are all of one source
    total: Reducer = only_part  # adds up counts over all the parts of the input

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def linking(self) -> bool:
        return len(self.sizes) == 2

    @property
    def one_text(self) -> bool:
        """Whether this is a deduplication of one description, which leaves EM nothing to learn from."""
        return not self.linking and [field.plan.kind for field in self.fields] == ["description"]

    @property
    def only_households(self) -> bool:
        """Whether these are people in a deduplication, of whom nothing is known that their housemates do not share."""
        columns = [column for field in self.fields for side in field.plan.columns for column in side]
        roles = {column.role for column in columns}
        return not self.linking and "family_name" in roles and roles <= _OF_HOUSEHOLDS

    @property
    def extent(self) -> Extent:
        return self.part_of or Extent(self.sizes, tuple(map(len, self.ids)))

    @property
    def pair_count(self) -> float:
        """The size of the cross product."""
        return _pairs_among(self.extent.records)

    @cached_property
    def copies(self) -> Longs:
        return np.bincount(self.record_of, minlength=len(self))

    @cached_property
    def source_of(self) -> Bytes:
        """Each record's position among the `sources`, or 0."""
        numbers = np.zeros(len(self), np.uint8)
        if self.sources:
            numbers[self.record_of] = source_numbers(self.ids[0], self.sources.names)
        return numbers

    @property
    def all_row_pairs(self) -> int:
        """The size of the cross product before identical rows were grouped."""
        return _pairs_among(self.extent.rows)

    def row_pairs(self, left: Ints, right: Ints) -> Floats:
        """How many pairs of rows each pair of records stands for."""
        return elementwise(lambda a, b: count_row_pairs(self.copies, a, b).astype(np.float64), left, right)

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(comparison for field in self.fields for comparison in field.comparisons)

    @cached_property
    def affordable(self) -> float:
        """The share of the usual samples of pairs to compare."""
        sizes = (max(len(one.held.items) for one in field.comparisons) / max(len(self), 1) for field in self.fields)
        effort = sum(field.effort(size) for field, size in zip(self.fields, sizes, strict=True))
        return float(np.clip(USUAL_EFFORT / max(effort, 1), 0.1, 1))

    def compare(self, left: Ints, right: Ints, wanted: Bools | None = None) -> Compared:
        """Compare one batch of pairs. A field with none of the `wanted` comparisons counts as missing."""
        shape = len(self.comparisons), len(left)
        compared, row = Compared(np.full(shape, MISSING, np.int8), np.empty(shape, np.int32)), 0
        for field in self.fields:
            rows = slice(row, row + len(field.comparisons))
            row = rows.stop
            if wanted is None or wanted[rows].any():
                field.compare(left, right, Compared(compared.levels[rows], compared.values[rows]))
            if field.plan.name == COMPANY:  # the first field is that of the people
                people = self.fields[0].comparisons[0].held.starts
                compared.levels[rows, (people[left + 1] > people[left]) & (people[right + 1] > people[right])] = MISSING
        return compared

    def compare_all(self, left: Ints, right: Ints) -> Compared:
        """Compare any number of pairs, on every thread."""
        batches = in_batches(lambda batch: self.compare(left[batch], right[batch]), len(left), 1 << 12)
        return Compared(*map(np.hstack, zip(self.compare(left[:0], right[:0]), *batches, strict=True)))


def count_row_pairs(copies: Longs, left: Ints, right: Ints) -> Longs:
    """A record may be paired with itself, for the pairs among its `copies`."""
    pairs, itself = copies.take(left) * copies.take(right), np.flatnonzero(left == right)
    pairs[itself] = (pairs[itself] - copies[left[itself]]) // 2
    return pairs


def _pairs_among(sizes: tuple[int, ...]) -> int:
    return sizes[0] * sizes[1] if len(sizes) == 2 else sizes[0] * (sizes[0] - 1) // 2


def prepare(
    tables: Sequence[Table],
    plan: Plan,
    cleaning: Mapping[str, pl.DataFrame] | None = None,
    *,
    as_words: FieldPlan | None = None,
    apart: Sequence[pl.Series] = (),
) -> Records:
    """Clean the tables' fields. `cleaning` is that of a saved model, by field.

    A person's name given as `as_words` is a bag of words, with no given or family name. Rows with the ids in
    `apart`, one series for each table, are records of their own even if they have copies.
    """
    return make_records(clean_rows(tables, plan, cleaning, as_words=as_words, apart=apart), cleaning)


class CleanRows(NamedTuple):
    """The tables after cleaning, before identical rows are grouped."""

    fields: list[tuple[FieldPlan, type[Field], Cleaned]]
    ids: list[pl.Series]  # for each table
    fingerprints: ULongs  # for each id
    sources: Sources | None

    def where(self, marks: Bools) -> CleanRows:
        some, tables = np.flatnonzero(marks), np.split(marks, [len(self.ids[0])])
        return CleanRows(
            [(plan, kind, values._replace(bags=values.bags.take(some))) for plan, kind, values in self.fields],
            [ids.filter(own) for ids, own in zip(self.ids, tables, strict=False)],
            self.fingerprints[some],
            self.sources,
        )


def clean_rows(
    tables: Sequence[Table],
    plan: Plan,
    cleaning: Mapping[str, pl.DataFrame] | None,
    *,
    as_words: FieldPlan | None = None,
    apart: Sequence[pl.Series] = (),
    make_cells: Callable[[Sequence[pl.DataFrame], Ints, int], Cells] = Cells,
) -> CleanRows:
    if (rows := sum(table.frame.height for table in tables)) >= MOST_RECORDS:
        raise InputError(f"the input has {rows:,} rows, and one run takes fewer than {MOST_RECORDS:,}. Split it.")
    ids, owners = read_ids(tables, plan)
    frames = [without_placeholders(table.frame, plan.fields, at) for at, table in enumerate(tables)]
    cells = make_cells(frames, owners, sum(map(len, ids)))

    def clean(field: FieldPlan) -> tuple[FieldPlan, type[Field], Cleaned]:
        kind = Tokens if field == as_words else KINDS[field.kind]
        return field, kind, kind.clean(field, cells, cleaning[field.name] if cleaning else None)

    def size(field: FieldPlan) -> float:
        columns = zip(tables, field.columns, strict=True)
        return sum(table.frame[column.name].estimated_size() for table, own in columns for column in own)

    in_order = sorted(plan.fields, key=lambda field: (list(KINDS).index(field.kind), field.name))
    fields = each_longest_first(clean, in_order, list(map(size, in_order)))
    marks = _marks(ids, apart)
    if plan.sources:
        marks = scramble(source_numbers(ids[0], plan.sources.names)) + np.asarray(marks, np.uint64)
    return CleanRows(fields, ids, _fingerprints(fields, len(ids[0]), marks), plan.sources)


def make_records(
    rows: CleanRows,
    cleaning: Mapping[str, pl.DataFrame] | None,
    part_of: Extent | None = None,
    total: Reducer = only_part,
) -> Records:
    record_of, examples = number(rows.fingerprints)

    def make(task: tuple[FieldPlan, type[Field], Cleaned]) -> Field:
        field, kind, values = task
        distinct = values._replace(bags=values.bags.take(examples), total=total)
        return kind(field, distinct, cleaning[field.name] if cleaning else None)

    left = int(np.count_nonzero(examples < len(rows.ids[0])))
    sizes = (left, len(examples) - left)[: len(rows.ids)]
    costs = [values.dictionary.estimated_size() + values.bags.items.nbytes for _, _, values in rows.fields]
    fields = tuple(each_longest_first(make, rows.fields, costs))
    unread = pl.concat([values.unread for _, _, values in rows.fields])
    fingerprints = rows.fingerprints[examples]
    return Records(fields, tuple(rows.ids), record_of, sizes, unread, fingerprints, part_of, rows.sources, total)


def _marks(ids: Sequence[pl.Series], apart: Sequence[pl.Series]) -> ULongs | int:
    """Something of its own for each row that is set apart, and 0 for the others."""
    marks = [own.hash() * own.is_in(some.implode()) for own, some in zip(ids, apart, strict=False)]
    return pl.concat(marks).to_numpy() if marks else 0


def _fingerprints(fields: Sequence[tuple[FieldPlan, type[Field], Cleaned]], left: int, marks: ULongs | int) -> ULongs:
    """A hash of each row's cleaned texts.

    They sort by table, then by the last item of the first field, which is normally the family name: most pairs then
    lie close together in memory.
    """

    hashes = each(lambda field: np.append(field[2].dictionary.hash().to_numpy(), np.uint64(0)), fields)

    def of_rows(rows: slice) -> tuple[ULongs, ULongs]:
        content = np.zeros(rows.stop - rows.start, np.uint64)
        for position, (_, kind, cleaned) in enumerate(fields):
            bags = cleaned.bags.part(rows)
            codes, flags = kind.decode(bags.items)
            texts = hashes[position].take(codes)
            content += bags.fold(
                np.add, scramble(texts + ((bags.places() << 32) + flags + (position << 48)).view(np.uint64))
            )
            if position == 0:
                last = np.append(texts, np.uint64(0))[bags.starts[1:] - 1] * (bags.sizes() > 0)
        return content, last

    none = np.empty((2, 0), np.uint64)
    content, last = np.hstack([none, *in_batches(of_rows, len(fields[0][2].bags.starts) - 1)])
    family = last >> (_CONTENT_BITS + np.uint64(1))
    fingerprints: ULongs = (family << _CONTENT_BITS) | (content + marks >> (np.uint64(64) - _CONTENT_BITS))
    fingerprints[left:] |= np.uint64(1) << TABLE_BIT
    return fingerprints
