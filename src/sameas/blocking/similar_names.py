"""For each record, the records whose names are most like its own.

There are two searches. Character trigrams find the words that are like each word of a query, and those words,
weighted by IDF, find the names. So the long lists of a trigram index are over distinct words and never over records.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.blocking.nearest import InvertedIndex, Nearest, affordable_terms, steps_for
from sameas.fields.tokens.tokens import Tokens
from sameas.names.normalising import in_latin
from sameas.runtime.arrays import Array, Bools, Ints, Longs, ULongs
from sameas.runtime.codes import MISSING, distinct, number, run_starts, scramble
from sameas.runtime.kernel import kernel
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import both
from sameas.strings.texts import Texts, pack

FEWEST_NAMES, MOST_NAMES, PAIRS = 10, 40, 1.5e5  # kept for each name of a query: as many as give about PAIRS in all
LIKE_WORDS, LEAST_LIKENESS = 16, 0.2  # kept for each word, and the lowest cosine of their trigrams
MOST_POSTINGS = 1000  # records taken for one name
LENGTH_POWER = 0.4  # a little under the cosine's half, since long names are often shortened
LEAST_MADE_UP = 0.75  # the cosine asked of joined words and initials
_LETTERS = 38  # a blank, the digits, the letters, and anything else


class Question(NamedTuple):
    """The names that some records ask about, and their spellings: words, pairs of words joined, and initials."""

    queries: Ints  # the record of each name
    fingerprints: ULongs  # of each name
    acronyms: Longs  # for each name that is one short word, its code; 0 for the rest
    trigrams: Ragged  # of each distinct spelling
    owners: Array  # this and the rest have an entry for each spelling of each name: the name
    spellings: Ints
    rarities: Array
    made_up: Bools
    reference: int  # the records of the whole table that is asked

    @property
    def wanted(self) -> int:
        """How many names are kept for each."""
        return int(np.clip(PAIRS / max(len(self.queries), 1), FEWEST_NAMES, MOST_NAMES))

    def word_queries(self, sizes: Longs) -> tuple[Ragged, Array]:
        """For the index of words, in which `sizes` words have each trigram."""
        lengths = self.trigrams.sizes()
        return affordable_terms(self.trigrams, np.repeat(lengths**-0.5, lengths), sizes, steps_for(self.reference))

    def name_queries(self, like: Nearest, rarities: Array, sizes: Longs) -> tuple[Ragged, Array]:
        """For the index of names: the words `like` each spelling, which have these `rarities` and `sizes` names."""
        likeness = like.scores[self.spellings].clip(max=1)
        entry, rank = np.nonzero(likeness >= np.where(self.made_up, LEAST_MADE_UP, LEAST_LIKENESS)[:, None])
        term, owners = like.found[self.spellings[entry], rank], self.owners[entry]
        weight = likeness[entry, rank] ** 1.5 * np.minimum(self.rarities[entry], rarities[term]) ** 2
        # A name counts each term once, for the word that is most like it.
        order = np.lexsort((-weight, owners.astype(np.int64) << 32 | term))
        order = order[run_starts(owners[order]) | run_starts(term[order])]
        terms = gather(owners[order], term[order], len(self.queries))
        return affordable_terms(terms, weight[order], sizes, steps_for(self.reference))


def ask_about(field: Tokens, queries: Bools, reference: int) -> Question:
    ours = np.flatnonzero(queries[field.owners])
    names = field.names.take(ours)
    letters = Ragged(field.words.texts.starts, field.words.texts.chars.astype(np.int32)).take(
        names.items[names.starts[:-1]]
    )
    owners, words = names.owners(), in_latin(field.dictionary.gather(names.items))
    followed = np.flatnonzero(~run_starts(owners)) - 1
    initials = pl.DataFrame({"name": owners, "word": words}).filter(pl.col("word").str.len_bytes() > 3)
    initials = initials.group_by("name", maintain_order=True).agg(pl.col("word").str.head(1).str.join(""))
    initials = initials.filter(pl.col("word").str.len_bytes() > 2)
    spellings = pl.concat([words, words.gather(followed) + words.gather(followed + 1), initials["word"]])
    owners = np.concatenate([owners, owners[followed], initials["name"].to_numpy()])
    rarities = field.rarities[names.items]
    codes, examples = number(spellings.hash().to_numpy())
    return Question(
        field.owners[ours],
        name_fingerprints(field, names),
        _acronym_codes(letters, np.arange(128)) * (names.sizes() == 1),
        _trigrams(pack(spellings.gather(examples))),
        owners,
        codes,
        np.concatenate([rarities, np.maximum(rarities[followed], rarities[followed + 1]), np.ones(len(initials))]),
        np.arange(len(owners)) >= len(words),
        reference,
    )


def index_words(words: pl.Series) -> InvertedIndex:
    trigrams = _trigrams(pack(in_latin(words)))
    return InvertedIndex(trigrams, trigrams.sizes() ** -0.5, _LETTERS**3)


def name_fingerprints(field: Tokens, names: Ragged) -> ULongs:
    """A hash of each name's words in any order, which is the same in every part of the input."""
    return names.fold(np.add, scramble(field.dictionary.hash().to_numpy()).take(names.items))


