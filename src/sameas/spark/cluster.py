"""Steps of work on a cluster: each goes from messages to messages, which are kept on the executors' disks."""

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
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.transport import KEYED, Messages
from sameas.spark.worker import REFUSAL, SHARE, Reading, serve_parts, serve_rows, serve_table

Work = Callable[[Inbox], Iterable[Message]]

# Spark properties, and their defaults. A task takes about 2 KB of Python memory for each row.
TASK_ROWS, BROADCAST_ROWS = ("spark.sameas.taskRows", 500_000), ("spark.sameas.broadcastRows", 2_500_000)


class Feed(NamedTuple):
    """The input of a step."""

    messages: Messages
    for_all: Broadcast[list[bytes]] | None = None  # further messages, which every part gets


class Output(NamedTuple):
    """What a step gave."""

    messages: Messages
    told: Inbox  # those addressed to the driver

    def named(self, route: str) -> Messages:
        return self.messages.named(route)


class Cluster:
    """Runs the steps of one job on a Spark session, and keeps what they give."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.cores = spark, spark.sparkContext.defaultParallelism
        self.task_rows, self.broadcast_rows = _setting(spark, *TASK_ROWS), _setting(spark, *BROADCAST_ROWS)
        self.totals: dict[str, Array] = {}  # see `spark.totals`
        self._kept: list[Messages] = []

    def parts_for(self, rows: int) -> int:
        """The number of parts for so many rows: whole waves of tasks, none with more rows than it should have."""
        return self.cores * max(1, -(-rows // (self.task_rows * self.cores)))

    def share[Value](self, value: Value) -> Broadcast[Value]:
        return self.spark.sparkContext.broadcast(value)

    def read(self, tables: Iterable[tuple[Reading, DataFrame]]) -> Output:
        """The messages that each reading makes of its rows."""
        first, *others = (
            Messages.of_rows(rows.mapInArrow(partial(serve_rows, pickle.dumps(reading)), KEYED))
            for reading, rows in tables
        )
        return self._compute("read", first.union(*others))

    def run(self, work: Work, feed: Feed | Messages) -> Output:
        """Run `work` on each part of `feed`, where it lies. It runs again for each sum that it asks for."""
        return self._settle(work, lambda: feed)

    def send(self, work: Work, feed: Feed | Messages, parts: int) -> Messages:
        """A step whose messages go straight to their parts, when the next step wants them. It may ask for no sums.

        What it tells the driver comes with the output of that next step.
        """
        return self._map(work, feed).shuffle(parts)

    def exchange(self, sender: Work, feed: Feed | Messages, parts: int, work: Work) -> Output:
        """Run `work` on what `sender` sends. If that asks for a sum, `work` first runs on empty parts."""
        return self._settle(work, partial(self.send, sender, feed, parts))

    def shuffle(self, parts: int, *sources: Messages) -> Messages:
        """The messages by part, modulo `parts`. Every part is there, even if it gets nothing."""
        first, *others = (source.shuffle(parts) for source in sources)
        return first.union(*others)

    def keep(self, messages: Messages) -> Messages:
        """Persist parts that several steps read. Each then goes back to the executor that remembers its records."""
        messages.persist()
        self._kept.append(messages)
        return messages

    def beside(self, messages: Messages, for_all: Messages) -> Feed:
        """Broadcast `for_all` to the parts of `messages`, which stay where they are."""
        return Feed(messages, self.share(for_all.collect()))

    def collect(self, output: Output, name: str) -> list[Any]:
        return Inbox(DRIVER, output.named(name).collect())[name]

    def fold[Value](self, output: Output, name: str, merge: Callable[[list[Value]], Value]) -> Value:
        """The messages of this name merged into one. They are first merged on the cluster, by part."""
        parts = output.named(name).shuffle(output.messages.tasks)
        return merge(self.run(partial(_merge, name, merge), parts).told[name])

    def table(self, output: Output, name: str, schema: str) -> DataFrame:
        """The rows of the Polars frames of this name."""
        return output.named(name).as_rows().mapInArrow(partial(serve_table, name), schema)

    def release(self, *but: Output) -> None:
        """Free the executors' disks of all other steps. Spark computes them again if it loses what is kept."""
        for messages in self._kept:
            if not any(messages is output.messages for output in but):
                messages.unpersist()
        self._kept.clear()

    def _settle(self, work: Work, feed: Callable[[], Feed | Messages]) -> Output:
        name = getattr(work, "func", work).__name__.strip("_").replace("_", " ")
        while shares := (output := self._compute(name, self._map(work, feed()))).told[SHARE]:
            (wanted,) = {name for name, _ in shares}
            self.totals[wanted] = np.sum([share for _, share in shares], axis=0)
            self._kept.pop().unpersist()
        return output

    def _map(self, work: Work, feed: Feed | Messages) -> Messages:
        messages, for_all = feed if isinstance(feed, Feed) else (feed, None)
        shuffled = messages.parts is not None
        return messages.map(partial(serve_parts, pickle.dumps((work, for_all)), dict(self.totals), shuffled))

    def _compute(self, name: str, messages: Messages) -> Output:
        """Raises `InputError` if a task did."""
        context = self.spark.sparkContext
        before = context.getLocalProperty("spark.job.description")
        context.setJobDescription(f"sameas: {name}")
        try:
            told = Inbox(DRIVER, self.keep(messages).for_driver().collect())
        finally:
            context.setLocalProperty("spark.job.description", before)  # type: ignore[arg-type]
        if refusals := told[REFUSAL]:
            raise InputError(min(refusals))
        return Output(messages, told)


def scatter(frame: pl.DataFrame, by: Array | pl.Series, parts: int, name: str) -> Iterator[Message]:
    """Each row to the part that its unsigned number in `by` gives, modulo `parts`."""
    addressed = frame.with_columns(pl.Series(" part", by) % parts)
    for (part,), rows in addressed.partition_by(" part", as_dict=True, include_key=False).items():
        yield Message(int(part), name, rows)


def _setting(spark: SparkSession, name: str, default: int) -> int:
    value = spark.conf.get(name, None) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"the Spark property {name} is {value!r}, but must be a whole number of at least 1.")
    return int(value)


def _merge(name: str, merge: Callable[[list[Any]], Any], inbox: Inbox) -> Iterator[Message]:
    if contents := inbox[name]:
        yield Message(DRIVER, name, merge(contents))
