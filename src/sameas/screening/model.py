"""The saved model of a screening: how the customers' columns are read, the counts of words, and the weights."""

import json
import math
from dataclasses import asdict, replace

import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.date_cleaning import clean_dates
from sameas.fields.infer import plan_settings
from sameas.fields.infer.screening import infer_screening_plan
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.model.counts import COUNTS
from sameas.model.saved import Model, ScreeningModel, describe_reading
from sameas.screening.columns import read_profiles
from sameas.screening.frequencies import WordCounts, count_words
from sameas.screening.matcher import Matcher
from sameas.screening.names.coefficients import Coefficients, as_weights, fitted_coefficients, stated_coefficients
from sameas.screening.parties import Parties
from sameas.screening.profiles import Profiles
from sameas.settings.options import Column, Settings, TableSettings
from sameas.settings.screening import Screening

# Bits by which a customer's likeliest party keeps another of the same list from alerting. On published aliases it
# removes a good part of the alerts on relatives and sister bodies, and hardly a true one.
LEAD = 1.5


def settle_model(
    sample: Table, parties: Profiles, settings: Settings, screening: Screening, saved: Model | None
) -> tuple[Model, Plan]:
    """Nothing is learned from the overlap, so it does not matter whether any customer is listed.

    A `saved` model keeps its counts, its ids and its reading of the columns that it knows. The others are inferred
    again, since one that was empty then may hold a name now.
    """
    stated = _with_columns_of(saved, sample, settings) if saved else settings
    plan = infer_screening_plan(sample, stated, listed=False, find_key=saved is None)
    weights = model_coefficients(saved) if saved else fitted_coefficients()
    document = describe_reading(plan, Settings()) | {"screening": asdict(screening), "coefficients": weights}
    counts = saved.counts if saved else _count(sample.frame, plan, parties)
    return ScreeningModel(json.loads(json.dumps(document)), counts), plan


def _with_columns_of(saved: Model, sample: Table, settings: Settings) -> Settings:
    known = plan_settings(saved.plan_for([sample], settings, screening=True), Settings())
    stated = {**settings.columns, **settings.left.columns}
    columns = {
        name: replace(column, separator=column.separator or None)
        for name, column in known.columns.items()
        if isinstance(column, Column) and name not in stated
    }
    return replace(settings, left=TableSettings(id=known.id or None, columns={**columns, **settings.left.columns}))


def _count(sample: pl.DataFrame, plan: Plan, parties: Profiles) -> pl.DataFrame:
    cells = Cells.of_rows(sample)
    cleaning = {field.name: clean_dates(field, cells, None).cleaning for field in plan.fields if field.kind == "date"}
    counts = count_words(read_profiles(cells, plan, cleaning)[0], parties).table
    tables = [own.with_columns(field=pl.lit(field)) for field, own in cleaning.items()]
    return pl.concat([COUNTS.to_frame(), *tables, counts], how="diagonal")


def stated_screening(model: Model) -> Screening:
    if not isinstance(model, ScreeningModel):
        raise InputError("the model was not made by screen, and cannot be used by it. Name the result of a screening.")
    return model.screening


def model_coefficients(model: Model) -> Coefficients:
    return model.parameters.get("coefficients") or stated_coefficients()


def has_stated_weights(model: Model | None) -> bool:
    return model is not None and model_coefficients(model) == stated_coefficients()


def rival_lead(model: Model | None) -> float:
    """A model with stated weights keeps the alerts that it gave."""
    return math.inf if has_stated_weights(model) else LEAD


def make_matcher(parties: Parties, model: Model | None, screening: Screening) -> Matcher:
    """Without a model, words are counted in the lists alone."""
    counts = WordCounts(model.counts) if model else count_words(None, parties.profiles)
    try:
        weights = as_weights(model_coefficients(model) if model else fitted_coefficients())
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("the model's coefficients are damaged. Put back model.json as it was written.") from error
    return Matcher(parties.profiles, parties.kinds, counts, weights, screening)
