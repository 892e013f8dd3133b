"""Jaro and Jaro-Winkler similarity of two texts, for kernels to call. `scratch` comes from `new_scratch`."""

import numpy as np

from sameas.runtime.arrays import Chars, ULongs
from sameas.runtime.kernel import popcount, step
from sameas.strings.scratch import ONE, STRIP, TABLE, ZERO, forget_positions, note_positions, positions, wipe

# Winkler's values, which other libraries use too.
LONGEST_PREFIX = 4
PREFIX_WEIGHT = 0.1
BOOST_ABOVE = 0.7


@step
def jaro_similarity(a: Chars, b: Chars, scratch: ULongs) -> float:
    """From 0 to 1, by the characters that the texts share at about the same place, and how many are out of order."""
    if len(a) == 0 or len(b) == 0:
        return 1.0 if len(a) == len(b) else 0.0
    used = scratch[TABLE : TABLE + len(a) + len(b) // STRIP + 1]
    a_paired, b_paired = used[: len(a)], used[len(a) :]
    shared = _pair_characters(a, b, scratch, a_paired, b_paired)
    if shared == 0:
        return 0.0
    transpositions = _out_of_order(a, b, a_paired, b_paired) // 2
    wipe(used)
    return (shared / len(a) + shared / len(b) + (shared - transpositions) / shared) / 3


@step
def jaro_winkler_similarity(a: Chars, b: Chars, scratch: ULongs) -> float:
    """Jaro similarity, raised for texts that are already close and begin alike."""
    similarity = jaro_similarity(a, b, scratch)
    if similarity <= BOOST_ABOVE:
        return similarity
    prefix = 0
    while prefix < LONGEST_PREFIX and prefix < len(a) and prefix < len(b) and a[prefix] == b[prefix]:
        prefix += 1
    return similarity + prefix * PREFIX_WEIGHT * (1 - similarity)


@step
def _pair_characters(a: Chars, b: Chars, scratch: ULongs, a_paired: ULongs, b_paired: ULongs) -> int:
    """Pair each character of `a` with the first free one like it within reach in `b`, and count the pairs.

    `a_paired` gets a word a character and `b_paired` a bit a character, so a strip of `b` is searched in one go.
    """
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    shared = 0
    for start in range(0, len(b), STRIP):
        strip = b[start : start + STRIP]
        note_positions(strip, scratch)
        taken = ZERO
        for i in range(max(start - reach, 0), min(start + len(strip) + reach, len(a))):
            if not a_paired[i]:
                first, last = max(i - reach - start, 0), min(i + reach - start, STRIP - 1)
                window = (~ZERO << np.uint64(first)) & (~ZERO >> np.uint64(STRIP - 1 - last))
                free = positions(a[i], strip, scratch) & window & ~taken
                a_paired[i] = free
                taken |= free & ~(free - ONE)  # the lowest bit
        forget_positions(strip, scratch)
        b_paired[start // STRIP] = taken
        shared += popcount(taken)
    return shared


@step
def _out_of_order(a: Chars, b: Chars, a_paired: ULongs, b_paired: ULongs) -> int:
    """How often the texts differ when only their paired characters are read."""
    count, strip, waiting = 0, 0, b_paired[0]
    for i in range(len(a)):
        if a_paired[i]:
            while not waiting:
                strip += 1
                waiting = b_paired[strip]
            count += a[i] != b[strip * STRIP + popcount(~waiting & (waiting - ONE))]  # at the lowest bit
            waiting &= waiting - ONE
    return count
