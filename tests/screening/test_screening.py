"""Screening from files to files."""

import csv
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import pytest
from browser import browser, visit  # noqa: F401
from outcomes import command
from population import people
from watchlists import PARTIES, Party, write_ofac, write_un

import sameas
from sameas.jobs import screening

COLUMNS = ["id", "name", "dob", "nationality", "sex", "passport"]
LISTED = [
    ("typo", "Ilya Vornakow", "1961-02-23", "RU", "M", None),
    ("second date", "Ilja Petrovitch Vornakov", "1962-07-01", None, None, None),
    ("namesake", "Marthe Okondja", "1999-05-06", "Finland", "M", None),
    ("company", "Quellmar and Sons", None, "Malta", None, None),
    ("weak", "Abu Zafir", "1980", None, None, None),
    ("renamed", "The Miller's Son", "1961-02-23", "Russia", None, "7104455"),
    ("nameless", None, "1961-02-23", None, None, None),
    ("unknown", "N/A", None, None, "F", None),
]


@pytest.fixture(scope="module")
def customers():
    others = [
        (f"c{n}", f"{one['first_name']} {one['last_name']}", one["dob"], "GB", one["sex"], None)
        for n, one in enumerate(people(600, seed=7))
    ]
    return pl.DataFrame([*LISTED, *others], dict.fromkeys(COLUMNS, pl.String), orient="row")


@pytest.fixture(scope="module")
def ofac(tmp_path_factory):
    return write_ofac(tmp_path_factory.mktemp("ofac"))


@pytest.fixture(scope="module")
def screened(customers, ofac):
    return sameas.screen(customers, ofac)


def pairs(result):
    return dict(result.alerts.select("customer_id", "list_id").rows())


def test_the_listed_customers_alert_once_and_nobody_else_does(screened):
    expected = {"typo": "101", "second date": "101", "namesake": "205", "company": "102", "renamed": "101"}
    assert pairs(screened) == expected
    assert screened.alerts.height == len(expected)


def test_the_same_name_alerts_last_and_marked_when_all_else_contradicts_it(customers, ofac):
    alerts = sameas.screen(customers, ofac, prior=1e-30).alerts
    last = alerts.row(-1, named=True)
    assert (last["customer_id"], last["probability"], last["contradicted"]) == ("namesake", 0, True)
    assert last["programme"] == "OTHER"
    assert "birth date: different" in last["reasons"]
    assert alerts["same_name"].to_list() == (alerts["customer_id"] != "renamed").to_list()


def test_a_weak_alias_supports_an_identifier_and_raises_nothing_alone(screened):
    assert "weak" not in pairs(screened)
    reasons = screened.alerts.filter(customer_id="renamed")["reasons"].item()
    assert "weak alias: same" in reasons and "identifier: same" in reasons


def test_rows_with_no_name_are_listed(screened):
    assert screened.unscreened.select("customer_id", "row").rows() == [("nameless", 7), ("unknown", 8)]
    assert "2 rows could not be screened" in screened.summary()


def test_nobody_listed_gives_no_alert_and_the_usual_columns(customers, ofac, screened, tmp_path):
    for rows in (customers.slice(len(LISTED)), customers.slice(len(LISTED), 1), customers.clear()):
        result = sameas.screen(rows, ofac)
        result.save(tmp_path)
        assert result.alerts.is_empty() and result.alerts.schema == screened.alerts.schema
        assert sameas.load_result(tmp_path).alerts.is_empty()


def test_the_reasons_add_up_to_the_weight_and_give_the_probability(screened):
    for alert in screened.alerts.iter_rows(named=True):
        why = screened.explain(alert["customer_id"], alert["list_id"])
        assert why.weight == pytest.approx(alert["weight"])
        odds = 2 ** alert["weight"] * 1e-7
        assert alert["probability"] == pytest.approx(odds / (1 + odds), abs=1e-6)


