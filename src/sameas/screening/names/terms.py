"""Names as the kernels read them.

A term is a word, or neighbouring words run together, so that `Abdul Rahman` meets `Abdulrahman`. A span is a term in
its place in a name. Sets of a name's words are bit masks.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, cast

import numpy as np

from sameas.names.disguises import name_words
from sameas.names.forms import ARABIC_FORM, FIRST_VOWEL, FORMS, LONGEST, PLAIN, SPELLED, word_forms
from sameas.names.scripts import ARABIC, HAN, HANGUL
from sameas.names.vocabulary import affixes
from sameas.parse.legal_forms import leading_forms, placed_forms
from sameas.parse.phrases import FIRST, INSIDE, LAST
from sameas.parse.vocabulary import rules, spellings, vocabulary
from sameas.runtime.arrays import Array, Bools, Bytes, Longs, Singles, Words
from sameas.runtime.bags import Bags
from sameas.runtime.kernel import inlined, kernel, pasted, popcount, step
from sameas.screening.names.rarity import Rarity

MOST_WORDS = 32  # of one name; the rest is not compared
RUN_WORDS = 3  # in a run, unless it is the whole name or a row of single letters
PERSON, ORGANISATION, VESSEL = 1, 2, 4  # flags; a vessel is an organisation too, and a party of unknown kind all three
ANY_KIND = PERSON | ORGANISATION | VESSEL
_JOINING, _FRAMING, _BUSINESS = 8, 16, 32  # what else a word may be, beside minor in the names of those kinds
_SHIP_PREFIX = 3  # a place of a form, after first, inside and last
REFERENCE_DIGITS = 4  # a shorter number may be part of a name, as in "Ocean 7"
SHORTEST_ACRONYM = 4  # letters; of three there are too few for the thousands of listed organisations
ACRONYMS = 4  # of a name: with a word such as Company, without it, and without last words that may name a branch
_MORE_RUNS = 10  # of a name, at most, beside those of neighbouring words
SYLLABLE_BITS = 9.0  # at most, for one that is read from a character: names use only a few hundred
CLIPPED = 5  # letters, at most
_VOWELS = sum(1 << (letter & 31) for letter in b"aeiouy")
_FORM_WORDS = 9  # in the longest legal form
_FORM_SHIFT = np.uint64(64 - 13)  # from a form's key to its slot in a table that is mostly empty
_PRIME = np.uint64(0x9E3779B97F4A7C15)
wide = cast("Callable[[Any], int]", np.int64)  # in a kernel, `int` would keep a field's own width and sign

TERM = np.dtype(  # one cache line, which settles most comparisons
    [
        ("keys", "u8", FORMS),  # a hash of each form
        ("start", "u4"),  # its first three letters, a byte each, with 0 for any that it lacks
        ("bits", "f4"),
        ("spread", "f4"),
        ("lengths", "u1", FORMS),
        ("script", "u1"),
        ("run", "?"),
        ("number", "?"),
        ("clipped", "?"),  # a few letters with no vowel among the last, as in Wm, Mohd and Indl
        ("acronym", "?"),
    ],
    align=True,
)
SPAN = np.dtype([("term", "i4"), ("words", "u4")], align=True)
NAME = np.dtype(
    [
        ("first", "i4"),  # its spans: the words in order, and then the runs
        ("last", "i4"),
        ("size", "i4"),  # in words
        ("minor", "u4", 8),  # by kind of party: titles, particles, legal forms, a ship's prefix and words in brackets
        ("ends", "u4"),  # the first given name and the family name, if it is a person's
        ("breaks", "u4"),  # words at which a name in a longer text ends
        ("frames", "u4"),  # those of them that show it to be such a text: account words and references
        ("gaps", "u4"),  # words that follow a sign such as & or /
        ("comma", "?"),
        ("business", "?"),  # it has a legal form or a word such as "Trading"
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
    after_sign: Bools
    forms: Bags
    bits: Singles
    spreads: Singles
    scripts: Bytes
    uses: Bytes  # the kinds of party in whose names it is minor, and what else it may be


def make_names(texts: Sequence[str], rarity: Rarity, *, listed: bool = False) -> tuple[Names, list[str]]:
    """The names, and their distinct words. `listed` names get further runs."""
    wording = name_words(texts)
    own, (forms, spelled) = wording.words, word_forms(wording.words)
    uses = np.fromiter(map(_word_uses().get, own, repeat(0)), np.uint8, len(own))
    uses[np.isin(wording.scripts, (ARABIC, HAN, HANGUL))] &= ANY_KIND  # romanised, they spell such words by chance
    words = _Words(
        wording.texts,
        wording.after_comma,
        wording.in_brackets,
        wording.after_sign,
        forms,
        np.minimum(
            rarity.bits(own, spelled),
            np.where(np.isin(wording.scripts, (HAN, HANGUL)), SYLLABLE_BITS, np.inf),
            dtype=np.float32,
        ),
        rarity.spreads(spelled if listed else [""] * len(own)),
        wording.scripts,
        uses,
    )
    # Pages that are never written cost nothing, so the buffers are sized for the worst case.
    runs = RUN_WORDS * len(wording.texts.items) + _MORE_RUNS * len(texts)
    sizes = forms.sizes().reshape(FORMS, -1)
    chars = (sizes.sum(0) * np.where(sizes[PLAIN] > 1, 2 * RUN_WORDS + _MORE_RUNS, 2 * MOST_WORDS))[
        wording.texts.items
    ].sum()
    names = Names(
        np.empty(len(forms.items) + chars + 1, np.uint8),
        np.zeros((len(own) + runs) * FORMS + 1, np.int64),
        np.zeros(len(own) + runs, TERM),
        np.empty(len(wording.texts.items) + runs, SPAN),
        np.zeros(len(texts), NAME),
    )
    terms, spans = _make(words, *_legal_forms(), listed, names)
    bounds = names.bounds[: terms * FORMS + 1]
    return Names(names.chars[: bounds[-1]], bounds, names.terms[:terms], names.spans[:spans], names.names), own


@kernel
def _make(words: _Words, legal_forms: Words, places: Bytes, listed: bool, into: Names) -> tuple[int, int]:
    """Return the number of terms and of spans."""
    terms, spans, zero, whole = len(words.bits), 0, wide(0), wide(LONGEST)  # literals would compile it anew
    for word in range(terms):
        into.spans[0]["term"] = word
        _add_term(words, into.spans[:1], zero + 1, zero, whole, into, word)
    for position in range(len(into.names)):
        name, start = into.names[position], words.of_names.starts[position]
        size = min(words.of_names.starts[position + 1] - start, MOST_WORDS)
        name["first"], name["size"] = spans, size
        own, comma = into.spans[spans : spans + size], 0
        for i in range(size - 1, -1, -1):
            own[i]["term"], own[i]["words"] = words.of_names.items[start + i], 1 << i
            comma = i if i and words.after_comma[start + i] else comma
            name["minor"][PERSON] |= wide(words.in_brackets[start + i]) << i
            name["gaps"] |= wide(words.after_sign[start + i]) << i
        _mark_words(words, own, into, legal_forms, places, name)
        every, major = (1 << size) - 1, (1 << size) - 1 & ~wide(name["minor"][PERSON])
        proper = every & ~wide(name["minor"][ORGANISATION])
        comma *= proper >> comma > 0 or major >> comma == 0  # as in "Vela, Ltd", it may part off a legal form
        given = lowest(major >> comma << comma)
        family = (1 << comma) - 1 if comma else _highest(major)
        name["ends"], name["comma"] = given | lowest(family & major), comma > 0
        spans += size
        runs = zero
        for first in range(size - 1):
            letters = first
            while letters < size and _length(into, own[letters]["term"]) == 1:
                letters += 1
            for last in range(first + 1, size):
                if last - first < RUN_WORDS or last - first == size - 1 or last == letters - 1:
                    runs += _add_run(words, own, (2 << last) - (1 << first), zero, whole, into, terms, spans, runs)
        turn = comma if comma else popcount(np.uint64(family - 1)) * (family > 0)
        # As the name is written with no spaces: turned round, without its middle names, or without its legal form.
        for chosen, first in (
            (wide(1 | every + 1 >> 1) * (comma > 0), size - 1),
            (every * listed, turn),
            ((given | family) * listed, turn),
            ((given | family) * listed, zero),
            (wide(name["ends"]) * listed, turn),
            (proper * listed, zero),
        ):
            if chosen:
                runs += _add_run(words, own, chosen, first, whole, into, terms, spans, runs)
        spelled = proper | (_highest(proper) << 1) & every
        for _ in range(ACRONYMS if listed and not comma else 0):
            if popcount(np.uint64(spelled)) >= SHORTEST_ACRONYM:
                runs += _add_run(words, own, spelled, zero, zero + 1, into, terms, spans, runs)
            spelled &= ~_highest(spelled)
        terms, spans = terms + runs, spans + runs
        name["last"] = spans
    return terms, spans


@inlined
def lowest(words: int) -> int:
    return words & -words


@inlined
def _highest(words: int) -> int:
    while words & words - 1:
        words &= words - 1
    return words


@inlined
def _length(names: Names, term: int) -> int:
    return int(names.terms[term]["lengths"][PLAIN])


@step
def _add_run(
    words: _Words, own: Array, chosen: int, first: int, most: int, into: Names, terms: int, spans: int, runs: int
) -> bool:
    """Add one to the name's `runs`, which follow so many `terms` and `spans`, unless it is too long or is there."""
    key, length = np.uint64(0), 0
    for turn in range(len(own) if chosen & chosen - 1 else 0):
        i = (first + turn) % len(own)
        if chosen >> i & 1:
            letters = form_of(into, own[i]["term"], PLAIN)[:most]
            key, length = extend_key(key, letters), length + len(letters)
    for run in range(runs):
        length *= into.spans[spans + run]["words"] != chosen or into.terms[terms + run]["keys"][PLAIN] != key
    if not 0 < length <= LONGEST:
        return False
    _add_term(words, own, chosen, first, most, into, terms + runs)
    into.spans[spans + runs]["term"], into.spans[spans + runs]["words"] = terms + runs, chosen
    return True


