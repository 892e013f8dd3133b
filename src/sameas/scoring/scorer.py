"""A fitted model applied to pairs of records."""

from typing import NamedTuple

import numpy as np

from sameas.fields.field import Compared
from sameas.fields.records import Records
from sameas.model.em import Parameters
from sameas.model.weights import Rarities, gather_evidence
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs, Singles, as_positions
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.threads import in_batches


class Scores(NamedTuple):
    """Every array has an entry for each pair."""

    pairs: Longs
    weights: Singles  # bits for a match against strangers: the sum of the comparisons' weights
    support: Singles  # the same against strangers and look-alikes together

    def take(self, which: Array) -> Scores:
        which = as_positions(which)
        return Scores(self.pairs[which], self.weights[which], self.support[which])

    def with_more(self, more: Scores) -> Scores:
        """Both are sorted by pair, and so is the outcome."""
        places = np.searchsorted(self.pairs, more.pairs)
        return Scores(
            np.insert(self.pairs, places, more.pairs),
            np.insert(self.weights, places, more.weights),
            np.insert(self.support, places, more.support),
        )


def join_scores(parts: list[Scores]) -> Scores:
    empty = Scores(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, np.float32))
    return Scores(*map(np.concatenate, zip(empty, *parts, strict=True)))


class Scorer:
    """A pair's score depends on its two records and the model alone, so pairs can come in any batches."""

    def __init__(self, records: Records, rarities: Rarities, parameters: Parameters) -> None:
        self._records, self._rarities, self._parameters = records, rarities, parameters

    def __call__(self, pairs: Longs) -> Scores:
        def score(batch: slice) -> Scores:
            left, right = unpack_pairs(pairs[batch])
            return Scores(pairs[batch], *self.weigh(self._records.compare(left, right), left, right))

        return join_scores(in_batches(score, len(pairs), 1 << 14))

    def update(self, scores: Scores, marks: Bools) -> None:
        """Score the marked pairs again, in place."""
        _, scores.weights[marks], scores.support[marks] = self(scores.pairs[marks])

    def ceilings(self, pairs: Longs) -> Floats:
        """The highest probability that each pair may have."""

        def most(batch: slice) -> Floats:
            left, right = unpack_pairs(pairs[batch])
            return self._parameters.most(
                gather_evidence(self._rarities, self._records.compare(left, right), left, right)
            )

        return np.concatenate([np.empty(0), *in_batches(most, len(pairs), 1 << 14)])

    def weigh(self, compared: Compared, left: Ints, right: Ints) -> tuple[Singles, Singles]:
        """The weights and the support of pairs that are already compared."""
        return self._parameters.score(gather_evidence(self._rarities, compared, left, right))
