"""A fitted explicit model applied to pairs of records, by the one weight formula."""

from collections.abc import Mapping

import numpy as np

from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.frequencies import Tally
from sameas.model.em import term_weights
from sameas.model.stated import Learned
from sameas.model.weights import LEVELS, NO_CELL, Rarities, class_weights, gather_evidence
from sameas.runtime.arrays import Array, Ints, Longs, Singles
from sameas.runtime.codes import MISSING
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.ragged import starts_of
from sameas.runtime.threads import in_batches
from sameas.scoring.scorer import Scores, join_scores


class Weigher:
    """What `Scorer` is to the default model."""

    def __init__(self, binding: Binding, learned: Learned, tallies: Mapping[str, Tally]) -> None:
        self._binding, self._blocking_bits, count = binding, np.float32(learned.blocking_bits), len(binding.level_sets)
        self._table, powers = np.zeros((1, count, NO_CELL + 1)), np.zeros((count, LEVELS), np.float32)
        bits = []
        for row, (name, level_set) in enumerate(binding.level_sets.items()):
            term = learned.terms[name]
            self._table[0, row, : len(term.m)] = np.log2(np.divide(term.m, term.c))
            powers[row, 0] = name in tallies
            bits.append(-np.log2(tallies[name].shares(level_set.values.dictionary)) if name in tallies else np.empty(0))
        self._rarities = Rarities(
            np.concatenate(bits).astype(np.float32),
            starts_of(np.array([len(own) for own in bits])),
            powers,
            np.zeros(powers.shape, np.bool_),
            np.full(count, MISSING, np.int32),
            np.zeros((count, 1), np.float32),
        )

    def __call__(self, pairs: Longs) -> Scores:
        return join_scores(in_batches(lambda batch: self.weigh(pairs[batch]), len(pairs)))

    def itemise(self, left: Ints, right: Ints) -> tuple[Array, Singles]:
        """The levels, and the terms of the weight. Both have shape (comparisons, pairs)."""
        compared = self._binding.compare(left, right)
        return compared.levels, term_weights(gather_evidence(self._rarities, compared, left, right), self._table[0])

    def weigh(self, pairs: Longs) -> Scores:
        """One batch, on the calling thread."""
        left, right = unpack_pairs(pairs)
        evidence = gather_evidence(self._rarities, self._binding.compare(left, right), left, right)
        weights = class_weights(evidence, self._table, np.ones(self._table.shape[:2], np.bool_))[0]
        if not self._blocking_bits:
            return Scores(pairs, weights, weights)
        return Scores(pairs, weights, weights + self._blocking_bits * self._binding.candidates.holds(left, right))
