"""Addresses, postcodes, phone numbers and email addresses, each reduced to one spelling.

Every function gives null for a placeholder, and some text for anything else.
"""

from functools import cache

import polars as pl

from sameas.parse.folding import fold, is_placeholder
from sameas.parse.masking import null_where, rewrite_where
from sameas.parse.vocabulary import spellings, vocabulary

# A replaced word uses up the space that its neighbour needs, which takes a second pass; "n e" then takes a third.
_ADDRESS_PASSES = 3
# Short words for a post office box. After a street's name, "pl" is a place and "box" may be a door.
_BOX = "^(?:pl|box|p ?[bf]|[bc] ?p) ([0-9])"

# Most national numbers have nine digits or ten, so nine survive a calling code or trunk prefix that is not marked.
_PHONE_DIGITS = 9
# No ITU-T E.164 calling code begins another: those that are not listed with one or two digits have three.
_CALLING_CODE = "^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[0-9]{3})"
_EXTENSION = " ?(?:x|ext|extn|extension|#|ankn|alanumero|poste|int|dw) ?[0-9]+$"

# What people type to get past a required field. Shorter runs turn up in honest serial numbers.
_ONE_DIGIT_REPEATED = "|".join(f"{digit}{{7,}}" for digit in range(1, 10))
MADE_UP_NUMBER = f"^(?:{_ONE_DIGIT_REPEATED}|1234567890?|9876543210?)$"


def clean_addresses(values: pl.Series) -> pl.Series:
    """Folded addresses, with one short form for each street type and direction, and no words for "flat" or "number".

    >>> clean_addresses(pl.Series(["12 North Main Street, Apt. 4", "12 N Main St #4", "Hauptstraße 5a"])).to_list()
    ['12 n main st 4', '12 n main st 4', 'haupt st 5 a']
    """
    folded = fold(values)
    folded = null_where(folded, is_placeholder(folded) | folded.str.contains(_no_address()))
    short = _shorten_words(" " + folded + " ").str.strip_chars(" ")
    short = rewrite_where(short, short.str.contains("[0-9][a-z]|[a-z][0-9]|  "), _space_numbers)
    short = rewrite_where(short, short.str.contains(_BOX), lambda some: some.str.replace(_BOX, "po box $1"))
    return short.zip_with(short != "", folded)


def clean_postcodes(values: pl.Series) -> pl.Series:
    """Postcodes without spaces, leading zeros, a country prefix or the last four digits of a ZIP+4.

    >>> clean_postcodes(pl.Series(["FI-00100", "100.0", "SW1A 1AA", "60622-1234", "00000"])).to_list()
    ['100', '100', 'sw1a1aa', '60622', None]
    """
    text = without_decimals(values)
    text = rewrite_where(
        text,
        text.str.contains("^[A-Za-z]{1,3} ?- ?[0-9][0-9 -]{3,}$"),
        lambda some: some.str.replace("^[A-Za-z]+ ?- ?", ""),
    )
    text = rewrite_where(text, text.str.contains("^[0-9]{5}[ -]*[0-9]{4}$"), lambda some: some.str.head(5))
    codes = _run_together(text).str.strip_chars_start("0")
    return null_where(codes, codes == "")


def clean_phones(values: pl.Series) -> pl.Series:
    """The last digits of the national number, without calling code, trunk prefix or extension.

    >>> clean_phones(pl.Series(["+358 40 123 4567", "040-1234567 ext. 12", "999-999-9999"])).to_list()
    ['401234567', '401234567', None]
    """
    text = without_decimals(values)
    text = rewrite_where(text, text.str.contains("[A-Za-z#]|[^ -~]"), _without_extension)
    digits = text.str.replace_all("[^0-9]+", "")
    international = text.str.contains("^[^0-9]*(?:\\+|00[ -]?[1-9])") & (digits.str.len_bytes() >= _PHONE_DIGITS)
    national = rewrite_where(
        digits, international, lambda some: some.str.strip_chars_start("0").str.replace(_CALLING_CODE, "")
    ).str.strip_chars_start("0")
    made_up = national.str.contains(MADE_UP_NUMBER) | digits.str.contains(MADE_UP_NUMBER) | (national == "")
    phones = null_where(national.str.tail(_PHONE_DIGITS), made_up)
    wordy = (digits == "").arg_true()
    return phones.scatter(wordy, _run_together(values.gather(wordy))) if len(wordy) else phones


