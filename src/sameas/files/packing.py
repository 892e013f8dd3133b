"""Unpacking compressed files, which are known by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from sameas.errors import InputError
from sameas.files.limits import check_unpacked

ZIP = b"PK\x03\x04"
_ZSTANDARD = rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"  # a frame, or the skippable one that pzstd puts first
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_STEP = 1 << 24  # bytes unpacked between two checks of the limits

# zipfile raises RuntimeError for a password or an unknown method, and ValueError for an impossible offset.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


def unpack(data: bytes, name: str) -> bytes:
    """The content of a gzip, bzip2, xz, Zstandard or zip file. Anything else, even a workbook, comes back as it is."""
    stored, content = io.BytesIO(data), io.BytesIO()
    with unpacking(name):
        if (stream := _open(stored, len(data), name)) is None:
            return data
        content.writelines(_drain(stream, len(data), _STEP, name))
    return content.getvalue()


def unpacked_blocks(path: Path, step: int, name: str) -> Iterator[bytes]:
    """What `unpack` would give for a file, `step` bytes at a time."""
    with path.open("rb") as stored:
        size = path.stat().st_size
        with unpacking(name):
            if stream := _open(stored, size, name):
                yield from _drain(stream, size, step, name)
                return
        stored.seek(0)
        yield from iter(lambda: stored.read(step), b"")


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Turn the many errors of a damaged archive into one message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Copy or export it again, with no password.") from error


def _open(stored: IO[bytes], size: int, name: str) -> IO[bytes] | None:
    start = stored.read(10)
    stored.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(stored))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", start):
        return bz2.open(stored)
    if start.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(stored)
    if re.match(_ZSTANDARD, start):
        return cast(IO[bytes], zstd.open(stored))
    return _unzip(stored, size, name) if start.startswith(ZIP) else None


def _unzip(stored: IO[bytes], size: int, name: str) -> IO[bytes] | None:
    with zipfile.ZipFile(stored) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), size, name)
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            # The workbook reader passes over some damage, and does not hold a part to its stated size.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            return None
        members = [member for member in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", member)]
        if len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files, not one table. Unpack it and name the one to read.")
        return archive.open(members[0])


def _drain(stream: IO[bytes], packed: int, step: int, name: str) -> Iterator[bytes]:
    with stream:
        while block := stream.read(step):
            check_unpacked(stream.tell(), packed, name)
            yield block
