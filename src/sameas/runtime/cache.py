"""Compiled kernels on disk."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

from sameas.version import __version__


class KernelCache(FunctionCache):  # type: ignore[misc]
    """A store of compiled kernels on disk. It is Numba's cache, but for three things.

    Numba watches only a kernel's own file, so after an upgrade it could run old code for the steps that the kernel
    calls. Before loading, it imports all of its compiler, which takes longer than a small job. And a full disk should
    cost the next run a compilation, not fail this one.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self._impl.filename_base}-{_stamp()}", _stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


@cache
def _stamp() -> str:
    """A hash of the version and of every module that compiled code can come from."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256(__version__.encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.parent.name == "runtime" or b"runtime.kernel" in source or b"import numba" in source:
            digest.update(source)
    return digest.hexdigest()[:12]
