"""How alike two terms are, and the bits that this is worth."""

import numpy as np

from sameas.names.arabic import can_spell
from sameas.names.forms import ARABIC_FORM, CONSONANTS, EAST_ASIAN, PLAIN, SPELLED
from sameas.names.scripts import ARABIC, HAN, HANGUL, LATIN
from sameas.runtime.arrays import Array, Bytes, Words
from sameas.runtime.kernel import inlined
from sameas.screening.names.terms import Names, form_of, is_vowel
from sameas.strings.edits import osa_distance

# From the closest down. Up to TRANSLITERATED, two terms are the same name. From PART on, one is short for the other.
EQUAL, RESPELLED, TRANSLITERATED, VARIANT, VOWELS, TYPO, WITHIN, SOUND, CLOSE, PART, ACRONYM, INITIAL, UNLIKE = range(
    13
)
FOUND_ALIKE, FOUND_RELATED, FOUND_WITHIN = range(3)  # what the index knows of two terms

# A likeness is worth the rarity of the commoner term less a little, since a namesake makes the same slips. It is also
# worth no more than the rarity of the rarer term less the bits of that very slip, so Joan says little for John. And
# short terms are alike by chance, so each letter that they share brings only so much.
_LITTLE = np.array([0, 0.5, 0.5, 1, 1, 1, 2, 2, 3, 3, 0.0])
_SLIP = np.array([0, 1, 1, 3, 3, 5, 2, 5, 8, 4, 0.0])
_PER_LETTER = np.array([99, 3.5, 3.5, 3, 3, 3, 2.5, 3, 2.5, 2, 4])
FAINT_BITS, INITIAL_BITS = 7.0, 3.0  # at most; and exactly
OWN_SPELLING = 5  # letters; shorter words that are respelled alike, such as Jin and Yin, are often different names
OWN_CONSONANTS = 7  # letters, from which other vowels make no other name: Hezbollah is Hizballah, Hamid not Hamad
SHORTEST_SKELETON = 3  # consonants
STEM, ENDING = 4, 3  # letters, at least and at most, as in Trade and Trading or Iran and Iranian
LONGEST_ACRONYM = 6  # letters
SHORTER = 1.5  # bits
SYLLABLE = 5  # letters; one that is read from a character is another syllable if a letter differs


@inlined
def likeness(ours: Names, x: int, theirs: Names, y: int, known: int, scratch: Words) -> tuple[int, float]:
    """The level and its bits. What is `known` is that they stand for each other, or that ours holds theirs."""
    one, other = ours.terms[x], theirs.terms[y]
    shorter, longer = _lengths(one, other)
    level, letters = UNLIKE, longer
    script, across = max(one["script"], other["script"]), one["script"] != other["script"]
    if _shared(one, other, PLAIN):
        level = ACRONYM if other["acronym"] else EQUAL
    elif other["acronym"]:
        return UNLIKE, 0.0
    elif known == FOUND_WITHIN:
        level, letters = WITHIN, shorter
    elif min(one["script"], other["script"]) != LATIN and (across or script in (HAN, HANGUL)):
        return UNLIKE, 0.0  # a slip in these scripts changes a whole syllable, and two scripts meet by way of Latin
    elif _shared(one, other, SPELLED) and script not in (HAN, HANGUL):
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
    elif (script in (HAN, HANGUL) or (script == LATIN and shorter <= SYLLABLE)) and _shared(one, other, EAST_ASIAN):
        level = TRANSLITERATED if script == HANGUL else VARIANT
    elif script not in (HAN, HANGUL) or shorter > SYLLABLE:
        sound = max(_shared(one, other, CONSONANTS), _shared(one, other, ARABIC_FORM))
        edits = osa_distance(form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN), scratch)
        if edits > 1:
            edits = min(edits, osa_distance(form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED), scratch))
        if edits <= longer // 3 and _only_vowels_differ(form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED)):
            sure = one["lengths"][SPELLED] >= OWN_CONSONANTS and one["start"] >> 16 == other["start"] >> 16
            level, letters = TRANSLITERATED if sure else VOWELS, longer - edits * (known != FOUND_RELATED)
        elif known == FOUND_RELATED:
            level = VARIANT
        elif edits == 1:
            level, letters = TYPO, longer - 2
        elif sound >= SHORTEST_SKELETON and (4 if one["run"] or other["run"] else 2) * edits <= longer:
            level, letters = SOUND, max(sound - 1, longer - edits - 2)
        elif edits == 2 and longer >= 6:
            level, letters = CLOSE, longer - 4
    elif known == FOUND_RELATED:
        level = VARIANT
    # A word's rarity is partly judged by its length, which another script understates.
    shortened = SHORTER * (across and script not in (HAN, HANGUL))
    a_bits = one["bits"] + shortened * (one["script"] == script)
    b_bits = other["bits"] + shortened * (other["script"] == script)
    return level, _bits(level, a_bits, b_bits, letters) if level != UNLIKE else 0.0


