"""How much two names of several words resemble each other.

A word of their alignment counts by its rarity (IDF), so `Zentrix` matters and `Systems` hardly does.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.name_words import NameWords
from sameas.fields.tokens.splitting import HEADING
from sameas.names import likeness as like
from sameas.names.aliases import Shortlist, new_shortlist, shortlist
from sameas.names.alignment import MOST_WORDS, Aligner, align, new_aligner, spelled_initials
from sameas.names.forms import PLAIN
from sameas.names.lexicon import Lexicon, count_words, first_word, form_of, is_number, length_of, wide
from sameas.names.normalising import HAN
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Singles
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import inlined, kernel, step
from sameas.runtime.ragged import Ragged, next_flagged
from sameas.strings.edits import osa_distance
from sameas.strings.grams import qgram_similarity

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

SAME, NEAR_EQUAL = 0.965, 0.88  # shares of both names that are paired: all but respellings, and all but a typo
SPELLED_LENGTH = 128  # characters of a name whose spelling is compared
_CREDITS = like.by_level(  # how much of a word is paired
    {like.EQUAL: 1, like.JOINED: 0.98, like.RESPELLED: 0.97, like.TRANSLITERATED: 0.97, like.VARIANT: 0.97}
    | {like.TYPO: 0.9, like.CLOSE: 0.75, like.ACRONYM: 0.75, like.NICKNAME: 0.7, like.STEM: 0.7, like.NEIGHBOUR: 0.65}
    | {like.PART: 0.6, like.SOUND: 0.6, like.CONTRACTED: 0.6, like.INITIAL: 0.4, like.SIMILAR: 0.4}
)
_PAIRED = set(range(like.FIRST_LETTER)) - {like.HOMOPHONE}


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
    letters: Array  # (2, SPELLED_LENGTH)
    marks: Bools  # for each word of the dictionary, whether it tells sister companies apart
    trial: Singles
    rarities: Singles
    worth: Singles


def resemble(
    names: Ragged, longest: int, words: NameWords, rarities: Singles, marks: Bools, left: Ints, right: Ints
) -> Resemblances:
    """`rarities` holds each word's IDF, in units of the bits that single out one record. No bag is over `longest`."""
    found = Resemblances(np.zeros((len(left), len(MEASURES)), np.float32), np.full(len(left), MISSING, np.int32))
    credits, weights = np.empty((2, 2, MOST_WORDS), np.float32)
    letters, trial = np.empty((2, SPELLED_LENGTH), np.uint8), np.zeros(len(MEASURES), np.float32)
    work = _Work(credits, weights, letters, marks, trial, rarities, WORTH)
    aliases = new_shortlist(words.signatures, longest, HEADING, 1, headed=True)
    _resemble(names, words.lexicon, left, right, found, aliases, new_aligner(words.recent, _PAIRED, 1), work)
    return found


@kernel
def _resemble(
    names: Ragged,
    lexicon: Lexicon,
    left: Ints,
    right: Ints,
    found: Resemblances,
    aliases: Shortlist,
    aligner: Aligner,
    work: _Work,
) -> None:
    for pair in range(len(left)):
        low, high = min(left[pair], right[pair]), max(left[pair], right[pair])
        best, shared = -np.inf, 0
        for at in range(shortlist(names, low, high, aliases)):
            i, j = aliases.pairs[at, 0], aliases.pairs[at, 1]
            a = names.items[i + 1 : next_flagged(names, i, low, HEADING)]
            b = names.items[j + 1 : next_flagged(names, j, high, HEADING)]
            rarest = _measure(lexicon, a, b, aligner, work)
            formed = names.items[i] != HEADING and names.items[j] != HEADING
            work.trial[SAME_FORM] = formed and names.items[i] == names.items[j]
            work.trial[FORMS_DIFFER] = formed and names.items[i] != names.items[j]
            bits, shared = 0.0, shared + int(work.trial[LESS_COVERED] >= NEAR_EQUAL)
            for measure in range(len(work.worth)):
                bits += work.worth[measure] * work.trial[measure]
            if bits > best:
                best, found.rarest[pair] = bits, rarest
                for measure in range(len(work.worth)):
                    found.measures[pair, measure] = work.trial[measure]
        found.measures[pair, FURTHER_NAMES] = np.log2(max(shared, 1))


