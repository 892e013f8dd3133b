"""CSV and its relatives.

Polars reads a regular file. It pads short rows and drops stray quotes without a word, so its result counts only if
a scan of the bytes agrees. Any other file goes through the `csv` module, which reads it or names the broken line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import decode
from sameas.files.footer import FOOTER_ROWS, Footer
from sameas.files.header import (
    SAMPLE_ROWS,
    Rows,
    Unnamed,
    check_single_header,
    empty_table,
    filled,
    find_header,
    name_columns,
)
from sameas.files.headless import check_is_header
from sameas.files.limits import MAX_VALUE_LENGTH, check_cell_count, check_columns
from sameas.files.quotes import LINE_END, Style, check_quotes, check_row_quotes, find_style, wrapped_columns
lazy from sameas.files.punctuation import count_punctuation

SEPARATORS = "\t;|,"  # on a tie the first wins: it is the least likely inside a value
_SAMPLE_LINES = 10_000  # empty ones included
FOOTER_BYTES = 1000  # at the end of a file, in which the short lines of a footer are looked for
_BATCH_CELLS = 200_000  # held as Python strings at a time, when reading row by row
_ZLIB_MARKS = (b"x\x01", b"x^", b"x\xda")  # Polars would try to unpack text that starts so


class Layout(NamedTuple):
    """How a delimited text is laid out: its separator and its header."""

    separator: str
    spaced: bool
    """Whether a space follows every separator, as part of it."""
    headers: list[str]
    header_line: int
    """The number of lines up to the end of the header."""
    width: int
    """The number of cells in every row. It differs from the header's when only one has a trailing separator."""
    style: Style | None
    """None if stray quotes are not looked for."""


