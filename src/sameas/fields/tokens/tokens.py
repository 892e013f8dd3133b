"""The token field: its comparisons and its search keys."""

from functools import partial

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.field import (
    CLEANING,
    Cleaned,
    Compared,
    Comparison,
    Field,
    Keys,
    Level,
    Scale,
    Signature,
    count_rows,
    valueless_comparison,
)
from sameas.fields.masks import MASK_BITS, joint_masks, sampled_masks
from sameas.fields.name_words import NameWords
from sameas.fields.plan import FieldPlan
from sameas.fields.tokens.resemblance import (
    CONSTANT,
    FORMS_DIFFER,
    LESS_COVERED,
    MORE_COVERED,
    NEAR_EQUAL,
    NUMBERS_DIFFER,
    SAME_FORM,
    SAME_WORDS,
    SIBLING,
    SPELLING,
    Resemblances,
    resemble,
)
from sameas.fields.tokens.splitting import FORM_MARK, HEADING, decode_items, split_tokens
from sameas.parse.vocabulary import spellings
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.ragged import Ragged, starts_of
from sameas.runtime.threads import in_batches

FEWEST_RECORDS = 200  # rarity in a smaller table is judged as if it had this many
KEY_WORDS = 4  # a name's rarest words that are search keys
LEAST_RARITY = 0.03  # of a word, so that even one that is in every name has some weight
SOLE_TRADER = "sole trader"
MOST_BITS = 40  # of rarity that the search credits to one field
ALIASED = 1.05  # names a record, from which a table is one that lists aliases

SISTER_WORD = "a word such as Holding added"

_WORDS = Scale(
    {
        Level("same words", 0.5, 1e-5, 0.8, agrees=True): [0],
        Level("misspelled", 0.1, 1e-5, 0.7, "same words", agrees=True): [1],
        Level("numbers differ", 0.005, 1e-5, 0.5, "misspelled"): [2],
        Level(SISTER_WORD, 0.02, 1e-5, 0.7, "a little added", formerly="a little added"): [3],
        Level("a little added", 0.1, 3e-5, 0.7, "same words", agrees=True): [4],
        Level("much added", 0.08, 2e-4, 0.7, "a little added"): [5],
        Level("mostly alike", 0.06, 1e-4, 0.7, "misspelled"): [6],
        Level("half alike", 0.05, 1e-3, 0.5, "mostly alike"): [7],
        Level("a little alike", 0.04, 0.01, 0.3, "half alike", conflicts=True): [8],
        Level("different", 0.065, 0.99, conflicts=True): [],
    }
)
_FORM = Scale({Level("same", 0.9, 0.5): [0], Level("different", 0.1, 0.5): []})


