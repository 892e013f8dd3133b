"""Tables that are already in memory: Polars, pandas and Arrow."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from itertools import chain
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.header import name_columns
from sameas.files.limits import check_columns
from sameas.files.typed import as_text


def read_memory(table: Any, name: str) -> pl.DataFrame:
    pandas = sys.modules.get("pandas")
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    elif pandas and isinstance(table, pandas.DataFrame):
        table = _from_pandas(table, name)
    elif not isinstance(table, pl.DataFrame):
        if not hasattr(table, "__arrow_c_stream__"):
            raise InputError(f"{name} is a {type(table).__name__}. Give a path, or a Polars, pandas or Arrow table.")
        table = pl.DataFrame(table)
    return as_text(table, name)


def read_record(record: Mapping[str, Any], name: str) -> pl.DataFrame:
    """A table of one row, from Python values."""
    try:
        return pl.DataFrame(
            [
                pl.Series(key, [value]) if type(value) is str else _mixed([value], key, name).alias(key)
                for key, value in record.items()
            ]
        )
    except UnicodeEncodeError:
        raise InputError(f"{name} has a value that is not valid Unicode. Decode it with its own encoding.") from None


def _from_pandas(table: Any, name: str) -> pl.DataFrame:
    """Convert column by column, because `pl.from_pandas` needs pyarrow and refuses columns of mixed types."""
    check_columns(table.columns, name)
    levels = [level for level in table.index.names if level is not None and level not in table.columns]
    columns = [(level, table.index.get_level_values(level).to_series()) for level in levels] + list(table.items())
    frame = pl.DataFrame([_column(values, name).alias(str(position)) for position, (_, values) in enumerate(columns)])
    return name_columns(frame, [str(header) for header, _ in columns], name)


def _column(values: Any, name: str) -> pl.Series:
    if getattr(values.dtype, "tz", None):
        values = values.dt.tz_localize(None)
    if type(values.dtype).__module__.startswith("numpy") and values.dtype.kind in "biufMm":
        array = values.to_numpy()
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]") if array.dtype.kind in "Mm" else array)
    if getattr(values.dtype, "storage", None) == "pyarrow":
        return pl.Series(values)
    cells = values.astype(object).where(values.notna(), None).tolist()
    if set(map(type, cells)) <= {str, type(None)}:
        return pl.Series(cells, dtype=pl.String)
    return _mixed(cells, str(values.name), name)


def _mixed(cells: list[Any], header: str, name: str) -> pl.Series:
    """Python objects of several types, converted a type at a time so that none is coerced into another."""
    present = [cell for cell in cells if cell is not None]
    if all(isinstance(cell, dict) for cell in present) and (keys := dict.fromkeys(chain.from_iterable(present))):
        check_columns(keys, name)
        fields = {str(key): _mixed([(cell or {}).get(key) for cell in cells], header, name) for key in keys}
        return pl.DataFrame(fields).to_struct()
    rows: dict[type, list[int]] = {}
    for row, cell in enumerate(cells):
        cells[row] = cell = cell.tolist() if hasattr(cell, "tolist") else cell
        rows.setdefault(type(cell), []).append(row)
    parts = []
    for kind, positions in rows.items():
        group = [cells[row] for row in positions]
        if issubclass(kind, list | tuple | set | frozenset):
            group = [sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell for cell in group]
            texts = iter(_mixed([value for cell in group for value in cell], header, name))
            part = pl.Series([[next(texts) for _ in cell] for cell in group], dtype=pl.List(pl.String))
        elif kind in (float, bool, bytes, Decimal, type(None)):
            part = as_text(pl.Series(header or "unnamed", group).to_frame(), name).to_series()
        else:
            part = pl.Series([str(cell.date() if hasattr(cell, "date") else cell) for cell in group], dtype=pl.String)
        parts.append(part)
    if any(part.dtype == pl.List for part in parts):
        parts = [part if part.dtype == pl.List else part.reshape((-1, 1)).arr.to_list() for part in parts]
    order = pl.Series([row for positions in rows.values() for row in positions], dtype=pl.Int64).arg_sort()
    return pl.concat(parts).gather(order) if parts else pl.Series(dtype=pl.String)
