"""What is known to be true: a list of all the matching pairs, or the entity of each record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.evaluate.columns import PAIR, count_pairs, distinct_pairs, filled, plain_columns
from sameas.fields.ids import are_row_numbers
from sameas.files.tables import Source, read_table
from sameas.resolve.components import components
from sameas.runtime.pairs import pack_pairs

_LABEL_COLUMNS = ("label", "match", "is_match")


@dataclass(frozen=True)
class Truth:
    table: pl.DataFrame
    """`left_id,right_id` or `id,entity,table` for a link, and `id,entity` for a deduplication."""
    dedupe: bool
    """Whether the ids are those of one table, so that a pair has no order."""
    complete: bool
    """Whether a record that is not named matches nothing. Otherwise nothing is known about it."""
    notes: tuple[str, ...] = ()
    """What was changed in reading."""

    def count(self) -> int:
        """The number of true pairs."""
        if "entity" not in self.table:
            return self.table.height
        within = 0 if self.dedupe else count_pairs(self.table, "entity", "table")
        return count_pairs(self.table, "entity") - within

    def judge(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs with a column `true`, which is null where the truth does not say."""
        if "entity" in self.table:
            judged = pairs
            for side in ("left", "right"):
                judged = judged.join(self.side(side), on=f"{side}_id", how="left", maintain_order="left")
            true = pl.col("left_entity") == pl.col("right_entity")
        else:
            judged = pairs.join(self.table.with_columns(true=True), on=PAIR, how="left", maintain_order="left")
            true = pl.col("true")
        return judged.select(*pairs.columns, true=true.fill_null(False) if self.complete else true)

    def ids(self, side: str) -> pl.Series:
        """The distinct ids that can stand on the `left` or `right` of a pair."""
        return (self.side(side) if "entity" in self.table else self.table)[f"{side}_id"].unique(maintain_order=True)

    def side(self, side: str) -> pl.DataFrame:
        """The ids and entities that can stand on the `left` or `right` of a pair, under names that say which."""
        own = self.table if self.dedupe else self.table.filter(table=side)
        return own.select(pl.col("id", "entity").name.prefix(f"{side}_"))


def read_truth(
    source: Source | Truth, *, dedupe: bool | None = None, encoding: str | None = None, stacked: bool = False
) -> Truth:
    """Read `left_id,right_id` with a row for every true pair, or `id,entity` with a row for every known record.

    `dedupe` says whether the ids are those of one table. By default, pairs join two tables and entities describe one.
    Pairs within one table are taken in either order, and closed: if a is b and b is c, then a is c. Entities of two
    tables need a column `table` that holds `left` or `right`. The links.csv or clusters.csv of a result can serve.
    For the `stacked` sources of `resolve`, a column `source` says which of them each `id` belongs to.

    >>> read_truth(pl.DataFrame({"id": [1, 2, 3, 4], "entity": ["a", "a", "a", "b"]})).count()
    3
    >>> pairs = pl.DataFrame({"left_id": [1, 2, 2], "right_id": [2, 1, 3]})
    >>> read_truth(pairs).count(), read_truth(pairs, dedupe=True).notes[0]
    (3, 'Rows of the truth that repeat a pair, or pair a record with itself, were left out: 1.')
    """
    if isinstance(source, Truth):
        if dedupe not in (None, source.dedupe):
            raise InputError(f"The truth was read with dedupe={source.dedupe}. Read it again with dedupe={dedupe}.")
        return source
    table = read_table(source, label="truth", encoding=encoding)
    frame = plain_columns(table)
    if stacked and {"source", "id"} <= set(frame.columns):
        frame = frame.with_columns(id=pl.col("source") + ":" + pl.col("id"))
    truth = _from_columns(frame, table.name, dedupe)
    return replace(truth, notes=(*(note.replace(table.name, "The truth", 1) for note in table.notes), *truth.notes))


