"""The outcome of `resolve`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sameas.entities.decisions import NO_DECISIONS, Decisions, read_decisions
from sameas.entities.ids import History, entity_ids, follow_numbers
from sameas.entities.layout import ID, split_ids
from sameas.entities.store import State, read_resolve, read_state
from sameas.errors import InputError
from sameas.files.folder import check_destination
from sameas.files.manifest import read_manifest
from sameas.files.replacing import ENTITIES_FILE
from sameas.files.result_tables import csv_writer, read_csv
from sameas.report.report import report_text
from sameas.report.summary import summarise
from sameas.result.loading import review_set_of_links
from sameas.result.result import Result
from sameas.result.scored import positions_of
from sameas.result.storing import reading_result
from sameas.runtime.codes import number_as_met

CHANGES_FILE, RETIRED_FILE = "changes.csv", "retired.csv"


@dataclass(frozen=True, repr=False, kw_only=True)
class Resolution(Result):
    """The entities of several sources. It is also a deduplication of all their rows, whose ids are `source:id`."""

    entities: pl.DataFrame
    """`source`, `id` and `entity_id` for every record."""
    changes: pl.DataFrame | None
    """A row for each entity that differs from the earlier run and each record that caused it. None for a first run."""
    _state: State
    _decisions: Decisions = NO_DECISIONS

    @property
    def retired(self) -> pl.DataFrame:
        """Each `entity_id` that has ever ended, and the entity that it is now `merged_into`, unless it is gone."""
        entity, heir = (entity_ids(column) for column in self._state.numbers.retired)
        return pl.DataFrame({"entity_id": entity, "merged_into": heir})

    def with_entity_ids(self, table: pl.DataFrame, clusters: pl.DataFrame) -> pl.DataFrame:
        """A joined or merged table with the `entity_id` of each `cluster_id`, after decisions made these `clusters`.

        A part that a decision has split off gets its id from the next run, and has none until then.
        """
        ids, earlier = self.entities["source"] + ":" + self.entities[ID], self._state.numbers
        lowest = clusters["cluster_id"].gather(positions_of(ids, clusters[ID]))
        groups, firsts = number_as_met(positions_of(lowest, clusters[ID]))
        rows = np.arange(len(ids), dtype=np.int32)
        numbers = follow_numbers(groups, ids, History(earlier, ids, rows, np.zeros(len(ids), np.uint8)))[0]
        own = pl.Series(numbers.of_rows[firsts])
        found = entity_ids(own.set(own > earlier.issued, None)).gather(
            positions_of(table["cluster_id"], lowest.gather(firsts))
        )
        return table.clone().insert_column(0, found.alias("entity_id"))

    def summary(self, *, full: bool = False) -> str:
        text = summarise_resolve(self.run)
        return f"{text}\n\n{report_text(self.run, self.aggregates)}" if full else text

    def questions(self, n: int = 10) -> pl.DataFrame:
        return Result.questions(replace(self, review_set=self.review_set or review_set_of_links(self)), n)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all, with the decisions of the earlier one."""
        check_replaceable(Path(folder), self.run["store"]["runs"])
        if self._decisions.history.height:
            check_destination(folder, self._files(), self._inputs)
            self._decisions.copy_to(Path(folder))  # first, so that no whole folder ever lacks them
        super().save(folder)

    def _files(self) -> dict[str, Callable[[Path], Any]]:
        files = super()._files() | self._state.files() | {ENTITIES_FILE: csv_writer(self.entities)}
        if self.changes is None:
            return files
        return files | {CHANGES_FILE: csv_writer(self.changes), RETIRED_FILE: csv_writer(self.retired)}


def as_resolution(result: Result, state: State, changes: pl.DataFrame | None, decisions: Decisions) -> Resolution:
    """`result` is the deduplication of the stacked sources."""
    (frame,) = result._kept
    assert frame is not None
    entities = split_ids(frame[ID]).with_columns(entity_id=entity_ids(pl.Series(state.numbers.of_rows)))
    own = {field.name: getattr(result, field.name) for field in fields(Result)}
    return Resolution(**own, entities=entities, changes=changes, _state=state, _decisions=decisions)


def load_resolution(result: Result, folder: Path) -> Resolution:
    """`result` is the deduplication that was loaded from this folder."""
    run = read_resolve(folder)
    with reading_result(folder):
        changes = read_csv(folder / CHANGES_FILE) if CHANGES_FILE in run["files"] else None
        result = result.sparing(*(own["path"] for own in run["sources"]))
        return as_resolution(result, read_state(folder, run), changes, read_decisions(folder))


def check_replaceable(folder: Path, runs: int) -> None:
    """Refuse to replace entities that have been through more `runs`: ids that they have issued would be used again."""
    if (there := read_manifest(folder).get("store", {}).get("runs", 0) if folder.is_dir() else 0) > runs:
        raise InputError(
            f"{folder} holds entity ids that have been kept through {there} runs, and this run does not follow on from "
            f"them. Give --since {folder} to keep them, or choose another --out."
        )


def summarise_resolve(run: dict[str, Any]) -> str:
    """A run of `resolve` in plain words. `run` is the contents of run.json."""
    outcome = dict(run["outcome"])
    count, largest = outcome.pop("clusters"), outcome.pop("largest_cluster")
    tables, _, pairs = summarise(run | {"inputs": run["sources"], "outcome": outcome}).partition("\nMatches:  ")
    lines = [tables, f"Entities:    {count:,}; the largest has {largest:,} records", *_resolve_lines(run)]
    return "\n".join(lines) + "\nMatches:  " + pairs


def _resolve_lines(run: dict[str, Any]) -> Iterator[str]:
    if apart := [own["layout"]["name"] for own in run["sources"] if not own["duplicates"]]:
        yield f"Kept apart:  the records within {', '.join(apart)}, where there are no duplicates"
    if since := run.get("since"):
        yield "Records:     " + ", ".join(f"{count:,} {name}" for name, count in since["records"].items())
        yield "Changes:     " + ", ".join(f"{count:,} {name}" for name, count in since["entities"].items())
