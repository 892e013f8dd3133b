"""How surprising it is that a customer's name holds a given word."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat

import numpy as np

from sameas.fields.field import FEW_ROWS
from sameas.names import likeness as like
from sameas.names.forms import respelled
from sameas.names.normalising import HAN, HANGUL
from sameas.names.vocabulary import affixes, nicknames
from sameas.parse.vocabulary import vocabulary
from sameas.runtime.arrays import Array, Ints, Singles
from sameas.runtime.kernel import inlined

# The bits of a word that was not counted, by its length
UNSEEN = np.array([4, 4, 8, 11, 14, 16, 17.5, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32])
# Counts are divided by at least so many customers, and by so many parties more than there are. A short file of test
# names, or one of a few large families, would otherwise make the very names that matter look common.
FEWEST_CUSTOMERS, MORE_PARTIES = 50_000, 2_000
LIKE_THE_LIST = 0.1  # the share of customers who are taken to be named as listed parties are
KNOWN_NAME, KNOWN_WORD = 2.0**-13, 2.0**-9  # the least share of a common given name, and of a word such as "Trading"
MOST_PARTIES, KNOWN_PARTIES = 32, 16  # a word of so many listed parties says as little of which is meant as "Trading"

# A likeness is worth the rarity of the commoner term less a little, since a namesake makes the same slips. It is also
# worth no more than the rarity of the rarer term less the bits of that very slip, so Joan says little for John. And
# short terms are alike by chance, so each letter that they share brings only so much.
_WORTHS = {  # a little, the slip, and a letter
    (like.EQUAL, like.JOINED): (0, 0, 99),
    (like.RESPELLED, like.TRANSLITERATED, like.OTHER_VOWELS): (0.5, 1, 3.5),
    (like.VARIANT, like.NICKNAME, like.SYLLABLE, like.VOWELS): (1, 3, 3),
    (like.TYPO,): (1, 5, 3),
    (like.WITHIN,): (2, 2, 2.5),
    (like.SOUND,): (2, 5, 3),
    (like.CLOSE, like.STEM, like.DISTANT): (3, 8, 2.5),
    (like.PART,): (3, 4, 2),
    (like.ACRONYM,): (0, 0, 4),
}
_LITTLE, _SLIP, _PER_LETTER = (
    like.by_level({level: own[column] for levels, own in _WORTHS.items() for level in levels}) for column in range(3)
)
SHORTER = 1.5  # bits; a word's rarity is partly judged by its length, which another script understates


class Rarity:
    """From the counts of respelled words among the `sampled` customers, and among the listed parties."""

    def __init__(self, customers: Mapping[str, int], sampled: int, listed: Mapping[str, int], parties: int) -> None:
        shares: Counter[str] = Counter(_known())
        shares.update({word: (count - FEW_ROWS) / max(sampled, FEWEST_CUSTOMERS) for word, count in customers.items()})
        shares.update({word: LIKE_THE_LIST * (count - 1) / (parties + MORE_PARTIES) for word, count in listed.items()})
        known = {word: KNOWN_PARTIES * listed.get(word, 1) for word, share in _known().items() if share == KNOWN_WORD}
        self._shares, self._parties = dict(shares), {**listed, **known}

    def bits(self, words: Sequence[str], spelled: Sequence[str]) -> Singles:
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        counted = np.fromiter(map(self._shares.get, spelled, repeat(0.0)), np.float64, len(words))
        bits: Singles = -np.log2(counted + np.exp2(-UNSEEN.take(lengths, mode="clip"))).astype(np.float32)
        return bits

    def parties(self, spelled: Sequence[str]) -> Ints:
        """How many listed parties have each word, up to MOST_PARTIES."""
        return np.fromiter(map(self._parties.get, spelled, repeat(1)), np.int32, len(spelled)).clip(max=MOST_PARTIES)


@inlined
def bits_of(level: int, letters: int, one: Array, other: Array) -> float:
    """What two terms that are so alike are worth."""
    script = max(one["script"], other["script"])
    more = SHORTER * (one["script"] != other["script"] and script not in (HAN, HANGUL))
    a, b = one["bits"] + more * (one["script"] == script), other["bits"] + more * (other["script"] == script)
    return float(max(min(min(a, b) - _LITTLE[level], max(a, b) - _SLIP[level], _PER_LETTER[level] * letters), 0.0))


def uncounted() -> Rarity:
    return Rarity({}, 0, {}, 0)


@cache
def _known() -> dict[str, float]:
    lists = (vocabulary(name) for name in ("organisation_words", "sibling_words", "legal_forms", "name_surroundings"))
    words = [word for phrases in (*lists, affixes()) for phrase in phrases for word in phrase.split()]
    known = dict.fromkeys(respelled(nicknames()["name"].unique().to_list()), KNOWN_NAME)
    return known | dict.fromkeys(respelled(words), KNOWN_WORD)
