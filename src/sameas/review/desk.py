"""What the review page asks for: the next case, a decision, an undo, and the overview. All of it is plain data."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import (
    ANSWERS,
    ENDS,
    HISTORY,
    Decision,
    Verdict,
    hold_first,
    read_history,
    record_decisions,
    reviewer_name,
    standing_decisions,
)
from sameas.result.explanation import MISSING_LEVEL, Term
from sameas.review.cases import Cases, Other, run_mark, saved_run
from sameas.review.differences import mark_differences
from sameas.review.rates import measure_rates
from sameas.review.status import progress_of
from sameas.settings.checks import check_choice

Data = dict[str, Any]
LISTED = 500  # decisions in the overview


class Desk:
    """Any number of desks, in any number of processes, may share a store. One desk serves one caller at a time."""

    def __init__(self, cases: Cases) -> None:
        self._cases, self._history = cases, HISTORY.to_frame()
        self._verdicts = cases.verdicts(self._history)

    def next(self, queue: str, window: str, *, held_too: bool = False) -> Data:
        """The first case of the queue that is neither decided nor, unless `held_too`, open in another window."""
        self._refresh()
        cases = self._cases
        waiting = cases.waiting(queue, self._verdicts)["case"]
        held = hold_first(cases.store, window, (f"{cases.mark}-{case}" for case in waiting))
        case = None
        if held:
            case = int(held.partition("-")[2])
        elif held_too and len(waiting):
            case = waiting[0]
        return self._state() | {"case": None if case is None else self._describe(case)}

    def show(self, case: int) -> Data:
        self._refresh()
        return self._state() | {"case": self._describe(case)}

    def decide(self, case: int, decision: Verdict, reason: str, reviewer: str, known: int) -> int:
        """Returns the decision's number. It overrules the others only if it was shown all: those up to `known`."""
        check_choice("decision", decision, ANSWERS)
        self._refresh()
        cases, pair = self._cases, self._pair(case)
        left, right = pair.select(ENDS).row(0)
        cases.check_reason(decision, reason, left, right)
        overrules = bool(known) and all(self._standing(case)["number"] <= known)
        made = Decision(cases.job, left, right, decision, reason.strip(), cases.remember(pair)[0], "browser", overrules)
        return record_decisions(cases.store, [made], reviewer)

    def undo(self, number: int, reviewer: str) -> Data:
        """Take back one decision of this reviewer, and show its case again."""
        self._refresh()
        own = self._history.filter(pl.col("undoes").is_null(), number=number, reviewer=reviewer_name(reviewer))
        if (found := self._cases.current(own)).is_empty():
            raise InputError(f"that decision is not one of {reviewer!r}, and only one's own can be undone.")
        case, left, right, seen = found.select("case", *ENDS, "seen").row(0)
        undone = Decision(self._cases.job, left, right, "undone", "", seen, "browser", False, number)
        record_decisions(self._cases.store, [undone], reviewer)
        return self.show(case)

    def overview(self) -> Data:
        """The measured error rates, and the decisions: disputed ones first, then unsure ones, then the latest."""
        self._refresh()
        cases = self._cases
        listed = self._verdicts.sort("disputed", pl.col("decision") == "unsure", "number", descending=True).head(LISTED)
        pairs = cases.pairs[listed["case"]]
        names = {end: cases.texts(pairs, side).to_series() for side, end in enumerate(("left", "right"))}
        rates = measure_rates(cases.strata, cases.pairs, self._verdicts)
        return self._state() | {
            "decisions": listed.with_columns(**names).drop("seen").to_dicts(),
            "decided": self._verdicts.height,
            "rates": list(rates.sentences()) if cases.strata else [],
            "strata": [one._asdict() | {"true": one.true_matches()} for one in rates.tallies],
        }

    def _refresh(self) -> None:
        cases = self._cases
        if run_mark(saved_run(cases.folder)) != cases.mark:
            raise InputError(f"a new run has replaced {cases.folder}. Your decisions are kept. Start the review again.")
        if (new := read_history(cases.store, self._history["number"][-1] if self._history.height else 0)).height:
            self._history = pl.concat([self._history, new], rechunk=True)
            # Only the pairs that have news are worked out again, so that a key is as quick after a month of decisions.
            rest = self._verdicts.join(new, ENDS, "anti")
            self._verdicts = pl.concat([rest, cases.verdicts(self._history.join(new, ENDS, "semi").sort("number"))])

    def _state(self) -> Data:
        return {"progress": progress_of(self._cases, self._verdicts), "disputed": self._verdicts["disputed"].sum()}

    def _pair(self, case: int) -> pl.DataFrame:
        if not 0 <= case < self._cases.pairs.height:
            raise InputError(f"there is no case {case}. Load the page again.")
        return self._cases.pairs.slice(case, 1)

    def _about(self, case: int) -> pl.DataFrame:
        left, right = self._cases.pairs.select(ENDS).row(case)
        return self._history.filter(left_id=left, right_id=right)

    def _standing(self, case: int) -> pl.DataFrame:
        about = self._about(case)
        if about.is_empty():
            return about
        return self._cases.current(standing_decisions(about, self._cases.job)).filter(case=case)

    def _describe(self, case: int) -> Data:
        """A sample that has no decision yet is shown blind: with nothing that the run made of it."""
        cases, pair = self._cases, self._pair(case)
        standing, row = self._standing(case), pair.row(0, named=True)
        blind = row["queue"] == "samples" and standing.is_empty()
        explanation = None if blind else cases.explain(case)
        terms = [term for term in explanation.terms if term.level != MISSING_LEVEL] if explanation else []
        fellows = [([], 0) if blind else cases.fellows(case, side) for side in (0, 1)]
        members = {other.id for own, _ in fellows for other in own}
        rivals = [other for other in cases.rivals(case) if other.id not in members]
        texts = [cases.texts(pair, side).row(0) for side in (0, 1)]
        return {
            "number": case,
            "ids": [row[end] for end in ENDS],
            "lines": self._lines(texts, terms),
            "run": explanation
            and {name: row[name] for name in ("decision", "probability", "weight")}
            | {"similarity": explanation.similarity, "steps": explanation.steps, "remarks": explanation.remarks()},
            "decisions": standing.select("number", "reviewer", "time", "decision", "reason").to_dicts(),
            "changed": standing.is_empty() and any(seen != cases.seen(pair)[0] for seen in self._about(case)["seen"]),
            "sides": [
                {
                    "rivals": self._others([one for one in rivals if one.side == side], texts[1 - side], blind=blind),
                    "cluster": self._others(fellows[side][0], texts[1 - side], blind=blind),
                    "cluster_size": fellows[side][1],
                }
                for side in (0, 1)
            ],
        }

    def _lines(self, texts: Sequence[Sequence[str]], terms: Sequence[Term]) -> list[Data]:
        """A term stands beside its field, or else on a line of its own."""
        rows = {(line.name, line.compared): pair for line, *pair in zip(self._cases.lines, *texts, strict=True)}
        for term in terms:
            rows.setdefault((term.field, True), [term.left or "", term.right or ""])
        return [
            {
                "name": name,
                "compared": compared,
                "values": mark_differences(*pair),
                "terms": [(term.name, term.level, term.bits) for term in terms if compared and term.field == name],
            }
            for (name, compared), pair in sorted(rows.items(), key=lambda row: not row[0][1])
            if any(pair)
        ]

    def _others(self, others: Sequence[Other], across: Sequence[str], *, blind: bool) -> list[Data]:
        """Each is marked where it differs from the record `across`."""
        if not others:
            return []
        cases, found = self._cases, []
        for other, texts in zip(others, cases.other_texts(others, others[0].side).rows(), strict=True):
            lines = zip(cases.lines, texts, across, strict=True)
            values = [mark_differences(own, theirs)[0] for line, own, theirs in lines if own and line.compared]
            outcome: Data = {}
            if other.case is not None and not blind:
                decided = self._verdicts["case"].index_of(other.case)
                outcome = {"case": other.case, "probability": cases.pairs["probability"][other.case]}
                outcome["verdict"] = None if decided is None else self._verdicts["decision"][decided]
            found.append({"id": other.id, "values": values} | outcome)
        return found
