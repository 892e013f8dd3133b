"""Countries, by any common name or code."""

from collections.abc import Iterator, Mapping
from functools import cache

import iso3166
import polars as pl

from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where
from sameas.parse.vocabulary import look_up, vocabulary

_SHORTEST_TRUNCATION = 3  # two letters are a code or nothing

_SMALL_WORDS = ["the", "of", "and"]
# "Democratic" and "people's" are not here: they tell the Congos and the Koreas apart.
_FORMS_OF_STATE = ["republic", "rep", "kingdom", "state", "federal", "federative", "islamic", "commonwealth"]
_FORMS_OF_STATE += ["principality", "sultanate", "grand", "duchy", "socialist", "citizen", "national"]


def country_codes(values: pl.Series) -> pl.Series:
    """The ISO 3166-1 alpha-2 code of each country, or null.

    >>> country_codes(pl.Series(["Fin", "246", "Suomi", "Finnish", "Korea, North", "NA", "n/a"])).to_list()
    ['FI', 'FI', 'FI', 'FI', 'KP', 'NA', None]
    """
    words = fold(values.str.strip_chars().str.strip_suffix(".0"))
    words = null_where(words, is_placeholder(words) & (words != "na"))
    codes = look_up(words, exact_names())
    for search in (_by_words, _by_truncation):
        rows = (codes.is_null() & words.is_not_null()).arg_true()
        if len(rows):
            codes.scatter(rows, search(words.gather(rows)))
    return codes


def _by_words(names: pl.Series) -> pl.Series:
    """Names in another word order, with a form of state added, or written as initials with stops."""
    codes = look_up(_sorted_words(names, _SMALL_WORDS), _unordered())
    codes = codes.fill_null(look_up(_sorted_words(names, _SMALL_WORDS + _FORMS_OF_STATE), _unordered()))
    initials = null_where(names, ~names.str.contains("^[a-z](?: [a-z])+$"))
    return codes.fill_null(look_up(initials.str.replace_all(" ", "", literal=True), exact_names()))


def _by_truncation(names: pl.Series) -> pl.Series:
    return look_up(names, _truncations())


def _sorted_words(names: pl.Series, without: list[str]) -> pl.Series:
    return names.str.split(" ").list.filter(~pl.element().is_in(without)).list.sort().list.join(" ")


@cache
def _iso_names() -> Mapping[str, str]:
    names = fold(pl.Series([country.name for country in iso3166.countries]))
    return dict(zip(names, (country.alpha2 for country in iso3166.countries), strict=True))


@cache
def exact_names() -> Mapping[str, str]:
    codes = {
        code.lower(): country.alpha2
        for country in iso3166.countries
        for code in (country.alpha2, country.alpha3, country.numeric, country.numeric.lstrip("0"))
    }
    two_digits = {country.numeric[1:]: country.alpha2 for country in iso3166.countries if country.numeric[0] == "0"}
    return {**vocabulary("countries"), **_iso_names(), **two_digits, **codes}


@cache
def _unordered() -> Mapping[str, str]:
    names = {**vocabulary("countries"), **_iso_names()}
    return dict(zip(_sorted_words(pl.Series(list(names)), _SMALL_WORDS), names.values(), strict=True))


@cache
def _truncations() -> Mapping[str, str]:
    """The beginnings of ISO names that begin no name of another country: "Hol" may be Holland or the Holy See."""

    def beginnings(names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        for name, code in names.items():
            for length in range(_SHORTEST_TRUNCATION, len(name) + 1):
                yield name[:length], code

    codes = dict(beginnings(_iso_names()))
    for beginning, code in beginnings({**vocabulary("countries"), **_iso_names()}):
        if codes.get(beginning, code) != code:
            del codes[beginning]
    return codes
