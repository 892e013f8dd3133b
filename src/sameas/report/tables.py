"""The form of a report's figures, which are small tables with no id and no value; and those of run.json."""

from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import polars as pl

from sameas.report.summary import column_readings
from sameas.runtime.arrays import Array

type Aggregates = dict[str, dict[str, list[Any]]]
_SIZES = np.array([*range(1, 12), 21, 51, 101, 1001])  # the least of each band of cluster sizes


def as_aggregates(**tables: Iterable[dict[str, Any]]) -> Aggregates:
    """Tables given as rows. Those with none are left out."""
    frames = {name: pl.DataFrame(list(rows), infer_schema_length=None) for name, rows in tables.items()}
    return {name: frame.to_dict(as_series=False) for name, frame in frames.items() if frame.height}


def file_name(table: dict[str, Any]) -> str:
    """An input's name without its folders, which may name a person or a client."""
    return PureWindowsPath(table["name"]).name or "the input"


def tables_of_run(run: dict[str, Any], sizes: Array) -> Aggregates:
    """What run.json and the sizes of the clusters can tell."""
    setting = next((name for name in ("blocking", "match_rules") if name in run.get("pair_counts", ())), None)
    rules = run["pair_counts"][setting]["rules"] if setting else ()
    return as_aggregates(
        columns=_columns(run),
        blocking=({"key": rule["rule"], "pairs": rule["pairs"], "new_pairs": rule["new_pairs"]} for rule in rules),
        cluster_sizes=_cluster_sizes(sizes),
    )


def _columns(run: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for position, table in enumerate(run["inputs"]):
        unread = {one["column"]: one["count"] for one in table["not_understood"]}
        for name, reading in column_readings(table).items():
            filled = table.get("filled", {}).get(name)
            yield {
                "table": position + 1,
                "column": name,
                "read_as": reading,
                "filled": None if filled is None else filled / max(table["rows"], 1),
                "not_understood": unread.get(name, 0),
            }


def _cluster_sizes(sizes: Array) -> Iterator[dict[str, Any]]:
    clusters = np.bincount(sizes)
    for low, high in zip(_SIZES[len(clusters) > _SIZES].tolist(), [*_SIZES[1:].tolist(), len(clusters)], strict=False):
        own = clusters[low:high]
        span = f"{low:,} to {low + len(own) - 1:,}" if len(own) > 1 else f"{low:,}"
        yield {"size": span, "clusters": int(own.sum()), "records": int(own @ np.arange(low, low + len(own)))}
