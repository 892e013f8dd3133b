"""The outcome of a screening."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.folder import recover
from sameas.files.manifest import MANIFEST, write_json
from sameas.files.result_tables import csv_writer, read_csv
from sameas.labels.store import STORE_FILE, Verdict, read_history, record_decisions
from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model, load_model
from sameas.result.explanation import Explanation
from sameas.result.id_types import typed_ids
from sameas.result.run import input_paths, library_versions
from sameas.result.screening_report import screening_aggregates, screening_page
from sameas.result.screening_run import count_alerts, summarise_screening
from sameas.result.storing import read_frame, read_run, reading_result, write_frame, write_result
from sameas.runtime.progress import Progress
from sameas.screening.changes import NOTHING, Screened, list_changes
from sameas.screening.clearances import carry_clearances, decide, with_status
from sameas.screening.hits import PAIR, one_for_each_pair
lazy from sameas.result.alert_explaining import explain_pair

HITS_FILE, KEYS_FILE = "hits.parquet", "screened.parquet"
_LEADING = ("customer_id", "list_id", "probability", "weight", "list", "programme")
_FINDINGS = ("same_name", "contradicted", "status", "reasons")
_NAMES = ("customer_name", "listed_name")


@dataclass(frozen=True, repr=False)
class Alerts:
    every_alert: pl.DataFrame
    """Cleared or not, each with all that is known of its `customer` and its `party`."""
    unscreened: pl.DataFrame
    """`customer_id`, `row` and `reason` of the rows that have no name to screen."""
    changes: pl.DataFrame | None
    """The alerts that are `new`, `changed` or `gone` since an earlier run. None without one."""
    model: Model
    run: dict[str, Any]
    """The contents of run.json."""
    decisions: Path | None
    """The decision store. None until the result is saved, unless one was named."""
    screened: Screened
    inputs: tuple[Path, ...] = ()
    _numbered: pl.DataFrame | None = None  # see `numbered_hits`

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
        return explain_pair(self.every_alert, self.run, self.model, str(customer_id), str(list_id))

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
        """Add to the decision store at once. `non-match` clears the alert from the next run on."""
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

    def for_folder(self, folder: str | os.PathLike[str]) -> Alerts:
        """If no decision store was named, the clearances that go with a folder apply to what is written there."""
        if self.decisions is not None or (store := kept_store(Path(folder))) is None:
            return self
        alerts = _judged(self.screened.hits, store, self._numbered)
        run = self.run | {"outcome": self.run["outcome"] | count_alerts(alerts, self.unscreened, self.changes)}
        return replace(self, every_alert=alerts, run=run, decisions=store)

    def run_for(self, folder: str | os.PathLike[str]) -> dict[str, Any]:
        """run.json names the decision store unless it is in the folder, which can then be moved."""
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
            **{name: csv_writer(table, include_bom=name == "alerts_with_names.csv") for name, table in tables.items()},
            **{name: partial(write_frame, frame=frame) for name, frame in frames.items()},
            PARAMETERS_FILE: partial(write_json, document=self.model.parameters),
            "report.html": lambda path: path.write_bytes(self._page()),
        }

    def _page(self) -> bytes:
        return screening_page(self.run, screening_aggregates(self.run, self.alerts))

    def _table(self) -> pl.DataFrame:
        return typed_ids(self.every_alert, self.run).with_columns(programme=pl.col("programmes").list.join("; "))


def make_alerts(
    screened: Screened,
    unscreened: pl.DataFrame,
    model: Model,
    run: dict[str, Any],
    earlier: Alerts | None,
    store: Path | None,
    inputs: Sequence[Path],
    progress: Progress,
    numbered: pl.DataFrame | None,
) -> Alerts:
    if store and not store.parent.is_dir():
        lost = f"The folder of {store} is gone, so any alerts that were cleared there are open again. "
        store, run = None, run | {"warnings": [*run["warnings"], f"{lost}Keep the store elsewhere with --decisions."]}
    alerts = _judged(screened.hits, store, numbered)
    changes = None if earlier is None else list_changes(alerts, earlier.every_alert)
    run = run | {"outcome": run["outcome"] | count_alerts(alerts, unscreened, changes)}
    if store and not store.exists() and earlier and earlier.run["outcome"]["cleared"]:
        run["warnings"] = [*run["warnings"], f"{store} does not exist, so the alerts that were cleared are open again."]
    progress.close()
    run["seconds"] = progress.seconds
    return Alerts(alerts, unscreened, changes, model, run, store, screened, (), numbered).sparing(*inputs)


def _judged(hits: pl.DataFrame, store: Path | None, numbered: pl.DataFrame | None = None) -> pl.DataFrame:
    alerts = one_for_each_pair(hits)
    if store is not None and numbered is not None:
        carry_clearances(store, alerts, numbered)
    return with_status(alerts, read_history(store))


def store_of(folder: Path) -> Path:
    """The decision store that goes with a result folder: the one that its screening used, or else one inside it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Path(json.loads((folder / MANIFEST).read_bytes())["decisions"])
    return (folder / STORE_FILE).absolute()


def kept_store(folder: Path) -> Path | None:
    """`store_of` a folder that is about to be written to, unless that is one inside it that does not exist yet."""
    recover(folder)
    store = store_of(folder)
    return store if store.exists() or store.parent != folder.absolute() else None


def load_alerts(folder: str | os.PathLike[str]) -> Alerts:
    """Read a saved screening. The status of each alert is what the decision store says now."""
    path = Path(folder)
    with reading_result(folder):
        run = read_run(path, "screen")
        keys = read_frame(path / KEYS_FILE)
        screened = Screened(keys["rows"][0].to_numpy(), keys["parties"][0].to_numpy(), read_frame(path / HITS_FILE))
        unscreened = read_csv(path / "unscreened.csv").cast({"row": pl.Int64})
        changes = None
        if "changes.csv" in run.pop("files"):
            changes = read_csv(path / "changes.csv").cast({"weight": pl.Float64, "weight_before": pl.Float64})
    store = store_of(path)
    return Alerts(_judged(screened.hits, store), unscreened, changes, load_model(folder), run, store, screened)
