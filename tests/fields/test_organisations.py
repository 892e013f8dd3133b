"""The ways in which one organisation is written twice, and in which two look like one."""

from random import Random

import polars as pl
import pytest
from companies import coined, companies, names, registers

import sameas

SAME = [
    ("Norvik Marine Services Group", "NORVIK MARINE SRVCS GRP"),
    ("Norvik Marine Services Group", "Marine Norvik Services"),
    ("Vela d.o.o.", "VELA DOO"),
    ("70315 Limited", "70315 Ltd"),
    ("KLP Limited", "K-L-P Ltd"),
    ("Oy Kuusiranta Ab", "Kuusiranta Oy"),
    ("AB Ekhagens Snickeri", "Ekhagens Snickeri Aktiebolag"),
    ("T:mi Aino Vuorikoski", "Aino Vuorikoski Tmi"),
    ("Asunto-osakeyhtiö Pihlajatie 4", "As Oy Pihlajatie 4"),
    ("Wexcombe Cold Storage Ltd", "Cold Storage, Wexcombe"),
    ("Blue Heron Softworks Inc", "BlueHeron Soft Works"),
    ("Quillfeather International Manufacturing", "Quillfeather Intl Mfg"),
    ("Upland Weavers Credit Union", "Upland Weavers Credit Union (UWCU)"),
    ("Oxcombe Building Society", "Oxcombe BS"),
    ("Rautio & Pojat Oy", "Rautio ja Pojat Oy"),
    ("Crake and Whimbrel Ltd", "Crake & Whimbrel"),
    ("Ashgrove Fund II LLC", "Ashgrove Fund 2 LLC"),
    ("Thessaly Holding Ltd", "Thessaly Holdings"),
    ("Thessaly Finance Ltd", "THESSALY FINANCE LIMITED"),
    ("Müllerhöfe Bräu GmbH", "Muellerhoefe Braeu GmbH"),
    ("ООО Волгатранс", "Volgatrans OOO"),
    ("Ζέφυρος Ναυτιλιακή", "Zefyros Naftiliaki"),
    ("青岚贸易有限公司", "青岚贸易有限公司"),
    ("O'Dwyer's Chandlery Ltd", "ODWYERS CHANDLERY"),
    ("Yarrowgate Property 007 Ltd", "Yarrowgate Property 7 Ltd"),
    ("Studio 54 Kestrel Ltd", "Studio54 Kestrel"),
]
DIFFERENT = [
    ("70316 Ltd", "70315 Ltd"),
    ("Harbour Tools Ltd", "70315 Ltd"),
    ("Harbour Tools Ltd", "K-L-P Ltd"),
    ("Thessaly Finance Ltd", "Thessaly Holdings"),
    ("Ashgrove Fund II LLC", "Ashgrove Fund III LLC"),
    ("Asunto-osakeyhtiö Pihlajatie 4", "As Oy Pihlajatie 6"),
    ("Eastmoor Wind Farm 12 Ltd", "Eastmoor Wind Farm 21 Ltd"),
    ("Cobbold Quay Residential Property Investment 2018 Ltd", "Cobbold Quay Residential Property Investment 2019 Ltd"),
    ("Alpha Kestrel A Ltd", "Alpha Kestrel B Ltd"),
    ("赤松航运有限公司", "青岚贸易有限公司"),
]


def chances(result: sameas.Result, left: pl.DataFrame, right: pl.DataFrame) -> dict[tuple[str, str], float]:
    """The probability of each listed pair, by its names."""
    name = dict(pl.concat([left, right]).select("id", "name").rows())
    return {
        (name[a], name[b]): chance for a, b, chance in result.links.select("left_id", "right_id", "probability").rows()
    }


def among_others(listed, asked) -> dict[tuple[str, str], float]:
    crowd = registers(600, shared=150, strangers=100, seed=1)
    left = pl.concat([crowd.left, names(dict.fromkeys(listed), "listed")])
    right = pl.concat([crowd.right, names(dict.fromkeys(asked), "asked")])
    return chances(sameas.link(left, right), left, right)


@pytest.fixture(scope="module")
def cases():
    return among_others(*zip(*SAME, *DIFFERENT, strict=True))


@pytest.mark.parametrize("pair", SAME, ids=" = ".join)
def test_two_spellings_of_one_organisation_are_listed(cases, pair):
    assert cases.get(pair, 0) >= 0.5


@pytest.mark.parametrize("pair", DIFFERENT, ids=" / ".join)
def test_two_organisations_that_look_alike_are_not_listed(cases, pair):
    assert cases.get(pair, 0) < 0.5


