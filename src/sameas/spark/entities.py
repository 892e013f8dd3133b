"""Resolve several sources on a cluster. They are stacked where they were read, and then deduplicated."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from pyspark.sql import DataFrame, Window, functions

from sameas.entities.describing import describe_source
from sameas.entities.layout import ID, Layout, stacked
from sameas.entities.resolution import check_replaceable, summarise_resolve
from sameas.entities.stacking import stack_sources
from sameas.entities.store import sources_of, with_sources
from sameas.fields.plan import TablePlan
from sameas.files.tables import Table
from sameas.model.saved import Model
from sameas.report.report import report_text
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings
from sameas.spark.cluster import Cluster
from sameas.spark.linkage import run_loaded
from sameas.spark.loading import ROW, Loaded, load_tables
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.result import SparkResult
from sameas.spark.saving import Tables
from sameas.spark.survey import with_ids


@dataclass(frozen=True, repr=False, kw_only=True)
class SparkResolution(SparkResult):
    """The result of `resolve` on a cluster. It has no index, so it serves neither `since` nor lookups."""

    entities: DataFrame
    changes: None = None

    def summary(self, *, full: bool = False) -> str:
        text = summarise_resolve(self.run)
        return f"{text}\n\n{report_text(self.run, self.aggregates)}" if full else text

    def save(self, folder: str | os.PathLike[str]) -> None:
        check_replaceable(Path(folder), 1)
        super().save(folder)

    def _tables(self) -> Tables:
        return {**super()._tables(), "entities.parquet": (self.entities, self.run["inputs"][0]["records"])}


def run_resolve(
    cluster: Cluster,
    sources: Mapping[str, Any],
    stated: Settings,
    model: Model | None,
    labels: Any,
    encoding: str | None,
    progress: Progress,
) -> SparkResolution:
    """The entities of the sources, with the ids that one machine would give them."""
    progress.begin("reading")
    loaded = load_tables(cluster, list(sources.values()), encoding, list(sources))
    numbered = (replace(one, frame=one.frame.drop(ROW, strict=False)) for one in loaded.samples)
    stack, plan = stack_sources(dict(zip(sources, numbered, strict=True)), stated, model)
    layouts = list(stack.layouts.values())
    with_ids(replace(plan, tables=tuple(TablePlan(layout.id, False, {}) for layout in layouts)), loaded)
    names = [sample.name for sample in loaded.samples]
    output = cluster.run(partial(_stack, layouts, names, stack.frame.clear()), loaded.output.named("text"))
    counts = [pl.concat([stack.frame.clear().count(), *output.told[f"filled {at}"]]).sum() for at in range(len(names))]
    filled = pl.concat(counts).sum().row(0, named=True)
    whole = Loaded(output, [stack.table], [sum(loaded.rows)], [filled], [sum(loaded.tasks)], [False])
    plan = replace(plan, warnings=(*plan.warnings, *(note for sample in loaded.samples for note in sample.notes)))

    result, learned = run_loaded(
        cluster, whole, plan, model.settings if model else stated, model, labels, encoding, progress
    )
    assert result.model is not None and result.clusters is not None and learned is not None
    own = [
        {old: int(count[new][0]) for old, new in one.columns.items()}
        for one, count in zip(layouts, counts, strict=True)
    ]
    described = zip(layouts, loaded.samples, loaded.rows, own, strict=True)
    known = list(sources_of(model)[1].values()) if model else layouts
    fitted = with_sources(result.model, learned, known, stated, result.run["outcome"])
    run = result.run | {"sources": [describe_source(*one, result.run, learned) for one in described]}
    entities = _numbered(result.clusters)
    return SparkResolution(result.links, result.clusters, fitted, run, (), result.aggregates, entities=entities)


def _stack(layouts: Sequence[Layout], names: Sequence[str], empty: pl.DataFrame, inbox: Inbox) -> Iterator[Message]:
    for at, frame in inbox["text"]:
        layout = replace(layouts[at], id=layouts[at].id or ROW)
        rows = layout.stacked(Table(frame.with_columns(pl.col(ROW).cast(pl.String)), names[at], None, 0))
        rows = stacked([empty, rows])
        yield Message(DRIVER, f"filled {at}", rows.count())
        yield Message(inbox.part, "text", (0, rows.with_columns(pl.lit(None, pl.Int64).alias(ROW))))


def _numbered(clusters: DataFrame) -> DataFrame:
    """Serial numbers in the order of each entity's lowest id, with no task that has to see them all."""
    lowest = functions.col("cluster_id")
    heads = clusters.where(lowest == functions.col(ID)).select(lowest).orderBy(functions.octet_length(lowest), lowest)
    heads = heads.withColumn("part", functions.spark_partition_id()).localCheckpoint()
    before = Window.orderBy("part").rowsBetween(Window.unboundedPreceding, -1)
    starts = heads.groupBy("part").count().select("part", functions.sum("count").over(before).alias("start"))
    place = functions.row_number().over(Window.partitionBy("part").orderBy(functions.octet_length(lowest), lowest))
    number = functions.coalesce("start", functions.lit(0)) + place
    heads = heads.join(functions.broadcast(starts), "part").select(
        lowest, functions.concat(functions.lit("E"), number.cast("string")).alias("entity_id")
    )
    parts = functions.split(ID, ":", 2)
    return clusters.join(heads, "cluster_id").select(parts[0].alias("source"), parts[1].alias(ID), "entity_id")