def test_several_lists_and_a_table_with_several_rows_a_party(customers, ofac, tmp_path):
    un = write_un(tmp_path / "un.xml", [Party("QDi.7", "OKONDJA, Marthe")])
    table = {"Unique ID": ["X1", "X1"], "Name": ["Zed Orlik", "Ilya Vornakov"], "Born": ["1961-02-23", None]}
    pl.DataFrame(table | {"Regime": ["Own", "Own"]}).write_csv(tmp_path / "own.csv")
    alerts = sameas.screen(customers, [ofac, un, tmp_path / "own.csv", ofac.parent]).alerts
    assert sorted(alerts.filter(customer_id="namesake")["list_id"]) == ["205", "QDi.7"]
    own = alerts.filter(customer_id="typo", list="own.csv").row(0, named=True)
    assert (own["list_id"], own["listed_name"], own["programme"]) == ("X1", "Ilya Vornakov", "Own")
    assert "birth date: exact" in own["reasons"]


def test_people_and_organisations_may_have_columns_of_their_own(ofac):
    rows = [
        ("p", "Marthe", "Smith", "Okondja", None),
        ("o", None, None, None, "Quellmar Trading Oy"),
        ("x", "Bo", "Tran", None, None),
    ]
    customers = pl.DataFrame(rows, ["id", "first_name", "last_name", "maiden_name", "company"], orient="row")
    assert pairs(sameas.screen(customers, ofac)) == {"p": "205", "o": "102"}


def test_a_column_that_never_varies_is_still_screened(ofac):
    customers = pl.DataFrame({"name": ["Marthe Okondja"] * 8, "country": ["Gabon"] * 8})
    assert sameas.screen(customers, ofac).alerts["reasons"].str.contains("country: same").to_list() == [True] * 8


def test_batches_threads_and_the_order_of_rows_change_nothing(customers, ofac, screened, monkeypatch):
    monkeypatch.setattr(screening, "BATCH", 37)
    again = sameas.screen(customers.sample(fraction=1, shuffle=True, seed=1), ofac, threads=3)
    assert again.alerts.equals(screened.alerts)
    assert again.model.counts.equals(screened.model.counts)


def test_a_sample_depends_on_content_and_keeps_a_rarely_filled_column(customers, ofac, monkeypatch):
    monkeypatch.setattr("sameas.screening.customers.SAMPLE", 150)
    monkeypatch.setattr(screening, "BATCH", 100)
    rare = pl.when(pl.col("id") == "c400").then(pl.lit("Quellmar Trading"))
    rows = customers.with_columns(company=rare)
    first, second = (sameas.screen(some, ofac) for some in (rows, rows.reverse()))
    assert first.model.counts.equals(second.model.counts)
    assert pairs(first)["c400"] == "102"


def test_a_screener_gives_the_alerts_of_the_batch_from_any_thread(customers, ofac, screened):
    screener = sameas.Screener(ofac, model=screened.model)

    def one(row):
        id_, name, born, country, sex, passport = row
        alerts = screener.screen(name, birth_date=born, country=country, sex=sex, identifier=passport)
        return [(id_, *alert) for alert in alerts]

    with ThreadPoolExecutor(8) as pool:
        found = [
            alert
            for alerts in pool.map(one, customers.filter(~pl.col("id").is_in(["nameless", "unknown"])).rows() * 3)
            for alert in alerts
        ]
    assert sorted(found) == sorted(screened.alerts.drop("status").rows() * 3)


