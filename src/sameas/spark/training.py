"""Fit the model: the cluster counts the values, and the driver runs EM on a sample of the candidates."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.adjust.fit import Fit, drawn
from sameas.adjust.weights import adjust
from sameas.blocking.candidates import make_candidates
from sameas.fields.plan import Plan
from sameas.fields.records import Extent, Records
from sameas.fitting.training import (
    ANY_BOUND,
    Counted,
    Round,
    Sample,
    are_sure,
    bands_of,
    draw_sample,
    fit_sample,
    least_margin,
    look_alike,
)
from sameas.model.chance import RandomPairs
from sameas.model.classes import MATCH
from sameas.model.dependence import count_frequencies
from sameas.model.fitted import Fitted
from sameas.model.frequencies import Frequencies
from sameas.model.saved import describe_model
from sameas.model.weights import make_rarities
from sameas.runtime.arrays import Bools, ULongs
from sameas.runtime.codes import distinct, scramble
from sameas.scoring.scorer import Scorer, Scores
from sameas.settings.options import Settings
from sameas.spark.counting import SAME, Counts, count
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import RECORD, Cleaner, ends_of, frame_of, place_pairs, rows_of
from sameas.spark.scoring import SCORES, TaskScorer, found_in, labels_among, pair_hashes, score
from sameas.spark.search import Found
from sameas.spark.shards import Shards
from sameas.spark.totals import across_tasks
from sameas.spark.transport import Messages

RANDOM_RECORDS = 100_000  # of each table, from which come the random pairs and the choice of strata
CONTESTED = 200_000  # pairs, from whose rivals the driver checks and adjusts the fit
_BANDS = 32  # the most that `bands_of` gives


def train(
    shards: Shards,
    cleaner: Cleaner,
    found: Found,
    rows: Messages,
    labels: pl.DataFrame,
    plan: Plan,
    settings: Settings,
    advance: Callable[[float], None],
) -> TaskScorer:
    """Fit the model on the cluster. `rows` holds at least those of the pairs, on their way home."""
    cluster, extent = shards.cluster, cleaner.extent
    assert extent is not None
    likely = least_margin(plan.fields, extent)
    chosen = cluster.run(partial(_draw_pairs, extent, CONTESTED, likely, cluster.share(labels)), found.pairs)
    pairs = pl.concat(chosen.told["sample"]).sort("a", "b")
    contested = pl.concat(chosen.told["contested"]).sort("a", "b")
    wanted = cluster.share(pl.concat([ends_of(pairs), ends_of(contested), ends_of(labels)]).unique())

    def fetch(same: Messages) -> tuple[Inbox, Callable[[Records, list[Frequencies]], Counts]]:
        feed = shards.beside(same)
        return cluster.run(partial(_draw_records, wanted, extent), feed).told, lambda some, strata: count(
            shards, some, feed, strata
        )

    first = fetch(chosen.named("same"))
    records, random = (cleaner.records(cleaner.join(first[0][name])) for name in ("wanted", "random"))
    counted: list[Counts] = []

    def describe(fitted: Fitted) -> TaskScorer:
        return TaskScorer(
            cleaner, describe_model(plan, settings, records, fitted).parameters, counted[-1].ledger, labels
        )

    def count_people(before: Round | None) -> Counted:
        told, count_all = first
        if before is not None:
            so_far = describe(Fitted(before.counted.frequencies, before.parameters, [ANY_BOUND] * 4, 0.0))
            sure = partial(_sure, float(before.parameters.shares[MATCH]))
            scored = score(shards, found.pairs, rows, cluster.share(so_far), sure, across=True)
            told, count_all = fetch(
                cluster.run(partial(_send_same, shards.partitioner), scored.named("scores")).named("same")
            )
        same = frame_of(told, "same", SAME)
        entities = _entities(random.fingerprints, same)
        counted[:] = [count_all(random, count_frequencies(random.comparisons, entities == random.fingerprints))]
        theirs, ours = (counted[0].bind(own.comparisons) for own in (random, records))
        by_chance = RandomPairs(random).estimate_u(theirs, make_rarities(random.comparisons, theirs), entities)
        rarities = make_rarities(records.comparisons, ours)
        return Counted(_entities(records.fingerprints, same), counted[0].people, ours, rarities, by_chance)

    candidates = make_candidates(
        place_pairs(records.fingerprints, pairs), pairs["note"].to_numpy(), extent, found.loose
    )
    sample = Sample(candidates, pairs["count"].to_numpy(), sum(chosen.told["candidates"]))
    known = labels_among(labels, records)
    fitted, rarities = fit_sample(records, sample, known, count_people, advance)

    others = make_candidates(
        place_pairs(records.fingerprints, contested), contested["note"].to_numpy(), extent, found.loose
    )
    scored = distinct(np.append(others.pairs[others.reaches(fitted.least_bounds)], known.pairs))
    fit = Fit(records, rarities, fitted.parameters, known, settings.cardinality, _contest_rate(sample.total, CONTESTED))
    parameters = adjust(fit, Scorer(records, rarities, fitted.parameters)(scored))
    return describe(replace(fitted, parameters=parameters))


def _contest_rate(candidates: int, most: int) -> float:
    """The share of the records whose candidates all go to the driver. Either end of a pair may be drawn."""
    return 1.0 if candidates <= most else most / (2 * candidates)


def _entities(fingerprints: ULongs, same: pl.DataFrame) -> ULongs:
    return pl.Series(fingerprints).replace(same["record"], same["entity"]).to_numpy()


def _same(pairs: pl.DataFrame) -> pl.DataFrame:
    """Of records that are likely one person, only the lowest is counted."""
    return pairs.group_by(record="b").agg(entity=pl.col("a").min())


def _sure(share: float, scores: Scores, records: Records) -> Bools:
    return are_sure(scores, share)


def _send_same(partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    return partitioner.send(_same(frame_of(inbox, "scores", SCORES)), "record", "same")


def _draw_pairs(
    extent: Extent, contested: int, likely: int, labels: Broadcast[pl.DataFrame], inbox: Inbox
) -> Iterator[Message]:
    found, candidates = found_in(inbox, extent)
    bands, names = bands_of(candidates), pair_hashes(found)
    sizes = across_tasks("candidates", np.bincount(bands, minlength=_BANDS))
    chosen, counts = draw_sample(bands, sizes, names)
    ends = [drawn(found[end].to_numpy(), _contest_rate(int(sizes.sum()), contested)) for end in "ab"]
    yield Message(DRIVER, "contested", found.filter(ends[0] | ends[1]))
    labelled = np.isin(names, pair_hashes(labels.value))
    yield Message(DRIVER, "sample", found.with_columns(count=np.where(labelled, 1.0, counts)).filter(chosen | labelled))
    yield Message(DRIVER, "candidates", found.height)
    yield Message(inbox.part, "same", _same(found.filter(look_alike(candidates, likely))))


def _draw_records(wanted: Broadcast[pl.Series], extent: Extent, inbox: Inbox) -> Iterator[Message]:
    """The rows of the wanted records and of some drawn at random, and which of all those are not counted."""
    same = frame_of(inbox, "same", SAME).group_by("record").min()
    told = [pl.Series(dtype=pl.UInt64)]
    for rows in inbox["rows"]:
        random = [
            own.filter(scramble(own[RECORD].to_numpy()) / 2.0**64 * size <= RANDOM_RECORDS)
            for own, size in zip(rows, extent.records, strict=True)
        ]
        for name, some in (("random", random), ("wanted", rows_of(rows, wanted.value))):
            told += [own[RECORD] for own in some]
            yield Message(DRIVER, name, some)
    yield Message(DRIVER, "same", same.filter(pl.col("record").is_in(pl.concat(told).implode())))
