"""The legal form in an organisation's name, found and taken out."""

from collections.abc import Iterator, Mapping
from functools import cache

import polars as pl

from sameas.names.phrases import FIRST, INSIDE, LAST, Place, Rewrites, rewrite, rewrite_once, rewrites
from sameas.parse.masking import rewrite_where
from sameas.parse.vocabulary import look_up, spellings, vocabulary

_BILINGUAL = "^ab "  # Finnish companies are also written "Ab Name Oy"


def take_legal_forms(fenced: pl.Series, as_written: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Fenced names without their legal forms, and the code of the first form in each.

    `as_written` is the folded name before its single letters were joined, which tells "AB Volvo" from "A & B Cars".
    """
    found = fenced.str.extract_many(_removals().old, leftmost=True).list.first()
    forms = look_up(found, _codes())
    names = rewrite_where(fenced, found.is_not_null(), _without_forms)

    rows = as_written.str.contains(_leading()).arg_true()
    if len(rows):
        some, stated = names.gather(rows), forms.gather(rows)
        first = some.str.extract(r"^\^([a-z]+) ")
        bilingual = some.str.starts_with(_BILINGUAL) & found.gather(rows).str.contains("^ oyj?\\$")
        is_form = (first.is_in(leading_forms()) & (stated.is_null() | bilingual)).fill_null(False)
        names = names.clone().scatter(rows, some.str.replace(r"^\^[a-z]+ ", "^").zip_with(is_form, some))
        forms.scatter(rows, stated.fill_null(look_up(first, vocabulary("legal_forms"))))

    nothing_else = (fenced.is_in(_bare_forms()) | names.is_in(_bare_forms())).fill_null(False)
    if nothing_else.any():
        return fenced.zip_with(nothing_else, names), forms.set(nothing_else, None)
    return names, forms


def _without_forms(fenced: pl.Series) -> pl.Series:
    names = rewrite_once(fenced, _removals())
    return rewrite_where(names, names.str.contains_any(_removals().old), lambda some: rewrite(some, _removals()))


def placed_forms() -> Iterator[tuple[str, Place]]:
    """Each spelling, in each place where it is a legal form whatever else the name holds."""
    limits = vocabulary("legal_form_places")
    places = {None: (FIRST, INSIDE, LAST), "last": (LAST,), "first or last": (LAST,), "first": ()}
    return ((form, place) for form in vocabulary("legal_forms") for place in places[limits.get(form)])


@cache
def _removals() -> Rewrites:
    return rewrites((form, "", place) for form, place in placed_forms())


@cache
def _codes() -> Mapping[str, str]:
    return {before + form + after: vocabulary("legal_forms")[form] for form, (before, after) in placed_forms()}


@cache
def leading_forms() -> list[str]:
    """Words that may be a legal form at the start of a name."""
    return spellings("legal_form_places", "first", "first or last")


@cache
def _leading() -> str:
    return f"^(?:{'|'.join(leading_forms())}) "


@cache
def _bare_forms() -> list[str]:
    """Names that are only a form. A word such as "SAS" or "Spa" may well be all that a company is called."""
    limited = vocabulary("legal_form_places")
    return [f"^{form}$" for form in vocabulary("legal_forms") if form not in limited or " " in form]
