"""Identifiers, weak aliases, and the probabilities of a customer's alerts."""

import json

import pandas as pd
import polars as pl
import pytest
from watchlists import Party, write_ofac

import sameas

STRANGER = "Helen Brandt"
NUMBERED = pl.DataFrame(
    [
        ("ship", "SILVER TERN", "vessel", "IMO 9412713"),
        ("owner", "Quellmar Shipping", "entity", "2041999"),
        ("bank", "Belmora Bank", "entity", "QUELMTMT"),
        ("firm", "Norvik Tools", "entity", "OGRN: 1247700291200; 4781476-6"),
        ("passport", "VORNAKOV, Ilya", "individual", "AB 123457 Chad"),
        ("short", "OKONDJA, Marthe", "individual", "52061"),
        ("like an IMO number", "TARIFANI, Samir", "individual", "9074729"),
        ("word", "LANIN, Oleg", "individual", "Passport"),
    ],
    ["id", "name", "type", "id_number"],
    orient="row",
)


@pytest.fixture(scope="module")
def screener():
    return sameas.Screener(NUMBERED, alert_probability=0.99)


@pytest.mark.parametrize(
    ("number", "party"),
    [
        ("9412713", "ship"),
        ("IMO9412713", "ship"),
        ("IMO 2041999", "owner"),
        ("quel mt mt", "bank"),
        ("QUELMTMT001", "bank"),
        ("1247700291200.0", "firm"),
        ("FI47814766", "firm"),
        ("Card 77; Passport AB123457", "passport"),
    ],
)
def test_an_identifier_of_a_known_scheme_alerts_whatever_the_name(screener, number, party):
    (alert,) = screener.screen(STRANGER, identifier=number, sex="f")
    assert (alert.list_id, alert.customer_name) == (party, STRANGER)
    assert alert.listed_name == NUMBERED.filter(id=party)["name"].item()
    assert "name: different" in alert.reasons and "identifier: same" in alert.reasons


def test_a_leading_zero_counts_towards_the_length_of_a_listed_number():
    listed = pl.DataFrame(
        {"id": ["zero", "none", "padded"], "name": "Ilya Vornakov", "id_number": ["073915528", "73915529", "000052061"]}
    )
    screener = sameas.Screener(listed)
    assert [alert.list_id for alert in screener.screen(STRANGER, identifier="073915528")] == ["zero"]
    assert screener.screen(STRANGER, identifier="73915529") == screener.screen(STRANGER, identifier="000052061") == []


def test_a_short_bare_number_needs_support():
    screener = sameas.Screener(NUMBERED)
    for number in ("52061", "9074729", "Passport", "9412714"):
        assert screener.screen(STRANGER, identifier=number) == []
    assert screener.screen("Paula Okondja") == []
    assert [alert.list_id for alert in screener.screen("Paula Okondja", identifier="52061")] == ["short"]


@pytest.mark.parametrize(("header", "number"), [("imo", "9412713"), ("SWIFT code", "QUELMTMTXXX"), ("bic", "QUELMTMT")])
def test_a_column_that_names_a_scheme_is_screened(header, number):
    alerts = sameas.screen(pl.DataFrame({"name": [STRANGER], header: [number]}), NUMBERED).alerts
    assert alerts["customer_name"].to_list() == [STRANGER]


def test_a_weak_alias_alerts_with_the_exact_birth_date_alone(tmp_path):
    screener = sameas.Screener(write_ofac(tmp_path), prior=1e-30)
    (alert,) = screener.screen("Abu Zafir", birth_date="1980-11-03")
    assert (alert.list_id, alert.listed_name, alert.same_name) == ("310", "Abu Zafir", False)
    assert alert.reasons.startswith("weak alias: same") and "birth date: exact" in alert.reasons
    lenient = sameas.Screener(tmp_path, prior=0.01)
    for born in (None, "1980", "1980-11-04"):
        assert lenient.screen("Abu Zafir", birth_date=born) == []


def test_a_customer_is_one_party_of_a_list_but_may_be_on_several(tmp_path):
    twins = pl.DataFrame({"id": ["a", "b", "c"], "name": "Ilya Vornakov", "dob": "1961-02-23"})
    customers = pl.DataFrame({"id": ["x", "x"], "name": ["Ilya Vornakov", "Ilja Vornakov"], "dob": "1961-02-23"})
    result = sameas.screen(customers, [twins, twins[:1]])
    assert result.alerts.sort("list")["probability"].to_list() == pytest.approx([1 / 3] * 3 + [1], abs=1e-3)
    assert result.run["outcome"]["expected_true_alerts"] == 1
    prior, rivals = result.explain("x", "b").steps
    assert prior.probability > 0.99 and rivals.probability == pytest.approx(1 / 3, abs=1e-4)


def test_a_relative_is_outweighed_until_the_likelier_party_is_cleared(tmp_path):
    names = ["VORNAKOV QUARENDON, Ilya Petrovich", "VORNAKOV QUARENDON, Oleg Petrovich"]
    listed = pl.DataFrame({"id": ["self", "brother"], "name": names})
    customers = pl.DataFrame({"id": ["c"], "name": ["Ilya Petrovich Vornakov Quarendon"]})
    assert sameas.screen(customers, listed[1:]).alerts.height == 1
    sameas.screen(customers, listed).save(tmp_path)
    first = sameas.load_result(tmp_path)
    assert first.alerts["list_id"].to_list() == ["self"]
    assert [alert.list_id for alert in sameas.Screener(listed).screen(customers["name"][0])] == ["self"]
    assert "fits the customer far better" in first.explain("c", "brother").notes[-1]
    first.decide("c", "self", "non-match", reason="passport seen")
    second = sameas.screen(customers, listed, since=tmp_path)
    assert second.changes["list_id", "change"].rows() == [("brother", "new")]


def test_probabilities_and_weights_are_read_back_as_fractions(tmp_path):
    sure = pl.DataFrame({"name": ["Ilya Petrovich Vornakov"] * 120 + ["Marthe Okondja"]})
    customers = sure.with_columns(dob=pl.when(pl.col("name") < "J").then(pl.lit("1961-02-23")))
    result = sameas.screen(
        customers,
        write_ofac(
            tmp_path / "ofac",
            [Party("1", "VORNAKOV, Ilya Petrovich", born=("1961-02-23",)), Party("2", "OKONDJA, Marthe")],
        ),
        prior=1e-4,
    )
    assert result.alerts["probability"][:120].to_list() == [1] * 120 and result.alerts["probability"][120] < 1
    result.save(tmp_path / "out")
    for read in (pl.read_csv, pd.read_csv):
        table = read(tmp_path / "out" / "alerts.csv")
        assert list(table["probability"]) == result.alerts["probability"].to_list()
        assert list(table["weight"]) == result.alerts["weight"].to_list()


def test_a_saved_model_keeps_its_own_weights(tmp_path):
    ours, theirs = (pl.DataFrame({"id": [id_], "name": ["Ilya Vornakov"]}) for id_ in "cL")
    first = sameas.screen(ours, theirs)
    first.save(tmp_path)
    model = json.loads((tmp_path / "model.json").read_text())
    model["coefficients"]["person"]["always"] += 5
    (tmp_path / "model.json").write_text(json.dumps(model))
    assert sameas.screen(ours, theirs, model=tmp_path).alerts["weight"][0] == pytest.approx(
        first.alerts["weight"][0] + 5
    )
    del model["coefficients"]["limits"]
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(sameas.InputError, match="damaged"):
        sameas.screen(ours, theirs, model=tmp_path)
