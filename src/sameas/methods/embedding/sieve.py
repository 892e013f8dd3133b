"""Upper bounds on the comparators, which rule out most unlike pairs for a small part of the cost of comparing them.

The first bound counts the letters that two texts share, in a few instructions. The second counts those that they share
in order, and those that Jaro would pair, in a few instructions a letter.
"""

from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Array, Bytes, Floats, Ints, ULongs
from sameas.runtime.kernel import inlined, kernel, popcount, prefetch
from sameas.settings.embedding import Comparator
from sameas.strings.jaro import BOOST_ABOVE, LONGEST_PREFIX, PREFIX_WEIGHT
from sameas.strings.pairs import MEASURES, Measure
from sameas.strings.scratch import ONE, STRIP, ZERO
from sameas.strings.texts import Texts

_LETTERS, _REPEATS = 32, 4  # letters that are told apart, and how many of each are counted
_SUMMARY = np.dtype(
    [
        ("letters", "u8", 2),  # a bit for the first of each letter, another for the second, and so on
        ("start", "u8"),  # among the characters
        ("length", "i4"),
        ("prefix", "u4"),  # a byte a character, from the lowest
    ]
)


class Sieve(NamedTuple):
    """A prefilter: upper bounds on the similarity of texts, none of which is empty.

    Characters are cut to a byte, since taking two for one only raises a bound.
    """

    chars: Bytes
    summaries: Array

    def hopeful(self, left: Ints, right: Ints, comparator: Comparator, least: float) -> tuple[Ints, Ints]:
        """The pairs whose similarity is at least `least`, and some more. It is fastest when `left` comes in runs."""
        (measure, q), kept = MEASURES[comparator], np.empty(len(left), np.int32)
        boosts = np.arange(LONGEST_PREFIX + 1) * PREFIX_WEIGHT * (measure == Measure.JARO_WINKLER)
        needed = np.minimum(least, np.maximum((least - boosts) / (1 - boosts), BOOST_ABOVE))  # by common prefix
        kept = kept[: _by_letters(self.summaries, left, right, measure.value, q, needed, kept)]
        left, right = left.take(kept), right.take(kept)
        if measure != Measure.QGRAM:
            kept = kept[: _by_order(self, left, right, measure.value, needed, np.zeros(256, np.uint64), kept)]
            left, right = left.take(kept), right.take(kept)
        return left, right


def make_sieve(texts: Texts) -> Sieve:
    sieve = Sieve(texts.chars.astype(np.uint8), np.zeros(len(texts.starts) - 1, _SUMMARY))
    sieve.summaries["start"], sieve.summaries["length"] = texts.starts[:-1], np.diff(texts.starts)
    _summarise(sieve)
    return sieve


@kernel
def _summarise(sieve: Sieve) -> None:
    for text in range(len(sieve.summaries)):
        summary = sieve.summaries[text]
        for place in range(summary["length"]):
            char, letters = _char(sieve, summary, place), summary["letters"]
            word, shift = divmod(char % _LETTERS * _REPEATS, STRIP)
            own = np.uint64((1 << _REPEATS) - 1) << np.uint64(shift)
            letters[word] |= (letters[word] & own) << ONE & own | ONE << np.uint64(shift)
            if place < LONGEST_PREFIX:
                summary["prefix"] |= char << 8 * place


@kernel
def _by_letters(summaries: Array, left: Ints, right: Ints, measure: int, q: int, needed: Floats, kept: Ints) -> int:
    """Write the positions of the hopeful pairs into `kept`, with no branch to mispredict, and return their number."""
    count = 0
    for pair in range(len(left)):
        a, b = summaries[np.uint32(left[pair])], summaries[np.uint32(right[pair])]
        shared, kept[count] = min(a["length"] - _lacking(a, b), b["length"] - _lacking(b, a)), pair
        if measure == Measure.QGRAM:
            count += 2 * shared >= needed[0] * max(a["length"] + b["length"] - 2 * (q - 1), 0)
        else:
            count += _can_reach(needed, measure, a, b, shared, shared)
    return count


@kernel
def _by_order(sieve: Sieve, left: Ints, right: Ints, measure: int, needed: Floats, places: ULongs, kept: Ints) -> int:
    """Like `_by_letters`. `places` has a zero for each byte, and comes to say where the left text has it."""
    count, a = 0, sieve.summaries[0]
    for pair in range(len(left)):
        if pair == 0 or left[pair] != left[pair - 1]:
            for place in range(min(a["length"], STRIP)):
                places[_char(sieve, a, place)] = ZERO
            a = sieve.summaries[left[pair]]
            for place in range(min(a["length"], STRIP)):
                places[_char(sieve, a, place)] |= ONE << np.uint64(place)
        prefetch(sieve.summaries, np.int64(right[min(pair + 8, len(left) - 1)]))
        prefetch(sieve.chars, sieve.summaries[right[min(pair + 2, len(left) - 1)]]["start"])
        b, kept[count] = sieve.summaries[right[pair]], pair
        longer = max(a["length"], b["length"])
        if longer > STRIP:
            count += 1
        else:
            paired, in_order = _count_shared(places, sieve, b, max(longer // 2 - 1, 0))
            count += _can_reach(needed, measure, a, b, paired, in_order)
    return count


@inlined
def _char(sieve: Sieve, text: Array, place: int) -> np.uint8:
    char: np.uint8 = sieve.chars[text["start"] + np.uint64(place)]
    return char


@inlined
def _lacking(a: Array, b: Array) -> int:
    return popcount(a["letters"][0] & ~b["letters"][0]) + popcount(a["letters"][1] & ~b["letters"][1])


@inlined
def _count_shared(places: ULongs, sieve: Sieve, text: Array, reach: int) -> tuple[int, int]:
    """The letters that can be paired within `reach`, and the longest common subsequence, by Hyyrö's algorithm."""
    untaken, unmatched, window = ~ZERO, ~ZERO, (ONE << np.uint64(reach + 1)) - ONE
    for place in range(text["length"]):
        same = places[_char(sieve, text, place)]
        free, matched = same & window & untaken, same & unmatched
        untaken ^= free & ~(free - ONE)  # the lowest bit
        unmatched = (unmatched + matched) | (unmatched - matched)
        window = window << ONE | np.uint64(place < reach)
    return popcount(~untaken), popcount(~unmatched)


@inlined
def _can_reach(needed: Floats, measure: int, a: Array, b: Array, paired: int, in_order: int) -> bool:
    """Of the letters that Jaro pairs, all but `in_order` are sure to cost half a transposition."""
    if measure == Measure.EDIT_SIMILARITY:
        return bool(in_order >= needed[0] * max(a["length"], b["length"]))
    differing = np.uint64(a["prefix"] ^ b["prefix"]) | ONE << np.uint64(8 * LONGEST_PREFIX)
    jaro = needed[popcount(~differing & (differing - ONE)) >> 3]
    transpositions, product = max(paired - in_order, 0) >> 1, a["length"] * b["length"]
    reached = paired * paired * (a["length"] + b["length"]) - transpositions * product
    return bool(reached >= (3 * jaro - 1) * paired * product)
