"""Spreadsheet workbooks, and the choice of the sheet with the table, so that no other goes unread in silence."""

import io
import re
import zipfile
from collections.abc import Sequence

import fastexcel
import polars as pl

from sameas.errors import InputError, cause_of
from sameas.files.footer import Footer
from sameas.files.header import SAMPLE_ROWS, Rows, check_single_header, empty_table, find_header, name_columns
from sameas.files.headless import check_is_header
from sameas.files.limits import MAX_SHEET_CELLS, check_columns
from sameas.files.packing import ZIP, unpacking

_TIMESTAMP = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$"
_DAY_ZERO = "1899-12-31 "  # the date of a cell that holds only a time
_NOTE_ROWS = 50  # a page. Anything longer is data
_NOTE_TITLE = r"(?i)\W*(read\W?me|notes?|info(rmation)?|about|cover|help|instructions|legend|metadata|disclaimer)\W*"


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


def choose_sheet(
    sheets: Sequence[fastexcel.ExcelSheet], name: str
) -> tuple[fastexcel.ExcelSheet | None, tuple[str, ...]]:
    """The one sheet in use that is not plainly a note, if any is in use, and a warning for each note."""
    used = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in used if not _is_note(sheet)] or used
    if len(tables) > 1:
        titles = ", ".join(repr(sheet.name) + " (hidden)" * (sheet.visible != "visible") for sheet in tables[:5])
        raise InputError(
            f"{name} has {len(tables)} sheets in use ({titles}), and any of them may hold records. "
            "Put all the records on one sheet, and delete the others."
        )
    if tables and tables[0].visible != "visible":
        raise InputError(f"{name} has its only table on the hidden sheet {tables[0].name!r}. Unhide it.")
    notes = tuple(
        f"{name}: sheet {number}, named {sheet.name!r}, was taken for a note and was not read."
        for number, sheet in enumerate(sheets, 1)
        if sheet.height and sheet is not tables[0]
    )
    return next(iter(tables), None), notes


def widest_sheet(sheets: Sequence[fastexcel.ExcelSheet]) -> fastexcel.ExcelSheet | None:
    """The sheet with the most columns, of those that are visible and in use.

    Up to version 0.3.0, a workbook was read from this one or refused.
    """
    used = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
    return max(used, key=lambda sheet: sheet.width, default=None)


def _is_note(sheet: fastexcel.ExcelSheet) -> bool:
    """A page of one column that has only sentences, or is called a note and has more of other lines than of names."""
    if sheet.width > 1 or sheet.height > _NOTE_ROWS:
        return False
    lines = [line.strip() for line in pl.DataFrame(sheet).to_series().drop_nulls() if line.strip()]
    below = [line for line in lines if not re.fullmatch(_NOTE_TITLE, line)]
    if all(map(_is_sentence, below)):
        return True
    is_titled = re.fullmatch(_NOTE_TITLE, sheet.name) or re.fullmatch(_NOTE_TITLE, lines[0])
    return bool(is_titled) and 2 * sum(map(_may_be_name, below)) < len(below)


def _is_sentence(line: str) -> bool:
    """Words in lower case that end in a stop or state a year, with no two capitalised ones in a row."""
    shape = "".join("l" if word.islower() else "U" for word in re.findall(r"[^\W\d_]+", line))
    is_ended = shape.count("l") >= 2 and line.endswith((".", "!", "?"))
    return "UU" not in shape and shape.startswith("Ul") and (is_ended or bool(re.search(r"\b(19|20)\d\d\b", line)))


def _may_be_name(line: str) -> bool:
    """Unless it is a sentence, has a colon, or has both capitals and a word in lower case too long for a particle."""
    is_prose = not line.islower() and any(word.islower() for word in re.findall(r"[^\W\d_]{4,}", line))
    return not (is_prose or ":" in line or _is_sentence(line))