def doubt_row_numbers(truth: Truth, inputs: Sequence[Mapping[str, Any]], ids: Sequence[pl.Series]) -> list[str]:
    """Refuse a truth in row numbers for a table whose key was taken for its id, or note that it could be one.

    `inputs` are as in run.json, and `ids` are those that are known of each.
    """
    notes, sides = [], [truth.ids("left"), truth.ids("right")]
    for table, known, named in zip(inputs, ids, [pl.concat(sides)] if truth.dedupe else sides, strict=True):
        if table.get("id_inferred") and len(named) and are_row_numbers(named, table["rows"]).all():
            advice = 'For row numbers, run the job with --id "", or set id = "" for that table in the settings.'
            if len(known) and not are_row_numbers(known, table["rows"]).any():
                raise InputError(f"The truth has row numbers, but the ids are those of {table['id']!r}. {advice}")
            notes.append(f"The truth's ids were taken for values of {table['id']!r}, and not for row numbers. {advice}")
    return notes


def _from_columns(frame: pl.DataFrame, name: str, dedupe: bool | None) -> Truth:
    if set(PAIR) <= set(frame.columns):
        return _from_pairs(frame, name, bool(dedupe))
    for column in ("entity_id", "cluster_id"):
        if column in frame and "entity" not in frame:
            frame = frame.rename({column: "entity"})
    if {"id", "entity"} <= set(frame.columns):
        return _from_entities(frame, name, "table" not in frame if dedupe is None else dedupe)
    raise InputError(f"{name} must have the columns left_id and right_id, or id and entity. Rename its columns.")


def _from_pairs(frame: pl.DataFrame, name: str, dedupe: bool) -> Truth:
    for column in _LABEL_COLUMNS:
        if column in frame and frame[column].n_unique() > 1:
            raise InputError(f"{name} has a column {column!r}, but every row is taken for a match. Keep only those.")
    rows, notes = filled(frame, PAIR, name), []
    if "decision" in frame:
        rows = rows.filter(filled(frame, ["decision"], name)["decision"] == "match")
        if others := frame.height - rows.height:
            notes.append(f"Rows of the truth whose decision is not 'match' were left out: {others:,}.")
    pairs = distinct_pairs(rows, dedupe=dedupe)
    if repeats := rows.height - pairs.height:
        selves = ", or pair a record with itself," if dedupe else ""
        notes.append(f"Rows of the truth that repeat a pair{selves} were left out: {repeats:,}.")
    table = _connect(pairs) if dedupe else pairs
    if dedupe and (implied := count_pairs(table, "entity") - pairs.height):
        notes.append(f"Pairs that the truth implies but does not list were added: {implied:,}.")
    return Truth(table, dedupe, True, tuple(notes))


def _connect(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each id with its entity, named after one of its records."""
    ends = pl.concat([pairs["left_id"], pairs["right_id"]])
    ids, codes = ends.unique().sort(), (ends.rank("dense").to_numpy() - 1).astype(np.int32)
    roots = components(len(ids), pack_pairs(codes[: pairs.height], codes[pairs.height :]))
    return pl.DataFrame({"id": ids, "entity": ids.gather(roots)})


def _from_entities(frame: pl.DataFrame, name: str, dedupe: bool) -> Truth:
    if not dedupe and not ("table" in frame and filled(frame, ["table"], name)["table"].is_in(["left", "right"]).all()):
        raise InputError(
            f"{name} lists entities, but does not say which table each id is from. For a link, add a column 'table' "
            "that holds left or right, or give the true pairs as left_id,right_id."
        )
    key = ["id"] if dedupe else ["id", "table"]
    table = filled(frame, [*key, "entity"], name).unique(maintain_order=True)
    torn = table.filter(pl.struct(key).is_duplicated())
    if torn.height:
        raise InputError(f"{name} gives the id {torn['id'][0]!r} more than one entity. Keep one.")
    repeats = frame.height - table.height
    return Truth(table, dedupe, False, (f"Repeated rows of the truth were left out: {repeats:,}.",) if repeats else ())
