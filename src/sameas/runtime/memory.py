"""What the C library does with freed memory. Only glibc needs telling, so elsewhere these do nothing."""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # options of mallopt
_KEPT_BYTES = 1 << 30  # free memory that the heap keeps: about what a job of a million rows takes


def share_one_heap() -> None:
    """Let any thread of the process use again what another has freed, without the system clearing it in between."""
    _call("mallopt", _M_ARENA_MAX, 1)
    _call("mallopt", _M_MMAP_MAX, 0)
    _call("mallopt", _M_TRIM_THRESHOLD, _KEPT_BYTES)


def release_memory() -> None:
    """Give back to the system what NumPy has freed. Polars has a heap of its own, and could not use it otherwise."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
