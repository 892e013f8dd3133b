"""The `sameas explain` command."""

from pathlib import Path

import click

from sameas.errors import InputError
lazy from sameas.result.loading import load_result
lazy from sameas.review.writing import write_file

_MARK = b'<meta name="generator" content="sameas explain">'


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("left_id")
@click.argument("right_id")
@click.option("--input", "inputs", multiple=True, metavar="FILE", help="Where an input is now. Repeat for a link.")
@click.option("--encoding", metavar="NAME", help="Of the inputs, if the result does not record it.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)
def explain(
    folder: str, left_id: str, right_id: str, html: Path | None, inputs: tuple[str, ...], encoding: str | None
) -> None:
    """Say why two records did or did not link, or a customer and a listed party alert."""
    if html and html.exists() and not (html.is_file() and _MARK in html.read_bytes()):
        raise InputError(f"{html} exists, and is not the page of an explanation. Choose another name.")
    explanation = load_result(folder, inputs=inputs, encoding=encoding).explain(left_id, right_id)
    if html:
        write_file(html, lambda path: path.write_text(explanation.page(), "utf-8", "backslashreplace"))
    click.echo(explanation.summary())
