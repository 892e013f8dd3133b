"""Logistic regression in bits, with a normal prior on each coefficient."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Array, Bools, Floats

SETTLED = 1e-3  # the length of a step at which halving it is given up
FLAT = 1e-4  # the variance below which a row adds nothing worth having to the curvature
_NATS = np.log(2)


class Regression(NamedTuple):
    """The log odds of each row are `offsets + design @ coefficients`."""

    design: Floats  # (rows, coefficients)
    offsets: Floats
    spreads: Floats  # the standard deviation of each coefficient's prior, whose mean is 0

    @staticmethod
    def of(offsets: Array, *blocks: tuple[Array, float | Floats]) -> Regression:
        """Each block has a row for each of its coefficients and a column for each offset, and then their spread."""
        spreads = np.concatenate([np.broadcast_to(spread, len(block)) for block, spread in blocks])
        return Regression(
            np.vstack([block for block, _ in blocks], dtype=np.float64).T, offsets.astype(np.float64), spreads
        )

    def take(self, rows: Bools) -> Regression:
        return self if rows.all() else Regression(self.design[rows], self.offsets[rows], self.spreads)

    def log_odds(self, coefficients: Floats) -> Floats:
        return self.offsets + self.design @ coefficients

    def improve(self, coefficients: Floats, outcomes: Floats, steps: int) -> Floats:
        """Newton's steps towards the most probable coefficients. Each of the `outcomes` is a probability."""
        precisions, log_odds = self.spreads**-2.0, self.log_odds(coefficients)

        def posterior(trial: Floats, bits: Floats) -> float:
            return float(_NATS * (outcomes @ bits - np.logaddexp2(0, bits).sum()) - precisions @ trial**2 / 2)

        for _ in range(steps):
            chances = 1 / (1 + np.exp2(-log_odds.clip(-100)))
            slope = _NATS * (outcomes - chances) @ self.design - precisions * coefficients
            variances = chances * (1 - chances)
            rows = self.design[variances > FLAT] * np.sqrt(variances[variances > FLAT])[:, None]
            step = np.linalg.solve(_NATS**2 * (rows.T @ rows) + np.diag(precisions), slope)
            change, before = self.design @ step, posterior(coefficients, log_odds)
            while posterior(coefficients + step, log_odds + change) < before and np.abs(step).max() > SETTLED:
                step, change = step / 2, change / 2
            coefficients, log_odds = coefficients + step, log_odds + change
        return coefficients


def level_indicators(levels: Array) -> tuple[Bools, tuple[Array, ...]]:
    """A row for each level that some pair reaches, and the comparison and the level of each row.

    `levels` has a row for each comparison and a column for each pair.
    """
    rows, reached = np.nonzero((levels[:, None] == np.arange(levels.max(initial=0) + 1)[:, None]).any(2))
    return levels[rows] == reached[:, None], (rows, reached)
