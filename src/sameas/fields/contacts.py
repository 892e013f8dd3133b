"""Phones and emails, which a household may share, and identifiers, which belong to one person."""

import polars as pl

from sameas.fields.field import Level, Scale
from sameas.fields.spelled import (
    CONTAINED,
    EQUAL,
    ONE_EDIT,
    RENUMBERED,
    SAME_PART,
    SIMILAR,
    TWO_EDITS,
    UNLIKE,
    SpelledField,
    Spelling,
)
from sameas.parse.contacts import clean_emails, clean_phones
from sameas.parse.identifiers import clean_identifiers, valid_schemes


def _number_scale(different: float, formats: bool = False) -> Scale:
    return Scale(
        {
            Level("exact", 0.92 - different, 1e-6, 1.0, agrees=True): [EQUAL],
            Level("one character", 0.05, 2e-5, 0.3, "exact", agrees=True): [ONE_EDIT],
            Level("one holds the other", 0.01, 2e-5, 0.3, "exact"): [CONTAINED],
            Level("two characters", 0.02, 5e-4, 0.0, "one character"): [TWO_EDITS],
            **({Level("another format", 0.005, 0.02, 0.0, formerly="different"): [UNLIKE]} if formats else {}),
            Level("different", different, 0.999): [],
        }
    )


class Phone(SpelledField):
    spelling = Spelling(clean_phones, _number_scale(different=0.2), "household", variety=1e6)


class Identifier(SpelledField):
    spelling = Spelling(
        clean_identifiers, _number_scale(0.07, formats=True), "person", variety=1e6, schemes=valid_schemes
    )


class Email(SpelledField):
    spelling = Spelling(
        clean_emails,
        Scale(
            {
                Level("exact", 0.7, 1e-6, 1.0, agrees=True): [EQUAL],
                Level("typo", 0.07, 2e-6, 0.5, "exact", agrees=True): [ONE_EDIT, TWO_EDITS],
                # Addresses are made from names, so namesakes reach these two as easily as matches do.
                Level("same user or other digits", 0.03, 2e-5, 0.0, "exact", most_bits=3): [
                    SAME_PART,
                    CONTAINED,
                    RENUMBERED,
                ],
                Level("similar", 0.03, 5e-3, 0.0, "typo", most_bits=2): [SIMILAR],
                Level("different", 0.17, 0.995): [],
            }
        ),
        "household",
        variety=1e6,
        part=pl.col("value").str.split_exact("@", 1).struct[0],
        numbered=True,
    )
