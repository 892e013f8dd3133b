"""Titles, descriptions, lists and model codes, in any script: sets of terms, of which rare ones count most."""

from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.field import (
    CLEANING,
    FEW_ROWS,
    UNREAD,
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Level,
    Scale,
    Signature,
    count_rows,
    valueless_comparison,
)
from sameas.fields.masks import MASK_BITS, sampled_masks
from sameas.fields.plan import FieldPlan
from sameas.fields.term_sets import TermSets
from sameas.parse.terms import WORD_MARK, split_terms
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import MISSING
from sameas.runtime.ragged import gather, gather_sets

KEY_TERMS = 5  # a record's rarest words, and its rarest runs, that are search keys beside the unique; 8 gained nothing
MOST_BITS = 40  # of rarity that the search credits to one field
SIGNATURE_OVERLAP = 0.4  # 0.25 compared a third more pairs, and gained nothing

# The least cosine of each level but the last, with its built-in m and u.
_COSINES = {
    0.995: (0.25, 1e-5),
    0.9: (0.12, 1e-5),
    0.8: (0.11, 2e-5),
    0.7: (0.10, 4e-5),
    0.6: (0.09, 8e-5),
    0.52: (0.07, 1e-4),
    0.44: (0.06, 2e-4),
    0.37: (0.05, 4e-4),
    0.3: (0.04, 8e-4),
    0.24: (0.03, 2e-3),
    0.18: (0.02, 4e-3),
    0.12: (0.02, 0.01),
    0.06: (0.015, 0.04),
}
LEVEL_COSINES = np.mean(list(pairwise([1.0, *_COSINES, 0.0])), axis=1)  # the middle of each level
_NAMES = ["same terms", *(f"{cosine:.0%} alike" for cosine in list(_COSINES)[1:])]
_TERMS = Scale(
    {
        Level(name, m, u, 0.2 + 0.6 * cosine, closer, agrees=cosine >= 0.8, conflicts=cosine < 0.15): [position]
        for position, (name, closer, (cosine, (m, u))) in enumerate(
            zip(_NAMES, [None, *_NAMES[:-1]], _COSINES.items(), strict=True)
        )
    }
    | {Level("different", 0.025, 0.94, conflicts=True): []}
)
_CODES = Scale(
    {
        Level("shared", 0.65, 0.02): [0],
        Level("some shared", 0.2, 0.03, below="shared"): [1],
        Level("none shared", 0.15, 0.95, below="some shared"): [],
    }
)


class Description(Field):
    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        """All the values of a record, in whatever columns, are one set."""
        strands = list(cells.strands(plan))
        terms, dictionary = split_terms(pl.concat([strand.texts for strand in strands]))
        firsts = np.cumsum([0, *(len(strand.texts) for strand in strands[:-1])])
        found = terms.take(np.concatenate([one.codes + first for one, first in zip(strands, firsts, strict=True)]))
        owners = cells.owners.take(np.concatenate([strand.rows for strand in strands]))
        bags = gather_sets(owners.take(found.owners()), found.items, cells.count)
        return Cleaned(bags, dictionary, UNREAD.to_frame(), CLEANING.to_frame())

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        self.plan, self._bags, terms = plan, cleaned.bags, cleaned.dictionary
        self._rows, self.cleaning = count_rows(cleaned, self._bags.items, saved)
        self.sets = sets = TermSets(self._bags, terms, self._rows, int(self._rows.max(initial=0)))
        self._is_word, self._is_term = terms.str.starts_with(WORD_MARK).to_numpy(), sets.rarities > 0
        self._codes = self._bags.fold(np.add, sets.is_code.take(self._bags.items).astype(np.int32))

        hashes = terms.hash().to_numpy()
        bit = (np.uint64(1) << hashes % np.uint64(MASK_BITS)) * self._is_term
        bits = self._bags.fold(np.add, (sets.rarities * self._is_word).take(self._bags.items)).clip(max=MOST_BITS)
        signature = Signature(partial(sampled_masks, self._bags, bit, hashes / 2.0**64), SIGNATURE_OVERLAP, bits=bits)
        every = np.arange(len(self.sets.lengths), dtype=np.int32)
        rarest = self.sets.overlaps(every, every).rarest
        self.comparisons = (
            Comparison(plan.name, "text", "person", _TERMS, terms, rarest, self._bags, 2000, signature),
            valueless_comparison(f"{plan.name}: codes", "codes", "person", _CODES, len(every)),
        )

    @staticmethod
    def effort(values: float) -> float:
        return values

    def keys(self) -> list[Keys]:
        records, terms, dictionary = self._bags.owners(), self._bags.items, self.comparisons[0].dictionary
        keys = []
        for looseness, kind in enumerate((self._is_word, self._is_term & ~self._is_word)):
            chosen = kind[terms] & (self._rows[terms] <= FEW_ROWS)  # these cost next to nothing
            rest = np.flatnonzero(kind[terms] & ~chosen)
            rest = rest[np.argsort(records[rest].astype(np.int64) << 32 | self._rows[terms[rest]], kind="stable")]
            chosen[rest[gather(records[rest], rest, len(self.sets.lengths)).places() < KEY_TERMS]] = True
            keys.append(Keys(records[chosen], terms[chosen], looseness, (dictionary, terms[chosen])))
        return keys

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        cosines, rarest, shared = self.sets.overlaps(left, right)
        known = np.minimum(self.sets.lengths[left], self.sets.lengths[right]) > 0
        into.levels[0] = np.where(known, np.searchsorted(-np.array(list(_COSINES)), -cosines), MISSING)
        into.values[0] = np.where(rarest == MISSING, self.comparisons[0].values[np.minimum(left, right)], rarest)
        fewer = np.minimum(self._codes[left], self._codes[right])
        into.levels[1] = np.select([fewer == 0, shared == fewer, shared > 0], [MISSING, 0, 1], 2)
