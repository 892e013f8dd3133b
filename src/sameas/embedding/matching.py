"""From a corpus to the pairs of documents that match: embed, block, compare."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sameas.embedding.corpus import Corpus
from sameas.embedding.tfidf import embed_tfidf
from sameas.embedding.tokens import spell
from sameas.embedding.word2vec import embed_word2vec
from sameas.errors import InputError
from sameas.runtime.arrays import Floats, Ints, Longs
from sameas.runtime.bags import number
from sameas.runtime.pairs import pack_pairs
from sameas.search.lsh import Hashing, near_pairs
from sameas.search.vectors import Vectors
from sameas.settings.embedding import Comparator, Embedding, Method
from sameas.strings.pairs import Measure, compare_at
from sameas.strings.texts import pack

MOST_PAIRS = 20_000_000  # a table of this many links takes about 1.5 GB
SIMILARITY_DIGITS = 6  # rounding first keeps a similarity of exactly 0.8 from falling a hair short of that threshold
_MEASURES: dict[Comparator, tuple[Measure, int]] = {
    "jaro_winkler": (Measure.JARO_WINKLER, 0),
    "jaro": (Measure.JARO, 0),
    "edit_similarity": (Measure.EDIT_SIMILARITY, 0),
    "bigram": (Measure.QGRAM, 2),
    "trigram": (Measure.QGRAM, 3),
}


class TooManyPairsError(InputError):
    """The thresholds let through more pairs than there is sense in holding."""

    def __init__(self) -> None:
        super().__init__(
            f"more than {MOST_PAIRS:,} pairs pass the thresholds. In the [embedding] settings, raise "
            "similarity_threshold or vector_length, lower distance_threshold, or add columns to the entity string."
        )


class Matches(NamedTuple):
    pairs: Longs  # of documents, packed; in one table, a document that several records hold is paired with itself
    similarities: Floats
    compared: int  # the pairs of documents that blocking let through


def embed(corpus: Corpus, method: Method, options: Embedding) -> Vectors:
    if method == "tfidf":
        return embed_tfidf(corpus, options.length_for(method), options.seed)
    return embed_word2vec(corpus, options.length_for(method), options.seed, options.sub_words)


def find_matches(
    corpus: Corpus, vectors: Vectors, options: Embedding, advance: Callable[[float], None] = lambda share: None
) -> Matches:
    """Pairs are compared a batch at a time as they are found, so only those that match are ever held together."""
    counts: list[int] = []

    def sift(left: Ints, right: Ints) -> Matches:
        similarities = compare_strings(corpus, left, right, options.comparator)
        alike = similarities >= options.similarity_threshold
        counts.append(int(np.count_nonzero(alike)))
        if sum(counts) > MOST_PAIRS:
            raise TooManyPairsError
        return Matches(pack_pairs(left[alike], right[alike]), similarities[alike], len(left))

    shared = np.flatnonzero((corpus.holders.sizes() > 1) & (not corpus.linking))
    hashing = Hashing(options.bucket_length, options.hash_tables, options.seed)
    batches = [
        Matches(pack_pairs(shared, shared), np.ones(len(shared)), len(shared)),
        *near_pairs(vectors, corpus.sizes, options.distance_threshold, hashing, sift, advance),
    ]
    pairs, similarities, compared = zip(*batches, strict=True)
    return Matches(np.concatenate(pairs), np.concatenate(similarities), sum(compared))


def compare_strings(corpus: Corpus, left: Ints, right: Ints, comparator: Comparator) -> Floats:
    """Only the documents in these pairs are spelled out, which is usually few of them."""
    both = np.concatenate([left, right])
    codes, examples = number(both)
    texts = pack(spell(corpus.documents.take(both[examples]), corpus.words))
    measure, q = _MEASURES[comparator]
    return compare_at(measure, texts, codes[: len(left)], codes[len(left) :], q).round(SIMILARITY_DIGITS)