def clean_emails(values: pl.Series) -> pl.Series:
    """Bare lower-case email addresses. A mistyped one is kept, since it may still be near the right one.

    >>> clean_emails(pl.Series(["Paul <P.Roos@Example.org>", "p.roos.example.org", "none@none.com"])).to_list()
    ['p.roos@example.org', 'p.roos.example.org', None]
    """
    emails = values.str.to_lowercase()
    untidy = ~emails.str.contains("^[a-z0-9][a-z0-9._+-]*@[a-z0-9.-]*[a-z0-9]$")
    emails = rewrite_where(emails, untidy, _bare_emails)
    return null_where(emails, emails.str.contains(_made_up_email()))


def without_decimals(values: pl.Series) -> pl.Series:
    """Trimmed values, without the `.0` that a whole number gains when it is stored as a float."""
    text = values.str.strip_chars()
    return rewrite_where(text, text.str.contains("^\\+?[0-9]+\\.0$"), lambda some: some.str.strip_suffix(".0"))


def _run_together(values: pl.Series) -> pl.Series:
    folded = fold(values)
    return null_where(folded, is_placeholder(folded)).str.replace_all(" ", "", literal=True)


@cache
def _no_address() -> str:
    whole, opening = ("|".join(spellings("placeholders", name)) for name in ("in addresses", "opening an address"))
    return f"^(?:(?:{whole})$|(?:{opening})(?: |$))"


def _shorten_words(padded: pl.Series, passes: int = _ADDRESS_PASSES) -> pl.Series:
    shorter = padded.str.replace_many(*_address_replacements(), leftmost=True)
    if passes == 1:
        return shorter
    return rewrite_where(shorter, shorter != padded, lambda some: _shorten_words(some, passes - 1))


@cache
def _address_replacements() -> tuple[list[str], list[str]]:
    def padded(word: str) -> str:
        return " " if word == "nothing" else f"{word[1:]} " if word.startswith("-") else f" {word} "

    words = vocabulary("address_words")
    longest_first = sorted(words, key=len, reverse=True)
    return [padded(word) for word in longest_first], [padded(words[word]) for word in longest_first]


def _space_numbers(addresses: pl.Series) -> pl.Series:
    """One space between a number and a letter, so that `12a` meets `12 A`."""
    return addresses.str.extract_all("[0-9]+|[a-z]+").list.join(" ")


def _without_extension(phones: pl.Series) -> pl.Series:
    text = fold(phones, keep="+#")
    extended = text.str.contains("(?:[0-9] ?){5}" + _EXTENSION)
    return rewrite_where(text, extended, lambda some: some.str.replace(_EXTENSION, ""))


def _bare_emails(emails: pl.Series) -> pl.Series:
    text = emails.str.normalize("NFKC").str.strip_chars()
    bracketed = text.str.contains("<[^<>]*@[^<>]*>")
    text = rewrite_where(text, bracketed, lambda some: some.str.extract("<([^<>]*@[^<>]*)>"))
    text = text.str.strip_chars("<>\"' \t").str.strip_prefix("mailto:").str.strip_chars("<>\"' \t.,;")
    return null_where(text.str.replace_all(" ", "", literal=True), is_placeholder(fold(text)))


@cache
def _made_up_email() -> str:
    def any_of(meaning: str) -> str:
        return "|".join(word.replace(" ", "[._-]?") for word in spellings("email_placeholders", meaning))

    alone, paired = any_of("alone"), any_of("paired")
    return f"^(?:(?:{alone})(?:@|$)|(?:{paired})@(?:{alone}|{paired})(?:\\.|$))"
