"""What holds for every parser, and for every word list."""

from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from sameas import parse
from sameas.names import organisations
from sameas.parse import contacts, countries, dates, folding, identifiers, sexes


def first_dates(values):
    return dates.parse_dates(values, None)["first"]


def organisation_words(values):
    return organisations.split_organisations(values)["words"]


PARSERS = {
    organisation_words: pl.String,
    organisations.split_text: pl.String,
    folding.fold: pl.String,
    folding.is_placeholder: pl.Boolean,
    first_dates: pl.Int32,
    dates.parse_month: pl.Int32,
    dates.parse_number: pl.Int32,
    countries.country_codes: pl.String,
    sexes.sex_codes: pl.String,
    contacts.clean_addresses: pl.String,
    contacts.clean_postcodes: pl.String,
    contacts.clean_phones: pl.String,
    contacts.clean_emails: pl.String,
    identifiers.clean_identifiers: pl.String,
}
WORD_LISTS = sorted((Path(parse.__file__).parent / "data").glob("*.txt"))


@pytest.mark.parametrize("parser", PARSERS)
@pytest.mark.parametrize("values", [[], [None], [""], [None, "ا", "0", "1975", "Fin", "n/a", "ä 1" * 10_000]])
def test_length_and_type_are_kept_and_the_input_is_untouched(parser, values):
    column = pl.Series(values, dtype=pl.String)
    result = parser(column)
    assert (len(result), result.dtype) == (len(values), PARSERS[parser])
    assert column.to_list() == values


@pytest.mark.parametrize("path", WORD_LISTS, ids=lambda path: path.stem)
def test_a_word_list_names_its_source_and_holds_each_folded_word_once(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    assert any(line.startswith("# Source: ") for line in lines)
    if path.stem in ("romanisations", "script_letters"):  # rules, not words
        return
    words = [word for line in lines if line and line[0] != "#" for word in line.partition(": ")[2].split(", ")]
    assert [word for word, count in Counter(words).items() if count > 1] == []
    assert folding.fold(pl.Series(words)).to_list() == [word.removeprefix("-") for word in words]
