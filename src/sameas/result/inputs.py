"""The inputs of a result, read again when their values are needed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.tables import Source, Table, read_table
from sameas.runtime.threads import each

_LITERAL_READERS = ("0.1.0", "0.2.0", "0.3.0")  # the releases that took a footer for a record
_ADVICE = "Name the file that was used with --input, or with inputs= of load_result, or run the job again."


def lasting_path(table: Table) -> str | None:
    """Where the table can be read again. None for one that came from memory or through a pipe."""
    return str(Path(table.name).resolve()) if table.sha256 and _can_reread(table.name) else None


def kept_file(position: int) -> str:
    return f"input_{position + 1}.parquet"


def read_again(run: dict[str, Any], sources: Sequence[Source | None], encoding: str | None) -> list[Table]:
    """The tables as a run read them, each from its source if it has one, and else from where it was."""
    literal = run["versions"]["sameas"] in _LITERAL_READERS

    def read(task: tuple[dict[str, Any], Source | None]) -> Table:
        before, source = task
        if source is None:
            if before["sha256"] is None:
                raise InputError(f"the table {before['name']!r} was in memory, and was not kept. Give it as inputs=.")
            source = before.get("path") or before["name"]
            if not _can_reread(source):
                raise InputError(f"the input {source} is no longer there. {_ADVICE}")
        table = read_table(source, label=before["name"], encoding=before.get("encoding") or encoding, literal=literal)
        hashes = {table.sha256, before["sha256"]} - {None}
        if len(hashes) > 1 or table.frame.height != before["rows"]:
            raise InputError(f"{table.name} differs from {before['name']} as it was when the job ran. {_ADVICE}")
        return table

    return each(read, zip(run["inputs"], sources, strict=True))


def frames_to_keep(tables: Sequence[Table]) -> tuple[pl.DataFrame | None, ...]:
    return tuple(None if lasting_path(table) else table.frame for table in tables)


def _can_reread(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113  those of Path raise without the rights
