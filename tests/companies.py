"""Invented companies, and the ways in which a second table would write them."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import polars as pl
from population import Row, mistype

_ONSETS = ("b", "br", "d", "dr", "f", "g", "gl", "h", "j", "k", "l", "m", "n", "p", "pl", "r", "s", "st", "t", "v")
_CODAS = ("", "", "", "l", "m", "n", "r", "s")
_TRADES = ("Bakery", "Transport", "Timber", "Marine", "Engineering", "Consulting", "Foods", "Textiles", "Motors")
_ENDINGS = ("", "", "", "", "Services", "Group", "International", "Holding", "Systems", "Partners")
_FORMS = (("Ltd", "Limited"), ("Oy", "Osakeyhtiö"), ("GmbH", "G.m.b.H."), ("Inc", "Incorporated"), ("LLC", "L.L.C."))
_COUNTRIES = ("Finland", "Sweden", "Germany", "Estonia", "Ireland")


class Registers(NamedTuple):
    """The right table is the smaller, and `truth` holds pairs of a left and a right id."""

    left: pl.DataFrame
    right: pl.DataFrame
    truth: set[frozenset[str]]


def coined(random: Random, syllables: int = 3) -> str:
    parts = (random.choice(_ONSETS) + random.choice("aeiou") + random.choice(_CODAS) for _ in range(syllables))
    return "".join(parts).title()


def companies(count: int, seed: int) -> list[Row]:
    """No two have the same words. About one in six shares its first word with an earlier one."""
    random, found = Random(seed), {}
    towns, stems = [(coined(random, 2) + "by", random.choice(_COUNTRIES)) for _ in range(40)], []
    while len(found) < count:
        stems.append(random.choice(stems) if stems and random.random() < 1 / 6 else coined(random))
        words = f"{stems[-1]} {random.choice(_TRADES)} {random.choice(_ENDINGS)}".strip()
        city, country = random.choice(towns)
        address = f"{random.randint(1, 120)} {coined(random, 2)} Street"
        name = f"{words} {random.choice(_FORMS)[0]}"
        found.setdefault(words, {"name": name, "address": address, "city": city, "country": country})
    return list(found.values())


def rewrite(company: Row, random: Random) -> Row:
    *words, form = company["name"].split()
    if random.random() < 0.3:
        position = random.randrange(len(words))
        words[position] = mistype(words[position], random)
    if random.random() < 0.25:
        words.pop()
    if random.random() < 0.1:
        words.reverse()
    name = " ".join([*words, random.choice([form, dict(_FORMS)[form], ""])]).strip()
    return company | {"name": name.upper() if random.random() < 0.3 else name}


def listing(rows: Iterable[Row], prefix: str, columns: Sequence[str] = ("name",)) -> pl.DataFrame:
    cells = [(f"{prefix}{number}", *(row.get(column) for column in columns)) for number, row in enumerate(rows)]
    return pl.DataFrame(cells, dict.fromkeys(("id", *columns), pl.String), orient="row")


def names(values: Iterable[str | None], prefix: str) -> pl.DataFrame:
    return listing(({"name": value} for value in values), prefix)


def registers(size: int, shared: int, strangers: int, seed: int, columns: Sequence[str] = ("name",)) -> Registers:
    everyone, random = companies(size + strangers, seed), Random(seed)
    random.shuffle(everyone)
    asking = [rewrite(company, random) for company in everyone[:shared] + everyone[size:]]
    truth = {frozenset((f"a{number}", f"b{number}")) for number in range(shared)}
    return Registers(listing(everyone[:size], "a", columns), listing(asking, "b", columns), truth)
