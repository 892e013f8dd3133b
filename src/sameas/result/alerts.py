"""The outcome of a screening."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.explain.explanation import Explanation
from sameas.files.folder import recover
from sameas.files.manifest import MANIFEST, write_json
from sameas.files.result_tables import csv_writer, read_csv
from sameas.labels.store import STORE_FILE, Verdict, needs_four_eyes, read_history, record_decisions, record_four_eyes
from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model, load_model
from sameas.report.screening import screening_aggregates, screening_page
from sameas.result.id_types import typed_ids
from sameas.result.run import describe_store, input_paths, library_versions
from sameas.result.screening_run import count_alerts, summarise_screening
from sameas.result.storing import read_frame, read_run, reading_result, write_frame, write_result
from sameas.runtime.progress import Progress
from sameas.screening.changes import NOTHING, Screened, list_changes
from sameas.screening.clearances import carry_clearances, decide, follow_parties, with_status, without_outweighed
from sameas.screening.hits import OUTWEIGHED, PAIR, PROBABILITY_DIGITS, one_for_each_pair, with_terms
from sameas.screening.model import rival_lead
lazy from sameas.explain.alerts import explain_pair

HITS_FILE, KEYS_FILE = "hits.parquet", "screened.parquet"
_LEADING = ("customer_id", "list_id", "probability", "weight", "list", "programme")
_FINDINGS = ("same_name", "contradicted", "status", "reasons")
_NAMES = ("customer_name", "listed_name")
# A column whose first hundred values were all written as "1" would be read as one of whole numbers.
_DECIMALS = {"probability": PROBABILITY_DIGITS, "weight": 1, "weight_before": 1}


@dataclass(frozen=True, repr=False)
class Alerts:
    """The result of a screening: the alerts, and the rows that could not be screened."""

    every_alert: pl.DataFrame
    """Cleared or not, each with all that is known of its `customer` and its `party`."""
    unscreened: pl.DataFrame
    """`customer_id`, `row` and `reason` of the rows that have no name to screen."""
    changes: pl.DataFrame | None
    """The alerts that are `new`, `changed` or `gone` since an earlier run, with `why` each went. None without one."""
    model: Model
    run: dict[str, Any]
    """The contents of run.json."""
    decisions: Path | None
    """The decision store. None until the result is saved, unless one was named."""
    screened: Screened
    inputs: tuple[Path, ...] = ()
    _numbered: pl.DataFrame | None = None  # see `numbered_hits`
    _four_eyes: bool | None = None  # as it was asked for
    _changes: Callable[[pl.DataFrame], pl.DataFrame] | None = None  # lists them, once the alerts are judged

    @property
    def alerts(self) -> pl.DataFrame:
        """One row for each customer and party that is not cleared, heaviest first, with the two names that matched."""
        return self._table().filter(pl.col("status") != "cleared").select(*_LEADING, *_FINDINGS, *_NAMES)

    @property
    def cleared(self) -> pl.DataFrame:
        """The alerts that stay cleared, with who cleared each, when and why."""
        return self._table().filter(status="cleared").select(*_LEADING, "reviewer", "time", "reason")

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The figures behind the report, by name. They hold no id and no value."""
        return {name: pl.DataFrame(columns) for name, columns in screening_aggregates(self.run, self.alerts).items()}

    def summary(self) -> str:
        """How each input was read, and what was found."""
        return summarise_screening(self.run)

    def explain(self, customer_id: str | int, list_id: str | int) -> Explanation:
        """Why a customer did or did not alert on a party. For a pair with no alert, the input files are read again."""
        return explain_pair(self.every_alert, self.screened.hits, self.run, self.model, str(customer_id), str(list_id))

    def report(self) -> str:
        """The contents of report.html."""
        return self._page().decode()

    def __repr__(self) -> str:
        return self.summary()

    def decide(
        self,
        customer_id: str | int,
        list_id: str | int,
        decision: Verdict,
        *,
        reason: str,
        reviewer: str | None = None,
        list: str | None = None,
    ) -> None:
        """Add to the decision store at once. `non-match` clears the alert from the next run on.

        Under four eyes, it does so when a second reviewer has decided the same.
        """
        if self.decisions is None:
            raise InputError(
                "there is nowhere to keep the decision. Screen with decisions=PATH, or load a saved result."
            )
        alerts = self.every_alert if list is None else self.every_alert.filter(list=list)
        record_decisions(self.decisions, decide(alerts, str(customer_id), str(list_id), decision, reason), reviewer)

    def with_typed_ids(self) -> Alerts:
        """The same result, with integer ids in `unscreened` and `changes` too, where a table in memory had them."""
        changes = None if self.changes is None else typed_ids(self.changes, self.run)
        return replace(self, unscreened=typed_ids(self.unscreened, self.run), changes=changes)

    def having_used(self, **entries: object) -> Alerts:
        """The same result, with these under `used` in run.json."""
        return replace(self, run=self.run | {"used": self.run["used"] | entries})

    def sparing(self, *inputs: object) -> Alerts:
        """The same result, whose `save` will not replace or remove those of `inputs` that are paths."""
        return replace(self, inputs=self.inputs + input_paths((), *inputs))

    def screened_with(self, model: Model) -> Screened:
        """What this run need not have scored again by one with that model."""
        same = model.parameters == self.model.parameters and model.counts.equals(self.model.counts)
        same &= library_versions() == self.run["versions"]
        return self.screened if same and len(self.screened.row_keys) else NOTHING

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result into a folder, whole or not at all, in place of any earlier result there."""
        result = self.for_folder(folder)
        write_result(folder, result.files(), result.run_for(folder), self.inputs)
        result.mark_store(folder)

    def mark_store(self, folder: str | os.PathLike[str]) -> None:
        """Tell the decision store of the folder that this was saved in whether a clearance needs four eyes."""
        record_four_eyes(store_of(Path(folder)), has_four_eyes(self.run))

    def for_folder(self, folder: str | os.PathLike[str]) -> Alerts:
        """The clearances and the four eyes that go with a folder apply to what is written there, unless stated."""
        store = self.decisions or kept_store(Path(folder))
        if (four_eyes := self._four_eyes) is None:
            four_eyes = has_four_eyes(_run_in(Path(folder))) or needs_four_eyes(store)
        if (store, four_eyes) == (self.decisions, has_four_eyes(self.run)):
            return self
        return replace(self, decisions=store).judged(four_eyes)

    def judged(self, four_eyes: bool) -> Alerts:
        """The same result, with each alert's status from the decision store, and the counts that follow."""
        hits, store = self.screened.hits.drop(OUTWEIGHED, strict=False), self.decisions
        alerts = one_for_each_pair(hits)
        if store is not None:
            if self._numbered is not None:
                carry_clearances(store, alerts, self._numbered)
            follow_parties(store, alerts)
            if self._four_eyes is not None:
                record_four_eyes(store, four_eyes)
        alerts = with_status(alerts, history := read_history(store), four_eyes)
        alerts, hits = without_outweighed(alerts, hits, rival_lead(self.model))
        changes = self._changes(alerts) if self._changes else self.changes
        outcome = self.run["outcome"] | count_alerts(alerts, self.unscreened, changes) | {"four_eyes": four_eyes}
        used = self.run.get("used", {}) | {"decisions": describe_store(store, history)}
        run, screened = self.run | {"outcome": outcome, "used": used}, self.screened._replace(hits=hits)
        return replace(self, every_alert=alerts, changes=changes, run=run, screened=screened, _changes=None)

    def run_for(self, folder: str | os.PathLike[str]) -> dict[str, Any]:
        """The contents of run.json for this folder.

        It names the decision store unless that is in the folder, which can then be moved.
        """
        elsewhere = self.decisions is not None and self.decisions.resolve() != Path(folder, STORE_FILE).resolve()
        return self.run | {"decisions": str(self.decisions) if elsewhere else None}

    def files(self) -> dict[str, Callable[[Path], Any]]:
        """What `save` writes before run.json."""
        alerts, (rows, parties, hits) = self.alerts, self.screened
        tables = {
            "alerts.csv": alerts.drop(_NAMES),
            "alerts_with_names.csv": alerts,
            "cleared.csv": self.cleared,
            "unscreened.csv": self.unscreened,
            **({} if self.changes is None else {"changes.csv": self.changes}),
        }
        keys = pl.DataFrame({"rows": pl.Series(rows).implode(), "parties": pl.Series(parties).implode()})
        frames = {HITS_FILE: hits.sort(*PAIR, "row_key"), KEYS_FILE: keys, COUNTS_FILE: self.model.counts}
        return {
            **{
                name: csv_writer(_with_decimals(table), include_bom=name == "alerts_with_names.csv")
                for name, table in tables.items()
            },
            **{name: partial(write_frame, frame=frame) for name, frame in frames.items()},
            PARAMETERS_FILE: partial(write_json, document=self.model.parameters),
            "report.html": lambda path: path.write_bytes(self._page()),
        }

    def _page(self) -> bytes:
        return screening_page(self.run, screening_aggregates(self.run, self.alerts))

    def _table(self) -> pl.DataFrame:
        return typed_ids(self.every_alert, self.run).with_columns(programme=pl.col("programmes").list.join("; "))


