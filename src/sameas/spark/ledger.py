"""A model's counts, kept packed. They grow with the data, and a task or a sample needs only those of its own values."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from sameas.fields.field import Comparison
from sameas.model.counts import COUNTS
from sameas.runtime.codes import among
from sameas.spark.messages import pack, unpack

PAGE_ROWS = 1 << 15  # that are unpacked at a time
_OF_A_VALUE = (pl.col("value") != "").fill_null(False) & (pl.col("habit").fill_null("rows") == "rows")


class _Page(NamedTuple):
    general: bytes  # the rows that do not count one value
    by_value: bytes  # the others, in the order of their values' hashes


class Ledger:
    """Rows of `COUNTS`, by their entry in one `column`: the field for cleaning, and the comparison for frequencies."""

    def __init__(self, column: str, frames: Iterable[pl.DataFrame]) -> None:
        self._pages: dict[str, list[_Page]] = {}
        for frame in (some for whole in frames for some in whole.iter_slices(PAGE_ROWS)):
            for name in frame[column].drop_nulls().unique(maintain_order=True):
                rows = _in_full(frame.filter(pl.col(column) == name))
                by_value = rows.filter(_OF_A_VALUE).sort(pl.col("value").hash().reinterpret(signed=True))
                self._pages.setdefault(name, []).append(_Page(_pack(rows.filter(~_OF_A_VALUE)), _pack(by_value)))

    def general(self, name: str) -> pl.DataFrame:
        return _in_full(*(unpack(page.general) for page in self._pages.get(name, ()) if page.general))

    def about(self, name: str, values: pl.Series) -> pl.DataFrame:
        """The general rows, and those that count one of these values."""
        hashes = np.sort(values.hash().to_numpy().view(np.int64))
        pages = (unpack(page.by_value) for page in self._pages.get(name, ()) if page.by_value)
        found = (rows.filter(among(rows["value"].hash().to_numpy().view(np.int64), hashes)) for rows in pages)
        return _in_full(self.general(name), *found)

    def about_all(self, comparisons: Sequence[Comparison]) -> pl.DataFrame:
        return _in_full(*(self.about(comparison.name, comparison.dictionary) for comparison in comparisons))

    def pages(self, *names: str) -> Iterator[pl.DataFrame]:
        """The rows of these names, or else all."""
        pages = (page for name in names or self._pages for page in self._pages.get(name, ()))
        return (_in_full(unpack(packed)) for page in pages for packed in page if packed)


class PackedLedgers(NamedTuple):
    """All the counts of a model. Saving them does not unpack them all at once."""

    ledgers: Sequence[Ledger]

    def unpack(self) -> pl.DataFrame:
        return _in_full(*self._pages())

    def write(self, path: Path) -> None:
        with pq.ParquetWriter(path, COUNTS.to_frame().to_arrow().schema, compression="lz4") as writer:
            for rows in self._pages():
                writer.write_table(rows.to_arrow())

    def _pages(self) -> Iterator[pl.DataFrame]:
        return (rows for ledger in self.ledgers for rows in ledger.pages())


def _pack(rows: pl.DataFrame) -> bytes:
    filled = rows.select(column.name for column in rows if column.null_count() < len(column))
    return pack(filled) if rows.height else b""


def _in_full(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([COUNTS.to_frame(), *frames], how="diagonal").select(COUNTS.names())
