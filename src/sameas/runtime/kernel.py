"""The decorators that make a Python function a compiled kernel.

Kernels release the GIL and allocate nothing: the caller passes in every buffer. That lets them run without Numba's
reference counting, whose atomic updates on each slice and call would cost more than a short string comparison.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk if there is anywhere to write it."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the installation nor the home folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It is stored as part of each of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A step that is copied into its callers, for when a call would cost more than the work."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def _popcount(_typing_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of set bits in a 64-bit word, as one machine instruction. For kernels only."""
