"""The likeness from which texts are the same thing, judged by the shape of the clusters that each cut-off gives."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sameas.adjust.fit import DIGITS, Fit
from sameas.fields.descriptions import LEVEL_COSINES, Description
from sameas.model.em import Adjustment, Parameters
from sameas.model.weights import LEVELS
from sameas.resolve.clusters import cluster
from sameas.resolve.resolution import DEDUPE_POWER, prior_bits
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores

JUDGED = 400_000  # pairs
CUT_OFFS = np.linspace(0.3, 0.9, 9)  # cosines; the best of eleven labelled sets lay between 0.35 and 0.95
BITS = 20.0  # of log odds for each unit of cosine; at 12 too many records were torn between clusters
SHARPNESS = 20  # a cut-off counts by its silhouette to this power, so that a flat curve gives its middle
# The more duplicates a record has among the fewer records, the less likeness a pair needs. This is the cosine for one
# duplicate among 2,000 records, and its change when either doubles. With the silhouette's choice counting half, it took
# the mean F1 of 24 labelled columns from 0.70 to 0.75, each judged by constants that were chosen on the others.
USUAL_CUT_OFF, FOR_DUPLICATES, FOR_RECORDS = 0.6, -0.09, 0.06
USUAL_RECORDS, MOST_RECORDS = 2000, 20_000  # between which their number counts; few of those columns lay outside
NEARBY = 0.2  # a pair this far below a cut-off cannot lead to a merge


def adjust_by_silhouette(fit: Fit, scores: Scores) -> Parameters:
    """One column of text gives EM nothing to go by, and has no rivals. Its weight is then that of its cosine alone."""
    records, (field,) = fit.records, fit.records.fields
    assert isinstance(field, Description)
    (marks, rate), scores = fit.draw(scores, JUDGED)
    cut_off, roots = best_cut_off(
        scores.pairs,
        lambda some: field.sets.overlaps(*unpack_pairs(some)).cosines,
        records.copies,
        marks,
        records.extent.rows[0],
    )
    partners = (np.bincount(roots)[roots[marks]] - 1).sum() / rate
    share = 2 ** prior_bits((partners + 1) / (2 * records.pair_count + 1))
    offsets = np.zeros((len(records.comparisons), LEVELS))
    offsets[0, : len(LEVEL_COSINES)] = (BITS * (LEVEL_COSINES - cut_off) - np.log2(share)).round(DIGITS)
    return fit.with_adjustment(Adjustment(np.zeros(len(offsets)), offsets, 0.0, False), share)


def best_cut_off(
    pairs: Longs, cosines: Callable[[Longs], Array], copies: Longs, judged: Bools, rows: int
) -> tuple[float, Ints]:
    """The cut-off that suits the `judged` records of a table of so many `rows`, and the clusters near it.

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
        trials.append(resolved.roots)
    shares = copies * judged / max(int(copies @ judged), 1)
    means = np.array([silhouettes(pairs, known, roots, copies) @ shares for roots in trials]).clip(1e-9)
    duplicates = np.array([(np.bincount(roots, copies)[roots] - 1) @ shares for roots in trials])
    cut_off = _agreed_cut_off(float(np.average(CUT_OFFS, weights=(means / means.max()) ** SHARPNESS)), duplicates, rows)
    return cut_off, trials[np.abs(CUT_OFFS - cut_off).argmin()]


def _agreed_cut_off(by_silhouette: float, duplicates: Array, rows: int) -> float:
    """The highest cut-off that the clusters which it gives would ask for. `duplicates` is a record's mean at each."""
    tried = np.linspace(CUT_OFFS[0], CUT_OFFS[-1], 61)
    by_prior = USUAL_CUT_OFF + FOR_DUPLICATES * np.log2(np.interp(tried, CUT_OFFS, duplicates) + 0.01)
    by_prior += FOR_RECORDS * np.log2(np.clip(rows, USUAL_RECORDS, MOST_RECORDS) / USUAL_RECORDS)
    return float(tried[tried <= (by_silhouette + by_prior) / 2].max(initial=CUT_OFFS[0]).round(3))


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
