"""The pairs that rules let through: counted from the sizes of the blocks, and visited a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sameas.errors import InputError
from sameas.fields.records import Records
from sameas.methods.explicit.levels import ComparisonLevels, key_texts
from sameas.methods.explicit.subjects import Values, cross
from sameas.runtime.arrays import Bools, Floats, Ints, Longs
from sameas.runtime.codes import encode, number, scramble
from sameas.runtime.ragged import Ragged, gather, gather_sets, starts_of
from sameas.runtime.threads import in_batches
from sameas.settings.conditions import KEYS, Rule, rule_name

BATCH = 1 << 16  # pairs that are visited at a time. It bounds the memory of each thread
OVERLAP_SAMPLE = 200_000  # pairs of a rule that show what it adds to the rules before it, to within about 0.2% of it


class _Grid:
    """The pairs that share a key, numbered so that any of them can be had without the others.

    Pairs join one of `firsts` to one of `seconds`. With no `seconds` they lie within `firsts`, and include each record
    with itself, which stands for its identical rows.
    """

    def __init__(self, keys: Ragged, firsts: Bools, seconds: Bools | None) -> None:
        owners, count = keys.owners(), int(keys.items.max(initial=0)) + 1

        def by_key(marked: Bools) -> Ragged:
            return gather(keys.items[marked[owners]], owners[marked[owners]], count)

        ours = by_key(firsts)
        theirs = ours if seconds is None else by_key(seconds)
        self._keys, self._several = keys, keys.sizes() > 1
        self._left, self._key, self._right = ours.items, ours.owners(), theirs.items
        self._begins = np.arange(len(self._left)) if seconds is None else theirs.starts[self._key]
        self._before = starts_of(theirs.starts[self._key + 1] - self._begins)
        self.size = int(self._before[-1])

    def at(self, positions: Longs) -> tuple[Ints, Ints]:
        """A pair that shares several keys is given only under the lowest of them."""
        entry = np.searchsorted(self._before, positions, "right") - 1
        left, right = self._left[entry], self._right[self._begins[entry] + positions - self._before[entry]]
        doubtful = np.flatnonzero(self._several[left] & self._several[right])
        if len(doubtful) == 0:
            return left, right
        pair, a, b = cross(self._keys, left[doubtful], right[doubtful])
        repeated = doubtful[pair[(a == b) & (a < self._key[entry[doubtful]][pair])]]
        return np.delete(left, repeated), np.delete(right, repeated)


class _Blocks:
    """One rule. Its keys make the blocks, and its other conditions are tried on the pairs within them."""

    def __init__(self, rule: Rule, values: Mapping[str, Values], records: Records) -> None:
        self.rule, self._values, self._records = rule, values, records
        self.level_sets = [ComparisonLevels(values[str(condition.on)], [condition]) for condition in rule]
        self.filters = [level_set for level_set, one in zip(self.level_sets, rule, strict=True) if one.by not in KEYS]

    @cached_property
    def keys(self) -> Ragged:
        """Each record's keys: one for every combination of its values."""
        count = len(self._records)
        owners, keys = np.arange(count, dtype=np.int32), np.zeros(count, np.int32)
        for condition in (one for one in self.rule if one.by in KEYS):
            values = self._values[str(condition.on)]
            codes = encode(key_texts(values, condition))[0]
            own = gather_sets(values.bags.owners(), codes[values.bags.items], count).take(owners)
            owners, keys = owners[own.owners()], number(keys[own.owners()].astype(np.int64) << 32 | own.items)[0]
        return gather(owners, keys, count)

    @cached_property
    def grid(self) -> _Grid:
        on_left = np.arange(len(self._records)) < self._records.sizes[0]
        return _Grid(self.keys, on_left, ~on_left if self._records.linking else None)

    @cached_property
    def sizes(self) -> Floats:
        """The pairs of rows in each block."""
        records, owners, count = self._records, self.keys.owners(), int(self.keys.items.max(initial=0)) + 1
        rows = np.bincount(self.keys.items, records.copies[owners], count)
        left = np.bincount(self.keys.items, records.copies[owners] * (owners < records.sizes[0]), count)
        sizes: Floats = left * (rows - left) if records.linking else rows * (rows - 1) / 2
        return sizes

    def holds(self, left: Ints, right: Ints) -> Bools:
        return _meet_all(self.level_sets, left, right)

    def largest_key(self) -> str:
        """The key of the largest block, in words."""
        members = self.keys.owners()[self.keys.items == self.sizes.argmax()]
        parts = []
        for condition in (one for one in self.rule if one.by in KEYS):
            values = self._values[str(condition.on)]
            texts = key_texts(values, condition).gather(values.bags.take(members).items)
            parts.append(f"{condition} = {texts.drop_nulls().mode().min()!r}")
        return " and ".join(parts)


