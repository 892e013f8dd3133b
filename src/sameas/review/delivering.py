"""Where a joined or merged table may be written."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.folder import add_to_folder, check_destination
from sameas.review.writing import table_writer, write_file


def check_target(path: Path, spared: Iterable[Path], folder: Path | None, run: dict[str, Any], overwrite: bool) -> None:
    """No input, file of the run or edited table of the result is ever replaced, and any other file only if asked."""
    table_writer(path)
    inputs = [one for one in (*spared, *(Path(table["name"]) for table in run["inputs"])) if os.path.lexists(one)]
    places = [place for place in (path, path.parent) if place.exists()]  # an input may be a folder of Parquet files
    if any(one.exists() and one.samefile(place) for one in inputs for place in places):
        raise InputError(f"writing {path} would change an input. Choose another name.")
    if folder and _is_inside(path, folder):
        check_destination(folder, [path.name], adding=True)
        if os.path.lexists(path) and path.name not in run.get("tables", ()):
            raise InputError(f"{path} exists, and is not a joined or merged table of this result. Choose another name.")
    elif os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or give --overwrite.")


def deliver(table: pl.DataFrame, path: Path, folder: Path | None, run: dict[str, Any]) -> None:
    """A table inside the result's folder becomes part of the result, so that it does not outlast it."""
    write = partial(table_writer(path), table)
    if folder and _is_inside(path, folder):
        add_to_folder(folder, {path.name: write}, {"tables": sorted({*run.get("tables", ()), path.name})})
    else:
        write_file(path, write)


def _is_inside(path: Path, folder: Path | None) -> bool:
    return folder is not None and path.parent.resolve() == folder.resolve()
