"""Turning bytes into text: UTF-8 or the stated encoding, never a guess."""

import codecs
import re

from sameas.errors import InputError

_ADVICE = "Name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8."


def as_utf8(data: bytes, encoding: str | None, name: str) -> bytes:
    """The file as UTF-8 with no byte-order mark. Bytes that are meant to be UTF-8 already are left to the parser."""
    if encoding is not None:
        content = decode(data, name, encoding).encode(errors="surrogatepass")
        if data.startswith(codecs.BOM_UTF8) and not data.endswith(content):
            raise InputError(f"{name} is marked as UTF-8, not {encoding}. Leave out --encoding.")
        data = content
    if re.match(rb"[^\n\r\0]*+[\n\r]?\0", data):  # in the first line: UTF-16, or not text at all
        raise InputError(f"{name} is not a table in {encoding or 'UTF-8'} text: it holds zero bytes. {_ADVICE}")
    return data.removeprefix(codecs.BOM_UTF8)


def decode(data: bytes, name: str, encoding: str = "UTF-8") -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not known. Use a name such as utf-8, cp1252 or utf-16.") from error
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{name}, line {line}: the bytes are not {encoding} text. {_ADVICE}") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text. {_ADVICE}") from error
