"""Reading a table a batch of rows at a time, in memory that does not grow with its length."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import utf8_blocks
from sameas.files.delimited import FOOTER_BYTES, delimited_parts
from sameas.files.header import Frames, name_batches
from sameas.files.jsonlines import json_batches
from sameas.files.limits import MAX_LINE_BYTES
from sameas.files.packing import unpacked_blocks
from sameas.files.parquet import PARQUET, parquet_batches, read_parquet_folder, stored_sha256
from sameas.files.tables import Source, Table, as_table, read_path, read_table, reading, source_name, table_format
from sameas.files.typed import lazy_text

_BLOCK = 4 << 20  # bytes at a time. Larger blocks were no faster
_LINES_BACK = 1000  # how far a piece is shortened so that it does not end inside quotes


class Batches:
    """A table that can be read through any number of times, as `Table`s with the same columns.

    Together they hold what `read_table` gives. A batch has no hash, and its blank rows and notes are kept here.
    Messages call the table `name`.
    """

    def __init__(self, source: Source, name: str, encoding: str | None, rows: int) -> None:
        if rows < 1:
            raise InputError(f"a batch cannot have {rows} rows. Ask for 1 or more.")
        self.name = name
        self.sha256: str | None = None
        """Of the file as stored, once it has been read through. None for a table in memory."""
        self.blank_rows = 0
        """The number of wholly empty rows that were skipped, once it has been read through."""
        self.notes: list[str] = []
        """Warnings on whatever else was not read as a record, once it has been read through."""
        self._rows = rows
        self._path = path = Path(source) if isinstance(source, str | os.PathLike) else None
        with reading(name):
            self._content = _streamed(source, name, encoding, self.notes) or (
                read_path(path, name, encoding) if path else read_table(source, label=name)
            )

    def __iter__(self) -> Iterator[Table]:
        held, is_first = None, True
        for frame in self._records():
            held = frame if held is None else pl.concat([held, frame])
            while held.height >= self._rows:
                yield Table(held.head(self._rows).rechunk(), self.name, None, 0)
                held, is_first = held.slice(self._rows), False
        if held is not None and (is_first or held.height):
            yield Table(held.rechunk(), self.name, None, 0)

    def _records(self) -> Iterator[pl.DataFrame]:
        if isinstance(self._content, Table):
            self.sha256, self.blank_rows = self._content.sha256, self._content.blank_rows
            self.notes = list(self._content.notes)
            yield self._content.frame
            return
        rows = blank_rows = 0
        with reading(self.name):
            for frame in self._content():
                table = as_table(frame, self.name, None, rows)
                rows, blank_rows = rows + frame.height, blank_rows + table.blank_rows
                yield table.frame
            sha256 = stored_sha256(self._path) if self._path else None
        if self.sha256 not in (None, sha256):
            raise InputError(f"{self.name} changed while it was being read. Run again when it is complete.")
        self.sha256, self.blank_rows = sha256, blank_rows


def read_batches(source: Source, *, label: str, encoding: str | None = None, rows: int = 100_000) -> Batches:
    """`read_table` in batches of `rows` rows, the last one shorter. A table with no rows is one empty batch.

    A fault in the input raises `InputError` here, or when the reading reaches it.

    >>> [batch.frame["id"].to_list() for batch in read_batches(pl.LazyFrame({"id": [1, 2, 3]}), label="left", rows=2)]
    [['1', '2'], ['3']]
    """
    return Batches(source, source_name(source, label), encoding, rows)


def _streamed(source: Source, name: str, encoding: str | None, notes: list[str]) -> Frames | None:
    """None for what must be read whole: a table in memory, a pipe, a workbook or compressed Parquet."""
    if isinstance(source, pl.LazyFrame):
        return name_batches(lambda: lazy_text(source, name), name)
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source)
    if path.is_dir():
        return lambda: read_parquet_folder(path, name, whole=False)
    if not path.is_file():
        return None

    def text() -> Iterator[bytes]:
        return utf8_blocks(unpacked_blocks(path, _BLOCK, name), encoding, name)

    match table_format(next(unpacked_blocks(path, _BLOCK, name), b""), lambda: next(text()), name):
        case "parquet":
            with path.open("rb") as stored:
                return parquet_batches(path, name) if stored.read(len(PARQUET)) == PARQUET else None
        case "workbook":
            return None
        case "json lines":
            return json_batches(lambda: _pieces(text(), name, quoted=False), name)
        case "delimited":
            return name_batches(lambda: delimited_parts(_pieces(text(), name, quoted=True), name, notes), name)


def _pieces(blocks: Iterable[bytes], name: str, *, quoted: bool) -> Iterator[bytes]:
    """The same text in one piece or more, cut at line ends. With `quoted`, at those outside quotes where possible."""
    blocks = iter(blocks)
    held = next(blocks)
    for block in blocks:
        if len(block) < FOOTER_BYTES:  # the last piece must hold the whole of a footer
            held += block
            continue
        # A carriage return at the very end may be half of a line end.
        end = held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1
        if end:
            end = _outside_quotes(held, end) if quoted else end
            yield held[:end]
        elif len(held) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Shorten it.")
        held = held[end:] + block
    yield held


def _outside_quotes(text: bytes, end: int) -> int:
    """The last line end with an even number of quotes before it, which lets the fast reader take the piece."""
    cut, quotes = end, text.count(b'"', 0, end)
    for _ in range(_LINES_BACK):
        if not quotes % 2:
            return cut or end
        start = text.rfind(b"\n", 0, cut - 1) + 1
        cut, quotes = start, quotes - text.count(b'"', start, cut)
    return end
