"""Connected components, for when a rough grouping is enough."""

import numpy as np

from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.pairs import unpack_pairs


def components(count: int, pairs: Longs) -> Ints:
    """For each record, the lowest record that `pairs` connect it with."""
    labels = np.arange(count, dtype=np.int32)
    left, right = unpack_pairs(pairs)
    while len(left):
        np.minimum.at(labels, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        left, right = labels[left], labels[right]
        left, right = left[left != right], right[left != right]
    return labels
