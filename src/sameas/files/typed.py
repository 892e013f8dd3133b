"""Turning typed columns into text."""

from collections.abc import Iterator

import polars as pl

from sameas.errors import InputError
from sameas.files.header import Unnamed, name_columns
from sameas.files.limits import check_columns, check_nesting

_BATCH_ROWS = 50_000  # of a lazy table, collected at a time. It bounds the memory, and changes no result


def as_text(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """Every column as String or List(String). The fields of a struct become columns such as `address.city`."""
    return name_columns(*unnamed_text(frame, name), name)


def unnamed_text(frame: pl.DataFrame, name: str) -> Unnamed:
    check_columns(frame.columns, name)
    leaves = [leaf for column in frame for leaf in _flatten(column.name, column.alias(""), 0, name)]
    numbered = pl.DataFrame([column.alias(str(position)) for position, (_, column) in enumerate(leaves)])
    return Unnamed(numbered, [header for header, _ in leaves])


def lazy_text(table: pl.LazyFrame, name: str) -> Iterator[Unnamed]:
    """A query's rows, a part at a time. The first part is empty, so that a table with no rows has its columns."""
    yield unnamed_text(pl.DataFrame(schema=table.collect_schema()), name)
    for frame in table.collect_batches(chunk_size=_BATCH_ROWS):
        yield unnamed_text(frame, name)


def _flatten(header: str, column: pl.Series, depth: int, name: str) -> list[tuple[str, pl.Series]]:
    check_nesting(depth, name)
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        parts = {f"{header}.{part.name}": part for part in column.struct.unnest()}
    elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        keys = (field.name for field in dtype.inner.fields)
        parts = {f"{header}.{key}": column.list.eval(pl.element().struct[index]) for index, key in enumerate(keys)}
    elif isinstance(dtype, pl.List) and dtype.inner.is_nested():
        parts = {header: column.list.eval(pl.element().explode())}
    else:
        return [(header, _text_column(header, column, name))]
    return [leaf for path, part in parts.items() for leaf in _flatten(path, part.alias(""), depth + 1, name)]


def _text_column(header: str, column: pl.Series, name: str) -> pl.Series:
    cell = pl.first()
    text: pl.Expr
    if isinstance(column.dtype, pl.List):
        values = cell.list.eval(_text(pl.element(), column.dtype.inner)).list.drop_nulls()
        text = pl.when(values.list.len() > 0).then(values)
    else:
        text = _text(cell, column.dtype)
    try:
        return column.to_frame().select(text).to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name}: column {header!r} holds {column.dtype} values that have no form as text. "
            "Convert it to text, or remove it."
        ) from error


def _text(value: pl.Expr, dtype: pl.DataType | pl.datatypes.DataTypeClass) -> pl.Expr:
    if dtype.is_float():
        whole = pl.when(value == value.floor()).then(value.cast(pl.Int128, strict=False).cast(pl.String))
        return pl.coalesce(whole, value.fill_nan(None).cast(pl.String))
    if dtype.is_decimal():
        return value.cast(pl.String).str.replace(r"\.0+$", "")
    if dtype == pl.Datetime:
        return value.dt.date().cast(pl.String)
    if dtype == pl.Duration:
        return value.dt.to_string()
    return value.cast(pl.String).replace("", None)
