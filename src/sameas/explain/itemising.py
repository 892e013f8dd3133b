"""The weight of pairs taken apart, for the inferred model and for names alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.explain.columns import BITS, LEVEL, LOOK_ALIKE, LOOK_ALIKES, STEP, terms_of
from sameas.fields.field import Compared, Comparison
from sameas.fields.plan import FieldPlan
from sameas.fields.records import Records
from sameas.fields.tokens.resemblance import MEASURES
from sameas.fields.tokens.tokens import Tokens
from sameas.model.classes import MATCH
from sameas.model.em import Parameters
from sameas.model.fitted import NameParameters
from sameas.model.saved import Model
from sameas.model.side_evidence import side_bits, side_comparisons, side_levels
from sameas.model.weights import ALONE, Rarities, gather_evidence
from sameas.resolve.resolution import prior_bits
from sameas.runtime.arrays import Array, Bools, Floats, Ints
from sameas.runtime.codes import MISSING
from sameas.scoring.scorer import Scorer

PRIOR = STEP + "prior odds of a match"
PROPOSED = "proposed"  # a column of those who can tell whether a pair that was not kept had been compared
TYPICAL_OF = 2000  # records over whose values a level's u is averaged


class Itemiser(ABC):
    """Takes the weights of pairs apart into terms, for explanations, the report and the review. Each method has one."""

    terms: dict[str, dict[str, Any]]  # for each term, its `field` and that field's `columns` in each table
    last_step = "rivals and the cluster"  # all that lies between a pair's odds by itself and its probability
    scale: tuple[float, float] | None = None  # the slope and intercept from a weight to such odds, look-alikes aside
    history: Sequence[float] = ()  # of EM

    @abstractmethod
    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        """The reasons for these pairs of records, as columns of a `ReviewSet`'s pairs."""

    def traits(self, left: Ints, right: Ints) -> pl.DataFrame:
        """The levels, bits and steps of these pairs of records, from which labels teach."""
        return terms_of(pl.DataFrame(self.columns(left, right)))

    def weights(self, left: Ints, right: Ints) -> Floats:
        """The sum of each pair's terms. Polars would add them in an order that changes from run to run."""
        terms = self.traits(left, right).select(pl.selectors.starts_with(BITS)).fill_null(0)
        return sum((term.to_numpy() for term in terms), np.zeros(len(left)))

    def allow_for_lesson(self, model: Model | None) -> None:
        if model and model.has_lesson:
            self.last_step = f"like pairs' labels, {self.last_step}"

    def levels(self) -> Iterator[dict[str, Any]]:
        """For each `comparison` and `level`: `m`, `u`, and the `weight` of a typical, a `common` and a `rare` value."""
        yield from ()

    def shared_keys(self, left: Ints, right: Ints) -> dict[str, Bools]:
        """For each value that a search with no stated rules groups by, the pairs that share it."""
        return {}


