"""Numbers and amounts as people and spreadsheets write them."""

import polars as pl

_AMOUNT = r"^(?:[A-Z]{3}|[A-Z]{0,2}\p{Sc})?([-+]?)\p{Sc}?([0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)(?:[A-Z]{3}|[\p{Sc}%°])?$"
_ACCOUNTING_MINUS = r"^\((.*)\)$|^(.*)-$"
_COMMAS_GROUP = r"^[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3}$|,.*\."
_POINTS_GROUP = r"\..*[.,]"


def parse_amounts(texts: pl.Series) -> pl.Series:
    """Each text as a float, or null. A lone point is a decimal mark, and so is a lone comma unless three digits follow.

    >>> parse_amounts(pl.Series(["$1,149.99", "1.149,99 €", "1 200", "12,5", "1,200", "−0.25", "A4"])).to_list()
    [1149.99, 1149.99, 1200.0, 12.5, 1200.0, -0.25, None]
    """
    bare = texts.str.replace_all(r"[\s'’]", "").str.replace("−", "-", literal=True)
    parts = bare.str.replace(_ACCOUNTING_MINUS, "-$1$2").str.extract_groups(_AMOUNT)
    sign, digits = pl.col("1"), pl.col("2")
    plain = (
        pl.when(digits.str.contains(_COMMAS_GROUP))
        .then(digits.str.replace_all(",", "", literal=True))
        .when(digits.str.contains(_POINTS_GROUP))
        .then(digits.str.replace_all(".", "", literal=True))
        .otherwise(digits)
    )
    number = (sign + plain.str.replace(",", ".", literal=True)).cast(pl.Float64, strict=False)
    return parts.struct.unnest().select(pl.when(number.is_finite()).then(number)).to_series()
