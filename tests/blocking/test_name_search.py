"""The searches for similar names, against brute force."""

import numpy as np
import pytest
from companies import registers

from sameas.blocking import nearest
from sameas.blocking.nearest import InvertedIndex
from sameas.blocking.similar_names import SimilarNames
from sameas.fields.records import prepare
from sameas.jobs.reading import read_and_plan
from sameas.runtime.codes import MISSING
from sameas.runtime.ragged import gather
from sameas.settings.options import Settings

TERMS = 80


def search_and_score(k: int, records: int = 0) -> tuple[nearest.Nearest, np.ndarray]:
    """What the index finds, and every score. The weights are whole numbers, so that ties are exact."""
    random, shares = np.random.default_rng(1), 0.6 / np.arange(1, TERMS + 1)
    documents, queries = (random.random((count, TERMS)) < shares for count in (400, 150))
    scales, weights = random.integers(1, 3, len(documents)), np.round(-np.log2(shares))
    held, asked = (gather(*np.array(np.nonzero(some), np.int32), len(some)) for some in (documents, queries))
    index = InvertedIndex(held, scales, TERMS)
    found = index.best(
        *nearest.affordable_terms(asked, weights[asked.items], index.sizes(), nearest.steps_for(records)), k
    )
    return found, (queries * weights) @ documents.T * scales


@pytest.mark.parametrize("k", [1, 7, 400])
def test_the_index_finds_the_best_documents_with_ties_to_the_earlier(k):
    found, scores = search_and_score(k)
    best = np.argsort(-scores, kind="stable")[:, :k]
    best_scores = np.take_along_axis(scores, best, 1)
    np.testing.assert_array_equal(found.found, np.where(best_scores > 0, best, MISSING))
    np.testing.assert_array_equal(found.scores, best_scores)


def test_a_search_short_of_steps_skips_common_terms_and_still_finds_the_best(monkeypatch):
    monkeypatch.setattr(nearest, "STEPS", 0)
    monkeypatch.setattr(nearest, "LEAST_STEPS", 150)
    found, scores = search_and_score(10)
    assert (found.scores[:, 0] < scores.max(1)).any()
    assert (found.found == scores.argmax(1)[:, None]).any(1)[scores.max(1) > 0].mean() > 0.9


def test_a_larger_table_is_given_more_steps(monkeypatch):
    monkeypatch.setattr(nearest, "STEPS", 1000)
    monkeypatch.setattr(nearest, "LEAST_STEPS", 0)
    (usual, scores), (larger, _) = search_and_score(1, 2_000_000), search_and_score(1, 500_000_000)
    assert (usual.scores[:, 0] < scores.max(1)).any() and (larger.scores[:, 0] == scores.max(1)).all()


def test_the_search_proposes_the_name_that_comparing_every_pair_would_choose():
    left, right, _ = registers(500, shared=120, strangers=0, seed=2)
    records = prepare(*read_and_plan((left, right), Settings(), None, None))
    (field,), reference = records.fields, np.arange(len(records)) < records.sizes[0]
    queries, others = (np.flatnonzero(some).astype(np.int32) for some in (~reference, reference))
    bits = field.resemble_all(queries.repeat(len(others)), np.tile(others, len(queries))).bits()
    best = set(zip(queries, others[bits.reshape(len(queries), -1).argmax(1)], strict=True))
    proposed = list(zip(*SimilarNames(field, reference).find(~reference), strict=True))
    assert len(best & set(proposed)) >= 0.98 * len(best)
    assert len(proposed) == len(set(proposed)) < len(bits) / 10