def test_a_screener_reads_any_date_and_refuses_what_it_cannot_screen(ofac):
    screener = sameas.Screener(ofac)
    dates = [date(1961, 2, 23), "1961-02-23", "23 Feb 1961", "23.2.1961", "19610223", ["1900-01-01", "23/02/1961"]]
    assert len({tuple(screener.screen("Ilya Vornakov", birth_date=born)) for born in dates}) == 1
    for name, details, cause in [
        ("  ", {}, "nothing to screen"),
        ("unknown", {}, "nothing to screen"),
        ("Bo Tran", {"birth_date": "03/04/1975"}, "date_order"),
        ("Bo Tran", {"birth_date": "soon"}, "not understood"),
        (b"Bo Tran", {}, "cannot be screened"),
    ]:
        with pytest.raises(sameas.InputError, match=cause):
            screener.screen(name, **details)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lists": []}, "no list"),
        ({"lists": pl.DataFrame(schema={"id": pl.String, "name": pl.String})}, "no parties"),
        ({"lists": pl.DataFrame({"id": ["1", "2"], "name": ["Ada Quill", None]})}, "have no name"),
        ({"customers": pl.DataFrame({"id": ["1"], "dob": ["1975-03-12"]})}, "no column of names"),
        ({"customers": pl.DataFrame({"name": ["Ada Quill"], "dob": ["03/04/1975"]})}, "date_order"),
        ({"prior": 0}, "prior"),
        ({"settings": sameas.Settings(cardinality="one-to-one")}, "does not apply"),
    ],
)
def test_what_would_make_a_clean_screening_meaningless_is_refused(customers, ofac, change, cause):
    with pytest.raises(sameas.InputError, match=cause):
        sameas.screen(**{"customers": customers, "lists": ofac} | change)


def test_models_of_screening_and_of_linking_are_not_mixed_up(customers, ofac, screened, deduplicated):
    with pytest.raises(sameas.InputError, match="not made by screen"):
        sameas.screen(customers, ofac, model=deduplicated.model)
    with pytest.raises(sameas.InputError, match="made by screen"):
        sameas.dedupe(customers, model=screened.model)


