"""What an evaluation needs of a result, whether it is in memory or saved."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from sameas.errors import InputError
from sameas.evaluate.columns import read_columns, read_links
from sameas.fields.ids import text_ids
from sameas.files.folder import recover
from sameas.files.manifest import MANIFEST
from sameas.files.result_tables import check_whole


class Outcome(Protocol):
    """A `Result` is one."""

    @property
    def links(self) -> pl.DataFrame: ...
    @property
    def clusters(self) -> pl.DataFrame | None: ...
    @property
    def run(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class _Saved:
    links: pl.DataFrame
    clusters: pl.DataFrame | None
    run: dict[str, Any]


def read_outcome(result: Outcome | str | os.PathLike[str]) -> Outcome:
    """A result with its ids as text, or the one that was saved in a folder."""
    if not isinstance(result, str | os.PathLike):
        if not all(hasattr(result, part) for part in ("links", "clusters", "run")):
            raise InputError(f"result is a {type(result).__name__}, but must be a Result or the path of its folder.")
        if not isinstance(result.links, pl.DataFrame):
            return result
        return _Saved(
            text_ids(result.links), None if result.clusters is None else text_ids(result.clusters), result.run
        )
    folder = Path(result)
    recover(folder)
    try:
        run = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} has no readable {MANIFEST}. Give the --out folder of a link or dedupe.") from error
    match run:
        case {"program": "sameas", "job": "link", "inputs": [{"records": int()}, {"records": int()}], "outcome": {}}:
            return _Saved(_whole_links(folder, run), None, run)
        case {"program": "sameas", "job": "dedupe", "inputs": [{"records": int()}], "outcome": {}}:
            clusters, _ = read_columns(folder / "clusters.csv", "clusters")
            check_whole(folder / "clusters.csv", clusters.height, run)
            return _Saved(_whole_links(folder, run), clusters, run)
    raise InputError(f"{folder} does not hold the result of a link or dedupe. Give the --out folder of one.")


def _whole_links(folder: Path, run: dict[str, Any]) -> pl.DataFrame:
    links = read_links(folder / "links.csv", dedupe=run["job"] == "dedupe")
    check_whole(folder / "links.csv", links.height, run)
    return links
