"""The pairs worth comparing in full."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from sameas.blocking.blocks import MARGIN_BITS, MOST_MARGIN, NOTE_BITS, search_keys
from sameas.blocking.index import QUERY, REFERENCE, Index, Reach, make_index
from sameas.blocking.prefilter import Signatures, make_signatures
from sameas.fields.field import Keys
from sameas.fields.records import Extent, Records
from sameas.runtime.arrays import Array, Bools, Bytes, Longs, as_positions
from sameas.runtime.codes import distinct, run_starts
from sameas.runtime.pairs import MOST_RECORDS, RECORD_BITS
from sameas.runtime.threads import both, each

# A group is compared in full if it yields at most this many pairs a member. Small inputs can afford more. One table
# needs less than two, since its clusters bring back most of the pairs that the search loses.
LEAST_LIMIT, LIMIT_TIMES_RECORDS = 6.0, (1e6, 1.5e6)
SLACK = 6  # bits by which a pair's estimate may fall short of even odds, were every record to have a partner
AROUND = 2000  # the largest group in which to look for the duplicates of a linked record
LOPSIDED = 20  # from this ratio of two tables' sizes, a group's pairs for each member are about its queries
MERGED = 1 << 17  # pairs that are sorted at a time
TASKS = 48  # enough for the threads to finish together


class Candidates(NamedTuple):
    pairs: Longs  # packed and sorted
    margin: Array  # bits by which each pair's estimate passes the threshold, up to 31
    conflicts: Array  # in the name and the personal fields, up to 3
    threshold: int
    block_bits: float  # how rare the keys that two records share must be for them to meet
    loose: bool  # loose keys were used

    def take(self, which: Array) -> Candidates:
        which = as_positions(which)
        return self._replace(pairs=self.pairs[which], margin=self.margin[which], conflicts=self.conflicts[which])

    def reaches(self, least_bounds: Sequence[int]) -> Bools:
        """Whether each pair's estimate is at least the one given for its number of conflicts."""
        enough = np.zeros(len(self.pairs), np.bool_)
        for conflicts, least in enumerate(least_bounds):
            enough |= (self.conflicts == conflicts) & (self.margin >= least - self.threshold)
        return enough


class Search:
    """Finds candidates among one set of records. `rarities` is each record's bits of surprise for each comparison."""

    def __init__(self, records: Records, rarities: Sequence[Bytes]) -> None:
        self._records = records
        self._keys = [keys for own in each(lambda field: field.keys(), records.fields) for keys in own]
        self._signatures = cache(partial(make_signatures, records.comparisons, rarities))

    def across(self, advance: Callable[[float], None]) -> Candidates:
        """Pairs across the two tables, or within the only one."""
        return self._find(self._keys, flags_across(self._records), make_reach(self._records.extent), advance)

    def from_some(self, queries: Bools) -> Candidates:
        """The pairs within the only table that have one of the records marked in `queries`."""
        flags = (QUERY * queries | REFERENCE).astype(np.uint8)
        return self._find(self._keys, flags, make_reach(self._records.extent), lambda share: None)

    def around(self, queries: Array, reference: Array) -> Longs:
        """Pairs of one of `queries` with one of `reference`. Both mark records."""
        flags, reach = (
            (QUERY * queries | REFERENCE * reference).astype(np.uint8),
            make_reach(self._records.extent, AROUND),
        )
        return self._find([keys for keys in self._keys if keys.looseness == 0], flags, reach, lambda share: None).pairs

    def _find(self, keys: Sequence[Keys], flags: Bytes, reach: Reach, advance: Callable[[float], None]) -> Candidates:
        made, signatures = both(partial(make_index, keys, flags, reach), self._signatures)
        index, loose = made
        pairs, notes = search_index(index, signatures, reach.threshold, advance)
        return make_candidates(pairs, notes, self._records.extent, loose)


def make_reach(extent: Extent, largest: int = MOST_RECORDS**2) -> Reach:
    sizes = extent.records
    return Reach(
        max(LEAST_LIMIT, LIMIT_TIMES_RECORDS[len(sizes) - 1] / max(sum(sizes), 1)),
        largest,
        int(np.log2(max(*sizes, 1))) - SLACK,
        sum(sizes),
        len(sizes) == 2 and max(sizes) >= LOPSIDED * min(sizes),
    )


def flags_across(records: Records) -> Bytes:
    """In a lopsided link, the smaller table holds the queries."""
    sizes = records.extent.records
    turned = make_reach(records.extent).lopsided and sizes[0] > sizes[1]
    flags = [REFERENCE, QUERY] if turned else [QUERY, REFERENCE] if records.linking else [QUERY | REFERENCE]
    return np.repeat(np.array(flags, np.uint8), records.sizes)


def search_index(
    index: Index, signatures: Signatures, threshold: int, advance: Callable[[float], None] = lambda share: None
) -> tuple[Longs, Bytes]:
    """The sorted pairs that the index leads to, and the note of each one's estimate."""
    sizes = index.members.sizes() * index.starting
    effort = np.cumsum(sizes * np.where(np.arange(len(sizes)) < index.first_large, 1, 4))
    cuts = distinct(np.append(np.searchsorted(effort, np.linspace(0, effort[-1:].sum(), TASKS)), len(sizes)))

    def run(some: slice) -> Longs:
        found = distinct(search_keys(index, signatures, threshold, some))
        advance(1 / (len(cuts) - 1))
        return found

    return _merged(each(run, map(slice, cuts[:-1], cuts[1:], strict=True)), len(index.flags))


def _merged(found: Sequence[Longs], records: int) -> tuple[Longs, Bytes]:
    """Each of `found` is sorted. They are merged for a range of records at a time, in the cache and side by side."""
    ranges = 1 + sum(map(len, found)) // MERGED
    edges = np.linspace(0, records, ranges + 1).astype(np.int64) << RECORD_BITS + NOTE_BITS
    cuts = [np.searchsorted(own, edges[1:-1]) for own in found]

    def merge(pieces: Sequence[Longs]) -> Longs:
        merged = np.sort(np.concatenate(pieces))
        return merged.compress(run_starts(merged >> NOTE_BITS))

    pieces = zip(*map(np.split, found, cuts, strict=True), strict=True)
    pairs = np.concatenate([np.empty(0, np.int64), *each(merge, pieces)])
    notes = pairs.astype(np.uint8) & np.uint8((1 << NOTE_BITS) - 1)
    pairs >>= NOTE_BITS
    return pairs, notes


def make_candidates(pairs: Longs, notes: Bytes, extent: Extent, loose: bool) -> Candidates:
    reach, sizes = make_reach(extent), extent.records
    block_bits = float(np.log2(max(min(sizes), 1) / reach.limit / (1 if len(sizes) == 2 else 2)))
    return Candidates(pairs, notes & MOST_MARGIN, notes >> MARGIN_BITS, reach.threshold, block_bits, loose)
