"""Turning typed columns into text."""

import polars as pl

from sameas.errors import InputError
from sameas.files.header import name_columns
from sameas.files.limits import check_columns


def as_text(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """Every column as String or List(String). The fields of a struct become columns such as `address.city`."""
    check_columns(frame.columns, name)
    columns = [part for column in frame for part in _flatten(column, name)]
    numbered = pl.DataFrame([column.alias(str(position)) for position, column in enumerate(columns)])
    return name_columns(numbered, [column.name for column in columns], name)


def _flatten(column: pl.Series, name: str) -> list[pl.Series]:
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        parts = column.struct.unnest().get_columns()
    elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        parts = [column.list.eval(pl.element().struct[field.name]).alias(field.name) for field in dtype.inner.fields]
    elif isinstance(dtype, pl.List) and dtype.inner.is_nested():
        return _flatten(column.list.eval(pl.element().explode()), name)
    else:
        return [_text_column(column, name)]
    return [leaf for part in parts for leaf in _flatten(part.alias(f"{column.name}.{part.name}"), name)]


def _text_column(column: pl.Series, name: str) -> pl.Series:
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
            f"{name}: column {column.name!r} holds {column.dtype} values that have no form as text. "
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
