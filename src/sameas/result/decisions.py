"""The two cut-offs of a run, from whichever way they were stated."""

from typing import NamedTuple

import numpy as np

from sameas.resolve.cutoffs import choose_conditional_cut_offs, choose_cut_offs
from sameas.runtime.arrays import Floats
from sameas.settings.options import Settings

LEAST = 1e-6  # the lowest probability that links.csv can show


class Rule(NamedTuple):
    match_probability: float  # above 1 when no pair is sure enough
    review_probability: float
    warnings: tuple[str, ...] = ()


def choose_rule(settings: Settings, chances: Floats, counts: Floats, lost: float, total: float) -> Rule:
    """Each of `chances` stands for `counts` pairs of rows, out of `total`. `lost` matches were never scored."""
    match, review, warnings = settings.match_probability, settings.review_probability, tuple[str, ...]()
    false_rate, missed_rate = settings.false_match_rate, settings.missed_match_rate
    upper_stated = false_rate is not None or settings.conditional_mu is not None
    lower_stated = missed_rate is not None or settings.conditional_lambda is not None
    if false_rate is not None or missed_rate is not None:
        cuts = choose_cut_offs(
            chances,
            counts=counts,
            false_match_rate=false_rate,
            missed_match_rate=missed_rate,
            lost_matches=lost,
            preferred=review if false_rate is not None else match,
        )
        warnings = cuts.warnings
        if false_rate is not None:
            match = cuts.match_probability if cuts.matches else 1 + LEAST
        if missed_rate is not None:
            review = cuts.review_probability
    if settings.conditional_mu is not None or settings.conditional_lambda is not None:
        upper, lower = _conditional(settings, chances, counts, total)
        match = match if settings.conditional_mu is None else upper
        review = review if settings.conditional_lambda is None else lower
        if settings.conditional_mu is not None and len(chances) and upper > chances.max():
            warnings += (
                f"No pair is sure enough for a conditional_mu of {settings.conditional_mu:.3g}, so none is designated "
                f"a match. The highest probability is {chances.max():.6g}.",
            )
    if upper_stated and not lower_stated:
        match = max(match, review)
    return Rule(max(match, LEAST), max(min(review, match), LEAST), warnings)


def _conditional(settings: Settings, chances: Floats, counts: Floats, total: float) -> tuple[float, float]:
    """Each probability is a pattern of Fellegi and Sunter's, and all the pairs never scored are one more."""
    matches, others = chances * counts, (1 - chances) * counts
    others = np.append(others, max(total - counts.sum(), 1.0))
    if matches.sum() == 0:
        return 1 + LEAST, 1.0
    m, u = np.append(matches / matches.sum(), 0), others / others.sum()
    mu, lambda_ = settings.conditional_mu, settings.conditional_lambda
    # Each level is used to the full: the lowest cut-off that keeps mu, and the highest that keeps lambda.
    upper = choose_conditional_cut_offs(m, u, mu=mu or 0.0, lambda_=0.0).match_weight
    lower = choose_conditional_cut_offs(m, u, mu=0.0, lambda_=lambda_ or 0.0).review_weight
    odds = np.exp2(np.clip([upper, lower], -100, 100)) * matches.sum() / others.sum()
    return float(min(odds[0] / (1 + odds[0]), 1.0) if np.isfinite(upper) else 1 + LEAST), float(odds[1] / (1 + odds[1]))
