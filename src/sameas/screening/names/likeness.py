"""How alike two terms are, and the bits that this is worth."""

import numpy as np

from sameas.fields.names.arabic import can_spell
from sameas.fields.names.forms import ARABIC_FORM, CONSONANTS, EAST_ASIAN, PLAIN, SPELLED
from sameas.fields.names.scripts import ARABIC, HAN, HANGUL, LATIN
from sameas.runtime.arrays import Array, Words
from sameas.runtime.kernel import inlined
from sameas.screening.names.terms import Names, form_of
from sameas.strings.edits import osa_distance

# From the closest down. Up to TRANSLITERATED, two terms are the same name. The last two are faint: they are only
# looked for among the words that are left over.
EQUAL, RESPELLED, TRANSLITERATED, VARIANT, TYPO, SOUND, CLOSE, PART, INITIAL, UNLIKE = range(10)

# A likeness is worth the rarity of the commoner term less a little, since a namesake makes the same slips. It is also
# worth no more than the rarity of the rarer term less the bits of that very slip, so Joan says little for John. And
# short terms are alike by chance, so each letter that they share brings only so much.
_LITTLE = np.array([0, 0.5, 0.5, 1, 1, 2, 3, 3.0])
_SLIP = np.array([0, 1, 1, 3, 5, 5, 8, 4.0])
_PER_LETTER = np.array([99, 3.5, 3.5, 3, 3, 3, 2.5, 2])
FAINT_BITS, INITIAL_BITS = 7.0, 3.0  # at most; and exactly
OWN_SPELLING = 5  # letters; shorter words that are respelled alike, such as Jin and Yin, are often different names
SHORTEST_SKELETON = 3  # consonants
SHORTER = 1.5  # bits
SYLLABLE = 5  # letters; one that is read from a character is another syllable if a letter differs


@inlined
def likeness(ours: Names, x: int, theirs: Names, y: int, related: bool, scratch: Words) -> tuple[int, float]:
    """The level and its bits. `related` terms are known to stand for each other."""
    one, other = ours.terms[x], theirs.terms[y]
    shorter, longer = _lengths(one, other)
    level, letters = UNLIKE, longer
    script, across = max(one["script"], other["script"]), one["script"] != other["script"]
    if _shared(one, other, PLAIN):
        level = EQUAL
    elif min(one["script"], other["script"]) != LATIN and (across or script in (HAN, HANGUL)):
        return UNLIKE, 0.0  # a slip in these scripts changes a whole syllable, and two scripts meet by way of Latin
    elif _shared(one, other, SPELLED) and script != HAN:
        sure = shorter + (one["start"] >> 16 == other["start"] >> 16) >= OWN_SPELLING or longer > shorter + 1
        sure |= script != LATIN or one["number"] or other["number"]
        level = RESPELLED if sure else VARIANT
    elif one["number"] or other["number"] or (longer if script == HANGUL else shorter) == 1:
        return UNLIKE, 0.0
    elif script == ARABIC and across:
        a, b = form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN)
        written, latin = (a, b) if one["script"] == ARABIC else (b, a)
        if can_spell(written, latin):
            level, letters = TRANSLITERATED, len(written)
        elif _shared(one, other, ARABIC_FORM) >= SHORTEST_SKELETON:
            level, letters = SOUND, _shared(one, other, ARABIC_FORM) - 2
    elif script in (LATIN, HAN, HANGUL) and _shared(one, other, EAST_ASIAN):
        level = TRANSLITERATED if script == HANGUL else VARIANT
    elif related:
        level = VARIANT
    elif script not in (HAN, HANGUL) or shorter > SYLLABLE:
        sound = max(_shared(one, other, CONSONANTS), _shared(one, other, ARABIC_FORM))
        edits = osa_distance(form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN), scratch)
        if edits > 1:
            edits = min(edits, osa_distance(form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED), scratch))
        if edits == 1:
            level, letters = TYPO, longer - 2
        elif sound >= SHORTEST_SKELETON and 2 * edits <= longer:
            level, letters = SOUND, max(sound - 1, longer - edits - 2)
        elif edits == 2 and longer >= 6:
            level, letters = CLOSE, longer - 4
    # A word's rarity is partly judged by its length, which another script understates.
    shortened = SHORTER * (across and script not in (HAN, HANGUL))
    a_bits = one["bits"] + shortened * (one["script"] == script)
    b_bits = other["bits"] + shortened * (other["script"] == script)
    return level, _bits(level, a_bits, b_bits, letters) if level != UNLIKE else 0.0


@inlined
def faint_likeness(ours: Names, x: int, theirs: Names, y: int, scratch: Words) -> tuple[int, float]:
    """For words that start alike: an initial, a word cut short, or several slips in a long one."""
    one, other = ours.terms[x], theirs.terms[y]
    shorter, longer = _lengths(one, other)
    if (one["start"] ^ other["start"]) >> 16 * (shorter == 1) or one["number"] or other["number"]:
        return UNLIKE, 0.0
    if shorter == 1:
        return INITIAL, INITIAL_BITS
    a, b, shared = form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN), 0
    while shared < shorter and a[shared] == b[shared]:
        shared += 1
    level, letters = PART, shorter - 1
    if shared < shorter:
        edits = osa_distance(form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED), scratch)
        level, letters = CLOSE, longer - 2 * edits
        if 3 * edits > longer:
            return UNLIKE, 0.0
    return level, min(_bits(level, one["bits"], other["bits"], letters), FAINT_BITS)


@inlined
def _bits(level: int, one: float, other: float, letters: int) -> float:
    bits = min(min(one, other) - _LITTLE[level], max(one, other) - _SLIP[level], _PER_LETTER[level] * letters)
    return float(max(bits, 0.0))


@inlined
def _lengths(one: Array, other: Array) -> tuple[int, int]:
    a, b = int(one["lengths"][PLAIN]), int(other["lengths"][PLAIN])
    return min(a, b), max(a, b)


@inlined
def _shared(one: Array, other: Array, form: int) -> int:
    """The length of a form that both terms have, and otherwise 0."""
    return int(one["lengths"][form]) if one["keys"][form] == other["keys"][form] else 0
