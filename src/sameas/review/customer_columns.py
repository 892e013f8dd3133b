"""The columns of the alerted customers that a screening did not compare, such as an account number."""

from contextlib import suppress
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.batches import read_batches
from sameas.labels.seen import whole_records
from sameas.review.catalogue import KEY, cell_texts


def uncompared_columns(run: dict[str, Any], ids: pl.Series) -> pl.DataFrame:
    """A row for each of these customers. There is no column unless their file is still as it was screened."""
    table, parts, before = run["inputs"][0], [], 0
    if not (table["ignored"] and table.get("path") and len(ids)):
        return pl.DataFrame()
    with suppress(InputError):
        batches = read_batches(table["path"], label="customers", encoding=run["encoding"])
        for batch in batches:
            rows = whole_records(batch.frame, table["id"])
            if not table["id"]:
                rows = rows.with_columns(id=(pl.int_range(pl.len()) + before + 1).cast(pl.String))
            rows, before = rows.filter(pl.col("id").is_in(ids.implode())), before + rows.height
            parts.append(cell_texts(rows).select(pl.selectors.by_name(table["ignored"], require_all=False)))
            parts[-1] = parts[-1].with_columns(rows["id"].alias(KEY))
        if batches.sha256 == table["sha256"]:
            found = pl.concat(parts, how="diagonal").group_by(KEY)
            texts = found.agg(pl.all().drop_nulls().unique(maintain_order=True).str.join("; "))
            return ids.to_frame(KEY).join(texts, KEY, "left", maintain_order="left").drop(KEY)
    return pl.DataFrame()
