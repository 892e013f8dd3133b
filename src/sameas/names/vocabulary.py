"""What is known about name words: titles, particles, nicknames, numerals and Chinese characters."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

from sameas.parse.vocabulary import vocabulary

DATA = Path(__file__).with_name("data")


def _lines(name: str) -> list[str]:
    text = (DATA / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


@cache
def affixes() -> dict[str, str]:
    """The kind of each word that is not part of a name proper."""
    return {word: line.split(":")[0] for line in _lines("affixes.txt") for word in line.split()[1:]}


@cache
def nicknames() -> pl.DataFrame:
    """Pairs of given names that stand for each other, in the columns `name` and `other`, both ways round."""
    english = pl.read_csv(files("nicknames").joinpath("names.csv").read_bytes()).select(name="name1", other="name2")
    forms = [line.split() for line in _lines("nicknames.txt")]
    ours = pl.DataFrame({"name": forms, "other": forms}).explode("name").explode("other")
    return pl.concat([english, english.select(name="other", other="name"), ours])


@cache
def relatives() -> dict[str, list[str]]:
    """The words that stand for each word: its nicknames, or the other readings of a Chinese family name."""
    readings = [(first, other) for first, *others in map(str.split, _lines("readings.txt")) for other in others]
    found: dict[str, list[str]] = {}
    for word, other in dict.fromkeys([*nicknames().rows(), *readings, *(pair[::-1] for pair in readings)]):
        if word != other and other.isalpha():
            found.setdefault(word, []).append(other)
    return found


@cache
def numerals() -> dict[str, int]:
    """Digits, ordinals, number words, and the Roman numerals that are seldom words or initials."""
    numbers = {f"{number}{end}": number for number in range(1, 100) for end in ("", "st", "nd", "rd", "th")}
    units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    tens = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx"]
    roman = {tens[number // 10] + units[number % 10]: number for number in range(90)}
    numbers |= {word: number for word, number in roman.items() if len(word) > 1 and word != "li"}
    return numbers | {word: int(number) for word, number in vocabulary("number_words").items()}


@cache
def simplified() -> dict[str, str]:
    """The simplified form of each traditional Chinese character that has one."""
    return {pair[0]: pair[1] for line in _lines("simplified.txt") for pair in line.split()}
