"""Link or deduplicate when a name is all that can identify a record. Decoys take the place of EM."""

from typing import NamedTuple

import os
import numpy as np

from sameas.fields.records import Records
from sameas.fields.tokens.resemblance import FORMS_DIFFER, LESS_COVERED, NUMBERS_DIFFER, SAME_FORM, SAME_WORDS
from sameas.fields.tokens.tokens import Tokens
from sameas.model.decoys import Curve, calibrate
from sameas.model.fitted import NameModel
from sameas.model.side_evidence import side_bits, weigh_side_evidence
from sameas.resolve.clusters import Resolved, cluster, probability
from sameas.resolve.people import CARDINALITIES, DEDUPE_POWER, People, have_duplicates
from sameas.resolve.standings import NO_RIVAL, Contests, standings
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs
from sameas.runtime.bags import distinct, scramble
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores, join_scores
from sameas.search.similar_names import similar_names
from sameas.settings.options import Cardinality

DECOYS = 2500
NEAR_EQUAL = 0.88  # the share of both names that must be paired for two records of one table to be one group
STRONG = 2.0  # bits of a name that is very likely the same
UNCALIBRATED = 0.85  # the most that is claimed without decoys for names that are not the same words
DEDUPE_HANDICAP = 2.0  # bits; within one table most similar names are neighbours and not duplicates
SAME_NAME = 5.0  # bits at least for the same words within one table
TURN, AFFORDABLE = 1.12, 10  # see `_should_turn`
ALIASED = 1.05
BRANCHES, SAME_COMPANY = 0.1, 0.9  # see `_one_party`


class _Round(NamedTuple):
    contests: Contests
    bits: Floats  # of the names alone
    same: Bools  # they have the same words
    levels: Array  # of the other comparisons


def link_names(
    records: Records, field: Tokens, cardinality: Cardinality, saved: NameModel | None
) -> tuple[People, NameModel]:
    table = np.repeat([0, 1], records.sizes)
    asking = saved.asking if saved else int(records.sizes[1] <= records.sizes[0])
    real = _search(records, field, table == asking, table != asking)
    stated = cardinality != "auto"
    if not stated:
        ends = real.contests.seekers[real.bits > STRONG], real.contests.others[real.bits > STRONG]
        cardinality = CARDINALITIES[have_duplicates(records, pack_pairs(*ends))]
    many = cardinality.startswith("many"), cardinality.endswith("many")
    if not saved and _should_turn(real, records, asking, many, stated):
        asking = 1 - asking
        real = _search(records, field, table == asking, table != asking)

    model = saved or _fit(records, field, real, table != asking, asking)
    scores = real.bits + side_bits(model.side_weights, real.levels)
    leading = _leading(field, real.contests, scores)
    own, rival = (
        np.exp2(model.curve.log_odds(some).clip(max=60)) for some in standings(real.contests, scores, leading)
    )
    chances = own / (1 + real.contests.best(own) + rival)
    if many[asking] and os.environ.get("KA"):
        ka = float(os.environ["KA"])
        claims = np.bincount(real.contests.others, chances)[real.contests.others] - chances
        bonus = (claims + ka) / (np.average(claims, weights=chances + 1e-9) * float(os.environ.get("KB", 1)) + ka)
        own = own * bonus
        chances = own / (1 + real.contests.best(own) + rival)
    shares = np.exp2(scores - real.contests.best(scores))
    shares /= real.contests.reduce(np.add, shares * leading * records.copies[real.contests.others])
    together = 0.0 if stated and not many[1 - asking] else _one_party(field, real.contests.others)
    chances *= np.where(leading, together + (1 - together) * shares, 1.0)
    if not many[asking]:
        odds = chances / (1 - chances + 1e-9)
        claims = np.bincount(real.contests.others, odds * records.copies[real.contests.seekers])
        chances = np.minimum(chances, odds / (1 + claims[real.contests.others]) + (not stated) * chances / 2)
    if not model.curve.calibrated:
        chances = np.where(real.same, chances, np.minimum(chances, UNCALIBRATED))
    if not model.curve.overlap:
        chances = np.where(real.same, chances, 0.0)

    pairs = pack_pairs(*real.contests)
    unopposed = np.where(real.same, model.curve.log_odds(scores), NO_RIVAL)
    weights = scores.astype(np.float32)
    resolved = Resolved(Scores(pairs, weights, weights), chances, unopposed, np.arange(len(records), dtype=np.int32))
    return People(resolved, join_scores([]), np.empty(0), cardinality), model


def _should_turn(real: _Round, records: Records, asking: int, many: tuple[bool, bool], stated: bool) -> bool:
    """Each asking record gets one partner, so the table with more records to a party must do the asking."""
    if stated:
        return many[1 - asking] and not many[asking]
    strong = real.bits > STRONG
    seekers, others = (len(distinct(ends[strong])) for ends in real.contests)
    return others > TURN * seekers + 3 and records.sizes[1 - asking] <= AFFORDABLE * records.sizes[asking]


