"""Questions, and what their answers teach."""

import json
from functools import partial

import numpy as np
import polars as pl
import pytest
from companies import companies, listing
from outcomes import ODILE, clustered, f1, link_of, plus, probable
from population import Noise, one_table, people, two_tables
from things import advertise, one_list, products

import sameas
from sameas.api.linkage import run_again
from sameas.resolve.clusters import probability
from sameas.review.desk import Desk
from sameas.review.opening import open_cases
from sameas.teach.lesson import learn
from sameas.teach.traits import Scale
from sameas.teach.trust import safe_strength

ENDS = ["left_id", "right_id"]


def answered(pairs, truth):
    rows = [(a, b, "match" if frozenset((a, b)) in truth else "non-match") for a, b in pairs]
    return pl.DataFrame(rows, [*ENDS, "label"], orient="row")


def teach(job, tables, truth, rounds):
    """The result without labels, the one with them, and the labels."""
    first = last = job(*tables)
    asked = []
    for _ in range(rounds):
        asked += last.questions(10).select(ENDS).rows()
        last = job(*tables, labels=answered(asked, truth))
    assert len(set(asked)) == 10 * rounds
    return first, last, answered(asked, truth)


@pytest.fixture(scope="module")
def forms():
    """Names alone. Here a company with another legal form is another company, which the built-in weights doubt."""
    stems = [row["name"].rpartition(" ")[0] for row in companies(600, seed=5)]
    left = [{"name": f"{stem} Ltd"} for stem in stems]
    right = [{"name": f"{stem} {('LLP', 'Limited')[number % 2]}"} for number, stem in enumerate(stems[:300])]
    truth = {frozenset((f"a{number}", f"b{number}")) for number in range(1, 300, 2)}
    tables = listing(left, "a"), listing(right, "b")
    return tables, truth, *teach(sameas.link, tables, truth, 3)


@pytest.mark.parametrize("mistaken", [0, 0.1])
def test_a_known_bias_is_learned_from_a_review_band(mistaken):
    random = np.random.default_rng(1)
    traits = pl.DataFrame({"kind": random.choice(["fair", "flattered"], 4000), "noise": random.normal(size=4000)})
    stated, scale = random.normal(0, 3, 4000), Scale.of(traits)
    true = probability(stated - 4 * (traits["kind"] == "flattered").to_numpy())
    asked, places = np.flatnonzero(np.abs(stated) < 3)[:200], scale.place(traits)
    answers = (random.random(200) < true[asked]) ^ (random.random(200) < mistaken)
    taught = probability(learn(scale, places[asked], stated[asked], answers, 0.3).corrected(places, stated))
    flattery = (probability(stated) - true)[traits["kind"] == "flattered"].mean()
    biases = traits.with_columns(error=taught - true).group_by("kind").agg(pl.mean("error"))["error"]
    assert biases.abs().max() < flattery / 4


def test_answers_put_like_pairs_right_for_names_alone(forms):
    _, truth, before, after, labels = forms
    assert len(probable(after) ^ truth) < (len(probable(before) ^ truth) - labels.height) / 4


def test_a_few_wrong_answers_do_little_harm(forms):
    tables, truth, _, after, labels = forms
    other = pl.col("label").replace({"match": "non-match", "non-match": "match"})
    spoiled = labels.with_columns(label=pl.when(pl.int_range(pl.len()) % 10 == 0).then(other).otherwise("label"))
    assert f1(probable(sameas.link(*tables, labels=spoiled)), truth) > f1(probable(after), truth) - 0.05


def test_a_saved_model_keeps_the_lesson_and_no_record(forms, tmp_path):
    tables, _, _, after, labels = forms
    after.save(tmp_path)
    unasked = [own.links.join(labels, ENDS, "anti") for own in (sameas.link(*tables, model=tmp_path), after)]
    assert unasked[0].equals(unasked[1])
    lesson = json.dumps(after.model.parameters["lesson"])
    assert not any(f'"{id}"' in lesson for id in labels["left_id"])
    pair = after.links.join(labels, ENDS, "anti").row(0)[:2]
    assert "labels" in sameas.load_result(tmp_path).explain(*pair).steps[-1].name


def test_a_list_of_known_matches_decides_only_its_own_pairs(forms):
    tables, truth, before, *_ = forms
    known = answered(sorted(map(sorted, truth))[:40], truth)
    assert probable(sameas.link(*tables, labels=known)) == probable(before)


@pytest.fixture(scope="module", params=["link", "dedupe"])
def noisy(request):
    """A job that makes mistakes, its F1 with any labels, and its listed pairs in a random order with their answers."""
    noise, columns = Noise(typo=0.3), ["id", "first_name", "last_name", "town"]
    make = partial(two_tables, shared=500) if request.param == "link" else one_table
    sample = make(people(1500, seed=4), seed=4, noise=noise)
    job, truth = partial(getattr(sameas, request.param), *(own[columns] for own in sample.tables)), sample.true_pairs()
    found, first = probable if request.param == "link" else clustered, job()
    links = first.links.sample(fraction=1, shuffle=True, seed=1)
    true = pl.Series([frozenset(pair) in truth for pair in links[ENDS].rows()])
    links = links.select(*ENDS, true=true, taken=pl.col("probability") >= 0.5)
    return lambda labels: f1(found(job(labels=labels)), truth) - f1(found(first), truth), first, truth, links


