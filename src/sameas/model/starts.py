"""EM is checked when it ends, and started in another way if it has plainly taken look-alikes for matches."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sameas.fields.field import BIRTH_DATE, Comparison
from sameas.fields.infer.headers import read_header
from sameas.fields.records import Records
from sameas.fields.tokens.tokens import Tokens
from sameas.model.classes import Start, is_personal, may_drift, own_names
from sameas.model.em import Parameters
from sameas.model.exclusive import exclusive_identifiers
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
FEW_MATCHES = 10  # by which those that differ on a date must outnumber the rest, so that a handful cannot decide

_OF_SITES = ("address", "house_number", "postcode", "phone")


class SampledPairs(NamedTuple):
    """The pairs that EM sees."""

    left: Ints
    right: Ints
    levels: Array  # (comparisons, pairs)
    counts: Floats  # how many each stands for


class Estimate(NamedTuple):
    parameters: Parameters
    chances: Floats  # of each sampled pair


def first_start(records: Records) -> Start:
    """A deduplication has no rivals to show a drift, so it is held from the start wherever one is likely."""
    comparisons = records.comparisons
    stated = frozenset(one.name for one in comparisons if one.exclusive)
    held = not records.linking and may_drift(comparisons)
    return Start(held=held, exclusive=stated, registered=_are_registered(records))


def _are_registered(records: Records) -> bool:
    """Whether most names have a company's legal form, and no column says which of its sites or things a row is."""
    own = own_names(records.comparisons)
    name = next((one for one in records.fields if isinstance(one, Tokens) and one.comparisons[0] in own), None)
    if name is None or 2 * name.companies.sum() <= name.named.sum():
        return False
    sited = any(one.role in _OF_SITES for one in records.comparisons)
    plainly = all(read_header(one.name).roles[:1] == ("full_name",) for one in name.plan.columns[0])
    return not sited and (plainly or not any(map(_may_name_a_thing, set(records.comparisons) - set(own))))


def _may_name_a_thing(comparison: Comparison) -> bool:
    """Whether it holds phrases, such as those of a plant or a product that the company only owns or makes."""
    sizes = comparison.held.sizes()
    return comparison.role in ("organisation", "text") and 2 * int(np.sum(sizes > 1)) > len(sizes)


def checked(
    first: Estimate,
    estimate: Callable[[Start], Estimate],
    comparisons: Sequence[Comparison],
    pairs: SampledPairs,
    linking: bool,
) -> Estimate:
    """The first estimate if it passes, and otherwise one from another start."""
    best = _best_start(first, estimate, comparisons, pairs, linking)
    start, matches = best.parameters.start, pairs.counts * best.chances
    revised = start._replace(
        exclusive=start.exclusive | exclusive_identifiers(comparisons, pairs.levels, matches),
        varying=start.varying | _varying_dates(comparisons, pairs.levels, matches),
    )
    return best if revised == start else estimate(revised)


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


def _varying_dates(comparisons: Sequence[Comparison], levels: Array, matches: Floats) -> frozenset[str]:
    """The dates on which most of the `matches` with the very same name plainly differ."""
    same = matches * (levels[list(map(comparisons.index, own_names(comparisons)))] == 0).all(0)
    differing = np.take_along_axis(level_table(comparisons, "conflicts"), levels.clip(0), 1) @ same
    mostly = 2 * differing > (levels != MISSING) @ same + FEW_MATCHES
    return frozenset(one.name for one in compress(comparisons, mostly) if one.role == "date" and one.name != BIRTH_DATE)


def _further_partners(records: Ints, matches: Floats) -> float:
    """For an average one of the `matches`, how many others its record has. Sampling does not bias this."""
    return float((np.sum(np.bincount(records, matches) ** 2) - np.dot(matches, matches)) / (matches.sum() + 1))
