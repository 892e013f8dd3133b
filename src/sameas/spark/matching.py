"""The method tfidf on a cluster.

Given the weights of the words, whether two entity strings match depends on those two alone. So it is enough that each
pair which could match meets in some task, and that task runs the search of one machine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.blocking.candidates import LOPSIDED
from sameas.blocking.lsh import meeting_places
from sameas.fields.ids import read_ids
from sameas.fields.plan import Plan
from sameas.fields.records import Extent
from sameas.jobs.reading import make_plan
from sameas.methods.embedding.corpus import Corpus, make_corpus
from sameas.methods.embedding.entities import choose_columns
from sameas.methods.embedding.matching import find_matches
from sameas.methods.embedding.tfidf import Holders, count_holders, embed_tfidf
from sameas.result.links import cluster_table, sort_ids
from sameas.result.matches import tabulate_matches
from sameas.runtime.codes import number_as_met
from sameas.runtime.progress import Progress
from sameas.settings.embedding import Embedding
from sameas.settings.options import Settings
from sameas.spark.cluster import Cluster, Feed, Output, scatter
from sameas.spark.components import label_components
from sameas.spark.loading import load_tables
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.result import SparkJob, SparkResult, cluster_counts
from sameas.spark.rows import PAIRS, Rows, as_tables, frame_of
from sameas.spark.survey import survey, with_ids
from sameas.spark.tabulating import size_message
from sameas.spark.transport import Messages


class _Brief(NamedTuple):
    plan: Plan
    options: Embedding
    empty: Rows
    parts: int

    def corpus(self, messages: Sequence[Rows]) -> tuple[Corpus, Rows]:
        rows = [pl.concat(frames) for frames in zip(self.empty, *messages, strict=True)]
        return make_corpus(as_tables(rows), self.plan, self.options), rows


def run_tfidf(
    cluster: Cluster, sources: Sequence[Any], settings: Settings, encoding: str | None, progress: Progress
) -> SparkResult:
    progress.begin("reading")
    loaded = load_tables(cluster, sources, encoding)
    plan = make_plan(loaded.samples, settings, None)
    columns = choose_columns(loaded.samples, plan, settings.embedding)
    used = [[column.name for column in (*own.names, *own.additions)] for own in columns]
    numbered, parts = with_ids(plan, loaded), cluster.parts_for(sum(loaded.rows))
    rows, samples, _ = survey(cluster, loaded, replace(numbered, fields=()), used, parts)
    brief = _Brief(numbered, settings.embedding, [sample.clear() for sample in samples], parts)

    progress.begin("fitting")
    small = int(np.argmin(loaded.rows))
    streams = len(sources) == 2 and loaded.rows[small] <= min(cluster.broadcast_rows, max(loaded.rows) / LOPSIDED)
    counted = cluster.run(partial(_count, brief, small if streams else None), rows)
    slots = cluster.fold(counted, "holders", _add_holders).sort("slot")
    strings, ids, documents, nameless = (
        np.sum(own, axis=0).tolist() for own in zip(*counted.told["sizes"], strict=True)
    )
    holders = cluster.share(Holders(slots["slot"].to_numpy(), slots["count"].to_numpy(), int(strings)))

    progress.begin("searching")
    if streams:
        feed = cluster.beside(rows, counted.named("small"))
    else:
        feed = Feed(cluster.send(partial(_send, brief, holders), rows, parts))
    matched = cluster.run(partial(_match, brief, holders, small if streams else None), feed)

    progress.begin("tabulating")
    output = cluster.run(partial(_distinct_links, len(sources) == 1), cluster.shuffle(parts, matched.named("found")))
    matches = sum(output.told["matches"])
    grouped = None if len(sources) == 2 else _clusters(cluster, rows, output, matches, parts)
    job = SparkJob(loaded.samples, plan, settings, progress, encoding, cluster, loaded)
    outcome = {"matches": matches, "pairs_compared": sum(matched.told["compared"])}
    outcome |= cluster_counts(grouped) if grouped else {}
    run = job.describe_matching(columns, Extent(tuple(documents), tuple(ids)), nameless, outcome)
    return job.finish(output, grouped, None, run, {})


def _count(brief: _Brief, small: int | None, inbox: Inbox) -> Iterator[Message]:
    (corpus, rows), options = brief.corpus(inbox["rows"]), brief.options
    holders = count_holders(corpus, options.length_for("tfidf"), options.seed)
    frame = pl.DataFrame({"slot": holders.slots, "count": holders.counts})
    yield Message(0, "holders", frame.clear())
    yield from scatter(frame, frame["slot"], brief.parts, "holders")
    yield Message(DRIVER, "sizes", (holders.strings, list(map(len, corpus.ids)), corpus.sizes, corpus.nameless()))
    if small is not None:
        yield Message(0, "small", [own if at == small else own.clear() for at, own in enumerate(rows)])


def _add_holders(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames).group_by("slot").sum()


def _send(brief: _Brief, holders: Broadcast[Holders], inbox: Inbox) -> Iterator[Message]:
    """Each record's rows go to every part in which one of its strings may meet a match."""
    (corpus, rows), options = brief.corpus(inbox["rows"]), brief.options
    vectors = embed_tfidf(corpus, options.length_for("tfidf"), options.seed, holders.value)
    documents, places = meeting_places(vectors, options.distance_threshold, holders.value.of(vectors.slots))
    ids = corpus.holders.take(documents)
    sent = pl.DataFrame({"id": ids.items, " part": (places % np.uint64(brief.parts))[ids.owners()]}).unique()
    owners = np.split(read_ids(as_tables(rows), brief.plan)[1], [rows[0].height])
    for table, frame in enumerate(rows):
        own = pl.DataFrame({"id": owners[table]}).with_row_index().join(sent, on="id")
        for part, name, some in scatter(frame[own["index"]], own[" part"], brief.parts, "rows"):
            yield Message(part, name, [some if at == table else other for at, other in enumerate(brief.empty)])


