"""Labels in the fit of the default model."""

import numpy as np
import pytest

import sameas
from sameas.fitting import training
from sameas.model import em


@pytest.fixture(scope="module")
def arguments(two):
    """What a link passes to the fit."""
    calls = []

    def recorded(*arguments, **options):
        calls.append(arguments)
        return em.fit(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "fit", recorded)
        sameas.link(*two.tables)
    return calls[0]


def test_unknown_labels_change_nothing(arguments):
    plain, labelled = em.fit(*arguments), em.fit(*arguments, labels=np.full(len(arguments[3]), -1))
    assert np.array_equal(plain.m, labelled.m) and np.array_equal(plain.shares, labelled.shares)


@pytest.mark.parametrize("matches", [0, 200])
def test_labelled_pairs_stay_in_their_class(arguments, matches):
    comparisons, chances, evidence, counts, total, share = arguments
    labels = (np.arange(len(counts)) < matches).astype(np.int8)
    fitted = em.fit(comparisons, chances, evidence, np.ones(len(counts)), total, share, labels=labels)
    assert fitted.shares[0] / (1 - fitted.shares.sum()) * total == pytest.approx(matches + 0.5)


def test_a_label_speaks_for_one_pair_of_those_that_it_stands_for(arguments):
    comparisons, chances, evidence, counts, total, share = arguments
    sample = (comparisons, chances, evidence, np.full(len(counts), 10.0), 10 * total, share)
    refused = em.fit(*sample, labels=np.zeros(len(counts), np.int8))
    assert refused.shares[0] / em.fit(*sample).shares[0] == pytest.approx(0.9, abs=0.02)


def test_labels_must_fit_the_sample(arguments):
    with pytest.raises(ValueError, match="1, 0 or -1"):
        em.fit(*arguments, labels=np.array([2]))
