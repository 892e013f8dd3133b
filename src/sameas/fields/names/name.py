"""The name field: its comparisons and its search keys."""

from functools import partial

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.field import (
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Level,
    Scale,
    Scope,
    Signature,
    count_rows,
    valueless_comparison,
)
from sameas.fields.name_words import NameWords
from sameas.fields.names.parts import AS_LONG, ELSEWHERE, IN_ORDER, PAIRED, SHIFTED, compare_names
from sameas.fields.names.splitting import FAMILY, GIVEN, MIDDLE, STARTS_NAME, WORD_SHIFT, split_names
from sameas.fields.plan import FieldPlan
from sameas.names import likeness as like
from sameas.names.aliases import new_shortlist
from sameas.names.alignment import PLACE, new_aligner
from sameas.runtime.arrays import Ints, ULongs
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.ragged import Ragged, gather

_RESPELLED = [like.JOINED, like.RESPELLED, like.TRANSLITERATED, like.VARIANT]
_NEIGHBOUR, _PART, _CLOSE = [like.NEIGHBOUR, like.HOMOPHONE], [like.PART, like.STEM], [like.CLOSE, like.SOUND]
_GIVEN = Scale(
    {
        Level("exact", 0.76, 5e-3, 1.0, agrees=True): [like.EQUAL],
        Level("respelled", 0.02, 2e-4, 0.8, "exact", agrees=True): _RESPELLED,
        Level("typo", 0.05, 4e-4, 0.8, "exact", agrees=True): [like.TYPO],
        Level("nickname", 0.035, 8e-4, 0.7, "exact", agrees=True): [like.NICKNAME],
        Level("another name one letter away", 0.01, 8e-4, 0.6, "exact"): _NEIGHBOUR,
        Level("short form", 0.015, 8e-4, 0.5, "exact"): _PART,
        Level("close", 0.02, 2e-3, 0.4, "typo"): _CLOSE,
        Level("used as a middle name", 0.01, 2e-3, 0.8, "exact"): [ELSEWHERE],
        Level("initial", 0.02, 2e-3, 0.0, "exact", most_bits=4): [like.INITIAL],
        Level("similar", 0.02, 0.01, 0.2, "close", conflicts=True): [like.SIMILAR],
        Level("same first letter", 0.01, 0.06, 0.0, "similar", conflicts=True): [like.FIRST_LETTER],
        Level("different", 0.03, 0.92, conflicts=True): [],
    }
)
_FAMILY = Scale(
    {
        Level("exact", 0.81, 1e-3, 1.0, agrees=True): [like.EQUAL],
        Level("respelled", 0.03, 5e-5, 0.8, "exact", agrees=True): _RESPELLED,
        Level("typo", 0.06, 1e-4, 0.7, "exact", agrees=True): [like.TYPO],
        Level("another name one letter away", 0.01, 2e-4, 0.6, "exact"): [*_NEIGHBOUR, like.NICKNAME],
        Level("one holds the other", 0.015, 3e-4, 0.4, "exact"): _PART,
        Level("close", 0.025, 1e-3, 0.3, "typo"): _CLOSE,
        Level("similar", 0.015, 6e-3, 0.1, "close", conflicts=True): [like.SIMILAR, like.INITIAL],
        Level("different", 0.035, 0.99, conflicts=True): [],
    }
)
_MIDDLE = Scale(
    {
        Level("exact", 0.6, 0.01, 1.0, agrees=True): [like.EQUAL],
        Level("close", 0.08, 3e-3, 0.6, "exact"): [*PAIRED - {like.EQUAL, like.INITIAL}],
        Level("initial", 0.22, 0.03, most_bits=4): [like.INITIAL],
        Level("some agree and some conflict", 0.03, 3e-3, 0.8, "exact"): [like.SIMILAR],
        Level("different", 0.07, 0.95): [],
    }
)
# The chance of meeting a word in another place is already in its frequency, so u is 1 and order can only cost.
_ORDER = Scale(
    {Level("same", 0.93, 1.0): [IN_ORDER], Level("shifted", 0.02, 1.0): [SHIFTED], Level("reversed", 0.05, 1.0): []}
)
_LENGTH = Scale({Level("same", 0.7, 0.6): [AS_LONG], Level("a part omitted", 0.3, 0.4): []})
_ANY_PLACE = " in any place"


