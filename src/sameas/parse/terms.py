"""Texts as sets of terms: their words, and the runs of characters in those. Scripts without spaces need no others."""

import numpy as np
import polars as pl

from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where
from sameas.runtime.arrays import Array
from sameas.runtime.codes import encode
from sameas.runtime.ragged import Ragged, gather_sets, starts_of

LONGEST_TEXT = 1000  # characters; the rest is not compared
WORD_MARK = "="  # sets whole words apart from runs of characters
SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"


def split_terms(texts: pl.Series) -> tuple[Ragged, pl.Series]:
    """Each text's set of terms, and their dictionary. A text that has any term also has the empty one.

    >>> bags, terms = split_terms(pl.Series(["LM-30", "東京都", "n/a"]))
    >>> [sorted(terms.gather(bags.take(np.array([at])).items)) for at in range(3)]
    [['', ' lm', '30 ', '=lm30', 'lm3', 'm30'], ['', ' 東', '=東京都', '京都', '東京', '都 '], []]
    """
    words = _words(texts)
    codes, known = encode(words.explode(empty_as_null=False, keep_nulls=False))
    of_words, dictionary = _terms_of_words(known)
    found = of_words.take(codes)
    owners = Ragged(starts_of(words.list.len().fill_null(0).to_numpy()), codes).owners()
    return gather_sets(owners.take(found.owners()), found.items, len(texts)), dictionary


def _words(texts: pl.Series) -> pl.Series:
    """A code such as `LM-AF30` is one word, since its marks are seldom written the same way twice."""
    texts = texts.str.head(LONGEST_TEXT).str.normalize("NFKC")
    spaceless = texts.str.extract_all(f"[{SPACELESS}]+")
    spaced = fold(texts.str.replace_all(f"[{SPACELESS}]+", " "), keep="-./")
    joined = spaced.str.replace_all(r"([0-9][a-z]*)[-./]\b|\b[-./]([a-z]*[0-9])", "$1$2")
    plain = joined.str.replace_all(r"[-./ ]+", " ").str.strip_chars(" ")
    return null_where(plain, is_placeholder(plain)).fill_null("").str.extract_all("[^ ]+").list.concat(spaceless)


def _terms_of_words(words: pl.Series) -> tuple[Ragged, pl.Series]:
    """Runs are three letters long, or two characters in a script without spaces."""
    sizes: Array = np.where(words.str.contains("^[a-z0-9]").to_numpy(), 3, 2)
    counts = words.str.len_chars().to_numpy().astype(np.int64) + 3 - sizes
    runs = Ragged(starts_of(counts), np.empty(counts.sum(), np.int32))
    owners, every = runs.owners(), np.arange(len(words), dtype=np.int32)
    places = pl.DataFrame({"word": (" " + words + " ").gather(owners), "at": runs.places(), "size": sizes[owners]})
    grams = places.select(pl.col("word").str.slice("at", "size")).to_series()
    codes, dictionary = encode(pl.concat([grams, WORD_MARK + words, words.str.head(0)]))
    return gather_sets(np.concatenate([owners, every, every]), codes, len(words)), dictionary
