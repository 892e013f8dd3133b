"""What tasks send each other: few, large, packed values, so that Spark handles next to no rows."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

DRIVER = -1
SCHEMA = "part int, name string, content binary"
_SIZE_BYTES = 8

Packed = tuple[str, bytes]


class Parcel(NamedTuple):
    part: int  # that it goes to, or DRIVER
    name: str
    content: Any

    def as_batch(self) -> pa.RecordBatch:
        plain = pickle.dumps(self.content, pickle.HIGHEST_PROTOCOL)
        packed = len(plain).to_bytes(_SIZE_BYTES) + pa.compress(plain, "lz4", asbytes=True)
        columns = pa.array([self.part], pa.int32()), pa.array([self.name]), pa.array([packed], pa.binary())
        return pa.RecordBatch.from_arrays(list(columns), ["part", "name", "content"])


class Inbox:
    """The parcels of one part, in no particular order. Each is unpacked when it is asked for."""

    def __init__(self, part: int, parcels: Iterable[Packed]) -> None:
        self.part = part
        self._packed: dict[str, list[bytes]] = defaultdict(list)
        for name, content in parcels:
            self._packed[name].append(content)

    def __getitem__(self, name: str) -> list[Any]:
        return [
            pickle.loads(pa.decompress(memoryview(one)[_SIZE_BYTES:], int.from_bytes(one[:_SIZE_BYTES]), "lz4"))
            for one in self._packed[name]
        ]

    def digest(self, name: str) -> str:
        return "".join(sorted(hashlib.sha256(one).hexdigest() for one in self._packed[name]))


def inboxes(batches: Iterable[pa.RecordBatch], for_all: list[Packed]) -> Iterator[Inbox]:
    parts: dict[int, list[Packed]] = defaultdict(list)
    for batch in batches:
        for part, name, content in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            parts[part].append((name, content))
    for part in sorted(parts):
        yield Inbox(part, parts.pop(part) + for_all)
