"""Invented tables of things and of people in groups, each with a fault that headers do not show. All are seeded."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from random import Random

import polars as pl
from companies import coined
from population import Row, Sample, mistype, people, table

REGIONS = {
    "ND": "Lowmarch", "KV": "Highfell", "TR": "Saltings", "BO": "Eastwold", "WY": "Greyshore", "PL": "Thornvale",
    "QS": "Redmoor", "UM": "Fenlands", "HA": "Oxcombe", "JE": "Westerly", "CI": "Ironhills", "ZA": "Summerisle",
}  # fmt: skip
_MAKES = ("Voltra", "Nimbex", "Korrin", "Aldeco", "Pyrion", "Quasar")
_GOODS = ("cordless drill", "steam iron", "desk lamp", "hand blender", "air heater", "label printer")
_TRAITS = ("black", "white", "compact", "quiet", "steel", "with case", "two speeds", "for travel", "long cable")

type Retell = Callable[[Row, Random], Row]


def slip(text: str, random: Random, chance: float = 0.25) -> str:
    return mistype(text, random) if random.random() < chance else text


def two_lists(things: Sequence[Row], retell: Retell, seed: int, shared: float = 0.6) -> Sample:
    """A share of the things is in both tables, and is retold in the second. The rest are in one each."""
    random = Random(seed)
    order = random.sample(range(len(things)), len(things))
    both, rest = order[: int(shared * len(order))], order[int(shared * len(order)) :]
    left, right = (random.sample(both + rest[side::2], len(both + rest[side::2])) for side in (0, 1))
    person = {f"{side}{at}": number for side, own in (("a", left), ("b", right)) for at, number in enumerate(own)}
    rows = [things[number] for number in left], [retell(things[number], random) for number in right]
    return Sample(tuple(table(own, side, list(own[0])) for side, own in zip("ab", rows, strict=True)), person)


def one_list(things: Sequence[Row], retell: Retell, seed: int, sizes: Sequence[int] = (1, 1, 1, 2, 2, 3, 4)) -> Sample:
    """Each thing has one of the `sizes` of rows, all retold."""
    random = Random(seed)
    numbers = [number for number in range(len(things)) for _ in range(random.choice(sizes))]
    random.shuffle(numbers)
    rows = [retell(things[number], random) for number in numbers]
    return Sample((table(rows, "r", list(rows[0])),), {f"r{at}": number for at, number in enumerate(numbers)})


def without_headers(sample: Sample) -> Sample:
    """Headers that say nothing and differ between the tables, with the second table's columns reversed."""
    tables = []
    for side, rows in enumerate(sample.tables):
        columns = rows.columns[1:][:: -1 if side else 1]
        tables.append(
            rows.select(
                "id", *(pl.col(old).alias(f"{'pq'[side]}{'abcdefghij'[at]}x") for at, old in enumerate(columns))
            )
        )
    return Sample(tuple(tables), sample.person)