def _meet_all(level_sets: Sequence[ComparisonLevels], left: Ints, right: Ints) -> Bools:
    met = np.ones(len(left), np.bool_)
    for level_set in level_sets:
        met[met] = level_set.assign(left[met], right[met])[0] == 0
    return met


class RuleSet:
    """The pairs that pass any of some rules, each once. A rule with no condition passes every pair."""

    def __init__(self, setting: str, rules: Sequence[Rule], values: Mapping[str, Values], records: Records) -> None:
        self._setting, self._records = setting, records
        self._blocks = [_Blocks(rule, values, records) for rule in rules]

    def holds(self, left: Ints, right: Ints, before: int | None = None) -> Bools:
        """Which pairs pass a rule, or one `before` that position."""
        passed = np.zeros(len(left), np.bool_)
        for blocks in self._blocks[:before]:
            passed[~passed] = blocks.holds(left[~passed], right[~passed])
        return passed

    def conditions(self) -> dict[str, ComparisonLevels]:
        """Each condition of each rule, by name."""
        return {
            f"rule {number}: {condition}": level_set
            for number, blocks in enumerate(self._blocks, 1)
            for condition, level_set in zip(blocks.rule, blocks.level_sets, strict=True)
        }

    def check_size(self, most: int) -> None:
        """Raise InputError, naming the key, if a rule has more pairs than this."""
        for blocks in self._blocks:
            if (pairs := int(blocks.sizes.sum())) <= most:
                continue
            excess = f"{pairs:,} pairs, and most_pairs is {most:,}"
            if not blocks.rule:
                raise InputError(f"with no blocking rule there are {excess}. Add a rule, or raise most_pairs.")
            raise InputError(
                f"the rule {rule_name(blocks.rule)} of {self._setting} gives {excess}. Its largest block, "
                f"{blocks.largest_key()}, has {int(blocks.sizes.max()):,}. Add a key to the rule, or raise most_pairs."
            )

    @cached_property
    def counts(self) -> dict[str, Any]:
        """The pairs of rows that share each rule's keys, and those that it adds to the rules before it."""
        rules: list[dict[str, Any]] = []
        for position, blocks in enumerate(self._blocks):
            size, pairs = blocks.grid.size, int(blocks.sizes.sum())
            plain = position == 0 and not blocks.filters and blocks.keys.sizes().max(initial=0) <= 1
            new, whole = float(pairs), size <= OVERLAP_SAMPLE
            if not plain:
                drawn = np.arange(size) if whole else np.sort(scramble(np.arange(OVERLAP_SAMPLE)) % np.uint64(size))
                found = self._new(position, blocks.grid, drawn.astype(np.int64))
                new = min(self._records.row_pairs(*found).sum() * size / max(len(drawn), 1), pairs)
            rules.append(
                {
                    "rule": rule_name(blocks.rule) or "every pair",
                    "pairs": pairs,
                    "largest_block": int(blocks.sizes.max()),
                    "new_pairs": round(new),
                    "estimated": not (plain or whole),
                }
            )
        total = sum(rule["new_pairs"] for rule in rules)
        return {"rules": rules, "pairs": total, "reduction_ratio": 1 - total / max(self._records.all_row_pairs, 1)}

    def visit[Outcome](self, work: Callable[[Ints, Ints], Outcome]) -> list[Outcome]:
        """`work` on every batch of the pairs that the job asks about, from several threads."""
        return [one for at, blocks in enumerate(self._blocks) for one in self._visit(at, blocks.grid, work)]

    def visit_between[Outcome](
        self, firsts: Bools, seconds: Bools, most: int, work: Callable[[Ints, Ints], Outcome]
    ) -> list[Outcome]:
        """The same for the pairs between two marked sets of records, which may overlap."""
        grids = [_Grid(blocks.keys, firsts, seconds) for blocks in self._blocks]
        for grid, blocks in zip(grids, self._blocks, strict=True):
            if grid.size > most:
                raise InputError(
                    f"looking for duplicates within a table, the rule {rule_name(blocks.rule)} gives {grid.size:,} "
                    f"pairs, and most_pairs is {most:,}. Raise it, or state pairwise or the cardinality."
                )
        return [one for at, grid in enumerate(grids) for one in self._visit(at, grid, work)]

    def _visit[Outcome](self, position: int, grid: _Grid, work: Callable[[Ints, Ints], Outcome]) -> list[Outcome]:
        return in_batches(lambda b: work(*self._new(position, grid, np.arange(b.start, b.stop))), grid.size, BATCH)

    def _new(self, position: int, grid: _Grid, places: Longs) -> tuple[Ints, Ints]:
        left, right = grid.at(places)
        keep = _meet_all(self._blocks[position].filters, left, right) & ~self.holds(left, right, position)
        keep &= (left != right) | (self._records.copies[left] > 1)
        return left[keep], right[keep]
