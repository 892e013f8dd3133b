"""Edit distances between two texts, for kernels to call. `scratch` comes from `new_scratch`."""

import numpy as np

from sameas.runtime.arrays import Chars, ULongs
from sameas.runtime.kernel import popcount, step
from sameas.strings.scratch import ONE, STRIP, TABLE, ZERO, forget_positions, note_positions, positions, wipe

_TOP = np.uint64(STRIP - 1)
_TWO = np.uint64(2)


@step
def levenshtein_distance(a: Chars, b: Chars, scratch: ULongs) -> int:
    """The fewest insertions, deletions and substitutions that turn `a` into `b`."""
    return _bit_parallel_distance(a, b, scratch, ZERO)


@step
def osa_distance(a: Chars, b: Chars, scratch: ULongs) -> int:
    """Optimal string alignment: a swap of two neighbours is one edit too, but nothing is edited twice."""
    return _bit_parallel_distance(a, b, scratch, ~ZERO)


@step
def _differing_parts(a: Chars, b: Chars) -> tuple[Chars, Chars]:
    """The texts without their common prefix and suffix, which change no edit distance. The longer comes first."""
    if len(a) < len(b):
        a, b = b, a
    start, a_end, b_end = 0, len(a), len(b)
    while start < b_end and a[start] == b[start]:
        start += 1
    while start < b_end and a[a_end - 1] == b[b_end - 1]:
        a_end -= 1
        b_end -= 1
    return a[start:a_end], b[start:b_end]


@step
def _bit_parallel_distance(a: Chars, b: Chars, scratch: ULongs, swaps_allowed: np.uint64) -> int:
    """Myers's algorithm, with Hyyrö's term for swaps when `swaps_allowed` is all ones.

    Neighbouring cells of the table of distances (`a` down, `b` across) differ by at most one. So 64 cells of a column
    are two words, saying where it rises and where it falls, and the next column takes a few instructions. A longer
    `a` is taken in strips, each of which leaves the next three bits a column in `edges`: rise, fall and half a swap.
    """
    a, b = _differing_parts(a, b)
    if len(b) == 0:
        return len(a)
    edges = scratch[TABLE:]
    distance = len(b)  # the top right cell, from which the last column leads down to the answer
    for start in range(0, len(a), STRIP):
        strip = a[start : start + STRIP]
        note_positions(strip, scratch)
        rises, falls, level, equal_before = ~ZERO, ZERO, ZERO, ZERO
        for j, char in enumerate(b):
            edge = edges[j] if start else ONE
            rise_above, fall_above, swap_above = edge & ONE, (edge >> ONE) & ONE, edge >> _TWO
            equal = positions(char, strip, scratch)
            half_swaps = equal & ~level
            swaps = ((half_swaps << ONE) | swap_above) & equal_before & swaps_allowed
            free = equal | fall_above
            level = (((free & rises) + rises) ^ rises) | free | falls | swaps  # cells equal to their upper left
            rises_across, falls_across = falls | ~(level | rises), level & rises
            if len(a) > STRIP:
                edges[j] = (rises_across >> _TOP) | (falls_across >> _TOP << ONE) | (half_swaps >> _TOP << _TWO)
            rises_across, falls_across = (rises_across << ONE) | rise_above, (falls_across << ONE) | fall_above
            rises, falls, equal_before = falls_across | ~(level | rises_across), level & rises_across, equal
        forget_positions(strip, scratch)
        in_strip = ~ZERO >> np.uint64(STRIP - len(strip))
        distance += popcount(rises & in_strip) - popcount(falls & in_strip)
    if len(a) > STRIP:
        wipe(edges[: len(b)])
    return distance


@step
def damerau_distance(a: Chars, b: Chars, scratch: ULongs) -> int:
    """Unrestricted Damerau-Levenshtein distance: characters may also come or go between the two that are swapped.

    A swap with a gap in both texts is never cheaper than substitutions. So three rows of the table are enough, with
    the cost so far of a swap left open down each column (`open_down`) and along the current row (`open_across`).
    """
    a, b = _differing_parts(a, b)
    width, never = len(b) + 1, len(a) + 1
    used = scratch[TABLE : TABLE + 4 * width]
    cells = used.view(np.int64)
    older, above, row, open_down = cells, cells[width:], cells[2 * width :], cells[3 * width :]
    for j in range(width):
        above[j], row[j], open_down[j] = never, j, never
    for i in range(len(a)):
        older, above, row = above, row, older
        row[0], open_across = i + 1, never
        for j in range(1, width):
            open_across += 1
            open_down[j] += 1
            if a[i] == b[j - 1]:
                row[j], open_across = above[j - 1], older[j - 1]
                open_down[j] = above[j - 2] if j > 1 else never
                continue
            best = min(above[j - 1], min(above[j], row[j - 1])) + 1
            if j > 1 and a[i] == b[j - 2]:
                best = min(best, open_down[j])
            if i > 0 and a[i - 1] == b[j - 1]:
                best = min(best, open_across)
            row[j] = best
    distance: int = row[len(b)]
    wipe(used)
    return distance
