"""The forms in which two words are compared: as written, respelled, and three that outlast transliteration."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sameas.fields.names.splitting import WORD_LENGTH
from sameas.fields.names.words import SOUNDS, SPELLINGS
from sameas.fields.parse.vocabulary import rules, vocabulary
from sameas.runtime.bags import Bags

PLAIN, SPELLED, CONSONANTS, ARABIC_FORM, EAST_ASIAN = range(FORMS := 5)
FIRST_VOWEL = ord("A")  # in a skeleton
LONGEST = WORD_LENGTH  # characters of a form that are compared

Rules = list[tuple[bytes, bytes]]


def word_forms(words: Sequence[str]) -> Bags:
    """The characters of each word in each form: bag `form * len(words) + word`."""
    plain = _fenced(words)
    spelled = _apply(_fenced(list(map(_abbreviations().get, words, words))), "spelled")
    forms = plain, spelled, _apply(spelled, "consonants"), _apply(plain, "arabic"), _apply(plain, "east asian")
    text = np.frombuffer(b"".join(forms).replace(b"^", b""), np.uint8)
    is_end = text == ord("$")
    ends = np.flatnonzero(is_end)
    return Bags(np.append(0, ends - np.arange(len(ends))), text[~is_end].astype(np.int32))


def respelled(words: Sequence[str]) -> list[str]:
    """The words as they are counted, so that the spellings of one name are as common as the name.

    >>> respelled(["yevgeniy", "evgeny", "abdelrahman", "grp", "al"])
    ['evgeni', 'evgeni', 'abdrahman', 'grup', '']
    """
    text = np.frombuffer(_apply(_fenced(list(map(_abbreviations().get, words, words))), "spelled"), np.uint8)
    repeats = np.append(False, (text[1:] == text[:-1]) & (text[1:] >= ord("a")))[: len(text)]
    return bytes(text[~repeats]).replace(b"^", b"").decode().split("$")[:-1]


def _fenced(words: Sequence[str]) -> bytes:
    return f"^{'$^'.join(words)}$".encode() if words else b""


def _apply(text: bytes, form: str) -> bytes:
    for old, new in _rules()[form]:
        text = text.replace(old, new)
    return text


@cache
def _rules() -> dict[str, Rules]:
    def named(*names: str) -> list[tuple[str, str]]:
        lines = [line for name in names for own, line in rules("romanisations") if own == name]
        return [(old, new) for line in lines for old, _, new in (rule.partition(">") for rule in line)]

    forms = {
        "spelled": [*named("article", "before"), *SPELLINGS.items(), *named("after")],
        "consonants": [*named("first vowel"), *SOUNDS.items()],
        "arabic": named("article", "first vowel", "arabic"),
        "east asian": named("east asian"),
    }
    return {form: [(old.encode(), new.encode()) for old, new in pairs] for form, pairs in forms.items()}


@cache
def _abbreviations() -> dict[str, str]:
    return {short: full for short, full in vocabulary("organisation_words").items() if " " not in short + full}
