"""Link two tables when a name is all that can identify a record. Decoys take the place of EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from sameas.adjust.fit import drawn
from sameas.adjust.names import adjust_names
from sameas.adjust.rivalry import Rivalry
from sameas.blocking.similar_names import SimilarNames, name_fingerprints
from sameas.fields.field import Comparison
from sameas.fields.records import Records
from sameas.fields.tokens.resemblance import FORMS_DIFFER
from sameas.fields.tokens.tokens import Tokens
from sameas.model.ceilings import SUREST_NAME
from sameas.model.decoys import FEWEST_DECOYS, Curve, Namesakes, allow_for_namesakes, calibrate
from sameas.model.fitted import NameParameters
from sameas.model.side_evidence import ABROAD, are_abroad, side_bits, side_comparisons, side_levels, weigh_side_evidence
from sameas.resolve.clusters import Resolved
from sameas.resolve.ranks import NO_RIVAL, QueryPairs, rank_scores
from sameas.resolve.resolution import CARDINALITIES, UNCALIBRATED, Resolution, have_duplicates
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs, Singles, ULongs
from sameas.runtime.codes import MISSING, distinct, scramble
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores, join_scores
from sameas.settings.options import Cardinality

DECOYS = 2500
SIDE_ROUNDS = 4  # of EM for the side weights; the curve had settled by the third
LEARNED_FROM = 400_000  # pairs, at most, from whose rivals the worths are learned
STRONG = 2.0  # bits of a name that is very likely the same
# For partners with at least so many bits, the number for each query beyond which the other table has the duplicates.
# Tables with duplicates gave 1.13 and 1.06 or more. Tables of many like names gave up to 1.22, but then only 1.02.
TURN = {STRONG: 1.12, 6.0: 1.03}
TURN_SLACK, TURN_SLACK_SHARE = 3, 0.25  # partners beyond that which may be chance, and at most this many for a query
AFFORDABLE = 10  # a table more than this many times the size of the other never does the asking unless told to
BRANCHES = 0.1  # a name's expected further rows of the same party, to set against its expected namesakes
SAME_COMPANY = 0.9  # the chance that rows with one company name and form are one company
AS_GOOD = 1.0  # bits by which a name may fall short of the best one and still be that name

_SITE = ("address", "house_number", "postcode")


class _Round(NamedTuple):
    """The candidates of one search. Every array has an entry for each pair."""

    query_pairs: QueryPairs
    bits: Floats  # of the names alone
    same: Bools  # they have the same words
    near_equal: Bools
    elsewhere: Bools  # by their built-in weights, the other comparisons or those of the site speak against the pair
    levels: Array  # a row for each of the other comparisons
    measures: Singles  # (pairs, MEASURES)

    def scores(self, model: NameParameters) -> Floats:
        return model.weights(self.bits, self.measures, self.levels)

    def where(self, keep: Bools) -> _Round:
        query_pairs = QueryPairs(self.query_pairs.queries[keep], self.query_pairs.others[keep])
        marks = self.same[keep], self.near_equal[keep], self.elsewhere[keep]
        return _Round(query_pairs, self.bits[keep], *marks, self.levels[:, keep], self.measures[keep])


class Reference(Protocol):
    """The table that is asked."""

    def partners(self, further: Sequence[Ints]) -> tuple[Ints, Ints]:
        """The pairs that the other table's records find in it, and the `further` ones, in order of the query."""

    def decoys(self) -> tuple[Bools, Ints, Ints]:
        """The records that are decoys, and the pairs that they find."""

    def repeats(self) -> Floats:
        """See `count_repeats`."""


class _WholeReference:
    def __init__(self, records: Records, field: Tokens, asking: int) -> None:
        self._records, self._field, self._marks = records, field, np.repeat([0, 1], records.sizes) != asking
        self._index = SimilarNames(field, self._marks)

    def partners(self, further: Sequence[Ints]) -> tuple[Ints, Ints]:
        return self._index.find(~self._marks, further)

    def decoys(self) -> tuple[Bools, Ints, Ints]:
        chosen = choose_decoys(self._records.fingerprints, self._marks)
        return chosen, *self._index.find(chosen)

    def repeats(self) -> Floats:
        return count_repeats(tally_names(self._records, self._field, self._marks), int(self._marks.sum()))


