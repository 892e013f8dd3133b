"""From the columns of a token field to words.

A record's bag holds all of its names end to end. Each starts with a heading, `form << 1 | HEADING`, where the form is
the dictionary code of its legal form plus one, or 0. Then come its words, each `word << 1`.
"""

import numpy as np
import polars as pl

from sameas.fields.cells import Cells, Strand
from sameas.fields.field import CLEANING, UNREAD, Cleaned
from sameas.fields.names import splitting as personal
from sameas.fields.plan import FieldPlan, name_parts
from sameas.names.alignment import MOST_WORDS
from sameas.names.forms import LONGEST
from sameas.names.organisations import split_organisations, split_text
from sameas.runtime.arrays import Ints
from sameas.runtime.codes import encode, look_up, run_starts, scramble
from sameas.runtime.ragged import Ragged, starts_of
from sameas.runtime.threads import in_batches

HEADING = 1
FORM_MARK = "="  # sets legal forms apart from words in the dictionary


def split_tokens(plan: FieldPlan, cells: Cells) -> Cleaned:
    if plan.kind == "name":
        return _from_personal_names(personal.split_names(plan, cells))
    strands = _strands(plan, cells)
    pieces = [_split(strand, plan.kind == "organisation") for strand in strands]
    words = [piece["words"].explode().drop_nulls() for piece in pieces]
    forms = [encode(piece["form"]) for piece in pieces]
    codes, dictionary = encode(pl.concat([*words, *(FORM_MARK + known for _, known in forms)]))
    parts = np.split(codes, np.cumsum([*map(len, words), *(len(known) for _, known in forms)])[:-1])
    owners, names = [], []
    for position, (strand, piece) in enumerate(zip(strands, pieces, strict=True)):
        sizes = piece["words"].list.len().fill_null(0).to_numpy()
        form = np.append(parts[len(strands) + position] + 1, 0)[forms[position][0]]
        filled = np.flatnonzero(sizes.take(strand.codes))
        names.append(_with_headings(Ragged(starts_of(sizes), parts[position]), form).take(strand.codes[filled]))
        owners.append(cells.owners[strand.rows[filled]])
    every = Ragged(
        starts_of(np.concatenate([own.sizes() for own in names])), np.concatenate([own.items for own in names])
    )
    bags = _by_record(every, np.concatenate(owners), cells.count, dictionary)
    return Cleaned(bags, dictionary.str.head(LONGEST), UNREAD.to_frame(), CLEANING.to_frame())


def decode_items(items: Ints) -> tuple[Ints, Ints]:
    """Each item's code in the dictionary, which is MISSING for a heading with no form, and whether it is a heading."""
    return (items >> 1) - (items & HEADING), items & HEADING


def _strands(plan: FieldPlan, cells: Cells) -> list[Strand]:
    """The parts of a person's name, which meet a column that mixes people with organisations, are one text."""
    strands = []
    for table, columns in enumerate(plan.columns):
        parts = name_parts(columns)
        strands += [cells.joined(table, parts)] if parts else []
        strands += [cells.strand(table, column) for column in columns if column not in parts]
    return strands


def _split(strand: Strand, organisations: bool) -> pl.DataFrame:
    """For each text, the list of its `words` and its legal `form`."""

    def split(batch: slice) -> pl.DataFrame:
        some, column = strand.texts[batch], strand.column
        parts = (
            split_organisations(some, column.legal_forms, by_script=column.by_script)
            if organisations
            else pl.select(words=split_text(some), form=pl.lit(None, pl.String))
        )
        return parts.select(pl.col("words").replace("", None).str.split(" ").list.head(MOST_WORDS), "form")

    return pl.concat(in_batches(split, len(strand.texts), 1 << 17) or [split(slice(0, 0))])


def _with_headings(words: Ragged, forms: Ints) -> Ragged:
    items = np.insert(words.items << 1, words.starts[:-1], forms << 1 | HEADING)
    return Ragged(words.starts + np.arange(len(words.starts)), items)


def _by_record(names: Ragged, owners: Ints, count: int, dictionary: pl.Series) -> Ragged:
    """Each record's distinct names, in an order of their text. Codes would depend on the other records."""
    if np.any(owners[1:] <= owners[:-1]):
        texts = look_up(dictionary.hash().to_numpy(), decode_items(names.items)[0], 0)
        content = names.fold(np.add, scramble(texts + names.places().astype(np.uint64)))
        order = np.lexsort((content, owners))
        order = order[run_starts(owners[order]) | run_starts(content[order])]
        names, owners = names.take(order), owners[order]
    return Ragged(names.starts[starts_of(np.bincount(owners, minlength=count))], names.items)


def _from_personal_names(cleaned: Cleaned) -> Cleaned:
    """Without titles and particles, and with the family name last."""
    bags = cleaned.bags
    firsts = np.flatnonzero(bags.items & personal.STARTS_NAME)
    items = np.insert(bags.items >> personal.WORD_SHIFT << 1, firsts, HEADING)
    return cleaned._replace(bags=Ragged(bags.starts + np.searchsorted(firsts, bags.starts), items))
