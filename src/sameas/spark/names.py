"""Names alone: the asking table is broadcast, and each shard of the other gives its best names for each query.

The best of those are what one index would give, since the queries are cut by counts of the whole table. One task then
judges them, with the rows that bear them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.blocking.nearest import Nearest
from sameas.blocking.similar_names import (
    FEWEST_NAMES,
    LIKE_WORDS,
    DistinctNames,
    NameIndex,
    Question,
    ask_about,
    index_words,
    names_found,
    pair_up,
)
from sameas.errors import InputError
from sameas.explain.itemising import NameItemiser
from sameas.fields.records import Records
from sameas.fields.tokens.tokens import ALIASED, Tokens
from sameas.fitting.name_clusters import dedupe_names
from sameas.fitting.name_links import choose_decoys, count_repeats, first_to_ask, link_names, tally_names
from sameas.labels.constraints import apply_must_links
from sameas.model.fitted import NameParameters
from sameas.model.saved import Model, NameOnlyModel
from sameas.resolve.resolution import cluster_cut
from sameas.runtime.arrays import Array, Bools, Floats, Ints, ULongs
from sameas.runtime.codes import MISSING, distinct, number
from sameas.runtime.parts import only_part
from sameas.runtime.ragged import Ragged, gather
from sameas.settings.options import Settings
from sameas.spark.cluster import BROADCAST_ROWS, Output, scatter
from sameas.spark.counting import Counts
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.rows import RECORD, Cleaner, Rows, ends_of, places_of, rows_of
from sameas.spark.scoring import labels_among
from sameas.spark.shards import Shards
from sameas.spark.tabulating import tabulate_part
from sameas.spark.totals import across_tasks
from sameas.spark.transport import Messages
from sameas.teach.lesson import Lesson
from sameas.teach.teacher import Teacher

_WORDS = pl.Schema({"word": pl.String, "size": pl.Int64, "rarity": pl.Float32})
WORDS_A_ROW = 4  # a task can index this many words in the memory of one row


class _Answer(NamedTuple):
    """What one table's asking found. Each frame has a `query`'s fingerprint beside that of a `name`, or of its own."""

    partners: pl.DataFrame
    decoys: pl.DataFrame
    chosen: ULongs  # the decoys
    repeats: Floats


class _Brief(NamedTuple):
    cleaner: Broadcast[Cleaner]
    labels: pl.DataFrame
    saved: NameParameters | None
    lesson: Lesson | None
    settings: Settings
    has_aliases: bool


class _UnaskedError(Exception):
    """The other table should ask."""


def resolve_names(
    shards: Shards, counts: Counts, names: list[str], labels: pl.DataFrame, model: Model | None, settings: Settings
) -> Output:
    """What `tabulate_part` gives. The driver is also told the "model"."""
    cluster, sizes, only_name = shards.cluster, counts.extent.records, shards.cleaner.value.plan.only_name
    assert only_name is not None
    spelled, named = counts.names[only_name.name]
    assert isinstance(model, NameOnlyModel | None)
    saved, lesson = (model.learned(), Lesson.of(model.parameters)) if model else (None, None)
    brief = _Brief(shards.cleaner, labels, saved, lesson, settings, bool(spelled > ALIASED * named))

    def check(asking: int) -> int:
        if sizes[asking] > cluster.broadcast_rows:
            raise InputError(
                f"a name is all that identifies these records, so each of the {sizes[asking]:,} in {names[asking]} "
                f"must be held by one task, and the limit is {cluster.broadcast_rows:,}. Split that table, add "
                f"columns such as a birth date, use --method tfidf, or raise the property {BROADCAST_ROWS[0]}."
            )
        return asking

    if len(sizes) == 1:
        check(0)
        return cluster.run(partial(_judge_names, brief, cluster.share({})), cluster.shuffle(1, shards.rows))
    first = first_to_ask(sizes, saved)
    answers: dict[int, _Answer] = {}
    rows: list[Messages] = []
    for asking in (first, 1 - first):
        answers[asking], found = _ask(shards, brief, check(asking))
        rows.append(found)
        output = cluster.run(partial(_judge_names, brief, cluster.share(dict(answers))), cluster.shuffle(1, *rows))
        if output.told["model"]:
            break
    return output


def _name_field(records: Records) -> Tokens:
    (field,) = (field for field in records.fields if isinstance(field, Tokens))
    return field


def _ask(shards: Shards, brief: _Brief, asking: int) -> tuple[_Answer, Messages]:
    """Also gives the rows of all the records that the answer speaks of."""
    cluster, cleaner = shards.cluster, shards.cleaner.value
    listed = cluster.run(partial(_list_words, brief, asking, shards.parts), shards.rows)
    decoys = cluster.fold(listed, "decoys", partial(_fewer_decoys, cleaner))
    records = cleaner.records(cleaner.join([decoys, *listed.told["asking"]]))
    asks = np.repeat([0, 1], records.sizes) == asking
    questions = [
        ask_about(_name_field(records), query_records, records.extent.records[1 - asking])
        for query_records in (asks, ~asks)
    ]
    wanted = [question.wanted for question in questions]

    parts = min(shards.parts, 1 + sum(listed.told["words"]) // (cluster.task_rows * WORDS_A_ROW))
    like = cluster.run(
        partial(_find_words, asking, parts, cluster.share(questions)), cluster.shuffle(parts, listed.named("words"))
    )
    words = cluster.fold(like, "best", partial(_best, [LIKE_WORDS] * 2))
    queries = [_queries(question, words.filter(question=at)) for at, question in enumerate(questions)]
    acronyms = np.concatenate([question.acronyms for question in questions])
    best = cluster.run(
        partial(_find_names, shards.cleaner, asking, cluster.share((queries, wanted, acronyms, shards.parts))),
        shards.rows,
    )
    names, initials = cluster.fold(best, "best", partial(_best, wanted)), cluster.fold(best, "initials", _few_initials)
    found = [
        _names_found(records, question, names.filter(question=at), initials) for at, question in enumerate(questions)
    ]

    chosen, repeats = records.fingerprints[~asks], np.zeros(2)
    if listed.told["tallied"]:
        size = records.extent.records[1 - asking]
        counted = cluster.run(partial(_count_repeats, size), cluster.shuffle(shards.parts, listed.named("names")))
        repeats = np.sum(counted.told["repeats"], axis=0)
    borne = distinct(pl.concat(found)["name"].to_numpy()), np.append(chosen, ends_of(brief.labels).to_numpy())
    rows = cluster.run(partial(_send_postings, shards.cleaner, asking, cluster.share(borne)), shards.rows)
    return _Answer(found[0], found[1], chosen, repeats), rows.named("rows")


def _shard(cleaner: Cleaner, asking: int, inbox: Inbox) -> tuple[Records, Tokens, Bools]:
    """Its records, their names, and which of them are in the table that is asked."""
    records = cleaner.records_in(inbox)
    return records, _name_field(records), np.repeat([0, 1], records.sizes) != asking


def _list_words(brief: _Brief, asking: int, parts: int, inbox: Inbox) -> Iterator[Message]:
    cleaner = brief.cleaner.value
    (records, field, reference), rows = _shard(cleaner, asking, inbox), cleaner.join(inbox["rows"])
    sizes = np.bincount(
        field.names.items[reference[field.owners][field.names.owners()]], minlength=len(field.dictionary)
    )
    words = pl.DataFrame({"word": field.dictionary, "size": sizes, "rarity": field.rarities}, _WORDS).filter(sizes > 0)
    yield from scatter(words, words["word"].hash(), parts, "words")
    yield Message(DRIVER, "words", words.height)
    yield Message(DRIVER, "asking", [own if at == asking else own.clear() for at, own in enumerate(rows)])
    decoys = choose_decoys(records.fingerprints, reference) & (brief.saved is None)
    yield Message(0, "decoys", rows_of(rows, records.fingerprints[decoys]))
    if brief.saved is None and field.plan.kind == "name":
        names = tally_names(records, field, reference)
        yield from scatter(names, names["name"], parts, "names")
        yield Message(DRIVER, "tallied", True)


def _fewer_decoys(cleaner: Cleaner, messages: list[Rows]) -> Rows:
    rows = cleaner.join(messages)
    records = distinct(np.concatenate([own[RECORD].to_numpy() for own in rows]))
    return rows_of(rows, records[choose_decoys(records, np.ones(len(records), np.bool_))])


def _count_repeats(size: int, inbox: Inbox) -> Iterator[Message]:
    yield Message(
        DRIVER, "repeats", count_repeats(pl.concat(names), size) if (names := inbox["names"]) else np.zeros(2)
    )


def _send_best(question: int, best: Nearest, documents: pl.DataFrame, parts: int) -> Iterator[Message]:
    """`documents` has a `hash` for each, in order, and whatever else should go with it."""
    query, rank = np.nonzero(best.found != MISSING)
    found = documents[best.found[query, rank]].with_columns(
        question=pl.lit(question, pl.UInt8), query=query.astype(np.uint32), score=best.scores[query, rank]
    )
    yield Message(0, "best", found.clear())
    yield from scatter(found, found["query"], parts, "best")


def _best(wanted: Sequence[int], messages: list[pl.DataFrame]) -> pl.DataFrame:
    """The best for each query of each question, with their `rank`. Ties go to the lower hash, as on one machine."""
    found = pl.concat(messages, how="diagonal").unique(["question", "query", "hash"])
    ranked = found.sort("question", "query", -pl.col("score"), "hash")
    ranked = ranked.with_columns(rank=pl.int_range(pl.len()).over("question", "query"))
    return ranked.filter(ranked["rank"].to_numpy() < np.array(wanted)[ranked["question"].to_numpy()])


def _as_nearest(found: pl.DataFrame, codes: Ints, shape: tuple[int, int]) -> Nearest:
    nearest = Nearest(np.full(shape, MISSING, np.int32), np.zeros(shape, np.float32))
    places = found["query"].to_numpy(), found["rank"].to_numpy()
    nearest.found[places], nearest.scores[places] = codes, found["score"].to_numpy()
    return nearest


def _find_words(asking: int, parts: int, questions: Broadcast[list[Question]], inbox: Inbox) -> Iterator[Message]:
    words = pl.concat([_WORDS.to_frame(), *inbox["words"]]).group_by("word").agg(pl.sum("size"), pl.first("rarity"))
    words = words.with_columns(hash=pl.col("word").hash()).sort("hash")
    index = index_words(words["word"])
    sizes = across_tasks(f"trigrams {asking}", index.sizes())
    for at, question in enumerate(questions.value):
        yield from _send_best(at, index.best(*question.word_queries(sizes), LIKE_WORDS), words.drop("word"), parts)


def _queries(question: Question, like: pl.DataFrame) -> tuple[Ragged, Array, ULongs]:
    """The terms and weights for the index of names, and the hash of each term's word."""
    codes, examples = number(like["hash"].to_numpy())
    words, nearest = like[examples], _as_nearest(like, codes, (len(question.trigrams.starts) - 1, LIKE_WORDS))
    return *question.name_queries(nearest, words["rarity"].to_numpy(), words["size"].to_numpy()), words[
        "hash"
    ].to_numpy()


