"""The outcome of a job."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.evaluate.evaluation import Evaluation
from sameas.explain.explanation import Explanation
from sameas.fields.ids import text_ids
from sameas.files.manifest import write_json
from sameas.files.result_tables import csv_writer
from sameas.files.tables import Source, Table
from sameas.labels.renumbering import carry_over, moved_pairs, numbered_pairs
from sameas.labels.seen import whole_records
from sameas.labels.store import STORE_FILE
from sameas.model.saved import Model
from sameas.report.redaction import redacted_aggregates
from sameas.report.summary import summarise
from sameas.report.tables import Aggregates
from sameas.result import aggregates
from sameas.result.id_types import typed_clusters, typed_ids
from sameas.result.inputs import kept_file, read_again
from sameas.result.review_set import ReviewSet
from sameas.result.run import inferred_ids, input_paths
from sameas.result.sampling import as_listed
from sameas.result.scored import DECISIONS, Scored
from sameas.result.storing import model_files, write_frame, write_result
from sameas.settings.checks import check_whole
lazy from sameas.report.report import report_page, report_text
lazy from sameas.result.explaining import Explainer
lazy from sameas.result.questions import MOST_QUESTIONS, questions_of

REPORT_FILE, AGGREGATES_FILE = "report.html", "report.json"


@dataclass(frozen=True, repr=False)
class Result:
    """The result of a link or a deduplication: its tables, its model, and all that explains them."""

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
        write_result(folder, self._files(), self.run, self._inputs)
        self._carry_over(Path(folder, STORE_FILE))

    def _files(self) -> dict[str, Callable[[Path], Any]]:
        files = self.report_files()  # which takes Python, so it is made while Polars writes the rest
        files["links.csv"] = csv_writer(self.links)
        if self.clusters is not None:
            files["clusters.csv"] = csv_writer(self.clusters)
        files |= model_files(self.model)
        for part in (self.review_set, self._scored):
            files |= {} if part is None else part.files()
        return files | {
            kept_file(at): partial(write_frame, frame=own) for at, own in enumerate(self._kept) if own is not None
        }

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
