"""How much two names of several words resemble each other.

Words are paired off, each once, closest first. A word counts by its rarity (IDF), so `Zentrix` matters and `Systems`
hardly does.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.names.words import (
    EQUAL,
    FIRST_LETTER,
    INITIAL,
    NEIGHBOUR,
    PART,
    SOUND,
    TYPO,
    Lexicon,
    spelled_run,
    word_likeness,
)
from sameas.fields.tokens.splitting import HEADING, MOST_WORDS
from sameas.names.scripts import HAN
from sameas.runtime.arrays import Bools, Chars, Floats, Ints, Singles, Words
from sameas.runtime.bags import Bags, next_flagged
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import inlined, kernel, step
from sameas.strings.edits import osa_distance
from sameas.strings.grams import qgram_similarity
from sameas.strings.scratch import new_scratch

WORTHS_FILE = Path(__file__).with_name("worths.csv")  # what is measured, and the bits that one unit of each is worth
MEASURES: dict[str, float] = dict(pl.read_csv(WORTHS_FILE.read_bytes(), comment_prefix="#", columns=[0, 1]).iter_rows())
(
    LESS_COVERED,
    MORE_COVERED,
    COSINE,
    IDENTIFYING,
    KEY_WORD,
    CONFLICT,
    TRIGRAMS,
    SPELLING,
    NUMBERS_DIFFER,
    SIBLING,
    SAME_WORDS,
    SAME_START,
    SAME_FORM,
    FORMS_DIFFER,
    FURTHER_NAMES,
    CONSTANT,
) = range(len(MEASURES))
WORTH = np.array(list(MEASURES.values()), np.float32)

MANY = 300  # pairs of words in two records' aliases, beyond which hopeless pairs of aliases are passed over
SAME, NEAR_EQUAL = 0.965, 0.88  # shares of both names that are paired: all but respellings, and all but a typo
SPELLED_LENGTH = 128  # characters of a name whose spelling is compared
# How much of a word is paired, for each outcome of `word_likeness`.
_CREDIT = np.array([1.0, 0.97, 0.9, 0.7, 0.65, 0.65, 0.75, 0.6, 0.0, 0.4, 0.4, 0.0, 0.0], np.float32)
_PASSES = (1.0, 0.88, 0.5, 0.1)  # the least credit in each: the closer pairs get first choice
_SHORTENED, _JOINED, _ACRONYM = 0.6, 0.98, 0.75
_ZERO, _DIGIT = ord("0"), ord("9")


class Resemblances(NamedTuple):
    """Of the two names that resemble each other most, for each pair of records."""

    measures: Singles  # (pairs, MEASURES); all 0 when a record has no name
    rarest: Ints  # the rarest word that is paired, or MISSING

    def same_words(self) -> Bools:
        same: Bools = self.measures[:, SAME_WORDS] > 0
        return same

    def near_equal(self) -> Bools:
        """The same name but for a slip: nothing added, and no other number or legal form."""
        clashes = self.measures[:, NUMBERS_DIFFER] + self.measures[:, FORMS_DIFFER]
        near: Bools = (self.measures[:, LESS_COVERED] >= NEAR_EQUAL) & (clashes == 0)
        return near

    def bits(self) -> Floats:
        """The log odds, with no rivals, that typical data would give."""
        bits: Floats = (self.measures * WORTH).sum(1, dtype=np.float64)
        return bits


class _Work(NamedTuple):
    credits: Singles  # (2, MOST_WORDS): how much of each word of the two names is paired
    weights: Singles  # the same shape: each word's rarity
    letters: Chars  # (2, SPELLED_LENGTH)
    marks: Bools  # for each word of the dictionary, whether it tells sister companies apart
    trial: Singles
    pairs: Floats  # (MOST_WORDS, MOST_WORDS): the credit of each word with each
    scratch: Words


def resemble(names: Bags, lexicon: Lexicon, rarities: Singles, marks: Bools, left: Ints, right: Ints) -> Resemblances:
    """`rarities` holds each word's IDF, in units of the bits that single out one record."""
    found = Resemblances(np.zeros((len(left), len(MEASURES)), np.float32), np.full(len(left), MISSING, np.int32))
    credits, weights = np.empty((2, 2, MOST_WORDS), np.float32)
    letters, trial = np.empty((2, SPELLED_LENGTH), np.uint32), np.zeros(len(MEASURES), np.float32)
    _resemble(
        names,
        lexicon,
        rarities,
        left,
        right,
        found,
        WORTH,
        _Work(credits, weights, letters, marks, trial, np.empty((MOST_WORDS, MOST_WORDS)), new_scratch(SPELLED_LENGTH)),
    )
    return found


