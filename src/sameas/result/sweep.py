"""The outcome of a sweep."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.evaluate.ranges import F1_TOLERANCE, best_ranges, show_value
from sameas.files.result_tables import csv_writer
from sameas.report.summary import warning_lines
from sameas.result.storing import write_result
from sameas.settings.embedding import Method
from sameas.settings.options import Settings
from sameas.settings.toml import dump_settings, settings_from_dict
lazy from sameas.report.sweep_page import render_page

MEASURED = {
    **dict.fromkeys(("precision", "recall", "f1", "seconds"), pl.Float64),
    **dict.fromkeys(("links_bytes", "vectors_bytes", "links", "pairs_compared"), pl.Int64),
}


@dataclass(frozen=True, repr=False)
class Sweep:
    """The result of a sweep: the parameters and the accuracy of each trial."""

    trials: pl.DataFrame
    """A row for each trial: `method`, `trial`, the parameters drawn and the measures, null if it found too much."""
    run: dict[str, Any]
    """The contents of run.json."""
    _inputs: tuple[Path, ...]

    @cached_property
    def ranges(self) -> pl.DataFrame:
        """For each `method` and `parameter`, the `low`, `high` and `best` value among its best `trials`."""
        return best_ranges(self.trials, self.run["sweep"]["parameters"])

    def best_settings(self, method: Method | None = None) -> Settings:
        """The settings of the trial with the highest F1, of one method or of all, for `link` or `dedupe`."""
        best = self._best_trials()
        if not (chosen := [trial for trial in best if method in (None, trial["method"])]):
            raise InputError(f"the sweep has no finished trial of {method or 'any method'}. Run more trials.")
        trial = max(chosen, key=lambda trial: trial["f1"])
        settings = settings_from_dict(self.run["settings"])
        drawn = {name: trial[name] for name in self.run["sweep"]["parameters"]}
        sub_words = settings.embedding.sub_words and trial["method"] == "word2vec"
        return replace(
            settings, method=trial["method"], embedding=replace(settings.embedding, sub_words=sub_words, **drawn)
        )

    def summary(self) -> str:
        """Each method's best trial and best ranges."""
        lines = [f"{self.trials.height:,} trials, judged by {self.run['outcome']['true_pairs']:,} true pairs"]
        for trial in self._best_trials():
            ranges = self.ranges.filter(method=trial["method"])
            lines += [
                "",
                "{method}: best F1 {f1:.3f}, with precision {precision:.3f} and recall {recall:.3f}".format(**trial),
                f"  {'':22}{'best':12}range of the trials within {F1_TOLERANCE} of it ({ranges['trials'][0]:,})",
            ]
            for name, *values in ranges.select("parameter", "best", "low", "high").iter_rows():
                best, low, high = (show_value(name, value) for value in values)
                span = low if low == high else f"{low} to {high}"
                lines.append(f"  {name:22}{best:12}{span}")
        return "\n".join([*lines, *warning_lines(self.run["warnings"])])

    def __repr__(self) -> str:
        return self.summary()

    def page(self) -> str:
        """The best ranges and the plots, as HTML that opens offline. It holds no value from the tables."""
        return render_page(self.trials, self.ranges, self._best_trials(), self.run)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the sweep into a folder, whole or not at all, in place of any earlier result there."""
        files: dict[str, Callable[[Path], Any]] = {
            "trials.csv": csv_writer(self.trials),
            "ranges.csv": csv_writer(self.ranges),
            "sweep.html": lambda path: path.write_text(self.page(), encoding="utf-8"),
        }
        if self._best_trials():
            files["best.toml"] = lambda path: path.write_text(dump_settings(self.best_settings()), encoding="utf-8")
        write_result(folder, files, self.run, self._inputs)

    def _best_trials(self) -> list[dict[str, Any]]:
        """For each method, the first trial with its highest F1."""
        best = self.trials.filter(pl.col("f1") == pl.col("f1").max().over("method"))
        return best.unique("method", keep="first", maintain_order=True).to_dicts()
