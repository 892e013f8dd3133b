"""Two runs of one job side by side, for change control."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

import polars as pl

from sameas.entities.resolution import Resolution
from sameas.entities.store import stack_of
from sameas.errors import InputError
from sameas.evaluate.text_table import text_table
from sameas.fields.infer.sample import flatten
from sameas.labels.store import ENDS
from sameas.report.summary import column_readings, printable
from sameas.report.tables import file_name
from sameas.result.alerts import Alerts
from sameas.result.result import Result, input_tables

MOVED_BITS = 0.5  # by which a weight must differ to be listed: the odds of a pair then change by 40%
DRIFT = 0.05  # of a column's cells; two samples of one column differ by well under half of that
SAMPLE, FEW_KINDS = 20_000, 50  # cells of a column; and the distinct values up to which it is compared by its values
SHOWN = 10  # rows of each table in the summary
_COLUMNS = dict.fromkeys(("input", "column", "drift", "before", "after"), pl.String)
_WEIGHTS = {"comparison": pl.String, "level": pl.String, "weight": pl.Float64}


@dataclass(frozen=True, repr=False)
class Diff:
    """What differs between an earlier and a later run."""

    pairs: pl.DataFrame
    """`left_id`, `right_id` and `change`: `gained` or `lost` as a match or an alert. `before` and `after` are the
    probabilities, where the pair is listed."""
    entities: pl.DataFrame | None
    """`entity`, `records` and `change`, for each set of records that only one run has as an entity or cluster."""
    weights: pl.DataFrame
    """`comparison`, `level`, and its bits `before` and `after`, from the largest move."""
    columns: pl.DataFrame
    """`input`, `column`, the kind of `drift`, and how it was `before` and is `after`."""
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        """The counts, and the first rows of each table."""
        lines = []
        for title, table in {"Pairs": self.pairs, "Entities": self.entities}.items():
            if table is not None:
                gained = int((table["change"] == "gained").sum())
                lines += [f"{title}: {gained:,} gained, {table.height - gained:,} lost", *_first_rows(table)]
        lines += [
            f"Weights that moved by {MOVED_BITS} bits or more: {self.weights.height:,}",
            *_first_rows(self.weights),
        ]
        lines += [f"Columns that drifted: {self.columns.height:,}", *_first_rows(self.columns, self.columns.height)]
        return "\n".join([*lines, *self.notes]).rstrip()

    def __repr__(self) -> str:
        return self.summary()


def compare_runs(before: Result | Alerts, after: Result | Alerts) -> Diff:
    """Both must be runs of one job."""
    if len({first := _job(before), second := _job(after)}) > 1:
        raise InputError(f"the runs are of different jobs, {first} and {second}. Give two runs of one job.")
    runs = before, after
    pairs = _gained_and_lost(*map(_pairs, runs))
    members = [own for own in map(_members, runs) if own is not None]
    tables = [_inputs(run) for run in runs]
    unread = any(frame is None for own in tables for _, frame in own.values())
    notes = ["The rows of some inputs are not at hand, so only the counts of their cells were compared."]
    columns = pl.DataFrame(list(_drifts(*tables)), _COLUMNS, orient="row")
    return Diff(pairs, _regrouped(*members) if members else None, _moved(*runs), columns, tuple(notes * unread))


def _job(result: Result | Alerts) -> str:
    return "resolve" if isinstance(result, Resolution) else str(result.run["job"])


def _pairs(result: Result | Alerts) -> pl.DataFrame:
    ends = ENDS if isinstance(result, Result) else ["customer_id", "list_id"]
    table = result.links if isinstance(result, Result) else result.alerts
    found = pl.col("decision") == "match" if isinstance(result, Result) else pl.lit(True)
    ids = (pl.col(end).cast(pl.String).alias(name) for end, name in zip(ends, ENDS, strict=True))
    return table.select(*ids, "probability", found=found).unique(ENDS, maintain_order=True)


def _gained_and_lost(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    both = before.join(after, ENDS, "full", coalesce=True, suffix="_after").with_columns(
        pl.col(pl.Boolean).fill_null(False)
    )
    change = pl.when("found").then(pl.lit("lost")).otherwise(pl.lit("gained"))
    both = both.filter(pl.col("found") != pl.col("found_after"))
    return both.select(*ENDS, change=change, before="probability", after="probability_after").sort("change", *ENDS)


def _members(result: Result | Alerts) -> pl.DataFrame | None:
    if isinstance(result, Resolution):
        return result.entities.select(id=pl.col("source") + ":" + pl.col("id"), entity="entity_id")
    if isinstance(result, Alerts) or result.clusters is None:
        return None
    return result.clusters.select("id", entity="cluster_id").cast(pl.String)


def _regrouped(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """An entity is the same in both runs if it has the same records, whatever it is called."""
    lost, gained = (
        own.group_by("entity").agg(records=pl.len(), key=pl.col("id").hash().bitwise_xor()) for own in (before, after)
    )
    changed = [
        own.join(other, "key", "anti").select("entity", "records", change=pl.lit(change))
        for own, other, change in ((gained, lost, "gained"), (lost, gained, "lost"))
    ]
    return pl.concat(changed).sort("change", "records", "entity", descending=[False, True, False])


def _moved(*runs: Result | Alerts) -> pl.DataFrame:
    """The weight of a level is that of a typical value, as in the report."""
    levels = [run.aggregates.get("levels", {}) if isinstance(run, Result) else {} for run in runs]
    before, after = (pl.DataFrame({name: own.get(name, []) for name in _WEIGHTS}, _WEIGHTS) for own in levels)
    both = before.rename({"weight": "before"}).join(
        after.rename({"weight": "after"}), ["comparison", "level"], "full", coalesce=True
    )
    move = (pl.col("after").fill_null(0) - pl.col("before").fill_null(0)).abs()
    return both.filter(move >= MOVED_BITS).sort(-move, "comparison", "level").with_columns(pl.col(pl.Float64).round(1))


type _Inputs = dict[str, tuple[dict[str, Any], pl.DataFrame | None]]


def _inputs(result: Result | Alerts) -> _Inputs:
    """Each input as run.json describes it, with its rows if they are still to be had."""
    if isinstance(result, Resolution):
        stack = stack_of(result.run, input_tables(result)[0].frame)
        return {
            name: (own, stack.unstacked(name)) for name, own in zip(stack.layouts, result.run["sources"], strict=True)
        }
    described = result.run["inputs"]
    frames: Sequence[pl.DataFrame | None] = [None] * len(described)
    if isinstance(result, Alerts):
        return {"customers" if not at else file_name(own): (own, None) for at, own in enumerate(described)}
    with suppress(InputError):
        frames = [table.frame for table in input_tables(result)]
    return dict(
        zip(["records"] if len(described) == 1 else ["left", "right"], zip(described, frames, strict=True), strict=True)
    )


def _drifts(before: _Inputs, after: _Inputs) -> Iterator[tuple[str, str | None, str, str | None, str | None]]:
    for name in dict.fromkeys([*before, *after]):
        rows = [own[name][0]["rows"] if name in own else 0 for own in (before, after)]
        if abs(rows[1] - rows[0]) > DRIFT * rows[0]:
            yield name, None, "rows", f"{rows[0]:,}", f"{rows[1]:,}"
        if not all(rows):
            continue
        (old, old_rows), (new, new_rows) = before[name], after[name]
        readings = [{key: text.partition(":")[0] for key, text in column_readings(own).items()} for own in (old, new)]
        for column in dict.fromkeys([*readings[0], *readings[1]]):
            if readings[0].get(column) != readings[1].get(column):
                yield name, column, "read as", readings[0].get(column), readings[1].get(column)
            if column not in old["columns"] or column not in new["columns"]:
                continue
            for drift, count in (("filled", _filled), ("not understood", _unread)):
                then, now = (count(own, column) / own["rows"] for own in (old, new))
                if abs(now - then) >= DRIFT:
                    yield name, column, drift, f"{then:.0%}", f"{now:.0%}"
            if old_rows is not None and new_rows is not None and column in old_rows and column in new_rows:
                yield from ((name, column, *found) for found in _value_drift(old_rows[column], new_rows[column]))


def _filled(described: dict[str, Any], column: str) -> int:
    return int(described.get("filled", {}).get(column, described["rows"]))


def _unread(described: dict[str, Any], column: str) -> int:
    return sum(one["count"] for one in described["not_understood"] if one["column"] == column)


def _value_drift(*columns: pl.Series) -> Iterator[tuple[str, str, str]]:
    """The form, or in a column of few values the value, whose share has changed most, if that is beyond chance."""
    samples = [flatten(column).alias("kind") for column in columns]
    samples = [own.sample(min(len(own), SAMPLE), seed=0) for own in samples]
    if not all(map(len, samples)):
        return
    if not (few := pl.concat(samples).n_unique() <= min(FEW_KINDS, len(samples[0]) / 20)):
        forms = ((r"\p{Lu}+", "A"), (r"\p{Ll}+", "a"), (r"\d", "9"))
        samples = [reduce(lambda texts, form: texts.str.replace_all(*form), forms, own) for own in samples]
    before, after = (own.value_counts(normalize=True, name="share") for own in samples)
    both = before.join(after, "kind", "full", coalesce=True).fill_null(0)
    kind, then, now = both.sort(-(pl.col("share") - pl.col("share_right")).abs(), "kind").row(0)
    if abs(now - then) >= max(DRIFT, 2 / min(map(len, samples)) ** 0.5):
        yield f"{'value' if few else 'form'} {kind[:30]!r}", f"{then:.0%}", f"{now:.0%}"


def _first_rows(table: pl.DataFrame, count: int = SHOWN) -> list[str]:
    if table.is_empty():
        return [""]
    first = table.filter(pl.int_range(pl.len()).over("change") < count // 2) if "change" in table else table.head(count)
    rows = [["" if cell is None else printable(str(cell)) for cell in row] for row in first.rows()]
    return [*text_table(table.columns, rows), ""]
