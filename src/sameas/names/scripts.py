"""Texts in any script as plain words, with a note of the script that each word came from."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from sameas.parse.folding import BREAK, byte_table, code_point, in_ascii
from sameas.parse.vocabulary import rules
from sameas.runtime.arrays import Bools, Bytes
from sameas.runtime.bags import Bags, starts_of

LATIN, ARABIC, HAN, HANGUL, OTHER_SCRIPT = range(5)
_SCRIPTS = {"ARABIC": ARABIC, "HEBREW": ARABIC, "HANGUL": HANGUL, "LATIN": LATIN, "CJK": HAN}
_MARKS = "\x01\x02\x03\x04"  # a word holds the character whose number is its script
_END, _PUNCTUATION = ";", ",()&+/:"
_FOREIGN = re.compile(r"[^\x00-\x7f]+")


class Wording(NamedTuple):
    """The words of many texts."""

    texts: Bags  # of codes into `words`
    words: list[str]
    scripts: Bytes  # of each of `words`
    after_comma: Bools  # for each item of `texts`
    in_brackets: Bools
    after_sign: Bools  # any other that parts two names, such as & or /


def plain_lines(texts: Sequence[str]) -> list[str]:
    """Each text as its plain words with single spaces between them.

    >>> plain_lines(["  Søren O'Neill", "Ιωάννης Παπαδόπουλος", "عبدالرحمن", "김정은", "?"])
    ['soren oneill', 'ioannis papadopoulos', 'abd al rhmn', 'gim jeong eun', '']
    """
    text = _romanise(texts).translate(str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION), _MARKS))
    return list(map(str.strip, " ".join(text.split()).split(_END)))[:-1]


def split_words(texts: Sequence[str]) -> Wording:
    text = _romanise(texts)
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

    marked = " ".join(list(numbers)[len(signs) :]).encode()
    octets, scripts = np.frombuffer(marked, np.uint8), np.zeros(len(numbers) - len(signs), np.uint8)
    scripts[np.cumsum(octets == ord(" "))[octets <= OTHER_SCRIPT]] = octets[octets <= OTHER_SCRIPT]
    words = marked.translate(None, _MARKS.encode()).decode().split()
    return Wording(Bags(starts, codes[is_word]), words, scripts, after_comma, in_brackets, after_sign)


def _romanise(texts: Sequence[str]) -> str:
    """The texts end to end, each followed by _END."""
    text = BREAK.join([*texts, ""])
    if text.count(BREAK) != len(texts) or any(mark in text for mark in _MARKS):
        return _romanise([re.sub(f"[{BREAK}{_MARKS}]", " ", one) for one in texts])
    if not text.isascii():
        # NFKC would turn an acute accent typed for an apostrophe into a space.
        text = _FOREIGN.sub(lambda run: _spell(run[0]), unicodedata.normalize("NFKC", text.replace("´", "'")))
    return text.encode().translate(*byte_table(_PUNCTUATION + _MARKS)).decode().replace("\n", f" {_END} ")


@lru_cache(1 << 16)
def _spell(run: str) -> str:
    """A stretch of characters outside ASCII. If none has a transliteration, code points keep it equal to itself."""
    letters = [character for character in run if unicodedata.category(character)[:2] in ("Lu", "Ll", "Lo")]
    script = _SCRIPTS.get(unicodedata.name(letters[0], "?").split()[0], OTHER_SCRIPT) if letters else LATIN
    text = "^" + run.lower()
    for old, new in _script_letters() if script else ():
        text = text.replace(old, new)
    text = "".join(in_ascii(character, _PUNCTUATION) for character in text.replace("^", ""))
    if letters and not re.search("[a-z0-9]", text):
        return "".join(map(code_point, run.lower())) if script != ARABIC else text
    return re.sub("[a-z0-9]+", lambda word: chr(script) + word[0], text) if script else text


@cache
def _script_letters() -> list[tuple[str, str]]:
    return [(old, new.replace("_", " ")) for old, (new,) in rules("script_letters")]
