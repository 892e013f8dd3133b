"""One night's screening against an earlier one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Bools, Longs
from sameas.runtime.codes import among
from sameas.screening.hits import PAIR


class Screened(NamedTuple):
    """What a run looked at and found. A pair whose two keys are both here need not be scored again."""

    row_keys: Longs  # sorted
    party_keys: Longs  # sorted
    hits: pl.DataFrame

    def has_rows(self, keys: pl.Series) -> Bools:
        return among(keys.to_numpy(), self.row_keys)

    def has_parties(self, keys: pl.Series) -> Bools:
        return among(keys.to_numpy(), self.party_keys)

    def still_true(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Those of an earlier run's hits whose row and party this run has too."""
        return hits.filter(self.has_rows(hits["row_key"]) & self.has_parties(hits["party_key"]))


NOTHING = Screened(np.empty(0, np.int64), np.empty(0, np.int64), pl.DataFrame())


def list_changes(alerts: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The alerts that are `new`, `changed` or `gone`. Lists are told apart by order, since file names carry dates."""

    def keyed(frame: pl.DataFrame) -> pl.DataFrame:
        facts = pl.struct("identity", "weight", pl.col("programmes").list.sort().list.join(";"))
        return frame.sort(PAIR).select(*PAIR, "weight", facts=facts, nth=pl.int_range(pl.len()).over(PAIR[:2]))

    both = keyed(alerts).join(keyed(earlier), [*PAIR[:2], "nth"], "full", coalesce=True, suffix="_before")
    change = (
        pl.when(pl.col("weight_before").is_null())
        .then(pl.lit("new"))
        .when(pl.col("weight").is_null())
        .then(pl.lit("gone"))
        .when(pl.col("facts") != pl.col("facts_before"))
        .then(pl.lit("changed"))
    )
    changes = both.select(
        *PAIR[:2], pl.coalesce("list", "list_before"), change.alias("change"), "weight", "weight_before"
    )
    return changes.drop_nulls("change").sort(PAIR)
