"""The pairs worth comparing in full."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Keys
from sameas.fields.records import Records
from sameas.runtime.arrays import Array, Bools, Bytes, Longs
from sameas.runtime.bags import distinct, run_starts
from sameas.runtime.pairs import MOST_RECORDS
from sameas.runtime.threads import each
from sameas.search.blocks import MOST_PROMISE, NOTE_BITS, PROMISE_BITS, search_keys
from sameas.search.bound import make_sketches
from sameas.search.index import SEEKS, SOUGHT, make_index

# A group is compared in full if it yields at most this many pairs a member. Small inputs can afford more.
LEAST_LIMIT, LIMIT_TIMES_RECORDS = 6.0, 1.5e6
SLACK = 6  # bits by which a pair's bound may fall short of even odds, were every record to have a partner
AROUND = 2000  # the largest group in which to look for the duplicates of a linked record
TASKS = 48  # enough for the threads to finish together


class Candidates(NamedTuple):
    pairs: Longs  # packed and sorted
    promise: Array  # bits by which each pair's bound passes the threshold, up to 31
    conflicts: Array  # in the name and the personal fields, up to 3
    threshold: int
    block_bits: float  # how rare the keys that two records share must be for them to meet
    loose: bool  # loose keys were used

    def reaches(self, least_bounds: Sequence[int]) -> Bools:
        """Whether each pair's bound is at least the one given for its number of conflicts."""
        enough: Bools = self.promise >= (np.array(least_bounds) - self.threshold)[self.conflicts]
        return enough


class Search:
    """Finds candidates among one set of records. `rarities` is each record's bits of surprise for each comparison."""

    def __init__(self, records: Records, rarities: Sequence[Bytes]) -> None:
        self._records = records
        self._keys = [keys for own in each(lambda field: field.keys(), records.fields) for keys in own]
        self._sketches = make_sketches(records.comparisons, rarities)

    def across(self, advance: Callable[[float], None]) -> Candidates:
        """Pairs across the two tables, or within the only one."""
        flags = np.repeat([SEEKS, SOUGHT] if self._records.linking else [SEEKS | SOUGHT], self._records.sizes)
        return self._find(self._keys, flags.astype(np.uint8), MOST_RECORDS, advance)

    def around(self, seekers: Array, sought: Array) -> Longs:
        """Pairs of one of `seekers` with one of `sought`. Both mark records."""
        flags = (SEEKS * seekers | SOUGHT * sought).astype(np.uint8)
        return self._find([keys for keys in self._keys if keys.looseness == 0], flags, AROUND, lambda share: None).pairs

    def _find(self, keys: Sequence[Keys], flags: Bytes, largest: int, advance: Callable[[float], None]) -> Candidates:
        index = make_index(keys, flags, largest, max(LEAST_LIMIT, LIMIT_TIMES_RECORDS / max(len(flags), 1)))
        threshold = int(np.log2(max(*self._records.sizes, 1))) - SLACK
        sizes = index.members.sizes()
        effort = np.cumsum(sizes * np.where(np.arange(len(sizes)) < index.first_large, 1, 4))
        cuts = distinct(np.append(np.searchsorted(effort, np.linspace(0, effort[-1:].sum(), TASKS)), len(sizes)))

        def run(some: slice) -> Longs:
            found = distinct(search_keys(index, self._sketches, threshold, some))
            advance(1 / (len(cuts) - 1))
            return found

        found = np.sort(np.concatenate([np.empty(0, np.int64), *each(run, map(slice, cuts[:-1], cuts[1:]))]))
        found = found[run_starts(found >> NOTE_BITS)]
        block_bits = float(
            np.log2(max(min(self._records.sizes), 1) / index.limit / (1 if self._records.linking else 2))
        )
        low = found.astype(np.uint8)
        return Candidates(
            found >> NOTE_BITS, low & MOST_PROMISE, low >> PROMISE_BITS & 3, threshold, block_bits, index.loose
        )
