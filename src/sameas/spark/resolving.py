"""Rivals and clusters: each connected set of scored pairs goes to one task, which resolves it as one machine would."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.explain.itemising import FieldItemiser
from sameas.fields.records import TABLE_BIT, Records
from sameas.labels.imposing import heeding
from sameas.model.em import Parameters
from sameas.model.weights import Rarities
from sameas.resolve.people import (
    cluster_cut,
    may_matter,
    may_matter_within,
    resolve_table,
    resolve_tables,
    under_ceilings,
)
from sameas.runtime.arrays import Bools, Longs
from sameas.scoring.scorer import Scorer, Scores
from sameas.settings.options import Settings
from sameas.spark.cluster import Output, scatter
from sameas.spark.components import label_components
from sameas.spark.counting import Counts
from sameas.spark.homes import Homes
from sameas.spark.memory import remember
from sameas.spark.parcels import DRIVER, Inbox, Parcel
from sameas.spark.rows import PAIRS, RECORD, Cleaner, frame_of, rows_of, send_rows
from sameas.spark.scoring import SCORES, Judge, labels_among, score, scores_in
from sameas.spark.search import search
from sameas.spark.shards import Shards
from sameas.spark.tabulating import tabulate_part
from sameas.spark.transport import Parcels
from sameas.teach.lesson import Lesson
from sameas.teach.teacher import Teacher


class _UnsearchedError(Exception):
    """Resolving wants the duplicates of some records, which only the whole cluster can look for."""

    def __init__(self, seekers: Bools, many: Bools) -> None:
        self.seekers, self.many = seekers, many


def score_across(shards: Shards, found: Parcels, rows: Parcels, judge: Broadcast[Judge]) -> Output:
    return score(shards, found, rows, judge, partial(_may_matter, judge.value.share), across=True)


def resolve(
    shards: Shards,
    counts: Broadcast[Counts],
    scored: Output,
    rows: Parcels,
    judge: Broadcast[Judge],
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


def _may_matter(share: float, scores: Scores, records: Records) -> Bools:
    return may_matter(scores, share, linking=records.linking)


def _by_component(
    shards: Shards, scored: list[Output], rows: Parcels, judge: Broadcast[Judge], settings: Settings
) -> Output:
    cluster, parts, scores = shards.cluster, shards.parts, Parcels.union(*(own.named("scores") for own in scored))
    count = sum(kept for own in scored for _, kept in own.told["counts"])
    components = label_components(cluster, scores, "scores", count, shards.homes)
    feed = cluster.shuffle(parts, rows, scores, components)
    sent = cluster.send(partial(_send_components, shards.cleaner, shards.homes), feed, parts)
    work = partial(_resolve, judge, settings, len(scored) > 1, shards.homes)
    return cluster.run(work, cluster.keep(sent))


def _send_components(cleaner: Broadcast[Cleaner], homes: Homes, inbox: Inbox) -> Iterator[Parcel]:
    """A link has no use for a record that is in no pair."""
    stars, scores = frame_of(inbox, "components", PAIRS), frame_of(inbox, "scores", SCORES)

    def home_of_root(records: pl.Series) -> pl.Series:
        return pl.Series(homes.of(records.replace(stars["b"], stars["a"])))

    rows = cleaner.value.join_once(inbox["rows"])
    rows = rows_of(rows, pl.concat([stars["b"], scores["a"]])) if len(rows) == 2 else rows
    yield from scatter(scores, home_of_root(scores["a"]), homes.parts, "scores")
    yield from send_rows(rows, homes, [home_of_root(own[RECORD]) for own in rows])


def _unpack(judge: Judge, inbox: Inbox) -> tuple[Records, tuple[Rarities, Parameters], Scores, Longs]:
    """The records, the model in their codes, the scores, and the pairs within the tables of a link."""
    records = judge.cleaner.records(judge.cleaner.join_once(inbox["rows"]))
    frame = frame_of(inbox, "scores", SCORES)
    within = ((frame["a"] ^ frame["b"]) < 1 << int(TABLE_BIT)) & records.linking
    scores, pairs = scores_in(frame.filter(~within), records), scores_in(frame.filter(within), records).pairs
    return records, judge.bind(records), scores, pairs


def _resolve(
    judge: Broadcast[Judge], settings: Settings, searched: bool, homes: Homes, inbox: Inbox
) -> Iterator[Parcel]:
    key = f"bound {inbox.digest('rows')} {inbox.digest('scores')}"
    records, bound, scores, within = remember(judge.value.cleaner.job, key, partial(_unpack, judge.value, inbox))
    labels, share, cut = labels_among(judge.value.labels, records), judge.value.share, cluster_cut(settings)
    weigh = heeding(labels, Scorer(records, *bound))

    def around(seekers: Bools, sought: Bools) -> Longs:
        if not searched:
            raise _UnsearchedError(seekers, np.array([own.any() for own in np.split(sought, records.sizes[:1])]))
        return within

    try:
        people = (
            resolve_tables(records, scores, weigh, around, share, cut, settings.cardinality, bound[1].competing)
            if records.linking
            else resolve_table(records, scores, weigh, share, cut)
        )
    except _UnsearchedError as wanted:
        seekers = pl.DataFrame({RECORD: records.fingerprints[wanted.seekers]})
        yield from homes.send(seekers, RECORD, "seekers")
        yield Parcel(DRIVER, "many", wanted.many)
        return
    if bound[1].has_ceilings:
        people = under_ceilings(people, Scorer(records, *bound).ceilings)
    itemiser, lost = FieldItemiser(records, *bound), judge.value.parameters["lost_share"]
    people = Teacher(records, labels, cut, Lesson.of(judge.value.parameters)).correct(people, itemiser)
    yield from tabulate_part(inbox.part, records, people, settings, labels, itemiser, scores, lost)
