"""Finding the header of a text file or a sheet, and naming the columns."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from sameas.errors import InputError
from sameas.files.limits import check_columns

SAMPLE_ROWS = 100  # enough for any title block, and for the table below it to be the majority


def filled(row: Sequence[str]) -> list[int]:
    """The positions of the cells that hold more than spaces."""
    return [position for position, cell in enumerate(row) if cell.strip()]


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the header among a table's first rows, of which at least one is not empty.

    Rows above it are a title. When in doubt the first row is the header: a row that then does not fit is reported,
    whereas a record taken for the header would be lost.
    """
    used = {index: cells for index, row in enumerate(rows) if (cells := filled(row))}
    first = next(iter(used))
    width = max(map(len, used.values()))
    # Spanning the table, not filling it: the row labels that pandas writes have no name.
    wide = (index for index, cells in used.items() if len(cells) > width / 2 or (width, cells) == (2, [1]))
    candidate = next(wide)
    if all(len(cells) == 1 for index, cells in used.items() if index < candidate):
        return candidate
    is_words = all(any(map(str.isalpha, rows[candidate][position])) for position in used[candidate])
    return candidate if is_words else first


def check_single_header(frame: pl.DataFrame, headers: Sequence[str], name: str) -> None:
    """Refuse a header that comes again among the records, as it does when files are joined end to end."""
    named = filled(headers)
    if len(named) < 2:
        return
    rows = (frame.to_series(named[-1]) == headers[named[-1]]).arg_true()
    for position in named[:-1]:
        rows = rows.filter(frame.to_series(position).gather(rows).str.strip_chars('\ufeff"') == headers[position])
    if len(rows):
        raise InputError(f"{name}, record {rows[0] + 1}: the header row is repeated here. Remove the repeat.")


def name_columns(frame: pl.DataFrame, headers: Sequence[str], name: str) -> pl.DataFrame:
    """Give the columns their trimmed headers. One with no header is dropped if empty, else named by its position."""
    check_columns(headers, name)
    columns = [
        column.alias(header.strip() or f"column_{position}")
        for position, (column, header) in enumerate(zip(frame, headers, strict=True), 1)
        if header.strip() or column.count()
    ]
    for header, count in Counter(column.name for column in columns).items():
        if count > 1:
            raise InputError(f"{name} has {count} columns named {header[:80]!r}. Give each column its own name.")
    return pl.DataFrame(columns)
