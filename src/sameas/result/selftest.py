"""The outcome of a self-test of screening."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.files.result_tables import csv_writer
from sameas.report.summary import warning_lines
from sameas.result.storing import write_result


@dataclass(frozen=True, repr=False)
class SelfTest:
    """The result of a self-test of screening: recall on altered names, beside the real alert rates."""

    recall: pl.DataFrame
    """For what is `given`, each `alteration` and each `cut_off`: the number of `cases`, and the share that alert."""
    alert_rates: pl.DataFrame
    """At each `cut_off`, the `alerts` on the real customers, and how many `customers` have one."""
    cases: pl.DataFrame
    """Every test customer, with the `probability` of its own party. Null is below the lowest cut-off."""
    run: dict[str, Any]
    inputs: tuple[Path, ...]

    def summary(self) -> str:
        outcome, width = self.run["outcome"], max(map(len, self.recall["alteration"])) + 2
        cut_offs = [
            f"{cut:g}*" if cut == outcome["alert_probability"] else f"{cut:g}" for cut in self.alert_rates["cut_off"]
        ]

        def line(label: str, count: str, cells: list[str]) -> str:
            return f"{label:{width}}{count:>7}" + "".join(f"{cell:>8}" for cell in cells)

        lines = [
            "Recall on {parties_tested:,} of {parties:,} parties by cut-off, with seed {seed}; * is in use".format(
                **outcome
            )
        ]
        kinds = self.recall.group_by("given", "alteration", "cases", maintain_order=True).agg("recall")
        for (given,), rows in kinds.group_by("given", maintain_order=True):
            lines += ["", line(f"Given the {given}", "cases", cut_offs)]
            lines += [
                line(f"  {kind}", f"{cases:,}", [f"{share:.1%}" for share in shares])
                for _, kind, cases, shares in rows.rows()
            ]
        rates = [f"{rate:.2f}" for rate in self.alert_rates["per_1000_rows"]]
        lines += ["", line("Customers alerted, per 1,000 rows", f"{outcome['rows']:,}", rates)]
        return "\n".join([*lines, *warning_lines(self.run["warnings"])])

    def __repr__(self) -> str:
        return self.summary()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write recall.csv, alert_rates.csv, cases.csv and run.json, whole or not at all."""
        if Path(folder, "alerts.csv").exists():
            raise InputError(f"{folder} holds a screening, which the self-test would replace. Choose another --out.")
        files: dict[str, Callable[[Path], Any]] = {
            "recall.csv": csv_writer(self.recall, float_precision=4),
            "alert_rates.csv": csv_writer(self.alert_rates, float_precision=4),
            "cases.csv": csv_writer(self.cases),
        }
        write_result(folder, files, self.run, self.inputs)
