"""Candidate pairs, brought together with their rows and weighed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.blocking.candidates import Candidates, make_candidates
from sameas.fields.records import Extent, Records
from sameas.labels.constraints import constrained_scorer
from sameas.labels.pairs import Labels
from sameas.model.classes import MATCH
from sameas.model.em import Parameters
from sameas.model.following import awaits_share
from sameas.model.prior import count_support
from sameas.model.saved import FieldModel
from sameas.model.weights import Rarities, make_rarities
from sameas.result.aggregates import count_weights
from sameas.runtime.arrays import Bools, ULongs
from sameas.runtime.codes import number_as_met, scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scorer, Scores
from sameas.spark.cluster import Output
from sameas.spark.ledger import Ledger
from sameas.spark.memory import forget
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import (
    PAIRS,
    RECORD,
    Cleaner,
    ends_of,
    frame_of,
    name_pairs,
    place_pairs,
    rows_of,
    send_rows,
)
from sameas.spark.shards import Shards
from sameas.spark.transport import Messages

FOUND = pl.Schema({"a": pl.UInt64, "b": pl.UInt64, "note": pl.UInt8})
SCORES = pl.Schema({"a": pl.UInt64, "b": pl.UInt64, "weight": pl.Float32, "support": pl.Float32})
LABELS = pl.Schema({"a": pl.UInt64, "b": pl.UInt64, "match": pl.Boolean})


class TaskScorer(NamedTuple):
    """All that a task needs in order to weigh pairs."""

    cleaner: Cleaner
    parameters: dict[str, Any]  # of the model
    frequencies: Ledger
    labels: pl.DataFrame  # `LABELS`, sorted

    @property
    def share(self) -> float:
        """The share of all pairs that match."""
        return float(self.parameters["classes"][MATCH]["share"])

    def bind(self, records: Records) -> tuple[Rarities, Parameters]:
        fitted = FieldModel(self.parameters, self.frequencies.about_all(records.comparisons)).bind(records)
        return make_rarities(records.comparisons, fitted.frequencies), fitted.parameters


def labels_among(labels: pl.DataFrame, records: Records) -> Labels:
    own = labels.filter(pl.all_horizontal(pl.col("a", "b").is_in(pl.Series(records.fingerprints).implode())))
    return Labels(place_pairs(records.fingerprints, own), own["match"].to_numpy())


def pair_hashes(pairs: pl.DataFrame) -> ULongs:
    return scramble(scramble(pairs["a"].to_numpy()) + pairs["b"].to_numpy())


def found_in(inbox: Inbox, extent: Extent) -> tuple[pl.DataFrame, Candidates]:
    """The distinct pairs in the messages named "found", and their estimates."""
    found = frame_of(inbox, "found", FOUND)
    found = found[number_as_met(pair_hashes(found))[1]]
    return found, make_candidates(np.arange(found.height), found["note"].to_numpy(), extent, loose=False)


def score(
    shards: Shards,
    found: Messages,
    rows: Messages,
    scorer: Broadcast[TaskScorer],
    keep: Callable[[Scores, Records], Bools],
    *,
    across: bool,
) -> Output:
    """Messages named "scores" at the home of `a`, with the pairs to `keep`. `rows` are on their way home.

    A search `across` is cut at the model's least bounds, and gains the labelled pairs.
    """
    cluster, parts = shards.cluster, shards.parts
    sent = cluster.send(
        partial(_send_pairs, scorer, across, shards.partitioner), cluster.shuffle(parts, found, rows), parts
    )
    return cluster.run(partial(_score, scorer, keep), cluster.shuffle(parts, rows, sent))


def scores_in(frame: pl.DataFrame, records: Records) -> Scores:
    scores = Scores(place_pairs(records.fingerprints, frame), frame["weight"].to_numpy(), frame["support"].to_numpy())
    return scores.take(np.argsort(scores.pairs))


def _send_pairs(
    scorer: Broadcast[TaskScorer], across: bool, partitioner: Partitioner, inbox: Inbox
) -> Iterator[Message]:
    cleaner, parameters, _, labels = scorer.value
    assert cleaner.extent is not None
    found, candidates = found_in(inbox, cleaner.extent)
    pairs = found.select("a", "b")
    if across:
        pairs = pairs.filter(candidates.reaches(parameters["least_bounds"]))
        if labels.height:
            pairs = pl.concat(
                [pairs, labels.filter(partitioner.of(labels["b"]) == inbox.part).select("a", "b")]
            ).unique()
    yield from partitioner.send(pairs, "a", "pairs")
    wanted = pl.DataFrame({RECORD: pairs["b"], " home": partitioner.of(pairs["a"])})
    wanted = wanted.filter(pl.col(" home") != inbox.part).unique()
    rows = [own.join(wanted, on=RECORD) for own in cleaner.join_once(inbox["rows"])]
    yield from send_rows([own.drop(" home") for own in rows], partitioner, [own[" home"] for own in rows])


def _score(scorer: Broadcast[TaskScorer], keep: Callable[[Scores, Records], Bools], inbox: Inbox) -> Iterator[Message]:
    forget()
    cleaner, pairs = scorer.value.cleaner, frame_of(inbox, "pairs", PAIRS)
    records = cleaner.records(rows_of(cleaner.join_once(inbox["rows"]), ends_of(pairs)))
    weigh = constrained_scorer(labels_among(scorer.value.labels, records), Scorer(records, *scorer.value.bind(records)))
    scores = weigh(np.sort(place_pairs(records.fingerprints, pairs)))
    marks = keep(scores, records)
    kept, rest = scores.take(marks), scores.take(~marks)
    yield Message(DRIVER, "unkept", count_weights(rest.weights, records.row_pairs(*unpack_pairs(rest.pairs))))
    named = name_pairs(records.fingerprints, kept.pairs)
    yield Message(inbox.part, "scores", named.with_columns(weight=kept.weights, support=kept.support))
    if awaits_share(scorer.value.parameters):
        yield Message(DRIVER, "support", count_support(scores.support))
    yield Message(DRIVER, "counts", (len(scores.pairs), len(kept.pairs)))
