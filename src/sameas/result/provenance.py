"""What a run rested on besides its tables, as run.json records it under `used`."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from sameas.files.manifest import checksum
from sameas.labels.store import is_store, read_history
from sameas.model.saved import Model

type Entry = dict[str, Any] | None


def describe_model(model: Model | None, given: object) -> Entry:
    """The hash is of its content, so it is the same in memory and in any folder."""
    if model is None:
        return None
    digest = hashlib.sha256(json.dumps(model.parameters, sort_keys=True).encode())
    digest.update(model.counts.write_csv().encode())
    return {"path": _path(given), "sha256": digest.hexdigest()}


def describe_earlier(run: dict[str, Any] | None, given: object) -> Entry:
    if run is None:
        return None
    hashes = [one["sha256"] for one in run["inputs"]]
    return {"path": _path(given), "time": run.get("time"), "version": run["versions"]["sameas"], "inputs": hashes}


def describe_store(store: Path | None, history: pl.DataFrame) -> Entry:
    """A store only grows, so the number of its decisions says which were known, and the hash that they are the same."""
    if store is None:
        return None
    digest = hashlib.sha256(history.write_csv().encode()).hexdigest()
    return {"path": _path(store), "decisions": history.height, "sha256": digest}


def describe_labels(labels: object) -> Entry:
    """A store, another file, or a table in memory, of which nothing lasting is known."""
    if labels is None:
        return None
    if (path := _path(labels)) and is_store(Path(path)):
        return describe_store(Path(path), read_history(Path(path)))
    return {"path": path, "sha256": checksum(Path(path)) if path and Path(path).is_file() else None}


def used(*, model: Entry = None, earlier_run: Entry = None, decisions: Entry = None) -> dict[str, Any]:
    return {"used": {"model": model, "earlier_run": earlier_run, "decisions": decisions}}


def _path(given: object) -> str | None:
    if not isinstance(given, str | os.PathLike):
        return None
    return os.fspath(given) if "://" in os.fspath(given) else str(Path(given).absolute())
