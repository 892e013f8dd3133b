"""Word2Vec vectors, learned from the corpus itself.

The model is skip-gram with negative sampling. Each word has an input vector and an output vector, and the logistic of
their product is trained to tell a word's neighbours from words drawn at random. With sub-words, as in fastText, the
input vector is the mean of several rows, most of which other words share.

Training is one pass on one thread, because each step reads what the steps before it wrote.
"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.blocking.vectors import Vectors, dense_vectors
from sameas.methods.embedding.corpus import Corpus
from sameas.runtime.arrays import Array, Floats, Ints, Longs, Singles
from sameas.runtime.codes import number, scramble
from sameas.runtime.kernel import inlined, kernel, prefetch
from sameas.runtime.ragged import Ragged, gather_sets
from sameas.strings.texts import pack

FIRST_RATE, WINDOW = 0.025, 5  # Spark's defaults, which the published pipeline kept, as it did the single epoch
LAST_RATE, NEGATIVES, NOISE_POWER = 0.0001, 5, 0.75  # the usual values for Word2Vec
SUB_WORD_LETTERS, SUB_WORD_SLOTS = range(3, 7), 2_000_000  # fastText's defaults
NOISE_COPIES = 8  # of a word that occurs once; rounding then changes no word's share of the noise by over 4%
WORDS_A_BATCH = 1 << 12  # few enough that their noise words stay in the cache
LANES = 4  # running sums in a dot product; rows are padded to a multiple of it with zeros, which stay zero


class _Network(NamedTuple):
    rows_of: Ragged  # for each word, the rows of `inputs` whose mean is its vector
    inputs: Singles  # (rows, width)
    outputs: Singles  # (words, width)


class _Batch(NamedTuple):
    """Consecutive words of the documents, from position `first` on. The next three have an entry for each."""

    first: int
    window_starts: Longs
    window_ends: Longs
    rates: Singles
    noise: Ints  # NEGATIVES words for each neighbour of each word, in turn


def embed_word2vec(corpus: Corpus, length: int, seed: int, sub_words: bool) -> Vectors:
    """A document's vector is the mean of its words' vectors."""
    if not len(corpus):
        return dense_vectors(np.empty((0, length)))
    count = len(corpus.words)
    rows_of = (
        sub_word_rows(corpus.words) if sub_words else Ragged(np.arange(count + 1), np.arange(count, dtype=np.int32))
    )
    inputs = train_skip_gram(corpus.documents, rows_of, length, seed)
    words = _means(rows_of, inputs, length).astype(np.float32) if sub_words else inputs
    return dense_vectors(_means(corpus.documents, words, length))


def sub_word_rows(words: pl.Series) -> Ragged:
    """For each word, a row of its own and one for each distinct run of letters in "<word>".

    Runs are hashed to a fixed number of slots, which bounds the memory. Only the slots in use get a row.
    """
    chars, starts = pack("<" + words + ">")
    word_at = Ragged(starts, chars.view(np.int32)).owners()
    hashes, owners, slots = scramble(chars), [np.arange(len(words), dtype=np.int32)], []
    for size in range(2, SUB_WORD_LETTERS.stop):
        hashes = scramble(hashes[:-1] + chars[size - 1 :])  # of the run of this size that starts at each letter
        if size in SUB_WORD_LETTERS:
            within = np.flatnonzero(word_at[: len(hashes)] == word_at[size - 1 :])
            owners.append(word_at[within])
            slots.append(hashes[within] % np.uint64(SUB_WORD_SLOTS))
    rows = np.concatenate([owners[0], len(words) + number(np.concatenate(slots))[0]])
    return gather_sets(np.concatenate(owners), rows, len(words))


def train_skip_gram(documents: Ragged, rows_of: Ragged, length: int, seed: int) -> Singles:
    """The input rows after one pass, padded with zeros. No word is too rare to count, and none is sampled away.

    The whole window always counts: a document's words are in alphabetical order, so nearer ones are no more telling.
    """
    random, words, total = np.random.default_rng(seed), len(rows_of.starts) - 1, len(documents.items)
    width = LANES * math.ceil(length / LANES)
    inputs = np.zeros((rows_of.items.max() + 1, width), np.float32)
    inputs[:, :length] = (2 * random.random((len(inputs), length), np.float32) - 1) / length
    network = _Network(rows_of, inputs, np.zeros((words, width), np.float32))
    copies = np.rint(NOISE_COPIES * np.bincount(documents.items) ** NOISE_POWER).astype(np.int64)
    noise = np.repeat(np.arange(len(copies), dtype=np.int32), copies)
    owners, scratch = documents.owners(), np.empty((3, width), np.float32)
    for first in range(0, total, WORDS_A_BATCH):
        positions = np.arange(first, min(first + WORDS_A_BATCH, total))
        starts = np.maximum(documents.starts[owners[positions]], positions - WINDOW)
        ends = np.minimum(documents.starts[owners[positions] + 1], positions + WINDOW + 1)
        rates = (FIRST_RATE + (LAST_RATE - FIRST_RATE) * positions / total).astype(np.float32)
        drawn = noise.take(random.integers(len(noise), size=NEGATIVES * (ends - starts - 1).sum()))
        _learn(network, documents.items, _Batch(first, starts, ends, rates, drawn), scratch)
    return inputs


@kernel
def _learn(network: _Network, text: Ints, batch: _Batch, scratch: Singles) -> None:
    """One step of gradient descent for each word of the batch and each of its neighbours. `scratch` is (3, width).

    Every row of a word takes the whole step, and so their mean does too. The mean is therefore taken once and moved in
    their place, and the rows catch up after the last neighbour. Noise words are known ahead, so they are prefetched.
    """
    rows_of, inputs, outputs = network
    vector, step, moved = scratch[0], scratch[1], scratch[2]
    width, drawn = len(vector), 0
    for i in range(len(batch.rates)):
        position, rate = batch.first + i, batch.rates[i]
        word = text[position]
        _mean_of_rows(rows_of, word, inputs, vector)
        for axis in range(width):
            moved[axis] = 0
        for neighbour in range(batch.window_starts[i], batch.window_ends[i]):
            if neighbour == position:
                continue
            for axis in range(width):
                step[axis] = 0
            _nudge(vector, outputs[text[neighbour]], 1, rate, step)
            for draw in range(drawn, drawn + NEGATIVES):
                prefetch(outputs, width * batch.noise[min(draw + 16, len(batch.noise) - 1)])
                if batch.noise[draw] != text[neighbour]:
                    _nudge(vector, outputs[batch.noise[draw]], 0, rate, step)
            drawn += NEGATIVES
            for axis in range(width):
                vector[axis] += step[axis]
                moved[axis] += step[axis]
        for row in rows_of.items[rows_of.starts[word] : rows_of.starts[word + 1]]:
            for axis in range(width):
                inputs[row, axis] += moved[axis]


@inlined
def _nudge(vector: Singles, output: Singles, label: int, rate: float, step: Singles) -> None:
    """Move `output` so that the logistic of the product nears `label`, and add the move that `vector` owes to `step`.

    Four sums need not wait for each other, and unlike fast-math they add in the same order on every processor.
    """
    a = b = c = d = np.float32(0)
    for group in range(len(vector) // LANES):
        axis = LANES * group
        a += vector[axis] * output[axis]
        b += vector[axis + 1] * output[axis + 1]
        c += vector[axis + 2] * output[axis + 2]
        d += vector[axis + 3] * output[axis + 3]
    one = np.float32(1)
    pull = rate * (np.float32(label) - one / (one + np.exp(-(a + b + (c + d)))))
    for axis in range(len(vector)):
        step[axis] += pull * output[axis]
        output[axis] += pull * vector[axis]


def _means(bags: Ragged, rows: Singles, length: int) -> Floats:
    """(bags, length): the mean of the rows that each bag names. No bag is empty."""
    means = np.empty((len(bags.starts) - 1, length))
    _fill_means(bags, rows, means)
    return means


@kernel
def _fill_means(bags: Ragged, rows: Singles, means: Floats) -> None:
    for bag in range(len(means)):
        _mean_of_rows(bags, bag, rows, means[bag])


@inlined
def _mean_of_rows(bags: Ragged, bag: int, rows: Singles, mean: Array) -> None:
    own = bags.items[bags.starts[bag] : bags.starts[bag + 1]]
    for axis in range(len(mean)):
        mean[axis] = 0
    for row in own:
        for axis in range(len(mean)):
            mean[axis] += rows[row, axis]
    for axis in range(len(mean)):
        mean[axis] /= np.float32(len(own))
