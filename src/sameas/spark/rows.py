"""Rows on their way between tasks, and the records that any set of them makes.

Codes mean nothing outside one task. So rows travel as text, each with the fingerprint of its record, and a task cleans
those that it gets. With the same fitted cleaning, a pair weighs the same whatever other rows are beside it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import uuid4

import numpy as np
import polars as pl

from sameas.fields.field import CLEANING
from sameas.fields.ids import read_ids
from sameas.fields.plan import Plan
from sameas.fields.records import CleanRows, Extent, Records, clean_rows, make_records
from sameas.files.tables import Table
from sameas.runtime.arrays import Ints, Longs, ULongs
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.spark.cluster import scatter
from sameas.spark.ledger import Ledger
from sameas.spark.memory import recall, remember
from sameas.spark.messages import Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.survey import WholeCells
from sameas.spark.totals import across_tasks

Rows = list[pl.DataFrame]  # one frame for each table, whose first column is the id
RECORD = " record"
PAIRS = pl.Schema({"a": pl.UInt64, "b": pl.UInt64})  # fingerprints, the lower first


@dataclass(frozen=True)
class Cleaner:
    """All that a task needs in order to clean rows as one machine would."""

    plan: Plan  # in which every table has an id
    empty: Rows
    texts: pl.DataFrame  # see `WholeCells`
    apart: Sequence[pl.Series]  # the labelled ids
    cleaning: Ledger | None
    extent: Extent | None = None
    job: str = field(default_factory=lambda: uuid4().hex)

    def join(self, messages: Sequence[Rows]) -> Rows:
        return [pl.concat(frames, how="diagonal") for frames in zip(self.empty, *messages, strict=True)]

    def join_once(self, messages: Sequence[Rows]) -> Rows:
        """`join` for messages in which a row may come again."""
        return [
            rows.unique() if table.several_rows_per_id else rows.filter(rows.to_series().is_first_distinct())
            for rows, table in zip(self.join(messages), self.plan.tables, strict=True)
        ]

    def stamp(self, rows: Rows, origin: str | None = None) -> Rows:
        """The rows with the fingerprints of their records. The cleaning is remembered under `origin`, if given."""
        cleaned = self._clean(rows)
        if origin:
            remember(self.job, origin, lambda: cleaned)
        fingerprints = cleaned.fingerprints[read_ids(as_tables(rows), self.plan)[1]]
        own = np.split(fingerprints, [rows[0].height])
        return [frame.with_columns(pl.Series(RECORD, some)) for frame, some in zip(rows, own, strict=False)]

    def records(self, rows: Rows) -> Records:
        return self._records(self._clean(rows))

    def records_in(self, inbox: Inbox) -> Records:
        """Those of the messages named "rows". They may be the stamped rows of an "origin", less some records "gone"."""

        def make() -> Records:
            known: CleanRows | None = recall(self.job, *inbox["origin"]) if len(inbox["origin"]) == 1 else None
            if known is None:
                return self.records(self.join_once(inbox["rows"]))
            for gone in inbox["gone"]:
                known = known.where(~pl.Series(known.fingerprints).is_in(gone.implode()).to_numpy())
            return self._records(known)

        key = f"{self.cleaning is None} {inbox.digest('rows')}"
        return replace(remember(self.job, key, make), part_of=self.extent)

    def _clean(self, rows: Rows) -> CleanRows:
        cells, only_name, cleaning = partial(WholeCells, texts=self.texts), self.plan.only_name, None
        if self.cleaning:
            cleaning = {one.name: self.cleaning.general(one.name)[CLEANING.names()] for one in self.plan.fields}
        return clean_rows(as_tables(rows), self.plan, cleaning, as_words=only_name, apart=self.apart, make_cells=cells)

    def _records(self, rows: CleanRows) -> Records:
        values, cleaning = {one.name: cleaned.dictionary for one, _, cleaned in rows.fields}, None
        if self.cleaning:
            cleaning = {name: self.cleaning.about(name, own)[CLEANING.names()] for name, own in values.items()}
        return make_records(rows, cleaning, self.extent, across_tasks)


def as_tables(rows: Rows) -> list[Table]:
    """The rows as tables with no name, for the code of one machine."""
    return [Table(frame, "", None, 0) for frame in rows]


def rows_of(rows: Rows, records: ULongs | pl.Series) -> Rows:
    return [frame.filter(pl.col(RECORD).is_in(pl.Series(records).implode())) for frame in rows]


def rows_with_ids(rows: Rows, ids: Sequence[pl.Series]) -> Rows:
    return [frame.filter(frame.to_series().is_in(own.implode())) for frame, own in zip(rows, ids, strict=True)]


def send_rows(
    rows: Rows, partitioner: Partitioner, by: Sequence[pl.Series] | None = None, name: str = "rows"
) -> Iterator[Message]:
    """Each row to its record's home, or else to the part that its number in `by` gives."""
    for table, frame in enumerate(rows):
        for part, _, some in scatter(
            frame, by[table] if by else partitioner.of(frame[RECORD]), partitioner.parts, name
        ):
            yield Message(part, name, [some if at == table else other.clear() for at, other in enumerate(rows)])


def frame_of(inbox: Inbox, name: str, schema: pl.Schema) -> pl.DataFrame:
    return pl.concat([schema.to_frame(), *inbox[name]])


def ends_of(pairs: pl.DataFrame) -> pl.Series:
    return pl.concat([pairs["a"], pairs["b"]])


def name_pairs(fingerprints: ULongs, pairs: Longs) -> pl.DataFrame:
    """Packed pairs of one task's records, as `PAIRS`."""
    return pl.DataFrame([fingerprints[ends] for ends in unpack_pairs(pairs)], PAIRS, orient="col")


def places_of(fingerprints: ULongs, some: pl.Series) -> Ints:
    return np.searchsorted(fingerprints, some.to_numpy()).astype(np.int32)


def place_pairs(fingerprints: ULongs, pairs: pl.DataFrame) -> Longs:
    """The reverse of `name_pairs`. It keeps the order, so sorted pairs stay sorted."""
    return pack_pairs(places_of(fingerprints, pairs["a"]), places_of(fingerprints, pairs["b"]))
