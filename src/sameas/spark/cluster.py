"""Steps of work on a cluster: each is one `mapInArrow` from parcels to parcels, kept on the executors' disks."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import Broadcast, StorageLevel
from pyspark.sql import DataFrame, SparkSession

from sameas.errors import InputError
from sameas.runtime.arrays import Array
from sameas.spark.parcels import DRIVER, SCHEMA, Inbox, Packed, Parcel, inboxes
from sameas.spark.worker import REFUSAL, SHARE, serve

Value = TypeVar("Value")
Work = Callable[[Inbox], Iterable[Parcel]]
Task = Callable[[Iterator[pa.RecordBatch]], Iterable[Iterable[Parcel]]]

# Spark properties, and their defaults. A task takes about 2 KB of Python memory for each row.
TASK_ROWS, BROADCAST_ROWS = ("spark.sameas.taskRows", 500_000), ("spark.sameas.broadcastRows", 2_500_000)
FEW_TASKS = 8  # whose parcels the driver may merge by itself


class Feed(NamedTuple):
    """The input of a step."""

    parcels: DataFrame
    for_all: "Broadcast[list[Packed]] | None" = None  # further parcels, which every part gets


class Output(NamedTuple):
    """What a step gave."""

    parcels: DataFrame
    told: Inbox  # those addressed to the driver
    tasks: int

    def named(self, *names: str) -> DataFrame:
        return self.parcels.filter(f"part != {DRIVER} and name in ({', '.join(map(repr, names))})")


class Cluster:
    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.cores = spark, spark.sparkContext.defaultParallelism
        self.task_rows, self.broadcast_rows = _setting(spark, *TASK_ROWS), _setting(spark, *BROADCAST_ROWS)
        self.totals: dict[str, Array] = {}  # see `runtime.parts`
        self._kept: list[tuple[DataFrame, Any]] = []

    def parts_for(self, rows: int) -> int:
        """Whole waves of tasks, none with more rows than it should have."""
        return self.cores * max(1, -(-rows // (self.task_rows * self.cores)))

    def share(self, value: Value) -> "Broadcast[Value]":
        return self.spark.sparkContext.broadcast(value)

    def run(self, work: Work, feed: Feed | DataFrame) -> Output:
        """`work` on each part of `feed`, where it lies. It runs again for each sum over the parts that it asks for."""
        parcels, for_all = feed if isinstance(feed, Feed) else (feed, None)
        name = getattr(work, "func", work).__name__.strip("_").replace("_", " ")
        while shares := (output := self.keep(name, self.map(partial(_on_parts, work, for_all), parcels))).told[SHARE]:
            (wanted,) = {name for name, _ in shares}
            self.totals[wanted] = np.sum([share for _, share in shares], axis=0)
            self._kept.pop()[1].unpersist(False)
        return output

    def map(self, task: Task, rows: DataFrame) -> DataFrame:
        return rows.mapInArrow(partial(serve, pickle.dumps(task), dict(self.totals)), SCHEMA)

    def keep(self, name: str, parcels: DataFrame) -> Output:
        """Compute the parcels now. Raises `InputError` if a task did."""
        context = self.spark.sparkContext
        before = context.getLocalProperty("spark.job.description")
        context.setJobDescription(f"sameas: {name}")
        try:
            parcels, rows = self._detach(parcels, True)
            told = Inbox(DRIVER, _collect(parcels.filter(f"part = {DRIVER}")))
        finally:
            context.setLocalProperty("spark.job.description", before)  # type: ignore[arg-type]
        if refusals := told[REFUSAL]:
            raise InputError(min(refusals))
        return Output(parcels, told, rows.getNumPartitions())

    def shuffle(self, parts: int, *sources: DataFrame, stay: bool = False) -> DataFrame:
        """The parcels by part, modulo `parts`, a task for each. Every part is there, even if it gets nothing.

        Parts that several steps read should `stay`: each then goes back to the executor that remembers its records.
        """
        every = self.spark.range(0, parts, 1, 1).selectExpr("int(id) as part", "'' as name", "X'' as content")
        parcels = union(every, *sources).selectExpr(
            f"part % {parts} as part", "name", "content", f"array({_tokens(parts)})[part % {parts}] as token"
        )
        return self._detach(parcels.repartition(parts, "token").select("part", "name", "content"), stay)[0]

    def beside(self, parcels: DataFrame, for_all: DataFrame) -> Feed:
        """Broadcast `for_all` to the parts of `parcels`, which stay where they are."""
        return Feed(parcels, self.share(_collect(for_all)))

    def collect(self, output: Output, name: str) -> list[Any]:
        return Inbox(DRIVER, _collect(output.named(name)))[name]

    def fold(self, output: Output, name: str, merge: Callable[[list[Value]], Value]) -> Value:
        """The parcels of this name merged into one. Those of many tasks are first merged on the cluster, by part."""
        if output.tasks > FEW_TASKS:
            output = self.run(partial(_merge, name, merge), self.shuffle(output.tasks, output.named(name)))
        return merge(self.collect(output, name))

    def table(self, output: Output, name: str, schema: str) -> DataFrame:
        """The rows of the Polars frames of this name."""
        return output.named(name).mapInArrow(partial(_unpack, name), schema)

    def release(self, *but: Output) -> None:
        """Free the executors' disks of all other steps. Spark computes them again if it loses what is kept."""
        for parcels, rows in self._kept:
            if not any(parcels is output.parcels for output in but):
                rows.unpersist(False)
        self._kept.clear()

    def _detach(self, parcels: DataFrame, kept: bool) -> tuple[DataFrame, Any]:
        """The same rows over their RDD, and that RDD.

        The plan would otherwise double with each step, and a shuffle would be made again for each step that reads it.
        The RDD keeps its lineage, so the work of a lost executor is done again.
        """
        rows = parcels._jdf.javaRDD()
        parcels = DataFrame(self.spark._jsparkSession.createDataFrame(rows, parcels._jdf.schema()), self.spark)
        if kept:
            rows.persist(self.spark.sparkContext._getJavaStorageLevel(StorageLevel.DISK_ONLY))
            self._kept.append((parcels, rows))
        return parcels, rows


