"""Names in any script as plain words, seen through disguises.

A word from another script keeps a mark of it, `WORD~s`, and one from Han also its character: `guo~2郭`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.names.vocabulary import simplified
from sameas.parse.folding import BREAK, byte_table, code_point, fold, in_ascii
from sameas.parse.masking import rewrite_where
from sameas.parse.vocabulary import rules
from sameas.runtime.arrays import Bools
from sameas.runtime.ragged import Ragged, starts_of

LATIN, ARABIC, HAN, HANGUL, OTHER_SCRIPT = range(5)
MARK = "~"
_SCRIPTS = {"ARABIC": ARABIC, "HEBREW": ARABIC, "HANGUL": HANGUL, "LATIN": LATIN, "CJK": HAN}
_MARKED = rf"{MARK}[0-9]?[^\x00-\x7f]*"
_END, _PUNCTUATION = ";", ",()&+/:"
_FOREIGN = re.compile(r"[^\x00-\x7f]+")

_ALIKE, _LATIN = "аеіјорсухѕԁАВЕІЈКМНОРСТУХЅοινΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeijopcyxsdABEIJKMHOPCTYXSoivABEZHIKMNOPTYX"
_TO_LATIN = str.maketrans(_ALIKE + "@$!", _LATIN + "asi")
_MIXTURE = re.compile(f"[{_ALIKE}](?:(?<=[a-zA-Z].)|[a-zA-Z])")
_MIXED_WORD = re.compile(rf"\b(?=[{_ALIKE}]*[a-zA-Z])[a-zA-Z{_ALIKE}]+\b")
_SYMBOL = re.compile(r"[@$!](?:(?=[a-zA-Z])(?!\w+\.\w)|(?<=[a-z][@$])(?![\w.]))")  # not in an email address or a price
_NUMBER = re.compile(r"[0-9](?:(?<=[^\W\d]\d)[0-9]{2,}|[0-9]{2,}(?=[^\W\d]))")  # shorter ones may stand for letters
_NOT_PLAIN = r"[^\x00-\u017f]|[@$!]|\pL[0-9]{3}|[0-9]{3}\pL"  # any other name is only folded


class Wording(NamedTuple):
    """The words of many texts."""

    texts: Ragged  # of codes into `words`
    words: list[str]  # with their marks
    after_comma: Bools  # for each item of `texts`
    in_brackets: Bools
    after_sign: Bools  # any other that parts two names, such as & or /


def split_words(texts: Sequence[str], *, disguised: bool = False) -> Wording:
    """`disguised` sees through symbols and other alphabets' letters in a Latin word, and numbers run into one.

    >>> split_words(["RF2041ILYA VОRN@KOV", "郭"], disguised=True).words
    ['rf', '2041', 'ilya', 'vornakov', 'guo~2郭']
    """
    text = _romanise(texts, _PUNCTUATION, disguised).replace("\n", f" {_END} ")
    for mark in _PUNCTUATION:
        text = text.replace(mark, f" {mark} ")
    tokens, signs = text.split(), [_END, *_PUNCTUATION]
    numbers = defaultdict(count().__next__, zip(signs, count(-len(signs))))
    codes = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
    is_word = codes >= 0
    starts = np.append(0, starts_of(is_word)[:-1][codes == numbers[_END]])
    last_brackets = np.maximum.accumulate(np.where(codes > numbers[")"], 0, np.arange(len(codes))))
    in_brackets = (codes[last_brackets] == numbers["("])[is_word]
    before = np.append(0, codes[:-1])[: len(codes)][is_word]
    after_comma, after_sign = before == numbers[","], (before > numbers[")"]) & (before < 0)
    return Wording(Ragged(starts, codes[is_word]), list(numbers)[len(signs) :], after_comma, in_brackets, after_sign)


def plain_lines(texts: Sequence[str]) -> list[str]:
    """Each text as its words, without marks and with single spaces between them.

    >>> plain_lines(["  Søren O'Neill", "Ιωάννης Παπαδόπουλος", "عبدالرحمن", "김정은", "?"])
    ['soren oneill', 'ioannis papadopoulos', 'abd al rhmn', 'gim jeong eun', '']
    """
    return unmarked(_lines(texts, "", disguised=False))


def fold_names(names: pl.Series, *, keep: str = "") -> pl.Series:
    """A column of names as their words, with any of the punctuation in `keep`.

    An alphabet such as Cyrillic leaves no mark here, so that Иванов and Ivanov are counted as one word.

    >>> fold_names(pl.Series(["Иванов, Ivan", "Vorn@kov", "김정은", None]), keep=",").to_list()
    ['ivanov, ivan', 'vornakov', 'gim~3 jeong~3 eun~3', None]
    """
    folded, rows = fold(names, keep=keep), names.str.contains(_NOT_PLAIN).arg_true()
    if not len(rows):
        return folded
    lines = pl.Series(_lines(names.gather(rows).to_list(), keep, disguised=True))
    return folded.scatter(rows, lines.str.replace_all(f"{MARK}{OTHER_SCRIPT}", "", literal=True))


def unmarked(words: list[str]) -> list[str]:
    """The words in Latin letters alone."""
    text = "\n".join(words)
    return re.sub(_MARKED, "", text).split("\n") if MARK in text else words


def in_latin(words: pl.Series) -> pl.Series:
    """`unmarked`, for a column."""
    return rewrite_where(words, words.str.contains(MARK, literal=True), lambda some: some.str.replace_all(_MARKED, ""))


def _lines(texts: Sequence[str], keep: str, disguised: bool) -> list[str]:
    return list(map(str.strip, re.sub("  +", " ", _romanise(texts, keep, disguised)).split("\n")))[:-1]


def _romanise(texts: Sequence[str], keep: str, disguised: bool) -> str:
    """The texts, each on a line."""
    text = BREAK.join([*texts, ""])
    if text.count(BREAK) != len(texts):
        return _romanise([one.replace(BREAK, " ") for one in texts], keep, disguised)
    text = _undisguised(text) if disguised else text
    if not text.isascii():
        # NFKC would turn an acute accent typed for an apostrophe into a space.
        text = unicodedata.normalize("NFKC", text.replace("´", "'"))
    text = text.replace(MARK, " ")
    text = text if text.isascii() else _FOREIGN.sub(lambda run: _spell(run[0], keep), text)
    table, dropped = byte_table(keep + MARK)
    return text.encode().translate(table[:128] + bytes(range(128, 256)), dropped).decode()


def _undisguised(text: str) -> str:
    if not text.isascii() and _MIXTURE.search(text):
        text = _MIXED_WORD.sub(lambda word: word[0].translate(_TO_LATIN), text)
    if any(symbol in text for symbol in "@$!"):
        text = _SYMBOL.sub(lambda symbol: symbol[0].translate(_TO_LATIN), text)
    return _NUMBER.sub(r" \g<0> ", text) if any(digit in text for digit in "0123456789") else text


@lru_cache(1 << 16)
def _spell(run: str, keep: str) -> str:
    """A stretch of characters outside ASCII. If none has a transliteration, code points keep it equal to itself."""
    script, text = next((own for own in map(_script, run) if own is not None), None), "^" + run.lower()
    for old, new in _script_letters() if script in (ARABIC, OTHER_SCRIPT) else ():
        text = text.replace(old, new)
    text = "".join(_letters(character, keep) for character in text.replace("^", ""))
    if script is not None and not re.search("[a-z0-9]", text):
        return "".join(map(code_point, run.lower())) if script != ARABIC else text
    return re.sub(rf"(?<!\S)\w+{MARK}\S+|([a-z0-9]+)", lambda word: _marked(word, script), text) if script else text


def _marked(word: re.Match[str], script: int) -> str:
    """Kana that follow a Han character are no Han."""
    return f"{word[1]}{MARK}{OTHER_SCRIPT if script == HAN else script}" if word[1] else word[0]


@cache
def _script(character: str) -> int | None:
    """Of a letter."""
    is_letter = unicodedata.category(character) in ("Lu", "Ll", "Lo")
    return _SCRIPTS.get(unicodedata.name(character, "?").split()[0], OTHER_SCRIPT) if is_letter else None


@cache
def _letters(character: str, keep: str) -> str:
    if _script(character) != HAN:
        return in_ascii(character, keep)
    character = simplified().get(character, character)
    return f" {in_ascii(character, keep).strip() or code_point(character)}{MARK}{HAN}{character} "


@cache
def _script_letters() -> list[tuple[str, str]]:
    return [(old, new.replace("_", " ")) for old, (new,) in rules("script_letters")]
