"""Screening on a cluster. The lists are broadcast, and the customers are screened where they were read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame, SparkSession

from sameas.errors import InputError
from sameas.files.tables import Table
from sameas.jobs.screening import BATCH, BatchScreener, Found, merge_found
from sameas.result.alerts import Alerts
from sameas.screening.customers import sample_rows
from sameas.spark.cluster import Cluster
from sameas.spark.loading import ROW, load_tables
from sameas.spark.messages import Inbox, Message
from sameas.spark.rows import as_tables
from sameas.spark.saving import save_folder


class ClusterCustomers:
    """The `Customers` of a screening. No hash of each row comes back, so every night scores them all."""

    def __init__(self, spark: SparkSession, source: Any, encoding: str | None) -> None:
        self._cluster = Cluster(spark)
        self._loaded = loaded = load_tables(self._cluster, [source], encoding)
        self._rows = loaded.output.named("text")
        if loaded.tasks[0] < self._cluster.cores:
            self._rows = self._cluster.shuffle(self._cluster.parts_for(loaded.rows[0]), self._rows)

    def sample(self) -> Table:
        table = self._loaded.samples[0]
        if not self._loaded.rows[0]:
            return table
        return replace(table, frame=self._cluster.fold(self._cluster.run(_sample, self._rows), "sample", _sample_of))

    def screen(self, screener: BatchScreener) -> tuple[Found, Table]:
        table, id_column = self._loaded.samples[0], screener.id_column
        if not self._loaded.ordered[0] and (
            id_column is None or self._loaded.filled[0][id_column] < self._loaded.rows[0]
        ):
            raise InputError(
                f"{table.name} has rows with no id, and on Spark they have no order by which to number them. "
                "Give every row an id, in a column named id or by --id."
            )
        try:
            output = self._cluster.run(partial(_screen, self._cluster.share(screener), table.name), self._rows)
            found = self._cluster.collect(output, "found") or [screener(table, 0)]
        finally:
            self._cluster.release()
        return merge_found(found), table

    @property
    def keeps_keys(self) -> bool:
        return False


def _sample(inbox: Inbox) -> Iterator[Message]:
    if frames := [frame.drop(ROW) for _, frame in inbox["text"]]:
        yield Message(0, "sample", _sample_of(frames))


def _sample_of(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return sample_rows(as_tables(frames)).frame


def _screen(screener: Broadcast[BatchScreener], name: str, inbox: Inbox) -> Iterator[Message]:
    for batch in (batch for _, frame in inbox["text"] for batch in frame.iter_slices(BATCH)):
        first = batch[ROW][0]
        found = screener.value(Table(batch.drop(ROW), name, None, 0), (first or 1) - 1)
        unscreened = found.unscreened if first else found.unscreened.with_columns(row=pl.lit(None, pl.Int64))
        yield Message(0, "found", found._replace(row_keys=found.row_keys[:0], unscreened=unscreened))


@dataclass(frozen=True, repr=False)
class SparkAlerts:
    """`Alerts` whose tables are Spark DataFrames. Alerts are few, so they are also on the driver, as `local`."""

    local: Alerts
    spark: SparkSession

    def __getattr__(self, name: str) -> Any:
        own = getattr(self.local, name)
        return self._spread(own) if name in ("alerts", "cleared", "unscreened", "changes") and own is not None else own

    def __repr__(self) -> str:
        return self.local.summary()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The files of one machine, so that the folder can be reviewed there, and the folder alerts.parquet."""
        local = self.local if "://" in os.fspath(folder) else self.local.for_folder(folder)
        alerts = local.alerts.drop("customer_name", "listed_name")
        tables = {"alerts.parquet": (self._spread(alerts), alerts.height)}
        save_folder(self.spark, folder, tables, local.files(), local.run_for(folder), list(map(str, local.inputs)))
        if "://" not in os.fspath(folder):
            local.mark_store(folder)

    def _spread(self, table: pl.DataFrame) -> DataFrame:
        return self.spark.createDataFrame(table.to_arrow(compat_level=pl.CompatLevel.oldest()))
