"""The report of a screening."""

from typing import Any

import polars as pl

from sameas.report import plots
from sameas.report.redaction import redacted_aggregates
from sameas.report.report import Lead, Listing, Section, counted, listing, report_page
from sameas.report.summary import about, printable
from sameas.report.tables import Aggregates, as_aggregates, file_name, tables_of_run
from sameas.screening.editions import edition_text

BAND = 2  # bits
_NO_FILE = "not one file on this machine, so no hash"


def screening_aggregates(run: dict[str, Any], alerts: pl.DataFrame) -> Aggregates:
    customers, *lists = run["inputs"]
    same, contradicted = pl.col("same_name"), pl.col("contradicted")
    kinds = {"same_name": same & ~contradicted, "contradicted": contradicted, "alike": ~same & ~contradicted}
    bands = alerts.group_by(weight=(pl.col("weight") // BAND * BAND).cast(pl.Int64))
    tables = [customers, *(one for one in lists if not one["list_format"])]
    of_run = tables_of_run(run | {"inputs": tables}, pl.Series(dtype=pl.Int64).to_numpy())
    return redacted_aggregates(of_run, run) | as_aggregates(
        lists=(
            {"list": file_name(one), "read_as": one["list_format"] or "a table", "edition": edition_text(one)}
            | {"sha256": one["sha256"] or ""}
            | {key: one[key] for key in ("parties", "names", "weak_names", "birth_dates")}
            for one in lists
        ),
        alert_weights=bands.agg(**{name: kind.sum() for name, kind in kinds.items()}).sort("weight").to_dicts(),
    )


def screening_page(run: dict[str, Any], tables: Aggregates) -> bytes:
    lists = {name: column for name, column in tables["lists"].items() if name != "sha256"}
    sections = [
        Section("The lists", "Check the counts against what each publisher states.", tables=[listing(lists)]),
        Section(
            "What this run used", "Each hash is a SHA-256. run.json also has the paths.", tables=[_provenance(run)]
        ),
    ]
    if "alert_weights" in tables:
        text = (
            "The weight is the evidence that a customer is the listed party, in bits: each bit doubles the odds. "
            "Review from the heaviest down. A contradicted alert has another birth date, country or sex than the party."
        )
        chart = plots.alert_weights(tables["alert_weights"])
        sections.insert(0, Section("Alerts by weight", text, [chart], [listing(tables["alert_weights"])]))
    described = [one for one in run["inputs"] if not one.get("list_format")]
    rest = [one for one in run["inputs"] if one.get("list_format")]
    return report_page(run | {"inputs": described + rest}, tables, _lead(run), sections)


def _provenance(run: dict[str, Any]) -> Listing:
    (customers, *lists), used = run["inputs"], run.get("used", {})
    model, earlier, store = (used.get(name) for name in ("model", "earlier_run", "decisions"))
    rows = [
        ("Time of the run", run.get("time", "not recorded")),
        (f"Customers: {file_name(customers)}", customers["sha256"] or _NO_FILE),
        *(
            (f"List: {name}", sha256 or _NO_FILE)
            for one in lists
            for name, sha256 in (one.get("files") or {file_name(one): one["sha256"]}).items()
        ),
    ]
    if used:
        rows += [
            ("Saved model", model["sha256"] if model else "none: the words were counted in this run"),
            ("Earlier run", f"that of {earlier['time'] or 'version ' + earlier['version']}" if earlier else "none"),
            ("Decisions", "{decisions:,} stored, with hash {sha256}".format(**store) if store else "none"),
            ("Reviewers for a clearance", "two" if run["outcome"].get("four_eyes") else "one"),
        ]
    return Listing("", ("what", "which"), [(printable(what), which) for what, which in rows], 2)


def _lead(run: dict[str, Any]) -> Lead:
    outcome, (customers, *lists) = run["outcome"], run["inputs"]
    figures = [
        (
            f"{outcome['rows'] - outcome['rows_not_screened']:,}",
            "rows screened",
            f"against {outcome['parties']:,} parties",
        ),
        (f"{outcome['alerts']:,}", "alerts", f"on {counted(outcome['customers_alerted'], 'customer')}"),
        (f"{outcome['cleared']:,}", "stay cleared", f"and {outcome['reopened']:,} are open again"),
        (f"{outcome['rows_not_screened']:,}", "not screened", "for want of a name"),
    ]
    text = (
        f"A pair alerts from probability {outcome['alert_probability']:g}, and always if the names are the same, as "
        f"they are in {counted(outcome['same_name'], 'alert')}. Expect {about(outcome['expected_true_alerts'])} of "
        f"the customers to be listed, if the stated prior of {outcome['prior']:g} for a pair holds. To measure what "
        "would be missed, run “sameas selftest”."
    )
    if outcome.get("four_eyes"):
        text += f" A second reviewer has yet to agree to {counted(outcome['clearances_proposed'], 'clearance')}."
    if "new" in outcome:
        text += " Since the earlier run, {new:,} are new, {changed:,} have changed and {gone:,} are gone.".format(
            **outcome
        )
    inputs = f"{file_name(customers)} against {', '.join(map(file_name, lists))}"
    return Lead("Screening report", inputs, figures, text)
