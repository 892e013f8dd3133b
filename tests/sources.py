"""Invented people dealt out to three sources with different layouts, whose ids collide."""

from random import Random

import polars as pl
from population import people, retell, table

NAMES = ("cards", "crm", "loans")


def customers(count: int, seed: int, *, repeats: float = 0.15) -> pl.DataFrame:
    """A row for each record, with its `source`, `id` and `entity`. Only cards and loans hold duplicates."""
    random, rows, facts = Random(seed), [], []
    for entity, person in enumerate(people(count, seed)):
        for source, share in zip(NAMES, (0.5, 0.8, 0.4), strict=True):
            for _ in range((random.random() < share) * (1 + (source != "crm" and random.random() < repeats))):
                rows.append(retell(person, random))
                facts.append((source, entity))
    frame = table(rows).drop("id").hstack(pl.DataFrame(facts, ["source", "entity"], orient="row"))
    return frame.with_columns(id=(pl.int_range(pl.len()).over("source") + 1).cast(pl.String))


def lay_out(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each source as its own system would export it."""

    def born(form: str) -> pl.Expr:
        return pl.col("dob").str.to_date("%Y-%m-%d", strict=False).dt.strftime(form)

    def joined(*columns: str | pl.Expr, by: str) -> pl.Expr:
        return pl.concat_str(columns, separator=by, ignore_nulls=True).replace("", None)

    cards, crm, loans = (rows.filter(source=source) for source in NAMES)
    return {
        "cards": cards.select(
            "id",
            "email",
            cardholder=joined("last_name", "first_name", by=", "),
            birth_date=born("%m/%d/%Y"),
            billing_address=joined("street", joined("postcode", "town", by=" "), by=", "),
        ),
        "crm": crm.drop("source", "entity").select("id", pl.exclude("id")),
        "loans": loans.select(
            "id",
            "phone",
            borrower=joined("first_name", "last_name", by=" "),
            born=born("%d.%m.%Y"),
            address="street",
            zip="postcode",
            city="town",
        ),
    }


def groups(entities: pl.DataFrame, by: str = "entity_id") -> dict[frozenset[str], str]:
    """Each set of records, as `source:id`, with what it is called."""
    members = entities.group_by(by).agg(pl.col("source") + ":" + pl.col("id"))
    return {frozenset(records): name for name, records in members.rows()}
