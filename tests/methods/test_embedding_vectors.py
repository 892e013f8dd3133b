"""Tokens and vectors against slow, literal readings of their definitions."""

import math
import random
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest

from sameas import Embedding, Settings
from sameas.jobs.reading import read_and_plan
from sameas.methods.embedding import tokens, word2vec
from sameas.methods.embedding.corpus import make_corpus
from sameas.methods.embedding.tfidf import embed_tfidf, hash_words
from sameas.methods.embedding.tokens import clean, tokenise
from sameas.methods.embedding.word2vec import embed_word2vec, sub_word_rows
from sameas.runtime.threads import using_threads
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


def lists(bags):
    return [own.tolist() for own in np.split(bags.items, bags.starts[1:-1])]


def slow_word2vec(documents, rows_of, length, seed):
    """Skip-gram with negative sampling, a pair at a time. Returns each document's vector, before and after."""
    draw = np.random.default_rng(seed)
    inputs = (2 * draw.random((max(map(max, rows_of)) + 1, length), np.float32).astype(float) - 1) / length
    outputs = np.zeros((len(rows_of), length))
    counts = Counter(word for document in documents for word in document)
    noise = [word for word in sorted(counts) for _ in range(round(8 * counts[word] ** 0.75))]
    rates = iter(np.linspace(0.025, 0.0001, counts.total(), endpoint=False))

    def vectors():
        return np.array([np.mean([inputs[rows_of[word]].mean(0) for word in own], 0) for own in documents])

    before = vectors()
    for document in documents:
        for i, word in enumerate(document):
            rate = next(rates)
            for neighbour in document[max(i - 5, 0) : i] + document[i + 1 : i + 6]:
                vector = inputs[rows_of[word]].mean(0)
                others = [noise[draw.integers(len(noise))] for _ in range(5)]
                for target in [neighbour, *(other for other in others if other != neighbour)]:
                    error = (target == neighbour) - 1 / (1 + math.exp(-vector @ outputs[target]))
                    inputs[rows_of[word]] += rate * error * outputs[target]
                    outputs[target] += rate * error * vector
    return before, vectors()


@pytest.mark.parametrize("sub_words", [False, True])
@pytest.mark.parametrize(("length", "seed", "batch"), [(1, 0, 4096), (7, 1, 1), (8, 2, 50), (37, 3, 4096)])
def test_word2vec_learns_what_its_slow_twin_does(monkeypatch, sub_words, length, seed, batch):
    draw = random.Random(seed)
    words = ["oy", "x", "aaaaaaa", *("".join(draw.choices("abc", k=5)) for _ in range(20))]
    names = [" ".join(draw.choices(words, range(23, 0, -1), k=size)) for size in [1, 2, 3, 6, 7, 15] * 15]
    corpus = corpus_of(names[:60], names[60:])
    rows_of = lists(sub_word_rows(corpus.words)) if sub_words else [[word] for word in range(len(corpus.words))]
    before, after = slow_word2vec(lists(corpus.documents), rows_of, length, seed)
    monkeypatch.setattr(word2vec, "WORDS_A_BATCH", batch)
    assert embed_word2vec(corpus, length, seed, sub_words).values == pytest.approx(after.ravel(), abs=1e-5)
    assert np.abs(after - before).mean() > 0.01  # so what was learned is a thousand times the tolerance


@pytest.mark.parametrize("words", [["a"], ["a", "aaaaaaaa", "ab", "ba", "saha", "sahat", "puusaha", "rakennussahat"]])
def test_words_share_a_row_for_each_run_of_letters_that_they_share(words):
    expected, found = defaultdict(set), defaultdict(list)
    for word, rows in zip(words, lists(sub_word_rows(pl.Series(words))), strict=True):
        expected[word, "itself"].add(word)
        for size in (3, 4, 5, 6):
            for start in range(len(word) + 3 - size):
                expected[f"<{word}>"[start : start + size]].add(word)
        for row in rows:
            found[row].append(word)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, expected.values()))
    assert sorted(found) == list(range(len(found)))


def test_runs_of_letters_take_no_more_rows_than_there_are_slots(monkeypatch):
    monkeypatch.setattr(word2vec, "SUB_WORD_SLOTS", 5)
    assert sub_word_rows(pl.Series(["kuljetuspalvelu", "rakennusliike"])).items.max() + 1 == 2 + 5


@pytest.mark.parametrize("sub_words", [False, True])
def test_words_that_keep_the_same_company_come_close(sub_words):
    draw = random.Random(0)
    words = sorted({"".join(draw.choices("bcdfghjklmnpqrstvwxz", k=6)) for _ in range(90)})
    trades = np.arange(len(words)) % 3
    corpus = corpus_of([*words, *(" ".join(draw.sample(words[n % 3 :: 3], 4)) for n in range(6000))])
    rows = embed_word2vec(corpus, 7, 0, sub_words).values.reshape(-1, 7)
    vector = dict(zip(spell(corpus.documents, corpus.words), rows, strict=True))
    alone = np.array([vector[word] for word in words])
    distances, same = np.linalg.norm(alone[:, None] - alone, axis=2), trades[:, None] == trades
    assert distances[same].max() < distances[~same].min()


@pytest.mark.parametrize("sub_words", [False, True])
def test_word2vec_vectors_depend_on_the_seed_and_not_on_threads_or_the_order_of_rows(sub_words):
    names = [f"{name} w{n % 700} w{n % 11}" for n, name in enumerate(NAMES * 400)]

    def vectors(names, seed, threads):
        with using_threads(threads):
            return embed_word2vec(corpus_of(names), 7, seed, sub_words).values

    assert (vectors(names, 1, 1) == vectors(names[::-1], 1, 3)).all()
    assert (vectors(names, 1, 1) != vectors(names, 2, 1)).all()


def test_sub_words_bring_a_misspelling_close():
    corpus = corpus_of(["rakennusliike", "rakennusliikke", "kuljetuspalvelu"])

    def nearness(sub_words):
        rows = embed_word2vec(corpus, 100, 0, sub_words).values.reshape(-1, 100)
        vector = dict(zip(spell(corpus.documents, corpus.words), rows, strict=True))
        return np.corrcoef(vector["rakennusliike"], vector["rakennusliikke"])[0, 1]

    assert nearness(True) > 0.6 > 0.4 > nearness(False)
