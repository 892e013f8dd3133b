"""Run a kernel over slices of its work on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import cast

lazy import numpy as np
lazy import polars as pl

BATCH = 1 << 15  # long enough to hide the cost of a call, short enough to share the work out evenly
_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)
_FIRST_USE = Lock()


def thread_count() -> int:
    """The number asked for, or else the cores that this process may use."""
    return _THREADS.get() or os.process_cpu_count() or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Set the number of threads for the work inside the block. None means every core."""
    token = _THREADS.set(count)
    try:
        yield
    finally:
        _THREADS.reset(token)


def _pool(threads: int) -> ThreadPoolExecutor:
    """Threads for our work. Work that is shared out further from one of them keeps to the same number."""
    with _FIRST_USE:
        # Polars holds a proxy for NumPy until it first needs it, and two threads that get there together crash it.
        pl.Series(np.empty(0))
    return ThreadPoolExecutor(threads, initializer=_THREADS.set, initargs=(thread_count(),))


@contextmanager
def meanwhile[Outcome](work: Callable[[], Outcome]) -> Iterator[Future[Outcome]]:
    """Start `work` beside the block, which ends only when both have. With one thread, the block waits its turn."""
    with _pool(1) as pool:
        future = pool.submit(work)
        wait([future] if thread_count() == 1 else [])
        yield future


def each[Item, Outcome](work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`work` applied to every item, in the items' order whatever the number of threads."""
    tasks = list(items)
    if len(tasks) < 2 or thread_count() == 1:
        return [work(task) for task in tasks]
    pool = _pool(thread_count())
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def each_longest_first[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], costs: Sequence[float]
) -> list[Outcome]:
    """`work` applied to a few unequal tasks. The longest start first, so that no thread is left with one at the end."""
    order = sorted(range(len(items)), key=lambda position: -costs[position])
    outcomes = dict(zip(order, each(lambda position: work(items[position]), order), strict=True))
    return [outcomes[position] for position in range(len(items))]


def both[Item, Outcome](first: Callable[[], Item], second: Callable[[], Outcome]) -> tuple[Item, Outcome]:
    """The results of two pieces of work, which run side by side."""
    one, other = each(lambda work: work(), (first, second))
    return cast(Item, one), cast(Outcome, other)


def each_as_read[Item, Outcome](work: Callable[[Item], Outcome], items: Iterable[Item], most: int) -> Iterator[Outcome]:
    """`work` applied to items that do not all fit in memory. One is read ahead of at most `most` that are under way."""
    threads, pending = min(thread_count(), most), deque[Future[Outcome]]()
    pool = _pool(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def in_batches[Outcome](work: Callable[[slice], Outcome], length: int, batch: int = BATCH) -> list[Outcome]:
    """`work` applied to consecutive slices of `range(length)`. The slices do not depend on the number of threads."""
    return each(work, (slice(start, min(start + batch, length)) for start in range(0, length, batch)))
