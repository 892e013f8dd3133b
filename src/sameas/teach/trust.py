"""How far labels may be believed about other pairs, when nothing says how they were chosen.

A list of mistakes, or of known matches, looks just like a fair sample from a model that is badly wrong. So a lesson may
do only a little harm, were the model right after all. Questions are the exception, and can be told from their ids:
they prefer a fixed quarter of all pairs, which no other way of choosing does.
"""

import numpy as np
import polars as pl

from sameas.labels.seen import digests
from sameas.labels.store import ENDS
from sameas.runtime.arrays import Bools, Floats, Ints

# On 28 labelled sets, up to about 75% of the answers to questions contradicted the model, with up to 9 doubtful matches
# for each non-match. Beyond these bounds, labels seem to have been chosen for being mistakes, or matches.
MOSTLY_MISTAKES, ONE_SIDED, IN_DOUBT = 0.85, 20, 0.9
# The F1 that a lesson may cost if the model is right: the least, a share of what it lacks besides, and the most.
# On those sets, this held back almost nothing that questions taught.
LEAST_RISK, SHARE_AT_RISK, MOST_RISK = 0.005, 0.3, 0.04
OF_ALL, OF_QUESTIONS = 1 / 4, 0.7  # the share that is preferred; the second where a lesson would overturn many pairs
AGAINST, LEAST_BITS = 0.1, -1.5  # evidence against counts for little, since few pairs leave questions little choice
BY_CHANCE = 5  # bits of evidence that earn nothing. Labels that were chosen otherwise exceed it less than once in 32
SURELY_ASKED = 4  # the `credit` from which labels are not taken for searched out, however many contradict the model
STRENGTHS = (1.0, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1)


def are_preferred(pairs: pl.DataFrame) -> Bools:
    """Marks the pairs of ids that questions prefer, whichever id is on the left."""
    both = pairs.select(pl.min_horizontal(ENDS) + "\x1d" + pl.max_horizontal(ENDS)).to_series()
    return np.asarray((digests(both) < f"{int(16 * OF_ALL):x}").to_numpy())


def credit(chances: Floats, matches: Bools, preferred: Bools) -> float:
    """A factor on the risk allowed, from the likelihood ratio that the contradicting labels answer questions.

    Those that agree with the model are not counted, so that questions cannot vouch for mistakes added to them.
    """
    marks = preferred[matches != (chances >= 1 / 2)]
    bits = np.log2(np.where(marks, OF_QUESTIONS / OF_ALL, (1 - OF_QUESTIONS) / (1 - OF_ALL))).sum()
    return float(np.exp2(np.clip(max(bits - BY_CHANCE, min(bits, 0) * AGAINST), LEAST_BITS, 30)))


def seem_searched_out(chances: Floats, matches: Bools, cases: Ints) -> bool:
    """Whether these labelled pairs seem chosen by their answers. Those that share records are one of the `cases`."""
    mistakes = len(np.unique(cases[matches != (chances >= 1 / 2)])) / len(np.unique(cases))
    doubtful = np.sum(matches & (chances < IN_DOUBT))
    return bool(mistakes > MOSTLY_MISTAKES or doubtful >= ONE_SIDED * np.sum(~matches))


def safe_strength(chances: Floats, counts: Floats, before: Floats, after: Floats, leeway: float) -> float:
    """The most of the change from the log odds `before` to those `after` that is within the risk allowed, or 0.

    Each pair stands for `counts` pairs of rows, and the model's `chances` are taken to be right. `leeway` multiplies
    the risk.
    """
    true = counts * chances

    def expected_f1(strength: float) -> float:
        taken = before + strength * (after - before) >= 0
        return float(2 * (true @ taken) / (counts @ taken + true.sum() + 1))

    now = expected_f1(0)
    risk = min(LEAST_RISK + SHARE_AT_RISK * (1 - now), MOST_RISK) * leeway
    return next((strength for strength in STRENGTHS if now - expected_f1(strength) <= risk), 0.0)
