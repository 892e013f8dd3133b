"""Measurements on a column's values. Each is made when first asked for, since a clear header needs few of them."""

import tomllib
from collections import Counter
from functools import cache, cached_property
from pathlib import Path

import polars as pl
lazy from nicknames import name_triplets

from sameas.fields.infer.sample import FEW_VALUES, as_text, flatten, sample_cells
from sameas.parse.numbers import parse_amounts
from sameas.parse.terms import SPACELESS
lazy from sameas.names.organisations import have_legal_forms, split_organisations
lazy from sameas.parse.countries import country_codes
lazy from sameas.parse.dates import parse_dates
lazy from sameas.parse.folding import fold
lazy from sameas.parse.sexes import sex_codes

SEPARATOR_SHARE = 0.03  # of cells; typing errors and punctuation put a bar or a semicolon in fewer than this
LONG_LIST = 8  # parts, which make a cell a list even if it is the only one
COMMON_VALUES = 5  # so few values fill most of a column of states or titles, but never one of names
LONGEST_AFFIX = 8  # characters of a script without spaces; the Japanese for "Holdings" has so many
PLAIN_DATES = 0.9  # when this share is plainly year first, the parser has nothing to add and is not loaded

YEAR_FIRST_DATE = r"^(1[89]|20)[0-9]{2}[-/.]?(0[1-9]|1[0-2])[-/.]?(0[1-9]|[12][0-9]|3[01])($|[t ])"
# Stand-ins for a missing value, which would otherwise outvote the real values of a sparse column.
_BLANK = r"^([-?.0 ]{2,}|[-?.]|n/a|none|null|nan|unknown|missing)$"
_TRADE_NAME = "[a-z]['’]s($| )|^the "  # "Rosa's", "The Anchor"
_PUNCTUATION = r"[ -/:-@\[-`{-~]+"


@cache
def _lists() -> dict[str, list[str]]:
    text = Path(__file__).with_name("values.toml").read_text(encoding="utf-8")
    return {name: words.split() for name, words in tomllib.loads(text).items()}


@cache
def _words(name: str) -> pl.Series:
    words = _lists()[name]
    if name == "given_names":
        words = words + list({name for row in name_triplets() for name in (row.name1, row.name2) if len(name) > 2})
    return pl.Series(words)


def are_people(names: pl.Series) -> pl.Series:
    """Whether each name has two to six words, no legal form or number, and a given name or no word of a business.

    >>> are_people(pl.Series(["Ada Lind", "Mary Bank", "Lind Bank", "Ada Lind Oy", "Lind"])).to_list()
    [True, True, False, False, False]
    """
    words = fold(names).str.split(" ")
    given, business = (
        words.list.eval(pl.element().is_in(_words(own).implode())).list.any()
        for own in ("given_names", "organisation_words")
    )
    plain = (words.list.len().is_between(2, 6) & ~names.str.contains("[0-9]{2}|&") & (given | ~business)).fill_null(
        False
    )
    return plain & ~have_legal_forms(names)


def _mean(flags: pl.Series) -> float:
    return float(flags.sum()) / flags.len() if flags.len() else 0.0


def _bare(values: pl.Series) -> pl.Series:
    """Codes without what a spreadsheet or a typist would change."""
    return values.str.strip_suffix(".0").str.replace_many(list(" -./()"), [""]).str.strip_chars_start("0")


def word_pieces(texts: pl.Series) -> pl.Series:
    """Each text's words in lower case. A run in a script without spaces gives its beginnings and its ends.

    >>> word_pieces(pl.Series(["Lake Airport 2", "東急会社"])).list.sort().to_list()
    [['airport', 'lake'], ['会社', '急会社', '東急', '東急会', '東急会社']]
    """
    pieces = texts.str.to_lowercase().str.extract_all(rf"\b[\p{{L}}\p{{M}}&&[^{SPACELESS}]]+\b")
    runs = texts.str.extract_all(f"[{SPACELESS}]+")
    for length in range(2, LONGEST_AFFIX + 1) if runs.list.len().sum() else ():
        for end in (pl.element().str.head(length), pl.element().str.tail(length)):
            pieces = pieces.list.concat(runs.list.eval(end))
    return pieces.list.unique()


