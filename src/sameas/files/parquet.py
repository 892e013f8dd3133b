"""Parquet files, and the folders of them that Spark and Hive write."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from sameas.errors import InputError, cause_of
from sameas.files.header import Frames, Unnamed, name_batches
from sameas.files.limits import check_cell_count, check_columns
from sameas.files.typed import as_text, lazy_text

PARQUET = b"PAR1"
SUFFIXES = (".parquet", ".parq", ".pq")
_MISSING_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(data: bytes, name: str) -> pl.DataFrame:
    with _reading(name):
        scan = pl.scan_parquet(data)
        check_columns(schema := scan.collect_schema(), name)
        check_cell_count(scan.select(pl.len()).collect().item() * len(schema), name)
        frame = scan.collect()
    return as_text(frame, name)


def parquet_batches(path: Path, name: str) -> Frames:
    def read() -> Iterator[Unnamed]:
        with path.open("rb") as stored, _reading(name):
            yield from lazy_text(pl.scan_parquet(stored), name)

    return name_batches(read, name)


def read_parquet_folder(folder: Path, name: str, *, whole: bool) -> Iterator[pl.DataFrame]:
    """The files in the order of their paths, each `whole` or in batches."""
    if (folder / "_delta_log").exists():
        raise InputError(f"{name} is a Delta table, whose files include deleted rows. Export it as plain Parquet.")
    schema = None
    for part in _parts(folder):
        for frame in [read_parquet(part.read_bytes(), str(part))] if whole else parquet_batches(part, str(part))():
            frame = _with_partitions(frame, part.relative_to(folder))
            schema = schema or frame.schema
            if dict(frame.schema) != dict(schema):
                raise other_columns(str(part))
            yield frame[schema.names()]
    if schema is None:
        raise InputError(f"{name} is a folder with no .parquet files. Name the file to read.")


def other_columns(part: str) -> InputError:
    return InputError(f"{part} has other columns than the files before it. Keep one table in a folder.")


def stored_sha256(path: Path) -> str:
    """The SHA-256 of a file, or of the paths of a folder's Parquet files and their own hashes."""
    if path.is_dir():
        lines = (f"{stored_sha256(part)}  {part.relative_to(path).as_posix()}\n" for part in _parts(path))
        return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
    with path.open("rb") as stored:
        return hashlib.file_digest(stored, "sha256").hexdigest()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {cause_of(error)}. Copy or export it again.") from error


def _parts(folder: Path) -> list[Path]:
    """Walk by hand, because `rglob` passes over a subfolder that it may not read."""
    parts = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "_")) and "=" not in entry.name:
            continue
        if entry.is_dir():
            parts += _parts(entry)
        elif entry.suffix.lower() in SUFFIXES:
            parts.append(entry)
    return parts


def _with_partitions(frame: pl.DataFrame, place: Path) -> pl.DataFrame:
    """Add the columns that are stored as folder names, such as `country=FI`."""
    for level in place.parent.parts:
        key, equals, value = map(unquote, level.partition("="))
        if equals and key not in frame.columns:
            frame = frame.with_columns(
                pl.lit(None if value in ("", _MISSING_PARTITION) else value, pl.String).alias(key)
            )
    return frame
