"""The engine's search with the counts of the day of the fit, so that a pair is found whatever other rows come and go.

The search judges a pair by how rare its values are. Were they counted anew, one added row could drop a distant pair.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from sameas.blocking.candidates import Search
from sameas.entities.index import LOOSE_UP_TO
from sameas.fields.records import Extent, Records
from sameas.model.counts import read_counts, tabulate_counts
from sameas.model.fitted import Fitted
from sameas.model.frequencies import count_values, record_rarities
from sameas.model.saved import Model
from sameas.runtime.arrays import Bools, Longs

SEARCH = "search"  # an entry of model.json, and the `habit` of its counts


def with_search_counts(model: Model, records: Records) -> Model:
    """The model with the counts that guided the search of these records, in place of any earlier ones.

    A large table has none: there the search also depends on the sizes of its blocks, so they would settle little.
    """
    parameters = {key: value for key, value in model.parameters.items() if key != SEARCH}
    parts = [without_search_counts(model.counts)]
    if len(records.record_of) <= LOOSE_UP_TO:
        counted = [count_values(one, np.ones(len(records), np.bool_)) for one in records.comparisons]
        entries = [{"people": one.people, "variety": one.variety, "parent": None} for one in counted]
        parameters[SEARCH] = {"records": len(records), "comparisons": entries}
        own = tabulate_counts(records, counted).drop_nulls("comparison")
        parts.append(
            own.with_columns(habit=pl.lit(SEARCH), parent_value="comparison", comparison=None).cast(own.schema)
        )
    return replace(model, parameters=parameters, stored_counts=pl.concat(parts))


def without_search_counts(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.filter(pl.col("habit").ne_missing(SEARCH))


def search_pairs(model: Model, fitted: Fitted, records: Records, queries: Bools | None = None) -> Longs:
    """The pairs to score among some of a table's records: all, or those that have one of the `queries`."""
    size, counted = model.parameters["rows"][0], fitted.frequencies
    if saved := model.parameters.get(SEARCH):
        counts = model.counts.filter(habit=SEARCH).with_columns(comparison="parent_value", parent_value=None)
        size, counted = (
            saved["records"],
            read_counts(counts.cast(model.counts.schema), saved["comparisons"], records.comparisons),
        )
    rarities = list(map(record_rarities, records.comparisons, counted, strict=True))
    search = Search(replace(records, part_of=Extent((size,), (size,))), rarities)
    candidates = search.from_some(np.ones(len(records), np.bool_) if queries is None else queries)
    pairs: Longs = candidates.pairs[candidates.reaches(fitted.least_bounds)]
    return pairs
