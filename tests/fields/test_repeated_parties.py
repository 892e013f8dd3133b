"""Tables with many rows for one party, most of whose columns are about the row; and headers that say too little."""

import tomllib
from datetime import date, timedelta
from random import Random

import pytest
from companies import coined, companies, listing, names
from outcomes import clustered, f1, probable
from population import people, table
from things import one_list, slip, two_lists, without_headers

import sameas

COUNTRIES = ("Finland", "Sweden", "Germany", "Estonia", "Ireland", "Spain", "Poland", "Japan")


def columns(*tables):
    inferred = tomllib.loads(sameas.inspect(*tables))
    return [inferred[side]["columns"] for side in ("left", "right")] if len(tables) > 1 else inferred["columns"]


def distinct_people(count, seed):
    random = Random(seed)
    return [row | {"last_name": coined(random)} for row in people(count, seed, sizes=(1,), look_alikes=0)]


def test_a_company_is_one_whatever_its_rows_say_of_other_things():
    def listed(company, random):
        market = random.randrange(len(COUNTRIES))
        symbol = coined(random, 2).upper() if market % 2 else company["name"][:5].upper()
        return {"name": company["name"], "country": COUNTRIES[market], "currency": f"C{market}X", "symbol": symbol}

    random = Random(1)
    everyone = [listed(company, random) for company in companies(600, seed=1)]
    sample = one_list(everyone, listed, seed=2, sizes=(1, 1, 2, 4, 8))
    assert f1(clustered(sameas.dedupe(*sample.tables)), sample.true_pairs()) > 0.95


def test_the_products_of_one_company_stay_apart():
    random, makers = Random(3), [row["name"] for row in companies(150, seed=3)]
    made = [{"company": random.choice(makers), "article": f"{coined(random)} {coined(random)}"} for _ in range(900)]
    rows = one_list(made, lambda row, random: row | {"article": slip(row["article"], random)}, seed=4)
    assert f1(clustered(sameas.dedupe(*rows.tables)), rows.true_pairs()) > 0.85


def test_a_date_on_which_most_matches_differ_tells_nothing_against_them():
    def filed(person, random):
        day = date(1990, 1, 1) + timedelta(random.randrange(9000))
        return {key: person[key] for key in ("first_name", "last_name", "town")} | {"filed": day.isoformat()}

    random = Random(5)
    sample = one_list([filed(person, random) for person in distinct_people(700, 5)], filed, seed=6)
    levels = sameas.dedupe(*sample.tables).model.levels().filter(comparison="filed", level="different")
    assert levels["m"].item() > 0.8


def test_a_person_with_many_email_addresses_is_no_stand_in():
    random, everyone = Random(7), distinct_people(500, 7)
    rows = [
        {"name": f"{person['first_name']} {person['last_name']}", "email": f"{coined(random)}@{coined(random)}.example"}
        for number, person in enumerate(everyone)
        for _ in range(30 if number == 0 else 1 + number % 2)
    ]
    assert "placeholders" not in columns(listing(rows, "r", ("name", "email")))["name"]


@pytest.mark.parametrize(
    "headers", [("raw_inventor_name_first", "raw_inventor_name_last"), ("payee name ww", "payee name zz")]
)
def test_the_parts_of_a_name_are_found_under_qualified_headers(headers):
    rows = table(people(600, seed=8), columns=("first_name", "last_name", "town"))
    read = columns(rows.rename(dict(zip(("first_name", "last_name"), headers, strict=True))))
    assert [read[header]["role"] for header in headers] == ["given_name", "family_name"]


def test_several_years_without_headers_are_several_fields():
    random = Random(9)
    lives = [
        {key: row[key] for key in ("first_name", "last_name")}
        | {"born": str(born := random.randint(1820, 1940)), "died": str(born + random.randint(20, 80))}
        for row in distinct_people(900, 9)
    ]
    left, right = without_headers(two_lists(lives, lambda row, _: row, seed=10)).tables
    fields = [
        [one["field"] for one in own.values() if one != "ignore" and one["role"] == "year"]
        for own in columns(left, right)
    ]
    assert len(set(fields[0])) == 2
    assert set(fields[0]) == set(fields[1])


def two_names(second, seed):
    random, rows = Random(seed), companies(900, seed)
    return [{"name": row["name"], "other": second(random, rows), "city": row["city"]} for row in rows]


def test_translations_that_the_tables_swap_are_one_field():
    def retell(row, random):
        return row | {"name": row["other"], "other": row["name"]} if random.random() < 0.2 else row

    rows = two_names(lambda random, _: f"{coined(random)} {coined(random)} Company", 11)
    sample = without_headers(two_lists(rows, retell, seed=12))
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.97


def test_the_names_of_parents_are_no_aliases():
    rows = two_names(lambda random, rows: random.choice(rows)["name"], 13)
    sample = without_headers(two_lists(rows, lambda row, _: row, seed=14))
    for own in columns(*sample.tables):
        assert len({one["field"] for one in own.values()}) == 3
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.97


def test_two_leis_are_two_companies_under_any_header():
    random, everyone = Random(15), companies(700, seed=15)

    def lei():
        return "5299" + "".join(random.choices("0123456789GHJKLMNPQRSTUVWXYZ", k=16))

    register = [row | {"code": lei()} for row in everyone]
    asking = register[:60] + [row | {"code": lei()} for row in register[60:90]]
    left, right = (listing(rows, prefix, ("name", "city", "code")) for rows, prefix in ((register, "a"), (asking, "b")))
    assert probable(sameas.link(left, right)) == {frozenset((f"a{number}", f"b{number}")) for number in range(60)}


def test_institutions_with_their_departments_are_compared_as_descriptions():
    random = Random(16)
    places = [(coined(random), coined(random, 2)) for _ in range(60)]
    texts = [
        f"Institute of {coined(random)}, {name} University, {town}, Finland"
        for name, town in random.choices(places, k=400)
    ]
    assert columns(names(texts, "r"))["name"]["role"] == "description"
