"""JSON lines: one object a line. Nested keys become columns such as `address.city`.

Polars reads text in which each key keeps one shape. Any other is read line by line, which is 30 times slower.
"""

import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, repeat
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import decode
from sameas.files.header import Frames
from sameas.files.limits import MAX_NESTING, check_cell_count, check_columns, check_nesting
from sameas.files.typed import as_text
from sameas.runtime.threads import each_as_read, thread_count

type _Schema = dict[str, pl.DataType] | None
"""The shape of each key, with text at the leaves. None for text that must be read line by line."""
type _Type = pl.DataType | pl.datatypes.DataTypeClass
type _Ranks = Callable[[], dict[str, int]]

_PIECE = 1 << 16  # bytes whose schema is inferred at a time
_MOST_FLAT_KEYS = 200  # a pattern of many more would outgrow the automaton that makes it fast
_SCALAR = r'(?:"(?:[^"\\]|\\.)*"|[-+.0-9a-zA-Z]+)'
_ORDERED_KEYS = 32  # Polars gives the keys of a larger object in an order that changes from run to run
_ADVICE = "Write one complete JSON object on each line."
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: repr(float(text)).removesuffix(".0"), parse_constant=lambda _: None
)


def read_json_lines(data: bytes, name: str) -> pl.DataFrame:
    _check_not_array(data, name)
    return _read(data, _flat_schema(data, name) or _infer_schema(data, name), name, 0)


def json_batches(pieces: Callable[[], Iterator[bytes]], name: str) -> Frames:
    """Read text in pieces of whole lines. It is read through once at the start, as any line may bring a new key."""
    schemas: list[_Schema] = []  # of each piece
    is_list: dict[str, bool] = {}
    for piece, lines_before in _numbered(pieces()):
        if not lines_before:
            _check_not_array(piece, name)
        flat = _flat_schema(piece, name)
        schemas.append(flat or _infer_schema(piece, name))
        types = flat or _read(piece, schemas[-1], name, lines_before).schema
        is_list |= {key: is_list.get(key, False) or dtype == pl.List for key, dtype in types.items()}
        check_columns(is_list, name)

    def read() -> Iterator[pl.DataFrame]:
        for (piece, lines_before), schema in zip(_numbered(pieces()), chain(schemas, repeat(None)), strict=False):
            yield _read(piece, schema, name, lines_before)

    @cache
    def used() -> set[str]:
        return {column.name for frame in read() for column in frame if column.count()}

    keys = _without_parents(is_list, lambda key: key in used())
    return lambda: (pl.DataFrame([_column(frame, key, is_list[key]) for key in keys]) for frame in read())


def _numbered(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, int]]:
    lines_before = 0
    for piece in pieces:
        yield piece, lines_before
        lines_before += piece.count(b"\n") or piece.count(b"\r")


def _column(frame: pl.DataFrame, key: str, is_list: bool) -> pl.Series:
    column = frame.get_column(key, default=pl.repeat(None, frame.height, dtype=pl.String, eager=True))
    if is_list and column.dtype != pl.List:
        as_list = pl.when(pl.first().is_not_null()).then(pl.concat_list(pl.first()))
        column = column.to_frame().select(as_list).to_series()
    return column.alias(key)


def _without_parents(keys: Collection[str], is_used: Callable[[str], bool]) -> list[str]:
    """A null in place of an object is not a column of its own."""
    parents = {key[: dot.start()] for key in keys for dot in re.finditer(r"\.", key)}
    return [key for key in keys if key not in parents or is_used(key)]


def _check_not_array(start: bytes, name: str) -> None:
    if re.match(rb"\s*\[", start):
        raise InputError(f"{name} is a JSON array, not JSON lines. {_ADVICE}")


def _read(data: bytes, schema: _Schema, name: str, lines_before: int) -> pl.DataFrame:
    frame = _read_regular(data, schema, name) if schema else None
    return as_text(_read_by_line(data, name, lines_before), name) if frame is None else frame


def _read_regular(data: bytes, schema: _Schema, name: str) -> pl.DataFrame | None:
    """Read at full speed if each key keeps one shape (value, list or object), else return None."""
    try:
        frame = as_text(pl.read_ndjson(data, schema=schema), name)
    except pl.exceptions.PolarsError:
        return None
    # Polars leaves a list or an object among plain values as JSON text.
    texts = (column.explode() if column.dtype == pl.List else column for column in frame)
    return None if any(text.str.starts_with(mark).any() for text in texts for mark in "[{") else frame


def _flat_schema(data: bytes, name: str) -> _Schema:
    """For the usual file, with single values under the plain keys of its first lines. One pattern shows that."""
    schema = _infer_schema(data[: data.find(b"\n", _PIECE) + 1 or None], name)
    if not schema or len(schema) > _MOST_FLAT_KEYS or set(schema.values()) != {pl.String()}:
        return None
    if not all(re.fullmatch(r"\w([\w -]*\w)?", key) for key in schema):
        return None
    lines = rf'\A(?:\{{(?: ?"(?:{"|".join(schema)})" ?: ?{_SCALAR} ?,?)*\}}[\r\n]*)*\z'
    try:
        return schema if pl.Series([data]).cast(pl.String).str.contains(lines).item() else None
    except pl.exceptions.PolarsError:  # not UTF-8
        return None


