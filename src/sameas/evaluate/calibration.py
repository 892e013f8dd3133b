"""Whether the probabilities mean what they say."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.evaluate.metrics import judge_links
from sameas.evaluate.truth import Truth, read_truth
from sameas.files.tables import Source
from sameas.settings.checks import refuse

EDGES = (0.0, 0.1, 0.5, 0.7, 0.9, 0.99, 0.999, 1.0)  # narrow near 1, where most links are


def calibration(
    links: Source, truth: Source | Truth, *, edges: Sequence[float] = EDGES, dedupe: bool | None = None
) -> pl.DataFrame:
    """Expected against real false links in each bin of probability that holds any links.

    A bin runs from `low` up to but not including `high`, and the last includes its `high`. The columns are `low`,
    `high`, `links`, `mean_probability`, `share_true`, `expected_false` and `false`.

    >>> links = pl.DataFrame({"left_id": ["a", "b"], "right_id": ["x", "y"], "probability": [0.75, 0.75]})
    >>> calibration(links, links.head(1)).select("low", "high", "expected_false", "false").rows()
    [(0.7, 0.9, 0.5, 1)]
    """
    return bin_links(judge_links(links, read_truth(truth, dedupe=dedupe), scored=True), edges)


def bin_links(judged: pl.DataFrame, edges: Sequence[float] = EDGES) -> pl.DataFrame:
    bounds = np.asarray(edges, np.float64)
    if bounds.ndim != 1 or len(bounds) < 2 or bounds[0] != 0 or bounds[-1] != 1 or not (np.diff(bounds) > 0).all():
        raise refuse("edges", edges, "rising numbers from 0 to 1", "Correct them, or leave them out.")
    known, chance, true = judged.drop_nulls("true"), pl.col("probability"), pl.col("true")
    bins = np.searchsorted(bounds[1:-1], known["probability"].to_numpy(), side="right")
    return (
        known.with_columns(low=bounds[bins], high=bounds[bins + 1])
        .group_by("low", "high")
        .agg(
            links=pl.len().cast(pl.Int64),
            mean_probability=chance.mean(),
            share_true=true.mean(),
            expected_false=(1 - chance).sum(),
            false=(~true).sum().cast(pl.Int64),
        )
        .sort("low")
    )
