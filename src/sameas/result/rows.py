"""The order of the input's rows in a result, and the pairs of rows that a pair of groups stands for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import Bags, starts_of
from sameas.runtime.codes import run_starts


def sort_ids(ids: Sequence[pl.Series]) -> tuple[pl.Series, Longs]:
    """Each table's ids in order, one table after the other, and where each of them was before."""
    ordered, orders = zip(*map(_in_order, ids), strict=True)
    return pl.concat(ordered), np.concatenate([orders[0], *(order + len(orders[0]) for order in orders[1:])])


def _in_order(ids: pl.Series) -> tuple[pl.Series, Longs]:
    """Shorter ids first, so that numbers come in their usual order."""
    lengths = ids.str.len_bytes()
    if lengths.is_sorted() and ((ids[1:] > ids[:-1]) | (lengths[1:] > lengths[:-1])).all():
        return ids, np.arange(len(ids))
    order = pl.DataFrame({"length": lengths, "id": ids}).select(pl.arg_sort_by("length", "id")).to_series()
    return ids.gather(order), order.to_numpy().astype(np.int64)


def count_expanded(rows: Bags, left: Ints, right: Ints, large: Bools) -> Longs:
    """How many pairs of rows `expand` goes through for each pair of groups."""
    return _count(rows.sizes().take(left), rows.sizes().take(right), large)


def _count(height: Longs, width: Longs, large: Bools) -> Longs:
    return np.where(large, height + width - 1, height * width)


def expand(
    rows: Bags, left: Ints, right: Ints, large: Bools, spared: tuple[Bools, Bools] | None = None
) -> tuple[Ints, Ints, Ints]:
    """Every pair of rows of each pair of groups, with the position of that pair.

    Where `large`, only the pairs with the first row of either group, which are enough to hold a cluster together.
    Where the left or the right group is `spared`, its first row stands for all of them.
    """
    height, width = rows.sizes().take(left), rows.sizes().take(right)
    if spared is not None:
        height[spared[0]], width[spared[1]] = 1, 1
    steps = Bags(starts_of(_count(height, width, large)), np.empty(0, np.int32))  # only their sizes matter
    pair = steps.owners()
    a, b = rows.starts.take(left).take(pair), rows.starts.take(right).take(pair)
    later = np.flatnonzero(~run_starts(pair))  # most groups have one row
    step, across = later - steps.starts[pair[later]], width[pair[later]]
    star = large[pair[later]] & (step >= across)
    a[later] += np.where(star, step - across + 1, step // across)
    b[later] += np.where(star, 0, step % across)
    kept = np.flatnonzero((left != right).take(pair) | (a < b))
    return pair[kept], rows.items[a[kept]], rows.items[b[kept]]


def cluster_table(ids: pl.Series, lowest: Array) -> tuple[pl.DataFrame, Longs]:
    """`id` and `cluster_id`, given the first row of each row's cluster, and the sizes of the clusters."""
    sizes = np.bincount(lowest)
    return pl.DataFrame({"id": ids, "cluster_id": ids.gather(lowest)}), sizes[sizes > 0]
