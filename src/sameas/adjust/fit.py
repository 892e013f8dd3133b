"""A fitted model, the samples on which it is checked, and the regression by which its weights are adjusted."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Compared
from sameas.fields.records import Records
from sameas.labels.constraints import constrained_scorer
from sameas.labels.pairs import Labels
from sameas.model.classes import MATCH
from sameas.model.em import Adjustment, Parameters
from sameas.model.logistic import Regression, level_indicators
from sameas.model.weights import LEVELS, Rarities, gather_evidence
from sameas.resolve.resolution import prior_bits
from sameas.runtime.arrays import Array, Bools, Floats, Longs, ULongs
from sameas.runtime.codes import MISSING, scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scorer, Scores
from sameas.settings.options import Cardinality

FEWEST_MATCHES = 30  # fewer teach less than the priors say
LEAST_LOG_ODDS = -12.0  # of a pair that is adjusted, look-alikes aside; fewer than one in 4,000 below it is a match
DIGITS = 3  # of a coefficient, so that the order of a sum cannot show in a model
FACTOR_SPREAD, FIELD_SPREAD, LEVEL_SPREAD = 0.3, 3.0, 1.0  # of the priors around a factor of 1 and offsets of 0 bits


def drawn(fingerprints: ULongs, rate: float) -> Bools:
    """Marks a share of the records by their content. Those of a lower rate are among those of a higher."""
    marks: Bools = scramble(fingerprints) / 2.0**64 <= rate
    return marks


class Draw(NamedTuple):
    """A sample of the records. All their candidates are looked at."""

    marks: Bools
    rate: float

    def touches(self, pairs: Longs) -> Bools:
        left, right = unpack_pairs(pairs)
        return self.marks.take(left) | self.marks.take(right)


class Fit(NamedTuple):
    """A fitted model and what it was fitted to."""

    records: Records
    rarities: Rarities
    parameters: Parameters
    labels: Labels
    cardinality: Cardinality
    rate: float = 1.0  # the share of the records, as `drawn`, whose candidates are all at hand

    @property
    def share(self) -> float:
        """The share of the cross product that matches."""
        return float(2 ** prior_bits(float(self.parameters.shares[MATCH])))

    @property
    def least(self) -> float:
        """The weight that a pair must exceed to be learned from, and adjusted."""
        return round(LEAST_LOG_ODDS - float(np.log2(self.share)), DIGITS)

    def scorer(self, parameters: Parameters) -> Callable[[Longs], Scores]:
        return constrained_scorer(self.labels, Scorer(self.records, self.rarities, parameters))

    def keep(self, scores: Scores, marks: Bools) -> Scores:
        """The marked pairs, and the labelled ones."""
        return scores.take(marks | (self.labels.answers(scores.pairs) >= 0))

    def draw(self, scores: Scores, most: int) -> tuple[Draw, Scores]:
        """So many records that about the `most` pairs start from them, and their pairs."""
        rate = self.rate * min(1.0, most / max(len(scores.pairs), 1))
        draw = Draw(drawn(self.records.fingerprints, rate), rate)
        return draw, self.keep(scores, draw.touches(scores.pairs))

    def regression(self, scores: Scores, compared: Compared) -> tuple[Regression, tuple[Array, ...]]:
        """The support of the pairs, with a factor and an offset for each comparison and an offset for each level.

        Also returns the comparison and the level of each of the last.
        """
        terms = self.parameters.itemise(gather_evidence(self.rarities, compared, *unpack_pairs(scores.pairs)))
        indicators, cells = level_indicators(compared.levels)
        weights = Regression.of(
            scores.support,
            (np.vstack([terms, scores.support - scores.weights]), FACTOR_SPREAD),
            (compared.levels != MISSING, FIELD_SPREAD),
            (indicators, LEVEL_SPREAD),
        )
        return weights, cells

    def adjusted(self, coefficients: Floats, cells: tuple[Array, ...], share: float, *, competing: bool) -> Parameters:
        """The parameters that the coefficients of a `regression` give."""
        comparisons = len(self.records.comparisons)
        factors, of_fields, of_levels = np.split(coefficients.round(DIGITS), [comparisons + 1, 2 * comparisons + 1])
        factors, offsets = (1 + factors).round(DIGITS), np.repeat(of_fields[:, None], LEVELS, axis=1)
        offsets[cells] += of_levels
        adjustment = Adjustment(factors[:-1], offsets.round(DIGITS), float(factors[-1]), competing, self.least)
        return self.with_adjustment(adjustment, share)

    def with_adjustment(self, adjustment: Adjustment, share: float) -> Parameters:
        shares = np.append(share, self.parameters.shares[MATCH + 1 :])
        return replace(self.parameters, shares=shares, adjustment=adjustment)
