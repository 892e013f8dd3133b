"""Identifiers, read through their labels, separators, prefixes and masks; and the check digits of common schemes."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.parse.contacts import MADE_UP_NUMBER, without_decimals
from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where, rewrite_where
from sameas.parse.vocabulary import spellings
from sameas.runtime.arrays import Array, Bools, Ints

_REMARKS = r"^[^0-9:]*:|\s\([^0-9)]{3,}\)\W*$"  # "Tax ID: " before it, or " (Panama)" after it
_MASKED = r"^[xX*•#][-. ]?[xX*•#][-. xX*•#]*([0-9][-. 0-9]{2,})$|^([0-9][-. 0-9]{2,})[xX*•#][-. ]?[xX*•#][-. xX*•#]*$"
# A VAT number, and the national number inside it. The formats are those of the EU's VIES and the national registers.
_VAT = (
    "^(?:(?:fi|dk|hu|lu|mt|si|atu)([0-9]{8})|(?:de|ee|el|pt|gb|xi)([0-9]{9})|(?:be|bg|cz|lt|pl|ro|sk)([0-9]{8,10})"
    "|(?:it|hr|lv)([0-9]{11})|se([0-9]{10})01|fr[0-9a-z]{2}([0-9]{9})|nl([0-9]{9})b[0-9]{2}|no([0-9]{9})(?:mva)?"
    "|che([0-9]{9})(?:mwst|tva|iva)?|es([0-9a-z][0-9]{7}[0-9a-z])|imo([0-9]{7})|([a-z]{6}[0-9a-z]{2})xxx)$"
)


def clean_identifiers(values: pl.Series) -> pl.Series:
    """Folded identifiers without labels, separators or what a spreadsheet changes. A mask leaves the digits that show.

    >>> clean_identifiers(pl.Series(["AB-12 345", "004711", "4711.0", "123-45-6789"])).to_list()
    ['ab12345', '4711', '4711', None]
    >>> clean_identifiers(pl.Series(["FI47814766", "IMO 9412713", "ИНН: 7713226814", "XXX-XX-0234"])).to_list()
    ['47814766', '9412713', '7713226814', '0234']
    """
    codes = rewrite_where(values, values.str.contains("[^0-9 ./-]"), _without_words)
    codes = rewrite_where(codes, codes.str.contains("[ ./-]"), _without_separators)
    codes = codes.str.strip_chars_start("0").str.strip_prefix("*")
    return null_where(codes, (codes == "") | codes.str.contains(MADE_UP_NUMBER) | is_placeholder(codes))


def _without_separators(values: pl.Series) -> pl.Series:
    return without_decimals(values).str.replace_many(list(" ./-"), [""])


def _without_words(values: pl.Series) -> pl.Series:
    """What is left of a masked number is marked with a star, so that it keeps its zeros."""
    text = without_decimals(values.str.replace(r"^(\s*[0-9]+),0\s*$", "$1"))
    text = rewrite_where(
        text, text.str.contains("[:)]"), lambda some: some.str.replace_all(_REMARKS, "").str.strip_chars()
    )
    masked, folded = text.str.contains(_MASKED), fold(text)
    folded = null_where(folded, is_placeholder(folded))
    folded = rewrite_where(folded, folded.str.contains("^[a-z]+ "), lambda some: some.str.replace(_labels(), "$1"))
    codes = folded.str.replace_all(" ", "", literal=True).str.replace(f"^(?:{_known_labels()})+([0-9]{{5,}})$", "$1")
    inner = "".join(f"${{{group}}}" for group in range(1, _VAT.count("(") - _VAT.count("(?") + 1))
    codes = rewrite_where(codes, codes.str.contains(_VAT), lambda some: some.str.replace(_VAT, inner))
    return rewrite_where(codes, masked, lambda some: "*" + some.str.strip_chars("x"))


@cache
def _known_labels() -> str:
    return "|".join(spellings("identifier_labels", "label"))


@cache
def _labels() -> str:
    """Labels, before five digits or a BIC. Fewer digits may need their letters to be told apart."""
    return f"^(?:[a-z]+ )*(?:{_known_labels()}) ((?:.*[0-9]){{5}}|[a-z]{{6}}[0-9a-z]{{2}}(?:[0-9a-z]{{3}})?$)"


class Scheme(NamedTuple):
    """A kind of identifier with a check digit. Cleaning takes off leading zeros, so some may be missing."""

    name: str
    shortest: int
    width: int
    valid: Callable[[Array], Bools]  # of rows of that many characters, each 0 to 9 or, for a letter, 10 to 35
    pattern: str = "^[0-9]+$"


def _weighted(weights: tuple[int, ...], modulus: int, characters: Array) -> Bools:
    valid: Bools = characters @ np.array(weights) % modulus == 0
    return valid


def _last_digit(weights: tuple[int, ...], characters: Array) -> Bools:
    """The last digit is the weighted sum of the others modulo 11, with 0 for 10."""
    valid: Bools = characters[:, :-1] @ np.array(weights) % 11 % 10 == characters[:, -1]
    return valid


def _imo_company(characters: Array) -> Bools:
    valid: Bools = (11 - characters[:, :-1] @ np.array((8, 6, 4, 2, 9, 7)) % 11) % 10 == characters[:, -1]
    return valid


def _luhn(characters: Array) -> Bools:
    doubled = characters[:, -2::-2] * 2
    valid: Bools = (characters[:, ::-2].sum(1) + (doubled - 9 * (doubled > 9)).sum(1)) % 10 == 0
    return valid


def _mod_97(characters: Array) -> Bools:
    """ISO 7064 MOD 97-10, in which a letter counts as two digits."""
    rest = np.zeros(len(characters), np.int64)
    for column in characters.T:
        rest = (rest * np.where(column > 9, 100, 10) + column) % 97
    valid: Bools = rest == 1
    return valid


def _sum(name: str, modulus: int, *weights: int) -> Scheme:
    return Scheme(name, len(weights) - 1, len(weights), partial(_weighted, weights, modulus))


def _eleven(name: str, *weights: int) -> Scheme:
    return Scheme(name, len(weights), len(weights) + 1, partial(_last_digit, weights))


SCHEMES = (
    Scheme("LEI", 18, 20, _mod_97, "^[0-9a-z]+[0-9]{2}$"),
    Scheme("IBAN", 15, 34, _mod_97, "^[a-z]{2}[0-9]{2}[0-9a-z]+$"),
    _sum("IMO number", 10, 7, 6, 5, 4, 3, 2, -1),
    Scheme("IMO company number", 7, 7, _imo_company),
    _sum("Finnish business id", 11, 7, 9, 10, 5, 8, 4, 2, 1),
    _sum("Danish CVR number", 11, 2, 7, 6, 5, 4, 3, 2, 1),
    _sum("Norwegian organisation number", 11, 3, 2, 7, 6, 5, 4, 3, 2, 1),
    _sum("Dutch BSN or RSIN", 11, 9, 8, 7, 6, 5, 4, 3, 2, -1),
    _sum("Polish NIP", 11, 6, 5, 7, 2, 3, 4, 5, 6, 7, -1),
    _sum("Polish PESEL", 10, 1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1),
    _sum("Norwegian birth number", 11, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1),
    _eleven("Russian INN", 2, 4, 10, 3, 5, 9, 4, 6, 8),
    _eleven("Russian personal INN", 3, 7, 2, 4, 10, 3, 5, 9, 4, 6, 8),
    _eleven("Brazilian CPF", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9),
    _eleven("Brazilian CNPJ", 5, 6, 7, 8, 9, 2, 3, 4, 5, 6, 7, 8, 9),
    Scheme("French SIREN or Canadian number", 8, 9, _luhn),
    Scheme("Swedish organisation or personal number", 9, 10, _luhn),
    Scheme("Italian VAT number", 10, 11, _luhn),
    Scheme("South African identity number", 12, 13, _luhn),
)


def valid_schemes(codes: pl.Series) -> Ints:
    """For each cleaned identifier, a bit for each of `SCHEMES` whose check it passes.

    Any number passes a check of one digit about one time in ten, so that alone does not show its scheme.

    >>> [int(bits) for bits in valid_schemes(pl.Series(["506700ge1g29325qx363", "gb82west12345698765432", "ab1"]))]
    [1, 2, 0]
    """
    bits, lengths = np.zeros(len(codes), np.int32), codes.str.len_bytes()
    widths = set(lengths.unique().drop_nulls())
    for position, scheme in enumerate(SCHEMES):
        if not any(scheme.shortest <= width <= scheme.width for width in widths):
            continue
        rows = (lengths.is_between(scheme.shortest, scheme.width) & codes.str.contains(scheme.pattern)).arg_true()
        some = codes.gather(rows)
        if scheme.name == "IBAN":
            some = some.str.slice(4) + some.str.head(4)
        padded = some.str.pad_start(scheme.width, "0").str.join("").cast(pl.Binary).item()
        characters = np.frombuffer(padded, np.uint8).reshape(-1, scheme.width).astype(np.int16)
        characters -= np.where(characters > ord("9"), ord("a") - 10, ord("0")).astype(np.int16)
        bits[rows.to_numpy()[scheme.valid(characters)]] |= 1 << position
    return bits
