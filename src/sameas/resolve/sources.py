"""The cannot-link constraint of a stacked table: a source that holds no duplicates keeps its records apart."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sameas.fields.plan import Sources
from sameas.fields.records import Records
from sameas.resolve.clusters import Resolved
from sameas.runtime.arrays import Array, Floats, Longs
from sameas.runtime.codes import among
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores, join_scores

MOST_SOURCES = 64  # each has a bit of a machine word
# The sure pairs within a source, for each of its rows, up to which it is taken to hold no duplicates. Twins and sister
# companies give a few such pairs. Keeping that many real duplicates apart costs little, since they go to review.
STRAY_PAIRS = 0.005
UNSEEN_PAIRS = 3  # are added, by the rule of three, so that a small source does not pass for want of evidence


class Constraint(NamedTuple):
    """Scored pairs, parted by whether their sources let them match. Any pair of a plain table may."""

    sources: Sources | None  # with whether each holds duplicates
    flags: Array  # see `exclusive_flags`
    allowed: Scores
    barred: Scores

    def with_barred(self, resolved: Resolved, prior: float) -> Resolved:
        """Add the barred pairs with no probability, so that one which alone would match is put up for review."""
        if not len(self.barred.pairs):
            return resolved
        new = self.barred.take(~among(self.barred.pairs, resolved.scores.pairs))  # labels may have joined some
        return Resolved(
            join_scores([resolved.scores, new]),
            np.append(resolved.probabilities, np.zeros(len(new.pairs))),
            np.append(resolved.unopposed, new.support + np.float64(prior)),
            resolved.roots,
        )

    def limit_copies(self, copies: Scores, chances: Floats) -> Floats:
        """Identical rows of a source without duplicates are at most put up for review."""
        return np.where(self.flags[unpack_pairs(copies.pairs)[0]], np.minimum(chances, 1 / 2), chances)


def constrain(records: Records, scores: Scores, strong: Longs) -> Constraint:
    """Bar the unlabelled pairs within a source that has no duplicates, and those of its identical rows, which are
    rivals. Where the settings are silent, the `strong` pairs show whether it has."""
    sources = records.sources and _with_duplicates(records, records.sources, strong)
    flags = exclusive_flags(records, sources)
    if not flags.any():
        return Constraint(sources, flags, scores, join_scores([]))
    (left, right), rivals = unpack_pairs(scores.pairs), (flags > 0) & (records.copies > 1)
    barred = (flags.take(left) & flags.take(right) > 0) | rivals.take(left) | rivals.take(right)
    barred &= np.isfinite(scores.support)
    return Constraint(sources, flags, scores.take(~barred), scores.take(barred))


def exclusive_flags(records: Records, sources: Sources | None) -> Array:
    """For each record, the bit of its source if that holds no duplicates, and otherwise 0."""
    if sources is None:
        return np.zeros(len(records), np.uint8)
    bits = [1 << at if duplicates is False else 0 for at, duplicates in enumerate(sources.duplicates)]
    return np.array(bits, np.uint8 if len(bits) <= 8 else np.uint64).take(records.source_of)


def _with_duplicates(records: Records, sources: Sources, strong: Longs) -> Sources:
    if None not in sources.duplicates:
        return sources
    (left, right), count = unpack_pairs(strong), len(sources.names)
    ours, theirs = records.source_of[left], records.source_of[right]
    within = np.bincount(ours, records.row_pairs(left, right) * (ours == theirs), count)
    pairs, rows = records.total("pairs within sources", [within, np.bincount(records.source_of, records.copies, count)])
    known = zip(sources.duplicates, (pairs + UNSEEN_PAIRS > STRAY_PAIRS * rows).tolist(), strict=True)
    return replace(sources, duplicates=[seen if stated is None else stated for stated, seen in known])
