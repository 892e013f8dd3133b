"""Learning from rivals: a record has one partner, so its other candidates are non-matches, and the telling ones.

This is EM. Competition turns the log odds of the pairs into probabilities, and a logistic regression on those gives new
log odds. What the rivals of a match share with it loses weight, and terms that repeat each other share theirs.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.model.logistic import Regression
from sameas.resolve.clusters import probability
from sameas.resolve.competition import LEAST_UNMATCHED, one_to_one
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs
from sameas.runtime.codes import distinct

KEPT_RIVALS = 8  # of a record's best pairs are learned from; the rest are easy non-matches and only cost time
# Rounds of EM before duplicates are looked for: three left namesakes among them. There are more for as long as a round
# keeps less than this share of the matches, since where few records have a partner the first fit can be far off.
TRIAL_ROUNDS, MOST_TRIAL_ROUNDS, FALLING = 5, 25, 0.97
LATER_ROUNDS = 5  # in which duplicates count as matches
TYPICAL = 0.6  # a further partner that ranks among this share of the matches is taken for a duplicate
MOST_FURTHER = 0.12  # such partners for each first one; tables of several records a person gave 0.25 and more
HOPELESS, WORTH_COPYING = -14.0, 0.7  # the log odds of pairs that are dropped, once that leaves less than this share
FEW_FURTHER = 0.08  # up to which a side still competes; tables without duplicates gave up to 0.07
# Look-alikes are about as dense in one table as in the other. Tables with duplicates gave 12 times and more, others 3.
MANY_FURTHER, LOPSIDED = 0.2, 8.0


class Rivalry(NamedTuple):
    """Pairs across two tables. Where an array has two rows or two entries, they are the two sides."""

    ends: Ints  # (2, pairs): the records
    competing: Bools  # (2, pairs): that record can have one partner, and all of its candidates are among the pairs
    rate: float  # the share of a side's records whose candidates are all there
    sizes: Longs  # the records of each side
    answers: Array  # for each pair: 1 if it is labelled a match, 0 if labelled not, and otherwise -1

    def take(self, which: Array) -> Rivalry:
        return self._replace(ends=self.ends[:, which], competing=self.competing[:, which], answers=self.answers[which])

    def only(self, sides: Bools) -> Rivalry:
        """With competition for the records of these sides alone."""
        return self._replace(competing=self.competing & sides[:, None])

    def leading(self, weights: Array) -> Longs:
        """The positions of the pairs that are worth learning from."""
        pairs = pl.DataFrame({"bits": weights, "0": self.ends[0], "1": self.ends[1]})
        ranks = pairs.select(pl.col("bits").rank("ordinal", descending=True).over(end).alias(end) for end in "01")
        return np.flatnonzero((self.competing & (ranks.to_numpy().T <= KEPT_RIVALS)).any(0) | (self.answers >= 0))

    def compete(self, log_odds: Floats, before: Floats | None = None) -> Floats:
        """Each pair's probability. The last estimate of them says how many records are left single."""
        before = self.compete(log_odds, np.zeros(len(log_odds))) if before is None else before
        single = self.single(before)
        bits = np.where(self.answers < 0, log_odds - np.log2(single) @ self.competing, (self.answers - 0.5) * np.inf)
        alone = self.ends.max(initial=0) + 1 + np.arange(self.ends.size).reshape(self.ends.shape)
        used, ends = np.unique(np.where(self.competing, self.ends, alone), return_inverse=True)
        left, right = ends.astype(np.int32)
        return np.where(self.answers < 0, one_to_one(left, right, bits, np.ones(len(used), np.int64)), self.answers)

    def single(self, chances: Floats) -> Floats:
        """For each side, the share of its competing records that have no partner."""
        shares: Floats = (1 - (self.competing @ chances) / (self.rate * self.sizes.clip(1))).clip(LEAST_UNMATCHED)
        return shares

    def overruled(self, log_odds: Floats, chances: Floats) -> float:
        """For each match, the probability that competition takes from pairs that are likely by themselves."""
        return float(np.maximum(probability(log_odds) - chances, 0)[log_odds > 0].sum() / (chances.sum() + 1))

    def share(self, chances: Floats) -> float:
        """The share of the cross product that matches, if the pairs have these probabilities."""
        matches = (self.competing @ chances).sum() / max(int(self.competing.any(1).sum()), 1) / self.rate
        return float((matches + 0.5) / self.sizes.prod(dtype=np.float64))

    def further(self, typical: Bools) -> Floats:
        """For each side, the `typical` pairs that are not their record's first, against those that are."""
        own = [ends[competing & typical] for ends, competing in zip(self.ends, self.competing, strict=True)]
        return np.array([(len(ends) - len(distinct(ends))) / max(len(distinct(ends)), 1) for ends in own])

    def lopsided(self, typical: Bools) -> Bools:
        """Whether a side has far more further partners than the other side's would explain as look-alikes."""
        further = self.further(typical)
        density = (further + 0.01) / self.sizes[::-1]
        marks: Bools = (further > MANY_FURTHER) & (density > LOPSIDED * density[::-1])
        return marks


