"""What is measured of two aligned names, in the order of coefficients.csv."""

from sameas.runtime.arrays import Singles
from sameas.runtime.kernel import inlined

(
    ALWAYS,
    BEST,  # the bits of the weightiest pair of words, up to BEST_BITS
    BEST_BEYOND,
    FURTHER,  # those of the other pairs, up to FURTHER_BITS
    FURTHER_BEYOND,
    SPREAD,  # log2 of how many listed parties have the paired word that fewest have
    PAIRS,  # of words, up to four
    LOOSE,  # pairs that differ by a typo or only sound alike
    LOOSE_RUN,  # those of them that are several words run together
    FAINT,  # pairs that differ by more
    ONLY_ALIKE,  # several pairs, and none is of the same word
    SHORT,  # initials and contractions
    ACRONYMS,
    WHOLE,  # no word is left over
    ONE_WORD,  # and the names have only one
    BUSINESS,  # the customer's name has a legal form or a word such as "Trading"
    LONG,  # log2 of its number of words
    CONTEXT,  # the customer's name is cut from a longer text
    ANY_ADDED,
    ADDED_OUTSIDE,  # words of the customer's around the paired ones, up to three
    ADDED_BETWEEN,
    ADDED_BITS,  # of the rarest
    OMITTED_ENDS,  # a person's first given name and family name, or an organisation's first word
    OMITTED_OTHERS,  # up to four
    OMITTED_BITS,  # of the rarest
    CONFLICT,  # each name has a word in the place of one that the other lacks
    LEFT_IN_BOTH,  # each has a word that the other lacks, in different places
    ONE_SLIP,  # the names differ by one typo alone, which customers' files have far more often than aliases do
    OTHER_MIDDLE,  # a conflict inside both names, as of two middle names
    AMID_TEXT,  # several words stand around two or more that are intact
    MINORS,  # titles, particles and legal forms that one name lacks, up to four
    NUMBERS_DIFFER,
    APART,  # the paired words seem to be two people's, as in "John Doe and Mary Smith"
) = range(FEATURES := 33)

# Rarity beyond these is judged by a word's length, or comes from words that go together, so it gets its own slope.
BEST_BITS, FURTHER_BITS = 15.0, 12.0
MOST_BITS = 40.0  # for what agrees: long names that share many words are often those of sister bodies


@inlined
def note_bits(features: Singles, best: float, total: float) -> None:
    best, further = min(best, MOST_BITS), max(min(total, MOST_BITS) - best, 0.0)
    features[BEST], features[BEST_BEYOND] = min(best, BEST_BITS), max(best - BEST_BITS, 0.0)
    features[FURTHER], features[FURTHER_BEYOND] = min(further, FURTHER_BITS), max(further - FURTHER_BITS, 0.0)
