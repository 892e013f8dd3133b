"""What rivals teach where a name is all that identifies a record: the worth of each measure, and of each side level."""

from dataclasses import replace

import numpy as np

from sameas.adjust.fit import DIGITS, FEWEST_MATCHES
from sameas.adjust.rivalry import Rivalry, learn_from_rivals
from sameas.fields.tokens.resemblance import CONSTANT, NUMBERS_DIFFER, WORTH
from sameas.model.fitted import NameParameters
from sameas.model.logistic import Regression, level_indicators
from sameas.resolve.ranks import QueryPairs
from sameas.runtime.arrays import Array, Floats, Singles

# Further partners of a query: labelled sets that gained from rivals gave up to 0.08, and those that lost 0.16 or more.
# And of a reference record, where a set with duplicates gave 0.08.
FEW_FURTHER_NAMES = np.array([0.1, 0.04])
# Of the priors, in bits. Half these spreads kept half the gain, and wider ones cost the small sets 0.01 of F1.
WORTH_SPREADS = np.where(np.arange(len(WORTH)) == CONSTANT, 10.0, 0.2 * np.abs(WORTH) + 0.3)
SIDE_SPREAD = 2.0


def adjust_names(
    model: NameParameters, rivalry: Rivalry, scores: Floats, measures: Singles, levels: Array
) -> NameParameters:
    """The queries are the first side, and their pairs are in order. `levels` has a row for each side comparison.

    The best scores keep their mean, since the decoys' curve is drawn towards one that suits the built-in worths.
    """
    kept = rivalry.only(np.array([True, False])).leading(scores)
    rivalry, scores, slope = rivalry.take(kept), scores[kept], model.curve.slope
    chances = rivalry.compete(log_odds := model.curve.log_odds(scores))
    if chances.sum() < FEWEST_MATCHES:
        return model
    share, (indicators, cells) = rivalry.share(chances), level_indicators(levels[:, kept])
    blocks = (slope * measures[kept].T, WORTH_SPREADS), (slope * indicators, SIDE_SPREAD)
    weights = Regression.of(log_odds - np.log2(share), *blocks)
    lesson = learn_from_rivals(weights, share, rivalry, FEW_FURTHER_NAMES)
    if lesson is None or not lesson.sides[0]:
        return model

    coefficients = lesson.coefficients.round(DIGITS)
    corrections, of_levels = np.split(coefficients, [len(WORTH)])
    gains, query_pairs = weights.design @ coefficients / slope, QueryPairs(*rivalry.ends)
    best = query_pairs.leaders(scores + gains)[query_pairs.starts()]
    corrections[CONSTANT] -= gains[best].mean()
    # Few pairs have numbers that differ, so their worth must keep pace with what the other measures gain.
    corrections[NUMBERS_DIFFER] = min(corrections[NUMBERS_DIFFER], 0) - max(gains.max() - gains[best].mean(), 0)
    side_weights = [list(own) for own in model.side_weights]
    for row, level, gain in zip(*cells, of_levels.tolist(), strict=True):
        side_weights[row][level] += gain
    return replace(
        model,
        side_weights=side_weights,
        corrections=corrections.round(DIGITS).tolist(),
        one_to_one=bool(lesson.sides[1]),
    )
