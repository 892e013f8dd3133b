"""The evidence beside the name: what each detail of a customer says for or against a listed party."""

from collections.abc import Mapping
from itertools import combinations, compress, count, repeat
from math import log2
from typing import NamedTuple

import numpy as np

from sameas.fields.dates import SCALE, date_levels
from sameas.names.normalising import split_words, unmarked
from sameas.runtime.arrays import Array, Bools, Bytes, Ints, Longs, Singles
from sameas.runtime.codes import MISSING, number_as_met
from sameas.runtime.kernel import kernel
from sameas.runtime.ragged import Ragged, gather_sets
from sameas.screening.identifiers import CONCLUSIVE_BITS, identifier_codes, judge_identifiers
from sameas.screening.names.terms import PERSON
from sameas.screening.profiles import Detail, Values, date_ends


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
_SHORT_VALUE = 40  # characters
_DATE_BITS = np.array([*(log2(level.m / level.u) for level in SCALE.levels), 0.0])  # the last is for MISSING
_DATE_CONFLICTS = np.array([*(level.conflicts for level in SCALE.levels), False])
_DATE_TEXTS = np.array([*(f"birth date: {level.name}" for level in SCALE.levels), ""], object)
SAME_DAY, _IN_RANGE = map([level.name for level in SCALE.levels].index, ("exact", "within the same year or range"))


class Evidence(NamedTuple):
    """One detail of many pairs."""

    bits: Array  # 0 when either side has no value
    contradicts: Bools
    levels: Array  # positions in `texts`
    texts: Array  # what each level says; the last, for MISSING, is empty


def weigh_birth_dates(customers: Values, parties: Values, range_ceiling: float) -> Evidence:
    """Of customer `i` against party `i`. Each further date of a party is a further chance to agree by accident."""
    size, dates = len(customers.starts) - 1, np.append(customers.items, parties.items)
    codes, firsts = number_as_met(dates)
    bags = Ragged(np.append(customers.starts, parties.starts[1:] + len(customers.items)), codes)
    left = np.arange(size, dtype=np.int32)
    levels = date_levels(bags, *date_ends(dates[firsts]), left, left + np.int32(size))
    bits = _DATE_BITS[levels]
    bits = np.minimum(bits, np.maximum(bits - np.log2(np.maximum(parties.sizes(), 1)), 0))
    bits = np.where(levels == _IN_RANGE, np.minimum(bits, range_ceiling), bits)
    return Evidence(bits, _DATE_CONFLICTS[levels], levels, _DATE_TEXTS)


def detail_words(values: Array) -> tuple[Ragged, list[str]]:
    """The words of each value, and the distinct words."""
    wording = split_words(values.tolist())
    words = unmarked(wording.words)
    codes = dict(zip(dict.fromkeys(words), count()))
    return Ragged(wording.texts.starts, np.array([*map(codes.get, words)], np.int32)[wording.texts.items]), list(codes)


class SharedDetail:
    """One detail of all the listed parties, as sets of words."""

    def __init__(self, sharing: Sharing, values: Values, bags: Ragged, codes: dict[str, int], rarity: Array) -> None:
        """`bags` holds the words of each of `values`, of which those in `codes` are compared."""
        self._sharing, self._codes = sharing, codes
        self._bits = np.clip(rarity + log2(sharing.m), 0, sharing.most_bits).astype(np.float32)
        usable = np.isin(bags.items, list(codes.values()))
        self._held = gather_sets(values.owners()[bags.owners()][usable], bags.items[usable], len(values.starts) - 1)
        self._texts = np.array([f"{sharing.label}: same", f"{sharing.label}: different", ""], object)

    @classmethod
    def counted(cls, detail: Detail, values: Values, shares: Mapping[str, float], ceiling: float) -> SharedDetail:
        """`shares` holds the chance that a customer has each word."""
        bags, words = detail_words(values.items)
        rarity = -np.log2([shares.get(word, UNSEEN_SHARE) for word in words])
        rarity = np.minimum(rarity, ceiling - log2(SHARED[detail].m))
        return cls(SHARED[detail], values, bags, dict(zip(words, count())), rarity)

    def weigh(self, customers: Values, left: Ints, right: Ints) -> Evidence:
        """Of customers `left` against parties `right`."""
        return self._weigh(customers.starts, self._coded(*detail_words(customers.items)), left, right)

    def _weigh(self, starts: Array, ours: Ragged, left: Ints, right: Ints) -> Evidence:
        found = np.empty(len(left), np.float32)
        _best_shared(starts, ours, self._held, self._bits, left, right, found)
        levels = np.where(np.isnan(found), MISSING, found < 0)
        against = log2((1 - self._sharing.m) / (1 - 2**-self._sharing.most_bits))
        bits = np.where(levels == 0, found, against * (levels == 1))
        return Evidence(bits, (levels == 1) & self._sharing.contradicts, levels, self._texts)

    def _coded(self, bags: Ragged, words: list[str]) -> Ragged:
        codes = np.fromiter(map(self._codes.get, words, repeat(MISSING)), np.int32, len(words))
        return Ragged(bags.starts, codes[bags.items])


class ListedIdentifiers(SharedDetail):
    """The parties' identifiers, by which they can be found too."""

    def __init__(self, values: Values, kinds: Bytes) -> None:
        bags, words = identifier_codes(values.items, listed=True)
        judged = judge_identifiers(words, values.items)
        codes = dict(compress(zip(words, count()), judged.usable))
        super().__init__(SHARED["identifiers"], values, bags, codes, judged.bits)
        self._holders = gather_sets(self._held.items, self._held.owners(), len(words))
        held = self._holders.owners()
        self._conclusive = judged.conclusive[held] | (judged.imo[held] & (kinds[self._holders.items] != PERSON))

    def may_hold(self, customers: Values) -> bool:
        """False if a single record's values plainly hold none, which takes a hundredth of the time of `read`."""
        if len(customers.starts) > 2 or not all(
            text.isascii() and len(text) < _SHORT_VALUE for text in customers.items
        ):
            return len(customers.items) > 0
        texts = ["".join(filter(str.isalnum, text.lower())) for text in customers.items]
        return any(
            text[first:last] in self._codes for text in texts for first, last in combinations(range(len(text) + 1), 2)
        )

    def read(self, customers: Values) -> Ragged:
        """For each customer, the code of each identifier among the listed ones, or MISSING."""
        bags = self._coded(*identifier_codes(customers.items))
        return Ragged(bags.starts[customers.starts], bags.items)

    def holders(self, customers: Ragged) -> tuple[Longs, Bools]:
        """The pairs that share one, as `customer << 32 | party`, and whether it alerts by itself."""
        known = customers.items != MISSING
        entries = Ragged(self._holders.starts, np.arange(len(self._conclusive), dtype=np.int32)).take(
            customers.items[known]
        )
        left = customers.owners()[known].repeat(entries.sizes()).astype(np.int64)
        return left << 32 | self._holders.items[entries.items], self._conclusive[entries.items]

    def weigh_read(self, customers: Ragged, left: Ints, right: Ints, conclusive: Bools) -> Evidence:
        singly = Ragged(np.arange(len(customers.items) + 1), customers.items)
        evidence = self._weigh(customers.starts, singly, left, right)
        return evidence._replace(bits=np.where(conclusive, np.maximum(evidence.bits, CONCLUSIVE_BITS), evidence.bits))


@kernel
def _best_shared(
    values: Array, ours: Ragged, held: Ragged, bits: Singles, left: Ints, right: Ints, found: Singles
) -> None:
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
