"""From the columns of a name to words with their places.

A record's bag holds all of its names end to end. An item is `word << WORD_SHIFT | flags`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells, Strand
from sameas.fields.field import CLEANING, UNREAD, Cleaned
from sameas.fields.plan import ColumnPlan, FieldPlan
from sameas.names.alignment import PLACE
from sameas.names.forms import LONGEST
from sameas.names.normalising import ARABIC, MARK, fold_names
from sameas.names.vocabulary import affixes
from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import rewrite_where
from sameas.parse.vocabulary import spellings
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.codes import encode, run_starts, scramble
from sameas.runtime.kernel import kernel
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import each, in_batches
lazy from sameas.fields.infer.values import are_people

GIVEN, MIDDLE, FAMILY = range(3)  # a word's place is `item & PLACE`
STARTS_NAME = 4
GENERATION, GENERATION_SHIFT = 0b111000, 3  # on a name's first item: junior, senior and so on; 0 for none
SECOND_HALF = 64  # of a hyphenated given name
WORD_SHIFT = 7
MOST_WORDS = 12  # of one name; beyond that it is a sentence, and the alignment's cost is the square of this

_NEWBORN = r"(?:^|, ?)(?:baby ?|infant )(?:boy|girl)(?: of)?(?: |$)"  # in place of a given name
_SERVANT = r"\babd(?:ou|[aeou])l[ -]?([a-km-z][a-z]{3,})"  # Abdulrahman is abd and rahman, as it is from Arabic script
_GENERATIONS = ("junior", "senior", "second", "third", "fourth")
_KINDS = ("word", "comma", "hyphen", "title", "honour", "particle", *_GENERATIONS)
_WORD, _COMMA, _HYPHEN, _TITLE, _HONOUR, _PARTICLE, _FIRST_GENERATION = range(7)
_PLACE_OF_ROLE = {"given_name": GIVEN, "middle_name": MIDDLE, "family_name": FAMILY}


class _Tokens(NamedTuple):
    """The tokens of many texts, end to end."""

    text: Ints  # which text each belongs to
    word: Ints
    kind: Array

    def where(self, keep: Bools) -> _Tokens:
        return self if keep.all() else _Tokens(*(array[keep] for array in self))


def split_names(plan: FieldPlan, cells: Cells) -> Cleaned:
    strands = list(map(_of_people, cells.strands(plan)))
    pieces = each(_tokenise_in_batches, strands)
    flat = [piece.explode(empty_as_null=False, keep_nulls=False) for piece in pieces]
    codes, dictionary = encode(pl.concat(flat))
    if len(dictionary) >> 31 - WORD_SHIFT:
        raise InputError(
            f"the field {plan.name!r} has {len(dictionary):,} different words, too many for names. Ignore it."
        )
    kinds = {",": "comma", "-": "hyphen", **affixes()}
    kind_of = (
        dictionary.replace_strict({word: _KINDS.index(kind) for word, kind in kinds.items()}, default=_WORD)
        .to_numpy()
        .astype(np.int8)
    )
    words = np.split(codes, np.cumsum([len(part) for part in flat])[:-1])
    # Each row has one name made of parts, and a second value in a cell is a further word of the same place. Whole names
    # are numbered after those.
    firsts = len(cells.owners) + starts_of(np.array([len(strand.rows) for strand in strands]))

    def place(column: int) -> tuple[Longs, Ints, Ints]:
        strand, sizes = strands[column], pieces[column].list.len().fill_null(0).to_numpy()
        tokens = _Tokens(Ragged(starts_of(sizes), words[column]).owners(), words[column], kind_of.take(words[column]))
        placed = _place(tokens, strand).take(strand.codes)
        entries = placed.owners()
        rows = strand.rows.take(entries)
        return (
            firsts[column] + entries if strand.column.role == "full_name" else rows.astype(np.int64),
            rows,
            placed.items,
        )

    names, rows, items = map(np.concatenate, zip(*each(place, range(len(strands))), strict=True))
    bags = _without_stand_ins(_assemble(names, rows, items, cells, dictionary), dictionary)
    return _without_unused_words(bags, dictionary.str.head(LONGEST))


def _of_people(strand: Strand) -> Strand:
    """Of a column that also holds organisations, the names of people."""
    if strand.column.role != "party_name":
        return strand
    texts = strand.texts
    return strand._replace(column=replace(strand.column, role="full_name"), texts=texts.set(~are_people(texts), None))


def _tokenise_in_batches(strand: Strand) -> pl.Series:
    batches = in_batches(lambda batch: _tokenise(strand.texts[batch], strand.column), len(strand.texts), 1 << 15)
    return pl.concat(batches) if batches else _tokenise(strand.texts, strand.column)


def _tokenise(texts: pl.Series, column: ColumnPlan) -> pl.Series:
    """Lists of words, commas and hyphens."""
    whole = column.role == "full_name"

    def bare(some: pl.Series) -> pl.Series:
        return some.str.replace_all("[ ,-]+", " ").str.strip_chars()

    folded = _spell(texts, whole) if column.by_script else _family_first(texts, fold(texts, keep=",-"), whole, "Hangul")
    if whole:
        folded = rewrite_where(folded, folded.str.contains(_NEWBORN), lambda some: some.str.replace(_NEWBORN, ""))
    marked = folded.str.contains_any([",", "-"])
    folded = folded.set(is_placeholder(rewrite_where(folded, marked, bare), names=True), None)
    return rewrite_where(folded, marked, _space_marks).str.split(" ").fill_null([])


def _spell(texts: pl.Series, whole: bool) -> pl.Series:
    """The folded names. Particles from Arabic script lose their marks, and so are known for what they are.

    >>> _spell(pl.Series(["郭伟霞", "김정은", "عبدالرحمن", "Abdulrahman"]), whole=True).to_list()
    ['guo~2郭,wei~2伟xia~2霞', 'gim~3,jeong~3 eun~3', 'abd al rhmn~1', 'abd rahman']
    """

    def arabic(some: pl.Series) -> pl.Series:
        some = some.str.replace_all(rf"\b(al|bn|abd|allah){MARK}{ARABIC}", "$1")
        return some.str.replace_all(r"\babd allah\b", f"abdallah{MARK}{ARABIC}").str.replace_all(r"\bbn\b", "bin")

    if whole and (texts.str.len_bytes() > texts.str.len_chars()).any():  # a Western form has the family name last
        texts = texts.str.replace(r"^\s*(\p{Han}{2})\s+(\p{Han})\s*$", "$2$1")
    folded = fold_names(texts, keep=",-")
    folded = rewrite_where(folded, folded.str.contains("abd"), lambda some: some.str.replace_all(_SERVANT, "abd $1"))
    return _family_first(texts, rewrite_where(folded, folded.str.contains(f"{MARK}{ARABIC}"), arabic), whole, "Han")


def _family_first(texts: pl.Series, folded: pl.Series, whole: bool, joined: str) -> pl.Series:
    """A Chinese or Korean name has the family name first. In Han and the `joined` script the rest is one word."""
    if whole:
        eastern = texts.str.contains(r"^[\p{Han}\p{Hangul}\s]{2,5}$")
        folded = rewrite_where(folded, eastern, lambda some: some.str.replace(" ", ",", literal=True))
    one_word = texts.str.contains(rf"^[\p{{Han}}\p{{{joined}}}\s]{{2,5}}$")
    return rewrite_where(folded, one_word, lambda some: some.str.replace_all(" ", "", literal=True))


def _space_marks(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many([",", "-"], [" , ", " - "]).str.replace_all("  +", " ").str.strip_chars()


def _place(tokens: _Tokens, strand: Strand) -> Ragged:
    """The items of each distinct text of one column."""
    count, role = len(strand.texts), strand.column.role
    generation = np.zeros(count, np.int32)
    marked = (tokens.kind >= _FIRST_GENERATION) & ~run_starts(tokens.text)
    generation[tokens.text[marked]] = tokens.kind[marked] - _FIRST_GENERATION + 1
    tokens = tokens.where(~marked)

    # A comma turns a name round only when words stand on both sides of it, which "Smith, Jr." no longer has.
    is_word = (tokens.kind != _COMMA) & (tokens.kind != _HYPHEN)
    before, after = _others(tokens.text, is_word & (tokens.kind != _HONOUR))
    commas_before, commas_after = _others(tokens.text, (tokens.kind == _COMMA) & (before > 0) & (after > 0))
    turned = commas_before + commas_after > 0
    joined = np.append(tokens.kind[1:] == _HYPHEN, False) & (after > 0)  # to the next word

    leading = _others(tokens.text, is_word & (tokens.kind != _TITLE))[0] == 0
    surname = (role == "family_name") | (turned & (commas_before == 0))
    ends_surname = np.append(tokens.kind[1:] == _COMMA, False)
    title = (tokens.kind == _TITLE) & ~ends_surname & (after > 0) & (leading | (commas_before > 0))
    if role == "given_name":
        lone = np.flatnonzero((tokens.kind == _TITLE) & (before + after == 0))
        title[lone] |= _is_abbreviation(strand.texts.gather(tokens.text[lone]))
    particle = (tokens.kind == _PARTICLE) & (after > 0) & ~ends_surname & (surname | joined | (before > 0))
    keep = is_word & ~title & ~particle & ~((tokens.kind == _HONOUR) & (before + after > 0))
    tokens, surname, turned, joined = tokens.where(keep), surname[keep], turned[keep], joined[keep]

    if role == "full_name":
        last = np.append(run_starts(tokens.text)[1:], True)[: len(joined)]
        double = joined & np.append(last[1:], False)[: len(joined)] & ~run_starts(tokens.text)
        places = np.where(surname | (~turned & (last | double)), FAMILY, GIVEN)
    else:
        places = np.full(len(tokens.word), _PLACE_OF_ROLE[role])
    halves = (places == GIVEN) & np.roll(joined, 1) & ~run_starts(tokens.text)
    places += SECOND_HALF * halves
    return gather(
        tokens.text, tokens.word << WORD_SHIFT | generation.take(tokens.text) << GENERATION_SHIFT | places, count
    )


def _is_abbreviation(texts: pl.Series) -> Bools:
    """Whether each text ends in a full stop or has no vowel: `Dr.` alone is no name, but `Lady` may be."""
    return texts.str.contains(r"(?i)\.\s*$|^[^aeiouy]*$|^sir$").to_numpy()


def _others(text: Ints, flags: Bools) -> tuple[Ints, Ints]:
    """For each token, how many flagged tokens of the same text come before it, and how many after."""
    before, after = np.empty((2, len(text)), np.int32)
    _count_others(text, flags, before, after)
    return before, after


@kernel
def _count_others(text: Ints, flags: Bools, before: Ints, after: Ints) -> None:
    seen = 0
    for i in range(len(text)):
        before[i] = seen = seen * (text[i] == text[i - 1])
        seen += flags[i]
    seen = 0
    for i in range(len(text) - 1, -1, -1):
        after[i] = seen
        seen = (seen + flags[i]) * (text[i] == text[i - 1])


def _assemble(names: Longs, rows: Ints, items: Ints, cells: Cells, dictionary: pl.Series) -> Ragged:
    """Put each name's words in the order given, middle, family; then each record's names in an order of content."""
    order = np.argsort(names * 4 + (items & PLACE), kind="stable")
    names, records, items = names[order], cells.owners.take(rows[order]), items[order]
    first = run_starts(names)
    held = Ragged(np.append(np.flatnonzero(first), len(items)), items)
    generation, marked = np.zeros(len(held.starts) - 1, np.int32), np.flatnonzero(items & GENERATION)
    np.maximum.at(generation, np.searchsorted(held.starts, marked, "right") - 1, items[marked] & GENERATION)
    position = held.places()
    items = (items & ~GENERATION) + (~first & (items & PLACE == GIVEN)) * np.int32(MIDDLE)
    items[held.starts[:-1]] |= generation | STARTS_NAME
    owners = records[held.starts[:-1]]
    held = Ragged(held.starts, items)
    if np.all(owners[1:] > owners[:-1]) and position.max(initial=0) < MOST_WORDS:
        return gather(records, items, cells.count)
    if np.bincount(owners).max(initial=0) > 1:
        chosen = _distinct_names(held, owners, position, names[first] >= len(cells.owners), dictionary)
    else:
        chosen = np.argsort(owners, kind="stable")
    positions = held.positions(chosen).items
    positions = positions[position[positions] < MOST_WORDS]
    return gather(records[positions], items[positions], cells.count)


def _distinct_names(held: Ragged, owners: Ints, position: Longs, whole: Bools, dictionary: pl.Series) -> Longs:
    """The names to keep, by record and longest first, without those that only repeat the ends of a longer one.

    A name that came in parts goes before one that came `whole`, since the places of its words are not guessed.
    """
    words, sizes = held.items >> WORD_SHIFT, held.sizes()
    roles = ((held.items & (1 << WORD_SHIFT) - 1) * 64 + position).astype(np.uint64)
    content = held.fold(np.add, scramble(dictionary.hash().to_numpy()[words] + roles))  # codes depend on other records
    names = pl.DataFrame(
        {
            "owner": owners,
            "size": sizes,
            "whole": whole,
            "content": content,
            "a": words[held.starts[:-1]],
            "z": words[held.starts[1:] - 1],
        }
    )
    names = names.with_row_index().sort("owner", "size", "whole", "content", descending=[False, True, False, False])
    new_ends = pl.struct("owner", "a", "z").is_first_distinct()
    new = pl.struct("owner", "content").is_first_distinct() & (new_ends | (pl.col("size") > 2))
    return names.filter(new)["index"].to_numpy().astype(np.int64)


def _without_stand_ins(bags: Ragged, dictionary: pl.Series) -> Ragged:
    """A record whose only name is one such as John Doe has none."""
    listed = pl.Series(spellings("placeholders", "for a person")).str.split(" ")
    ends = listed.list.last()
    rows = np.flatnonzero(
        bags.fold(np.logical_or, dictionary.is_in(ends.implode()).to_numpy().take(bags.items >> WORD_SHIFT))
    )
    some = bags.take(rows)
    words = pl.DataFrame({"row": rows[some.owners()], "word": dictionary.gather(some.items >> WORD_SHIFT)})
    whole = words.group_by("row").agg(pl.col("word").str.join(" "))
    blank = whole.filter(pl.col("word").is_in(listed.list.join(" ").implode()))["row"].to_numpy()
    if not len(blank):
        return bags
    kept = ~np.isin(bags.owners(), blank)
    return gather(bags.owners()[kept], bags.items[kept], len(bags.starts) - 1)


def _without_unused_words(bags: Ragged, dictionary: pl.Series) -> Cleaned:
    used = np.bincount(bags.items >> WORD_SHIFT, minlength=len(dictionary)) > 0
    words = (np.cumsum(used, dtype=np.int32) - 1).take(bags.items >> WORD_SHIFT)
    items = words << WORD_SHIFT | bags.items & (1 << WORD_SHIFT) - 1
    return Cleaned(Ragged(bags.starts, items), dictionary.filter(used), UNREAD.to_frame(), CLEANING.to_frame())
