"""How alike two words of a name are."""

from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.names.arabic import can_spell
from sameas.names.forms import SOUNDS, SPELLINGS, east_asian_forms
from sameas.names.marks import in_latin, scripts_of
from sameas.names.scripts import ARABIC, HAN, HANGUL
from sameas.names.vocabulary import nicknames
from sameas.parse.vocabulary import vocabulary
from sameas.runtime.arrays import Array, Chars, Ints, Longs, Words
from sameas.runtime.bags import gather_sets
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.kernel import pasted, popcount, step
from sameas.strings.edits import osa_distance
from sameas.strings.jaro import jaro_winkler_similarity
from sameas.strings.texts import Texts

# From the closest down. ELSEWHERE is the alignment's: the word is there, but as a middle name.
(
    EQUAL,
    RESPELLED,
    TYPO,
    NICKNAME,
    NEIGHBOUR,
    PART,
    CLOSE,
    SOUND,
    ELSEWHERE,
    INITIAL,
    SIMILAR,
    FIRST_LETTER,
    DIFFERENT,
) = range(13)

NAME_IN_USE = 50  # a word on more than one record for every so many of a word one edit away is no mere typo of it
VOWELS = sum(1 << (ord(letter) & 31) for letter in "aeiouy")
RECENT = 1 << 17  # pairs of words whose likeness is remembered: about what a core's own cache holds
SIMILAR_FROM = 0.78  # Jaro-Winkler; about one random pair of names in a hundred reaches it

_PARTICLES = "^(?:vande[rn]?|v[ao]n|del?a|d[eiu]|[ae]l)"


_ENTRY = np.dtype(
    [
        ("letters", np.uint64),
        ("start", np.int64),  # of the word in `chars`
        ("length", np.int16),
        ("nicknames", np.int16),  # how many; their codes follow the word in `chars`
        ("spelling", np.int32),  # equal for words that differ only in how a sound is written
        ("sound", np.int32),  # equal for words with like consonants
        ("stem", np.int32),  # the spelling without a particle that has been run into it, as in Vandermeulen
        ("rows", np.int32),
        ("number", np.int16),  # that the word stands for, as XIV, fourteen and 14th do; otherwise 0
        ("syllables", np.int32),  # equal for the romanisations of one Chinese or Korean word, where there is any
        ("script", np.uint8),
        ("vague", np.bool_),  # too few consonants for its sound to say much
        ("bare", np.bool_),  # no vowels, as from Arabic or Hebrew script
    ],
    align=True,
)


class Lexicon(NamedTuple):
    """Few arrays, since Numba copies every array's description in each call; and one cache line for a word."""

    entries: Array  # an _ENTRY for each word
    chars: Chars
    recent: Longs  # pairs of words above their likeness. Each is written in one piece, so threads can share them


def respell(words: pl.Series) -> pl.Series:
    """One spelling for the usual alternatives.

    >>> respell(pl.Series(["ahlstroem", "yuliya", "mattsson"])).to_list()
    ['ahlstrom', 'iulia', 'matson']
    """
    return _undouble(words.str.replace_many(SPELLINGS, leftmost=True))


def _undouble(words: pl.Series) -> pl.Series:
    return words.str.replace_many({letter * 2: letter for letter in ascii_lowercase})


