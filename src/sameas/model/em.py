"""One EM over the whole cross product. u is known, and pairs that are not candidates are strangers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.chance import Chances
from sameas.model.classes import CHANCE, MATCH, RARE_RELATIVES, Classes, look_alike_classes
from sameas.model.constraints import Constraints
from sameas.model.weights import CONTEXTS, LEVELS, NO_CELL, Evidence, class_weights
from sameas.runtime.arrays import Floats, Ints, Singles
from sameas.runtime.kernel import kernel

ITERATIONS = 60
TOLERANCE = 0.003  # EM has settled when no count of matches, overall or at a level, changes by more than this share


@dataclass(frozen=True)
class Parameters:
    classes: Classes
    shares: Floats  # of the cross product, for each class
    m: Floats  # (classes, comparisons, contexts, LEVELS)
    constants: Floats  # (comparisons, contexts, LEVELS)
    iterations: int = 0
    converged: bool = False

    def weigh(self, evidence: Evidence) -> Singles:
        """Each class's weight against strangers, with shape (classes, pairs)."""
        table = np.zeros((*self.m.shape[:2], NO_CELL + 1))
        table[..., :NO_CELL] = np.log2(np.maximum(self.m, 1e-12) / self.constants).reshape(*self.m.shape[:2], -1)
        return class_weights(evidence, table, self.classes.sources != CHANCE)

    def odds(self, weights: Singles) -> Floats:
        """Each class's odds against strangers."""
        odds: Floats = np.exp2(np.minimum(weights, 900), dtype=np.float64)
        odds *= (self.shares / max(1 - self.shares.sum(), 0.5))[:, None]
        return odds


def fit(
    comparisons: Sequence[Comparison], chances: Chances, evidence: Evidence, counts: Floats, total: float, share: float
) -> Parameters:
    """`counts` says how many pairs each sampled pair stands for, and `total` is the size of the cross product.

    `share` is a first guess at the share of it that match.
    """
    classes = look_alike_classes(comparisons)
    constraints = Constraints(comparisons, classes, chances)
    shape = (*classes.sources.shape, len(CONTEXTS), LEVELS)
    shares = share * np.where(classes.within == CHANCE, 1.0, RARE_RELATIVES)
    parameters = Parameters(classes, shares, *constraints.estimate(np.zeros(shape)))
    before = np.zeros(shape[1:])
    for iteration in range(1, ITERATIONS + 1):
        members = parameters.odds(parameters.weigh(evidence))
        members *= counts / (1 + members.sum(0))
        tallies = np.zeros((*classes.sources.shape, NO_CELL + 1))
        _tally(evidence, members, classes.sources, tallies)
        tallies = tallies[..., :NO_CELL].reshape(shape)
        sizes = members.sum(1) + 0.5
        sizes = np.where(classes.within == CHANCE, sizes, np.minimum(sizes, RARE_RELATIVES * sizes[classes.within]))
        settled = np.all(np.abs(tallies[MATCH] - before) < TOLERANCE * (before + 0.02 * sizes[MATCH] + 10))
        shares, before = sizes / (total + sizes.sum()), tallies[MATCH]
        parameters = Parameters(classes, shares, *constraints.estimate(tallies), iteration, bool(settled))
        if settled:
            break
    return parameters


@kernel
def _tally(evidence: Evidence, members: Floats, sources: Ints, tallies: Floats) -> None:
    """Each class learns its own m. One that borrows another's does not teach it."""
    for kind in range(len(members)):
        for row in range(len(evidence.cells)):
            if sources[kind, row] == kind:
                for pair in range(members.shape[1]):
                    tallies[kind, row, evidence.cells[row, pair]] += members[kind, pair]