@step
def _add_term(words: _Words, own: Array, chosen: int, first: int, most: int, into: Names, term: int) -> None:
    """Spell the `chosen` words together in every form, from the `first` round, with the `most` letters of each.

    In all but the plain form, a doubled letter is written once. An acronym has no other form.
    """
    end, entry, digits = into.bounds[term * FORMS], into.terms[term], 0
    for form in range(FORMS):
        start, last = end, 0
        for turn in range(len(own) if most > 1 or form == PLAIN else 0):
            i = first + turn - len(own) * (first + turn >= len(own))
            if not chosen >> i & 1:
                continue
            word = own[i]["term"]
            bag = form * len(words.bits) + word
            for position in range(
                words.forms.starts[bag], min(words.forms.starts[bag + 1], words.forms.starts[bag] + most)
            ):
                char = words.forms.items[position]
                repeated = last and (char == FIRST_VOWEL or (char == last and char > ord("9")))
                into.chars[end], last = char, last if repeated and form != PLAIN else char
                end += (form == PLAIN or not repeated) and end - start < LONGEST
                digits += form == SPELLED and char <= ord("9")
            if form == PLAIN:
                entry["bits"], entry["spread"] = entry["bits"] + words.bits[word], words.spreads[word]
                entry["script"] = max(entry["script"], words.scripts[word])
        end -= form == ARABIC_FORM and end > start + 1 and into.chars[end - 1] == ord("h")  # Hamzah is Hamza
        into.bounds[term * FORMS + form + 1] = end
        entry["keys"][form], entry["lengths"][form] = extend_key(np.uint64(0), into.chars[start:end]), end - start
        if form == PLAIN:
            for position in range(start, min(start + 3, end)):
                entry["start"] |= into.chars[position] << 16 >> 8 * (position - start)
            entry["clipped"] = 1 < end - start <= CLIPPED and not (
                is_vowel(into.chars[end - 1]) or (end - start > 2 and is_vowel(into.chars[end - 2]))
            )
    entry["run"], entry["acronym"] = chosen > 1, most == 1
    entry["number"] = 4 * digits > entry["lengths"][PLAIN]


