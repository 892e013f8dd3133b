"""The one EM, and the default model that it fits.

`iterate` holds the loop, the E-step and the tally for any `Mixture`. The default model covers the whole cross product:
u is known, and pairs that are not candidates are strangers. The estimators on pattern counts are another mixture.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.ceilings import Ceilings, ceilings_for
from sameas.model.chance import UEstimates
from sameas.model.classes import CHANCE, MATCH, USUAL, Classes, Start, look_alike_classes
from sameas.model.constraints import Constraints
from sameas.model.weights import ALONE, CONTEXTS, LEVELS, NO_CELL, Evidence, class_weights
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Singles
from sameas.runtime.kernel import kernel
from sameas.runtime.threads import each

ITERATIONS = 60
PART = 13_000  # pairs: a quarter of the usual sample, and about what the cache holds
MOST_BITS = 900  # of a weight, either way: sums of such odds still fit a float
HEAVIEST = 0.02  # of the matches; where those are rare, a few pairs that each stand for many would steer the fit
TOLERANCE = 0.003  # EM has settled when no count of matches, overall or at a level, changes by more than this share


class Adjustment(NamedTuple):
    """What rivals taught: a comparison's term of the match weight is `factor * log2(m / u) + offset`."""

    factors: Floats  # for each comparison
    offsets: Floats  # (comparisons, LEVELS)
    look_alikes: float  # the factor of the bits that the classes of look-alikes take away
    competing: bool  # few records of either table have a second partner
    least: float | None = None  # a pair of no more bits keeps its terms, since none like it was learned from

    def covers(self, weights: Singles) -> Bools:
        """Whether pairs with these weights from EM are adjusted."""
        return weights > (-np.inf if self.least is None else np.float32(self.least))


@dataclass(frozen=True)
class Parameters:
    classes: Classes
    shares: Floats  # of the cross product, for each class
    m: Floats  # (classes, comparisons, contexts, LEVELS)
    constants: Floats  # (comparisons, contexts, LEVELS)
    iterations: int = 0
    converged: bool = False
    history: tuple[float, ...] = ()  # the number of matches that each round of EM expected; not saved with the model
    start: Start = USUAL  # nor is this
    adjustment: Adjustment | None = None
    ceilings: Ceilings | None = None

    @property
    def competing(self) -> bool:
        return self.adjustment is not None and self.adjustment.competing

    def weigh(self, evidence: Evidence) -> Singles:
        """Each class's weight against strangers, with shape (classes, pairs)."""
        return class_weights(evidence, self._table, self.classes.sources != CHANCE)

    def itemise(self, evidence: Evidence) -> Singles:
        """The terms of the matches' weight, with shape (comparisons, pairs)."""
        terms = term_weights(evidence, self._table[MATCH])
        if self.adjustment is None:
            return terms
        covered = self.adjustment.covers(self.weigh(evidence)[MATCH])
        return np.where(covered, term_weights(*self._adjusted(self.adjustment, evidence)), terms)

    def score(self, evidence: Evidence) -> tuple[Singles, Singles]:
        """Each pair's weight for a match against strangers, and against strangers and look-alikes together."""
        weights = self.weigh(evidence)
        odds = self.odds(weights)
        own, look_alikes = weights[MATCH], np.log2(1 + odds[MATCH + 1 :].sum(0))
        if self.adjustment:
            covered, (scaled, table) = self.adjustment.covers(own), self._adjusted(self.adjustment, evidence)
            own = np.where(covered, class_weights(scaled, table[None], np.ones((1, len(table)), np.bool_))[0], own)
            look_alikes[covered] *= self.adjustment.look_alikes
        support = own - look_alikes
        if self.has_ceilings:
            most = self.most(evidence, odds)
            low = np.flatnonzero(most < 1 / 2)  # a higher ceiling must not weaken a cluster, so it is applied later
            support[low] = np.minimum(support[low], np.log2(most[low] / (1 - most[low]) / self.shares[MATCH]))
        return own, support.astype(np.float32)

    @property
    def has_ceilings(self) -> bool:
        return self.ceilings is not None or bool(self.classes.unrivalled.any())

    def most(self, evidence: Evidence, odds: Floats | None = None) -> Floats:
        """The highest probability that each pair may have."""
        odds = self.odds(self.weigh(evidence)) if odds is None else odds
        most: Floats = (odds[MATCH] / (odds[MATCH] + odds[self.classes.unrivalled].sum(0))).clip(1e-9)
        return np.minimum(most, self.ceilings.of(evidence)) if self.ceilings else most

    def _adjusted(self, adjustment: Adjustment, evidence: Evidence) -> tuple[Evidence, Floats]:
        """The evidence and the matches' table whose sum is the adjusted terms."""
        factors, table = adjustment.factors[:, None], self._table[MATCH].copy()
        table[:, :NO_CELL] = factors * table[:, :NO_CELL] + np.tile(adjustment.offsets, len(CONTEXTS))
        return Evidence(evidence.cells, evidence.bits * factors.astype(np.float32)), table

    @cached_property
    def _table(self) -> Floats:
        table = np.zeros((*self.m.shape[:2], NO_CELL + 1))
        table[..., :NO_CELL] = np.log2(np.maximum(self.m, 1e-12) / self.constants).reshape(*self.m.shape[:2], -1)
        return table

    def odds(self, weights: Singles) -> Floats:
        """Each class's odds against strangers."""
        # Only NumPy's single-precision exp uses vector instructions everywhere, and only an eighth root fits that.
        odds: Floats = np.exp(weights.clip(-MOST_BITS, MOST_BITS) * np.float32(np.log(2) / 8)).astype(np.float64)
        for _ in range(3):
            odds *= odds
        odds *= (self.shares / max(1 - self.shares.sum(), 0.5))[:, None]
        return odds


