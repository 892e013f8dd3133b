"""The outcome of a job on a cluster."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import pyspark
from pyspark.sql import DataFrame

from sameas.errors import InputError
from sameas.explain.explanation import Explanation
from sameas.fields.records import Records
from sameas.model.saved import Model
from sameas.report.tables import Aggregates, tables_of_run
from sameas.result import aggregates
from sameas.result.findings import (
    Tally,
    count_clusters,
    describe_outcome,
)
from sameas.result.job import Job
from sameas.result.result import Result
from sameas.result.scored import Scored
from sameas.result.storing import model_files
from sameas.spark.cluster import Cluster, Output
from sameas.spark.loading import Loaded
from sameas.spark.saving import Tables, save_folder
from sameas.spark.tabulating import Figures

_LINKS = "left_id string, right_id string, probability double, weight double, decision string"
_CLUSTERS = "id string, cluster_id string"


@dataclass(frozen=True, repr=False)
class SparkResult(Result):
    """A `Result` whose `links` and `clusters` are Spark DataFrames, in no order. It has no review set."""

    links: DataFrame  # type: ignore[assignment]
    clusters: DataFrame | None  # type: ignore[assignment]
    _paths: tuple[str, ...] = ()

    def explain(self, left_id: str | int, right_id: str | int) -> Explanation:
        raise InputError(
            "a result on Spark keeps no scores to explain. Run the rows in question on one machine with this result's "
            "model, which gives them the same weight, and explain that."
        )

    def sparing(self, *inputs: object) -> SparkResult:
        paths = (os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike))
        return replace(self, _paths=(*self._paths, *paths))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all. The tables are folders of Parquet files."""
        files = model_files(self.model) | self.report_files()
        save_folder(self.links.sparkSession, folder, self._tables(), files, self.run, self._paths)

    def _tables(self) -> Tables:
        outcome = self.run["outcome"]
        tables = {"links.parquet": (self.links, outcome["matches"] + outcome.get("review", 0))}
        if self.clusters is not None:
            tables["clusters.parquet"] = self.clusters, self.run["inputs"][0]["records"]
        return tables


@dataclass(frozen=True)
class SparkJob(Job):
    """A job on a cluster. Its `tables` are samples of the inputs."""

    cluster: Cluster
    loaded: Loaded

    def _describe_source(self, at: int) -> dict[str, Any]:
        return {"rows": self.loaded.rows[at], "filled": self.loaded.filled[at]}

    def finish(
        self, links: Output, clusters: Output | None, model: Model | None, run: dict[str, Any], figures: Aggregates
    ) -> SparkResult:
        sizes = _sizes(clusters)
        figures = tables_of_run(run, sizes["size"].to_numpy()) | figures
        if bands := figures.get("cluster_sizes"):  # made from each size once, so it says how many sizes a band has
            own = sizes.with_columns(band=np.repeat(np.arange(len(bands["size"])), bands["clusters"]))
            own = own.group_by("band").agg(clusters=pl.sum("count"), records=pl.col("count").dot("size"))
            own = pl.DataFrame({"band": range(len(bands["size"]))}).join(own, "band", "left", maintain_order="left")
            bands |= own.drop("band").fill_null(0).to_dict(as_series=False)
        self.cluster.release(links, clusters or links)
        self.progress.close()
        run["versions"]["pyspark"] = pyspark.__version__
        return SparkResult(
            self.cluster.table(links, "links", _LINKS + ", similarity double" * (model is None)),
            clusters and self.cluster.table(clusters, "clusters", _CLUSTERS),
            model,
            run | {"seconds": self.progress.seconds},
            (),
            figures | aggregates.of_fit(model),
        )


def make_result(
    job: SparkJob, outline: Records, model: Model, scored: Output, output: Output, labelled: int
) -> SparkResult:
    """The result of a method that has a model. `outline` holds the records of the samples."""
    clusters = None if outline.linking else output
    parts: list[Figures] = output.told["figures"]
    tally, rule = Tally(*np.sum([part.tally for part in parts], axis=0).tolist()), parts[0].rule
    compared = sum(compared for compared, _ in scored.told["counts"])
    structure: dict[str, Any] = cluster_counts(clusters) if clusters else {"cardinality": parts[0].cardinality}
    outcome = describe_outcome(tally, rule, compared, structure, labelled, knows_loss=not job.plan.only_name)
    pairs = pl.concat(part.pairs for part in parts)
    banded, counts = Scored(pairs, np.empty(0, np.int32)), pairs["count"].to_numpy()
    figures = aggregates.of_pairs(banded, counts, outcome, sum(scored.told["unkept"]), tally.lost)
    figures |= next((part.of_model for part in parts if part.of_model), {})
    return job.finish(output, clusters, model, job.describe_scoring(outline, model, outcome, tally, rule), figures)


def _sizes(clusters: Output | None) -> pl.DataFrame:
    """The `count` of the clusters of each `size`, in order."""
    none = pl.DataFrame(schema={"size": pl.Int64, "count": pl.Int64})
    return pl.concat([none, *(clusters.told["sizes"] if clusters else ())]).group_by("size").sum().sort("size")


def cluster_counts(clusters: Output) -> dict[str, int]:
    """The number of clusters, and the size of the largest."""
    return count_clusters(*(column.to_numpy() for column in _sizes(clusters)))
