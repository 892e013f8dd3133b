"""Bit masks of a text's letters and letter pairs, whose overlap is a cheap guess at how alike two texts are."""

import numpy as np

from sameas.runtime.arrays import Words
from sameas.runtime.kernel import kernel
from sameas.strings.texts import Texts

MASK_BITS = 58  # the search keeps a value's rarity in the other six bits of the word


def text_masks(texts: Texts) -> tuple[Words, Words]:
    """For each text, the mask of its characters and the mask of its pairs of neighbouring characters."""
    letters, pairs = np.zeros((2, len(texts.starts) - 1), np.uint64)
    _fill_masks(texts, letters, pairs)
    return letters, pairs


@kernel
def _fill_masks(texts: Texts, letters: Words, pairs: Words) -> None:
    """The first character is paired with a blank, so an initial's mask lies inside that of any name it starts."""
    for i in range(len(letters)):
        before = np.int64(0)
        for position in range(texts.starts[i], texts.starts[i + 1]):
            char = np.int64(texts.chars[position])
            letters[i] |= np.uint64(1 << ((char - 48) % 75 % 63))
            pairs[i] |= np.uint64(1 << ((((before * 131 + char) * 2654435761) >> 16) % MASK_BITS))
            before = char
