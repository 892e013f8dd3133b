"""One table as a file: private, whole or not at all, and with its text kept as text."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl
lazy import xlsxwriter  # type: ignore[import-untyped]

from sameas.errors import InputError
from sameas.files.private import make_work_folder, seal
from sameas.files.spreadsheet_text import inert, inert_table

MOST_ROWS, MOST_CHARACTERS = 1_048_575, 32_767  # of a sheet below its header, and of a cell in UTF-16
Writer = Callable[[Path], object]


def table_writer(path: Path) -> Callable[[pl.DataFrame, Path], None]:
    """By the suffix."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path} does not say which format to write. End its name in .csv, .parquet or .xlsx.")
    return writers[path.suffix.lower()]


def write_file(path: Path, write: Writer) -> None:
    """The file is made in a work folder beside its place, and then moved there."""
    try:
        make_work_folder(work := path.parent.absolute() / f".sameas-{uuid4().hex}")
        try:
            write(work / "file")
            seal(work / "file")
            (work / "file").replace(path)
        finally:
            shutil.rmtree(work)
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be written: {cause}. Put that right, or choose another name.") from error


@contextmanager
def new_sheet(path: Path, title: str) -> Iterator[tuple[Any, Any]]:
    """A workbook and its one sheet. No temporary file is made, since it would hold personal data."""
    with path.open("wb") as stream:
        book = xlsxwriter.Workbook(stream, {"in_memory": True, "use_zip64": True})
        yield book, book.add_worksheet(title)
        book.close()


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>"):  # XlsxWriter would copy it into the file as markup
        styles = [style] if style else []
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *styles)
    else:
        sheet.write_string(row, column, text, style)


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.List(pl.String)).list.join(" | "))


def _write_parquet(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as stream:
        table.write_parquet(stream, compression="snappy")


def _write_csv(table: pl.DataFrame, path: Path) -> None:
    header = pl.DataFrame([table.columns], orient="row").select(inert(pl.all()))
    with path.open("wb") as stream:
        header.write_csv(stream, include_header=False, include_bom=True)
        inert_table(_flat(table)).write_csv(stream, include_header=False, float_scientific=False)


def _write_xlsx(table: pl.DataFrame, path: Path) -> None:
    advice = "Write it as .csv or .parquet."
    if table.height > MOST_ROWS:
        raise InputError(f"the table has {table.height:,} rows, and a sheet holds {MOST_ROWS:,}. {advice}")
    table = _flat(table)
    for column in table.select(pl.col(pl.String)):
        lengths = column.str.len_chars() + column.str.count_matches(r"[\U00010000-\U0010FFFF]")
        if (lengths > MOST_CHARACTERS).any():
            raise InputError(
                f"{column.name!r} has a value longer than a cell's {MOST_CHARACTERS:,} characters. {advice}"
            )
    with new_sheet(path, "Records") as (book, sheet):
        write_header(sheet, table.columns, table.height, book.add_format({"bold": True}))
        sheet.set_column(0, table.width - 1, 18)
        sheet.freeze_panes(1, 0)
        for position, column in enumerate(table):
            write = write_text if column.dtype == pl.String else type(sheet).write_number
            for row, value in enumerate(column.to_list(), 1):
                if value is not None:
                    write(sheet, row, position, value)


def write_header(sheet: Any, names: Sequence[str], rows: int, style: Any) -> None:
    for position, name in enumerate(names):
        write_text(sheet, 0, position, name, style)
    sheet.autofilter(0, 0, rows, len(names) - 1)
