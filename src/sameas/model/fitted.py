"""Everything that scoring needs, bound to one set of records."""

from collections.abc import Sequence
from dataclasses import dataclass

from sameas.model.em import Parameters
from sameas.model.frequencies import Frequencies


@dataclass(frozen=True)
class Fitted:
    frequencies: Sequence[Frequencies]  # for each comparison
    parameters: Parameters
    least_promise: int  # candidates whose bound passes the search's threshold by less are not worth comparing
