"""How alike two terms are. Each job has its own worth for each level."""

from collections.abc import Mapping

import numpy as np

from sameas.names.arabic import VOWEL_LETTERS, can_spell
from sameas.names.forms import ARABIC_FORM, CONSONANTS, EAST_ASIAN, PLAIN, SPELLED
from sameas.names.lexicon import INITIALS, WORD, Lexicon, count_words, extend_key, form_of, length_of, slot_of, wide
from sameas.names.normalising import ARABIC, HAN, HANGUL, LATIN
from sameas.runtime.arrays import Array, Bytes, Singles, ULongs
from sameas.runtime.kernel import inlined, step
from sameas.strings.edits import osa_distance
from sameas.strings.jaro import jaro_winkler_similarity

(
    EQUAL,
    JOINED,  # Abdulrahman, Abdul Rahman
    RESPELLED,  # Yevgeniy, Evgeny; Grp, Group; XIV, 14
    TRANSLITERATED,  # from Arabic script or Hangul
    OTHER_VOWELS,  # in a long word: Hezbollah, Hizballah
    VARIANT,  # respelled, but short or with a particle: Jin, Yin; Vandermeulen, Meulen
    NICKNAME,
    SYLLABLE,  # romanisations of one Chinese or Korean syllable: Zhang, Chang
    VOWELS,  # Hamid, Hamad
    TYPO,
    NEIGHBOUR,  # one edit apart, and both in common use; see `by_edits`
    WITHIN,  # a whole name inside a longer word, which only an index finds
    SOUND,  # the same consonants
    CLOSE,  # two edits apart. No index finds the levels after this one
    STEM,  # Trade, Trading
    DISTANT,  # a third of the letters differ
    PART,  # Chris, Christopher; Wm, William
    ACRONYM,
    CONTRACTED,  # the letters of one are in the other, in order
    INITIAL,
    HOMOPHONE,  # other Chinese characters that read alike
    SIMILAR,
    FIRST_LETTER,
    UNLIKE,
) = range(LEVELS := 24)

OWN_SPELLING = 5  # letters; shorter words that are respelled alike are often different names
OWN_CONSONANTS = 7  # letters, from which other vowels seldom make another name
SHORTEST_SKELETON = 3  # consonants
SHORTEST_STEM, LONGEST_ENDING = 4, 3  # letters, as in Iran and Iranian
LONGEST_SYLLABLE = 5  # letters; one that is read from a character is another syllable if a letter differs
LONGEST_CLIPPED = 5  # letters, with no vowel among the last, as in Wm, Mohd and Indl
SIMILAR_FROM = 0.78  # Jaro-Winkler; about one random pair of names in a hundred reaches it
NAME_IN_USE = 50  # a word on more than one record for every so many of a word one edit away is no mere typo of it
FAR = 7  # edits, or more


def by_level(worths: Mapping[int, float]) -> Singles:
    """A table with 0 for the levels that are not given."""
    return np.array([worths.get(level, 0) for level in range(LEVELS)], np.float32)