def term_weights(evidence: Evidence, table: Floats) -> Singles:
    """What each comparison adds to one class's weight: that of a class in which it alone is free."""
    return class_weights(evidence, np.repeat(table[None], len(table), axis=0), np.eye(len(table), dtype=np.bool_))


class Counts(NamedTuple):
    """How many pairs each column of the evidence stands for."""

    unlabelled: Floats
    matches: Floats
    non_matches: Floats


class Mixture(Protocol):
    """Classes of pairs whose parameters EM can improve. The first class is the matches."""

    sources: Ints  # (classes, comparisons): the class whose parameters a comparison has there
    cells: int  # of each comparison
    strangers: float  # the odds of one more class, which learns nothing; 0 if there is none
    heaviest: float  # the most matches that one column of the evidence may count for

    def odds(self, evidence: Evidence) -> Floats:
        """A new array of each class's odds, with shape (classes, pairs)."""

    def learn(self, tallies: Floats, members: Floats) -> bool:
        """The M-step, from the pairs that each class is expected to have in each cell and column. True once settled."""


def iterate(mixture: Mixture, evidence: Evidence, counts: Counts, iterations: int, parts: int = 1) -> tuple[int, bool]:
    """Improve the mixture in place. Returns the number of rounds, and whether it settled.

    A mixture that can judge any columns of the evidence by themselves may be given them in several `parts` at once.
    """

    def split(arrays: Sequence[Array]) -> Iterator[tuple[Array, ...]]:
        return zip(*(map(np.ascontiguousarray, np.array_split(one, parts, -1)) for one in arrays), strict=True)

    def expect(task: tuple[Evidence, Counts]) -> tuple[Floats, Floats]:
        members = _members(mixture.odds(task[0]), mixture.strangers, task[1])
        np.minimum(members[MATCH], mixture.heaviest, out=members[MATCH])
        tallies = np.zeros((*mixture.sources.shape, mixture.cells))
        _tally(task[0], members, mixture.sources, tallies)
        return tallies, members

    tasks = list(zip(map(Evidence._make, split(evidence)), map(Counts._make, split(counts)), strict=True))
    for iteration in range(1, iterations + 1):
        tallies, members = zip(*each(expect, tasks), strict=True)
        if mixture.learn(np.sum(tallies, axis=0), np.hstack(members)):
            return iteration, True
    return iterations, False