@pytest.mark.parametrize(
    "kind",
    ["questions", "some wrong", "random", "matches", "mistakes", "mistakes and matches", "mistakes and questions"],
)
def test_no_way_of_choosing_labels_makes_the_result_much_worse(noisy, kind):
    gain, first, truth, links = noisy
    false, asked = links.filter("taken", ~pl.col("true"))[ENDS].rows(), first.questions(30)[ENDS].rows()
    matches = links.filter("taken", "true")[ENDS].rows()
    missed = sorted(map(sorted, truth - probable(first)))
    assert len(false) >= 10
    pairs = {
        "random": links[ENDS].rows()[:100],
        "matches": [*matches[:60], *missed[:20]],
        "mistakes": [*false, *missed[:2]],
        "mistakes and matches": [*false, *matches[:5]],
        "mistakes and questions": list({*false, *asked[:10]}),
    }.get(kind, asked)
    wrong = set(map(frozenset, asked[::10] if kind == "some wrong" else ()))
    assert gain(answered(pairs, truth ^ wrong)) > -0.04  # the limit that the manual states


def test_a_lesson_that_may_be_from_mistakes_risks_little_and_one_from_questions_much():
    chances = np.random.default_rng(1).beta(4, 0.5, 2000)
    bits, counts = np.log2(chances / (1 - chances)), np.ones(2000)

    def loss(leeway):
        kept = bits - 8 * safe_strength(chances, counts, bits, bits - 8, leeway) >= 0
        before, after = (2 * chances[own].sum() / (own.sum() + chances.sum()) for own in (bits >= 0, kept))
        return before - after

    assert 0 < loss(1) < 0.04 and loss(32) > 0.3


def test_answers_teach_a_deduplication():
    sample = one_list(products(300, seed=1), advertise, seed=2)
    truth = sample.true_pairs()
    before, after, labels = teach(sameas.dedupe, [sample.tables[0].select("id", "title")], truth, 2)
    assert f1(clustered(after), truth) >= f1(clustered(before), truth)
    for a, b, label in labels.rows():
        assert (frozenset((a, b)) in clustered(after)) == (label == "match")
    false = after.links.filter(decision="match").select(ENDS).rows()
    assert false and sum(frozenset(pair) not in truth for pair in false) <= 0.05 * len(false)


def test_a_denied_pair_makes_way_for_its_rival(two, linked):
    tables = plus(two.tables[0], [ODILE], "x"), plus(two.tables[1], [ODILE] * 2, "y")
    labels = answered([*linked.questions(20).select(ENDS).rows(), ("x0", "y0")], two.true_pairs())
    result = sameas.link(*tables, cardinality="one-to-one", labels=labels)
    assert "lesson" in result.model.parameters and link_of(result, "x0", "y1")["probability"] > 0.8


def test_questions_have_the_ids_of_the_input_and_need_probabilities(one):
    rows = one.tables[0].head(300).with_columns(id=pl.int_range(pl.len()))
    result = sameas.dedupe(rows)
    assert result.questions(3).select(ENDS).dtypes == [pl.Int64] * 2 and result.questions(0).is_empty()
    assert sameas.dedupe(rows.head(1)).questions(3).is_empty()
    with pytest.raises(sameas.InputError, match="n "):
        result.questions(-1)
    with pytest.raises(sameas.InputError, match="no probabilities"):
        sameas.dedupe(rows, method="tfidf").questions(3)


def test_splitting_the_wrong_clusters_on_the_page_teaches_nothing_against_the_others(tmp_path):
    sample = one_table(people(1500, seed=4), seed=4, noise=Noise(typo=0.3))
    first = sameas.dedupe(sample.tables[0]["id", "first_name", "last_name", "town"])
    first.save(folder := tmp_path / "out")

    def refit(*given):
        run_again(*given).save(folder)
        return open_cases(folder)

    desk, clusters = (
        Desk(open_cases(folder), refit),
        first.clusters.group_by("cluster_id", maintain_order=True).agg("id"),
    )
    for ids in [ids for ids in clusters["id"].to_list() if len({sample.person[one] for one in ids}) > 1][:12]:
        groups = [[one for one in ids if sample.person[one] == own] for own in {sample.person[one] for one in ids}]
        desk.show_records(ids)
        desk.group(groups, "", "ann", 10**6, sure=True)
    desk.refit()
    after, truth = sameas.load_result(folder), sample.true_pairs()
    assert after.run["outcome"]["matches"] > 0.8 * first.run["outcome"]["matches"]
    assert f1(clustered(after), truth) > f1(clustered(first), truth)
    anew = sameas.dedupe(sample.tables[0]["id", "first_name", "last_name", "town"], labels=folder / "decisions.sqlite")
    assert f1(clustered(anew), truth) > f1(clustered(first), truth) - 0.02
    sameas.finalise(folder)
    table = pl.read_csv(folder / "final_labels.csv")
    anew = sameas.dedupe(sample.tables[0]["id", "first_name", "last_name", "town"], labels=table)
    assert f1(clustered(anew), truth) > f1(clustered(first), truth) - 0.02
