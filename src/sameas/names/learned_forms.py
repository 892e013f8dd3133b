"""Legal forms that no list has, learned as the phrases that end or begin many different names."""

from collections.abc import Sequence

import polars as pl

from sameas.names.phrases import FIRST, LAST, fence, rewrite_once, rewrites, unfence
from sameas.parse.vocabulary import look_up

WORDS = range(6, 1, -1)  # in a form, longest first. One common word weighs next to nothing, so it need not be learned
# The limits are stated. On the labelled sets they learn none of the phrases that end the names of schools or parties.
FEWEST_NAMES = 12  # different ones with the phrase
BESIDE_A_FORM = 0.05  # of them at most have a listed form too, as names that end in "Asset Management" do
ITS_OWN = 0.8  # of the names that hold its rarest word have the whole phrase
FEWEST_WITHOUT = 3  # of them are also written without the phrase, or with its initials, which shows it to be no part
COMPANIES = 0.2  # of all the names have a listed form


def learn_forms(names: pl.DataFrame) -> list[str]:
    """From the `words` and the listed `form` of many names.

    >>> stems = [f"vela{letter}" for letter in "abcdefghijklmno"]
    >>> words = [*(f"{stem} zamka lodna" for stem in stems), *(f"{stem} zl" for stem in stems[:3]), *stems[8:]]
    >>> learn_forms(pl.DataFrame({"words": words, "form": [None] * 18 + ["ltd"] * 7}))
    ['zamka lodna']
    """
    names = names.drop_nulls("words").group_by("words").agg(formed=pl.col("form").is_not_null().any())
    if names["formed"].sum() <= COMPANIES * names.height or names.height - names["formed"].sum() < FEWEST_NAMES:
        return []
    names = names.with_columns(each=pl.col("words").str.split(" "))
    counts = dict(names["each"].explode().value_counts().filter(pl.col("count") >= FEWEST_NAMES).rows())
    each, found = pl.col("each"), list[str]()
    for size in WORDS:
        long, rest = names.filter(each.list.len() > size), each.list.len() - size
        ends = (each.list.tail(size), each.list.head(rest)), (each.list.head(size), each.list.tail(rest))
        cut = pl.concat(
            long.select("formed", phrase=end.list.join(" "), stem=stem.list.join(" ")) for end, stem in ends
        )
        phrases = cut.group_by("phrase").agg("stem", pl.len(), pl.col("formed").mean())
        likely = phrases.filter(pl.col("len") >= FEWEST_NAMES, pl.col("formed") <= BESIDE_A_FORM).sort("phrase")
        for phrase, stems in zip(likely["phrase"], likely["stem"], strict=True):
            rarest = min(counts.get(word, 0) for word in phrase.split())
            if len(stems) < ITS_OWN * rarest or any(f" {phrase} " in f" {longer} " for longer in found):
                continue
            others = pl.concat([stems, stems + f" {_initials(phrase)}", f"{_initials(phrase)} " + stems])
            if names["words"].is_in(others.implode()).sum() >= FEWEST_WITHOUT:
                found.append(phrase)
    return found


def take_learned_forms(words: pl.Series, forms: pl.Series, learned: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """The names without these forms or their initials, which are their codes; and each name's form."""
    codes = {spelling: _initials(form) for form in learned for spelling in (form, _initials(form))}
    placed = [(spelling, place) for spelling in codes for place in (FIRST, LAST)[spelling not in learned :]]
    removals, fenced = rewrites((spelling, "", place) for spelling, place in placed), fence(words)
    found = fenced.str.extract_many(removals.old, leftmost=True).list.first().str.strip_chars("^$ ")
    taken = forms.is_null() & found.is_not_null()
    return unfence(rewrite_once(fenced, removals)).zip_with(taken, words), forms.fill_null(look_up(found, codes))


def _initials(phrase: str) -> str:
    return "".join(word[0] for word in phrase.split())
