"""What labels say of the pairs that are like theirs: a Gaussian process on the error of the model's log odds.

The likelihood is that of each answer given its pair. So pairs may be chosen by anything that the run knows of them, as
questions and the review band are, and the lesson is not biased by that. For pairs chosen by their answers, see `trust`.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from sameas.resolve.clusters import log_odds_of, probability
from sameas.runtime.arrays import Bools, Floats
from sameas.teach.traits import Scale

# The constants down to MISTAKEN were chosen on 28 labelled sets with fifty answers each, some of them wrong.
# The spreads of the prior, in bits: of all pairs together, of the slope at 4 bits, and of pairs much alike.
COMMON, SLOPE, LOCAL = 1.5, 0.55, 2.4
MEASURE, LEVEL = 0.25, 1.4  # and for each standard deviation of a measure, and for a level
USUAL_TRAITS, DAMPING = 20, 0.15  # many traits repeat each other, so their spreads shrink by this power of their number
NEAR_LEVELS = 0.3  # what the levels count for, beside the measures, in how much alike two pairs are
FADING = 4.0, 20.0  # bits below and above even odds at which the spreads start to shrink
SUREST = 10.0  # bits; the model is taken to be no surer than this of a pair that a label contradicts
# Doubt in the log odds draws a probability towards even odds. Runs that expect few errors were seldom too sure, so up
# to this share of that is undone for them, and half as much where they expect this many errors for each match.
UNDONE, FEW_ERRORS = 0.8, 0.075
LEAST_BELIEVED = 0.4  # the share of a correction that is kept if the model alone foretells the answers far better
MISTAKEN = 0.05  # the share of the answers that is taken to be wrong
ROUNDS, STEP = 15, 0.6  # of expectation propagation, and the share of each update that is taken
LEAST_PRECISION = 1e-4  # of an answer; one that seems wrong would otherwise add doubt
DIRECTIONS = 100  # in which labels lessen the doubt. More cost time, and leaving them out errs on the side of doubt
DIGITS = 3  # so that the order of a sum cannot show in a model
NATS = np.log(2)

finite_log_odds = partial(log_odds_of, margin=1e-9)


class Points(NamedTuple):
    """Pairs as the process sees them."""

    places: Floats  # from `Scale.place`
    log_odds: Floats  # within SUREST


@dataclass(frozen=True)
class Lesson:
    """The correction that some labelled pairs make to the log odds of any pair."""

    scale: Scale
    labelled: Points
    pulls: Floats  # of each labelled pair on those like it
    precisions: Floats  # what each answer adds to that of its pair's log odds
    undone: float  # see UNDONE
    strength: float = 1.0  # the share of the change to the `corrected` log odds that is to be made

    def corrected(self, places: Floats, log_odds: Floats) -> Floats:
        """Beyond SUREST the correction is stretched, so that sure pairs keep their order and can still be overruled."""
        points = Points(places, log_odds.clip(-SUREST, SUREST))
        across, variances = covariance(self.scale, points, self.labelled), _variances(self.scale, points)
        means = points.log_odds / moderation(variances) ** self.undone + across @ self.pulls
        bits = means * moderation(variances - np.square(across @ self._explained).sum(1))
        return np.asarray(bits * np.maximum(np.abs(log_odds) / SUREST, 1))

    @cached_property
    def _explained(self) -> Floats:
        """Takes a pair's covariances with the labelled pairs to the parts of its spread that they account for."""
        prior = covariance(self.scale, self.labelled, self.labelled)
        whitening = np.linalg.inv(np.linalg.cholesky(prior + np.diag(1 / self.precisions))).T
        return np.asarray(whitening @ np.linalg.svd(prior @ whitening)[2][:DIRECTIONS].T)

    def saved(self) -> dict[str, Any]:
        """For model.json. The labelled pairs are there as their weights and ranks, with no id and no value."""
        arrays = self.labelled._asdict() | {"pulls": self.pulls, "precisions": self.precisions}
        lists = {name: [list(one) for one in own] for name, own in self.scale._asdict().items()}
        shares = {"undone": self.undone, "strength": self.strength}
        return lists | {name: own.tolist() for name, own in arrays.items()} | shares

    @staticmethod
    def of(model: dict[str, Any]) -> Lesson | None:
        """From the contents of model.json."""
        if not (saved := model.get("lesson")):
            return None
        names = (*Points._fields, "pulls", "precisions")
        places, log_odds, pulls, precisions = (np.array(saved[name], np.float64) for name in names)
        scale = Scale(saved["measures"], saved["levels"])
        return Lesson(scale, Points(places, log_odds), pulls, precisions, saved["undone"], saved["strength"])


