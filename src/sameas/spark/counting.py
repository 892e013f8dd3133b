"""How common each value is, counted across the cluster. The driver gets only the values that a model would store."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.fields.field import CLEANING, FEW_ROWS, Comparison, Field
from sameas.fields.names.name import Name
from sameas.fields.records import Extent, Records
from sameas.fields.tokens.tokens import FEWEST_RECORDS, Tokens
from sameas.model.counts import read_counts
from sameas.model.frequencies import Frequencies, Strata, estimate_variety, tally_cells, tally_values
from sameas.runtime.arrays import Array
from sameas.spark.cluster import Feed, scatter
from sameas.spark.ledger import Ledger
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.rows import Cleaner, frame_of
from sameas.spark.shards import Shards

SAME = pl.Schema({"record": pl.UInt64, "entity": pl.UInt64})  # a record that is not counted, and the one that is


class Counts(NamedTuple):
    """How common each value is in the whole input."""

    ledger: Ledger
    entries: list[dict[str, Any]]  # as in model.json, for each comparison
    extent: Extent
    people: int
    names: dict[str, Array]  # for each field of tokens, the number of names, and of records that have one

    def bind(self, comparisons: Sequence[Comparison]) -> list[Frequencies]:
        return read_counts(self.ledger.about_all(comparisons), self.entries, comparisons)

    def cleaning(self, outline: Records) -> Ledger:
        """What cleaning would have learned from the whole input, if every record was counted as a person."""

        def of_field(field: Field) -> Iterator[pl.DataFrame]:
            names = self.names.get(field.plan.name)
            total = [] if names is None else [("rows", "", max(int(names[0]), FEWEST_RECORDS))]
            yield pl.concat(
                [field.cleaning.filter(pl.col("habit") != "rows"), pl.DataFrame(total, CLEANING, orient="row")]
            )
            every = field.comparisons[1 if isinstance(field, Name) else 0]  # a middle name is counted in any place
            for rows in self.ledger.pages(every.name):
                yield rows.select(pl.lit("rows").alias("habit"), "value", "count")

        return Ledger(
            "field",
            (rows.with_columns(field=pl.lit(one.plan.name)) for one in outline.fields for rows in of_field(one)),
        )


def count(
    shards: Shards, outline: Records, feed: Feed, strata: Sequence[Frequencies] = (), *, values: bool = True
) -> Counts:
    """Count all the records but those in the messages named "same", and within the parents that `strata` have."""
    cluster, comparisons = shards.cluster, outline.comparisons
    within = [one.strata for one in strata] or [None] * len(comparisons)
    parents = [one and one.parent for one in within]
    output = cluster.run(partial(_tally_values, shards.cleaner, parents, values, shards.parts), feed)
    added = (
        cluster.run(_add_values, cluster.shuffle(shards.parts, output.named("values"))).told
        if values
        else Inbox(DRIVER, [])
    )
    records, rows, people, holders = (np.sum(own, axis=0) for own in zip(*output.told["sizes"], strict=True))
    entries = []
    for row, (comparison, own) in enumerate(zip(comparisons, within, strict=True)):
        kinds, main = np.sum([(0, 0), *added[f"kinds {row}"]], axis=0).tolist()
        entries.append(
            {
                "people": int(holders[row]),
                "variety": estimate_variety(kinds, main, comparison.variety),
                "parent": own and comparisons[own.parent].name,
                "smoothing": own and own.smoothing,
            }
        )
    names = {
        field.plan.name: np.sum(output.told[f"names {field.plan.name}"], axis=0)
        for field in outline.fields
        if isinstance(field, Tokens)
    }
    extent = Extent(tuple(records.tolist()), tuple(rows.tolist()))
    return Counts(Ledger("comparison", _common(added, comparisons, within)), entries, extent, int(people), names)


def _common(added: Inbox, comparisons: Sequence[Comparison], within: Sequence[Strata | None]) -> Iterator[pl.DataFrame]:
    for row, (comparison, own) in enumerate(zip(comparisons, within, strict=True)):
        for common in added.take(f"common {row}"):
            if own:
                texts, stratum = comparisons[own.parent].dictionary, pl.col("value").is_null()
                smoothing = pl.col("parent_value").replace_strict(texts, own.smoothings, default=own.smoothing)
                common = common.with_columns(smoothing=pl.when(stratum).then(smoothing))
            yield common.with_columns(comparison=pl.lit(comparison.name))


def _tally_values(
    cleaner: Broadcast[Cleaner], parents: list[Any], values: bool, parts: int, inbox: Inbox
) -> Iterator[Message]:
    records = cleaner.value.records_in(inbox)
    people = ~pl.Series(records.fingerprints).is_in(frame_of(inbox, "same", SAME)["record"].implode()).to_numpy()
    holders, only_name = [], cleaner.value.plan.only_name
    for row, (comparison, parent) in enumerate(zip(records.comparisons, parents, strict=True)):
        counts, main, total = tally_values(comparison, people)
        holders.append(total)
        # What stands beside the name weighs by level.
        if not values or (only_name and comparison.name != only_name.name):
            continue
        held, texts = np.flatnonzero(counts), comparison.dictionary
        tallies: list[dict[str, Any]] = [
            {
                "parent_value": texts.clear(len(held)),
                "value": texts.gather(held),
                "count": counts[held],
                "main": main[held],
            }
        ]
        if parent is not None:
            cells, together, totals = tally_cells(comparison, records.comparisons[parent], people)
            strata, filled = records.comparisons[parent].dictionary, np.flatnonzero(totals)
            tallies += [
                {"parent_value": strata.gather(filled), "count": totals[filled]},
                {
                    "parent_value": strata.gather(cells >> 32),
                    "value": texts.gather(cells & 0xFFFFFFFF),
                    "count": together,
                },
            ]
        frame = pl.concat(map(pl.DataFrame, tallies), how="diagonal")
        frame = frame.with_columns(hash=frame.select("parent_value", "value").hash_rows())
        for part, name, some in scatter(frame, frame["hash"], parts, "values"):
            yield Message(part, name, (row, some))
    yield Message(DRIVER, "sizes", (records.sizes, [len(ids) for ids in records.ids], people.sum(), holders))
    for field in records.fields:
        if isinstance(field, Tokens):
            yield Message(DRIVER, f"names {field.plan.name}", (len(field.owners), field.named.sum()))


def _add_values(inbox: Inbox) -> Iterator[Message]:
    messages = inbox["values"]
    for row in {row for row, _ in messages}:
        tallies = pl.concat([frame for own, frame in messages if own == row]).with_row_index()
        added = tallies.group_by("hash").agg(pl.col("index").first(), pl.col("count", "main").sum())
        common = added.filter(pl.col("count") > FEW_ROWS).sort("hash")
        yield Message(DRIVER, f"kinds {row}", ((added["main"] > 0).sum(), added["main"].sum()))
        yield Message(
            DRIVER,
            f"common {row}",
            tallies.select("parent_value", "value")[common["index"]].with_columns(common["count"]),
        )