@kernel
def _resemble(
    names: Bags,
    lexicon: Lexicon,
    rarities: Singles,
    left: Ints,
    right: Ints,
    found: Resemblances,
    worth: Singles,
    work: _Work,
) -> None:
    for pair in range(len(left)):
        low, high = min(left[pair], right[pair]), max(left[pair], right[pair])
        many = (names.starts[low + 1] - names.starts[low]) * (names.starts[high + 1] - names.starts[high]) > MANY
        best, i, shared = -np.inf, names.starts[low], 0
        while i < names.starts[low + 1]:
            i_end, j = next_flagged(names, i, low, HEADING), names.starts[high]
            while j < names.starts[high + 1]:
                j_end = next_flagged(names, j, high, HEADING)
                a, b = names.items[i + 1 : i_end], names.items[j + 1 : j_end]
                if many and best > -np.inf and not _hopeful(lexicon, rarities, a, b):
                    j = j_end
                    continue
                rarest = _measure(lexicon, rarities, a, b, work)
                formed = names.items[i] != HEADING and names.items[j] != HEADING
                work.trial[SAME_FORM] = formed and names.items[i] == names.items[j]
                work.trial[FORMS_DIFFER] = formed and names.items[i] != names.items[j]
                bits, shared = 0.0, shared + int(work.trial[LESS_COVERED] >= NEAR_EQUAL)
                for measure in range(len(worth)):
                    bits += worth[measure] * work.trial[measure]
                if bits > best:
                    best, found.rarest[pair] = bits, rarest
                    for measure in range(len(worth)):
                        found.measures[pair, measure] = work.trial[measure]
                j = j_end
            i = i_end
        found.measures[pair, FURTHER_NAMES] = np.log2(max(shared, 1))


@inlined
def _hopeful(lexicon: Lexicon, rarities: Singles, a: Ints, b: Ints) -> bool:
    """Whether words that sound alike make up a fair part of the shorter name, or both are very short."""
    shared = a_all = b_all = 0.0
    for x in a:
        a_all += rarities[x >> 1]
        for y in b:
            b_all += rarities[y >> 1] / len(a)
            if lexicon.entries[x >> 1]["sound"] == lexicon.entries[y >> 1]["sound"]:
                shared += rarities[x >> 1]
    return shared > 0.4 * min(a_all, b_all) or len(a) + len(b) <= 3


