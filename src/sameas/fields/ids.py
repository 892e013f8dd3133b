"""The ids of the input records."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import Plan, TablePlan
from sameas.files.spreadsheet_text import ID_COLUMNS
from sameas.files.tables import Table
from sameas.runtime.arrays import Bytes, Ints
from sameas.runtime.codes import distinct


def read_ids(tables: Sequence[Table], plan: Plan) -> tuple[list[pl.Series], Ints]:
    """Each table's ids, and for each row of all the tables the position of its id among them all."""
    ids: list[pl.Series] = []
    owners = []
    for table, table_plan in zip(tables, plan.tables, strict=True):
        own, positions = _table_ids(table, table_plan)
        owners.append(positions + np.int32(sum(map(len, ids))))
        ids.append(own.alias("id"))
    return ids, np.concatenate(owners)


def check_not_lists(ids: pl.Series, table: str) -> None:
    if ids.dtype != pl.String:
        raise InputError(f"{table}: the id column {ids.name!r} holds lists. Name another column with --id.")


def check_ids(ids: pl.Series, table: str, first_row: int | None = 1) -> None:
    """Refuse a column of lists, or with a gap. `first_row` is None where rows have no order."""
    check_not_lists(ids, table)
    if ids.has_nulls():
        where = "some rows" if first_row is None else f"data row {ids.is_null().arg_true()[0] + first_row}"
        raise InputError(
            f"{table}: the id column {ids.name!r} is empty in {where}. "
            "Give every row an id, or name another column with --id."
        )


def repeated_id(table: str, column: str, id_: str, rows: pl.Series) -> InputError:
    """`rows` are the first two that have the id, or none where rows have no order."""
    where = f", in data rows {rows[0]} and {rows[1]}" if len(rows) else ""
    return InputError(
        f"{table}: the id {id_!r} in column {column!r} is repeated{where}. "
        "Make the ids unique, name another column with --id or, if rows that share an id describe one person, "
        "set several_rows_per_id = true in the settings."
    )


def _table_ids(table: Table, plan: TablePlan) -> tuple[pl.Series, Ints]:
    rows = np.arange(table.frame.height, dtype=np.int32)
    if plan.id is None:
        return row_numbers(len(rows)), rows
    ids = table.frame[plan.id]
    check_ids(ids, table.name)
    if len(distinct(ids.hash().to_numpy())) == len(ids) or ids.is_unique().all():
        return ids, rows
    if not plan.several_rows_per_id:
        repeated = ids.filter(ids.is_duplicated())[0]
        raise repeated_id(table.name, plan.id, repeated, (ids == repeated).arg_true()[:2] + 1)
    own = ids.unique(maintain_order=True)
    return own, ids.replace_strict(own, np.arange(len(own), dtype=np.int32)).to_numpy()


def row_numbers(rows: int) -> pl.Series:
    """The ids of a table that has no id column."""
    return pl.int_range(1, rows + 1, eager=True).cast(pl.String)


def are_row_numbers(ids: pl.Series, rows: int) -> pl.Series:
    """Whether each id is among the `row_numbers` of such a table."""
    numbers = ids.cast(pl.Int64, strict=False)
    return (numbers.is_between(1, rows) & (numbers.cast(pl.String) == ids)).fill_null(False)


def source_numbers(ids: pl.Series, names: Sequence[str]) -> Bytes:
    """For ids of the form `source:id`, the position of each one's source among the `names`."""
    numbers = np.zeros(len(ids), np.uint8)
    for number, name in enumerate(names[1:], 1):
        numbers[ids.str.starts_with(f"{name}:").to_numpy()] = number
    return numbers


def text_ids(table: pl.DataFrame) -> pl.DataFrame:
    """Links or clusters with their ids as text, which is how the engine has them."""
    return table.with_columns(pl.col(name).cast(pl.String) for name in ID_COLUMNS if name in table)
