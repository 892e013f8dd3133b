"""Fields that are compared by their spelling. Each kind says how it is cleaned and which likenesses count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.field import (
    CLEANING,
    UNREAD,
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Scale,
    Scope,
    Signature,
    commoner_of,
    count_rows,
)
from sameas.fields.masks import joint_masks, text_masks
from sameas.fields.plan import FieldPlan
from sameas.runtime.arrays import Array, Ints, ULongs
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.kernel import inlined, kernel, popcount, prefetch
from sameas.runtime.ragged import Ragged, fetch_bags
from sameas.strings.edits import osa_distance
from sameas.strings.scratch import new_scratch
from sameas.strings.texts import Texts, longest_text, pack, text_at

# How two texts can be alike, from the closest down.
EQUAL, ONE_EDIT, TWO_EDITS, CONTAINED, RENUMBERED, SAME_PART, SIMILAR, DIFFERENT, UNLIKE = range(9)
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
    # A bit for each scheme whose check digit a value has. Two values of one scheme are no typos of each other.
    schemes: Callable[[pl.Series], Ints] | None = None


_ENTRY = np.dtype(
    [("pairs", "u8"), ("start", "i8"), ("length", "i4"), ("part", "i4"), ("digits", "i4"), ("rows", "i4")], align=True
)


class _Dictionary(NamedTuple):
    """On a large table the kernel mostly waits for memory, so what it knows of a value lies together."""

    entries: Array  # an _ENTRY for each value
    chars: Array  # bytes, unless some character needs more
    fuzzy: bool
    checked: bool  # `part` holds the bits of `Spelling.schemes`


class SpelledField(Field):
    spelling: ClassVar[Spelling]

    @classmethod
    def strands(cls, plan: FieldPlan, cells: Cells) -> list[Strand]:
        return list(cells.strands(plan))

    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        strands = cls.strands(plan, cells)
        bags, dictionary = cells.bag(strands, [cls.spelling.clean(strand.texts) for strand in strands])
        return Cleaned(bags, dictionary, UNREAD.to_frame(), CLEANING.to_frame())

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        kind, values = self.spelling, cleaned.dictionary
        texts = pack(values.str.head(COMPARED_LENGTH))
        _, pairs = text_masks(texts)
        entries = np.empty(len(values), _ENTRY)
        entries["pairs"], entries["start"], entries["length"] = pairs, texts.starts[:-1], np.diff(texts.starts)
        entries["part"] = entries["digits"] = MISSING
        if kind.part is not None:
            entries["part"], spelled = encode(values.to_frame("value").select(kind.part.replace("", None)).to_series())
            self._parts = spelled if kind.part_is_key else spelled.clear()
        if kind.schemes:
            entries["part"] = kind.schemes(values)
        if kind.numbered:
            _hash_digits(texts, entries)
        entries["rows"], self.cleaning = count_rows(cleaned, cleaned.bags.items, saved)
        self.plan, self._bags, self._longest = plan, cleaned.bags, longest_text(texts)
        chars = texts.chars.astype(np.uint8) if texts.chars.max(initial=0) < 256 else texts.chars
        self._dictionary = _Dictionary(entries, chars, kind.fuzzy, kind.schemes is not None)
        signature = Signature(partial(joint_masks, self._bags, pairs), 0.7 if kind.fuzzy else 1.0)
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
                signature,
                next((one.exclusive for side in plan.columns for one in side if one.exclusive is not None), None),
            ),
        )

    def keys(self) -> list[Keys]:
        records, values = self._bags.owners(), self._bags.items
        keys = [Keys(records, values, 0, (self.comparisons[0].dictionary, values))]
        if self.spelling.part_is_key:
            parts = self._dictionary.entries["part"][values]
            keys.append(Keys(records, parts, 1, (self._parts, parts)))
        return keys

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        _compare(self._bags, self._dictionary, left, right, into.levels[0], into.values[0], new_scratch(self._longest))
        self.spelling.scale.grade(into.levels[0])


@kernel
def _hash_digits(texts: Texts, entries: Array) -> None:
    for i in range(len(entries)):
        mixed = 0
        for char in text_at(texts, i):
            mixed = (mixed * 11 + char - ord("0") + 1) % (2**31 - 1) if ord("0") <= char <= ord("9") else mixed
        entries[i]["digits"] = mixed


@kernel
def _compare(
    bags: Ragged, dictionary: _Dictionary, left: Ints, right: Ints, outcomes: Array, values: Ints, scratch: ULongs
) -> None:
    """The closest likeness between any value of one record and any of the other, and of equals the rarest."""
    entries = dictionary.entries
    for pair in range(len(left)):
        fetch_bags(bags, left, right, pair)
        for ends in (left, right):
            item = bags.starts[ends[min(pair + 8, len(left) - 1)]]
            if item < len(bags.items):
                prefetch(entries, np.int64(bags.items[item]))
            item = bags.starts[ends[min(pair + 3, len(left) - 1)]]
            if item < len(bags.items):
                prefetch(dictionary.chars, entries[bags.items[item]]["start"])
        best, value, fewest = MISSING, MISSING, 0
        for i in range(bags.starts[left[pair]], bags.starts[left[pair] + 1]):
            for j in range(bags.starts[right[pair]], bags.starts[right[pair] + 1]):
                x, y = bags.items[i], bags.items[j]
                outcome = EQUAL if x == y else _likeness(dictionary, entries[x], entries[y], scratch)
                commoner, rows = commoner_of(x, entries[x]["rows"], y, entries[y]["rows"])
                if outcome >= DIFFERENT:
                    commoner, rows = x, entries[x]["rows"]
                if best == MISSING or outcome < best or (outcome == best and rows < fewest):
                    best, value, fewest = outcome, commoner, rows
        outcomes[pair], values[pair] = best, value


@inlined
def _likeness(dictionary: _Dictionary, x: Array, y: Array, scratch: ULongs) -> int:
    if not dictionary.fuzzy or (dictionary.checked and x["part"] & y["part"]):
        return DIFFERENT
    outcome = _spelled_likeness(dictionary, x, y, scratch)
    # Leading zeros aside, the numbers of one scheme are of one length.
    other_format = dictionary.checked and outcome >= SIMILAR and abs(x["length"] - y["length"]) > 1
    return UNLIKE if other_format else outcome


@inlined
def _spelled_likeness(dictionary: _Dictionary, x: Array, y: Array, scratch: ULongs) -> int:
    same_part = x["part"] == y["part"] and x["part"] != MISSING and not dictionary.checked
    x_pairs, y_pairs = popcount(x["pairs"]), popcount(y["pairs"])
    shared, fewer = popcount(x["pairs"] & y["pairs"]), min(x_pairs, y_pairs)
    if fewer - shared > 4 and 2 * shared < fewer:  # most unlike pairs end here, without a look at the texts
        return SAME_PART if same_part else DIFFERENT
    a = dictionary.chars[x["start"] : x["start"] + x["length"]]
    b = dictionary.chars[y["start"] : y["start"] + y["length"]]
    shorter, longer = min(len(a), len(b)), max(len(a), len(b))
    edits = osa_distance(a, b, scratch)
    close = edits <= 2 and 3 * edits <= longer
    if close and x["digits"] == y["digits"]:
        return ONE_EDIT if edits <= 1 else TWO_EDITS
    if close and edits == 1:
        return RENUMBERED
    if edits == longer - shorter and shorter >= 4 and fewer - shared <= 1 + fewer // 8:
        return CONTAINED
    if close and x["digits"] != MISSING:
        return RENUMBERED
    if same_part:
        return SAME_PART
    return SIMILAR if 5 * edits <= 2 * longer or 4 * (edits - longer + shorter) < shorter - 3 else DIFFERENT
