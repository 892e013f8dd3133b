"""Agreement patterns drawn from the fitted m."""

from collections.abc import Sequence

import numpy as np

from sameas.fields.field import Compared, Comparison
from sameas.model.classes import MATCH
from sameas.model.em import Parameters
from sameas.model.weights import CONTEXTS, LEVELS, NO_CELL, Rarities, gather_evidence, level_table
from sameas.runtime.arrays import Floats, Ints
from sameas.runtime.codes import MISSING, scramble

DRAWS = 10_000


def draw_patterns(
    comparisons: Sequence[Comparison], rarities: Rarities, parameters: Parameters, left: Ints, right: Ints
) -> tuple[Ints, Floats]:
    """Levels of imagined matches, and the bits of each value. Both have shape (comparisons, DRAWS).

    Each has the values and the gaps of one of the real matches `left`-`right`, and levels drawn afresh.
    """
    some = np.linspace(0, len(left) - 1, DRAWS).astype(np.int64)
    left, right = left[some], right[some]
    values = np.array([np.where(one.values[right] == MISSING, MISSING, one.values[left]) for one in comparisons])
    exact = Compared(np.where(values == MISSING, MISSING, 0).astype(np.int8), values.clip(0))
    draws = (scramble(np.arange(values.size)) / 2.0**64).reshape(values.shape)
    # The shares of each comparison's levels in each context, added up and laid end to end, two apart.
    cumulative = np.cumsum(parameters.m[MATCH, ..., : LEVELS - 1], axis=-1) * (1 + 1e-9)
    edges = (cumulative.reshape(-1, LEVELS - 1) + 2 * np.arange(cumulative[..., 0].size)[:, None]).ravel()
    drawn, rows = Compared(exact.levels.copy(), exact.values), np.arange(len(comparisons))[:, None]
    for _ in range(3):  # each round settles the contexts one parent further down
        contexts = gather_evidence(rarities, drawn, left, right).cells % NO_CELL // LEVELS
        distribution = rows * len(CONTEXTS) + contexts
        levels = np.searchsorted(edges, draws + 2 * distribution) - distribution * (LEVELS - 1)
        drawn.levels[:] = np.where(values == MISSING, MISSING, levels)
    powers = level_table(comparisons, "rarity")[rows, drawn.levels]
    return drawn.levels.astype(np.int32), gather_evidence(rarities, drawn, left, right).bits / np.maximum(powers, 0.1)
