"""The forms in which two words are compared: as written, respelled, and three that outlast transliteration."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import methodcaller

import numpy as np

from sameas.names.disguises import with_letters_for_digits
from sameas.parse.vocabulary import rules, vocabulary
from sameas.runtime.bags import Bags

PLAIN, SPELLED, CONSONANTS, ARABIC_FORM, EAST_ASIAN = range(FORMS := 5)
FIRST_VOWEL = ord("A")  # in a skeleton
LONGEST = 64  # characters of a form that are compared
SPELLINGS = {"tch": "ch", "ae": "a", "oe": "o", "ue": "u", "ph": "f", "ck": "k", "kh": "h", "ks": "x", "ou": "u"}
SPELLINGS |= {"w": "v", "y": "i", "j": "i"}
SOUNDS = {"sch": "s", "sh": "s", "ch": "s", "zh": "s", "cz": "s", "sz": "s", "ts": "s", "x": "ks", "z": "s", "c": "k"}
SOUNDS |= {"q": "k", "g": "k", "d": "t", "b": "p", "v": "f"} | dict.fromkeys("aeiouh", "")

Rewrite = Callable[[bytes], bytes]


def word_forms(words: Sequence[str]) -> tuple[Bags, list[str]]:
    """The characters of each word in each form, as bag `form * len(words) + word`; and the words `respelled`."""
    plain, letters, spelled = _fenced(words).encode(), _letters(words), _spelled(words)
    forms = plain, spelled, _apply(spelled, "consonants"), _apply(letters, "arabic"), _apply(letters, "east asian")
    text = np.frombuffer(b"".join(forms).replace(b"^", b""), np.uint8)
    is_end = text == ord("$")
    ends = np.flatnonzero(is_end)
    return Bags(np.append(0, ends - np.arange(len(ends))), text[~is_end].astype(np.int32)), _undoubled(spelled)


def east_asian_forms(words: Sequence[str]) -> list[str]:
    return _apply(f"^{'$^'.join(words)}$".encode(), "east asian").replace(b"^", b"").decode().split("$")[:-1]


def respelled(words: Sequence[str]) -> list[str]:
    """The words as they are counted, so that the spellings of one name are as common as the name.

    >>> respelled(["yevgeniy", "evgeny", "abdelrahman", "grp", "al"])
    ['evgeni', 'evgeni', 'abdrahman', 'grup', '']
    """
    return _undoubled(_spelled(words))


def _spelled(words: Sequence[str]) -> bytes:
    return _apply(_letters(list(map(_abbreviations().get, words, words, strict=True))), "spelled")


def _undoubled(fenced: bytes) -> list[str]:
    text = np.frombuffer(fenced, np.uint8)
    repeats = np.append(False, (text[1:] == text[:-1]) & (text[1:] >= ord("a")))[: len(text)]
    return bytes(text[~repeats]).replace(b"^", b"").decode().split("$")[:-1]


def _fenced(words: Sequence[str]) -> str:
    return f"^{'$^'.join(words)}$" if words else ""


def _letters(words: Sequence[str]) -> bytes:
    return with_letters_for_digits(_fenced(words)).encode()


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
