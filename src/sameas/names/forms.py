"""The forms in which two words are compared: as written, respelled, and three that outlast transliteration."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, repeat
from operator import methodcaller
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.names.normalising import MARK, unmarked
from sameas.names.vocabulary import numerals
from sameas.parse.vocabulary import rules, vocabulary
from sameas.runtime.arrays import Bytes, Longs

PLAIN, SPELLED, CONSONANTS, ARABIC_FORM, EAST_ASIAN = range(FORMS := 5)
FIRST_VOWEL = ord("A")  # in a skeleton
LONGEST = 64  # characters of a form that are compared
SPELLINGS = {"tch": "ch", "ae": "a", "oe": "o", "ue": "u", "ph": "f", "ck": "k", "kh": "h", "ks": "x", "ou": "u"}
SPELLINGS |= {"w": "v", "y": "i", "j": "i"}
SOUNDS = {"sch": "s", "sh": "s", "ch": "s", "zh": "s", "cz": "s", "sz": "s", "ts": "s", "x": "ks", "z": "s", "c": "k"}
SOUNDS |= {"q": "k", "g": "k", "d": "t", "b": "p", "v": "f"} | dict.fromkeys("aeiouh", "")
_WITH_DIGITS = re.compile(r"\^(?=[a-z]*[0-9])(?=(?:[0-9]*[a-z]){2})(?:[a-z]|[0134578](?![0-9]{2}))+\$")
_ONE_AS_L = re.compile(r"11|(?<=[\^aeiou])1(?=[aeiouy])|(?<=i)1|1(?=i)|(?<=[aeou])1")
_TO_LETTERS = str.maketrans("0134578", "oieastb")
_DIGIT = re.compile("[0-9]")

Rewrite = Callable[[bytes], bytes]


class WordForms(NamedTuple):
    """Form `f` of word `w` starts at `bounds[f * len(scripts) + w]`."""

    chars: Bytes
    bounds: Longs
    scripts: Bytes
    numerals: Bytes  # the number that each word stands for, as XIV, fourteen and 14th do; otherwise 0


def word_forms(marked: list[str]) -> tuple[WordForms, bytes]:
    """The forms, and the words for `counted`. The respelled form of a word from Han is its characters."""
    words, scripts = unmarked(marked), np.zeros(len(marked), np.uint8)
    letters, spelled = _letters(words), (latin := _spelled(words))
    consonants = _apply(spelled, "consonants")
    if words is not marked:
        text = np.frombuffer(_fenced(marked).encode(), np.uint8)
        marks = np.flatnonzero(text[:-1] == ord(MARK))
        scripts[np.cumsum(text == ord("$"))[marks]] = text[marks + 1] & 7
        characters = text[(text > 127) | (text == ord("$"))].tobytes().split(b"$")
        spelled = b"$".join(own or other for own, other in zip(characters, spelled.split(b"$"), strict=True))
    forms = _fenced(words).encode(), spelled, consonants, _apply(letters, "arabic"), _apply(letters, "east asian")
    text = np.frombuffer(b"".join(forms).replace(b"^", b""), np.uint8)
    is_end = text == ord("$")
    ends = np.flatnonzero(is_end)
    numbers = np.fromiter(map(numerals().get, marked, repeat(0)), np.uint8, len(words))
    return WordForms(text[~is_end], np.append(0, ends - np.arange(len(ends))), scripts, numbers), latin


def respelled(words: list[str]) -> list[str]:
    """The words as they are counted, so that the spellings of one name are as common as the name.

    >>> respelled(["yevgeniy", "evgeny", "abdelrahman", "grp", "al"])
    ['evgeni', 'evgeni', 'abdrahman', 'grup', '']
    """
    return counted(_spelled(unmarked(words)))


def counted(spelled: bytes) -> list[str]:
    """`respelled`, from what `word_forms` has already made."""
    text = np.frombuffer(spelled, np.uint8)
    repeats = np.append(False, (text[1:] == text[:-1]) & (text[1:] >= ord("a")))[: len(text)]
    return bytes(text[~repeats]).replace(b"^", b"").decode().split("$")[:-1]


def usual_spelling(words: pl.Series) -> pl.Series:
    """A light respelling that keeps a word's first letters, for search keys.

    >>> usual_spelling(pl.Series(["ahlstroem", "yuliya", "mattsson"])).to_list()
    ['ahlstrom', 'iulia', 'matson']
    """
    undoubled = {letter * 2: letter for letter in ascii_lowercase}
    return words.str.replace_many(SPELLINGS, leftmost=True).str.replace_many(undoubled)


def _spelled(words: Sequence[str]) -> bytes:
    return _apply(_letters(list(map(_abbreviations().get, words, words, strict=True))), "spelled")


def _fenced(words: Sequence[str]) -> str:
    return f"^{'$^'.join(words)}$" if words else ""


def _letters(words: Sequence[str]) -> bytes:
    """The fenced words, with letters for the digits that stand for them. One that is mostly digits is a number.

    >>> _letters(["v0rn4kov", "a1ex", "1van", "b52", "3rd"])
    b'^vornakov$^alex$^ivan$^b52$^3rd$'
    """

    def spelled(word: re.Match[str]) -> str:
        digits = len(_DIGIT.findall(word[0]))
        if 2 * digits > len(word[0]) - 1 or word[0].endswith(("1st$", "3rd$", *(f"{n}th$" for n in range(10)))):
            return word[0]
        return _ONE_AS_L.sub("l", word[0]).translate(_TO_LETTERS)

    fenced = _fenced(words)
    return (_WITH_DIGITS.sub(spelled, fenced) if any(digit in fenced for digit in "0134578") else fenced).encode()


def _apply(text: bytes, form: str) -> bytes:
    for rewrite in _rules()[form]:
        text = rewrite(text)
    return text


@cache
def _rules() -> dict[str, list[Rewrite]]:
    def named(*names: str) -> list[tuple[str, str]]:
        lines = [line for name in names for own, line in rules("romanisations") if own == name]
        return [(old, new) for line in lines for old, _, new in (rule.partition(">") for rule in line)]

    forms = {
        "spelled": [*named("article", "before"), *SPELLINGS.items(), *named("after")],
        "consonants": [*named("first vowel"), *SOUNDS.items()],
        "arabic": named("article", "first vowel", "arabic"),
        "east asian": named("east asian"),
    }
    return {form: list(_rewrites(pairs)) for form, pairs in forms.items()}


def _rewrites(pairs: list[tuple[str, str]]) -> Iterator[Rewrite]:
    """Neighbouring rules for single letters take one sweep together."""
    for single, group in groupby(pairs, lambda pair: len(pair[0]) == 1 and len(pair[1]) <= 1):
        if not single:
            yield from (methodcaller("replace", old.encode(), new.encode()) for old, new in group)
            continue
        letters = list(map(chr, range(256)))
        for old, new in group:
            letters = [new if letter == old else letter for letter in letters]
        dropped = bytes(code for code, letter in enumerate(letters) if not letter)
        yield methodcaller("translate", bytes(ord(letter or " ") for letter in letters), dropped)


@cache
def _abbreviations() -> dict[str, str]:
    return {short: full for short, full in vocabulary("organisation_words").items() if " " not in short + full}
