"""One EM over the whole cross product. u is known, and pairs that are not candidates are strangers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.classes import CHANCE, MATCH, RARE_RELATIVES, Classes
from sameas.model.weights import NO_CELL, Evidence, class_weights, level_table
from sameas.runtime.arrays import Floats, Singles
from sameas.runtime.kernel import kernel

PRIOR_PAIRS = 30.0  # the built-in m of a comparison counts for this many matches
CONTEXT_PAIRS = 10.0  # and its m over all contexts for this many, within each
MOST_CONFLICTS = 0.15  # the share of matches in which a name or a date may plainly disagree
ITERATIONS = 40
TOLERANCE = 2e-3  # of the change in the number of matches and in every m of theirs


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


def starting_point(comparisons: Sequence[Comparison], classes: Classes, constants: Floats, share: float) -> Parameters:
    m = np.broadcast_to(level_table(comparisons, "m")[:, None], constants.shape)
    shares = share * np.where(classes.within == CHANCE, 1.0, RARE_RELATIVES)
    return Parameters(classes, shares, np.repeat(m[None], len(classes.names), axis=0), constants)


def fit(
    comparisons: Sequence[Comparison], start: Parameters, evidence: Evidence, counts: Floats, total: float
) -> Parameters:
    """`counts` says how many pairs each sampled pair stands for, and `total` is the size of the cross product."""
    parameters, classes = start, start.classes
    for iteration in range(1, ITERATIONS + 1):
        members = parameters.odds(parameters.weigh(evidence))
        members *= counts / (1 + members.sum(0))
        tallies = np.zeros((*classes.sources.shape, NO_CELL + 1))
        _tally(evidence, members, classes.sources, tallies)
        sizes = members.sum(1) + 0.5
        sizes = np.where(classes.within == CHANCE, sizes, np.minimum(sizes, RARE_RELATIVES * sizes[classes.within]))
        m = _estimate_m(comparisons, tallies[..., :NO_CELL].reshape(parameters.m.shape), classes)
        shares = sizes / (total + sizes.sum())
        change = max(abs(np.log(shares[MATCH] / parameters.shares[MATCH])), np.abs(m - parameters.m)[MATCH].max())
        parameters = replace(parameters, shares=shares, m=m, iterations=iteration, converged=change < TOLERANCE)
        if parameters.converged:
            break
    return parameters


def _estimate_m(comparisons: Sequence[Comparison], tallies: Floats, classes: Classes) -> Floats:
    overall = tallies.sum(2) + PRIOR_PAIRS * level_table(comparisons, "m")
    overall /= overall.sum(-1, keepdims=True)
    m = tallies + CONTEXT_PAIRS * overall[:, :, None]
    alone = tallies[:, :, 1:].sum((0, 2, 3)) == 0
    m[:, alone] = overall[:, alone, None]
    m /= m.sum(-1, keepdims=True)
    conflicts = level_table(comparisons, "conflicts")[:, None] > 0
    conflicting = (m[MATCH] * conflicts).sum(-1, keepdims=True)
    allowed = np.minimum(conflicting, MOST_CONFLICTS)
    m[MATCH] *= np.where(conflicts, allowed / np.maximum(conflicting, 1e-12), (1 - allowed) / (1 - conflicting))
    tied: Floats = m[classes.sources.clip(0), np.arange(len(comparisons))]
    return tied


@kernel
def _tally(evidence: Evidence, members: Floats, sources: Floats, tallies: Floats) -> None:
    """Each class learns its own m. One that borrows another's does not teach it."""
    for kind in range(len(members)):
        for row in range(len(evidence.cells)):
            if sources[kind, row] == kind:
                for pair in range(members.shape[1]):
                    tallies[kind, row, evidence.cells[row, pair]] += members[kind, pair]
