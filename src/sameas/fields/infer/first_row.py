"""A header that may be a record, in a table of words alone. The reader notices those that hold numbers or dates."""

import re

import polars as pl

from sameas.errors import InputError
from sameas.fields.infer.columns import NAME_ROLES, Draft, TableDraft
from sameas.fields.infer.sample import flatten
from sameas.fields.infer.values import Values
from sameas.settings.options import Column
lazy from sameas.names.organisations import split_organisations

COMMON_WORD = 0.1  # a word in a larger share of the values, such as Party, may be in their header too
_ADVICE = "If the file has no header, add a first row that names the columns. If it has one, give that column a `role`"


def check_first_row(table: TableDraft, *, refuse_names: bool = False) -> list[str]:
    """Refuse a first row with more signs of a record than of a header, and warn if the signs are even.

    A cell that is written like a whole name is outweighed only by a known header, and not by the style of other cells.
    With `refuse_names` it is refused, unless some cell has a word of a header in it.
    """
    if table.id or any(column.stated != Column() for column in table.columns):
        return []
    if all(column.header.automatic for column in table.columns):
        return []
    filled = [column for column in table.columns if column.values.count]
    names = [column for column in filled if _is_like_a_name(column.name) and not _is_known(column)]
    known = [column for column in table.columns if _is_known(column) and (column.header.roles or not names)]
    if not filled or 2 * len(known) >= len(table.columns):
        return []
    headers = sum(one in known or (bool(known or not names) and _is_styled_apart(one)) for one in table.columns)
    records = [column for column in filled if _is_like_a_value(column)]
    if headers > len(records):
        return []
    example = (records or names or filled)[0].name[:80]
    unknown = not any(column.header.roles or column.header.automatic for column in table.columns)
    if len(records) > headers or (refuse_names and names and unknown):
        raise InputError(
            f"{table.name} seems to have no header: its first row holds {example!r}, which is like the values below "
            f"it. {_ADVICE} in the settings."
        )
    return [f"The first row of {table.name}, with {example!r}, was taken for its header. {_ADVICE} in the settings."]


def _is_known(column: Draft) -> bool:
    """Company and Client are known headers, and Acme Company is not."""
    header = column.header
    if header.automatic or (header.rest and not (header.roles and header.roles[0] in NAME_ROLES)):
        return False
    return len(header.words) < 3 or _shared_words(column).is_empty()


def _is_styled_apart(column: Draft) -> bool:
    """It is written as none of the values is."""
    if column.header.automatic or not (values := column.values).count:
        return False
    if values.with_digits == 1 and not re.search(r"\d", column.name):
        return True
    styles = ("_", r"^[^\p{Lu}]*\p{Ll}[^\p{Lu}]*$")
    own = pl.Series([column.name])
    return any(own.str.contains(style).item() and not values.text.str.contains(style).any() for style in styles)


def _is_like_a_value(column: Draft) -> bool:
    """It is one of the values, or a name of their kind, or it has several words and shares an uncommon one."""
    values, cell = column.values, pl.Series([column.name])
    if (flatten(column.column) == column.name).any():
        return True
    if column.header.roles:
        return False
    own = Values(cell, cell, "")
    if not _is_like_a_name(column.name):
        return not column.name.islower() and own.given_names * values.given_names > 1 / 2
    if (own.given_names and own.family_names) or ("_" in column.header.rest and _has_legal_form(cell)):
        return True
    return bool((_shared_words(column).unique_counts() <= max(COMMON_WORD * values.count, 1)).any())


def _shared_words(column: Draft) -> pl.Series:
    """Each use in the values of a word of the header, but for short ones such as `of`."""
    words = flatten(column.values.words)
    return words.filter(words.is_in([word for word in column.header.words if len(word) > 3]))


def _is_like_a_name(cell: str) -> bool:
    return len(words := cell.split()) > 1 and words[-1][0].isupper()


def _has_legal_form(cell: pl.Series) -> bool:
    return split_organisations(cell)["form"].item() is not None
