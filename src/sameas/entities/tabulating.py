"""From scored pairs to entities, and to the tables and figures of a run that scored only some of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.entities.layout import ID
from sameas.entities.store import Store
from sameas.fields.records import Extent, count_row_pairs
from sameas.report.tables import tables_of_run
from sameas.resolve.clusters import LARGE_CLUSTER
from sameas.resolve.components import components
from sameas.result import aggregates
from sameas.result.assembling import Draft
from sameas.result.decisions import Rule
from sameas.result.findings import Tally, count_clusters, describe_outcome
from sameas.result.job import Job
from sameas.result.links import cluster_table, expand, sort_ids
from sameas.result.result import Result
from sameas.result.run import describe_run
from sameas.result.scored import DECISIONS, MATCH, NON_MATCH, PROBABILITY_DIGITS, WEIGHT_DIGITS, Scored
from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.codes import number_as_met
from sameas.runtime.pairs import pack_pairs
from sameas.runtime.ragged import gather
from sameas.runtime.threads import both, each

_OF_THE_MODEL = ("fits", "fields", "levels", "blocking", "cut_offs", "convergence")  # tables of a report


class Groups(NamedTuple):
    """The entities of a run, before they have ids."""

    of_rows: Ints  # from 0, in the order of their lowest ids
    clusters: pl.DataFrame  # in the order of the ids
    order: Longs  # the position of each row of `clusters`


def group_rows(ids: pl.Series, scored: Scored) -> Groups:
    """The rows that matches connect. A pair that awaits review connects nothing."""
    matched, count = scored.pairs["decision"].to_numpy() == MATCH, len(ids)
    left, right = (end.compress(matched) for end in scored.ends())
    linked = np.zeros(count, np.bool_)  # identical rows that match nothing, not even each other, stay apart
    linked[left] = linked[right] = True
    roots = components(count, pack_pairs(left, right)).take(scored.record_of)
    ordered, order = sort_ids([ids])
    codes, firsts = number_as_met(np.where(linked.take(scored.record_of), roots, count + np.arange(count))[order])
    groups = np.empty(count, np.int32)
    groups[order] = codes
    return Groups(groups, cluster_table(ordered, firsts[codes])[0], order)


def with_entities(draft: Draft, groups: Ints, clusters: pl.DataFrame) -> Draft:
    """The draft of a deduplication, with the entities as its clusters."""
    sizes = np.bincount(groups)
    run = draft.run | {"outcome": draft.run["outcome"] | count_clusters(sizes)}
    return draft._replace(tables=draft.tables._replace(clusters=clusters, sizes=sizes), run=run)


def result_of_pairs(job: Job, store: Store, scored: Scored, unread: pl.DataFrame) -> tuple[Result, Ints]:
    """The result of a night, and each row's entity. It has no review set, which is drawn when a review begins."""
    frame, earlier = job.tables[0].frame, store.run["outcome"]
    groups = group_rows(frame[ID], scored)
    sizes, copies = np.bincount(groups.of_rows), np.bincount(scored.record_of)
    links, counts = both(lambda: _links(scored, groups, sizes), lambda: count_row_pairs(copies, *scored.ends()))
    rule = Rule(job.settings.match_probability, job.settings.review_probability)
    unlisted = scored.pairs["probability"].fill_nan(0).to_numpy() * (scored.pairs["decision"].to_numpy() == NON_MATCH)
    tally = Tally.of_links(links, rule, float(np.dot(unlisted, counts.astype(np.float32))), 0.0)
    tally = tally._replace(lost=earlier["expected_matches_never_compared"] * tally.matches / max(earlier["matches"], 1))
    labelled = int(scored.pairs["labelled"].sum())
    outcome = describe_outcome(tally, rule, scored.pairs.height, count_clusters(sizes), labelled, knows_loss=True)
    described = job.describe_inputs(Extent((int(np.count_nonzero(copies)),), (frame.height,)), unread)
    run = describe_run(job.plan, job.settings, described, outcome, list(job.plan.warnings))
    figures = {name: table for name, table in store.figures().items() if name in _OF_THE_MODEL}
    figures |= tables_of_run(run, sizes) | aggregates.of_pairs(
        scored, counts.astype(np.float64), outcome, lost=tally.lost
    )
    job.progress.close()
    result = Result(links, groups.clusters, store.model, run | {"seconds": job.progress.seconds}, (), figures)
    return replace(result, _scored=scored, _kept=(frame,)), groups.of_rows


def _links(scored: Scored, groups: Groups, sizes: Longs) -> pl.DataFrame:
    """The matches and the pairs for review, as pairs of rows in the order of their ids."""
    listed = scored.pairs.filter(pl.col("decision") != NON_MATCH)
    left, right = listed["left"].to_numpy(), listed["right"].to_numpy()
    rows = gather(scored.record_of[groups.order], np.arange(len(groups.order), dtype=np.int32), len(groups.order))
    large = (sizes > LARGE_CLUSTER).take(groups.of_rows)
    pair, a, b = expand(rows, left, right, large.take(left) | large.take(right))
    order = np.argsort(pack_pairs(a, b))
    listed, a, b = listed.select("probability", "weight", "decision")[pair[order]], a[order], b[order]
    lower, higher = each(lambda end: groups.clusters[ID].gather(end(a, b)), (np.minimum, np.maximum))
    return listed.select(
        left_id=lower,
        right_id=higher,
        probability=pl.col("probability").cast(pl.Float64).round(PROBABILITY_DIGITS),
        weight=pl.col("weight").cast(pl.Float64).round(WEIGHT_DIGITS) + 0.0,
        decision=DECISIONS.gather(listed["decision"]),
    )
