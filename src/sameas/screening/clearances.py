"""What earlier decisions say of tonight's alerts."""

from pathlib import Path
from typing import get_args

import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import TablePlan
from sameas.labels.renumbering import NEW, carry_over, move_decisions, numbered_pairs
from sameas.labels.store import (
    ENDS,
    KEY,
    PROPOSED,
    Decision,
    Verdict,
    latest_decisions,
    read_history,
    standing_decisions,
)
from sameas.screening.hits import OUTWEIGHED, PAIR, outweighed, rivals_of, seen
from sameas.screening.parties import Parties
from sameas.settings.checks import check_choice

_STATUS = {"non-match": "cleared", PROPOSED: PROPOSED, "match": "confirmed", "unsure": "unsure"}
_ENDS = {"left_id": "customer_id", "right_id": "list_id"}


def four_eyed_decisions(history: pl.DataFrame) -> pl.DataFrame:
    """The `latest_decisions`. A clearance is only `proposed` until a second reviewer agrees, and then names both."""
    clearances = standing_decisions(history, "screen").filter(decision="non-match")
    each = clearances.filter(pl.struct(*KEY, pl.col("reviewer").str.to_lowercase()).is_last_distinct())
    agreed = each.group_by(KEY).agg(pl.col("reviewer", "reason").str.join("; "), reviewers=pl.len())
    latest = latest_decisions(history, "screen").with_columns(reviewers=pl.lit(0, pl.UInt32))
    cleared = latest.filter(decision="non-match").update(agreed, KEY)
    cleared = cleared.with_columns(decision=pl.when(reviewers=1).then(pl.lit(PROPOSED)).otherwise("decision"))
    return pl.concat([latest.filter(pl.col("decision") != "non-match"), cleared]).drop("reviewers").sort("number")


def with_status(alerts: pl.DataFrame, history: pl.DataFrame, four_eyes: bool) -> pl.DataFrame:
    """Add each alert's `status`, and the `reviewer`, `time` and `reason` of the decision that gives it.

    An alert that was decided when the customer or the party was otherwise is `reopened`.
    """
    decisions = four_eyed_decisions(history) if four_eyes else latest_decisions(history, "screen")
    decisions, ends = decisions.rename(_ENDS), list(_ENDS.values())
    known = alerts.join(decisions, ends, "semi").select(*ends, "identity").unique()
    known = known.with_columns(seen=seen(known["identity"])).join(decisions, [*ends, "seen"], "left")
    status = pl.col("decision").replace_strict(_STATUS, default="reopened", return_dtype=pl.String)
    known = known.select(*ends, "identity", "reviewer", "time", "reason", status=status)
    joined = alerts.join(known, [*ends, "identity"], "left", maintain_order="left")
    return joined.with_columns(pl.col("status").fill_null("open"))


def without_outweighed(alerts: pl.DataFrame, hits: pl.DataFrame, lead: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The alerts, `with_status`, that are not outweighed; and their hits, with those marked that are.

    A cleared alert outweighs nothing, and one that a reviewer has decided stays.
    """
    if "by_rule" not in alerts:
        return alerts, hits
    stays, leading = (alerts["by_rule"] | (alerts["status"] != "open")).to_numpy(), alerts["status"] != "cleared"
    marks = outweighed(
        alerts["weight"].to_numpy(),
        stays,
        alerts["listed_name"].to_numpy(),
        rivals_of(alerts),
        lead,
        leading.to_numpy(),
    )
    marked = alerts.select(PAIR).with_columns(pl.Series(OUTWEIGHED, marks))
    return alerts.filter(~marks), hits.join(marked, PAIR, "left", maintain_order="left")


def numbered_hits(hits: pl.DataFrame, customers: TablePlan, parties: Parties) -> pl.DataFrame | None:
    """Each pair with the `left_id` and `right_id` that it would have if no key had been taken for an id, if any was."""
    names = [one.table.name for one in parties.lists if one.plan.tables[0].id_inferred]
    if not customers.id_inferred and not names:
        return None
    keyed = pl.col("list").is_in([*names, *(Path(name).name for name in names)])
    number = pl.int_range(1, pl.len() + 1).over("list").cast(pl.String)
    listed = parties.frame.select("list", "list_id", right_id=pl.when(keyed).then(number).otherwise("list_id"))
    left = pl.col("row" if customers.id_inferred else "customer_id").cast(pl.String)
    return hits.select(*PAIR, left_id=left).join(listed, ["list", "list_id"])


def carry_clearances(store: Path, alerts: pl.DataFrame, numbered: pl.DataFrame) -> None:
    """Decisions that were stored under the row numbers of `numbered_hits` go on applying, if nothing has changed."""
    if (pairs := numbered_pairs(store, "screen")).is_empty():
        return
    direct = alerts.select(*PAIR, "identity", left_id="customer_id", right_id="list_id")
    former = alerts.select(*PAIR, "identity").join(numbered, PAIR)
    direct, former = (own.join(pairs, ENDS, "semi") for own in (direct, former))
    direct, former = (own.with_columns(seen=seen(own["identity"])) for own in (direct, former))
    moves = former.join(direct, KEY, "anti").select(
        *KEY, *map(pl.Expr.alias, map(pl.col, (*PAIR[:2], "seen")), NEW, strict=True)
    )
    carry_over(store, "screen", moves.unique())


def follow_parties(store: Path, alerts: pl.DataFrame) -> None:
    """The decisions on an alert that has gone apply to one that differs from it only in the party's id.

    They supersede what was decided under that id before, except a confirmation, which only a reviewer may overrule.
    """
    history = read_history(store)
    decided = history.filter(job="screen").unique(["left_id", "seen"], keep="last").select(KEY)
    now = alerts.join(decided, left_on="customer_id", right_on="left_id", how="semi")
    now = now.select(left_id="customer_id", right_id="list_id", seen=seen(now["identity"]))
    gone = decided.join(now, KEY, "anti")
    moves = gone.join(now.select(*KEY[::2], *map(pl.Expr.alias, map(pl.col, KEY), NEW, strict=True)), KEY[::2])
    if moves.height:
        confirmed = standing_decisions(history, "screen").filter(decision="match")
        move_decisions(store, history, "screen", moves.unique().join(confirmed, left_on=NEW, right_on=KEY, how="anti"))


def decide(alerts: pl.DataFrame, customer_id: str, list_id: str, verdict: Verdict, reason: str) -> list[Decision]:
    """The decision on one of these alerts. A reference that two lists use for different parties must not be unclear."""
    check_choice("decision", verdict, get_args(Verdict))
    if not isinstance(reason, str) or not reason.strip():
        raise InputError("the reason is empty, and the record must say why an alert was decided. Give one.")
    chosen = alerts.filter(customer_id=customer_id, list_id=list_id)
    if chosen.is_empty():
        raise InputError(f"there is no alert of customer {customer_id!r} on {list_id!r}. Take the ids from alerts.csv.")
    if chosen["identity"].n_unique() > 1:
        raise InputError(
            f"customer {customer_id!r} has alerts on different parties with the reference {list_id!r}, in "
            f"{' and '.join(chosen['list'])}. Name the list."
        )
    return [Decision("screen", customer_id, list_id, verdict, reason, seen(chosen["identity"])[0])]
