"""The outcome of a job on a cluster."""

import os
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model
from sameas.result.run import describe_run, write_json
from sameas.result.summary import summarise
from sameas.spark.saving import save_folder

LINKS = "left_id string, right_id string, probability double, weight double, decision string"
CLUSTERS = "id string, cluster_id string"


@dataclass(frozen=True, repr=False)
class SparkResult:
    links: DataFrame
    clusters: DataFrame | None
    model: Model | None
    run: dict[str, Any]
    _inputs: tuple[str, ...] = ()

    def summary(self) -> str:
        return summarise(self.run)

    def sparing(self, *inputs: object) -> "SparkResult":
        return self

    def save(self, folder: str | os.PathLike[str]) -> None:
        tables = {"links.parquet": self.links} | ({} if self.clusters is None else {"clusters.parquet": self.clusters})
        files: dict[str, Any] = {}
        if (model := self.model) is not None:
            files[PARAMETERS_FILE] = lambda path: write_json(path, model.parameters)
            files[COUNTS_FILE] = model.counts.write_parquet
        save_folder(self.links.sparkSession, folder, tables, files, self.run, self._inputs)


def make_result(cluster, loaded, plan, settings, outline, model, scored, output, labelled, progress):
    figures = output.told["figures"]
    outcome = figures[0][0] | {"labelled_pairs": labelled, "expected_matches_never_compared": None}
    outcome["matches"] = sum(f[0]["matches"] for f in figures)
    progress.close()
    cluster.release(output)
    run = describe_run(plan, settings, [], outcome, []) | {"seconds": progress.seconds}
    return SparkResult(
        cluster.table(output, "links", LINKS),
        None if outline.linking else cluster.table(output, "clusters", CLUSTERS),
        model,
        run,
    )


def make_match_result(cluster, loaded, plan, settings, columns, ids, nameless, outcome, output, grouped, progress):
    cluster.release(output, *[grouped] if grouped else [])
    return SparkResult(
        cluster.table(output, "links", f"{LINKS}, similarity double"),
        grouped and cluster.table(grouped, "clusters", CLUSTERS),
        None,
        {},
    )