def learn(scale: Scale, places: Floats, log_odds: Floats, matches: Bools, errors: float) -> Lesson:
    """From labelled pairs, with the log odds that they had without their labels, by expectation propagation.

    `errors` are those that the run expects for each match. Each answer is judged by what all the others say of its
    pair, doubt included, so a sure pair that is denied is not at once taken for a wrong answer.
    """
    points = Points(places.round(DIGITS), log_odds.clip(-SUREST, SUREST).round(DIGITS))
    prior, undone = covariance(scale, points, points), round(UNDONE / (1 + (errors / FEW_ERRORS) ** 2), DIGITS)
    stated, signs = points.log_odds / moderation(prior.diagonal()) ** undone, 2.0 * matches - 1
    precisions, shifts = np.full(len(matches), LEAST_PRECISION), np.zeros(len(matches))
    slips = MISTAKEN / (1 - 2 * MISTAKEN)  # the chance of an answer is in proportion to that of its truth plus this
    for _ in range(ROUNDS):
        inverse = np.linalg.inv(prior + np.diag(1 / precisions))
        variances = 1 / inverse.diagonal() - 1 / precisions
        means = shifts / precisions - inverse @ (shifts / precisions) / inverse.diagonal()
        slope = moderation(variances)
        agreeing = probability(signs * slope * (stated + means))
        ratio = agreeing * (1 - agreeing) / (agreeing + slips)
        curvature = ((NATS * slope) ** 2 * ratio * (ratio - 1 + 2 * agreeing)).clip(LEAST_PRECISION)
        wanted = curvature / (1 - curvature * variances).clip(0.1)
        shifts += STEP * (signs * NATS * slope * ratio * (1 + wanted * variances) + wanted * means - shifts)
        precisions += STEP * (wanted - precisions)
    untaught = probability(signs * stated * moderation(prior.diagonal()))
    helps = probability(np.log2((agreeing + slips) / (untaught + slips)).sum())  # to foretell each answer from the rest
    pulls = np.linalg.solve(prior + np.diag(1 / precisions), shifts / precisions)
    pulls *= LEAST_BELIEVED + (1 - LEAST_BELIEVED) * helps
    return Lesson(scale, points, pulls.round(DIGITS + 2), precisions.round(DIGITS + 2), undone)


def covariance(scale: Scale, ours: Points, theirs: Points) -> Floats:
    """Of the prior on the errors of the log odds, with a row for each of `ours` and a column for each of `theirs`."""
    count = len(scale.measures)
    units = np.repeat([max(count, 1) ** -0.5, NEAR_LEVELS / np.sqrt(scale.variety + 1)], [count, len(scale.levels)])
    a, b = ours.places * units, theirs.places * units
    local = LOCAL**2 * np.exp(a @ b.T - (a * a).sum(1)[:, None] / 2 - (b * b).sum(1) / 2)
    return np.asarray(
        (local + _trends(scale, ours) @ _trends(scale, theirs).T) * np.outer(_fading(ours), _fading(theirs))
    )


def moderation(variances: Floats) -> Floats:
    """The factor from log odds that are in doubt to those of the mean probability. MacKay's approximation."""
    return np.asarray(1 / np.sqrt(1 + np.pi / 8 * NATS**2 * variances.clip(0)))


def _variances(scale: Scale, points: Points) -> Floats:
    """The diagonal of `covariance`."""
    return np.asarray((LOCAL**2 + np.square(_trends(scale, points)).sum(1)) * _fading(points) ** 2)


def _fading(points: Points) -> Floats:
    return np.asarray(1 / np.hypot(1, points.log_odds / np.where(points.log_odds < 0, *FADING)))


def _trends(scale: Scale, points: Points) -> Floats:
    """The linear part. An odd pair is drawn in to the usual length, or one answer on it would move all the others."""
    count, bits = len(scale.measures), points.log_odds / 4
    traits = points.places * np.repeat([MEASURE, LEVEL], [count, len(scale.levels)])
    usual = np.sqrt(count * MEASURE**2 + scale.variety * LEVEL**2 + 1e-9)
    traits /= np.maximum(np.linalg.norm(traits, axis=1, keepdims=True) / usual, 1)
    traits *= (USUAL_TRAITS / max(count + scale.variety, 1)) ** DAMPING
    return np.column_stack([np.full(len(bits), COMMON), SLOPE * bits, SLOPE * (np.abs(bits) - 1 / 2), traits])
