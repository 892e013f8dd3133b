"""The alignment of two names: their words are paired off in any order, each once and closest first.

A name is an array of items, each `term << shift | flags`. Sets of its words are bit masks.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sameas.names import likeness as like
from sameas.names.forms import LONGEST, PLAIN
from sameas.names.lexicon import Lexicon, count_words, first_word, form_of, length_of, wide
from sameas.names.normalising import HAN, LATIN
from sameas.runtime.arrays import Array, Ints, Longs, ULongs
from sameas.runtime.kernel import inlined, pasted, step
from sameas.strings.scratch import new_scratch

MOST_WORDS = 40  # of one name or text; the rest is not compared
PLACE = 3  # the flags that hold a word's place in a person's name
MOVING_COSTS = 4  # of the merit of two words in different places
LONGEST_ACRONYM, LONGEST_LINK = 8, 3  # letters; an acronym may leave out a word such as "of" or "the"
# Roughly the bits that each likeness is worth, to choose between pairings
MERITS = like.by_level(
    {like.EQUAL: 12, like.JOINED: 11.5, like.RESPELLED: 11, like.TRANSLITERATED: 11, like.VARIANT: 10.5}
    | {like.OTHER_VOWELS: 9.5, like.VOWELS: 9, like.TYPO: 9, like.NICKNAME: 7.5, like.SYLLABLE: 7, like.NEIGHBOUR: 7}
    | {like.HOMOPHONE: 7, like.CLOSE: 6, like.SOUND: 6, like.STEM: 6, like.PART: 5.5, like.ACRONYM: 5}
    | {like.DISTANT: 4, like.CONTRACTED: 2.5, like.INITIAL: 3, like.SIMILAR: 2, like.FIRST_LETTER: -1, like.UNLIKE: -3}
)
PAIR = np.dtype(
    [
        ("ours", "i8"),  # words; several if they are run together or spell an acronym
        ("theirs", "i8"),
        ("merit", "f8"),
        ("x", "i4"),  # the terms, or the first of each side
        ("y", "i4"),
        ("level", "u1"),
        ("letters", "u1"),
        ("edits", "u1"),
    ],
    align=True,
)


class Aligner(NamedTuple):
    """The settings and working memory of one thread."""

    pairs: Array  # the alignment, and from MOST_WORDS on the offers that it is chosen from
    recent: Longs
    scratch: ULongs
    wanted: int  # a bit for each level at which words may pair
    shift: int
    one_lexicon: bool  # so equal words have equal items


def new_memory(bits: int = 17) -> Longs:
    """For the likeness of recent pairs of words, of at least 10 bits. The default is what a core's own cache holds.

    Each entry is written in one piece, so threads with the same lexicons can share it.
    """
    return np.full(1 << bits, -1, np.int64)


def new_aligner(recent: Longs, levels: Collection[int], shift: int, *, one_lexicon: bool = True) -> Aligner:
    pairs = np.empty(MOST_WORDS + 4 * MOST_WORDS**2, PAIR)
    return Aligner(pairs, recent, new_scratch(2 * LONGEST), sum(1 << level for level in levels), shift, one_lexicon)


@inlined
def align(ours: Lexicon, a: Ints, a_open: int, theirs: Lexicon, b: Ints, b_open: int, work: Aligner) -> int:
    """Pair the open words of two names into `work.pairs`, and return the number of pairs."""
    count, shift, places = 0, work.shift, PLACE & (1 << work.shift) - 1
    for i in range(len(a) if work.one_lexicon else 0):
        for j in range(len(b)):
            if (a[i] ^ b[j]) >> shift == 0 and (a[i] ^ b[j]) & places == 0 and a_open >> i & b_open >> j & 1:
                pair = work.pairs[count]
                note(pair, 1 << i, 1 << j, a[i] >> shift, b[j] >> shift, like.EQUAL, 0, 0, MERITS[like.EQUAL])
                count, a_open, b_open = count + 1, a_open & ~(1 << i), b_open & ~(1 << j)
    end, a_rest = MOST_WORDS, a_open
    while a_rest:
        i, a_rest, b_rest = first_word(a_rest), a_rest & a_rest - 1, b_open
        while b_rest:
            j, b_rest = first_word(b_rest), b_rest & b_rest - 1
            x, y = wide(a[i] >> shift), wide(b[j] >> shift)
            level, letters, edits = remembered_likeness(ours, x, theirs, y, work)
            if level == like.UNLIKE:
                continue
            one, other = ours.terms[x], theirs.terms[y]
            cost = MOVING_COSTS * ((a[i] ^ b[j]) & places > 0)
            if work.wanted >> level & 1:
                merit = MERITS[like.INITIAL if letters == 1 and level == like.EQUAL else level] - cost - edits / 16
                note(work.pairs[end], 1 << i, 1 << j, x, y, level, letters, edits, merit)
                end += 1
            for side in range(2 if one["start"][0] == other["start"][0] else 0):
                rest = a_open >> i if side else b_open >> j
                if rest < 2:
                    continue
                if side:
                    level, words = _stands_for(theirs, y, ours, a[i:], rest, shift)
                else:
                    level, words = _stands_for(ours, x, theirs, b[j:], rest, shift)
                if work.wanted >> level & 1:
                    a_words, b_words = (words << i, 1 << j) if side else (1 << i, words << j)
                    note(work.pairs[end], a_words, b_words, x, y, level, count_words(words), like.FAR, MERITS[level])
                    end += 1
    return choose(work.pairs, count, end, np.False_) if end > MOST_WORDS else count


@inlined
def note(
    pair: Array, ours: int, theirs: int, x: int, y: int, level: int, letters: int, edits: int, merit: float
) -> None:
    pair["ours"], pair["theirs"], pair["x"], pair["y"] = ours, theirs, x, y
    pair["level"], pair["letters"], pair["edits"], pair["merit"] = level, letters, edits, merit


@step
def choose(pairs: Array, count: int, end: int, later: np.bool_) -> int:
    """Add to the first `count` pairs the best offers whose words are free, and return the new count.

    Of equal offers, one beside a paired word is taken, and otherwise the first or the `later`.
    """
    ours = theirs = 0
    for at in range(count):
        ours, theirs = ours | pairs[at]["ours"], theirs | pairs[at]["theirs"]
    while True:
        best, most, beside = 0, -np.inf, ours << 1 | ours >> 1
        for at in range(MOST_WORDS, end):
            offer = pairs[at]
            if offer["merit"] < most or offer["ours"] & ours or offer["theirs"] & theirs:
                continue
            if offer["merit"] > most or ((offer["ours"] & beside or later) and not pairs[best]["ours"] & beside):
                best, most = at, offer["merit"]
        if not best:
            return count
        pairs[count] = pairs[best]
        count, ours, theirs = count + 1, ours | pairs[best]["ours"], theirs | pairs[best]["theirs"]


@pasted
def remembered_likeness(ours: Lexicon, x: int, theirs: Lexicon, y: int, work: Aligner) -> tuple[int, int, int]:
    """`likeness`. Common words meet again and again, so the answer is often still at hand."""
    slot, question = (
        np.uint64(x * 40503 + y & len(work.recent) - 1),
        (x << 21 | y >> 10) << 12,
    )  # the slot tells the rest
    answer: int = work.recent[slot]
    if (answer ^ question) >> 12:
        level, letters, edits = like.likeness(ours, x, theirs, y, np.True_, work.scratch)
        answer = work.recent[slot] = question | edits << 9 | min(letters, 15) << 5 | level
    return answer & 31, answer >> 5 & 15, answer >> 9 & 7


@step
def _stands_for(own: Lexicon, term: int, lexicon: Lexicon, name: Ints, free: int, shift: int) -> tuple[int, int]:
    """Whether a term is the first `free` words of a name JOINED, or their ACRONYM; and those words."""
    whole, used = form_of(own, term, PLAIN), 0
    for i in range(len(name)):
        word, same = form_of(lexicon, name[i] >> shift, PLAIN), 0
        while same < min(len(word), len(whole) - used) and word[same] == whole[used + same]:
            same += 1
        used += same
        if (
            same < len(word)
            or not free >> i & 1
            or own.terms[term]["script"] == HAN == lexicon.terms[name[i] >> shift]["script"]
        ):
            break
        if i and used == len(whole):
            return like.JOINED, (2 << i) - 1
    words = spelled_initials(own, term, lexicon, name, free, shift) & free
    return like.ACRONYM if words > 1 else like.UNLIKE, words


@inlined
def spelled_initials(own: Lexicon, term: int, lexicon: Lexicon, name: Ints, free: int, shift: int) -> int:
    """The first words of a name that the term is the acronym of, or 0. Words that are not `free` may be left out."""
    letters, used = form_of(own, term, PLAIN), 0
    for i in range(len(name) if 1 < len(letters) <= LONGEST_ACRONYM and own.terms[term]["script"] == LATIN else 0):
        word = lexicon.terms[name[i] >> shift]
        if word["start"][0] == letters[used]:
            used += 1
        elif i == 0 or (length_of(word) > LONGEST_LINK and free >> i & 1):
            return 0
        if used == len(letters):
            return (2 << i) - 1
    return 0