@step
def likeness(ours: Lexicon, x: int, theirs: Lexicon, y: int, faint: np.bool_, scratch: ULongs) -> tuple[int, int, int]:
    """The level, about how many letters it rests on, and the edits as typed, up to FAR.

    The levels after CLOSE need `faint`.
    """
    one, other = ours.terms[x], theirs.terms[y]
    shorter, longer = min(length_of(one), length_of(other)), max(length_of(one), length_of(other))
    script, across = max(one["script"], other["script"]), one["script"] != other["script"]
    eastern, same_letter = script in (HAN, HANGUL), one["start"][0] == other["start"][0]
    unlike = FIRST_LETTER if same_letter else UNLIKE
    if _shared(one, other, PLAIN):
        read = script == HAN and not across and not _shared(one, other, SPELLED)
        return ACRONYM if other["sort"] == INITIALS else HOMOPHONE if read else EQUAL, longer, 0
    # A slip in Han or Hangul changes a whole syllable, and two other scripts meet by way of Latin.
    if other["sort"] == INITIALS or (min(one["script"], other["script"]) != LATIN and (across or eastern)):
        return UNLIKE, 0, FAR
    if one["numeral"] and other["numeral"]:
        return RESPELLED if one["numeral"] == other["numeral"] else UNLIKE, longer, FAR
    if one["digits"] or other["digits"]:
        return RESPELLED if _shared(one, other, SPELLED) else unlike, longer, FAR
    if script == HANGUL and _shared(one, other, EAST_ASIAN):
        return TRANSLITERATED, longer, FAR
    if shorter == 1:
        return INITIAL if same_letter else UNLIKE, 1, FAR
    if _shared(one, other, SPELLED) and not eastern:
        sure = shorter + same_letter >= OWN_SPELLING or longer > shorter + 1 or script != LATIN
        return RESPELLED if sure else VARIANT, longer, FAR
    a, b = form_of(ours, x, PLAIN), form_of(theirs, y, PLAIN)
    unvowelled = script == ARABIC and across
    if unvowelled:
        written, latin = (a, b) if one["script"] == ARABIC else (b, a)
        if can_spell(written, latin):
            return TRANSLITERATED, len(written), FAR
        if _shared(one, other, ARABIC_FORM) >= SHORTEST_SKELETON:
            return SOUND, _shared(one, other, ARABIC_FORM) - 2, FAR
    related = slot_of(ours.related, one["keys"][PLAIN] + other["keys"][PLAIN]) >= 0
    syllable = (eastern or (script == LATIN and shorter <= LONGEST_SYLLABLE)) and _shared(one, other, EAST_ASIAN) > 0
    if eastern and (syllable or shorter <= LONGEST_SYLLABLE):
        return VARIANT if syllable else NICKNAME if related else unlike, longer, FAR
    sound = max(_shared(one, other, CONSONANTS), _shared(one, other, ARABIC_FORM))
    common = count_words(one["letters"] & other["letters"])
    strays = min(count_words(one["letters"]), count_words(other["letters"])) - common
    if strays > 2 + (shorter > 6) and not (related or syllable or sound > 1):  # most unlike pairs end here
        return unlike, 0, FAR

    a_spelled, b_spelled = form_of(ours, x, SPELLED), form_of(theirs, y, SPELLED)
    edits = typed = osa_distance(a, b, scratch)
    edits = min(edits, osa_distance(a_spelled, b_spelled, scratch)) if edits > 1 else edits
    level, letters = UNLIKE, longer
    vowels = edits <= longer // 3 and not unvowelled and _only_vowels_differ(a_spelled, b_spelled)
    if vowels and len(a_spelled) >= OWN_CONSONANTS and same_letter:
        level, letters = (RESPELLED, longer) if related else (OTHER_VOWELS, longer - edits)
    elif typed == 1 and _doubles_letter(a, b):  # which respelling may have read as another vowel
        level = VARIANT
    elif related or syllable:
        level = NICKNAME if related else SYLLABLE
    elif unvowelled:
        level = UNLIKE
    elif vowels:
        level, letters = VOWELS, longer - edits
    elif edits == 1 and longer >= 3:
        level, letters = TYPO, longer - 2
    elif _adds_particle(ours.related, a_spelled, b_spelled):
        level, letters = VARIANT, shorter
    elif sound >= SHORTEST_SKELETON and (2 if one["sort"] == other["sort"] == WORD else 4) * edits <= longer:
        level, letters = SOUND, max(sound - 1, longer - edits - 2)
    elif edits == 2 and longer >= 6:
        level, letters = CLOSE, longer - 4
    if level == UNLIKE and faint and not eastern:
        level, letters = _shortened(a, b) if len(a) < len(b) else _shortened(b, a)
        size = min(longer, max(len(a_spelled), len(b_spelled)) + 1)
        same_start = same_letter and one["start"][1] == other["start"][1] and one["start"][2] == other["start"][2]
        near = 3 * edits <= size + same_start or (sound > 1 and 2 * edits <= size)
        if level > PART and near and 2 * shorter >= longer:
            level, letters = DISTANT, max(size - 2 * edits, 1)
        elif level == UNLIKE and (2 * typed < longer or typed == 1 or sound > SHORTEST_SKELETON):
            level = SIMILAR
        elif level == UNLIKE and same_letter and typed < longer - 1:
            level = SIMILAR if jaro_winkler_similarity(a, b, scratch) >= SIMILAR_FROM else UNLIKE
    return unlike if level == UNLIKE else level, letters, min(typed, FAR)


