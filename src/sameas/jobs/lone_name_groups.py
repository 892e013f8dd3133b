"""Deduplicate a table in which a name is all that can identify a record.

Decoys give no null here, since the duplicates are among them. So a fixed curve stands, and only equal names are sure.
"""

from functools import partial

import numpy as np

from sameas.fields.records import Records
from sameas.fields.tokens.tokens import Tokens
from sameas.jobs.lone_names import BRANCHES, UNCALIBRATED
from sameas.labels.imposing import heeding
from sameas.labels.pairs import Labels
from sameas.model.decoys import Curve
from sameas.model.fitted import NameModel
from sameas.model.side_evidence import side_bits, side_comparisons, side_levels, weigh_side_evidence
from sameas.resolve.clusters import cluster, log_odds_of, probability
from sameas.resolve.people import DEDUPE_POWER, NEGLIGIBLE, People
from sameas.runtime.arrays import Floats, Longs
from sameas.runtime.codes import distinct
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores
from sameas.search.similar_names import SimilarNames

CURVE = Curve(slope=0.7, intercept=-2.0)  # sterner than for a link: in one table most similar names are neighbours
SAME_NAME = 5.0  # the least log odds of two names with the same words
UNHEARD_OF = 5.0  # bits by which a word that no other name has is taken to be rarer than the table can show


def dedupe_names(
    records: Records, field: Tokens, cut: float, further: Longs, labels: Labels
) -> tuple[People, NameModel]:
    """Merges need log odds of `cut`. `further` pairs are candidates too."""
    model = NameModel(0, weigh_side_evidence(side_comparisons(records, field)), CURVE)
    ceilings = _odds_against_namesakes(records, field)

    @partial(heeding, labels)
    def score(pairs: Longs) -> Scores:
        left, right = unpack_pairs(pairs)
        found = field.resemble_all(left, right)
        side = side_bits(model.side_weights, side_levels(records, field, left, right))
        weights = found.bits() + side
        unsure = np.minimum(CURVE.log_odds(weights), log_odds_of(UNCALIBRATED))
        bits = np.where(found.same_words() & found.near_equal(), np.maximum(weights, SAME_NAME + side), unsure)
        bits = np.minimum(bits, np.minimum(ceilings[left], ceilings[right]) + side)
        return Scores(pairs, weights.astype(np.float32), bits.astype(np.float32))

    def log_odds(scores: Scores) -> Floats:
        return scores.support.astype(np.float64)

    scores = score(distinct(np.append(pack_pairs(*SimilarNames(field, field.named).find(field.named)), further)))
    scores, nobody = (
        scores.take((scores.support > NEGLIGIBLE / 2) | np.isinf(scores.support)),
        np.zeros(len(records), np.uint8),
    )
    repeated = np.flatnonzero(records.copies > 1)
    copies = score(pack_pairs(repeated, repeated))
    resolved = cluster(scores, score, log_odds, nobody, cut, None, DEDUPE_POWER)
    return People(resolved, copies, probability(log_odds(copies)) * field.named[repeated], "many-to-many"), model


def _odds_against_namesakes(records: Records, field: Tokens) -> Floats:
    """For each record, the log odds that another row with its very name is the same person. No limit for companies."""
    if field.plan.kind != "name" or not field.named.any():
        return np.full(len(records), np.inf)
    repeats = max(BRANCHES, float(np.mean(records.copies[field.named] - 1)))
    unique = np.bincount(field.owners[field.names.owners()], field.rarities[field.names.items] >= 1, len(records)) > 0
    odds: Floats = np.log2(repeats) + field.bits - field.unit + UNHEARD_OF * unique
    return odds
