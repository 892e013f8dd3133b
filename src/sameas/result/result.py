"""The outcome of a job."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.folder import write_folder
from sameas.files.tables import Table
from sameas.labels.imposing import impose, keep_apart
from sameas.labels.pairs import NO_LABELS, Labels
from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model
from sameas.resolve.people import People
from sameas.result.findings import count_outcome, doubts, find_warnings, list_unread
from sameas.result.links import Tables, tabulate
from sameas.result.run import describe_input, describe_run, input_paths, write_json
from sameas.result.summary import summarise
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings


@dataclass(frozen=True, repr=False)
class Result:
    links: pl.DataFrame
    """`left_id`, `right_id`, `probability`, `weight` in bits, and `decision`: `match` or `review`.

    A deterministic method lists matches only, with probability 1 and no weight, and adds `similarity`.
    """
    clusters: pl.DataFrame | None
    """`id` and `cluster_id` for every record of a deduplication. None for a link."""
    model: Model | None
    """None for a deterministic method."""
    run: dict[str, Any]
    """The contents of run.json."""
    _inputs: tuple[Path, ...]

    def summary(self) -> str:
        """What each column was taken for, what was found, and the errors to expect."""
        return summarise(self.run)

    def __repr__(self) -> str:
        return self.summary()

    def sparing(self, *inputs: object) -> "Result":
        """The same result, whose `save` will not replace or remove those of `inputs` that are paths."""
        return replace(self, _inputs=self._inputs + input_paths((), *inputs))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all, in place of any earlier result there."""
        files: dict[str, Callable[[Path], Any]] = {
            "links.csv": lambda path: self.links.write_csv(path, float_scientific=False)
        }
        if self.clusters is not None:
            files["clusters.csv"] = self.clusters.write_csv
        if (model := self.model) is not None:
            files[PARAMETERS_FILE] = lambda path: write_json(path, model.parameters)
            files[COUNTS_FILE] = lambda path: model.counts.write_parquet(path, compression="lz4", statistics=False)
        files["run.json"] = lambda path: write_json(path, {**self.run, "files": list(files)})
        write_folder(folder, files, inputs=self._inputs)


def make_result(
    tables: Sequence[Table],
    plan: Plan,
    settings: Settings,
    records: Records,
    people: People,
    model: Model,
    compared: int,
    progress: Progress,
    *,
    labels: Labels = NO_LABELS,
    lost_share: float | None = None,
) -> Result:
    """`lost_share` of the matching pairs are thought never to have been proposed. None if that is not known."""
    decided = impose(labels, people if records.linking else keep_apart(labels, people))
    tabulated = tabulate(records, decided, settings, lost_share or 0.0)
    outcome = count_outcome(tabulated, people, compared) | {"labelled_pairs": len(labels.pairs)}
    outcome["expected_matches_never_compared"] = None if lost_share is None else round(tabulated.lost, 1)
    inputs = [
        describe_input(
            table,
            plan.tables[position].id,
            len(records.ids[position]),
            records.sizes[position],
            {column.name: (field.name, column) for field in plan.fields for column in field.columns[position]},
            plan.tables[position].ignored,
            list_unread(records, position),
        )
        for position, table in enumerate(tables)
    ]
    run = describe_run(
        plan,
        settings,
        inputs,
        outcome,
        [*find_warnings(tables, plan, records, model, outcome), *doubts(tabulated, people)],
    )
    return finish_result(tables, tabulated, model, run, progress)


def finish_result(
    tables: Sequence[Table], tabulated: Tables, model: Model | None, run: dict[str, Any], progress: Progress
) -> Result:
    progress.close()
    return Result(tabulated.links, tabulated.clusters, model, run | {"seconds": progress.seconds}, input_paths(tables))
