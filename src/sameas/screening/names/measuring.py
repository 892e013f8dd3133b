"""The features and the weight of one name against a listed one, from their alignment."""

from typing import NamedTuple

import numpy as np

from sameas.names import likeness as like
from sameas.names.alignment import MOST_WORDS, Aligner, align, choose, note
from sameas.names.lexicon import count_words, is_number, lowest, wide
from sameas.runtime.arrays import Array, Ints, Singles
from sameas.runtime.kernel import inlined, step
from sameas.screening.names import features as f
from sameas.screening.names.rarity import MOST_PARTIES, bits_of
from sameas.screening.names.terms import ORGANISATION, PERSON, VESSEL, Names, highest

# What is to be said of a pair of names, as flags. With SAME and nothing else, they have the very same words.
SAME, RESPELLED, MISSPELLED, SHORTENED, OMITTED, ADDED, INSIDE = (1 << flag for flag in range(7))

PAIRED = [*range(like.CONTRACTED), like.INITIAL]  # the levels at which words pair
FAINT_BITS, INITIAL_BITS = 7.0, 3.0  # at most, for words that the index did not bring together; and for each initial
_RANK = 1024  # of the merit of a hit is its level, and the rest its bits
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


class Weighing(NamedTuple):
    heads: Ints
    hits: Array
    aligner: Aligner
    coefficients: Singles


@step
def weigh(ours: Names, name: int, listed: Names, other: int, kind: int, work: Weighing, into: Array) -> None:
    """Fill the first of two ALIGNMENT records. A repeated word may be wanted elsewhere, so there are two tries."""
    a, b = ours.names[name], listed.names[other]
    b_words = count_words(_major(b, kind))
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
def _pair_off(ours: Names, listed: Names, kind: int, work: Weighing, attempt: int, found: Array) -> tuple[int, int]:
    """Return the paired words of each name, and note how alike they are."""
    a, b, features = ours.names[found["name"]], listed.names[found["listed"]], found["features"]
    a_spans, b_spans = ours.spans[a["first"] : a["last"]], listed.spans[b["first"] : b["last"]]
    a_major, b_major = _major(a, kind), _major(b, kind)
    pairs = work.aligner.pairs
    indexed = choose(
        pairs, wide(0), _offer_hits(b_spans, listed.covers[b["first"] :], work, attempt), np.bool_(attempt)
    )
    a_paired = b_paired = sure = 0
    best = total = 0.0
    for faint in range(2):
        count = indexed
        if faint:
            a_open, b_open = a_major & ~a_paired & ~wide(a["breaks"]), b_major & ~b_paired
            if not (a_open and b_open):
                break
            if count_words(a_major & a_paired) > 1:
                a_open &= ~_context(a, a_paired, a_major, wide(found["personal"]))
            pairs, recent, scratch, wanted, shift, one = work.aligner
            aligner = Aligner(pairs, recent, scratch, wanted & ~(wide(found["personal"]) << like.ACRONYM), shift, one)
            count = align(
                ours.lexicon, a_spans[: a["size"]], a_open, listed.lexicon, b_spans[: b["size"]], b_open, aligner
            )
        for at in range(count):
            pair = pairs[at]
            level, a_words, b_words = wide(pair["level"]), pair["ours"], pair["theirs"]
            bits = _faint_bits(ours, listed, pair) if faint else pair["merit"] % _RANK
            level = max(level, like.DISTANT * faint)
            if not (a_words & a_major or b_words & b_major):
                level, bits = min(level, like.RESPELLED), min(bits, MINOR_BITS)
            part = 1.0 if count_words(b_words & b_major) < 2 else RUN_SHARE
            a_paired, b_paired, best, total = (
                a_paired | a_words,
                b_paired | b_words,
                max(best, bits * part),
                total + bits,
            )
            sure += level <= like.SYLLABLE and a_words & a_major > 0
            short = level >= like.PART
            if level != like.EQUAL:
                found["flags"] |= RESPELLED if level <= like.OTHER_VOWELS else SHORTENED if short else MISSPELLED
            if level > like.VOWELS:
                features[
                    f.ACRONYMS if level == like.ACRONYM else f.SHORT if short else f.FAINT if faint else f.LOOSE
                ] += 1
                features[f.LOOSE_RUN] += not short and count_words(a_words) + count_words(b_words) > 2
    features[f.ONLY_ALIKE] = sure == 0 and count_words(b_paired & b_major) > 1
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
    minors = count_words(a_left & ~a_major) + count_words(b_left & ~b_major)
    # Haji Omar is not the same name as Sheikh Omar, but Vela Ltd is the same as Vela d.o.o.
    words, forms = max(count_words(a_paired), count_words(b_paired)), kind & (ORGANISATION | VESSEL)
    entire = (
        minors == 0 or words > 1 or (forms > 0 and not (a_left & ~a["minor"][forms] or b_left & ~b["minor"][forms]))
    )
    if not entire and a_left and b_left and not (added or omitted):
        added, omitted = a_left, b_left
    found["flags"] |= ADDED * (added > 0) | OMITTED * (omitted > 0) | INSIDE * (context > 0)
    # One word in a text may be there by chance, and ships and people go by very common ones.
    harmless = RESPELLED | INSIDE * (count_words(b_major) > 1 or count_words(b_paired) > 1 or kind == ORGANISATION)
    found["flags"] |= SAME * (found["flags"] & ~harmless == 0 and entire)

    pairs, whole = count_words(b_paired & b_major), not (added or omitted)
    a_last, b_last = highest(a_major) * (1 - personal) & ~1, highest(b_major) * (1 - personal) & ~1
    ends = wide(b["ends"]) if personal else lowest(b_major)
    features[f.ALWAYS], features[f.PAIRS] = 1, min(pairs, 4)
    features[f.SPREAD] = np.log2(_describe(listed, b_spans, b_paired & b_major, b_last)[1])
    features[f.WHOLE], features[f.ONE_WORD] = whole, whole and words == 1 and entire
    features[f.BUSINESS], features[f.LONG] = a["business"], np.log2(max(count_words(a_major & ~context), 1))
    features[f.CONTEXT], features[f.MINORS] = context > 0, min(minors, 4)
    features[f.ANY_ADDED], features[f.ADDED_BITS] = added > 0, _describe(ours, a_spans, added, a_last)[0]
    features[f.ADDED_OUTSIDE], features[f.ADDED_BETWEEN] = (
        min(count_words(added & ~between), 3),
        min(count_words(added & between), 3),
    )
    features[f.OMITTED_ENDS], features[f.OMITTED_OTHERS] = (
        count_words(omitted & ends),
        min(count_words(omitted & ~ends), 4),
    )
    features[f.OMITTED_BITS], _, number = _describe(listed, b_spans, omitted, b_last)
    features[f.NUMBERS_DIFFER] = number and _describe(ours, a_spans, a_major & ~a_paired, a_last)[2]
    displaced = added & between > 0 or omitted & ends > 0
    features[f.CONFLICT if displaced else f.LEFT_IN_BOTH] = added > 0 and omitted > 0
    features[f.OTHER_MIDDLE] = added & between > 0 and omitted > 0 and omitted & ends == 0
    slips = features[f.LOOSE] + features[f.FAINT]
    features[f.ONE_SLIP] = whole and slips == 1 and found["flags"] & ~INSIDE == MISSPELLED
    intact = pairs > 1 and not displaced and not found["flags"] & (MISSPELLED | SHORTENED)
    if intact and count_words(added) > 1:  # what stands around the name then says nothing
        features[f.AMID_TEXT], features[f.LONG] = 1, np.log2(pairs)
        for feature in (f.ANY_ADDED, f.ADDED_OUTSIDE, f.ADDED_BITS, f.LEFT_IN_BOTH):
            features[feature] = 0
    features[f.APART] = (
        personal and added & between > 0 and (a["breaks"] & a_major & ~a_paired | a["gaps"]) & between > 0
    )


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
        if lowest(rest) & (breaks | gaps) and count_words(stretch & major) <= OTHER_HOLDER:
            own &= ~stretch
        rest &= ~stretch
    return int(every & ~own & ~paired)


