"""The distinct words of a field of names, ready to be searched for and aligned."""

import polars as pl

from sameas.fields.masks import text_masks
from sameas.names.alignment import new_memory
from sameas.names.forms import usual_spelling, word_forms
from sameas.names.lexicon import make_lexicon
from sameas.names.normalising import in_latin
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import encode
from sameas.runtime.threads import meanwhile
from sameas.strings.texts import pack


class NameWords:
    """A field's dictionary as a `lexicon`, and in Latin letters as `texts` and `spelled` search keys."""

    def __init__(self, dictionary: pl.Series, rows: Ints) -> None:
        with meanwhile(lambda: make_lexicon(word_forms(dictionary.to_list())[0])) as lexicon:
            self.texts, self.spelled = pack(latin := in_latin(dictionary)), usual_spelling(latin)
            self.spellings, self.signatures = encode(self.spelled)[0], text_masks(self.texts)[1]
        self.lexicon, self.recent = lexicon.result(), new_memory()
        self.lexicon.terms["rows"] = rows
