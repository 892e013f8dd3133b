"""A random search over the parameters of the embedding pipeline, judged against known matches."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.evaluate.metrics import count_matches
from sameas.evaluate.truth import Truth, doubt_row_numbers, read_truth
from sameas.files.tables import Source
from sameas.jobs.reading import read_and_plan
from sameas.methods.embedding.corpus import Corpus, make_corpus
from sameas.methods.embedding.entities import ADDITIONS, fields_of
from sameas.methods.embedding.matching import TooManyPairsError, embed, find_matches
from sameas.result.findings import input_warnings
from sameas.result.matches import tabulate_matches
from sameas.result.run import describe_run, identify_input, input_paths, with_id_origin
from sameas.result.sweep import MEASURED, Sweep
from sameas.runtime.progress import Progress
from sameas.settings.embedding import Embedding, Method
from sameas.settings.options import Settings

# The ranges of Segercrantz (2023), section 5.3.
TFIDF_EXPONENTS = (2, math.log10(5_000_000))
WORD2VEC_LENGTHS = (1, 7)
MOST_SQUARED_DISTANCE = 9
# That study held these two fixed. The ranges run from losing most pairs at a distance of 3 to losing none.
BUCKET_EXPONENTS = (-1, 1)
TABLE_COUNTS = (1, 16)
DIGITS = 3  # of a drawn parameter, so that the best settings read well


def run_sweep(
    sources: Sequence[Source],
    truth: Source,
    settings: Settings,
    methods: Sequence[Method],
    count: int,
    seed: int,
    all_parameters: bool,
    encoding: str | None,
    progress: Progress,
) -> Sweep:
    progress.begin("reading")
    known = read_truth(truth, dedupe=len(sources) == 1, encoding=encoding)
    tables, plan = read_and_plan(sources, settings, None, encoding)
    switches = [switch for switch, kinds in ADDITIONS.items() if all_parameters and fields_of(plan, kinds)]

    @lru_cache(maxsize=1 << len(ADDITIONS))
    def corpus_with(*chosen: Any) -> Corpus:
        return make_corpus(tables, plan, replace(settings.embedding, **dict(zip(switches, chosen, strict=True))))

    progress.begin("cleaning")
    first = corpus_with(*(False for _ in switches))
    inputs = list(map(with_id_origin, map(identify_input, tables), plan.tables, strict=True))
    doubts = doubt_row_numbers(known, inputs, first.ids)
    _check_truth(known, first)
    _warm_up(first, methods)

    advance = progress.begin("sweeping")
    rows = []
    for method in methods:
        fixed = replace(settings.embedding, sub_words=settings.embedding.sub_words and method == "word2vec")
        for trial in range(1, count + 1):
            # A generator for each trial: both methods get the same thresholds, and a longer sweep extends a shorter.
            drawn = _draw(np.random.default_rng([seed, trial]), method, all_parameters, switches)
            corpus = corpus_with(*(drawn[switch] for switch in switches))
            rows.append(
                {"method": method, "trial": trial, **drawn} | _try(corpus, method, replace(fixed, **drawn), known)
            )
            advance(1 / (count * len(methods)))
    progress.close()

    trials = pl.DataFrame(rows, schema_overrides=MEASURED)
    warnings = [*input_warnings(tables, plan), *known.notes, *doubts]
    if stopped := trials["f1"].null_count():
        warnings.append(f"{stopped:,} of the trials let through too many pairs to hold, and have no measures.")
    run = describe_run(plan, settings, inputs, {"true_pairs": known.count()}, warnings)
    search = {"trials": count, "seed": seed, "parameters": list(drawn), "embedding": asdict(settings.embedding)}
    run |= {"job": "sweep", "sweep": search, "seconds": progress.seconds}
    return Sweep(trials, run, input_paths(tables, truth))


def _draw(random: np.random.Generator, method: Method, all_parameters: bool, switches: Sequence[str]) -> dict[str, Any]:
    drawn: dict[str, Any] = {
        "similarity_threshold": round(random.uniform(), DIGITS),
        "distance_threshold": math.sqrt(random.integers(MOST_SQUARED_DISTANCE, endpoint=True)),
    }
    if all_parameters:
        drawn["bucket_length"] = round(10 ** random.uniform(*BUCKET_EXPONENTS), DIGITS)
        drawn["hash_tables"] = int(random.integers(*TABLE_COUNTS, endpoint=True))
        drawn |= {switch: bool(random.integers(2)) for switch in switches}
    if method == "tfidf":
        return {"vector_length": round(10 ** random.uniform(*TFIDF_EXPONENTS)), **drawn}
    return {"vector_length": int(random.integers(*WORD2VEC_LENGTHS, endpoint=True)), **drawn}


def _try(corpus: Corpus, method: Method, options: Embedding, truth: Truth) -> dict[str, Any]:
    """The measures of one trial, from the embedding to the table of links."""
    started = time.perf_counter()
    vectors = embed(corpus, method, options)
    try:
        matches = find_matches(corpus, vectors, options)
        links = tabulate_matches(corpus, matches).links
    except TooManyPairsError:
        return dict.fromkeys(MEASURED)
    seconds = time.perf_counter() - started
    metrics = count_matches(truth.judge(links.select("left_id", "right_id")), truth)
    return {
        "precision": metrics.precision,
        "recall": metrics.recall,
        "f1": metrics.f1,
        "seconds": round(seconds, 6),
        "links_bytes": links.estimated_size(),
        "vectors_bytes": vectors.size_in_bytes(),
        "links": links.height,
        "pairs_compared": matches.compared,
    }


def _check_truth(truth: Truth, corpus: Corpus) -> None:
    """A truth about other records would score every trial 0, and only after all the work."""
    if truth.count() == 0:
        raise InputError("the truth holds no matching pair, so there is nothing to judge the trials by.")
    for side, ids in (("left", corpus.ids[0]), ("right", corpus.ids[-1])):
        named = truth.ids(side)
        if not named.is_in(ids.implode()).any():
            raise InputError(
                f"none of the truth's {side} ids, such as {named[0]!r}, is the id of a record. Check the order of "
                "the tables, and name the id column with --id."
            )


def _warm_up(corpus: Corpus, methods: Sequence[Method]) -> None:
    """Load or compile the kernels on two equal documents, so that the first trial's time does not include that."""
    if len(corpus):
        twice = np.zeros(2, np.int64)
        pair = replace(corpus, documents=corpus.documents.take(twice), holders=corpus.holders.take(twice), sizes=(1, 1))
        for method in methods:
            find_matches(pair, embed(pair, method, Embedding()), Embedding())
        pair.sieve.hopeful(np.zeros(1, np.int32), np.ones(1, np.int32), "jaro", 1.0)