class Night(NamedTuple):
    """What a run found, before any decision is applied."""

    screened: Screened
    unscreened: pl.DataFrame
    model: Model
    run: dict[str, Any]
    numbered: pl.DataFrame | None  # see `numbered_hits`
    gone: pl.DataFrame | None  # see `why_gone`


def make_alerts(
    night: Night, earlier: Alerts | None, store: Path | None, four_eyes: bool | None, progress: Progress
) -> Alerts:
    warnings, changes = list(night.run["warnings"]), None
    if store and not store.parent.is_dir():
        lost = f"The folder of {store} is gone, so any alerts that were cleared there are open again. "
        store, warnings = None, [*warnings, f"{lost}Keep the store elsewhere with --decisions."]
    if store and not store.exists() and earlier and earlier.run["outcome"]["cleared"]:
        warnings.append(f"{store} does not exist, so the alerts that were cleared are open again.")
    if earlier is not None and night.gone is not None:
        changes = partial(list_changes, earlier=earlier.every_alert, reasons=night.gone)
    run = night.run | {"warnings": warnings}
    found = Alerts(pl.DataFrame(), night.unscreened, None, night.model, run, store, night.screened, (), night.numbered)
    result = replace(found, _four_eyes=four_eyes, _changes=changes).judged(bool(four_eyes))
    progress.close()
    return replace(result, run=result.run | {"seconds": progress.seconds})


