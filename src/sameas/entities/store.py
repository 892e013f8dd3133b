"""The folder of a `resolve`: a deduplication of the stacked sources, with what the next run and a lookup need.

Beside the usual files it has entities.csv, changes.csv and retired.csv for people, and the `STORE_FILES` for sameas.
"""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.entities.ids import RETIRED, Numbers
from sameas.entities.index import Index
from sameas.entities.layout import ID, Layout, Stack
from sameas.errors import InputError
from sameas.fields.plan import Plan, Sources
from sameas.files.manifest import read_manifest
from sameas.files.tables import Table
from sameas.model.saved import Model, load_model
from sameas.result.inputs import kept_file
from sameas.result.result import AGGREGATES_FILE
from sameas.result.scored import Scored, load_scored
from sameas.result.storing import read_frame, read_run, reading_result, write_frame
from sameas.runtime.threads import each
from sameas.settings.options import Settings
from sameas.settings.toml import settings_from_dict, settings_to_dict

STORE_FORMAT = 1
STORE_FILES = "store_entities.parquet", "store_retired.parquet", "store_labels.parquet", "store_index.npy"
LABELS = pl.Schema({"left_id": pl.String, "right_id": pl.String, "match": pl.Boolean})


@dataclass(frozen=True)
class State:
    """What a folder holds beyond a deduplication."""

    numbers: Numbers
    index: Index
    labels: pl.DataFrame  # `LABELS`: those that came from a file, and not from the folder's store of decisions

    def files(self) -> dict[str, Callable[[Path], Any]]:
        frames = pl.DataFrame({"entity": self.numbers.of_rows}), self.numbers.retired, self.labels
        writers: list[Callable[[Path], Any]] = [
            *(partial(write_frame, frame=frame) for frame in frames),
            self.index.write,
        ]
        return dict(zip(STORE_FILES, writers, strict=True))

    def entries(self) -> dict[str, Any]:
        """Its part of run.json."""
        return {"format": STORE_FORMAT, "issued": self.numbers.issued, "loose_keys": self.index.loose}


@dataclass(frozen=True)
class Store:
    """A saved `resolve`, as far as the next run and a lookup need it."""

    folder: Path
    run: dict[str, Any]
    model: Model
    stack: Stack
    state: State

    def scored(self) -> Scored:
        with reading_result(self.folder):
            scored = load_scored(self.folder)
            if len(scored.record_of) != self.stack.frame.height:
                raise ValueError("its scored pairs are not those of its records")
            return scored

    def figures(self) -> dict[str, Any]:
        """The contents of report.json."""
        with reading_result(self.folder):
            return dict(json.loads((self.folder / AGGREGATES_FILE).read_bytes()))


def open_store(folder: str | os.PathLike[str]) -> Store:
    """Read a folder. If a run replaces it meanwhile, it is read again, so that all its parts are of one run."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"the entities are given as a {type(folder).__name__}. Give the folder of a saved resolve.")
    path = Path(folder)
    while True:
        run, manifest = read_resolve(path), read_manifest(path)
        try:
            with reading_result(folder):
                model, frame = each(lambda read: read(), (partial(load_model, path), partial(_read_records, path)))
                store = Store(path, run, model, stack_of(run, frame), read_state(path, run))
        except InputError:
            if read_manifest(path) == manifest:
                raise
        else:
            if read_resolve(path) == run:
                return store


def read_resolve(folder: Path) -> dict[str, Any]:
    """The contents of run.json, which must be that of a `resolve` on one machine."""
    with reading_result(folder):
        run = read_run(folder, "dedupe", "link", "screen")
        if "sources" not in run:
            raise InputError(f"{folder} holds the result of a {run['job']}. Give the --out folder of a resolve.")
        if "store" not in run:
            raise InputError(
                f"{folder} was written on Spark, and has no index. Run resolve on one machine with --model {folder}, "
                "which gives the same entities and ids, and use that folder."
            )
        if (version := run["store"]["format"]) > STORE_FORMAT:
            raise InputError(
                f"the entities in {folder} have format version {version}, and this sameas reads up to {STORE_FORMAT}. "
                "Upgrade it."
            )
        return run


def read_state(folder: Path, run: dict[str, Any]) -> State:
    numbers, retired, labels = (read_frame(folder / name) for name in STORE_FILES[:3])
    rows, own = run["inputs"][0]["rows"], run["store"]
    if numbers.height != rows:
        raise ValueError(f"{STORE_FILES[0]} is not that of its records")
    index = Index.read(folder / STORE_FILES[3], rows, loose=own["loose_keys"])
    return State(Numbers(numbers["entity"].to_numpy(), own["issued"], retired.cast(RETIRED)), index, labels)


def _read_records(folder: Path) -> Any:
    return read_frame(folder / kept_file(0)).rechunk()


def stack_of(run: dict[str, Any], frame: pl.DataFrame) -> Stack:
    """The stacked table of a run."""
    if frame.height != run["inputs"][0]["rows"]:
        raise ValueError(f"{kept_file(0)} has not the rows that the run wrote")
    layouts = {own["layout"]["name"]: Layout(**own["layout"]) for own in run["sources"]}
    return Stack(frame, layouts, {own["layout"]["name"]: own["rows"] for own in run["sources"]})


def with_sources(
    model: Model, sources: Sources, layouts: Sequence[Layout], stated: Settings, outcome: dict[str, Any]
) -> Model:
    """The model with all that is needed to resolve other rows of these sources alike.

    Cut-offs that were chosen to meet an error rate stay where they are, or one row could move them for all.
    """
    match = min(outcome["match_probability"], 1.0)
    fixed = Settings(match_probability=match, review_probability=min(outcome["review_probability"], match))
    own = {"layouts": [asdict(replace(one, carried={})) for one in layouts], "stated": settings_to_dict(stated)}
    parameters = {"settings": settings_to_dict(fixed), "sources": asdict(sources) | own}
    return replace(model, parameters=model.parameters | json.loads(json.dumps(parameters)))


def sources_of(model: Model) -> tuple[Sources, dict[str, Layout], Settings]:
    """What `with_sources` put into a model."""
    if "sources" not in model.parameters:
        raise InputError("the model was not fitted by resolve, so it knows no sources. Fit one with resolve.")
    own = dict(model.parameters["sources"])
    layouts, stated = {one["name"]: Layout(**one) for one in own.pop("layouts")}, settings_from_dict(own.pop("stated"))
    return Sources(**own), layouts, stated


def plan_of(model: Model, stacked: Table) -> Plan:
    """The model's plan for a stacked table."""
    return replace(model.plan_for([stacked], Settings(id=ID)), sources=sources_of(model)[0])
