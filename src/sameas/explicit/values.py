"""The cleaned values of a subject, as texts that conditions can be applied to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sameas.explicit.subjects import NUMBER, Subject
from sameas.fields.cells import Cells
from sameas.fields.field import Cleaned
from sameas.fields.ids import read_ids
from sameas.fields.names.splitting import FAMILY, GIVEN, MIDDLE, PLACE, STARTS_NAME, WORD_SHIFT
from sameas.fields.plan import FieldPlan, Plan
from sameas.fields.records import KINDS, Records
from sameas.fields.tokens.splitting import HEADING
from sameas.files.tables import Table
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import Bags, encode, gather_sets
from sameas.runtime.threads import each

_PLACES = {"given": GIVEN, "middle": MIDDLE, "family": FAMILY}
_DECIMAL = r"^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*$"


@dataclass(frozen=True, eq=False)
class Values:
    """Each record's set of values. A date reads `1975-03-12`, `1975-03`, `1975` or `1974/1975`."""

    subject: Subject
    bags: Bags
    dictionary: pl.Series

    @cached_property
    def firsts(self) -> Ints:
        return self.bags.firsts()

    @cached_property
    def several(self) -> Bools | None:
        """Which records have more than one value. None if no record has."""
        several = self.bags.sizes() > 1
        return several if several.any() else None


def cross(bags: Bags, left: Ints, right: Ints) -> tuple[Longs, Ints, Ints]:
    """Every item of each left bag with every item of its right bag, and the position of that pair of bags."""
    ours = bags.take(left)
    theirs = bags.take(right[ours.owners()])
    return ours.owners()[theirs.owners()].astype(np.int64), ours.items[theirs.owners()], theirs.items


def read_values(
    tables: Sequence[Table], plan: Plan, records: Records, subjects: Sequence[Subject]
) -> dict[Subject, Values]:
    cells = Cells([table.frame for table in tables], read_ids(tables, plan)[1], len(records.record_of))
    habits = {field.plan: field.habits for field in records.fields}

    def read(field: FieldPlan) -> list[Values]:
        own = [subject for subject in dict.fromkeys(subjects) if subject.field == field]
        found = []
        for subject, (rows, texts) in zip(own, clean_texts(field, own, cells, habits[field]), strict=True):
            codes, dictionary = encode(texts)
            found.append(Values(subject, gather_sets(records.record_of[rows], codes, len(records)), dictionary))
        return found

    return {values.subject: values for found in each(read, plan.fields) for values in found}


def clean_texts(
    field: FieldPlan, subjects: Sequence[Subject], cells: Cells, habits: pl.DataFrame
) -> list[tuple[Array, pl.Series]]:
    """For each subject of one field, every cleaned text and the row that it belongs to."""
    cleaned = KINDS[field.kind].clean(field, cells, habits)
    return [_numbers(field, cells) if one.part == NUMBER else _texts(one, cleaned) for one in subjects]


def _texts(subject: Subject, cleaned: Cleaned) -> tuple[Array, pl.Series]:
    owners, items, kind = cleaned.bags.owners(), cleaned.bags.items, subject.field.kind
    if kind == "name":
        names, places = np.cumsum(items & STARTS_NAME > 0), items & PLACE
        which = np.flatnonzero(places == _PLACES[subject.part]) if subject.part else np.lexsort((places, names))
        return _phrases(owners[which], names[which], cleaned.dictionary.gather(items[which] >> WORD_SHIFT))
    if kind in ("organisation", "text"):
        words = items & HEADING == 0
        return _phrases(owners[words], np.cumsum(~words)[words], cleaned.dictionary.gather(items[words] >> 1))
    return owners, (_dates(cleaned.dictionary) if kind == "date" else cleaned.dictionary).gather(items)


def _phrases(owners: Ints, phrases: Array, words: pl.Series) -> tuple[Array, pl.Series]:
    frame = pl.DataFrame({"owner": owners, "phrase": phrases, "text": words})
    joined = frame.group_by("owner", "phrase", maintain_order=True).agg("text")
    return joined["owner"].to_numpy(), joined["text"].list.join(" ")


def _dates(intervals: pl.Series) -> pl.Series:
    first, last = (
        intervals.str.slice(start, 8).str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3").str.replace("(-00)+$", "")
        for start in (0, 8)
    )
    return first.zip_with(first == last, first + "/" + last)


def _numbers(field: FieldPlan, cells: Cells) -> tuple[Array, pl.Series]:
    """Cleaning drops signs and decimal points, so numbers are read from the cells."""
    strands = list(cells.strands(field))
    numbers = pl.concat([one.texts.str.extract(_DECIMAL).cast(pl.Float64).gather(one.codes) for one in strands])
    texts = numbers.set(~numbers.is_finite(), None).cast(pl.String).str.replace(r"\.0$", "").replace("-0", "0")
    return cells.owners[np.concatenate([strand.rows for strand in strands])], texts
