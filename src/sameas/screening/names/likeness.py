"""How alike two terms are, and the bits that this is worth."""

import numpy as np

from sameas.runtime.arrays import Words
from sameas.runtime.kernel import inlined, step
from sameas.screening.names.arabic import can_spell
from sameas.screening.names.forms import ARABIC_FORM, CONSONANTS, EAST_ASIAN, FORMS, PLAIN, SPELLED
from sameas.screening.names.terms import Names
from sameas.screening.scripts import ARABIC, HAN, HANGUL, LATIN
from sameas.strings.edits import osa_distance

# From the closest down. Up to TRANSLITERATED, two terms are the same name. The last two are faint: they are only
# looked for among the words that are left over.
EQUAL, RESPELLED, TRANSLITERATED, VARIANT, TYPO, SOUND, CLOSE, PART, INITIAL, UNLIKE = range(10)

# A likeness is worth the rarity of the commoner term less a little, since a namesake makes the same slips. It is also
# worth no more than the rarity of the rarer term less the bits of that very slip, so Joan says little for John. And
# short terms are alike by chance, so each letter that they share brings only so much.
_LITTLE = np.array([0, 0.5, 0.5, 1, 1, 2, 3, 3, 0.0])
_SLIP = np.array([0, 1, 1, 3, 5, 5, 8, 4, 0.0])
_PER_LETTER = np.array([99, 3.5, 3.5, 3, 3, 3, 2.5, 2, 3.0])
FAINT_BITS = 7.0  # at most
OWN_SPELLING = 5  # letters; shorter words that are respelled alike, such as Jin and Yin, are often different names
SHORTEST_SKELETON = 3  # consonants
SYLLABLE = 5  # letters; one that is read from a character is another syllable if a letter differs


@step
def likeness(ours: Names, x: int, theirs: Names, y: int, related: bool, scratch: Words) -> tuple[int, float]:
    """The level and its bits. `related` terms are known to stand for each other."""
    one, other = ours.terms[x], theirs.terms[y]
    a, b = _bounds(ours, x, PLAIN), _bounds(theirs, y, PLAIN)
    shorter, longer = min(a[1] - a[0], b[1] - b[0]), max(a[1] - a[0], b[1] - b[0])
    level, letters = UNLIKE, longer
    script, across = max(one["script"], other["script"]), one["script"] != other["script"]
    if _shared(ours, x, theirs, y, PLAIN):
        level = EQUAL
    elif min(one["script"], other["script"]) != LATIN and (across or script in (HAN, HANGUL)):
        return UNLIKE, 0.0  # a slip in these scripts changes a whole syllable, and two scripts meet by way of Latin
    elif _shared(ours, x, theirs, y, SPELLED) and script != HAN:
        sure = shorter >= OWN_SPELLING or longer > shorter + 1 or script != LATIN or one["number"] or other["number"]
        level = RESPELLED if sure else VARIANT
    elif one["number"] or other["number"] or (longer if script == HANGUL else shorter) == 1:
        return UNLIKE, 0.0
    elif script == ARABIC and across:
        written, latin = ours.chars[a[0] : a[1]], theirs.chars[b[0] : b[1]]
        written, latin = (written, latin) if one["script"] == ARABIC else (latin, written)
        if can_spell(written, latin):
            level, letters = TRANSLITERATED, len(written)
        elif _shared(ours, x, theirs, y, ARABIC_FORM) > 2:
            level, letters = SOUND, _shared(ours, x, theirs, y, ARABIC_FORM) - 2
    elif script in (LATIN, HAN, HANGUL) and _shared(ours, x, theirs, y, EAST_ASIAN):
        level = TRANSLITERATED if script == HANGUL else VARIANT
    elif related:
        level = VARIANT
    elif script not in (HAN, HANGUL) or shorter > SYLLABLE:
        edits = min(_edits(ours, x, theirs, y, PLAIN, scratch), _edits(ours, x, theirs, y, SPELLED, scratch))
        sound = max(_shared(ours, x, theirs, y, CONSONANTS), _shared(ours, x, theirs, y, ARABIC_FORM))
        if edits == 1:
            level, letters = TYPO, longer - 2
        elif sound >= SHORTEST_SKELETON and 2 * edits <= longer and (edits > 2 or 3 * (sound - 1) > 2.5 * (longer - 4)):
            level, letters = SOUND, sound - 1
        elif edits == 2 and longer >= 6:
            level, letters = CLOSE, longer - 4
    return level, _bits(level, one["bits"], other["bits"], letters) if level != UNLIKE else 0.0


@step
def faint_likeness(ours: Names, x: int, theirs: Names, y: int, scratch: Words) -> tuple[int, float]:
    """For words that start alike: an initial, a word cut short, or several slips in a long one."""
    (a, a_end), (b, b_end) = _bounds(ours, x, PLAIN), _bounds(theirs, y, PLAIN)
    shorter, longer = min(a_end - a, b_end - b), max(a_end - a, b_end - b)
    shared = 0
    while shared < shorter and ours.chars[a + shared] == theirs.chars[b + shared]:
        shared += 1
    if shared < min(shorter, 2) or ours.terms[x]["number"] or theirs.terms[y]["number"]:
        return UNLIKE, 0.0
    if shorter == 1:
        return INITIAL, float(_PER_LETTER[INITIAL])
    level, letters = PART, shorter - 1
    if shared < max(shorter, 3):
        edits = _edits(ours, x, theirs, y, SPELLED, scratch)
        level, letters = CLOSE, longer - 2 * edits
        if 3 * edits > longer:
            return UNLIKE, 0.0
    return level, min(_bits(level, ours.terms[x]["bits"], theirs.terms[y]["bits"], letters), FAINT_BITS)


@inlined
def _bits(level: int, one: float, other: float, letters: int) -> float:
    bits = min(min(one, other) - _LITTLE[level], max(one, other) - _SLIP[level], _PER_LETTER[level] * letters)
    return float(max(bits, 0.0))


@inlined
def _bounds(names: Names, term: int, form: int) -> tuple[int, int]:
    return names.bounds[term * FORMS + form], names.bounds[term * FORMS + form + 1]


@step
def _shared(ours: Names, x: int, theirs: Names, y: int, form: int) -> int:
    """The length of a form that both terms have, and otherwise 0."""
    (a, a_end), (b, b_end) = _bounds(ours, x, form), _bounds(theirs, y, form)
    if a_end - a != b_end - b:
        return 0
    for i in range(a_end - a):
        if ours.chars[a + i] != theirs.chars[b + i]:
            return 0
    return a_end - a


@inlined
def _edits(ours: Names, x: int, theirs: Names, y: int, form: int, scratch: Words) -> int:
    (a, a_end), (b, b_end) = _bounds(ours, x, form), _bounds(theirs, y, form)
    return osa_distance(ours.chars[a:a_end], theirs.chars[b:b_end], scratch)  # type: ignore[arg-type]
