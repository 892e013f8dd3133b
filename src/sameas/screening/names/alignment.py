"""One name against a listed one. Words are paired off in any order, each once, closest first."""

from typing import NamedTuple

import numpy as np

from sameas.names.forms import PLAIN
from sameas.names.scripts import LATIN
from sameas.runtime.arrays import Array, Ints, Singles, Words
from sameas.runtime.kernel import inlined, popcount, step
from sameas.screening.names import features as f
from sameas.screening.names.likeness import (
    ACRONYM,
    EQUAL,
    INITIAL_BITS,
    PART,
    TRANSLITERATED,
    UNLIKE,
    VARIANT,
    VOWELS,
    faint_likeness,
    spells_initials,
)
from sameas.screening.names.rarity import WIDEST
from sameas.screening.names.terms import ORGANISATION, PERSON, VESSEL, Names, form_of, lowest, wide

# What is to be said of a pair of names, as flags. With SAME and nothing else, they have the very same words.
SAME, RESPELLED, MISSPELLED, SHORTENED, OMITTED, ADDED, INSIDE = (1 << flag for flag in range(7))

MINOR_BITS = 1.0  # at most, for a shared title, particle or word of a legal form
RUN_SHARE = 0.6  # of the bits of listed words that are run together, taken to be the weightiest's
OTHER_HOLDER = 3  # words, as in "John and Mary Ann Smith"
PERSONAL_WORDS = 4  # a longer name with no comma, of a party of unknown kind, is weighed as an organisation's

# One of our spans with a listed term. The hits on a term form a chain, and `heads` has the last plus one.
HIT = np.dtype([("words", "u4"), ("level", "i4"), ("bits", "f4"), ("before", "i4")], align=True)
ALIGNMENT = np.dtype(
    [
        ("name", "i4"),
        ("listed", "i4"),
        ("weight", "f4"),
        ("flags", "i4"),
        ("personal", "i4"),
        ("features", "f4", f.FEATURES),
    ]
)


class Aligning(NamedTuple):
    heads: Ints
    hits: Array
    scratch: Words
    coefficients: Singles


@step
def align(ours: Names, name: int, listed: Names, other: int, kind: int, work: Aligning, into: Array) -> None:
    """Fill the first of two ALIGNMENT records. A repeated word may be wanted elsewhere, so there are two tries."""
    a, b = ours.names[name], listed.names[other]
    b_words = _count(_major(b, kind))
    plain = b["comma"] or not (a["business"] or b["breaks"] or b_words > PERSONAL_WORDS)
    personal = kind == PERSON or (kind & PERSON > 0 and plain and not b["business"] and b_words > 1)
    for attempt in range(2):
        found = into[attempt]
        found["name"], found["listed"], found["personal"], found["weight"], found["flags"] = name, other, personal, 0, 0
        for feature in range(f.FEATURES):
            found["features"][feature] = 0
        a_paired, b_paired = _pair_off(ours, listed, kind, work, attempt, found)
        _measure(ours, listed, kind, a_paired, b_paired, found)
        for feature in range(f.FEATURES):
            found["weight"] += found["features"][feature] * work.coefficients[0 if personal else 1, feature]
        if attempt and found["weight"] > into[0]["weight"]:
            into[0] = found
        if not found["flags"] & ADDED or found["features"][f.PAIRS] < 2:
            break


