"""What labels say of the pairs that are like theirs: a Gaussian process on the error of the model's log odds.

The likelihood is that of each answer given its pair. So pairs may be chosen by anything that the run knows of them, as
questions and the review band are, and the lesson is not biased by that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sameas.model.logistic import Regression
from sameas.resolve.clusters import probability
from sameas.runtime.arrays import Bools, Floats
from sameas.teach.traits import Scale

# The constants down to MISTAKEN were chosen on half of 21 labelled sets, with fifty answers each, and checked on all.
# The spreads of the prior, in bits: of all pairs together, of the slope at 4 bits, and of pairs much alike.
COMMON, SLOPE, LOCAL = 1.0, 0.55, 2.8
MEASURE, LEVEL = 0.4, 0.8  # and for each standard deviation of a measure, and for a level
FADING = 4.0  # bits below even odds at which the spreads start to shrink, since unlikely pairs are so many
SUREST = 10.0  # bits; the model is taken to be no surer than this of a pair that a label contradicts
MODERATION = 0.6  # the share of the doubt that is left in a correction which draws its pair towards even odds
MISTAKEN = 0.05  # the share of the answers that is taken to be wrong
ROUNDS = 8  # of EM on which answers are wrong; it had settled by the fifth
DIRECTIONS = 100  # in which labels lessen the doubt. More cost time, and leaving them out errs on the side of doubt
DIGITS = 3  # so that the order of a sum cannot show in a model
NATS = np.log(2)


class Points(NamedTuple):
    """Pairs as the process sees them."""

    places: Floats  # from `Scale.place`
    log_odds: Floats  # within SUREST


@dataclass(frozen=True)
class Lesson:
    scale: Scale
    labelled: Points
    pulls: Floats  # of each labelled pair on those like it

    def corrected(self, places: Floats, log_odds: Floats) -> Floats:
        """Beyond SUREST the correction is stretched, so that sure pairs keep their order and can still be overruled."""
        points = Points(places, log_odds.clip(-SUREST, SUREST))
        across = covariance(self.scale, points, self.labelled)
        doubts = _variances(self.scale, points) - np.square(across @ self._explained).sum(1)
        bits = moderated(points.log_odds + across @ self.pulls, MODERATION * doubts)
        return np.asarray(bits * np.maximum(np.abs(log_odds) / SUREST, 1))

    @cached_property
    def _explained(self) -> Floats:
        """Takes a pair's covariances with the labelled pairs to the parts of its spread that they account for."""
        prior = covariance(self.scale, self.labelled, self.labelled)
        noise = 1 / information(probability(self.labelled.log_odds + prior @ self.pulls))
        whitening = np.linalg.inv(np.linalg.cholesky(prior + np.diag(noise))).T
        return np.asarray(whitening @ np.linalg.svd(prior @ whitening)[2][:DIRECTIONS].T)

    def saved(self) -> dict[str, Any]:
        """For model.json. The labelled pairs are there as their weights and ranks, with no id and no value."""
        arrays = self.labelled._asdict() | {"pulls": self.pulls}
        lists = {name: [list(one) for one in own] for name, own in self.scale._asdict().items()}
        return lists | {name: own.tolist() for name, own in arrays.items()}

    @staticmethod
    def of(model: dict[str, Any]) -> Lesson | None:
        """From the contents of model.json."""
        if not (saved := model.get("lesson")):
            return None
        places, log_odds, pulls = (np.array(saved[name], np.float64) for name in (*Points._fields, "pulls"))
        return Lesson(Scale(saved["measures"], saved["levels"]), Points(places, log_odds), pulls)


def learn(scale: Scale, places: Floats, log_odds: Floats, matches: Bools) -> Lesson:
    """From labelled pairs, with the log odds that they had without their labels."""
    points = Points(places.round(DIGITS), log_odds.clip(-SUREST, SUREST).round(DIGITS))
    root = np.linalg.cholesky(covariance(scale, points, points) + 1e-6 * np.eye(len(matches)))
    regression = Regression(root, points.log_odds, np.ones(len(matches)))
    coefficients, outcomes = np.zeros(len(matches)), matches.astype(np.float64)
    for _ in range(ROUNDS):
        coefficients = regression.improve(coefficients, outcomes, 3)
        outcomes = probability(regression.log_odds(coefficients) + np.log2(1 / MISTAKEN - 1) * (2.0 * matches - 1))
    return Lesson(scale, points, np.linalg.solve(root.T, coefficients).round(DIGITS + 2))


def covariance(scale: Scale, ours: Points, theirs: Points) -> Floats:
    """Of the prior on the errors of the log odds, with a row for each of `ours` and a column for each of `theirs`."""
    count = len(scale.measures)
    a, b = (own.places[:, :count] / np.sqrt(max(count, 1)) for own in (ours, theirs))
    local = LOCAL**2 * np.exp(a @ b.T - (a * a).sum(1)[:, None] / 2 - (b * b).sum(1) / 2)
    return np.asarray(
        (local + _trends(scale, ours) @ _trends(scale, theirs).T) * np.outer(_fading(ours), _fading(theirs))
    )


def moderated(log_odds: Floats, variances: Floats) -> Floats:
    """The log odds of the mean probability, where the log odds are in doubt. MacKay's approximation."""
    return np.asarray(log_odds / np.sqrt(1 + np.pi / 8 * NATS**2 * variances.clip(0)))


def information(chances: Floats) -> Floats:
    """What one answer adds to the precision of a pair's log odds."""
    return np.asarray(NATS**2 * chances * (1 - chances) + 1e-9)


def log_odds_of(chances: Floats) -> Floats:
    """Within 30 bits."""
    return np.log2((chances + 1e-9) / (1 - chances + 1e-9))


def _variances(scale: Scale, points: Points) -> Floats:
    """The diagonal of `covariance`."""
    return np.asarray((LOCAL**2 + np.square(_trends(scale, points)).sum(1)) * _fading(points) ** 2)


def _fading(points: Points) -> Floats:
    return np.asarray(1 / np.hypot(1, np.minimum(points.log_odds, 0) / FADING))


def _trends(scale: Scale, points: Points) -> Floats:
    """The linear part. An odd pair is drawn in to the usual length, or one answer on it would move all the others."""
    count, bits = len(scale.measures), points.log_odds / 4
    traits = points.places * np.repeat([MEASURE, LEVEL], [count, len(scale.levels)])
    usual = np.sqrt(count * MEASURE**2 + sum(share * (1 - share) for *_, share in scale.levels) * LEVEL**2 + 1e-9)
    traits /= np.maximum(np.linalg.norm(traits, axis=1, keepdims=True) / usual, 1)
    return np.column_stack([np.full(len(bits), COMMON), SLOPE * bits, SLOPE * (np.abs(bits) - 1 / 2), traits])
