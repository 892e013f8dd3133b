"""The run's error rates, measured from the reviewers' answers on a stratified sample."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.runtime.arrays import Floats

TAIL = 0.025  # on each side of an interval


class Measured(NamedTuple):
    """An estimate, and its 95% interval."""

    value: float
    low: float
    high: float


class Tally(NamedTuple):
    stratum: str
    decision: str  # the run's
    size: int
    judged: int  # the first so many of its random order
    matches: int
    unsure: int

    def true_matches(self) -> Measured:
        """In the whole stratum. An unsure pair counts as a half, and against each bound."""
        share = (self.matches + self.unsure / 2) / self.judged if self.judged else 0.5
        others = self.judged - self.matches
        low = self.size - _most(self.size, self.judged, others)
        return Measured(share * self.size, low, _most(self.size, self.judged, self.matches + self.unsure))


class ErrorRates(NamedTuple):
    """A figure is None until each of its strata has an answer."""

    tallies: Sequence[Tally]
    false_matches: Measured | None
    false_match_rate: Measured | None
    """Of the run's matches."""
    missed_matches: Measured | None
    """Among the pairs that were compared and not listed."""
    missed_match_rate: Measured | None
    """Of the true matches among the pairs that were compared."""
    not_counted: int = 0
    """Answers that come after a gap in their stratum's order."""

    def sentences(self) -> Iterator[str]:
        """The figures, and what they cannot see."""
        for name, count, rate, whole in (
            ("False matches", self.false_matches, self.false_match_rate, "the run's matches"),
            ("Missed matches", self.missed_matches, self.missed_match_rate, "the true matches"),
        ):
            if count and rate:
                share = f"{rate.value:.2%} of {whole} (95% interval {rate.low:.2%} to {rate.high:.2%})"
                yield f"{name}: {share}, or {count.value:,.0f} pairs ({count.low:,.0f} to {count.high:,.0f})."
            else:
                yield f"{name}: not measured. Every band on that side of the cut-offs needs an answer."
        if self.not_counted:
            yield f"Answers not yet counted, because a pair before them has none: {self.not_counted:,}."
        yield (
            "The samples cannot see matches that were never compared, or the reviewers' own mistakes. A large band "
            "keeps the upper bound wide, even if no error is found in it."
        )


def measure_rates(strata: Sequence[dict[str, Any]], pairs: pl.DataFrame, verdicts: pl.DataFrame) -> ErrorRates:
    """Only an unbroken start of a stratum's random order counts, so that choosing what to answer cannot bias it."""
    answers = pairs.select("case", "stratum").drop_nulls()
    answers = answers.join(verdicts.select("case", "decision"), "case", "left", maintain_order="left")
    counted = answers.filter(pl.col("decision").is_null().cum_sum().over("stratum") == 0)
    tallies = []
    for one in strata:
        own = counted.filter(stratum=one["stratum"])["decision"]
        found = (int((own == answer).sum()) for answer in ("match", "unsure"))
        tallies.append(Tally(one["stratum"], one["decision"], one["size"], len(own), *found))
    return estimate(tallies)._replace(not_counted=answers["decision"].count() - counted.height)


def estimate(tallies: Sequence[Tally]) -> ErrorRates:
    matches, unlisted = ([one for one in tallies if one.decision == side] for side in ("match", "non-match"))
    false = false_rate = missed = missed_rate = None
    if matches and all(one.judged for one in matches):
        size, true = sum(one.size for one in matches), _total(matches)
        false = Measured(size - true.value, size - true.high, size - true.low)
        false_rate = Measured(*(count / size for count in false))
    if unlisted and all(one.judged for one in (*unlisted, *matches)):
        missed, found = _total(unlisted), _total([one for one in tallies if one.decision != "non-match"])
        against = found.value, found.high, found.low
        missed_rate = Measured(*(a / (a + b) if a else 0.0 for a, b in zip(missed, against, strict=True)))
    return ErrorRates(tallies, false, false_rate, missed, missed_rate)


def _total(tallies: Sequence[Tally]) -> Measured:
    """The strata are independent, so the distances to their bounds add in squares."""
    parts = [one.true_matches() for one in tallies]
    value = sum(part.value for part in parts)
    below = math.hypot(*(part.value - part.low for part in parts))
    above = math.hypot(*(part.high - part.value for part in parts))
    return Measured(value, max(value - below, 0.0), value + above)


@lru_cache(1 << 12)
def _most(size: int, drawn: int, found: int) -> int:
    """The exact upper bound on how many of `size` pairs are of a kind, if `found` of `drawn` were."""

    def too_many(count: int) -> bool:
        ways = _log_choose(count, drawn) + _log_choose(size - count, drawn)[::-1]
        chances = np.exp(ways - ways.max())
        return bool(chances[: found + 1].sum() < TAIL * chances.sum())

    return found - 1 + bisect_left(range(found, size - drawn + found + 1), True, key=too_many)


def _log_choose(count: int, most: int) -> Floats:
    """The log of the ways to choose 0, 1, ... `most` of `count`."""
    taken = np.arange(most)
    with np.errstate(divide="ignore"):
        return np.append(0.0, np.cumsum(np.log(np.maximum(count - taken, 0) / (taken + 1))))
