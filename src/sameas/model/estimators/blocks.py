"""Fields that depend on one another within a class, and so share one table of probabilities.

A field with no interaction is a block of its own. A *cell* is one level of each field of a block. A *code* is what was
seen of a cell, since any of the fields may be missing. Tables have the shape (classes, groups, cells).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from math import prod

import numpy as np

from sameas.errors import InputError
from sameas.runtime.arrays import Floats, Longs
from sameas.settings.checks import check_choice

MOST_CODES = 2048  # of a block: the matrix from codes to cells then takes at most 32 MB


@dataclass(frozen=True)
class Block:
    fields: tuple[str, ...]
    sizes: tuple[int, ...]
    interactions: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def covers(self) -> Floats:
        """Which cells each code may stand for, with shape (codes, cells). Code 0 has every field missing."""
        return reduce(_crossed, [np.vstack([np.ones(size), np.eye(size)]) for size in self.sizes])

    def codes(self, levels: Longs) -> Longs:
        return np.asarray(np.ravel_multi_index(tuple(levels + 1), [size + 1 for size in self.sizes]))

    def independent(self, levels: Mapping[str, Floats]) -> Floats:
        """The probability of each cell if the fields were independent."""
        return reduce(_crossed, [levels[field] for field in self.fields])

    def margin(self, table: Floats, field: str) -> Floats:
        """The probability of each level of one field."""
        return self._sum_to(table, (field,)).reshape(*table.shape[:-1], -1)

    def completed(self, tallies: Floats, table: Floats) -> Floats:
        """Tallies of codes as tallies of cells: a code that is partly missing is shared out as `table` expects."""
        covers = self.covers[1:]
        cells: Floats = table * ((tallies[..., 1:] / (table @ covers.T)) @ covers)
        return cells

    def fitted(self, table: Floats, target: Floats, *, interacting: bool) -> Floats:
        """`table` scaled to each margin of `target` in turn: one cycle of iterative proportional fitting."""
        for term in self._terms(interacting):
            scale = self._sum_to(target, term) / self._sum_to(table, term)
            table = (table.reshape(*table.shape[:-1], *self.sizes) * scale).reshape(table.shape)
        return table

    def parameters(self, *, interacting: bool) -> int:
        """How many numbers one class needs for this block."""
        effects = {
            part for term in self._terms(interacting) for n in range(len(term)) for part in combinations(term, n + 1)
        }
        return sum(prod(self.sizes[self.fields.index(field)] - 1 for field in effect) for effect in effects)

    def _terms(self, interacting: bool) -> Sequence[tuple[str, ...]]:
        return self.interactions if interacting and self.interactions else [(field,) for field in self.fields]

    def _sum_to(self, table: Floats, kept: Sequence[str]) -> Floats:
        others = tuple(axis - len(self.fields) for axis, field in enumerate(self.fields) if field not in kept)
        summed: Floats = table.reshape(*table.shape[:-1], *self.sizes).sum(others, keepdims=True)
        return summed


def _crossed(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.kron(a, b), np.float64)


def make_blocks(sizes: Mapping[str, int], interactions: Sequence[Sequence[str]] = ()) -> tuple[Block, ...]:
    """One block for each set of fields that the interactions connect.

    >>> [block.fields for block in make_blocks({"a": 2, "b": 2, "c": 3, "d": 2}, [("a", "c"), ("c", "d")])]
    [('a', 'c', 'd'), ('b',)]
    """
    together = {field: {field} for field in sizes}
    for term in interactions:
        if isinstance(term, str) or len(set(term)) < 2:
            raise InputError(
                f"An interaction is {term!r}, but must name two or more fields, as in [('street', 'town')]."
            )
        for field in term:
            check_choice("A field of an interaction", field, sizes)
        joined = set[str]().union(*(together[field] for field in term))
        together |= dict.fromkeys(joined, joined)
    blocks = []
    for fields in dict.fromkeys(tuple(field for field in sizes if field in own) for own in together.values()):
        if prod(sizes[field] + 1 for field in fields) > MOST_CODES:
            raise InputError(f"The interactions of {', '.join(fields)} have too many combinations. Join fewer fields.")
        terms = tuple(tuple(sorted(set(term))) for term in interactions if term[0] in fields)
        blocks.append(Block(fields, tuple(sizes[field] for field in fields), terms))
    return tuple(blocks)
