"""What an estimator returns: the classes of pairs, and how each agrees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import cast

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.files.tables import Source
from sameas.model.classes import MATCH
from sameas.model.estimators.blocks import Block, make_blocks
from sameas.model.estimators.given import Given, check_shares, read_levels
from sameas.model.estimators.patterns import Patterns, read_patterns
from sameas.model.weights import Evidence, class_weights
from sameas.runtime.arrays import Bytes, Floats, Longs
from sameas.settings.checks import check_choice

TWO_CLASSES = ("match", "non-match")
MOST_PATTERNS = 1 << 20
_SCORES = ("m", "u", "weight", "probability")


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """A fitted Fellegi-Sunter model. Probabilities are listed by level, from 0 (disagreement) up to the closest.

    >>> model = Estimate.given(m={"name": [0.1, 0.9]}, u={"name": [0.9, 0.1]}, share=0.25)
    >>> model.score(pl.DataFrame({"name": [1, None]}))["probability"].round(3).to_list()
    [0.75, 0.25]
    """

    classes: tuple[str, ...]
    blocks: tuple[Block, ...]
    tables: tuple[Floats, ...]  # for each block, (classes, groups, cells)
    sizes: Floats  # (classes, groups): the share of all pairs in each
    by: str | None = None
    groups: tuple[str, ...] = ("",)
    iterations: int = 0
    converged: bool = True
    log_likelihood: float | None = None
    """Natural logarithm; from EM only."""
    parameters: int | None = None
    """How many were free; from EM only."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def given(cls, *, m: Given, u: Given, share: float) -> Estimate:
        """Two classes with independent fields. A single number is the probability that a two-level field agrees."""
        levels = [read_levels("m", m), read_levels("u", u)]
        sizes, others = ({field: len(values) for field, values in own.items()} for own in levels)
        if not sizes or sizes != others:
            raise InputError("m and u must have the same fields, with the same number of levels. Complete them.")
        check_shares("share", [share])
        blocks, tables = make_blocks(sizes), tuple(np.array([[own[field]] for own in levels]) for field in sizes)
        return cls(TWO_CLASSES, blocks, tables, np.array([[share], [1 - share]]))

    @property
    def m(self) -> dict[str, Floats]:
        """For each field, the probability of each level among matches."""
        return self._mixed([MATCH])

    @property
    def u(self) -> dict[str, Floats]:
        """The same among non-matches: all the other classes, pooled by their sizes."""
        return self._mixed(range(MATCH + 1, len(self.classes)))

    @property
    def shares(self) -> dict[str, float]:
        """The share of the pairs in each class."""
        return dict(zip(self.classes, self.sizes.sum(1).tolist(), strict=True))

    @property
    def share(self) -> float:
        """The share of the pairs that match."""
        return float(self.sizes[MATCH].sum())

    def levels(self, name: str) -> dict[str, Floats]:
        """For each field, the probability of each level in one of the `classes`."""
        check_choice("The class", name, self.classes)
        return self._mixed([self.classes.index(name)])

    def group(self, name: object) -> Estimate:
        """The model of one of the `groups`."""
        check_choice("The group", str(name), self.groups)
        own = [self.groups.index(str(name))]
        tables, sizes = tuple(table[:, own] for table in self.tables), self.sizes[:, own] / self.sizes[:, own].sum()
        return Estimate(self.classes, self.blocks, tables, sizes, converged=self.converged, warnings=self.warnings)

    def pooled(self) -> Estimate:
        """Two classes with this m and u and independent fields, so that a pair's weight is a sum over its fields."""
        pooled = Estimate.given(m=self.m, u=self.u, share=self.share)
        return replace(pooled, converged=self.converged, warnings=self.warnings)

    def score(self, patterns: Source) -> pl.DataFrame:
        """The patterns with their `m`, `u`, `weight` in bits and `probability`. Labels play no part."""
        read = read_patterns(patterns, by=self.by, fields=list(self._level_counts()))
        if taken := set(_SCORES) & set(read.table.columns):
            raise InputError(f"A field is named {min(taken)!r}, as is a column of the scores. Rename it.")
        evidence, groups = self.encode(read)
        bits, shares = self.joint_bits(evidence, groups), self.sizes[:, groups] / self.sizes.sum(0)[groups]
        others = np.logaddexp2.reduce(bits[MATCH + 1 :])
        m, u = bits[MATCH] - np.log2(shares[MATCH]), others - np.log2(shares[MATCH + 1 :].sum(0))
        chance = np.exp2(bits[MATCH] - np.logaddexp2(bits[MATCH], others))
        return read.table.with_columns(m=np.exp2(m), u=np.exp2(u), weight=m - u, probability=chance)

    def all_patterns(self) -> pl.DataFrame:
        """Every pattern with no missing value, scored. The columns `m` and `u` each sum to 1."""
        sizes = self._level_counts()
        if self.by is not None:
            raise InputError("Each group has its own patterns. Choose one with .group(name), or use .pooled().")
        if prod(sizes.values()) > MOST_PATTERNS:
            raise InputError(f"The fields have more than {MOST_PATTERNS:,} patterns. Score those that occur instead.")
        levels = np.indices(list(sizes.values())).reshape(len(sizes), -1)
        return self.score(pl.DataFrame(dict(zip(sizes, levels, strict=True)))).select(*sizes, *_SCORES)

    def table(self) -> pl.DataFrame:
        """A row for each `field` and `level`, with its `m`, `u` and `weight` in bits."""
        m, u = self.m, self.u
        rows = [(field, level, m[field][level], u[field][level]) for field in m for level in range(len(m[field]))]
        table = pl.DataFrame(rows, ["field", "level", "m", "u"], orient="row")
        return table.with_columns(weight=(pl.col("m") / pl.col("u")).log(2))

    def __repr__(self) -> str:
        m, u = self.m, self.u
        lines = [", ".join(f"{name} {share:.4g}" for name, share in self.shares.items())]
        lines += [f"{field}: m {m[field].round(3).tolist()}, u {u[field].round(3).tolist()}" for field in m]
        return "\n".join([*lines, *self.warnings])

    @property
    def width(self) -> int:
        """The room for one group's codes among the cells of the evidence."""
        return max(len(block.covers) for block in self.blocks)

    def encode(self, patterns: Patterns) -> tuple[Evidence, Longs]:
        """The patterns as EM reads them, with a row for each block, and the group of each."""
        for field, size in patterns.sizes().items():
            if size > self._level_counts()[field]:
                raise InputError(f"The field {field!r} has a level {size - 1}, which the model lacks. Fit it again.")
        groups = np.zeros(patterns.table.height, np.int64)
        if self.by is not None:
            names = patterns.table[self.by]
            if len(unknown := names.filter(~names.is_in(self.groups))):
                raise InputError(f"The model has no group {unknown[0]!r}. Fit it again, or score with .pooled().")
            groups += names.cast(pl.Enum(self.groups)).to_physical().to_numpy()
        codes = np.array([block.codes(patterns.levels(block.fields)) for block in self.blocks])
        cells = (groups * self.width + codes).astype(np.int32)  # wider than the default model's: groups may be many
        return Evidence(cast(Bytes, cells), np.zeros(cells.shape, np.float32)), groups

    def joint_bits(self, evidence: Evidence, groups: Longs) -> Floats:
        """log2 of the probability of each class and pattern together, within the pattern's group."""
        table = np.zeros((len(self.classes), len(self.blocks), len(self.groups), self.width))
        for row, (block, own) in enumerate(zip(self.blocks, self.tables, strict=True)):
            table[:, row, :, : len(block.covers)] = np.log2(own @ block.covers.T)
        weights = class_weights(evidence, table.reshape(*table.shape[:2], -1), np.ones(table.shape[:2], np.bool_))
        return np.add(weights, np.log2(self.sizes / self.sizes.sum(0))[:, groups], dtype=np.float64)

    def _level_counts(self) -> dict[str, int]:
        return {field: size for block in self.blocks for field, size in zip(block.fields, block.sizes, strict=True)}

    def _mixed(self, classes: Sequence[int]) -> dict[str, Floats]:
        sizes = self.sizes[list(classes)]
        return {
            field: block.margin(np.tensordot(sizes / sizes.sum(), table[list(classes)]), field)
            for block, table in zip(self.blocks, self.tables, strict=True)
            for field in block.fields
        }
