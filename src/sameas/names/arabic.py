"""Whether a word in Latin letters can be the spelling of one in Arabic script, which leaves out the short vowels."""

import numpy as np

from sameas.runtime.arrays import Array
from sameas.runtime.kernel import inlined, step


def _letters(letters: str) -> int:
    return sum(1 << (ord(letter) & 31) for letter in letters)


# What each letter may become besides itself. The long vowels are a, i and u; o is a throat sound.
_MAY_BECOME = {"a": "eo", "i": "yej", "u": "owv", "e": "aiy", "o": "aeiu", "w": "vuo", "y": "iej", "v": "bw"}
_MAY_BECOME |= {"b": "p", "d": "z", "z": "ds", "f": "v", "j": "g", "q": "kgc", "k": "cq", "s": "c"}
_BECOMES = np.array([_letters(chr(96 + code) + _MAY_BECOME.get(chr(96 + code), "")) for code in range(32)])
VOWEL_LETTERS, _BEFORE_H, _UNWRITTEN_ENDS = map(_letters, ("aeiou", "kgtdsc", "aeh"))
_A, _D, _H, _I, _J, _L, _O, _S, _T, _U = map(ord, "adhijlostu")


@step
def can_spell(written: Array, latin: Array) -> bool:
    """`written` is the Arabic word letter for letter. Bit `i` of `reached` says that it can account for `latin[:i]`."""
    reached = 1
    for position in range(len(written)):
        letter, next_ = written[position], written[position + 1] if position + 1 < len(written) else 0
        allowed = _BECOMES[letter & 31] | VOWEL_LETTERS * (letter == _A and (position == 0 or next_ == _L))
        allowed |= (letter == _T and next_ == _H) << (_S & 31)
        silent = letter == _H and position > 0 and (next_ == 0 or _BEFORE_H >> (written[position - 1] & 31) & 1)
        silent |= letter == _L and position > 0 and written[position - 1] == _A  # Nur al-Din is Nuruddin
        silent |= letter == _O or (letter == _A and position == 0 and next_ in (_I, _U))
        before, reached = _with_a_vowel(reached, latin), reached * silent
        for i in range(min(len(latin), 60)):
            if letter == _J and latin[i] == _D:
                before |= (before >> i & 1) << i + 1
            repeats = i > 0 and (latin[i] == latin[i - 1] or (latin[i] == _H and _BEFORE_H >> (latin[i - 1] & 31) & 1))
            fits = allowed >> (latin[i] & 31) & 1
            if (before >> i & fits) or (
                reached >> i & 1 and (repeats or (fits and 1 << (letter & 31) & VOWEL_LETTERS))
            ):
                reached |= 2 << i
    ends = len(latin) - 1
    return bool(reached >> ends + 1 & 1 or (reached >> ends & 1 and _UNWRITTEN_ENDS >> (latin[ends] & 31) & 1))


@inlined
def _with_a_vowel(reached: int, latin: Array) -> int:
    """Also the places after one short vowel, which French writes as "ou" and a glottal stop doubles."""
    further = reached
    for i in range(min(len(latin), 60)):
        if reached >> i & 1 and VOWEL_LETTERS >> (latin[i] & 31) & 1:
            second = latin[i + 1] if i + 1 < len(latin) else 0
            further |= 2 << i | ((latin[i] == _O and second == _U) or (latin[i] == _A and second == _A)) << i + 2
    return further
