"""JSON lines: one object a line. Nested keys become columns such as `address.city`."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import decode
from sameas.files.limits import check_columns
from sameas.files.typed import as_text

_ADVICE = "Write one complete JSON object on each line."


def read_json_lines(data: bytes, name: str) -> pl.DataFrame:
    if re.match(rb"\s*\[", data):
        raise InputError(f"{name} is a JSON array, not JSON lines. {_ADVICE}")
    frame = _read_regular(data, name)
    return as_text(_read_by_line(data, name), name) if frame is None else frame


def _read_regular(data: bytes, name: str) -> pl.DataFrame | None:
    """Read at full speed if each key keeps one shape (value, list or object), else return None."""
    try:
        # Keys that keep changing make inference slow, so look at the start before the whole.
        for rows in (100, None):
            schema = pl.scan_ndjson(data, infer_schema_length=rows).collect_schema()
            check_columns(schema, name)
        frame = as_text(pl.read_ndjson(data, schema={key: _textual(dtype) for key, dtype in schema.items()}), name)
    except pl.exceptions.PolarsError:
        return None
    # Polars leaves a list or an object among plain values as JSON text.
    texts = (column.explode() if column.dtype == pl.List else column for column in frame)
    return None if any(text.str.contains(r"^[\[{]").any() for text in texts) else frame


def _textual(dtype: pl.DataType | pl.datatypes.DataTypeClass) -> pl.DataType:
    """The same shape with text at the leaves, so that a long number is not rounded to a float."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _textual(field.dtype) for field in dtype.fields})
    return pl.List(_textual(dtype.inner)) if isinstance(dtype, pl.List) else pl.String()


def _read_by_line(data: bytes, name: str) -> pl.DataFrame:
    records: list[dict[str, list[str]]] = []
    is_list: dict[str, bool] = {}
    for number, line in enumerate(io.StringIO(decode(data, name), newline=None), 1):
        if not line.strip():
            continue
        records.append({})
        for key, value, in_list in _parse(line, f"{name}, line {number}"):
            is_list[key] = is_list.get(key, False) or in_list
            if value:
                records[-1].setdefault(key, []).append(value)
        check_columns(is_list, name)
    columns = {key: pl.Series([record.get(key) for record in records], dtype=pl.List(pl.String)) for key in is_list}
    return pl.DataFrame({key: column if is_list[key] else column.list.first() for key, column in columns.items()})


def _parse(line: str, place: str) -> list[tuple[str, str | None, bool]]:
    try:
        record = json.loads(line, parse_int=str, parse_float=_number, parse_constant=lambda _: None)
        if isinstance(record, dict):
            return [leaf for key, value in record.items() for leaf in _leaves(value, key, False)]
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not valid JSON ({error.msg}). {_ADVICE}") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{place}: a \\u escape holds half a character. Complete it or remove it.") from error
    except RecursionError as error:
        raise InputError(f"{place}: the JSON is nested too deeply. Flatten it.") from error
    raise InputError(f"{place}: not a JSON object. {_ADVICE}")


def _number(text: str) -> str:
    return repr(float(text)).removesuffix(".0")


def _leaves(value: Any, key: str, in_list: bool) -> Iterator[tuple[str, str | None, bool]]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _leaves(item, f"{key}.{inner}", in_list)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from _leaves(item, key, True)
    else:
        text = json.dumps(value) if isinstance(value, bool) else value
        f"{key}{text}".encode()  # raises for half a surrogate pair, which Polars cannot hold
        yield key, text, in_list