def _find_names(cleaner: Broadcast[Cleaner], asking: int, asked: Broadcast[Any], inbox: Inbox) -> Iterator[Message]:
    (_, field, reference), (queries, wanted, acronyms, parts) = _shard(cleaner.value, asking, inbox), asked.value
    names, known = NameIndex(field, reference), field.dictionary.hash()
    for at, (terms, weights, hashes) in enumerate(queries):
        codes = pl.Series(hashes).replace_strict(known, np.arange(len(known)), default=MISSING, return_dtype=pl.Int32)
        words = codes.to_numpy()[terms.items]
        own = gather(terms.owners()[words != MISSING], words[words != MISSING], len(terms.starts) - 1)
        best = names.index.best(own, weights[words != MISSING], wanted[at])
        yield from _send_best(at, best, pl.DataFrame({"hash": names.fingerprints}), parts)
    initials = names.with_initials(acronyms)
    yield Message(
        0, "initials", _few_initials([initials.with_columns(name=names.fingerprints[initials["name"].to_numpy()])])
    )


def _few_initials(messages: list[pl.DataFrame]) -> pl.DataFrame:
    """One name too many for a code is enough to show that it has too many."""
    return pl.concat(messages).unique().filter(pl.int_range(pl.len()).over("code") <= FEWEST_NAMES)


