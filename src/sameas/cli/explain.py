"""The `sameas explain` command."""

import click

lazy from sameas.result.loading import load_result


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("left_id")
@click.argument("right_id")
@click.option("--input", "inputs", multiple=True, metavar="FILE", help="Where an input is now. Repeat for a link.")
@click.option("--encoding", metavar="NAME", help="Of the inputs, if the result does not record it.")
def explain(folder: str, left_id: str, right_id: str, inputs: tuple[str, ...], encoding: str | None) -> None:
    """Say why two records did or did not link, or a customer and a listed party alert."""
    click.echo(load_result(folder, inputs=inputs, encoding=encoding).explain(left_id, right_id).summary())
