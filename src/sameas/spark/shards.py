"""The input in shards, each of which holds all the rows of its records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.blocking.candidates import LOPSIDED, make_reach
from sameas.fields.records import TABLE_BIT, Extent
from sameas.runtime.arrays import ULongs
from sameas.runtime.codes import distinct
from sameas.spark.cluster import Cluster, Feed, scatter
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import RECORD, Cleaner, Rows, rows_of, rows_with_ids, send_rows
from sameas.spark.transport import Messages


@dataclass(frozen=True)
class Shards:
    """The rows of the input on the cluster, in parts that each hold whole records."""

    cluster: Cluster
    rows: Messages  # messages named "rows"
    partitioner: Partitioner
    at_home: bool  # every row was shuffled to its home; otherwise the large table is where it was read
    cleaner: Broadcast[Cleaner]

    @property
    def parts(self) -> int:
        return self.partitioner.parts

    def cleaned_by(self, cleaner: Cleaner) -> Shards:
        return replace(self, cleaner=self.cluster.share(cleaner))

    def beside(self, messages: Messages) -> Feed:
        """The shards with messages that are addressed to the homes of records."""
        if self.at_home:
            return Feed(self.cluster.shuffle(self.parts, self.rows, messages))
        return self.cluster.beside(self.rows, messages)

    def fetch(self, ids: list[pl.Series]) -> Rows:
        """The rows with these ids, one series for each table, on the driver."""
        return self.cleaner.value.join(self.cluster.run(partial(_fetch, ids), self.rows).told["rows"])


def make_shards(
    cluster: Cluster, rows: Messages, cleaner: Cleaner, sizes: list[int], partitioner: Partitioner
) -> Shards:
    """Bring identical rows together. Beside a small table, a large one sends only fingerprints and its repeats."""
    shared, parts = cluster.share(cleaner), partitioner.parts
    if len(sizes) == 1 or min(sizes) > cluster.broadcast_rows or max(sizes) < LOPSIDED * min(sizes):
        sent = cluster.send(partial(_send_home, shared, partitioner), rows, parts)
        return Shards(cluster, cluster.keep(sent), partitioner, True, shared)

    stamped = cluster.run(partial(_stamp, shared, parts), rows)
    repeats = cluster.run(_find_repeats, cluster.shuffle(parts, stamped.named("records")))
    *records, repeated = np.sum(repeats.told["counts"], axis=0).tolist()
    stays = make_reach(Extent(tuple(records), ())).lopsided and max(min(records), repeated) <= cluster.broadcast_rows
    if stays and not repeated:
        return Shards(cluster, stamped.named("rows"), partitioner, False, shared)
    if not stays:
        sent = cluster.send(partial(_send_stamped, partitioner), stamped.named("rows"), parts)
        return Shards(cluster, cluster.keep(sent), partitioner, True, shared)
    moving = cluster.share(np.concatenate(cluster.collect(repeats, "repeats")))
    meeting = Partitioner(1 + repeated // cluster.task_rows)
    parted = cluster.run(partial(_move, moving, meeting), stamped.named("rows"))
    rows = parted.named("rows").union(cluster.keep(parted.named("moved").shuffle(meeting.parts)))
    return Shards(cluster, rows, partitioner, False, shared)


def _send_home(cleaner: Broadcast[Cleaner], partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    return send_rows(cleaner.value.stamp(cleaner.value.join(inbox["rows"])), partitioner)


def _stamp(cleaner: Broadcast[Cleaner], parts: int, inbox: Inbox) -> Iterator[Message]:
    rows = cleaner.value.stamp(cleaner.value.join(inbox["rows"]), origin := inbox.digest("rows"))
    yield Message(inbox.part, "rows/origin", origin)
    yield Message(inbox.part, "rows", rows)
    records = pl.concat([frame.select(RECORD) for frame in rows]).unique()
    yield from scatter(records, records[RECORD], parts, "records")


def _find_repeats(inbox: Inbox) -> Iterator[Message]:
    """The records that more than one shard has."""
    every = np.sort(np.concatenate([np.empty(0, np.uint64), *(own[RECORD].to_numpy() for own in inbox["records"])]))
    repeats, tables = distinct(every[1:][every[1:] == every[:-1]]), (distinct(every) >> TABLE_BIT).astype(np.int64)
    yield Message(inbox.part, "repeats", repeats)
    yield Message(DRIVER, "counts", [*np.bincount(tables, minlength=2), len(repeats)])


def _send_stamped(partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    return (message for rows in inbox.take("rows") for message in send_rows(rows, partitioner))


def _move(moving: Broadcast[ULongs], partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    """Send the rows of these records home."""
    yield from (Message(inbox.part, "rows/origin", origin) for origin in inbox["origin"])
    staying = ~pl.col(RECORD).is_in(pl.Series(moving.value).implode())
    for rows in inbox["rows"]:
        yield Message(inbox.part, "rows", [frame.filter(staying) for frame in rows])
        gone = rows_of(rows, moving.value)
        yield Message(inbox.part, "rows/gone", pl.concat([frame[RECORD] for frame in gone]))
        yield from send_rows(gone, partitioner, name="moved/rows")


def _fetch(ids: list[pl.Series], inbox: Inbox) -> Iterator[Message]:
    return (Message(DRIVER, "rows", rows_with_ids(rows, ids)) for rows in inbox["rows"])
