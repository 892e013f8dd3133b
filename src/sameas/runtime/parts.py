"""Sums over all of the data, in code that may hold only a part of it. Such code is passed a `Reducer`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sameas.runtime.arrays import Array

type Reducer = Callable[[str, ArrayLike], Array]
"""Takes this part's share of a sum, and gives the sum over all the parts. The name tells it from the job's other sums.

Every part must ask for the same sums in the same order.
"""


def only_part(name: str, share: ArrayLike) -> Array:
    """The reducer of code that holds all the data."""
    return np.asarray(share)
