"""One table of pairs of names, judged by a link, a deduplication and a screening."""

import polars as pl
import pytest
from companies import companies, names
from outcomes import plus
from population import people

import sameas

SAME_PEOPLE = [
    ("Wm. Thackwray", "William Thackwray"),
    ("Robt Quennell", "Robert Quennell"),
    ("عبدالرحمن الحسيني", "Abdulrahman Al Husseini"),
    ("مصطفى قاسم الخطيب", "Mustafa Qasim al-Khatib"),
    ("김정은", "Kim Jong Un"),
    ("习近平", "Xi Jinping"),
    ("張國榮", "张国荣"),
    ("Евгений Пригожин", "Yevgeniy Prigozhin"),
]
OTHER_PEOPLE = [("郭伟霞", "郭威霞"), ("Ottoline Vasquenne", "Barnabas Vasquenne")]
SAME_COMPANIES = [
    ("Marlow Growth Fund XIV LP", "Marlow Growth Fund 14 LP"),
    ("Second Kelvar Trust", "2nd Kelvar Trust"),
    ("Brimsley Designated Activity Company", "Brimsley DAC"),
    ("Ostrova Sabiedrība ar ierobežotu atbildību", "SIA Ostrova"),
    ("BELMORA INDL TECH HLDG", "Belmora Industrial Technologies Holding Company"),
]
OTHER_COMPANIES = [
    ("Hollis Realty Fund XXIV LP", "Hollis Realty Fund XXVI LP"),
    ("Tavrin Credit Fund Two LP", "Tavrin Credit Fund Three LP"),
    ("Third Mozley Trust", "Fourth Mozley Trust"),
    ("Aldergate Designated Activity Company", "Moyvane Designated Activity Company"),
]
EVERYONE = list(dict.fromkeys(f"{one['first_name']} {one['last_name']}" for one in people(2500, seed=1)))
KINDS = {
    "people": (EVERYONE, SAME_PEOPLE, OTHER_PEOPLE),
    "companies": ([one["name"] for one in companies(1500, seed=1)], SAME_COMPANIES, OTHER_COMPANIES),
}


def tables(kind):
    """A third of the other names are in both."""
    others, same, different = KINDS[kind]
    third = len(others) // 3
    sides = zip((others[: 2 * third], others[third:]), zip(*same, *different, strict=True), "ab", strict=True)
    return [plus(names(own, side), [{"name": name} for name in more], f"x{side}") for own, more, side in sides]


def judged(kind, pairs):
    """The pairs of names that are among these pairs of ids."""
    found = set(pairs.rows())
    return [pair for at, pair in enumerate([*KINDS[kind][1], *KINDS[kind][2]]) if (f"xa{at}", f"xb{at}") in found]


@pytest.mark.parametrize("kind", KINDS)
def test_a_link_by_name(kind):
    links = sameas.link(*tables(kind)).links
    assert judged(kind, links.filter(pl.col("probability") >= 0.5)["left_id", "right_id"]) == KINDS[kind][1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_deduplication_by_name(kind):
    links = sameas.dedupe(pl.concat(tables(kind))).links
    assert judged(kind, links.filter(pl.col("probability") >= 0.5)["left_id", "right_id"]) == KINDS[kind][1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_screening(kind):
    alerted = judged(kind, sameas.screen(*tables(kind)).alerts["customer_id", "list_id"])
    assert alerted == KINDS[kind][1]
