"""Turning typed columns into text."""

import polars as pl

from sameas.errors import InputError
from sameas.files.header import name_columns
from sameas.files.limits import check_columns, check_nesting


def as_text(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """Every column as String or List(String). The fields of a struct become columns such as `address.city`."""
    check_columns(frame.columns, name)
    leaves = [leaf for column in frame for leaf in _flatten(column.name, column.alias(""), 0, name)]
    numbered = pl.DataFrame([column.alias(str(position)) for position, (_, column) in enumerate(leaves)])
    return name_columns(numbered, [header for header, _ in leaves], name)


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
