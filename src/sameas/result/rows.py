"""The order of the input's rows in a result, and the pairs of rows that a pair of groups stands for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import Bags, starts_of


def sort_ids(ids: Sequence[pl.Series]) -> tuple[pl.Series, Longs]:
    """Each table's ids in order, one table after the other, and where each of them was before."""
    orders = [_id_order(own) for own in ids]
    ordered = pl.concat([own.gather(order) for own, order in zip(ids, orders, strict=True)])
    return ordered, np.concatenate([orders[0], *(order + len(orders[0]) for order in orders[1:])])


def _id_order(ids: pl.Series) -> Longs:
    """Shorter ids first, so that numbers come in their usual order."""
    frame = pl.DataFrame({"length": ids.str.len_bytes(), "id": ids})
    return frame.select(pl.arg_sort_by("length", "id")).to_series().to_numpy().astype(np.int64)


def count_expanded(rows: Bags, left: Ints, right: Ints, large: Bools) -> Longs:
    """How many pairs of rows `expand` goes through for each pair of groups."""
    sizes = rows.sizes()
    height, width = sizes[left], sizes[right]
    return np.where(large, height + width - 1, height * width)


def expand(rows: Bags, left: Ints, right: Ints, large: Bools, once: Bools | bool = False) -> tuple[Longs, Ints, Ints]:
    """Every pair of rows of each pair of groups, with the position of that pair.

    Where `large`, only the pairs with the first row of either group, which are enough to hold a cluster together.
    Where `once`, only the two first rows.
    """
    counts = np.where(once, 1, count_expanded(rows, left, right, large))
    pair = np.repeat(np.arange(len(left)), counts)
    step, width = np.arange(len(pair)) - starts_of(counts)[pair], rows.sizes()[right][pair]
    down, across = np.divmod(step, width)
    star = large[pair] & (step >= width)
    down[star], across[star] = (step - width + 1)[star], 0
    keep = (left != right)[pair] | (down < across)
    pair, down, across = pair[keep], down[keep], across[keep]
    return pair, rows.items[rows.starts[left[pair]] + down], rows.items[rows.starts[right[pair]] + across]


def cluster_table(ids: pl.Series, lowest: Array) -> tuple[pl.DataFrame, Longs]:
    """`id` and `cluster_id`, given the first row of each row's cluster, and the sizes of the clusters."""
    sizes = np.bincount(lowest)
    return pl.DataFrame({"id": ids, "cluster_id": ids.gather(lowest)}), sizes[sizes > 0]
