"""The way into a task on an executor. Nothing here loads Polars or Numba before their settings are made."""

import gc
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
lazy import fcntl

import pyarrow as pa
from pyspark import TaskContext
lazy from numba.core import event

from sameas.errors import InputError
from sameas.runtime.arrays import Array
from sameas.runtime.memory import share_one_heap
from sameas.runtime.threads import using_threads
from sameas.spark.memory import own_folder
from sameas.spark.messages import DRIVER, DRIVER_KEY, Inbox, Message, part_of
from sameas.spark.totals import UnknownTotalError, as_task

REFUSAL, SHARE = "refusal", "share"
_TABLE_BATCH = 1 << 16  # rows

Job = Callable[[], Iterable[Message]]
Reading = Callable[[Iterator[pa.RecordBatch]], Iterable[Job]]


def serve_rows(reading: bytes, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A task that turns the rows of a DataFrame into messages, by a pickled `Reading`.

    Every task reads all its input before it writes: a socket that is full in both directions can stall for good.
    """
    _set_up()
    with TemporaryFile(dir=own_folder("reading")) as spool:
        sizes = [(key, spool.write(packed)) for key, packed in _do(pickle.loads(reading)(batches), {})]
        spool.seek(0)
        for key, size in sizes:
            columns = [pa.array([key], pa.int64()), pa.array([spool.read(size)], pa.binary())]
            yield pa.record_batch(columns, ["key", "packed"])


def serve_parts(
    step: bytes, totals: Mapping[str, Array], shuffled: bool, task: int, messages: Iterator[bytes]
) -> Iterator[tuple[int, bytes]]:
    """A task that runs a step. `step` is the pickled work for each part, and the broadcast messages that all get."""
    _set_up()
    work, for_all = pickle.loads(step)
    parts: dict[int, list[bytes]] = defaultdict(list, {task: []} if shuffled else {})
    for packed in messages:
        parts[task if shuffled and part_of(packed) != DRIVER else part_of(packed)].append(packed)
    yield from ((DRIVER_KEY, packed) for packed in parts.pop(DRIVER, ()))
    further = for_all.value if for_all else []
    yield from _do((partial(work, Inbox(part, parts.pop(part) + further)) for part in sorted(parts)), totals)


def serve_table(name: str, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A task that turns messages of Polars frames into the rows of a DataFrame."""
    _set_up_libraries()
    for frame in Inbox(0, (packed for batch in batches for packed in batch.column(0).to_pylist())).take(name):
        table = frame.to_arrow()
        texts = (pa.large_string(), pa.string_view())
        plain = pa.schema(own.with_type(pa.string()) if own.type in texts else own for own in table.schema)
        yield from table.cast(plain).to_batches(_TABLE_BATCH)


def _do(jobs: Iterable[Job], totals: Mapping[str, Array]) -> Iterator[tuple[int, bytes]]:
    """Bad input goes to the driver as a message too, since Spark would retry a failed task and bury its error."""
    with using_threads(1), as_task(totals):
        for job in jobs:
            try:
                yield from map(Message.pack, job())
            except InputError as error:
                yield Message(DRIVER, REFUSAL, str(error)).pack()
            except UnknownTotalError as unknown:
                yield Message(DRIVER, SHARE, (unknown.name, unknown.share)).pack()
    gc.collect()
    gc.freeze()  # Spark collects after each task, which would visit every object that Numba made


@cache
def _set_up() -> None:
    _set_up_libraries()
    own = own_folder("kernels")
    if not os.access(Path(__file__).parent.parent / "runtime", os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(own))
    if sys.platform != "win32":
        _compile_in_turns(own / "lock")


def _set_up_libraries() -> None:
    """A task has its own cores only."""
    context = TaskContext.get()
    os.environ.setdefault("POLARS_MAX_THREADS", str(context.cpus() if context else 1))
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:10000")  # the allocator of Polars
    share_one_heap()
    pa.set_memory_pool(pa.system_memory_pool())


def _compile_in_turns(lock: Path) -> None:
    """While one worker of an executor compiles a kernel the others wait, and then find it on disk."""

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
