"""For each record, the records whose names are most like its own.

There are two searches. Character trigrams find the words that are like each word of a query, and those words,
weighted by IDF, find the names. So the long lists of a trigram index are over distinct words and never over records.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.fields.tokens.tokens import Tokens
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import MISSING, Bags, distinct, gather, number, run_starts, starts_of
from sameas.runtime.threads import each
from sameas.search.nearest import InvertedIndex
from sameas.strings.texts import Texts, pack

FEWEST_NAMES, MOST_NAMES, PAIRS = 10, 40, 1.5e5  # kept for each name of a query: as many as give about PAIRS in all
LIKE_WORDS, LEAST_LIKENESS = 16, 0.2  # kept for each word, and the lowest cosine of their trigrams
MOST_BEARERS = 1000  # records taken for one name
LENGTH_POWER = 0.4  # a little under the cosine's half, since long names are often shortened
LEAST_MADE_UP = 0.75  # the cosine asked of joined words and initials
_LETTERS = 38  # a blank, the digits, the letters, and anything else


class SimilarNames:
    """An index of the distinct names of the `sought` records, and of their distinct words."""

    def __init__(self, field: Tokens, sought: Bools) -> None:
        self._field, theirs = field, np.flatnonzero(sought[field.owners])
        self._bearers = field.owners[theirs]
        self._kinds, examples = number(field.names.fingerprints()[theirs])
        names = field.names.take(theirs[examples])
        self._acronyms = _acronyms(field.texts, names)
        self._known = np.flatnonzero(np.bincount(names.items, minlength=1))
        trigrams, lengths = (
            _trigrams(field.texts).take(self._known),
            names.fold(np.add, field.rarities[names.items] ** 2),
        )
        self._names, self._words = each(
            lambda task: InvertedIndex(*task),
            [(names, lengths**-LENGTH_POWER, len(field.dictionary)), (trigrams, trigrams.sizes() ** -0.5, _LETTERS**3)],
        )

    def find(self, seekers: Bools, further: Sequence[Ints] = ()) -> tuple[Ints, Ints]:
        """Pairs of a marked record and another, sought one, each once and in order of the seeker.

        `further` may hold seekers and others to add.
        """
        ours = np.flatnonzero(seekers[self._field.owners])
        k = int(np.clip(PAIRS / max(len(ours), 1), FEWEST_NAMES, MOST_NAMES))
        found = self._names.nearest(*self._queries(self._field.names.take(ours)), k).found
        seeker, name = self._field.owners[ours].repeat(k)[found.ravel() != MISSING], found[found != MISSING]
        short, spelled_out = self._spelled_out(ours)
        seeker, name = np.append(seeker, short), np.append(name, spelled_out)
        hit = np.bincount(name, minlength=len(self._kinds))[self._kinds] > 0
        bearers = gather(self._kinds[hit], self._bearers[hit], len(self._kinds))
        sizes = np.minimum(bearers.sizes()[name], MOST_BEARERS)
        starts = starts_of(sizes)
        others = bearers.items[np.repeat(bearers.starts[name] - starts[:-1], sizes) + np.arange(starts[-1])]
        ends = [(seeker.repeat(sizes), others), *([further] if further else [])]
        pairs = distinct(np.concatenate([a.astype(np.int64) << 32 | b for a, b in ends]))
        seeker, others = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        return seeker[seeker != others], others[seeker != others]

    def _spelled_out(self, ours: Longs) -> tuple[Ints, Longs]:
        """The records of those names that are one short word, each with a name whose initials it is."""
        names, texts = self._field.names, self._field.texts
        ours = ours[names.sizes()[ours] == 1]
        letters = Bags(texts.starts, texts.chars.astype(np.int32)).take(names.items[names.starts[ours]])
        asked = pl.DataFrame({"record": self._field.owners[ours], "code": _acronym_codes(letters)}).filter(
            pl.col("code") > 0
        )
        known = (
            pl.DataFrame({"code": self._acronyms})
            .with_row_index()
            .filter(pl.col("code").is_in(asked["code"].implode()))
        )
        both = asked.join(known.filter(pl.len().over("code") <= FEWEST_NAMES), on="code")
        return both["record"].to_numpy(), both["index"].to_numpy().astype(np.int64)

    def _queries(self, names: Bags) -> tuple[Bags, Array]:
        """For each name, the known words that are like its words, its pairs of words joined, or its initials."""
        field, known = self._field, self._known
        owners, words = names.owners(), field.dictionary.gather(names.items)
        followed = np.flatnonzero(~run_starts(owners)) - 1
        initials = pl.DataFrame({"name": owners, "word": words}).filter(pl.col("word").str.len_bytes() > 3)
        initials = initials.group_by("name", maintain_order=True).agg(pl.col("word").str.head(1).str.join(""))
        initials = initials.filter(pl.col("word").str.len_bytes() > 2)
        spellings = pl.concat([words, words.gather(followed) + words.gather(followed + 1), initials["word"]])
        owners = np.concatenate([owners, owners[followed], initials["name"].to_numpy()])
        rarities = field.rarities[names.items]
        rarities = np.concatenate(
            [rarities, np.maximum(rarities[followed], rarities[followed + 1]), np.ones(len(initials))]
        )
        made_up = np.arange(len(owners)) >= len(words)

        codes, examples = number(spellings.hash().to_numpy())
        asked = _trigrams(pack(spellings.gather(examples)))
        like = self._words.nearest(asked, np.repeat(asked.sizes() ** -0.5, asked.sizes()), LIKE_WORDS)

        likeness = like.scores[codes].clip(max=1)
        entry, rank = np.nonzero(likeness >= np.where(made_up, LEAST_MADE_UP, LEAST_LIKENESS)[:, None])
        term = known[like.found[codes[entry], rank]]
        weight = likeness[entry, rank] ** 1.5 * np.minimum(rarities[entry], field.rarities[term]) ** 2
        # A name counts each term once, for the word that is most like it.
        order = np.lexsort((-weight, owners[entry].astype(np.int64) << 32 | term))
        order = order[run_starts(owners[entry][order]) | run_starts(term[order])]
        return gather(owners[entry][order], term[order], len(names.starts) - 1), weight[order]


def _acronyms(texts: Texts, names: Bags) -> Longs:
    """For each name, the code of the first letters of its words, but for words such as "of"."""
    long = np.diff(texts.starts)[names.items] > 2
    initials = texts.chars[texts.starts[:-1]].astype(np.int32)[names.items[long]]
    return _acronym_codes(Bags(starts_of(long)[names.starts], initials))


def _acronym_codes(letters: Bags) -> Longs:
    """One number for each bag of three to seven letters, and 0 for any other."""
    sizes = letters.sizes()
    places = letters.places().clip(max=7)
    return np.where((sizes >= 3) & (sizes <= 7), letters.fold(np.add, letters.items.astype(np.int64) << 7 * places), 0)


def _trigrams(texts: Texts) -> Bags:
    """One for each character, with a blank before the first and after the last."""
    chars = texts.chars.astype(np.int32)
    letters = np.where(chars >= ord("a"), chars - ord("a") + 11, chars - ord("0") + 1).clip(1, _LETTERS - 1)
    before, after = np.roll(letters, 1), np.roll(letters, -1)
    before[texts.starts[:-1]], after[texts.starts[1:] - 1] = 0, 0
    return Bags(texts.starts, (before * _LETTERS + letters) * _LETTERS + after)
