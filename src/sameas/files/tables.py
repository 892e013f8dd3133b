"""Reading a table, from a file or from memory, as columns of text."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol

import polars as pl

from sameas.errors import InputError, cause_of
from sameas.files.decoding import as_utf8
from sameas.files.delimited import read_delimited
from sameas.files.jsonlines import read_json_lines
from sameas.files.limits import check_cells
from sameas.files.memory import read_memory
from sameas.files.packing import ZIP, unpack
from sameas.files.parquet import PARQUET, read_parquet, read_parquet_folder, stored_sha256
from sameas.runtime.threads import each, meanwhile
lazy from sameas.files.workbook import read_workbook

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


class ArrowStream(Protocol):
    """What pandas and Arrow tables have in common."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type Source = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowStream
type Format = Literal["parquet", "workbook", "json lines", "delimited"]


@dataclass(frozen=True)
class Table:
    """An input table as columns of text, with where it came from and what was set aside."""

    frame: pl.DataFrame
    """Every column is String or List(String). Text is verbatim, and an empty cell is null."""
    name: str
    """The path as given, or the label of a table in memory."""
    sha256: str | None
    """Of the file as stored. None for a table in memory."""
    blank_rows: int
    """The number of wholly empty rows that were skipped."""
    notes: tuple[str, ...] = ()
    """Warnings for the run, on whatever else was not read as a record."""


def read_tables(sources: Sequence[Source | Table], encoding: str | None) -> list[Table]:
    """The one table of a deduplication, or the two of a link. Those that are read already stay as they are."""

    def read(source: Source | Table, label: str) -> Table:
        return source if isinstance(source, Table) else read_table(source, label=label, encoding=encoding)

    labels = ("left", "right") if len(sources) == 2 else ("records",)
    return each(lambda task: read(*task), zip(sources, labels, strict=True))


def read_table(source: Source, *, label: str, encoding: str | None = None, literal: bool = False) -> Table:
    """Read a file, a folder of Parquet files, or a Polars, pandas or Arrow table.

    `label` names a table in memory in messages. `encoding` applies to text files, which are otherwise UTF-8.
    Raises `InputError` for anything that cannot be read exactly. A `literal` reading looks for no footer, stray quotes
    or records on other sheets.

    >>> read_table(pl.DataFrame({" id": ["007"], "born": [1980.0]}), label="left").frame.to_dicts()
    [{'id': '007', 'born': '1980'}]
    """
    name = source_name(source, label)
    with reading(name):
        if isinstance(source, str | os.PathLike):
            return read_path(Path(name), name, encoding, literal=literal)
        frame = read_memory(source, name)
    return as_table(frame, name, None)


def log_notes(notes: Iterable[str]) -> None:
    """Say what was set aside from a table whose notes have no place among the warnings of a result."""
    for note in notes:
        logging.getLogger("sameas").warning(note)


def source_name(source: Source, label: str) -> str:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else label
    if not name or "\0" in name:
        raise InputError(f"{name!r} is not a path. Name the file to read for {label}.")
    return name


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the errors of the system and of the parsers into messages."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Give the path of a file on this computer.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}. Check the path and its rights.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise InputError(
            f"{name} cannot be read as a table: {cause_of(error)}. Repair it, or export it again."
        ) from error


def as_table(frame: pl.DataFrame, name: str, sha256: str | None, rows_before: int = 0) -> Table:
    if not frame.width:
        raise InputError(f"{name} has no columns. Give a table with a row for each record.")
    check_cells(frame, name, rows_before)
    records = _without_blank_rows(frame)
    return Table(records, name, sha256, frame.height - records.height)


def read_path(path: Path, name: str, encoding: str | None, *, literal: bool = False) -> Table:
    if path.is_dir():
        return as_table(pl.concat(read_parquet_folder(path, name, whole=True)), name, stored_sha256(path))
    # Parsers get bytes and never the path, which they might take for a URL or a pattern.
    data = path.read_bytes()
    with meanwhile(lambda: hashlib.sha256(data)) as digest:
        table = parse_table(unpack(data, name), name, encoding, literal=literal)
        return replace(table, sha256=digest.result().hexdigest())


def binary_format(start: bytes) -> Literal["parquet", "workbook"] | None:
    """The format of a file that starts so. None for text."""
    if start.startswith(PARQUET) and b"\0" in start:
        return "parquet"
    return "workbook" if start.startswith((ZIP, _OLD_WORKBOOK)) else None


def table_format(start: bytes, text: Callable[[], bytes], name: str) -> Format:
    """The format of a table, from its first bytes or, if it is text, from the start of that in UTF-8."""
    if binary := binary_format(start):
        return binary
    start = text()
    if re.search(r"(?i)\.(jsonl?|ndjson)(\.\w+)?$", name) or re.match(rb'\s*(\{|\[\s*\{)\s*["}]', start):
        return "json lines"
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html|table)", start):
        raise InputError(f"{name} is XML or HTML, not a table. Save it as CSV or as an .xlsx workbook.")
    return "delimited"


def parse_table(
    data: bytes, name: str, encoding: str | None, sha256: str | None = None, *, literal: bool = False
) -> Table:
    notes: tuple[str, ...] = ()
    text = cache(lambda: as_utf8(data, encoding, name))
    match table_format(data, text, name):
        case "parquet":
            frame = read_parquet(data, name)
        case "workbook":
            frame, notes = read_workbook(data, name, literal=literal)
        case "json lines":
            frame = read_json_lines(text(), name)
        case "delimited":
            frame, notes = read_delimited(text(), name, literal=literal)
    return replace(as_table(frame, name, sha256), notes=notes)


def _without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    if not all(column.has_nulls() for column in frame):
        return frame
    return frame.filter(pl.any_horizontal(pl.all().is_not_null()))
