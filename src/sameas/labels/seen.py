"""A hash of the two records of a pair, by which a decision is tied to what was judged."""

import hashlib
from collections.abc import Sequence

import polars as pl

from sameas.fields.ids import row_numbers


def whole_records(frame: pl.DataFrame, id_column: str | None) -> pl.DataFrame:
    """The `id` and the `values` of each row of a table, as a review set holds them."""
    ids = frame[id_column] if id_column else row_numbers(frame.height)
    return pl.DataFrame({"id": ids, "values": frame.to_struct()})


def seen_now(pairs: pl.DataFrame, records: Sequence[pl.DataFrame]) -> pl.Series:
    """The hash of each pair, or null where `records` lack one of the two. Stored decisions rest on it.

    It covers every value of both records, and not the names or the order of the columns, or the order of the rows.
    """
    both = _contents(pairs["left_id"], records[0]) + "\x1d" + _contents(pairs["right_id"], records[-1])
    return digests(both).alias("seen")


def still_as_seen(pairs: pl.DataFrame, records: Sequence[pl.DataFrame]) -> pl.Expr:
    """Whether each pair has the hash in its column `seen`, of which a workbook holds only the start."""
    return pl.lit(seen_now(pairs, records)).str.starts_with(pl.col("seen"))


def digests(texts: pl.Series) -> pl.Series:
    """SHA-256 in hexadecimal. Unlike a hash of Polars, it is the same in every version."""
    return texts.map_elements(lambda text: hashlib.sha256(text.encode()).hexdigest(), pl.String)


def _contents(ids: pl.Series, records: pl.DataFrame) -> pl.Series:
    rows = records.filter(pl.col("id").is_in(ids.implode()))
    cells = rows["values"].struct.unnest().with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    texts = cells.select(pl.concat_list(pl.all()).list.drop_nulls().list.sort().list.join("\x1f")).to_series()
    whole = rows.select("id", text=texts).group_by("id").agg(pl.col("text").sort().str.join("\x1e"))
    return ids.to_frame("id").join(whole, "id", "left", maintain_order="left")["text"]
