"""Work on only the values that need it, so that a clean column never pays for the untidy cases."""

from collections.abc import Callable

import polars as pl


def rewrite_where(values: pl.Series, mask: pl.Series, rewrite: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The values, with those under the mask rewritten. `rewrite` is not called when there are none.

    >>> rewrite_where(pl.Series(["a", "b"]), pl.Series([False, True]), lambda some: some + "!").to_list()
    ['a', 'b!']
    """
    if not mask.any():
        return values
    if mask.all(ignore_nulls=False):
        return rewrite(values)
    rows = mask.arg_true()
    return values.clone().scatter(rows, rewrite(values.gather(rows)))


def null_where(values: pl.Series, mask: pl.Series) -> pl.Series:
    """The values, with null under the mask.

    >>> null_where(pl.Series(["a", "b"]), pl.Series([False, True])).to_list()
    ['a', None]
    """
    return values.set(mask.fill_null(False), None) if mask.any() else values
