"""The contents of run.json for a screening, and its summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sameas.fields.infer import plan_settings
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.labels.store import PROPOSED
from sameas.model.saved import Model
from sameas.report.summary import about, table_lines, warning_lines
from sameas.report.tables import file_name
from sameas.result.findings import cleaning_warnings, list_unread
from sameas.result.inputs import lasting_path
from sameas.result.run import describe_input, describe_run
from sameas.screening.editions import describe_edition, edition_text, stale_warnings
from sameas.screening.model import has_stated_weights
from sameas.screening.parties import Parties
from sameas.settings.options import Settings, TableSettings
from sameas.settings.toml import settings_to_dict

UNREAD_TEXTS = 1000  # the commonest are kept for an example, and the rest only counted


class Tally(NamedTuple):
    """Counts of the customers' rows."""

    rows: int
    scored: int  # against every party
    without_id: int
    unread: pl.DataFrame
    filled: Counter[str]  # for each column

    @classmethod
    def of(cls, parts: Sequence[Tally]) -> Tally:
        rows, scored, without_id, unread, filled = zip(*parts, strict=True)
        texts = (
            pl.concat(unread).group_by("table", "column", "text").sum().sort("count", "text", descending=[True, False])
        )
        rare = pl.int_range(pl.len()).over("column") >= UNREAD_TEXTS
        texts = texts.with_columns(text=pl.when(rare).then(pl.col("text").first().over("column")).otherwise("text"))
        return cls(
            sum(rows),
            sum(scored),
            sum(without_id),
            texts.group_by("table", "column", "text").sum(),
            sum(filled, Counter()),
        )


def describe_lists(parties: Parties) -> list[dict[str, Any]]:
    return [
        _describe(one.table, one.plan, one.unread, one.parties.height)
        | one.counts()
        | {"list_format": one.format, "path": str(Path(one.table.name).absolute()) if one.paths else None}
        | describe_edition(one, datetime.now(UTC).date())
        for one in parties.lists
    ]


def describe_screening(
    table: Table,
    plan: Plan,
    settings: Settings,
    model: Model,
    parties: Parties,
    lists: list[dict[str, Any]],
    tally: Tally,
    changed: int | None,
) -> dict[str, Any]:
    """The contents of run.json for a screening.

    `lists` is from `describe_lists`. `changed` is the number of parties that are new since any earlier run.
    """
    inputs = [_describe(table, plan, tally.unread, tally.rows) | {"rows": tally.rows, "filled": dict(tally.filled)}]
    inputs[0]["path"] = lasting_path(table)
    warnings = [*table.notes, *plan.warnings, *cleaning_warnings(model.counts.drop_nulls("habit"), [table.name])]
    for one, described in zip(parties.lists, lists, strict=True):
        warnings += [*one.warnings(), *stale_warnings(described)]
    if has_stated_weights(model):
        warnings.append(
            "The model weighs names as version 0.3.0 did, so its probabilities are not calibrated. To renew it, screen "
            "once without --since, and give that result as --model."
        )
    if tally.without_id:
        warnings.append(f'{tally.without_id:,} rows of {table.name} have no id, and go by "row" and their number.')
    if not tally.rows:
        warnings.append(f"{table.name} has no rows, so nobody was screened.")
    outcome = {"rows": tally.rows, "parties": parties.frame.height, **model.parameters["screening"]}
    if changed is not None:
        outcome |= {"rows_scored_anew": tally.scored, "parties_scored_anew": changed}
    read = plan_settings(plan, Settings())
    stated = replace(settings, id=None, left=TableSettings(id=read.id, columns=read.columns))
    run = describe_run(plan, settings, inputs + lists, outcome, warnings)
    return run | {"job": "screen", "settings": settings_to_dict(stated)}


def _describe(table: Table, plan: Plan, unread: pl.DataFrame, records: int) -> dict[str, Any]:
    columns = {column.name: (field.name, column) for field in plan.fields for column in field.columns[0]}
    own = plan.tables[0]
    return describe_input(table, own.id, records, records, columns, own.ignored, list_unread(unread, 0))


def count_alerts(alerts: pl.DataFrame, unscreened: pl.DataFrame, changes: pl.DataFrame | None) -> dict[str, Any]:
    shown = alerts.filter(pl.col("status") != "cleared")
    counts = shown.select(
        alerts=pl.len(),
        customers_alerted=pl.col("customer_id").n_unique(),
        same_name=pl.col("same_name").sum(),
        contradicted=pl.col("contradicted").sum(),
        reopened=(pl.col("status") == "reopened").sum(),
        clearances_proposed=(pl.col("status") == PROPOSED).sum(),
    ).row(0, named=True)
    # A customer who is on several lists counts once, by the list that it is likeliest to be on.
    on_lists = shown.group_by("customer_id", "list").agg(pl.col("probability").sum().clip(upper_bound=1))
    expected = on_lists.group_by("customer_id").agg(pl.col("probability").max())["probability"].sort().sum()
    counts |= {"expected_true_alerts": round(expected, 1)}
    counts |= {"cleared": alerts.height - shown.height, "rows_not_screened": unscreened.height}
    return counts | {
        kind: int((changes["change"] == kind).sum()) for kind in ("new", "changed", "gone") if changes is not None
    }


def summarise_screening(run: dict[str, Any]) -> str:
    lines = [line for one in run["inputs"] for line in (_list_lines if one.get("list_format") else table_lines)(one)]
    lines += [f"List:        {file_name(one)}: {edition_text(one)}" for one in run["inputs"] if one.get("file_date")]
    return "\n".join([*lines, *_outcome(run["outcome"]), *warning_lines(run["warnings"])])


def _list_lines(one: dict[str, Any]) -> Iterator[str]:
    yield f"{one['name']}: {one['list_format']}"
    yield "  {parties:,} parties, {names:,} names, {weak_names:,} weak aliases, {birth_dates:,} birth dates".format(
        **one
    )
    yield from (
        "  {column}: {count:,} not understood, such as {example!r}".format(**unread) for unread in one["not_understood"]
    )
    yield ""


_OUTCOME = {  # each line, and the figures of which one must be there for it to be shown
    "Screened:    {screened:,} rows against {parties:,} parties": ("parties",),
    "No name:     {rows_not_screened:,} rows could not be screened; see unscreened.csv": ("rows_not_screened",),
    "Alerts:      {alerts:,} on {customers_alerted:,} customers, from probability {alert_probability:g}": ("parties",),
    "             {same_name:,} have the same name, and other details contradict {contradicted:,}": ("alerts",),
    "             expect {true} of those customers to be listed, if the prior of {prior:g} holds": ("alerts",),
    "Cleared:     {cleared:,} more stay cleared, and {reopened:,} are open again": ("cleared", "reopened"),
    "Four eyes:   {clearances_proposed:,} clearances await a second reviewer": ("four_eyes",),
    "Since then:  {new:,} new, {changed:,} changed, {gone:,} gone": ("compared",),
    "             {rows_scored_anew:,} rows and {parties_scored_anew:,} parties were scored anew": ("compared",),
}


def _outcome(outcome: dict[str, Any]) -> list[str]:
    figures = outcome | {
        "screened": outcome["rows"] - outcome["rows_not_screened"],
        "true": about(outcome["expected_true_alerts"]),
        "compared": "new" in outcome,
    }
    return [line.format(**figures) for line, needed in _OUTCOME.items() if any(map(figures.get, needed))]
