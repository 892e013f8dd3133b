"""Skip-gram Word2Vec vectors, learned from the corpus itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import polars as pl

from sameas.embedding.corpus import Corpus
from sameas.embedding.tokens import word_lists
from sameas.errors import InputError
from sameas.runtime.arrays import Floats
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
    """The documents as gensim reads them: more than once, and as Python lists, made a batch at a time."""

    lists: pl.Series

    def __iter__(self) -> Iterator[list[str]]:
        for start in range(0, len(self.lists), BATCH):
            yield from self.lists.slice(start, BATCH).to_list()


def _train(corpus: Corpus, length: int, seed: int, sub_words: bool) -> Floats:
    """A row for each word of the corpus. No word is too rare to count, and none is sampled away."""
    models = require_gensim()
    options = {
        "sentences": _Sentences(word_lists(corpus.documents, corpus.words)),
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
        learned = models.FastText(min_n=SUB_WORD_LETTERS[0], max_n=SUB_WORD_LETTERS[1], bucket=slots, **options).wv
    else:
        learned = models.Word2Vec(**options).wv
    vectors = np.zeros((len(corpus.words), length))
    vectors[corpus.words.search_sorted(pl.Series(learned.index_to_key)).to_numpy()] = learned.vectors
    return vectors
