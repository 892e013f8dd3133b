"""Finding texts by the words that they hold, whatever their letter case and accents."""

import polars as pl

MOST_WORDS = 8  # of a query; more could only cost time


def wording(texts: pl.DataFrame) -> pl.Series:
    """Each row of a table of texts as one text to search."""
    return _folded(texts.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series())


def find(wordings: pl.Series, query: str) -> pl.Series:
    """The positions of the texts that hold every word. The longest goes first, since it leaves the fewest."""
    words = sorted(set(_folded(pl.Series([query])).item().split()), key=len, reverse=True)[:MOST_WORDS]
    rows = wordings.to_frame("text").lazy().with_row_index()
    for word in words:
        rows = rows.filter(pl.col("text").str.contains(word, literal=True))
    return rows.select("index").collect().to_series()


def _folded(texts: pl.Series) -> pl.Series:
    accented = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    plain = texts.gather(accented).str.normalize("NFKD").str.replace_all(r"\p{Mn}", "")
    return texts.clone().scatter(accented, plain).str.to_lowercase()
