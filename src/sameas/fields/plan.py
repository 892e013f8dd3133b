"""What each column was taken for, and which columns are compared with each other."""

from dataclasses import dataclass
from typing import Literal

from sameas.settings.options import DateOrder, Role

Kind = Literal[
    "name",
    "organisation",
    "date",
    "age",
    "sex",
    "country",
    "address",
    "house_number",
    "place",
    "postcode",
    "phone",
    "email",
    "identifier",
    "category",
    "text",
]


@dataclass(frozen=True)
class ColumnPlan:
    """One column, with nothing left to infer."""

    name: str
    role: Role
    separator: str = ""
    date_order: DateOrder | None = None
    as_of: int | None = None


@dataclass(frozen=True)
class FieldPlan:
    """One field and, for each table, the columns that fill it."""

    name: str
    kind: Kind
    columns: tuple[tuple[ColumnPlan, ...], ...]


@dataclass(frozen=True)
class TablePlan:
    """The parts of a table that are not evidence."""

    id: str | None  # None: rows are numbered from 1
    several_rows_per_id: bool
    ignored: dict[str, str]  # column -> why


@dataclass(frozen=True)
class Plan:
    """How to read one table (dedupe) or two (link)."""

    tables: tuple[TablePlan, ...]
    fields: tuple[FieldPlan, ...]
    warnings: tuple[str, ...] = ()
