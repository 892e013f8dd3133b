"""Screen a file of customers against watch lists."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import Plan
from sameas.files.batches import read_batches
from sameas.files.tables import Source, Table
from sameas.model.saved import Model
from sameas.result.alerts import Alerts, make_alerts
from sameas.result.screening_run import Tally, describe_screening
from sameas.runtime.arrays import Longs
from sameas.runtime.progress import Progress
from sameas.runtime.threads import both, each_as_read
from sameas.screening.changes import NOTHING, Screened
from sameas.screening.clearances import numbered_hits
from sameas.screening.customers import numbered, read_customers, sample_rows, unscreened_rows
from sameas.screening.hits import tabulate_hits
from sameas.screening.matcher import Matcher
from sameas.screening.model import settle_model, word_counts
from sameas.screening.parties import Parties, read_parties
from sameas.screening.profiles import take_profiles
from sameas.settings.options import Settings
from sameas.settings.screening import Screening

BATCH, MOST_AT_ONCE = 100_000, 4  # rows, and batches; each takes about 150 MB while it is screened


class Found(NamedTuple):
    """In one batch or more."""

    hits: pl.DataFrame
    unscreened: pl.DataFrame
    row_keys: Longs
    tally: Tally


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


def run_screening(
    inputs: Inputs,
    screening: Screening,
    model: Model | None,
    earlier: Alerts | None,
    store: Path | None,
    progress: Progress,
) -> tuple[Alerts, Parties]:
    progress.begin("reading")
    settings, customers = inputs.settings, inputs.customers()
    parties, sample = both(lambda: read_parties(inputs.lists, settings, inputs.list_encoding), customers.sample)
    model, plan = settle_model(sample, parties.profiles, settings, screening, model)
    if earlier is not None:
        _check_ids(sample.name, plan, parties, earlier)
    del sample

    progress.begin("screening")
    before = earlier.screened_with(model) if earlier and customers.keeps_keys else NOTHING
    screener = BatchScreener(parties, model, plan, screening, before)
    (hits, unscreened, row_keys, tally), table = customers.screen(screener)

    progress.begin("tabulating")
    renumbered, hits = numbered_hits(hits, plan.tables[0], parties), hits.drop("row")
    row_keys.sort()
    now = Screened(row_keys, np.sort(parties.frame["party_key"].to_numpy()), hits)
    if before is not NOTHING:
        now = now._replace(hits=pl.concat([hits, now.still_true(before.hits)]))
    run = describe_screening(table, plan, settings, model, parties, tally, screener.changed if earlier else None)
    run |= {"encoding": inputs.encoding, "list_encoding": inputs.list_encoding}
    paths = [path for one in parties.lists for path in one.paths]
    if table.sha256:
        paths.append(Path(table.name))
    unscreened = unscreened.sort("row", "customer_id")
    return make_alerts(now, unscreened, model, run, earlier, store, paths, progress, renumbered), parties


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

    def __init__(self, parties: Parties, model: Model, plan: Plan, screening: Screening, before: Screened) -> None:
        self._plan, self._habits, self._before = plan, model.habits(), before
        changed, counts = np.flatnonzero(~before.has_parties(parties.frame["party_key"])), word_counts(model)
        self.id_column, self.changed = plan.tables[0].id, len(changed)
        rounds = [parties] + ([parties.take(changed)] if len(changed) and len(before.row_keys) else [])
        self._rounds = [(own.frame, Matcher(own.profiles, own.kinds, counts, screening)) for own in rounds]

    def __call__(self, batch: Table, rows_before: int) -> Found:
        customers = read_customers(batch, rows_before, self._plan, self._habits)
        known, hits = self._before.has_rows(customers.rows["row_key"]), []
        for (parties, matcher), which in zip(self._rounds, (~known, known), strict=False):
            profiles = customers.profiles if which.all() else take_profiles(customers.profiles, np.flatnonzero(which))
            hits.append(tabulate_hits(matcher.screen(profiles), customers.rows.filter(which), profiles, parties))
        without_id = batch.frame[self.id_column].null_count() if self.id_column else 0
        filled = Counter({column.name: column.count() for column in batch.frame})
        tally = Tally(len(known), int(np.count_nonzero(~known)), without_id, customers.unread, filled)
        return Found(pl.concat(hits), unscreened_rows(customers), customers.rows["row_key"].to_numpy(), tally)


def merge_found(found: list[Found]) -> Found:
    hits, unscreened, keys, tallies = zip(*found, strict=True)
    return Found(
        pl.concat(hits, rechunk=True), pl.concat(unscreened, rechunk=True), np.concatenate(keys), Tally.of(tallies)
    )


def _check_ids(name: str, plan: Plan, parties: Parties, earlier: Alerts) -> None:
    numbered = [f"{one['name']}, in the earlier run," for one in earlier.run["inputs"] if not one["id"]]
    numbered += [name] if plan.tables[0].id is None else []
    numbered += [one.table.name for one in parties.lists if not one.plan.tables[0].id]
    if numbered:
        raise InputError(
            f"{numbered[0]} has no id column, and row numbers shift from one night to the next, so two runs cannot be "
            "compared. Screen once without --since, and name the column with --id or --list-id if it is not found."
        )
