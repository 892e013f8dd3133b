"""The remarks of an OFAC entry: a list of labelled items, such as `DOB 1962; alt. Passport A12 (Chad).`"""

import polars as pl

_LABEL_END = (
    r"Passport|No\.?|[Nn]umber|#|ID|Code|Card|Licen[sc]e|Certificate|Registration|Registry|Permit|Identification|Sign"
    r"|electoral|Nacional|Identidad|IMO|MMSI|ISIN|SSN|FEIN|RFC|RTN|BIK|LEI|CNP|(?:[A-Z]\.){2,}[A-Z]?|Address - \w+"
)
_NUMBER = (
    rf"^(?:[^\d]* )?(?:{_LABEL_END})(?: \([^)]*\))?:? ((?:[A-Z]{{1,5}}[ -]+)*[^\s(]*\d[^(]*?)(?: \(| issued| expires|$)"
)
_NOT_A_NUMBER = r"^(?:Linked To|Phone|Telephone|Fax|Website|Email|POB|Chinese Commercial Code|[afn]\.k\.a\.)"


def read_remarks(entries: pl.DataFrame) -> pl.DataFrame:
    """A row of statements for each item in the `remarks` of each `id`."""
    items = entries.select("id", item=pl.col("remarks").str.strip_suffix(".").str.split("; ")).explode("item")
    item = pl.col("item")
    return items.with_columns(item.str.strip_chars().str.strip_prefix("alt. ")).select(
        "id",
        weak_names=item.str.extract(r"^[afn]\.k\.a\. (.*)").str.replace(r"^['‘’](.*)['’]$", "${1}"),
        birth_dates=pl.coalesce(item.str.extract(r"^DOB:? (.*)"), item.str.extract(r"\bDOB: (\d[\w ]*\d{4})")),
        birth_places=item.str.extract(r"^POB:? (.*)"),
        countries=item.str.extract(r"^(?:nationality|citizen|Nationality of Registration) (.*)"),
        sex=item.str.extract(r"^Gender (.*)"),
        identifiers=identifier_in(item),
    )


def identifier_in(item: pl.Expr) -> pl.Expr:
    """The number in an item of the remarks, or null."""
    number = item.str.replace(_NOT_A_NUMBER + ".*", "").str.extract(_NUMBER)
    return pl.coalesce(item.str.extract(r"^SWIFT/BIC ([^(]*)"), number)
