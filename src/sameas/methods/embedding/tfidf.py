"""Hashed TF-IDF vectors."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.blocking.vectors import Vectors
from sameas.methods.embedding.corpus import Corpus
from sameas.runtime.arrays import Floats, Ints, Longs, ULongs
from sameas.runtime.codes import number, run_starts, scramble
from sameas.runtime.ragged import Ragged, gather
from sameas.strings.texts import pack


class Holders(NamedTuple):
    """How many entity strings have a word that hashes to each slot. Those of parts of the input add up."""

    slots: ULongs  # sorted
    counts: Floats
    strings: int

    def of(self, slots: ULongs) -> Floats:
        return self.counts[np.searchsorted(self.slots, slots)]


class _Entries(NamedTuple):
    """The first three have an entry for each coordinate of each document."""

    owners: Longs
    axes: Ints
    frequencies: Floats
    holders: Holders  # of each axis


def count_holders(corpus: Corpus, length: int, seed: int) -> Holders:
    return _entries(corpus, length, seed).holders


def embed_tfidf(corpus: Corpus, length: int, seed: int, whole: Holders | None = None) -> Vectors:
    """A coordinate is the share of the document's words that hash to it, times log((N + 1) / (n + 1)).

    N counts the entity strings of all the records, and n those with a word that hashes there. Only the coordinates
    that some word reaches exist, so nothing grows with `length`. If the corpus is only a part of the input, `whole` has
    the counts.
    """
    owners, axes, frequencies, own = _entries(corpus, length, seed)
    holding = whole.of(own.slots) if whole else own.counts
    values = frequencies * np.log(((whole or own).strings + 1) / (holding + 1))[axes]
    filled = values != 0  # a word that every string has weighs nothing
    return Vectors(*gather(owners[filled], axes[filled], len(corpus)), values[filled], own.slots)


def _entries(corpus: Corpus, length: int, seed: int) -> _Entries:
    slots = hash_words(corpus.words, seed) % np.uint64(length)
    axis_of_word, examples = number(slots)
    documents, copies = corpus.documents, corpus.holders.sizes()
    entries = np.sort(documents.owners().astype(np.int64) << 32 | axis_of_word[documents.items])
    firsts = np.flatnonzero(run_starts(entries))
    owners, axes = entries[firsts] >> 32, entries[firsts].astype(np.int32)
    frequencies = np.diff(firsts, append=len(entries)) / documents.sizes()[owners]
    holding = np.bincount(axes, copies[owners], len(examples)).astype(np.float64)
    return _Entries(owners, axes, frequencies, Holders(slots[examples], holding, int(copies.sum())))


def hash_words(words: pl.Series, seed: int) -> ULongs:
    """A hash that, unlike that of Polars, is the same in every version."""
    chars, starts = pack(words)
    letters = Ragged(starts, chars.astype(np.int32))
    places = np.arange(len(chars)) - starts[letters.owners()]
    return scramble(letters.fold(np.add, scramble(places << 32 | letters.items)) + scramble(np.array([seed])))
