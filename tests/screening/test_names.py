"""Which names alert, and the name search against a slow and obvious twin."""

from itertools import product
from random import Random
from string import ascii_lowercase

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from population import people
from rapidfuzz.distance import OSA

import sameas
from sameas.names.normalising import plain_lines, split_words
from sameas.parse.folding import fold
from sameas.screening.identifiers import identifier_codes
from sameas.screening.names.coefficients import as_weights, fitted_coefficients
from sameas.screening.names.rarity import uncounted
from sameas.screening.names.search import ListedNames


def indexed(names, kinds):
    return ListedNames(names, kinds, uncounted(), as_weights(fitted_coefficients()))


def rows(found):
    return found[["name", "listed", "weight", "flags"]].tolist()


def alerts_on(name, *listed, **details):
    screener = sameas.Screener(pl.DataFrame({"id": [f"L{n}" for n in range(len(listed))], "name": listed}))
    return screener.screen(name, **details)


SAME = [
    ("NORVIK MARINE SRVCS GRP", "Norvik Marine Services Group"),
    ("Marine Norvik Services", "Norvik Marine Services Group"),
    ("VELA DOO", "Vela d.o.o."),
    ("Vela Ltd", "Limited Liability Company Vela"),
    ("K-L-P Ltd", "KLP Limited"),
    ("70315 Ltd", "70315 Limited"),
    ("Zentrx Holding", "Zentrix Holdings (ZH)"),
    ("NORVIKMARINE", "Norvik Marine"),
    ("Abdulrahman Al-Tarifani", "TARIFANI, 'Abd al-Rahman"),
    ("Dr. Jose Quarendon Jr", "QUARENDON, José"),
    ("Bill Quarendon", "William Quarendon"),
    ("Oleg Lanin", "LANIN, Oleg Petrovich"),
    ("Yuri Yevgenievich Shchukin", "Юрий Евгеньевич Щукин"),
    ("Alexei Joukoff", "Алексей Жуков"),
    ("Oleksandr Hryhorenko", "Олександр Григоренко"),
    ("Evangelos Bakoyannis", "Ευάγγελος Μπακογιάννης"),
    ("Georgios Papadopoulos", "ΠΑΠΑΔΟΠΟΥΛΟΣ Γεώργιος"),
    ("Mohammed Hussein Al-Zahrani", "محمد حسين الزهراني"),
    ("Abdulrahman Youssef", "عبد الرحمن يوسف"),
    ("Noureddine Belkacem", "نور الدين بلقاسم"),
    ("Muammar Qadhafi", "معمر القذافي"),
    ("Aiman Al Dhawahiri", "أيمن الظواهري"),
    ("Salahuddin Osman", "صلاح الدين عثمان"),
    ("Hezbollah", "HIZBALLAH"),
    ("Wm. Thackwray", "William Thackwray"),
    ("BELMORA INDL TECH HLDG", "Belmora Industrial Technologies Holding Company"),
    ("Vela Marine", "State Unitary Enterprise Vela Marine"),
    ("Mohammed Tarifani", "Muhammad Tarifani"),
    ("Al-Nour Company", "Al Noor Co"),
    ("Lyu Xiulian", "吕秀莲"),
    ("Ilya V0rnakov", "Ilya Vornakov"),
    ("Javad Rezaei", "جواد رضایی"),
    ("Wang Xiaoming", "王小明"),
    ("Xiao-Ming Wang", "王 小明"),
    ("Chang Hsiao-kuang", "张小光"),
    ("Kim Jong Su", "김정수"),
    ("Park Geun-ho", "박근호"),
    ("Lee Myung Chul", "이명철"),
    ("Ri Yong-ho", "리영호"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_a_name_meets_its_other_forms_either_way_round(one, other):
    assert [alert.listed_name for alert in alerts_on(one, other, "Harbour Tools Ltd")] == [other]
    assert [alert.listed_name for alert in alerts_on(other, one, "Harbour Tools Ltd")] == [one]


@pytest.mark.parametrize(
    ("customer", "listed"),
    [
        ("Nora Whitfield", "NORA LLC"),
        ("Nora Whitfield", "Nora Halabi"),
        ("Ivan Moss", "Ivan Ivanovich Ivanov"),
        ("Ivan Ivan", "Ivan Moss"),
        ("70315 Ltd", "70316 Ltd"),
        ("Harbour Tools Ltd", "Limited"),
        ("Haji Omar", "Sheikh Omar"),
        ("Gavin Oak", "جانان آغا"),
        ("Hassan Karim", "حسين قاسم"),
        ("김영호", "김동호"),
    ],
)
def test_a_shared_word_or_a_likeness_of_sound_is_no_alert(customer, listed):
    assert alerts_on(customer, listed) == []
    assert alerts_on(listed, customer) == []


PARTIES = {
    "person": ("VORNAKOV, Ilya Petrovich", "individual"),
    "ship": ("SILVER TERN", "vessel"),
    "company": ("Quellmar Trading Ltd", "entity"),
    "body": ("Norvik Polar Research Institute", "entity"),
}
DISGUISED = {
    "person": [
        "Ilya Vornakov",
        "ILYAVORNAKOV",
        "VornakovIlyaPetrovich",
        "1lya V0rn4kov",
        "Ilya VОRN@KОV",
        "Ilya and Helen Vornakov",
        "Mr Peter Novak & Ilya Vornakov",
        "Helen Brandt, Ilya Vornakov",
        "Ilya Vornakov 50318",
        "Executors of Ilya Vornakov (closed)",
        "/BNF/ILYA VORNAKOV/INV 88",
        "RF20417ILYA VORNAKOV",
        "piano lessons spring ilya vornakov thanks again",
        "GIFTTOILYAVORNAKOVTHANKS",
    ],
    "ship": ["MV SILVER TERN", "M/T Silver Tern", "m.v. silvertern", "Freight for MV Silver Tern invoice 7781"],
    "company": [
        "Payment to Quellmar Trading order 5521",
        "spare parts quellmar trading second batch",
        "QUELLMARTRADING",
    ],
    "body": ["NPRI"],
}


@pytest.fixture(scope="module")
def screener():
    return sameas.Screener(
        pl.DataFrame([(key, *own) for key, own in PARTIES.items()], ["id", "name", "type"], orient="row")
    )


@pytest.mark.parametrize(("party", "cell"), [(party, cell) for party, cells in DISGUISED.items() for cell in cells])
def test_a_disguised_name_alerts(screener, party, cell):
    assert [alert.list_id for alert in screener.screen(cell)] == [party]


@pytest.mark.parametrize(
    "cell",
    [
        "Ilya Novak and Helen Brandt",
        "Payment to Ilya for invoice 5521",
        "MV Silver Star",
        "Tern",
        "Harbour Trading Ltd",
    ],
)
def test_a_part_of_a_name_in_a_text_does_not(screener, cell):
    assert screener.screen(cell) == []


def test_an_organisation_of_one_word_alerts_in_a_payment_and_a_ship_does_not():
    listed = pl.DataFrame({"id": ["body", "ship"], "name": ["Orvas", "Elsie"], "type": ["entity", "vessel"]})
    screener = sameas.Screener(listed, alert_probability=0.99)
    assert [alert.list_id for alert in screener.screen("Donation to Orvas")] == ["body"]
    assert screener.screen("Donation to Elsie") == []


def test_one_of_sixty_aliases_ranks_first_once_and_is_named():
    draw = Random(1)
    surnames = ["".join(draw.choices(ascii_lowercase, k=8)).title() for _ in range(360)]
    aliases = [f"Maria {surname}" for surname in surnames[:60]]
    listed = pl.DataFrame(
        {"id": ["many"] * 60 + [f"L{n}" for n in range(300)], "name": [f"Maria {s}" for s in surnames]}
    )
    result = sameas.screen(pl.DataFrame({"id": ["c"], "name": [aliases[41].upper()]}), listed)
    assert result.alerts.select("customer_id", "list_id", "listed_name").rows() == [("c", "many", aliases[41])]


def test_an_omitted_part_costs_less_than_a_conflicting_one():
    listed = pl.DataFrame({"id": ["omits", "conflicts"], "name": ["Oleg Lanin", "Oleg Denisovich Lanin"]})
    alerts = sameas.Screener([listed[:1], listed[1:]], alert_probability=1e-6).screen("Oleg Petrovich Lanin")
    assert [alert.list_id for alert in alerts] == ["omits", "conflicts"]
    assert alerts[0].weight > alerts[1].weight + 4


def test_an_identifier_is_one_word_however_it_is_punctuated():
    spellings = ["24681350", "2468135-0", "2468 135 0", "24681350.0", "24681350,0", "0-024681350"]
    assert identifier_codes(np.array(spellings, object))[1] == ["24681350"]


def test_details_may_come_from_an_iterator():
    screener = sameas.Screener(pl.DataFrame({"id": ["L"], "name": ["Ilya Vornakov"], "dob": ["1961-02-23"]}))
    (alert,) = screener.screen("Ilya Vornakov", birth_date=iter(["1961-02-23"]))
    assert "birth date: exact" in alert.reasons


def test_every_single_typo_in_a_long_name_is_found():
    """Against an edit distance that is not ours, and with so few others listed that chance finds nothing."""
    draw, name = Random(2), "kravetsky mordaunt"
    edits = [name[:at] + new + name[at + cut :] for at, cut, new in product(range(len(name)), (0, 1), ("", "p", "o"))]
    edits += [name[:at] + name[at + 1] + name[at] + name[at + 2 :] for at in range(len(name) - 1)]
    strangers = [" ".join("".join(draw.choices(ascii_lowercase, k=8)) for _ in "ab") for _ in range(300)]
    customers = edits + strangers
    found = indexed([name], np.array([1], np.uint8)).find(customers)
    assert set(found["name"]) == {at for at, text in enumerate(customers) if OSA.distance(text, name) <= 1}


def test_a_pair_weighs_the_same_whatever_else_is_listed_or_screened():
    names = [f"{one['first_name']} {one['last_name']}" for one in people(400, seed=5)]
    ours, theirs, kinds = names[:200], names[200:], np.ones(200, np.uint8)
    together = {tuple(pair) for pair in rows(indexed(theirs, kinds).find(ours))}
    alone = {
        (name, at, weight, flags)
        for at, one in enumerate(theirs)
        for name, _, weight, flags in rows(indexed([one], kinds[:1]).find(ours))
    }
    assert len(together) > 20
    assert together == alone


@pytest.mark.parametrize("slots", [3, 1 << 12])
def test_remembering_the_names_with_no_hit_changes_no_pair(monkeypatch, slots):
    names = [f"{one['first_name']} {one['last_name']}" for one in people(400, seed=5)]
    listed, ours = indexed(names[200:], np.ones(200, np.uint8)), names[:200] + names[:100]
    expected = rows(listed.find(ours))
    monkeypatch.setattr("sameas.screening.names.search.MANY", 1)
    monkeypatch.setattr("sameas.screening.names.search._REMEMBERED", slots)
    assert rows(listed.find(ours)) == rows(listed.find(ours)) == expected
    assert len(listed.find(["Xq Zzv"])) == len(listed.find(["Xq Zzv"])) == 0


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=40) | st.text("ab -,()'\n\x01\x1eяع王김", max_size=90), min_size=1, max_size=5))
def test_any_name_with_a_word_in_it_is_the_same_as_itself(texts):
    found = indexed(texts, np.full(len(texts), 3, np.uint8)).find(texts)
    itself = {name for name, listed, _, flags in rows(found) if name == listed and flags == 1}
    assert itself == set(np.flatnonzero(split_words(texts).texts.sizes()))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters(max_codepoint=0x17F, exclude_categories=["Cs"]), max_size=20), max_size=4))
def test_latin_text_has_the_words_that_linking_gives_it(texts):
    assert plain_lines(texts) == fold(pl.Series(texts, dtype=pl.String)).to_list()
