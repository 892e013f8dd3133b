"""Everything that scoring needs, bound to one set of records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.fields.tokens.resemblance import MEASURES
from sameas.model.decoys import Curve
from sameas.model.em import Parameters
from sameas.model.frequencies import Frequencies
from sameas.model.side_evidence import side_bits
from sameas.runtime.arrays import Array, Floats, Singles


@dataclass(frozen=True)
class Fitted:
    frequencies: Sequence[Frequencies]  # for each comparison
    parameters: Parameters
    least_bounds: Sequence[int]  # for each number of conflicts, the estimate below which a pair is not worth comparing
    lost: float  # the share of matches that the search and those bounds are thought to lose


@dataclass(frozen=True)
class NameParameters:
    """What is learned when a name is all that can identify a record."""

    asking: int  # the table whose records each look for one partner in the other
    side_weights: Sequence[Sequence[float]]  # bits for each level of each other comparison
    curve: Curve
    corrections: Sequence[float] = ()  # that rivals taught, to the built-in worth of each measure of resemblance
    one_to_one: bool = False  # they showed that neither table has duplicates
    moved: float = 1.0  # in a deduplication, the highest probability of a pair in different places
    surest: float = 1.0  # and of any pair; models of format 1 have no such limit

    def worths(self) -> Floats:
        """The bits for one unit of each measure."""
        worths: Floats = np.add(list(MEASURES.values()), self.corrections or 0.0)
        return worths

    def weights(self, bits: Floats, measures: Singles, levels: Array) -> Floats:
        """Of pairs with these built-in `bits` for their `measures`, and a row of `levels` for each side comparison."""
        learned = (measures * self.corrections).sum(1) if self.corrections else 0.0
        return bits + learned + side_bits(self.side_weights, levels)

    def warnings(self) -> list[str]:
        if not self.curve.calibrated:
            return [
                "A name is all that identifies these records, and there are no decoys to judge it against, so the "
                "probabilities are not calibrated on this data. Names that differ in any word are left for review."
            ]
        if not self.curve.overlap:
            return [
                "The names are no more like those of the other table than that table's are like each other, so the "
                "tables seem not to overlap. Only names with the same words are listed."
            ]
        return []
