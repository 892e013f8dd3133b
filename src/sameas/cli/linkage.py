"""The commands link, dedupe, sweep and inspect."""

from typing import Any, get_args

import click

import sameas
from sameas.cli.options import job_options, linkage_options, reading_options, run_job
from sameas.settings.embedding import TRIALS, Method
from sameas.settings.options import Cardinality


@click.command()
@click.argument("left")
@click.argument("right")
@linkage_options
@click.option("--cardinality", type=click.Choice(get_args(Cardinality)), help="Which tables hold duplicates.")
def link(left: str, right: str, out: str, **options: Any) -> None:
    """Link the records of two tables."""
    run_job(sameas.link, [left, right], out, options)


@click.command()
@click.argument("records")
@linkage_options
def dedupe(records: str, out: str, **options: Any) -> None:
    """Group the records of one table."""
    run_job(sameas.dedupe, [records], out, options)


@click.command()
@click.argument("file")
@click.argument("second", metavar="[FILE]", required=False)
@click.option("--truth", required=True, metavar="FILE", help="The true pairs as left_id,right_id, or else id,entity.")
@click.option("--method", type=click.Choice(get_args(Method)), multiple=True, help="Repeat to compare. Default: tfidf.")
@click.option("--trials", type=int, default=TRIALS, metavar="N", help=f"Of each method. Default: {TRIALS}.")
@click.option("--seed", type=int, default=0, metavar="N", help="Of the draws. Default: 0.")
@click.option("--all-parameters", is_flag=True, help="Also vary buckets, hash tables, address, city and country.")
@job_options
def sweep(file: str, second: str | None, out: str, method: tuple[str, ...], **options: Any) -> None:
    """Search the parameters of --method on tables whose matches are known."""
    paths = [file] if second is None else [file, second]
    run_job(sameas.sweep, paths, out, options | {"method": method or None}, ["trials.csv", "sweep.html"])


@click.command()
@click.argument("file")
@click.argument("second", metavar="[FILE]", required=False)
@reading_options
def inspect(file: str, second: str | None, **options: Any) -> None:
    """Print the inferred settings, as TOML that --settings accepts, and the pairs that stated rules would give."""
    click.echo(sameas.inspect(file, second, **options).encode(), nl=False)
