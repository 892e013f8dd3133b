"""For each name, every listed name that it may be."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sameas.names.alignment import new_aligner, new_memory
from sameas.names.lexicon import count_words, wide
from sameas.runtime.arrays import Array, Bytes, Ints, Longs, ULongs
from sameas.runtime.codes import number_as_met
from sameas.runtime.kernel import inlined, kernel
from sameas.runtime.ragged import gather, starts_of
from sameas.screening.names.coefficients import Weights
from sameas.screening.names.index import MOST_KEYS, NEIGHBOUR, TermIndex, find_neighbours, index_terms
from sameas.screening.names.measuring import ALIGNMENT, FAINT_BITS, HIT, INITIAL_BITS, PAIRED, SAME, Weighing, weigh
from sameas.screening.names.rarity import Rarity
from sameas.screening.names.terms import MOST_WORDS, Names, make_names

# Two names are aligned only if their like words could bring this many bits more than a hit needs, after a cost for each
# name with words left over. With none more, the search is a fifth slower and finds hardly another alias.
HOPEFUL, LEFT_OVER = 2.0, 3.0
_POSTING = np.dtype([("name", "i4"), ("words", "u4")])
_SUMMARY = np.dtype(  # of a listed name's words that are not minor
    [
        ("starts", "i8"),  # two bits for the first three letters of each
        ("letters", "u4"),  # and for the first letter of each
        ("initials", "u4"),  # and of those that are only a letter or two
        ("major", "u4"),
        ("kind", "u1"),
    ],
    align=True,
)
_TALLY = np.dtype([("ours", "u4"), ("theirs", "u4"), ("bits", "f4")])
MANY = 1000  # names in a call, from which it pays to look for repeats
_REMEMBERED = 1 << 22  # hashes of names that had no hit, in 32 MB; a later one takes the slot of an earlier
_ROOM = 1 << 16  # at first, for the neighbours, hits and pairs of a call beyond a few for each name


class _Listed(NamedTuple):
    starts: Longs  # of each term's postings
    postings: Array
    summaries: Array


class _Work(NamedTuple):
    known: Longs  # (our terms, 2): the term's neighbours in the pool, once they have been looked for
    pool: Array
    seen: Ints
    tallies: Array  # of each listed name; zero between our names
    touched: Ints
    keys: ULongs
    starts: Longs  # (MOST_WORDS, 2): the two bits of each word of our name
    weighing: Weighing
    least: float


class ListedNames:
    """An index of names, each with the kind of its party. Threads can share it."""

    def __init__(self, texts: Sequence[str], kinds: Bytes, rarity: Rarity, weights: Weights) -> None:
        self._rarity, self._weights = rarity, weights
        self._names, words = make_names(texts, rarity, listed=True)
        self._index = index_terms(self._names.lexicon, words)
        spans, summaries = self._names.spans, np.zeros(len(texts), _SUMMARY)
        summaries["kind"] = kinds
        postings = np.empty(len(spans), _POSTING)
        _summarise(self._names, summaries, postings)
        # Thousands of names hold "al" or "Ltd", and none is found by that.
        terms, postings = spans[postings["words"] > 0], postings[postings["words"] > 0]
        starts = starts_of(np.bincount(terms, minlength=len(self._names.lexicon.terms)))
        self._listed = _Listed(starts, postings[np.argsort(terms, kind="stable")], summaries)

    def find(self, texts: Sequence[str]) -> Array:
        """The pairs that are the same name or weigh enough for a hit, as ALIGNMENT records in the order of `texts`.

        Names recur, and nine in ten have no hit, so those are remembered and not searched again.
        """
        if len(texts) < MANY:
            return self._search(texts)
        hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
        asked = np.flatnonzero(self._misses[hashes % _REMEMBERED] != hashes)
        codes, firsts = number_as_met(hashes[asked])
        found = self._search(list(map(texts.__getitem__, asked[firsts].tolist())))
        hits = gather(found["name"], np.arange(len(found)), len(firsts))
        misses = hashes[asked[firsts[hits.sizes() == 0]]]
        self._misses[misses % _REMEMBERED] = misses
        hits = hits.take(codes)
        found = found[hits.items]
        found["name"] = asked[hits.owners()]
        return found

    @cached_property
    def _misses(self) -> Longs:
        return np.full(_REMEMBERED, -1)  # which no hash is

    def _search(self, texts: Sequence[str]) -> Array:
        ours, room = make_names(texts, self._rarity)[0], _ROOM + 16 * len(texts)
        terms, names = len(self._names.lexicon.terms), len(self._names.names)
        while True:
            work = _Work(
                np.zeros((len(ours.lexicon.terms), 2), np.int64),
                np.empty(room, NEIGHBOUR),
                np.zeros(terms, np.int32),
                np.zeros(names, _TALLY),
                np.empty(names, np.int32),
                np.empty(MOST_KEYS, np.uint64),
                np.empty((MOST_WORDS, 2), np.int64),
                Weighing(
                    np.zeros(terms, np.int32),
                    np.empty(room, HIT),
                    new_aligner(new_memory(10 + 5 * (len(texts) > 100)), PAIRED, 0, one_lexicon=False),
                    self._weights.names,
                ),
                self._weights.least_name,
            )
            found = np.empty(room, ALIGNMENT)
            if (count := _find(ours, self._names, self._index, self._listed, work, found)) >= 0:
                return found[:count]
            room *= 4


@kernel
def _summarise(listed: Names, summaries: Array, postings: Array) -> None:
    for position in range(len(summaries)):
        name, summary = listed.names[position], summaries[position]
        summary["major"] = (1 << name["size"]) - 1 & ~wide(name["minor"][summary["kind"]])
        for span in range(name["first"], name["last"]):
            words = listed.covers[span] & summary["major"]
            postings[span]["name"], postings[span]["words"] = position, words
            if span - name["first"] < name["size"] and words:
                letter, start = _start(listed.lexicon.terms[listed.spans[span]])
                summary["letters"] |= letter
                summary["starts"] |= start
                summary["initials"] |= letter * (start == 0)


@inlined
def _start(term: Array) -> tuple[int, int]:
    """A bit for a word's first letter and, unless it is an initial or has two letters, two for its first three."""
    start = wide(term["start"][0]) << 16 | wide(term["start"][1]) << 8 | wide(term["start"][2])
    return 1 << (start >> 16 & 31), 1 << start % 61 | 1 << start % 59 if start & 0xFF else 0