class Lesson(NamedTuple):
    coefficients: Floats
    share: float  # of the cross product that matches
    sides: Bools  # those whose records have one partner each
    overruled: float  # with those sides competing, before anything was learned
    kept: float  # the matches after learning, for each one before
    moved: float  # the sum of the changes in probability, for each match


def learn_from_rivals(
    weights: Regression, share: float, rivalry: Rivalry, few: float | Floats = np.inf
) -> Lesson | None:
    """The regression gives each pair's weight, and `share` of the cross product is first thought to match.

    A side with more than a `few` further partners stops competing. If both have, the one with fewer goes on, up to
    MOST_FURTHER. Beyond that nothing is learned.
    """
    if not rivalry.competing.any():
        return None
    learner = _Learner(weights, share, rivalry)
    for round_ in range(1, MOST_TRIAL_ROUNDS + 1):
        before = learner.chances.sum()
        learner.improve(learner.chances, 4 if round_ == 1 else 2)
        if round_ >= TRIAL_ROUNDS and learner.chances.sum() > FALLING * before:
            break
    sides, further = rivalry.competing.any(1), learner.rivalry.further(learner.typical())
    if (further > few).any():
        further[~sides] = np.inf
        sides = further <= few if (further <= few).any() else further <= min(further.min(), MOST_FURTHER)
        return learn_from_rivals(weights, share, rivalry.only(sides))
    for _ in range(LATER_ROUNDS):
        alone = probability(learner.log_odds) * learner.typical()
        learner.improve(np.maximum(learner.chances, alone), 2)
    return learner.lesson(sides)


class _Learner:
    """The state of EM. Pairs that turn out to be hopeless are dropped along the way."""

    def __init__(self, weights: Regression, share: float, rivalry: Rivalry) -> None:
        used = rivalry.competing.any(0) | (rivalry.answers >= 0)
        self.rivalry, self._weights, self._share = rivalry.take(used), weights.take(used), share
        self._coefficients, self.log_odds = np.zeros(len(weights.spreads)), self._weights.offsets + np.log2(share)
        self.chances = self._first = self.rivalry.compete(self.log_odds)
        self._matches, self._overruled = self.chances.sum(), self.rivalry.overruled(self.log_odds, self.chances)

    def improve(self, outcomes: Floats, steps: int) -> None:
        self._share = self.rivalry.share(outcomes)
        odds = self._weights._replace(offsets=self._weights.offsets + np.log2(self._share))
        self._coefficients = odds.improve(self._coefficients, outcomes, steps)
        self.log_odds = odds.log_odds(self._coefficients)
        if (kept := (self.log_odds > HOPELESS) | (self.rivalry.answers >= 0)).mean() < WORTH_COPYING:
            self.rivalry, self._weights = self.rivalry.take(kept), self._weights.take(kept)
            self.log_odds, self.chances, self._first = self.log_odds[kept], self.chances[kept], self._first[kept]
        self.chances = self.rivalry.compete(self.log_odds, self.chances)

    def typical(self) -> Bools:
        marks: Bools = are_typical(self.log_odds, self.chances) & (self.rivalry.answers != 0)
        return marks

    def lesson(self, sides: Bools) -> Lesson:
        matches = self.chances.sum()
        moved = np.abs(self.chances - self._first).sum() + self._matches - self._first.sum()
        # Resolving allows for the records that are left single only where both sides compete.
        share = self._share / (1.0 if sides.all() else self.rivalry.single(self.chances).prod())
        kept, coefficients = matches / max(self._matches, 1), self._coefficients
        return Lesson(coefficients, float(share), sides, self._overruled, float(kept), float(moved / (matches + 1)))


def are_typical(log_odds: Floats, chances: Floats) -> Bools:
    """The pairs with log odds that TYPICAL of the matches reach."""
    if not chances.any():
        return np.zeros(len(chances), np.bool_)
    return log_odds >= np.quantile(log_odds, 1 - TYPICAL, weights=chances, method="inverted_cdf")
