"""The types of array that kernels take, and quick ways through large ones."""

import mmap
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sameas.runtime.threads import in_batches

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Chars = NDArray[np.uint32]  # Unicode code points
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
ULongs = NDArray[np.uint64]
Singles = NDArray[np.float32]
Floats = NDArray[np.float64]
Array = NDArray[Any]

IN_CACHE = 1 << 16  # entries of a batch: half a megabyte of floats, so that a few such arrays fit the cache

WORTH_MAPPING = 1 << 22  # bytes; fewer are cleared in about the time that their first page faults take


def lazy_zeros(count: int, dtype: DTypeLike) -> Array:
    """Zeros whose pages cost nothing until they are written. Those of `np.zeros` do once the heap is being reused."""
    size = count * np.dtype(dtype).itemsize
    if size < WORTH_MAPPING:
        return np.zeros(count, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)


def as_positions(which: Array) -> Array:
    """Marks as positions, with which indexing is several times faster. Positions stay as they are."""
    return np.flatnonzero(which) if which.dtype == np.bool_ else which


def for_kernel(values: Array, dtype: DTypeLike) -> Array:
    """The values as a writable, contiguous array. Numba would compile a kernel again for any other kind."""
    return np.require(values, dtype, ["C", "W"])


def elementwise(function: Callable[..., Array], *arrays: Array) -> Array:
    """`function(*arrays)`, where each entry of the outcome depends on the same entry of each array alone.

    In batches it uses every thread, and what lies between its steps stays in the cache and takes no new memory.
    """
    outcome = np.empty(len(arrays[0]), function(*(array[:0] for array in arrays)).dtype)

    def fill(batch: slice) -> None:
        outcome[batch] = function(*(array[batch] for array in arrays))

    in_batches(fill, len(outcome), IN_CACHE)
    return outcome
