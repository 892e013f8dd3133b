"""What keeps EM from drifting: priors and constraints on m."""

from collections.abc import Sequence

import numpy as np

from sameas.fields.field import Comparison, incidental
from sameas.model.chance import UEstimates
from sameas.model.classes import MATCH, Classes, Kind, Start, own_names
from sameas.model.exclusive import conflicts
from sameas.model.weights import LEVELS, level_table
from sameas.runtime.arrays import Bools, Floats

PRIOR_PAIRS = 30.0  # the built-in m of a comparison counts for this many pairs
CONTEXT_PAIRS = 10.0  # and its m over all contexts for this many, within each
LEANING = 0.6  # how far a look-alike's prior m lies from the matches' towards chance, where it leans
MOST_CONFLICTS = 0.15  # the share of matches in which a name or a date may plainly disagree
MOST_EXCEPTIONS = 0.001  # and an exclusive identifier; also the share of look-alikes with one registered name
NEXT_TO_NONE = 1e-5
# The share of the built-in m in a fit that is held. From 0.5 to 0.7 eight labelled sets did about as well; at 1 the
# look-alikes took the matches of two, and at 0.25 the matches took the look-alikes of three.
HELD = 0.7
MOST_AGREEING = 0.1  # the share of all-round look-alikes that may then have the same text; 0.02 did worse on two sets
_SAME_NAME = 2  # the first levels of a company's name are the same words, and those misspelled
_NEVER_HELD = ("identifier", "number", "date")  # their values may be new in each row of one record
TELLING = 2  # of the incidental comparisons are expected to say something about the person
# A plain difference is the last level that so many strangers reach. Where all points lie in one town, that is not the
# last of all.
PLAIN = 0.01


