"""From a corpus to the pairs of documents that match: embed, block, compare."""

import math
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from sameas.blocking.lsh import Hashing, near_pairs
from sameas.blocking.vectors import Vectors
from sameas.errors import InputError
from sameas.methods.embedding.corpus import Corpus
from sameas.methods.embedding.tfidf import embed_tfidf
from sameas.methods.embedding.word2vec import embed_word2vec
from sameas.runtime.arrays import Floats, Ints, Longs
from sameas.runtime.codes import number_as_met
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.settings.embedding import Comparator, Embedding, Method
from sameas.strings.pairs import MEASURES, compare_at

MOST_PAIRS = 20_000_000  # a table of this many links takes about 1.5 GB
SIMILARITY_DIGITS = 6  # rounding first keeps a similarity of exactly 0.8 from falling a hair short of that threshold
SIEVED_FROM = 1 << 16  # pairs in a batch; with fewer, it does not pay to spell out every document for the sieve
SURE = 25  # a search is stopped early, and wrongly, with a chance below exp(-SURE)


class TooManyPairsError(InputError):
    """The thresholds let through more pairs than there is sense in holding."""

    def __init__(self) -> None:
        super().__init__(
            f"more than {MOST_PAIRS:,} pairs pass the thresholds. In the [embedding] settings, raise "
            "similarity_threshold or vector_length, lower distance_threshold, or add columns to the entity string."
        )


class Matches(NamedTuple):
    """The pairs of documents that match, and the similarity of each."""

    pairs: Longs  # of documents, packed; in one table, a document that several records hold is paired with itself
    similarities: Floats
    compared: int  # the pairs of documents that blocking let through


class _Forecast:
    """Stops a search once it has found too many matches, or is sure to.

    Documents are in the order of their hashes, so those that have sought their partners are a random sample. None has
    more than `most_partners`, and Bernstein's inequality bounds how far such a sample strays from its share.
    """

    def __init__(self, most_partners: int) -> None:
        self._margin, self._searched, self._matches, self._lock = SURE * most_partners, 0.0, 0, Lock()

    def add(self, *, searched: float = 0.0, matches: int = 0) -> None:
        with self._lock:
            self._searched += searched
            self._matches += matches
            share = self._searched * MOST_PAIRS
            if self._matches > min(MOST_PAIRS, share + math.sqrt(2 * share * self._margin) + self._margin):
                raise TooManyPairsError


def embed(corpus: Corpus, method: Method, options: Embedding) -> Vectors:
    if method == "tfidf":
        return embed_tfidf(corpus, options.length_for(method), options.seed)
    return embed_word2vec(corpus, options.length_for(method), options.seed, options.sub_words)


def find_matches(
    corpus: Corpus, vectors: Vectors, options: Embedding, advance: Callable[[float], None] = lambda share: None
) -> Matches:
    """Pairs are compared a batch at a time as they are found, so only those that match are ever held together."""
    forecast = _Forecast(min(corpus.sizes))

    def note(share: float) -> None:
        forecast.add(searched=share)
        advance(share)

    def sift(queries: Ints, others: Ints) -> Matches:
        compared = len(queries)
        if compared >= SIEVED_FROM:
            least = options.similarity_threshold - 10.0**-SIMILARITY_DIGITS
            queries, others = corpus.sieve.hopeful(queries, others, options.comparator, least)
        pairs = pack_pairs(queries, others)
        similarities = compare_strings(corpus, *unpack_pairs(pairs), options.comparator)
        alike = similarities >= options.similarity_threshold
        forecast.add(matches=int(np.count_nonzero(alike)))
        return Matches(pairs[alike], similarities[alike], compared)

    shared = np.flatnonzero((corpus.holders.sizes() > 1) & (not corpus.linking))
    hashing = Hashing(options.bucket_length, options.hash_tables, options.seed)
    batches = [
        Matches(pack_pairs(shared, shared), np.ones(len(shared)), len(shared)),
        *near_pairs(vectors, corpus.sizes, options.distance_threshold, hashing, sift, note),
    ]
    pairs, similarities, compared = zip(*batches, strict=True)
    return Matches(np.concatenate(pairs), np.concatenate(similarities), sum(compared))


def compare_strings(corpus: Corpus, left: Ints, right: Ints, comparator: Comparator) -> Floats:
    """The similarity of each pair of documents.

    Only the documents in these pairs are spelled out, which is usually few of them.
    """
    both = np.concatenate([left, right])
    codes, examples = number_as_met(both)
    texts, (measure, q) = corpus.spell(both[examples]), MEASURES[comparator]
    return compare_at(measure, texts, codes[: len(left)], codes[len(left) :], q).round(SIMILARITY_DIGITS)
