"""Vectors that store only the coordinates that they have."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Floats, Ints, Longs, ULongs
from sameas.runtime.ragged import Ragged


class Vectors(NamedTuple):
    """Vector `i` has `values[starts[i]:starts[i + 1]]` on the same slice of `axes`, which ascends, and 0 elsewhere."""

    starts: Longs
    axes: Ints
    values: Floats
    slots: ULongs  # for each axis in use, its place in a vector of full length

    def bags(self) -> Ragged:
        return Ragged(self.starts, self.axes)

    def size_in_bytes(self) -> int:
        return sum(part.nbytes for part in self)


def dense_vectors(rows: Floats) -> Vectors:
    count, length = rows.shape
    axes = np.tile(np.arange(length, dtype=np.int32), count)
    return Vectors(
        np.arange(count + 1, dtype=np.int64) * length, axes, rows.ravel(), np.arange(length, dtype=np.uint64)
    )
