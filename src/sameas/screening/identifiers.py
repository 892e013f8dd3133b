"""How identifiers are read, and how much it says that two are equal."""

from math import log2
from typing import NamedTuple

import iso3166
import numpy as np
import polars as pl

from sameas.files.lists.numbers import numbers_in
from sameas.parse.identifiers import SCHEMES, clean_identifiers, valid_schemes
from sameas.runtime.arrays import Array, Bools, Floats
from sameas.runtime.codes import MISSING, encode
from sameas.runtime.ragged import Ragged, gather

SHORTEST = 5  # characters; a shorter one is not compared
IN_USE = 100  # about one in so many of the numbers of a given length is somebody's
# An identifier that alerts by itself. A million customers with bare numbers of eight digits would meet ten of a list's
# thousand by chance, and with nine digits one; so a shorter number needs letters, or a check digit that holds.
_CONCLUSIVE = r"^(?:[0-9a-z]{9,}|[a-z].{5,}|.[a-z].{4,}|..[a-z].{3,}|.{3}[a-z].{2,}|.{4}[a-z].+|.{5,}[a-z].*)$"
_WITH_ZEROS = "(?:^|[^0-9])(0[1-9][0-9]{7}|00[1-9][0-9]{6,7})(?:$|[^0-9])"
CHECKED_DIGITS = 8
CONCLUSIVE_BITS = 32.0  # at least: one customer in a hundred has one of its scheme, which has forty million
_BIC = f"^[a-z]{{4}}(?:{'|'.join(iso3166.countries_by_alpha2).lower()})[0-9a-z]{{2}}(?:[0-9a-z]{{3}})?$"
_IMO = sum(1 << position for position, scheme in enumerate(SCHEMES) if scheme.name.startswith("IMO"))
_SEVERAL = r"[;|\n]|, "
_STEM = r"^([A-Z]{1,2} ?\d{6,})(?:[A-Z]$|[ /(]\D|/\d)"  # of a passport, before a check letter, a series or a remark
_BANK = r"^([A-Z]{6}[A-Z\d]{2})[A-Z\d]{3}$"  # in the BIC of one of its branches


class Identifiers(NamedTuple):
    """For each of some cleaned identifiers."""

    usable: Bools
    bits: Floats  # -log2 of the chance that a stranger has it
    conclusive: Bools
    imo: Bools  # it may be an IMO number, which is conclusive unless it is a person's


def identifier_codes(values: Array, *, listed: bool = False) -> tuple[Ragged, list[str]]:
    """The cleaned identifiers in each value, and the distinct ones. Some are known by a stem too."""
    texts = pl.Series(values.tolist(), dtype=pl.String)
    owners, stem = np.arange(len(texts)), _STEM if listed else _BANK
    if len(rows := texts.str.contains(f"{_SEVERAL}|{stem}").arg_true()):
        cell = pl.lit(texts.gather(rows))
        parts = pl.select(row=rows, text=pl.concat_list(numbers_in(cell), cell.str.extract(stem))).explode("text")
        texts, owners = texts.append(parts["text"]), np.append(owners, parts["row"])
    codes, dictionary = encode(clean_identifiers(texts))
    return gather(owners[codes != MISSING], codes[codes != MISSING], len(values)), dictionary.to_list()


def judge_identifiers(cleaned: list[str], written: Array) -> Identifiers:
    """`written` holds the values as the list gives them, in which a leading zero or two count towards the length."""
    texts = pl.Series(written.tolist(), dtype=pl.String).str.replace_all("[ ./-]", "")
    padded = clean_identifiers(texts.str.extract(_WITH_ZEROS).drop_nulls())
    codes = pl.Series(cleaned, dtype=pl.String)
    lengths, schemes = codes.str.len_bytes().to_numpy(), valid_schemes(codes)
    varied = codes.str.split("").list.n_unique() > 2
    usable = (varied & codes.str.contains(f"[0-9]|{_BIC}")).to_numpy() & (lengths >= SHORTEST)
    long = codes.str.contains(_CONCLUSIVE) | codes.is_in(padded.implode())
    conclusive = long.to_numpy() | ((lengths == CHECKED_DIGITS) & (schemes > 0))
    return Identifiers(usable, lengths * log2(10) - log2(IN_USE), conclusive, (schemes & _IMO > 0) & (lengths == 7))
