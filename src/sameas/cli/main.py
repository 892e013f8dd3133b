"""The `sameas` command: a thin layer over the functions of the same names."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click

from sameas.cli.evaluate import evaluate
from sameas.errors import InputError
from sameas.jobs import api
from sameas.settings.embedding import Method
from sameas.settings.options import Cardinality
from sameas.version import __version__

Command = Callable[..., None]
_SHARE = click.FloatRange(0, 1)


def _reading_options(command: Command) -> Command:
    for option in (
        click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8, such as cp1252."),
        click.option("--id", metavar="COLUMN", help="The id column. Default: one named id, or else the row number."),
        click.option("--settings", metavar="FILE", help="TOML that overrides what is inferred; see `sameas inspect`."),
    ):
        command = option(command)
    return command


def _job_options(command: Command) -> Command:
    for option in (
        click.option("--threads", type=click.IntRange(1), metavar="N", help="Default: every core."),
        _reading_options,
        click.option("--out", required=True, metavar="DIR", help="The folder for the result."),
    ):
        command = option(command)
    return command


def _linkage_options(command: Command) -> Command:
    for option in (
        click.option("--model", metavar="DIR", help="Score with the model of an earlier result, with no training."),
        click.option("--method", type=click.Choice(get_args(Method)), help="Match embedded names, with no model."),
        click.option("--labels", metavar="FILE", help="Pairs with a known answer: left_id, right_id, label."),
        click.option(
            "--missed-match-rate",
            type=_SHARE,
            metavar="SHARE",
            help="At most this share of true matches goes unlisted.",
        ),
        click.option(
            "--false-match-rate", type=_SHARE, metavar="SHARE", help="At most this share of the matches is false."
        ),
        _job_options,
    ):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sameas")
def cli() -> None:
    """Find the records that describe the same person when there is no shared key."""


@cli.command()
@click.argument("left")
@click.argument("right")
@_linkage_options
@click.option("--cardinality", type=click.Choice(get_args(Cardinality)), help="Which tables hold duplicates.")
def link(left: str, right: str, out: str, **options: Any) -> None:
    """Link the records of two tables."""
    _job(api.link, [left, right], out, options)


@cli.command()
@click.argument("records")
@_linkage_options
def dedupe(records: str, out: str, **options: Any) -> None:
    """Group the records of one table."""
    _job(api.dedupe, [records], out, options)


@cli.command()
@click.argument("file")
@click.argument("second", metavar="[FILE]", required=False)
@click.option("--truth", required=True, metavar="FILE", help="The true pairs as left_id,right_id, or else id,entity.")
@click.option("--method", type=click.Choice(get_args(Method)), multiple=True, help="Repeat to compare. Default: tfidf.")
@click.option("--trials", type=int, default=api.TRIALS, metavar="N", help=f"Of each method. Default: {api.TRIALS}.")
@click.option("--seed", type=int, default=0, metavar="N", help="Of the draws. Default: 0.")
@click.option("--all-parameters", is_flag=True, help="Also vary buckets, hash tables, address, city and country.")
@_job_options
def sweep(file: str, second: str | None, out: str, method: tuple[str, ...], **options: Any) -> None:
    """Search the parameters of --method on tables whose matches are known."""
    paths = [file] if second is None else [file, second]
    _job(api.sweep, paths, out, options | {"method": method or None}, ["trials.csv", "sweep.html"])


@cli.command()
@click.argument("file")
@click.argument("second", metavar="[FILE]", required=False)
@_reading_options
def inspect(file: str, second: str | None, **options: Any) -> None:
    """Print the inferred settings, as TOML that --settings accepts, and the pairs that stated rules would give."""
    click.echo(api.inspect(file, second, **options).encode(), nl=False)


cli.add_command(evaluate)


def _job(
    job: Callable[..., Any],
    paths: list[str],
    out: str,
    options: dict[str, Any],
    files: Sequence[str] = ("links.csv", "model.json"),
) -> None:
    from sameas.files.folder import check_destination

    if options["threads"]:
        os.environ["POLARS_MAX_THREADS"] = str(options["threads"])
    check_destination(out, files, [Path(path) for path in (*paths, options.get("labels")) if path])
    result = job(*paths, progress=sys.stderr.isatty(), **options)
    result.save(out)
    click.echo(f"{result.summary()}\n\nWritten to {out}")


def main() -> None:
    """Exit with 0 for success, and with 2 and one message for bad input or usage."""
    gc.disable()  # the work is in a few large arrays, and collecting only slows the imports
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that kernels need
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the last collection, which would visit every object that Numba made
