"""Align the words of two names in any order. Each word is used once.

The family names are found first, then the given names among what is left, and the rest are the middle names.
"""

import numpy as np

from sameas.fields.field import commoner_of
from sameas.fields.names.splitting import FAMILY, GENERATION, GIVEN, PLACE, SECOND_HALF, STARTS_NAME, WORD_SHIFT
from sameas.fields.names.words import (
    DIFFERENT,
    ELSEWHERE,
    INITIAL,
    NEIGHBOUR,
    NICKNAME,
    RESPELLED,
    SIMILAR,
    SOUND,
    Lexicon,
    spelled_run,
    word_likeness,
)
from sameas.runtime.arrays import Array, Ints, Words
from sameas.runtime.bags import Bags, fetch_bags, next_flagged
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import inlined, kernel, pasted, popcount, step

# The rows of the outcome.
GIVEN_ROW, MIDDLE_ROW, FAMILY_ROW, ORDER_ROW, LENGTH_ROW = range(5)
IN_ORDER, SHIFTED, REVERSED = range(3)
AS_LONG, OMITTED = range(2)

# Roughly the bits that each likeness is worth, to choose between alignments and between a record's names.
_MERIT = np.array([12, 11, 9, 7, 7, 6, 6, 5, 5, 3, 2, -1, -3, 0])  # the last is for MISSING
_MOVING_COSTS = 4
# Whether faint likenesses count. For a literal True or False, Numba would compile each step twice.
IN_PLACE, MOVED = np.True_, np.False_


@kernel
def compare_names(
    names: Bags, lexicon: Lexicon, left: Ints, right: Ints, outcomes: Array, values: Ints, trial: Ints, scratch: Words
) -> None:
    """The best alignment of any name of one record with any of the other. `trial` has shape (2, 5)."""
    for pair in range(len(left)):
        fetch_bags(names, left, right, pair)
        low, high = min(left[pair], right[pair]), max(left[pair], right[pair])
        for row in range(5):
            outcomes[row, pair], values[row, pair] = MISSING, MISSING
        best = -1000
        i = names.starts[low]
        while i < names.starts[low + 1]:
            i_end, j = next_flagged(names, i, low, STARTS_NAME), names.starts[high]
            while j < names.starts[high + 1]:
                j_end = next_flagged(names, j, high, STARTS_NAME)
                merit = _align(lexicon, names.items[i:i_end], names.items[j:j_end], trial, scratch)
                if merit > best:
                    best = merit
                    for row in range(5):
                        outcomes[row, pair], values[row, pair] = trial[0, row], trial[1, row]
                j = j_end
            i = i_end


@pasted
def _align(lexicon: Lexicon, a: Ints, b: Ints, trial: Ints, scratch: Words) -> int:
    """Fill `trial` with outcomes and values, and return the alignment's merit. Sets of words are bit masks."""
    for row in range(5):
        trial[0, row], trial[1, row] = MISSING, MISSING
    a_free, b_free = (1 << len(a)) - 1, (1 << len(b)) - 1
    a_family, b_family = _placed(a, FAMILY), _placed(b, FAMILY)
    a_given, b_given = _placed(a, GIVEN), _placed(b, GIVEN)

    outcome, a_used, b_used, value = _closest(lexicon, a, a_family, b, b_family, scratch, IN_PLACE)
    order = IN_ORDER
    if outcome > NICKNAME or outcome == MISSING:
        merit = _MERIT[outcome] + _MOVING_COSTS
        for a_set, b_set in ((a_family, b_free & ~b_family), (a_free & ~a_family, b_family)):
            if not (a_set and b_set):
                continue
            moved, a_moved, b_moved, word = _closest(lexicon, a, a_set, b, b_set, scratch, MOVED)
            first = a_moved & a_given or b_moved & b_given
            # "Thomas" against "Thomas Smith" is a given name in want of a family name, if it can be either.
            if moved != MISSING and moved <= SOUND and _MERIT[moved] + (first != 0) > merit:
                merit, order = _MERIT[moved] + (first != 0), REVERSED if first else SHIFTED
                outcome, a_used, b_used, value = moved, a_moved, b_moved, word + len(lexicon.entries)
    if outcome >= SIMILAR:
        a_used, b_used = a_family, b_family
    a_free, b_free = a_free & ~a_used, b_free & ~b_used
    trial[0, FAMILY_ROW], trial[1, FAMILY_ROW] = outcome, value
    trial[0, ORDER_ROW] = order if outcome != MISSING else MISSING

    # A name that was turned round has its given name next.
    a_given = a_free & -a_free if a_used & a_given else a_given
    b_given = b_free & -b_free if b_used & b_given else b_given
    if order == IN_ORDER:
        a_free, b_free = (a_free & ~a_family, b_free & ~b_family) if outcome == MISSING else (a_free, b_free)
    outcome, a_used, b_used, value = _closest(lexicon, a, a_given, b, b_given, scratch, IN_PLACE)
    if outcome > NICKNAME and popcount(np.uint64(a_free << 16 | b_free)) > 2:
        joined, a_joined, b_joined = _joined(lexicon, a, a_given, b, b_given)
        if joined != MISSING:
            outcome, a_used, b_used, value = RESPELLED, a_joined & a_free, b_joined & b_free, joined
    if outcome >= INITIAL:
        for a_set, b_set in ((a_given, b_free & ~b_given), (a_free & ~a_given, b_given)):
            if not (a_set and b_set):
                continue
            moved, a_moved, b_moved, word = _closest(lexicon, a, a_set, b, b_set, scratch, MOVED)
            if moved != MISSING and moved < NEIGHBOUR and outcome != ELSEWHERE:
                outcome, a_used, b_used, value = ELSEWHERE, a_moved, b_moved, word + len(lexicon.entries)
    if order == REVERSED and outcome != ELSEWHERE and value != MISSING:
        value += len(lexicon.entries)
    a_free, b_free = a_free & ~a_used, b_free & ~b_used
    trial[0, GIVEN_ROW], trial[1, GIVEN_ROW] = outcome, value
    if outcome != MISSING and trial[0, FAMILY_ROW] != MISSING:
        trial[0, LENGTH_ROW] = AS_LONG if popcount(np.uint64(a_free)) == popcount(np.uint64(b_free)) else OMITTED

    if a_free & b_free & 2 and a[1] & SECOND_HALF and a[1] == b[1] and outcome <= NICKNAME:
        a_free, b_free = a_free & ~2, b_free & ~2  # after Marie-, Claire is no surprise
    outcome, value = _middle(lexicon, a, a_free, b, b_free, scratch)
    if a[0] & GENERATION and b[0] & GENERATION and a[0] & GENERATION != b[0] & GENERATION:
        trial[0, GIVEN_ROW] = DIFFERENT  # John Senior and John Junior do not have the same given name
    trial[0, MIDDLE_ROW], trial[1, MIDDLE_ROW] = outcome, value
    merit = _MERIT[trial[0, GIVEN_ROW]] + _MERIT[trial[0, FAMILY_ROW]] + _MERIT[outcome] * 2 // 3
    return int(merit - (order != IN_ORDER))


