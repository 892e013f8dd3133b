"""Messages on a cluster. Java sees a key and some bytes for each, so it picks and sends them without asking Python."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from pyspark import RDD, StorageLevel
from pyspark.serializers import NoOpSerializer
from pyspark.sql import DataFrame, SparkSession

from sameas.spark.messages import DRIVER_KEY, PART_BITS, first_key

KEYED = "key long, packed binary"


class Messages(NamedTuple):
    """A distributed collection of packed messages."""

    spark: SparkSession
    pairs: Any  # a JavaPairRDD

    @staticmethod
    def of_rows(rows: DataFrame) -> Messages:
        """The messages in a DataFrame of the form `KEYED`."""
        spark = rows.sparkSession
        java = _java(spark)
        encoder = java.sql.Encoders.tuple(java.sql.Encoders.LONG(), java.sql.Encoders.BINARY())
        return Messages(spark, java.api.java.JavaPairRDD.fromJavaRDD(getattr(rows._jdf, "as")(encoder).javaRDD()))

    def as_rows(self) -> DataFrame:
        """A DataFrame with one column, of the packed messages."""
        encoder = _java(self.spark).sql.Encoders.BINARY()
        return DataFrame(self.spark._jsparkSession.createDataset(self.pairs.values().rdd(), encoder).toDF(), self.spark)

    @property
    def tasks(self) -> int:
        return int(self.pairs.getNumPartitions())

    @property
    def parts(self) -> int | None:
        """The number of parts, if the messages have been shuffled to them."""
        return self.tasks if self.pairs.partitioner().isPresent() else None

    def named(self, route: str) -> Messages:
        return self._between(first_key(route), first_key(route) + (1 << PART_BITS) - 1)

    def for_driver(self) -> Messages:
        return self._between(DRIVER_KEY, DRIVER_KEY)

    def union(self, *others: Messages) -> Messages:
        """These messages and the others. If all have been shuffled to the same parts, they still are."""
        pairs = self.pairs
        for other in others:
            pairs = pairs.union(other.pairs)
        return self._replace(pairs=pairs)

    def coalesce(self, tasks: int) -> Messages:
        return self._replace(pairs=self.pairs.coalesce(tasks))

    def shuffle(self, parts: int) -> Messages:
        """A task for each part, modulo `parts`. Messages that are there already do not move."""
        partitioner = _java(self.spark).api.python.PythonPartitioner(parts, 0)
        return self._replace(pairs=self.pairs.partitionBy(partitioner))

    def map(self, task: Callable[[int, Iterator[bytes]], Iterable[tuple[int, bytes]]]) -> Messages:
        """Run a task on each partition.

        `task` is given its number and its packed messages, and gives packed messages with their keys.
        """
        frames = self._packed().mapPartitionsWithIndex(partial(_as_frames, task))
        frames._bypass_serializer = True  # type: ignore[attr-defined]
        return self._replace(pairs=_java(self.spark).api.python.PairwiseRDD(frames._jrdd.rdd()).asJavaPairRDD())

    def collect(self) -> list[bytes]:
        return self._packed().collect()

    def persist(self) -> None:
        self.pairs.persist(self.spark.sparkContext._getJavaStorageLevel(StorageLevel.DISK_ONLY))

    def unpersist(self) -> None:
        self.pairs.unpersist(False)

    def _between(self, lowest: int, highest: int) -> Messages:
        return self._replace(pairs=self.pairs.filterByRange(lowest, highest))

    def _packed(self) -> RDD[bytes]:
        return RDD(self.pairs.values(), self.spark.sparkContext, NoOpSerializer())


def _java(spark: SparkSession) -> Any:
    return spark._jvm.org.apache.spark  # type: ignore[union-attr]


def _as_frames(
    task: Callable[[int, Iterator[bytes]], Iterable[tuple[int, bytes]]], number: int, messages: Iterator[bytes]
) -> Iterator[bytes]:
    for key, packed in task(number, messages):
        yield key.to_bytes(8, signed=True)
        yield packed
