"""How surprising it is that a customer's name holds a given word."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from math import log2

import numpy as np

from sameas.fields.field import FEW_ROWS
from sameas.names.forms import respelled
from sameas.names.vocabulary import affixes, nicknames
from sameas.parse.vocabulary import vocabulary
from sameas.runtime.arrays import Singles

# The bits of a word that was not counted, by its length
UNSEEN = np.array([4, 4, 8, 11, 14, 16, 17.5, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32])
# Counts are divided by at least so many customers, and by so many parties more than there are. A short file of test
# names, or one of a few large families, would otherwise make the very names that matter look common.
FEWEST_CUSTOMERS, MORE_PARTIES = 50_000, 2_000
LIKE_THE_LIST = 0.1  # the share of customers who are taken to be named as listed parties are
KNOWN_NAME, KNOWN_WORD = 2.0**-13, 2.0**-9  # the least share of a common given name, and of a word such as "Trading"
WIDEST, KNOWN_SPREAD = 5.0, 4.0  # bits: a word of 32 listed parties says as little of which is meant as "Trading" does


class Rarity:
    """From the counts of respelled words among the `sampled` customers, and among the listed parties."""

    def __init__(self, customers: Mapping[str, int], sampled: int, listed: Mapping[str, int], parties: int) -> None:
        shares: Counter[str] = Counter(_known())
        shares.update({word: (count - FEW_ROWS) / max(sampled, FEWEST_CUSTOMERS) for word, count in customers.items()})
        shares.update({word: LIKE_THE_LIST * (count - 1) / (parties + MORE_PARTIES) for word, count in listed.items()})
        spreads: Counter[str] = Counter({word: KNOWN_SPREAD for word, share in _known().items() if share == KNOWN_WORD})
        spreads.update({word: log2(count) for word, count in listed.items()})
        self._shares, self._spreads = dict(shares), dict(spreads)

    def bits(self, words: Sequence[str], spelled: Sequence[str]) -> Singles:
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        counted = np.fromiter(map(self._shares.get, spelled, repeat(0.0)), np.float64, len(words))
        bits: Singles = -np.log2(counted + np.exp2(-UNSEEN.take(lengths, mode="clip"))).astype(np.float32)
        return bits

    def spreads(self, spelled: Sequence[str]) -> Singles:
        """The log2 of how many listed parties have each word."""
        return np.fromiter(map(self._spreads.get, spelled, repeat(0.0)), np.float32, len(spelled))


def uncounted() -> Rarity:
    return Rarity({}, 0, {}, 0)


@cache
def _known() -> dict[str, float]:
    lists = (vocabulary(name) for name in ("organisation_words", "sibling_words", "legal_forms", "name_surroundings"))
    words = [word for phrases in (*lists, affixes()) for phrase in phrases for word in phrase.split()]
    known = dict.fromkeys(respelled(nicknames()["name"].unique().to_list()), KNOWN_NAME)
    return known | dict.fromkeys(respelled(words), KNOWN_WORD)
