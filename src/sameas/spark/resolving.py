"""Rivals and clusters: each connected set of scored pairs goes to one task, which resolves it as one machine would."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.explain.itemising import FieldItemiser
from sameas.fields.records import TABLE_BIT, Records
from sameas.labels.constraints import constrained_scorer
from sameas.model.em import Parameters
from sameas.model.weights import Rarities
from sameas.resolve.resolution import (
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
from sameas.spark.memory import remember
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import PAIRS, RECORD, Cleaner, frame_of, rows_of, send_rows
from sameas.spark.scoring import SCORES, TaskScorer, labels_among, score, scores_in
from sameas.spark.search import search
from sameas.spark.shards import Shards
from sameas.spark.tabulating import tabulate_part
from sameas.spark.transport import Messages
from sameas.teach.lesson import Lesson
from sameas.teach.teacher import Teacher


class _UnsearchedError(Exception):
    """Resolving wants the duplicates of some records, which only the whole cluster can look for."""

    def __init__(self, queries: Bools, many: Bools) -> None:
        self.queries, self.many = queries, many


def score_across(shards: Shards, found: Messages, rows: Messages, scorer: Broadcast[TaskScorer]) -> Output:
    return score(shards, found, rows, scorer, partial(_may_matter, scorer.value.share), across=True)


def resolve(
    shards: Shards,
    counts: Broadcast[Counts],
    scored: Output,
    rows: Messages,
    scorer: Broadcast[TaskScorer],
    settings: Settings,
) -> Output:
    """What `tabulate_part` gives."""
    output = _by_component(shards, [scored], rows, scorer, settings)
    if not (many := output.told["many"]):
        return output
    found = search(shards, counts, (output.named("queries"), np.any(many, axis=0)))
    rows = rows if found.rows is None else rows.union(found.rows)
    within = score(shards, found.pairs, rows, scorer, may_matter_within, across=False)
    return _by_component(shards, [scored, within], rows, scorer, settings)


def _may_matter(share: float, scores: Scores, records: Records) -> Bools:
    return may_matter(scores, share, linking=records.linking)


def _by_component(
    shards: Shards, scored: list[Output], rows: Messages, scorer: Broadcast[TaskScorer], settings: Settings
) -> Output:
    cluster, parts, scores = shards.cluster, shards.parts, Messages.union(*(own.named("scores") for own in scored))
    count = sum(kept for own in scored for _, kept in own.told["counts"])
    components = label_components(cluster, scores, "scores", count, shards.partitioner)
    feed = cluster.shuffle(parts, rows, scores, components)
    sent = cluster.send(partial(_send_components, shards.cleaner, shards.partitioner), feed, parts)
    work = partial(_resolve, scorer, settings, len(scored) > 1, shards.partitioner)
    return cluster.run(work, cluster.keep(sent))


def _send_components(cleaner: Broadcast[Cleaner], partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    """A link has no use for a record that is in no pair."""
    stars, scores = frame_of(inbox, "components", PAIRS), frame_of(inbox, "scores", SCORES)

    def home_of_root(records: pl.Series) -> pl.Series:
        return pl.Series(partitioner.of(records.replace(stars["b"], stars["a"])))

    rows = cleaner.value.join_once(inbox["rows"])
    rows = rows_of(rows, pl.concat([stars["b"], scores["a"]])) if len(rows) == 2 else rows
    yield from scatter(scores, home_of_root(scores["a"]), partitioner.parts, "scores")
    yield from send_rows(rows, partitioner, [home_of_root(own[RECORD]) for own in rows])


def _unpack(scorer: TaskScorer, inbox: Inbox) -> tuple[Records, tuple[Rarities, Parameters], Scores, Longs]:
    """The records, the model in their codes, the scores, and the pairs within the tables of a link."""
    records = scorer.cleaner.records(scorer.cleaner.join_once(inbox["rows"]))
    frame = frame_of(inbox, "scores", SCORES)
    within = ((frame["a"] ^ frame["b"]) < 1 << int(TABLE_BIT)) & records.linking
    scores, pairs = scores_in(frame.filter(~within), records), scores_in(frame.filter(within), records).pairs
    return records, scorer.bind(records), scores, pairs


def _resolve(
    scorer: Broadcast[TaskScorer], settings: Settings, searched: bool, partitioner: Partitioner, inbox: Inbox
) -> Iterator[Message]:
    key = f"bound {inbox.digest('rows')} {inbox.digest('scores')}"
    records, bound, scores, within = remember(scorer.value.cleaner.job, key, partial(_unpack, scorer.value, inbox))
    labels, share, cut = labels_among(scorer.value.labels, records), scorer.value.share, cluster_cut(settings)
    weigh = constrained_scorer(labels, Scorer(records, *bound))

    def around(queries: Bools, reference: Bools) -> Longs:
        if not searched:
            raise _UnsearchedError(queries, np.array([own.any() for own in np.split(reference, records.sizes[:1])]))
        return within

    try:
        resolution = (
            resolve_tables(records, scores, weigh, around, share, cut, settings.cardinality, bound[1].competing)
            if records.linking
            else resolve_table(records, scores, weigh, share, cut)
        )
    except _UnsearchedError as wanted:
        queries = pl.DataFrame({RECORD: records.fingerprints[wanted.queries]})
        yield from partitioner.send(queries, RECORD, "queries")
        yield Message(DRIVER, "many", wanted.many)
        return
    if bound[1].has_ceilings:
        resolution = under_ceilings(resolution, Scorer(records, *bound).ceilings)
    itemiser, lost = FieldItemiser(records, *bound), scorer.value.parameters["lost_share"]
    resolution = Teacher(records, labels, cut, Lesson.of(scorer.value.parameters)).correct(resolution, itemiser)
    yield from tabulate_part(inbox.part, records, resolution, settings, labels, itemiser, scores, lost)
