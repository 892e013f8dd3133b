"""Reviewers' decisions, carried from one run of `resolve` to the next."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from sameas.entities.layout import ID
from sameas.errors import InputError
from sameas.labels.seen import seen_now, whole_records
from sameas.labels.store import (
    ENDS,
    HISTORY,
    KEY,
    STORE_FILE,
    copy_decisions,
    latest_decisions,
    read_history,
    standing_decisions,
)


class Decisions(NamedTuple):
    """The contents of a store of decisions, and what a run adds to it."""

    history: pl.DataFrame
    renewed: pl.DataFrame  # those of its rows that hold for records whose uncompared columns have changed

    def carried(
        self, earlier: pl.DataFrame, today: pl.DataFrame, unedited: pl.Expr
    ) -> tuple[Decisions, pl.DataFrame, int]:
        """The decisions for today's stacked rows, the labels that they give, and how many have lapsed.

        A decision holds for as long as the compared values of both records stay the same: for the `unedited` pairs.
        """
        standing = standing_decisions(self.history, "dedupe")
        then, now = (seen_now(standing, [whole_records(frame, ID)]) for frame in (earlier, today))
        seen = pl.col("seen")
        renewed = standing.with_columns(now=now).filter(seen == then, seen != now, unedited)
        renewed = renewed.with_columns(seen="now", overrules=0).drop("now").cast(HISTORY)
        numbered = renewed.with_columns(number=pl.int_range(pl.len()) + self.history.height + 1)
        latest = latest_decisions(pl.concat([self.history, numbered]), "dedupe").filter(pl.col("decision") != "unsure")
        holding = latest.filter(seen == seen_now(latest, [whole_records(today, ID)]))
        lapsed = standing.filter(seen == then, pl.col("decision") != "unsure", ~unedited).select(ENDS).n_unique()
        return Decisions(self.history, renewed), holding.select(*ENDS, match=pl.col("decision") == "match"), lapsed

    def copy_to(self, folder: Path) -> None:
        """Bring the folder's store up to date. It may hold later decisions, but no others."""
        there = read_history(folder / STORE_FILE)
        if not there.head(self.history.height).equals(self.history.head(there.height)):
            raise InputError(
                f"{folder / STORE_FILE} holds other decisions than the earlier folder's. Choose another --out."
            )
        renewed = self.renewed.join(there, [*KEY, "reviewer"], "anti", maintain_order="left")
        if (new := pl.concat([self.history.slice(there.height), renewed])).height:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            copy_decisions(folder / STORE_FILE, new)


NO_DECISIONS = Decisions(HISTORY.to_frame(), HISTORY.to_frame())


def read_decisions(folder: Path) -> Decisions:
    """The decisions that have been made on the result in this folder."""
    return NO_DECISIONS._replace(history=read_history(folder / STORE_FILE))
