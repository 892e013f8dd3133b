"""Everything that scoring needs, bound to one set of records."""

from collections.abc import Sequence
from dataclasses import dataclass

from sameas.model.em import Parameters
from sameas.model.frequencies import Frequencies


@dataclass(frozen=True)
class Fitted:
    frequencies: Sequence[Frequencies]  # for each comparison
    parameters: Parameters
    least_bounds: Sequence[int]  # for each number of conflicts, the bound below which a pair is not worth comparing
