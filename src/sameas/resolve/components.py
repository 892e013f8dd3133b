"""Connected components, for when a rough grouping is enough."""

import numpy as np

from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.kernel import kernel
from sameas.runtime.pairs import unpack_pairs


def components(count: int, pairs: Longs) -> Ints:
    """For each record, the lowest record that `pairs` connect it with."""
    labels = np.arange(count, dtype=np.int32)
    left, right = unpack_pairs(pairs)
    if right.max(initial=-1) >= count:
        raise ValueError(f"Expected pairs among {count} records.")
    _join(left, right, labels)
    return labels


@kernel
def _join(left: Ints, right: Ints, labels: Ints) -> None:
    """Union-find with path halving. A record only ever points to a lower one, so one sweep up leads all to a root."""
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        while a != b:
            a, b = max(a, b), min(a, b)
            above = labels[a]
            labels[a] = b if above == a else labels[above]
            a = labels[a]
    for record in range(len(labels)):
        labels[record] = labels[labels[record]]
