"""Stated models: their weights by hand, known parameters recovered, and the rest of the engine behind them."""

import json
from dataclasses import replace
from math import log2

import numpy as np
import polars as pl
import pytest
from outcomes import clustered, f1, link_of, matches
from population import people, two_tables

import sameas
from sameas import Compare, Condition, Explicit, InputError, Settings

NAMES = ["exact", Condition(by="jaro_winkler", at_least=0.88)]
PEOPLE = Explicit(
    comparisons={
        "first_name": Compare(levels=NAMES, frequency=True),
        "last_name": Compare(levels=NAMES, frequency=True),
        "dob": Compare(levels=["exact", Condition(by="days_apart", at_most=31)]),
        "postcode": Compare(),
    },
    blocking=[["dob"], ["last_name", "postcode"], ["first_name", "last_name"]],
    training=[["dob"], ["first_name", "postcode"]],  # over all pairs, EM would take housemates for matches
    prior_rules=[["first_name", "last_name", "dob"]],
    prior_recall=0.65,
    sample_pairs=100_000,
)
M = {"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.85}
VALUES, ROWS, SHARED = 40, 3000, 2000
CODES = dict.fromkeys(M, "category")


@pytest.fixture(scope="module")
def simulated():
    """Four independent fields that matches agree on with the chances M, and others 1 time in VALUES."""
    random = np.random.default_rng(0)
    left, right = ({name: random.integers(VALUES, size=ROWS) for name in M} for _ in range(2))
    for name, m in M.items():
        shift = random.integers(1, VALUES, SHARED) * (random.random(SHARED) > m)
        right[name][:SHARED] = (left[name][:SHARED] + shift) % VALUES
    return [pl.DataFrame(side).select(("k" + pl.all().cast(pl.String)).name.keep()) for side in (left, right)]


def learn(tables, comparisons=None, labels=None, **options):
    explicit = Explicit(comparisons={name: Compare() for name in M} | (comparisons or {}), pairwise=True, **options)
    return sameas.link(*tables, settings=Settings(columns=CODES, explicit=explicit), labels=labels).model.learned()


EVERY_KEY = [[name] for name in M]


@pytest.mark.parametrize(
    "options", [{}, {"training": EVERY_KEY}, {"training": EVERY_KEY, "u_from": "training"}], ids=str
)
def test_known_parameters_are_recovered(simulated, options):
    learned = learn(simulated, blocking=EVERY_KEY, **options)
    assert {name: term.m[0] for name, term in learned.terms.items()} == pytest.approx(M, abs=0.05)
    assert [term.u[0] for term in learned.terms.values()] == pytest.approx([1 / VALUES] * 4, rel=0.05)
    assert learned.share * ROWS**2 == pytest.approx(SHARED, rel=0.12)


def test_the_loss_from_blocking_is_estimated(simulated):
    explicit = Explicit(comparisons={name: Compare(m=m) for name, m in M.items()}, blocking=[["a", "b"], ["c", "d"]])
    outcome = sameas.link(*simulated, settings=Settings(columns=CODES, explicit=explicit)).run["outcome"]
    lost = SHARED * (1 - M["a"] * M["b"]) * (1 - M["c"] * M["d"])
    assert outcome["expected_matches_never_compared"] == pytest.approx(lost, rel=0.25)


def test_training_warns_of_drift_and_can_be_held_to_the_prior(simulated):
    comparisons = {name: Compare() for name in M}
    free = Explicit(comparisons=comparisons, blocking=[["a", "b"]], training=[["a"]], prior=100 / ROWS**2)
    drifting, held = (
        sameas.link(*simulated, settings=Settings(columns=CODES, explicit=explicit))
        for explicit in (free, replace(free, hold_prior=True, iterations=2))
    )
    assert "the prior allows 100 in all" in " ".join(drifting.run["warnings"])
    fit = held.model.learned().fits[0]
    assert (fit["shares"]["match"] * fit["pairs"], fit["iterations"]) == (pytest.approx(100), 2)


def test_a_training_rule_teaches_nothing_about_its_own_key(simulated):
    first, rest = learn(simulated, blocking=EVERY_KEY, training=[["a"]]).fits
    assert list(first["levels"]["match"]) == ["b", "c", "d"]
    assert rest["levels"]["match"]["a"][0] == pytest.approx(M["a"], abs=0.05)


def test_fixed_values_stay_and_the_prior_follows_from_rules(simulated):
    fixed = {"a": Compare(m=0.6, u=[0.1, 0.9])}
    learned = learn(simulated, fixed, blocking=[["a", "b"]], prior_rules=[list(M)], prior_recall=0.5)
    assert (learned.terms["a"].m, learned.terms["a"].u) == (pytest.approx([0.6, 0.4]), pytest.approx([0.1, 0.9]))
    assert learned.share == pytest.approx(simulated[0].join(simulated[1], list(M)).height / 0.5 / ROWS**2)


def test_labels_teach_m_even_outside_the_blocks(simulated):
    labels = pl.DataFrame({"left_id": range(1, SHARED + 1), "right_id": range(1, SHARED + 1), "label": "match"})
    blocking = [["a", "b"]]
    assert learn(simulated, blocking=blocking).terms["a"].m[0] > 0.99
    assert learn(simulated, labels=labels, blocking=blocking).terms["a"].m[0] == pytest.approx(M["a"], abs=0.04)


def _by_hand(surname, **options):
    left = pl.DataFrame({"surname": ["Smith", "Quill", "Smyth", None], "sex": ["F", "F", "M", "F"]})
    right = pl.DataFrame({"surname": ["Smith", "Quill", "Smith", "Smith"], "sex": ["F", "F", "M", None]})
    comparisons = {"surname": surname, "sex": Compare(m=0.9, u=0.5)}
    explicit = Explicit(comparisons=comparisons, prior=0.2, pairwise=True)
    settings = Settings(columns={"surname": "family_name", "sex": "sex"}, explicit=explicit, review_probability=1e-6)
    return sameas.link(left, right, settings=settings, **options)


def test_pairwise_probabilities_are_those_of_the_textbook():
    result = _by_hand(Compare(levels=["exact", "soundex"], m=[0.8, 0.15, 0.05], u=[0.01, 0.03, 0.96]))
    ratios = {("1", "1"): 80 * 1.8, ("3", "1"): 5 * 0.2, ("1", "4"): 80, ("4", "4"): 1, ("2", "1"): 1.8 * 5 / 96}
    for pair, ratio in ratios.items():
        assert link_of(result, *pair)["weight"] == pytest.approx(log2(ratio), abs=0.006)
        assert link_of(result, *pair)["probability"] == pytest.approx(ratio / (ratio + 4), abs=1e-5)


def test_a_rare_value_weighs_more_only_with_frequency_weights():
    gaps = []
    for frequency in (False, True):
        result = _by_hand(Compare(m=0.8, frequency=frequency))
        gaps.append(link_of(result, "2", "2")["weight"] - link_of(result, "1", "1")["weight"])
    assert gaps == pytest.approx([0, log2(3)], abs=0.011)


@pytest.mark.parametrize(
    "text", ["value,count\nSMITH,6\nsmith,4\nJones,989\nTran,1\n", "value,share\nSmith,0.01\nTran,0.001\n"]
)
def test_an_outside_table_gives_the_frequencies_and_is_saved(text, tmp_path):
    (table := tmp_path / "surnames.csv").write_text(text)
    surname = Compare(m=0.8, frequency_table=str(table))
    result = _by_hand(surname)
    assert link_of(result, "1", "4")["weight"] == pytest.approx(log2(0.8 / 0.01), abs=0.006)
    assert link_of(result, "2", "2")["weight"] == pytest.approx(log2(0.8 / 0.001 * 1.8), abs=0.006)
    result.save(tmp_path / "out")
    table.unlink()
    assert _by_hand(surname, model=tmp_path / "out").links.equals(result.links)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,count\nSmith,1\n", "must have the columns"),
        ("value,count\nSmith,many\n", "must be a number"),
        ("value,share\nSmith,60\n", "add up to 60"),
        ("value,count\nJones,1\n", "no value in"),
    ],
)
def test_a_faulty_frequency_table_is_refused(text, message, tmp_path):
    (tmp_path / "surnames.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        _by_hand(Compare(frequency_table=str(tmp_path / "surnames.csv")))


@pytest.fixture(scope="module")
def stated(two):
    return sameas.link(*two.tables, settings=Settings(explicit=PEOPLE))


def test_people_are_linked_with_competition(two, stated):
    assert stated.run["outcome"]["cardinality"] == "one-to-one"
    assert f1(matches(stated), two.true_pairs()) > 0.95
    assert stated.run["inputs"][0]["ignored"]["phone"] == "the model does not use it"


def test_people_are_linked_when_a_table_has_duplicates():
    sample = two_tables(people(600, seed=5), shared=250, seed=6, repeats=100)
    result = sameas.link(*sample.tables, settings=Settings(explicit=PEOPLE), cardinality="many-to-one")
    assert f1(matches(result), sample.true_pairs()) > 0.95


@pytest.mark.parametrize("pairwise", [False, True])
def test_people_are_deduplicated(one, pairwise):
    result = sameas.dedupe(*one.tables, settings=Settings(explicit=replace(PEOPLE, pairwise=pairwise)))
    assert f1(clustered(result), one.true_pairs()) > 0.85


@pytest.mark.parametrize("pairwise", [False, True])
def test_a_labelled_pair_is_decided_as_labelled(two, stated, pairwise):
    (a, b), (_, c) = stated.links.filter(probability=1).select("left_id", "right_id").head(2).rows()
    labels = pl.DataFrame({"left_id": [a, a], "right_id": [b, c], "label": ["non-match", "match"]})
    result = sameas.link(*two.tables, settings=Settings(explicit=replace(PEOPLE, pairwise=pairwise)), labels=labels)
    assert result.links.filter(left_id=a).select("right_id", "decision").rows() == [(c, "match")]


def test_an_error_bound_sets_the_cut_off(two, stated):
    strict = sameas.link(*two.tables, model=stated.model, false_match_rate=1e-5)
    assert matches(strict) < matches(stated)


def test_the_order_of_the_rows_changes_nothing(two, stated):
    again = sameas.link(*(table.reverse() for table in two.tables), settings=Settings(explicit=PEOPLE), threads=1)
    assert again.links.equals(stated.links)
    assert again.model.parameters == stated.model.parameters


def test_a_saved_model_scores_alike_and_refuses_other_settings(two, stated, linked, tmp_path):
    stated.save(tmp_path)
    assert sameas.link(*two.tables, model=tmp_path).links.equals(stated.links)
    assert sameas.load_model(tmp_path).levels().equals(stated.model.levels())
    for model in (tmp_path, linked.model):
        with pytest.raises(InputError, match="not those that the saved model was fitted with"):
            sameas.link(*two.tables, model=model, settings=Settings(explicit=replace(PEOPLE, seed=1)))
    document = json.loads((tmp_path / "model.json").read_text())
    document["learned"]["terms"]["dob"]["m"].pop()
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="does not hold a usable model"):
        sameas.load_model(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"training": [list(M)]}, "leaves no comparison to learn"),
        ({"most_pairs": 1000}, "with no blocking rule there are 9,000,000 pairs"),
        ({"blocking": [["a"]], "prior_rules": [["a"]], "prior_recall": 0.01}, "nearly every pair would match"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused(simulated, options, message):
    with pytest.raises(InputError, match=message):
        learn(simulated, **options)


def test_tables_with_no_pair_in_any_block_give_no_links():
    left, right = pl.DataFrame({"town": ["Ely"], "sex": ["F"]}), pl.DataFrame({"town": ["Rye"], "sex": ["F"]})
    explicit = Explicit(comparisons={"sex": Compare()}, blocking=[["town"]], training=[["town"]])
    result = sameas.link(left, right, settings=Settings(columns={"town": "place", "sex": "sex"}, explicit=explicit))
    assert result.links.is_empty()
    assert "No pair passes the training rule town" in " ".join(result.run["warnings"])
