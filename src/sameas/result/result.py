"""The outcome of a job."""

import json
import os
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
import numpy as np
import polars as pl

from sameas.fields.infer import plan_settings
from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.folder import write_folder
from sameas.files.tables import Table
from sameas.model.saved import COUNTS_FILE, FORMAT, PARAMETERS_FILE, Model
from sameas.resolve.people import People
from sameas.result.findings import count_outcome, find_warnings, list_unread
from sameas.result.links import tabulate
from sameas.result.summary import summarise
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings
from sameas.settings.toml import settings_to_dict
from sameas.version import __version__


@dataclass(frozen=True, repr=False)
class Result:
    links: pl.DataFrame
    """`left_id`, `right_id`, `probability`, `weight` in bits, and `decision`: `match` or `review`."""
    clusters: pl.DataFrame | None
    """`id` and `cluster_id` for every record of a deduplication. None for a link."""
    model: Model
    run: dict[str, Any]
    """The contents of run.json."""
    _inputs: tuple[Path, ...]

    def summary(self) -> str:
        """What each column was taken for, what was found, and the errors to expect."""
        return summarise(self.run)

    def __repr__(self) -> str:
        return self.summary()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all, in place of any earlier result there."""
        files: dict[str, Callable[[Path], Any]] = {
            "links.csv": lambda path: self.links.write_csv(path, float_scientific=False)
        }
        if self.clusters is not None:
            files["clusters.csv"] = self.clusters.write_csv
        files[PARAMETERS_FILE] = lambda path: _write_json(path, self.model.parameters)
        files[COUNTS_FILE] = lambda path: self.model.counts.write_parquet(path, compression="lz4", statistics=False)
        files["run.json"] = lambda path: _write_json(path, {**self.run, "files": list(files)})
        write_folder(folder, files, inputs=self._inputs)


def _write_json(path: Path, document: dict[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def make_result(
    tables: Sequence[Table],
    plan: Plan,
    settings: Settings,
    records: Records,
    people: People,
    model: Model,
    compared: int,
    progress: Progress,
) -> Result:
    tabulated = tabulate(records, people, settings)
    outcome = count_outcome(tabulated, people, compared)
    run = {
        "program": "sameas",
        "format": FORMAT,
        "job": "link" if records.linking else "dedupe",
        "versions": {
            "sameas": __version__,
            "python": platform.python_version(),
            **{module.__name__: module.__version__ for module in (pl, np, numba)},
        },
        "settings": settings_to_dict(plan_settings(plan, settings)),
        "inputs": [
            {
                "name": table.name,
                "sha256": table.sha256,
                "rows": table.frame.height,
                "blank_rows_set_aside": table.blank_rows,
                "records": len(records.ids[position]),
                "distinct_records": records.sizes[position],
                "id": plan.tables[position].id,
                "columns": {
                    column.name: {"role": column.role, "field": field.name, "date_order": column.date_order}
                    for field in plan.fields
                    for column in field.columns[position]
                },
                "ignored": plan.tables[position].ignored,
                "not_understood": list_unread(records, position),
            }
            for position, table in enumerate(tables)
        ],
        "outcome": outcome,
        "warnings": find_warnings(tables, plan, records, model, outcome),
    }
    progress.close()
    run["seconds"] = progress.seconds
    paths = tuple(Path(table.name).absolute() for table in tables if table.sha256)
    return Result(tabulated.links, tabulated.clusters, model, run, paths)
