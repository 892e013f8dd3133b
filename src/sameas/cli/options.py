"""What the commands that write a result have in common."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

import click

from sameas.settings.embedding import Method
lazy from sameas.files.folder import check_destination
lazy from sameas.spark.saving import check_folder
lazy from sameas.spark.session import spark_session

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
_SHARE = click.FloatRange(0, 1)


def stacked(*options: Decorator) -> Decorator:
    """These options as one decorator, in the order in which --help lists them."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


spark_option = click.option("--spark", metavar="MASTER", help="Run on Spark, such as local[4] or yarn; writes Parquet.")
reading_options = stacked(
    click.option("--settings", metavar="FILE", help="TOML that overrides what is inferred; see `sameas inspect`."),
    click.option("--id", metavar="COLUMN", help="The id column. Default: the table's key, or else the row number."),
    click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8, such as cp1252."),
)
job_options = stacked(
    click.option("--out", required=True, metavar="DIR", help="The folder for the result."),
    reading_options,
    click.option("--threads", type=click.IntRange(1), metavar="N", help="Default: every core."),
)
linkage_options = stacked(
    job_options,
    click.option(
        "--false-match-rate", type=_SHARE, metavar="SHARE", help="At most this share of the matches is false."
    ),
    click.option(
        "--missed-match-rate", type=_SHARE, metavar="SHARE", help="At most this share of true matches goes unlisted."
    ),
    click.option("--labels", metavar="FILE", help="Pairs with a known answer: left_id, right_id, label."),
    click.option("--method", type=click.Choice(get_args(Method)), help="Match embedded names, with no model."),
    click.option("--model", metavar="DIR", help="Score with the model of an earlier result, with no training."),
    spark_option,
)


def run_job(
    job: Callable[..., Any],
    paths: list[str],
    out: str,
    options: dict[str, Any],
    files: Sequence[str] = ("links.csv", "model.json", "report.html"),
) -> None:
    if options["threads"]:
        os.environ["POLARS_MAX_THREADS"] = str(options["threads"])
    inputs = [path for path in (*paths, options.get("labels"), options["settings"]) if path]
    with ExitStack() as stack:
        if (master := options.get("spark")) is None:
            check_destination(out, files, list(map(Path, inputs)))
        else:
            spark = stack.enter_context(spark_session(master))
            check_folder(spark, out, [name.replace(".csv", ".parquet") for name in files], inputs)
            options = options | {"spark": spark}
        result = job(*paths, progress=sys.stderr.isatty(), **options)
        result.save(out)
    click.echo(f"{result.summary()}\n\nWritten to {out}")
