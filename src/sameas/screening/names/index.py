"""The listed terms that are like a given term, found by exact keys.

Two terms meet if they share a form, or do so when a letter is taken out of one or both. That covers any one typo,
with no limit on the number found, so what a name meets never depends on what else is listed.
"""

from typing import NamedTuple

import numpy as np

from sameas.names.forms import ARABIC_FORM, CONSONANTS, FORMS, LONGEST, PLAIN, SPELLED
from sameas.names.lexicon import INITIALS, WORD, Lexicon, extend_key, form_of, key_of, length_of, wide
from sameas.names.likeness import ACRONYM, CLOSE, SHORTEST_SKELETON, WITHIN, likeness
from sameas.names.normalising import ARABIC
from sameas.names.vocabulary import relatives
from sameas.runtime.arrays import Array, Ints, Longs, ULongs
from sameas.runtime.kernel import inlined, kernel, prefetch
from sameas.screening.names.rarity import bits_of

TYPO_LENGTHS = 3, 24  # letters of a term in which a typo is looked for
WITHIN_LENGTH = 9  # letters of a run that is looked for inside a longer word; shorter ones are there by chance
MOST_KEYS = 2 + FORMS + 2 * LONGEST + LONGEST**2 // 2
NEIGHBOUR = np.dtype([("term", "i4"), ("level", "i4"), ("bits", "f4")], align=True)
_ENTRY = np.dtype([("key", "u4"), ("term", "i4")])  # the bits of a key that its bucket does not tell
_AHEAD = 16  # keys, whose buckets are fetched early
_RELATED = FORMS  # the salt of the key by which a word is known to its nicknames


class TermIndex(NamedTuple):
    buckets: Ints  # where each starts among the entries
    entries: Array
    shift: np.uint64  # from a key to its bucket
    words: int  # the terms from here on are runs


def index_terms(listed: Lexicon, words: list[str]) -> TermIndex:
    """`words` are the first terms."""
    keys, starts = _keys_of(listed)
    others = [(term, other) for term, word in enumerate(words) for other in relatives().get(word, ())]
    related = np.array([key_of(other) for _, other in others], np.uint64) * np.uint64(2 * _RELATED + 1)
    count = len(keys) - len(listed.terms) + len(related)
    bits = count.bit_length()
    index = TermIndex(np.zeros((1 << bits) + 2, np.int32), np.empty(count, _ENTRY), np.uint64(64 - bits), len(words))
    _fill_index(keys, starts, related, np.array([term for term, _ in others], np.int64), index)
    return index


@kernel
def _fill_index(keys: ULongs, starts: Longs, related: ULongs, terms: Longs, index: TermIndex) -> None:
    """A counting sort of each term's keys but the first, and then of the keys that are `related` to `terms`."""
    for placing in range(2):
        for term in range(len(starts) - 1):
            for position in range(starts[term] + 1, starts[term + 1]):
                prefetch(index.buckets, np.int64(keys[min(position + _AHEAD, len(keys) - 1)] >> index.shift))
                _enter(index, keys[position], term, placing)
        for position in range(len(related)):
            _enter(index, related[position], terms[position], placing)
        for bucket in range(0 if placing else len(index.buckets) - 1):
            index.buckets[bucket + 1] += index.buckets[bucket]


@inlined
def _enter(index: TermIndex, key: np.uint64, term: int, placing: int) -> None:
    bucket = np.int64(key >> index.shift) + 2 - placing
    if placing:
        entry = index.entries[index.buckets[bucket]]
        entry["key"], entry["term"] = np.uint32(key >> np.uint64(8)), term
    index.buckets[bucket] += 1


def _keys_of(names: Lexicon) -> tuple[ULongs, Longs]:
    keys = np.empty(len(names.chars) + (2 + FORMS) * len(names.terms), np.uint64)
    starts = np.zeros(len(names.terms) + 1, np.int64)
    _fill_keys(names, keys, starts)
    return keys[: starts[-1]], starts


@kernel
def _fill_keys(names: Lexicon, keys: ULongs, starts: Longs) -> None:
    for term in range(len(names.terms)):
        starts[term + 1] = starts[term] + _keys(names, term, np.True_, keys[starts[term] :])


