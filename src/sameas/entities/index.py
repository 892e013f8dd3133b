"""An inverted index from search keys to rows, which is saved with the entities and added to from night to night.

A posting is one word: a hash of the key above the row's position. The hash is our own, so it never changes.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Field, Keys
from sameas.fields.records import Records
from sameas.runtime.arrays import Bools, Ints, Longs, Singles, ULongs, elementwise, for_kernel
from sameas.runtime.codes import MISSING, run_starts, scramble
from sameas.runtime.kernel import kernel
from sameas.runtime.pairs import MOST_RECORDS, RECORD_BITS
from sameas.runtime.ragged import starts_of
from sameas.runtime.threads import each, in_batches
from sameas.strings.texts import Texts, pack, text_at

LOOSE_UP_TO = 200_000  # rows, beyond which only whole values are keys; the search of a full run is no looser there
BUDGET = 6000  # postings that one query reads, from its rarest key on, so that its time does not grow with the rows
# The keys of one address, and the parts of one word, mostly say the same thing. With these shares of their bits, the
# neighbours in a large building do not crowd out a record of someone who has moved.
LOCATION_SHARE, LOOSE_SHARE = 0.5, 0.4
_ROW = np.uint64(MOST_RECORDS - 1)


class Postings(NamedTuple):
    """The keys of some records. Each array has an entry for each key of each record."""

    records: Ints
    keys: ULongs  # with the bits of a row's position clear
    shares: Singles  # of the key's bits that count


class _Queries(NamedTuple):
    starts: Longs  # of each query's keys, which go from the rarest
    firsts: Longs  # of each key's postings
    lengths: Longs
    bits: Singles


class Index(NamedTuple):
    """Identical rows are one record, of which one row is posted."""

    postings: ULongs  # sorted
    loose: bool  # whether parts of values are keys too

    @staticmethod
    def of(records: Records) -> Index:
        """The index of all the rows of these records."""
        empty = Index(np.empty(0, np.uint64), len(records.record_of) <= LOOSE_UP_TO)
        return empty.with_rows(empty.keys_of(records), one_row_each(records))

    @staticmethod
    def read(path: Path, rows: int, *, loose: bool) -> Index:
        """Raises ValueError unless it is an index of so many rows."""
        postings = np.load(path)
        if postings.dtype != np.uint64 or postings.ndim != 1 or (len(postings) and (postings & _ROW).max() >= rows):
            raise ValueError(f"{path.name} is not the index of these records")
        return Index(postings, loose)

    def write(self, path: Path) -> None:
        np.save(path, self.postings)

    def keys_of(self, records: Records) -> Postings:
        """The keys of the engine's own search, as hashes."""

        def of_field(field: Field) -> list[Postings]:
            return [_hashed(field, keys) for keys in field.keys() if self.loose or not keys.looseness]  # noqa: SIM118

        found = each(of_field, (field for field in records.fields if field.plan.kind != "sex"))
        none = Postings(np.empty(0, np.int32), np.empty(0, np.uint64), np.empty(0, np.float32))
        return Postings(*map(np.concatenate, zip(none, *(own for some in found for own in some), strict=True)))

    def moved(self, positions: Ints) -> Index:
        """With each row at its new position, and without those whose position is MISSING. `with_rows` must follow."""

        def move(some: slice) -> ULongs:
            own = self.postings[some]
            rows = positions.take((own & _ROW).view(np.int64))
            kept: ULongs = (own & ~_ROW | rows.astype(np.uint64)).compress(rows != MISSING)
            return kept

        return self._replace(postings=np.concatenate([self.postings[:0], *in_batches(move, len(self.postings))]))

    def with_rows(self, keys: Postings, rows: Ints) -> Index:
        """With these keys too. `rows` has a position for each of their records."""
        new = elementwise(lambda own, records: own | rows.take(records).astype(np.uint64), keys.keys, keys.records)
        postings = np.append(self.postings, new)
        postings.sort()
        return self._replace(postings=postings.compress(run_starts(postings)))

    def nearest(self, keys: Postings, queries: int, rows: int, most: int) -> tuple[Ints, Ints]:
        """Pairs of a query and one of the `most` among so many `rows` that share the rarest keys with it."""
        firsts = np.searchsorted(self.postings, keys.keys)
        lengths = np.searchsorted(self.postings, keys.keys | _ROW, "right") - firsts
        order = np.lexsort((keys.keys, lengths, keys.records))
        order = order[lengths[order] > 0]
        bits = (keys.shares * np.log2((rows + 1) / np.maximum(lengths, 1))).astype(np.float32)
        starts = starts_of(np.bincount(keys.records[order], minlength=queries))
        asked = _Queries(starts, firsts[order], lengths[order], bits[order])
        found = np.full((queries, most + 1), MISSING, np.int32)

        def search(some: slice) -> None:
            work = np.zeros(rows, np.float32), np.empty(BUDGET + 1, np.int32), np.empty(most + 1, np.float32)
            _rank(self.postings, asked, some.start, some.stop, found, *work)

        in_batches(search, queries, 1 << 10)
        query, place = np.nonzero(found[:, :most] != MISSING)
        return query.astype(np.int32), found[query, place]


