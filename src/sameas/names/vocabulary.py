"""What is known about name words: titles, particles and nicknames."""

from functools import cache
from importlib.resources import files

import polars as pl


def _lines(name: str) -> list[str]:
    text = files("sameas.names").joinpath("data", name).read_text(encoding="utf-8")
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


def readings() -> list[tuple[str, str]]:
    """Pairs of spellings of one Chinese family name, both ways round."""
    pairs = [(first, other) for first, *others in map(str.split, _lines("readings.txt")) for other in others]
    return [*pairs, *((other, first) for first, other in pairs)]
