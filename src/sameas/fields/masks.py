"""Bit masks of a text's letters and letter pairs, whose overlap is a cheap guess at how alike two texts are."""

import numpy as np

from sameas.runtime.arrays import Floats, ULongs
from sameas.runtime.kernel import kernel
from sameas.runtime.ragged import Ragged
from sameas.strings.texts import Texts, text_at

MASK_BITS = 58  # the search keeps a value's rarity in the other six bits of the word
MOST_SAMPLED = 16  # two unrelated samples of so many seldom share half of their bits


def joint_masks(bags: Ragged, of_value: ULongs, which: slice) -> ULongs:
    """For each of these bags, the bits that any of its values has."""
    some = bags.part(which)
    return some.fold(np.bitwise_or, of_value.take(some.items))


def sampled_masks(bags: Ragged, of_value: ULongs, draws: Floats, which: slice) -> ULongs:
    """The same from about MOST_SAMPLED values of each bag, those with the lowest `draws`. More would set every bit."""
    some = bags.part(which)
    drawn = draws.take(some.items) * some.sizes().take(some.owners()) < MOST_SAMPLED
    return some.fold(np.bitwise_or, of_value.take(some.items) * drawn)


def text_masks(texts: Texts) -> tuple[ULongs, ULongs]:
    """For each text, the mask of its characters and the mask of its pairs of neighbouring characters."""
    letters, pairs = np.zeros((2, len(texts.starts) - 1), np.uint64)
    _fill_masks(texts, letters, pairs)
    return letters, pairs


@kernel
def _fill_masks(texts: Texts, letters: ULongs, pairs: ULongs) -> None:
    """The first character is paired with a blank, so an initial's mask lies inside that of any name it starts."""
    for i in range(len(letters)):
        before = letter_mask = pair_mask = np.int64(0)
        for char in text_at(texts, i):
            letter_mask |= 1 << np.int64(np.uint32(char + 27) % np.uint32(75) % np.uint32(63))
            pair_mask |= 1 << np.int64(np.uint64((before * 131 + char) * 2654435761 >> 16) % np.uint64(MASK_BITS))
            before = np.int64(char)
        letters[i], pairs[i] = letter_mask, pair_mask
