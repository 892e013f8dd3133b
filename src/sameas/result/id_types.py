"""Ids are text in the engine and in every file. Those that came from memory as integers are handed back as such."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl


def with_id_types(run: dict[str, Any], sources: Sequence[object]) -> dict[str, Any]:
    """The contents of run.json, with the `id_type` of each input whose id column holds integers."""
    types = [
        table["id"] and _integer_type(source, table["id"]) for table, source in zip(run["inputs"], sources, strict=True)
    ]
    inputs = [table | {"id_type": own} if own else table for table, own in zip(run["inputs"], types, strict=True)]
    return run | {"inputs": inputs}


def typed_ids(table: pl.DataFrame, run: dict[str, Any], columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The table with its ids in the types of the inputs' own. `columns` are those that hold ids of the first input."""
    first, *others = (one.get("id_type") for one in run["inputs"])
    second = first if not others else others[0] if len(set(others)) == 1 else "Int64" if all(others) else None
    types: Mapping[str, str | None] = dict.fromkeys(columns or (), first)
    if columns is None and run["job"] == "screen":
        types = {"customer_id": first, "list_id": second}
    elif columns is None:
        types = {"left_id": first, "right_id": second}
    typed = (table[name].cast(getattr(pl, own), strict=False) for name, own in types.items() if own and name in table)
    # A screened row that has no id goes by a text such as `row 5`.
    return table.with_columns(ids for ids in typed if ids.null_count() == table[ids.name].null_count())


def typed_clusters(clusters: pl.DataFrame | None, run: dict[str, Any]) -> pl.DataFrame | None:
    return None if clusters is None else typed_ids(clusters, run, clusters.columns)


def _integer_type(source: Any, column: str) -> str | None:
    """The name of the Polars type, if this is a column of integers in a table in memory."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        return _pandas_type(source, column)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        schema = source.collect_schema()
    elif hasattr(getattr(source, "schema", None), "__arrow_c_schema__"):
        schema = pl.Schema(source.schema)
    else:
        return None
    return next((str(dtype) for name, dtype in schema.items() if name.strip() == column and dtype.is_integer()), None)


def _pandas_type(table: Any, column: str) -> str | None:
    columns = [values for name, values in table.items() if str(name).strip() == column]
    columns += [table.index.get_level_values(name) for name in table.index.names if str(name).strip() == column]
    if not columns:  # it is a field of a column of objects
        return None
    dtype = getattr(columns[0].dtype, "categories", columns[0]).infer_objects().dtype
    return f"{'U' * (dtype.kind == 'u')}Int{8 * dtype.itemsize}" if dtype.kind in "iu" else None