@inlined
def _pair_off(ours: Names, listed: Names, kind: int, work: Aligning, attempt: int, found: Array) -> tuple[int, int]:
    """Return the paired words of each name, and note how alike they are."""
    a, b, features = ours.names[found["name"]], listed.names[found["listed"]], found["features"]
    a_spans, b_spans = ours.spans[a["first"] : a["last"]], listed.spans[b["first"] : b["last"]]
    a_major, b_major = _major(a, kind), _major(b, kind)
    a_paired = b_paired = sure = 0
    best = total = 0.0
    while True:
        level, bits, a_words, b_words = _closest(a_paired, b_spans, b_paired, work, attempt)
        faint = level == UNLIKE
        if faint:
            a_open, b_open = a_major & ~a_paired & ~wide(a["breaks"]), b_major & ~b_paired
            if b_open and _count(a_major & a_paired) > 1:
                a_open &= ~_context(a, a_paired, a_major, wide(found["personal"]))
            level, bits, a_words, b_words = _closest_faint(ours, a_spans, a_open, listed, b_spans, b_open, work.scratch)
            if level == UNLIKE and not found["personal"] and a_open and b_open:
                a_words, b_words = _acronym(ours, a_spans, a_open, listed, b_spans, b_open)
                if not a_words:
                    b_words, a_words = _acronym(listed, b_spans, b_open, ours, a_spans, a_open)
                level, bits = ACRONYM if a_words else UNLIKE, INITIAL_BITS * max(_count(a_words), _count(b_words))
            if level == UNLIKE:
                break
        if not (a_words & a_major or b_words & b_major):
            level, bits = min(level, TRANSLITERATED), min(bits, MINOR_BITS)
        part = 1.0 if _count(b_words & b_major) < 2 else RUN_SHARE
        a_paired, b_paired, best, total = a_paired | a_words, b_paired | b_words, max(best, bits * part), total + bits
        sure += level <= VARIANT and a_words & a_major > 0
        if level != EQUAL:
            found["flags"] |= RESPELLED if level <= TRANSLITERATED else SHORTENED if level >= PART else MISSPELLED
        if level > VOWELS:
            sort = f.ACRONYMS if level == ACRONYM else f.SHORT if level >= PART else f.FAINT if faint else f.LOOSE
            features[sort] += 1
            features[f.LOOSE_RUN] += level < PART and _count(a_words) + _count(b_words) > 2
    features[f.ONLY_ALIKE] = sure == 0 and _count(b_paired & b_major) > 1
    f.note_bits(features, best, total)
    return a_paired, b_paired


@inlined
def _measure(ours: Names, listed: Names, kind: int, a_paired: int, b_paired: int, found: Array) -> None:
    """Note what is left over."""
    a, b = ours.names[found["name"]], listed.names[found["listed"]]
    features, personal = found["features"], wide(found["personal"])
    a_spans, b_spans = ours.spans[a["first"] :], listed.spans[b["first"] :]
    a_major, b_major = _major(a, kind), _major(b, kind)
    context, between = _context(a, a_paired, a_major, personal), _between(a_paired & a_major)
    context *= context & a_major > 0
    a_left, b_left = (1 << a["size"]) - 1 & ~a_paired & ~context, (1 << b["size"]) - 1 & ~b_paired
    added, omitted = a_left & a_major, b_left & b_major
    minors = _count(a_left & ~a_major) + _count(b_left & ~b_major)
    # Haji Omar is not the same name as Sheikh Omar, but Vela Ltd is the same as Vela d.o.o.
    words, forms = max(_count(a_paired), _count(b_paired)), kind & (ORGANISATION | VESSEL)
    entire = (
        minors == 0 or words > 1 or (forms > 0 and not (a_left & ~a["minor"][forms] or b_left & ~b["minor"][forms]))
    )
    if not entire and a_left and b_left and not (added or omitted):
        added, omitted = a_left, b_left
    found["flags"] |= ADDED * (added > 0) | OMITTED * (omitted > 0) | INSIDE * (context > 0)
    harmless = RESPELLED | INSIDE * (_count(b_major) > 1)  # one word in a text may be there by chance
    found["flags"] |= SAME * (found["flags"] & ~harmless == 0 and entire)

    pairs, whole = _count(b_paired & b_major), not (added or omitted)
    ends = wide(b["ends"]) if personal else lowest(b_major)
    features[f.ALWAYS], features[f.PAIRS] = 1, min(pairs, 4)
    features[f.SPREAD] = _describe(listed, b_spans, b_paired & b_major)[1]
    features[f.WHOLE], features[f.ONE_WORD] = whole, whole and words == 1 and entire
    features[f.BUSINESS], features[f.LONG] = a["business"], np.log2(max(_count(a_major & ~context), 1))
    features[f.CONTEXT], features[f.MINORS] = context > 0, min(minors, 4)
    features[f.ANY_ADDED], features[f.ADDED_BITS] = added > 0, _describe(ours, a_spans, added)[0]
    features[f.ADDED_OUTSIDE], features[f.ADDED_BETWEEN] = (
        min(_count(added & ~between), 3),
        min(_count(added & between), 3),
    )
    features[f.OMITTED_ENDS], features[f.OMITTED_OTHERS] = _count(omitted & ends), min(_count(omitted & ~ends), 4)
    features[f.OMITTED_BITS], _, number = _describe(listed, b_spans, omitted)
    features[f.NUMBERS_DIFFER] = number and _describe(ours, a_spans, a_major & ~a_paired)[2]
    displaced = added & between > 0 or omitted & ends > 0
    features[f.CONFLICT if displaced else f.LEFT_IN_BOTH] = added > 0 and omitted > 0
    features[f.OTHER_MIDDLE] = added & between > 0 and omitted > 0 and omitted & ends == 0
    slips = features[f.LOOSE] + features[f.FAINT]
    features[f.ONE_SLIP] = whole and slips == 1 and found["flags"] & ~INSIDE == MISSPELLED
    intact = pairs > 1 and not displaced and not found["flags"] & (MISSPELLED | SHORTENED)
    if intact and _count(added) > 1:  # what stands around the name then says nothing
        features[f.AMID_TEXT], features[f.LONG] = 1, np.log2(pairs)
        for feature in (f.ANY_ADDED, f.ADDED_OUTSIDE, f.ADDED_BITS, f.LEFT_IN_BOTH):
            features[feature] = 0
    features[f.APART] = (
        personal and added & between > 0 and (a["breaks"] & a_major & ~a_paired | a["gaps"]) & between > 0
    )


