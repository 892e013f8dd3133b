"""The LSH join against brute force, and its recall against the theory of random projections."""

import math

import numpy as np
import pytest

from sameas.blocking import lsh
from sameas.blocking.lsh import Hashing, hash_buckets, near_pairs
from sameas.blocking.vectors import Vectors, dense_vectors
from sameas.runtime.ragged import gather


def sparse_vectors(rows):
    owners, axes = np.nonzero(rows)
    return Vectors(
        *gather(owners, axes, len(rows)), rows[owners, axes], np.arange(rows.shape[1], dtype=np.uint64) * 977
    )


def sparse_rows(count=500):
    """A few coordinates each, some common and some rare, with repeats, empty rows and short rows among them."""
    random = np.random.default_rng(1)
    return (random.random((count, 40)) < 0.6 / np.arange(1, 41)) * random.integers(1, 4, (count, 40)) * 0.75


def found(vectors, sizes, distance, hashing):
    batches = near_pairs(vectors, sizes, distance, hashing, lambda a, b: list(zip(a.tolist(), b.tolist(), strict=True)))
    pairs = [tuple(sorted(pair)) for batch in batches for pair in batch]
    assert len(pairs) == len(set(pairs))
    return set(pairs)


def brute_force(rows, sizes, distance):
    near = np.triu(((rows[:, None] - rows[None]) ** 2).sum(axis=2) <= distance**2, 1)
    return {(a, b) for a, b in np.argwhere(near).tolist() if len(sizes) == 1 or a < sizes[0] <= b}


def collision_chance(distance, bucket_length):
    """Of two points in one table, for normal projections and a uniform offset."""
    ratio = bucket_length / distance
    return math.erf(ratio / math.sqrt(2)) - math.sqrt(2 / math.pi) / ratio * (1 - math.exp(-(ratio**2) / 2))


@pytest.mark.parametrize("sizes", [(500,), (400, 100), (100, 400)])
@pytest.mark.parametrize("distance", [0, 0.75, 1.5, 3])
@pytest.mark.parametrize("hashing", [Hashing(4.0, 8, 0), Hashing(0.05, 2, 1)])
@pytest.mark.parametrize("dense", [False, True])
def test_the_pairs_are_exactly_those_within_the_distance_that_share_a_bucket(sizes, distance, hashing, dense):
    rows = np.random.default_rng(2).integers(-3, 4, (500, 3)) * 0.75 if dense else sparse_rows()
    vectors = dense_vectors(rows) if dense else sparse_vectors(rows)
    buckets = hash_buckets(vectors, hashing)
    expected = {(a, b) for a, b in brute_force(rows, sizes, distance) if (buckets[a] == buckets[b]).any()}
    assert found(vectors, sizes, distance, hashing) == expected != set()


@pytest.mark.parametrize("distance", [1, 2, 3])
def test_the_default_buckets_keep_nearly_every_near_pair(distance):
    rows = sparse_rows()
    near = brute_force(rows, (500,), distance)
    assert len(found(sparse_vectors(rows), (500,), distance, Hashing(4.0, 8, 0))) >= 0.98 * len(near) > 0


@pytest.mark.parametrize(("bucket_length", "tables"), [(0.5, 1), (1.0, 1), (1.0, 4), (4.0, 2)])
def test_recall_is_what_the_theory_predicts(bucket_length, tables):
    count, distance = 4000, 2.0
    random = np.random.default_rng(3)
    points, steps = random.normal(0, 10, (count, 200)), random.normal(size=(count, 200))
    partners = points + distance * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    buckets = hash_buckets(dense_vectors(np.vstack([points, partners])), Hashing(bucket_length, tables, 0))
    recall = (buckets[:count] == buckets[count:]).any(axis=1).mean()
    assert recall == pytest.approx(1 - (1 - collision_chance(distance, bucket_length)) ** tables, abs=0.04)


def test_small_batches_and_many_tasks_give_the_same_pairs(monkeypatch):
    arguments = sparse_vectors(sparse_rows()), (500,), 3, Hashing(4.0, 8, 0)
    whole = found(*arguments)
    monkeypatch.setattr(lsh, "PAIR_BATCH", 1)
    monkeypatch.setattr(lsh, "LEAST_TASK", 1)
    assert found(*arguments) == whole


@pytest.mark.parametrize("sizes", [(500,), (100, 400)])
def test_the_shares_of_the_search_add_up(sizes):
    shares = []
    near_pairs(sparse_vectors(sparse_rows()), sizes, 1, Hashing(4.0, 8, 0), lambda a, b: None, shares.append)
    assert sum(shares) == pytest.approx(1)


def test_the_seed_chooses_the_projections():
    vectors = sparse_vectors(sparse_rows())
    first, again, other = (hash_buckets(vectors, Hashing(1.0, 2, seed)) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).mean() > 0.3