@inlined
def _placed(name: Ints, place: int) -> int:
    """The words in one place."""
    words = 0
    for i in range(len(name)):
        words |= (name[i] & PLACE == place) << i
    return words


@step
def _closest(
    lexicon: Lexicon, a: Ints, a_set: int, b: Ints, b_set: int, scratch: Words, faint: np.bool_
) -> tuple[int, int, int, int]:
    """The closest and then rarest pair of words from two sets: the likeness, the two words and the commoner one."""
    best, a_word, b_word, value, fewest = MISSING, 0, 0, MISSING, 0
    while a_set:
        x, b_rest = a[_first(a_set)] >> WORD_SHIFT, b_set
        while b_rest:
            y = b[_first(b_rest)] >> WORD_SHIFT
            outcome = word_likeness(lexicon, x, y, scratch, faint)
            word, rows = commoner_of(x, lexicon.entries[x]["rows"], y, lexicon.entries[y]["rows"])
            if best == MISSING or outcome < best or (outcome == best and rows < fewest):
                best, a_word, b_word, value, fewest = outcome, a_set & -a_set, b_rest & -b_rest, word, rows
            b_rest &= b_rest - 1
        a_set &= a_set - 1
    return best, a_word, b_word, value


@inlined
def _first(words: int) -> int:
    """The position of the first of a set of words."""
    return popcount(np.uint64((words & -words) - 1))


@step
def _joined(lexicon: Lexicon, a: Ints, a_word: int, b: Ints, b_word: int) -> tuple[int, int, int]:
    """If one word is the other and its successors run together: the long word, and the words used on each side."""
    i, j = popcount(np.uint64(a_word - 1)), popcount(np.uint64(b_word - 1))
    run = spelled_run(lexicon, a[i] >> WORD_SHIFT, b, j, WORD_SHIFT)
    if run:
        return a[i] >> WORD_SHIFT, a_word, ((1 << run) - 1) * b_word
    run = spelled_run(lexicon, b[j] >> WORD_SHIFT, a, i, WORD_SHIFT)
    if run:
        return b[j] >> WORD_SHIFT, ((1 << run) - 1) * a_word, b_word
    return MISSING, 0, 0


@pasted
def _middle(lexicon: Lexicon, a: Ints, a_free: int, b: Ints, b_free: int, scratch: Words) -> tuple[int, int]:
    """The best pair of the remaining words. With a conflict beside it, it counts as merely similar."""
    best, value = MISSING, MISSING
    while a_free and b_free:
        outcome, a_used, b_used, word = _closest(lexicon, a, a_free, b, b_free, scratch, MOVED)
        if outcome > INITIAL:
            return (DIFFERENT if best in (MISSING, INITIAL) else SIMILAR), (word if best == MISSING else value)
        if best == MISSING:
            best, value = outcome, word
        a_free, b_free = a_free & ~a_used, b_free & ~b_used
    return best, value
