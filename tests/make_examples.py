"""Write the files in examples/."""

from datetime import date, timedelta
from pathlib import Path
from random import Random

import polars as pl
from population import Noise, Row, people, retell

ACCENTED = {"Zoe": "Zoë", "Sofia": "Sofía", "Lucia": "Lucía", "Oscar": "Óscar", "Irene": "Irène"}


def customer(person: Row, random: Random) -> Row:
    row = retell(person, random, Noise(typo=0.05, nickname=0.25, wrong_date=0.03, move=0.08, missing=0.05))
    if random.random() < 0.03:
        row["first_name"], row["last_name"] = row["last_name"], row["first_name"]
    elif random.random() < 0.04:
        row["first_name"] = row["first_name"][0] + "."
    if random.random() < 0.08:
        row |= {column: row[column].lower() for column in ("first_name", "last_name")}
    phone = row["phone"] or "n/a"
    row["phone"] = random.choice([phone, phone, phone.replace(" ", ""), phone.replace(" ", "-")])
    return row | {"created_at": str(date(2019, 1, 1) + timedelta(random.randrange(2000)))}


def resident(person: Row, random: Random) -> Row:
    given = ACCENTED.get(person["first_name"], person["first_name"])
    if random.random() < 0.25:
        given += " " + random.choice(["Jane", "Louise", "May"] if person["sex"] == "F" else ["Alan", "Lee", "Paul"])
    born = date.fromisoformat(person["dob"])
    return {
        "name": f"{person['last_name'].upper()}, {given}",
        "born": born.strftime("%Y" if random.random() < 0.05 else "%d/%m/%Y"),
        "gender": {"F": "female", "M": "male"}[person["sex"]],
        "address": f"{person['street']}, {person['postcode']} {person['town']}",
    }


def borrower(person: Row, random: Random) -> Row:
    row = retell(person, random, Noise(typo=0.05, nickname=0.1, wrong_date=0.02, move=0.1, missing=0))
    born = ".".join(reversed(row["dob"].split("-")))
    name = f"{row['first_name']} {row['last_name']}"
    return {"borrower": name, "birthday": born, "addr": row["street"], "zip": row["postcode"], "city": row["town"]}


def write_loans(everyone: list[Row], folder: Path) -> None:
    """A third source, the same source a night later, and two people who apply for a loan."""
    random, newcomers = Random(2), people(3, seed=2, sizes=(1,))
    loans = [{"id": at} | borrower(one, random) for at, one in enumerate(random.sample(everyone, 150), 1)]
    pl.DataFrame(loans).write_csv(folder / "loans.csv")
    later = [loans[0] | {"addr": "4 Quay Street"}, *loans[2:]]
    later += [{"id": at} | borrower(one, random) for at, one in enumerate((everyone[7], newcomers[0]), 151)]
    (folder / "next_night").mkdir(exist_ok=True)
    pl.DataFrame(later).write_csv(folder / "next_night" / "loans.csv")
    pl.DataFrame([borrower(one, random) for one in (everyone[3], newcomers[1])]).write_csv(folder / "applicants.csv")


def main() -> None:
    random, everyone, folder = Random(1), people(520, seed=1), Path(__file__).parent.parent / "examples"
    order = random.sample(range(len(everyone)), len(everyone))
    answers = []
    for name, prefix, numbers, write in (
        ("customers", "c", order[:340] + order[60:120] + order[60:70], customer),
        ("register", "r", order[90:], resident),
    ):
        random.shuffle(numbers)
        ids = [f"{prefix}{at + 1}" for at in range(len(numbers))]
        rows = [{"id": id_} | write(everyone[number], random) for id_, number in zip(ids, numbers, strict=True)]
        pl.DataFrame(rows).write_csv(folder / f"{name}.csv")
        side = "right" if answers else "left"
        answers += [{"id": id_, "entity": number + 1, "table": side} for id_, number in zip(ids, numbers, strict=True)]
    pl.DataFrame(answers).write_csv(folder / "people.csv")
    write_loans(everyone, folder)


if __name__ == "__main__":
    main()