def choose_decoys(fingerprints: ULongs, reference: Bools) -> Bools:
    members, chosen = np.flatnonzero(reference), np.zeros(len(reference), np.bool_)
    draws = scramble(fingerprints[members])
    chosen[members[np.argpartition(draws, DECOYS)[:DECOYS]] if len(members) > DECOYS else members] = True
    return chosen


def first_to_ask(sizes: Sequence[int], saved: NameParameters | None) -> int:
    return saved.asking if saved else int(sizes[1] <= sizes[0])


def link_names(
    records: Records,
    field: Tokens,
    cardinality: Cardinality,
    saved: NameParameters | None,
    further: Longs,
    asked_by: Callable[[int], Reference] | None = None,
) -> tuple[Resolution, NameParameters]:
    """One table asks, and each of its records gets one party of the other. `further` pairs are candidates too.

    With `asked_by`, the records need hold only those of the other table that it finds.
    """
    table = np.repeat([0, 1], records.sizes)

    def ask(asking: int) -> tuple[Reference, _Round]:
        reference = asked_by(asking) if asked_by else _WholeReference(records, field, asking)
        return reference, _compare(records, field, *reference.partners(unpack_pairs(further)[:: 1 - 2 * asking]))

    asking = first_to_ask(records.extent.records, saved)
    reference, real = ask(asking)
    stated, strong = cardinality != "auto", real.where((real.bits > STRONG) & ~real.elsewhere)
    if not stated:
        cardinality = CARDINALITIES[have_duplicates(records, pack_pairs(*strong.query_pairs))]
    many = cardinality.startswith("many"), cardinality.endswith("many")
    if not saved and _should_turn(records, strong, asking, many if stated else None):
        asking = 1 - asking
        reference, real = ask(asking)

    model = saved or _fit(records, field, reference, real, table == asking, asking)
    if model.one_to_one and not stated:
        cardinality, stated, many = "one-to-one", True, (False, False)
    scores = real.scores(model)
    chances = _chances(records, field, real, scores, model, one_row_a_party=stated and not many[1 - asking])
    if field.plan.kind == "name" and model.curve.calibrated:
        chances = np.minimum(chances, model.curve.ceiling(_namesakes(records, field, real, model)))
    abroad = are_abroad(side_comparisons(records, field), real.levels, real.measures[:, FORMS_DIFFER] > 0)
    if stated and not many[asking]:
        odds = chances / (1 - chances + 1e-9)
        chances = odds / (
            1
            + np.bincount(real.query_pairs.others, odds * records.copies[real.query_pairs.queries])[
                real.query_pairs.others
            ]
        )
    chances = np.minimum(chances, np.where(abroad, ABROAD, model.surest))
    if not (model.curve.calibrated and model.curve.overlap):
        chances = np.where(real.same, chances, np.minimum(chances, UNCALIBRATED * model.curve.overlap))

    unopposed, weights = (
        np.where(real.same & ~abroad, model.curve.log_odds(scores), NO_RIVAL),
        scores.astype(np.float32),
    )
    scored = Scores(pack_pairs(*real.query_pairs), weights, weights)
    resolved = Resolved(scored, chances, unopposed, np.arange(len(records), dtype=np.int32))
    return Resolution(resolved, join_scores([]), np.empty(0), cardinality), model


def _should_turn(records: Records, strong: _Round, asking: int, many: tuple[bool, bool] | None) -> bool:
    """Whether the other table should ask, being the one with duplicates. `many` is what the user stated of each."""
    ours, theirs = records.extent.records[asking], records.extent.records[1 - asking]
    crowded = all(_outnumber(strong.where(strong.bits > bits).query_pairs, most) for bits, most in TURN.items())
    if many is None:
        return crowded and theirs <= AFFORDABLE * ours
    loses_decoys = ours < FEWEST_DECOYS <= theirs
    return many[1 - asking] and not many[asking] and (crowded or not loses_decoys)


def _outnumber(query_pairs: QueryPairs, most: float) -> bool:
    """Whether the queries clearly have more than the `most` partners each."""
    partnered = len(distinct(query_pairs.queries))
    return len(distinct(query_pairs.others)) > most * partnered + min(TURN_SLACK, TURN_SLACK_SHARE * partnered)


def _compare(records: Records, field: Tokens, queries: Ints, others: Ints) -> _Round:
    found = field.resemble_all(queries, others)
    levels = side_levels(records, field, queries, others)
    sides = side_comparisons(records, field)
    weights, exact = weigh_side_evidence(sides), [one.role in _SITE for one in sides]
    elsewhere = np.minimum(side_bits(weights, levels), side_bits(list(compress(weights, exact)), levels[exact])) < 0
    marks = found.same_words(), found.near_equal(), elsewhere
    return _Round(QueryPairs(queries, others), found.bits(), *marks, levels, found.measures)


