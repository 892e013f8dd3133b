"""A short cut for most names in a register: those that need nothing but a one-word legal form taken off an end.

It looks each word up once, where the full rules search every name several times, and gives the same answers.
"""

from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.names.legal_forms import placed_forms
from sameas.names.phrases import FIRST, LAST
from sameas.parse.vocabulary import vocabulary
from sameas.runtime.arrays import Ints

_TROUBLE = 2  # what a word that some rule is about counts; a single letter counts 1, since it takes two to join


class _Lexicon(NamedTuple):
    """The words that rules are about. Each array has an entry for each word, and entry 0 stands for all others."""

    words: pl.Enum
    trouble: Ints
    cut_first: Ints  # the length of a form and its space, if it may stand first; otherwise 0
    cut_last: Ints
    forms: pl.Series


def split_plain_names(folded: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The words and the form of each folded name, and the rows whose answers the full rules must replace."""
    lexicon = _lexicon()
    words = folded.fill_null("").str.split(" ")
    counts = words.list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(counts) - counts
    codes = words.explode(empty_as_null=False).cast(lexicon.words, strict=False).to_physical().fill_null(0).to_numpy()
    first, last = codes[starts], codes[starts + counts - 1]
    head, tail = lexicon.cut_first[first], lexicon.cut_last[last]
    cuts = (head > 0).astype(np.int32) + (tail > 0)
    plain = (np.add.reduceat(lexicon.trouble[codes], starts) < _TROUBLE * (cuts + 1)) & (counts > cuts)

    lengths = folded.str.len_bytes().fill_null(0).to_numpy() - head - tail
    kept = pl.select(pl.lit(folded).str.slice(pl.Series(head), pl.Series(lengths.clip(0)))).to_series()
    forms = lexicon.forms.gather(np.where(head > 0, first, last * (tail > 0)))
    return kept, forms, pl.Series(np.flatnonzero(~plain))


@cache
def _lexicon() -> _Lexicon:
    forms = vocabulary("legal_forms")
    phrases = [phrase.split() for phrase in (*forms, *vocabulary("organisation_words"), "the", "v", "x")]
    # One word of each phrase is enough to notice it. It must be one that is never cut off, if there is any.
    noticed = {max(phrase, key=lambda word: (word not in forms, len(word))) for phrase in phrases}
    words = ["", *sorted(noticed | set(ascii_lowercase))]
    placed = set(placed_forms())
    first, last = ([(len(word) + 1) * ((word, place) in placed) for word in words] for place in (FIRST, LAST))
    trouble = [_TROUBLE if word in noticed else len(word) for word in words]
    table = np.array([trouble, first, last], np.int32)
    return _Lexicon(pl.Enum(words), table[0], table[1], table[2], pl.Series([forms.get(word) for word in words]))
