"""Text in any script and letter case becomes plain lower-case words; some of those words mean "no value"."""

import string
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from anyascii import anyascii
from numpy.typing import NDArray

from sameas.parse.masking import null_where, rewrite_where
from sameas.parse.vocabulary import spellings

_APOSTROPHES = ("'", "`")
_ONE_WORD_EACH = ("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH", "HANGUL SYLLABLE")  # how Unicode's names begin

# Each of these has a transliteration of at most two letters, whatever stands beside it.
_LATIN = [character for character in map(chr, range(0x80, 0x180)) if character not in "¼½¾"]
_BEYOND_LATIN = r"[^\x00-\u017f]|[¼½¾]"
_FIRST_LEAD_BYTE = 0xC0  # in UTF-8, bytes from here on begin a character outside ASCII
_NOTHING = b"\xff"  # never found in UTF-8
BREAK = "\x1e"  # between values that are joined into one text; `byte_table` makes it a line end
_SPACE = ord(" ")

# Shorter runs are real values: sex X, category 0, house 99, postcode 9999.
_FILLER = "^(?:|x(?: ?x)+|z{3,}|0(?: ?0){2,}|9(?: ?9){4,})$"


def fold(values: pl.Series, *, keep: str = "") -> pl.Series:
    """Lower-case ASCII words with single spaces between them. `keep` lists ASCII punctuation to leave in place.

    Apostrophes are dropped, and each Han or Hangul character is a word. A value whose letters have no
    transliteration at all is spelled as code points, so that it still equals itself and nothing else.

    >>> fold(pl.Series(["  Søren O'Neill-Åberg ", "Иванов", "王小明", "?", None])).to_list()
    ['soren oneill aberg', 'ivanov', 'wang xiao ming', '', None]
    >>> fold(pl.Series(["ROOS, Paul J."]), keep=",").to_list()
    ['roos, paul j']
    """
    if values.null_count() == len(values):
        return values.clone()
    # One long text is several times faster to rewrite than many short ones: each step is a single sweep over bytes.
    spaced = np.frombuffer(_as_ascii(values, keep).translate(*byte_table(keep)), np.uint8)
    repeated = np.flatnonzero((spaced[1:] == _SPACE) & (spaced[:-1] == _SPACE))
    lines = pl.Series(values.name, [np.delete(spaced, repeated).tobytes()]).cast(pl.String).str.split("\n")
    return null_where(lines.explode(empty_as_null=False).str.strip_chars(" "), values.is_null())


def is_placeholder(folded: pl.Series, *, names: bool = False) -> pl.Series:
    """Whether each folded value means "no value", as null does. With `names`, words that people are called do not.

    >>> is_placeholder(pl.Series(["n a", "tuntematon", "000000000", "null", "roos"])).to_list()
    [True, True, True, True, False]
    >>> is_placeholder(pl.Series(["n a", "fnu", "null"]), names=True).to_list()
    [True, True, False]
    """
    return folded.to_frame("text").select(_placeholder_test(names).alias(folded.name)).to_series()


@cache
def _placeholder_test(names: bool) -> pl.Expr:
    text = pl.col("text")
    return (text.is_in(pl.Series(placeholders(names)).implode()) | text.str.contains(_FILLER)).fill_null(True)


@cache
def placeholders(names: bool) -> list[str]:
    return spellings("placeholders", "always", "in names" if names else "except in names")


def _as_ascii(values: pl.Series, keep: str) -> bytearray:
    """The values end to end, in ASCII. Latin letters are respelled in place; other scripts take the long way."""
    text = bytearray(values.fill_null("").str.join(BREAK).cast(pl.Binary).item())
    octets = np.frombuffer(text, np.uint8)
    if np.count_nonzero(octets == ord(BREAK)) >= len(values):
        return _as_ascii(values.str.replace_all(BREAK, " ", literal=True), keep)
    leads = np.flatnonzero(octets >= _FIRST_LEAD_BYTE)
    spelled = _latin_table(keep)[octets[leads].astype(np.intp) << 8 | octets[leads + 1]]
    if not spelled.all():
        others = values.str.contains(_BEYOND_LATIN)
        return _as_ascii(rewrite_where(values, others, lambda some: _transliterate(some, keep)), keep)
    octets[leads], octets[leads + 1] = spelled >> 8, spelled & 0xFF
    return text


@cache
def _latin_table(keep: str) -> NDArray[np.uint16]:
    """For the two bytes of each Latin character in UTF-8, the two that replace them; 0 for any other bytes."""
    table = np.zeros(1 << 16, np.uint16)
    for character, spelled in zip(_LATIN, _spell(pl.Series(_LATIN), keep), strict=True):
        table[int.from_bytes(character.encode())] = int.from_bytes(spelled.encode().ljust(2, _NOTHING))
    return table


@cache
def byte_table(keep: str) -> tuple[bytes, bytes]:
    """What each byte becomes, and the bytes to drop."""
    table = bytearray(b" " * 256)
    for character in string.ascii_letters + string.digits + keep:
        table[ord(character)] = ord(character.lower())
    table[ord(BREAK)] = ord("\n")
    return bytes(table), _NOTHING + bytes(ord(mark) for mark in _APOSTROPHES if mark not in keep)


def _spell(values: pl.Series, keep: str) -> pl.Series:
    # NFKC would turn an acute accent typed for an apostrophe into a space.
    text = values.str.replace_all("´", "'", literal=True).str.normalize("NFKC").str.to_lowercase()
    return _replace_characters(text, lambda character: in_ascii(character, keep))


def _transliterate(values: pl.Series, keep: str) -> pl.Series:
    text = _spell(values, keep)
    silent = ~text.str.contains("[a-z0-9]")
    if not silent.any():
        return text
    code_points = _replace_characters(values.filter(silent).str.normalize("NFC").str.to_lowercase(), code_point)
    return text.scatter(silent.arg_true(), code_points)


def _replace_characters(values: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    """Replace every character outside ASCII, calling `spell` once for each distinct one."""
    code_points = np.frombuffer(values.str.join("").item().encode("utf-32-le"), dtype="<u4")
    characters = [chr(code) for code in np.flatnonzero(np.bincount(code_points[code_points > 127]))]
    if not characters:
        return values
    return values.str.replace_many(characters, [spell(character) for character in characters])


def in_ascii(character: str, keep: str) -> str:
    """One lower-case character as letters, a space or nothing."""
    spelled = anyascii(character).lower()
    category = unicodedata.category(character)
    if category[0] in "LMN":
        letters = "".join(filter(str.isalnum, spelled))
        return f" {letters} " if unicodedata.name(character, "").startswith(_ONE_WORD_EACH) else letters
    if category == "Cf":  # soft hyphens, joiners and direction marks are invisible
        return ""
    return spelled if spelled in (*_APOSTROPHES, *keep) else " "


def code_point(character: str) -> str:
    return f"u{ord(character):04x}" if character.isalnum() else " "
