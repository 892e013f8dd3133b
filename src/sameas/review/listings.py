"""The lists of the review page: cases by their state, and the records that a search finds."""

import polars as pl

from sameas.labels.store import ENDS, PROPOSED
from sameas.review.cases import CASE
from sameas.review.finding import MOST_COUNTED, find
from sameas.review.ledger import Ledger
from sameas.review.linked_cases import LinkedCases, touching
from sameas.review.pair_view import Data
from sameas.settings.checks import check_choice

PAGE, FOUND = 100, 25  # cases on a page of a list, and records of each table for a search
_VERDICT = pl.col("verdict")
STATES = {
    "decided": _VERDICT.is_not_null(),
    "waiting": _VERDICT.is_null() & (pl.col("queue") == "review"),
    "unsure": (_VERDICT == "unsure") & ~pl.col("disputed"),
    "disputed": pl.col("disputed"),
    "match": _VERDICT == "match",
    "non-match": _VERDICT == "non-match",
    PROPOSED: _VERDICT == PROPOSED,
    "all": _VERDICT.is_not_null() | (pl.col("queue") == "review"),
}


def list_cases(ledger: Ledger, state: str, query: str, page: int) -> Data:
    """Disputed ones come first, then unsure ones, then confirmed alerts, and then the latest."""
    check_choice("state", state, tuple(STATES))
    cases, said = ledger.cases, ["disputed", "number", "reviewer", "time", "reason"]
    pairs = cases.pairs.select(CASE, *ENDS, "probability", "queue")
    pairs = pairs[find(cases.wordings(), query)] if query.strip() else pairs
    pairs = pairs.join(ledger.verdicts.select(CASE, *said, verdict="decision"), "case", "left", maintain_order="left")
    urgent = "disputed", _VERDICT == "unsure", (_VERDICT == "match") & (cases.job == "screen"), "number"
    listed = pairs.filter(STATES[state]).sort(urgent, descending=True, nulls_last=True, maintain_order=True)
    page = max(min(page, (listed.height - 1) // PAGE), 0)
    shown = listed.slice(page * PAGE, PAGE)
    names = {end: cases.texts(shown, side).to_series() for side, end in enumerate(("left", "right"))}
    counts = {name: which.sum() for name, which in STATES.items() if name != PROPOSED or cases.four_eyes}
    return {
        "listed": shown.with_columns(**names).to_dicts(),
        "counts": pairs.select(**counts).row(0, named=True),
        "page": page,
        "pages": -(-listed.height // PAGE),
    }


def list_records(cases: LinkedCases, query: str) -> Data:
    """The records of each table that hold every word. With no word, one record of each of the largest clusters."""
    catalogue, tables = cases.catalogue, []
    for side in range(1 + (cases.job == "link")):
        ids, count = catalogue.search(query, side, FOUND)
        if not query.strip():
            ids = cases.at_hand(catalogue.largest_clusters.head(FOUND).to_list(), side)
        members = catalogue.clusters(ids).select("id", size=pl.len().over("cluster_id")).filter(pl.col("id").is_in(ids))
        cells, sizes = cases.filled_columns(ids, side), dict(members.rows())
        rows = [{"id": id, "size": sizes[id], "values": texts} for id, *texts in cells.rows()]
        counted = {"count": min(count, MOST_COUNTED), "more": count > MOST_COUNTED}
        tables.append({"columns": cells.columns[1:], "rows": rows} | counted)
    return {"found": tables, "note": catalogue.note}


def pairs_of(cases: LinkedCases, ids: list[str], side: int | None = None) -> pl.DataFrame:
    """The listed pairs of these records, which are cases from now on, likeliest first."""
    which = touching(ids) if side is None else pl.col(ENDS[side]).is_in(ids)
    cases.cases_of(cases.catalogue.result.links.filter(which))
    return cases.pairs.filter(which).sort("probability", descending=True, nulls_last=True, maintain_order=True)
