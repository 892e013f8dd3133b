"""The entity string: the text that stands for a record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import ColumnPlan, FieldPlan, Kind, Plan
from sameas.fields.rewriting import rewrite_cells
from sameas.files.tables import Table
from sameas.methods.embedding.tokens import clean
from sameas.runtime.arrays import Ints
from sameas.runtime.ragged import starts_of
from sameas.settings.checks import suggest
from sameas.settings.embedding import Embedding

# What each switch adds to the name. The first kind is also the role that a column needs.
ADDITIONS: dict[str, tuple[Kind, ...]] = {
    "use_address": ("address", "house_number"),
    "use_city": ("place",),
    "use_country": ("country",),
}
# When no field is called "name", the first of these.
_STAND_INS: tuple[Kind, ...] = ("organisation", "text", "description", "name")


class EntityColumns(NamedTuple):
    """The columns of one table that make its entity strings."""

    names: tuple[ColumnPlan, ...]  # each of a cell's several values makes a string of its own
    additions: tuple[ColumnPlan, ...]  # added whole to every string of the row


def choose_columns(tables: Sequence[Table], plan: Plan, options: Embedding) -> list[EntityColumns]:
    """For each table, the columns that the options ask for."""
    added = []
    for switch, kinds in ADDITIONS.items():
        if getattr(options, switch):
            if not (fields := fields_of(plan, kinds)):
                raise InputError(
                    f"{switch} is true, but no {kinds[0]} is compared. Leave it out, or give a column of each table "
                    f'the role "{kinds[0]}" in the settings.'
                )
            added += fields
    stated = options.columns
    names = _stated_columns(tables, plan, stated) if stated else _columns_of(_name_fields(plan), len(tables))
    return [
        EntityColumns(own, tuple(column for column in more if column not in own))
        for own, more in zip(names, _columns_of(added, len(tables)), strict=True)
    ]


def fields_of(plan: Plan, kinds: Sequence[Kind]) -> list[FieldPlan]:
    return [field for field in plan.fields if field.kind in kinds]


def entity_strings(frame: pl.DataFrame, columns: EntityColumns) -> tuple[Ints, pl.Series]:
    """The cleaned strings of a table, and the row that each comes from. A row with no name has none.

    Where cells hold several values, the row's second string takes the second value of each, or the last that it has.
    """
    cells = [_values(rewrite_cells(frame[column.name], column), column.separator) for column in columns.names]
    counts = np.ones(frame.height, np.int64)
    for column in cells:
        if column.dtype != pl.String:
            counts = np.maximum(counts, column.list.len().fill_null(0).to_numpy())
    rows = np.repeat(np.arange(frame.height, dtype=np.int32), counts)
    turns = np.arange(len(rows)) - starts_of(counts)[rows]

    def in_turn(column: pl.Series) -> pl.Series:
        column = column if len(rows) == len(column) else column.gather(rows)
        if column.dtype == pl.String:
            return column
        last = column.list.len().fill_null(0).cast(pl.Int64).to_numpy() - 1
        return column.list.get(pl.Series(np.minimum(turns, last)), null_on_oob=True)

    names = _joined([clean(in_turn(column)) for column in cells])
    named = (names != "").fill_null(False)
    rows = rows[named.to_numpy()]
    added = [clean(_whole(frame[column.name])).gather(rows) for column in columns.additions]
    return rows, _joined([names.filter(named), *added])


def _name_fields(plan: Plan) -> list[FieldPlan]:
    named = [field for field in plan.fields if field.name == "name"]
    if fields := named or next(filter(None, (fields_of(plan, [kind]) for kind in _STAND_INS)), []):
        return fields
    raise InputError(
        "no column was taken for a name or for text, so there is no entity string. List the columns to make it from "
        "as `columns` in the [embedding] section of the settings."
    )


def _columns_of(fields: Sequence[FieldPlan], tables: int) -> list[tuple[ColumnPlan, ...]]:
    return [tuple(column for field in fields for column in field.columns[table]) for table in range(tables)]


def _stated_columns(tables: Sequence[Table], plan: Plan, stated: Sequence[str]) -> list[tuple[ColumnPlan, ...]]:
    """Each table takes those of the stated columns that it has."""
    headers = [name for table in tables for name in table.frame.columns]
    if absent := [name for name in stated if name not in headers]:
        advice = suggest(absent[0], headers, "Correct it, or remove it.")
        raise InputError(f"embedding.columns names {absent[0]!r}, but there is no such column. {advice}")
    chosen = []
    for table, planned in zip(tables, _columns_of(plan.fields, len(tables)), strict=True):
        known = {column.name: column for column in planned}
        own = [name for name in dict.fromkeys(stated) if name in table.frame.columns]
        if not own:
            raise InputError(f"embedding.columns names no column of {table.name}. List the columns of both tables.")
        chosen.append(tuple(known.get(name, ColumnPlan(name, "text")) for name in own))
    return chosen


def _values(cells: pl.Series, separator: str) -> pl.Series:
    return cells.str.split(separator) if separator and cells.dtype == pl.String else cells


def _whole(cells: pl.Series) -> pl.Series:
    return cells if cells.dtype == pl.String else cells.list.join(" ")


def _joined(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    frame = pl.DataFrame({str(position): part for position, part in enumerate(parts)})
    return frame.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
