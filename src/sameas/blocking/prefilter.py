"""The prefilter: a cheap, optimistic estimate of a pair's match weight, from one machine word for each comparison."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison, incidental
from sameas.fields.masks import MASK_BITS
from sameas.runtime.arrays import Array, Bytes, Ints, ULongs
from sameas.runtime.kernel import inlined, popcount
from sameas.runtime.threads import in_batches

_RARITY_BITS = np.uint64(64 - MASK_BITS)
_RARITY = np.uint64((1 << 64 - MASK_BITS) - 1)
_SCOPES = ("person", "household", "location")
_HOUSEHOLD, _LOCATION, _INCIDENTAL = 1, 2, 3  # groups of columns, after those of the name and the person
CONFLICT = -3  # bits; milder than fitted models find, so that the search also keeps the look-alikes that EM must see
FURTHER_LOCATION = 2  # bits at most for each location field after the best, since they mostly say the same thing


def near_bits(rarity: Array) -> Array:
    """What two values that are alike but not equal may be worth."""
    bits: Array = 0.75 * rarity - 1
    return bits


_RARITIES = np.arange(1 << 64 - MASK_BITS)
_GAINS = np.array([0 * _RARITIES + CONFLICT, near_bits(_RARITIES).clip(0), _RARITIES], np.int8)  # unlike, near, equal


class Signatures(NamedTuple):
    """The movable columns (the parts of one name) come first, and the incidental ones last."""

    words: ULongs  # (records, columns): the mask above the value's rarity in bits
    overlaps: Ints  # for each column, in sixteenths
    movable: int  # how many columns
    households: int  # the first column of a household
    locations: int  # the first column of a location
    incidental: int  # the first of those


def make_signatures(comparisons: Sequence[Comparison], rarities: Sequence[Bytes]) -> Signatures:
    """`rarities` holds each record's bits of surprise for each comparison."""
    columns = [
        (_INCIDENTAL if doubtful else -1 if one.signature.movable else _SCOPES.index(one.scope), one.signature, bits)
        for one, bits, doubtful in zip(comparisons, rarities, incidental(comparisons), strict=True)
        if one.signature
    ]
    columns.sort(key=lambda column: column[0])
    words = np.empty((len(rarities[0]), len(columns)), np.uint64)

    def fill(rows: slice) -> None:
        for position, (_, signature, bits) in enumerate(columns):
            masks = signature.masks(rows)
            words[rows, position] = masks << _RARITY_BITS | bits[rows] * (masks > 0)

    in_batches(fill, len(words))
    return Signatures(
        words,
        np.array([round(16 * signature.overlap) for _, signature, _ in columns], np.int32),
        min(3, sum(signature.movable for _, signature, _ in columns)),
        *(sum(group < later for group, _, _ in columns) for later in (_HOUSEHOLD, _LOCATION, _INCIDENTAL)),
    )


@inlined
def prefilter(signatures: Signatures, a: int, b: int) -> tuple[int, int]:
    """The bits, and the number of conflicts in the name and the personal fields.

    Both records' words lie in a cache line or two, and nothing else is read.
    """
    ours, theirs = signatures.words[a], signatures.words[b]
    total = conflicts = 0
    if signatures.movable:
        overlap = signatures.overlaps[0]
        given, family = _gain(ours[0], theirs[0], overlap), _gain(ours[2], theirs[2], overlap)
        middle = max(0, _gain(ours[1], theirs[1], overlap))
        if min(given, family) <= 0:
            ahead, behind = _gain(ours[0], theirs[2], overlap), _gain(ours[2], theirs[0], overlap)
            if ours[1] | theirs[1]:
                given = max(given, _moved(ours[0], theirs[1], overlap), _moved(ours[1], theirs[0], overlap))
                family = max(family, _moved(ours[2], theirs[1], overlap), _moved(ours[1], theirs[2], overlap))
                ahead, behind = max(ahead, behind), max(min(ahead, behind), given)
            if ahead + behind > given + family:
                given, family = ahead, behind
        total, conflicts = given + middle + family, (given < 0) + (family < 0)
    # Unsigned, so that Numba need not allow for indices from the end.
    movable, locations, width = np.uint64(signatures.movable), np.uint64(signatures.locations), np.uint64(len(ours))
    for column in range(movable, locations):
        gain = _gain(ours[column], theirs[column], signatures.overlaps[column])
        total, conflicts = total + gain, conflicts + int((gain < 0) & (np.int64(column) < signatures.households))
    best, further = 0, 0
    for column in range(locations, np.uint64(signatures.incidental)):
        gain = _gain(ours[column], theirs[column], signatures.overlaps[column])
        further += max(-1, min(gain, best, FURTHER_LOCATION))
        best = max(best, gain)
    worst = 0  # however many incidental values differ, they count as one
    for column in range(np.uint64(signatures.incidental), width):
        gain = _gain(ours[column], theirs[column], signatures.overlaps[column])
        total, worst = total + max(gain, 0), min(worst, gain)
    return total + best + further + worst, conflicts


@inlined
def _moved(a: np.uint64, b: np.uint64, overlap: int) -> int:
    """A middle name can stand in for another word, but the lack of one excuses no conflict."""
    return _gain(a, b, overlap) + CONFLICT * int(min(a, b) == 0)


@inlined
def _gain(a: np.uint64, b: np.uint64, overlap: int) -> int:
    """Without branches, which a processor could not predict. A missing value is near anything, and has no rarity."""
    a_mask, b_mask = a >> _RARITY_BITS, b >> _RARITY_BITS
    fewer = min(popcount(a_mask), popcount(b_mask))
    likeness = (16 * popcount(a_mask & b_mask) >= overlap * fewer) + np.int64(a_mask == b_mask)
    return int(_GAINS[np.uint64(likeness), min(a & _RARITY, b & _RARITY)])
