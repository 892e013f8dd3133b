"""OpenSanctions' `targets.simple.csv`."""

from collections import Counter

import polars as pl

from sameas.files.lists.columns import Columns, check_day_first
from sameas.files.lists.followthemoney import KINDS
from sameas.files.lists.parties import Statements, keyword, skipped


def read_targets(column: Columns) -> Statements | None:
    """The list's statements, or None for another table."""
    if not column.has("id", "schema", "name", "aliases"):
        return None
    schema = keyword(column("schema"))
    rows = column.frame.select(
        id=column("id"),
        schema=column("schema").fill_null("no schema"),
        is_party=schema.is_in(list(KINDS)).fill_null(True),
        kind=schema.replace_strict(KINDS, default=None, return_dtype=pl.String),
        names=pl.concat_list(column("name"), _several(column("aliases"))),
        birth_dates=_several(column("birth_date")),
        countries=_several(column("countries")),
        identifiers=_several(column("identifiers")),
        addresses=_several(column("addresses")),
        programmes=_several(pl.coalesce(column("program_ids"), column("sanctions"), column("dataset"))),
    )
    check_day_first(rows["birth_dates"], column.name, published_so=False)
    others = Counter(rows.filter(~pl.col("is_party"))["schema"])
    notes, edition = skipped(others, column.name), column.latest_day("last_seen")
    return Statements("OpenSanctions CSV", [rows.filter("is_party")], notes, edition)


def _several(cell: pl.Expr) -> pl.Expr:
    """The values of a cell that is itself a row of CSV, separated by semicolons."""
    value = pl.element()
    quoted = value.str.extract(r'(?s)^"(.*)";?$').str.replace_all('""', '"', literal=True)
    return cell.fill_null("").str.extract_all(r'"(?:[^"]|"")*"(?:;|$)|[^;]+').list.eval(pl.coalesce(quoted, value))
