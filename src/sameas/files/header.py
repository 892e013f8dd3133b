"""Finding the header of a text file or a sheet, and naming the columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.limits import check_columns

SAMPLE_ROWS = 100  # enough for any title block, and for the table below it to be the majority

type Frames = Callable[[], Iterator[pl.DataFrame]]
"""Each call reads a table from its start, as frames with the same columns."""


class Unnamed(NamedTuple):
    """Rows of text, and the headers that their columns have not yet been given."""

    frame: pl.DataFrame
    headers: Sequence[str]


class Rows(NamedTuple):
    """Rows of a text file or a sheet, and the line on which each starts."""

    frame: pl.DataFrame
    lines: pl.Series


def filled(row: Sequence[str]) -> list[int]:
    """The positions of the cells that hold more than spaces."""
    return [position for position, cell in enumerate(row) if cell.strip()]


def empty_table(name: str) -> InputError:
    return InputError(f"{name} is empty. A table needs a header row, and then a row for each record.")


def find_header(rows: Mapping[int, Sequence[str]]) -> int:
    """The line of the header, given a table's first rows that are not empty, by line.

    Rows above it are a title. When in doubt the first row is the header: a row that then does not fit is reported,
    whereas a record taken for the header would be lost.
    """
    used = {line: filled(row) for line, row in rows.items()}
    width = max(map(len, used.values()))
    first = candidate = next(iter(used))
    for candidate, following in zip_longest(used, list(used)[1:]):
        cells = used[candidate]
        spans_table = len(cells) > width / 2 or (width, cells) == (2, [1])  # pandas gives its row labels no header
        stands_apart = following is not None and following > candidate + 1 and cells[-1] < used[following][-1]
        if spans_table and not stands_apart:
            break
    if len(used[candidate]) > width / 2 and all(len(cells) == 1 for line, cells in used.items() if line < candidate):
        return candidate
    is_words = all(any(map(str.isalpha, rows[candidate][position])) for position in used[candidate])
    return candidate if is_words else first


def check_single_header(frame: pl.DataFrame, headers: Sequence[str], name: str, rows_before: int = 0) -> None:
    """Refuse a header that comes again among the records, as it does when files are joined end to end."""
    named = filled(headers)
    if len(named) < 2:
        return
    rows = (frame.to_series(named[-1]) == headers[named[-1]]).arg_true()
    for position in named[:-1]:
        rows = rows.filter(frame.to_series(position).gather(rows).str.strip_chars('\ufeff"') == headers[position])
    if len(rows):
        record = rows_before + rows[0] + 1
        raise InputError(f"{name}, record {record}: the header row is repeated here. Remove the repeat.")


def name_columns(frame: pl.DataFrame, headers: Sequence[str], name: str) -> pl.DataFrame:
    """Give the columns their trimmed headers. One with no header is dropped if empty, else named by its position."""
    check_columns(headers, name)
    columns = [
        column.alias(header or f"column_{position}")
        for position, (column, header) in enumerate(zip(frame, map(_trimmed, headers), strict=True), 1)
        if header or column.count()
    ]
    for header, count in Counter(column.name for column in columns).items():
        if count > 1:
            raise InputError(f"{name} has {count} columns named {header[:80]!r}. Give each column its own name.")
    return pl.DataFrame(columns)


def name_batches(read: Callable[[], Iterator[Unnamed]], name: str) -> Frames:
    """`name_columns` for a table in parts. It reads ahead to see whether the columns with no header are empty."""
    names: list[str] = []
    for frame, headers in read():
        names = [
            header or (f"column_{position}" if column.count() else "")
            for position, (column, header) in enumerate(zip(frame, names or map(_trimmed, headers), strict=True), 1)
        ]
        if all(names):
            break
    return lambda: (name_columns(frame, names, name) for frame, _ in read())


def _trimmed(header: str) -> str:
    """Polars would take `*` or `^...$` for a pattern, so those count as no header."""
    return re.sub(r"(?s)\A(\*|\^.*\$)\Z", "", header.strip())
