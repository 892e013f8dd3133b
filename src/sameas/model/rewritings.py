"""Learned stop words, recodings, placeholders and legal forms come from the data, so they stand among the counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import polars as pl

from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.model.counts import COUNTS

LISTS, RECODING = ("stop_words", "placeholders", "legal_forms"), "recode"


def tabulate_rewritings(plan: Plan) -> pl.DataFrame:
    """Rows of `COUNTS`. `count` is the column's place in the plan, and a `parent_value` is recoded as the `value`."""
    columns = [column for field in plan.fields for side in field.columns for column in side]
    rows = [
        {"habit": name, "count": at, "value": value}
        for at, one in enumerate(columns)
        for name in LISTS
        for value in getattr(one, name)
    ]
    rows += [
        {"habit": RECODING, "count": at, "parent_value": old, "value": new}
        for at, one in enumerate(columns)
        for old, new in one.recode.items()
    ]
    return pl.DataFrame(rows, schema=COUNTS)


def is_rewriting() -> pl.Expr:
    return pl.col("habit").is_in([*LISTS, RECODING]).fill_null(False)


def without_rewritings(plan: Plan) -> Plan:
    blank: dict[str, Any] = {**dict.fromkeys(LISTS, ()), RECODING: {}}
    return replace(plan, fields=_revised(plan.fields, lambda column, _: replace(column, **blank)))


def with_rewritings(fields: Sequence[FieldPlan], counts: pl.DataFrame) -> tuple[FieldPlan, ...]:
    own = counts.filter(is_rewriting())

    def restore(column: ColumnPlan, at: int) -> ColumnPlan:
        recode = dict(own.filter(habit=RECODING, count=at).select("parent_value", "value").iter_rows())
        lists: dict[str, Any] = {
            name: own.filter(habit=name, count=at)["value"].to_list() or getattr(column, name) for name in LISTS
        }
        return replace(column, recode=recode or column.recode, **lists)

    return _revised(fields, restore)


def _revised(fields: Sequence[FieldPlan], revise: Callable[[ColumnPlan, int], ColumnPlan]) -> tuple[FieldPlan, ...]:
    places = count()
    return tuple(
        replace(field, columns=tuple(tuple(revise(one, next(places)) for one in side) for side in field.columns))
        for field in fields
    )
