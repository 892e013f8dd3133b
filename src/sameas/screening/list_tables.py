"""What an ordinary table of parties says beside their details: each party's kind, and which of its names are weak."""

from dataclasses import replace

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.infer.columns import NAME_KINDS
from sameas.fields.infer.screening import KIND, NAME_QUALITY
from sameas.fields.plan import Plan
from sameas.runtime.arrays import Bools

_KINDS = {
    "person": "person|individual|natural",
    "organisation": "entity|organi[sz]ation|company|legal|enterprise",
    "vessel": "vessel|ship",
    "aircraft": "aircraft|airplane",
}


def party_kinds(cells: Cells, plan: Plan) -> pl.Series:
    """For each party, the kind that its first row states, or null."""
    stated = _column(cells, plan, KIND)
    kinds = pl.coalesce(
        pl.when(stated.str.contains(f"^(?:{words})")).then(pl.lit(kind)) for kind, words in _KINDS.items()
    )
    return pl.select(kinds).to_series().gather(np.unique(cells.owners, return_index=True)[1])


def weak_rows(cells: Cells, plan: Plan) -> Bools:
    """The rows whose name is marked weak, if their party has another."""
    weak = _column(cells, plan, NAME_QUALITY).str.contains("weak|low").to_numpy()
    marked: Bools = weak & (np.bincount(cells.owners, ~weak)[cells.owners] > 0)
    return marked


def without_names(cells: Cells, plan: Plan, rows: Bools) -> Cells:
    names = [column.name for field in plan.fields if field.kind in NAME_KINDS for column in field.columns[0]]
    return replace(cells, frames=[cells.frames[0].with_columns(pl.when(pl.Series(~rows)).then(pl.col(names)))])


def _column(cells: Cells, plan: Plan, name: str) -> pl.Series:
    columns = [field.columns[0][0] for field in plan.fields if field.name == name]
    texts = cells.text(0, columns[0]) if columns else pl.Series([None] * len(cells.owners), dtype=pl.String)
    return texts.fill_null("").str.strip_chars().str.to_lowercase()
