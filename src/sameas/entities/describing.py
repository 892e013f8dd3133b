"""What run.json says of the sources of a `resolve`, and of the changes since the earlier run."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from sameas.entities.ids import ADDED, EDITED, History
from sameas.entities.layout import Layout, Stack
from sameas.fields.plan import Sources
from sameas.files.tables import Table
from sameas.result.inputs import lasting_path

CHANGES = ("new", "changed", "merged", "split", "gone")


def describe_sources(
    stack: Stack, given: Mapping[str, Table], run: dict[str, Any], sources: Sources, earlier: dict[str, Any] | None
) -> list[dict[str, Any]]:
    """An entry for each source. One that was not `given` is carried over from the `earlier` run."""
    hashes = {own["layout"]["name"]: own["sha256"] for own in (earlier["sources"] if earlier else ())}
    described = []
    for name, layout in stack.layouts.items():
        table = given.get(name) or Table(stack.unstacked(name), f"{name} (carried over)", hashes[name], 0)
        rows = stack.part(name)
        filled = {old: rows[new].count() for old, new in layout.columns.items()}
        described.append(describe_source(layout, table, table.frame.height, filled, run, sources))
    return described


def describe_source(
    layout: Layout, table: Table, rows: int, filled: Mapping[str, int], run: dict[str, Any], sources: Sources
) -> dict[str, Any]:
    """In the form of an entry of `inputs`, under the source's own column names. `run` is that of the stacked table."""
    (stacked,) = run["inputs"]
    own = {new: name for name, new in layout.compared.items()}
    return {
        "name": table.name,
        "sha256": table.sha256,
        "path": lasting_path(table),
        "rows": rows,
        "blank_rows_set_aside": table.blank_rows,
        "id": layout.id,
        "columns": {name: stacked["columns"][new] for name, new in layout.compared.items()},
        "filled": filled,
        "ignored": {name: stacked["ignored"].get(new, "it is not compared") for name, new in layout.carried.items()},
        "not_understood": [
            one | {"column": own[one["column"]]} for one in stacked["not_understood"] if one["column"] in own
        ],
        "duplicates": sources.duplicates[sources.names.index(layout.name)],
        "layout": asdict(layout),
    }


def describe_changes(history: History, changes: pl.DataFrame, resolved: int) -> dict[str, Any]:
    """The counts of the `records` and the `entities` that have changed, and of the rows that were `resolved` again."""
    added, edited = (int(np.count_nonzero(history.causes == cause)) for cause in (ADDED, EDITED))
    deleted = len(history.earlier_ids) - len(history.causes) + added
    return {
        "records": {"added": added, "edited": edited, "deleted": deleted},
        "entities": {change: changes.filter(change=change)["entity_id"].n_unique() for change in CHANGES},
        "rows_resolved": resolved,
    }
