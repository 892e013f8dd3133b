"""What the review page asks for: the next case, a decision, an undo, a list or a refit. All of it is plain data."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import ENDS, PROPOSED, Verdict, hold_first
from sameas.review.cases import CASE, Cases, settled
from sameas.review.cluster_view import MOST_ROWS, answers_for, describe_cluster, members_of
from sameas.review.ledger import Ledger
from sameas.review.linked_cases import LinkedCases, among, touching
from sameas.review.listings import list_cases, list_records, pairs_of
from sameas.review.pair_view import Data, describe_pair
from sameas.review.rates import measure_rates
from sameas.review.status import progress_of
from sameas.review.teaching import Questionnaire, Refit

HOLDS_TRIED = 200  # cases at a time, which is more than a team has open


class _Look(NamedTuple):
    """A case of a deduplication's review queue, as it is shown."""

    case: int
    members: list[str]  # of its clusters
    history: int  # how many decisions there were
    view: Data


class Desk:
    """Any number of desks, in any number of processes, may share a store. One desk serves one caller at a time."""

    def __init__(self, cases: Cases, refit: Refit | None = None) -> None:
        self._questionnaire = Questionnaire(refit)
        self._open(cases)

    def _open(self, cases: Cases) -> None:
        self.cases, self._ledger = cases, Ledger(cases)
        self._passed = defaultdict[str, set[int]](set)  # the cases that each window has left open
        self._made: dict[int, tuple[range, Callable[[], Data]]] = {}  # decisions by their last number, and their view
        self._coming: list[int] = []  # the case to `look_ahead` to, if any
        self._ready: _Look | None = None

    def next(self, queue: str, window: str, *, held_too: bool = False, again: bool = False) -> Data:
        """The first open case of the queue that this window has not passed, unless it asks for those `again`.

        One that is open in another window is left to that, unless `held_too`. A pair comes as the table of its
        clusters if they hold another open pair.
        """
        self._ledger.refresh()
        cases, verdicts = self.cases, self._ledger.verdicts
        if again:
            self._passed.pop(window, None)
        every = self._questionnaire.waiting(self._ledger) if queue == "questions" else cases.waiting(queue, verdicts)
        waiting = every.filter(~CASE.is_in(self._passed[window]))
        free = waiting if held_too else self._hold(waiting, window)
        if free.is_empty():
            rest = {"held": waiting.height, "passed": every.height - waiting.height}
            return self._state() | {"case": None, "rest": rest}
        if queue != "review" or cases.job != "dedupe":
            return self._state() | {"case": describe_pair(self._ledger, free["case"][0])}
        case, ready, self._ready = free["case"][0], self._ready, None
        news = self._ledger.history.slice(ready.history if ready else 0)
        if ready is None or ready.case != case or news.filter(touching(ready.members)).height:
            ready = self._look_at(case)
        self._coming = waiting.head(HOLDS_TRIED).filter(~touching(ready.members))["case"].head(1).to_list()
        return self._state() | ready.view

    def look_ahead(self) -> None:
        """While the reviewer reads, work out the cluster that should come next. A decision on it makes that void."""
        if self._coming:
            self._ready = self._look_at(self._coming.pop())

    def skip(self, numbers: Sequence[int], window: str) -> None:
        self._passed[window].update(numbers)

    def show(self, case: int) -> Data:
        self._ledger.refresh()
        return self._state() | {"case": describe_pair(self._ledger, case)}

    def show_records(self, ids: Sequence[str], side: int = 0) -> Data:
        """Their clusters as one table. In a link, the pair of these two, or the likeliest pair of one of that side."""
        self._ledger.refresh()
        cases = self._linked()
        if cases.job == "dedupe":
            members = members_of(self._ledger, cases, ids)
            pairs_of(cases, members["id"].head(MOST_ROWS).to_list())
            return self._state() | self._table(ids, members)
        if len(ids) == 2:
            pairs = cases.cases_of(pl.DataFrame([ids], ENDS, orient="row"))
        else:
            pairs = pairs_of(cases, list(ids), side)
        if pairs.is_empty():
            raise InputError("the run lists no pair for that. Tick one record of each table to compare them.")
        return self.show(pairs["case"][0])

    def decide(self, case: int, decision: Verdict, reason: str, reviewer: str, known: int) -> int:
        """Returns the decision's number. It overrules the others only if it was shown all: those up to `known`."""
        self._ledger.refresh()
        pair = self.cases.pair(case).with_columns(answer=pl.lit(decision))
        return self._keep(self._ledger.record(pair, reason, reviewer, known), partial(self.show, case))

    def is_proposed(self, case: int) -> bool:
        """Whether this alert has a clearance that awaits a second reviewer."""
        if self.cases.four_eyes:
            self._ledger.refresh()
        return bool(self._ledger.outcome(case)["verdict"] == PROPOSED)

    def group(self, groups: Sequence[Sequence[str]], reason: str, reviewer: str, known: int, *, sure: bool) -> int:
        """Decide that the records of each group are one, and that the groups are different."""
        self._ledger.refresh()
        pairs = answers_for(self._ledger, self._linked(), groups, sure=sure)
        view = partial(self.show_records, [id for group in groups for id in group])
        return self._keep(self._ledger.record(pairs, reason, reviewer, known), view)

    def undo(self, number: int, reviewer: str) -> Data:
        """Take back what this reviewer decided at this desk, and show it again."""
        self._ledger.refresh()
        if number not in self._made:
            raise InputError("that decision was not made on this page. To change it, open it under Decisions.")
        numbers, view = self._made[number]
        self._ledger.take_back(numbers, reviewer)
        del self._made[number]
        return view()

    def overview(self, state: str = "decided", query: str = "", page: int = 0) -> Data:
        """A page of the list of cases, and the measured error rates."""
        self._ledger.refresh()
        cases = self.cases
        rates = measure_rates(cases.strata, cases.pairs, self._ledger.verdicts)
        measured = {
            "rates": list(rates.sentences()) if cases.strata else [],
            "strata": [one._asdict() | {"true": one.true_matches()} for one in rates.tallies],
        }
        return self._state() | list_cases(self._ledger, state, query, page) | measured

    def search(self, query: str) -> Data:
        self._ledger.refresh()
        return self._state() | list_records(self._linked(), query)

    def ask_more(self) -> None:
        self._questionnaire.forget_questions()

    def refit(self) -> Data:
        """Run the job again with the decisions as labels, into the same folder, and say what changed."""
        self._ledger.refresh()
        cases, changes = self._questionnaire.refit(self._ledger, self._linked())
        self._open(cases)
        self._ledger.refresh()
        return self._state() | {"refitted": changes | self._questionnaire.prospect(self._ledger)}

    def _hold(self, waiting: pl.DataFrame, window: str) -> pl.DataFrame:
        """The first of these cases that no other window holds, which this one then does."""
        for some in waiting.iter_slices(HOLDS_TRIED):
            names = self.cases.hold_names(some)
            if held := hold_first(self.cases.store, window, names):
                return some.filter(names == held).head(1)
        return waiting.clear()

    def _look_at(self, case: int) -> _Look:
        ledger, cases = self._ledger, self._linked()
        members = members_of(ledger, cases, ids := cases.pairs.select(ENDS).row(case))
        every = members["id"].to_list()
        open_ = cases.pairs.filter(among(every), ~settled("review", ledger.verdicts), queue="review")
        view = self._table(ids, members) if open_.height > 1 else {"case": describe_pair(ledger, case)}
        return _Look(case, every, ledger.history.height, view)

    def _table(self, ids: Sequence[str], members: pl.DataFrame) -> Data:
        return {"case": None, "cluster": describe_cluster(self._ledger, self._linked(), ids, members)}

    def _keep(self, numbers: range, view: Callable[[], Data]) -> int:
        self._made[numbers[-1]] = numbers, view
        return numbers[-1]

    def _linked(self) -> LinkedCases:
        if not isinstance(self.cases, LinkedCases):
            raise InputError("a screening has alerts only. Find them under Decisions.")
        return self.cases

    def _state(self) -> Data:
        verdicts = self._ledger.verdicts
        progress = progress_of(self.cases, verdicts) | self._questionnaire.progress(self._ledger)
        unsure = verdicts.filter(~pl.col("disputed"), decision="unsure").height
        proposed = (verdicts["decision"] == PROPOSED).sum()
        unsettled = {"disputed": verdicts["disputed"].sum(), "unsure": unsure, "proposed": proposed}
        return {"mark": self.cases.mark, "progress": progress} | unsettled
