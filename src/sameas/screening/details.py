"""The evidence beside the name: what each detail of a customer says for or against a listed party."""

import re
from collections.abc import Mapping
from itertools import repeat
from math import log2
from typing import NamedTuple

import numpy as np

from sameas.fields.dates import SCALE, date_levels
from sameas.fields.names.scripts import plain_lines, split_words
from sameas.runtime.arrays import Array, Bools, Ints, Singles
from sameas.runtime.bags import Bags, gather_sets
from sameas.runtime.codes import MISSING, number_as_met
from sameas.runtime.kernel import kernel
from sameas.screening.profiles import Detail, Profiles, Values, date_ends


class Sharing(NamedTuple):
    """A detail that two records either share or do not."""

    label: str
    m: float  # the share of matches that agree, when both have a value
    most_bits: float  # however rare the value is: names, countries and places all go together
    contradicts: bool  # when it differs


SHARED: dict[Detail, Sharing] = {
    "sex": Sharing("sex", 0.9, 1.0, True),
    "countries": Sharing("country", 0.85, 5.0, True),
    "places": Sharing("place", 0.3, 6.0, False),
    "identifiers": Sharing("identifier", 0.3, 34.0, False),
}
COUNTED: tuple[Detail, ...] = ("countries", "places")  # their values' frequencies are part of the model
PLACE_WORDS = 0.6  # the share of a customer's place or address that must be among the party's
UNSEEN_SHARE = 1e-9  # so small that a word which was never counted has its detail's `most_bits`
SHORTEST_IDENTIFIER = 5  # characters
IN_USE = 100  # about one in so many of the numbers of a given length is somebody's
_DATE_BITS = np.array([*(log2(level.m / level.u) for level in SCALE.levels), 0.0])  # the last is for MISSING
_DATE_CONFLICTS = np.array([*(level.conflicts for level in SCALE.levels), False])
_DATE_TEXTS = np.array([*(f"birth date: {level.name}" for level in SCALE.levels), ""], object)
_DECIMAL = re.compile(r"[.,]0\s*$")  # which a spreadsheet adds to a number
_LEADING_ZEROS = re.compile(r"(?m)^0+")  # which it drops


class Evidence(NamedTuple):
    """One detail of many pairs."""

    bits: Array  # 0 when either side has no value
    contradicts: Bools
    levels: Array  # positions in `texts`
    texts: Array  # what each level says; the last, for MISSING, is empty


def weigh_birth_dates(customers: Values, parties: Values) -> Evidence:
    """Of customer `i` against party `i`. Each further date of a party is a further chance to agree by accident."""
    count, dates = len(customers.starts) - 1, np.append(customers.items, parties.items)
    codes, firsts = number_as_met(dates)
    bags = Bags(np.append(customers.starts, parties.starts[1:] + len(customers.items)), codes)
    left = np.arange(count, dtype=np.int32)
    levels = date_levels(bags, *date_ends(dates[firsts]), left, left + np.int32(count))
    bits = _DATE_BITS[levels]
    bits = np.minimum(bits, np.maximum(bits - np.log2(np.maximum(parties.sizes(), 1)), 0))
    return Evidence(bits, _DATE_CONFLICTS[levels], levels, _DATE_TEXTS)


def detail_words(detail: Detail, values: Array) -> tuple[Bags, list[str]]:
    """The words of each value, and the distinct words. An identifier is one word, however it is punctuated."""
    texts = values.tolist()
    if detail == "identifiers" and texts:
        lines = plain_lines(list(map(_DECIMAL.sub, repeat(""), texts)))
        texts = _LEADING_ZEROS.sub("", "\n".join(lines).replace(" ", "")).split("\n")
    wording = split_words(texts)
    return wording.texts, wording.words


class SharedDetail:
    """One detail of all the listed parties, as sets of words."""

    def __init__(self, detail: Detail, parties: Profiles, shares: Mapping[str, float]) -> None:
        """`shares` holds the chance that a customer has each word."""
        self._detail, self._sharing, values = detail, SHARED[detail], parties[detail]
        bags, words = detail_words(detail, values.items)
        if detail == "identifiers":
            usable = [len(word) >= SHORTEST_IDENTIFIER and len(set(word)) > 2 and not word.isalpha() for word in words]
            rarity = np.array([len(word) * log2(10) - log2(IN_USE) for word in words])
        else:
            usable, rarity = [True] * len(words), -np.log2([shares.get(word, UNSEEN_SHARE) for word in words])
        self._codes = {word: code for code, word in enumerate(words) if usable[code]}
        self._bits = np.clip(rarity + log2(self._sharing.m), 0, self._sharing.most_bits).astype(np.float32)
        owners, codes = values.owners()[bags.owners()], self._code(words)[bags.items]
        self._held = gather_sets(owners, codes, len(values.starts) - 1)
        self._holders = gather_sets(self._held.items, self._held.owners(), len(words))
        self._texts = np.array([f"{self._sharing.label}: same", f"{self._sharing.label}: different", ""], object)

    def holders(self, customers: Values) -> tuple[Ints, Ints]:
        """The pairs of a customer and a party that share a word."""
        bags, words = detail_words(self._detail, customers.items)
        codes = self._code(words)[bags.items]
        parties = self._holders.take(codes[codes != MISSING])
        return customers.owners()[bags.owners()[codes != MISSING]].repeat(parties.sizes()), parties.items

    def weigh(self, customers: Values, left: Ints, right: Ints) -> Evidence:
        """Of customers `left` against parties `right`."""
        bags, words = detail_words(self._detail, customers.items)
        ours, found = Bags(bags.starts, self._code(words)[bags.items]), np.empty(len(left), np.float32)
        _best_shared(customers.starts, ours, self._held, self._bits, left, right, found)
        levels = np.where(np.isnan(found), MISSING, found < 0)
        against = log2((1 - self._sharing.m) / (1 - 2**-self._sharing.most_bits))
        bits = np.where(levels == 0, found, against * (levels == 1))
        return Evidence(bits, (levels == 1) & self._sharing.contradicts, levels, self._texts)

    def _code(self, words: list[str]) -> Ints:
        return np.fromiter(map(self._codes.get, words, repeat(MISSING)), np.int32, len(words))


@kernel
def _best_shared(values: Array, ours: Bags, held: Bags, bits: Singles, left: Ints, right: Ints, found: Singles) -> None:
    """The bits of the rarest word in any of a customer's values that the party has; -1 for none, NaN for no values."""
    for pair in range(len(left)):
        theirs, best = held.items[held.starts[right[pair]] : held.starts[right[pair] + 1]], np.nan
        for value in range(values[left[pair]], values[left[pair] + 1] if len(theirs) else 0):
            words, shared, rarest = ours.items[ours.starts[value] : ours.starts[value + 1]], 0, 0.0
            for word in words:
                for other in theirs:
                    if word == other:
                        shared, rarest = shared + 1, max(rarest, bits[word])
            if len(words):
                own = rarest if shared >= PLACE_WORDS * len(words) else -1.0
                best = best if best > own else own
        found[pair] = best