def _fit(
    records: Records, field: Tokens, reference: Reference, real: _Round, asks: Bools, asking: int
) -> NameParameters:
    chosen, *pairs = reference.decoys()
    decoys, others = _compare(records, field, *pairs), side_comparisons(records, field)
    entrants = records.extent.records[1 - asking]
    # A decoy's own group is left out. A namesake at another address is not of that group.
    decoys = decoys.where(~decoys.near_equal | decoys.elsewhere)

    decoys = _as_sparse(records, decoys, real)
    queries = [int(np.count_nonzero(own & field.named)) for own in (asks, chosen)]
    model = NameParameters(asking, _side_weights(others, real, decoys, queries), Curve(), surest=SUREST_NAME)
    model = _adjusted(records, field, real, model)

    def best(round_: _Round, count: int) -> Floats:
        scores = round_.scores(model)
        own, _ = rank_scores(round_.query_pairs, scores, _leading(field, round_.query_pairs, scores), entrants)
        return _best_of_each(round_, own, count)

    null = best(decoys, queries[1])
    model = replace(model, curve=calibrate(best(real, queries[0]), null))
    if field.plan.kind != "name" or not model.curve.calibrated:
        return model

    # The real records meet their namesakes, which the decoys do not. So the curve is fitted again without them.
    repeated, predicted = reference.repeats()
    crowding, namesakes = min(1.0, float((repeated + 1) / (predicted + 1))), _namesakes(records, field, real, model)

    def allowing(curve: Curve) -> Curve:
        scores, query_pairs = real.scores(model), real.query_pairs
        chances = _chances(records, field, real, scores, replace(model, curve=curve), one_row_a_party=False)
        leaders = query_pairs.leaders(scores)[query_pairs.starts()]
        found = query_pairs.reduce(np.add, chances)[leaders].clip(max=1)
        return allow_for_namesakes(replace(curve, crowding=crowding), found, namesakes.take(leaders), queries[0])

    curve = allowing(model.curve)
    strangers = real.near_equal & (curve.ceiling(namesakes) < 1 / 2)
    if strangers.any():
        curve = allowing(replace(calibrate(best(real.where(~strangers), queries[0]), null), overlap=curve.overlap))
    return replace(model, curve=curve)


def _best_of_each(round_: _Round, scores: Floats, queries: int) -> Floats:
    """The best score of each of so many queries, some of which found nothing."""
    found = round_.query_pairs.best(scores)[round_.query_pairs.starts()]
    return np.append(found, np.full(queries - len(found), NO_RIVAL))


def _side_weights(
    comparisons: Sequence[Comparison], real: _Round, decoys: _Round, queries: Sequence[int]
) -> list[list[float]]:
    """EM from the built-in weights. By name alone, the namesakes in other places would pass for matches.

    `queries` counts the real ones and the decoys.
    """
    weights, near_misses = weigh_side_evidence(comparisons), _chances_among_rivals(decoys, decoys.bits)
    for _ in range(SIDE_ROUNDS if comparisons else 0):
        ours, theirs = (some.bits + side_bits(weights, some.levels) for some in (real, decoys))
        curve = calibrate(_best_of_each(real, ours, queries[0]), _best_of_each(decoys, theirs, queries[1]))
        matches = _chances_among_rivals(real, curve.log_odds(ours))
        weights = weigh_side_evidence(comparisons, real.levels, matches, decoys.levels, near_misses)
    return weights


def _chances_among_rivals(round_: _Round, log_odds: Floats) -> Floats:
    odds = np.exp2(log_odds)
    chances: Floats = odds / (1 + round_.query_pairs.reduce(np.add, odds))
    return chances


