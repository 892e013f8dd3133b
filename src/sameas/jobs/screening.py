"""Screen a file of customers against watch lists."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import Plan
from sameas.files.batches import read_batches
from sameas.files.tables import Source, Table
from sameas.model.saved import Model
from sameas.result.alerts import Alerts, Night, make_alerts
from sameas.result.run import library_versions
from sameas.result.screening_run import Tally, describe_lists, describe_screening
from sameas.runtime.arrays import Longs
from sameas.runtime.progress import Progress
from sameas.runtime.threads import both, each_as_read
from sameas.screening.changes import NOTHING, Screened, why_gone
from sameas.screening.clearances import numbered_hits
from sameas.screening.customers import numbered, read_customers, sample_rows, unscreened_rows
from sameas.screening.hits import tabulate_hits, with_probabilities
from sameas.screening.model import make_matcher, settle_model
from sameas.screening.parties import Parties, read_parties
from sameas.screening.profiles import take_profiles
from sameas.screening.shrinkage import accept_losses, alert_losses, customer_losses, list_losses
from sameas.settings.options import Settings
from sameas.settings.screening import Screening

BATCH, MOST_AT_ONCE = 100_000, 4  # rows, and batches; each takes about 150 MB while it is screened


class Found(NamedTuple):
    """In one batch or more."""

    hits: pl.DataFrame
    unscreened: pl.DataFrame
    row_keys: Longs
    tally: Tally
    watched: pl.DataFrame  # `customer_id` and `row_key` of the rows whose ids had an alert in the earlier run


class Customers(Protocol):
    """A table that is gone through twice, here or on a cluster."""

    @property
    def keeps_keys(self) -> bool: ...

    def sample(self) -> Table: ...

    def screen(self, screener: BatchScreener) -> tuple[Found, Table]:
        """What all the batches gave, and the table's name, hash and blank rows."""


class Inputs(NamedTuple):
    customers: Callable[[], Customers]
    lists: Sequence[Source]
    settings: Settings
    encoding: str | None
    list_encoding: str | None


class Controls(NamedTuple):
    earlier: Alerts | None = None
    store: Path | None = None
    four_eyes: bool | None = None  # None leaves it to the folder that the result is saved in
    allow_shrinkage: bool = False


def run_screening(
    inputs: Inputs, screening: Screening, model: Model | None, controls: Controls, progress: Progress
) -> tuple[Alerts, Parties]:
    progress.begin("reading")
    settings, customers, earlier = inputs.settings, inputs.customers(), controls.earlier
    parties, sample = both(lambda: read_parties(inputs.lists, settings, inputs.list_encoding), customers.sample)
    lists, losses = describe_lists(parties), []
    if earlier is not None:
        losses += accept_losses(list_losses(earlier.run["inputs"][1:], lists), controls.allow_shrinkage)
    model, plan = settle_model(sample, parties.profiles, settings, screening, model)
    if earlier is not None:
        _check_ids(sample.name, plan, parties, earlier)
    del sample

    progress.begin("screening")
    before = earlier.screened_with(model) if earlier and customers.keeps_keys else NOTHING
    alerted = earlier.screened.hits["customer_id"].unique() if earlier else pl.Series(dtype=pl.String)
    screener = BatchScreener(parties, model, plan, screening, before, alerted)
    (hits, unscreened, row_keys, tally, watched), table = customers.screen(screener)
    gone = None
    if earlier is not None:
        named = tally.rows - unscreened.height
        losses += accept_losses(customer_losses(earlier.run["outcome"], named), controls.allow_shrinkage)
        keys_hold = earlier.run["versions"]["polars"] == library_versions()["polars"]
        gone = why_gone(earlier.screened.hits, watched, parties.frame, keys_hold)

    progress.begin("tabulating")
    renumbered, hits = numbered_hits(hits, plan.tables[0], parties), hits.drop("row")
    row_keys.sort()
    now = Screened(row_keys, np.sort(parties.frame["party_key"].to_numpy()), hits)
    if before is not NOTHING:
        hits = pl.concat([hits, now.still_true(before.hits).select(hits.columns)])
    if earlier is not None and not losses and earlier.model.parameters["screening"] == model.parameters["screening"]:
        losses += accept_losses(alert_losses(earlier.screened.hits, hits), controls.allow_shrinkage)
    now = now._replace(hits=with_probabilities(hits, screening.prior))
    run = describe_screening(table, plan, settings, model, parties, lists, tally, screener.changed if earlier else None)
    run |= {"encoding": inputs.encoding, "list_encoding": inputs.list_encoding, "warnings": run["warnings"] + losses}
    paths = [path for one in parties.lists for path in one.paths]
    if table.sha256:
        paths.append(Path(table.name))
    night = Night(now, unscreened.sort("row", "customer_id"), model, run, renumbered, gone)
    return make_alerts(night, earlier, controls.store, controls.four_eyes, progress).sparing(*paths), parties


