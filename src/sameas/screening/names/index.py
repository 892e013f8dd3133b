"""The listed terms that are like a given term, found by exact keys.

Two terms meet if they share a form, or do so when a letter is taken out of one or both. That covers any one typo,
with no limit on the number found, so what a name meets never depends on what else is listed.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sameas.fields.names.forms import ARABIC_FORM, CONSONANTS, FORMS, LONGEST, PLAIN, SPELLED
from sameas.fields.names.scripts import ARABIC
from sameas.fields.names.vocabulary import nicknames, readings
from sameas.runtime.arrays import Array, Ints, Longs, Words
from sameas.runtime.bags import starts_of
from sameas.runtime.kernel import inlined, kernel, prefetch
from sameas.screening.names.likeness import SHORTEST_SKELETON, UNLIKE, likeness
from sameas.screening.names.terms import Names, extend_key, form_of, make_names

TYPO_LENGTHS = 3, 24  # letters of a term in which a typo is looked for
MOST_KEYS = 2 + FORMS + 2 * LONGEST
NEIGHBOUR = np.dtype([("term", "i4"), ("level", "i4"), ("bits", "f4")], align=True)
_ENTRY = np.dtype([("key", "u4"), ("term", "i4")])  # the bits of a key that its bucket does not tell
_RELATED = FORMS  # the salt of the key by which a word is known to its nicknames


class TermIndex(NamedTuple):
    buckets: Ints  # where each starts among the entries
    entries: Array
    shift: np.uint64  # from a key to its bucket
    words: int  # the terms from here on are runs


def index_terms(listed: Names, words: list[str]) -> TermIndex:
    """`words` are the first terms."""
    keys, starts = _keys_of(listed)
    terms = np.repeat(np.arange(len(listed.terms)), np.diff(starts))
    own = np.ones(len(keys), np.bool_)
    own[starts[:-1]] = False
    relatives = [(term, other) for term, word in enumerate(words) for other in _relatives().get(word, ())]
    others = make_names([other for _, other in relatives], {})[0]
    other_keys, other_starts = _keys_of(others)
    keys = np.append(keys[own], other_keys[other_starts[others.spans["term"][others.names["first"]]]])
    terms = np.append(terms[own], np.array([term for term, _ in relatives], np.int64))

    bits = len(keys).bit_length()
    buckets = (keys >> np.uint64(64 - bits)).astype(np.int64)
    order = np.sort(buckets << 32 | np.arange(len(keys))) & 0xFFFFFFFF
    entries = np.empty(len(keys), _ENTRY)
    entries["key"], entries["term"] = (keys >> np.uint64(8))[order], terms[order]
    return TermIndex(
        starts_of(np.bincount(buckets, minlength=1 << bits)).astype(np.int32), entries, np.uint64(64 - bits), len(words)
    )


def _keys_of(names: Names) -> tuple[Words, Longs]:
    keys = np.empty(len(names.chars) + (2 + FORMS) * len(names.terms), np.uint64)
    starts = np.zeros(len(names.terms) + 1, np.int64)
    _fill_keys(names, keys, starts)
    return keys[: starts[-1]], starts


@kernel
def _fill_keys(names: Names, keys: Words, starts: Longs) -> None:
    for term in range(len(names.terms)):
        starts[term + 1] = starts[term] + _keys(names, term, np.True_, keys[starts[term] :])


@inlined
def _keys(names: Names, term: int, listed: np.bool_, into: Words) -> int:
    """Write the term's keys, first the one for nicknames, and return their number.

    A short skeleton fits too many words, so it only serves between Arabic script and Latin letters. A customer's runs
    are nearly all different, and looking for typos in them would cost more than all the rest.
    """
    entry, count = names.terms[term], 2
    keys, run = entry["keys"], entry["run"]
    into[0] = _salted(keys[PLAIN], _RELATED)
    into[1] = _salted(keys[ARABIC_FORM], _RELATED + 1 + ((entry["script"] == ARABIC) == listed))
    for form in range(FORMS):
        length, skeleton = entry["lengths"][form], form in (CONSONANTS, ARABIC_FORM)
        if length < (SHORTEST_SKELETON + 3 * run if skeleton else 1) or (form == SPELLED and keys[form] == keys[PLAIN]):
            continue
        into[count], count = keys[form] if form <= SPELLED else _salted(keys[form], form), count + 1
        if form <= SPELLED - run and (listed or not run) and TYPO_LENGTHS[0] + 3 * run <= length <= TYPO_LENGTHS[1]:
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
    index: TermIndex, listed: Names, ours: Names, term: int, seen: Ints, keys: Words, scratch: Words, into: Array
) -> int:
    """Fill `into` with the listed terms like one of ours. Return their number, or more than it holds if it is full.

    `seen` has a zero for each listed term at first. Two runs are not compared, since their words are. This is mostly
    waiting for memory, so each step asks for all that the next will read.
    """
    run, met, found = ours.terms[term]["run"], 0, 0
    count = _keys(ours, term, np.False_, keys)
    for key in keys[:count]:
        prefetch(index.buckets, np.int64(key >> index.shift))
    for key in keys[:count]:
        prefetch(index.entries, np.int64(index.buckets[np.int64(key >> index.shift)]))
    for i in range(count):
        bucket = np.int64(keys[i] >> index.shift)
        for position in range(index.buckets[bucket], index.buckets[bucket + 1]):
            other = index.entries[position]["term"]
            if index.entries[position]["key"] == np.uint32(keys[i] >> np.uint64(8)) and not (
                run and other >= index.words
            ):
                if met == len(into):
                    return met + 1
                into[met]["term"], into[met]["level"], met = other, i == 0, met + 1
                prefetch(seen, np.int64(other))
                prefetch(listed.terms, np.int64(other))
                prefetch(listed.bounds, np.int64(other) * FORMS)
    for i in range(met):
        prefetch(listed.chars, listed.bounds[into[i]["term"] * FORMS])
    for i in range(met):
        other = into[i]["term"]
        if seen[other] != term + 1:
            seen[other] = term + 1
            level, bits = likeness(ours, term, listed, other, into[i]["level"] > 0, scratch)
            into[found]["term"], into[found]["level"], into[found]["bits"] = other, level, bits
            found += level != UNLIKE
    return found


@cache
def _relatives() -> dict[str, list[str]]:
    relatives: dict[str, list[str]] = {}
    for word, other in (*nicknames().unique().rows(), *readings()):
        if word != other and other.isalpha():
            relatives.setdefault(word, []).append(other)
    return relatives
