"""The questions that the page asks, and the refit that learns from their answers."""

from collections.abc import Callable

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import ENDS
from sameas.review.cases import CASE, Cases
from sameas.review.ledger import Ledger
from sameas.review.linked_cases import LinkedCases
from sameas.review.pair_view import Data
lazy from sameas.result.questions import questions_of
lazy from sameas.result.result import Result, input_rows, labels_of
lazy from sameas.review.final import apply_decisions

# Runs a job again with these labels, of which it learns from the second, saves it and opens it.
type Refit = Callable[[Result, pl.DataFrame, pl.DataFrame], Cases]

BATCH, EXAMPLES = 10, 10  # questions at a time, and changed pairs that are shown
# The other pairs that a batch must be expected to put right: as many as it settles outright, and a share of the errors.
WORTH_ASKING, SHARE_OF_ERRORS = BATCH / 2, 0.01
_FIGURES = {
    "matches": "Matches",
    "review": "Pairs for review",
    "clusters": "Clusters",
    "expected_false_matches": "Expected false matches",
    "expected_matches_not_listed": "Expected matches not listed",
}


class Questionnaire:
    """The questions that are put on the page, a batch at a time."""

    def __init__(self, refit: Refit | None) -> None:
        self._refit = refit
        self._questions: pl.DataFrame | None = None
        self._put = [pl.DataFrame(schema=dict.fromkeys(ENDS, pl.String))]  # the pairs whose answers teach

    def progress(self, ledger: Ledger) -> dict[str, tuple[int, int]]:
        """Nothing for a run that learns no lesson: one with no probabilities, or with a stated model."""
        if self._refit is None or not _is_teachable(ledger.cases):
            return {}
        if self._questions is None:
            return {"questions": (0, BATCH)}
        return {"questions": (self._questions.height - self.waiting(ledger).height, self._questions.height)}

    def waiting(self, ledger: Ledger) -> pl.DataFrame:
        """The cases of this batch that have no answer."""
        cases = ledger.cases
        if not isinstance(cases, LinkedCases) or not _is_teachable(cases):
            raise InputError("this run learns nothing from labels, so it has no questions.")
        if self._questions is None:
            result = cases.catalogue.result
            asked = questions_of(cases.review_set, result.links, result.clusters, BATCH, ledger.verdicts)
            self._questions = asked.join(cases.pairs.select(CASE, *ENDS, "queue"), ENDS, maintain_order="left")
            self._put.append(self._questions.select(ENDS))
        return self._questions.join(ledger.verdicts, "case", "anti", maintain_order="left")

    def forget_questions(self) -> None:
        self._questions = None

    def refit(self, ledger: Ledger, cases: LinkedCases) -> tuple[Cases, Data]:
        """The cases of the new run, and what changed. The labels that the run was given stay, unless overruled."""
        if self._refit is None or not _is_teachable(cases):
            raise InputError("this run learns nothing from labels, so it cannot be refitted.")
        before = cases.catalogue.result
        decided = apply_decisions(before, ledger.history, "keep", lambda: input_rows(before)).labels
        labels = pl.concat([labels_of(before).join(ledger.history, ENDS, "anti", maintain_order="left"), decided])
        if labels.is_empty():
            raise InputError("there is no match or non-match to learn from. Answer some questions first.")
        # What a reviewer searched out is mostly mistakes, which would teach that most matches are wrong.
        if not before.run.get("used", {}).get("model"):
            self._put.append(labels_of(before).select(ENDS))
        after = self._refit(before, labels, labels.join(pl.concat(self._put), ENDS, "semi", maintain_order="left"))
        assert isinstance(after, LinkedCases)
        self.forget_questions()
        return after, _changes(before, after.catalogue.result, labels)

    def prospect(self, ledger: Ledger) -> Data:
        """What the next batch is worth, and whether that `helps`."""
        worth, outcome = float(self.waiting(ledger)["worth"].sum()), ledger.cases.run["outcome"]
        in_review = min(
            outcome["expected_matches_in_review"], outcome["review"] - outcome["expected_matches_in_review"]
        )
        errors = outcome["expected_false_matches"] + outcome["expected_matches_not_listed"] + in_review
        return {"worth": worth, "helps": worth >= max(WORTH_ASKING, SHARE_OF_ERRORS * errors)}


def _is_teachable(cases: Cases) -> bool:
    return cases.job != "screen" and "expected_false_matches" in cases.run["outcome"] and "pair_counts" not in cases.run


def _changes(before: Result, after: Result, labels: pl.DataFrame) -> Data:
    old, new = (own.links.select(*ENDS, before="probability") for own in (before, after))
    pairs = old.join(new.rename({"before": "after"}), ENDS, "full", coalesce=True).join(labels, ENDS, "anti")
    was, now = (pl.col(name).fill_null(0.0) for name in ("before", "after"))
    turned = pairs.filter((was >= 1 / 2) != (now >= 1 / 2)).sort(-(now - was).abs(), *ENDS)
    gained, outcomes = turned.filter(now > was).height, (before.run["outcome"], after.run["outcome"])
    return {
        "labels": labels.height,
        "learned": after.model is not None and "lesson" in after.model.parameters,
        "figures": [
            (title, *(own[name] for own in outcomes)) for name, title in _FIGURES.items() if name in outcomes[0]
        ],
        "gained": gained,
        "lost": turned.height - gained,
        "examples": turned.head(EXAMPLES).to_dicts(),
    }
