"""The weight of pairs taken apart, for the models, rules and methods that the user states."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sameas.explain.columns import LEVEL, STEP
from sameas.explain.itemising import PRIOR, PROPOSED, Itemiser, level_row, named_levels, term_columns, term_source
from sameas.methods.embedding.corpus import Corpus
from sameas.methods.embedding.matching import compare_strings
from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.subjects import cross
from sameas.methods.explicit.weighing import Weigher
from sameas.model.stated import Learned
from sameas.resolve.clusters import log_odds_of
from sameas.resolve.resolution import prior_bits
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import MISSING
from sameas.runtime.pairs import pack_pairs
from sameas.runtime.ragged import gather_sets
from sameas.settings.embedding import Comparator


class StatedItemiser(Itemiser):
    """The itemiser of an explicit model."""

    def __init__(self, binding: Binding, weigher: Weigher, learned: Learned) -> None:
        self._binding, self._weigher, self._learned = binding, weigher, learned
        self.terms = {
            name: term_source(level_set.values.subject.field) for name, level_set in binding.level_sets.items()
        }
        self._prior = (log_odds_of if binding.explicit.pairwise else prior_bits)(learned.share)
        self.scale = 1.0, self._prior + learned.blocking_bits

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        names = {name: self._learned.terms[name].levels for name in self.terms}
        columns = term_columns(names, *self._weigher.itemise(left, right))
        columns |= {PRIOR: np.full(len(left), self._prior), PROPOSED: self._binding.candidates.holds(left, right)}
        if self._learned.blocking_bits:
            scores = self._weigher.weigh(pack_pairs(left, right))
            columns[STEP + "passing the blocking rules"] = scores.support - scores.weights
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        for name, level, m, u in self._learned.levels().select("comparison", "level", "m", "u").rows():
            yield level_row(name, level, float(np.log2(m / u)), m, u)


class RuleItemiser(Itemiser):
    """The itemiser of match rules. Each condition is a term, which is met or not and weighs nothing."""

    def __init__(self, binding: Binding) -> None:
        self._level_sets = binding.candidates.conditions()
        self.terms = {name: term_source(level_set.values.subject.field) for name, level_set in self._level_sets.items()}

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        return {
            LEVEL + name: named_levels(["met", "not met"], level_set.assign(left, right)[0])
            for name, level_set in self._level_sets.items()
        }


class SimilarityItemiser(Itemiser):
    """The itemiser of a deterministic method. Each id is a record; of several entity strings, the closest count."""

    def __init__(self, corpus: Corpus, comparator: Comparator, threshold: float) -> None:
        self._corpus, self._comparator, self._threshold = corpus, comparator, threshold
        self._documents = gather_sets(corpus.holders.items, corpus.holders.owners(), sum(map(len, corpus.ids)))
        columns = [[column.name for column in (*names, *additions)] for names, additions in corpus.columns]
        self.terms = {"entity string": {"field": "entity string", "columns": columns}}

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        pair, a, b = cross(self._documents, left, right)
        best = np.full(len(left), np.nan)
        np.fmax.at(best, pair, compare_strings(self._corpus, a, b, self._comparator))
        names = [f"{self._comparator} {side} {self._threshold:g}" for side in ("at least", "below")]
        return {
            LEVEL + "entity string": named_levels(names, np.where(np.isnan(best), MISSING, best < self._threshold)),
            "similarity": pl.Series(best, nan_to_null=True),
            # A non-match that is alike enough was not let through by blocking. Of the rest there is no trace.
            PROPOSED: pl.Series(best < self._threshold).replace(True, None),
        }
