"""The commands screen, clear and selftest."""

from pathlib import Path
from typing import Any

import click

import sameas
from sameas.cli.options import job_options, run_job, spark_option, stacked
from sameas.settings.screening import Screening
lazy from sameas.labels.store import PROPOSED
lazy from sameas.result.alerts import kept_store, load_alerts

_screening_options = stacked(
    click.argument("customers"),
    click.option("--list", "lists", required=True, multiple=True, metavar="PATH", help="A watch list. Repeatable."),
    click.option("--list-id", metavar="COLUMN", help="The id column of a list that is an ordinary table."),
    click.option("--list-encoding", metavar="NAME", help="If the lists' differs from --encoding, such as utf-8."),
    click.option(
        "--prior", type=float, metavar="P", help=f"That a given customer is a given party. Default: {Screening.prior}."
    ),
    click.option(
        "--alert-probability",
        type=float,
        metavar="P",
        help=f"From which a pair alerts; the same name always does. Default: {Screening.alert_probability}.",
    ),
    click.option("--model", metavar="DIR", help="Keep the counts of words of an earlier screening."),
    job_options,
)


@click.command()
@_screening_options
@click.option("--since", metavar="DIR", help="An earlier screening: score what has changed, and list the changes.")
@click.option("--decisions", metavar="FILE", help="The store of clearances. Default: that of --since, or one in --out.")
@click.option(
    "--four-eyes/--no-four-eyes",
    default=None,
    help="A clearance needs a second reviewer. Default: as in --since, --decisions or --out.",
)
@click.option("--allow-shrinkage", is_flag=True, help="Accept a missing list, or a much smaller input, after --since.")
@spark_option
def screen(customers: str, out: str, **options: Any) -> None:
    """Find the customers who may be on watch lists."""

    def job(customers: str, decisions: str | None, **options: Any) -> Any:
        kept = None if decisions or options["since"] or "://" in out else kept_store(Path(out))
        result = sameas.screen(customers, decisions=decisions or kept, **options)
        return result if options["spark"] else result.for_folder(out)

    run_job(job, [customers], out, options, ["alerts.csv", "model.json", "report.html"])


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("customer_id")
@click.argument("list_id")
@click.option("--reason", required=True, metavar="TEXT", help="Why, for the record.")
@click.option("--reviewer", metavar="NAME", help="Default: the name of your account.")
@click.option("--list", "list_", metavar="NAME", help="As in alerts.csv, if two lists use this reference.")
@click.option("--undo", is_flag=True, help="Open a cleared alert again.")
def clear(
    folder: str, customer_id: str, list_id: str, reason: str, reviewer: str | None, list_: str | None, undo: bool
) -> None:
    """Clear a false alert, for as long as neither the customer nor the party changes."""
    result = load_alerts(folder)
    result.decide(customer_id, list_id, "undone" if undo else "non-match", reason=reason, reviewer=reviewer, list=list_)
    status = load_alerts(folder).every_alert.filter(customer_id=customer_id, list_id=list_id)["status"]
    if PROPOSED in status:
        click.echo(f"Proposed in {result.decisions}. The alert stays open until a second reviewer clears it too.")
    else:
        click.echo(f"{'Opened again' if undo else 'Cleared'} in {result.decisions}, from the next screening on.")


@click.command()
@_screening_options
@click.option("--seed", type=int, default=0, metavar="N", help="Of the alterations. Default: 0.")
def selftest(customers: str, out: str, **options: Any) -> None:
    """Measure screening's recall on altered names from the lists, and its rate of alerts on the customers."""
    run_job(sameas.selftest, [customers], out, options, ["recall.csv", "cases.csv"])