def _names_found(records: Records, question: Question, best: pl.DataFrame, initials: pl.DataFrame) -> pl.DataFrame:
    hashes = np.append(best["hash"].to_numpy(), initials["name"].to_numpy())
    nearest = _as_nearest(best, np.arange(best.height, dtype=np.int32), (len(question.queries), question.wanted))
    queries, names = names_found(
        question, nearest.found, initials.with_columns(name=np.arange(best.height, len(hashes)))
    )
    queries, names = np.append(queries, question.queries), np.append(hashes[names], question.fingerprints)
    return pl.DataFrame({"query": records.fingerprints[queries], "name": names})


def _send_postings(
    cleaner: Broadcast[Cleaner], asking: int, wanted: Broadcast[tuple[ULongs, ULongs]], inbox: Inbox
) -> Iterator[Message]:
    """The rows of the asking table, of the records with the wanted names, and of the wanted records."""
    (records, field, reference), (hashes, further) = _shard(cleaner.value, asking, inbox), wanted.value
    names = DistinctNames(field, reference)
    postings = names.postings(np.flatnonzero(np.isin(names.fingerprints, hashes))).items
    sent = np.concatenate([records.fingerprints[postings], records.fingerprints[~reference], further])
    yield Message(0, "rows", rows_of(cleaner.value.join(inbox["rows"]), sent))


