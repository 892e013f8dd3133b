"""The links and clusters of a run after its review."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from sameas.files.folder import add_to_folder
from sameas.files.result_tables import csv_writer
from sameas.labels.renumbering import moved_pairs
from sameas.labels.seen import seen_now
from sameas.labels.store import ENDS, KEY, latest_decisions
from sameas.report.summary import WIDTH, printable
from sameas.result.result import Result
from sameas.result.run import inferred_ids
from sameas.review.applying import DECISION, overlay, settle_clusters, settle_links
from sameas.review.status import FINAL_LINKS, NAMED
from sameas.settings.review import Undecided

FINAL_FILES = FINAL_LINKS, "final_clusters.csv", "final_conflicts.csv", "final_labels.csv"
Records = Callable[[], Sequence[pl.DataFrame]]  # gives `whole_records` for each input


@dataclass(frozen=True, repr=False)
class Final:
    links: pl.DataFrame
    """As the run's, with `decided_by`: `run`, `reviewer`, `cluster`, `default`, or `conflict`."""
    clusters: pl.DataFrame | None
    conflicts: pl.DataFrame
    """`left_id`, `right_id` and the `conflict`, in words."""
    labels: pl.DataFrame
    """`left_id`, `right_id` and `label` of the decisions that were applied."""
    lapsed: int
    """Decisions that were not applied, because a record has changed or gone since."""
    last_decision: int
    """The number of the latest decision in the store."""
    run: dict[str, Any]

    def summary(self) -> str:
        counts = dict(self.links["decision"].value_counts().rows())
        matches = (self.labels["label"] == "match").sum()
        lines = [
            f"Decisions:   {matches:,} match, {self.labels.height - matches:,} non-match",
            f"Matches:     {counts.get('match', 0):,}; the run had {self.run['outcome']['matches']:,}",
            f"Undecided:   {counts.get('review', 0):,}",
        ]
        if self.clusters is not None:
            before = self.run["outcome"]["clusters"]
            lines.append(f"Clusters:    {self.clusters['cluster_id'].n_unique():,}; the run had {before:,}")
        if self.lapsed:
            lines.append(f"Not applied: {self.lapsed:,}, about records that have since changed or gone")
        lines.append(f"Conflicts:   {self.conflicts.height:,}")
        lines += [f"  {a!r} and {b!r}: {printable(text)}" for a, b, text in self.conflicts.head(NAMED).rows()]
        return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="    ") for line in lines)

    def __repr__(self) -> str:
        return self.summary()


def apply_decisions(
    result: Result, history: pl.DataFrame, undecided: Undecided, records: Records, *, merging: bool = False
) -> Final:
    """A decision counts if its records are as they were. The inputs are read only for one outside the review set.

    For `merging`, a pair that stays undecided holds no cluster together.
    """
    decisions = latest_decisions(history, result.run["job"])
    seen = seen_now(decisions, result.review_set.records) if result.review_set else None
    if decisions.height and (seen is None or seen.has_nulls()):
        seen = seen_now(decisions, records())
    current = decisions.filter(pl.col("seen") == seen) if decisions.height else decisions
    answers = current.filter(DECISION != "unsure")

    pairs = overlay(result.links, answers, undecided)
    applied = (
        settle_links(pairs, result.run)
        if result.clusters is None
        else settle_clusters(pairs, result.clusters, undecided)
    )
    if merging and undecided == "keep" and result.clusters is not None:
        applied = applied._replace(clusters=settle_clusters(pairs, result.clusters, "non-match").clusters)
    links = applied.pairs.filter(DECISION != "non-match")
    if pairs.height > result.links.height:
        links = _with_evidence(links, result).sort(
            pl.col("left_id").str.len_bytes(), "left_id", pl.col("right_id").str.len_bytes(), "right_id"
        )
    disputes = current.filter("disputed").select(*ENDS, conflict="No decision applies, since it is " + pl.col("reason"))
    labels = answers.join(applied.pairs.filter(decided_by="conflict"), ENDS, "anti", maintain_order="left")
    return Final(
        links,
        applied.clusters,
        pl.concat([disputes, applied.conflicts]),
        labels.select(*ENDS, label=DECISION),
        _count_lapsed(decisions.join(current, ENDS, "anti"), result.run, records),
        history.height,
        result.run,
    )


def _count_lapsed(unapplied: pl.DataFrame, run: dict[str, Any], records: Records) -> int:
    """A decision under row numbers has not lapsed if it was carried over to the keys."""
    if unapplied.height and any(inferred := inferred_ids(run)):
        unapplied = unapplied.join(moved_pairs(unapplied.select(KEY), records(), inferred), ENDS, "anti")
    return unapplied.select(ENDS).n_unique()


def _with_evidence(links: pl.DataFrame, result: Result) -> pl.DataFrame:
    """Fill in the weight, or the similarity, of the matches that the run did not list."""
    figure = "similarity" if "similarity" in links else "weight"
    if result.links.height and not result.links[figure].count():  # rules weigh nothing
        return links
    if result.review_set:
        links = links.update(result.review_set.pairs.select(*ENDS, figure).join(_lacking(links, figure), ENDS), ENDS)
    rest = _lacking(links, figure)  # only decisions from an earlier run can lie outside the review set
    found = pl.Series(figure, [getattr(result.explain(*pair), figure) for pair in rest.rows()], pl.Float64)
    return links.update(rest.with_columns(found.round(2 if figure == "weight" else 6)), ENDS)


def _lacking(links: pl.DataFrame, figure: str) -> pl.DataFrame:
    return links.filter(pl.col(figure).is_null()).select(ENDS)


def save_final(final: Final, folder: Path) -> None:
    """Beside the run's own files, and as part of the result: a new run into the folder removes them."""
    tables = zip(FINAL_FILES, (final.links, final.clusters, final.conflicts, final.labels), strict=True)
    files = {name: csv_writer(table) for name, table in tables if table is not None}
    add_to_folder(folder, files, {"finalised_at": final.last_decision})