@inlined
def _measure(lexicon: Lexicon, a: Ints, b: Ints, aligner: Aligner, work: _Work) -> int:
    """Fill in `work.trial`, and return the rarest word that is paired."""
    credits, weights, trial = work.credits, work.weights, work.trial
    a_letters = _begin(lexicon, work.rarities, a, credits[0], weights[0], work.letters[0])
    b_letters = _begin(lexicon, work.rarities, b, credits[1], weights[1], work.letters[1])
    pairs = align(lexicon, a, (1 << len(a)) - 1, lexicon, b, (1 << len(b)) - 1, aligner)
    rarest = _credit_pairs(lexicon, aligner.pairs[:pairs], work)
    a_spelled, b_spelled = work.letters[0, :a_letters], work.letters[1, :b_letters]
    edits = osa_distance(a_spelled, b_spelled, aligner.scratch)
    # Two Chinese names that read alike may have other characters, so their readings show nothing.
    read = lexicon.terms[a[0] >> 1]["script"] == HAN and lexicon.terms[b[0] >> 1]["script"] == HAN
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
    trial[TRIGRAMS] = max(qgram_similarity(a_spelled, b_spelled, aligner.scratch, 3), trial[LESS_COVERED] ** 2)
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
def _begin(lexicon: Lexicon, rarities: Singles, name: Ints, credits: Singles, weights: Singles, letters: Array) -> int:
    """Set each word's weight, and spell the name without spaces. Return the number of letters."""
    length = 0
    for i in range(len(name)):
        credits[i], weights[i] = 0, rarities[name[i] >> 1]
        before = (1 << i) - 1
        if (
            0 < i == len(name) - 1
            and spelled_initials(lexicon, wide(name[i] >> 1), lexicon, name[:i], before, wide(1)) == before
        ):
            weights[i] = 0.01  # a name's own acronym, as in "Danish Rail Workers (DRW)", adds nothing
            continue
        for letter in form_of(lexicon, name[i] >> 1, PLAIN)[: SPELLED_LENGTH - length]:
            letters[length], length = letter, length + 1
    return length


@inlined
def _credit_pairs(lexicon: Lexicon, pairs: Array, work: _Work) -> int:
    """Note how much of each word is paired, and return the rarest word that is."""
    rarest = MISSING
    for at in range(len(pairs)):
        ours, theirs, x, y = pairs[at]["ours"], pairs[at]["theirs"], pairs[at]["x"], pairs[at]["y"]
        credit = _credit(pairs[at], lexicon.terms[x], lexicon.terms[y])
        word = x if work.rarities[x] < work.rarities[y] else y
        single = count_words(ours) + count_words(theirs) == 2
        for side, words in enumerate((ours, theirs)):
            while words:
                i, words = first_word(words), words & words - 1
                work.credits[side, i] = credit
                if single and credit > _CREDITS[like.PART]:  # a misspelling says no more than the word it stands for
                    work.weights[side, i] = min(work.weights[side, i], work.rarities[word])
        if single and credit and (rarest == MISSING or work.rarities[word] > work.rarities[rarest]):
            rarest = word
    return rarest


@inlined
def _credit(pair: Array, one: Array, other: Array) -> float:
    level = like.by_edits(wide(pair["level"]), wide(pair["edits"]), one, other)
    shorter, longer = min(length_of(one), length_of(other)), max(length_of(one), length_of(other))
    if level == like.PART:
        return max(float(_CREDITS[level]), 0.41 + 0.4 * shorter / longer)
    return float(_CREDITS[like.SIMILAR if longer <= 3 and level in (like.TYPO, like.NEIGHBOUR) else level])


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
        number |= credits[i] == 0 and is_number(lexicon.terms[name[i] >> 1], 0 < i == len(name) - 1)
    return paired, total, paired_squares / squares, largest, number


@step
def _leftovers(name: Ints, credits: Singles, marks: Bools) -> tuple[bool, bool]:
    """Whether any word is not paired, and whether a marked one is not."""
    left = marked = False
    for i in range(len(name)):
        left, marked = left or credits[i] == 0, marked or (credits[i] == 0 and marks[name[i] >> 1])
    return left, marked
