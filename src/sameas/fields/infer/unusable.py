"""Columns that cannot be evidence, each set aside with a reason."""

from itertools import combinations

import polars as pl

from sameas.fields.infer.columns import FALLBACK_KINDS, Draft, TableDraft, kind_of
from sameas.fields.infer.keys import key_rank
from sameas.fields.infer.recognise import MOST
from sameas.fields.infer.sample import flatten

RUN_ROWS = 5  # fewer numbers than this can be consecutive by chance, unless they start from 0 or 1
RUN_SPREAD = 2  # row numbers still span no more than twice their count after some rows were deleted
PATTERN_ROWS = 5  # in smaller tables, a constant or repeated column may be just one person's records
KEY_ROWS = 50  # below this, distinct values in every row are no sign of a key
MOST_SOURCES = 100  # files that one table was put together from; more are a file for each record

_FILE_NAME = r"^[^@]+\.(csv|tsv|txt|xlsx?|jsonl?|xml|parquet|dbf)(\.gz|\.zip)?$"


def drop_before_roles(table: TableDraft) -> None:
    """Set aside what needs no role to be recognised."""
    for column in table.columns:
        header = column.header
        if column.stated.role == "ignore":
            column.ignored = "the settings say so"
        elif column.wanted:
            continue
        elif table.height and column.values.empty:
            column.ignored = "it is empty"
        elif "bookkeeping" in header.roles:
            column.ignored = "it is about the record, not the person"
        elif column.values.distinct <= MOST_SOURCES and column.values.share(_FILE_NAME) >= MOST:
            column.ignored = "it names the file that the row came from"
        elif "derived" in header.roles:
            column.ignored = "it is computed from another column"
        elif _numbers_rows(column):
            column.ignored = "it only numbers the rows"
        elif "row_key" in header.roles and not header.automatic and column.all_distinct and table.height < RUN_ROWS:
            column.ignored = "it is a key of the record"


def drop_after_roles(table: TableDraft) -> None:
    """Set aside times of day and copies of other columns."""
    for column in table.live:
        if column.role == "date" and not column.wanted and not column.topic and _has_times(column):
            column.ignored = "it holds times of day, which are about the record, not the person"
    if table.height < PATTERN_ROWS:
        return
    # Of two copies, keep the one that says more about itself.
    ranked = sorted(table.live, key=lambda column: (not column.wanted, not column.by_header, column.header.key))
    for first, second in combinations(ranked, 2):
        if not (first.ignored or second.ignored or second.wanted) and _repeats(first, second):
            second.ignored = f"it repeats {first.name!r}"


def useless_field(sides: list[list[Draft]]) -> str:
    """Why the columns of a field, given for each table, can tell no records apart; empty if they can."""
    columns = [column for side in sides for column in side]
    if any(column.wanted for column in columns):
        return ""
    if _constant(columns) and sum(side[0].column.len() for side in sides) >= PATTERN_ROWS:
        return "it has the same value in every row"
    if all(len(side) == 1 for side in sides) and all(map(_may_be_key, columns)):
        if len(columns) == 1:
            return "it is a key of the record: no two rows share a value"
        if not columns[0].values.shares_a_value(columns[1].values):
            return "it is a key of the record: the two tables share no value"
    return ""


def _may_be_key(column: Draft) -> bool:
    header = column.header
    if "row_key" in header.roles or (key_rank(column) is not None and column.role in FALLBACK_KINDS):
        return column.all_distinct
    plain = kind_of(column.role) == "identifier" and not column.topic
    return plain and column.column.len() >= KEY_ROWS and column.all_distinct


def _numbers_rows(column: Draft) -> bool:
    """Whether the column is a dense run of distinct integers, perhaps after a fixed prefix."""
    whole, header = column.column, column.header
    if whole.dtype != pl.String or whole.null_count() or whole.len() < 2 or column.values.variety < 1:
        return False
    prefixes = column.sampled.str.strip_suffix(".0").str.strip_chars_end("0123456789").unique()
    if prefixes.len() != 1:
        return False
    for cells in (column.sampled, whole):
        numbers = cells.str.strip_suffix(".0").str.strip_prefix(prefixes[0]).cast(pl.Int64, strict=False)
        low, high = numbers.min(), numbers.max()
        if numbers.null_count() or not isinstance(low, int) or not isinstance(high, int):
            return False
        if high - low >= RUN_SPREAD * whole.len():
            return False
    if numbers.n_unique() < whole.len():
        return False
    from_start = numbers.is_between(0, whole.len()).all()
    if header.roles in ((), ("row_key",)) or (header.roles == ("identifier",) and not header.topic):
        return from_start or whole.len() >= RUN_ROWS
    return from_start and whole.len() >= KEY_ROWS and not prefixes[0]


def _constant(columns: list[Draft]) -> bool:
    """Whether there is one value in all. A column with gaps counts too, since a missing value is no evidence."""
    if any(column.values.distinct > 1 for column in columns):
        return False
    values = pl.concat([flatten(column.column).unique().rename("value") for column in columns])
    return values.str.strip_chars().str.to_lowercase().n_unique() == 1


def _has_times(column: Draft) -> bool:
    values = column.values
    if values.share("[0-9]:[0-9]{2}") < MOST:
        return False
    # Midnight in some time zone is how many systems store a plain date.
    return values.share(r"[t ][0-9]{1,2}:00(:00)?($|[^:0-9])") < MOST


def _repeats(first: Draft, second: Draft) -> bool:
    one, other = first.values, second.values
    if (one.count, one.distinct) != (other.count, other.distinct) or one.distinct < 2:
        return False
    if first.column.dtype != pl.String or second.column.dtype != pl.String:
        return first.column.equals(second.column)
    return all(
        a.equals(b) or a.str.strip_chars().str.to_lowercase().equals(b.str.strip_chars().str.to_lowercase())
        for a, b in ((first.sampled, second.sampled), (first.column, second.column))
    )
