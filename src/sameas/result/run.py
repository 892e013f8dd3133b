"""The contents of run.json, with what a run rested on besides its tables."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numba
import numpy as np
import polars as pl

from sameas.fields.infer import plan_settings
from sameas.fields.plan import ColumnPlan, Plan, TablePlan
from sameas.files.manifest import checksum
from sameas.files.tables import Table
from sameas.labels.store import is_store, read_history
from sameas.model.saved import FORMAT, Model
from sameas.settings.options import Settings
from sameas.settings.toml import settings_to_dict
from sameas.version import __version__

type Entry = dict[str, Any] | None


def describe_run(
    plan: Plan, settings: Settings, inputs: list[dict[str, Any]], outcome: dict[str, Any], warnings: list[str]
) -> dict[str, Any]:
    return {
        "program": "sameas",
        "format": FORMAT,
        "job": "link" if len(plan.tables) == 2 else "dedupe",
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        **used(),
        "versions": library_versions(),
        "settings": settings_to_dict(plan_settings(plan, settings)),
        "inputs": [*map(with_id_origin, inputs, plan.tables, strict=False), *inputs[len(plan.tables) :]],
        "outcome": outcome,
        "warnings": warnings,
    }


def with_id_origin(described: dict[str, Any], plan: TablePlan) -> dict[str, Any]:
    return described | {"id": plan.id, "id_inferred": True} if plan.id_inferred else described


def inferred_ids(run: dict[str, Any]) -> list[bool]:
    """For each input, whether its key was taken for its id without being named."""
    return [table.get("id_inferred", False) for table in run["inputs"]]


def library_versions() -> dict[str, str]:
    ours = {"sameas": __version__, "python": platform.python_version()}
    return ours | {module.__name__: module.__version__ for module in (pl, np, numba)}


def identify_input(table: Table) -> dict[str, Any]:
    return {"name": table.name, "sha256": table.sha256, "rows": table.frame.height}


def describe_input(
    table: Table,
    id_column: str | None,
    records: int,
    distinct_records: int,
    columns: Mapping[str, tuple[str, ColumnPlan]],
    ignored: Mapping[str, str],
    unread: list[dict[str, Any]],
) -> dict[str, Any]:
    """The entry of run.json for one input.

    `columns` gives the field and the reading of each column that was used, and `ignored` why the rest were not.
    """
    return identify_input(table) | {
        "blank_rows_set_aside": table.blank_rows,
        "records": records,
        "distinct_records": distinct_records,
        "id": id_column,
        "columns": {
            name: {"role": column.role, "field": field, "date_order": column.date_order} | _rewriting(column)
            for name, (field, column) in columns.items()
        },
        "filled": {column.name: column.count() for column in table.frame},
        "ignored": ignored,
        "not_understood": unread,
    }


def _rewriting(column: ColumnPlan) -> dict[str, int]:
    """How many stop words and recoded values it has, if any. The settings list them."""
    return {name: len(own) for name, own in (("stop_words", column.stop_words), ("recode", column.recode)) if own}


def input_paths(tables: Sequence[Table], *others: object) -> tuple[Path, ...]:
    """The files that a result must not replace: the tables, and those of `others` that are paths."""
    paths = [table.name for table in tables if table.sha256] + [o for o in others if isinstance(o, str | os.PathLike)]
    return tuple(Path(path).absolute() for path in paths)


def describe_model(model: Model | None, given: object) -> Entry:
    """The hash is of its content, so it is the same in memory and in any folder."""
    if model is None:
        return None
    digest = hashlib.sha256(json.dumps(model.parameters, sort_keys=True).encode())
    digest.update(model.counts.write_csv().encode())
    return {"path": _path(given), "sha256": digest.hexdigest()}


def describe_earlier(run: dict[str, Any] | None, given: object) -> Entry:
    if run is None:
        return None
    hashes = [one["sha256"] for one in run["inputs"]]
    return {"path": _path(given), "time": run.get("time"), "version": run["versions"]["sameas"], "inputs": hashes}


def describe_store(store: Path | None, history: pl.DataFrame) -> Entry:
    """A store only grows, so the number of its decisions says which were known, and the hash that they are the same."""
    if store is None:
        return None
    digest = hashlib.sha256(history.write_csv().encode()).hexdigest()
    return {"path": _path(store), "decisions": history.height, "sha256": digest}


def describe_labels(labels: object) -> Entry:
    """A store, another file, or a table in memory, of which nothing lasting is known."""
    if labels is None:
        return None
    if (path := _path(labels)) and is_store(Path(path)):
        return describe_store(Path(path), read_history(Path(path)))
    return {"path": path, "sha256": checksum(Path(path)) if path and Path(path).is_file() else None}


def used(*, model: Entry = None, earlier_run: Entry = None, decisions: Entry = None) -> dict[str, Any]:
    return {"used": {"model": model, "earlier_run": earlier_run, "decisions": decisions}}


def _path(given: object) -> str | None:
    if not isinstance(given, str | os.PathLike):
        return None
    return os.fspath(given) if "://" in os.fspath(given) else str(Path(given).absolute())
