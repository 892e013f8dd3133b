"""The ranges of the parameters in which a sweep's best trials lie."""

from collections.abc import Sequence

import polars as pl

F1_TOLERANCE = 0.01  # about the standard error of an F1 near 0.9 that rests on a thousand true pairs

_IS_BEST = pl.col("f1") >= pl.col("f1").max().over("method") - F1_TOLERANCE


def best_ranges(trials: pl.DataFrame, parameters: Sequence[str]) -> pl.DataFrame:
    """For each method and parameter: its `low` and `high` among the best `trials`, and its value in the very `best`.

    >>> trials = pl.DataFrame({"method": "tfidf", "length": [10, 20, 30, 40], "f1": [0.5, 0.895, 0.9, 0.7]})
    >>> best_ranges(trials, ["length"]).rows()
    [('tfidf', 'length', 20.0, 30.0, 30.0, 2)]
    """
    values = trials.filter(_IS_BEST).with_columns(pl.col(parameters).cast(pl.Float64))
    value = pl.col("value")
    return (
        values.unpivot(list(parameters), index=["method", "f1"], variable_name="parameter")
        .group_by("method", "parameter", maintain_order=True)
        .agg(low=value.min(), high=value.max(), best=value.get(pl.col("f1").arg_max()), trials=pl.len())
        .sort("method", maintain_order=True)
    )


def within_ranges(trials: pl.DataFrame, ranges: pl.DataFrame) -> pl.DataFrame:
    """The trials, good or not, that have every parameter within its best range."""
    for method, parameter, low, high in ranges.select("method", "parameter", "low", "high").iter_rows():
        trials = trials.filter((pl.col("method") != method) | pl.col(parameter).cast(pl.Float64).is_between(low, high))
    return trials


def show_value(parameter: str, value: float) -> str:
    """A parameter's value as a reader would write it."""
    if parameter.startswith("use_"):
        return str(bool(value)).lower()
    return f"{value:,.0f}" if value == int(value) else f"{round(value, 3):g}"
