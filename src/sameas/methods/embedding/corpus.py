"""The documents to embed: the distinct entity strings of one table or two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sameas.fields.ids import read_ids
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.methods.embedding.entities import EntityColumns, choose_columns, entity_strings
from sameas.methods.embedding.sieve import Sieve, make_sieve
from sameas.methods.embedding.tokens import tokenise
from sameas.runtime.arrays import Array
from sameas.runtime.codes import number
from sameas.runtime.ragged import Ragged, gather_sets
from sameas.settings.embedding import Embedding
from sameas.strings.texts import Texts, pack


@dataclass(frozen=True)
class Corpus:
    """The documents to embed, and the records that hold each.

    Entity strings of one table that have the same words are one document, and the left table's come first.

    The order of the documents depends on their content alone.
    """

    words: pl.Series  # in alphabetical order
    documents: Ragged  # each one's words, in order, with repeats
    holders: Ragged  # each document's records, as positions among the ids of all the tables
    sizes: tuple[int, ...]  # the number of documents from each table
    ids: tuple[pl.Series, ...]  # for each table
    columns: tuple[EntityColumns, ...]  # for each table

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def linking(self) -> bool:
        return len(self.sizes) == 2

    def spell(self, which: Array) -> Texts:
        """The texts of these documents, with spaces between their words."""
        documents = self.documents.take(which)
        spaced = self._spaced_words.take(documents.items)
        ends = spaced.starts[documents.starts]
        return Texts(np.delete(spaced.items, ends[1:] - 1).view(np.uint32), ends - np.arange(len(ends)))

    @cached_property
    def _spaced_words(self) -> Ragged:
        chars, starts = pack(self.words + " ")
        return Ragged(starts, chars.view(np.int32))

    @cached_property
    def sieve(self) -> Sieve:
        return make_sieve(self.spell(np.arange(len(self))))

    def nameless(self) -> list[int]:
        """For each table, the number of records with no entity string."""
        named = np.zeros(sum(map(len, self.ids)), np.bool_)
        named[self.holders.items] = True
        return [int(np.count_nonzero(~own)) for own in np.split(named, [len(self.ids[0])])[: len(self.ids)]]


def make_corpus(tables: Sequence[Table], plan: Plan, options: Embedding) -> Corpus:
    columns = choose_columns(tables, plan, options)
    ids, owner_of_row = read_ids(tables, plan)
    rows, strings = zip(*map(entity_strings, (table.frame for table in tables), columns, strict=True), strict=True)
    owners = owner_of_row[np.concatenate([rows[0], *(own + tables[0].frame.height for own in rows[1:])])]
    bags, words = tokenise(pl.concat(strings), options.stop_words)

    from_right = owners >= len(ids[0])
    content = bags.fingerprints() >> np.uint64(1)
    document_of, examples = number(content | from_right.astype(np.uint64) << np.uint64(63))
    right = int(np.count_nonzero(from_right[examples]))
    sizes = (len(examples) - right, right)[: len(tables)]
    holders = gather_sets(document_of, owners, len(examples))
    return Corpus(words, bags.take(examples), holders, sizes, tuple(ids), tuple(columns))
