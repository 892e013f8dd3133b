"""Where a person lives or comes from."""

import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.field import Level, Scale
from sameas.fields.labels import clean_label
from sameas.fields.plan import FieldPlan
from sameas.fields.spelled import (
    CONTAINED,
    EQUAL,
    ONE_EDIT,
    RENUMBERED,
    SAME_PART,
    SIMILAR,
    TWO_EDITS,
    SpelledField,
    Spelling,
)
from sameas.parse.contacts import clean_addresses, clean_postcodes
from sameas.parse.countries import country_codes
from sameas.parse.masking import rewrite_where
from sameas.runtime.threads import in_batches

_SPREADSHEET = r"(?-u)\b0+([0-9]+)(?:\.0\b)?|([0-9])\.0\b"
_VALUE = pl.col("value")


def _clean_address(texts: pl.Series) -> pl.Series:
    """Addresses are many and take many passes, which are fastest over as many as fit the cache."""
    return pl.concat(in_batches(lambda batch: _clean_some(texts[batch]), len(texts), 1 << 16) or [texts])


def _clean_some(texts: pl.Series) -> pl.Series:
    """A postcode may be part of it, without the zeros that a spreadsheet drops and with the ".0" that one adds."""
    plain = rewrite_where(
        texts, texts.str.contains(_SPREADSHEET), lambda some: some.str.replace_all(_SPREADSHEET, "$1$2")
    )
    return clean_addresses(plain).str.replace_all(" ", "", literal=True)


class Address(SpelledField):
    spelling = Spelling(
        _clean_address,
        Scale(
            {
                Level("exact", 0.62, 1e-4, 1.0, agrees=True): [EQUAL],
                Level("typo", 0.08, 2e-5, 0.7, "exact", agrees=True): [ONE_EDIT, TWO_EDITS],
                Level("one holds the other", 0.05, 5e-5, 0.5, "exact", agrees=True): [CONTAINED],
                Level("number differs slightly", 0.02, 1e-4, 0.3, "exact"): [RENUMBERED],
                Level("same street", 0.02, 2e-3, 0.0, "exact"): [SAME_PART],
                Level("similar", 0.03, 5e-3, 0.0, "typo"): [SIMILAR],
                Level("different", 0.18, 0.99): [],
            }
        ),
        "location",
        variety=2e4,
        part=_VALUE.str.extract("[a-z]{3,}", 0),
        numbered=True,
        part_is_key=True,
    )

    @classmethod
    def strands(cls, plan: FieldPlan, cells: Cells) -> list[Strand]:
        """The columns of one table are the lines of one address."""
        return [cells.joined(table, columns) for table, columns in enumerate(plan.columns)]


class HouseNumber(SpelledField):
    spelling = Spelling(
        clean_label,
        Scale(
            {
                Level("exact", 0.8, 0.01, 1.0, agrees=True): [EQUAL],
                Level("one digit", 0.04, 0.03, 0.0, "exact"): [ONE_EDIT],
                Level("different", 0.16, 0.96): [],
            }
        ),
        "location",
        variety=100,
    )


class Postcode(SpelledField):
    spelling = Spelling(
        clean_postcodes,
        Scale(
            {
                Level("exact", 0.75, 1e-3, 1.0, agrees=True): [EQUAL],
                Level("one character", 0.05, 4e-3, 0.4, "exact"): [ONE_EDIT],
                Level("same district", 0.04, 0.01, 0.0, "exact"): [TWO_EDITS, CONTAINED, SAME_PART],
                Level("similar", 0.02, 0.04, 0.0, "same district"): [SIMILAR],
                Level("different", 0.14, 0.95): [],
            }
        ),
        "location",
        variety=1000,
        part=_VALUE.str.head((_VALUE.str.len_chars() - 3).clip(3)),
    )


class Place(SpelledField):
    spelling = Spelling(
        clean_label,
        Scale(
            {
                Level("exact", 0.75, 0.01, 1.0, agrees=True): [EQUAL],
                Level("typo", 0.06, 5e-4, 0.8, "exact", agrees=True): [ONE_EDIT, TWO_EDITS],
                Level("one holds the other", 0.03, 1e-3, 0.5, "exact"): [CONTAINED],
                Level("similar", 0.02, 5e-3, 0.0, "typo"): [SAME_PART, SIMILAR],
                Level("different", 0.14, 0.98): [],
            }
        ),
        "location",
        variety=100,
        part=_VALUE.str.head(6),
        numbered=True,
    )


class Country(SpelledField):
    spelling = Spelling(
        lambda texts: country_codes(texts).fill_null(clean_label(texts)),
        Scale({Level("exact", 0.95, 0.2, 1.0, agrees=True): [EQUAL], Level("different", 0.05, 0.8): []}),
        "location",
        variety=5,
        fuzzy=False,
    )