class LocalCustomers:
    keeps_keys = True

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._batches = read_batches(source, label="customers", encoding=encoding, rows=BATCH)

    def sample(self) -> Table:
        return sample_rows(self._batches)

    def screen(self, screener: BatchScreener) -> tuple[Found, Table]:
        batches, found = self._batches, list[Found]()
        for one in each_as_read(lambda task: screener(*task), numbered(batches), MOST_AT_ONCE):
            found = [merge_found(found), one] if len(found) > 50 else [*found, one]
        read = Table(pl.DataFrame(), batches.name, batches.sha256, batches.blank_rows, notes=tuple(batches.notes))
        return merge_found(found), read


class BatchScreener:
    """Rows that were screened `before` meet only the parties that are new or changed since then."""

    def __init__(
        self, parties: Parties, model: Model, plan: Plan, screening: Screening, before: Screened, watched: pl.Series
    ) -> None:
        self._plan, self._cleaning, self._before, self._watched = plan, model.cleaning(), before, watched.implode()
        changed = np.flatnonzero(~before.has_parties(parties.frame["party_key"]))
        self.id_column, self.changed = plan.tables[0].id, len(changed)
        rounds = [parties] + ([parties.take(changed)] if len(changed) and len(before.row_keys) else [])
        self._rounds = [(own.frame, make_matcher(own, model, screening)) for own in rounds]

    def __call__(self, batch: Table, rows_before: int) -> Found:
        customers = read_customers(batch, rows_before, self._plan, self._cleaning)
        known, hits = self._before.has_rows(customers.rows["row_key"]), []
        for (parties, matcher), which in zip(self._rounds, (~known, known), strict=False):
            profiles = customers.profiles if which.all() else take_profiles(customers.profiles, np.flatnonzero(which))
            hits.append(tabulate_hits(matcher.screen(profiles), customers.rows.filter(which), profiles, parties))
        without_id = batch.frame[self.id_column].null_count() if self.id_column else 0
        filled = Counter({column.name: column.count() for column in batch.frame})
        tally = Tally(len(known), int(np.count_nonzero(~known)), without_id, customers.unread, filled)
        watched = customers.rows.filter(pl.col("customer_id").is_in(self._watched)).drop("row")
        return Found(pl.concat(hits), unscreened_rows(customers), customers.rows["row_key"].to_numpy(), tally, watched)


def merge_found(found: list[Found]) -> Found:
    hits, unscreened, keys, tallies, watched = zip(*found, strict=True)
    join = partial(pl.concat, rechunk=True)
    return Found(join(hits), join(unscreened), np.concatenate(keys), Tally.of(tallies), join(watched))


def _check_ids(name: str, plan: Plan, parties: Parties, earlier: Alerts) -> None:
    numbered = [f"{one['name']}, in the earlier run," for one in earlier.run["inputs"] if not one["id"]]
    numbered += [name] if plan.tables[0].id is None else []
    numbered += [one.table.name for one in parties.lists if not one.plan.tables[0].id]
    if numbered:
        raise InputError(
            f"{numbered[0]} has no id column, and row numbers shift from one night to the next, so two runs cannot be "
            "compared. Screen once without --since, and name the column with --id or --list-id if it is not found."
        )
