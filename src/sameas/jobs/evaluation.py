"""Measure a result against the truth."""

import os
from collections.abc import Iterator

import polars as pl

from sameas.errors import InputError
from sameas.evaluate.calibration import bin_links
from sameas.evaluate.clusters import ClusterMetrics, judge_clusters, measure_clusters
from sameas.evaluate.evaluation import Evaluation
from sameas.evaluate.metrics import count_matches, count_reversed, designated, judge_links, trace_curve
from sameas.evaluate.mistakes import LIMIT, list_errors
from sameas.evaluate.outcome import Outcome, read_outcome
from sameas.evaluate.truth import Truth, doubt_row_numbers, read_truth
from sameas.fields.ids import are_row_numbers
from sameas.files.tables import Source
from sameas.resolve.clusters import LARGE_CLUSTER

_SIDES = ("left", "right")


def evaluate_result(
    result: Outcome | str | os.PathLike[str], truth: Source | Truth, *, limit: int = LIMIT, encoding: str | None = None
) -> Evaluation:
    """Precision, recall, calibration and the worst errors of a `Result`, or of the folder that it was saved in.

    `truth` holds every true pair as `left_id,right_id`, or entities as `id,entity`; see `read_truth`. `limit` is how
    many errors of each kind to list, and `encoding` is that of a truth file which is not UTF-8.

    >>> import sameas
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> result = sameas.dedupe(pl.DataFrame({"name": names, "born": born}))
    >>> evaluate_result(result, pl.DataFrame({"left_id": [3], "right_id": [1]})).matches
    PairMetrics(correct=1, false=0, missed=0, unjudged=0)
    """
    result = read_outcome(result)
    truth = read_truth(truth, dedupe=result.clusters is not None, encoding=encoding, stacked="sources" in result.run)
    found = [result.links[f"{side}_id"] for side in _SIDES] if result.clusters is None else [result.clusters["id"]]
    doubts = doubt_row_numbers(truth, result.run["inputs"], found)
    judged = judge_links(result.links, truth, scored=True)
    if result.clusters is None:
        _check_ids(result, truth)
        members, clusters, notes = None, None, _link_notes(judged, truth)
    else:
        members = judge_clusters(result.clusters, truth)
        clusters = measure_clusters(members)
        notes = _cluster_notes(members, clusters)
    matches = designated(judged)
    expected = float((1 - matches.drop_nulls("true")["probability"]).sum())
    return Evaluation(
        matches=count_matches(matches, truth),
        listed=count_matches(judged, truth),
        expected_false_matches=expected if "expected_false_matches" in result.run["outcome"] else None,
        clusters=clusters,
        curve=trace_curve(judged, truth),
        calibration=bin_links(judged),
        errors=list_errors(judged, truth, members, limit),
        notes=(*truth.notes, *doubts, *notes),
    )


def _check_ids(result: Outcome, truth: Truth) -> None:
    """The result of a link does not hold the ids of its unlinked records, but it does say how many there are."""
    for side, table in zip(_SIDES, result.run["inputs"], strict=True):
        ids, records = truth.ids(side), table["records"]
        if len(ids) > records:
            raise InputError(
                f"The truth has {len(ids):,} {side} ids, but the {side} table had only {records:,} records. "
                "Check that it belongs to these tables, in this order."
            )
        if table.get("id") is None:
            strange = ids.filter(~are_row_numbers(ids, records))
            if len(strange):
                raise InputError(
                    f"The truth has the {side} id {strange[0]!r}, but that table's rows were numbered from 1 to "
                    f"{records:,}. Use those numbers, or link again with --id."
                )


def _link_notes(judged: pl.DataFrame, truth: Truth) -> Iterator[str]:
    for side in _SIDES:
        ids, linked = truth.ids(side), judged[f"{side}_id"]
        absent = ids.filter(~ids.is_in(linked.implode()))
        if len(linked) and len(absent) == len(ids) > 0:
            yield f"No {side} id of the truth is linked. Are they written alike? See {ids[0]!r} and {linked[0]!r}."
        elif len(absent) and truth.complete:
            yield (
                f"Some {side} ids of the truth are in no link ({len(absent):,}), so their pairs count as missed. "
                "The result cannot tell whether they were in the table."
            )
    distinct_ids = not judged["left_id"].is_in(judged["right_id"].implode()).any()
    if distinct_ids and (turned := count_reversed(judged, truth)):
        yield (
            f"Some links are in the truth only with left_id and right_id exchanged ({turned:,}). They count as false, "
            "since the two tables may use the same ids. If they do not, correct those rows."
        )
    if unjudged := judged["true"].null_count():
        yield f"Links were left out because the truth does not know one of their records: {unjudged:,}."


def _cluster_notes(members: pl.DataFrame, clusters: ClusterMetrics) -> Iterator[str]:
    if unknown := members.height - clusters.records:
        yield f"Records that the truth does not name were left out, with their links: {unknown:,}."
    if (members["cluster_id"].unique_counts() > LARGE_CLUSTER).any():
        yield (
            f"A cluster of more than {LARGE_CLUSTER} records need not list all its pairs, so the recall "
            "of links may be understated. Go by the pairs in clusters."
        )
