"""Pairs with all that it takes to judge them. Reading and explaining them needs neither the inputs nor the engine."""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError
from sameas.explain.columns import BITS, LEVEL, LOOK_ALIKE, LOOK_ALIKES, STEP
from sameas.explain.explanation import MISSING_LEVEL, Explanation, Rival, Step, Term
from sameas.files.folder import recover
from sameas.files.manifest import write_json
from sameas.result.storing import read_frame, reading_result, write_frame

LEGEND_FILE, PAIRS_FILE = "review_set.json", "review_pairs.parquet"
RIVALS = 5  # of each record: its most probable other partners
FELLOWS = 12  # of each cluster with a pair for review: the members whose rows are kept
NOTABLE = 0.01  # the chance from which a kind of look-alike is named
SURE = 21.0  # log odds from which a probability rounds to 1


@dataclass(frozen=True, repr=False)
class ReviewSet:
    """The pairs for review and samples of the others, with their reasons and their records."""

    pairs: pl.DataFrame
    """`left_id`, `right_id`, `probability`, `weight`, `decision`, `status` and `stratum`, then the reasons.

    `stratum` is null for a pair that is only here as a rival. Each stratum comes in a seeded random order.
    """
    records: tuple[pl.DataFrame, ...]
    """For each input, the `id` and the `values`, a struct of all columns as read, of each row that may be shown."""
    legend: dict[str, Any]
    """The `strata`; the `terms`, each with its field and that field's columns; and the name of the `last_step`."""

    @property
    def strata(self) -> pl.DataFrame:
        """For each `stratum`: its `decision`, its probabilities from `low` to `high`, its `size`, and how many of its
        pairs were `sampled`."""
        schema = {"stratum": pl.String, "decision": pl.String, "low": pl.Float64, "high": pl.Float64}
        return pl.DataFrame(self.legend["strata"], schema | {"size": pl.Int64, "sampled": pl.Int64})

    def rows(self, side: int, id: str | int) -> list[dict[str, Any]]:
        """The rows of a left (0) or a right (1) record, as read. There is one, unless rows may share an id."""
        return self.records[-side].filter(id=str(id))["values"].to_list()

    def explain(self, left_id: str | int, right_id: str | int) -> Explanation:
        """Why one of `pairs` was decided as it was."""
        left_id, right_id = str(left_id), str(right_id)
        found = self.pairs.filter(left_id=left_id, right_id=right_id)
        if found.is_empty():
            raise InputError(f"{left_id!r} and {right_id!r} are not a pair of the review set. Use result.explain.")
        pair, rows = found.row(0, named=True), (self.rows(0, left_id), self.rows(1, right_id))
        terms = tuple(
            Term(
                name,
                term["field"],
                _text(rows[0], term["columns"][0]),
                _text(rows[1], term["columns"][-1]),
                pair[LEVEL + name] or MISSING_LEVEL,
                pair.get(BITS + name),
            )
            for name, term in self.legend["terms"].items()
        )
        kinds = sorted(_starting(pair, LOOK_ALIKE), key=lambda kind: -kind[1])
        return Explanation(
            left_id,
            right_id,
            pair["decision"],
            pair["probability"],
            pair["status"],
            terms,
            tuple(self._steps(pair, math.fsum(term.bits or 0.0 for term in terms))),
            tuple(kind for kind in kinds if kind[1] >= NOTABLE),
            self._rivals(left_id, right_id),
            pair.get("similarity"),
        )

    def files(self) -> dict[str, Callable[[Path], None]]:
        """What to write into the folder of a result."""
        frames = dict(zip(_frame_files(len(self.records)), (self.pairs, *self.records), strict=True))
        files = {name: partial(write_frame, frame=frame) for name, frame in frames.items()}
        return {**files, LEGEND_FILE: partial(write_json, document=self.legend)}

    def _steps(self, pair: dict[str, Any], total: float) -> Iterator[Step]:
        """The stored steps give the pair's odds by itself. The last is whatever leads from there to its probability."""
        if not (stored := _starting(pair, STEP)):
            return
        for name, bits in stored:
            total += bits
            if name == LOOK_ALIKES and bits < -1:
                name += f", chiefly {max(_starting(pair, LOOK_ALIKE), key=lambda kind: kind[1])[0]}"
            yield Step(name, bits, _probability(total))
        if (chance := pair["probability"]) is None:
            return
        if chance == round(_probability(total), 6):
            bits = 0.0
        else:
            bits = (math.log2(chance / (1 - chance)) if 0 < chance < 1 else SURE if chance else -SURE) - total
        yield Step("the label" if pair["status"] == "labelled" else self.legend["last_step"], bits, chance)

    def _rivals(self, left_id: str, right_id: str) -> tuple[Rival, ...]:
        left, right = pl.col("left_id"), pl.col("right_id")
        ends = [left == left_id, right == right_id]
        if len(self.records) == 1:
            ends = [(left == id) | (right == id) for id in (left_id, right_id)]
        others = self.pairs.select(Rival._fields).filter(ends[0] != ends[1]).drop_nulls("probability")
        others = others.sort("probability", "weight", left, right, descending=[True, True, False, False])
        return tuple(Rival(*row) for end in ends for row in others.filter(end).head(RIVALS).rows())


def load_review_set(folder: str | os.PathLike[str]) -> ReviewSet:
    """The review set of a saved result, without the rest of it."""
    recover(folder)
    if not Path(folder, LEGEND_FILE).exists():
        raise InputError(f"{folder} holds no review set. Give the --out folder of a run, or run the job again.")
    with reading_result(folder):
        legend = json.loads(Path(folder, LEGEND_FILE).read_bytes())
        pairs, *records = (read_frame(Path(folder, name)) for name in _frame_files(legend["tables"]))
    return ReviewSet(pairs, tuple(records), legend)


def _frame_files(tables: int) -> list[str]:
    return [PAIRS_FILE, *(f"review_records_{number + 1}.parquet" for number in range(tables))]


def _starting(pair: dict[str, Any], prefix: str) -> list[tuple[str, float]]:
    return [(name.removeprefix(prefix), value) for name, value in pair.items() if name.startswith(prefix)]


def _text(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> str | None:
    def cell(value: str | list[str | None]) -> str:
        return value if isinstance(value, str) else " | ".join(filter(None, value))

    texts = (" ".join(cell(row[name]) for name in columns if row[name]) for row in rows)
    return " | ".join(dict.fromkeys(filter(None, texts))) or None


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.pow(2, -max(log_odds, -500)))
