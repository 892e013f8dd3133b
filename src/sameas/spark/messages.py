"""What tasks send each other: few, large, packed values, so that Spark handles next to no rows."""

import hashlib
import pickle
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

DRIVER = -1
PART_BITS = 32  # of a key; above them is a hash of the route
DRIVER_KEY = -1 << PART_BITS  # its part is 0. No key fits 32 bits, or Py4J would not pass it as a Long
_HEADER = struct.Struct("<i8s")  # the part, and a hash of the name
_SIZE_BYTES = 8


class Message(NamedTuple):
    """A named value that a task sends to a part or to the driver."""

    part: int  # that it goes to, or DRIVER
    name: str  # "route/name" is picked out by its route and delivered by its name. A plain name is its own route
    content: Any

    def pack(self) -> tuple[int, bytes]:
        """The key by which Spark picks it out and sends it, and the bytes."""
        route, _, name = self.name.partition("/") if self.part != DRIVER else ("", "", self.name)
        key = DRIVER_KEY if self.part == DRIVER else first_key(route) + self.part
        return key, pack(self.content, _HEADER.pack(self.part, _label(name or route)))


class Inbox:
    """The messages of one part, in no particular order. Each is unpacked when it is asked for."""

    def __init__(self, part: int, messages: Iterable[bytes]) -> None:
        self.part = part
        self._packed: dict[bytes, list[bytes]] = defaultdict(list)
        for packed in messages:
            self._packed[_HEADER.unpack_from(packed)[1]].append(packed)

    def __getitem__(self, name: str) -> list[Any]:
        return list(map(_content, self._packed[_label(name)]))

    def take(self, name: str) -> Iterator[Any]:
        """One at a time, and for the last time: their memory is freed."""
        messages = self._packed.pop(_label(name), [])
        while messages:
            yield _content(messages.pop())

    def digest(self, name: str) -> str:
        return "".join(sorted(hashlib.sha256(one).hexdigest() for one in self._packed[_label(name)]))


def pack(value: Any, header: bytes = b"") -> bytes:
    plain = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return b"".join([header, len(plain).to_bytes(_SIZE_BYTES), pa.compress(plain, "lz4")])


def unpack(packed: bytes | memoryview) -> Any:
    return pickle.loads(pa.decompress(memoryview(packed)[_SIZE_BYTES:], int.from_bytes(packed[:_SIZE_BYTES]), "lz4"))


def first_key(route: str) -> int:
    return (zlib.crc32(route.encode()) >> 2) + 1 << PART_BITS


def part_of(packed: bytes) -> int:
    part: int = _HEADER.unpack_from(packed)[0]
    return part


def _label(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:8]


def _content(packed: bytes) -> Any:
    return unpack(memoryview(packed)[_HEADER.size :])
