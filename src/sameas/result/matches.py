"""The result of a deterministic method: matches only, each with its similarity."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from sameas.embedding.corpus import Corpus
from sameas.embedding.matching import MOST_PAIRS, Matches, TooManyPairsError
from sameas.fields.ids import read_ids
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.resolve.clusters import LARGE_CLUSTER
from sameas.resolve.components import components
from sameas.result.findings import count_clusters, input_warnings
from sameas.result.links import Tables
from sameas.result.result import Result, finish_result
from sameas.result.rows import cluster_table, count_expanded, expand, sort_ids
from sameas.result.run import describe_input, describe_run
from sameas.result.sampling import Rows, draw_review_set
from sameas.result.scored import scored_links
from sameas.result.stated_itemising import SimilarityItemiser
from sameas.runtime.arrays import Bools, Floats, Longs
from sameas.runtime.bags import Bags, gather_sets
from sameas.runtime.codes import run_starts
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.progress import Progress
from sameas.settings.embedding import Method
from sameas.settings.options import Settings


def spread_matches(holders: Bags, matches: Matches, large: Bools) -> tuple[Longs, Floats]:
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
    """Both tables are sorted by id. A cluster is all that the links connect."""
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


def make_match_result(
    tables: Sequence[Table],
    plan: Plan,
    settings: Settings,
    method: Method,
    corpus: Corpus,
    matches: Matches,
    progress: Progress,
    encoding: str | None = None,
) -> Result:
    tabulated = tabulate_matches(corpus, matches)
    warnings, inputs = input_warnings(tables, plan), []
    named = np.zeros(sum(map(len, corpus.ids)), np.bool_)
    named[corpus.holders.items] = True
    for position, own in enumerate(np.split(named, [len(corpus.ids[0])])[: len(tables)]):
        table, table_plan, (names, additions) = tables[position], plan.tables[position], corpus.columns[position]
        used = {column.name: ("entity string", column) for column in (*names, *additions)}
        unused = [name for name in table.frame.columns if name not in used and name != table_plan.id]
        ignored = {name: table_plan.ignored.get(name, "it is not in the entity string") for name in unused}
        inputs.append(describe_input(table, table_plan.id, len(own), corpus.sizes[position], used, ignored, []))
        if nameless := np.count_nonzero(~own):
            warnings.append(f"In {table.name}, {nameless:,} of the records have no entity string, and match nothing.")
    outcome = {"matches": tabulated.links.height, "pairs_compared": matches.compared}
    if not corpus.linking:
        outcome |= count_clusters(tabulated)
    parameters = asdict(replace(settings.embedding, vector_length=settings.embedding.length_for(method)))
    del parameters["candidates"]
    run = describe_run(plan, settings, inputs, outcome, warnings) | {"method": {"name": method, **parameters}}
    tabulated = tabulated._replace(scored=scored_links(tabulated.links, tabulated.ends, len(named)))
    itemiser = SimilarityItemiser(corpus, settings.embedding.comparator, settings.embedding.similarity_threshold)
    review = draw_review_set(Rows(tables, *read_ids(tables, plan)), tabulated, itemiser)
    return finish_result(tables, tabulated, None, run, progress, review=review, encoding=encoding)
