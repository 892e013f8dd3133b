"""How common each value is, for the comparisons that weigh by frequency: counted here, or read from a file."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.field import CLEANING
from sameas.fields.plan import ColumnPlan, FieldPlan
from sameas.fields.records import KINDS
from sameas.files.tables import log_notes, read_table
from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.subjects import NAME_PARTS, NUMBER, Values, cleaned_texts, read_numbers
from sameas.model.frequencies import Frequencies
from sameas.runtime.arrays import Floats

WHOLE = 10**12  # the counts of a file are scaled to this total, so that small shares survive as whole numbers


class Tally(NamedTuple):
    """The frequency table of one comparison's values."""

    counts: pl.DataFrame  # value, count
    total: int
    unseen: int  # the count of any other value

    def shares(self, dictionary: pl.Series) -> Floats:
        """For each of these values, the chance that a stranger has it."""
        counts = dictionary.replace_strict(
            self.counts["value"], self.counts["count"], default=self.unseen, return_dtype=pl.Int64
        )
        shares: Floats = counts.to_numpy() / self.total
        return shares

    def agreement(self) -> float:
        """The chance that two strangers have the same value."""
        listed = self.counts["count"].to_numpy() / self.total
        return float(listed @ listed + max(1 - listed.sum(), 0) * self.unseen / self.total)


def tally_values(binding: Binding, encoding: str | None) -> dict[str, Tally]:
    tallies = {}
    for name, comparison in binding.explicit.comparisons.items():
        if comparison.frequency_table is not None:
            tallies[name] = _read_frequencies(comparison.frequency_table, binding.level_sets[name].values, encoding)
        elif comparison.frequency:
            tallies[name] = _count_here(binding.level_sets[name].values)
    return tallies


def _count_here(values: Values) -> Tally:
    """Over distinct records, and as the default model counts: without the second record of the pair in hand."""
    total = max(int(np.count_nonzero(values.bags.sizes())), 1)
    shares = Frequencies(np.bincount(values.bags.items, minlength=len(values.dictionary)), total, 0).shares()
    counts = pl.DataFrame({"value": values.dictionary, "count": np.rint(shares * total).astype(np.int64)})
    return Tally(counts.filter(pl.col("count") > 1), total, 1)


def _read_frequencies(path: str, values: Values, encoding: str | None) -> Tally:
    """A file with `value` and either `count` or `share`. Its values are cleaned as the subject's are."""
    table = read_table(path, label="frequency table", encoding=encoding)
    log_notes(table.notes)
    frame = table.frame
    measures = [name for name in ("count", "share") if name in frame]
    if "value" not in frame or len(measures) != 1 or set(frame.select("value", *measures).dtypes) != {pl.String}:
        raise InputError(f"the frequency table {path} must have the columns value and either count or share.")
    amounts = frame[measures[0]].cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()
    if not (np.isfinite(amounts).all() and (amounts >= 0).all() and amounts.sum() > 0):
        raise InputError(f"in the frequency table {path}, every {measures[0]} must be a number of at least 0.")
    if measures == ["share"] and amounts.sum() > 1.01:
        raise InputError(f"the shares in {path} add up to {amounts.sum():g}. Give fractions of 1, or counts.")
    amounts = amounts / (amounts.sum() if measures == ["count"] else 1)

    field, part = values.subject
    role = NAME_PARTS.get(part) or {"name": "full_name", "organisation": "organisation_name"}.get(field.kind)
    column = ColumnPlan("value", role or field.kind, date_order="year-first")  # type: ignore[arg-type]
    cells, alone = Cells.of_rows(frame), FieldPlan(field.name, field.kind, ((column,),))
    if part == NUMBER:
        rows, texts = read_numbers(alone, cells)
    else:
        rows, texts = cleaned_texts(values.subject, KINDS[field.kind].clean(alone, cells, CLEANING.to_frame()))
    counts = pl.DataFrame({"value": texts, "count": np.ceil(amounts[rows] * WHOLE).astype(np.int64)}).drop_nulls()
    counts = counts.filter(pl.col("count") > 0).group_by("value").sum().sort("value")
    if len(values.dictionary) and not counts["value"].is_in(values.dictionary.implode()).any():
        raise InputError(f"no value in the frequency table {path} occurs in {field.name!r}. Check the file.")
    return Tally(counts, WHOLE, int(counts["count"].to_numpy().min(initial=WHOLE)))