@inlined
def _count(words: int) -> int:
    return popcount(np.uint64(words))


@inlined
def _major(name: Array, kind: int) -> int:
    return int((1 << name["size"]) - 1 & ~wide(name["minor"][kind]))


@inlined
def _between(words: int) -> int:
    """These words and all between them."""
    below = words
    for shift in (1, 2, 4, 8, 16):
        below |= below >> shift
    return below & -lowest(words)


@step
def _context(name: Array, paired: int, major: int, personal: int) -> int:
    """The words that are no part of the name that holds the `paired` ones, since a break or a sign comes between.

    An organisation's name may hold "and" or "for", so it is cut only from a text that is plainly more than a name.
    """
    breaks, gaps = wide(name["breaks"]) & ~paired, wide(name["gaps"])
    if not (breaks or gaps) or not (personal or name["frames"] & ~paired):
        return 0
    every, anchors = (1 << name["size"]) - 1, paired & major if paired & major else paired
    own, before = anchors, 0
    while own != before:
        own, before = (own | own << 1 & ~gaps | (own & ~gaps) >> 1) & every & ~breaks, own
    rest = _between(anchors) & ~anchors if personal else 0
    while rest:
        stretch = rest & ~(rest + lowest(rest))
        if lowest(rest) & (breaks | gaps) and _count(stretch & major) <= OTHER_HOLDER:
            own &= ~stretch
        rest &= ~stretch
    return int(every & ~own & ~paired)


@inlined
def _closest(a_paired: int, b_spans: Array, b_paired: int, work: Aligning, attempt: int) -> tuple[int, float, int, int]:
    """Of the hits between free words: the closest, then words before runs, the weightiest, one beside a paired word.

    The second `attempt` takes runs before words, and settles ties the other way.
    """
    best, bits, a_words, b_words = 2 * UNLIKE, 0.0, 0, 0
    beside = a_paired << 1 | a_paired >> 1
    for span in range(len(b_spans)):
        theirs, position = wide(b_spans[span]["words"]), work.heads[b_spans[span]["term"]]
        while position and not theirs & b_paired:
            hit = work.hits[position - 1]
            words, position = wide(hit["words"]), hit["before"]
            rank = 2 * hit["level"] + ((words & words - 1 > 0 or theirs & theirs - 1 > 0) != attempt)
            tied = hit["bits"] == bits and (words & beside or attempt) and not a_words & beside
            wanted = not words & a_paired and not (attempt and words & words - 1 and theirs & theirs - 1)
            if wanted and (rank < best or (rank == best and (hit["bits"] > bits or tied))):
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
def _acronym(
    names: Names, spans: Array, free: int, others: Names, other_spans: Array, other_free: int
) -> tuple[int, int]:
    """A free word of one name that stands for several of the other, and those."""
    for i in range(len(spans) if other_free & other_free - 1 else 0):
        if free >> i & 1 and names.terms[spans[i]["term"]]["script"] == LATIN:
            words = spells_initials(form_of(names, spans[i]["term"], PLAIN), others, other_spans, other_free)
            if words:
                return 1 << i, words
        if free >> i == 0:
            break
    return 0, 0


@step
def _describe(names: Names, spans: Array, words: int) -> tuple[float, float, bool]:
    """The bits of the rarest of these words, their least spread, and whether a number is among them."""
    rarest, spread, number, i = 0.0, WIDEST, False, 0
    while words >> i:
        if words >> i & 1:
            term = names.terms[spans[i]["term"]]
            rarest, spread, number = max(rarest, term["bits"]), min(spread, term["spread"]), number or term["number"]
        i += 1
    return rarest, spread, number
