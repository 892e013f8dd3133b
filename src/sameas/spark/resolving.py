"""Rivals and clusters: each connected set of scored pairs goes to one task, which resolves it as one machine would."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame

from sameas.fields.records import TABLE_BIT, Records
from sameas.model.classes import MATCH
from sameas.resolve.people import cluster_cut, may_matter, may_matter_within, resolve_table, resolve_tables
from sameas.runtime.arrays import Bools, Longs
from sameas.scoring.scorer import Scores
from sameas.settings.options import Settings
from sameas.spark.cluster import Output, scatter, union
from sameas.spark.components import label_components
from sameas.spark.counting import Counts
from sameas.spark.parcels import DRIVER, Inbox, Parcel
from sameas.spark.rows import PAIRS, RECORD, Cleaner, frame_of, rows_of, send_rows
from sameas.spark.scoring import SCORES, Judge, labels_among, score, scores_in
from sameas.spark.search import search
from sameas.spark.shards import Shards
from sameas.spark.tabulating import tabulate_part


class _UnsearchedError(Exception):
    """Resolving wants the duplicates of some records, which only the whole cluster can look for."""

    def __init__(self, seekers: Bools, many: Bools) -> None:
        self.seekers, self.many = seekers, many


def score_across(shards: Shards, found: DataFrame, rows: DataFrame, judge: "Broadcast[Judge]") -> Output:
    return score(shards, found, rows, judge, partial(_may_matter, _share(judge.value)), across=True)


def resolve(
    shards: Shards,
    counts: "Broadcast[Counts]",
    scored: Output,
    rows: DataFrame,
    judge: "Broadcast[Judge]",
    settings: Settings,
) -> Output:
    """What `tabulate_part` gives."""
    output = _by_component(shards, [scored], rows, judge, settings)
    if not (many := output.told["many"]):
        return output
    found = search(shards, counts, (output.named("seekers"), np.any(many, axis=0)))
    rows = rows if found.rows is None else rows.union(found.rows)
    within = score(shards, found.pairs, rows, judge, may_matter_within, across=False)
    return _by_component(shards, [scored, within], rows, judge, settings)


def _share(judge: Judge) -> float:
    return float(judge.model.parameters["classes"][MATCH]["share"])


def _may_matter(share: float, scores: Scores, records: Records) -> Bools:
    return may_matter(scores, share, linking=records.linking)


def _by_component(
    shards: Shards, scored: list[Output], rows: DataFrame, judge: "Broadcast[Judge]", settings: Settings
) -> Output:
    cluster, parts, scores = shards.cluster, shards.parts, union(*(own.named("scores") for own in scored))
    count = sum(kept for own in scored for _, kept in own.told["counts"])
    components = label_components(cluster, scores, "scores", count, parts)
    sent = cluster.run(
        partial(_send_components, shards.cleaner, parts), cluster.shuffle(parts, scores, components, rows)
    )
    work = partial(_resolve, judge, settings, len(scored) > 1, parts)
    return cluster.run(work, cluster.shuffle(parts, sent.named("scores", "rows"), stay=True))


def _send_components(cleaner: "Broadcast[Cleaner]", parts: int, inbox: Inbox) -> Iterator[Parcel]:
    """A link has no use for a record that is in no pair."""
    stars, scores = frame_of(inbox, "components", PAIRS), frame_of(inbox, "scores", SCORES)
    rows = cleaner.value.join_once(inbox["rows"])
    rows = rows_of(rows, pl.concat([stars["b"], scores["a"]])) if len(rows) == 2 else rows
    yield from scatter(scores, scores["a"].replace(stars["b"], stars["a"]), parts, "scores")
    yield from send_rows(rows, parts, [own[RECORD].replace(stars["b"], stars["a"]) for own in rows])


def _resolve(
    judge: "Broadcast[Judge]", settings: Settings, searched: bool, parts: int, inbox: Inbox
) -> Iterator[Parcel]:
    records, frame = judge.value.cleaner.records_in(inbox), frame_of(inbox, "scores", SCORES)
    (weigh, itemiser), share, cut = judge.value.bind(records), _share(judge.value), cluster_cut(settings)
    across = (pl.col("a") ^ pl.col("b")) >= 1 << int(TABLE_BIT)

    def around(seekers: Bools, sought: Bools) -> Longs:
        if not searched:
            raise _UnsearchedError(seekers, np.array([own.any() for own in np.split(sought, records.sizes[:1])]))
        return scores_in(frame.filter(~across), records).pairs

    scores = scores_in(frame.filter(across) if records.linking else frame, records)
    try:
        people = (
            resolve_tables(records, scores, weigh, around, share, cut, settings.cardinality)
            if records.linking
            else resolve_table(records, scores, weigh, share, cut)
        )
    except _UnsearchedError as wanted:
        seekers = pl.DataFrame({RECORD: records.fingerprints[wanted.seekers]})
        yield from scatter(seekers, seekers[RECORD], parts, "seekers")
        yield Parcel(DRIVER, "many", wanted.many)
        return
    labels, lost = labels_among(judge.value.labels, records), judge.value.model.parameters["lost_share"]
    yield from tabulate_part(inbox.part, records, people, settings, labels, itemiser, scores, lost)
