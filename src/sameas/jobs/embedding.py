"""The embedding pipeline: as a deterministic method, and as a source of candidates for the probabilistic model."""

from collections.abc import Sequence

import numpy as np

from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.tables import Source, Table
from sameas.methods.embedding.corpus import make_corpus
from sameas.methods.embedding.matching import embed, find_matches
from sameas.model.saved import Model
from sameas.result.assembling import Draft
from sameas.result.job import Job
from sameas.result.matches import draft_matches, spread_matches
from sameas.runtime.arrays import Longs
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.ragged import gather_sets
from sameas.settings.options import Settings

MOST_CANDIDATES_A_MATCH = 10_000  # 100 namesakes a side; a commoner name is better split by the model's own search


def run_embedding(job: Job, model: Model | None, labels: Source | None) -> Draft:
    """Match by a deterministic method, which takes neither a model nor labels."""
    method, options, progress = job.settings.method, job.settings.embedding, job.progress
    assert method is not None and model is None and labels is None
    progress.begin("cleaning")
    corpus = make_corpus(job.tables, job.plan, options)

    progress.begin("fitting")
    vectors = embed(corpus, method, options)

    advance = progress.begin("searching")
    matches = find_matches(corpus, vectors, options, advance)

    progress.begin("tabulating")
    return draft_matches(job, corpus, matches)


def embedding_candidates(tables: Sequence[Table], plan: Plan, settings: Settings, records: Records) -> Longs:
    """The sorted, packed pairs of distinct records that `embedding.candidates` finds. None if that is not set."""
    options = settings.embedding
    if options.candidates is None:
        return np.empty(0, np.int64)
    corpus = make_corpus(tables, plan, options)
    matches = find_matches(corpus, embed(corpus, options.candidates, options), options)
    holders = gather_sets(corpus.holders.owners(), records.record_of[corpus.holders.items], len(corpus))
    left, right = (holders.sizes()[side] for side in unpack_pairs(matches.pairs))
    return spread_matches(holders, matches, left * right > MOST_CANDIDATES_A_MATCH)[0]
