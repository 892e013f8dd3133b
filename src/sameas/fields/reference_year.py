"""The year in which a table's ages were true, when they must meet birth dates and nobody has said."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.date_cleaning import clean_dates, interval_ends
from sameas.fields.names.splitting import WORD_SHIFT, split_names
from sameas.fields.plan import FieldPlan, Plan
from sameas.files.tables import Table
from sameas.runtime.arrays import Longs
from sameas.runtime.codes import look_up, scramble

_TRIAL_YEAR = 2000  # any year would do: the gaps are measured from it
LEAST_WITNESSES, LEAST_SHARE = 5, 0.25  # of the people whose name is on one row of each table, those who must agree


def settle_reference_years(plan: Plan, tables: Sequence[Table]) -> Plan:
    """The plan with `as_of` filled in, from the people whose name stands once in each table."""
    return replace(plan, fields=tuple(_settled(field, plan, tables) for field in plan.fields))


def _settled(field: FieldPlan, plan: Plan, tables: Sequence[Table]) -> FieldPlan:
    open_ = [
        (table, column)
        for table, columns in enumerate(field.columns)
        for column in columns
        if field.kind == "date" and column.role == "age" and column.as_of is None
    ]
    if not open_:
        return field
    table, column = open_[0]
    name = next((other for other in plan.fields if other.name == "name"), None)
    gaps: Longs = np.empty(0, np.int64)
    if name is not None and len(tables) == 2:
        gaps = _gaps(_with_year(field, _TRIAL_YEAR), name, tables, table)
    gap, counts = np.unique(gaps, return_counts=True)
    # The birthday may be still to come, so each gap counts together with the next.
    around = counts + np.where(np.append(np.diff(gap) == 1, False)[: len(gap)], np.roll(counts, -1), 0)
    if around.max(initial=0) < max(LEAST_WITNESSES, LEAST_SHARE * len(gaps)):
        raise InputError(
            f"{tables[table].name}: the ages in column {column.name!r} must meet birth dates, and the data do not show "
            'in which year they were true. State it in the settings, as in `role = "age", as_of = 2020`.'
        )
    best = int(np.argmax(around))
    return _with_year(field, _TRIAL_YEAR + int(gap[best]) + int(around[best] > counts[best]))


def _with_year(field: FieldPlan, year: int) -> FieldPlan:
    columns = tuple(
        tuple(replace(one, as_of=one.as_of or year) if one.role == "age" else one for one in side)
        for side in field.columns
    )
    return replace(field, columns=columns)


def _gaps(field: FieldPlan, name: FieldPlan, tables: Sequence[Table], aged: int) -> Longs:
    """For each such person, the birth year less the latest one that the age allows."""
    heights = [table.frame.height for table in tables]
    cells = Cells.of_rows(*(table.frame for table in tables))
    names, dates = split_names(name, cells).bags, clean_dates(field, cells, None)
    rows = pl.DataFrame(
        {
            "table": np.repeat([0, 1], heights),
            "name": names.fold(np.add, scramble(names.items >> WORD_SHIFT)),
            "year": look_up(interval_ends(dates.dictionary)[1], dates.bags.firsts(), 0) // 10000,
        }
    ).filter(pl.struct("table", "name").is_unique(), pl.col("year") > 0, pl.col("name") != 0)
    both = rows.filter(table=1 - aged).join(rows.filter(table=aged), on="name")
    return (both["year"] - both["year_right"]).to_numpy().astype(np.int64)
