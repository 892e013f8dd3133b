"""What a user can state. Anything left out is inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from sameas.settings.checks import check_choice, check_number, check_type, refuse
from sameas.settings.embedding import Embedding, Method
from sameas.settings.explicit import Explicit

Role = Literal[
    "given_name",
    "middle_name",
    "family_name",
    "full_name",
    "organisation_name",
    "party_name",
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
    "description",
    "number",
    "latitude",
    "longitude",
    "ignore",
]
DateOrder = Literal["day-first", "month-first", "year-first"]
Cardinality = Literal["auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"]

CUT_OFFS = (  # the ways of stating each of the two
    ("match_probability", "false_match_rate", "conditional_mu"),
    ("review_probability", "missed_match_rate", "conditional_lambda"),
)
DECISION_SETTINGS = ("cardinality", *CUT_OFFS[0], *CUT_OFFS[1])
_YEARS = (1000, 2199)  # wide enough for any register, and narrow enough to catch a year of two digits


def _texts(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) and value.strip() for value in values)


@dataclass(frozen=True, kw_only=True)
class Column:
    """How to read one column."""

    role: Role | None = None
    field: str | None = None  # columns that name the same field are compared with each other
    date_order: DateOrder | None = None
    separator: str | None = None  # between several values in one cell; "" means that a cell holds one value
    as_of: int | None = None  # the year in which an age was true
    stop_words: Sequence[str] | None = None  # left out of its values
    recode: Mapping[str, str] | None = None  # what each value stands for; a value that is not listed counts as missing
    placeholders: Sequence[str] | None = None  # values that stand for "not known"
    exclusive: bool | None = None  # of an identifier: whether two different values are two different parties

    def __post_init__(self) -> None:
        if self.role is not None:
            check_choice("role", self.role, get_args(Role))
        if self.date_order is not None:
            check_choice("date_order", self.date_order, get_args(DateOrder))
        check_type("field", self.field, str, "a name in quotes")
        check_type("separator", self.separator, str, 'text in quotes, such as "|"')
        check_type("exclusive", self.exclusive, bool, "true or false")
        for name, texts in (("stop_words", self.stop_words), ("placeholders", self.placeholders)):
            if texts is not None and not (isinstance(texts, list | tuple) and _texts(texts)):
                raise refuse(name, texts, "a list of texts in quotes", 'Write it as ["one", "other"].')
        if self.recode is not None and not (
            isinstance(self.recode, Mapping) and _texts([*self.recode, *self.recode.values()])
        ):
            raise refuse("recode", self.recode, "a table of texts in quotes", 'Write it as { Oregon = "OR" }.')
        if self.field is not None and not self.field.strip():
            raise refuse("field", self.field, "a name", "Name the field, or leave the setting out.")
        if self.as_of is not None:
            check_type("as_of", self.as_of, int, "a year, such as 2020")
            check_number("as_of", self.as_of, *_YEARS)
        for name, role in (("date_order", "date"), ("as_of", "age"), ("exclusive", "identifier")):
            if getattr(self, name) is not None and self.role not in (None, role, "ignore"):
                raise refuse("role", self.role, f"{role!r} when {name} is set", f"Change the role, or remove {name}.")


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    """Settings for one input table."""

    id: str | None = None  # "" numbers the rows, even if a column is named id
    several_rows_per_id: bool | None = None  # rows that share an id are one record with several values
    columns: Mapping[str, Column | Role] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_type("id", self.id, str, "the name of a column, in quotes")
        check_type("several_rows_per_id", self.several_rows_per_id, bool, "true or false")
        check_type("columns", self.columns, Mapping, "a mapping from column names to roles", optional=False)
        for name, column in self.columns.items():
            check_type("a key of columns", name, str, "the name of a column", optional=False)
            if not isinstance(column, Column):
                check_choice(f"the role of column {name!r}", column, get_args(Role))


@dataclass(frozen=True, kw_only=True)
class SourceSettings(TableSettings):
    """Settings for one source of `resolve`."""

    duplicates: bool | None = None  # whether it may hold several records of one entity

    def __post_init__(self) -> None:
        super().__post_init__()
        check_type("duplicates", self.duplicates, bool, "true or false")


@dataclass(frozen=True, kw_only=True)
class Settings(TableSettings):
    """Settings for a job. `id`, `several_rows_per_id` and `columns` hold for any table; `left` and `right` for one."""

    left: TableSettings = field(default_factory=TableSettings)
    right: TableSettings = field(default_factory=TableSettings)
    sources: Mapping[str, SourceSettings] = field(default_factory=dict)  # of `resolve`, by name
    cardinality: Cardinality = "auto"
    match_probability: float = 0.9  # pairs at or above this are matches
    review_probability: float = 0.5  # pairs from this up to match_probability go to review
    false_match_rate: float | None = None  # at most this share of the matches is false; replaces match_probability
    missed_match_rate: float | None = None  # at most this share of true matches is not listed; replaces the other
    conditional_mu: float | None = None  # Fellegi and Sunter's mu: the share of ALL non-matching pairs called matches
    conditional_lambda: float | None = None  # their lambda: the share of the compared true matches that is rejected
    method: Method | None = None  # a deterministic method in place of the probabilistic model
    embedding: Embedding = field(default_factory=Embedding)
    explicit: Explicit | None = None  # a stated model, or match rules, in place of the inferred model

    def __post_init__(self) -> None:
        super().__post_init__()
        check_type("left", self.left, TableSettings, "a TableSettings", optional=False)
        check_type("right", self.right, TableSettings, "a TableSettings", optional=False)
        check_type("sources", self.sources, Mapping, "a mapping from names to SourceSettings", optional=False)
        for name, source in self.sources.items():
            check_type(f"the source {name!r}", source, SourceSettings, "a SourceSettings", optional=False)
        check_type("embedding", self.embedding, Embedding, "an Embedding", optional=False)
        check_type("explicit", self.explicit, Explicit, "an Explicit")
        if self.method is not None:
            check_choice("method", self.method, get_args(Method))
        check_choice("cardinality", self.cardinality, get_args(Cardinality))
        for name in ("match_probability", "review_probability"):
            check_number(name, getattr(self, name), 0, 1)
            if getattr(self, name) == 0:
                raise refuse(name, 0, "above 0, or every pair would be listed", "Raise it.")
        for names in CUT_OFFS:
            stated = [name for name in names if getattr(self, name) != getattr(Settings, name)]
            for name in stated:
                check_number(name, getattr(self, name), 0, 1)
            if len(stated) > 1:
                raise refuse(
                    stated[1], getattr(self, stated[1]), f"left out when {stated[0]} is set", "State only one."
                )
        bounded = any(getattr(self, name) is not None for names in CUT_OFFS for name in names[1:])
        if self.review_probability > self.match_probability and not bounded:
            allowed = f"at most match_probability, which is {self.match_probability}"
            raise refuse("review_probability", self.review_probability, allowed, "Lower it.")