class DistinctNames:
    """Those of the `reference` records, in the order of their `fingerprints`."""

    def __init__(self, field: Tokens, reference: Bools) -> None:
        theirs = np.flatnonzero(reference[field.owners])
        self._postings, self._every = field.owners[theirs], field.names.take(theirs)
        fingerprints, self._texts = name_fingerprints(field, self._every), field.words.texts
        self._kinds, self._examples = number(fingerprints)
        self.fingerprints = fingerprints[self._examples]

    def with_initials(self, codes: Longs) -> pl.DataFrame:
        """Each `code` among these, with each `name` whose initials it is."""
        own = _acronyms(self._texts, self._every) if codes.any() else np.zeros(len(self._kinds), np.int64)
        names = pl.DataFrame({"code": own, "name": self._kinds})
        return names.filter(pl.col("code").is_in(pl.Series(codes[codes > 0]).implode())).unique()

    def equal_to(self, question: Question) -> tuple[Longs, Longs]:
        """Each name of the question that is among these, and its place here. A search by common words could miss it."""
        starts, ends = (np.searchsorted(self.fingerprints, question.fingerprints, side) for side in ("left", "right"))
        asked = np.flatnonzero(ends > starts)
        return asked, starts[asked]

    def postings(self, names: Array) -> Ragged:
        """The first MOST_POSTINGS records of each of these names."""
        hit = np.bincount(names, minlength=len(self.fingerprints))[self._kinds] > 0
        postings = gather(self._kinds[hit], self._postings[hit], len(self.fingerprints))
        sizes = np.minimum(postings.sizes()[names], MOST_POSTINGS)
        starts = starts_of(sizes)
        return Ragged(
            starts, postings.items[np.repeat(postings.starts[names] - starts[:-1], sizes) + np.arange(starts[-1])]
        )


class NameIndex(DistinctNames):
    """The same, with an `index` by their words."""

    def __init__(self, field: Tokens, reference: Bools) -> None:
        super().__init__(field, reference)
        names = self._every.take(self._examples)
        self.word_counts = np.bincount(self._every.items, minlength=len(field.dictionary))
        lengths = names.fold(np.add, (field.rarities.astype(np.float64) ** 2).take(names.items))
        self.index = InvertedIndex(names, lengths**-LENGTH_POWER, len(field.dictionary))


def names_found(question: Question, best: Ints, with_initials: pl.DataFrame) -> tuple[Ints, Array]:
    """Each query beside each of its `best` names, and beside those that it is short for, unless they are many."""
    asked = pl.DataFrame({"query": question.queries, "code": question.acronyms})
    short = asked.join(with_initials.filter(pl.len().over("code") <= FEWEST_NAMES), on="code")
    queries = question.queries.repeat(best.shape[1])[best.ravel() != MISSING]
    return np.append(queries, short["query"].to_numpy()), np.append(best[best != MISSING], short["name"].to_numpy())


def pair_up(queries: Ints, postings: Ragged, further: Sequence[Ints] = ()) -> tuple[Ints, Ints]:
    """Each query with its bag of records, and the `further` queries and others: each pair once, by query."""
    ends = [(queries.repeat(postings.sizes()), postings.items), *([further] if further else [])]
    pairs = distinct(np.concatenate([a.astype(np.int64) << 32 | b for a, b in ends]))
    query, others = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    return query[query != others], others[query != others]


class SimilarNames:
    """An index of the distinct names of the `reference` records, and of their distinct words."""

    def __init__(self, field: Tokens, reference: Bools) -> None:
        def words() -> tuple[Longs, InvertedIndex]:
            known = np.flatnonzero(
                np.bincount(field.names.items[np.repeat(reference[field.owners], field.names.sizes())])
            )
            return known, index_words(field.dictionary.gather(known))

        self._field, self._reference = field, int(reference.sum())
        self._names, found = both(lambda: NameIndex(field, reference), words)
        self._known, self._words = found

    def find(self, queries: Bools, further: Sequence[Ints] = ()) -> tuple[Ints, Ints]:
        """Pairs of a marked record and another of the reference, each once and in order of the query.

        `further` may hold queries and others to add.
        """
        question, names = ask_about(self._field, queries, self._reference), self._names
        like = self._words.best(*question.word_queries(self._words.sizes()), LIKE_WORDS)
        like = like._replace(found=np.append(self._known, MISSING)[like.found])
        best = names.index.best(*question.name_queries(like, self._field.rarities, names.word_counts), question.wanted)
        query, name = names_found(question, best.found, names.with_initials(question.acronyms))
        asked, equal = names.equal_to(question)
        return pair_up(np.append(query, question.queries[asked]), names.postings(np.append(name, equal)), further)


def _acronyms(texts: Texts, names: Ragged) -> Longs:
    """For each name, the code of the first letters of its words, but for words such as "of"."""
    return _acronym_codes(names, np.where(np.diff(texts.starts) > 2, texts.chars[texts.starts[:-1]], 0))


def _acronym_codes(bags: Ragged, letters: Array) -> Longs:
    """One number for each bag whose items have three to seven `letters`, and 0 for any other."""
    codes = np.empty(len(bags.starts) - 1, np.int64)
    _spell_codes(bags, letters.astype(np.int32), codes)
    return codes


@kernel
def _spell_codes(bags: Ragged, letters: Ints, codes: Longs) -> None:
    for bag in range(len(codes)):
        code, size = np.int64(0), 0
        for item in bags.items[bags.starts[bag] : bags.starts[bag + 1]]:
            code, size = code + (np.int64(letters[item]) << 7 * min(size, 7)), size + (letters[item] > 0)
        codes[bag] = code if 3 <= size <= 7 else 0


def _trigrams(texts: Texts) -> Ragged:
    """One for each character, with a blank before the first and after the last."""
    chars = texts.chars.astype(np.int32)
    letters = np.where(chars >= ord("a"), chars - ord("a") + 11, chars - ord("0") + 1).clip(1, _LETTERS - 1)
    before, after = np.roll(letters, 1), np.roll(letters, -1)
    before[texts.starts[:-1]], after[texts.starts[1:] - 1] = 0, 0
    return Ragged(texts.starts, (before * _LETTERS + letters) * _LETTERS + after)
