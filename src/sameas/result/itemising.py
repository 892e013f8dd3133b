"""The weight of pairs taken apart, for each way of weighing them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.embedding.corpus import Corpus
from sameas.embedding.matching import compare_strings
from sameas.explicit.binding import Binding
from sameas.explicit.values import cross
from sameas.explicit.weighing import Weigher
from sameas.fields.field import Compared, Comparison
from sameas.fields.plan import FieldPlan
from sameas.fields.records import Records
from sameas.fields.tokens.resemblance import MEASURES, WORTH
from sameas.fields.tokens.tokens import Tokens
from sameas.model.classes import MATCH
from sameas.model.em import Parameters
from sameas.model.fitted import NameModel
from sameas.model.side_evidence import side_bits, side_comparisons, side_levels
from sameas.model.stated import Learned
from sameas.model.weights import ALONE, Rarities, gather_evidence
from sameas.resolve.clusters import log_odds_of
from sameas.resolve.people import prior_bits
from sameas.result.review_set import BITS, LEVEL, LOOK_ALIKE, LOOK_ALIKES, STEP
from sameas.runtime.arrays import Array, Bools, Ints
from sameas.runtime.bags import MISSING, gather_sets
from sameas.runtime.pairs import pack_pairs
from sameas.scoring.scorer import Scorer
from sameas.settings.embedding import Comparator

PRIOR = STEP + "prior odds of a match"
PROPOSED = "proposed"  # a column of those who can tell whether a pair that was not kept had been compared
TYPICAL_OF = 2000  # records over whose values a level's u is averaged


class Itemiser(ABC):
    terms: dict[str, dict[str, Any]]  # for each term, its `field` and that field's `columns` in each table
    last_step = "rivals and the cluster"  # all that lies between a pair's odds by itself and its probability
    scale: tuple[float, float] | None = None  # the slope and intercept from a weight to such odds, look-alikes aside
    history: Sequence[float] = ()  # of EM

    @abstractmethod
    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        """The reasons for these pairs of records, as columns of a `ReviewSet`'s pairs."""

    def levels(self) -> Iterator[dict[str, Any]]:
        """For each `comparison` and `level`: `m`, `u`, and the `weight` of a typical, a `common` and a `rare` value."""
        yield from ()

    def shared_keys(self, left: Ints, right: Ints) -> dict[str, Bools]:
        """Where the search has no stated rules: for each value that it groups by, the pairs that share it."""
        return {}