def has_four_eyes(run: dict[str, Any]) -> bool:
    return bool(run.get("outcome", {}).get("four_eyes"))


def _with_decimals(table: pl.DataFrame) -> pl.DataFrame:
    return table.cast({name: pl.Decimal(None, digits) for name, digits in _DECIMALS.items() if name in table})


def _run_in(folder: Path) -> dict[str, Any]:
    """The run.json of a folder, or nothing."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    return {}


def store_of(folder: Path) -> Path:
    """The decision store that goes with a result folder: the one that its screening used, or else one inside it."""
    named = _run_in(folder).get("decisions")
    return Path(named) if isinstance(named, str) else (folder / STORE_FILE).absolute()


def kept_store(folder: Path) -> Path | None:
    """The decision store of a folder that is about to be written to. None for one inside it that does not exist yet."""
    recover(folder)
    store = store_of(folder)
    return store if store.exists() or store.parent != folder.absolute() else None


def load_alerts(folder: str | os.PathLike[str]) -> Alerts:
    """Read a saved screening. The status of each alert is what the decision store says now."""
    path = Path(folder)
    with reading_result(folder):
        run = read_run(path, "screen")
        keys = read_frame(path / KEYS_FILE)
        screened = Screened(
            keys["rows"][0].to_numpy(), keys["parties"][0].to_numpy(), with_terms(read_frame(path / HITS_FILE))
        )
        unscreened = read_csv(path / "unscreened.csv").cast({"row": pl.Int64})
        changes = None
        if "changes.csv" in run.pop("files"):
            changes = read_csv(path / "changes.csv").cast({"weight": pl.Float64, "weight_before": pl.Float64})
    store = store_of(path)
    four_eyes = has_four_eyes(run) or needs_four_eyes(store)
    alerts = with_status(one_for_each_pair(screened.hits), read_history(store), four_eyes)
    return Alerts(alerts, unscreened, changes, load_model(folder), run, store, screened, _four_eyes=four_eyes or None)
