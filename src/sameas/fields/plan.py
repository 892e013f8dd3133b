"""What each column was taken for, and which columns are compared with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    "description",
    "number",
    "position",
]
NEVER_IDENTIFYING = ("category", "country", "place", "sex")
COMPANY = "name of an organisation"  # the second field of a `party_name`, for pairs that are not two people


@dataclass(frozen=True)
class ColumnPlan:
    """One column, with nothing left to infer."""

    name: str
    role: Role
    separator: str = ""
    date_order: DateOrder | None = None
    as_of: int | None = None
    stop_words: Sequence[str] = field(default=(), hash=False)
    recode: Mapping[str, str] = field(default_factory=dict, hash=False)
    placeholders: Sequence[str] = field(default=(), hash=False)  # on a name's first part, they are whole names
    exclusive: bool | None = None
    by_script: bool = True  # the words of a name keep their script; a model of format 1 has no counts of those
    legal_forms: Sequence[str] = field(default=(), hash=False)  # that no list has, learned from the names

    def __post_init__(self) -> None:
        object.__setattr__(self, "stop_words", tuple(self.stop_words))  # JSON has only lists
        object.__setattr__(self, "placeholders", tuple(self.placeholders))
        object.__setattr__(self, "legal_forms", tuple(self.legal_forms))


def name_parts(columns: Sequence[ColumnPlan]) -> list[ColumnPlan]:
    """Those that hold a part of a person's name, in the order of the parts."""
    return [one for role in ("given_name", "middle_name", "family_name") for one in columns if one.role == role]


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
    id_inferred: bool = field(default=False, compare=False)  # nobody named it, so its user may count on row numbers
    learned: Mapping[str, str] = field(default_factory=dict)  # column -> what the rows showed about it


@dataclass(frozen=True)
class Sources:
    """The sources that are stacked in one table. The id of a row is `source:id`.

    What is None is learned while resolving. Once it is all known, any part of the table can be resolved by itself.
    """

    names: Sequence[str]
    duplicates: Sequence[bool | None]  # whether each may hold several records of one entity
    size_bonus: Sequence[float] | None = None  # see `resolve.clusters`
    identical_share: float | None = None  # of the pairs of rows


@dataclass(frozen=True)
class Plan:
    """How to read one table (dedupe) or two (link)."""

    tables: tuple[TablePlan, ...]
    fields: tuple[FieldPlan, ...]
    warnings: tuple[str, ...] = ()
    of_names: bool = False  # a saved model is one of names alone, as one of format 1 may be beside a place too
    sources: Sources | None = None

    @property
    def only_name(self) -> FieldPlan | None:
        """The name or text, if no other field could identify a record. EM has then too little to learn from."""
        telling = [field for field in self.fields if field.kind not in NEVER_IDENTIFYING]
        if len(self.tables) == 2 and any(field.kind == "organisation" for field in telling):
            telling = [field for field in telling if field.kind not in ("address", "house_number", "postcode")]
        if [field.kind for field in telling] == ["name"]:
            # A person's name has parts, which give EM more to go on than an organisation's does.
            whole = any(column.role == "full_name" for side in telling[0].columns for column in side)
            only = len(self.fields) == 1
            placed = any(field.kind == "place" for field in self.fields) and not self.of_names
            is_only = ((whole and not placed) or only) if len(self.tables) == 2 else (whole and only)
            return telling[0] if is_only else None
        return telling[0] if len(telling) == 1 and telling[0].kind in ("organisation", "text") else None
