"""How large an input may be. Each limit is far above real use, and is there to turn a stall into a message."""

from collections.abc import Sized

import polars as pl

from sameas.errors import InputError

MAX_COLUMNS = 2_000  # the widest registers have a few hundred
MAX_VALUE_LENGTH = 100_000  # characters: three times what a spreadsheet cell holds, and under the csv module's limit
MAX_VALUES_IN_CELL = 10_000  # the most aliased parties have a few hundred names
MAX_NESTING = 16  # lists, objects or XML elements inside one another
MAX_LINE_BYTES = 256 << 20  # of a file read in batches: more than the most columns of the longest values
MAX_SHEET_CELLS = 100_000_000  # a sheet is loaded as a full rectangle, at about 32 bytes a cell
MAX_CELLS = 1_000_000_000  # rows times columns. At 16 bytes a cell, the same as the limit on unpacked size

# Tables compress 3 to 30 times. The ratio refuses a small file that would fill the memory, before it has done so.
MAX_UNPACKED_BYTES = 16 << 30
MAX_UNPACKED_RATIO = 200
ALWAYS_UNPACKED_BYTES = 256 << 20


def unpacked_allowance(packed: int) -> int:
    """The number of bytes that a compressed file of this size may unpack to."""
    return min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, packed * MAX_UNPACKED_RATIO))


def check_unpacked(unpacked: int, packed: int, name: str) -> None:
    if unpacked > (allowance := unpacked_allowance(packed)):
        raise InputError(
            f"{name} unpacks to more than {allowance >> 20:,} MiB, the limit for a compressed file of its size. "
            "If it really is that large, give it as an uncompressed CSV file."
        )


def check_columns(columns: Sized, name: str) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(
            f"{name} has {len(columns):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that describe the records."
        )


def check_nesting(depth: int, name: str) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"{name} has lists or objects nested more than {MAX_NESTING} deep. Flatten them.")


def check_cell_count(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{name} holds {cells:,} cells, and the limit is {MAX_CELLS:,}. Split it into parts.")


def check_cells(frame: pl.DataFrame, name: str, rows_before: int = 0) -> None:
    """Refuse an overlong value or list, in a frame of text and lists of text."""
    for column in frame:
        if column.dtype == pl.List:
            _check(column.list.len(), MAX_VALUES_IN_CELL, "a list", "values", name, rows_before)
            lengths = column.list.eval(pl.element().str.len_chars()).list.max()
        elif (column.str.len_bytes() > MAX_VALUE_LENGTH).any():  # bytes are known without reading the text
            lengths = column.str.len_chars()
        else:
            continue
        _check(lengths, MAX_VALUE_LENGTH, "a value", "characters", name, rows_before)


def _check(sizes: pl.Series, limit: int, thing: str, unit: str, name: str, rows_before: int) -> None:
    if len(rows := (sizes > limit).arg_true()):
        raise InputError(
            f"{name}, record {rows_before + rows[0] + 1}: column {sizes.name!r} holds {thing} of "
            f"{sizes[rows[0]]:,} {unit}, and the limit is {limit:,}. Shorten it, or remove the column."
        )
