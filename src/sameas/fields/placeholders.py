"""Default values and stand-in names: what very many different people have in one table is no evidence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sameas.fields.infer.sample import as_text, sample_rows
from sameas.fields.plan import COMPANY, ColumnPlan, FieldPlan, Plan, name_parts
from sameas.parse.folding import fold, is_placeholder
lazy from sameas.files.tables import Table

ROWS = 50_000  # of a table are looked at
CROWD = 12  # different people with one value; more than a household holds
# A default has this many times the rows of the value that ranks USUAL_RANK. No real date, address or phone of the
# labelled sets has.
SPIKE, USUAL_RANK = 8, 25
NAME_SPIKE = 4  # the same for a stand-in; in tables of many rows a person, real names reached 2.5
MANY_VALUES = 1000  # or a quarter of the rows: a column with fewer is one of groups
MOST_STAND_INS = 10  # of the commonest names are looked at
ITS_OWN = 0.5  # of the rows with one of its words bear a stand-in; a common real name has far fewer of them

_NEW_YEAR = r"^(\d{4}\D?01\D?01|0?1\D0?1\D\d+|\d{4}|9999.*)($|[t ])"
_DEFAULTED = ("date", "email", "phone", "address", "identifier")
_PERSONAL = (*_DEFAULTED, "postcode", "place")


class Found(NamedTuple):
    table: int
    column: ColumnPlan  # of a name in parts, the first
    value: str
    rows: int  # about


def with_placeholders(plan: Plan, tables: Sequence[Table], settled: Sequence[set[str]]) -> Plan:
    """The plan with the placeholders that these tables show, except in the `settled` columns of each."""
    name = next(
        (field for field in plan.fields if field.name == "name" and field.kind in ("name", "organisation")), None
    )
    if name is None or any(table.several_rows_per_id for table in plan.tables):
        return plan
    found = [one for at, table in enumerate(tables) for one in _find(plan, name, at, table)]
    found = [one for one in found if one.column.name not in settled[one.table]]

    def revised(at: int, column: ColumnPlan) -> ColumnPlan:
        new = {one.value for one in found if (one.table, one.column) == (at, column)}
        return replace(column, placeholders=(*column.placeholders, *sorted(new))) if new else column

    fields = tuple(
        replace(field, columns=tuple(tuple(revised(at, one) for one in own) for at, own in enumerate(field.columns)))
        for field in plan.fields
    )
    warnings = (
        f"In column {one.column.name!r} of {tables[one.table].name}, {one.value!r} (about {one.rows:,} rows) "
        'is taken for "not known", since so many different people have it. If it is real, fit with `placeholders = []`.'
        for one in found
    )
    return replace(plan, fields=fields, warnings=(*plan.warnings, *warnings))


def without_placeholders(frame: pl.DataFrame, fields: Sequence[FieldPlan], table: int) -> pl.DataFrame:
    """One table, with null for its placeholders."""
    units = [unit for field in fields for unit in _units(field, table)]
    units += [[one] for unit in units if len(unit) > 1 for one in unit]
    for unit in (unit for unit in units if unit[0].placeholders):
        blank = _text(frame, unit).is_in(_plain(pl.Series(unit[0].placeholders)).implode()).fill_null(False)
        frame = frame.with_columns(pl.when(~blank).then(frame[one.name]).alias(one.name) for one in unit)
    return frame


def _units(field: FieldPlan, table: int) -> Iterator[list[ColumnPlan]]:
    """The parts of a name together, and each other column alone."""
    columns = field.columns[table] if field.name != COMPANY else ()
    if parts := name_parts(columns):
        yield parts
    yield from ([one] for one in columns if one not in parts)


def _text(frame: pl.DataFrame, unit: Sequence[ColumnPlan]) -> pl.Series:
    cells = (pl.lit(as_text(frame[one.name])) for one in unit)
    return _plain(pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series())


def _plain(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().str.to_lowercase().replace("", None).rename("value")


def _find(plan: Plan, name: FieldPlan, at: int, table: Table) -> Iterator[Found]:
    roles = _PERSONAL if name.kind == "name" else ("identifier",)  # many companies do share an address or a phone
    units = [unit for field in plan.fields for unit in _units(field, at) if unit[0].role in roles]
    whole, *_ = _units(name, at)
    used = dict.fromkeys(filter(None, [plan.tables[at].id, *(one.name for unit in (whole, *units) for one in unit)]))
    sample = sample_rows(table.frame.select(pl.lit(table.frame[one]) for one in used), plan.tables[at].id, ROWS)
    scale = table.frame.height / max(sample.height, 1)
    names, details = _text(sample, whole), [(unit[0], _text(sample, unit)) for unit in units]
    partial = len(whole) == 1 and name_parts(whole)  # one part of a name is rightly borne by many
    found = (
        []
        if partial or name.kind != "name"
        else [(whole[0], value, rows) for value, rows in _stand_ins(names, details)]
    )
    found += [(one, *default) for one, own in details if one.role in _DEFAULTED for default in _defaults(own, names)]
    return (Found(at, one, value, round(rows * scale)) for one, value, rows in found if value not in one.placeholders)


def _spikes(values: pl.Series, times: int) -> list[tuple[str, int]]:
    """The values that a crowd has, on so many times the rows of a usual one, and their rows. The commonest is first."""
    counts = values.drop_nulls().value_counts().filter(pl.col("count") > 1)
    common = counts.sort("count", "value", descending=True).head(USUAL_RANK).rows()
    usual = common[-1][1] if len(common) == USUAL_RANK else 1
    return [(value, rows) for value, rows in common if rows >= max(times * usual, CROWD)]


def _defaults(values: pl.Series, names: pl.Series) -> Iterator[tuple[str, int]]:
    """Values that far more people have than any usual one, in a column in which most people have their own.

    Cleaning has its own rules for any 1 January, and for words such as "unknown".
    """
    if values.n_unique() < min(values.count() / 4, MANY_VALUES):
        return
    for value, rows in _spikes(values, SPIKE):
        known = re.search(_NEW_YEAR, value) or is_placeholder(fold(pl.Series([value]))).item()
        if not known and names.filter(values == value).n_unique() >= max(CROWD, rows / 4):
            yield value, rows


def _stand_ins(names: pl.Series, details: Sequence[tuple[ColumnPlan, pl.Series]]) -> Iterator[tuple[str, int]]:
    """Names that are borne all over the place, by people who have nothing else in common, and whose words are not."""
    for name, rows in _spikes(names, NAME_SPIKE)[:MOST_STAND_INS]:
        theirs = [(column, values.filter(names == name).drop_nulls()) for column, values in details]
        places = (values for column, values in theirs if column.role != "email")  # one person may have dozens
        spread = any(values.n_unique() >= max(CROWD, rows / 5) for values in places)
        fixed = any(
            column.role in _DEFAULTED and 2 * len(values) > rows and values.n_unique() <= rows / 4
            for column, values in theirs
        )
        holders = min(int(names.str.contains(word, literal=True).sum()) for word in name.split())
        if spread and not fixed and rows >= ITS_OWN * holders:
            yield name, rows
