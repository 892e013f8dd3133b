"""The cases of a screening: its alerts, with the customer on the left and the listed party on the right."""

from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from sameas.explain.alerts import explain_alert
from sameas.explain.explanation import Explanation
from sameas.labels.store import ENDS, needs_four_eyes
from sameas.result.alerts import HITS_FILE, has_four_eyes, store_of
from sameas.result.review_set import RIVALS
from sameas.result.storing import read_frame, reading_result
from sameas.review.cases import CASE, Cases, Line, Other
from sameas.review.customer_columns import uncompared_columns
from sameas.screening.clearances import four_eyed_decisions
from sameas.screening.hits import one_for_each_pair, seen, with_terms

_DETAILS = {"weak alias": "weak_names", "birth date": "birth_dates", "sex": "sex", "country": "countries"}
_DETAILS |= {"place": "places", "identifier": "identifiers"}


class AlertCases(Cases):
    titles = "Customer", "Listed party"

    def __init__(self, folder: Path, run: dict[str, Any]) -> None:
        super().__init__(folder, run, store_of(folder))
        self.four_eyes = has_four_eyes(run) or needs_four_eyes(self.store)
        with reading_result(folder):
            self._alerts = one_for_each_pair(with_terms(read_frame(folder / HITS_FILE)))
        self.pairs = self._alerts.select(
            "probability",
            "weight",
            left_id="customer_id",
            right_id="list_id",
            decision=pl.lit("alert"),
            stratum=pl.lit(None, pl.String),
            queue=pl.lit("review"),
        ).with_row_index("case")

    @cached_property
    def lines(self) -> list[Line]:  # type: ignore[override]
        own = [Line(name, ((), ()), name not in ("kind", "list")) for name in _texts(0)]
        return own + [Line(name, ((name,), ()), False) for name in self._uncompared.columns]

    @cached_property
    def _uncompared(self) -> pl.DataFrame:
        found = uncompared_columns(self.run, self.pairs["left_id"])
        return found.rename(lambda name: f"{name} " if name in _texts(0) else name)

    def seen(self, pairs: pl.DataFrame) -> pl.Series:
        return seen(self._alerts["identity"].gather(pairs["case"]))

    def texts(self, pairs: pl.DataFrame, side: int) -> pl.DataFrame:
        texts = self._alerts[pairs["case"]].with_columns(**_texts(side)).select(*_texts(side))
        further = (pl.lit("").alias(own.name) if side else own.gather(pairs["case"]) for own in self._uncompared)
        return texts.with_columns(further).fill_null("")

    def verdicts(self, history: pl.DataFrame) -> pl.DataFrame:
        """Under four eyes, a clearance that one reviewer has made is only PROPOSED."""
        return self.current(four_eyed_decisions(history)) if self.four_eyes else super().verdicts(history)

    def explain(self, case: int) -> Explanation:
        return explain_alert(self._alerts.row(case, named=True) | {"status": "open"}, self.run["outcome"]["prior"])

    def evidence(self, pairs: pl.DataFrame) -> pl.Series:
        return self._alerts["reasons"].gather(pairs["case"])

    def rivals(self, case: int) -> list[Other]:
        """The customer's other alerts, and the party's."""
        return [
            Other(1 - side, id, number)
            for side, end in enumerate(ENDS)
            for number, id in self.pairs.filter(pl.col(end) == self.pairs[end][case], case != CASE)
            .select(CASE, ENDS[1 - side])
            .head(RIVALS)
            .rows()
        ]


def _texts(side: int) -> dict[str, pl.Expr]:
    """The name is the one that matched."""
    record, name = pl.col(("customer", "party")[side]).struct, pl.col(("customer_name", "listed_name")[side])
    listing = pl.concat_list("list", "programmes").list.join("; ")
    return {
        "name": name,
        "other names": record.field("names").list.set_difference(pl.concat_list(name)).list.sort().list.join("; "),
        **{label: record.field(detail).list.join("; ") for label, detail in _DETAILS.items()},
        "kind": record.field("kind") if side else pl.lit(""),
        "list": listing if side else pl.lit(""),
    }
