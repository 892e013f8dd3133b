"""From the columns of a table, as its plan describes them, to profiles."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.date_cleaning import clean_dates
from sameas.fields.field import CLEANING, UNREAD
from sameas.fields.infer.headers import read_header
from sameas.fields.infer.screening import KIND, NAME_QUALITY, PROGRAMME, WEAK_ALIAS
from sameas.fields.labels import Sex
from sameas.fields.locations import Country
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.runtime.arrays import Array, Ints
from sameas.runtime.ragged import gather
from sameas.screening.profiles import DETAILS, Detail, Values

_OF_KIND: dict[str, Detail] = {
    "name": "names",
    "organisation": "names",
    "date": "birth_dates",
    "sex": "sex",
    "country": "countries",
    "place": "places",
    "address": "places",
    "identifier": "identifiers",
}
MOST_PARTS = 12  # values of one part of a name that are combined with the others
_LINES = [(str(line),) for line in range(1, 10)]
_OF_NAME: dict[str, Detail] = {WEAK_ALIAS: "weak_names", PROGRAMME: "programmes"}


def read_profiles(
    cells: Cells, plan: Plan, cleaning: Mapping[str, pl.DataFrame]
) -> tuple[dict[Detail, Values], pl.DataFrame]:
    """The profiles of a table's records, and the values that were not understood.

    Sex and countries are codes, and names, places and identifiers are as they were written.
    """
    parts: dict[Detail, list[tuple[Ints, Array]]] = {detail: [] for detail in DETAILS}
    unread = [UNREAD.to_frame()]
    for field in (field for field in plan.fields if field.name not in (KIND, NAME_QUALITY)):
        detail = _OF_NAME.get(field.name) or _OF_KIND[field.kind]
        if clean := {"birth_dates": clean_dates, "sex": Sex.clean, "countries": Country.clean}.get(detail):
            cleaned = clean(field, cells, cleaning.get(field.name, CLEANING.to_frame()))
            known = cleaned.dictionary.cast(pl.Int64) if field.kind == "date" else cleaned.dictionary
            parts[detail].append((cleaned.bags.owners(), known.to_numpy()[cleaned.bags.items]))
            unread.append(cleaned.unread)
        else:
            for strand in _strands(field, cells):
                parts[detail].append((cells.owners[strand.rows], strand.texts.to_numpy()[strand.codes]))
    return {detail: _values(detail, own, cells.count) for detail, own in parts.items()}, pl.concat(unread)


def _values(detail: Detail, parts: Sequence[tuple[Ints, Array]], count: int) -> Values:
    owners = np.concatenate([np.empty(0, np.int32), *(owners for owners, _ in parts)])
    items = np.concatenate([np.empty(0, np.int64 if detail == "birth_dates" else object), *(own for _, own in parts)])
    bags = gather(owners, np.arange(len(owners)), count)
    return Values(bags.starts, items[bags.items])


def _strands(field: FieldPlan, cells: Cells) -> Iterator[Strand]:
    """Each further family name, such as a maiden name, makes a whole name in place of the first and one beside it.

    Numbered columns are also read as one, since a long name may go on in the next.
    """
    (columns,) = field.columns

    def of(*roles: str) -> list[ColumnPlan]:
        return [column for role in roles for column in columns if column.role == role]

    before, families = of("given_name", "middle_name"), of("family_name")
    if before or families:
        yield _joined(cells, before + families[:1], None)
    for family in families[1:]:
        yield _joined(cells, [*before, family], family)
        yield _joined(cells, [*before, families[0], family], family)
    yield from (cells.strand(0, column) for column in columns if column not in before + families)
    lines = [one for one in of("full_name", "organisation_name") if read_header(one.name).words[-1:] in _LINES]
    if len(lines) > 1:
        yield _joined(cells, sorted(lines, key=lambda column: column.name), lines[-1])


def _joined(cells: Cells, parts: list[ColumnPlan], needed: ColumnPlan | None) -> Strand:
    """Every way of taking one value from each part, in the rows that fill `needed`."""
    frame = pl.DataFrame([cells.column(0, column) for column in parts]).with_row_index("\0")
    frame = frame if needed is None else frame.drop_nulls(needed.name)
    for column in parts:
        values = pl.col(column.name).str.split(column.separator) if column.separator else pl.col(column.name)
        frame = frame.with_columns(values)
        if frame.schema[column.name] != pl.String:
            frame = frame.with_columns(pl.col(column.name).list.head(MOST_PARTS))
            frame = frame.explode(column.name, empty_as_null=True)
    texts = frame.select(pl.concat_str(pl.exclude("\0"), separator=" ", ignore_nulls=True)).to_series()
    strand = cells.strand(0, ColumnPlan(parts[0].name, "full_name"), texts)
    return strand._replace(rows=frame["\0"].to_numpy()[strand.rows])
