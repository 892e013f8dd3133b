"""All the records, links and clusters of a saved result, for what a reviewer asks beyond the review set."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.result_tables import check_whole, read_csv
from sameas.result.review_set import ReviewSet
from sameas.result.storing import reading_result
from sameas.review.finding import MOST_COUNTED, Finder, wording
lazy from sameas.result.result import Result, input_rows

ID, CLUSTER = pl.col("id"), pl.col("cluster_id")
KEY = " id"  # a name that no column has, since headers are stripped


class _Whole(NamedTuple):
    records: Sequence[pl.DataFrame]
    note: str  # why they are only those of the review set


class Catalogue:
    """The inputs are read when they are first needed, or by `prepare` on another thread."""

    def __init__(self, folder: Path, run: dict[str, Any], review_set: ReviewSet, load: Callable[[], Result]) -> None:
        self._set, self._load, self._turn = review_set, load, RLock()
        self._joined = pl.DataFrame(schema={"id": pl.String, "cluster_id": pl.String})
        if run["job"] == "dedupe":
            with reading_result(folder):
                clusters = read_csv(folder / "clusters.csv").select(ID, CLUSTER)
                check_whole(folder / "clusters.csv", clusters.height, run)
            # A cluster is named after a member, and most records stand alone: only the others need to be searched.
            self._joined = clusters.filter(ID != CLUSTER)
        self._by_id = self._joined.sort(ID).rechunk()
        self._joined = self._joined.sort(CLUSTER, maintain_order=True).rechunk()

    def prepare(self) -> None:
        self.search("", 0, 0)
        self.largest_clusters  # noqa: B018

    @property
    def result(self) -> Result:
        with self._turn:
            return self._result

    @property
    def note(self) -> str:
        with self._turn:
            return self._whole.note

    def rows(self, ids: Sequence[str], side: int) -> pl.DataFrame:
        """The `id` and `values` of those of these records that there are."""
        with self._turn:
            return self._whole.records[-side].filter(ID.is_in(ids))

    def search(self, query: str, side: int, most: int) -> tuple[list[str], int]:
        """The first ids of the records that hold every word, and how many the `Finder` found. An id as typed leads."""
        with self._turn:
            ids, finder = self._whole.records[-side]["id"], self._finders[-side]
        found = ids.gather(finder.find(query))
        typed = [query.strip()] if ((ids if len(found) > MOST_COUNTED else found) == query.strip()).any() else []
        return list(dict.fromkeys([*typed, *found.head(most)]))[:most], len(found)

    def cluster_names(self, ids: pl.Series) -> pl.Series:
        joined = _rows_with(self._by_id, ids.alias("id").unique())
        names = dict(joined.rows())
        return pl.Series(ids.name, [names.get(id, id) for id in ids], pl.String)

    def clusters(self, ids: Sequence[str]) -> pl.DataFrame:
        """The `id` and `cluster_id` of every member of the run's clusters that these records are in."""
        names = self.cluster_names(pl.Series("id", ids, pl.String)).unique(maintain_order=True)
        rest = _rows_with(self._joined, names.alias("cluster_id"))
        return pl.concat([names.to_frame().with_columns(cluster_id=ID), rest])

    @cached_property
    def largest_clusters(self) -> pl.Series:
        sizes = self._joined["cluster_id"].value_counts()
        return sizes.sort("count", CLUSTER, descending=[True, False])["cluster_id"]

    @cached_property
    def _result(self) -> Result:
        return self._load()

    @cached_property
    def _whole(self) -> _Whole:
        try:
            return _Whole(input_rows(self.result), "")
        except InputError as error:
            return _Whole(self._set.records, f"Only the records of the review set are at hand, since {error}")

    @cached_property
    def _finders(self) -> list[Finder]:
        tables = (cell_texts(own).insert_column(0, own["id"].alias(KEY)) for own in self._whole.records)
        return [Finder(wording(texts)) for texts in tables]


def _rows_with(table: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """The table is sorted by the column that has the name of `keys`."""
    starts, ends = (table[keys.name].search_sorted(keys, side) for side in ("left", "right"))
    return table[pl.Series(list(chain.from_iterable(map(range, starts, ends, strict=True))), dtype=pl.UInt32)]


def cell_texts(records: pl.DataFrame) -> pl.DataFrame:
    """The columns of whole records, each as text."""
    return records["values"].struct.unnest().with_columns(pl.col(pl.List(pl.String)).list.join(" | "))
