"""For each record, the records whose names are most like its own.

There are two searches. Character trigrams find the words that are like each word of a query, and those words,
weighted by IDF, find the names. So the long lists of a trigram index are over distinct words and never over records.
"""

import numpy as np
import polars as pl

from sameas.fields.tokens.tokens import Tokens
from sameas.runtime.arrays import Bools, Ints, Singles
from sameas.runtime.bags import MISSING, Bags, distinct, gather, number, run_starts, scramble, starts_of
from sameas.search.nearest import nearest
from sameas.strings.texts import Texts, pack

FEWEST_NAMES, MOST_NAMES, PAIRS = 10, 40, 1.5e5  # kept for each name of a query: as many as give about PAIRS in all
LIKE_WORDS, LEAST_LIKENESS = 16, 0.2  # kept for each word, and the lowest cosine of their trigrams
MOST_BEARERS = 1000  # records taken for one name
_LETTERS = 38  # a blank, the digits, the letters, and anything else


def similar_names(field: Tokens, seekers: Bools, sought: Bools) -> tuple[Ints, Ints]:
    """Pairs of a seeker and another, sought record, each once and in order of the seeker. Both arguments mark records."""
    theirs = np.flatnonzero(sought[field.owners])
    kinds, examples = number(field.names.fold(np.add, scramble(field.names.items))[theirs])
    documents = field.names.take(theirs[examples])
    ours = np.flatnonzero(seekers[field.owners])
    queries, weights = _queries(field, field.names.take(ours), documents)
    scales = documents.fold(np.add, field.rarities[documents.items] ** 2) ** -0.4
    k = int(np.clip(PAIRS / max(len(ours), 1), FEWEST_NAMES, MOST_NAMES))
    found = nearest(queries, weights, documents, scales, len(field.dictionary), k).found

    seeker, document = field.owners[ours].repeat(k)[found.ravel() != MISSING], found[found != MISSING]
    hit = np.zeros(len(examples), np.bool_)
    hit[document] = True
    bearers = gather(kinds[hit[kinds]], field.owners[theirs[hit[kinds]]], len(examples))
    sizes = bearers.sizes()[document].clip(max=MOST_BEARERS)
    starts = starts_of(sizes)
    others = bearers.items[np.repeat(bearers.starts[document] - starts[:-1], sizes) + np.arange(starts[-1])]
    pairs = distinct(seeker.repeat(sizes).astype(np.int64) << 32 | others)
    seeker, others = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    return seeker[seeker != others], others[seeker != others]


def _queries(field: Tokens, names: Bags, documents: Bags) -> tuple[Bags, Singles]:
    """For each name, the documents' words that are like its words, its pairs of words joined, or its initials."""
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
    known = np.flatnonzero(np.bincount(documents.items, minlength=1))
    asked, held = _trigrams(pack(spellings.gather(examples))), _trigrams(field.texts).take(known)
    weights, scales = np.repeat(asked.sizes() ** -0.5, asked.sizes()), held.sizes() ** -0.5
    like = nearest(asked, weights.astype(np.float32), held, scales.astype(np.float32), _LETTERS**3, LIKE_WORDS)

    likeness = like.scores[codes].clip(max=1)
    entry, rank = np.nonzero(likeness >= np.where(made_up, 0.75, LEAST_LIKENESS)[:, None])
    term = known[like.found[codes[entry], rank]]
    weight = likeness[entry, rank] ** 1.5 * np.minimum(rarities[entry], field.rarities[term]) ** 2
    # A name counts each term once, for the word that is most like it.
    order = np.lexsort((-weight, owners[entry].astype(np.int64) << 32 | term))
    order = order[run_starts(owners[entry][order]) | run_starts(term[order])]
    return gather(owners[entry][order], term[order], len(names.starts) - 1), weight[order].astype(np.float32)


def _trigrams(texts: Texts) -> Bags:
    """One for each character, with a blank before the first and after the last."""
    chars = texts.chars.astype(np.int32)
    letters = np.where(chars >= ord("a"), chars - ord("a") + 11, chars - ord("0") + 1).clip(1, _LETTERS - 1)
    before, after = np.roll(letters, 1), np.roll(letters, -1)
    before[texts.starts[:-1]], after[texts.starts[1:] - 1] = 0, 0
    return Bags(texts.starts, (before * _LETTERS + letters) * _LETTERS + after)
