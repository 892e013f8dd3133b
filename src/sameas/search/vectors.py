"""Vectors that store only the coordinates that they have."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Floats, Ints, Longs, Words
from sameas.runtime.bags import Bags
from sameas.runtime.kernel import inlined


class Vectors(NamedTuple):
    """Vector `i` has `values[starts[i]:starts[i + 1]]` on the same slice of `axes`, which ascends, and 0 elsewhere."""

    starts: Longs
    axes: Ints
    values: Floats
    slots: Words  # for each axis in use, its place in a vector of full length

    def bags(self) -> Bags:
        return Bags(self.starts, self.axes)

    def size_in_bytes(self) -> int:
        return sum(part.nbytes for part in self)


def dense_vectors(rows: Floats) -> Vectors:
    count, length = rows.shape
    axes = np.tile(np.arange(length, dtype=np.int32), count)
    return Vectors(
        np.arange(count + 1, dtype=np.int64) * length, axes, rows.ravel(), np.arange(length, dtype=np.uint64)
    )


@inlined
def within(vectors: Vectors, a: int, b: int, squared_distance: float) -> bool:
    """Whether two vectors are at most so far apart. It stops at the first coordinate that settles it."""
    i, i_end, j, j_end = vectors.starts[a], vectors.starts[a + 1], vectors.starts[b], vectors.starts[b + 1]
    total = 0.0
    while i < i_end or j < j_end:
        in_a = j == j_end or (i < i_end and vectors.axes[i] <= vectors.axes[j])
        in_b = i == i_end or (j < j_end and vectors.axes[j] <= vectors.axes[i])
        gap = (vectors.values[i] if in_a else 0.0) - (vectors.values[j] if in_b else 0.0)
        total += gap * gap
        if total > squared_distance:
            return False
        i += in_a
        j += in_b
    return True