@inlined
def faint_likeness(ours: Names, x: int, theirs: Names, y: int, scratch: Words) -> tuple[int, float]:
    """For words that no index would bring together: an initial, a contraction, a word cut short, or several slips."""
    one, other = ours.terms[x], theirs.terms[y]
    shorter, longer = _lengths(one, other)
    same_letter = one["start"] >> 16 == other["start"] >> 16
    if one["number"] or other["number"] or (shorter == 1 and not same_letter):
        return UNLIKE, 0.0
    if shorter == 1:
        return INITIAL, INITIAL_BITS
    if max(one["script"], other["script"]) in (HAN, HANGUL):
        return UNLIKE, 0.0
    a, b = form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN)
    short, long, clipped = (a, b, one["clipped"]) if len(a) < len(b) else (b, a, other["clipped"])
    if same_letter and shorter < longer:
        at = kept = 0
        for i in range(longer):
            if at < shorter and long[i] == short[at]:
                at, kept = at + 1, kept + (at == i)
        if kept >= STEM and kept >= max(shorter - 1, longer - ENDING):
            return CLOSE, _bits(CLOSE, one["bits"], other["bits"], kept)
        if kept == shorter > 2 or (at == shorter and clipped and longer > shorter + 1):
            return PART, min(max(_bits(PART, one["bits"], other["bits"], shorter - 1), INITIAL_BITS), FAINT_BITS)
    if 2 * shorter < longer:
        return UNLIKE, 0.0
    a, b = form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED)
    edits, sound = osa_distance(a, b, scratch), max(_shared(one, other, CONSONANTS), _shared(one, other, ARABIC_FORM))
    longer = min(longer, max(len(a), len(b)) + 1)
    if 3 * edits > longer + (one["start"] == other["start"]) and not (sound > 1 and 2 * edits <= longer):
        return UNLIKE, 0.0
    return CLOSE, min(_bits(CLOSE, one["bits"], other["bits"], max(longer - 2 * edits, 1)), FAINT_BITS)


@inlined
def spells_initials(short: Bytes, names: Names, spans: Array, words: int) -> int:
    """The neighbouring ones of these words whose first letters make up a `short` word, or 0."""
    for first in range(len(spans) if 1 < len(short) <= LONGEST_ACRONYM else 0):
        chosen = at = 0
        for i in range(first, len(spans)):
            if words >> i == 0 or at == len(short):
                break
            if words >> i & 1:
                if names.terms[spans[i]["term"]]["start"] >> 16 != short[at]:
                    break
                chosen, at = chosen | 1 << i, at + 1
        if at == len(short):
            return chosen
        if words >> first == 0:
            break
    return 0


@inlined
def _only_vowels_differ(one: Bytes, other: Bytes) -> bool:
    """Inside the words, as between romanisations. A last vowel tells Mario from Maria."""
    if len(one) != len(other) or len(one) == 0 or one[-1] != other[-1]:
        return False
    differing = 0
    for i in range(len(one)):
        differing += one[i] != other[i] and not (is_vowel(one[i]) and is_vowel(other[i]))
    return differing == 0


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
