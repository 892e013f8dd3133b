"""A saved model applied to a few rows, in a time that does not grow with its counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.entities.searching import without_search_counts
from sameas.explain.columns import BITS, STEP
from sameas.explain.itemising import FieldItemiser, Itemiser, NameItemiser
from sameas.fields.field import CLEANING
from sameas.fields.plan import FieldPlan, Plan, TablePlan
from sameas.fields.records import Records, clean_rows, make_records
from sameas.fields.tokens.tokens import Tokens
from sameas.files.tables import Table
from sameas.model.saved import FieldModel, Model, NameOnlyModel
from sameas.model.weights import make_rarities
from sameas.runtime.arrays import Array, Floats, Ints
from sameas.runtime.pairs import pack_pairs
from sameas.runtime.ragged import starts_of
from sameas.scoring.scorer import Scorer

_READ_TOGETHER = ("year", "month", "day", "latitude", "longitude")
_NO_CLEANING = CLEANING.to_frame()
_NUMBERED = (TablePlan(None, False, {}),)


class Weighed(NamedTuple):
    """Pairs of rows. The arrays have an entry for each."""

    log_odds: Floats  # of the pair by itself
    ceilings: Floats  # the highest probability that it may have
    columns: Callable[[Array], pl.DataFrame]  # the levels and bits of the pairs at some positions
    terms: Mapping[str, dict[str, Any]]  # as in `Itemiser`


class Binder:
    """Cleans and weighs a few rows with only those of the model's counts that are about their values."""

    def __init__(self, model: Model) -> None:
        key = pl.when(pl.col("habit").fill_null("rows") == "rows").then(pl.coalesce("value", "parent_value"))
        counts = without_search_counts(model.counts).with_columns(key=key.replace("", None))
        self._model, self._general = model, counts.filter(pl.col("key").is_null()).drop("key")
        counts = counts.drop_nulls("key").with_columns(pl.col("key").hash()).sort("key").rechunk()
        self._hashes, self._counts = counts.drop_in_place("key").to_numpy(), counts  # the hashes are never stored
        self._cleaning = replace(model, stored_counts=self._general).cleaning()

    def clean(self, frame: pl.DataFrame, plan: Plan) -> Records | None:
        """The records of these rows, with only the fields and columns in which they have values. None for no value."""
        filled = {column.name for column in frame if column.null_count() < len(column)}
        fields = tuple(one for one in plan.fields if any(column.name in filled for column in one.columns[0]))
        return self._records(frame, replace(plan, fields=fields), plan) if fields else None

    def weigh(self, frame: pl.DataFrame, plan: Plan, left: Ints, right: Ints) -> Weighed:
        """The pairs of these rows of the frame."""
        records = self._records(frame, plan, plan)
        itemiser: Itemiser
        left, right = records.record_of[left], records.record_of[right]
        left, right = np.minimum(left, right), np.maximum(left, right)
        if isinstance(self._model, NameOnlyModel):
            (field,) = (field for field in records.fields if isinstance(field, Tokens))
            itemiser = NameItemiser(records, field, learned := self._model.learned())
            ceilings = np.full(len(left), learned.surest)
        else:
            assert isinstance(self._model, FieldModel)
            counts = self._about([comparison.dictionary for comparison in records.comparisons])
            fitted = replace(self._model, stored_counts=counts).bind(records)
            bound = records, make_rarities(records.comparisons, fitted.frequencies), fitted.parameters
            itemiser = FieldItemiser(*bound)
            ceilings = (
                Scorer(*bound).ceilings(pack_pairs(left, right))
                if fitted.parameters.has_ceilings
                else np.ones(len(left))
            )
        return _weighed(itemiser, left, right, ceilings)

    def _records(self, frame: pl.DataFrame, plan: Plan, whole: Plan) -> Records:
        filled = {column.name for column in frame if column.null_count() < len(column)}
        plan = replace(plan, fields=tuple(_without_empty_columns(one, filled) for one in plan.fields))
        absent = {column.name for one in plan.fields for column in one.columns[0]} - set(frame.columns)
        frame = frame.hstack([pl.Series(name, dtype=pl.String).extend_constant(None, frame.height) for name in absent])
        plan = replace(plan, tables=_NUMBERED, sources=None)
        rows = clean_rows([Table(frame, "", None, 0)], plan, self._cleaning, as_words=whole.only_name)
        counts = self._about([cleaned.dictionary for _, _, cleaned in rows.fields])
        by_field = counts.select("field", *CLEANING).partition_by("field", as_dict=True, include_key=False)
        return make_records(rows, {one.name: by_field.get((one.name,), _NO_CLEANING) for one in plan.fields})

    def _about(self, values: Sequence[pl.Series]) -> pl.DataFrame:
        """The rows that count no one value, and those that count one of these."""
        hashes = np.unique(pl.concat(values).hash().to_numpy())
        firsts, ends = np.searchsorted(self._hashes, hashes), np.searchsorted(self._hashes, hashes, "right")
        starts = starts_of(ends - firsts)
        rows = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], ends - firsts)
        return pl.concat([self._general, self._counts[rows]])


def _without_empty_columns(field: FieldPlan, filled: set[str]) -> FieldPlan:
    """Cleaning a column takes as long for no value as for a few. Columns that are read together all stay."""
    columns = field.columns[0]
    if any(column.role in _READ_TOGETHER or column.placeholders for column in columns):
        return field
    return replace(field, columns=(tuple(one for one in columns if one.name in filled) or columns[:1],))


def _weighed(itemiser: Itemiser, left: Ints, right: Ints, ceilings: Floats) -> Weighed:
    columns = itemiser.columns(left, right)
    log_odds = np.sum([own for name, own in columns.items() if name.startswith((BITS, STEP))], axis=0, dtype=np.float64)
    return Weighed(log_odds, ceilings, pl.DataFrame(columns).__getitem__, itemiser.terms)
