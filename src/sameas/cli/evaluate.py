"""The `sameas evaluate` command."""

import click

from sameas.errors import InputError
lazy from sameas.jobs.evaluation import evaluate_result
lazy from sameas.result.loading import add_to_report


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--truth", required=True, metavar="FILE", help="Every true pair as left_id,right_id, or else id,entity.")
@click.option(
    "--limit", type=click.IntRange(0), default=10, metavar="N", help="Errors of each kind to list. Default: 10."
)
@click.option("--encoding", metavar="NAME", help="Of a truth file that is not UTF-8, such as cp1252.")
def evaluate(folder: str, truth: str, limit: int, encoding: str | None) -> None:
    """Measure a result against the truth: precision, recall, F1, calibration and the worst errors.

    The accuracy is also added to the result's report.html.
    """
    evaluation = evaluate_result(folder, truth, limit=limit, encoding=encoding)
    click.echo(evaluation.summary())
    try:
        add_to_report(folder, evaluation)
    except InputError as error:  # a folder that may only be read can still be evaluated
        click.echo(f"The report was left as it was. {error}", err=True)
