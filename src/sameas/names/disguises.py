"""Characters that stand for the letters they look like, and references that are run into a name."""

import re
from collections.abc import Sequence

from sameas.names.scripts import Wording, split_words
from sameas.parse.folding import BREAK

_FOREIGN, _LATIN = "аеіјорсухѕԁАВЕІЈКМНОРСТУХЅοινΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeijopcyxsdABEIJKMHOPCTYXSoivABEZHIKMNOPTYX"
_TO_LATIN = str.maketrans(_FOREIGN + "@$!", _LATIN + "asi")
_MIXTURE = re.compile(f"[{_FOREIGN}](?:(?<=[a-zA-Z].)|[a-zA-Z])")
_MIXED_WORD = re.compile(rf"\b(?=[{_FOREIGN}]*[a-zA-Z])[a-zA-Z{_FOREIGN}]+\b")
_SYMBOL = re.compile(r"[@$!](?:(?=[a-zA-Z])(?!\w+\.\w)|(?<=[a-z][@$])(?![\w.]))")  # not in an email address or a price
_NUMBER = re.compile(r"[0-9](?:(?<=[^\W\d]\d)[0-9]{2,}|[0-9]{2,}(?=[^\W\d]))")  # shorter ones may stand for letters
_WITH_DIGITS = re.compile(r"\^(?=[a-z]*[0-9])(?=(?:[0-9]*[a-z]){2})(?:[a-z]|[0134578](?![0-9]{2}))+\$")
_ONE_AS_L = re.compile(r"11|(?<=[\^aeiou])1(?=[aeiouy])|(?<=i)1|1(?=i)|(?<=[aeou])1")
_TO_LETTERS = str.maketrans("0134578", "oieastb")
_DIGIT = re.compile("[0-9]")


def name_words(texts: Sequence[str]) -> Wording:
    """`split_words`, seeing through symbols and other alphabets' letters in a Latin word, and numbers run into one.

    >>> name_words(["RF2041ILYA VОRN@KOV"]).words
    ['rf', '2041', 'ilya', 'vornakov']
    """
    given = text = BREAK.join(texts)
    if not text.isascii() and _MIXTURE.search(text):
        text = _MIXED_WORD.sub(lambda word: word[0].translate(_TO_LATIN), text)
    if any(symbol in text for symbol in "@$!"):
        text = _SYMBOL.sub(lambda symbol: symbol[0].translate(_TO_LATIN), text)
    if any(digit in text for digit in "0123456789"):
        text = _NUMBER.sub(r" \g<0> ", text)
    if text == given:
        return split_words(texts)
    if len(plain := text.split(BREAK)) == len(texts):
        return split_words(plain)
    return name_words([one.replace(BREAK, " ") for one in texts])


def with_letters_for_digits(fenced: str) -> str:
    """Of words that are each between ^ and $. One that is mostly digits is a number, and stays.

    >>> with_letters_for_digits("^v0rn4kov$^a1ex$^1van$^b52$^3rd$")
    '^vornakov$^alex$^ivan$^b52$^3rd$'
    """

    def spelled(word: re.Match[str]) -> str:
        digits = len(_DIGIT.findall(word[0]))
        if 2 * digits > len(word[0]) - 1 or word[0].endswith(("1st$", "3rd$", *(f"{n}th$" for n in range(10)))):
            return word[0]
        return _ONE_AS_L.sub("l", word[0]).translate(_TO_LETTERS)

    return _WITH_DIGITS.sub(spelled, fenced) if any(digit in fenced for digit in "0134578") else fenced
