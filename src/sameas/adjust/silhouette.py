"""The likeness from which texts are the same thing, judged by the shape of the clusters that each cut-off gives."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sameas.adjust.fit import DIGITS, Fit
from sameas.fields.descriptions import LEVEL_COSINES, Description
from sameas.model.em import Adjustment, Parameters
from sameas.model.weights import LEVELS
from sameas.resolve.clusters import cluster
from sameas.resolve.people import DEDUPE_POWER, prior_bits
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores

JUDGED = 400_000  # pairs
CUT_OFFS = np.linspace(0.3, 0.9, 9)  # cosines; the best of eleven labelled sets lay between 0.35 and 0.95
BITS = 20.0  # of log odds for each unit of cosine; at 12 too many records were torn between clusters
SHARPNESS = 20  # a cut-off counts by its silhouette to this power, so that a flat curve gives its middle
NEARBY = 0.2  # a pair this far below a cut-off cannot lead to a merge


def adjust_by_silhouette(fit: Fit, scores: Scores) -> Parameters:
    """One column of text gives EM nothing to go by, and has no rivals. Its weight is then that of its cosine alone."""
    records, (field,) = fit.records, fit.records.fields
    assert isinstance(field, Description)
    (marks, rate), scores = fit.draw(scores, JUDGED)
    cut_off, roots = best_cut_off(
        scores.pairs, lambda some: field.sets.overlaps(*unpack_pairs(some)).cosines, records.copies, marks
    )
    partners = (np.bincount(roots)[roots[marks]] - 1).sum() / rate
    share = 2 ** prior_bits((partners + 1) / (2 * records.pair_count + 1))
    offsets = np.zeros((len(records.comparisons), LEVELS))
    offsets[0, : len(LEVEL_COSINES)] = (BITS * (LEVEL_COSINES - cut_off) - np.log2(share)).round(DIGITS)
    return fit.with_adjustment(Adjustment(np.zeros(len(offsets)), offsets, 0.0, False), share)


def best_cut_off(pairs: Longs, cosines: Callable[[Longs], Array], copies: Longs, judged: Bools) -> tuple[float, Ints]:
    """The cut-off around which the mean silhouette of the `judged` records is highest, and the clusters near it.

    `pairs` are sorted, and hold all the candidates of those records.
    """
    known, trials = cosines(pairs), []
    for cut_off in CUT_OFFS.tolist():

        def score(some: Longs, likeness: Array | None = None, cut_off: float = cut_off) -> Scores:
            bits = (BITS * ((cosines(some) if likeness is None else likeness) - cut_off)).astype(np.float32)
            return Scores(some, bits, bits)

        near, anyone = known > cut_off - NEARBY, np.zeros(len(judged), np.uint8)
        resolved = cluster(
            score(pairs[near], known[near]),
            score,
            lambda some: some.support.astype(np.float64),
            anyone,
            0.0,
            None,
            DEDUPE_POWER,
        )
        trials.append((silhouettes(pairs, known, resolved.roots, copies) @ (copies * judged), resolved.roots))
    means = np.array([mean for mean, _ in trials]).clip(1e-9)
    cut_off = float(np.average(CUT_OFFS, weights=(means / means.max()) ** SHARPNESS).round(3))
    return cut_off, trials[np.abs(CUT_OFFS - cut_off).argmin()][1]


def silhouettes(pairs: Longs, cosines: Array, roots: Ints, copies: Longs) -> Array:
    """For each record, how much nearer its own cluster is than the next, from -1 to 1. A lone record has 0.

    A cluster is as near as the mean of the record's pairs with it. Up to half of it, absent pairs count 0.
    """
    left, right = unpack_pairs(pairs)
    sizes = np.bincount(roots)
    ends = pl.DataFrame(
        {"record": np.append(left, right), "root": roots[np.append(right, left)], "cosine": np.tile(cosines, 2)}
    )
    met = ends.group_by("record", "root").agg(pl.col("cosine").cast(pl.Float64).sum().round(6), pl.len())
    record, root, total, count = (column.to_numpy() for column in met)
    is_own, (own, nearest) = roots[record] == root, np.zeros((2, len(roots)))
    own[record[is_own]] = (total / count)[is_own]
    np.maximum.at(nearest, record[~is_own], (total / np.maximum(count, sizes[root] / 2))[~is_own])
    mates = sizes[roots] - 1
    own = (own * mates + copies - 1) / (mates + copies - 1).clip(1)
    return np.where(mates + copies > 1, (own - nearest) / (1 - np.minimum(own, nearest)).clip(1e-9), 0.0)
