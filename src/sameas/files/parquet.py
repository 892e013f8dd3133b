"""Parquet files, and the folders of them that Spark and Hive write."""

import hashlib
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from sameas.errors import InputError
from sameas.files.limits import check_cell_count, check_columns
from sameas.files.typed import as_text

PARQUET = b"PAR1"
_MISSING_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(data: bytes, name: str) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(data)
        check_columns(schema := scan.collect_schema(), name)
        check_cell_count(scan.select(pl.len()).collect().item() * len(schema), name)
        frame = scan.collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name} cannot be read as Parquet: {cause}. Copy or export it again.") from error
    return as_text(frame, name)


def read_parquet_folder(folder: Path, name: str) -> tuple[pl.DataFrame, str]:
    """The parts in the order of their paths, and a SHA-256 of those paths and the parts' own hashes."""
    if (folder / "_delta_log").exists():
        raise InputError(f"{name} is a Delta table, whose files include deleted rows. Export it as plain Parquet.")
    frames: list[pl.DataFrame] = []
    digest = hashlib.sha256()
    for part in _parts(folder):
        data, place = part.read_bytes(), part.relative_to(folder)
        digest.update(f"{hashlib.sha256(data).hexdigest()}  {place.as_posix()}\n".encode(errors="replace"))
        frame = _with_partitions(read_parquet(data, str(part)), place)
        if frames and dict(frame.schema) != dict(frames[0].schema):
            raise InputError(f"{part} has other columns than the files before it. Keep one table in a folder.")
        frames.append(frame)
    if not frames:
        raise InputError(f"{name} is a folder with no .parquet files. Name the file to read.")
    return pl.concat(frames, how="diagonal"), digest.hexdigest()


def _parts(folder: Path) -> list[Path]:
    """Walk by hand, because `rglob` passes over a subfolder that it may not read."""
    parts = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "_")) and "=" not in entry.name:
            continue
        if entry.is_dir():
            parts += _parts(entry)
        elif entry.suffix.lower() in (".parquet", ".parq", ".pq"):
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
