"""The decisions that stand on the cases of a result, kept up with a store that others write to as well."""

from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import (
    ANSWERS,
    ENDS,
    HISTORY,
    Decision,
    read_history,
    record_decisions,
    reviewer_name,
    standing_decisions,
)
from sameas.review.cases import Cases, run_mark, saved_run
from sameas.settings.checks import check_choice


class Ledger:
    def __init__(self, cases: Cases) -> None:
        self.cases, self.history = cases, HISTORY.to_frame()
        self.verdicts = cases.verdicts(self.history)

    def refresh(self) -> None:
        cases = self.cases
        if run_mark(saved_run(cases.folder)) != cases.mark:
            raise InputError(f"a new run has replaced {cases.folder}. Your decisions are kept. Start the review again.")
        if (new := read_history(cases.store, self.history["number"][-1] if self.history.height else 0)).height:
            self.history = pl.concat([self.history, new], rechunk=True)
            # Only the pairs that have news are worked out again, so that a key is as quick after a month of decisions.
            rest = self.verdicts.join(new, ENDS, "anti")
            self.verdicts = pl.concat([rest, cases.verdicts(self.about(new))])

    def about(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """All that was ever decided on these pairs, oldest first."""
        return self.history.join(pairs, ENDS, "semi", maintain_order="left")

    def standing(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Each reviewer's last word on these pairs as they are now."""
        about = self.about(pairs)
        return self.cases.current(standing_decisions(about, self.cases.job)) if about.height else about

    def outcome(self, case: int) -> dict[str, Any]:
        """The run's probability for a case, and the reviewers' verdict."""
        decided = self.verdicts["case"].index_of(case)
        verdict = None if decided is None else self.verdicts["decision"][decided]
        return {"case": case, "probability": self.cases.pairs["probability"][case], "verdict": verdict}

    def record(self, pairs: pl.DataFrame, reason: str, reviewer: str, known: int) -> range:
        """Store the `answer` on each of these cases, and return the decisions' numbers.

        They overrule the others only if their reviewer was shown all: those up to `known`.
        """
        cases, made = self.cases, []
        overrules = bool(known) and bool((self.standing(pairs)["number"] <= known).all())
        for left, right, answer, seen in pairs.select(*ENDS, "answer", cases.remember(pairs)).rows():
            check_choice("decision", answer, ANSWERS)
            cases.check_reason(answer, reason, left, right)
            made.append(Decision(cases.job, left, right, answer, reason.strip(), seen, "browser", overrules))
        last = record_decisions(cases.store, made, reviewer)
        return range(last + 1 - len(made), last + 1)

    def take_back(self, numbers: range, reviewer: str) -> None:
        own = self.history.filter(pl.col("number").is_in(numbers), reviewer=reviewer_name(reviewer))
        if own.is_empty():
            raise InputError(f"that decision is not one of {reviewer!r}, and only one's own can be undone.")
        undone = [
            Decision(self.cases.job, left, right, "undone", "", seen, "browser", False, number)
            for left, right, seen, number in own.select(*ENDS, "seen", "number").rows()
        ]
        record_decisions(self.cases.store, undone, reviewer)
