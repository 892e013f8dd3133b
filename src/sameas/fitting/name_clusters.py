"""Deduplicate a table in which a name is all that can identify a record.

Decoys give no null here, since the duplicates are among them. So a fixed curve stands, and only equal names are sure.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from sameas.blocking.similar_names import SimilarNames
from sameas.fields.records import Records, count_row_pairs
from sameas.fields.tokens.resemblance import FORMS_DIFFER
from sameas.fields.tokens.tokens import Tokens
from sameas.fitting.name_links import BRANCHES
from sameas.labels.constraints import constrain_scores
from sameas.labels.pairs import Labels
from sameas.model.decoys import Curve
from sameas.model.fitted import NameParameters
from sameas.model.side_evidence import ABROAD, are_abroad, side_bits, side_comparisons, side_levels, weigh_side_evidence
from sameas.resolve.clusters import cluster, log_odds_of, probability
from sameas.resolve.resolution import DEDUPE_POWER, NEGLIGIBLE, SURE, SUREST, UNCALIBRATED, Resolution, cut_within
from sameas.resolve.sources import constrain
from sameas.runtime.arrays import Bools, Floats, Longs
from sameas.runtime.codes import distinct
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores

CURVE = Curve(slope=0.7, intercept=-2.0)  # sterner than for a link: in one table most similar names are neighbours
SAME_NAME = 5.0  # the least log odds of two names with the same words
MOVERS = 0.2  # of the duplicates may differ in place; the built-in m of a place allows a little less
FEWEST_TOGETHER = 10  # with fewer pairs of one name and place, the places may be those of visits or orders
UNHEARD_OF = 5.0  # bits by which a word that no other name has is taken to be rarer than the table can show


class _Weighed(NamedTuple):
    """Every array has an entry for each pair."""

    weights: Floats
    side: Floats  # the part of the weight that the other comparisons give
    same: Bools  # the names are the same
    moved: Bools  # the places differ, and no legal form says that a name has only one bearer
    abroad: Bools  # both the places and the legal forms differ


def dedupe_names(
    records: Records, field: Tokens, cut: float, saved: NameParameters | None, further: Longs, labels: Labels
) -> tuple[Resolution, NameParameters]:
    """Merges need log odds of `cut`. `further` pairs are candidates too."""
    sides = side_comparisons(records, field)
    model = NameParameters(0, weigh_side_evidence(sides), CURVE, surest=saved.surest if saved else SUREST)
    ceilings, located = _odds_against_namesakes(records, field), [one.role in ("place", "country") for one in sides]

    def weigh(pairs: Longs) -> _Weighed:
        left, right = unpack_pairs(pairs)
        found, levels = field.resemble_all(left, right), side_levels(records, field, left, right)
        side = side_bits(model.side_weights, levels)
        apart = side_bits(list(compress(model.side_weights, located)), levels[located]) < 0
        moved = apart & ~(field.companies[left] & field.companies[right])
        abroad = are_abroad(sides, levels, found.measures[:, FORMS_DIFFER] > 0)
        return _Weighed(found.bits() + side, side, found.same_words() & found.near_equal(), moved, abroad)

    def support(pairs: Longs, found: _Weighed) -> Scores:
        left, right = unpack_pairs(pairs)
        unsure = np.minimum(CURVE.log_odds(found.weights), log_odds_of(UNCALIBRATED))
        bits = np.where(found.same, np.maximum(found.weights, SAME_NAME + found.side), unsure)
        bits = np.minimum(bits, np.minimum(ceilings[left], ceilings[right]) + found.side)
        bits = np.where(found.abroad, np.minimum(bits, log_odds_of(ABROAD)), bits)
        if model.moved < 1:
            bits = np.where(found.moved, np.minimum(bits, log_odds_of(model.moved)), bits)
        return constrain_scores(labels, Scores(pairs, found.weights.astype(np.float32), bits.astype(np.float32)))

    def score(pairs: Longs) -> Scores:
        return support(pairs, weigh(pairs))

    def log_odds(scores: Scores) -> Floats:
        return scores.support.astype(np.float64)

    pairs = distinct(np.append(pack_pairs(*SimilarNames(field, field.named).find(field.named)), further))
    repeated = np.flatnonzero(records.copies > 1)
    itself = pack_pairs(repeated, repeated)
    found, alike = weigh(pairs), weigh(itself)
    counts = _count_same_names(records, pairs, found) + _count_same_names(records, itself, alike)
    model = replace(model, moved=saved.moved if saved else _share_moved(*counts))
    scores, copies = support(pairs, found), support(itself, alike)
    scores = scores.take((scores.support > NEGLIGIBLE / 2) | np.isinf(scores.support))
    constraint = constrain(records, scores, np.concatenate([own.pairs[own.support > SURE] for own in (scores, copies)]))
    sources, flags, scores, _ = constraint
    resolved = cluster(scores, score, log_odds, flags, cut_within(cut, model.surest), None, DEDUPE_POWER)
    chances = constraint.limit_copies(copies, probability(log_odds(copies)) * field.named[repeated])
    resolution = Resolution(constraint.with_barred(resolved, 0.0), copies, chances, "many-to-many", sources)
    return resolution.at_most(model.surest, model.surest), model


def _count_same_names(records: Records, pairs: Longs, found: _Weighed) -> Longs:
    """The pairs of rows with the same name that the other comparisons speak for, and those in different places."""
    rows = count_row_pairs(records.copies, *unpack_pairs(pairs)) * found.same
    return np.array([rows[found.side > 0].sum(), rows[found.moved].sum()])


def _share_moved(together: int, apart: int) -> float:
    """The most that can be duplicates, of the pairs with the same name in different places. The rest are namesakes."""
    if together < FEWEST_TOGETHER:
        return 1.0
    return round(min(1.0, MOVERS / (1 - MOVERS) * together / (apart + 1)), 4)


def _odds_against_namesakes(records: Records, field: Tokens) -> Floats:
    """For each record, the log odds that another row with its very name is the same person. No limit for companies."""
    if field.plan.kind != "name" or not field.named.any():
        return np.full(len(records), np.inf)
    repeats = max(BRANCHES, float(np.mean(records.copies[field.named] - 1)))
    unique = np.bincount(field.owners[field.names.owners()], field.rarities[field.names.items] >= 1, len(records)) > 0
    odds: Floats = np.log2(repeats) + field.bits - field.unit + UNHEARD_OF * unique
    return odds
