"""Stop words: what one table writes in many of its names, and the other leaves out of the same names."""

from itertools import permutations

import polars as pl

from sameas.fields.infer.anchors import Anchors
from sameas.fields.infer.columns import Draft
from sameas.fields.infer.groups import Sides
from sameas.fields.infer.recognise import PROSE, SOME
from sameas.fields.rewriting import word_pattern
from sameas.names.organisations import split_organisations

LEAST_SHARE = 0.02  # of a column's values have a stop word; rarer ones are in too few anchors to be judged
# The other table has it at most this often, against its own, and twice that in its anchors. At 0.2 a word that
# both tables use in real names was taken out of one, and those names were missed.
ONE_SIDED = 0.1
FEWEST_ANCHORS = 5
# Anchors have it at least this often, against all the rows. A word that marks rows with no partner is evidence.
REPRESENTED = 0.5
LEFT_OUT = 0.5  # of those anchors have no other word in its place, as they would where it is abbreviated


def learn_stop_words(matched: list[Sides], anchors: Anchors) -> None:
    """Set the stop words of each column of organisations or short texts whose role nobody has stated."""
    for sides in matched:
        for side, group in enumerate(sides):
            for column in group.columns:
                worded = column.role in ("organisation_name", "text") and column.values.share(PROSE) < SOME
                if worded and not column.wanted and column.stated.stop_words is None:
                    column.stop_words = _stop_words(column, side, sides[1 - side].columns, anchors)
                if column.stop_words:
                    column.learned = [*column.learned, "the other table leaves its stop words out of the same names"]


def _stop_words(column: Draft, side: int, others: list[Draft], anchors: Anchors) -> tuple[str, ...]:
    shares = {
        word: share
        for word, share in column.values.common_words(LEAST_SHARE).items()
        if all(other.values.share(word_pattern([word])) <= ONE_SIDED * share for other in others)
        if len(word) > 1 and not (column.role == "organisation_name" and _is_legal_form(word))
    }
    if not shares:
        return ()
    theirs = [pl.lit(anchors.texts(1 - side, other)) for other in others]
    pairs = pl.select(ours=anchors.texts(side, column), theirs=pl.concat_str(theirs, separator=" ", ignore_nulls=True))
    pairs = pairs.select(pl.all().str.to_lowercase().replace("", None)).drop_nulls().with_row_index()
    words = pairs.with_columns(word=pl.col("theirs").str.extract_all(r"\w+")).explode("word", empty_as_null=False)
    adding = words.filter(~pl.col("ours").str.contains(pl.col("word"), literal=True))["index"]

    found: list[str] = []
    for word in sorted(shares, key=lambda word: (-shares[word] * len(word), word)):
        having = pairs.filter(pl.col("ours").str.contains(word_pattern([word])))
        left_out = ~having["theirs"].str.contains(word_pattern([word]))
        if (
            having.height >= max(FEWEST_ANCHORS, REPRESENTED * shares[word] * pairs.height)
            and left_out.sum() >= (1 - 2 * ONE_SIDED) * having.height
            and (~having["index"].is_in(adding.implode())).sum() >= LEFT_OUT * having.height
            and not any(_overlap(word, other) for other in found)
        ):
            found.append(word)
    return tuple(found)


def _is_legal_form(word: str) -> bool:
    """Such a word is set apart from the name anyway, unless it is written without a space."""
    return word.isascii() and split_organisations(pl.Series([f"some name {word}"]))["form"].item() is not None


def _overlap(word: str, other: str) -> bool:
    """Without spaces, a part of a stop word and a run that holds it look like stop words too."""
    return any(pl.Series([whole]).str.contains(word_pattern([part]))[0] for part, whole in permutations((word, other)))
