"""What every format is read into: one row a party."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.limits import check_cells

_FIELDS = (
    "names",
    "weak_names",
    "birth_dates",
    "birth_places",
    "countries",
    "sex",
    "identifiers",
    "addresses",
    "programmes",
)
PARTIES = pl.Schema({"id": pl.String(), "kind": pl.String()} | dict.fromkeys(_FIELDS, pl.List(pl.String)))
DOWNLOAD_AGAIN = "Download the list again, and give it as it was published."

_WORD = r"\b\p{L}\p{Ll}{2,}\b"
_NUMBER = r"((?:\b[A-Z]{1,2} )?[^\s(]*\d[^(,;]*)"
_NOT_STATED = ["", "na"]  # the UN writes "na", and so do the lists that copy it


@dataclass(frozen=True)
class WatchList:
    """A published watch list, in the one form that every format is read into."""

    parties: pl.DataFrame
    """One row a party, in file order, with the schema `PARTIES`. Every party has at least one of `names`."""
    name: str
    """The path as given, or the label of a table in memory."""
    format: str
    sha256: str | None
    """Of the file as stored, or of the hashes of several files. None for a table in memory."""
    paths: tuple[Path, ...]
    """Every file that was read."""
    notes: tuple[str, ...]
    """Warnings for the summary."""
    edition: date | None = None
    """The day on which it was made, if it says."""
    hashes: tuple[str, ...] = ()
    """The SHA-256 of each of `paths`, where there are several."""


class Statements(NamedTuple):
    """What a list says, in any number of rows a party."""

    format: str
    frames: Sequence[pl.DataFrame]
    """Each has `id` and any other columns of `PARTIES`, as text or lists of text."""
    notes: Sequence[str] = ()
    edition: date | None = None


def as_watch_list(statements: Statements, name: str, sha256: str | None, paths: Sequence[Path]) -> WatchList:
    """Gather each party's values, in the order in which they were stated."""
    reference = pl.col("id").str.strip_chars().str.replace(r"^(\d+)\.0$", "${1}").replace("", None)
    frames = [frame.with_columns(reference) for frame in statements.frames]
    stated = pl.concat([frame.select("id", "kind") for frame in frames if "kind" in frame.columns])
    if missing := stated["id"].null_count():
        raise InputError(f"{name} has entries with no reference number ({missing:,} in all). {DOWNLOAD_AGAIN}")
    gathered = stated.lazy().group_by("id", maintain_order=True).agg(pl.col("kind").drop_nulls().first())
    for field in _FIELDS:
        gathered = gathered.join(_values(frames, field), on="id", how="left", maintain_order="left")
    names, weak = pl.col("names"), pl.col("weak_names")
    parties = (
        gathered.with_columns(pl.col(_FIELDS).fill_null([]))
        .with_columns(pl.when(names.list.len() > 0).then(names).otherwise(weak.list.head(1)))
        .with_columns(weak.list.set_difference(names))
        .collect()
    )
    notes = list(statements.notes)
    if len(nameless := parties.filter(names.list.len() == 0)["id"]):
        notes.append(f"{name}: entries with no name cannot be screened: {len(nameless):,}, such as {nameless[0][:80]}.")
        parties = parties.filter(names.list.len() > 0)
    check_not_empty(parties, name)
    check_cells(parties, name)
    return WatchList(parties, name, statements.format, sha256, tuple(paths), tuple(notes), statements.edition)


def check_not_empty(parties: pl.DataFrame, name: str) -> None:
    if parties.is_empty():
        raise InputError(f"{name} lists no parties, so screening against it would prove nothing. {DOWNLOAD_AGAIN}")


def from_records(records: Sequence[Mapping[str, Any]]) -> list[pl.DataFrame]:
    """Frames of statements, from a dictionary for each party. Flat columns are much quicker to build than lists."""
    frames = [pl.DataFrame({key: _texts([record[key] for record in records]) for key in ("id", "kind")})]
    for field in _FIELDS:
        ids = [record["id"] for record in records for _ in record[field]]
        values = [value for record in records for value in record[field]]
        frames.append(pl.DataFrame({"id": _texts(ids), field: _texts(values)}))
    return frames


def joined(*parts: pl.Expr, separator: str = ", ") -> pl.Expr:
    """The parts that are there, or null."""
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)


def keyword(cell: pl.Expr) -> pl.Expr:
    """A cell that names a kind of thing, as its letters in lower case."""
    return cell.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\P{L}", "")


def skipped(schemas: Counter[str], name: str) -> list[str]:
    """A note on the entities that are not parties, if there are any."""
    kinds = ", ".join(f"{schema[:40]} {count:,}" for schema, count in schemas.most_common(8))
    return [f"{name}: entities that are not parties were skipped: {schemas.total():,} ({kinds})."] if schemas else []


def _texts(values: Sequence[str | None]) -> pl.Series:
    return pl.Series(values, dtype=pl.String)


def _values(frames: Sequence[pl.DataFrame], field: str) -> pl.LazyFrame:
    parts = [pl.LazyFrame(schema={"id": pl.String, field: pl.String})]
    for frame in frames:
        if field in frame.columns:
            part = frame.lazy().select("id", field)
            parts.append(part.explode(field) if frame.schema[field] == pl.List else part)
    value = pl.col(field).str.strip_chars()
    if field == "identifiers":  # "French passport number 05AT5 (expired)"
        value = pl.coalesce(
            pl.when(value.str.contains(_WORD)).then(value.str.extract(_NUMBER)), value
        ).str.strip_chars()
    # "Na" is also a name, and the code of Namibia.
    blank = _NOT_STATED if field in ("birth_places", "sex", "identifiers", "addresses") else [""]
    values = pl.concat(parts).with_columns(value).filter(~pl.col(field).is_in(blank))
    return values.unique(maintain_order=True).group_by("id").agg(field)
