"""A model's counts, kept packed. They grow with the data, and a task or a sample needs only those of its own values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from sameas.fields.field import Comparison
from sameas.model.counts import COUNTS
from sameas.spark.parcels import pack, unpack

_OF_A_VALUE = (pl.col("value") != "").fill_null(False) & (pl.col("habit").fill_null("rows") == "rows")


class _Page(NamedTuple):
    general: bytes  # the rows that do not count one value
    by_value: bytes  # the others, each with the `hash` of its value


class Ledger:
    """Rows of `COUNTS`, by their entry in one `column`: the field for habits, and the comparison for frequencies."""

    def __init__(self, column: str, frames: Iterable[pl.DataFrame]) -> None:
        self._pages: dict[str, list[_Page]] = {}
        for frame in frames:
            for name in frame[column].drop_nulls().unique(maintain_order=True):
                rows = _in_full(frame.filter(pl.col(column) == name))
                by_value = rows.filter(_OF_A_VALUE).with_columns(hash=pl.col("value").hash())
                self._pages.setdefault(name, []).append(_Page(_pack(rows.filter(~_OF_A_VALUE)), _pack(by_value)))

    def general(self, name: str) -> pl.DataFrame:
        return _in_full(*(unpack(page.general) for page in self._pages.get(name, ())))

    def about(self, name: str, values: pl.Series) -> pl.DataFrame:
        """The general rows, and those that count one of these values."""
        hashes, found = values.hash().to_frame("hash"), [self.general(name)]
        for page in self._pages.get(name, ()):
            if (rows := unpack(page.by_value)).height:
                found.append(rows.join(hashes, "hash", "semi", maintain_order="left"))
        return _in_full(*found)

    def about_all(self, comparisons: Sequence[Comparison]) -> pl.DataFrame:
        return _in_full(*(self.about(comparison.name, comparison.dictionary) for comparison in comparisons))

    def whole(self, *names: str) -> pl.DataFrame:
        """The rows of these names, or else all."""
        pages = (page for name in names or self._pages for page in self._pages.get(name, ()))
        return _in_full(*(unpack(packed).drop("hash", strict=False) for page in pages for packed in page))


def _pack(rows: pl.DataFrame) -> bytes:
    return pack(rows.select(column.name for column in rows if column.null_count() < len(column)))


def _in_full(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([COUNTS.to_frame(), *frames], how="diagonal").select(COUNTS.names())