class FieldItemiser(Itemiser):
    """For the inferred model."""

    def __init__(self, records: Records, rarities: Rarities, parameters: Parameters) -> None:
        self._records, self._rarities, self._parameters = records, rarities, parameters
        self.terms = {one.name: _source(field.plan) for field in records.fields for one in field.comparisons}
        self._prior = prior_bits(float(parameters.shares[MATCH]))
        self.scale, self.history = (1.0, self._prior), parameters.history

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        parameters, compared = self._parameters, self._records.compare(left, right)
        evidence = gather_evidence(self._rarities, compared, left, right)
        columns = _terms(_level_names(self._records.comparisons), compared.levels, parameters.itemise(evidence))
        columns[PRIOR] = np.full(len(left), self._prior)
        if kinds := parameters.classes.names[MATCH + 1 :]:
            weights, support = Scorer(self._records, self._rarities, parameters).weigh(compared, left, right)
            columns[STEP + LOOK_ALIKES] = support - weights
            odds = parameters.odds(parameters.weigh(evidence))
            chances = (odds / (1 + odds.sum(0)))[MATCH + 1 :].astype(np.float32)
            columns |= {LOOK_ALIKE + kind: own for kind, own in zip(kinds, chances, strict=True)}
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        """u belongs to the value, so each level is weighed for the values of some records, whatever their parents."""
        comparisons = self._records.comparisons
        some = np.arange(0, len(self._records), 1 + len(self._records) // TYPICAL_OF, dtype=np.int32)
        values = np.array([one.values[some] if len(one.dictionary) else 0 * some for one in comparisons], np.int32)
        alone = self._rarities._replace(parents=np.full(len(comparisons), MISSING, np.int32))
        sizes = np.array([[len(one.scale.levels)] for one in comparisons])
        weights = []
        for level in range(sizes.max()):
            levels = np.where((values == MISSING) | (level >= sizes), MISSING, level).astype(np.int8)
            weights.append(self._parameters.itemise(gather_evidence(alone, Compared(levels, values), some, some)))
        for row, (name, names) in enumerate(_level_names(comparisons).items()):
            for level, level_name in enumerate(names if (values[row] != MISSING).any() else ()):
                own = weights[level][row, values[row] != MISSING].astype(np.float64)
                m = float(self._parameters.m[MATCH, row, ALONE, level])
                u = m * float(np.exp2(-own).mean())
                yield _level(name, level_name, float(np.log2(m / u)), m, u) | {"common": own.min(), "rare": own.max()}

    def shared_keys(self, left: Ints, right: Ints) -> dict[str, Bools]:
        exact = self._records.compare(left, right).levels == 0
        return {one.name: own for one, own in zip(self._records.comparisons, exact, strict=True) if len(one.dictionary)}


class NameItemiser(Itemiser):
    """For names alone. Each measure of resemblance is a term, and its reading stands for a level."""

    def __init__(self, records: Records, field: Tokens, model: NameModel) -> None:
        self._records, self._field, self._model = records, field, model
        self._sides = _level_names(side_comparisons(records, field))
        self._measures = [f"{field.plan.name}: {measure}" for measure in MEASURES]
        self.terms = dict.fromkeys(self._measures, _source(field.plan)) | {
            one.name: _source(other.plan) for other in records.fields if other is not field for one in other.comparisons
        }
        self.last_step = "rivals and namesakes" if records.linking else "equal words, namesakes and the cluster"
        self.scale = model.curve.slope, model.curve.intercept

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        model, levels = self._model, side_levels(self._records, self._field, left, right)
        found = self._field.resemble(*((right, left) if model.asking else (left, right)))
        sides = [side_bits([own], row[None]) for own, row in zip(model.side_weights, levels, strict=True)]
        columns = _terms(self._sides, levels, sides)
        for name, readings, worth in zip(self._measures, found.measures.T, WORTH, strict=True):
            columns[LEVEL + name] = pl.Series(readings.astype(np.float64).round(2)).cast(pl.String)
            columns[BITS + name] = readings * worth + 0.0
        weights = found.bits() + side_bits(model.side_weights, levels)
        step = "judged against decoys" if model.curve.calibrated else "judged by the built-in curve"
        columns[STEP + step] = model.curve.log_odds(weights) - weights
        if not self._records.linking:  # which keeps no trace of the unlikely pairs that it compared
            columns[PROPOSED] = pl.Series([None] * len(left), dtype=pl.Boolean)
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        for measure, worth in MEASURES.items():
            yield _level(f"{self._field.plan.name}, for each unit", measure, worth)
        for (name, names), weights in zip(self._sides.items(), self._model.side_weights, strict=True):
            yield from (_level(name, level, weight) for level, weight in zip(names, weights, strict=True))


class StatedItemiser(Itemiser):
    """For an explicit model."""

    def __init__(self, binding: Binding, weigher: Weigher, learned: Learned) -> None:
        self._binding, self._weigher, self._learned = binding, weigher, learned
        self.terms = {name: _source(ladder.values.subject.field) for name, ladder in binding.ladders.items()}
        self._prior = (log_odds_of if binding.explicit.pairwise else prior_bits)(learned.share)
        self.scale = 1.0, self._prior + learned.blocking_bits

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        names = {name: self._learned.terms[name].levels for name in self.terms}
        columns = _terms(names, *self._weigher.itemise(left, right))
        columns |= {PRIOR: np.full(len(left), self._prior), PROPOSED: self._binding.candidates.holds(left, right)}
        if self._learned.blocking_bits:
            scores = self._weigher.weigh(pack_pairs(left, right))
            columns[STEP + "passing the blocking rules"] = scores.support - scores.weights
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        for name, level, m, u in self._learned.levels().select("comparison", "level", "m", "u").rows():
            yield _level(name, level, float(np.log2(m / u)), m, u)


class RuleItemiser(Itemiser):
    """For match rules. Each condition is a term, which is met or not and weighs nothing."""

    def __init__(self, binding: Binding) -> None:
        self._ladders = binding.candidates.conditions()
        self.terms = {name: _source(ladder.values.subject.field) for name, ladder in self._ladders.items()}

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        return {
            LEVEL + name: _named(["met", "not met"], ladder.climb(left, right)[0])
            for name, ladder in self._ladders.items()
        }


class SimilarityItemiser(Itemiser):
    """For a deterministic method, in which each id is a record. Of several entity strings, the closest two count."""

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
            LEVEL + "entity string": _named(names, np.where(np.isnan(best), MISSING, best < self._threshold)),
            "similarity": pl.Series(best, nan_to_null=True),
            # A non-match that is alike enough was not let through by blocking. Of the rest there is no trace.
            PROPOSED: pl.Series(best < self._threshold).replace(True, None),
        }


def _source(field: FieldPlan) -> dict[str, Any]:
    return {"field": field.name, "columns": [[column.name for column in side] for side in field.columns]}


def _level_names(comparisons: Sequence[Comparison]) -> dict[str, list[str]]:
    return {one.name: [level.name for level in one.scale.levels] for one in comparisons}


def _named(names: Sequence[str], levels: Array) -> pl.Series:
    return pl.Series([None, *names], dtype=pl.String).gather(levels.astype(np.int64) + 1)


def _terms(names: Mapping[str, Sequence[str]], levels: Array, bits: Array | Sequence[Array]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for (name, own), reached, weights in zip(names.items(), levels, bits, strict=True):
        columns |= {LEVEL + name: _named(own, reached), BITS + name: weights}
    return columns


def _level(name: str, level: str, weight: float, m: float | None = None, u: float | None = None) -> dict[str, Any]:
    return {"comparison": name, "level": level, "m": m, "u": u, "weight": weight, "common": weight, "rare": weight}
