"""Where EM starts from, and what it must leave as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from sameas.errors import InputError
from sameas.model.classes import MATCH
from sameas.model.constraints import shrunk
from sameas.model.estimators.blocks import make_blocks
from sameas.model.estimators.estimate import Estimate
from sameas.model.estimators.mixture import Freedom
from sameas.model.estimators.patterns import Patterns
from sameas.runtime.arrays import Floats
from sameas.settings.checks import check_choice

Among = Literal["all", "matches", "non-matches"]
AGREEMENT = 0.9  # a first guess at the share of matches at the closest level; EM is robust to it


@dataclass(frozen=True)
class Guess:
    """One class before fitting."""

    name: str
    share: float
    agreeing: Sequence[str] = ()  # the fields that mostly agree in it; the others start as among all pairs
    start: Mapping[str, Floats] = field(default_factory=dict)
    fixed: Mapping[str, Floats] = field(default_factory=dict)


def prepare(
    patterns: Patterns, guesses: Sequence[Guess], interactions: Sequence[Sequence[str]], among: Among, free_shares: bool
) -> tuple[Estimate, Freedom]:
    check_choice("interactions_among", among, get_args(Among))
    sizes = _sizes(patterns, guesses)
    blocks = make_blocks(sizes, interactions)
    interacting = [among in ("all", "matches" if kind == MATCH else "non-matches") for kind in range(len(guesses))]
    for block in blocks:
        for guess, interacts in zip(guesses, interacting, strict=True):
            fixed = [name in guess.fixed for name in block.fields]
            if block.interactions and any(fixed) and (interacts or not all(fixed)):
                raise InputError(
                    f"{', '.join(block.fields)} interact, so their values cannot be fixed for {guess.name!r}, "
                    "unless all are fixed and interactions_among leaves that class out. Give starting values instead."
                )
    groups = ("",) if patterns.by is None else tuple(patterns.table[patterns.by].unique().sort())
    overall = {
        name: shrunk(np.bincount(levels + 1, patterns.pairs(), size + 1)[1:].astype(np.float64), np.ones(size), 1)
        for (name, size), levels in zip(sizes.items(), patterns.levels(patterns.fields), strict=True)
    }
    starts = [
        {**overall, **{name: _agreeing(sizes[name]) for name in g.agreeing}, **g.start, **g.fixed} for g in guesses
    ]
    tables = tuple(np.array([[block.independent(own)] * len(groups) for own in starts]) for block in blocks)
    shares = np.outer([guess.share for guess in guesses], np.full(len(groups), 1 / len(groups)))
    free = np.array([[block.fields[0] not in guess.fixed for block in blocks] for guess in guesses])
    start = Estimate(tuple(guess.name for guess in guesses), blocks, tables, shares, patterns.by, groups)
    return start, Freedom(free, interacting, free_shares)


def _sizes(patterns: Patterns, guesses: Sequence[Guess]) -> dict[str, int]:
    """The number of levels of each field. Stated values may name higher levels than the patterns have."""
    sizes = patterns.sizes()
    stated = [(name, len(levels)) for guess in guesses for name, levels in (*guess.start.items(), *guess.fixed.items())]
    for name, size in stated:
        check_choice("A field with stated values", name, sizes)
        sizes[name] = max(sizes[name], size)
    for name, size in stated:
        if size != sizes[name]:
            raise InputError(
                f"The field {name!r} has {sizes[name]} levels, but {size} are stated. Give one value each."
            )
    return sizes


def _agreeing(size: int) -> Floats:
    return np.append(np.full(size - 1, (1 - AGREEMENT) / (size - 1)), AGREEMENT)