@inlined
def _offer_hits(spans: Ints, covers: Array, work: Weighing, attempt: int) -> int:
    """Offer the hits on a listed name's spans, and return where the offers end.

    The closest has most merit, then words before runs, then the weightiest. The second `attempt` takes runs first.
    """
    end, offers = MOST_WORDS, work.aligner.pairs
    for span in range(len(spans)):
        theirs, position = covers[span], work.heads[spans[span]]
        while position and end < len(offers):
            hit = work.hits[position - 1]
            ours, position, level = wide(hit["words"]), hit["before"], wide(hit["level"])
            runs = (ours & ours - 1 > 0) + (theirs & theirs - 1 > 0)
            merit = _RANK * (2 * (like.LEVELS - level) + ((runs > 0) == attempt)) + min(hit["bits"], _RANK - 1)
            note(offers[end], ours, theirs, wide(0), wide(0), level, wide(0), wide(0), merit)
            end += not (attempt and runs == 2)
    return end


@inlined
def _faint_bits(ours: Names, listed: Names, pair: Array) -> float:
    if pair["level"] in (like.INITIAL, like.ACRONYM):
        return float(INITIAL_BITS * pair["letters"])
    bits = bits_of(
        wide(pair["level"]), wide(pair["letters"]), ours.lexicon.terms[pair["x"]], listed.lexicon.terms[pair["y"]]
    )
    return min(max(bits, INITIAL_BITS * (pair["level"] == like.PART)), FAINT_BITS)


@step
def _describe(names: Names, spans: Ints, words: int, last: int) -> tuple[float, int, bool]:
    """The bits of the rarest of these words, the fewest parties that have one, and whether a number is among them."""
    rarest, fewest, number, i = 0.0, MOST_PARTIES, False, 0
    while words >> i:
        if words >> i & 1:
            term = names.lexicon.terms[spans[i]]
            rarest, fewest = max(rarest, term["bits"]), min(fewest, term["rows"])
            number |= is_number(term, last >> i & 1 > 0)
        i += 1
    return rarest, fewest, number
