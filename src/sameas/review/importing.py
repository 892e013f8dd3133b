"""The decisions in a returned workbook, checked and then stored all at once."""

from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.tables import Source, source_name
from sameas.labels.answers import ROW_KEY, read_answers
from sameas.labels.store import ENDS, KEY, Decision, read_history, record_signed
from sameas.review.cases import CASE, Cases
from sameas.review.workbook import row_keys, shown

DIGITS = 1e-5  # a spreadsheet that takes an id for a number keeps about six digits of it in a CSV file


class Imported(NamedTuple):
    added: int
    known: int
    """Decisions that were imported before."""
    blank: int
    """Rows with no decision."""


def import_workbook(cases: Cases, source: Source, reviewer: str, encoding: str | None) -> Imported:
    """A row's own reviewer, if it has one, stands in place of `reviewer`."""
    name, answers = source_name(source, "the table"), read_answers(source, encoding)
    rows = answers.drop_nulls("decision").with_columns(
        pl.col("reason").fill_null(""), pl.col("reviewer").fill_null(reviewer), pl.col(ENDS).fill_null("")
    )
    runs = answers["key"].str.extract(ROW_KEY, 1)
    if (runs != cases.mark).any():
        raise InputError(
            f"{name} was exported from another run than the one in {cases.folder}. Nothing was imported. Import it "
            "into that run's folder" + (", or give it to a new run as --labels." if cases.job != "screen" else ".")
        )
    decided = _identify(cases, rows, name).unique([*KEY, "reviewer", "decision"], keep="last", maintain_order=True)
    if (torn := decided.filter(pl.len().over(*KEY, "reviewer") > 1)).height:
        raise InputError(f"{name} has two answers of one reviewer for {_named(torn)}. Keep one. Nothing was imported.")
    for unexplained in decided.filter(reason="").select("decision", "reason", *ENDS).rows():
        cases.check_reason(*unexplained)

    # What was imported before is not news, even if the pair has since been decided otherwise on the page.
    before = read_history(cases.store).filter(job=cases.job, route="workbook").unique([*KEY, "reviewer"], keep="last")
    new = decided.join(before, [*KEY, "reviewer", "decision", "reason"], "anti", maintain_order="left")
    signed = [
        (who, Decision(cases.job, left, right, decision, reason, seen, "workbook", overrules=False))
        for who, left, right, seen, decision, reason in new.select("reviewer", *KEY, "decision", "reason").rows()
    ]
    if signed:
        record_signed(cases.store, signed)
    return Imported(new.height, decided.height - new.height, answers.height - rows.height)


def _identify(cases: Cases, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """The key finds the pair, since a spreadsheet may have rewritten the ids. They must still agree with it."""
    if (lost := rows.filter(~pl.col("key").fill_null("").str.contains(ROW_KEY))).height:
        raise InputError(
            f"{name} has no key as it was exported for {_named(lost)}. Keep the column named key, and add no rows. "
            "Nothing was imported."
        )
    pairs = cases.pairs.filter(CASE.is_in(rows["key"].str.extract(ROW_KEY, 2).cast(pl.UInt32).implode()))
    ours = pairs.select(*ENDS, row_keys(cases, pairs), seen=cases.seen(pairs))
    found = rows.join(ours, "key", "left", suffix="_ours", maintain_order="left")
    agree = pl.all_horizontal(_same_id(pl.col(end), pl.col(f"{end}_ours")) for end in ENDS).fill_null(False)
    if (unknown := found.filter(~agree)).height:
        raise InputError(
            f"{name} has {_named(unknown)}, which is not the pair that was exported with that row's key. Put the ids "
            "back, and sort whole rows only. Nothing was imported."
        )
    return found.with_columns(left_id="left_id_ours", right_id="right_id_ours")


def _same_id(theirs: pl.Expr, ours: pl.Expr) -> pl.Expr:
    a, b = (id.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False) for id in (theirs, ours))
    rounded = theirs.str.contains("(?i)e") | (b.abs() >= 1e15)
    same_number = (a - b).abs() <= DIGITS * b.abs() * rounded
    return (theirs.str.strip_chars() == shown(ours).str.strip_chars()) | same_number


def _named(pairs: pl.DataFrame) -> str:
    left, right = pairs.select(ENDS).row(0)
    others = f" (one of {pairs.height:,} such rows)" if pairs.height > 1 else ""
    return f"{left[:80]!r} and {right[:80]!r}{others}"
