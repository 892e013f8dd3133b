"""The first pass with a plan: check the ids, drop unused columns, and list what cleaning must see whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells, Strand
from sameas.fields.ids import check_ids, repeated_id
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.fields.records import KINDS
from sameas.spark.cluster import Cluster, scatter
from sameas.spark.loading import ROW, Loaded
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.transport import Messages

# What a text means in these depends on the rest of its column, as "M" does beside "H". They have few distinct texts.
_BY_COLUMN = ("date", "age", "sex", "category")
SUSPECTS = 100  # hashes of ids that a task reports as repeated. Equal hashes of different ids are far fewer
TEXTS = pl.Schema({"table": pl.Int64, "column": pl.String, "text": pl.String, "count": pl.Int64})


@dataclass(frozen=True)
class WholeCells(Cells):
    """Cells whose strands have the distinct texts of the whole column, for the columns that `texts` lists."""

    texts: pl.DataFrame

    def strand(self, table: int, column: ColumnPlan, cells: pl.Series | None = None) -> Strand:
        own, whole = super().strand(table, column, cells), self.texts.filter(table=table, column=column.name)
        if whole.is_empty():
            return own
        codes = own.texts.replace_strict(whole["text"], np.arange(whole.height), return_dtype=pl.Int32).to_numpy()
        return own._replace(codes=codes[own.codes], texts=whole["text"], whole=whole["count"].to_numpy())


@dataclass(frozen=True)
class _NotedCells(Cells):
    """Cells that note the texts of each strand."""

    noted: list[pl.DataFrame] = field(default_factory=list)

    def strand(self, table: int, column: ColumnPlan, cells: pl.Series | None = None) -> Strand:
        own = super().strand(table, column, cells)
        self.noted.append(own.unread(np.ones(len(own.texts), np.bool_)).cast(TEXTS))
        return own


def with_ids(plan: Plan, loaded: Loaded) -> Plan:
    """The plan with an id column for every table: the row number where it has none."""
    for table, sample, ordered in zip(plan.tables, loaded.samples, loaded.ordered, strict=True):
        if table.id is None and not ordered:
            raise InputError(
                f"{sample.name} has no id column, and on Spark its rows have no order by which to number them. "
                "Add a column named id, or name one with --id."
            )
    return replace(plan, tables=tuple(replace(table, id=table.id or ROW) for table in plan.tables))


def survey(
    cluster: Cluster, loaded: Loaded, plan: Plan, used: Sequence[Sequence[str]], parts: int
) -> tuple[Messages, list[pl.DataFrame], pl.DataFrame]:
    """Messages named "rows", with the id and the `used` columns; each table's sample in that form; and the `TEXTS`.

    A message holds a frame for each table. Rows stay where they were read, unless too few tasks did the reading, or
    several rows may have one id.
    """
    samples = [
        _narrow(sample.frame.with_row_index(ROW, 1), str(table.id), names)
        for sample, table, names in zip(loaded.samples, plan.tables, used, strict=True)
    ]
    spread = [
        tasks < cluster.cores or own.several_rows_per_id for tasks, own in zip(loaded.tasks, plan.tables, strict=True)
    ]
    texts = loaded.output.named("text")
    texts = texts.coalesce(2 * parts) if texts.tasks > 2 * parts else texts
    names, empty = [sample.name for sample in loaded.samples], [sample.clear() for sample in samples]
    output = cluster.run(partial(_survey, plan, names, loaded.ordered, empty, spread, parts), texts)
    if suspects := cluster.run(_find_repeated_ids, cluster.shuffle(parts, output.named("ids"))).told["ids"]:
        found = pl.concat(cluster.run(partial(_look_up_ids, plan, pl.concat(suspects)["hash"]), texts).told["ids"])
        for (table, id_), rows in found.sort("table", ROW, "id").group_by("table", "id", maintain_order=True):
            if rows.height > 1:
                numbers = rows[ROW].head(2 * loaded.ordered[table])
                raise repeated_id(names[table], str(plan.tables[table].id), id_, numbers)
    shards = [] if all(spread) else [output.named("rows")]
    if any(spread):
        shards.append(output.named("spread").shuffle(parts))
    return Messages.union(*shards), samples, cluster.fold(output, "texts", _add_texts)


def _narrow(frame: pl.DataFrame, id_: str, names: Sequence[str]) -> pl.DataFrame:
    return frame.with_columns(pl.col(ROW).cast(pl.String)).select(list(dict.fromkeys([id_, *names])))


def _survey(
    plan: Plan,
    names: list[str],
    ordered: list[bool],
    empty: list[pl.DataFrame],
    spread: list[bool],
    parts: int,
    inbox: Inbox,
) -> Iterator[Message]:
    for table, whole in inbox["text"]:
        own = plan.tables[table]
        frame = _narrow(whole, str(own.id), empty[table].columns)
        check_ids(frame.to_series(), names[table], whole[ROW][0] if ordered[table] else None)
        hashes = frame.to_series().hash(table)
        if not own.several_rows_per_id:
            yield from scatter(hashes.to_frame("hash"), hashes, parts, "ids")
        for part, name, rows in (
            scatter(frame, hashes, parts, "spread/rows") if spread[table] else [(inbox.part, "rows", frame)]
        ):
            yield Message(part, name, [*empty[:table], rows, *empty[table + 1 :]])
        yield Message(0, "texts", _list_texts(plan.fields, [*empty[:table], frame, *empty[table + 1 :]]))


def _list_texts(fields: Sequence[FieldPlan], frames: list[pl.DataFrame]) -> pl.DataFrame:
    rows = sum(map(len, frames))
    cells = _NotedCells(frames, np.arange(rows, dtype=np.int32), rows)
    for one in fields:
        if one.kind in _BY_COLUMN:
            KINDS[one.kind].clean(one, cells, None)
    return _add_texts(cells.noted)


def _add_texts(some: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([TEXTS.to_frame(), *some]).group_by("table", "column", "text").agg(pl.col("count").sum())


def _find_repeated_ids(inbox: Inbox) -> Iterator[Message]:
    if frames := inbox["ids"]:
        hashes = np.sort(pl.concat(frames)["hash"].to_numpy())
        if len(repeated := np.unique(hashes[1:][hashes[1:] == hashes[:-1]])):
            yield Message(DRIVER, "ids", pl.DataFrame({"hash": repeated[:SUSPECTS]}))


def _look_up_ids(plan: Plan, hashes: pl.Series, inbox: Inbox) -> Iterator[Message]:
    for table, frame in inbox["text"]:
        ids = frame.select(
            pl.lit(table).alias("table"), pl.col(str(plan.tables[table].id)).cast(pl.String).alias("id"), ROW
        )
        found = ids.filter(pl.col("id").hash(table).is_in(hashes.implode()))
        yield Message(DRIVER, "ids", found.filter(pl.int_range(pl.len()).over("id") < 2))