@cache
def _numbers() -> dict[str, int]:
    """Digits, ordinals, English number words, and the Roman numerals that are seldom words or initials."""
    numbers = {f"{number}{end}": number for number in range(1, 100) for end in ("", "st", "nd", "rd", "th")}
    units, tens = (
        ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"],
        ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx"],
    )
    numbers |= {tens[number // 10] + units[number % 10]: number for number in range(11, 90) if number not in (50, 51)}
    return numbers | {word: int(number) for word, number in vocabulary("number_words").items()}


def make_lexicon(words: pl.Series, texts: Texts, letters: Words, spelled: pl.Series, rows: Ints) -> Lexicon:
    """`words` have their marks, and the rest are of the words in Latin letters."""
    scripts, words = scripts_of(words), in_latin(words)
    sounds = _undouble(spelled.str.replace_many(SOUNDS, leftmost=True))
    codes = words.to_frame("name").with_row_index()
    pairs = nicknames().join(codes, on="name").join(codes, left_on="other", right_on="name")
    others = gather_sets(pairs["index"].to_numpy(), pairs["index_right"].to_numpy().astype(np.int32), len(words))
    entries = np.empty(len(words), _ENTRY)
    entries["letters"], entries["rows"] = letters, rows
    entries["start"] = texts.starts[:-1] + others.starts[:-1]
    entries["length"], entries["nicknames"] = np.diff(texts.starts), others.sizes()
    stems = spelled.str.replace(_PARTICLES, "")
    spellings = encode(pl.concat([spelled, stems.set(stems.str.len_bytes() < 4, None)]))[0]
    entries["spelling"], entries["stem"] = spellings.reshape(2, -1)
    entries["sound"], entries["vague"] = encode(sounds.replace("", None))[0], sounds.str.len_bytes() < 3
    entries["number"] = words.replace_strict(_numbers(), default=0, return_dtype=pl.Int16)
    entries["script"], entries["syllables"] = scripts, MISSING
    if (scripts == HANGUL).any():
        entries["syllables"] = encode(pl.Series(east_asian_forms(words.to_list())))[0]
    entries["bare"] = ~words.str.contains("[aeiou]")
    chars = np.insert(texts.chars, texts.starts[others.owners() + 1], others.items)
    return Lexicon(entries, chars, np.full(RECENT, MISSING, np.int64))


@pasted
def word_likeness(lexicon: Lexicon, x: int, y: int, scratch: Words, faint: np.bool_) -> int:
    """`faint` asks for the likenesses that only count between words in the same place.

    Common names meet again and again, so the answer is often still at hand.
    """
    question = (x << 29 | y) << 1 | int(faint)
    slot = np.uint64((x * 40503 + y) * 2 + faint & RECENT - 1)
    answer: int = lexicon.recent[slot]
    if answer >> 4 != question:
        answer = lexicon.recent[slot] = question << 4 | _likeness(lexicon, x, y, scratch, faint)
    return answer & 15


@step
def _likeness(lexicon: Lexicon, x: int, y: int, scratch: Words, faint: np.bool_) -> int:
    one, other = lexicon.entries[x], lexicon.entries[y]
    shorter, longer = min(one["length"], other["length"]), max(one["length"], other["length"])
    if x == y and shorter > 1:
        return EQUAL
    a = lexicon.chars[one["start"] : one["start"] + one["length"]]
    b = lexicon.chars[other["start"] : other["start"] + other["length"]]
    if one["script"] == other["script"] and one["script"] in (HAN, HANGUL):  # other characters make another name
        return EQUAL if x == y else NEIGHBOUR if one["spelling"] == other["spelling"] else DIFFERENT
    if one["script"] != other["script"] and shorter > 1:
        script = max(one["script"], other["script"])
        if script == HANGUL and one["syllables"] == other["syllables"]:
            return RESPELLED
        if script == ARABIC and can_spell(a if one["script"] else b, b if one["script"] else a):
            return RESPELLED
    if shorter == 1:
        return INITIAL if a[0] == b[0] else DIFFERENT
    if one["spelling"] in (other["spelling"], other["stem"]) or one["stem"] == other["spelling"]:
        return RESPELLED
    for position in range(one["nicknames"] if other["nicknames"] else 0):
        if lexicon.chars[one["start"] + one["length"] + position] == y:
            return NICKNAME
    same_sound = one["sound"] == other["sound"] and one["sound"] != MISSING
    same_sound &= not one["vague"] or (one["bare"] != other["bare"] and shorter > 2)
    shared = popcount(one["letters"] & other["letters"])
    strays = min(popcount(one["letters"]), popcount(other["letters"])) - shared
    if strays > (2 if faint else 1) + (shorter > 6) or strays >= shared:  # most unlike pairs end here
        return SOUND if same_sound else FIRST_LETTER if a[0] == b[0] else DIFFERENT
    edits = osa_distance(a, b, scratch)
    if edits == 1 and longer >= 3:
        fewer, more = min(one["rows"], other["rows"]), max(one["rows"], other["rows"])
        return NEIGHBOUR if fewer > 3 and fewer * NAME_IN_USE > more else TYPO
    if edits == longer - shorter and ((shorter >= 3 and _is_an_end(a, b)) or (edits >= 2 and _is_contracted(a, b))):
        return PART
    if (edits == 2 and longer >= 6) or 4 * edits <= longer:
        return CLOSE
    if same_sound:
        return SOUND
    if faint and (2 * edits < longer or edits == 1 or (a[0] == b[0] and _starts_alike(a, b, edits, scratch))):
        return SIMILAR
    return FIRST_LETTER if a[0] == b[0] else DIFFERENT


@step
def _starts_alike(a: Chars, b: Chars, edits: int, scratch: Words) -> bool:
    return edits < max(len(a), len(b)) - 1 and jaro_winkler_similarity(a, b, scratch) >= SIMILAR_FROM


@step
def _is_an_end(a: Chars, b: Chars) -> bool:
    """Whether the shorter word is how the longer starts or, given four letters, ends."""
    shorter = min(len(a), len(b))
    head = tail = 0
    for i in range(shorter):
        head += a[i] == b[i]
        tail += a[len(a) - 1 - i] == b[len(b) - 1 - i]
    return head == shorter or (tail == shorter and shorter >= 4)


@step
def _is_contracted(a: Chars, b: Chars) -> bool:
    """Of two words of which one has all the other's letters in order: whether they are as Wm is to William."""
    short = a if len(a) < len(b) else b
    consonants = not (VOWELS >> (short[-1] & 31) & 1 or VOWELS >> (short[-2] & 31) & 1) and short[-2] >= ord("a")
    return bool(len(short) <= 5 and a[0] == b[0] and a[-1] == b[-1] and consonants)


@step
def spelled_run(lexicon: Lexicon, whole: int, name: Ints, first: int, shift: int) -> int:
    """How many words from `first` on, run together, spell `whole`; 0 if they do not. `name` holds `word << shift`."""
    target, used = lexicon.entries[whole], 0
    for i in range(first, len(name)):
        word = lexicon.entries[name[i] >> shift]
        if used + word["length"] > target["length"] or (word["script"] == HAN and target["script"] == HAN):
            break
        for position in range(word["length"]):
            if lexicon.chars[word["start"] + position] != lexicon.chars[target["start"] + used + position]:
                return 0
        used += word["length"]
        if used == target["length"]:
            return i + 1 - first
    return 0
