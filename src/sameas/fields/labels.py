"""Sex and other categories."""

import polars as pl

from sameas.fields.field import Level, Scale
from sameas.fields.spelled import CONTAINED, EQUAL, ONE_EDIT, TWO_EDITS, SpelledField, Spelling
from sameas.parse.folding import fold, is_placeholder
from sameas.parse.sexes import sex_codes

YEAR_SHARE = 0.2  # of a column's distinct values must be years of four digits for it to be a column of years


def clean_label(texts: pl.Series) -> pl.Series:
    """Folded and without spaces, so that `El Dorado` is `Eldorado`. A placeholder is null; a lone 0 is a value."""
    folded = fold(texts.str.replace(r"^\s*0*(\d+)(?:\.0+)?\s*$", "$1"))
    return folded.str.replace_all(" ", "", literal=True).set(is_placeholder(folded) & (folded != "0"), None)


def _clean_category(texts: pl.Series) -> pl.Series:
    """In a column of years, `2006`, `'06` and `06` are one value."""
    labels = clean_label(texts)
    if len(labels) and labels.str.contains("^(?:19|20)[0-9]{2}$").sum() >= YEAR_SHARE * len(labels):
        return labels.str.replace("^(?:19|20)?0?([0-9]{1,2})$", "$1")
    return labels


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
        _clean_category,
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
