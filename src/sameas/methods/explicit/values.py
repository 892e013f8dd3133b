"""The cleaned values of a subject, as texts that conditions can be applied to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.date_spelling import spell_dates
from sameas.fields.field import Cleaned
from sameas.fields.ids import read_ids
from sameas.fields.names.splitting import FAMILY, GIVEN, MIDDLE, STARTS_NAME, WORD_SHIFT
from sameas.fields.plan import FieldPlan, Plan
from sameas.fields.records import Records, clean_rows, make_records
from sameas.fields.tokens.splitting import HEADING
from sameas.files.tables import Table
from sameas.methods.explicit.subjects import NUMBER, Subject
from sameas.names.alignment import PLACE
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import Bags, gather_sets
from sameas.runtime.codes import encode, run_starts, scramble
from sameas.runtime.threads import each

_PLACES = {"given": GIVEN, "middle": MIDDLE, "family": FAMILY}
_KEPT_BITS = np.uint64(16)  # at the top of a fingerprint, which say where the record stands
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
    tables: Sequence[Table],
    plan: Plan,
    subjects: Sequence[Subject],
    habits: Mapping[str, pl.DataFrame] | None,
    apart: Sequence[pl.Series],
) -> tuple[Records, dict[Subject, Values]]:
    """The distinct records, and their values for each subject. `habits` and `apart` are as in `prepare`."""
    rows = clean_rows(tables, plan, habits, apart=apart)
    cleaned, numbers = {field: own for field, _, own in rows.fields}, {}
    for subject in {one for one in subjects if one.part == NUMBER}:
        cells = Cells([table.frame for table in tables], read_ids(tables, plan)[1], len(rows.fingerprints))
        numbers[subject] = owners, texts = read_numbers(subject.field, cells)
        # 1.5 and 15 are alike once cleaned, and their rows must not become one record.
        codes, dictionary = encode(texts)
        held = gather_sets(owners, codes, cells.count)
        marks = held.fold(np.add, scramble(dictionary.hash(plan.fields.index(subject.field)).to_numpy())[held.items])
        rows = rows._replace(fingerprints=rows.fingerprints ^ marks >> _KEPT_BITS)
    records = make_records(rows, habits)

    def read(subject: Subject) -> Values:
        owners, texts = numbers.get(subject) or cleaned_texts(subject, cleaned[subject.field])
        codes, dictionary = encode(texts)
        return Values(subject, gather_sets(records.record_of[owners], codes, len(records)), dictionary)

    return records, {values.subject: values for values in each(read, dict.fromkeys(subjects))}


def cleaned_texts(subject: Subject, cleaned: Cleaned) -> tuple[Array, pl.Series]:
    """The row of each of a subject's texts, and the texts."""
    owners, items, kind = cleaned.bags.owners(), cleaned.bags.items, subject.field.kind
    if kind == "name":
        names, places = np.cumsum(items & STARTS_NAME > 0), items & PLACE
        which = np.flatnonzero(places == _PLACES[subject.part]) if subject.part else np.lexsort((places, names))
        return _phrases(owners[which], names[which], cleaned.dictionary.gather(items[which] >> WORD_SHIFT))
    if kind in ("organisation", "text"):
        words = items & HEADING == 0
        return _phrases(owners[words], np.cumsum(~words)[words], cleaned.dictionary.gather(items[words] >> 1))
    texts = cleaned.dictionary
    if kind == "date":
        texts = spell_dates(texts.str.head(8), texts.str.tail(8), "/")
    return owners, texts.gather(items)


def _phrases(owners: Ints, phrases: Array, words: pl.Series) -> tuple[Array, pl.Series]:
    """The words of each phrase stand together."""
    firsts = run_starts(phrases) | run_starts(owners)
    if firsts.all():
        return owners, words
    frame = pl.DataFrame({"phrase": pl.Series(np.cumsum(firsts)).set_sorted(), "text": words})
    return owners[firsts], frame.group_by("phrase", maintain_order=True).agg("text")["text"].list.join(" ")


def read_numbers(field: FieldPlan, cells: Cells) -> tuple[Array, pl.Series]:
    """The numbers of a field. Cleaning drops signs and decimal points, so numbers are read from the cells."""
    strands = list(cells.strands(field))
    numbers = pl.concat([one.texts.str.extract(_DECIMAL).cast(pl.Float64).gather(one.codes) for one in strands])
    texts = numbers.set(~numbers.is_finite(), None).cast(pl.String).str.replace(r"\.0$", "").replace("-0", "0")
    return cells.owners[np.concatenate([strand.rows for strand in strands])], texts
