"""The pairs whose answers would put the most decisions right: their own, and through the lesson those of like pairs."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.resolve.clusters import probability
from sameas.runtime.arrays import Array, Bools, Floats, Longs
from sameas.teach.lesson import NATS, SUREST, Points, covariance, finite_log_odds, moderation
from sameas.teach.traits import Scale, typical

# The first five were chosen as the constants of the lesson were.
OUTRIGHT = 10.0  # what an answer settles outright is sure, and what it teaches is a guess
AUDIT = 0.03  # what the relative variance of the stated false matches counts for, as a share of all the errors
WIDTH = 1.5  # squared bits added to each pair's doubt, so that pairs somewhat off the cut-off count too
DOUBT_COUNTED = 0.6  # the share of it that draws the chance of an answer towards even odds
PREFERENCE = 0.8  # the share of its worth that is left to a pair that is not `preferred`. It cost under 1% more errors
AUDITED, FEW_ERRORS = (0.5, 0.9), 10  # from the usual cut-offs; and a number of errors that needs no audit
ASKED_AGAIN = 1e-3  # the share of its worth that is left to a question on clusters that one was asked about


class Pool(NamedTuple):
    """A sample of the scored pairs, and the labelled ones. Each array has an entry for each."""

    traits: pl.DataFrame
    chances: Floats
    counts: Floats  # the pairs that it stands for
    settles: Floats  # the pairs that its own answer decides
    groups: Array  # equal for pairs that put the same question
    answered: Bools
    preferred: Bools  # see `are_preferred`


def choose_questions(pool: Pool, count: int) -> tuple[Longs, Floats]:
    """Positions in the pool, best first, and how many other pairs each answer is expected to put right.

    A question also counts for what it settles outright, and for what it tells of the number of false matches.
    Each is chosen as if those before it had been answered, so that they are not all of one kind.
    """
    scale = Scale.of(pool.traits[typical(pool.chances, pool.counts)])
    bits, said = finite_log_odds(pool.chances), pool.chances[pool.answered]
    if (said == 1).all() != (said == 0).all():  # nothing is learned from one answer alone, so look for the other
        bits += (said[0] - 1 / 2) * np.log2(1 + len(said))
    bits = np.where(pool.answered, 0.0, bits.clip(-SUREST, SUREST))
    points = Points(scale.place(pool.traits), bits)
    doubt, free = covariance(scale, points, points), ~pool.answered
    fresh = ~np.isin(pool.groups, pool.groups[pool.answered])
    known = np.flatnonzero(pool.answered)
    noise = np.diag(1 / _information(probability(bits[known])))
    doubt -= doubt[:, known] @ np.linalg.solve(doubt[np.ix_(known, known)] + noise, doubt[known])
    audited = pool.chances >= np.array(AUDITED)[:, None]

    chosen, worths = [], []
    for _ in range(min(count, int(free.sum()))):
        variances = doubt.diagonal().clip(0)
        chances = probability(bits * moderation(DOUBT_COUNTED * variances))
        gains, wrong = 1 / (1 / _information(chances) + variances), np.minimum(chances, 1 - chances)
        at_cut_off = np.exp(-(bits**2) / (2 * (variances + WIDTH))) / np.sqrt(2 * np.pi * (variances + WIDTH))
        taught = NATS / 4 * gains * ((pool.counts * at_cut_off) @ doubt**2)
        false = pool.counts * wrong * audited
        audit = gains * np.square(NATS * false @ doubt / (false.sum(1, keepdims=True) + FEW_ERRORS)).sum(0)
        worth = taught + AUDIT * (pool.counts @ wrong) * audit + OUTRIGHT * wrong * pool.settles
        worth *= np.where(pool.preferred, 1, PREFERENCE)
        best = int(np.where(free, worth * np.where(fresh, 1, ASKED_AGAIN), -1).argmax())
        chosen.append(best)
        worths.append(taught[best])
        free[best], fresh = False, fresh & (pool.groups != pool.groups[best])
        doubt -= gains[best] * np.outer(doubt[best], doubt[best])
    return np.array(chosen, np.int64), np.array(worths)


def _information(chances: Floats) -> Floats:
    """What one answer adds to the precision of a pair's log odds."""
    return np.asarray(NATS**2 * chances * (1 - chances) + 1e-9)
