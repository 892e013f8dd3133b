"""An explicit model in its saved form, and back."""

from collections.abc import Mapping
from dataclasses import asdict

import polars as pl

from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.methods.explicit.frequencies import Tally
from sameas.model.counts import tabulate_counts
from sameas.model.saved import ExplicitModel, describe_reading
from sameas.model.stated import Learned
from sameas.settings.options import Settings


def describe_explicit(
    plan: Plan, settings: Settings, records: Records, learned: Learned | None, tallies: Mapping[str, Tally]
) -> ExplicitModel:
    """The saved form of an explicit model.

    Match rules learn nothing. An outside frequency table is saved with the model, which then needs no file.
    """
    document = describe_reading(plan, settings) | ({"learned": asdict(learned)} if learned else {})
    counts = [tally.counts.with_columns(comparison=pl.lit(name)) for name, tally in tallies.items()]
    return ExplicitModel(document, pl.concat([tabulate_counts(records, None), *counts], how="diagonal"))


def saved_tallies(model: ExplicitModel, learned: Learned) -> dict[str, Tally]:
    return {
        name: Tally(model.counts.filter(comparison=name).select("value", "count"), term.counted, term.unseen)
        for name, term in learned.terms.items()
        if term.counted is not None
    }