def _match(brief: _Brief, holders: Broadcast[Holders], small: int | None, inbox: Inbox) -> Iterator[Message]:
    own = [[frame.clear() if at == small else frame for at, frame in enumerate(rows)] for rows in inbox["rows"]]
    (corpus, _), options = brief.corpus([*own, *inbox["small"]]), brief.options
    matches = find_matches(
        corpus, embed_tfidf(corpus, options.length_for("tfidf"), options.seed, holders.value), options
    )
    links = tabulate_matches(corpus, matches).links
    yield from scatter(links, links["left_id"].hash(), brief.parts, "found")
    yield Message(DRIVER, "compared", matches.compared)


def _distinct_links(one_table: bool, inbox: Inbox) -> Iterator[Message]:
    """A pair may have met in several parts, and through several of its strings."""
    if not (found := inbox["found"]):
        return
    links = pl.concat(found).sort("similarity", descending=True).unique(["left_id", "right_id"], keep="first")
    yield Message(inbox.part, "links", links)
    yield Message(DRIVER, "matches", links.height)
    if one_table:
        a, b = links["left_id"].hash(), links["right_id"].hash()
        yield Message(inbox.part, "pairs", pl.DataFrame({"a": np.minimum(a, b), "b": np.maximum(a, b)}, PAIRS))


def _clusters(cluster: Cluster, rows: Messages, links: Output, count: int, parts: int) -> Output:
    """Messages named "clusters". The driver is told the number of clusters of each of their "sizes"."""
    components = label_components(cluster, links.named("pairs"), "pairs", count, Partitioner(parts))
    ids = cluster.send(partial(_send_ids, parts), rows, parts)
    sent = cluster.send(partial(_send_members, parts), cluster.shuffle(parts, ids, components), parts)
    return cluster.run(_name_clusters, sent)


def _send_ids(parts: int, inbox: Inbox) -> Iterator[Message]:
    for (frame,) in inbox["rows"]:
        ids = frame.to_series().unique().alias("id")
        yield from scatter(ids.to_frame(), ids.hash(), parts, "ids")


def _send_members(parts: int, inbox: Inbox) -> Iterator[Message]:
    stars, ids = frame_of(inbox, "components", PAIRS), frame_of(inbox, "ids", pl.Schema({"id": pl.String}))
    members = ids.with_columns(root=pl.col("id").hash().replace(stars["b"], stars["a"]))
    return scatter(members, members["root"], parts, "members")


def _name_clusters(inbox: Inbox) -> Iterator[Message]:
    members = frame_of(inbox, "members", pl.Schema({"id": pl.String, "root": pl.UInt64}))
    ids, order = sort_ids([members["id"]])
    codes, firsts = number_as_met(members["root"].to_numpy()[order])
    clusters, sizes = cluster_table(ids, firsts[codes])
    yield Message(inbox.part, "clusters", clusters)
    yield size_message(sizes)
