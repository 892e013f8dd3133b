"""Turning bytes into text: UTF-8 or the stated encoding, never a guess."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sameas.errors import InputError

_ADVICE = "Name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8."
SQLITE = b"SQLite format 3\0"  # how the file starts
_DATABASES = {  # how each starts, and the Python that gives a query's result as a table
    "SQLite": (SQLITE, "polars.read_database(query, sqlite3.connect(path))"),
    "DuckDB": (rb"(?s).{8}DUCK.\0\0\0", "duckdb.connect(path).sql(query).pl()"),
}


def as_utf8(data: bytes, encoding: str | None, name: str) -> bytes:
    """The file as UTF-8 with no byte-order mark. Bytes that are meant to be UTF-8 already are left to the parser."""
    return b"".join(utf8_blocks([data], encoding, name))


def utf8_blocks(blocks: Iterable[bytes], encoding: str | None, name: str) -> Iterator[bytes]:
    """What `as_utf8` would give, a block at a time."""
    blocks = iter(blocks)
    start = next(blocks, b"")
    _check_not_database(start, name)
    blocks = chain([start] if start else [], blocks)
    if encoding is not None:
        blocks = _recoded(blocks, encoding, name)
    first = next(blocks, b"")
    if re.match(rb"[^\n\r\0]*+[\n\r]?\0", first):  # in the first line: UTF-16, or not text at all
        raise InputError(f"{name} is not a table in {encoding or 'UTF-8'} text: it holds zero bytes. {_ADVICE}")
    yield first.removeprefix(codecs.BOM_UTF8)
    yield from blocks


def decode(data: bytes, name: str, lines_before: int = 0) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _not_text(name, "UTF-8", lines_before + data.count(b"\n", 0, error.start) + 1) from error


def _check_not_database(start: bytes, name: str) -> None:
    for kind, (mark, call) in _DATABASES.items():
        if re.match(mark, start):
            raise InputError(
                f"{name} is a {kind} database, not a table. Export a query's result as CSV or Parquet and name that "
                f"file, or in Python pass {call}."
            )


def _recoded(blocks: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    try:
        "".encode(encoding)  # refuses codecs, such as hex, that are not for text
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError) as error:
        raise InputError(f"--encoding {encoding} is not known. Use a name such as utf-8, cp1252 or utf-16.") from error
    line = 1
    for number, block in enumerate(chain(blocks, [b""])):
        if not number and not codecs.lookup(encoding).name.startswith("utf-8") and _is_utf8(block):
            raise InputError(f"{name} is UTF-8, and {encoding} would garble it. Convert it, or leave out --encoding.")
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise _not_text(name, encoding, line) from error
        except UnicodeError as error:
            raise InputError(f"{name} is not {encoding} text. {_ADVICE}") from error
        line += text.count("\n")
        if text:
            yield text.encode(errors="surrogatepass")


def _is_utf8(start: bytes) -> bool:
    """Text in another encoding all but never passes for UTF-8, unless it is ASCII."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(start).isascii()
    except UnicodeDecodeError:
        return False


def _not_text(name: str, encoding: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: the bytes are not {encoding} text. {_ADVICE}")