@inlined
def _measure(lexicon: Lexicon, rarities: Singles, a: Ints, b: Ints, work: _Work) -> int:
    """Fill in `work.trial`, and return the rarest word that is paired."""
    credits, weights, trial = work.credits, work.weights, work.trial
    a_letters = _begin(lexicon, rarities, a, credits[0], weights[0], work.letters[0])
    b_letters = _begin(lexicon, rarities, b, credits[1], weights[1], work.letters[1])
    rarest = _pair_words(lexicon, rarities, a, b, work)
    a_spelled, b_spelled = work.letters[0, :a_letters], work.letters[1, :b_letters]
    edits = osa_distance(a_spelled, b_spelled, work.scratch)
    # Two Chinese names that read alike may have other characters, so their readings show nothing.
    read = lexicon.entries[a[0] >> 1]["script"] == HAN and lexicon.entries[b[0] >> 1]["script"] == HAN
    if edits == 0 and a_letters < SPELLED_LENGTH and not read:  # only the spaces differ
        credits[0, : len(a)], credits[1, : len(b)] = 1, 1
        rarest = a[0] >> 1 if rarest == MISSING else rarest
    a_paired, a_all, a_squares, a_key, a_number = _totals(lexicon, a, credits[0], weights[0])
    b_paired, b_all, b_squares, b_key, b_number = _totals(lexicon, b, credits[1], weights[1])
    trial[LESS_COVERED] = min(a_paired / a_all, b_paired / b_all)
    trial[MORE_COVERED] = max(a_paired / a_all, b_paired / b_all)
    trial[COSINE], trial[KEY_WORD] = np.sqrt(a_squares * b_squares), max(a_key, b_key)
    trial[IDENTIFYING] = np.log2(1 + min(a_paired, b_paired, 3.0))
    trial[CONFLICT] = np.log2(1 + min(a_all - a_paired, b_all - b_paired, 3.0))
    trial[SAME_WORDS] = trial[LESS_COVERED] > SAME
    # Word order is no fault, so the spelling counts as at least as alike as the words.
    trial[TRIGRAMS] = max(qgram_similarity(a_spelled, b_spelled, work.scratch, 3), trial[LESS_COVERED] ** 2)
    trial[SPELLING] = max(1 - edits / max(a_letters, b_letters), trial[LESS_COVERED] ** 2)
    if read:
        trial[TRIGRAMS] = trial[SPELLING] = trial[LESS_COVERED] ** 2
    trial[NUMBERS_DIFFER] = a_number and b_number
    (a_left, a_marked), (b_left, b_marked) = (
        _leftovers(a, credits[0], work.marks),
        _leftovers(b, credits[1], work.marks),
    )
    trial[SIBLING] = (1.0 if a_marked or b_marked else 0.5 * (a_number != b_number)) * (1 + (a_left and b_left))
    trial[SAME_START], trial[CONSTANT] = min(credits[0, 0], credits[1, 0]), 1
    return rarest


@step
def _begin(lexicon: Lexicon, rarities: Singles, name: Ints, credits: Singles, weights: Singles, letters: Chars) -> int:
    """Set each word's weight, and spell the name without spaces. Return the number of letters."""
    length = 0
    for i in range(len(name)):
        entry = lexicon.entries[name[i] >> 1]
        credits[i], weights[i] = 0, rarities[name[i] >> 1]
        if 0 < i == len(name) - 1 and _initials(lexicon, name[i] >> 1, name[:i], 0) == i:
            weights[i] = 0.01  # a name's own acronym, as in "Danish Rail Workers (DRW)", adds nothing
            continue
        for position in range(min(entry["length"], SPELLED_LENGTH - length)):
            letters[length] = lexicon.chars[entry["start"] + position]
            length += 1
    return length


@inlined
def _pair_words(lexicon: Lexicon, rarities: Singles, a: Ints, b: Ints, work: _Work) -> int:
    credits, weights, rarest = work.credits, work.weights, MISSING
    for least in _PASSES:
        for i in range(len(a)):
            best, partner = 0.0, 0
            for j in range(len(b) if credits[0, i] == 0 else 0):
                if credits[1, j] == 0 and (a[i] == b[j] or least < 1):
                    if least == _PASSES[1]:  # every later pass looks at a part of the same pairs
                        work.pairs[i, j] = _credit(lexicon, a[i] >> 1, b[j] >> 1, work.scratch)
                    credit = 1.0 if a[i] == b[j] else work.pairs[i, j]
                    best, partner = (credit, j) if credit > best else (best, partner)
            if best >= least:
                credits[0, i] = credits[1, partner] = best
                # A misspelling is rare, but says no more than the word it stands for.
                word = (a[i] if weights[0, i] < weights[1, partner] else b[partner]) >> 1
                if best > _SHORTENED:
                    weights[0, i] = weights[1, partner] = min(weights[0, i], weights[1, partner])
                rarest = word if rarest == MISSING or rarities[word] > rarities[rarest] else rarest
        if least == 1.0:
            _pair_runs(lexicon, a, b, credits[0], credits[1])
            _pair_runs(lexicon, b, a, credits[1], credits[0])
    return rarest


