"""Sums over all of the data, in code that may hold only a part of it.

On one machine the part is the whole. On a cluster, a task that asks for a sum which is not yet known ends there. The
shares of all the tasks are added up, and the tasks run again. So every task must ask for the same sums in one order.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike

from sameas.runtime.arrays import Array

_TOTALS: ContextVar[Mapping[str, Array] | None] = ContextVar("totals", default=None)


class UnknownTotalError(Exception):
    def __init__(self, name: str, share: Array) -> None:
        self.name, self.share = name, share


def total(name: str, share: ArrayLike) -> Array:
    """The sum of `share` over all the parts. `name` tells it from the other sums of the job."""
    totals = _TOTALS.get()
    if totals is None:
        return np.asarray(share)
    if name not in totals:
        raise UnknownTotalError(name, np.asarray(share))
    return totals[name]


@contextmanager
def as_part(totals: Mapping[str, Array] | None) -> Iterator[None]:
    """The work inside the block, on this thread, holds a part and knows these sums. With None it holds the whole."""
    token = _TOTALS.set(totals)
    try:
        yield
    finally:
        _TOTALS.reset(token)
