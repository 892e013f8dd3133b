"""The commands review, finalise, join and merge."""

from collections.abc import Callable
from typing import Any, get_args

import click

import sameas
from sameas.cli.options import stacked
from sameas.settings.review import KeptRows, Undecided

_result_options = stacked(
    click.argument("folder", metavar="DIR"),
    click.option("--input", "inputs", multiple=True, metavar="FILE", help="Where an input is now. Repeatable."),
    click.option("--encoding", metavar="NAME", help="Of a returned CSV file, or of inputs if the result lacks it."),
)
_final_options = stacked(
    click.option(
        "--undecided",
        type=click.Choice(get_args(Undecided)),
        default="keep",
        help="What becomes of review pairs with no answer; match takes those above 0.5. Default: keep.",
    ),
    _result_options,
)
_table_options = stacked(
    click.option("--out", required=True, metavar="FILE", help="A .csv, .parquet or .xlsx file."),
    click.option("--overwrite", is_flag=True, help="Replace the file if it exists and is not an input."),
    _final_options,
)


@click.command()
@click.option("--reviewer", metavar="NAME", help="Default: the name of your account.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Of the page. Default: any free one.")
@click.option("--export", metavar="FILE", help="Write what is undecided to a new .xlsx workbook instead.")
@click.option("--samples", is_flag=True, help="With --export: the samples that measure the error rates.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="With --export: at most so many rows.")
@click.option("--import", "returned", metavar="FILE", help="Store the decisions in a returned workbook.")
@click.option("--status", is_flag=True, help="Print the progress, disputes and measured error rates.")
@_result_options
def review(
    folder: str,
    reviewer: str | None,
    port: int | None,
    export: str | None,
    samples: bool,
    limit: int | None,
    returned: str | None,
    status: bool,
    **options: Any,
) -> None:
    """Decide doubtful pairs or alerts, in a browser or in a workbook."""
    if sum((export is not None, returned is not None, status, port is not None)) > 1:
        raise click.UsageError("--export, --import, --status and --port do not go together. Give one.")
    if export is None and (samples or limit):
        raise click.UsageError("--samples and --limit go with --export.")
    if export is not None:
        rows = sameas.export_review(folder, export, samples=samples, limit=limit, **options)
        click.echo(f"Rows written to {export}: {rows:,}. Fill in the decision column, and bring it back with --import.")
    elif returned is not None:
        added, known, blank = sameas.import_review(folder, returned, reviewer=reviewer, **options)
        click.echo(f"Decisions added: {added:,}. Imported before: {known:,}. Rows with no decision: {blank:,}.")
    elif not status:
        sameas.serve_review(folder, reviewer=reviewer, port=port or 0, announce=_invite, **options)
    if status or returned is not None:
        click.echo(sameas.review_status(folder, **options).summary())


def _invite(link: str) -> None:
    click.echo(f"Open {link}\nEach decision is saved at once. Press Ctrl+C to stop.")


@click.command()
@_final_options
def finalise(folder: str, **options: Any) -> None:
    """Write the final links and clusters, after the reviewers' decisions."""
    click.echo(f"{sameas.finalise(folder, **options).summary()}\n\nWritten to {folder}, as final_*.csv")


@click.command()
@click.option(
    "--rows", type=click.Choice(get_args(KeptRows)), default="all", help="Which unlinked rows to keep. Default: all."
)
@_table_options
def join(folder: str, out: str, **options: Any) -> None:
    """Write the inputs joined through their matches, after any decisions."""
    _write(sameas.join, folder, out, options)


@click.command()
@_table_options
def merge(folder: str, out: str, **options: Any) -> None:
    """Write one record for each cluster, with each value's source, after any decisions."""
    _write(sameas.merge, folder, out, options)


def _write(make: Callable[..., Any], folder: str, out: str, options: dict[str, Any]) -> None:
    table = make(folder, out, announce=click.echo, **options)
    click.echo(f"\nRows written to {out}: {table.height:,}")
