"""The check of a fit whose records mostly have one partner: do the rivals of its matches look like matches too?"""

import numpy as np

from sameas.adjust.fit import FEWEST_MATCHES, Fit
from sameas.adjust.rivalry import FEW_FURTHER, Lesson, Rivalry, are_typical, learn_from_rivals
from sameas.model.classes import USUAL, is_personal, may_drift
from sameas.model.em import Parameters
from sameas.model.weights import level_table
from sameas.resolve.clusters import probability
from sameas.resolve.resolution import DUPLICATED
from sameas.runtime.arrays import Floats
from sameas.runtime.codes import MISSING
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores, join_scores

# The pairs that check a deduplication and a link, and those that are learned from, before each record's worst are left
# out. A quarter of the last cost a large labelled set 0.03 of F1.
CHECKED, LEARNED_FROM = (10_000, 50_000), 400_000
# Look-alikes differ from the matches in something, and duplicates do not. Duplicates gave up to 0.11, and look-alikes
# 0.17 and more. Where rivals overrule less than a HARMLESS share of the matches, it does not matter which they are.
DIFFERENT, HARMLESS = 0.15, 0.01
# The probability that rivals must take from likely pairs, for each match, for a deduplication or a trusted link,
# and for any other link, to be adjusted. Sound fits gave up to 0.1. A link has a second test, so its figure can be low.
CONTRADICTED = (0.1, 0.005)
CONTRADICTED_ON_ONE_SIDE = 0.02  # which teaches less; at 0.005 a sound fit lost 0.01 of F1
WORTH_MOVING = 0.02  # that test: the probability that must move. Sound fits moved 0.012 or less
# Where few records have a duplicate, a few clusters of three can drive every weight down. So the matches may fall only
# by this many times what rivals overruled at first. Sound lessons needed up to 2, and such a collapse 20.
EXPLAINED = 4.0


def adjust_by_rivals(fit: Fit, scores: Scores) -> Parameters | None:
    """None if the rivals do not contradict the fit, are duplicates, or teach next to nothing."""
    linking, comparisons = fit.records.linking, fit.records.comparisons
    # People have their own classes of look-alikes, so a fit that needed no other start is trusted further.
    trusted = is_personal(comparisons) and not may_drift(comparisons) and fit.parameters.start == USUAL
    if trusted and not linking:
        return None
    rivalry, some = _rivalry(fit, scores, CHECKED[linking])
    log_odds = some.support + np.log2(fit.share)
    chances = rivalry.compete(log_odds)
    if chances.sum() < FEWEST_MATCHES * rivalry.rate:
        return None
    sides = np.ones(2, np.bool_)
    if linking and fit.cardinality == "auto":
        typical = are_typical(log_odds, chances)
        sides = rivalry.further(typical) <= DUPLICATED if trusted else ~rivalry.lopsided(typical)
    if not sides.any():
        return None
    rivalry = rivalry.only(sides)
    chances = chances if sides.all() else rivalry.compete(log_odds)
    overruled = rivalry.overruled(log_odds, chances)
    if overruled < CONTRADICTED[linking and not trusted]:
        return None
    if overruled > HARMLESS and _difference(fit, some, log_odds, chances) < DIFFERENT:
        return None
    rivalry, some = _rivalry(fit, scores, LEARNED_FROM)
    return _learn(fit, rivalry.only(sides), some)


def _difference(fit: Fit, scores: Scores, log_odds: Floats, chances: Floats) -> float:
    """How much more often the overruled pairs disagree than the matches, on the comparison where that is most so."""
    likely, comparisons = log_odds > 0, fit.records.comparisons
    levels = fit.records.compare_all(*unpack_pairs(scores.pairs[likely])).levels
    agrees = level_table(comparisons, "agrees") > 0
    disagree = (levels != MISSING) & ~np.take_along_axis(agrees, levels.clip(0), 1) & agrees.any(1, keepdims=True)
    if is_personal(comparisons) and any(one.role == "date" for one in comparisons):
        disagree = disagree[
            [one.scope == "person" for one in comparisons]
        ]  # one person's worse row is often an old address
    won, lost = chances[likely], np.maximum(probability(log_odds) - chances, 0)[likely]
    return float((disagree @ (lost / lost.sum() - won / max(won.sum(), 1))).max())


def _rivalry(fit: Fit, scores: Scores, most: int) -> tuple[Rivalry, Scores]:
    """The leading pairs among about the `most` given, and their scores."""
    draw, scores = fit.draw(scores, most)
    ends, sides = np.array(unpack_pairs(scores.pairs)), np.ones(2, np.bool_)
    if fit.records.linking:
        sides = ~np.array([fit.cardinality.endswith("many"), fit.cardinality.startswith("many")])
    else:  # the table stands on both sides, so each pair stands twice
        ends, scores = np.hstack([ends, ends[::-1]]), join_scores([scores, scores])
    sizes = np.resize(fit.records.extent.records, 2)
    rivalry = Rivalry(ends, draw.marks[ends] & sides[:, None], draw.rate, sizes, fit.labels.answers(scores.pairs))
    leading = rivalry.leading(scores.weights)
    return rivalry.take(leading), scores.take(leading)


def _learn(fit: Fit, rivalry: Rivalry, scores: Scores) -> Parameters | None:
    weights, cells = fit.regression(scores, fit.records.compare_all(*unpack_pairs(scores.pairs)))
    stated = fit.records.linking and fit.cardinality != "auto"
    lesson = learn_from_rivals(weights, fit.share, rivalry, np.inf if stated else FEW_FURTHER)
    if lesson is None or not _is_worth_taking(lesson, fit.records.linking):
        return None
    return fit.adjusted(lesson.coefficients, cells, lesson.share, competing=bool(lesson.sides.all()))


def _is_worth_taking(lesson: Lesson, linking: bool) -> bool:
    contradicted = lesson.overruled >= (CONTRADICTED[-1] if lesson.sides.all() else CONTRADICTED_ON_ONE_SIDE)
    explained = linking or lesson.kept * (1 + EXPLAINED * lesson.overruled) >= 1
    return contradicted and lesson.moved >= WORTH_MOVING and explained
