"""Cleaned dates as text."""

import polars as pl


def spell_dates(firsts: pl.Series, lasts: pl.Series, between: str) -> pl.Series:
    """Intervals whose ends are YYYYMMDD, with zeros for what is not known.

    >>> spell_dates(pl.Series([19750312, 19750300, 19500000]), pl.Series([19750312, 19750300, 19520000]), "/").to_list()
    ['1975-03-12', '1975-03', '1950/1952']
    """
    first, last = (
        ends.cast(pl.String).str.zfill(8).str.replace("(....)(..)(..)", "$1-$2-$3").str.replace("(-00)+$", "")
        for ends in (firsts, lasts)
    )
    return first.zip_with(first == last, first + between + last)