def mills(count: int, seed: int) -> list[Row]:
    """Few owners have them all, and one in three shares its name with another somewhere else."""
    random, rows = Random(seed), []
    owners = [f"{coined(random)} Energy Ltd" for _ in range(count // 25)]
    for _ in range(count):
        rows.append(
            {
                "name": random.choice(rows)["name"] if rows and random.random() < 1 / 3 else f"{coined(random)} Mill",
                "owner": random.choice(owners),
                "region": random.choice(list(REGIONS)),
                "output": f"{random.lognormvariate(3, 1.5):.2f}",
                "lat": f"{random.uniform(40, 60):.5f}",
                "lon": f"{random.uniform(-5, 25):.5f}",
            }
        )
    return rows


def survey(mill: Row, random: Random) -> Row:
    """The same mill, measured again."""
    return mill | {
        "name": slip(mill["name"], random),
        "output": f"{float(mill['output']) * random.gauss(1, 0.01):.2f}",
        "lat": f"{float(mill['lat']) + random.gauss(0, 0.003):.4f}",
        "lon": f"{float(mill['lon']) + random.gauss(0, 0.003):.4f}",
    }


def clubs(count: int, seed: int) -> list[Row]:
    """Two in three are run from one of a few offices, whose treasurer, address and phone they then all have."""
    random = Random(seed)
    keepers = [
        {"treasurer": f"{one['first_name']} {one['last_name']}"}
        | {key: one[key] for key in ("street", "postcode", "town", "phone")}
        for one in people(count, seed, sizes=(1,))
    ]
    return [
        {"club_name": f"{coined(random)} {random.choice(['Rowing', 'Chess', 'Choral', 'Garden'])} Society"}
        | (random.choice(keepers[: count // 40]) if random.random() < 2 / 3 else keepers[at])
        for at in range(count)
    ]


def refile(club: Row, random: Random) -> Row:
    return club | {"club_name": slip(club["club_name"], random), "street": slip(club["street"], random, 0.1)}


def passengers(count: int, seed: int) -> list[Row]:
    """About thirty of them sailed on each day, from one port on one ship. Nothing else is known of them."""
    random = Random(seed)
    voyages = [
        {
            "date": str(date(1900, 1, 1) + timedelta(random.randrange(7000))),
            "postcode": str(random.randrange(10_000, 99_999)),
            "ship": coined(random, 2),
        }
        for _ in range(count // 30)
    ]
    return [
        {"first_name": one["first_name"], "last_name": coined(random)} | random.choice(voyages)
        for one in people(count, seed)
    ]


def relist(passenger: Row, random: Random) -> Row:
    return passenger | {"last_name": slip(passenger["last_name"], random, 0.15)}


def products(count: int, seed: int) -> list[Row]:
    """Ranges of one make and kind, in which only the model code tells one product from the next."""
    random, rows = Random(seed), []
    while len(rows) < count:
        make, good, letters = random.choice(_MAKES), random.choice(_GOODS), coined(random, 1)[:2].upper()
        for _ in range(random.randint(1, 6)):
            code = f"{letters}-{random.randrange(100, 9999)}{random.choice('ABCXZ')}"
            rows.append({"title": f"{make} {good} {code}", "price": f"${random.lognormvariate(4, 1):,.2f}"})
    return rows[:count]


def advertise(product: Row, random: Random) -> Row:
    *words, code = product["title"].split()
    words = [*words, *random.sample(_TRAITS, 2)]
    words.insert(random.randrange(len(words)), code.replace("-", "") if random.random() < 0.5 else code)
    price = float(product["price"][1:].replace(",", "")) * random.uniform(0.9, 1.1)
    return {"title": " ".join(words), "price": f"{price:.2f}"}


def sites(count: int, seed: int) -> list[Row]:
    """Agencies run up to five each. Those have the agency's phone and most of its name, and addresses of their own."""
    random, rows = Random(seed), []
    for home in people(count, seed, sizes=(1,)):
        if not rows or random.random() < 0.35:
            agency, phone = f"{coined(random)} {coined(random, 2)} Nursery", home["phone"]
        own = f"{agency} {coined(random, 2)}"
        rows.append({"site_name": own, "short": agency, "address": home["street"], "phone": phone})
    return rows


def register(site: Row, random: Random) -> Row:
    """Lists often give the agency's name for the site's, or leave something out."""
    row = {"site_name": slip(site["short" if random.random() < 0.4 else "site_name"], random)}
    return row | {column: site[column] if random.random() < 0.9 else None for column in ("address", "phone")}


def mill_lists(seed: int) -> Sample:
    """One table with up to four rows for a mill. Some lack the region, and then fit any namesake of the same owner."""

    def enter(mill: Row, random: Random) -> Row:
        name, region = slip(mill["name"], random), mill["region"] if random.random() < 0.7 else None
        return {"name": name, "owner": mill["owner"], "region": region}

    return one_list(mills(900, seed), enter, seed + 1, sizes=(1, 2, 3, 4))
