"""Latent classes over pattern counts, as a mixture for the one EM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from sameas.model.classes import MATCH
from sameas.model.constraints import CONTEXT_PAIRS, PRIOR_PAIRS, shrunk
from sameas.model.em import iterate
from sameas.model.estimators.estimate import Estimate
from sameas.model.estimators.patterns import Patterns
from sameas.model.weights import Evidence
from sameas.runtime.arrays import Bools, Floats, Longs

EVEN_PAIRS = 0.5  # pairs spread evenly over each table, and added to each class, so that nothing is impossible
TOLERANCE = 1e-6  # settled when no probability moves by more; weights are single precision, so little finer is real
SHARE_TOLERANCE = 1e-5  # and no class's size by more than this share of itself, since matches may be very rare
_LEAST_BITS = -900.0  # keeps odds above zero, so that a labelled pair always has a class to go to


@dataclass(frozen=True)
class Freedom:
    """What EM may change."""

    tables: Bools  # (classes, blocks)
    interacting: Sequence[bool]  # for each class, whether its fields interact
    shares: bool


def fit_patterns(start: Estimate, patterns: Patterns, freedom: Freedom, iterations: int) -> Estimate:
    """Run EM from `start`, and note anything that makes the outcome doubtful."""
    evidence, groups = start.encode(patterns)
    mixture, counts = _LatentClasses(start, groups, freedom), patterns.counts()
    rounds, settled = iterate(mixture, evidence, counts, iterations)
    bits = mixture.estimate.joint_bits(evidence, groups)
    others = np.logaddexp2.reduce(bits[MATCH + 1 :])
    total = (
        counts.unlabelled @ np.logaddexp2(bits[MATCH], others)
        + counts.matches @ bits[MATCH]
        + counts.non_matches @ others
    )
    estimate = replace(
        mixture.estimate,
        iterations=rounds,
        converged=settled,
        log_likelihood=float(total * np.log(2)),
        parameters=_count_parameters(start, freedom, len(start.groups)),
    )
    return replace(estimate, warnings=tuple(_doubts(estimate, patterns, freedom)))


class _LatentClasses:
    """Each group has its own shares and its own m, drawn towards the m of all. The other classes are common to all."""

    strangers, heaviest = 0.0, np.inf

    def __init__(self, start: Estimate, groups: Longs, freedom: Freedom) -> None:
        self.estimate, self._groups, self._freedom = start, groups, freedom
        self.sources = np.repeat(np.arange(len(start.classes), dtype=np.int32)[:, None], len(start.blocks), axis=1)
        self.cells = len(start.groups) * start.width

    def odds(self, evidence: Evidence) -> Floats:
        bits = self.estimate.joint_bits(evidence, self._groups)
        odds: Floats = np.exp2(np.maximum(bits - bits.max(0), _LEAST_BITS))
        return odds

    def learn(self, tallies: Floats, members: Floats) -> bool:
        before = self.estimate
        tallies = tallies.reshape(*self.sources.shape, len(before.groups), before.width)
        tables = tuple(self._table(row, tallies[:, row]) for row in range(len(before.blocks)))
        sizes = np.array([np.bincount(self._groups, own, len(before.groups)) for own in members]) + EVEN_PAIRS
        if not self._freedom.shares:
            sizes = before.sizes / before.sizes.sum(0) * sizes.sum(0)
        self.estimate = replace(before, tables=tables, sizes=sizes / sizes.sum())
        moved = max(np.abs(new - old).max() for new, old in zip(tables, before.tables, strict=True))
        return bool(moved < TOLERANCE and np.abs(self.estimate.sizes / before.sizes - 1).max() < SHARE_TOLERANCE)

    def _table(self, row: int, tallies: Floats) -> Floats:
        block, table = self.estimate.blocks[row], self.estimate.tables[row].copy()
        cells = block.completed(tallies[..., : len(block.covers)], table)
        targets = shrunk(cells.sum(1, keepdims=True), np.full(table.shape[-1], 1 / table.shape[-1]), EVEN_PAIRS)
        for kind in np.flatnonzero(self._freedom.tables[:, row]).tolist():
            target = targets[kind]
            if kind == MATCH and len(self.estimate.groups) > 1:
                target = shrunk(cells[MATCH], target, CONTEXT_PAIRS)
            table[kind] = block.fitted(table[kind], target, interacting=self._freedom.interacting[kind])
        return table


def _count_parameters(estimate: Estimate, freedom: Freedom, groups: int) -> int:
    return freedom.shares * groups * (len(estimate.classes) - 1) + sum(
        estimate.blocks[row].parameters(interacting=freedom.interacting[kind]) * (groups if kind == MATCH else 1)
        for kind, row in np.argwhere(freedom.tables).tolist()
    )


def _doubts(estimate: Estimate, patterns: Patterns, freedom: Freedom) -> Iterator[str]:
    if not estimate.converged:
        yield f"EM had not settled after {estimate.iterations:,} rounds. Allow more iterations, or simplify the model."
    counts, m, u = patterns.counts(), estimate.m, estimate.u
    free = _count_parameters(estimate, freedom, 1)
    known = prod(len(levels) for levels in m.values()) - 1
    too_few = len(estimate.blocks) < 3 and freedom.tables.all() and all(freedom.interacting)
    if (free > known or too_few) and not (counts.matches.any() and counts.non_matches.any()):
        yield (
            "These fields cannot identify the model, so the estimate depends on the starting values. "
            "Add fields or labels, drop interactions, or fix some values."
        )
    if contrary := [field for field in m if m[field][-1] < u[field][-1]]:
        yield (
            f"The closest level of {', '.join(contrary)} is rarer among matches than among non-matches. "
            "Check that higher levels mean closer agreement, and that the first class is the matches."
        )
    if freedom.tables[MATCH].any() and estimate.share * patterns.pairs().sum() < PRIOR_PAIRS:
        yield f"Fewer than {PRIOR_PAIRS:.0f} pairs are taken for matches, which is too few to learn m well."
    for field, levels in zip(m, patterns.levels(list(m)), strict=True):
        if unseen := np.setdiff1d(np.arange(len(m[field])), levels).tolist():
            yield f"No pair has level {', '.join(map(str, unseen))} of {field}, so the data say nothing of its weight."
