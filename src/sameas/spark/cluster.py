"""Steps of work on a cluster: each goes from parcels to parcels, which are kept on the executors' disks."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame, SparkSession

from sameas.errors import InputError
from sameas.runtime.arrays import Array
from sameas.spark.parcels import DRIVER, Inbox, Parcel
from sameas.spark.transport import KEYED, Parcels
from sameas.spark.worker import REFUSAL, SHARE, Reading, serve_parts, serve_rows, serve_table

Work = Callable[[Inbox], Iterable[Parcel]]

# Spark properties, and their defaults. A task takes about 2 KB of Python memory for each row.
TASK_ROWS, BROADCAST_ROWS = ("spark.sameas.taskRows", 500_000), ("spark.sameas.broadcastRows", 2_500_000)


class Feed(NamedTuple):
    """The input of a step."""

    parcels: Parcels
    for_all: Broadcast[list[bytes]] | None = None  # further parcels, which every part gets


class Output(NamedTuple):
    """What a step gave."""

    parcels: Parcels
    told: Inbox  # those addressed to the driver

    def named(self, route: str) -> Parcels:
        return self.parcels.named(route)


class Cluster:
    """Runs the steps of one job on a Spark session, and keeps what they give."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.cores = spark, spark.sparkContext.defaultParallelism
        self.task_rows, self.broadcast_rows = _setting(spark, *TASK_ROWS), _setting(spark, *BROADCAST_ROWS)
        self.totals: dict[str, Array] = {}  # see `spark.totals`
        self._kept: list[Parcels] = []

    def parts_for(self, rows: int) -> int:
        """The number of parts for so many rows: whole waves of tasks, none with more rows than it should have."""
        return self.cores * max(1, -(-rows // (self.task_rows * self.cores)))

    def share[Value](self, value: Value) -> Broadcast[Value]:
        return self.spark.sparkContext.broadcast(value)

    def read(self, tables: Iterable[tuple[Reading, DataFrame]]) -> Output:
        """The parcels that each reading makes of its rows."""
        first, *others = (
            Parcels.of_rows(rows.mapInArrow(partial(serve_rows, pickle.dumps(reading)), KEYED))
            for reading, rows in tables
        )
        return self._compute("read", first.union(*others))

    def run(self, work: Work, feed: Feed | Parcels) -> Output:
        """Run `work` on each part of `feed`, where it lies. It runs again for each sum that it asks for."""
        return self._settle(work, lambda: feed)

    def send(self, work: Work, feed: Feed | Parcels, parts: int) -> Parcels:
        """A step whose parcels go straight to their parts, when the next step wants them. It may ask for no sums.

        What it tells the driver comes with the output of that next step.
        """
        return self._map(work, feed).shuffle(parts)

    def exchange(self, sender: Work, feed: Feed | Parcels, parts: int, work: Work) -> Output:
        """Run `work` on what `sender` sends. If that asks for a sum, `work` first runs on empty parts."""
        return self._settle(work, partial(self.send, sender, feed, parts))

    def shuffle(self, parts: int, *sources: Parcels) -> Parcels:
        """The parcels by part, modulo `parts`. Every part is there, even if it gets nothing."""
        first, *others = (source.shuffle(parts) for source in sources)
        return first.union(*others)

    def keep(self, parcels: Parcels) -> Parcels:
        """Persist parts that several steps read. Each then goes back to the executor that remembers its records."""
        parcels.persist()
        self._kept.append(parcels)
        return parcels

    def beside(self, parcels: Parcels, for_all: Parcels) -> Feed:
        """Broadcast `for_all` to the parts of `parcels`, which stay where they are."""
        return Feed(parcels, self.share(for_all.collect()))

    def collect(self, output: Output, name: str) -> list[Any]:
        return Inbox(DRIVER, output.named(name).collect())[name]

    def fold[Value](self, output: Output, name: str, merge: Callable[[list[Value]], Value]) -> Value:
        """The parcels of this name merged into one. They are first merged on the cluster, by part."""
        parts = output.named(name).shuffle(output.parcels.tasks)
        return merge(self.run(partial(_merge, name, merge), parts).told[name])

    def table(self, output: Output, name: str, schema: str) -> DataFrame:
        """The rows of the Polars frames of this name."""
        return output.named(name).as_rows().mapInArrow(partial(serve_table, name), schema)

    def release(self, *but: Output) -> None:
        """Free the executors' disks of all other steps. Spark computes them again if it loses what is kept."""
        for parcels in self._kept:
            if not any(parcels is output.parcels for output in but):
                parcels.unpersist()
        self._kept.clear()

    def _settle(self, work: Work, feed: Callable[[], Feed | Parcels]) -> Output:
        name = getattr(work, "func", work).__name__.strip("_").replace("_", " ")
        while shares := (output := self._compute(name, self._map(work, feed()))).told[SHARE]:
            (wanted,) = {name for name, _ in shares}
            self.totals[wanted] = np.sum([share for _, share in shares], axis=0)
            self._kept.pop().unpersist()
        return output

    def _map(self, work: Work, feed: Feed | Parcels) -> Parcels:
        parcels, for_all = feed if isinstance(feed, Feed) else (feed, None)
        shuffled = parcels.parts is not None
        return parcels.map(partial(serve_parts, pickle.dumps((work, for_all)), dict(self.totals), shuffled))

    def _compute(self, name: str, parcels: Parcels) -> Output:
        """Raises `InputError` if a task did."""
        context = self.spark.sparkContext
        before = context.getLocalProperty("spark.job.description")
        context.setJobDescription(f"sameas: {name}")
        try:
            told = Inbox(DRIVER, self.keep(parcels).for_driver().collect())
        finally:
            context.setLocalProperty("spark.job.description", before)  # type: ignore[arg-type]
        if refusals := told[REFUSAL]:
            raise InputError(min(refusals))
        return Output(parcels, told)


def scatter(frame: pl.DataFrame, by: Array | pl.Series, parts: int, name: str) -> Iterator[Parcel]:
    """Each row to the part that its unsigned number in `by` gives, modulo `parts`."""
    homes = frame.with_columns(pl.Series(" part", by) % parts)
    for (part,), rows in homes.partition_by(" part", as_dict=True, include_key=False).items():
        yield Parcel(int(part), name, rows)


def _setting(spark: SparkSession, name: str, default: int) -> int:
    value = spark.conf.get(name, None) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"the Spark property {name} is {value!r}, but must be a whole number of at least 1.")
    return int(value)


def _merge(name: str, merge: Callable[[list[Any]], Any], inbox: Inbox) -> Iterator[Parcel]:
    if contents := inbox[name]:
        yield Parcel(DRIVER, name, merge(contents))
