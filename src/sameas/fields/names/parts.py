"""What the alignment of two personal names says of their parts.

The family names are read off first, then the given names among what is left, and the rest are the middle names.
"""

import numpy as np

from sameas.fields.field import commoner_of
from sameas.fields.names.splitting import FAMILY, GENERATION, GIVEN, SECOND_HALF, STARTS_NAME, WORD_SHIFT
from sameas.names import likeness as like
from sameas.names.aliases import Shortlist, shortlist
from sameas.names.alignment import MERITS, MOVING_COSTS, PLACE, Aligner, align, remembered_likeness
from sameas.names.lexicon import Lexicon, count_words, first_word, length_of, lowest, wide
from sameas.runtime.arrays import Array, Ints
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import inlined, kernel, pasted
from sameas.runtime.ragged import Ragged, fetch_bags, next_flagged

# The rows of the outcome.
GIVEN_ROW, MIDDLE_ROW, FAMILY_ROW, ORDER_ROW, LENGTH_ROW = range(5)
IN_ORDER, SHIFTED, REVERSED = range(3)
AS_LONG, OMITTED = range(2)
ELSEWHERE = like.LEVELS  # a further level: the given name is there, but as a middle name
PAIRED = {*range(like.ACRONYM), like.INITIAL, like.HOMOPHONE} - {like.DISTANT}  # the levels at which words pair
_MERITS = np.append(MERITS, [5, 0])  # for ELSEWHERE and MISSING


@kernel
def compare_names(
    names: Ragged,
    lexicon: Lexicon,
    left: Ints,
    right: Ints,
    outcomes: Array,
    values: Ints,
    trial: Ints,
    aliases: Shortlist,
    work: Aligner,
) -> None:
    """The best alignment of any name of one record with any of the other. `trial` has shape (2, 5)."""
    for pair in range(len(left)):
        fetch_bags(names, left, right, pair)
        low, high = min(left[pair], right[pair]), max(left[pair], right[pair])
        for row in range(5):
            outcomes[row, pair], values[row, pair] = MISSING, MISSING
        best = -np.inf
        for at in range(shortlist(names, low, high, aliases)):
            i, j = aliases.pairs[at, 0], aliases.pairs[at, 1]
            a = names.items[i : next_flagged(names, i, low, STARTS_NAME)]
            b = names.items[j : next_flagged(names, j, high, STARTS_NAME)]
            merit = _read_parts(lexicon, a, b, trial, work)
            if merit > best:
                best = merit
                for row in range(5):
                    outcomes[row, pair], values[row, pair] = trial[0, row], trial[1, row]


@pasted
def _read_parts(lexicon: Lexicon, a: Ints, b: Ints, trial: Ints, work: Aligner) -> float:
    """Fill `trial` with outcomes and values, and return the alignment's merit."""
    a_free, b_free, moved = (1 << len(a)) - 1, (1 << len(b)) - 1, len(lexicon.terms)
    pairs = work.pairs[: align(lexicon, a, a_free, lexicon, b, b_free, work)]
    a_family, b_family, a_given, b_given = _placed(a, FAMILY), _placed(b, FAMILY), _placed(a, GIVEN), _placed(b, GIVEN)

    outcome, value, a_used, b_used, order, most, fewest = MISSING, MISSING, a_family, b_family, IN_ORDER, 0.0, 0
    for at in range(len(pairs)):
        ours, theirs = pairs[at]["ours"], pairs[at]["theirs"]
        ends, first = (ours & a_family > 0) + (theirs & b_family > 0), ours & a_given > 0 or theirs & b_given > 0
        if ends:
            level, word, rows = _graded(lexicon, pairs[at])
            # "Thomas" against "Thomas Smith" is a given name in want of a family name, if it can be either.
            merit = _MERITS[level] + (MOVING_COSTS if ends == 2 else first)
            if (ends == 2 or level <= like.STEM or level == like.PART) and (
                merit > most or (merit == most and rows < fewest)
            ):
                outcome, value, a_used, b_used, most, fewest = (
                    level,
                    word + moved * (ends == 1),
                    ours,
                    theirs,
                    merit,
                    rows,
                )
                order = IN_ORDER if ends == 2 else REVERSED if first else SHIFTED
    if outcome == MISSING and a_family and b_family:
        outcome, value = _faintest(lexicon, a, a_family, b, b_family, work)
    a_free, b_free = a_free & ~a_used, b_free & ~b_used
    trial[0, FAMILY_ROW], trial[1, FAMILY_ROW] = outcome, value
    trial[0, ORDER_ROW], trial[1, ORDER_ROW] = order if outcome != MISSING else MISSING, MISSING

    # A name that was turned round has its given name next.
    a_given = lowest(a_free) if a_used & a_given else a_given
    b_given = lowest(b_free) if b_used & b_given else b_given
    outcome, value, a_used, b_used = MISSING, MISSING, a_given * (b_given > 0), b_given * (a_given > 0)
    for at in range(len(pairs) if a_used else 0):
        ours, theirs = pairs[at]["ours"], pairs[at]["theirs"]
        ends = (ours & a_given > 0) + (theirs & b_given > 0)
        if ends and ours & a_free and theirs & b_free:
            level, word, _ = _graded(lexicon, pairs[at])
            if ends == 2 or (level < like.NEIGHBOUR and outcome != ELSEWHERE):
                outcome, a_used, b_used = level if ends == 2 else ELSEWHERE, ours, theirs
                value = word + moved * (ends == 1 or order == REVERSED)
    if outcome == MISSING and a_used:
        outcome, value = _faintest(lexicon, a, a_given, b, b_given, work)
        value += moved * (order == REVERSED)
    a_free, b_free = a_free & ~a_used, b_free & ~b_used
    trial[0, GIVEN_ROW], trial[1, GIVEN_ROW], trial[0, LENGTH_ROW], trial[1, LENGTH_ROW] = (
        outcome,
        value,
        MISSING,
        MISSING,
    )
    if outcome != MISSING and trial[0, FAMILY_ROW] != MISSING:
        trial[0, LENGTH_ROW] = AS_LONG if count_words(a_free) == count_words(b_free) else OMITTED

    if a_free & b_free & 2 and a[1] & SECOND_HALF and a[1] == b[1] and outcome < like.NEIGHBOUR:
        a_free, b_free = a_free & ~2, b_free & ~2  # after Marie-, Claire is no surprise
    outcome, value = _middle(lexicon, pairs, a, a_free, b_free)
    if a[0] & GENERATION and b[0] & GENERATION and a[0] & GENERATION != b[0] & GENERATION:
        trial[0, GIVEN_ROW] = like.UNLIKE  # John Senior and John Junior do not have the same given name
    trial[0, MIDDLE_ROW], trial[1, MIDDLE_ROW] = outcome, value
    merit = _MERITS[trial[0, GIVEN_ROW]] + _MERITS[trial[0, FAMILY_ROW]] + _MERITS[outcome] * 2 / 3
    return float(merit - (order != IN_ORDER))


