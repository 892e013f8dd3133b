"""The part in which each record is at home."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.records import TABLE_BIT, Records
from sameas.runtime.arrays import ULongs
from sameas.spark.cluster import scatter
from sameas.spark.messages import Message

TURNS = 4  # ranges for each part, which evens out their pairs: a pair goes to the lower of its two records
MOST_RANGES = 64  # that a sample can tell apart
_WITHIN_TABLE = (np.uint64(1) << TABLE_BIT) - np.uint64(1)


class Partitioner(NamedTuple):
    """Assigns each record to a part, which is its home, by ranges of fingerprints that are dealt out in turn.

    If there are few ranges, each is spread over several parts.

    Fingerprints sort by family name, so most pairs lie in one range and their rows need not travel.
    """

    parts: int
    bounds: ULongs = np.empty(0, np.uint64)  # with none, a home is the fingerprint modulo `parts`

    def of(self, fingerprints: pl.Series) -> ULongs:
        own, slots = fingerprints.to_numpy(), np.uint64(TURNS * self.parts)
        ranges = np.searchsorted(self.bounds, own & _WITHIN_TABLE).astype(np.uint64)
        parts: ULongs = (ranges * slots + own % slots) // np.uint64(len(self.bounds) + 1) % np.uint64(self.parts)
        return parts

    def send(self, frame: pl.DataFrame, column: str, name: str) -> Iterator[Message]:
        """Each row to the home of its fingerprint in this column."""
        return scatter(frame, self.of(frame[column]), self.parts, name)


def even_partitioner(parts: int, sample: Records, rows: list[int]) -> Partitioner:
    """A partitioner that gives each part about as many rows. `rows` are those of the tables that were sampled."""
    if not len(sample):
        return Partitioner(parts)
    places, ranges = sample.fingerprints & _WITHIN_TABLE, min(TURNS * parts, MOST_RANGES)
    weights = np.repeat(np.divide(rows, np.maximum(sample.sizes, 1)), sample.sizes)
    order = np.argsort(places)
    below = np.cumsum(weights[order]) / weights.sum()
    return Partitioner(parts, places[order][np.searchsorted(below, np.arange(1, ranges) / ranges)])
