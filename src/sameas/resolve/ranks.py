"""Each record's candidates by name, ranked against each other."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs
from sameas.runtime.codes import run_starts

MARGIN_WORTH = 1.0  # bits for each bit by which the best group leads the next
MOST_MARGIN = 8.0
FULL_FIELD = 200  # records; among fewer, a lead may only mean that there was no rival to find
NO_RIVAL = -17.0  # the score of a rival that the search did not even find


class QueryPairs(NamedTuple):
    """Candidate pairs in order of the query, so that each query's are one run."""

    queries: Ints
    others: Ints

    def starts(self) -> Longs:
        return np.flatnonzero(run_starts(self.queries))

    def best(self, scores: Floats) -> Floats:
        """For each pair, the highest score among its query's pairs."""
        return self.reduce(np.maximum, scores)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """For each pair, `operation` over the values of its query's pairs."""
        starts = self.starts()
        return (
            np.repeat(operation.reduceat(values, starts), np.diff(starts, append=len(values)))
            if len(starts)
            else values
        )

    def leaders(self, scores: Floats) -> Longs:
        """For each pair, the position of its query's best pair; of equals, the first."""
        positions = np.where(scores == self.best(scores), np.arange(len(scores)), len(scores))
        return self.reduce(np.minimum, positions).astype(np.int64)


def rank_scores(query_pairs: QueryPairs, scores: Floats, leading: Bools, entrants: int) -> tuple[Floats, Floats]:
    """For each pair, its score with the margin over the other side, and the same for its query's best rival.

    `leading` marks each query's best pair and those whose record has the same name. They stand together. `entrants` is
    the number of records that were searched.
    """
    top = query_pairs.best(scores)
    second = query_pairs.best(np.where(leading, NO_RIVAL, np.maximum(scores, NO_RIVAL)))
    margin = np.clip(top - second, 0, MOST_MARGIN * min(entrants / FULL_FIELD, 1) ** 0.5)
    own = np.where(leading, top + MARGIN_WORTH * margin, scores - MARGIN_WORTH * (top - scores))
    return own, second - MARGIN_WORTH * (top - second)