@inlined
def _placed(name: Ints, place: int) -> int:
    """The words in one place."""
    words = 0
    for i in range(len(name)):
        words |= (name[i] & PLACE == place) << i
    return words


@inlined
def _graded(lexicon: Lexicon, pair: Array) -> tuple[int, int, int]:
    """The level of a pair, its commoner word or the one that joins the others, and that word's rows."""
    x, y, level = wide(pair["x"]), wide(pair["y"]), wide(pair["level"])
    if level == like.JOINED:
        x = y = x if count_words(wide(pair["ours"])) == 1 else y
    one, other = lexicon.terms[x], lexicon.terms[y]
    if level == like.EQUAL:
        level = like.INITIAL if length_of(one) == 1 else like.EQUAL if x == y else like.RESPELLED
    word, rows = commoner_of(x, wide(one["rows"]), y, wide(other["rows"]))
    return like.by_edits(level, wide(pair["edits"]), one, other), word, rows


@inlined
def _faintest(lexicon: Lexicon, a: Ints, a_set: int, b: Ints, b_set: int, work: Aligner) -> tuple[int, int]:
    """For words in the same place that did not pair with each other: how little they are alike, and the commoner."""
    best, value = like.LEVELS, MISSING
    for i in range(first_word(a_set), len(a)):
        for j in range(first_word(b_set), len(b) if a_set >> i & 1 else 0):
            if b_set >> j & 1:
                x, y = wide(a[i] >> WORD_SHIFT), wide(b[j] >> WORD_SHIFT)
                level, _, edits = remembered_likeness(lexicon, x, lexicon, y, work)
                level = like.by_edits(level, edits, lexicon.terms[x], lexicon.terms[y])
                level = level if level in (like.FIRST_LETTER, like.UNLIKE, like.INITIAL) else like.SIMILAR
                if level < best:
                    best, value = (
                        level,
                        commoner_of(x, wide(lexicon.terms[x]["rows"]), y, wide(lexicon.terms[y]["rows"]))[0],
                    )
    return best, value


@inlined
def _middle(lexicon: Lexicon, pairs: Array, a: Ints, a_free: int, b_free: int) -> tuple[int, int]:
    """The best and then rarest pair of the remaining words. With a conflict beside it, it counts as merely similar."""
    best, value, fewest = MISSING, MISSING, 0
    for at in range(len(pairs) if a_free and b_free else 0):
        if pairs[at]["ours"] & a_free and pairs[at]["theirs"] & b_free:
            level, word, rows = _graded(lexicon, pairs[at])
            if level >= like.SIMILAR:
                continue
            a_free, b_free = a_free & ~pairs[at]["ours"], b_free & ~pairs[at]["theirs"]
            if best == MISSING or level < best or (level == best and rows < fewest):
                best, value, fewest = level, word, rows
    if not (a_free and b_free):
        return best, value
    level = like.UNLIKE if best in (MISSING, like.INITIAL) else like.SIMILAR
    return level, a[first_word(a_free)] >> WORD_SHIFT if best == MISSING else value
