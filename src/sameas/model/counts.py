"""The model's frequencies as one table keyed by text, and back into the codes of any records.

A count of FEW_ROWS or less weighs the same as none, so it is left out. Most addresses and emails are never stored.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.fields.field import FEW_ROWS, Comparison
from sameas.fields.records import Records
from sameas.model.frequencies import Frequencies, Strata
from sameas.runtime.arrays import Array, Longs
from sameas.runtime.codes import MISSING

COUNTS = pl.Schema(
    {
        "field": pl.String,  # with `habit`, for what cleaning learned
        "habit": pl.String,
        "comparison": pl.String,  # for frequencies
        "parent_value": pl.String,  # with a value: people who have both. Without: people in the stratum
        "value": pl.String,
        "count": pl.Int64,
        "smoothing": pl.Float64,
    }
)


def tabulate_counts(records: Records, frequencies: Sequence[Frequencies] | None) -> pl.DataFrame:
    parts = [field.cleaning.with_columns(field=pl.lit(field.plan.name)) for field in records.fields]
    for comparison, counted in zip(records.comparisons, frequencies or (), strict=False):
        common = np.flatnonzero(counted.counts > FEW_ROWS)
        own: list[dict[str, Any]] = [{"value": comparison.dictionary.gather(common), "count": counted.counts[common]}]
        if strata := counted.strata:
            parents = records.comparisons[strata.parent].dictionary
            large = np.flatnonzero((strata.totals > FEW_ROWS) | (strata.smoothings != strata.smoothing))
            own += [
                {
                    "parent_value": parents.gather(large),
                    "count": strata.totals[large],
                    "smoothing": strata.smoothings[large],
                },
                {
                    "parent_value": parents.gather(strata.cells >> 32),
                    "value": comparison.dictionary.gather(strata.cells & 0xFFFFFFFF),
                    "count": strata.counts,
                },
            ]
        parts += [pl.DataFrame(part).with_columns(comparison=pl.lit(comparison.name)) for part in own]
    return pl.concat([COUNTS.to_frame(), *parts], how="diagonal")


def read_counts(
    counts: pl.DataFrame, saved: Sequence[dict[str, Any]], comparisons: Sequence[Comparison]
) -> list[Frequencies]:
    """`saved` holds each comparison's entry in model.json."""
    names = [comparison.name for comparison in comparisons]
    frequencies, by_comparison = [], counts.partition_by("comparison", as_dict=True)
    none = counts.clear()
    for comparison, entry in zip(comparisons, saved, strict=True):
        own = by_comparison.get((comparison.name,), none)
        own = own.with_columns(code=_codes(own["value"], comparison.dictionary))
        alone, strata = own.filter(pl.col("parent_value").is_null()), None
        if entry["parent"] is not None:
            parent = names.index(entry["parent"])
            parents = comparisons[parent].dictionary
            own = own.with_columns(stratum=_codes(own["parent_value"], parents)).filter(pl.col("stratum") != MISSING)
            totals = own.filter(pl.col("value").is_null())
            cells = own.filter(pl.col("code") != MISSING).sort("stratum", "code")
            strata = Strata(
                parent,
                _spread(totals["stratum"], totals["smoothing"], len(parents), entry["smoothing"]),
                entry["smoothing"],
                _spread(totals["stratum"], totals["count"], len(parents), 0),
                cells["stratum"].to_numpy() << 32 | cells["code"].to_numpy(),
                cells["count"].to_numpy(),
            )
        by_value = _spread(alone["code"], alone["count"], len(comparison.dictionary), 0)
        frequencies.append(Frequencies(by_value, entry["people"], entry["variety"], strata))
    return frequencies


def _codes(values: pl.Series, dictionary: pl.Series) -> Longs:
    if values.null_count() == len(values):  # as for most fields of a few records
        return np.full(len(values), MISSING, np.int64)
    codes = values.replace_strict(dictionary, np.arange(len(dictionary)), default=MISSING, return_dtype=pl.Int64)
    return codes.to_numpy()


def _spread(codes: pl.Series, values: pl.Series, size: int, unseen: float) -> Array:
    spread = np.full(size + 1, unseen)  # the last place takes what these records do not have
    spread[codes.to_numpy()] = values.to_numpy()
    return spread[:size]
