"""Text that stays text when a CSV file is opened in a spreadsheet."""

import polars as pl


def inert(texts: pl.Expr) -> pl.Expr:
    """With an apostrophe before whatever would start a formula.

    >>> pl.select(inert(pl.lit(pl.Series(["=1+1", " @a", "a=b"])))).to_series().to_list()
    ["'=1+1", "' @a", 'a=b']
    """
    return texts.str.replace(r"^(\s*[-=+@]|[\t\r])", "'$1")
