"""The saved model of a screening: how the customers' columns are read, the counts of words, and the prior."""

from dataclasses import asdict

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.date_cleaning import clean_dates
from sameas.fields.plan import Plan
from sameas.model.counts import COUNTS
from sameas.model.saved import Model, describe_reading
from sameas.screening.frequencies import WordCounts, count_words
from sameas.screening.profiles import Profiles, read_profiles
from sameas.settings.options import Settings
from sameas.settings.screening import Screening


def fit_model(sample: pl.DataFrame, plan: Plan, parties: Profiles, screening: Screening) -> Model:
    """Nothing is learned from the overlap, so it does not matter whether any customer is listed."""
    cells = Cells([sample], np.arange(sample.height, dtype=np.int32), sample.height)
    habits = {field.name: clean_dates(field, cells, None).habits for field in plan.fields if field.kind == "date"}
    counts = count_words(read_profiles(cells, plan, habits)[0], parties).table
    tables = [own.with_columns(field=pl.lit(field)) for field, own in habits.items()]
    document = describe_reading(plan, Settings()) | {"screening": asdict(screening)}
    return Model(document, pl.concat([COUNTS.to_frame(), *tables, counts], how="diagonal"))


def stated_screening(model: Model) -> Screening:
    if "screening" not in model.parameters:
        raise InputError("the model was not made by screen, and cannot be used by it. Name the result of a screening.")
    return Screening(**model.parameters["screening"])


def word_counts(model: Model) -> WordCounts:
    return WordCounts(model.counts)