class Constraints:
    """Turns tallies of levels into m. Both have shape (classes, comparisons, contexts, LEVELS)."""

    def __init__(
        self, comparisons: Sequence[Comparison], classes: Classes, u_estimates: UEstimates, start: Start
    ) -> None:
        """If the matches are held, their m stays mostly the built-in one, and no other class may be as close."""
        held, registered = start.held, start.held and start.registered
        anchored = own_names(comparisons) if registered else comparisons
        free = np.array([one not in anchored or one.name in start.varying for one in comparisons])
        unlike = np.array([[one in kind.leaning for one in comparisons] for kind in classes.kinds])
        self._held, self._loose = held, unlike.all(1) & held  # these may agree on everything, as the matches do
        self._known = np.array([[_known_m(kind, one) for one in comparisons] for kind in classes.kinds])
        marks = np.array([one.name in start.exclusive for one in comparisons])
        self._excluded = conflicts(comparisons) & marks[:, None]
        holding = [held and not registered and one.role not in _NEVER_HELD for one in comparisons]
        self._hold = HELD * np.array(holding)[:, None]
        worded = np.array([one.role in ("text", "organisation") for one in comparisons]) & ~free
        self._agreeing, self._most_agreeing = (level_table(comparisons, "agrees") > 0) & worded[:, None], MOST_AGREEING
        if registered:
            self._agreeing[:, _SAME_NAME:], self._most_agreeing = False, MOST_EXCEPTIONS
        self._sources, self._rows = classes.sources.clip(0), np.arange(len(comparisons))[:, None]
        self._u = u_estimates.constants[:, 0] * u_estimates.typical
        self._used = level_table(comparisons, "m") > 0
        levels = np.arange(LEVELS)
        self._last = (levels * (self._used & (self._u >= PLAIN))).max(1, keepdims=True)
        self._conflicts = (level_table(comparisons, "conflicts") > 0) & ~(incidental(comparisons) | free)[:, None]
        self._constants, self._most = u_estimates.constants, 2 ** level_table(comparisons, "most_bits")
        self._above = np.tile(levels, (len(comparisons), 1))
        for above, comparison in zip(self._above, comparisons, strict=True):
            names = [level.name for level in comparison.scale.levels]
            above[: len(names)] = [names.index(level.below or level.name) for level in comparison.scale.levels]
        self._ordered = np.any(self._above != levels, axis=1)[:, None] & self._used
        # People move house as a whole, so only a location's m depends on whether its parent agrees.
        self._by_context = np.array([comparison.scope == "location" for comparison in comparisons])

        prior, doubtful = level_table(comparisons, "m"), incidental(comparisons)
        if doubtful.sum() > TELLING:
            prior[doubtful] += (doubtful.sum() / TELLING - 1) * _normalised(self._u * self._used)[doubtful]
            prior[doubtful] = _normalised(prior[doubtful])
        self._prior = np.repeat(prior[None], len(classes.names), axis=0)
        by_chance = _normalised(self._u**LEANING * self._prior[MATCH] ** (1 - LEANING))
        self._prior[unlike] = np.broadcast_to(by_chance, self._prior.shape)[unlike]

    def estimate(self, tallies: Floats) -> tuple[Floats, Floats]:
        """Each class's m, and the constants of u that go with them."""
        overall = shrunk(tallies.sum(2), self._prior, PRIOR_PAIRS)
        overall[MATCH] = self._limited(overall[MATCH] + self._hold * (self._prior[MATCH] - overall[MATCH]))
        overall[self._loose] = _at_most(overall[self._loose], self._agreeing, self._most_agreeing)
        m = np.repeat(overall[:, :, None], tallies.shape[2], axis=2)
        split = self._by_context & (tallies[:, :, 1:].sum((0, 2, 3)) > 0)
        m[:, split] = shrunk(tallies[:, split], m[:, split], CONTEXT_PAIRS)
        known = self._known.any(2)
        m[known] = self._known[known][:, None]
        if self._held:
            m[MATCH] = overall[MATCH, :, None]
        return m[self._sources, self._rows.T], self._constants * self._excess(overall[MATCH])[:, None]

    def _limited(self, m: Floats) -> Floats:
        """The matches' m with few conflicts, and with no likeness weighing less than a plain difference."""
        m = _at_most(_at_most(m, self._conflicts, MOST_CONFLICTS), self._excluded, MOST_EXCEPTIONS)
        least = self._u * (m / self._u)[self._rows, self._last]
        return _normalised(np.where(self._ordered & (np.arange(LEVELS) < self._last), np.maximum(m, least), m))

    def _excess(self, m: Floats) -> Floats:
        """How many times over each level would outweigh its limit or a closer level. Its u is scaled to match."""
        ratios = m / self._u
        held = np.minimum(ratios, self._most)
        # Exact agreement is pooled with the levels that outweigh it, as in isotonic regression.
        pooled = (held >= held[:, :1]) & (self._above[self._rows, self._above] == 0) & self._ordered
        pooled[:, 0] = True
        held[:, 0] = (held * self._u * pooled).sum(1) / (self._u * pooled).sum(1)
        while np.any(held > (closer := held[self._rows, self._above])):
            held = np.minimum(held, closer)
        return np.divide(ratios, held, out=np.ones_like(m), where=self._used)


def _known_m(kind: Kind, comparison: Comparison) -> Floats:
    """All 0 if it is learned."""
    shares = kind.known.get(comparison)
    m = [shares.get(level.name, NEXT_TO_NONE) for level in comparison.scale.levels] if shares else []
    return np.pad(np.array(m, np.float64), (0, LEVELS - len(m)))


def _at_most(m: Floats, levels: Bools, most: float) -> Floats:
    """`m` with no more than this share at the marked levels of each comparison."""
    share = (m * levels).sum(-1, keepdims=True)
    allowed = np.minimum(share, most)
    return m * np.where(levels, allowed / np.maximum(share, 1e-12), (1 - allowed) / (1 - share))


def shrunk(tallies: Floats, prior: Floats, pairs: float) -> Floats:
    """The share of each level, along the last axis, when the prior counts for so many pairs.

    >>> shrunk(np.array([0.0, 8.0]), np.array([0.5, 0.5]), 2).tolist()
    [0.1, 0.9]
    """
    return _normalised(tallies + pairs * prior)


def _normalised(m: Floats) -> Floats:
    shares: Floats = m / m.sum(-1, keepdims=True)
    return shares