class Tokens(Field):
    """Besides what every field has, these serve the search for similar names and the decoys.

    names: the words of each name, whose record is in `owners`
    rarities: each word's IDF, in `unit`s, the bits that single out one record
    bits, named, companies: for each record, the sum of its words' IDF; whether it has a name; and a company's form
    """

    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        return split_tokens(plan, cells)

    @staticmethod
    def decode(items: Ints) -> tuple[Ints, Ints]:
        return decode_items(items)

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        self.plan, self._bags, self.dictionary = plan, cleaned.bags, cleaned.dictionary
        is_word, count = self._bags.items & HEADING == 0, len(self._bags.starts) - 1
        headings, before = np.flatnonzero(~is_word), starts_of(is_word)
        self.names = Ragged(np.append(before[headings], before[-1]), self._bags.items.compress(is_word) >> 1)
        self.owners = self._bags.owners()[headings]  # the record of each name
        self.named = self._bags.sizes() > 0
        self.has_aliases = len(headings) > ALIASED * np.count_nonzero(self.named)
        corporate = np.append(False, self.dictionary != FORM_MARK + SOLE_TRADER)[self._bags.items[headings] >> 1]
        self.companies = np.bincount(self.owners[corporate], minlength=count) > 0
        self._words = Ragged(before[self._bags.starts], self.names.items)

        total = pl.DataFrame([("rows", "", max(len(self.owners), FEWEST_RECORDS))], CLEANING, orient="row")
        rows, self.cleaning = count_rows(cleaned._replace(cleaning=total), self.names.items, saved)
        self.unit = float(np.log2(self.cleaning.filter(habit="rows", value="")["count"][0]))
        self.rarities = np.maximum(1 - np.log2(rows - 1) / self.unit, LEAST_RARITY).astype(np.float32)
        self._marks = self.dictionary.is_in(spellings("sibling_words", "sibling")).to_numpy(writable=True)
        self.words, self._longest = NameWords(self.dictionary, rows), int(self._bags.sizes().max(initial=0))
        self._heads = self.words.spelled.str.head(4)

        hashes = self._heads.hash().to_numpy()
        bit = np.uint64(1) << hashes % np.uint64(MASK_BITS)
        masks = partial(joint_masks, self._words, bit)  # one alias in common is enough, so all words count
        if plan.kind == "text":
            masks = partial(sampled_masks, self._words, bit, hashes / 2.0**64)
        self.bits = self._words.fold(np.add, self.rarities.take(self.names.items)) * self.unit
        signature = Signature(masks, 0.45, bits=self.bits.clip(max=MOST_BITS))
        role, firsts = "text" if plan.kind == "text" else "organisation", self._words.firsts()
        self.comparisons = (
            Comparison(plan.name, role, "person", _WORDS, self.dictionary, firsts, self._words, 2000, signature),
        )
        if plan.kind == "organisation":
            self.comparisons += (
                valueless_comparison(f"{plan.name}: legal form", "legal_form", "person", _FORM, count),
            )

    def keys(self) -> list[Keys]:
        """The rarest words of each name, and how they start."""
        names, words = self.names.owners(), self.names.items
        order = np.argsort(names - self.rarities[words].astype(np.float64) / 2, kind="stable")
        rarest = order[self.names.places() < KEY_WORDS + 2 * (self.plan.name == "name")]
        records, words = self.owners[names[rarest]], words[rarest]
        return [
            Keys(records, self.words.spellings[words], 0, (self.words.spelled, words)),
            Keys(records, encode(self._heads)[0][words], 1, (self._heads, words)),
        ]

    def resemble(self, left: Ints, right: Ints) -> Resemblances:
        return resemble(self._bags, self._longest, self.words, self.rarities, self._marks, left, right)

    def resemble_all(self, left: Ints, right: Ints) -> Resemblances:
        """The same for any number of pairs, on every thread."""
        batches = in_batches(lambda batch: self.resemble(left[batch], right[batch]), len(left), 1 << 12)
        return Resemblances(*map(np.concatenate, zip(self.resemble(left[:0], right[:0]), *batches, strict=True)))

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        measures, rarest = self.resemble(left, right)
        less, more = measures[:, LESS_COVERED], measures[:, MORE_COVERED]
        alike = np.maximum((less + more) / 2, measures[:, SPELLING] - 0.25)
        sister = (more >= NEAR_EQUAL) & (measures[:, SIBLING] >= 1) & (self.plan.kind == "organisation")
        conditions = [
            measures[:, SAME_WORDS] > 0,
            (np.maximum(less, measures[:, SPELLING]) >= 0.85) & (measures[:, NUMBERS_DIFFER] == 0) & ~sister,
            (alike >= 0.6) & (measures[:, NUMBERS_DIFFER] > 0),
            sister,
            (more >= NEAR_EQUAL) & (less >= 0.55),
            more >= NEAR_EQUAL,
            alike >= 0.65,
            alike >= 0.42,
            alike >= 0.2,
        ]
        into.levels[0] = np.where(
            measures[:, CONSTANT] > 0, np.select(conditions, range(len(conditions)), len(conditions)), MISSING
        )
        into.values[0] = np.where(rarest == MISSING, self.comparisons[0].values[np.minimum(left, right)], rarest)
        if len(self.comparisons) > 1:
            into.levels[1] = np.select([measures[:, SAME_FORM] > 0, measures[:, FORMS_DIFFER] > 0], [0, 1], MISSING)
