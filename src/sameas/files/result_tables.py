"""The CSV tables of a result: safe to open in a spreadsheet, and refused when they are read back cut short."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.manifest import Manifest
from sameas.files.spreadsheet_text import inert_table, original_ids

_COUNTED_AS = {  # the entries of run.json's outcome that add up to each table's rows
    "links.csv": ("matches", "review"),
    "unscreened.csv": ("rows_not_screened",),
    "changes.csv": ("new", "changed", "gone"),
}


def csv_writer(table: pl.DataFrame, **options: Any) -> Callable[[Path], None]:
    """A function that writes the table at a path. The `options` are those of Polars."""
    return lambda path: inert_table(table).write_csv(path, float_scientific=False, **options)


def read_csv(path: Path) -> pl.DataFrame:
    """A table that `csv_writer` wrote, as text. Polars gets bytes, since it may take a path for a URL or a pattern."""
    return original_ids(pl.read_csv(path.read_bytes(), infer_schema=False))


def check_whole(path: Path, rows: int, run: Manifest) -> None:
    """Refuse a table that has not the `rows` that run.json counts, or that ends inside one. Edited cells pass."""
    counts = [run["outcome"][entry] for entry in _COUNTED_AS.get(path.name, ()) if entry in run["outcome"]]
    if path.name == "clusters.csv":
        counts = [run["inputs"][0]["records"]]
    if counts and rows != sum(counts):
        fault = f"has {rows:,} rows, and the run wrote {sum(counts):,}"
    elif not _ends_a_line(path):
        fault = "ends in the middle of a line"
    else:
        return
    raise InputError(
        f"{path.parent} does not hold a whole result: {path.name} {fault}, so it was cut short or altered. "
        "Put back the file as it was written, or move it away and run the job again."
    )


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(-1, os.SEEK_END)
        return stream.read() in b"\r\n"
