"""The search of one machine, with the keys ranked across the cluster.

A block is only split by large keys. So a task can search all the blocks that start from some keys if it has, for each
of their members, the signature and the ranks of the large keys: its postings. Either each key has a task and the
postings are shuffled there, or the queries' postings are broadcast and every shard is searched where it lies.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from sameas.blocking.candidates import AROUND, flags_across, make_reach, search_index
from sameas.blocking.index import QUERY, REFERENCE, Reach, affordable_keys, file_index, key_loads, may_start, tally_keys
from sameas.blocking.prefilter import Signatures, make_signatures
from sameas.fields.field import Keys
from sameas.fields.records import TABLE_BIT, Records
from sameas.model.frequencies import record_rarities
from sameas.runtime.arrays import Array, Bools, Bytes, Ints, ULongs
from sameas.runtime.codes import MISSING, look_up, number, number_as_met, scramble
from sameas.spark.cluster import Feed, scatter
from sameas.spark.counting import Counts
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import RECORD, Cleaner, ends_of, name_pairs, rows_of, rows_with_ids, send_rows
from sameas.spark.shards import Shards
from sameas.spark.totals import across_tasks
from sameas.spark.transport import Messages

# A record is posted for each of its keys, which are about this many. So the tasks of a large job hold this many times
# their rows. An input that fits one of them is searched by one task for each core, which spares most of the copies.
POSTINGS_A_ROW = 12
_SMALL = -2  # in place of a rank
_TALLIES = ["querying", "reference", "both"]
_LARGE = pl.Schema({"set": pl.UInt8, "hash": pl.UInt64} | dict.fromkeys(_TALLIES, pl.Int64))


class Found(NamedTuple):
    """The candidate pairs of a search."""

    # Messages named "found", at the home of `b`, with the `note` of each estimate. A pair may come again.
    pairs: Messages
    rows: Messages | None  # of their records, on the way home, where the shards are not at home
    loose: bool


class _Brief(NamedTuple):
    """What every task of one search is told."""

    cleaner: Broadcast[Cleaner]
    counts: Broadcast[Counts]
    reach: Reach
    many: Bools | None  # the tables in which to look around the records in the messages named "queries"
    partitioner: Partitioner


class _Ranking(NamedTuple):
    """The keys that are too common to be compared in full."""

    keys: pl.DataFrame  # `set`, `hash` and `rank`, sorted. The rank is MISSING for a key that is left out
    starting: Bools  # for each rank


class _Postings(NamedTuple):
    fingerprints: ULongs
    flags: Bytes
    signatures: Signatures
    small: tuple[Ints, ULongs]  # records, and a hash of a key of each
    large: tuple[Ints, Ints]  # records, and the rank of a key of each

    def of(self, records: Bools, small: Bools | bool = True) -> _Postings:
        """Those of the marked records, with only the marked ones of their small keys."""
        numbers = np.cumsum(records, dtype=np.int32) - 1
        some, large = records[self.small[0]] & small, records[self.large[0]]
        return _Postings(
            self.fingerprints[records],
            self.flags[records],
            self.signatures._replace(words=self.signatures.words[records]),
            (numbers[self.small[0][some]], self.small[1][some]),
            (numbers[self.large[0][large]], self.large[1][large]),
        )


def search(shards: Shards, counts: Broadcast[Counts], around: tuple[Messages, Bools] | None = None) -> Found:
    """Find candidate pairs across the tables or, with `around`, of some queries within the tables that it marks."""
    cluster, extent = shards.cluster, counts.value.extent
    reach = make_reach(extent, AROUND) if around else make_reach(extent)
    brief = _Brief(shards.cleaner, counts, reach, around and around[1], shards.partitioner)
    feed = shards.beside(around[0]) if around else Feed(shards.rows)
    tallies = cluster.run(partial(_tally_keys, brief), feed).named("keys")
    large = cluster.run(partial(_add_keys, reach), cluster.shuffle(shards.parts, tallies)).told["large"]
    ranking = cluster.share(_rank(pl.concat([_LARGE.to_frame(), *large]), reach))
    if shards.at_home:
        owners = cluster.cores if reach.records <= POSTINGS_A_ROW * cluster.task_rows else shards.parts
        post, look = partial(_post, brief, ranking, owners), partial(_search_keys, brief, ranking, owners)
        found = cluster.exchange(post, feed, owners, look)
        return Found(found.named("found").shuffle(shards.parts), None, any(found.told["loose"]))
    posted = cluster.run(partial(_post_queries, brief, ranking), feed)
    for_all = posted.named("postings").union(around[0]) if around else posted.named("postings")
    found = cluster.run(partial(_search_shard, brief, ranking), cluster.beside(shards.rows, for_all))
    rows = found.named("rows").union(posted.named("rows")).shuffle(shards.parts)
    return Found(found.named("found").shuffle(shards.parts), rows, any(posted.told["loose"]))


def _keys_and_flags(brief: _Brief, inbox: Inbox) -> tuple[Records, list[Keys], Bytes]:
    records = brief.cleaner.value.records_in(inbox)
    keys = [own for some in (field.keys() for field in records.fields) for own in some]
    if brief.many is None:
        return records, keys, flags_across(records)
    queries = pl.concat([pl.Series(dtype=pl.UInt64), *(own[RECORD] for own in inbox["queries"])])
    is_query = pl.Series(records.fingerprints).is_in(queries.implode()).to_numpy()
    flags = QUERY * is_query | REFERENCE * np.repeat(brief.many, records.sizes)
    return records, [own for own in keys if own.looseness == 0], flags.astype(np.uint8)


def _hashes(keys: Keys) -> ULongs:
    """What each key of a set is called in every shard. These are in the same order as the keys themselves."""
    hashes = np.arange(keys.keys.max(initial=0) + 2, dtype=np.uint64)
    if keys.spelled:
        hashes[keys.keys] = look_up(keys.spelled[0].hash().to_numpy(), keys.spelled[1], 0)
    return hashes[:-1]


def _tally_keys(brief: _Brief, inbox: Inbox) -> Iterator[Message]:
    _, key_sets, flags = _keys_and_flags(brief, inbox)
    frames = []
    for position, keys in enumerate(key_sets):
        tallies = tally_keys(keys, flags) * [1, not brief.reach.lopsided, 1]
        held = np.flatnonzero(tallies.any(1))
        columns = [np.full(len(held), position, np.uint8), _hashes(keys)[held], *tallies[held].T]
        frames.append(pl.DataFrame(columns, _LARGE, orient="col"))
    frame = pl.concat(frames)
    return scatter(frame, frame["hash"], brief.partitioner.parts, "keys")


def _add_keys(reach: Reach, inbox: Inbox) -> Iterator[Message]:
    keys = pl.concat([_LARGE.to_frame(), *inbox["keys"]]).group_by("set", "hash").sum()
    tallies = keys.select(_TALLIES).to_numpy()
    left_out = (tallies.sum(1) > reach.largest) & (not reach.lopsided)
    yield Message(DRIVER, "large", keys.filter((key_loads(tallies, reach) > reach.limit) | left_out))


def _rank(large: pl.DataFrame, reach: Reach) -> _Ranking:
    """From the rarest. Of equals, the earlier set comes first, and then the lower hash, as on one machine."""
    large = large.sort("set", "hash")
    tallies = large.select(_TALLIES).to_numpy()
    loads = key_loads(tallies, reach)
    order = np.argsort(loads, kind="stable")
    ranks = np.where(loads > 0, np.argsort(order), MISSING).astype(np.int32)
    return _Ranking(large.select("set", "hash", rank=pl.Series(ranks)), may_start(tallies[order], reach))


def _postings(brief: _Brief, ranking: _Ranking, inbox: Inbox) -> tuple[_Postings, bool]:
    """Also says whether loose keys are used."""
    records, key_sets, flags = _keys_and_flags(brief, inbox)
    hashes, ranks = [_hashes(keys) for keys in key_sets], []
    for position, own in enumerate(hashes):
        known = ranking.keys.filter(set=position)
        found = pl.Series(own).replace_strict(known["hash"], known["rank"], default=_SMALL, return_dtype=pl.Int32)
        ranks.append(found.to_numpy())
    chosen = affordable_keys(key_sets, [own >= 0 for own in ranks], len(flags), brief.reach, across_tasks)
    small, large = [], []
    for position in chosen:
        keys = key_sets[position]
        rank = np.where(flags[keys.records], look_up(ranks[position], keys.keys), MISSING)
        named = scramble(scramble(hashes[position]) + np.uint64(position))
        small.append((keys.records[rank == _SMALL], named[keys.keys[rank == _SMALL]]))
        large.append((keys.records[rank >= 0], rank[rank >= 0]))
    counted = brief.counts.value.bind(records.comparisons)
    signatures = make_signatures(
        records.comparisons, list(map(record_rarities, records.comparisons, counted, strict=True))
    )
    postings = _Postings(records.fingerprints, flags, signatures, _joined(small), _joined(large))
    return postings, any(key_sets[position].looseness for position in chosen)


def _joined(entries: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    return np.concatenate([records for records, _ in entries]), np.concatenate([keys for _, keys in entries])


def _post(brief: _Brief, ranking: Broadcast[_Ranking], owners: int, inbox: Inbox) -> Iterator[Message]:
    """A record goes once to each part from one of whose keys it starts."""
    postings, loose = _postings(brief, ranking.value, inbox)
    (holders, hashes), (members, ranks) = postings.small, postings.large
    partitioner = (hashes % np.uint64(owners)).astype(np.int32)
    starts = np.where(ranking.value.starting[ranks], ranks % owners, MISSING)
    for part in range(owners):
        wanted, small = np.zeros(len(postings.flags), np.bool_), partitioner == part
        wanted[holders[small]] = wanted[members[starts == part]] = True
        yield Message(part, "postings", postings.of(wanted, small))
    yield Message(DRIVER, "loose", loose)


def _search_keys(brief: _Brief, ranking: Broadcast[_Ranking], owners: int, inbox: Inbox) -> Iterator[Message]:
    if postings := list(inbox.take("postings")):
        starting = ranking.value.starting
        pairs = _search(postings, starting & (np.arange(len(starting)) % owners == inbox.part), brief)
        yield from brief.partitioner.send(pairs, "b", "found")


def _post_queries(brief: _Brief, ranking: Broadcast[_Ranking], inbox: Inbox) -> Iterator[Message]:
    postings, loose = _postings(brief, ranking.value, inbox)
    queries = postings.of(postings.flags & QUERY > 0)
    yield Message(0, "postings", queries)
    rows, labelled = brief.cleaner.value.join(inbox["rows"]), brief.cleaner.value.apart
    yield from send_rows(rows_of(rows, queries.fingerprints), brief.partitioner)
    if labelled:  # they are scored whether or not they are found
        yield from send_rows(rows_with_ids(rows, labelled), brief.partitioner)
    yield Message(DRIVER, "loose", loose)


def _search_shard(brief: _Brief, ranking: Broadcast[_Ranking], inbox: Inbox) -> Iterator[Message]:
    postings, _ = _postings(brief, ranking.value, inbox)
    pairs = _search([postings.of(postings.flags == REFERENCE), *inbox["postings"]], ranking.value.starting, brief)
    yield from brief.partitioner.send(pairs, "b", "found")
    yield from send_rows(rows_of(brief.cleaner.value.join(inbox["rows"]), ends_of(pairs)), brief.partitioner)


def _merged(some: list[_Postings]) -> _Postings:
    """All in the order of their fingerprints, as on one machine. The list is emptied, to free its memory."""
    fingerprints = np.concatenate([own.fingerprints for own in some])
    numbers, order = number(fingerprints)
    words = np.empty((len(numbers), some[0].signatures.words.shape[1]), np.uint64)
    flags = np.empty(len(numbers), np.uint8)
    signatures, small, large = some[0].signatures._replace(words=words), [], []
    while some:
        own = some.pop(0)
        places, numbers = np.split(numbers, [len(own.flags)])
        flags[places], words[places] = own.flags, own.signatures.words
        small.append((places[own.small[0]], own.small[1]))
        large.append((places[own.large[0]], own.large[1]))
    return _Postings(fingerprints[order], flags, signatures, _joined(small), _joined(large))


def _by_record(records: Ints, keys: Ints) -> tuple[Ints, Ints]:
    entries = records.astype(np.int64)
    entries <<= 32
    entries |= keys
    entries.sort()
    keys = entries.astype(np.int32)
    entries >>= 32
    return entries.astype(np.int32), keys


def _search(some: list[_Postings], starting: Bools, brief: _Brief) -> pl.DataFrame:
    """The pairs in the blocks that start from the small keys of these postings, and from the marked large ones."""
    fingerprints, flags, signatures, (holders, hashes), (members, ranks) = _merged(some)
    codes, _ = number_as_met(hashes)
    tallies = tally_keys(Keys(holders, codes, 0), flags)
    useful = key_loads(tallies, brief.reach._replace(lopsided=False, largest=len(codes))) > 0
    present = np.zeros(len(starting), np.bool_)
    present[ranks] = True
    first_large, wanted = int(useful.sum()), useful[codes]
    small = holders[wanted], (np.cumsum(useful, dtype=np.int32) - 1)[codes[wanted]]
    large = members, (np.cumsum(present, dtype=np.int32) + (first_large - 1))[ranks]
    del holders, hashes, members, ranks, codes, tallies
    ranked = [_by_record(*small), _by_record(*large)]
    del small, large
    starts = np.append(np.ones(first_large, np.bool_), starting[present])
    index = file_index(ranked, flags, first_large, starts, brief.reach)
    pairs, notes = search_index(index, signatures, brief.reach.threshold)
    found = name_pairs(fingerprints, pairs).with_columns(note=notes)
    return found if brief.many is None else found.filter((pl.col("a") ^ pl.col("b")) < 1 << int(TABLE_BIT))
