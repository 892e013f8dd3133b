"""The outcome of a job on a cluster."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyspark
from pyspark.sql import DataFrame

from sameas.embedding.entities import EntityColumns
from sameas.errors import InputError
from sameas.fields.plan import ColumnPlan, Plan
from sameas.fields.records import Extent, Records
from sameas.files.manifest import write_json
from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model
from sameas.result import aggregates
from sameas.result.aggregates import Aggregates
from sameas.result.explanation import Explanation
from sameas.result.findings import Tally, describe_outcome, find_warnings, input_warnings, list_unread, signs_of_misfit
from sameas.result.result import Result
from sameas.result.run import describe_input, describe_run
from sameas.result.scored import Scored
from sameas.result.storing import write_frame
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings
from sameas.spark.cluster import Cluster, Output
from sameas.spark.ledger import PackedModel
from sameas.spark.loading import Loaded
from sameas.spark.saving import save_folder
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
        outcome = self.run["outcome"]
        tables = {"links.parquet": (self.links, outcome["matches"] + outcome.get("review", 0))}
        if self.clusters is not None:
            tables["clusters.parquet"] = self.clusters, self.run["inputs"][0]["records"]
        files: dict[str, Callable[[Path], Any]] = {}
        if self.model is not None:
            files[PARAMETERS_FILE] = partial(write_json, document=self.model.parameters)
            files[COUNTS_FILE] = (
                self.model.write_counts
                if isinstance(self.model, PackedModel)
                else partial(write_frame, frame=self.model.counts)
            )
        save_folder(self.links.sparkSession, folder, tables, files | self.report_files(), self.run, self._paths)


@dataclass(frozen=True)
class Job:
    """What every kind of result is made from."""

    cluster: Cluster
    loaded: Loaded
    plan: Plan
    settings: Settings
    progress: Progress

    def describe_input(
        self,
        table: int,
        extent: Extent,
        columns: Mapping[str, tuple[str, ColumnPlan]],
        ignored: Mapping[str, str],
        unread: list[dict[str, Any]],
    ) -> dict[str, Any]:
        sample, sizes = self.loaded.samples[table], (extent.rows[table], extent.records[table])
        described = describe_input(sample, self.plan.tables[table].id, *sizes, columns, ignored, unread)
        return described | {"rows": self.loaded.rows[table], "filled": self.loaded.filled[table]}

    def finish(
        self, links: Output, clusters: Output | None, model: Model | None, run: dict[str, Any], figures: Aggregates
    ) -> SparkResult:
        sizes = _sizes(clusters)
        figures = aggregates.of_run(run, sizes["size"].to_numpy()) | figures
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
            figures | aggregates.of_fit(model.parameters if model else {}),
        )


def make_result(job: Job, outline: Records, model: Model, scored: Output, output: Output, labelled: int) -> SparkResult:
    """`outline` holds the records of the samples."""
    plan, clusters = job.plan, None if outline.linking else output
    parts: list[Figures] = output.told["figures"]
    tally, rule = Tally(*np.sum([part.tally for part in parts], axis=0).tolist()), parts[0].rule
    outcome = describe_outcome(tally, rule, sum(compared for compared, _ in scored.told["counts"]))
    outcome |= _count_clusters(clusters) if clusters else {"cardinality": parts[0].cardinality}
    lost = None if plan.lone_name else round(tally.lost, 1)
    outcome |= {"labelled_pairs": labelled, "expected_matches_never_compared": lost}
    inputs = [
        job.describe_input(
            table,
            outline.extent,
            {column.name: (field.name, column) for field in plan.fields for column in field.columns[table]},
            own.ignored,
            list_unread(outline.unread, table),
        )
        for table, own in enumerate(plan.tables)
    ]
    warnings = [*find_warnings(job.loaded.samples, plan, outline, model, outcome), *signs_of_misfit(tally, rule)]
    pairs = pl.concat(part.pairs for part in parts)
    banded, counts = Scored(pairs, np.empty(0, np.int32)), pairs["count"].to_numpy()
    figures = aggregates.of_pairs(banded, counts, outcome, sum(scored.told["unkept"]), tally.lost)
    figures |= next((part.of_model for part in parts if part.of_model), {})
    return job.finish(output, clusters, model, describe_run(plan, job.settings, inputs, outcome, warnings), figures)


def make_match_result(
    job: Job,
    columns: Sequence[EntityColumns],
    extent: Extent,
    nameless: Sequence[int],
    compared: int,
    links: Output,
    clusters: Output | None,
) -> SparkResult:
    warnings, inputs = input_warnings(job.loaded.samples, job.plan), []
    for table, (sample, own) in enumerate(zip(job.loaded.samples, job.plan.tables, strict=True)):
        used = {column.name: ("entity string", column) for some in columns[table] for column in some}
        unused = [name for name in sample.frame.columns if name not in (*used, own.id)]
        ignored = dict.fromkeys(unused, "it is not in the entity string")
        inputs.append(
            job.describe_input(
                table, extent, used, {name: own.ignored.get(name, why) for name, why in ignored.items()}, []
            )
        )
        if nameless[table]:
            warnings.append(
                f"In {sample.name}, {nameless[table]:,} of the records have no entity string, and match nothing."
            )
    outcome = {"matches": sum(links.told["matches"]), "pairs_compared": compared}
    outcome |= _count_clusters(clusters) if clusters else {}
    method = asdict(job.settings.embedding) | {"vector_length": job.settings.embedding.length_for("tfidf")}
    del method["candidates"]
    run = describe_run(job.plan, job.settings, inputs, outcome, warnings) | {"method": {"name": "tfidf", **method}}
    return job.finish(links, clusters, None, run, {})


def _sizes(clusters: Output | None) -> pl.DataFrame:
    """The `count` of the clusters of each `size`, in order."""
    none = pl.DataFrame(schema={"size": pl.Int64, "count": pl.Int64})
    return pl.concat([none, *(clusters.told["sizes"] if clusters else ())]).group_by("size").sum().sort("size")


def _count_clusters(clusters: Output) -> dict[str, int]:
    sizes = _sizes(clusters)
    return {"clusters": int(sizes["count"].sum()), "largest_cluster": max(sizes["size"], default=0)}