def read_delimited(data: bytes, name: str, *, literal: bool = False) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Read UTF-8 text with a header, and say what was set aside. Empty rows come back as rows of nulls."""
    notes: list[str] = []
    parts = list(delimited_parts([data], name, notes, literal=literal))
    return name_columns(pl.concat(part.frame for part in parts), parts[0].headers, name), tuple(notes)


def delimited_parts(
    pieces: Iterable[bytes], name: str, notes: list[str], *, literal: bool = False
) -> Iterator[Unnamed]:
    """Read text that comes in pieces, each ending at a line end. The first must show the layout.

    At the end, `notes` is made to say what was set aside.
    """
    pieces = iter(pieces)
    first = next(pieces)
    layout = _find_layout(first, name, literal)
    headers = (layout.headers + [""] * layout.width)[: layout.width]
    footer, short, rows_before = Footer(headers, name, "line", literal=literal), list[list[str]](), 0
    pieces = chain([first], pieces) if literal else _padded(first, pieces, layout, short)
    for frame in footer.without(read_rows(pieces, layout, name)):
        check_single_header(frame, headers, name, rows_before)
        rows_before += frame.height
        yield Unnamed(frame, headers)
    if len(short) > len(footer.lines):
        _checked(short[-1], footer.last_lines[-len(short)], layout, name)
    notes[:] = footer.notes


def _padded(piece: bytes, others: Iterator[bytes], layout: Layout, short: list[list[str]]) -> Iterator[bytes]:
    """The pieces, with cells added to short lines at the very end, as those of a footer may be.

    `short` gets their rows, the last one first.
    """
    for following in others:
        yield piece
        piece = following
    start, mark = max(0, len(piece) - FOOTER_BYTES), layout.separator.encode()
    lines = piece[start:].splitlines(keepends=True)
    for at in range(len(lines) - 1, 0, -1):
        text = lines[at].rstrip(b"\r\n")
        row = text.decode(errors="replace").split(layout.separator)
        if b'"' in text or len(short) == FOOTER_ROWS or (filled(row) and len(row) >= layout.width):
            break
        if filled(row):
            short.append(row)
            lines[at] = text + mark * (layout.width - len(row)) + lines[at][len(text) :]
        elif len(row) < layout.width:
            lines[at] = lines[at][len(text) :]
    yield piece[:start] + b"".join(lines) if short else piece


def read_rows(pieces: Iterable[bytes], layout: Layout, name: str) -> Iterator[Rows]:
    """The rows below the header, in one frame or more. From the first irregular piece on, it goes row by row."""
    pieces = iter(pieces)
    lines_before, previous = 0, b""
    for piece in pieces:
        lines_before, previous = lines_before + previous.count(b"\n"), piece
        if layout.spaced or (rows := _read_regular(piece, layout, name, lines_before)) is None:
            yield from _read_by_row(chain([piece], pieces), layout, name, lines_before)
            return
        yield rows
        layout = layout._replace(header_line=0)


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace", newline="")


def _find_layout(data: bytes, name: str, literal: bool) -> Layout:
    stated = re.match(rb'"?sep=([ -~\t])"?[,;\t]*[\r\n]', data)  # a first line that spreadsheets understand
    samples = {mark: sample_rows(data, mark, bool(stated)) for mark in (stated[1].decode() if stated else SEPARATORS)}
    separator = max(samples, key=lambda mark: _fit(samples[mark], mark))
    if not (sample := samples[separator]):
        _check_first_rows(data, separator, False, _SAMPLE_LINES, name)
        raise empty_table(name)
    header_line = min(sample) if _is_one_column(sample) else find_header(sample)
    if spaced := _is_spaced([row for line, row in sample.items() if line >= header_line]):
        sample |= sample_rows(data, separator, bool(stated), spaced)
    headers, *records = (row for line, row in sorted(sample.items()) if line >= header_line)
    if any("\n" in header or "\r" in header for header in headers):  # wrapped text, or a quote that swallowed rows
        _check_first_rows(data, separator, spaced, header_line, name)
    check_columns(headers, name)
    width, style = _usual_width(headers, records), None if literal else find_style(records, separator)
    check_columns(range(width), name)
    if style and spaced:
        style = style._replace(is_tight=False)
    for line, row in sample.items():
        if line <= header_line:  # a stray quote in the title or the header
            start = line - len(re.findall(LINE_END, separator.join(row)))
            check_row_quotes(row, start, max(map(len, records), default=len(sample[min(sample)])), style, name)
    check_is_header(headers, records, name)
    return Layout(separator, spaced, headers, header_line, width, style)


def _check_first_rows(data: bytes, separator: str, spaced: bool, count: int, name: str) -> None:
    """Raise for a broken row among so many. `sample_rows` passes over those."""
    list(islice(_rows(_lines(data), separator, spaced, 0, name), count))


def _usual_width(headers: list[str], records: list[list[str]]) -> int:
    """The commonest number of cells in the records that fit the header. On a tie, the header's own."""
    named = filled(headers)[-1] + 1
    widths = Counter(len(row) for row in records if len(row) >= named and filled(row)[-1] < len(headers))
    return max(widths, key=lambda width: (widths[width], width == len(headers)), default=len(headers))


def sample_rows(data: bytes, separator: str, skip_first: bool, spaced: bool = False) -> dict[int, list[str]]:
    """The first rows that are not empty, by the line on which each ends."""
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=spaced)
    rows = {}
    with suppress(csv.Error):  # reported when the file is read
        for row in islice(filter(filled, islice(reader, skip_first, _SAMPLE_LINES)), SAMPLE_ROWS):
            rows[reader.line_num] = row
    return rows


def _fit(sample: dict[int, list[str]], separator: str) -> tuple[int, ...]:
    """How well a separator explains the rows: how many it splits, how many of those alike, and into how many cells."""
    widths = Counter(len(row) for row in sample.values() if len(row) > 1)
    if not widths or _is_one_column(sample):
        return (0, separator == ",")
    width, count = widths.most_common(1)[0]
    return widths.total(), count, width, -SEPARATORS.find(separator)


def _is_spaced(rows: list[list[str]]) -> bool:
    """Whether the header and the records alike put a space after the separator."""
    seconds = [row[1] for row in rows if len(row) > 1 and row[1]]
    return len(seconds) > 1 and all(cell.startswith(" ") for cell in [*rows[0][1:-1], *seconds])


def _is_one_column(sample: dict[int, list[str]]) -> bool:
    """Whether a lone first cell heads one column with "Smith, John" in it, and is not a title above a table."""
    if len(sample[min(sample)]) > 1:
        return False
    header_line = find_header(sample)
    below = [row for line, row in sample.items() if line >= header_line]
    split = sum(len(row) > 1 for row in below)
    is_prose = len(below[0]) <= 3 and all(cell.startswith(" ") for cell in below[0][1:])
    is_wide = len(below[0]) > 3 and not below[0][1].startswith(" ")
    return is_prose or not ((split == len(below) and (split > 1 or is_wide)) or split > len(sample) / 2)


