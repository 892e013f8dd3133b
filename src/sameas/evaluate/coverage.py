"""How complete a list is, judged by its overlap with another, and how much of it is repeats."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.evaluate.outcome import Outcome, read_outcome
from sameas.resolve.components import components
from sameas.runtime.pairs import pack_pairs
from sameas.settings.checks import check_number, refuse

MODEL_UNCERTAINTY = 0.35  # of a model's expected errors: about ln 2 / 1.96, for "within a factor of two"
FEW_SHARED = 7  # below this overlap, Chapman's estimate is noticeably too low
_MOST = 1e18


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Coverage:
    population: Interval
    """`high` is infinite when the overlap cannot be told from none."""
    left_undercoverage: Interval
    """The share of the population that the left list lacks."""
    right_undercoverage: Interval
    overlap: float
    """Entities on both lists, corrected for linkage error."""
    confidence: float
    warnings: tuple[str, ...] = ()


def dual_system(
    left: float,
    right: float,
    matches: float,
    *,
    false_matches: float = 0.0,
    missed_matches: float = 0.0,
    error_uncertainty: float = 0.0,
    confidence: float = 0.95,
) -> Coverage:
    """The capture-recapture estimate of a population from the sizes of two lists and the matches between them.

    The lists must be independent and free of duplicates. `false_matches` and `missed_matches` are expected numbers,
    which correct the overlap, and `error_uncertainty` is their relative standard error. The estimate is Chapman's. The
    interval holds every population that the overlap does not reject, given the chance in the lists and in the linkage.

    >>> found = dual_system(900, 800, 700, false_matches=5, missed_matches=25)
    >>> [round(size) for size in found.population], round(found.left_undercoverage.estimate, 3)
    ([1000, 982, 1020], 0.1)
    """
    check_number("left", left, 1, _MOST)
    check_number("right", right, 1, _MOST)
    smaller = min(left, right)
    check_number("matches", matches, 0, smaller)
    check_number("false_matches", false_matches, 0, matches)
    check_number("missed_matches", missed_matches, 0, _MOST)
    check_number("error_uncertainty", error_uncertainty, 0, 10)
    check_number("confidence", confidence, 0, 1)
    if confidence in (0, 1):
        raise refuse("confidence", confidence, "above 0 and below 1", "Correct it, or leave it out.")
    corrected = matches - false_matches + missed_matches
    overlap = min(corrected, smaller)
    linkage_variance = false_matches + missed_matches + error_uncertainty**2 * (false_matches**2 + missed_matches**2)
    z = NormalDist().inv_cdf((1 + confidence) / 2)

    def plausible(expected: float) -> bool:
        """Of the population left * right / expected. The overlap is hypergeometric, and the half is for continuity."""
        variance = expected * (1 - expected / left) * (1 - expected / right) + linkage_variance
        return abs(overlap - expected) <= 0.5 + z * math.sqrt(variance)

    most, least = _edge(plausible, overlap, smaller), _edge(plausible, overlap, 0.0)
    size = (left + 1) * (right + 1) / (overlap + 1) - 1
    population = Interval(size, min(left * right / most, size), left * right / least if least else math.inf)
    warnings = []
    if corrected > smaller:
        warnings.append("With the missed matches, the overlap exceeds the smaller list. It was cut to that size.")
    if overlap < FEW_SHARED:
        warnings.append("The lists share too few records for a sound estimate. Rely on the interval alone.")
    lacking = (Interval(*(max(1 - listed / size, 0.0) for size in population)) for listed in (left, right))
    return Coverage(population, next(lacking), next(lacking), overlap, confidence, tuple(warnings))


def coverage_of(
    result: Outcome | str | os.PathLike[str],
    *,
    lost_matches: float | None = None,
    error_uncertainty: float = MODEL_UNCERTAINTY,
    confidence: float = 0.95,
) -> Coverage:
    """`dual_system` for the result of a link, or its folder, corrected by the errors that the run itself expects.

    `lost_matches` replaces the run's estimate of the true pairs that were never compared. Records that the matches
    connect count as one entity, and the unmatched records of a list are taken to be repeated as often as the matched.

    >>> import sameas
    >>> ours = pl.DataFrame({"name": ["Ada Quill", "Bo Tran"], "born": ["1975-03-12", "1990-07-01"]})
    >>> round(coverage_of(sameas.link(ours, ours.head(1))).population.estimate)
    2
    """
    result = read_outcome(result)
    if result.run["job"] != "link":
        raise InputError("Coverage needs two lists. Give the result of a link, or use duplicate_rate_of.")
    matches, outcome = result.links.filter(decision="match"), result.run["outcome"]
    if "expected_matches_not_listed" not in outcome:
        raise InputError("Coverage needs the errors of a link, and this result has no probabilities to give them.")
    lost = outcome["expected_matches_never_compared"] if lost_matches is None else lost_matches
    check_number("lost_matches", lost or 0, 0, _MOST)
    surest = matches.group_by(_entities(matches)).agg(pl.col("probability").max())["probability"]
    shared = len(surest)
    left, right = (
        table["records"] * (shared / matches[side].n_unique() if shared else 1)
        for table, side in zip(result.run["inputs"], ("left_id", "right_id"), strict=True)
    )
    # A pair for review between records that both have a match would not add an entity to the overlap.
    matched = [pl.col(side).is_in(matches[side].implode()) for side in ("left_id", "right_id")]
    open_pairs = result.links.filter(pl.col("decision") != "match", ~pl.all_horizontal(matched))
    missed = float(open_pairs["probability"].sum()) + outcome["expected_matches_not_listed"] + (lost or 0)
    found = dual_system(
        max(left, shared),
        max(right, shared),
        shared,
        false_matches=float((1 - surest).sum()),
        missed_matches=missed * (shared / matches.height if shared else 1),
        error_uncertainty=error_uncertainty,
        confidence=confidence,
    )
    warnings = list(found.warnings)
    if shared < matches.height:
        warnings.append(
            "Some records have several matches, so the lists were scaled down to entities. The interval does not allow "
            "for that step. Deduplicate each list first."
        )
    if lost is None:
        warnings.append("Matches among pairs that were never compared are not counted. Any would lower the population.")
    return replace(found, warnings=tuple(warnings))


def duplicate_rate(records: int, entities: float) -> float:
    """The share of a list's records that would go if each entity kept one.

    >>> duplicate_rate(1000, 875)
    0.125
    """
    check_number("records", records, 0, _MOST)
    check_number("entities", entities, min(records, 1), records)
    return 1 - entities / records if records else 0.0


def duplicate_rate_of(result: Outcome | str | os.PathLike[str]) -> float:
    """`duplicate_rate` for the result of a deduplication, or its folder, taking each cluster for an entity.

    >>> import sameas
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> round(duplicate_rate_of(sameas.dedupe(pl.DataFrame({"name": names, "born": born}))), 3)
    0.333
    """
    clusters = read_outcome(result).clusters
    if clusters is None:
        raise InputError("A duplicate rate needs clusters. Give the result of a dedupe of that list.")
    return duplicate_rate(clusters.height, clusters["cluster_id"].n_unique())


def _entities(matches: pl.DataFrame) -> pl.Series:
    """For each match, a number that it shares with all those that it is connected with."""
    left, right = (matches[side].rank("dense").to_numpy().astype(np.int32) - 1 for side in ("left_id", "right_id"))
    return pl.Series("entity", components(2 * len(left), pack_pairs(left, right + len(left)))[left])


def _edge(holds: Callable[[float], bool], inside: float, limit: float) -> float:
    """How far from `inside` towards `limit` a condition goes on holding, by bisection."""
    if holds(limit):
        return limit
    for _ in range(60):
        middle = (inside + limit) / 2
        inside, limit = (middle, limit) if holds(middle) else (inside, middle)
    return inside