def union(*frames: DataFrame) -> DataFrame:
    return reduce(DataFrame.union, frames)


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


def _collect(parcels: DataFrame) -> list[Packed]:
    return [(name, bytes(content)) for _, name, content in parcels.collect()]


def _on_parts(
    work: Work, for_all: "Broadcast[list[Packed]] | None", batches: Iterator[pa.RecordBatch]
) -> Iterator[Iterable[Parcel]]:
    def job(inbox: Inbox) -> Iterator[Parcel]:
        yield from work(inbox)

    return map(job, inboxes(batches, for_all.value if for_all else []))


def _merge(name: str, merge: Callable[[list[Any]], Any], inbox: Inbox) -> Iterator[Parcel]:
    if contents := inbox[name]:
        yield Parcel(inbox.part, name, merge(contents))


def _unpack(name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for inbox in inboxes(batches, []):
        for frame in inbox[name]:
            table = frame.to_arrow()
            texts = [own.with_type(pa.string()) if frame[own.name].dtype == pl.String else own for own in table.schema]
            yield from table.cast(pa.schema(texts)).to_batches(1 << 16)


@cache
def _tokens(parts: int) -> str:
    """For each part, an integer that Spark's partitioner (Murmur3, seed 42) sends to the task of that number.

    Left to chance, two parts would often share a task while another had none.
    """

    def turn(bits: Array, by: int) -> Array:
        turned: Array = bits << np.uint32(by) | bits >> np.uint32(32 - by)
        return turned

    tokens = np.arange(64 * parts, dtype=np.uint32)
    mixed = turn(turn(tokens * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593) ^ np.uint32(42), 13)
    mixed = (mixed * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        mixed = (mixed ^ mixed >> np.uint32(shift)) * np.uint32(factor)
    return ",".join(map(str, np.unique(mixed.view(np.int32) % parts, return_index=True)[1].tolist()))
