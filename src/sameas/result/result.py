"""The outcome of a job."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.evaluate.evaluation import Evaluation
from sameas.fields.ids import read_ids, text_ids
from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.manifest import write_json
from sameas.files.result_tables import csv_writer
from sameas.files.tables import Source, Table
from sameas.labels.imposing import impose, keep_apart
from sameas.labels.pairs import NO_LABELS, Labels
from sameas.labels.renumbering import carry_over, moved_pairs, numbered_pairs
from sameas.labels.seen import whole_records
from sameas.labels.store import STORE_FILE
from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model
from sameas.resolve.people import People
from sameas.result import aggregates
from sameas.result.aggregates import Aggregates
from sameas.result.explanation import Explanation
from sameas.result.findings import count_outcome, find_warnings, list_unread, signs_of_misfit, tally_outcome
from sameas.result.id_types import typed_clusters, typed_ids
from sameas.result.inputs import frames_to_keep, kept_file, lasting_path, read_again
from sameas.result.itemising import Itemiser
from sameas.result.links import Tables, tabulate
from sameas.result.redaction import redacted_aggregates
from sameas.result.review_set import ReviewSet
from sameas.result.run import describe_input, describe_run, inferred_ids, input_paths
from sameas.result.sampling import Rows, as_listed, draw_review_set
from sameas.result.scored import DECISIONS, Scored
from sameas.result.storing import write_frame, write_result
from sameas.result.summary import summarise
from sameas.runtime.arrays import Array
from sameas.runtime.memory import release_memory
from sameas.runtime.progress import Progress
from sameas.runtime.threads import both
from sameas.scoring.scorer import Scores
from sameas.settings.checks import check_whole
from sameas.settings.options import Settings
lazy from sameas.result.explaining import Explainer
lazy from sameas.result.questions import MOST_QUESTIONS, questions_of
lazy from sameas.result.report import compile_report, report_page, report_text

REPORT_FILE, AGGREGATES_FILE = "report.html", "report.json"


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
    aggregates: Aggregates = field(default_factory=dict)
    """The contents of report.json; see `tables`."""
    review_set: ReviewSet | None = None
    """The pairs for review, samples of the others, and their records. None for a folder that holds none."""
    _scored: Scored | None = None
    _kept: tuple[pl.DataFrame | None, ...] = ()  # each input that could not be read again
    _moved: tuple[Source, ...] = ()  # the inputs, if they were named anew
    _encoding: str | None = None

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The figures behind the report, by name. They hold no id and no value."""
        return {name: pl.DataFrame(columns) for name, columns in self._redacted().items()}

    def summary(self, *, full: bool = False) -> str:
        """What each column was taken for, what was found, and the errors to expect. If `full`, all the report too."""
        if not full:
            return summarise(self.run)
        return f"{summarise(self.run)}\n\n{report_text(self.run, self.aggregates)}"

    def explain(self, left_id: str | int, right_id: str | int) -> Explanation:
        """Why two records, given in either order, did or did not link. Input files are read again, once."""
        return self._explainer(str(left_id), str(right_id))

    def questions(self, n: int = 10) -> pl.DataFrame:
        """The `left_id` and `right_id` of up to `n` pairs whose answers would change most, best first.

        Each has its `probability`, and its `worth`: the other pairs that its answer is expected to put right. Add a
        `label` to each, and run the job again with all the answers so far as `labels`.
        """
        check_whole("n", n, 0, MOST_QUESTIONS)
        if "expected_false_matches" not in self.run["outcome"]:
            raise InputError("this result has no probabilities, so labels can teach it nothing. Use the default model.")
        if self.review_set is None:
            raise InputError(
                "this result has no review set to choose questions from. Run the job again, without Spark."
            )
        text = self.with_text_ids()
        return typed_ids(questions_of(self.review_set, text.links, text.clusters, n, None), self.run)

    def report(self) -> str:
        """The contents of report.html."""
        return self._page().decode()

    def evaluated(self, evaluation: Evaluation) -> Result:
        """The same result, with this accuracy in its report and its tables."""
        rest = {name: table for name, table in self.aggregates.items() if name not in aggregates.OF_EVALUATION}
        return replace(self, aggregates=rest | aggregates.of_evaluation(evaluation, self.run["outcome"]))

    def __repr__(self) -> str:
        return self.summary()

    def with_typed_ids(self) -> Result:
        """The same result, with integer ids where a table in memory had them."""
        return replace(self, links=typed_ids(self.links, self.run), clusters=typed_clusters(self.clusters, self.run))

    def with_text_ids(self) -> Result:
        """The same result, with every id as text."""
        clusters = None if self.clusters is None else text_ids(self.clusters)
        return replace(self, links=text_ids(self.links), clusters=clusters)

    def sparing(self, *inputs: object) -> Result:
        """The same result, whose `save` will not replace or remove those of `inputs` that are paths."""
        return replace(self, _inputs=self._inputs + input_paths((), *inputs))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all, in place of any earlier result there."""
        release_memory()
        files = self.report_files()  # which takes Python, so it is made while Polars writes the rest
        files["links.csv"] = csv_writer(self.links)
        if self.clusters is not None:
            files["clusters.csv"] = csv_writer(self.clusters)
        if (model := self.model) is not None:
            files[PARAMETERS_FILE] = lambda path: write_json(path, model.parameters)
            files[COUNTS_FILE] = partial(write_frame, frame=model.counts)
        for part in (self.review_set, self._scored):
            files |= {} if part is None else part.files()
        files |= {
            kept_file(at): partial(write_frame, frame=own) for at, own in enumerate(self._kept) if own is not None
        }
        write_result(folder, files, self.run, self._inputs)
        self._carry_over(Path(folder, STORE_FILE))

    def report_files(self) -> dict[str, Callable[[Path], Any]]:
        """What `save` writes of the report."""
        return {
            AGGREGATES_FILE: partial(write_json, document=self._redacted()),
            REPORT_FILE: lambda path: path.write_bytes(self._page()),
        }

    def _carry_over(self, store: Path) -> None:
        """Decisions that the folder holds under row numbers go on applying, now that the key is the id."""
        inferred, job = inferred_ids(self.run), self.run["job"]
        if any(inferred) and (pairs := numbered_pairs(store, job)).height:
            carry_over(store, job, moved_pairs(pairs, input_rows(self), inferred))

    def _page(self) -> bytes:
        return report_page(self.run, self._redacted())

    def _redacted(self) -> Aggregates:
        return redacted_aggregates(self.aggregates, self.run)

    @cached_property
    def _explainer(self) -> Callable[[str, str], Explanation]:
        text = self.with_text_ids()
        return Explainer(input_tables(self), self.run, self.model, text.links, text.clusters, self._scored)


def prepare_report() -> None:
    """Loading the report takes only Python, so a job can do it while kernels run."""
    compile_report()


def input_tables(result: Result) -> list[Table]:
    """The inputs of a result, read again and checked."""
    sources = result._moved or result._kept or [None] * len(result.run["inputs"])
    return read_again(result.run, sources, result._encoding)


def input_rows(result: Result) -> list[pl.DataFrame]:
    """The `whole_records` of each input."""
    tables = zip(input_tables(result), result.run["inputs"], strict=True)
    return [whole_records(table.frame, described["id"]) for table, described in tables]


def labels_of(result: Result) -> pl.DataFrame:
    """The `left_id`, `right_id` and `label` of the pairs that the run had labels for."""
    if result._scored is None or not result._scored.pairs["labelled"].any():
        return pl.DataFrame(schema=dict.fromkeys(("left_id", "right_id", "label"), pl.String))
    ids = pl.concat(own["id"].unique(maintain_order=True) for own in input_rows(result))
    pairs = result._scored.labelled()
    a, b = as_listed(pairs["a"].to_numpy(), pairs["b"].to_numpy(), ids, linking=result.clusters is None)
    return pairs.select(left_id=ids.gather(a), right_id=ids.gather(b), label=DECISIONS.gather(pairs["decision"]))


def draft_result(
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
    itemiser: Itemiser | None = None,
    scores: Scores | None = None,
    unkept: Array | int = 0,
    encoding: str | None = None,
    further: dict[str, Any] | None = None,
) -> Callable[[], Result]:
    """What it returns finishes the result, and holds neither `people` nor `scores`, so they can be freed first.

    `lost_share` of the matching pairs are thought never to have been proposed. None if that is not known.

    Without an `itemiser` there is no review set and no chart of pairs. `scores` are those from before resolving, and
    `unkept` is a `count_weights` of the pairs that were compared and are not even among them. `further` entries go
    into run.json.
    """
    decided = impose(labels, people if records.linking else keep_apart(labels, people))
    tabulated = tabulate(records, decided, settings, lost_share or 0.0, labels)
    tally = tally_outcome(tabulated, people)
    outcome = count_outcome(tabulated, people, tally, compared) | {"labelled_pairs": len(labels.pairs)}
    outcome["expected_matches_never_compared"] = None if lost_share is None else round(tabulated.lost, 1)
    inputs = [
        describe_input(
            table,
            plan.tables[position].id,
            len(records.ids[position]),
            records.sizes[position],
            {column.name: (field.name, column) for field in plan.fields for column in field.columns[position]},
            plan.tables[position].ignored,
            list_unread(records.unread, position),
        )
        for position, table in enumerate(tables)
    ]
    run = describe_run(
        plan,
        settings,
        inputs,
        outcome,
        [*find_warnings(tables, plan, records, model, outcome), *signs_of_misfit(tally, tabulated.rule)],
    )
    run |= further or {}
    if settings.explicit is not None and settings.explicit.match_rules:
        tabulated, run = _without_estimates(tabulated, run)
    if itemiser is None or tabulated.scored is None:
        return partial(finish_result, tables, tabulated, model, run, progress, encoding=encoding)

    release_memory()
    scored = tabulated.scored if scores is None else tabulated.scored.with_set_aside(scores)
    tabulated = tabulated._replace(scored=scored)

    def aggregate() -> Aggregates:
        counts, shown = records.row_pairs(*scored.ends()), run["outcome"]
        return aggregates.of_pairs(scored, counts, shown, unkept, tabulated.lost) | aggregates.of_model(
            itemiser, scored, counts, shown
        )

    def finish() -> Result:
        release_memory()
        one_row_each = sum(table.frame.height for table in tables) == len(records.record_of)
        owners = np.arange(len(records.record_of), dtype=np.int32) if one_row_each else read_ids(tables, plan)[1]
        rows = Rows(tables, records.ids, owners)
        review, figures = both(lambda: draw_review_set(rows, tabulated, itemiser), aggregate)
        return finish_result(tables, tabulated, model, run, progress, figures=figures, review=review, encoding=encoding)

    return finish


def finish_result(
    tables: Sequence[Table],
    tabulated: Tables,
    model: Model | None,
    run: dict[str, Any],
    progress: Progress,
    *,
    figures: Aggregates | None = None,
    review: ReviewSet | None = None,
    encoding: str | None = None,
) -> Result:
    """`figures` are the aggregates beyond those that the run, the clusters and the model give."""
    inputs = [
        described | {"path": lasting_path(table), "encoding": encoding}
        for described, table in zip(run["inputs"], tables, strict=True)
    ]
    known = aggregates.of_run(run, tabulated.sizes) | aggregates.of_fit(model.parameters if model else {})
    progress.close()
    return Result(
        tabulated.links,
        tabulated.clusters,
        model,
        run | {"inputs": inputs, "seconds": progress.seconds},
        input_paths(tables),
        known | (figures or {}),
        review,
        tabulated.scored if review else None,
        frames_to_keep(tables),
    )


def _without_estimates(tabulated: Tables, run: dict[str, Any]) -> tuple[Tables, dict[str, Any]]:
    """Rules give no weight, and cannot say how many matches are false or missed."""
    outcome = {name: value for name, value in run["outcome"].items() if not name.startswith("expected_")}
    links, scored = tabulated.links.with_columns(weight=pl.lit(None, pl.Float64)), tabulated.scored
    if scored is not None:
        scored = scored._replace(pairs=scored.pairs.with_columns(weight=pl.lit(None, pl.Float32)))
    return tabulated._replace(links=links, scored=scored), run | {"outcome": outcome}
