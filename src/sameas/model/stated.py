"""What is learned for a model that the user states, in the form that model.json holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from sameas.model.weights import ALONE, CONTEXTS
from sameas.settings.explicit import Explicit

OTHER = "other"  # the last level of every comparison


@dataclass(frozen=True)
class Term:
    """One comparison. The lists run from the closest level down."""

    levels: list[str]
    m: list[float]
    u: list[float]
    c: list[float]  # the constants of the weight formula: u, but for a level that is weighed by frequency
    counted: int | None = None  # with frequency weights: the total that the counts of values are shares of
    unseen: int = 1  # the count of a value that is not listed


@dataclass(frozen=True)
class Learned:
    terms: dict[str, Term]
    share: float  # of all pairs, that match
    blocking_bits: float  # the weight of passing the blocking rules, where u is that of the pairs which do
    fits: list[dict[str, Any]]  # what each run of EM saw and found

    def levels(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "comparison": name,
                "context": CONTEXTS[ALONE],
                "level": level,
                "rarity": float(position == 0 and term.counted is not None),
                "c": term.c[position],
                "m": term.m[position],
                "u": term.u[position],
            }
            for name, term in self.terms.items()
            for position, level in enumerate(term.levels)
        )


def level_names(explicit: Explicit) -> dict[str, list[str]]:
    return {name: [*(level.label for level in one.conditions), OTHER] for name, one in explicit.comparisons.items()}


def read_learned(saved: dict[str, Any], explicit: Explicit) -> Learned:
    """Raises KeyError, TypeError or ValueError unless it is whole and fits the settings."""
    terms = {name: Term(**term) for name, term in dict(saved["terms"]).items()}
    learned = Learned(terms, saved["share"], saved["blocking_bits"], saved["fits"])
    if level_names(explicit) != {name: term.levels for name, term in learned.terms.items()}:
        raise ValueError("its levels are not those of its settings")
    for term in learned.terms.values():
        table = np.array([term.m, term.u, term.c], np.float64).reshape(3, len(term.levels))
        if not (np.isfinite(table).all() and table.min() > 0 and term.unseen > 0 and (term.counted or 1) > 0):
            raise ValueError("a probability or a count is not above 0")
    if not (0 < learned.share < 1 and np.isfinite(learned.blocking_bits)):
        raise ValueError("its prior is not a probability")
    return learned
