"""An address in one column, split into street, postcode and town where other sources have those apart.

Compared whole, a town with no street would count as an address that two records share.
"""

from collections.abc import Sequence

import polars as pl

from sameas.fields.infer.sample import flatten, sample_cells
from sameas.settings.options import Role

PARTS: dict[str, Role] = {"street": "address", "postcode": "postcode", "town": "place"}
# Of the towns that a pattern finds, the share that another source must have. A wrong pattern finds next to none, and
# small sources from one country share about half.
KNOWN = 0.3
COMMON_FORM = 0.05  # of the postcodes

_TOWN, _CODE = r"(?<town>\p{L}[^\d,]+?)", r"(?:\b(?<postcode>CODE)\b)"
_PATTERNS = (  # the lazy street leaves as much as it can to the rest
    rf"^(?<street>.*?)(?:(?:^|,)[\s,]*|\s+(?:\b(?<code>CODE)\b)[\s,]*){_CODE}?[\s,]*{_TOWN}?[\s,]*$",  # A St, 123 B
    rf"^(?<street>.*?)[\s,]*{_CODE}?[\s,]*\b(?<town>\p{{L}}{{2}}[^\d,]*?)?[\s,]*$",  # A St 1 B
    rf"^(?<street>.*?)(?:^|,)[\s,]*{_CODE}?[\s,]*{_TOWN}?\s*,[^\d,]*$",  # A St, 123 B, Country
    rf"^(?<street>.*?)(?:^|,)\s*{_TOWN}?(?:[\s,]+[A-Z]{{2,3}})?[\s,]*{_CODE}?[\s,]*$",  # A St, B, NY 123
)


def part_names(column: str) -> dict[str, str]:
    """What the parts of a column are called."""
    return {part: f"{column} ({part})" for part in PARTS}


def split_address(cells: pl.Series, pattern: str) -> pl.DataFrame:
    """The parts, under their `part_names`. A cell that does not fit the pattern is all street."""
    cells = cells if cells.dtype == pl.String else cells.list.first()
    found = cells.str.extract_groups(pattern).struct.unnest()
    parts = {
        "street": pl.coalesce("street", pl.lit(cells)),
        "postcode": pl.coalesce(name for name in ("code", "postcode") if name in found),
        "town": pl.col("town"),
    }
    names = part_names(cells.name)
    return found.select(own.str.strip_chars(" ,").replace("", None).alias(names[part]) for part, own in parts.items())


def choose_pattern(cells: pl.Series, towns: Sequence[pl.Series], postcodes: Sequence[pl.Series]) -> str | None:
    """The pattern that finds most of the other sources' towns and postcodes in these cells, if any finds many."""
    sample = sample_cells(cells, cells.clear())
    known = {
        name: pl.concat([pl.Series(dtype=pl.String), *(flatten(one.unique()) for one in own)]).str.to_lowercase()
        for name, own in zip(list(part_names(cells.name).values())[1:], (postcodes, towns), strict=True)
    }
    forms = pl.concat([pl.Series(dtype=pl.String), *(sample_cells(one, one.clear()) for one in postcodes)])
    forms = forms.filter(forms.str.contains(r"^[\w -]*\d[\w -]*$"))
    forms = forms.str.replace_all(r"\p{L}", "_").str.replace_all(r"\d", "#").alias("form")
    common = forms.value_counts(normalize=True).filter(pl.col("proportion") >= COMMON_FORM)["form"].sort()
    code = "|".join(common.str.replace_many({"_": r"\p{L}", "#": r"\d", " ": " ?"})) or r"\d{4,6}"

    def hits(pattern: str) -> list[float]:
        parts = split_address(sample.alias(cells.name), pattern)
        inside = (parts[name].str.to_lowercase().is_in(own.implode()) for name, own in known.items())
        return [int(own.sum()) / max(len(sample), 1) for own in inside]

    found = {pattern: hits(pattern) for pattern in (one.replace("CODE", code) for one in _PATTERNS)}
    best = max(found, key=lambda pattern: sum(found[pattern]))
    return best if found[best][bool(towns)] >= KNOWN else None
