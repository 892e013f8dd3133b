"""One night's screening against an earlier one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Bools, Longs
from sameas.runtime.codes import among
from sameas.screening.hits import IDENTIFYING, PAIR

_SCORED_LOWER = "another party fits far better, or the settings or the version changed"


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


def why_gone(earlier: pl.DataFrame, rows: pl.DataFrame, parties: pl.DataFrame, keys_hold: bool) -> pl.DataFrame:
    """For each pair of the `earlier` hits, `why` it would have gone if it has.

    `rows` has tonight's `customer_id` and `row_key` of those customers, and `parties` is tonight's `Parties.frame`.
    The keys are hashes, and `keys_hold` says that they are made as they were.
    """

    def lacks(column: str, table: pl.DataFrame) -> pl.Expr:
        return ~pl.col(column).is_in(table[column].implode())

    listed = parties.select("list", "list_id", "party_key")
    renamed = listed.filter(lacks("list", earlier))  # an ordinary table goes by its file's name
    on_list = pl.struct("list", "list_id").is_in(listed.drop("party_key").to_struct().implode())
    delisted = ~on_list & (~lacks("list", listed) | lacks("list_id", renamed))
    details = pl.struct(IDENTIFYING)
    twins = parties.filter(lacks("party_key", earlier)).select(details).to_series()
    reasons = {
        "the customer is no longer in the file": lacks("customer_id", rows),
        "the party has a new id": delisted
        & pl.struct(pl.col("party").struct.field(*IDENTIFYING)).is_in(twins.implode()),
        "the list was not given": lacks("list", listed) & renamed.is_empty(),
        "the party is no longer listed": delisted,
        "the customer's details changed": lacks("row_key", rows).all().over(PAIR) & keys_hold,
        "the party's details changed": lacks("party_key", listed) & ~lacks("list", listed) & keys_hold,
    }
    why = pl.coalesce(*(pl.when(holds).then(pl.lit(text)) for text, holds in reasons.items()), pl.lit(_SCORED_LOWER))
    return earlier.select(*PAIR, why=why).unique(PAIR)


def list_changes(alerts: pl.DataFrame, earlier: pl.DataFrame, reasons: pl.DataFrame) -> pl.DataFrame:
    """The alerts that are `new`, `changed` or `gone`, the last with their `reasons` from `why_gone`.

    Lists are told apart by order, since file names carry dates.
    """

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
    changes = changes.drop_nulls("change").join(reasons, PAIR, "left")
    return changes.with_columns(pl.when(change="gone").then("why")).sort(PAIR)