@inlined
def _keys(names: Lexicon, term: int, listed: np.bool_, into: ULongs) -> int:
    """Write the term's keys, first the one for nicknames, and return their number.

    A short skeleton fits too many words, so it only serves between Arabic script and Latin letters. A customer's runs
    are nearly all different, and looking for typos in them would cost more than all the rest.
    """
    entry, count = names.terms[term], 2
    keys, run = entry["keys"], entry["sort"] != WORD
    into[0] = _salted(keys[PLAIN], _RELATED)
    into[1] = _salted(keys[ARABIC_FORM], _RELATED + 1 + ((entry["script"] == ARABIC) == listed))
    for form in range(FORMS):
        length, skeleton = entry["lengths"][form], form in (CONSONANTS, ARABIC_FORM)
        if length < (SHORTEST_SKELETON + 3 * run if skeleton else 1) or (form == SPELLED and keys[form] == keys[PLAIN]):
            continue
        into[count], count = keys[form] if form <= SPELLED else _salted(keys[form], form), count + 1
        if (
            form <= SPELLED - run
            and entry["sort"] != INITIALS
            and (listed or not run)
            and TYPO_LENGTHS[0] + 3 * run <= length <= TYPO_LENGTHS[1]
        ):
            text, before = form_of(names, term, form), np.uint64(0)
            for i in range(length):
                into[count], count = extend_key(before, text[i + 1 :]), count + 1
                before = extend_key(before, text[i : i + 1])
    return count


@inlined
def _salted(key: np.uint64, salt: int) -> np.uint64:
    return key * np.uint64(2 * salt + 1)


@inlined
def find_neighbours(
    index: TermIndex, listed: Lexicon, ours: Lexicon, term: int, seen: Ints, keys: ULongs, scratch: ULongs, into: Array
) -> int:
    """Fill `into` with the listed terms like one of ours. Return their number, or more than it holds if it is full.

    `seen` has a zero for each listed term at first. Two runs meet only if they are equal, since their words are
    compared. This is mostly waiting for memory, so each step asks for all that the next will read.
    """
    run, met, found = ours.terms[term]["sort"] != WORD, 0, 0
    count = own = _keys(ours, term, np.False_, keys)
    text = form_of(ours, term, PLAIN)
    for first in range(0 if run else len(text) - WITHIN_LENGTH + 1):
        key = extend_key(np.uint64(0), text[first : first + WITHIN_LENGTH - 1])
        for last in range(first + WITHIN_LENGTH - 1, len(text)):
            key = extend_key(key, text[last : last + 1])
            keys[count], count = key, count + (last - first + 2 < len(text))
    for key in keys[:count]:
        prefetch(index.buckets, np.int64(key >> index.shift))
    for key in keys[:count]:
        prefetch(index.entries, np.int64(index.buckets[np.int64(key >> index.shift)]))
    for i in range(count):
        bucket = np.int64(keys[i] >> index.shift)
        for position in range(index.buckets[bucket], index.buckets[bucket + 1]):
            other = index.entries[position]["term"]
            if index.entries[position]["key"] != np.uint32(keys[i] >> np.uint64(8)):
                continue
            if other >= index.words and (run or i >= own):
                wanted = listed.terms[other]["keys"][PLAIN] == keys[i] and (i == 2 or i >= own)
            else:
                wanted = i < own
            if wanted:
                if met == len(into):
                    return met + 1
                into[met]["term"], into[met]["level"], met = other, WITHIN * (i >= own), met + 1
                prefetch(seen, np.int64(other))
                prefetch(listed.terms, np.int64(other))
                prefetch(listed.bounds, np.int64(other) * FORMS)
    for i in range(met):
        prefetch(listed.chars, listed.bounds[into[i]["term"] * FORMS])
    for i in range(met):
        other = into[i]["term"]
        if seen[other] != term + 1:
            seen[other] = term + 1
            level, letters = WITHIN, length_of(listed.terms[other])
            if into[i]["level"] != WITHIN or listed.terms[other]["sort"] == INITIALS:
                level, letters, _ = likeness(ours, wide(term), listed, wide(other), np.False_, scratch)
            if level <= CLOSE or level == ACRONYM:
                into[found]["term"], into[found]["level"] = other, level
                into[found]["bits"], found = bits_of(level, letters, ours.terms[term], listed.terms[other]), found + 1
    return found
