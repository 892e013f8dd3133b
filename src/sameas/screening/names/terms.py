"""Names as a screening reads them.

Neighbouring words are also run together, so that an index finds `Abdul Rahman` for `Abdulrahman`. A span is a term in
its place in a name. Sets of a name's words are bit masks.
"""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from sameas.names.forms import FORMS, LONGEST, PLAIN, WordForms, counted, word_forms
from sameas.names.legal_forms import leading_forms, placed_forms
from sameas.names.lexicon import (
    INITIALS,
    RUN,
    Lexicon,
    add_term,
    count_words,
    extend_key,
    form_of,
    key_of,
    key_table,
    length_of,
    lowest,
    make_lexicon,
    slot_of,
    wide,
)
from sameas.names.normalising import ARABIC, HAN, HANGUL, split_words, unmarked
from sameas.names.phrases import FIRST, INSIDE, LAST
from sameas.names.vocabulary import affixes
from sameas.parse.vocabulary import rules, spellings, vocabulary
from sameas.runtime.arrays import Array, Bools, Bytes, Ints, Longs, ULongs
from sameas.runtime.kernel import inlined, kernel, step
from sameas.runtime.ragged import Ragged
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
_FORM_WORDS = 9  # in the longest legal form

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
    lexicon: Lexicon  # the distinct words first
    spans: Ints  # the term of each
    covers: Longs  # and its words
    names: Array


class _Words(NamedTuple):
    """But for the bags, every array has an entry for each distinct word."""

    of_names: Ragged
    after_comma: Bools  # for each item of `of_names`
    in_brackets: Bools
    after_sign: Bools
    forms: WordForms
    uses: Bytes  # the kinds of party in whose names it is minor, and what else it may be


def make_names(texts: Sequence[str], rarity: Rarity, *, listed: bool = False) -> tuple[Names, list[str]]:
    """The names, and their distinct words. `listed` names get further runs."""
    wording = split_words(texts, disguised=True)
    own, (forms, latin), items = unmarked(wording.words), word_forms(wording.words), wording.texts.items
    uses = np.fromiter(map(_word_uses().get, own, repeat(0)), np.uint8, len(own))
    uses[np.isin(forms.scripts, (ARABIC, HAN, HANGUL))] &= ANY_KIND  # romanised, they spell such words by chance
    # Pages that are never written cost nothing, so the buffers are sized for the worst case.
    runs, sizes = RUN_WORDS * len(items) + _MORE_RUNS * len(texts), np.diff(forms.bounds).reshape(FORMS, -1)
    chars = (sizes.sum(0) * np.where(sizes[PLAIN] > 1, 2 * RUN_WORDS + _MORE_RUNS, 2 * MOST_WORDS))[items].sum()
    lexicon, spelled = make_lexicon(forms, runs, chars), counted(latin)
    entries, most = lexicon.terms[: len(own)], np.where(np.isin(forms.scripts, (HAN, HANGUL)), SYLLABLE_BITS, np.inf)
    entries["bits"], entries["rows"] = (
        np.minimum(rarity.bits(own, spelled), most),
        rarity.parties(spelled) if listed else 1,
    )
    names = Names(
        lexicon,
        np.empty(len(items) + runs, np.int32),
        np.empty(len(items) + runs, np.int64),
        np.zeros(len(texts), NAME),
    )
    words = _Words(wording.texts, wording.after_comma, wording.in_brackets, wording.after_sign, forms, uses)
    terms, spans = _make(words, *_legal_forms(), listed, names)
    bounds = lexicon.bounds[: terms * FORMS + 1]
    lexicon = Lexicon(lexicon.chars[: bounds[-1]], bounds, lexicon.terms[:terms], lexicon.related)
    return Names(lexicon, names.spans[:spans], names.covers[:spans], names.names), own


@kernel
def _make(words: _Words, legal_forms: ULongs, places: Bytes, listed: bool, into: Names) -> tuple[int, int]:
    """Return the number of terms and of spans."""
    terms, spans, zero, whole = len(words.uses), 0, wide(0), wide(RUN)  # literals would compile it anew
    for position in range(len(into.names)):
        name, start = into.names[position], words.of_names.starts[position]
        size = min(words.of_names.starts[position + 1] - start, MOST_WORDS)
        name["first"], name["size"] = spans, size
        own, comma = into.spans[spans : spans + size], 0
        for i in range(size - 1, -1, -1):
            own[i], into.covers[spans + i] = words.of_names.items[start + i], 1 << i
            comma = i if i and words.after_comma[start + i] else comma
            name["minor"][PERSON] |= wide(words.in_brackets[start + i]) << i
            name["gaps"] |= wide(words.after_sign[start + i]) << i
        _mark_words(words, own, into.lexicon, legal_forms, places, name)
        every, major = (1 << size) - 1, (1 << size) - 1 & ~wide(name["minor"][PERSON])
        proper = every & ~wide(name["minor"][ORGANISATION])
        comma *= proper >> comma > 0 or major >> comma == 0  # as in "Vela, Ltd", it may part off a legal form
        given = lowest(major >> comma << comma)
        family = (1 << comma) - 1 if comma else highest(major)
        name["ends"], name["comma"] = given | lowest(family & major), comma > 0
        spans += size
        runs = zero
        for first in range(size - 1):
            letters = first
            while letters < size and length_of(into.lexicon.terms[own[letters]]) == 1:
                letters += 1
            for last in range(first + 1, size):
                if last - first < RUN_WORDS or last - first == size - 1 or last == letters - 1:
                    runs += _add_run(words, own, (2 << last) - (1 << first), zero, whole, into, terms, spans, runs)
        turn = comma if comma else count_words(family - 1) * (family > 0)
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
        spelled = proper | (highest(proper) << 1) & every
        for _ in range(ACRONYMS if listed and not comma else 0):
            if count_words(spelled) >= SHORTEST_ACRONYM:
                runs += _add_run(words, own, spelled, zero, wide(INITIALS), into, terms, spans, runs)
            spelled &= ~highest(spelled)
        terms, spans = terms + runs, spans + runs
        name["last"] = spans
    return terms, spans


