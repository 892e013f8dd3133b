"""Cleaning an entity string, splitting it into words and leaving out the stop words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where, rewrite_where
from sameas.runtime.codes import encode
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import each, in_batches

_DROPPED = ".:"  # without a trace, so that O.Y. is oy and T:mi is tmi
_JOINERS = "&/"  # these part words too, but only once P&C and A/S have been looked for among the stop words
_BATCH = 1 << 18  # strings; each batch has a fixed cost, and a dictionary of its own


def clean(values: pl.Series) -> pl.Series:
    """Folded text that still has the marks which `tokenise` needs. A placeholder becomes null.

    >>> clean(pl.Series(["T:mi Åke-Björn", "N/A"])).to_list()
    ['t:mi ake bjorn', None]
    """

    def clean_batch(part: slice) -> pl.Series:
        folded = fold(values[part], keep=_DROPPED + _JOINERS)
        plain = rewrite_where(folded, folded.str.contains(f"[{_DROPPED}{_JOINERS}]").fill_null(False), fold)
        return null_where(folded, is_placeholder(plain, names=True))

    return pl.concat([values.clear(), *in_batches(clean_batch, len(values), _BATCH)])


def tokenise(cleaned: pl.Series, stop_words: Sequence[str]) -> tuple[Ragged, pl.Series]:
    """Each string's words in alphabetical order, as positions in the alphabetical list of all the words.

    A string of nothing but stop words keeps them.

    >>> bags, words = tokenise(clean(pl.Series(["O.Y. Saha&Mylly", "Oy"])), ["oy"])
    >>> bags.items.tolist(), words.to_list()
    ([0, 2, 1], ['mylly', 'oy', 'saha'])
    """
    stops = _undotted(fold(pl.Series(stop_words, dtype=pl.String), keep=_DROPPED + _JOINERS))
    stop_list = _split(stops)[1].to_list()
    batches, pieces = _split_in_batches(cleaned)
    pieces = _undotted(pieces)
    words_of, words = _split(pieces.str.replace_all(f"[{_JOINERS}]", " "))
    stopped = pieces.is_in(stop_list).to_numpy()[words_of.owners()] | words.is_in(stop_list).to_numpy()[words_of.items]
    order = words.arg_sort().to_numpy()
    ranks = np.argsort(order)[words_of.items]

    def sorted_words(pieces_of: Ragged) -> Ragged:
        count = len(pieces_of.starts) - 1
        starts, positions = words_of.positions(pieces_of.items)
        owners = np.repeat(pieces_of.owners(), np.diff(starts))
        kept = ~stopped[positions]
        kept |= (np.bincount(owners[kept], minlength=count) == 0)[owners]
        packed = np.sort(owners[kept].astype(np.int64) << 32 | ranks[positions[kept]])
        return gather(packed >> 32, packed.astype(np.int32), count)

    done = each(sorted_words, batches)
    sizes, items = np.concatenate([bags.sizes() for bags in done]), np.concatenate([bags.items for bags in done])
    return Ragged(starts_of(sizes), items), words.gather(order)


def _undotted(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(f"[{_DROPPED}]", "")


def _split_in_batches(texts: pl.Series) -> tuple[list[Ragged], pl.Series]:
    """`_split` on all threads, with one dictionary for all the batches. There is at least one."""
    batches, dictionaries = zip(*in_batches(lambda part: _split(texts[part]), len(texts) or 1, _BATCH), strict=True)
    codes, dictionary = encode(pl.concat(dictionaries))
    tables = np.split(codes, np.cumsum([len(own) for own in dictionaries])[:-1])
    return [Ragged(bags.starts, table[bags.items]) for bags, table in zip(batches, tables, strict=True)], dictionary


def _split(texts: pl.Series) -> tuple[Ragged, pl.Series]:
    """What lies between the spaces of each text, as codes, and the dictionary of those."""
    lists = texts.str.split(" ")
    codes, dictionary = encode(lists.explode().drop_nulls())
    bags = Ragged(starts_of(lists.list.len().to_numpy()), codes)
    filled = (dictionary != "").to_numpy()
    if filled.all():
        return bags, dictionary
    kept = filled[codes]
    return gather(bags.owners()[kept], (np.cumsum(filled) - 1)[codes[kept]], len(texts)), dictionary.filter(filled)
