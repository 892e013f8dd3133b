"""Which pairs of two records' names are worth aligning, so that many aliases cost little more than a few."""

from typing import NamedTuple

import numpy as np

from sameas.names.lexicon import count_words
from sameas.runtime.arrays import Floats, Longs, ULongs
from sameas.runtime.kernel import inlined, step
from sameas.runtime.ragged import Ragged, next_flagged

MOST_PAIRS = 32  # of names; 16 lost two matches of OFAC's organisations with the UN's
VERY_MANY, FEWEST_PAIRS = 1000, 6  # of so many pairs, only the clearest can mean anything


class Shortlist(NamedTuple):
    """A record's bag holds its names end to end, each from an item with the `flag`."""

    pairs: Longs  # (MOST_PAIRS, 2): where each name starts
    overlaps: Floats  # of those, from the largest down
    signatures: ULongs  # of each word: a bit for each pair of neighbouring letters
    theirs: Longs  # (2, names): the start and signature of each name of the second record
    flag: int
    shift: int  # from an item to its word
    headed: int  # 1 if the flagged item is no word


def new_shortlist(signatures: ULongs, longest_bag: int, flag: int, shift: int, *, headed: bool) -> Shortlist:
    pairs, theirs = np.empty((MOST_PAIRS, 2), np.int64), np.empty((2, longest_bag), np.int64)
    return Shortlist(pairs, np.empty(MOST_PAIRS), signatures, theirs, flag, shift, int(headed))


@inlined
def shortlist(names: Ragged, low: int, high: int, into: Shortlist) -> int:
    """Fill `into.pairs` with all pairs of the records' names if they are few, and return their number."""
    count, i = 0, names.starts[low]
    while i < names.starts[low + 1]:
        j = names.starts[high]
        while j < names.starts[high + 1]:
            if count == MOST_PAIRS:
                return _most_alike(names, low, high, into)
            into.pairs[count, 0], into.pairs[count, 1] = i, j
            count, j = count + 1, next_flagged(names, j, high, into.flag)
        i = next_flagged(names, i, low, into.flag)
    return count


@step
def _most_alike(names: Ragged, low: int, high: int, into: Shortlist) -> int:
    """The pairs that share the most of their letter pairs. Equal words in any order share all, and a typo nearly."""
    ours, theirs, j = 0, 0, names.starts[high]
    while j < names.starts[high + 1]:
        into.theirs[0, theirs] = j
        into.theirs[1, theirs], j = _signature(names, j, high, into)
        theirs += 1
    for item in names.items[names.starts[low] : names.starts[low + 1]]:
        ours += item & into.flag > 0
    kept, i = MOST_PAIRS if ours * theirs < VERY_MANY else FEWEST_PAIRS, names.starts[low]
    for at in range(kept):
        into.overlaps[at] = -1
    while i < names.starts[low + 1]:
        signature, end = _signature(names, i, low, into)
        least = int(count_words(signature) * into.overlaps[kept - 1])
        for name, other in enumerate(into.theirs[1, :theirs]):
            shared = count_words(signature & other)
            if shared < least:  # as most pairs do
                continue
            overlap, at = shared / max(count_words(signature | other), 1), kept
            while at and overlap > into.overlaps[at - 1]:
                at -= 1
                if at + 1 < kept:
                    into.overlaps[at + 1] = into.overlaps[at]
                    into.pairs[at + 1, 0], into.pairs[at + 1, 1] = into.pairs[at, 0], into.pairs[at, 1]
            if at < kept:
                into.overlaps[at], into.pairs[at, 0], into.pairs[at, 1] = overlap, i, into.theirs[0, name]
        i = end
    return kept


@inlined
def _signature(names: Ragged, start: int, record: int, of: Shortlist) -> tuple[int, int]:
    """That of a name, and where the name ends."""
    signature, end = 0, next_flagged(names, start, record, of.flag)
    for item in names.items[start + of.headed : end]:
        signature |= int(np.int64(of.signatures[item >> of.shift]))
    return signature, end
