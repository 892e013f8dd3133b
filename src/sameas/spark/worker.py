"""The way into a task on an executor. Nothing here loads Polars or Numba before their settings are made."""

import gc
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from sameas.errors import InputError
from sameas.runtime.arrays import Array
from sameas.runtime.parts import UnknownTotalError, as_part
from sameas.runtime.threads import using_threads
from sameas.spark.memory import own_folder
from sameas.spark.parcels import DRIVER, Parcel

REFUSAL, SHARE = "refusal", "share"


def serve(pickled: bytes, totals: Mapping[str, Array], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Run a pickled task, which makes jobs of the batches. A job gives parcels.

    Bad input goes to the driver as a parcel too, since Spark would retry a task that failed and bury its message.
    """
    _set_up()
    with using_threads(1), as_part(totals):
        for job in pickle.loads(pickled)(batches):
            try:
                yield from (parcel.as_batch() for parcel in job)
            except InputError as error:
                yield Parcel(DRIVER, REFUSAL, str(error)).as_batch()
            except UnknownTotalError as unknown:
                yield Parcel(DRIVER, SHARE, (unknown.name, unknown.share)).as_batch()
    gc.collect()
    gc.freeze()  # Spark collects after each task, which would visit every object that Numba made


@cache
def _set_up() -> None:
    context = TaskContext.get()
    os.environ.setdefault("POLARS_MAX_THREADS", str(context.cpus() if context else 1))
    own = own_folder("kernels")
    if not os.access(Path(__file__).parent.parent / "runtime", os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(own))
    if sys.platform != "win32":
        _compile_in_turns(own / "lock")


def _compile_in_turns(lock: Path) -> None:
    """While one worker of an executor compiles a kernel the others wait, and then find it on disk."""
    import fcntl

    from numba.core import event

    class Turns(event.Listener):  # type: ignore[misc]
        handle, depth = os.open(lock, os.O_CREAT | os.O_RDWR, 0o600), 0

        def on_start(self, started: Any) -> None:
            fcntl.flock(self.handle, fcntl.LOCK_EX)
            self.depth += 1

        def on_end(self, ended: Any) -> None:
            self.depth -= 1
            if not self.depth:
                fcntl.flock(self.handle, fcntl.LOCK_UN)

    event.register("numba:compiler_lock", Turns())
