"""Tokens and vectors against slow, literal readings of their definitions."""

import math
import tracemalloc
from collections import Counter

import numpy as np
import polars as pl
import pytest

from sameas import Embedding, Settings
from sameas.embedding import tokens, word2vec
from sameas.embedding.corpus import make_corpus
from sameas.embedding.tfidf import embed_tfidf, hash_words
from sameas.embedding.tokens import clean, tokenise
from sameas.embedding.word2vec import embed_word2vec
from sameas.jobs.reading import read_and_plan
from sameas.settings.embedding import STOP_WORDS

NAMES = ["aalto saha", "aalto saha", "saha aalto mylly", "mylly mylly koski", "koski", "ranta puu saha", "puu"]


def corpus_of(*tables):
    frames = [pl.DataFrame({"name": names}) for names in tables]
    return make_corpus(*read_and_plan(frames, Settings(columns={"name": "text"}), None, None), Embedding())


def spell(bags, words):
    return [" ".join(words.gather(own)) for own in np.split(bags.items, bags.starts[1:-1])]


def in_full(vectors, i):
    own = slice(vectors.starts[i], vectors.starts[i + 1])
    return dict(zip(vectors.slots[vectors.axes[own]].tolist(), vectors.values[own].tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Nordea Bank OYJ", "bank nordea"),
        ("AB Nordea Bank", "bank nordea"),
        ("T:mi Åke  Öhman", "ake ohman"),
        ("Saha O.Y.", "saha"),
        ("Virta & Ranta, L.L.C.", "ranta virta"),
        ("Virta ja Ranta", "ranta virta"),
        ("Virta&Ranta-Aho", "aho ranta virta"),
        ("If P&C A/S", "if"),
        ("PC Huolto Oy/Ab", "huolto pc"),
        ("Oyster Abacus", "abacus oyster"),
        ("KOSKI,ANNA", "anna koski"),
        ("Duran Duran 2", "2 duran duran"),
        ("Oy Ab", "ab oy"),
        ("Газпром", "gazprom"),
    ],
)
def test_the_words_of_an_entity_string(text, words):
    assert spell(*tokenise(clean(pl.Series([text])), STOP_WORDS)) == [words]


def test_stop_words_are_cleaned_like_the_strings():
    bags, words = tokenise(clean(pl.Series(["Dr Åke Öhman Oy", "Säätiö Aalto"])), ["DR.", "säätiö"])
    assert spell(bags, words) == ["ake ohman oy", "aalto"]


def test_batches_share_one_list_of_words(monkeypatch):
    monkeypatch.setattr(tokens, "_BATCH", 2)
    assert spell(*tokenise(clean(pl.Series(NAMES)), [])) == [" ".join(sorted(n.split())) for n in NAMES]


@pytest.mark.parametrize("length", [1, 3, 7, 5_000_000])
def test_tfidf_follows_its_formulas(length):
    corpus = corpus_of(NAMES[:4], NAMES[4:])
    vectors = embed_tfidf(corpus, length, seed=0)
    hashed = [[value % length for value in hash_words(pl.Series(name.split()), 0).tolist()] for name in NAMES]
    for document, record in zip(corpus.holders.owners(), corpus.holders.items, strict=True):
        expected = {
            slot: count / len(hashed[record]) * math.log((len(NAMES) + 1) / (sum(slot in own for own in hashed) + 1))
            for slot, count in Counter(hashed[record]).items()
        }
        assert in_full(vectors, document) == pytest.approx({slot: value for slot, value in expected.items() if value})
    assert sorted(corpus.holders.items) == list(range(len(NAMES)))


def test_hashes_collide_as_often_as_chance_has_it():
    count, length = 20_000, 50_000
    slots = hash_words(pl.Series([f"w{n}" for n in range(count)]), 0) % np.uint64(length)
    assert len(set(slots.tolist())) == pytest.approx(length * (1 - math.exp(-count / length)), rel=0.01)


@pytest.mark.parametrize("length", [5_000_000, 1 << 60])
def test_a_long_vector_costs_only_its_non_zeros(length):
    corpus = corpus_of(NAMES)
    embed_tfidf(corpus, 10, seed=0)
    tracemalloc.start()
    vectors = embed_tfidf(corpus, length, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(vectors.values) == 12
    assert peak < 100_000


@pytest.mark.parametrize("sub_words", [False, True])
def test_a_word2vec_vector_is_the_mean_of_its_words(sub_words):
    corpus = corpus_of(["koski", "puu", "puu koski", "puu puu koski"])
    rows = embed_word2vec(corpus, 5, 0, sub_words).values.reshape(-1, 5)
    vector = dict(zip(spell(corpus.documents, corpus.words), rows, strict=True))
    assert vector["koski puu"] == pytest.approx((vector["koski"] + vector["puu"]) / 2)
    assert vector["koski puu puu"] == pytest.approx((vector["koski"] + 2 * vector["puu"]) / 3)
    assert np.abs(vector["koski"] - vector["puu"]).max() > 0


@pytest.mark.parametrize("sub_words", [False, True])
def test_the_vocabulary_is_the_one_that_gensim_would_build(monkeypatch, sub_words):
    def build(model, sentences):
        model.build_vocab(sentences)
        return np.searchsorted(sentences.words, model.wv.index_to_key)

    corpus = corpus_of([f"{name} oy {n % 7} {n % 11}" for n, name in enumerate(NAMES * 9)])
    monkeypatch.setattr(word2vec, "BATCH", 8)
    ours = embed_word2vec(corpus, 5, 0, sub_words).values
    monkeypatch.setattr(word2vec, "_set_vocabulary", build)
    assert (ours == embed_word2vec(corpus, 5, 0, sub_words).values).all()


def test_sub_words_bring_a_misspelling_close():
    corpus = corpus_of(["rakennusliike", "rakennusliikke", "kuljetuspalvelu"])

    def nearness(sub_words):
        rows = embed_word2vec(corpus, 100, 0, sub_words).values.reshape(-1, 100)
        vector = dict(zip(spell(corpus.documents, corpus.words), rows, strict=True))
        return np.corrcoef(vector["rakennusliike"], vector["rakennusliikke"])[0, 1]

    assert nearness(True) > 0.6 > 0.4 > nearness(False)