@inlined
def is_vowel(letter: int) -> bool:
    return bool(letter > ord("9") and _VOWELS >> (letter & 31) & 1)


@inlined
def _mark_words(words: _Words, own: Array, into: Names, legal_forms: Words, places: Bytes, name: Array) -> None:
    """Legal forms are known by their letters, however those are spaced. A name is never made of minor words alone."""
    minor, prefix = name["minor"], 0
    minor[ORGANISATION] = minor[PERSON]
    for i in range(len(own)):
        uses, term = words.uses[own[i]["term"]], into.terms[own[i]["term"]]
        for kind in (PERSON, ORGANISATION):
            minor[kind] |= (uses & kind > 0) << i
        name["frames"] |= (uses & _FRAMING > 0 or (term["number"] and term["lengths"][PLAIN] >= REFERENCE_DIGITS)) << i
        name["breaks"] |= name["frames"] | (uses & _JOINING > 0) << i
        name["business"] |= uses & (_BUSINESS | _FRAMING) == _BUSINESS
    starts, stops = name["breaks"] << 1 | name["gaps"], name["frames"] >> 1 | 1 << max(len(own) - 1, 0)
    for first in range(len(own) - 1, -1, -1):
        key = np.uint64(0)
        for last in range(first, min(first + _FORM_WORDS, len(own))):
            key = extend_key(key, form_of(into, own[last]["term"], PLAIN))
            slot = np.int64(key >> _FORM_SHIFT)
            while legal_forms[slot] and legal_forms[slot] != key:
                slot += 1
            if legal_forms[slot] == key:
                if places[slot] >> (2 if stops >> last & 1 else int(first > 0)) & 1:
                    minor[ORGANISATION] |= (2 << last) - (1 << first)
                    stops |= (stops >> last & 1) << first >> 1  # "Co LLC" ends in two forms
                    name["business"] |= first < last or _length(into, own[last]["term"]) > 2
                if places[slot] >> _SHIP_PREFIX & 1 and (first == 0 or starts >> first & 1):
                    prefix |= (2 << last) - (1 << first)
    minor[PERSON | ORGANISATION] = minor[PERSON] | minor[ORGANISATION]
    for kind in range(VESSEL):
        minor[kind] *= minor[kind] != (1 << len(own)) - 1
        minor[kind | VESSEL] = minor[kind] | prefix * (minor[kind] | prefix != (1 << len(own)) - 1)


