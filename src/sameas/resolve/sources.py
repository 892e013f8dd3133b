"""The cannot-link constraint of a stacked table: a source that holds no duplicates keeps its records apart."""

from dataclasses import replace

import numpy as np

from sameas.fields.plan import Sources
from sameas.fields.records import Records
from sameas.resolve.clusters import Resolved
from sameas.runtime.arrays import Array, Bools, Floats, Longs
from sameas.runtime.codes import among
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.parts import total
from sameas.scoring.scorer import Scores, join_scores

MOST_SOURCES = 64  # each has a bit of a machine word
# The sure pairs within a source, for each of its rows, up to which it is taken to hold no duplicates. Twins and sister
# companies give a few such pairs. Keeping that many real duplicates apart costs little, since they go to review.
STRAY_PAIRS = 0.005
UNSEEN_PAIRS = 3  # are added, by the rule of three, so that a small source does not pass for want of evidence


def with_duplicates(records: Records, sources: Sources, strong: Longs) -> Sources:
    """The sources, with whether each holds duplicates where that was not stated, to judge by the `strong` pairs."""
    if None not in sources.duplicates:
        return sources
    (left, right), count = unpack_pairs(strong), len(sources.names)
    ours, theirs = records.source_of[left], records.source_of[right]
    within = np.bincount(ours, records.row_pairs(left, right) * (ours == theirs), count)
    pairs, rows = total("pairs within sources", [within, np.bincount(records.source_of, records.copies, count)])
    found = (pairs + UNSEEN_PAIRS > STRAY_PAIRS * rows).tolist()
    known = zip(sources.duplicates, found, strict=True)
    return replace(sources, duplicates=[seen if stated is None else stated for stated, seen in known])


def exclusive_flags(records: Records, sources: Sources | None) -> Array:
    """For each record, the bit of its source if that holds no duplicates, and otherwise 0."""
    if sources is None:
        return np.zeros(len(records), np.uint8)
    bits = [1 << at if duplicates is False else 0 for at, duplicates in enumerate(sources.duplicates)]
    return np.array(bits, np.uint8 if len(bits) <= 8 else np.uint64).take(records.source_of)


def barred_pairs(records: Records, flags: Array, scores: Scores) -> Bools:
    """The unlabelled pairs within a source without duplicates, and those of its identical rows, which are rivals."""
    (left, right), rivals = unpack_pairs(scores.pairs), (flags > 0) & (records.copies > 1)
    barred: Bools = (flags.take(left) & flags.take(right) > 0) | rivals.take(left) | rivals.take(right)
    return barred & np.isfinite(scores.support)


def with_barred(resolved: Resolved, barred: Scores, log_odds: Floats) -> Resolved:
    """Add the barred pairs with no probability, so that one which alone would match is put up for review."""
    new = np.flatnonzero(~among(barred.pairs, resolved.scores.pairs))  # labels may have put some in one cluster
    return Resolved(
        join_scores([resolved.scores, barred.take(new)]),
        np.append(resolved.probabilities, np.zeros(len(new))),
        np.append(resolved.unopposed, log_odds[new]),
        resolved.roots,
    )
