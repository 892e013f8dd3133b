"""Sister companies and namesakes are other legal entities, and an identifier finds a company under any name."""

import tomllib
from random import Random

import polars as pl
import pytest
from companies import coined, companies, listing, names, rewrite
from outcomes import clustered, f1, matches, probable
from population import COLUMNS, Sample, one_table, people, table
from stdnum.fi import ytunnus

import sameas

DETAILS = ("name", "city", "country", "business_id")


def valid_ids(start):
    return (f"{number // 10}-{number % 10}" for number in range(start, 10**8) if ytunnus.is_valid(str(number)))


@pytest.fixture(scope="module")
def register():
    numbers = valid_ids(20_000_000)
    return [
        {"name": f"{one['name'].rsplit(' ', 1)[0].replace(' Holding', ' Works')} Oy", "city": one["city"]}
        | {"country": "Finland", "business_id": next(numbers), "next": next(numbers)}
        for one in companies(1500, seed=1)
    ]


def link_with(register, more, columns=DETAILS):
    """300 customers are in the register, and half have their id. Returns the pairs of the `more` that follow them."""
    random = Random(1)
    customers = [
        rewrite(one, random) | ({"business_id": None} if at % 2 else {}) for at, one in enumerate(register[:300])
    ]
    result = sameas.link(listing(customers + more, "c", columns), listing(register, "r", DETAILS[: len(columns)]))
    known = {frozenset((f"c{at}", f"r{at}")) for at in range(300)}
    assert len(probable(result) & known) > 280
    return {pair for pair in probable(result) if int(min(pair)[1:]) >= 300}


def test_the_same_name_with_another_business_id_is_another_company(register):
    assert not link_with(register, [one | {"business_id": one["next"]} for one in register[300:330]])


def test_sisters_with_ids_show_what_those_without_are(register):
    sisters = [
        one | {"name": one["name"].replace(" Oy", " Finance Oy"), "business_id": one["next"] if at % 2 else None}
        for at, one in enumerate(register[300:360])
    ]
    assert not link_with(register, sisters)


@pytest.mark.parametrize("columns", [DETAILS, DETAILS[:3], DETAILS[:2]])
def test_another_legal_form_in_another_country_is_another_company(register, columns):
    abroad = {"city": "Hamburg", "country": "Germany", "business_id": None}
    assert not link_with(
        register, [one | abroad | {"name": one["name"][:-2] + "GmbH"} for one in register[300:330]], columns
    )


def test_a_vat_number_finds_a_renamed_company(register):
    random = Random(2)
    renamed = [
        one | {"name": f"{coined(random)} Oy", "business_id": None, "vat": "FI" + one["business_id"].replace("-", "")}
        for one in register[300:320]
    ]
    assert link_with(register, renamed, (*DETAILS, "vat")) == {
        frozenset((f"c{at}", f"r{at}")) for at in range(300, 320)
    }


@pytest.mark.parametrize(
    ("other", "level"),
    [("XXX-XX-4812", "one holds the other"), ("SSN: 537-29-4812", "exact"), ("537-29-4813", "one character")],
)
def test_how_numbers_are_compared(other, level):
    rows = pl.DataFrame(
        {"id": ["a", "b"], "name": ["Ada Lind"] * 2, "dob": ["1970-02-03", None], "ssn": ["537-29-4812", other]}
    )
    result = sameas.dedupe(rows, settings=sameas.Settings(columns={"ssn": "identifier"}))
    assert level in str(result.explain("a", "b")).split("ssn")[1]


def test_a_valid_neighbouring_number_is_no_typo():
    numbers = valid_ids(20_000_000)
    rows = names(["Vela Marine Oy"] * 2, "r").with_columns(business_id=pl.Series([next(numbers), next(numbers)]))
    explained = sameas.dedupe(rows, settings=sameas.Settings(columns={"business_id": "identifier"})).explain("r0", "r1")
    assert "different" in str(explained).split("business_id")[1].splitlines()[0]


