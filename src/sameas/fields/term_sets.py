"""The cosine of sets of terms, in which each term counts by its rarity (IDF)."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.parse.terms import WORD_MARK
from sameas.runtime.arrays import Array, Bools, Ints, Singles, for_kernel
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import kernel
from sameas.runtime.ragged import Ragged, fetch_bags

MORE_RECORDS = 20  # than were counted, so that in a tiny table a term that all records have still has some weight


class Overlaps(NamedTuple):
    """What the two sets of each pair share."""

    cosines: Singles
    rarest: Ints  # the rarest term, or MISSING
    codes: Ints  # the number of words with a digit


class TermSets:
    """`bags` and `terms` are as `split_terms` gives them. Each term is in `rows` of so many `records`."""

    def __init__(self, bags: Ragged, terms: pl.Series, rows: Array, records: int) -> None:
        self.bags = bags
        self.is_code = terms.str.contains(f"^{WORD_MARK}.*[0-9]").to_numpy(writable=True)
        self.rarities = np.log2((records + MORE_RECORDS) / rows.clip(max=records)) * (terms != "").to_numpy()
        self.squares = (self.rarities**2).astype(np.float32)
        self.lengths = np.sqrt(bags.fold(np.add, self.squares.take(bags.items).astype(np.float64)))

    def overlaps(self, left: Array, right: Array) -> Overlaps:
        found = Overlaps(np.empty(len(left), np.float32), np.empty(len(left), np.int32), np.empty(len(left), np.int32))
        _overlap(self.bags, self.squares, self.is_code, for_kernel(left, np.int32), for_kernel(right, np.int32), found)
        return found._replace(cosines=found.cosines / (self.lengths[left] * self.lengths[right]).clip(1e-9))


@kernel
def _overlap(bags: Ragged, squares: Singles, is_code: Bools, left: Ints, right: Ints, found: Overlaps) -> None:
    """Each bag is sorted, so one pass through both finds what they share."""
    for pair in range(len(left)):
        fetch_bags(bags, left, right, pair)
        i, i_end = bags.starts[left[pair]], bags.starts[left[pair] + 1]
        j, j_end = bags.starts[right[pair]], bags.starts[right[pair] + 1]
        total, most, rarest, codes = 0.0, 0.0, MISSING, 0
        while i < i_end and j < j_end:
            x, y = bags.items[i], bags.items[j]
            if x == y:
                total, codes = total + squares[x], codes + is_code[x]
                if squares[x] > most:
                    most, rarest = squares[x], x
            i, j = i + (x <= y), j + (y <= x)
        found.cosines[pair], found.rarest[pair], found.codes[pair] = total, rarest, codes