def one_row_each(records: Records) -> Ints:
    """For each record, the position of one of its rows."""
    rows = np.empty(len(records), np.int32)
    rows[records.record_of] = np.arange(len(records.record_of))
    return rows


def marks_at(positions: Ints | Longs, count: int) -> Bools:
    """So many marks, of which those at these positions are set."""
    marks = np.zeros(count, np.bool_)
    marks[positions] = True
    return marks


def _hashed(field: Field, keys: Keys) -> Postings:
    present, salt = keys.keys != MISSING, zlib.crc32(f"{field.plan.name} {keys.looseness}".encode())
    if keys.spelled is None:
        words = keys.keys.compress(present).astype(np.uint64)
    else:
        of_text = np.empty(len(keys.spelled[0]), np.uint64)
        _hash_texts(pack(keys.spelled[0]), of_text)
        words = of_text.take(keys.spelled[1].compress(present))
    share = LOOSE_SHARE if keys.looseness else LOCATION_SHARE if field.comparisons[0].scope == "location" else 1.0
    hashes = scramble(words + np.uint64(salt << 32)) >> np.uint64(RECORD_BITS) << np.uint64(RECORD_BITS)
    return Postings(
        for_kernel(keys.records.compress(present), np.int32), hashes, np.full(len(words), share, np.float32)
    )


@kernel
def _hash_texts(texts: Texts, hashes: ULongs) -> None:
    """FNV-1a, by code points."""
    for i in range(len(hashes)):
        word = np.uint64(0xCBF29CE484222325)
        for char in text_at(texts, i):
            word = (word ^ np.uint64(char)) * np.uint64(0x100000001B3)
        hashes[i] = word


@kernel
def _rank(
    postings: ULongs,
    asked: _Queries,
    first: int,
    last: int,
    found: Ints,
    sums: Singles,
    met: Ints,
    best: Singles,
) -> None:
    """Add up the bits that each row shares with a query, and sort the best into the query's row of `found`.

    `sums` has a zero for each row between queries. The last places of `best` and of `found` are spares.
    """
    for query in range(first, last):
        count, budget = 0, BUDGET
        for key in range(asked.starts[query], asked.starts[query + 1]):
            if asked.lengths[key] > budget and count:
                break
            length = min(asked.lengths[key], budget)
            budget -= length
            for posting in postings[asked.firsts[key] : asked.firsts[key] + length]:
                row = np.int32(posting & _ROW)
                met[count] = row
                count += sums[row] == 0
                sums[row] += asked.bits[key]
        best[:] = 0
        for row in met[:count]:
            place = len(best) - 1
            while place and sums[row] > best[place - 1]:
                best[place], found[query, place] = best[place - 1], found[query, place - 1]
                place -= 1
            best[place], found[query, place], sums[row] = sums[row], row, 0
