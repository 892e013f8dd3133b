"""A result read back from its folder."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.evaluate.evaluation import Evaluation
from sameas.fields.ids import read_ids
from sameas.fields.infer import infer_plan
from sameas.files.folder import add_to_folder
from sameas.files.result_tables import check_whole, read_csv
from sameas.files.tables import Source
from sameas.model.saved import PARAMETERS_FILE, Model, load_model
from sameas.report.tables import Aggregates, tables_of_run
from sameas.result import aggregates
from sameas.result.alerts import Alerts, load_alerts
from sameas.result.decisions import Rule
from sameas.result.inputs import kept_file
from sameas.result.links import Tables
from sameas.result.result import AGGREGATES_FILE, Result, input_tables
from sameas.result.review_set import LEGEND_FILE, ReviewSet, load_review_set
from sameas.result.run import input_paths
from sameas.result.sampling import Rows, draw_review_set
from sameas.result.scored import SCORED_FILES, link_ends, load_scored, scored_links
from sameas.result.storing import read_frame, read_run, reading_result
from sameas.settings.toml import settings_from_dict
lazy from sameas.result.explaining import bind_model

_NUMBERS = ("probability", "weight", "similarity")


def load_result(
    folder: str | os.PathLike[str], *, inputs: Source | Sequence[Source] | None = None, encoding: str | None = None
) -> Result | Alerts:
    """The result that was saved in this folder.

    `explain` reads the input files again. If they have moved, give all of them as `inputs`, in the order of the job.
    `encoding` is theirs, for a result that does not record it.
    """
    with reading_result(folder):
        screening = read_run(Path(folder), "link", "dedupe", "screen")["job"] == "screen"
    if screening and (inputs or encoding):
        raise InputError(
            "a screening holds all that it needs to explain its alerts. Leave out the inputs and encoding."
        )
    if not screening:
        return load_linkage(folder, inputs, encoding).with_typed_ids()
    alerts = load_alerts(folder)
    for name, table in (("unscreened.csv", alerts.unscreened), ("changes.csv", alerts.changes)):
        if table is not None:  # checked only here, since the next night's screening needs neither
            check_whole(Path(folder, name), table.height, alerts.run)
    return alerts.with_typed_ids()


def load_linkage(
    folder: str | os.PathLike[str], inputs: Source | Sequence[Source] | None = None, encoding: str | None = None
) -> Result:
    path = Path(folder)
    with reading_result(folder):
        run = read_run(path, "link", "dedupe")
        files, count = run.pop("files"), len(run["inputs"])
        links = _read_table(path / "links.csv", run, "left_id", "right_id", "probability", "weight", "decision")
        clusters = _read_table(path / "clusters.csv", run, "id", "cluster_id") if run["job"] == "dedupe" else None
        model = load_model(path) if PARAMETERS_FILE in files else None
        kept = tuple(read_frame(path / kept_file(at)) if kept_file(at) in files else None for at in range(count))
        given: Sequence[Any] = () if inputs is None else inputs if isinstance(inputs, list | tuple) else [inputs]
        if len(given) not in (0, count):
            raise InputError(f"inputs named: {len(given)}, but the job had {count}. Name each of them, in order.")
        return Result(
            links,
            clusters,
            model,
            run,
            input_paths((), *given, *(table.get("path") for table in run["inputs"])),
            json.loads((path / AGGREGATES_FILE).read_bytes())
            if AGGREGATES_FILE in files
            else _aggregates_of_links(run, links, clusters, model),
            load_review_set(path) if LEGEND_FILE in files else None,
            load_scored(path) if SCORED_FILES[0] in files else None,
            kept,
            tuple(given),
            encoding,
        )


def review_set_of_links(result: Result) -> ReviewSet:
    """A review set for a folder that holds none. If it kept only its links, no other pair is sampled."""
    tables, settings = input_tables(result), settings_from_dict(result.run["settings"])
    plan = result.model.plan_for(tables, settings) if result.model else infer_plan(tables, settings)
    rows, outcome = Rows(tables, *read_ids(tables, plan)), result.run["outcome"]
    ends = link_ends(result.links, rows.ids)
    rule = Rule(outcome.get("match_probability", 1.0), outcome.get("review_probability", 1.0))
    scored = result._scored or scored_links(result.links, ends, sum(map(len, rows.ids)))
    listed = Tables(result.links, result.clusters, np.empty(0, np.int64), 0.0, rule=rule, ends=ends, scored=scored)
    return draw_review_set(rows, listed, *bind_model(tables, plan, settings, result.model))


def add_to_report(folder: str | os.PathLike[str], evaluation: Evaluation) -> None:
    """Write the report in this folder anew, with the accuracy. The rest of the result is not touched."""
    add_to_folder(folder, load_linkage(folder).evaluated(evaluation).report_files(), {})


def _read_table(path: Path, run: dict[str, Any], *required: str) -> pl.DataFrame:
    table = read_csv(path)
    table.select(required)  # raises if one is missing
    check_whole(path, table.height, run)
    return table.with_columns(pl.col(name).cast(pl.Float64) for name in _NUMBERS if name in table)


def _aggregates_of_links(
    run: dict[str, Any], links: pl.DataFrame, clusters: pl.DataFrame | None, model: Model | None
) -> Aggregates:
    """For a folder that has no report. The pairs that were not listed are gone, and with them the trade-off."""
    sizes = np.empty(0, np.int64) if clusters is None else clusters["cluster_id"].unique_counts().to_numpy()
    listed = scored_links(links, [np.zeros(links.height, np.int32)] * 2, 0)
    found = aggregates.of_pairs(listed, np.ones(links.height), run["outcome"])
    found.pop("trade_off", None)
    return tables_of_run(run, sizes) | aggregates.of_fit(model) | found
