"""A labelled pair is decided as labelled."""

from collections.abc import Callable

import numpy as np

from sameas.labels.pairs import Labels
from sameas.resolve.clusters import APART, Resolved
from sameas.resolve.people import People
from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores


def heeding(labels: Labels, score: Callable[[Longs], Scores]) -> Callable[[Longs], Scores]:
    """A scorer that gives labelled pairs infinite support, for or against, so that rivals and clusters feel it."""

    def heed(pairs: Longs) -> Scores:
        scores, answers = score(pairs), labels.answers(pairs)
        scores.support[answers == 1], scores.support[answers == 0] = np.inf, -np.inf
        return scores

    return heed if len(labels.pairs) else score


def oust_rivals(labels: Labels, people: People) -> People:
    """For a link that was resolved without the labels: a record that can have one partner has the labelled one."""
    resolved = people.resolved
    ends, taken = unpack_pairs(resolved.scores.pairs), unpack_pairs(labels.pairs[labels.matches])
    one_partner = people.cardinality.endswith("one"), people.cardinality.startswith("one")
    ousted = np.zeros(len(resolved.probabilities), np.bool_)
    for side in np.flatnonzero(one_partner):
        ousted |= np.isin(ends[side], taken[side])
    return people._replace(resolved=resolved._replace(probabilities=np.where(ousted, 0.0, resolved.probabilities)))


def keep_apart(labels: Labels, people: People) -> People:
    """Split the clusters that hold a labelled non-match. A merge of two large groups consults only some members."""
    resolved = people.resolved
    if labels.matches.all():
        return people
    roots, (left, right) = separate(labels, resolved), unpack_pairs(resolved.scores.pairs)
    parted = (resolved.roots[left] == resolved.roots[right]) & (roots[left] != roots[right])
    probabilities = np.where(parted, np.minimum(resolved.probabilities, APART), resolved.probabilities)
    return people._replace(resolved=resolved._replace(roots=roots, probabilities=probabilities))


def impose(labels: Labels, people: People) -> People:
    """Give the labelled pairs, which must all have been scored, the probability 1 or 0."""
    resolved = people.resolved
    answers = labels.answers(resolved.scores.pairs)
    return people._replace(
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

    groups = {record: [record] for record in np.flatnonzero(members).tolist()}
    group_of = {record: record for record in groups}
    barred: dict[int, set[int]] = {record: set() for record in groups}  # the records that a group must not take in
    for one, other in zip(a[broken].tolist(), b[broken].tolist(), strict=True):
        barred[one].add(other)
        barred[other].add(one)
    for one, other in zip(left[links].tolist(), right[links].tolist(), strict=True):
        small, large = sorted((group_of[one], group_of[other]), key=lambda group: len(groups[group]))
        if small != large and not any(group_of[record] == large for record in barred[small]):
            group_of.update(dict.fromkeys(groups[small], large))
            groups[large] += groups.pop(small)
            barred[large] |= barred.pop(small)
    roots[list(group_of)] = list(group_of.values())
    return roots
