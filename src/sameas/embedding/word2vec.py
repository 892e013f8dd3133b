"""Skip-gram Word2Vec vectors, learned from the corpus itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from types import ModuleType
from typing import Any

import numpy as np

from sameas.embedding.corpus import Corpus
from sameas.errors import InputError
from sameas.runtime.arrays import Array, Floats, Ints
from sameas.runtime.bags import Bags
from sameas.runtime.codes import number_as_met
from sameas.runtime.threads import BATCH
from sameas.search.vectors import Vectors, dense_vectors

EPOCHS, LEARNING_RATE, WINDOW = 1, 0.025, 5  # Spark's defaults, which the published pipeline kept
SUB_WORD_LETTERS = (3, 6)  # fastText's own range
SUB_WORD_SLOTS_PER_WORD, MOST_SUB_WORD_SLOTS = 16, 2_000_000  # about one for each run of letters; fastText's limit


def require_gensim() -> ModuleType:
    try:
        import gensim.models as models
    except ImportError as error:
        raise InputError(
            f"word2vec needs gensim, which could not be imported ({error}). "
            'Install it with `pip install "sameas[word2vec]"`, or use tfidf.'
        ) from error
    module: ModuleType = models
    return module


def embed_word2vec(corpus: Corpus, length: int, seed: int, sub_words: bool) -> Vectors:
    """A document's vector is the mean of its words' vectors."""
    documents = corpus.documents
    means = np.empty((len(corpus), length))
    if len(corpus):
        for axis, of_word in enumerate(_train(corpus, length, seed, sub_words).T):
            means[:, axis] = documents.fold(np.add, of_word[documents.items]) / documents.sizes()
    return dense_vectors(means)


@dataclass(frozen=True)
class _Sentences:
    """The documents as gensim reads them: as Python lists, made a batch at a time."""

    documents: Bags
    words: Array  # of `str` objects

    def __iter__(self) -> Iterator[list[str]]:
        return chain.from_iterable(map(self._batch, range(0, len(self.documents.starts) - 1, BATCH)))

    def _batch(self, first: int) -> Iterator[list[str]]:
        starts = self.documents.starts[first : first + BATCH + 1]
        words, ends = self.words[self.documents.items[starts[0] : starts[-1]]].tolist(), (starts - starts[0]).tolist()
        return map(words.__getitem__, map(slice, ends, ends[1:]))


def _train(corpus: Corpus, length: int, seed: int, sub_words: bool) -> Floats:
    """A row for each word of the corpus. No word is too rare to count, and none is sampled away."""
    models = require_gensim()
    options = {
        "sg": 1,
        "vector_size": length,
        "min_count": 0,
        "sample": 0,
        "window": WINDOW,
        "shrink_windows": False,  # the words are in alphabetical order, so nearer ones are no more telling
        "epochs": EPOCHS,
        "alpha": LEARNING_RATE,
        "seed": seed,
        "workers": 1,  # with more, the vectors would differ from run to run
    }
    if sub_words:
        slots = min(SUB_WORD_SLOTS_PER_WORD * len(corpus.words), MOST_SUB_WORD_SLOTS)
        model = models.FastText(min_n=SUB_WORD_LETTERS[0], max_n=SUB_WORD_LETTERS[1], bucket=slots, **options)
    else:
        model = models.Word2Vec(**options)
    sentences = _Sentences(corpus.documents, corpus.words.to_numpy())
    learned = _set_vocabulary(model, sentences)
    model.train(sentences, total_examples=len(corpus), epochs=EPOCHS)
    vectors = np.zeros((len(corpus.words), length))
    vectors[learned] = model.wv.vectors
    return vectors


def _set_vocabulary(model: Any, sentences: _Sentences) -> Ints:
    """What `build_vocab` does, which takes longer than the training, a word at a time. Returns the words in order."""
    codes, firsts = number_as_met(sentences.documents.items)
    counts = np.bincount(codes)
    order = np.argsort(counts, kind="stable")[::-1]
    learned: Ints = sentences.documents.items[firsts[order]]
    model.wv.index_to_key = sentences.words[learned].tolist()
    model.wv.key_to_index = dict(zip(model.wv.index_to_key, range(len(learned)), strict=True))
    model.wv.expandos["count"] = counts[order]
    noise = np.cumsum(counts[order] ** model.ns_exponent)
    model.cum_table = np.rint(noise / noise[-1] * (2**31 - 1)).astype(np.uint32)
    model.corpus_count = len(sentences.documents.starts) - 1
    model.prepare_weights()
    return learned
