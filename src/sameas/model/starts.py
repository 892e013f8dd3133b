"""EM is checked when it ends, and started in another way if it has plainly taken look-alikes for matches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison
from sameas.model.classes import is_personal, may_drift, own_names
from sameas.model.em import Parameters, Start
from sameas.model.exclusive import exclusive_identifiers
from sameas.model.weights import level_table
from sameas.runtime.arrays import Array, Floats, Ints

# The share of the matches with plainly other names from which classes for groups are tried. Sound fits gave up to 0.23,
# and those that had taken groups for people 0.7 and more.
OTHER_NAMES = 0.3
OF_GROUPS = 0.7  # that fit stands if it keeps less than this share of the matches; those kept 0.16 or less
# The further partners of a match's record, in whichever table has fewer, from which a link of things is held. Sound
# fits gave up to 0.05, and those that gained from it 0.2 and more.
CONTESTED = 0.1


class SampledPairs(NamedTuple):
    """The pairs that EM sees."""

    left: Ints
    right: Ints
    levels: Array  # (comparisons, pairs)
    counts: Floats  # how many each stands for


class Estimate(NamedTuple):
    parameters: Parameters
    chances: Floats  # of each sampled pair


def first_start(comparisons: Sequence[Comparison], linking: bool) -> Start:
    """A deduplication has no rivals to show a drift, so it is held from the start wherever one is likely."""
    stated = frozenset(one.name for one in comparisons if one.exclusive)
    return Start(held=not linking and may_drift(comparisons), exclusive=stated)


def checked(
    first: Estimate,
    estimate: Callable[[Start], Estimate],
    comparisons: Sequence[Comparison],
    pairs: SampledPairs,
    linking: bool,
) -> Estimate:
    """The first estimate if it passes, and otherwise one from another start."""
    best = _best_start(first, estimate, comparisons, pairs, linking)
    start = best.parameters.start
    exclusive = start.exclusive | exclusive_identifiers(comparisons, pairs.levels, pairs.counts * best.chances)
    return best if exclusive == start.exclusive else estimate(start._replace(exclusive=exclusive))


def _best_start(
    first: Estimate,
    estimate: Callable[[Start], Estimate],
    comparisons: Sequence[Comparison],
    pairs: SampledPairs,
    linking: bool,
) -> Estimate:
    start, matches = first.parameters.start, pairs.counts * first.chances
    if not start.groups and _share_of_other_names(comparisons, pairs.levels, matches) > OTHER_NAMES:
        again = estimate(start._replace(groups=True))
        if np.dot(pairs.counts, again.chances) < OF_GROUPS * matches.sum():
            return again
        if is_personal(comparisons) and not start.held:
            return estimate(start._replace(held=True))
    of_things = linking and not is_personal(comparisons) and may_drift(comparisons)
    if of_things and not start.held and min(_further_partners(ends, matches) for ends in pairs[:2]) > CONTESTED:
        return estimate(start._replace(held=True))
    return first


def _share_of_other_names(comparisons: Sequence[Comparison], levels: Array, matches: Floats) -> float:
    """The share of the `matches` whose own names plainly differ."""
    rows = np.array([comparisons.index(one) for one in own_names(comparisons)], np.intp)
    differing = level_table(comparisons, "conflicts")[rows[:, None], levels[rows]].any(0)
    return float(np.dot(matches, differing) / (matches.sum() + 1))


def _further_partners(records: Ints, matches: Floats) -> float:
    """For an average one of the `matches`, how many others its record has. Sampling does not bias this."""
    return float((np.sum(np.bincount(records, matches) ** 2) - np.dot(matches, matches)) / (matches.sum() + 1))
