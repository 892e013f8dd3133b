"""A table for the terminal."""

from collections.abc import Iterator, Sequence


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], texts: int = 1) -> Iterator[str]:
    """The first `texts` columns are set to the left, and the rest to the right. Nothing if there are no rows."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows) if rows else ():
        cells = [
            *map(str.ljust, row[:texts], widths[:texts], strict=True),
            *map(str.rjust, row[texts:], widths[texts:], strict=True),
        ]
        yield "  ".join(cells).rstrip()
