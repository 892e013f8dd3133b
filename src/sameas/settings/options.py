"""What a user can state. Anything left out is inferred."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Role = Literal[
    "given_name",
    "middle_name",
    "family_name",
    "full_name",
    "date",
    "year",
    "month",
    "day",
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
    "ignore",
]
DateOrder = Literal["day-first", "month-first", "year-first"]
Cardinality = Literal["auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"]


@dataclass(frozen=True, kw_only=True)
class Column:
    """How to read one column."""

    role: Role | None = None
    field: str | None = None  # columns that name the same field are compared with each other
    date_order: DateOrder | None = None
    separator: str | None = None  # between several values in one cell; "" means that a cell holds one value
    as_of: int | None = None  # the year in which an age was true


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    """Settings for one input table."""

    id: str | None = None
    several_rows_per_id: bool | None = None  # rows that share an id are one record with several values
    columns: Mapping[str, Column | Role] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Settings(TableSettings):
    """Settings for a job. `id`, `several_rows_per_id` and `columns` hold for any table; `left` and `right` for one."""

    left: TableSettings = field(default_factory=TableSettings)
    right: TableSettings = field(default_factory=TableSettings)
    cardinality: Cardinality = "auto"
    match_probability: float = 0.9  # pairs at or above this are matches
    review_probability: float = 0.5  # pairs from this up to match_probability go to review