def test_the_command_writes_private_files_in_which_text_stays_text(tmp_path, visit):  # noqa: F811
    write_ofac(tmp_path / "ofac", [*PARTIES, Party("400", "=Quorn+Vask", programme="=1+1")])
    (tmp_path / "customers.csv").write_text("id,name\n-007,=QUORN+VASK\nb,Bo Tran\n")
    done = command("screen", "customers.csv", "--list", "ofac", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    out = tmp_path / "out"
    header, alert = csv.reader((out / "alerts.csv").read_text().splitlines())
    assert header[:4] == ["customer_id", "list_id", "probability", "weight"]
    assert alert[:2] == ["-007", "400"] and "'=1+1" in alert and "quorn" not in str(alert).lower()
    _, named = csv.reader((out / "alerts_with_names.csv").read_text(encoding="utf-8-sig").splitlines())
    assert named[-2:] == ["'=QUORN+VASK", "'=Quorn+Vask"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()} == {0o600}
    assert json.loads((out / "run.json").read_text())["inputs"][1]["parties"] == 5

    seen = visit((out / "report.html").as_uri())
    seen.page.wait_for_selector(".plot .bars path")
    assert not seen.blocked and not seen.errors
    assert "quorn" not in seen.page.inner_text("body").lower()

    assert "no alert" in command("explain", "out", "b", "400", cwd=tmp_path).stdout
    (tmp_path / "ofac" / "sdn.csv").write_bytes((tmp_path / "ofac" / "sdn.csv").read_bytes()[:300])
    cut = command("screen", "customers.csv", "--list", "ofac", "--out", "out", cwd=tmp_path)
    assert cut.returncode == 2 and "sdn.csv" in cut.stderr
    assert sameas.load_result(out).alerts.height == 1


def test_the_selftest_measures_what_screen_would_find(customers, tmp_path):
    listed = [
        Party(str(n), f"{one['last_name'].upper()}, {one['first_name']} Orlo", born=(one["dob"],))
        for n, one in enumerate(people(60, seed=9))
    ]
    un = write_un(tmp_path / "un.xml", [*listed, *PARTIES])
    test = sameas.selftest(customers, un, seed=3)
    assert test.cases.equals(sameas.selftest(customers, un, seed=3).cases)
    assert not test.cases.equals(sameas.selftest(customers, un, seed=4).cases)

    real = sameas.screen(customers, un)
    cases = test.cases.with_row_index("id").cast({"id": pl.String})
    rows = cases.select("id", "name", dob="birth_date", passport="identifier", nationality=None, sex=None)
    alerts = sameas.screen(rows, un, model=real.model).alerts.select("list_id", id="customer_id", found=True)
    found = (
        cases.join(alerts, ["id", "list_id"], "left")
        .group_by("given", "alteration")
        .agg(pl.col("found").fill_null(False).mean())
    )
    both = test.recall.filter(cut_off=0.01).join(found, ["given", "alteration"])
    assert both.height > 25 and both["recall"].to_list() == pytest.approx(both["found"].to_list())
    assert both["recall"].min() < 1 == both.filter(alteration="none")["recall"].min()
    assert test.alert_rates.filter(cut_off=0.01)["alerts"].item() == real.alerts.height
    test.save(tmp_path / "out")
    assert pl.read_csv(tmp_path / "out" / "recall.csv").height == test.recall.height
    for alteration in ("legal form changed", "in a payment's text", "no spaces", "a weak alias", "another name"):
        assert alteration in test.summary()


VORNAKOV = pl.DataFrame({"id": ["L"], "name": ["Ilya Vornakov"]})


@pytest.mark.parametrize(
    "cell",
    [
        *(f"Sasha Belov{between}Ilya Vornakov{between}Oleg Lanin" for between in (";", "\n", ", ", " / ", " a.k.a. ")),
        "John Smith (Ilya Vornakov)",
        "Estate of the late Ilya Vornakov 1234567, in administration",
    ],
)
def test_a_name_among_others_in_one_cell_alerts(cell, customers):
    many = pl.concat([customers.slice(len(LISTED)).select("id", "name"), pl.DataFrame({"id": ["x"], "name": [cell]})])
    assert pairs(sameas.screen(many, VORNAKOV)) == {"x": "L"}
    assert [alert.list_id for alert in sameas.Screener(VORNAKOV).screen(cell)] == ["L"]
    if "(" not in cell and "Estate" not in cell:
        assert pairs(sameas.screen(VORNAKOV, many)) == {"L": "x"}


@pytest.mark.parametrize(
    "row",
    [
        {"NAME_1": "Ilya", "NAME_2": "Vornakov"},
        {"name": "Ilya", "name2": "Vornakov"},
        {"name_line_1": "Dr Ilya", "name_line_2": "Vornakov Jr"},
        {"first_name": "Ilya", "last_name": "Smith", "former_name": "Vornakov"},
        {"first_name": ["Igor", "Ilya", "Oleg"], "last_name": ["Petrov", "Vornakov", "Lanin"]},
    ],
)
def test_a_name_that_is_spread_over_columns_alerts(row):
    assert pairs(sameas.screen(pl.DataFrame([row]), VORNAKOV)) == {"1": "L"}


def test_the_name_of_a_branch_is_not_the_customers():
    assert not pairs(sameas.screen(pl.DataFrame({"name": ["Bo Tran"], "branch_name": ["Ilya Vornakov"]}), VORNAKOV))


def test_a_file_of_names_with_no_header_is_refused(tmp_path):
    (tmp_path / "names.csv").write_text("Ilya Vornakov\nBo Tran\nAda Quill\n")
    for inputs in ((tmp_path / "names.csv", VORNAKOV), (VORNAKOV, tmp_path / "names.csv")):
        with pytest.raises(sameas.InputError, match="no header"):
            sameas.screen(*inputs)


def test_an_ordinary_list_may_state_kinds_and_weak_rows():
    rows = [
        ("1", "Ilya Vornakov", "Individual", "good"),
        ("1", "Abu Zafir", "Individual", "weak"),
        ("2", "Ada Quill", "Vessel", None),
    ]
    listed = pl.DataFrame(rows, ["id", "name", "type", "alias_quality"], orient="row")
    customers = pl.DataFrame({"name": ["Ilya Vornakov", "Abu Zafir", "Ada Quill"], "sex": ["M", "M", "F"]})
    alerts = sameas.screen(customers, listed).alerts
    assert alerts.select("customer_id", "contradicted").rows() == [("1", False), ("3", True)]


def test_two_family_names_together_are_the_same_name():
    customers = pl.DataFrame({"first_name": ["Juan"], "last_name_1": ["Garcia"], "last_name_2": ["Lopez"]})
    listed = pl.DataFrame({"id": ["L"], "name": ["GARCIA LOPEZ, Juan"]})
    assert sameas.screen(customers, listed, prior=1e-30).alerts["same_name"].to_list() == [True]