@inlined
def _credit(lexicon: Lexicon, x: int, y: int, scratch: Words) -> float:
    one, other = lexicon.entries[x], lexicon.entries[y]
    if one["length"] > other["length"]:
        one, other = other, one
    a = lexicon.chars[one["start"] : one["start"] + one["length"]]
    b = lexicon.chars[other["start"] : other["start"] + other["length"]]
    if one["number"] and other["number"]:
        return float(_CREDIT[1]) if one["number"] == other["number"] else 0.0
    if a[0] <= _DIGIT and a[-1] <= _DIGIT and b[0] <= _DIGIT and b[-1] <= _DIGIT:
        return float(_CREDIT[1]) if _zero_padded(b, a) else 0.0  # numbers must agree
    outcome = word_likeness(lexicon, x, y, scratch, np.True_)
    if len(b) <= 3 and outcome in (TYPO, NEIGHBOUR):
        return float(_CREDIT[INITIAL])
    if one["script"] == HAN and other["script"] == HAN:
        return 1.0 if outcome == EQUAL else 0.0
    if outcome > SOUND and outcome <= FIRST_LETTER and outcome != INITIAL and a[0] == b[0] and len(a) >= 3:
        kept = 0
        for char in b:
            kept += kept < len(a) and a[kept] == char
        if kept == len(a):
            return _SHORTENED
    if outcome == PART:
        return max(float(_CREDIT[PART] + 0.4 * (len(a) / len(b) - 0.6)), _SHORTENED * (a[-1] == b[-1] and a[0] == b[0]))
    return float(_CREDIT[outcome])


@inlined
def _zero_padded(longer: Chars, shorter: Chars) -> bool:
    zeros, same = len(longer) - len(shorter), True
    for i in range(len(longer)):
        same &= longer[i] == (_ZERO if i < zeros else shorter[i - zeros])
    return same


@step
def _pair_runs(lexicon: Lexicon, a: Ints, b: Ints, a_credits: Singles, b_credits: Singles) -> None:
    """Pair a word of `a` with a run of words in `b` that it joins, or whose initials it is."""
    for i in range(len(a)):
        for j in range(len(b) - 1):
            if a_credits[i] == 0 and b_credits[j] == 0:
                run, credit = spelled_run(lexicon, a[i] >> 1, b, j, 1), _JOINED
                if run == 0:
                    run, credit = _initials(lexicon, a[i] >> 1, b, j), _ACRONYM
                for k in range(j, j + run):
                    a_credits[i], b_credits[k] = credit, max(credit, b_credits[k])


@step
def _initials(lexicon: Lexicon, acronym: int, name: Ints, first: int) -> int:
    """How many words from `first` the acronym stands for, short ones being optional. 0 if it does not."""
    entry, used = lexicon.entries[acronym], 0
    for i in range(first, len(name) if 2 <= entry["length"] <= 8 else 0):
        word = lexicon.entries[name[i] >> 1]
        if lexicon.chars[word["start"]] == lexicon.chars[entry["start"] + used]:
            used += 1
        elif word["length"] > 3 or i == first:
            return 0
        if used == entry["length"]:
            return i + 1 - first
    return 0


@step
def _totals(
    lexicon: Lexicon, name: Ints, credits: Singles, weights: Singles
) -> tuple[float, float, float, float, bool]:
    """The rarity that is paired, all of it, the paired share of its squares, the largest part, and any number left."""
    paired = total = paired_squares = squares = largest = 0.0
    number = False
    for i in range(len(name)):
        part = credits[i] * weights[i]
        paired, total, largest = paired + part, total + weights[i], max(largest, part)
        paired_squares, squares = paired_squares + part * weights[i], squares + weights[i] ** 2
        entry = lexicon.entries[name[i] >> 1]
        lettered = 0 < i == len(name) - 1 and entry["length"] == 1  # "Fund B" is numbered too
        number |= credits[i] == 0 and (lettered or entry["number"] > 0 or lexicon.chars[entry["start"]] <= _DIGIT)
    return paired, total, paired_squares / squares, largest, number


@step
def _leftovers(name: Ints, credits: Singles, marks: Bools) -> tuple[bool, bool]:
    """Whether any word is not paired, and whether a marked one is not."""
    left = marked = False
    for i in range(len(name)):
        left, marked = left or credits[i] == 0, marked or (credits[i] == 0 and marks[name[i] >> 1])
    return left, marked