class FieldItemiser(Itemiser):
    """The itemiser of the inferred model. Each comparison is a term."""

    def __init__(self, records: Records, rarities: Rarities, parameters: Parameters) -> None:
        self._records, self._rarities, self._parameters = records, rarities, parameters
        self.terms = {one.name: term_source(field.plan) for field in records.fields for one in field.comparisons}
        self._prior = prior_bits(float(parameters.shares[MATCH]))
        self.scale, self.history = (1.0, self._prior), parameters.history

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        parameters, compared = self._parameters, self._records.compare(left, right)
        evidence = gather_evidence(self._rarities, compared, left, right)
        columns = term_columns(_level_names(self._records.comparisons), compared.levels, parameters.itemise(evidence))
        columns[PRIOR] = np.full(len(left), self._prior)
        if kinds := parameters.classes.names[MATCH + 1 :]:
            weights, support = Scorer(self._records, self._rarities, parameters).weigh(compared, left, right)
            columns[STEP + LOOK_ALIKES] = support - weights
            odds = parameters.odds(parameters.weigh(evidence))
            chances = (odds / (1 + odds.sum(0)))[MATCH + 1 :].astype(np.float32)
            columns |= {LOOK_ALIKE + kind: own for kind, own in zip(kinds, chances, strict=True)}
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        """The m, u and weights of each level.

        u belongs to the value, so each level is weighed for the values of some records, whatever their parents.
        """
        comparisons = self._records.comparisons
        some = np.arange(0, len(self._records), 1 + len(self._records) // TYPICAL_OF, dtype=np.int32)
        values = np.array([0 * some if one.variety == 1 else one.values[some] for one in comparisons], np.int32)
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
                yield level_row(name, level_name, float(np.log2(m / u)), m, u) | {
                    "common": own.min(),
                    "rare": own.max(),
                }

    def shared_keys(self, left: Ints, right: Ints) -> dict[str, Bools]:
        exact = self._records.compare(left, right).levels == 0
        return {one.name: own for one, own in zip(self._records.comparisons, exact, strict=True) if len(one.dictionary)}


class NameItemiser(Itemiser):
    """The itemiser of names alone. Each measure of resemblance is a term, and its reading stands for a level."""

    def __init__(self, records: Records, field: Tokens, model: NameParameters) -> None:
        self._records, self._field, self._model = records, field, model
        self._sides = _level_names(side_comparisons(records, field))
        self._measures = [f"{field.plan.name}: {measure}" for measure in MEASURES]
        self.terms = dict.fromkeys(self._measures, term_source(field.plan)) | {
            one.name: term_source(other.plan)
            for other in records.fields
            if other is not field
            for one in other.comparisons
        }
        self.last_step = "rivals and namesakes" if records.linking else "equal words, namesakes and the cluster"
        self.scale = model.curve.slope, model.curve.intercept

    def columns(self, left: Ints, right: Ints) -> dict[str, Any]:
        model, levels = self._model, side_levels(self._records, self._field, left, right)
        found = self._field.resemble(*((right, left) if model.asking else (left, right)))
        sides = [side_bits([own], row[None]) for own, row in zip(model.side_weights, levels, strict=True)]
        columns = term_columns(self._sides, levels, sides)
        for name, readings, worth in zip(self._measures, found.measures.T, model.worths(), strict=True):
            columns[LEVEL + name] = pl.Series(readings.astype(np.float64).round(2)).cast(pl.String)
            columns[BITS + name] = readings * worth + 0.0
        weights = model.weights(found.bits(), found.measures, levels)
        step = "judged against decoys" if model.curve.calibrated else "judged by the built-in curve"
        columns[STEP + step] = model.curve.log_odds(weights) - weights
        if not self._records.linking:  # which keeps no trace of the unlikely pairs that it compared
            columns[PROPOSED] = pl.Series([None] * len(left), dtype=pl.Boolean)
        return columns

    def levels(self) -> Iterator[dict[str, Any]]:
        for measure, worth in zip(MEASURES, self._model.worths().tolist(), strict=True):
            yield level_row(f"{self._field.plan.name}, for each unit", measure, worth)
        for (name, names), weights in zip(self._sides.items(), self._model.side_weights, strict=True):
            yield from (level_row(name, level, weight) for level, weight in zip(names, weights, strict=True))


def term_source(field: FieldPlan) -> dict[str, Any]:
    return {"field": field.name, "columns": [[column.name for column in side] for side in field.columns]}


def _level_names(comparisons: Sequence[Comparison]) -> dict[str, list[str]]:
    return {one.name: [level.name for level in one.scale.levels] for one in comparisons}


def named_levels(names: Sequence[str], levels: Array) -> pl.Series:
    return pl.Series([None, *names], dtype=pl.String)[pl.Series((levels + 1).astype(np.uint32))]


def term_columns(names: Mapping[str, Sequence[str]], levels: Array, bits: Array | Sequence[Array]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for (name, own), reached, weights in zip(names.items(), levels, bits, strict=True):
        columns |= {LEVEL + name: named_levels(own, reached), BITS + name: weights}
    return columns


def level_row(name: str, level: str, weight: float, m: float | None = None, u: float | None = None) -> dict[str, Any]:
    return {"comparison": name, "level": level, "m": m, "u": u, "weight": weight, "common": weight, "rare": weight}
