"""Invented people in households, and the careless ways in which clerks write them down. Everything is seeded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, combinations, product
from random import Random
from string import ascii_lowercase

import polars as pl

Row = dict[str, str | None]
COLUMNS = ("first_name", "last_name", "dob", "sex", "street", "postcode", "town", "phone", "email")

_GIVEN = {
    "F": "Mary Elizabeth Sarah Margaret Anna Susan Jennifer Katherine Emma Laura Rebecca Helen Patricia Julia Alice "
    "Deborah Hannah Victoria Claire Sofia Amina Ruth Grace Priya Irene Zoe Fiona Yasmin Olga Naomi Ingrid Lucia Wendy "
    "Beatrice Carmen Denise Esther Freya Gloria Heidi Imogen Keira Leila Miriam Noor Phoebe Rosa Tamsin Ursula Vera",
    "M": "John James William Robert David Michael Thomas Richard Daniel Joseph Andrew Peter Edward Stephen Benjamin "
    "Anthony Samuel Christopher George Omar Henry Ian Luke Arjun Simon Victor Felix Hugo Karim Mateo Neil Oscar Rafael "
    "Trevor Yusuf Boris Colin Dmitri Emil Gareth Hamid Ivor Kofi Lars Magnus Nigel Owen Quentin Rohan Stanley",
}
_NICKNAMES = dict(
    pair.split(":")
    for pair in "Elizabeth:Liz Margaret:Peggy Susan:Sue Jennifer:Jenny Katherine:Kate Rebecca:Becky Patricia:Patty "  # noqa: SIM905
    "Deborah:Debbie Victoria:Vicky James:Jim William:Bill Robert:Bob David:Dave Michael:Mike Thomas:Tom Richard:Dick "
    "Daniel:Dan Joseph:Joe Andrew:Andy Edward:Ted Stephen:Steve Benjamin:Ben Anthony:Tony Samuel:Sam".split()
)
_HEADS = (
    "Ash Bar Black Brad Brom Cald Carl Chad Cran Dal Dray Dun East Elm Fair Farn Fen Gar Glad Green Hal Hart Haw Hol "
    "Ing Kel Kirk Lang Lind Lock Mar Mel Mid Nor Oak Pem Pres Rad Red Ros Rut Sal Shel Stan Thorn Tre Up Wad West Whit"
)
_TAILS = "by ton ley wood field ford well wick more croft shaw ham worth bridge stead combe dale hurst man ridge"
_STREETS = ("Road", "Street", "Lane", "Avenue", "Close")
_SHORT = {"Road": "Rd", "Street": "St", "Lane": "Ln", "Avenue": "Ave", "Close": "Cl"}
_WORDS = [head + tail for head, tail in product(_HEADS.split(), _TAILS.split())]
Random(0).shuffle(_WORDS)
_ZIPF = list(accumulate(1 / (rank + 8) for rank in range(len(_WORDS))))


@dataclass(frozen=True)
class Noise:
    """The chance of each mishap in one retelling of a person."""

    typo: float = 0.06  # in each of the two names and the street
    nickname: float = 0.2  # of those who have one
    wrong_date: float = 0.04
    move: float = 0.12
    missing: float = 0.06  # in each column but the names


USUAL, NONE = Noise(), Noise(0, 0, 0, 0, 0)


@dataclass(frozen=True)
class Sample:
    """One table or two, and the person behind each id."""

    tables: tuple[pl.DataFrame, ...]
    person: Mapping[str, int]

    def true_pairs(self) -> set[frozenset[str]]:
        sides = [defaultdict(list) for _ in self.tables]
        for side, rows in zip(sides, self.tables, strict=True):
            for id_ in rows["id"]:
                side[self.person[id_]].append(id_)
        if len(sides) == 1:
            return {frozenset(pair) for ids in sides[0].values() for pair in combinations(ids, 2)}
        return {frozenset(pair) for person, ids in sides[0].items() for pair in product(ids, sides[1][person])}


def _common(random: Random, values: Sequence[str]) -> str:
    return random.choices(values, cum_weights=_ZIPF[: len(values)])[0]


def _home(random: Random) -> Row:
    town, street = min(random.randrange(30), random.randrange(30)), random.randrange(40)
    return {
        "street": f"{random.randint(1, 120)} {_WORDS[300 + 7 * town + 11 * street]} {_STREETS[street % 5]}",
        "postcode": f"{20 + 2 * town}{100 + 7 * (street // 2)}",
        "town": _WORDS[-1 - town],
    }


def _phone(random: Random) -> str:
    return f"07{random.randrange(100, 1000)} {random.randrange(10**6):06}"


def _household(random: Random, size: int, look_alikes: float) -> list[Row]:
    home, family, year = _home(random), _common(random, _WORDS), random.randint(1940, 1982)
    phone, members = _phone(random), []
    for position in range(size):
        sex = "MF"[position] if size > 1 and position < 2 else random.choice("MF")
        given = _common(random, _GIVEN[sex].split())
        while any(given == member["first_name"] for member in members):
            given = _common(random, _GIVEN[sex].split())
        years = random.randint(0, 4) if position < 2 else random.randint(23, 36)
        born = str(date(year + years, 1, 1) + timedelta(random.randrange(365)))
        if position == 2 and random.random() < look_alikes:
            given, sex = members[0]["first_name"], "M"
        if position == 3 and random.random() < look_alikes:
            born = members[2]["dob"]
        email = f"{given}.{family}{random.randrange(100)}@example.{random.choice(['com', 'org', 'net'])}".lower()
        members.append(
            {"first_name": given, "last_name": family, "dob": born, "sex": sex}
            | home
            | {
                "phone": phone if random.random() < 0.4 else _phone(random),
                "email": members[0]["email"] if members and random.random() < 0.15 else email,
            }
        )
    return members


def people(count: int, seed: int, sizes: Sequence[int] = (1, 1, 2, 2, 3, 4), look_alikes: float = 0.08) -> list[Row]:
    """Household after household. `look_alikes` is the chance of twins, and of a son named after his father."""
    random, rows = Random(seed), []
    while len(rows) < count:
        rows += _household(random, random.choice(sizes), look_alikes)
    return rows[:count]


def mistype(text: str, random: Random) -> str:
    """One letter changed, dropped, doubled or swapped, never the first."""
    at = random.choice([at for at in range(1, len(text)) if text[at].islower()])
    other = random.choice(ascii_lowercase.replace(text[at], ""))
    swapped = text[at + 1 : at + 2] + text[at] if text[at + 1 : at + 2] not in ("", " ", text[at]) else other
    kind = random.randrange(4)
    return text[:at] + (other, "", 2 * text[at], swapped)[kind] + text[at + (len(swapped) if kind == 3 else 1) :]


def retell(person: Row, random: Random, noise: Noise = USUAL) -> Row:
    """The same person, written down another time."""
    row = dict(person)
    if random.random() < noise.nickname:
        row["first_name"] = _NICKNAMES.get(row["first_name"], row["first_name"])
    if random.random() < noise.move:
        row |= _home(random) | {"phone": random.choice([row["phone"], _phone(random)])}
    elif noise.typo and random.random() < 0.3:
        street, kind = row["street"].rsplit(" ", 1)
        row["street"] = f"{street} {_SHORT.get(kind, kind)}"
    for column in ("first_name", "last_name", "street"):
        if random.random() < noise.typo:
            row[column] = mistype(row[column], random)
    if random.random() < noise.wrong_date:
        row["dob"] = str(date.fromisoformat(row["dob"]) + timedelta(random.choice([-31, -10, -1, 1, 10, 365])))
    return row | {column: None for column in COLUMNS[2:] if random.random() < noise.missing}


def table(rows: Iterable[Row], prefix: str = "", columns: Sequence[str] = COLUMNS) -> pl.DataFrame:
    """A row with no id of its own gets the prefix and its position."""
    cells = [[row.get("id", f"{prefix}{at}"), *map(row.get, columns)] for at, row in enumerate(rows)]
    return pl.DataFrame(cells, dict.fromkeys(["id", *columns], pl.String), orient="row")


def _sample(everyone: list[Row], sides: Mapping[str, list[int]], random: Random, noise: Noise) -> Sample:
    """A person's first row is right, and each later one is retold."""
    tables, person, seen = [], {}, set()
    for prefix, numbers in sides.items():
        rows = []
        for at, number in enumerate(random.sample(numbers, len(numbers))):
            rows.append(retell(everyone[number], random, noise) if number in seen else everyone[number])
            person[f"{prefix}{at}"] = number
            seen.add(number)
        tables.append(table(rows, prefix))
    return Sample(tuple(tables), person)


def two_tables(everyone: list[Row], shared: int, seed: int, noise: Noise = USUAL, repeats: int = 0) -> Sample:
    """`shared` people are in both tables and the rest in one. `repeats` of the shared are twice on the left."""
    random = Random(seed)
    order = random.sample(range(len(everyone)), len(everyone))
    both, rest = order[:shared], order[shared:]
    return _sample(everyone, {"a": both + rest[::2] + both[:repeats], "b": both + rest[1::2]}, random, noise)


def one_table(everyone: list[Row], seed: int, noise: Noise = USUAL) -> Sample:
    """A third of the people have two to four rows."""
    random = Random(seed)
    numbers = [number for number in range(len(everyone)) for _ in range(random.choice([1] * 8 + [2, 2, 3, 4]))]
    return _sample(everyone, {"r": numbers}, random, noise)
