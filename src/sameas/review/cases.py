"""The pairs or alerts of a result, in the one form that the page and the workbook show."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.explain.explanation import Explanation
from sameas.labels.store import ENDS, KEY, PROPOSED, Subject, latest_decisions
from sameas.result.storing import read_run, reading_result
from sameas.review.finding import wording

CASE = pl.col("case")


class Line(NamedTuple):
    """A field of both sides: the columns that each has for it."""

    name: str
    columns: tuple[Sequence[str], Sequence[str]]
    compared: bool = True


class Cell(NamedTuple):
    """One value of a line, with the name of its column if the line has several."""

    label: str
    text: str


class Other(NamedTuple):
    """A record that bears on a case: a rival for one side's place, or a member of that side's cluster."""

    side: int  # that it would stand on
    id: str
    case: int | None = None  # that it forms with the record across


class Cases(ABC):
    pairs: pl.DataFrame
    """`case` (the row number), both ids, `probability`, `weight`, `decision`, `stratum`, and the `queue`, if any."""
    lines: Sequence[Line]
    titles: tuple[str, str]
    strata: Sequence[dict[str, Any]] = ()
    four_eyes = False

    def __init__(self, folder: Path, run: dict[str, Any], store: Path) -> None:
        self.folder, self.run, self.store = folder, run, store
        self.job: Subject = run["job"]
        self.mark = run_mark(run)
        self._seen = pl.DataFrame(schema={"case": pl.UInt32} | dict.fromkeys(KEY, pl.String))
        self._wordings = pl.Series(dtype=pl.String)

    @abstractmethod
    def seen(self, pairs: pl.DataFrame) -> pl.Series:
        """The hash that a decision on each of these rows of `pairs` carries."""

    @abstractmethod
    def texts(self, pairs: pl.DataFrame, side: int) -> pl.DataFrame:
        """For one side of each of these rows of `pairs`, a column of text for each of `lines`."""

    @abstractmethod
    def explain(self, case: int) -> Explanation: ...

    @abstractmethod
    def rivals(self, case: int) -> list[Other]: ...

    @abstractmethod
    def evidence(self, pairs: pl.DataFrame) -> pl.Series:
        """The reasons for each of these rows of `pairs`, in one line."""

    def prepare(self) -> None:
        """Load what a search will need. Another thread may do so."""
        self.wordings()

    def pair(self, case: int) -> pl.DataFrame:
        if not 0 <= case < self.pairs.height:
            raise InputError(f"there is no case {case}. Load the page again.")
        return self.pairs.slice(case, 1)

    def hold_names(self, pairs: pl.DataFrame) -> pl.Series:
        """What a window holds while it shows each of these rows of `pairs`."""
        return f"{self.mark}-" + pairs["case"].cast(pl.String)

    def cells(self, case: int, side: int) -> list[list[Cell]]:
        """The values on each of `lines`, one by one."""
        texts = self.texts(self.pair(case), side).row(0)
        return [[Cell("", value) for value in text.split("; ") if value] for text in texts]

    def wordings(self) -> pl.Series:
        """The ids and values of each case, to `find` it by."""
        known = self._wordings
        if (new := self.pairs.slice(len(known))).height:
            left, right = (wording(self.texts(new, side)) for side in (0, 1))
            known = self._wordings = pl.concat([known, wording(new.select(ENDS)) + "\n" + left + "\n" + right])
        return known

    def count_rivals(self, pairs: pl.DataFrame) -> pl.Series:
        """For each of these rows of `pairs`, the other listed pairs of its two records that are among the cases."""
        listed = self.pairs.filter(pl.col("decision") != "non-match")
        ends = [pl.concat(listed[ENDS].get_columns())] * 2 if self.job == "dedupe" else listed[ENDS].get_columns()
        counts = (own.alias("id").value_counts() for own in ends)
        left, right = (pairs[end].replace_strict(*own, default=1) for end, own in zip(ENDS, counts, strict=True))
        return left + right - 2

    def fellows(self, case: int, side: int) -> tuple[list[Other], int]:
        """Some of the rest of that side's cluster, and how many the rest are."""
        return [], 0

    def other_texts(self, others: Sequence[Other], side: int) -> pl.DataFrame:
        """`texts` for these records, which all stand on that side."""
        return self.texts(self.pairs[[other.case or 0 for other in others]], side)

    def verdicts(self, history: pl.DataFrame) -> pl.DataFrame:
        """The `latest_decisions` that hold for the records as they are now, each with its `case`."""
        return self.current(latest_decisions(history, self.job))

    def current(self, decisions: pl.DataFrame) -> pl.DataFrame:
        """Those of `decisions` that are about one of the cases as it is now, each with its `case`."""
        if (new := decisions.join(self._seen, ENDS, "anti")).height:
            self.remember(self.pairs.join(new, ENDS, "semi"))
        return decisions.join(self._seen, KEY, maintain_order="left")

    def remember(self, pairs: pl.DataFrame) -> pl.Series:
        """`seen`, which is then not worked out again for `current`."""
        known = pairs.select(CASE, *ENDS, seen=self.seen(pairs))
        self._seen = pl.concat([self._seen.join(known, "case", "anti"), known], rechunk=True)
        return known["seen"]

    def waiting(self, queue: str, verdicts: pl.DataFrame) -> pl.DataFrame:
        """The cases of a queue that are still open, in the order in which they are to be shown.

        Unsure, disputed and proposed ones come last. Among the samples any answer counts, so none is asked again.
        The samples take one pair of each stratum at a time, shuffled, so their place says nothing of the run's answer.
        """
        own = self.pairs.filter(queue=queue)
        if queue == "samples":
            own = own.sort(pl.int_range(pl.len()).over("stratum"), CASE.hash())
        answered = CASE.is_in(verdicts["case"].implode())
        return pl.concat([own.filter(~answered), own.filter(answered, ~settled(queue, verdicts))])

    def check_reason(self, decision: str, reason: str, left_id: str, right_id: str) -> None:
        if self.job == "screen" and decision == "non-match" and not reason.strip():
            raise InputError(
                f"the alert of {left_id!r} on {right_id!r} has no reason, and the record must say why it was cleared. "
                "Give one."
            )


def settled(queue: str, verdicts: pl.DataFrame) -> pl.Expr:
    """Whether a case of that queue needs no further answer."""
    return CASE.is_in(settled_cases(queue, verdicts).implode())


def settled_cases(queue: str, verdicts: pl.DataFrame) -> pl.Series:
    """The cases that would need no further answer in that queue."""
    cases, decisions = verdicts["case"], verdicts["decision"]
    return cases.filter((decisions != "unsure") & (decisions != PROPOSED)) if queue == "review" else cases


def saved_run(folder: Path) -> dict[str, Any]:
    with reading_result(folder):
        run = read_run(folder, "link", "dedupe", "screen")
        if run["job"] != "screen" and "links.csv" not in run["files"]:
            raise InputError(f"{folder} has no links.csv. To review a job that ran on Spark, run it without --spark.")
        return run


def run_mark(run: dict[str, Any]) -> str:
    """Tells runs apart. The same job on the same files has the same mark."""
    facts = [run["job"], run["settings"], run["outcome"], [table["sha256"] for table in run["inputs"]]]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:8]
