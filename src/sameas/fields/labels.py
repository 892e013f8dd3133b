"""Sex, other categories and free text."""

import polars as pl

from sameas.fields.field import Level, Scale
from sameas.fields.parse.folding import fold, is_placeholder
from sameas.fields.parse.sexes import sex_codes
from sameas.fields.spelled import CONTAINED, EQUAL, ONE_EDIT, SIMILAR, TWO_EDITS, SpelledField, Spelling


def clean_label(texts: pl.Series) -> pl.Series:
    """Folded and without spaces, so that `El Dorado` is `Eldorado`. A placeholder is null; a lone 0 is a value."""
    folded = fold(texts.str.replace(r"^\s*0*(\d+)(?:\.0+)?\s*$", "$1"))
    return folded.str.replace_all(" ", "", literal=True).set(is_placeholder(folded) & (folded != "0"), None)


class Sex(SpelledField):
    spelling = Spelling(
        sex_codes,
        Scale({Level("exact", 0.98, 0.5, 1.0, agrees=True): [EQUAL], Level("different", 0.02, 0.5): []}),
        "person",
        variety=2,
        fuzzy=False,
    )


class Category(SpelledField):
    spelling = Spelling(
        clean_label,
        Scale(
            {
                Level("exact", 0.85, 0.1, 1.0, agrees=True): [EQUAL],
                Level("similar", 0.04, 0.01, 0.5, "exact"): [ONE_EDIT, TWO_EDITS, CONTAINED],
                Level("different", 0.11, 0.89): [],
            }
        ),
        "person",
        variety=10,
        numbered=True,
    )


class Text(SpelledField):
    spelling = Spelling(
        clean_label,
        Scale(
            {
                Level("exact", 0.6, 1e-3, 1.0, agrees=True): [EQUAL],
                Level("typo", 0.1, 1e-4, 0.7, "exact", agrees=True): [ONE_EDIT, TWO_EDITS],
                Level("one holds the other", 0.08, 5e-4, 0.5, "exact"): [CONTAINED],
                Level("similar", 0.08, 2e-3, 0.3, "typo"): [SIMILAR],
                Level("different", 0.14, 0.99): [],
            }
        ),
        "person",
        variety=1000,
        part=pl.col("value").str.head(6),
        part_is_key=True,
    )
