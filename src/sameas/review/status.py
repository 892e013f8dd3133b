"""How far a review has come."""

import textwrap
from dataclasses import dataclass

import polars as pl

from sameas.labels.store import ENDS, PROPOSED, latest_decisions, read_history
from sameas.report.summary import WIDTH, printable
from sameas.review.cases import Cases, settled_cases
from sameas.review.rates import ErrorRates, measure_rates

FINAL_LINKS = "final_links.csv"
NAMED = 10  # of the disputes or conflicts, in a summary


@dataclass(frozen=True, repr=False)
class ReviewStatus:
    progress: dict[str, tuple[int, int]]
    """For `review` and for `samples`: the pairs that are decided, and all of them. Unsure decides only a sample."""
    decisions: pl.DataFrame
    """The one that stands for each pair, with its `reviewer`, `time` and `reason`, and whether it is `disputed`."""
    errors: ErrorRates | None
    """None for a screening, which has no samples."""
    notes: tuple[str, ...]

    def summary(self) -> str:
        lines = [
            f"{queue.capitalize()}: {done:,} of {size:,} decided." for queue, (done, size) in self.progress.items()
        ]
        disputes = self.decisions.filter("disputed").select(*ENDS, "reason")
        unsure = self.decisions.filter(decision="unsure").height - disputes.height
        lines += [f"Unsure: {unsure:,}. Disputed: {disputes.height:,}."]
        lines += [f"  {a!r} and {b!r}: {printable(views)}" for a, b, views in disputes.head(NAMED).rows()]
        if proposed := self.decisions.filter(decision=PROPOSED).height:
            lines += [f"Clearances proposed, which await a second reviewer: {proposed:,}."]
        if self.errors and self.progress.get("samples", (0, 0))[0]:
            lines += self.errors.sentences()
        return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in (*lines, *self.notes))

    def __repr__(self) -> str:
        return self.summary()


def progress_of(cases: Cases, verdicts: pl.DataFrame) -> dict[str, tuple[int, int]]:
    progress, queues = {}, cases.pairs["queue"]
    for queue in ("review", "samples"):
        if (size := int((queues == queue).sum())) or queue == "review":
            progress[queue] = int((queues.gather(settled_cases(queue, verdicts)) == queue).sum()), size
    return progress


def status_of(cases: Cases) -> ReviewStatus:
    history, notes = read_history(cases.store), []
    verdicts = cases.verdicts(history)
    earlier = latest_decisions(history, cases.job).join(verdicts, ENDS, "anti")
    if changed := cases.pairs.join(earlier, ENDS, "semi").height:
        notes.append(f"Pairs that are undecided again, because a record has changed since: {changed:,}.")
    if FINAL_LINKS in cases.run["files"] and cases.run.get("finalised_at") != history.height:
        notes.append(f"{FINAL_LINKS} is older than the last decision. Run `sameas finalise` again.")
    return ReviewStatus(
        progress_of(cases, verdicts),
        verdicts.select(*ENDS, "decision", "disputed", "reviewer", "time", "reason"),
        measure_rates(cases.strata, cases.pairs, verdicts) if cases.strata else None,
        tuple(notes),
    )
