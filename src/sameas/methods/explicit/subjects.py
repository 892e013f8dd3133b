"""What the names in an explicit model refer to, a field or a part of one, and the cleaned values of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.date_spelling import spell_dates
from sameas.fields.field import Cleaned
from sameas.fields.ids import read_ids
from sameas.fields.names.splitting import FAMILY, GIVEN, MIDDLE, STARTS_NAME, WORD_SHIFT
from sameas.fields.plan import FieldPlan, Plan
from sameas.fields.records import Records, clean_rows, make_records
from sameas.fields.tokens.splitting import HEADING
from sameas.files.tables import Table
from sameas.names.alignment import PLACE
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.codes import encode, run_starts, scramble
from sameas.runtime.ragged import Ragged, gather_sets
from sameas.runtime.threads import each
from sameas.settings.checks import suggest

NAME_PARTS = {"given": "given_name", "middle": "middle_name", "family": "family_name"}  # and the role of each
NUMBER = "number"
_NUMERIC_KINDS = ("category", "identifier", "house_number", "postcode", "place", "text", "number")
_PLACES = {"given": GIVEN, "middle": MIDDLE, "family": FAMILY}
_KEPT_BITS = np.uint64(16)  # at the top of a fingerprint, which say where the record stands
_DECIMAL = r"^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*$"


class Subject(NamedTuple):
    """What a condition looks at: a field, or a part of one."""

    field: FieldPlan
    part: str = ""  # the whole field, one of NAME_PARTS, or NUMBER

    def overlaps(self, other: Subject) -> bool:
        parts = {self.part, other.part}
        return self.field == other.field and (len(parts) == 1 or not parts <= set(NAME_PARTS))


def find_subjects(plan: Plan, names: Sequence[str]) -> dict[str, Subject]:
    """The subject that each name refers to.

    Raises InputError for a name that is no field, no part of one and no column that fills one.
    """
    known = _known(plan)
    for name in names:
        if name in known:
            continue
        column = name.removesuffix(f".{NUMBER}")
        if reasons := [table.ignored[column] for table in plan.tables if column in table.ignored]:
            raise InputError(
                f"the explicit model uses the column {column!r}, which is ignored: {reasons[0]}. "
                "Give it a role under [columns], and the same `field` as its counterpart."
            )
        whole = [field.name for field in plan.fields if name in (c.name for side in field.columns for c in side)]
        listed = [key for key, subject in known.items() if subject.part != NUMBER]
        raise InputError(
            f"the explicit model uses {name!r}, but can use only {', '.join(listed)}. "
            + (f"That column is a part of {whole[0]!r}." if whole else suggest(name, known, "Choose one of these."))
        )
    return {name: known[name] for name in names}


def narrow_plan(plan: Plan, subjects: Sequence[Subject]) -> Plan:
    """The plan without the fields that the model does not look at."""
    used = tuple(field for field in plan.fields if any(subject.field == field for subject in subjects))
    tables = []
    for position, table in enumerate(plan.tables):
        unused = [column.name for field in plan.fields if field not in used for column in field.columns[position]]
        tables.append(replace(table, ignored=table.ignored | dict.fromkeys(unused, "the model does not use it")))
    return replace(plan, tables=tuple(tables), fields=used)


def _known(plan: Plan) -> dict[str, Subject]:
    """Where a field and a column have one name, it means the field."""
    fields: dict[str, Subject] = {}
    columns: dict[str, Subject] = {}
    part_of = {role: part for part, role in NAME_PARTS.items()}
    for field in plan.fields:
        numbers = [NUMBER] if field.kind in _NUMERIC_KINDS else []
        parts = list(NAME_PARTS) if field.kind == "name" else numbers
        named = {"": Subject(field)} | {f".{part}": Subject(field, part) for part in parts}
        fields |= {field.name + ending: subject for ending, subject in named.items()}
        for side in field.columns:
            for column in side:
                if field.kind == "name" and column.role in part_of:
                    columns[column.name] = Subject(field, part_of[column.role])
                elif len(side) == 1:
                    columns |= {column.name + ending: subject for ending, subject in named.items()}
    return fields | {name: subject for name, subject in columns.items() if name not in fields}


@dataclass(frozen=True, eq=False)
class Values:
    """Each record's set of values. A date reads `1975-03-12`, `1975-03`, `1975` or `1974/1975`."""

    subject: Subject
    bags: Ragged
    dictionary: pl.Series

    @cached_property
    def firsts(self) -> Ints:
        return self.bags.firsts()

    @cached_property
    def several(self) -> Bools | None:
        """Which records have more than one value. None if no record has."""
        several = self.bags.sizes() > 1
        return several if several.any() else None


def cross(bags: Ragged, left: Ints, right: Ints) -> tuple[Longs, Ints, Ints]:
    """Every item of each left bag with every item of its right bag, and the position of that pair of bags."""
    ours = bags.take(left)
    theirs = bags.take(right[ours.owners()])
    return ours.owners()[theirs.owners()].astype(np.int64), ours.items[theirs.owners()], theirs.items


def read_values(
    tables: Sequence[Table],
    plan: Plan,
    subjects: Sequence[Subject],
    cleaning: Mapping[str, pl.DataFrame] | None,
    apart: Sequence[pl.Series],
) -> tuple[Records, dict[Subject, Values]]:
    """The distinct records, and their values for each subject. `cleaning` and `apart` are as in `prepare`."""
    rows = clean_rows(tables, plan, cleaning, apart=apart)
    cleaned, numbers = {field: own for field, _, own in rows.fields}, {}
    for subject in {one for one in subjects if one.part == NUMBER}:
        cells = Cells([table.frame for table in tables], read_ids(tables, plan)[1], len(rows.fingerprints))
        numbers[subject] = owners, texts = read_numbers(subject.field, cells)
        # 1.5 and 15 are alike once cleaned, and their rows must not become one record.
        codes, dictionary = encode(texts)
        held = gather_sets(owners, codes, cells.count)
        marks = held.fold(np.add, scramble(dictionary.hash(plan.fields.index(subject.field)).to_numpy())[held.items])
        rows = rows._replace(fingerprints=rows.fingerprints ^ marks >> _KEPT_BITS)
    records = make_records(rows, cleaning)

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