def _adjusted(records: Records, field: Tokens, real: _Round, model: NameParameters) -> NameParameters:
    """With the worths and the side weights that rivals teach, unless the reference table shows duplicates."""
    scores = real.scores(model)
    twins = _leading(field, real.query_pairs, scores) & (scores > real.query_pairs.best(scores) - AS_GOOD)
    real = real.where(~twins | (real.query_pairs.leaders(scores) == np.arange(len(scores))))
    rate = min(1.0, LEARNED_FROM / max(len(real.bits), 1))  # as if the table that asks were smaller
    real = real.where(drawn(records.fingerprints[real.query_pairs.queries], rate))
    ends, sizes = np.array(real.query_pairs), np.array(records.extent.records)[:: 1 - 2 * model.asking] * [rate, 1]
    rivalry = Rivalry(ends, np.ones(ends.shape, np.bool_), 1.0, sizes, np.full(len(real.bits), -1))
    model = adjust_names(model, rivalry, real.scores(model), real.measures, real.levels)
    # By name alone, a duplicate that is written very differently cannot be told from a look-alike.
    located = any(one.role in _SITE for one in records.comparisons)
    return replace(model, one_to_one=model.one_to_one and located)


def _as_sparse(records: Records, decoys: _Round, real: _Round) -> _Round:
    """Give each decoy the gaps of one real query. A full address would tell against near misses that those accept."""
    if len(real.bits) == 0:
        return decoys
    gaps = np.maximum.reduceat(real.levels, real.query_pairs.starts(), axis=1) == MISSING
    gaps = gaps[:, records.fingerprints[decoys.query_pairs.queries] % np.uint64(gaps.shape[1])]
    return decoys._replace(levels=np.where(gaps, MISSING, decoys.levels))


def _leading(field: Tokens, query_pairs: QueryPairs, scores: Floats) -> Bools:
    """Each query's best pair, and the pairs with records of nearly that same name."""
    leaders = query_pairs.leaders(scores)
    leading: Bools = leaders == np.arange(len(scores))
    close = np.flatnonzero(~leading & (scores > NO_RIVAL / 2))
    leading[close] = field.resemble_all(query_pairs.others[leaders[close]], query_pairs.others[close]).near_equal()
    return leading


def _namesakes(records: Records, field: Tokens, real: _Round, model: NameParameters) -> Namesakes:
    """For each pair, how many people in the reference table would fit as well by chance."""
    bits = np.minimum(field.bits[real.query_pairs.queries], field.bits[real.query_pairs.others])
    namesakes: Floats = records.extent.records[1 - model.asking] * np.exp2(
        -bits - side_bits(model.side_weights, real.levels)
    )
    return Namesakes(namesakes, real.same, real.near_equal)


def tally_names(records: Records, field: Tokens, reference: Bools) -> pl.DataFrame:
    """Each `name` of each record of the reference table, with the record's `copies` and `bits`."""
    theirs = reference[field.owners]
    owners, names = field.owners[theirs], name_fingerprints(field, field.names)[theirs]
    return pl.DataFrame({"name": names, "copies": records.copies[owners], "bits": field.bits[owners]})


def count_repeats(names: pl.DataFrame, size: int) -> Floats:
    """The rows whose name a table of this size repeats, and those that the counts of their words predict it to.

    Counts overstate how common the rarest words are, and these two show by how much.
    """
    repeated = names.select(pl.col("copies").filter(pl.col("copies").sum().over("name") > 1).sum()).item()
    chances = -np.expm1(-size * np.exp2(-names["bits"].to_numpy().astype(np.float64)))
    return np.array([repeated, chances @ names["copies"].to_numpy()])


def _chances(
    records: Records, field: Tokens, real: _Round, scores: Floats, model: NameParameters, *, one_row_a_party: bool
) -> Floats:
    """The chance that a query's partner is in the leading group, shared out among its rows unless they are one party.

    Companies of one legal form may not share a name. Others do so by chance, as often as their words are common. A
    table that lists aliases has one row for a party.
    """
    query_pairs, leading = real.query_pairs, _leading(field, real.query_pairs, scores)
    ranked = rank_scores(query_pairs, scores, leading, records.extent.records[1 - model.asking])
    own, rival = (np.exp2(model.curve.log_odds(some).clip(max=60)) for some in ranked)
    shares = np.exp2(scores - query_pairs.best(scores))
    shares /= query_pairs.reduce(np.add, shares * leading * records.copies[query_pairs.others])
    namesakes = np.exp2(field.unit - field.bits[query_pairs.others])
    together = np.where(field.companies[query_pairs.others], SAME_COMPANY, BRANCHES / (BRANCHES + namesakes))
    together *= (real.bits > real.bits[query_pairs.leaders(scores)] - AS_GOOD) & (
        not one_row_a_party and not field.has_aliases
    )
    chances: Floats = (
        own / (1 + query_pairs.best(own) + rival) * np.where(leading, together + (1 - together) * shares, 1)
    )
    return chances
