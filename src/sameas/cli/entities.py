"""The commands resolve, lookup and diff."""

from pathlib import Path
from typing import Any

import click

import sameas
from sameas.cli.options import job_options, run_job, spark_option
from sameas.errors import InputError
lazy from sameas.review.writing import table_writer, write_file


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1)
@job_options
@click.option("--since", metavar="DIR", help="An earlier run, whose ids, model and decisions are kept.")
@click.option("--refit", is_flag=True, help="With --since: fit a new model, and still keep the ids.")
@click.option("--allow-shrinkage", is_flag=True, help="With --since: accept a source that has lost many records.")
@click.option("--no-duplicates", multiple=True, metavar="SOURCE", help="Keep its records apart. Default: inferred.")
@click.option("--labels", metavar="FILE", help="Pairs with a known answer: left_id, right_id (as source:id), label.")
@click.option("--model", metavar="DIR", help="Score all the rows with the model of an earlier run.")
@spark_option
def resolve(files: tuple[str, ...], out: str, **options: Any) -> None:
    """Give one id to all the records of each customer, in any number of tables."""
    if not files and not options["since"]:
        raise click.UsageError("Missing argument 'FILE...'.")
    run_job(
        lambda *paths, **rest: sameas.resolve(paths, **rest),
        list(files),
        out,
        options,
        ["entities.csv", "links.csv", "model.json", "report.html"],
    )


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("file")
@click.option("--out", required=True, metavar="FILE", help="The table to write: .csv, .parquet or .xlsx.")
@click.option("--source", metavar="NAME", help="The source that FILE is laid out as. Default: known by its columns.")
@click.option("--min-probability", type=float, metavar="P", help="That a row is known. Default: that of a match.")
@click.option("--overwrite", is_flag=True, help="Replace the --out file if it exists.")
@click.option("--encoding", metavar="NAME", help="Of a text file that is not UTF-8, such as cp1252.")
def lookup(folder: str, file: str, out: str, **options: Any) -> None:
    """Find the entity of each row of FILE among those of a resolve."""
    table = sameas.lookup(folder, file, out, **options)
    click.echo(f"{table['entity_id'].count():,} of {table.height:,} rows have an entity.\n\nWritten to {out}")


@click.command()
@click.argument("before", metavar="DIR")
@click.argument("after", metavar="DIR")
@click.option("--pairs", type=click.Path(path_type=Path), metavar="FILE", help="Write every pair gained or lost.")
def diff(before: str, after: str, pairs: Path | None) -> None:
    """Show what changed between two runs of one job: pairs, entities, weights and columns."""
    write = table_writer(pairs) if pairs else None
    if pairs and pairs.exists():
        raise InputError(f"{pairs} exists. Choose another name.")
    found = sameas.diff(before, after)
    if pairs and write:
        write_file(pairs, lambda path: write(found.pairs, path))
    click.echo(found.summary())