@inlined
def by_edits(level: int, edits: int, one: Array, other: Array) -> int:
    """The level for a table in which typing errors are commoner than romanisations, and whose words are counted."""
    if level not in (OTHER_VOWELS, SYLLABLE, VOWELS, TYPO, SOUND, CLOSE, DISTANT):
        return level
    longer = max(length_of(one), length_of(other))
    if edits == 1 and level != DISTANT:
        fewer, more = min(one["rows"], other["rows"]), max(one["rows"], other["rows"])
        return NEIGHBOUR if fewer > 3 and fewer * NAME_IN_USE > more else TYPO
    if longer >= 6 and (edits == 2 or 4 * edits <= longer or level in (OTHER_VOWELS, VOWELS, TYPO)):
        return CLOSE
    if level == SOUND or _shared(one, other, CONSONANTS) >= SHORTEST_SKELETON + (level == DISTANT):
        return SOUND
    if one["start"][0] == other["start"][0]:
        return SIMILAR if 2 * edits <= longer else FIRST_LETTER
    return SIMILAR if 2 * edits < longer or edits == 1 or one["script"] != other["script"] else UNLIKE


@inlined
def _shortened(short: Bytes, long: Bytes) -> tuple[int, int]:
    """STEM, PART, CONTRACTED or UNLIKE, and the letters."""
    at = kept = 0
    for i in range(len(long) if short[0] == long[0] and len(short) < len(long) else 0):
        if at < len(short) and long[i] == short[at]:
            at, kept = at + 1, kept + (at == i)
    if kept >= max(SHORTEST_STEM, len(short) - 1, len(long) - LONGEST_ENDING):
        return STEM, kept
    clipped = len(short) <= LONGEST_CLIPPED and not (is_vowel(short[-1]) or (len(short) > 2 and is_vowel(short[-2])))
    if kept == len(short) > 2 or (at == len(short) and clipped and len(long) > at + 1) or _ends_with(long, short):
        return PART, len(short) - 1
    return CONTRACTED if at == len(short) > 2 else UNLIKE, 0


@inlined
def _ends_with(long: Bytes, short: Bytes) -> bool:
    same = 0
    while same < len(short) and long[len(long) - 1 - same] == short[len(short) - 1 - same]:
        same += 1
    return same == len(short) >= SHORTEST_STEM


@inlined
def _doubles_letter(one: Bytes, other: Bytes) -> bool:
    """Of two words that are one edit apart."""
    short, long = (one, other) if len(one) < len(other) else (other, one)
    at = 0
    while at < len(short) and short[at] == long[at]:
        at += 1
    return len(short) < len(long) and at > 0 and long[at] == long[at - 1]


@inlined
def _adds_particle(particles: ULongs, one: Bytes, other: Bytes) -> bool:
    short, long = (one, other) if len(one) < len(other) else (other, one)
    return _ends_with(long, short) and slot_of(particles, extend_key(np.uint64(0), long[: -len(short)])) >= 0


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
def is_vowel(letter: int) -> bool:
    return bool(letter > ord("9") and (letter == ord("y") or VOWEL_LETTERS >> (letter & 31) & 1))


@inlined
def _shared(one: Array, other: Array, form: int) -> int:
    """The length of a form that both terms have, and otherwise 0."""
    return wide(one["lengths"][form]) if one["keys"][form] == other["keys"][form] else 0
