"""The decorators that make a Python function a compiled kernel.

Kernels release the GIL and allocate nothing: the caller passes in every buffer. That lets them run without Numba's
reference counting, whose atomic updates on each slice and call would cost more than a short string comparison.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic

from sameas.runtime.cache import KernelCache

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk if there is anywhere to write it."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the installation nor the home folder is writable
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is stored as part of each of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that is copied into its callers, for when a call would cost more than the work."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def pasted[Function: Callable[..., Any]](function: Function) -> Function:
    """Code that is copied into its callers before it is compiled.

    Numba optimises all the steps below a step again with it, so each level of calls that is saved shortens the first
    run. This is also the only kind that may return a slice.
    """
    return cast(Function, numba.njit(inline="always")(function))


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and str(started.data["dispatcher"].py_func.__module__).startswith("sameas."):
            self.said = True
            print("Compiling the kernels for this machine. Later runs will reuse them.", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def _popcount(_typing_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of set bits in a 64-bit word, as one machine instruction. For kernels only."""


def _prefetch(_typing_context: Any, array_type: Any, index_type: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array_type)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading_data = [cgutils.int32_t(0), cgutils.int32_t(3), cgutils.int32_t(1)]
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *for_reading_data]
        )
        return context.get_dummy_value()

    return numba.void(array_type, index_type), generate


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
"""Start fetching an element of a contiguous array, counted as if it were flat. Any index is safe. For kernels only."""
