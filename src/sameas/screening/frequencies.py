"""What screening counts: how many customers, and how many listed parties, have each word. It is all that is learned."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sameas.fields.field import FEW_ROWS
from sameas.names.forms import respelled
from sameas.names.normalising import split_words
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import encode, number_as_met
from sameas.runtime.ragged import Ragged, gather_sets
from sameas.screening.details import COUNTED, detail_words
from sameas.screening.names.rarity import Rarity
from sameas.screening.profiles import Detail, Profiles

CUSTOMER_WORDS, LISTED_WORDS = "names of customers", "listed names"
MORE_RECORDS = 20  # than have a detail, so that a handful of customers do not make their country common
FAMILY = 6  # names; so few that share a word may be one family or group of companies, and do not make it common
_ALL = ""  # the value whose count is the number of records that were counted


@dataclass(frozen=True)
class WordCounts:
    table: pl.DataFrame  # comparison, value, count

    def rarity(self, more_customers: float) -> Rarity:
        customers, sampled = self._of(CUSTOMER_WORDS)
        return Rarity(customers, sampled + int(more_customers), *self._of(LISTED_WORDS))

    def shares(self, detail: Detail) -> dict[str, float]:
        counts, records = self._of(detail)
        return {word: (count - FEW_ROWS) / (records + MORE_RECORDS) for word, count in counts.items()}

    def _of(self, comparison: str) -> tuple[dict[str, int], int]:
        counts = dict(self.table.filter(comparison=comparison).select("value", "count").rows())
        return counts, counts.pop(_ALL, 0)


def count_words(customers: Profiles | None, parties: Profiles) -> WordCounts:
    """Each name of a customer counts once, so that one person's many accounts leave a rare name rare."""
    tables = [_count_names(LISTED_WORDS, parties["names"].items.tolist(), parties["names"].owners())]
    if customers is not None:
        tables.append(_count_names(CUSTOMER_WORDS, list(set(customers["names"].items)), None))
        for detail in COUNTED:
            tables.append(_count(detail, *detail_words(customers[detail].items), customers[detail].owners()))
    return WordCounts(pl.concat(tables).sort("comparison", "value"))


def _count_names(comparison: str, names: list[str], owners: Ints | None) -> pl.DataFrame:
    """Without `owners`, names are one if their words differ only in order, respelling and inner vowels."""
    wording = split_words(names, disguised=True)
    spelled = respelled(wording.words)
    if owners is None:
        skeletons = pl.Series(spelled, dtype=pl.String).str.replace_all(r"\B[aeiou]+\B", "").hash().to_numpy()
        sums = np.append(np.uint64(0), skeletons[wording.texts.items].cumsum())
        owners = number_as_met(np.diff(sums[wording.texts.starts]).view(np.int64))[0]
    return _count(comparison, wording.texts, spelled, owners)


def _count(comparison: str, texts: Ragged, words: list[str], owners: Ints) -> pl.DataFrame:
    codes, dictionary = encode(pl.Series(words, dtype=pl.String).replace(_ALL, None))
    held = gather_sets(owners[texts.owners()], codes[texts.items], int(owners.max(initial=0)) + 1)
    counts = np.append(np.bincount(held.items, minlength=len(dictionary)), np.count_nonzero(held.sizes()))
    table = pl.DataFrame({"comparison": comparison, "value": dictionary.extend_constant(_ALL, 1), "count": counts})
    return table.filter(pl.col("count") > {LISTED_WORDS: 1, CUSTOMER_WORDS: FAMILY}.get(comparison, FEW_ROWS))
