"""What the C library does with freed memory. Only glibc needs telling, so elsewhere these do nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """With a heap for each thread, what one frees is of no use to the others. This holds for the whole process."""
    _call("mallopt", _M_ARENA_MAX, 1)


def release_memory() -> None:
    """Give back to the system what NumPy has freed. Polars has a heap of its own, and could not use it otherwise."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
