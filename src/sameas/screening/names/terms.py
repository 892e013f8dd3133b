"""Names as the kernels read them.

A term is a word, or neighbouring words run together, so that `Abdul Rahman` meets `Abdulrahman`. A span is a term in
its place in a name. Sets of a name's words are bit masks.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numba
import numpy as np

from sameas.fields.names.forms import ARABIC_FORM, FIRST_VOWEL, FORMS, LONGEST, PLAIN, word_forms
from sameas.fields.names.scripts import split_words
from sameas.fields.names.vocabulary import affixes
from sameas.fields.parse.legal_forms import leading_forms, placed_forms
from sameas.fields.parse.phrases import FIRST, INSIDE, LAST
from sameas.fields.parse.vocabulary import spellings
from sameas.runtime.arrays import Array, Bools, Bytes, Ints, Longs, Singles, Words
from sameas.runtime.bags import Bags
from sameas.runtime.kernel import inlined, kernel, step
from sameas.screening.names.rarity import word_bits

MOST_WORDS = 32  # of one name; the rest is not compared
RUN_WORDS = 3  # in a run, unless it is the whole name or a row of single letters
PERSON, ORGANISATION = 1, 2  # flags; a party of unknown kind has both
# The bits that it costs for a word to be in one name only: a part for any word, a part of its rarity, and more for the
# given or the family name.
LEFT_OVER, LEFT_OVER_RARITY, LEFT_OVER_END = 1.0, 0.15, 2.0
_FORM_WORDS = 9  # in the longest legal form
_PRIME = np.uint64(0x9E3779B97F4A7C15)

TERM = np.dtype(  # one cache line, which settles most comparisons
    [
        ("keys", "u8", FORMS),  # a hash of each form
        ("start", "u4"),  # its first three letters, a byte each, with 0 for any that it lacks
        ("bits", "f4"),
        ("lengths", "u1", FORMS),
        ("script", "u1"),
        ("run", "?"),
        ("number", "?"),
    ],
    align=True,
)
SPAN = np.dtype([("term", "i4"), ("words", "u4"), ("cost", "f4")], align=True)
NAME = np.dtype(
    [
        ("first", "i4"),  # its spans: the words in order, and then the runs
        ("last", "i4"),
        ("size", "i4"),  # in words
        ("minor", "u4", 4),  # by kind of party: titles, particles, legal forms and words in brackets
    ],
    align=True,
)


class Names(NamedTuple):
    chars: Bytes
    bounds: Longs  # form `f` of term `t` starts at `bounds[t * FORMS + f]`
    terms: Array  # the distinct words first
    spans: Array
    names: Array


class _Words(NamedTuple):
    """But for the bags, every array has an entry for each distinct word."""

    of_names: Bags
    after_comma: Bools  # for each item of `of_names`
    in_brackets: Bools
    forms: Bags
    bits: Singles
    scripts: Bytes
    minor: Bytes  # the kinds of party in whose names it is


def make_names(texts: Sequence[str], shares: Mapping[str, float]) -> tuple[Names, list[str]]:
    """The names, and their distinct words. `shares` says how common each word is."""
    wording = split_words(texts)
    own, (forms, spelled) = wording.words, word_forms(wording.words)
    minor = np.fromiter(map(_minor_words().get, own, repeat(0)), np.uint8, len(own))
    words = _Words(
        wording.texts,
        wording.after_comma,
        wording.in_brackets,
        forms,
        word_bits(own, spelled, shares),
        wording.scripts,
        minor,
    )
    # Pages that are never written cost nothing, so the buffers are sized for the worst case.
    runs = RUN_WORDS * len(wording.texts.items) + 2 * len(texts)
    sizes = forms.sizes().reshape(FORMS, -1)
    chars = (sizes.sum(0) * np.where(sizes[PLAIN] > 1, 2 * RUN_WORDS + 1, 2 * MOST_WORDS))[wording.texts.items].sum()
    names = Names(
        np.empty(len(forms.items) + chars + 1, np.uint8),
        np.zeros((len(own) + runs) * FORMS + 1, np.int64),
        np.zeros(len(own) + runs, TERM),
        np.empty(len(wording.texts.items) + runs, SPAN),
        np.zeros(len(texts), NAME),
    )
    terms, spans = _make(words, *_legal_forms(), names)
    bounds = names.bounds[: terms * FORMS + 1]
    return Names(names.chars[: bounds[-1]], bounds, names.terms[:terms], names.spans[:spans], names.names), own


@kernel
def _make(words: _Words, legal_forms: Words, places: Bytes, into: Names) -> tuple[int, int]:
    """Return the number of terms and of spans."""
    terms, spans = len(words.bits), 0
    for word in range(terms):
        into.spans[0]["term"] = word
        _add_term(words, into.spans[:1], into, word)
    for position in range(len(into.names)):
        name, start = into.names[position], words.of_names.starts[position]
        size = min(words.of_names.starts[position + 1] - start, MOST_WORDS)
        name["first"], name["size"] = spans, size
        own, comma = into.spans[spans : spans + size], 0
        for i in range(size - 1, 0, -1):
            comma = i if words.after_comma[start + i] else comma
        second_end = comma if comma else size - 1
        for i in range(size):
            word = words.of_names.items[start + i]
            own[i]["term"], own[i]["words"] = word, 1 << i
            own[i]["cost"] = LEFT_OVER + LEFT_OVER_RARITY * words.bits[word] + LEFT_OVER_END * (i in (0, second_end))
            name["minor"][PERSON] |= np.int64(words.in_brackets[start + i]) << i
        name["minor"][ORGANISATION] = name["minor"][PERSON]
        _mark_minor_words(words, own, into, legal_forms, places, name["minor"])
        spans += size
        for first in range(size - 1):
            letters = first
            while letters < size and _length(into, own[letters]["term"]) == 1:
                letters += 1
            length = _length(into, own[first]["term"])
            for last in range(first + 1, size):
                length += _length(into, own[last]["term"])
                if length <= LONGEST and (last - first < RUN_WORDS or last - first == size - 1 or last == letters - 1):
                    _add_term(words, own[first : last + 1], into, terms)
                    run = into.spans[spans]
                    run["term"], run["words"], run["cost"] = terms, (2 << last) - (1 << first), 0
                    terms, spans = terms + 1, spans + 1
        if comma:  # "LANIN, Oleg" is also "Oleg Lanin"
            ends = into.spans[spans : spans + 2]
            ends[0]["term"], ends[1]["term"] = own[size - 1]["term"], own[0]["term"]
            _add_term(words, ends, into, terms)
            ends[0]["term"], ends[0]["words"], ends[0]["cost"] = terms, 1 | 1 << size - 1, 0
            terms, spans = terms + 1, spans + 1
        name["last"] = spans
    return terms, spans


@inlined
def _length(names: Names, term: int) -> int:
    return int(names.terms[term]["lengths"][PLAIN])


@step
def _add_term(words: _Words, parts: Array, into: Names, term: int) -> None:
    """Spell the parts together in every form. In all but the plain one, a doubled letter is written once."""
    end, entry, digits = into.bounds[term * FORMS], into.terms[term], 0
    for form in range(FORMS):
        start, last = end, 0
        for part in range(len(parts)):
            bag = form * len(words.bits) + parts[part]["term"]
            for position in range(words.forms.starts[bag], words.forms.starts[bag + 1]):
                char = words.forms.items[position]
                repeated = last and (char == FIRST_VOWEL or (char == last and char > ord("9")))
                into.chars[end], last = char, last if repeated and form != PLAIN else char
                end += (form == PLAIN or not repeated) and end - start < LONGEST
                digits += form == PLAIN and char <= ord("9")
        end -= form == ARABIC_FORM and end > start + 1 and into.chars[end - 1] == ord("h")  # Hamzah is Hamza
        into.bounds[term * FORMS + form + 1] = end
        entry["keys"][form], entry["lengths"][form] = extend_key(np.uint64(0), into.chars[start:end]), end - start
        for position in range(start, min(start + 3, end) if form == PLAIN else 0):
            entry["start"] |= into.chars[position] << 16 >> 8 * (position - start)
    for part in range(len(parts)):
        entry["bits"] += words.bits[parts[part]["term"]]
        entry["script"] = max(entry["script"], words.scripts[parts[part]["term"]])
    entry["run"], entry["number"] = len(parts) > 1, 4 * digits > entry["lengths"][PLAIN]


@inlined
def _mark_minor_words(words: _Words, own: Array, into: Names, legal_forms: Words, places: Bytes, minor: Ints) -> None:
    """Legal forms are known by their letters, however those are spaced. A name is never made of minor words alone."""
    for first in range(len(own)):
        for kind in (PERSON, ORGANISATION):
            minor[kind] |= (words.minor[own[first]["term"]] & kind > 0) << first
        key = np.uint64(0)
        for last in range(first, min(first + _FORM_WORDS, len(own))):
            key = extend_key(key, form_of(into, own[last]["term"], PLAIN))
            low, high = 0, len(legal_forms) - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if legal_forms[middle] < key else (low, middle)
            if legal_forms[low] == key and places[low] >> (2 if last == len(own) - 1 else int(first > 0)) & 1:
                minor[ORGANISATION] |= (2 << last) - (1 << first)
    minor[PERSON | ORGANISATION] = minor[PERSON] | minor[ORGANISATION]
    for kind in range(len(minor)):
        minor[kind] *= minor[kind] != (1 << len(own)) - 1


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def form_of(names: Names, term: int, form: int) -> Bytes:
    """A view of the characters. Inlined by Numba itself, since it does not let a step return a slice."""
    return names.chars[names.bounds[term * FORMS + form] : names.bounds[term * FORMS + form + 1]]


@inlined
def extend_key(key: np.uint64, chars: Bytes) -> np.uint64:
    """The hash of a text, given that of what comes before these characters."""
    for char in chars:
        key = (key + np.uint64(char)) * _PRIME
    return key


@cache
def _legal_forms() -> tuple[Words, Bytes]:
    """The sorted key of each form, and a bit for each place where it is one: first, inside and last."""
    leading = [(form, FIRST) for form in leading_forms()]
    places: dict[int, int] = {}
    for form, place in (*placed_forms(), *leading):
        key = 0
        for char in form.replace(" ", "").encode():
            key = (key + char) * int(_PRIME) % 2**64
        places[key] = places.get(key, 0) | 1 << (FIRST, INSIDE, LAST).index(place)
    keys = sorted(places)
    return np.array(keys, np.uint64), np.array([places[key] for key in keys], np.uint8)


@cache
def _minor_words() -> dict[str, int]:
    personal = [*affixes(), *spellings("placeholders", "in names")]
    joining = [*spellings("organisation_words", "between words"), "for"]
    particles = [word for word, kind in affixes().items() if kind == "particle"]
    return (
        dict.fromkeys(personal, PERSON)
        | dict.fromkeys(joining, ORGANISATION)
        | dict.fromkeys([*particles, "y"], PERSON | ORGANISATION)
    )
