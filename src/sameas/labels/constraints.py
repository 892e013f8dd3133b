"""A labelled pair is decided as labelled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sameas.labels.pairs import Labels
from sameas.resolve.clusters import APART, Resolved
from sameas.resolve.resolution import Resolution
from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.kernel import inlined, kernel
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.ragged import Ragged, gather
from sameas.scoring.scorer import Scores


def constrain_scores(labels: Labels, scores: Scores) -> Scores:
    """Give labelled pairs infinite support, for or against and in place, so that rivals and clusters feel it."""
    if len(labels.pairs):
        answers = labels.answers(scores.pairs)
        scores.support[answers == 1], scores.support[answers == 0] = np.inf, -np.inf
    return scores


def constrained_scorer(labels: Labels, score: Callable[[Longs], Scores]) -> Callable[[Longs], Scores]:
    """A scorer whose scores are constrained by the labels."""
    return lambda pairs: constrain_scores(labels, score(pairs))


def apply_must_links(labels: Labels, resolution: Resolution) -> Resolution:
    """For a link that was resolved without the labels: a record that can have one partner has the labelled one."""
    resolved = resolution.resolved
    ends, taken = unpack_pairs(resolved.scores.pairs), unpack_pairs(labels.pairs[labels.matches])
    one_partner = resolution.cardinality.endswith("one"), resolution.cardinality.startswith("one")
    displaced = np.zeros(len(resolved.probabilities), np.bool_)
    for side in np.flatnonzero(one_partner):
        displaced |= np.isin(ends[side], taken[side])
    return resolution._replace(
        resolved=resolved._replace(probabilities=np.where(displaced, 0.0, resolved.probabilities))
    )


def apply_cannot_links(labels: Labels, resolution: Resolution) -> Resolution:
    """Split the clusters that hold a labelled non-match. A merge of two large groups consults only some members."""
    resolved = resolution.resolved
    if labels.matches.all():
        return resolution
    roots, (left, right) = separate(labels, resolved), unpack_pairs(resolved.scores.pairs)
    parted = (resolved.roots[left] == resolved.roots[right]) & (roots[left] != roots[right])
    probabilities = np.where(parted, np.minimum(resolved.probabilities, APART), resolved.probabilities)
    return resolution._replace(resolved=resolved._replace(roots=roots, probabilities=probabilities))


def impose(labels: Labels, resolution: Resolution) -> Resolution:
    """Give the labelled pairs, which must all have been scored, the probability 1 or 0."""
    resolved = resolution.resolved
    answers = labels.answers(resolved.scores.pairs)
    return resolution._replace(
        resolved=resolved._replace(
            probabilities=np.where(answers < 0, resolved.probabilities, answers),
            unopposed=np.where(answers == 0, -np.inf, resolved.unopposed),
        )
    )


def separate(labels: Labels, resolved: Resolved) -> Ints:
    """The roots, with each cluster that holds a labelled non-match grown again from its strongest links."""
    roots = resolved.roots.copy()
    a, b = unpack_pairs(labels.pairs[~labels.matches])
    broken = roots[a] == roots[b]
    if not broken.any():
        return roots
    members = np.isin(roots, roots[a[broken]])
    left, right = unpack_pairs(resolved.scores.pairs)
    links = np.flatnonzero(members[left] & (roots[left] == roots[right]) & (resolved.probabilities >= 0.5))
    links = links[np.argsort(-resolved.unopposed[links], kind="stable")]  # labelled matches come first

    records = np.flatnonzero(members).astype(np.int32)
    ours, theirs = np.append(a[broken], b[broken]), np.append(b[broken], a[broken])
    barred = gather(np.searchsorted(records, ours), np.searchsorted(records, theirs), len(records))
    alone = np.arange(len(records), dtype=np.int32)
    groups = _Groups(alone, alone.copy(), np.ones_like(alone))
    _grow(np.searchsorted(records, left[links]), np.searchsorted(records, right[links]), barred, groups)
    roots[records] = records[groups.roots]
    return roots


class _Groups(NamedTuple):
    """Each array has an entry for each record."""

    roots: Ints
    following: Ints  # the members of a group form a ring
    sizes: Ints  # of the group that has this root


@kernel
def _grow(left: Longs, right: Longs, barred: Ragged, groups: _Groups) -> None:
    """Join the groups of each link in turn, unless a member of one is `barred` from a member of the other."""
    for link in range(len(left)):
        small, large = groups.roots[left[link]], groups.roots[right[link]]
        if groups.sizes[small] > groups.sizes[large]:
            small, large = large, small
        if small == large or _clash(barred, groups, small, large):
            continue
        member = small
        for _ in range(groups.sizes[small]):
            groups.roots[member], member = large, groups.following[member]
        groups.following[small], groups.following[large] = groups.following[large], groups.following[small]
        groups.sizes[large] += groups.sizes[small]


@inlined
def _clash(barred: Ragged, groups: _Groups, small: int, large: int) -> bool:
    member = small
    for _ in range(groups.sizes[small]):
        for position in range(barred.starts[member], barred.starts[member + 1]):
            if groups.roots[barred.items[position]] == large:
                return True
        member = groups.following[member]
    return False
