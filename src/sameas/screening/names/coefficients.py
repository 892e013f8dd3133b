"""The bits for each feature of two aligned names, and the limits that go with them. A saved model keeps its own."""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sameas.runtime.arrays import Singles

COEFFICIENTS_FILE = Path(__file__).with_name("coefficients.csv")
SORTS = ("person", "other")  # of names
# A name that weighs less than the first is no hit, whatever else agrees: a common word and a birth date are chance.
# The next are the most bits for an agreeing detail. Namesakes come from the same places and years far more often than
# strangers do, so each lies between what was measured on invented customers and on one list against another.
LIMITS = {"least_name": 9.0, "country": 3.0, "place": 4.0, "range_of_dates": 4.0, "more_customers": 0}
STATED_LIMITS = {"least_name": 7.0, "country": 5.0, "place": 6.0, "range_of_dates": 6.5, "more_customers": 50_000}

type Coefficients = Mapping[str, Mapping[str, float]]  # as in model.json


class Weights(NamedTuple):
    names: Singles  # a row for each of SORTS, in the order of the features
    least_name: float
    country: float
    place: float
    range_of_dates: float
    more_customers: float  # than were sampled, by which the counts of words are diluted


def fitted_coefficients() -> Coefficients:
    return {sort: _column(sort) for sort in SORTS} | {"limits": LIMITS}


def stated_coefficients() -> Coefficients:
    """Those of a model from before they were fitted."""
    return dict.fromkeys(SORTS, _column("stated")) | {"limits": STATED_LIMITS}


def as_weights(coefficients: Coefficients) -> Weights:
    rows = [[float(coefficients[sort].get(feature, 0)) for feature in _column("stated")] for sort in SORTS]
    return Weights(np.array(rows, np.float32), *(float(coefficients["limits"][name]) for name in LIMITS))


@cache
def _column(name: str) -> dict[str, float]:
    lines = COEFFICIENTS_FILE.read_text(encoding="utf-8").splitlines()
    return {row["feature"]: float(row[name]) for row in csv.DictReader(one for one in lines if one[0] != "#")}
