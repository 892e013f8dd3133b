"""Finding texts by the words that they hold, whatever their letter case and accents."""

import polars as pl

MOST_WORDS = 8  # of a query; more could only cost time
MOST_COUNTED = 1000  # texts that a search of many finds before it stops
# Texts that are searched as one, and such blocks between two looks at the count. Timed on a million records of people.
BLOCK, BLOCKS_AT_ONCE = 32, 4096
_BETWEEN = "\x1e"  # the texts of a block. It is white space, so no word of a query holds it


def wording(texts: pl.DataFrame) -> pl.Series:
    """Each row of a table of texts as one text to search."""
    return _folded(texts.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series())


def find(wordings: pl.Series, query: str) -> pl.Series:
    """The positions of the texts that hold every word."""
    return _holding(wordings, _words(query))


class Finder:
    """A search of many wordings. A long text is scanned far faster than as many short ones, so they are kept joined."""

    def __init__(self, wordings: pl.Series) -> None:
        texts = wordings.str.replace_all(_BETWEEN, " ", literal=True)
        full = texts.extend_constant("", -len(texts) % BLOCK).rechunk()
        self._blocks = full.reshape((len(full) // BLOCK, BLOCK)).arr.join(_BETWEEN)

    def find(self, query: str) -> pl.Series:
        """As the function `find`, but it stops once it has more than MOST_COUNTED. No word finds nothing."""
        words, found = _words(query), pl.Series(dtype=pl.UInt32)
        for start in range(0, len(self._blocks) if words else 0, BLOCKS_AT_ONCE):
            blocks = _holding(self._blocks.slice(start, BLOCKS_AT_ONCE), words) + start
            if len(blocks):
                within = _holding(self._blocks.gather(blocks).str.split(_BETWEEN).explode(), words)
                found.append(blocks.gather(within // BLOCK) * BLOCK + within % BLOCK)
            if len(found) > MOST_COUNTED:
                break
        return found


def _words(query: str) -> list[str]:
    """The longest goes first, since it leaves the fewest texts."""
    return sorted(set(_folded(pl.Series([query])).item().split()), key=len, reverse=True)[:MOST_WORDS]


def _holding(texts: pl.Series, words: list[str]) -> pl.Series:
    """Each word is looked for only where those before it were found, which one query of Polars would not ensure."""
    rows = pl.int_range(len(texts), dtype=pl.UInt32, eager=True)
    for word in words:
        found = texts.str.contains(word, literal=True)
        rows, texts = rows.filter(found), texts.filter(found)
    return rows


def _folded(texts: pl.Series) -> pl.Series:
    accented = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    plain = texts.gather(accented).str.normalize("NFKD").str.replace_all(r"\p{Mn}", "")
    return texts.clone().scatter(accented, plain).str.to_lowercase()
