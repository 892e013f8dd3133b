"""Fields that are compared by their spelling. Each kind says how it is cleaned and which likenesses count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.field import (
    HABITS,
    UNREAD,
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Scale,
    Scope,
    Sketch,
    commoner_of,
    count_rows,
)
from sameas.fields.masks import joint_masks, text_masks
from sameas.fields.plan import FieldPlan
from sameas.runtime.arrays import Array, Ints, Words
from sameas.runtime.bags import Bags, fetch_bags
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.kernel import inlined, kernel, popcount, prefetch
from sameas.strings.edits import osa_distance
from sameas.strings.scratch import new_scratch
from sameas.strings.texts import Texts, longest_text, pack, text_at

# How two texts can be alike, from the closest down.
EQUAL, ONE_EDIT, TWO_EDITS, CONTAINED, RENUMBERED, SAME_PART, SIMILAR, DIFFERENT = range(8)
COMPARED_LENGTH = 200  # characters; what follows tells little more, and costs its square


@dataclass(frozen=True)
class Spelling:
    """What is particular to one kind of spelled field."""

    clean: Callable[[pl.Series], pl.Series]
    scale: Scale
    scope: Scope
    variety: float
    part: pl.Expr | None = None  # of the column "value": the part that may agree when the whole does not
    numbered: bool = False  # a changed digit makes another value, as in an address, and is not a mere typo
    part_is_key: bool = False
    fuzzy: bool = True


class _Dictionary(NamedTuple):
    """Every array has an entry for each value."""

    texts: Texts
    pairs: Words
    parts: Ints
    digits: Ints
    rows: Ints
    fuzzy: bool


class SpelledField(Field):
    spelling: ClassVar[Spelling]

    @classmethod
    def strands(cls, plan: FieldPlan, cells: Cells) -> list[Strand]:
        return list(cells.strands(plan))

    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        strands = cls.strands(plan, cells)
        bags, dictionary = cells.bag(strands, [cls.spelling.clean(strand.texts) for strand in strands])
        return Cleaned(bags, dictionary, UNREAD.to_frame(), HABITS.to_frame())

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        kind, values = self.spelling, cleaned.dictionary
        texts = pack(values.str.head(COMPARED_LENGTH))
        _, pairs = text_masks(texts)
        parts = digits = np.full(len(values), MISSING, np.int32)
        if kind.part is not None:
            parts, spelled = encode(values.to_frame("value").select(kind.part.replace("", None)).to_series())
            self._parts = spelled if kind.part_is_key else spelled.clear()
        if kind.numbered:
            digits = np.empty(len(values), np.int32)
            _hash_digits(texts, digits)
        rows, self.habits = count_rows(cleaned, cleaned.bags.items, saved)
        self.plan, self._bags, self._longest = plan, cleaned.bags, longest_text(texts)
        self._dictionary = _Dictionary(texts, pairs, parts, digits, rows, kind.fuzzy)
        sketch = Sketch(partial(joint_masks, self._bags, pairs), 0.7 if kind.fuzzy else 1.0)
        self.comparisons = (
            Comparison(
                plan.name,
                plan.kind,
                kind.scope,
                kind.scale,
                values,
                self._bags.firsts(),
                self._bags,
                kind.variety,
                sketch,
            ),
        )

    def keys(self) -> list[Keys]:
        records, values = self._bags.owners(), self._bags.items
        keys = [Keys(records, values, 0, (self.comparisons[0].dictionary, values))]
        if self.spelling.part_is_key:
            parts = self._dictionary.parts.take(values)
            keys.append(Keys(records, parts, 1, (self._parts, parts)))
        return keys

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        _compare(self._bags, self._dictionary, left, right, into.levels[0], into.values[0], new_scratch(self._longest))
        self.spelling.scale.grade(into.levels[0])


@kernel
def _hash_digits(texts: Texts, hashes: Ints) -> None:
    for i in range(len(hashes)):
        mixed = 0
        for char in text_at(texts, i):
            mixed = (mixed * 11 + char - ord("0") + 1) % (2**31 - 1) if ord("0") <= char <= ord("9") else mixed
        hashes[i] = mixed


@kernel
def _compare(
    bags: Bags, dictionary: _Dictionary, left: Ints, right: Ints, outcomes: Array, values: Ints, scratch: Words
) -> None:
    """The closest likeness between any value of one record and any of the other, and of equals the rarest."""
    rows = dictionary.rows
    for pair in range(len(left)):
        fetch_bags(bags, left, right, pair)
        for ends in (left, right):
            item = bags.starts[ends[min(pair + 8, len(left) - 1)]]
            if item < len(bags.items):
                prefetch(dictionary.pairs, np.int64(bags.items[item]))
                prefetch(dictionary.parts, np.int64(bags.items[item]))
                prefetch(dictionary.texts.starts, np.int64(bags.items[item]))
                prefetch(rows, np.int64(bags.items[item]))
                prefetch(dictionary.digits, np.int64(bags.items[item]))
            item = bags.starts[ends[min(pair + 3, len(left) - 1)]]
            if item < len(bags.items):
                prefetch(dictionary.texts.chars, dictionary.texts.starts[bags.items[item]])
        best, value = MISSING, MISSING
        for i in range(bags.starts[left[pair]], bags.starts[left[pair] + 1]):
            for j in range(bags.starts[right[pair]], bags.starts[right[pair] + 1]):
                x, y = bags.items[i], bags.items[j]
                outcome = EQUAL if x == y else _likeness(dictionary, x, y, scratch)
                commoner = x if x == y or outcome == DIFFERENT else commoner_of(x, rows[x], y, rows[y])[0]
                if best == MISSING or outcome < best or (outcome == best and rows[commoner] < rows[value]):
                    best, value = outcome, commoner
        outcomes[pair], values[pair] = best, value


@inlined
def _likeness(dictionary: _Dictionary, x: int, y: int, scratch: Words) -> int:
    if not dictionary.fuzzy:
        return DIFFERENT
    same_part = dictionary.parts[x] == dictionary.parts[y] and dictionary.parts[x] != MISSING
    x_pairs, y_pairs = popcount(dictionary.pairs[x]), popcount(dictionary.pairs[y])
    shared, fewer = popcount(dictionary.pairs[x] & dictionary.pairs[y]), min(x_pairs, y_pairs)
    if fewer - shared > 4 and 2 * shared < fewer:  # most unlike pairs end here, without a look at the texts
        return SAME_PART if same_part else DIFFERENT
    a, b = text_at(dictionary.texts, x), text_at(dictionary.texts, y)
    shorter, longer = min(len(a), len(b)), max(len(a), len(b))
    edits = osa_distance(a, b, scratch)
    close = edits <= 2 and 3 * edits <= longer
    if close and dictionary.digits[x] == dictionary.digits[y]:
        return ONE_EDIT if edits <= 1 else TWO_EDITS
    if close and edits == 1:
        return RENUMBERED
    if edits == longer - shorter and shorter >= 4 and fewer - shared <= 1 + fewer // 8:
        return CONTAINED
    if close and dictionary.digits[x] != MISSING:
        return RENUMBERED
    if same_part:
        return SAME_PART
    return SIMILAR if 5 * edits <= 2 * longer or 4 * (edits - longer + shorter) < shorter - 3 else DIFFERENT