def _read_regular(data: bytes, layout: Layout, name: str, lines_before: int) -> Rows | None:
    """Read at full speed, or return None if anything about the file needs a closer look."""
    head = "".join(islice(_lines(data), layout.header_line))
    if data.startswith(_ZLIB_MARKS) or "\ufffd" in head or head.count("\n") != layout.header_line:
        return None
    counts = count_punctuation(data, len(head.encode()), layout.separator)
    # Polars refuses a row with too many cells, so the total tells whether any has too few.
    if counts is None or counts.separators != (layout.width - 1) * (counts.rows - counts.empty_lines):
        return None
    check_cell_count(counts.rows * layout.width, name)
    if data.endswith(layout.separator.encode()):  # Polars overlooks an extra cell here
        data += b"\n"
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=layout.separator,
            skip_lines=layout.header_line,
            schema=_schema(layout),
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.height != counts.rows:
        return None
    if counts.quotes:
        frame = frame.select(pl.all().replace("", None))
    if any(column.count() for column in frame.get_columns()[len(layout.headers) :]):
        return None
    lines = pl.int_range(frame.height, eager=True) + (lines_before + layout.header_line + 1)
    if counts.is_wrapped:
        ends = pl.sum_horizontal(pl.col(wrapped_columns(frame)).str.count_matches(LINE_END)).cast(pl.Int64)
        lines += frame.select(ends.cum_sum() - ends).to_series()
        check_quotes(frame, lines, layout.width, layout.style, name)
    return Rows(frame, lines)


def _schema(layout: Layout) -> dict[str, type[pl.String]]:
    return {f"column_{position}": pl.String for position in range(layout.width)}


def _read_by_row(pieces: Iterable[bytes], layout: Layout, name: str, lines_before: int) -> Iterator[Rows]:
    lines = chain.from_iterable(map(_lines, _checked_pieces(pieces, layout, name, lines_before)))
    below = islice(lines, layout.header_line, None)
    numbered = _rows(below, layout.separator, layout.spaced, lines_before + layout.header_line, name)
    rows = ((line, _checked(row, line, layout, name)) for line, row in numbered)
    yield Rows(pl.DataFrame(schema=_schema(layout)), pl.Series(dtype=pl.Int64))
    while batch := list(islice(rows, max(1, _BATCH_CELLS // layout.width))):
        starts, cells = zip(*batch, strict=True)
        frame = pl.DataFrame(cells, schema=_schema(layout), orient="row").select(pl.all().replace("", None))
        check_quotes(frame, pl.Series(starts), layout.width, layout.style, name)
        yield Rows(frame, pl.Series(starts))


def _checked_pieces(pieces: Iterable[bytes], layout: Layout, name: str, lines_before: int) -> Iterator[bytes]:
    for piece in pieces:
        lines = decode(piece, name, lines_before).count("\n")
        check_cell_count(lines * layout.width, name)
        lines_before += lines
        yield piece


def _checked(row: list[str], line: int, layout: Layout, name: str) -> list[str]:
    if len(row) == layout.width and not any(row[len(layout.headers) :]):
        return row
    if not filled(row):
        return [""] * layout.width
    check_row_quotes(row, line, layout.width, layout.style, name)
    expected = len(layout.headers) if len(row) == layout.width else layout.width
    advice = (
        f"Put double quotes around a value that holds {layout.separator!r}."
        if len(row) > expected
        else "Add the missing cells, or remove the line if it is not a record."
    )
    raise InputError(f"{name}, line {line}: expected {expected} cells in the row but found {len(row)}. {advice}")


def _rows(lines: Iterable[str], separator: str, spaced: bool, skip: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of the lines that follow the first `skip` of a file, each with the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = skip + 1
    try:
        for row in reader:
            yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and line == skip + reader.line_num:
            cause = f"a value is longer than the limit of {MAX_VALUE_LENGTH:,} characters. Shorten it."
        else:
            cause = 'a quote is not closed at the end of its cell. Close it, and write a quote inside a value as "".'
        raise InputError(f"{name}, line {line}: {cause}") from error
