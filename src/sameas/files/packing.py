"""Unpacking compressed files, which are known by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from sameas.errors import InputError
from sameas.files.limits import check_unpacked

ZIP = b"PK\x03\x04"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_STEP = 1 << 24

# zipfile raises RuntimeError for a password or an unknown method, and ValueError for an impossible offset.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(data: bytes, name: str) -> bytes:
    """The content of a gzip, bzip2, xz or zip file. Anything else, workbooks included, comes back as it is."""
    with unpacking(name):
        if data.startswith(b"\x1f\x8b"):
            return _drain(gzip.open(io.BytesIO(data)), len(data), name)
        if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", data):
            return _drain(bz2.open(io.BytesIO(data)), len(data), name)
        if data.startswith(b"\xfd7zXZ\x00"):
            return _drain(lzma.open(io.BytesIO(data)), len(data), name)
        if data.startswith(ZIP):
            return _unzip(data, name)
    if data.startswith(_ZSTANDARD):
        raise InputError(f"{name} is compressed with Zstandard. Unpack it, or use gzip, bzip2, xz or zip.")
    return data


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Turn the many errors of a damaged archive into one message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Copy or export it again, with no password.") from error


def _unzip(data: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(data), name)
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            # The workbook reader passes over some damage, and does not hold a part to its stated size.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            return data
        members = [member for member in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", member)]
        if len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files, not one table. Unpack it and name the one to read.")
        return _drain(cast(io.BufferedIOBase, archive.open(members[0])), len(data), name)


def _drain(stream: io.BufferedIOBase, packed: int, name: str) -> bytes:
    content = io.BytesIO()
    with stream:
        while content.write(stream.read(_STEP)):
            check_unpacked(content.tell(), packed, name)
    return content.getvalue()
