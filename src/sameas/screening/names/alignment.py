"""The weight of one name against a listed one. Words are paired off in any order, each once, closest first."""

import numpy as np

from sameas.runtime.arrays import Array, Ints, Words
from sameas.runtime.kernel import inlined, popcount, step
from sameas.screening.names.likeness import EQUAL, INITIAL, TRANSLITERATED, UNLIKE, faint_likeness
from sameas.screening.names.terms import ORGANISATION, Names

# What is to be said of a pair of names, as flags. With SAME and nothing else, they have the very same words.
SAME, RESPELLED, MISSPELLED, SHORTENED, OMITTED, ADDED = (1 << flag for flag in range(6))

FURTHER_WORDS = 0.85  # of their bits count, since the words of a name tend to come from one language
MOST_BITS = 40.0  # for what agrees: long names that share many words are often those of sister bodies
WHOLE, ONE_WORD = 3.0, 4.0  # bits for names with no word left over; and further if that is one word, as few names are
AROUND = 5.0  # the most that further words cost around a whole listed name, as in "Estate of" or "in liquidation"
MINOR = 0.3  # the cost of a title, particle or legal form that one name lacks
CONFLICT, NUMBERS_DIFFER = 2.0, 10.0  # beyond the cost of the words, if both names have some left over

# One of our spans with a listed term. The hits on a term form a chain, and `heads` has the last plus one.
HIT = np.dtype([("words", "u4"), ("level", "i4"), ("bits", "f4"), ("before", "i4")], align=True)


@step
def align(
    ours: Names, name: int, listed: Names, other: int, kind: int, heads: Ints, hits: Array, scratch: Words
) -> tuple[float, int]:
    """The weight in bits, and the flags. A repeated word may be wanted in a run, so runs get a try first too."""
    weight, flags = _align(ours, name, listed, other, kind, heads, hits, np.False_, scratch)
    if flags & ADDED and flags & OMITTED and weight > 0:
        second = _align(ours, name, listed, other, kind, heads, hits, np.True_, scratch)
        weight, flags = second if second[0] > weight else (weight, flags)
    return weight, flags


@step
def _align(
    ours: Names,
    name: int,
    listed: Names,
    other: int,
    kind: int,
    heads: Ints,
    hits: Array,
    runs: np.bool_,
    scratch: Words,
) -> tuple[float, int]:
    a, b = ours.names[name], listed.names[other]
    a_spans, b_spans = ours.spans[a["first"] : a["last"]], listed.spans[b["first"] : b["last"]]
    a_free, b_free = (1 << a["size"]) - 1, (1 << b["size"]) - 1
    total = best = 0.0
    flags = 0
    while True:
        level, bits, a_words, b_words = _closest(a_free, b_spans, b_free, heads, hits, runs)
        if level == UNLIKE:
            a_open, b_open = a_free & ~np.int64(a["minor"][kind]), b_free & ~np.int64(b["minor"][kind])
            level, bits, a_words, b_words = _closest_faint(ours, a_spans, a_open, listed, b_spans, b_open, scratch)
            if level == UNLIKE:
                break
        a_free, b_free, total, best = a_free & ~a_words, b_free & ~b_words, total + bits, max(best, bits)
        if level != EQUAL:
            flags |= RESPELLED if level <= TRANSLITERATED else SHORTENED if level >= INITIAL - 1 else MISSPELLED

    a_cost, a_number = _left_over(ours, a_spans, a_open)
    b_cost, b_number = _left_over(listed, b_spans, b_open)
    a_cost = a_cost if b_open else min(a_cost, AROUND)
    minors = popcount(np.uint64(a_free & ~a_open)) + popcount(np.uint64(b_free & ~b_open))
    weight = min(best + FURTHER_WORDS * (total - best), MOST_BITS) - a_cost - b_cost - MINOR * min(minors, 4)
    if a_open and b_open:
        weight -= CONFLICT + NUMBERS_DIFFER * (a_number and b_number)
    flags |= ADDED * (a_open > 0) | OMITTED * (b_open > 0)
    # Haji Omar is not the same name as Sheikh Omar, but Vela Ltd is the same as Vela d.o.o.
    paired = max(a["size"] - popcount(np.uint64(a_free)), b["size"] - popcount(np.uint64(b_free)))
    only_forms = kind & ORGANISATION and not (a_free & ~a["minor"][ORGANISATION] or b_free & ~b["minor"][ORGANISATION])
    if flags & ~RESPELLED == 0 and (minors == 0 or paired > 1 or only_forms):
        flags |= SAME
    return weight + (WHOLE + ONE_WORD * (paired == 1 and (minors == 0 or only_forms))) * (
        flags & (ADDED | OMITTED) == 0
    ), flags


@inlined
def _closest(
    a_free: int, b_spans: Array, b_free: int, heads: Ints, hits: Array, runs: np.bool_
) -> tuple[int, float, int, int]:
    """Of the hits between free words: the closest, then words or `runs`, then the weightiest."""
    best, bits, a_words, b_words = 2 * UNLIKE, 0.0, 0, 0
    for span in range(len(b_spans) if a_free and b_free else 0):
        theirs, position = np.int64(b_spans[span]["words"]), heads[b_spans[span]["term"]]
        while position and theirs & ~b_free == 0:
            hit = hits[position - 1]
            words, position = np.int64(hit["words"]), hit["before"]
            rank = 2 * hit["level"] + ((words & words - 1 > 0 or theirs & theirs - 1 > 0) != runs)
            if words & ~a_free == 0 and (rank < best or (rank == best and hit["bits"] > bits)):
                best, bits, a_words, b_words = rank, hit["bits"], int(words), int(theirs)
    return best >> 1, bits, a_words, b_words


@inlined
def _closest_faint(
    ours: Names, a_spans: Array, a_free: int, listed: Names, b_spans: Array, b_free: int, scratch: Words
) -> tuple[int, float, int, int]:
    best, most, a_words, b_words = UNLIKE, -1.0, 0, 0
    for i in range(len(a_spans) if b_free else 0):
        if a_free >> i == 0:
            break
        for j in range(len(b_spans) if a_free >> i & 1 else 0):
            if b_free >> j == 0:
                break
            if b_free >> j & 1:
                level, bits = faint_likeness(ours, a_spans[i]["term"], listed, b_spans[j]["term"], scratch)
                if level != UNLIKE and bits > most:
                    best, most, a_words, b_words = level, bits, 1 << i, 1 << j
    return best, most, a_words, b_words


@step
def _left_over(names: Names, spans: Array, words: int) -> tuple[float, bool]:
    """The cost of these words, and whether a number is among them."""
    cost, number, i = 0.0, False, 0
    while words >> i:
        if words >> i & 1:
            cost, number = cost + spans[i]["cost"], number or names.terms[spans[i]["term"]]["number"]
        i += 1
    return cost, number
