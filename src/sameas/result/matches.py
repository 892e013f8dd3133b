"""The result of a deterministic method: matches only, each with its similarity."""

import numpy as np
import polars as pl

from sameas.explain.stated_itemising import SimilarityItemiser
from sameas.fields.records import Extent
from sameas.methods.embedding.corpus import Corpus
from sameas.methods.embedding.matching import MOST_PAIRS, Matches, TooManyPairsError
from sameas.resolve.clusters import LARGE_CLUSTER
from sameas.resolve.components import components
from sameas.result.assembling import Draft
from sameas.result.findings import count_clusters
from sameas.result.job import Job
from sameas.result.links import Tables, cluster_table, count_expanded, expand, sort_ids
from sameas.result.scored import scored_links
from sameas.runtime.arrays import Bools, Floats, Longs
from sameas.runtime.codes import run_starts
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.ragged import Ragged, gather_sets


def spread_matches(holders: Ragged, matches: Matches, large: Bools) -> tuple[Longs, Floats]:
    """The sorted pairs of the holders of matching documents, each once, with its highest similarity."""
    left, right = unpack_pairs(matches.pairs)
    if count_expanded(holders, left, right, large).sum() > MOST_PAIRS:
        raise TooManyPairsError
    match, a, b = expand(holders, left, right, large)
    pairs, similarities = pack_pairs(a, b)[a != b], matches.similarities[match[a != b]]
    order = np.argsort(pairs)
    firsts = np.flatnonzero(run_starts(pairs[order]))
    return pairs[order[firsts]], np.maximum.reduceat(similarities[order], firsts)


def tabulate_matches(corpus: Corpus, matches: Matches) -> Tables:
    """The links and the clusters of a deterministic method.

    Both tables are sorted by id. A cluster is all that the links connect.
    """
    ids, order = sort_ids(corpus.ids)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    holders = gather_sets(corpus.holders.owners(), rank[corpus.holders.items], len(corpus))
    crowded = (holders.sizes() > LARGE_CLUSTER) & (not corpus.linking)
    left, right = unpack_pairs(matches.pairs)
    pairs, similarities = spread_matches(holders, matches, crowded[left] | crowded[right])
    a, b = unpack_pairs(pairs)
    links = pl.DataFrame({"left_id": ids.gather(a), "right_id": ids.gather(b)}).with_columns(
        probability=pl.lit(1.0),
        weight=pl.lit(None, pl.Float64),
        decision=pl.lit("match"),
        similarity=pl.Series(similarities),
    )
    if corpus.linking:
        return Tables(links, None, np.empty(0, np.int64), 0.0, ends=(order[a], order[b]))
    return Tables(links, *cluster_table(ids, components(len(ids), pairs)), 0.0, ends=(order[a], order[b]))


def draft_matches(job: Job, corpus: Corpus, matches: Matches) -> Draft:
    """The links, the clusters and run.json."""
    tables, options = tabulate_matches(corpus, matches), job.settings.embedding
    extent = Extent(corpus.sizes, tuple(map(len, corpus.ids)))
    outcome = {"matches": tables.links.height, "pairs_compared": matches.compared}
    outcome |= {} if corpus.linking else count_clusters(tables.sizes)
    run = job.describe_matching(corpus.columns, extent, corpus.nameless(), outcome)
    tables = tables._replace(scored=scored_links(tables.links, tables.ends, sum(extent.rows)))
    return Draft(tables, run, SimilarityItemiser(corpus, options.comparator, options.similarity_threshold))
