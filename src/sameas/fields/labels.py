"""Sex and other categories."""

import polars as pl

from sameas.fields.field import Level, Scale
from sameas.fields.parse.folding import fold, is_placeholder
from sameas.fields.parse.sexes import sex_codes
from sameas.fields.spelled import CONTAINED, EQUAL, ONE_EDIT, TWO_EDITS, SpelledField, Spelling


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