class _Answered:
    """The `Reference` of a table that the cluster has searched."""

    def __init__(self, records: Records, answers: dict[int, _Answer], asking: int) -> None:
        if asking not in answers:
            raise _UnaskedError
        self._fingerprints, self._answer = records.fingerprints, answers[asking]
        self._names = DistinctNames(_name_field(records), np.repeat([0, 1], records.sizes) != asking)

    def partners(self, further: Sequence[Ints]) -> tuple[Ints, Ints]:
        return self._pairs(self._answer.partners, further)

    def decoys(self) -> tuple[Bools, Ints, Ints]:
        return np.isin(self._fingerprints, self._answer.chosen), *self._pairs(self._answer.decoys, ())

    def repeats(self) -> Floats:
        return self._answer.repeats

    def _pairs(self, found: pl.DataFrame, further: Sequence[Ints]) -> tuple[Ints, Ints]:
        found = found.filter(np.isin(found["name"].to_numpy(), self._names.fingerprints))
        postings = self._names.postings(places_of(self._names.fingerprints, found["name"]))
        return pair_up(places_of(self._fingerprints, found["query"]), postings, further)


def _judge_names(brief: _Brief, answers: Broadcast[dict[int, _Answer]], inbox: Inbox) -> Iterator[Message]:
    records = replace(brief.cleaner.value.records_in(inbox), total=only_part)  # this one task has all the pairs
    settings = brief.settings
    field, labels = _name_field(records), labels_among(brief.labels, records)
    field.has_aliases = np.bool_(brief.has_aliases)
    if records.linking:
        try:
            asked_by = partial(_Answered, records, answers.value)
            resolution, model = link_names(records, field, settings.cardinality, brief.saved, labels.pairs, asked_by)
        except _UnaskedError:
            return
        resolution = apply_must_links(labels, resolution)
    else:
        resolution, model = dedupe_names(records, field, cluster_cut(settings), brief.saved, labels.pairs, labels)
    itemiser = NameItemiser(records, field, model)
    resolution = Teacher(records, labels, cluster_cut(settings), brief.lesson).correct(resolution, itemiser)
    yield from tabulate_part(inbox.part, records, resolution, settings, labels, itemiser)
    yield Message(DRIVER, "model", model)
    yield Message(DRIVER, "counts", (len(resolution.resolved.scores.pairs), 0))
