"""Learned stop words and recodings are values from the data, so a model keeps them among its counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

import polars as pl

from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.model.counts import COUNTS

STOP_WORD, RECODING = "stop word", "recoding"


def tabulate_rewritings(plan: Plan) -> pl.DataFrame:
    """Rows of `COUNTS`. `count` is the column's place in the plan, and a `parent_value` is recoded as the `value`."""
    columns = [column for field in plan.fields for side in field.columns for column in side]
    rows = [{"habit": STOP_WORD, "count": at, "value": w} for at, one in enumerate(columns) for w in one.stop_words]
    rows += [
        {"habit": RECODING, "count": at, "parent_value": old, "value": new}
        for at, one in enumerate(columns)
        for old, new in one.recode.items()
    ]
    return pl.DataFrame(rows, schema=COUNTS)


def without_rewritings(plan: Plan) -> Plan:
    return replace(plan, fields=_revised(plan.fields, lambda column, _: replace(column, stop_words=(), recode={})))


def with_rewritings(fields: Sequence[FieldPlan], counts: pl.DataFrame) -> tuple[FieldPlan, ...]:
    words, codes = (counts.filter(habit=habit) for habit in (STOP_WORD, RECODING))

    def restore(column: ColumnPlan, at: int) -> ColumnPlan:
        recode = dict(codes.filter(count=at).select("parent_value", "value").iter_rows())
        stop_words = words.filter(count=at)["value"].to_list()
        return replace(column, stop_words=stop_words or column.stop_words, recode=recode or column.recode)

    return _revised(fields, restore)


def _revised(fields: Sequence[FieldPlan], revise: Callable[[ColumnPlan, int], ColumnPlan]) -> tuple[FieldPlan, ...]:
    places = count()
    return tuple(
        replace(field, columns=tuple(tuple(revise(one, next(places)) for one in side) for side in field.columns))
        for field in fields
    )