@kernel
def _find(ours: Names, names: Names, index: TermIndex, listed: _Listed, work: _Work, found: Array) -> int:
    """Return the number of pairs, or -1 if they or the neighbours need more room."""
    pooled, count = 1, 0
    for name in range(len(ours.names)):
        spans, hits = ours.spans[ours.names[name]["first"] : ours.names[name]["last"]], 0
        for span in range(len(spans)):
            term = spans[span]
            if work.known[term, 0] == 0:
                work.known[term, 0] = pooled
                pooled += find_neighbours(
                    index,
                    names.lexicon,
                    ours.lexicon,
                    term,
                    work.seen,
                    work.keys,
                    work.weighing.aligner.scratch,
                    work.pool[pooled:],
                )
                work.known[term, 1] = pooled
            hits += work.known[term, 1] - work.known[term, 0]
            if max(pooled, hits) > len(work.pool):
                return -1
        for word in range(ours.names[name]["size"]):
            work.starts[word, 0], work.starts[word, 1] = _start(ours.lexicon.terms[spans[word]])
        for other in work.touched[: _tally(spans, ours.covers[ours.names[name]["first"] :], listed, work)]:
            tally, summary = work.tallies[other], listed.summaries[other]
            if _is_hopeful(ours.names[name], work.starts, tally, summary, work.least + HOPEFUL):
                if count + 2 > len(found):
                    return -1
                weigh(ours, name, names, other, summary["kind"], work.weighing, found[count:])
                count += found[count]["weight"] >= work.least or found[count]["flags"] & SAME > 0
            tally["ours"], tally["theirs"], tally["bits"] = 0, 0, 0
        for span in range(len(spans)):
            for position in range(work.known[spans[span], 0], work.known[spans[span], 1]):
                work.weighing.heads[work.pool[position]["term"]] = 0
    return count


@inlined
def _tally(spans: Ints, covers: Longs, listed: _Listed, work: _Work) -> int:
    """Chain the hits of one name, and add up what they could bring each listed name. Return how many those are."""
    hits = touched = 0
    for span in range(len(spans)):
        term, words = spans[span], covers[span]
        for position in range(work.known[term, 0], work.known[term, 1]):
            neighbour, hit = work.pool[position], work.weighing.hits[hits]
            other, hits = neighbour["term"], hits + 1
            hit["words"], hit["level"], hit["bits"] = words, neighbour["level"], neighbour["bits"]
            hit["before"], work.weighing.heads[other] = work.weighing.heads[other], hits
            for entry in range(listed.starts[other], listed.starts[other + 1]):
                posting = listed.postings[entry]
                tally = work.tallies[posting["name"]]
                if tally["ours"] == 0:
                    work.touched[touched], touched = posting["name"], touched + 1
                tally["ours"] |= words
                tally["theirs"] |= posting["words"]
                tally["bits"] += neighbour["bits"]
    return touched


@inlined
def _is_hopeful(name: Array, starts: Longs, tally: Array, summary: Array, least: float) -> bool:
    """Whether the names could be a hit, if every word of ours that starts like one of theirs were faintly like it."""
    ours = (1 << name["size"]) - 1 & ~wide(tally["ours"] | name["minor"][summary["kind"]] | name["breaks"])
    spare, bits, added = count_words(summary["major"] & ~tally["theirs"]), tally["bits"], False
    if spare == 0 and ours == 0:
        return True
    for word in range(name["size"]):
        if ours >> word & 1:
            letter, start = starts[word, 0], starts[word, 1]
            if spare and start and start & ~summary["starts"] == 0:
                bits, spare = bits + FAINT_BITS, spare - 1
            elif spare and letter & (summary["initials"] if start else summary["letters"]):
                bits, spare = bits + INITIAL_BITS, spare - 1
            else:
                added = True
    return bool(bits - LEFT_OVER * (added + (spare > 0)) >= least)
