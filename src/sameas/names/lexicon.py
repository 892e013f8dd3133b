"""Words as the kernels read them. A term is a word, or several run together, in each of its forms."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from sameas.names.forms import ARABIC_FORM, FIRST_VOWEL, FORMS, LONGEST, PLAIN, SPELLED, WordForms
from sameas.names.vocabulary import relatives
from sameas.runtime.arrays import Array, Bytes, Ints, Longs, ULongs, lazy_zeros
from sameas.runtime.kernel import inlined, kernel, pasted, popcount, step

WORD, RUN, INITIALS = range(3)  # the sorts of term
_PARTICLES = ("van", "von", "vande", "vanden", "vander", "de", "di", "du", "dela", "al", "el")
_PRIME = np.uint64(0x9E3779B97F4A7C15)
_SLOT_SHIFT = np.uint64(64 - 15)  # from a key to its slot in a table that is mostly empty
wide = cast("Callable[[Any], int]", np.int64)  # in a kernel, `int` would keep a field's own width and sign

TERM = np.dtype(  # one cache line, which settles most comparisons
    [
        ("keys", "u8", FORMS),  # a hash of each form
        ("letters", "u4"),  # a bit for each that it has
        ("rows", "i4"),  # that have it
        ("bits", "f4"),  # its rarity, in a screening
        ("start", "u1", 3),  # its first letters, with 0 for any that it lacks
        ("lengths", "u1", FORMS),
        ("script", "u1"),
        ("sort", "u1"),
        ("numeral", "u1"),
        ("digits", "?"),  # so many that it is a number or a code
    ],
    align=True,
)


class Lexicon(NamedTuple):
    """Terms. The arrays are few, since Numba copies the description of each in every call."""

    chars: Bytes
    bounds: Longs  # form `f` of term `t` starts at `bounds[t * FORMS + f]`
    terms: Array
    related: ULongs  # a `key_table` of the particles, and of the sums of the keys of words that stand for each other


def make_lexicon(forms: WordForms, more_terms: int = 0, more_chars: int = 0) -> Lexicon:
    """A term for each word, and room for more. Pages that are never written cost nothing."""
    count = len(forms.scripts) + more_terms
    chars = np.empty(len(forms.chars) + more_chars + 1, np.uint8)
    lexicon = Lexicon(chars, lazy_zeros(count * FORMS + 1, np.int64), lazy_zeros(count, TERM), _related())
    _add_words(forms, np.empty(1, np.int32), lexicon)
    return lexicon


@kernel
def _add_words(forms: WordForms, one: Ints, into: Lexicon) -> None:
    for word in range(len(forms.scripts)):
        one[0] = word
        add_term(forms, one, wide(1), wide(0), wide(WORD), into, word)
        into.terms[word]["numeral"] = forms.numerals[word]


@step
def add_term(forms: WordForms, words: Ints, chosen: int, first: int, sort: int, into: Lexicon, term: int) -> None:
    """Spell the `chosen` words together in every form, from the `first` round.

    In all but the plain form, a doubled letter is written once. Initials have no other form.
    """
    end, entry, digits = into.bounds[term * FORMS], into.terms[term], 0
    for form in range(FORMS):
        start, last = end, 0
        for turn in range(len(words) if sort != INITIALS or form == PLAIN else 0):
            i = first + turn - len(words) * (first + turn >= len(words))
            if not chosen >> i & 1:
                continue
            bag = form * len(forms.scripts) + words[i]
            for position in range(
                forms.bounds[bag], forms.bounds[bag] + 1 if sort == INITIALS else forms.bounds[bag + 1]
            ):
                char = forms.chars[position]
                repeated = last and (char == FIRST_VOWEL or (char == last and ord("9") < char <= ord("z")))
                into.chars[end], last = char, last if repeated and form != PLAIN else char
                end += (form == PLAIN or not repeated) and end - start < LONGEST
                digits += form == SPELLED and char <= ord("9")
            entry["script"] = max(entry["script"], forms.scripts[words[i]])
        end -= form == ARABIC_FORM and end > start + 1 and into.chars[end - 1] == ord("h")  # Hamzah is Hamza
        into.bounds[term * FORMS + form + 1] = end
        entry["keys"][form], entry["lengths"][form] = extend_key(np.uint64(0), into.chars[start:end]), end - start
        for position in range(start, end if form == PLAIN else start):
            entry["letters"] |= 1 << (into.chars[position] & 31)
            if position < start + 3:
                entry["start"][position - start] = into.chars[position]
    entry["sort"], entry["digits"] = sort, 4 * digits > entry["lengths"][PLAIN]


@pasted
def form_of(lexicon: Lexicon, term: int, form: int) -> Array:
    """A view of the characters."""
    return lexicon.chars[lexicon.bounds[term * FORMS + form] : lexicon.bounds[term * FORMS + form + 1]]


@inlined
def length_of(term: Array) -> int:
    return wide(term["lengths"][PLAIN])


@inlined
def is_number(term: Array, ends_name: bool) -> bool:
    """Whether the word numbers a name, as in Fund 14, Fund XIV and Fund B."""
    return bool(term["digits"] or term["numeral"] or (ends_name and length_of(term) == 1))


@inlined
def extend_key(key: np.uint64, chars: Bytes) -> np.uint64:
    """The hash of a text, given that of what comes before these characters."""
    for char in chars:
        key = (key + np.uint64(char)) * _PRIME
    return key


def key_of(text: str) -> int:
    """`extend_key` for a whole text, outside a kernel."""
    key, prime = 0, int(_PRIME)
    for char in text.encode():
        key = (key + char) * prime % 2**64
    return key


def key_table(keys: Iterable[int]) -> tuple[ULongs, list[int]]:
    """A hash table for `slot_of`, and the slot of each of these distinct keys."""
    slots: dict[int, int] = {}
    for key in keys:
        slot = key >> int(_SLOT_SHIFT)
        while slot in slots:
            slot += 1
        slots[slot] = key
    table = np.zeros((2**64 >> int(_SLOT_SHIFT)) + len(slots), np.uint64)
    table[list(slots)] = np.array(list(slots.values()), np.uint64)
    return table, list(slots)


@inlined
def slot_of(table: ULongs, key: np.uint64) -> int:
    """Where the key is, or -1."""
    slot = wide(key >> _SLOT_SHIFT)
    while table[slot] and table[slot] != key:
        slot += 1
    return slot if table[slot] else -1


@cache
def _related() -> ULongs:
    key = cache(key_of)
    pairs = {(key(word) + key(other)) % 2**64 for word, others in relatives().items() for other in others}
    return key_table([*pairs, *map(key_of, _PARTICLES)])[0]


@inlined
def count_words(words: int) -> int:
    """The size of a set of a name's words, which is a bit mask."""
    return popcount(np.uint64(words))


@inlined
def lowest(words: int) -> int:
    return words & -words


@inlined
def first_word(words: int) -> int:
    """The position of the first of a set of words."""
    return count_words(lowest(words) - 1)
