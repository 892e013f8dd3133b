"""The customer file, a batch at a time, so that its length does not matter to the memory."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.ids import check_not_lists
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.parse.folding import fold, is_placeholder
from sameas.screening.columns import read_profiles
from sameas.screening.profiles import Profiles

SAMPLE = 100_000  # rows from which the columns are inferred and the words counted
OF_EACH_COLUMN = 200  # filled rows beyond those, so that a column that few customers use is not taken for empty


class CustomerBatch(NamedTuple):
    rows: pl.DataFrame  # customer_id, row from 1, and a row_key that changes with the id or any column that is used
    profiles: Profiles
    unread: pl.DataFrame


def sample_rows(batches: Iterable[Table]) -> Table:
    """Rows drawn by their content, so that neither their order nor that of the columns matters."""
    kept: pl.DataFrame | None = None
    draws = pl.Series(dtype=pl.UInt64)
    for batch in batches:
        kept = batch.frame if kept is None else pl.concat([kept, batch.frame], how="diagonal_relaxed")
        draws.append(batch.frame.select(pl.sum_horizontal(pl.all().hash() // 4096)).to_series())
        if len(draws) > SAMPLE:
            chosen = draws <= np.partition(draws.to_numpy(), SAMPLE)[SAMPLE]
            for filled in (column.is_not_null() for column in kept):
                if (filled & chosen).sum() < OF_EACH_COLUMN:
                    chosen |= filled & draws.is_in(draws.filter(filled).bottom_k(OF_EACH_COLUMN).implode())
            if chosen.sum() > 2 * SAMPLE:  # copies of a few rows
                chosen &= draws.is_first_distinct()
            kept, draws = _compact(kept.filter(chosen)), draws.filter(chosen)
    assert kept is not None
    return replace(batch, frame=kept)


def _compact(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy that does not keep the text of the whole batches alive."""
    return frame.with_columns(pl.col(pl.String) + "").rechunk()


def numbered(batches: Iterable[Table]) -> Iterator[tuple[Table, int]]:
    """Each batch with the number of rows before it."""
    before = 0
    for batch in batches:
        yield batch, before
        before += batch.frame.height


def read_customers(batch: Table, before: int, plan: Plan, cleaning: Mapping[str, pl.DataFrame]) -> CustomerBatch:
    """Each row is screened by itself. One with no id goes by its number, since it must not be lost."""
    frame, id_column = batch.frame, plan.tables[0].id
    numbers = pl.int_range(before + 1, before + 1 + frame.height, eager=True)
    ids = numbers.cast(pl.String) if id_column is None else frame[id_column]
    check_not_lists(ids, batch.name)
    if ids.has_nulls():
        ids = ids.fill_null("row " + numbers.cast(pl.String))
    used = frame.select(sorted({column.name for field in plan.fields for column in field.columns[0]}))
    keys = pl.DataFrame({"id": ids, "cells": used.hash_rows()}).hash_rows().reinterpret(signed=True)
    rows = pl.DataFrame({"customer_id": ids, "row": numbers, "row_key": keys})
    return CustomerBatch(rows, *read_profiles(Cells.of_rows(frame), plan, cleaning))


def unscreened_rows(customers: CustomerBatch) -> pl.DataFrame:
    """The rows that have no name to screen, and why."""
    names = customers.profiles["names"]
    usable = ~is_placeholder(fold(pl.Series(names.items.tolist(), dtype=pl.String)), names=True).to_numpy()
    nameless = np.bincount(names.owners()[usable], minlength=customers.rows.height) == 0
    reasons = pl.Series(["it has no name", "its name is blank or stands for not known"])
    rows = customers.rows.filter(nameless).select("customer_id", "row")
    return rows.with_columns(reason=reasons.gather(names.sizes()[nameless].clip(max=1)))
