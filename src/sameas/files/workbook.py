"""Spreadsheet workbooks."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from sameas.errors import InputError, cause_of
from sameas.files.footer import Footer
from sameas.files.header import SAMPLE_ROWS, Rows, check_single_header, empty_table, find_header, name_columns
from sameas.files.headless import check_is_header
from sameas.files.limits import MAX_SHEET_CELLS, check_columns
from sameas.files.packing import ZIP, unpacking
from sameas.files.sheets import choose_sheet, widest_sheet

_TIMESTAMP = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$"
_DAY_ZERO = "1899-12-31 "  # the date of a cell that holds only a time


def read_workbook(data: bytes, name: str, *, literal: bool = False) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Read the one sheet that holds a table, and say what was set aside."""
    if data.startswith(ZIP):
        _check_extent(data, name)
    try:
        book = fastexcel.read_excel(data)
        sheets = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in book.sheet_names]
        sheet, notes = (widest_sheet(sheets), ()) if literal else choose_sheet(sheets, name)
        frame = _cells(book, sheet, name) if sheet else pl.DataFrame()
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{name} cannot be read as a workbook: {cause_of(error)}. Save it again, with no password."
        ) from error
    is_used = frame.select(pl.all().str.contains(r"\S")).max_horizontal() if frame.width else pl.Series([False])
    if not len(used := is_used.arg_true().head(SAMPLE_ROWS)):
        raise empty_table(name)
    rows = dict(zip(used, frame[used].fill_null("").rows(), strict=True))
    index = find_header(rows)
    check_is_header(rows[index], [row for line, row in rows.items() if line > index], name)
    below = Rows(frame[index + 1 :], pl.int_range(index + 2, frame.height + 1, eager=True))
    footer = Footer(rows[index], name, "row", literal=literal)
    records = pl.concat(footer.without([below]))
    check_single_header(records, rows[index], name)
    return name_columns(records, rows[index], name), notes + footer.notes


def _check_extent(data: bytes, name: str) -> None:
    """Refuse a stray value far from the table: loading the rectangle that holds both would end the process."""
    with unpacking(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as stream:
                stated = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', stream.read(4096))
            if stated and _area(stated[1], int(stated[2])) <= MAX_SHEET_CELLS:
                continue
            column, row = b"A", 1  # formatting alone widens the stated range, so look at the cells that hold something
            for cell in re.finditer(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', archive.read(member)):
                column = max(column, cell[1], key=lambda letters: (len(letters), letters))
                row = max(row, int(cell[2]))
            if _area(column, row) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has values as far as column {column.decode()} and row {row:,}, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete what lies outside the table, or save it as CSV."
                )


def _area(column: bytes, row: int) -> int:
    return row * sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(column)))


def _cells(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet, name: str) -> pl.DataFrame:
    """The sheet as text, with date cells as ISO dates. Text that only looks like a timestamp stays as it is."""
    check_columns(range(sheet.width), name)
    frame = pl.DataFrame(sheet).select(pl.all().replace("", None))
    stamped = [position for position, column in enumerate(frame) if column.str.contains(_TIMESTAMP).any()]
    if stamped:
        typed = pl.DataFrame(book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="datetime"))
        for position in stamped:
            cell = pl.nth(position)
            is_date = cell.str.contains(_TIMESTAMP) & typed.to_series(position).is_not_null()
            date = pl.when(cell.str.starts_with(_DAY_ZERO)).then(cell.str.slice(11)).otherwise(cell.str.head(10))
            frame = frame.with_columns(pl.when(is_date).then(date).otherwise(cell))
    return frame
