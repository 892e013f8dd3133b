"""EM is checked when it ends, and started in another way if it has plainly taken look-alikes for matches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Comparison, incidental
from sameas.fields.plan import COMPANY
from sameas.model.classes import is_personal, may_drift, own_names
from sameas.model.em import Parameters, Start
from sameas.model.weights import level_table
from sameas.runtime.arrays import Array, Floats, Ints
from sameas.runtime.codes import MISSING

# The share of the matches with plainly other names from which classes for groups are tried. Sound fits gave up to 0.23,
# and those that had taken groups for people 0.7 and more.
OTHER_NAMES = 0.3
OF_GROUPS = 0.7  # that fit stands if it keeps less than this share of the matches; those kept 0.16 or less
# The further partners of a match's record, in whichever table has fewer, from which a link of things is held. Sound
# fits gave up to 0.05, and those that gained from it 0.2 and more.
CONTESTED = 0.1
# An identifier is exclusive if at most this share of the matches with one name differ on it: for organisations, which
# often share a name and an address with another, and for people, who do not. A column that is no key gives far more.
OTHER_NUMBERS, FEWEST_NUMBERED = (0.7, 0.005), (5, 100)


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
    exclusive = start.exclusive | _exclusive_identifiers(comparisons, pairs.levels, pairs.counts * best.chances)
    return best if exclusive == start.exclusive else estimate(start._replace(exclusive=exclusive))


def _exclusive_identifiers(comparisons: Sequence[Comparison], levels: Array, matches: Floats) -> frozenset[str]:
    """Those on which the `matches` with the very same name agree, where that can be told."""
    named = np.array([one in own_names(comparisons) for one in comparisons])
    company = np.array(
        [
            one.role == "organisation" and (own or one.name == COMPANY)
            for one, own in zip(comparisons, named, strict=True)
        ]
    )
    if not (is_personal(comparisons) or company.any()):
        return frozenset()
    same = matches * (levels[company if company.any() else named] == 0).all(0)
    agrees, most = level_table(comparisons, "agrees") > 0, OTHER_NUMBERS[not company.any()]
    known = (levels != MISSING) @ same
    differing = ((levels != MISSING) & ~np.take_along_axis(agrees, levels.clip(0), 1)) @ same
    return frozenset(
        one.name
        for one, doubtful, pairs, others in zip(comparisons, incidental(comparisons), known, differing, strict=True)
        if one.role == "identifier" and one.exclusive is None and not doubtful
        if pairs >= FEWEST_NUMBERED[not company.any()] and others <= most * pairs
    )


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
