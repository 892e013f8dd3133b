"""What the public string functions accept, checked at the door."""

import math
import reprlib
import sys
from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from sameas.errors import InputError

type Column = pl.Series | Collection[Any]
type Operand = str | Column | None


def checked(operand: object, name: str) -> str | pl.Series | None:
    """A string as it is, None for a missing value, or a column as a Series of strings. `name` is for messages."""
    if _is_missing(operand):
        return None
    try:
        if isinstance(operand, str):
            return operand.encode().decode()  # refuses the lone surrogates that a column cannot hold either
        column = _as_series(operand, name)
    except UnicodeEncodeError as error:
        raise InputError(
            f"`{name}` holds {reprlib.repr(error.object)}, which is not valid Unicode. Check how it was decoded."
        ) from None
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=pl.String).extend_constant(None, len(column))
    raise InputError(f"`{name}` is a column of {column.dtype}, not of text. Convert it to strings first.")


def _as_series(operand: Any, name: str) -> pl.Series:
    if isinstance(operand, pl.Series):
        return operand
    if getattr(operand, "ndim", None) == 1 and hasattr(operand, "tolist"):  # NumPy, and pandas with or without Arrow
        return _from_items(operand.tolist(), name)
    if isinstance(operand, Sequence) and not isinstance(operand, bytes | bytearray):
        return _from_items(operand, name)
    if hasattr(operand, "__arrow_c_array__") or hasattr(operand, "chunks"):
        return pl.Series(operand)
    raise InputError(
        f"`{name}` is of type {type(operand).__name__}. Give a string, None, or one column of strings: "
        "a list, a Polars or pandas Series, or a NumPy or Arrow array."
    )


def _from_items(items: Sequence[object], name: str) -> pl.Series:
    for row, item in enumerate(items):
        if not isinstance(item, str) and not _is_missing(item):
            raise InputError(f"`{name}[{row}]` is {reprlib.repr(item)}, not text. Convert it to a string first.")
    return pl.Series([item if isinstance(item, str) else None for item in items], dtype=pl.String)


def _is_missing(item: object) -> bool:
    """None, or what NumPy and pandas put in its place."""
    if item is None or (isinstance(item, float) and math.isnan(item)):
        return True
    return item is getattr(sys.modules.get("pandas"), "NA", None)
