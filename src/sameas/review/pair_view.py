"""A pair as the page shows it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sameas.explain.explanation import MISSING_LEVEL, Explanation, Term
from sameas.labels.store import ENDS, PROPOSED
from sameas.report.summary import plain_term
from sameas.review.cases import Cases, Cell, Other
from sameas.review.differences import mark_cells, mark_differences
from sameas.review.ledger import Ledger

Data = dict[str, Any]


def describe_pair(ledger: Ledger, case: int) -> Data:
    """A sample that has no decision yet is shown blind: with nothing that the run made of it."""
    cases, pair = ledger.cases, ledger.cases.pair(case)
    standing, row = ledger.standing(pair), pair.row(0, named=True)
    if cases.four_eyes and ledger.outcome(case)["verdict"] != "non-match":
        standing = standing.with_columns(pl.col("decision").replace("non-match", PROPOSED))
    blind = row["queue"] == "samples" and standing.is_empty()
    explanation = None if blind else cases.explain(case)
    terms = [term for term in explanation.terms if term.level != MISSING_LEVEL] if explanation else []
    fellows = [([], 0) if blind else cases.fellows(case, side) for side in (0, 1)]
    members = {other.id for own, _ in fellows for other in own}
    rivals = [other for other in cases.rivals(case) if other.id not in members]
    texts = [cases.texts(cases.pair(case), side).row(0) for side in (0, 1)]
    return {
        "number": case,
        "ids": [row[end] for end in ENDS],
        "lines": _lines(cases, [cases.cells(case, side) for side in (0, 1)], terms),
        "run": explanation and _outcome(cases, row, explanation),
        "decisions": describe_decisions(standing),
        "changed": standing.is_empty() and any(seen != cases.seen(pair)[0] for seen in ledger.about(pair)["seen"]),
        "sides": [
            {
                "rivals": _others(ledger, [one for one in rivals if one.side == side], texts[1 - side], blind=blind),
                "cluster": _others(ledger, fellows[side][0], texts[1 - side], blind=blind),
                "cluster_size": fellows[side][1],
            }
            for side in (0, 1)
        ],
    }


def describe_decisions(standing: pl.DataFrame) -> list[Data]:
    return standing.select("number", *ENDS, "reviewer", "time", "decision", "reason").to_dicts()


def _outcome(cases: Cases, row: Data, explanation: Explanation) -> Data:
    """A pair that is for review though it lies below the cut-off has that as `below`."""
    cut_off = cases.run["outcome"].get("review_probability", 0.0)
    return {
        "decision": row["decision"],
        "probability": explanation.probability,
        "weight": explanation.weight if row["weight"] is None else row["weight"],
        "below": cut_off if row["decision"] == "review" and row["probability"] < cut_off else None,
        "similarity": explanation.similarity,
        "steps": explanation.steps,
        "remarks": explanation.remarks(),
    }


def _lines(cases: Cases, cells: Sequence[Sequence[list[Cell]]], terms: Sequence[Term]) -> list[Data]:
    """A term stands beside its field, or else on a line of its own."""
    rows = {(line.name, line.compared): pair for line, *pair in zip(cases.lines, *cells, strict=True)}
    for term in terms:
        rows.setdefault((term.field, True), [[Cell("", text)] if text else [] for text in (term.left, term.right)])
    return [
        {
            "name": name,
            "compared": compared,
            "values": mark_cells(*pair),
            "terms": [
                (plain_term(term.name), term.level, term.bits) for term in terms if compared and term.field == name
            ],
        }
        for (name, compared), pair in sorted(rows.items(), key=lambda row: not row[0][1])
        if any(pair)
    ]


def _others(ledger: Ledger, others: Sequence[Other], across: Sequence[str], *, blind: bool) -> list[Data]:
    """Each is marked where it differs from the record `across`."""
    if not others:
        return []
    cases, found = ledger.cases, []
    for other, texts in zip(others, cases.other_texts(others, others[0].side).rows(), strict=True):
        lines = zip(cases.lines, texts, across, strict=True)
        values = [mark_differences(own, theirs)[0] for line, own, theirs in lines if own and line.compared]
        outcome = {} if other.case is None or blind else ledger.outcome(other.case)
        found.append({"id": other.id, "values": values} | outcome)
    return found
