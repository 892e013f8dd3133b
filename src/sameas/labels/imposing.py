"""A labelled pair is decided as labelled."""

from collections.abc import Callable

import numpy as np

from sameas.labels.pairs import Labels
from sameas.resolve.people import People
from sameas.runtime.arrays import Longs
from sameas.scoring.scorer import Scores


def heeding(labels: Labels, score: Callable[[Longs], Scores]) -> Callable[[Longs], Scores]:
    """A scorer that gives labelled pairs infinite support, for or against, so that rivals and clusters feel it."""

    def heed(pairs: Longs) -> Scores:
        scores, answers = score(pairs), labels.answers(pairs)
        scores.support[answers == 1], scores.support[answers == 0] = np.inf, -np.inf
        return scores

    return heed if len(labels.pairs) else score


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