class Name(Field):
    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        return split_names(plan, cells)

    @staticmethod
    def decode(items: Ints) -> tuple[Ints, Ints]:
        return items >> WORD_SHIFT, items & (1 << WORD_SHIFT) - 1

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        self.plan, self._names, self._dictionary = plan, cleaned.bags, cleaned.dictionary
        words = self._names.items >> WORD_SHIFT
        rows, self.cleaning = count_rows(cleaned, words, saved)
        self._words = NameWords(self._dictionary, rows)
        self._longest, pairs = int(self._names.sizes().max(initial=0)), self._words.signatures
        count, prefix = len(self._names.starts) - 1, "" if plan.name == "name" else f"{plan.name}: "
        # A word has two frequencies: in the place in question and, under its code plus the number of words, in any.
        doubled, twice = pl.concat([self._dictionary, self._dictionary + _ANY_PLACE]), 2 * self._names.starts

        def placed(place: int, name: str, scope: Scope, scale: Scale, variety: float) -> Comparison:
            here = self._names.items & PLACE == place
            firsts = gather(self._names.owners().compress(here), words.compress(here), count).firsts()
            if place == MIDDLE:
                dictionary, held = self._dictionary, Ragged(self._names.starts, words)
            else:
                both = np.stack([np.where(here, words, MISSING), words + np.int32(len(self._dictionary))], axis=1)
                dictionary, held = doubled, Ragged(twice, both.ravel())
            signature = Signature(partial(_masks_in_place, self._names, pairs, place), 0.5, movable=True)
            return Comparison(
                prefix + name, name.replace(" ", "_"), scope, scale, dictionary, firsts, held, variety, signature
            )

        def form(name: str, scope: Scope, scale: Scale) -> Comparison:
            return valueless_comparison(prefix + name, name.replace(" ", "_"), scope, scale, count)

        own: Scope = "person" if plan.name == "name" else "household"  # brothers and sisters have one mother
        self.comparisons = (
            placed(GIVEN, "given name", own, _GIVEN, 150),
            placed(MIDDLE, "middle name", "household", _MIDDLE, 150),
            placed(FAMILY, "family name", "household", _FAMILY, 2000),
            form("name order", "household", _ORDER),
            form("name length", own, _LENGTH),
        )

    def keys(self) -> list[Keys]:
        """Every word, wherever it stands; and the ends of given and family names, which a typo leaves one of."""
        spelled, owners, every = self._words.spelled, self._names.owners(), self._names.items >> WORD_SHIFT
        ends = self._names.items & PLACE != MIDDLE
        records, words = owners.compress(ends), every.compress(ends)
        parts = spelled.str.head(3), spelled.str.tail(3), spelled.str.head(1)
        return [
            Keys(owners, self._words.spellings.take(every), 0, (spelled, every)),
            *(Keys(records, encode(part)[0].take(words), tier, (part, words)) for tier, part in enumerate(parts, 1)),
        ]

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        words, trial = self._words, np.empty((2, 5), np.int32)
        aliases = new_shortlist(words.signatures, self._longest, STARTS_NAME, WORD_SHIFT, headed=False)
        work = new_aligner(words.recent, PAIRED, WORD_SHIFT)
        compare_names(self._names, words.lexicon, left, right, into.levels, into.values, trial, aliases, work)
        for comparison, outcomes in zip(self.comparisons, into.levels, strict=True):
            comparison.scale.grade(outcomes)


def _masks_in_place(names: Ragged, of_word: ULongs, place: int, which: slice) -> ULongs:
    some = names.part(which)
    return some.fold(np.bitwise_or, of_word.take(some.items >> WORD_SHIFT) * (some.items & PLACE == place))
