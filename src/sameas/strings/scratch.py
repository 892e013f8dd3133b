"""The working memory of the comparators, and the table of character positions that they keep in it.

A scratch array is all zeros between calls. Its first `TABLE` words say, for each character, where that character
stands in one strip of at most `STRIP` characters. The words after them are each comparator's to use as it likes.
"""

import numpy as np

from sameas.runtime.arrays import Chars, ULongs
from sameas.runtime.kernel import step

STRIP = 64  # one bit a character in a machine word
TABLE = 0x800  # covers Latin, Greek, Cyrillic, Armenian, Hebrew and Arabic, and still fits the fastest cache
ROWS = 4  # the most that any comparator needs after the table: see `damerau_distance`
ZERO, ONE = np.uint64(0), np.uint64(1)  # Numba makes a signed number of an unsigned word and a plain integer


def new_scratch(longest: int) -> ULongs:
    """Working memory for comparing texts of at most `longest` characters. Each thread needs its own.

    Kernels do not check bounds, so `longest` must cover both sides of every comparison.
    """
    return np.zeros(TABLE + ROWS * (longest + 1), np.uint64)


@step
def note_positions(strip: Chars, scratch: ULongs) -> None:
    """Prepare `positions` for this strip."""
    bit = ONE
    for char in strip:
        if char < TABLE:
            scratch[char] |= bit
        bit <<= ONE


@step
def positions(char: np.uint32, strip: Chars, scratch: ULongs) -> np.uint64:
    """A word with bit `i` set where `strip[i]` is `char`. Characters beyond the table are searched for."""
    found: np.uint64 = ZERO
    if char < TABLE:
        found = scratch[char]
    else:
        bit = ONE
        for other in strip:
            if other == char:
                found |= bit
            bit <<= ONE
    return found


@step
def forget_positions(strip: Chars, scratch: ULongs) -> None:
    """Undo `note_positions`, touching only the words that it set."""
    for char in strip:
        if char < TABLE:
            scratch[char] = ZERO


@step
def wipe(words: ULongs) -> None:
    """Set to zero. A loop compiles much faster than assignment to a slice."""
    for i in range(len(words)):
        words[i] = ZERO