def _infer_schema(data: bytes, name: str) -> _Schema:
    """Infer a piece at a time, because Polars takes quadratic time over keys that keep changing."""
    shapes: dict[str, pl.DataType | None] = {}
    stream, ranks = io.BytesIO(data), cache(lambda: _key_ranks(data[:_PIECE]))
    pieces = iter(lambda: stream.read(_PIECE) + stream.readline(), b"")
    for inferred in each_as_read(_infer_piece, pieces, thread_count()):
        if inferred is None:
            return None
        for key, dtype in _in_order(inferred, ranks):
            shape = shapes.get(key) if dtype == pl.Null else _textual(dtype, 0, ranks, name)
            if shapes.get(key) is not None and shapes[key] != shape:
                return None
            shapes[key] = shape
        check_columns(shapes, name)
    return {key: pl.String() if shape is None else shape for key, shape in shapes.items()}


def _infer_piece(piece: bytes) -> pl.Schema | None:
    """None if a line is very long, or Polars cannot read it."""
    if len(piece) > 2 * _PIECE:
        return None
    try:
        return pl.scan_ndjson(piece, infer_schema_length=None).collect_schema()
    except pl.exceptions.PolarsError:
        return None


def _textual(dtype: _Type, depth: int, ranks: _Ranks, name: str) -> pl.DataType:
    """The same shape with text at the leaves, so that a long number is not rounded to a float."""
    check_nesting(depth, name)
    if isinstance(dtype, pl.Struct):
        fields = _in_order(dtype.to_schema(), ranks)
        return pl.Struct({key: _textual(inner, depth + 1, ranks, name) for key, inner in fields})
    return pl.List(_textual(dtype.inner, depth + 1, ranks, name)) if isinstance(dtype, pl.List) else pl.String()


def _in_order(types: Mapping[str, _Type], ranks: _Ranks) -> Iterable[tuple[str, _Type]]:
    if len(types) <= _ORDERED_KEYS:
        return types.items()
    return sorted(types.items(), key=lambda item: (ranks().get(item[0], _PIECE), item[0]))


def _key_ranks(start: bytes) -> dict[str, int]:
    """The keys of some lines that Polars could read, in the order of their first appearance."""
    keys = dict.fromkeys(text for text, colon in re.findall(rb'("(?:[^"\\]|\\.)*+"?)(\s*:)?', start) if colon)
    return {json.loads(key.decode(errors="replace"), strict=False): rank for rank, key in enumerate(keys)}


def _read_by_line(data: bytes, name: str, lines_before: int) -> pl.DataFrame:
    records: list[dict[str, list[str]]] = []
    is_list: dict[str, bool] = {}
    for leaves in parse_lines(data, name, _DECODER, _record, _ADVICE, lines_before):
        records.append({})
        for key, value, in_list in leaves:
            is_list[key] = is_list.get(key, False) or in_list
            if value:
                records[-1].setdefault(key, []).append(value)
        check_columns(is_list, name)
    keys = _without_parents(is_list, lambda key: any(key in record for record in records))
    check_cell_count(len(records) * len(keys), name)
    columns = {key: pl.Series([record.get(key) for record in records], dtype=pl.List(pl.String)) for key in keys}
    return pl.DataFrame({key: column if is_list[key] else column.list.first() for key, column in columns.items()})


def parse_lines[Item](
    data: bytes,
    name: str,
    decoder: json.JSONDecoder,
    read: Callable[[Any, str], Item],
    advice: str,
    lines_before: int = 0,
) -> Iterator[Item]:
    """What `read` makes of the JSON on each line that is not blank. It is also given the line's place, for messages."""
    for number, line in enumerate(io.StringIO(decode(data, name, lines_before), newline=None), lines_before + 1):
        place = f"{name}, line {number}"
        try:
            if line.strip():
                yield read(decoder.decode(line), place)
        except json.JSONDecodeError as error:
            raise InputError(f"{place}: not valid JSON ({error.msg}). {advice}") from error
        except RecursionError:
            check_nesting(MAX_NESTING + 1, place)


def _record(record: Any, place: str) -> list[tuple[str, str | None, bool]]:
    if not isinstance(record, dict):
        raise InputError(f"{place}: not a JSON object. {_ADVICE}")
    try:
        return [leaf for key, value in record.items() for leaf in _leaves(value, key, False, 0)]
    except UnicodeEncodeError as error:
        raise InputError(f"{place}: a \\u escape holds half a character. Complete it or remove it.") from error


def _leaves(value: Any, key: str, in_list: bool, depth: int) -> Iterator[tuple[str, str | None, bool]]:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _leaves(item, f"{key}.{inner}", in_list, depth + 1)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from _leaves(item, key, True, depth + 1)
    else:
        text = json.dumps(value) if isinstance(value, bool) else value
        f"{key}{text}".encode()  # raises for half a surrogate pair, which Polars cannot hold
        yield key, text, in_list