@inlined
def highest(words: int) -> int:
    while words & words - 1:
        words &= words - 1
    return words


@step
def _add_run(
    words: _Words, own: Ints, chosen: int, first: int, sort: int, into: Names, terms: int, spans: int, runs: int
) -> bool:
    """Add one to the name's `runs`, which follow so many `terms` and `spans`, unless it is too long or is there."""
    key, length, bits, lexicon = np.uint64(0), 0, 0.0, into.lexicon
    for turn in range(len(own) if chosen & chosen - 1 else 0):
        i = (first + turn) % len(own)
        if chosen >> i & 1:
            letters = form_of(lexicon, own[i], PLAIN)[: 1 if sort == INITIALS else LONGEST]
            key, length, bits = extend_key(key, letters), length + len(letters), bits + lexicon.terms[own[i]]["bits"]
    for run in range(runs):
        length *= into.covers[spans + run] != chosen or lexicon.terms[terms + run]["keys"][PLAIN] != key
    if not 0 < length <= LONGEST:
        return False
    add_term(words.forms, own, chosen, first, sort, lexicon, terms + runs)
    lexicon.terms[terms + runs]["bits"], into.spans[spans + runs], into.covers[spans + runs] = (
        bits,
        terms + runs,
        chosen,
    )
    return True


@inlined
def _mark_words(words: _Words, own: Ints, into: Lexicon, legal_forms: ULongs, places: Bytes, name: Array) -> None:
    """Legal forms are known by their letters, however those are spaced. A name is never made of minor words alone."""
    minor, prefix = name["minor"], 0
    minor[ORGANISATION] = minor[PERSON]
    for i in range(len(own)):
        uses, term = words.uses[own[i]], into.terms[own[i]]
        for kind in (PERSON, ORGANISATION):
            minor[kind] |= (uses & kind > 0) << i
        name["frames"] |= (uses & _FRAMING > 0 or (term["digits"] and length_of(term) >= REFERENCE_DIGITS)) << i
        name["breaks"] |= name["frames"] | (uses & _JOINING > 0) << i
        name["business"] |= uses & (_BUSINESS | _FRAMING) == _BUSINESS
    starts, stops = name["breaks"] << 1 | name["gaps"], name["frames"] >> 1 | 1 << max(len(own) - 1, 0)
    for first in range(len(own) - 1, -1, -1):
        key = np.uint64(0)
        for last in range(first, min(first + _FORM_WORDS, len(own))):
            key = extend_key(key, form_of(into, own[last], PLAIN))
            slot = slot_of(legal_forms, key)
            if slot >= 0:
                if places[slot] >> (2 if stops >> last & 1 else int(first > 0)) & 1:
                    minor[ORGANISATION] |= (2 << last) - (1 << first)
                    stops |= (stops >> last & 1) << first >> 1  # "Co LLC" ends in two forms
                    name["business"] |= first < last or length_of(into.terms[own[last]]) > 2
                if places[slot] >> _SHIP_PREFIX & 1 and (first == 0 or starts >> first & 1):
                    prefix |= (2 << last) - (1 << first)
    minor[PERSON | ORGANISATION] = minor[PERSON] | minor[ORGANISATION]
    for kind in range(VESSEL):
        minor[kind] *= minor[kind] != (1 << len(own)) - 1
        minor[kind | VESSEL] = minor[kind] | prefix * (minor[kind] | prefix != (1 << len(own)) - 1)


@cache
def _legal_forms() -> tuple[ULongs, Bytes]:
    """A hash table of the forms' keys, with a bit for each place of a form: first, inside, last or before a ship."""
    forms = [(form, (FIRST, INSIDE, LAST).index(place)) for form, place in placed_forms()]
    forms += [(form, 0) for form in leading_forms()]
    forms += [(form, place) for form in _surroundings("form") for place in (0, 2)]
    forms += [(prefix, _SHIP_PREFIX) for prefix in _surroundings("ship")]
    places: dict[int, int] = {}
    for form, place in forms:
        key = key_of(form.replace(" ", ""))
        places[key] = places.get(key, 0) | 1 << place
    keys, slots = key_table(places)
    uses = np.zeros(len(keys), np.uint8)
    uses[slots] = list(places.values())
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
