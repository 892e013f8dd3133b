"""Organisation names and free text, reduced to the words that are compared."""

from collections.abc import Iterator, Sequence
from functools import cache

import polars as pl

from sameas.names.learned_forms import take_learned_forms
from sameas.names.legal_forms import take_legal_forms
from sameas.names.normalising import MARK, fold_names, in_latin
from sameas.names.phrases import ALONE, FIRST, INSIDE, LAST, Place, Rewrites, fence, rewrite, rewrites, unfence
from sameas.names.plain_names import split_plain_names
from sameas.parse.entities import decode_entities
from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where, rewrite_where
from sameas.parse.vocabulary import spellings, vocabulary

# Letters with only a mark between them are one run, so "K.L.P. S.A." is two; letters with spaces are the next choice.
_TIGHT_RUN = r"(?-u)\b[a-z](?:[./&+-][a-z]\b)+"
_RUN_OR_WORD = r"(?-u)[a-z](?:[ ./&+-]+[a-z]\b)+|[a-z0-9]+"
_CONTRACTION = r"(?-u)\b([a-z]):([a-z]{1,2})\b"  # T:mi, S:ta
_ENDS_LIKE_A_PERSON = r"(?i) sr\.?$|^[^ ]+, [a-z]\. ?[a-z]\.?$"  # "Roos Sr." and "Roos, A.B." have no legal form


def split_organisations(values: pl.Series, learned: Sequence[str] = (), *, by_script: bool = True) -> pl.DataFrame:
    """Each name as `words`, without its legal form, and `form`, a code that all spellings of the form share.

    A placeholder has no words. A name that is nothing but a legal form keeps it as its words. `learned` holds the
    forms that no list has. Without `by_script` the names are only folded, as a model of format 1 counted them.

    >>> split_organisations(pl.Series(["The Vela Intl. Grp d.o.o.", "Oy K-L-P & Pojat II Ab", "Limited", "n/a"])).rows()
    [('vela international group', 'llc'), ('klp pojat 2', 'ltd'), ('limited', None), (None, None)]
    """
    text = decode_entities(values)
    marked = fold_names(text) if by_script else fold(text)
    folded = _known(in_latin(marked))
    words, forms, rows = split_plain_names(folded)
    if len(rows):
        other_words, other_forms = split_by_rules(text.gather(rows), folded.gather(rows))
        words, forms = words.scatter(rows, other_words), forms.scatter(rows, other_forms)
    if learned:
        words, forms = take_learned_forms(words, forms, learned)
    if len(rows := marked.str.contains(MARK, literal=True).arg_true()):
        words = words.scatter(rows, _with_marks(words.gather(rows), folded.gather(rows), marked.gather(rows)))
    return pl.DataFrame({"words": words, "form": forms})


def _with_marks(words: pl.Series, folded: pl.Series, marked: pl.Series) -> pl.Series:
    """The words with the marks of their script again, where cleaning only took something off the ends of the name."""
    whole, kept = " " + pl.lit(folded) + " ", pl.lit(words)
    before = whole.str.head(whole.str.find(" " + kept + " ", literal=True)).str.count_matches(" ", literal=True)
    own = pl.lit(marked).str.split(" ").list.slice(before.fill_null(0), kept.str.count_matches(" ").fill_null(0) + 1)
    return pl.select(pl.when(before.is_null()).then(kept).otherwise(own.list.join(" "))).to_series()


def have_legal_forms(values: pl.Series) -> pl.Series:
    """Whether each name, which might be a person's, has one."""
    return split_organisations(values)["form"].is_not_null() & ~values.str.contains(_ENDS_LIKE_A_PERSON)


def split_by_rules(text: pl.Series, folded: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The words and the form of any name, given as it was written and folded."""
    names, forms = take_legal_forms(before_legal_forms(text, folded), folded)
    names = rewrite_where(names, names.str.contains(r" (?:v|x|the)\$$"), lambda some: rewrite(some, _endings()))
    return unfence(names), forms


def before_legal_forms(text: pl.Series, folded: pl.Series) -> pl.Series:
    """Fenced names with their single letters joined, and one spelling for common words."""
    names = fence(folded)
    if len(rows := names.str.contains(_two_letters()).arg_true()):
        names.scatter(rows, fence(_join_letters(text.gather(rows))))
    return rewrite(names, _one_spelling())


def split_text(values: pl.Series) -> pl.Series:
    """Free text as folded words, or null for a placeholder.

    >>> split_text(pl.Series(["Sch&#246;ning: Buffers &amp; Pools", "unknown"])).to_list()
    ['schoning buffers pools', None]
    """
    return _known(fold(decode_entities(values)))


def _known(folded: pl.Series) -> pl.Series:
    return null_where(folded, is_placeholder(folded))


@cache
def _conjunction() -> str:
    """Any word for "and" that cannot be one of a run of letters."""
    return "|".join(word for word in spellings("organisation_words", "between words") if len(word) > 1)


@cache
def _two_letters() -> str:
    return f"[ ^][a-z] (?:(?:{_conjunction()}) )?[a-z][ $]"


def _join_letters(values: pl.Series) -> pl.Series:
    text = in_latin(fold_names(values, keep="./&+-,:()")).str.replace_all(f" (?:{_conjunction()}) ", " & ")
    text = rewrite_where(text, text.str.contains(":"), lambda some: some.str.replace_all(_CONTRACTION, "$1$2"))
    runs = text.str.replace_all(_TIGHT_RUN, "($0)").str.extract_all(_RUN_OR_WORD).list.join("_")
    return runs.str.replace_many([*" ./&+-", "_"], [*[""] * 6, " "])


@cache
def _one_spelling() -> Rewrites:
    def rules() -> Iterator[tuple[str, str, Place]]:
        for word, meaning in vocabulary("organisation_words").items():
            if meaning == "between words":
                yield word, "", INSIDE
            else:
                yield from ((word, meaning, place) for place in (FIRST, INSIDE, LAST, ALONE))
        yield "the", "", FIRST

    return rewrites(rules())


@cache
def _endings() -> Rewrites:
    """Anywhere but last, V and X are more often initials than numerals. Catalogues move "The" to the end."""
    return rewrites([("v", "5", LAST), ("x", "10", LAST), ("the", "", LAST)])