def fit(
    comparisons: Sequence[Comparison],
    u_estimates: UEstimates,
    evidence: Evidence,
    counts: Floats,
    total: float,
    share: float,
    *,
    labels: Array | None = None,
    start: Start = USUAL,
) -> Parameters:
    """`counts` says how many pairs each sampled pair stands for, and `total` is the size of the cross product.

    `share` is a first guess at the share of it that match. `labels` holds 1 for a sampled pair that is known to match,
    0 for one known not to, and -1 for the rest. A label speaks for its own pair, not for the others that it stands for.
    """
    if labels is None:
        labels = np.full(len(counts), -1)
    if labels.shape != counts.shape or not np.isin(labels, (-1, 0, 1)).all():
        raise ValueError(f"Expected a label of 1, 0 or -1 for each of the {len(counts)} sampled pairs.")
    own = np.minimum(counts, 1) * (labels >= 0)
    classes = look_alike_classes(comparisons, start)
    mixture = _CrossProduct(classes, Constraints(comparisons, classes, u_estimates, start), total, share)
    known = Counts(counts - own, own * (labels == 1), own * (labels == 0))
    rounds, settled = iterate(mixture, evidence, known, ITERATIONS, 1 + len(counts) // PART)
    history = tuple(mixture.history)
    fitted = replace(mixture.parameters, iterations=rounds, converged=settled, history=history, start=start)
    return replace(fitted, ceilings=ceilings_for(comparisons, fitted.m[MATCH, :, ALONE], start.exclusive))


class _CrossProduct:
    """The default model: matches and look-alikes against strangers, under the constraints on m."""

    cells, strangers, heaviest = NO_CELL + 1, 1.0, np.inf

    def __init__(self, classes: Classes, constraints: Constraints, total: float, share: float) -> None:
        self.sources, self._constraints, self._total = classes.sources, constraints, total
        self._tallies = np.zeros((*classes.sources.shape, len(CONTEXTS), LEVELS))
        self.history: list[float] = []
        shares = classes.sizes(np.full(len(classes.names), share))
        self.parameters = Parameters(classes, shares, *self._constraints.estimate(self._tallies))

    def odds(self, evidence: Evidence) -> Floats:
        return self.parameters.odds(self.parameters.weigh(evidence))

    def learn(self, tallies: Floats, members: Floats) -> bool:
        classes, before = self.parameters.classes, self._tallies[MATCH]
        self._tallies = tallies = tallies[..., :NO_CELL].reshape(self._tallies.shape)
        sizes = members.sum(1) + 0.5
        self.history.append(float(sizes[MATCH]) - 0.5)
        sizes, self.heaviest = classes.sizes(sizes), max(2.0, HEAVIEST * sizes[MATCH])
        self.parameters = Parameters(classes, sizes / (self._total + sizes.sum()), *self._constraints.estimate(tallies))
        return bool(np.all(np.abs(tallies[MATCH] - before) < TOLERANCE * (before + 0.02 * sizes[MATCH] + 10)))


def _members(odds: Floats, strangers: float, counts: Counts) -> Floats:
    """The E-step, which overwrites `odds`. A labelled non-match is shared among the other classes."""
    refused = np.flatnonzero(counts.non_matches)
    others = odds[MATCH + 1 :, refused]
    odds *= counts.unlabelled / (strangers + odds.sum(0))
    odds[MATCH] += counts.matches
    odds[MATCH + 1 :, refused] += others / (strangers + others.sum(0)) * counts.non_matches[refused]
    return odds


@kernel
def _tally(evidence: Evidence, members: Floats, sources: Ints, tallies: Floats) -> None:
    """Each class learns its own m. One that borrows another's does not teach it."""
    for kind in range(len(members)):
        for row in range(len(evidence.cells)):
            if sources[kind, row] == kind:
                for pair in range(members.shape[1]):
                    tallies[kind, row, evidence.cells[row, pair]] += members[kind, pair]