def test_a_sibling_of_two_listed_companies_matches_neither():
    siblings = ["Thessaly Holding Ltd", "Thessaly Shipping Ltd"]
    found = among_others(siblings, ["Thessaly Finance Ltd"])
    assert max(found.get((sibling, "Thessaly Finance Ltd"), 0) for sibling in siblings) < 0.5


def test_a_handful_of_names_link_by_more_than_their_legal_form():
    left = names(["Harbour Tools Ltd", "70315 Limited", "70316 Ltd", "KLP Limited"], "a")
    right = names(["70315 Ltd", "K-L-P Ltd"], "b")
    assert set(chances(sameas.link(left, right), left, right)) == {
        ("70315 Limited", "70315 Ltd"),
        ("KLP Limited", "K-L-P Ltd"),
    }


def test_a_handful_of_abbreviated_and_reordered_names_are_listed():
    left, right = names([listed for listed, _ in SAME[1:3]], "a"), names([asked for _, asked in SAME[:3]], "b")
    found = chances(sameas.link(left, right), left, right)
    assert all(found.get(pair, 0) >= 0.5 for pair in SAME[:3])


def test_a_rare_word_counts_for_more_than_a_common_one():
    random = Random(2)
    listed = ["Zentrix", "Centric Systems", *(f"{coined(random)} Systems" for _ in range(200))]
    left, right = names(listed, "a"), names(["Zentrix Systems"], "b")
    found = chances(sameas.link(left, right), left, right)
    assert max(found, key=found.get) == ("Zentrix", "Zentrix Systems")


@pytest.mark.parametrize("crowded", [False, True])
def test_one_shared_word_is_no_link_and_is_used_once(crowded):
    listed, asked = ["NORA LLC", "Nora Halabi", "Ivan Ivanovich Ivanov"], ["Nora Whitfield", "Ivan Moss"]
    left, right = names(listed, "a"), names(asked, "b")
    found = among_others(listed, asked) if crowded else chances(sameas.link(left, right), left, right)
    assert not [pair for pair, chance in found.items() if pair[1] in asked and chance >= 0.5]


@pytest.mark.parametrize("cell", [list, "; ".join, "|".join], ids=["list", "semicolons", "bars"])
def test_an_entry_with_sixty_aliases_is_found_once_by_the_one_that_fits(cell):
    random = Random(3)
    aliases = [f"{coined(random, 2)} {coined(random)}" for _ in range(59)] + ["Omar Tazrouti"]
    entries = [aliases, *([f"Omar {coined(random)}"] for _ in range(300))]
    listed = pl.DataFrame({"id": [f"e{number}" for number in range(301)], "name": list(map(cell, entries))})
    links = sameas.link(names(["Omar Tazrouti"], "q"), listed).links
    assert links["right_id"].to_list() == ["e0"]
    assert links["probability"][0] >= 0.9


def test_any_name_in_a_list_of_aliases_links():
    everyone = [company["name"] for company in companies(600, seed=4)]
    entries = ["; ".join(everyone[first : first + 3]) for first in range(0, 600, 3)]
    result = sameas.link(names(entries, "a"), names(everyone[1:150:3], "b"))
    assert set(result.links.select("left_id", "right_id").rows()) == {(f"a{n}", f"b{n}") for n in range(50)}


def test_people_and_organisations_in_one_column_both_link():
    random = Random(5)
    persons = [(random.choice(["Anna", "Peter", "Maria", "John"]), coined(random)) for _ in range(300)]
    listed, asked = [" ".join(name) for name in persons], [f"{last}, {first}" for first, last in persons[:60]]
    found = among_others([*listed, "Odile Vasquenne"], [*asked, "Dr. Odile Vasquenne"])
    assert all(found.get(pair, 0) >= 0.9 for pair in zip(listed, asked, strict=False))
    assert found["Odile Vasquenne", "Dr. Odile Vasquenne"] >= 0.5
    assert len(found) >= 60 + 140


def test_five_names_repeated_twenty_thousand_times_are_five_clusters():
    five, count = [company["name"] for company in companies(5, seed=6)], 100_000
    cities = ["Turku" if row % 10 else f"Town {row % 70}" for row in range(count)]
    rows = pl.DataFrame({"name": five * (count // 5), "city": cities})
    for table in (rows.select("name"), rows):
        result = sameas.dedupe(table)
        assert result.clusters["cluster_id"].n_unique() == 5
        assert result.links.height < 3 * count
