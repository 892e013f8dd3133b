"""What is known of each customer or listed party, in one shape whatever the columns were."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.date_cleaning import NEW_YEAR, clean_dates
from sameas.fields.field import HABITS, UNREAD
from sameas.fields.infer.headers import read_header
from sameas.fields.infer.screening import KIND, NAME_QUALITY, PROGRAMME, WEAK_ALIAS
from sameas.fields.labels import Sex
from sameas.fields.locations import Country
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.runtime.arrays import Array, Ints, Longs
from sameas.runtime.bags import Bags, gather, starts_of

Detail = Literal["names", "weak_names", "birth_dates", "sex", "countries", "places", "identifiers", "programmes"]
DETAILS: tuple[Detail, ...] = get_args(Detail)
DATE_DIGITS = 10**8  # a date is `first * DATE_DIGITS + last`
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


class Values(NamedTuple):
    """Record `i` has `items[starts[i]:starts[i + 1]]`: dates as numbers, and the rest as `str` objects."""

    starts: Longs
    items: Array

    def sizes(self) -> Longs:
        return np.diff(self.starts)

    def owners(self) -> Ints:
        return Bags(*self).owners()

    def take(self, records: Array) -> "Values":
        sizes = self.starts[records + 1] - self.starts[records]
        starts = starts_of(sizes)
        return Values(starts, self.items[np.repeat(self.starts[records] - starts[:-1], sizes) + np.arange(starts[-1])])

    def beside(self, other: "Values") -> "Values":
        """Each record's own values, and then those that it has in `other`."""
        return Values(self.starts + other.starts, np.insert(self.items, self.starts[other.owners() + 1], other.items))


Profiles = Mapping[Detail, Values]


def read_profiles(
    cells: Cells, plan: Plan, habits: Mapping[str, pl.DataFrame]
) -> tuple[dict[Detail, Values], pl.DataFrame]:
    """The profiles of a table's records, and the values that were not understood.

    Sex and countries are codes, and names, places and identifiers are as they were written.
    """
    parts: dict[Detail, list[tuple[Ints, Array]]] = {detail: [] for detail in DETAILS}
    unread = [UNREAD.to_frame()]
    for field in (field for field in plan.fields if field.name not in (KIND, NAME_QUALITY)):
        detail = _OF_NAME.get(field.name) or _OF_KIND[field.kind]
        if clean := {"birth_dates": clean_dates, "sex": Sex.clean, "countries": Country.clean}.get(detail):
            cleaned = clean(field, cells, habits.get(field.name, HABITS.to_frame()))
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
    frame = cells.frames[0].select(column.name for column in parts).with_row_index("\0")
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


def join_profiles(parts: Sequence[Profiles]) -> dict[Detail, Values]:
    def join(values: list[Values]) -> Values:
        return Values(
            starts_of(np.concatenate([own.sizes() for own in values])), np.concatenate([own.items for own in values])
        )

    return {detail: join([part[detail] for part in parts]) for detail in DETAILS}


def take_profiles(profiles: Profiles, records: Array) -> dict[Detail, Values]:
    return {detail: values.take(records) for detail, values in profiles.items()}


def date_ends(dates: Longs) -> tuple[Ints, Ints]:
    """1 January is so often padding for a bare year that it is always read as one."""
    first, last = (part.astype(np.int32) for part in np.divmod(dates, DATE_DIGITS))
    padding = np.int32(NEW_YEAR) * ((first == last) & (first % 10_000 == NEW_YEAR))
    return first - padding, last - padding


def profile_frame(profiles: Profiles) -> pl.DataFrame:
    """A column of lists of text for each detail, without blanks or repeats."""

    def column(detail: Detail, values: Values) -> pl.Series:
        texts = (
            _date_texts(values.items) if detail == "birth_dates" else pl.Series(values.items.tolist(), dtype=pl.String)
        )
        held = pl.DataFrame({"record": values.owners(), "text": texts.str.strip_chars()})
        lists = held.filter(pl.col("text") != "").unique(maintain_order=True).group_by("record").agg("text")
        records = pl.DataFrame({"record": np.arange(len(values.starts) - 1, dtype=np.int32)})
        return records.join(lists, "record", "left", maintain_order="left")["text"].fill_null([]).alias(detail)

    return pl.DataFrame([column(detail, values) for detail, values in profiles.items()])


def _date_texts(dates: Longs) -> pl.Series:
    """Such as `1975-03-12`, `1975-03` and `1950 to 1952`."""
    first, last = (
        pl.Series(part)
        .cast(pl.String)
        .str.zfill(8)
        .str.replace(r"(....)(..)(..)", "$1-$2-$3")
        .str.replace("(-00)+$", "")
        for part in np.divmod(dates, DATE_DIGITS)
    )
    return first.zip_with(first == last, first + " to " + last)