@pytest.fixture(scope="module")
def mixed():
    persons, random = one_table(people(1200, seed=1), seed=2), Random(3)
    firms = [
        (at, rewrite(one, random) if copy else one)
        for at, one in enumerate(companies(600, seed=4))
        for copy in range(1 + (at % 3 == 0))
    ]
    rows = pl.concat(
        [
            persons.tables[0].select(
                "id", pl.concat_str(COLUMNS[:2], separator=" ").alias("name"), "dob", "street", "town"
            ),
            table(
                [one | {"street": one["address"], "town": one["city"]} for _, one in firms],
                "f",
                ["name", "dob", "street", "town"],
            ),
        ]
    )
    return Sample((rows,), dict(persons.person) | {f"f{row}": -1 - at for row, (at, _) in enumerate(firms)})


def test_people_and_companies_in_one_column_are_each_compared_as_what_they_are(mixed):
    result = sameas.dedupe(*mixed.tables)
    assert f1(clustered(result), mixed.true_pairs()) > 0.97
    person, firm = (min(sorted(pair) for pair in matches(result) if min(pair)[0] == kind) for kind in "rf")
    assert "given name" in str(result.explain(*person))
    assert "same words" in str(result.explain(*firm))


def test_a_mixed_column_is_read_alike_from_its_settings_and_its_model(mixed, tmp_path):
    first, printed = sameas.dedupe(*mixed.tables), sameas.inspect(*mixed.tables)
    assert tomllib.loads(printed)["columns"]["name"]["role"] == "party_name"
    (tmp_path / "settings.toml").write_text(printed, encoding="utf-8")
    first.save(tmp_path / "out")
    assert sameas.dedupe(*mixed.tables, settings=tmp_path / "settings.toml").links.equals(first.links)
    assert sameas.dedupe(*mixed.tables, model=tmp_path / "out").links.equals(first.links)


def test_equal_names_of_common_words_always_meet(monkeypatch):
    monkeypatch.setattr("sameas.blocking.similar_names.steps_for", lambda records: 1e5)  # as if the tables were large
    random = Random(1)
    words = [coined(random, 2) for _ in range(60)]
    every = list({frozenset(own := random.sample(words, 3)): " ".join(own) + " Ltd" for _ in range(6000)}.values())
    result = sameas.link(names(every[:3000], "a"), names(every[:1500] + every[3000:4500], "b"))
    assert {(f"a{at}", f"b{at}") for at in range(1500)} <= set(result.links[:, :2].rows())


def test_a_masked_number_contradicts_no_exclusive_identifier(register):
    masked = [one | {"business_id": "XXXX" + one["business_id"][4:]} for one in register[300:360]]
    assert len(link_with(register, masked)) == 60


def test_one_vendor_may_have_several_accounts():
    random = Random(1)
    vendors = [one | {"account": str(random.randrange(10**9, 10**10))} for one in companies(400, seed=1)]
    again = [
        one | ({"account": str(random.randrange(10**9, 10**10))} if at % 2 else {}) for at, one in enumerate(vendors)
    ]
    result = sameas.dedupe(listing(vendors + again[:200], "v", ("name", "address", "account")))
    assert len(clustered(result)) > 190


def test_numbered_funds_at_one_address_are_not_one_fund():
    home = {"address": "1 Harbour Street", "phone": "020 7946 0018"}
    others = [one | {"phone": f"020 7{at:03} 1188"} for at, one in enumerate(companies(400, seed=1))]
    funds = [home | {"name": f"Hollis Realty Fund XX{end} LP"} for end in ("I", "II", "III", "IV", "V", "VI", "VII")]
    result = sameas.dedupe(listing(funds + others + others[:100], "f", ("name", "address", "phone")))
    assert not [pair for pair in probable(result) if int(min(pair)[1:]) < len(funds)]