@pasted
def form_of(names: Names, term: int, form: int) -> Array:
    """A view of the characters."""
    return names.chars[names.bounds[term * FORMS + form] : names.bounds[term * FORMS + form + 1]]


@inlined
def extend_key(key: np.uint64, chars: Bytes) -> np.uint64:
    """The hash of a text, given that of what comes before these characters."""
    for char in chars:
        key = (key + np.uint64(char)) * _PRIME
    return key


@cache
def _legal_forms() -> tuple[Words, Bytes]:
    """A hash table of the forms' keys, with a bit for each place of a form: first, inside, last or before a ship."""
    forms = [(form, (FIRST, INSIDE, LAST).index(place)) for form, place in placed_forms()]
    forms += [(form, 0) for form in leading_forms()]
    forms += [(form, place) for form in _surroundings("form") for place in (0, 2)]
    forms += [(prefix, _SHIP_PREFIX) for prefix in _surroundings("ship")]
    places: dict[int, int] = {}
    for form, place in forms:
        key = 0
        for char in form.replace(" ", "").encode():
            key = (key + char) * int(_PRIME) % 2**64
        places[key] = places.get(key, 0) | 1 << place
    size = (2**64 >> int(_FORM_SHIFT)) + len(places)
    keys, uses = np.zeros(size, np.uint64), np.zeros(size, np.uint8)
    for key, bits in places.items():
        slot = key >> int(_FORM_SHIFT)
        while keys[slot]:
            slot += 1
        keys[slot], uses[slot] = key, bits
    return keys, uses


def _surroundings(*uses: str) -> list[str]:
    return [word for use, words in rules("name_surroundings") if use in uses for word in words]


@cache
def _word_uses() -> dict[str, int]:
    joining = [*spellings("organisation_words", "between words"), *_surroundings("linking", "joining or linking")]
    particles = [word for word, kind in affixes().items() if kind == "particle"]
    business = vocabulary("organisation_words")
    business_words = {*business, *business.values(), *vocabulary("sibling_words"), "bank"} - {*joining, *affixes()}
    uses: dict[str, int] = {}
    for use, words in (
        (PERSON, [*affixes(), *spellings("placeholders", "in names")]),
        (ORGANISATION, joining),
        (PERSON | ORGANISATION, [*particles, "y"]),
        (_JOINING, _surroundings("joining", "joining or linking")),
        (_FRAMING, _surroundings("account", "payment")),
        (_BUSINESS, [word for word in business_words if len(word) > 2]),
    ):
        uses |= {word: uses.get(word, 0) | use for word in words}
    return uses
