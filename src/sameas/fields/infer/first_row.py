"""A header that may be a record, in a table of words alone. The reader notices those that hold numbers or dates."""

import polars as pl

from sameas.errors import InputError
from sameas.fields.infer.columns import TableDraft
from sameas.settings.options import Column


def check_first_row(table: TableDraft) -> list[str]:
    """Refuse a header that is made of the values' own words, and warn of one that is only written like a name."""
    if table.id or any(c.header.roles or c.header.automatic or c.stated != Column() for c in table.columns):
        return []
    like_names = [
        column
        for column in table.columns
        if column.values.count and len(words := column.name.split()) > 1 and words[-1][0].isupper()
    ]
    advice = "If the file has no header, add a first row that names the columns"
    for column in like_names:
        own = pl.Series([column.name]).str.to_lowercase().str.extract_all(r"\w\w+").explode()
        below = column.values.text.str.to_lowercase().str.extract_all(r"\w\w+").explode()
        if own.is_in(below.implode()).any():
            raise InputError(
                f"{table.name} seems to have no header: its first row holds {column.name[:80]!r}, which is like the "
                f"values below it. {advice}. If it has one, give that column a `role` in the settings."
            )
    return [
        f"The first row of {table.name}, with {column.name[:80]!r}, was taken for its header. {advice}."
        for column in like_names[:1]
    ]
