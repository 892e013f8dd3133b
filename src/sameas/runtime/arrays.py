"""The types of array that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Chars = NDArray[np.uint32]  # Unicode code points
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Words = NDArray[np.uint64]
Singles = NDArray[np.float32]
Floats = NDArray[np.float64]
Array = NDArray[Any]


def positions_of(which: Array) -> Array:
    """Marks as positions, with which indexing is several times faster. Positions stay as they are."""
    return np.flatnonzero(which) if which.dtype == np.bool_ else which


def for_kernel(values: Array, dtype: DTypeLike) -> Array:
    """Writable and contiguous, since Numba would compile a kernel again for any other kind of array."""
    return np.require(values, dtype, ["C", "W"])
