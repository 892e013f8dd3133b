"""The reducer of a task on a cluster.

Tasks need not run at the same time, so one cannot wait for the others. A task that asks for a sum which is not yet
known ends there, with its share. `Cluster` adds up the shares of all the tasks, and runs them again.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike

from sameas.runtime.arrays import Array

_TOTALS: ContextVar[Mapping[str, Array] | None] = ContextVar("totals", default=None)


class UnknownTotalError(Exception):
    """Ends a task that needs a sum over all the tasks."""

    def __init__(self, name: str, share: Array) -> None:
        self.name, self.share = name, share


def across_tasks(name: str, share: ArrayLike) -> Array:
    """The sum of `share` over all the tasks. On the driver, which is no task, that is the share itself."""
    totals = _TOTALS.get()
    if totals is None:
        return np.asarray(share)
    if name not in totals:
        raise UnknownTotalError(name, np.asarray(share))
    return totals[name]


@contextmanager
def as_task(totals: Mapping[str, Array]) -> Iterator[None]:
    """Run the block, on this thread, as a task that knows these sums."""
    token = _TOTALS.set(totals)
    try:
        yield
    finally:
        _TOTALS.reset(token)