def _share_among(counts: Counter[str], other: Counter[str]) -> float:
    return sum(counts[value] for value in counts.keys() & other.keys()) / max(counts.total(), 1)


class Values:
    """A sample of one column. Shares are of the filled values, and 0 when there are none."""

    def __init__(self, column: pl.Series, sampled: pl.Series, separator: str | None) -> None:
        self.column = column
        self.sampled = sampled  # aligned with the other columns of the table
        cells = sample_cells(column, sampled)
        self.empty = cells.is_empty()
        self.separator = _separator(cells) if separator is None else separator
        if column.dtype != pl.String:
            self.separator = ""
        self.text = flatten(cells, self.separator).str.strip_chars() if self.separator else cells
        lower = self.text.str.to_lowercase()
        real = ~lower.str.contains(_BLANK) & (lower != "")
        self.text, self.lower = self.text.filter(real), lower.filter(real)
        self.count = self.text.len()
        self.per_cell = self.count / max(cells.len() if column.dtype == pl.String else sampled.count(), 1)
        self._shares: dict[str, float] = {}

    def share(self, pattern: str) -> float:
        """The share of values, in lower case, in which a regular expression is found."""
        if pattern not in self._shares:
            self._shares[pattern] = _mean(self.lower.str.contains(pattern))
        return self._shares[pattern]

    def share_with_word(self, words: str, endings: str | None = None) -> float:
        """The share of values with a word from one list of values.toml, or an ending from another."""
        return _mean(self._with_word(words, endings))

    def _with_word(self, words: str, endings: str | None = None) -> pl.Series:
        found = self.words.list.eval(pl.element().is_in(_words(words).implode())).list.any()
        if endings:
            found |= self.folded.str.contains(f"[a-z]{{2}}({'|'.join(_lists()[endings])})( |$)")
        return found

    def share_between(self, low: int, high: int) -> float:
        """The share of values that are whole numbers in a range."""
        return _mean(self.integers.is_between(low, high))

    def share_among(self, other: Values) -> float:
        """The share of values that also occur in another sample."""
        return _share_among(self._code_counts, other._code_counts)

    def shares_a_value(self, other: Values) -> bool:
        """Whether any value occurs in both whole columns, ignoring case, punctuation and leading zeros."""
        if self.share_among(other):
            return True
        if all(values.sampled.len() == values.column.len() for values in (self, other)):
            return False
        small, large = sorted((self._every_code, other._every_code), key=len)
        return bool(large.is_in(small.implode()).any())

    def words_among(self, other: Values) -> float:
        """The share of words that also occur in another sample."""
        return _share_among(self._word_counts, other._word_counts)

    def common_words(self, least: float) -> dict[str, float]:
        """The words that at least this share of the distinct values have, with their shares. See `word_pieces`."""
        if self.distinct < FEW_VALUES:
            return {}
        counts = flatten(word_pieces(self.lower.unique())).value_counts().sort(pl.first())
        return {word: count / self.distinct for word, count in counts.filter(pl.last() >= least * self.distinct).rows()}

    @cached_property
    def common(self) -> float:
        """The share that the few commonest values hold; 0 in a sample too small to tell."""
        if self.count < FEW_VALUES:
            return 0.0
        return float(self.lower.unique_counts().top_k(COMMON_VALUES).sum()) / self.count

    @cached_property
    def folded(self) -> pl.Series:
        """The values without accents, and with single spaces in place of punctuation."""
        bare = self.lower.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
        return bare.str.replace_all(_PUNCTUATION, " ").str.strip_chars()

    @cached_property
    def words(self) -> pl.Series:
        return self.folded.str.split(" ")

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(flatten(self.words).to_list())

    @cached_property
    def _code_counts(self) -> Counter[str]:
        return Counter(_bare(self.lower).to_list())

    @cached_property
    def _every_code(self) -> pl.Series:
        return _bare(flatten(self.column, self.separator).str.to_lowercase()).hash()

    @cached_property
    def integers(self) -> pl.Series:
        """Null where a value is not a whole number."""
        return self.text.str.strip_suffix(".0").cast(pl.Int64, strict=False)

    @cached_property
    def amounts(self) -> pl.Series:
        """Null where a value is not a number."""
        return parse_amounts(self.text)

    @cached_property
    def distinct(self) -> int:
        return self.lower.n_unique()

    @cached_property
    def variety(self) -> float:
        """Distinct values for each value: 1 when nothing repeats."""
        return self.distinct / max(self.count, 1)

    @cached_property
    def coincidence(self) -> float:
        """The chance that two rows have the same value. One more pair than were seen counts, so it is never 0."""
        counts = self.lower.unique_counts().cast(pl.Float64)
        return (float((counts * (counts - 1)).sum()) + 2) / max(self.count * (self.count - 1), 2)

    @cached_property
    def with_digits(self) -> float:
        return self.share("[0-9]")

    @cached_property
    def with_letters(self) -> float:
        return self.share(r"[a-z]|[^\x00-\x7f]")

    @cached_property
    def several_words(self) -> float:
        return self.share("[^ ][ ,]+[^ ]")

    @cached_property
    def emails(self) -> float:
        return self.share("^[^@ ]+@[^@ ]+$")

    @cached_property
    def given_names(self) -> float:
        return self.share_with_word("given_names")

    @cached_property
    def family_names(self) -> float:
        return self.share_with_word("family_names", "family_name_endings")

    @cached_property
    def places(self) -> float:
        return self.share_with_word("places", "place_endings")

    @cached_property
    def streets(self) -> float:
        return self.share_with_word("street_words", "street_endings")

    @cached_property
    def organisations(self) -> float:
        return _mean(self._like_organisations)

    @cached_property
    def people(self) -> float:
        """The share of values with a known given or family name, and no sign of an organisation."""
        named = self._with_word("given_names") | self._with_word("family_names", "family_name_endings")
        return _mean(named & ~self._like_organisations)

    @cached_property
    def legal_forms(self) -> float:
        return _mean(self._with_form)

    @cached_property
    def _with_form(self) -> pl.Series:
        return have_legal_forms(self.text) if self.several_words else self.lower.is_null()

    @cached_property
    def _like_organisations(self) -> pl.Series:
        found = self._with_word("organisation_words", "organisation_endings") | self.lower.str.contains(_TRADE_NAME)
        return found | self._with_form

    @cached_property
    def telling_words_by_row(self) -> pl.Series:
        """The words of each sampled row, but for those that unrelated organisations share."""
        words = split_organisations(as_text(self.sampled))["words"].str.split(" ")
        return words.list.filter(~pl.element().is_in(_words("organisation_words").implode()))

    @cached_property
    def dates(self) -> float:
        plain = self.share(YEAR_FIRST_DATE)
        if plain >= PLAIN_DATES:
            return plain
        return _mean(parse_dates(self.text, None)["valid"])

    @cached_property
    def date_by_row(self) -> pl.Series:
        """The first date of each sampled row, as YYYYMMDD."""
        return parse_dates(as_text(self.sampled).str.replace("[|;].*", ""), None)["first"]

    @cached_property
    def typical_year(self) -> float | None:
        """The median year; None when there are too few dates to tell."""
        years = self.date_by_row.drop_nulls() // 10_000
        return float(years.sort()[years.len() // 2]) if years.len() >= FEW_VALUES else None

    @cached_property
    def countries(self) -> float:
        return _mean(country_codes(self.text).is_not_null())

    @cached_property
    def sexes(self) -> float:
        return _mean(sex_codes(self.text).is_not_null())


def _separator(cells: pl.Series) -> str:
    """The mark between values: one that is common, makes a long list, or joins parts which are like whole cells."""
    if not cells.str.contains("[|;]").any():
        return ""
    for separator in "|;":
        split = cells.str.strip_chars(separator + " ").str.contains(separator, literal=True)
        long_list = cells.filter(split).str.extract_all(rf"[^{separator}]*\w[^{separator}]*").list.len() >= LONG_LIST
        if _mean(split) >= SEPARATOR_SHARE or long_list.any():
            return separator
        if split.any():
            parts = flatten(cells.filter(split), separator).str.strip_chars()
            whole = parts.is_in(cells.implode()) | parts.str.contains("@|([0-9].*){4}")
            if _mean(whole) > 1 / 2:
                return separator
    return ""