def _search(records: Records, field: Tokens, seekers: Bools, sought: Bools, *, decoys: bool = False) -> _Round:
    contests = Contests(*similar_names(field, seekers, sought))
    found = field.resemble_all(*contests)
    keep = ~_near_equal(found.measures) if decoys else np.ones(len(contests.seekers), np.bool_)
    contests = Contests(contests.seekers[keep], contests.others[keep])
    others = np.array([comparison not in field.comparisons for comparison in records.comparisons])
    levels = records.compare(*contests, others).levels[others]
    return _Round(contests, found.bits()[keep].astype(np.float64), found.measures[keep, SAME_WORDS] > 0, levels)


def _near_equal(measures: Array) -> Bools:
    equal: Bools = (measures[:, LESS_COVERED] >= NEAR_EQUAL) & (measures[:, [NUMBERS_DIFFER, FORMS_DIFFER]].sum(1) == 0)
    return equal


def _leading(field: Tokens, contests: Contests, scores: Floats) -> Bools:
    """Each seeker's best pair, and the pairs with records of nearly that same name."""
    leaders = contests.leaders(scores)
    leading: Bools = leaders == np.arange(len(scores))
    close = np.flatnonzero(~leading & (scores > NO_RIVAL))
    leading[close] = _near_equal(field.resemble_all(contests.others[leaders[close]], contests.others[close]).measures)
    return leading


def _one_party(field: Tokens, records: Ints) -> Floats:
    """The chance that the rows which bear a record's name are one party, and not namesakes.

    Companies of one legal form may not share a name. Others do so by chance, as often as their words are common. And
    a table that lists aliases has one row for a party.
    """
    by_chance = np.exp2(field.unit - field.comparisons[0].sketch.bits[records])
    registered = field.resemble_all(records, records).measures[:, SAME_FORM] > 0
    chances = np.where(registered & ~field.sole_traders[records], SAME_COMPANY, BRANCHES / (BRANCHES + by_chance))
    return chances * (len(field.owners) < ALIASED * len(field.sole_traders))


def _fit(records: Records, field: Tokens, real: _Round, reference: Bools, asking: int) -> NameModel:
    members = np.flatnonzero(reference)
    chosen = np.zeros(len(records), np.bool_)
    chosen[members[np.argsort(scramble(members))[:DECOYS]]] = True
    decoys = _search(records, field, chosen, reference, decoys=True)

    def best(round_: _Round, scores: Floats, count: int) -> Floats:
        own, _ = standings(round_.contests, scores, _leading(field, round_.contests, scores))
        found = round_.contests.best(own)[round_.contests.starts()]
        return np.append(found, np.full(count - len(found), NO_RIVAL))

    def hopeful(round_: _Round) -> Floats:
        """Each pair's share of the chance that its seeker has a partner, by name alone."""
        odds = np.exp2(round_.bits)
        return odds / (1 + round_.contests.reduce(np.add, odds))

    others = [comparison for comparison in records.comparisons if comparison not in field.comparisons]
    weights = weigh_side_evidence(others, real.levels, hopeful(real), decoys.levels, hopeful(decoys))
    named = field.comparisons[0].values >= 0
    curve = calibrate(
        best(real, real.bits + side_bits(weights, real.levels), int((named & ~reference).sum())),
        best(decoys, decoys.bits + side_bits(weights, decoys.levels), int((named & chosen).sum())),
    )
    return NameModel(asking, weights, curve)


def dedupe_names(records: Records, field: Tokens, cut: float) -> tuple[People, NameModel]:
    """Within one table decoys give no null, since the duplicates are among them. The built-in curve stands."""
    others = [comparison for comparison in records.comparisons if comparison not in field.comparisons]
    rows = np.array([comparison not in field.comparisons for comparison in records.comparisons])
    model = NameModel(0, weigh_side_evidence(others), Curve(intercept=-DEDUPE_HANDICAP))
    most = np.log2(UNCALIBRATED / (1 - UNCALIBRATED))

    def score(pairs: Longs) -> Scores:
        found = field.resemble_all(*unpack_pairs(pairs))
        same = found.measures[:, SAME_WORDS] > 0
        side = side_bits(model.side_weights, records.compare(*unpack_pairs(pairs), rows).levels[rows])
        weights = found.bits() + side
        log_odds = np.where(
            same, np.maximum(weights, SAME_NAME + side), np.minimum(model.curve.log_odds(weights), most)
        )
        return Scores(pairs, weights.astype(np.float32), log_odds.astype(np.float32))

    everyone = np.ones(len(records), np.bool_)
    scores = score(distinct(pack_pairs(*similar_names(field, everyone, everyone))))
    resolved = cluster(
        scores.take(scores.support > NO_RIVAL),
        score,
        lambda some: some.support.astype(np.float64),
        np.zeros(len(records), np.uint8),
        cut,
        None,
        DEDUPE_POWER,
    )
    repeated = np.flatnonzero(records.copies > 1)
    copies = score(pack_pairs(repeated, repeated))
    named = field.comparisons[0].values[repeated] >= 0
    return People(resolved, copies, probability(copies.support.astype(np.float64)) * named, "many-to-many"), model
