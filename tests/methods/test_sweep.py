"""The parameter sweep: its trials, its best ranges and its page."""

import re
import subprocess
import sys

import polars as pl
import pytest
from outcomes import command, f1, matches

import sameas
from sameas import Embedding, InputError, Settings
from sameas.evaluate.ranges import within_ranges
from sameas.methods.embedding import matching

DRAWN = ["vector_length", "similarity_threshold", "distance_threshold"]


@pytest.fixture(scope="module")
def labelled(two):
    """Two small tables and their true pairs."""
    left, right = (rows.head(250) for rows in two.tables)
    pairs = [(a, b) for a in left["id"] for b in right["id"] if two.person[a] == two.person[b]]
    return left, right, pl.DataFrame(pairs, ["left_id", "right_id"], orient="row")


@pytest.fixture(scope="module")
def study(labelled):
    return sweep(labelled, method=["tfidf", "word2vec"], trials=12)


def sweep(labelled, **options):
    return sameas.sweep(*labelled[:2], truth=labelled[2], **options)


def test_each_trial_is_drawn_from_its_methods_ranges_and_measured(study):
    trials = study.trials
    assert trials["method"].to_list() == ["tfidf"] * 12 + ["word2vec"] * 12
    assert trials.filter(method="tfidf")["vector_length"].is_between(100, 5_000_000).all()
    assert trials.filter(method="word2vec")["vector_length"].is_between(1, 7).all()
    assert set((trials["distance_threshold"] ** 2).round(9)) <= set(range(10))
    assert trials.select(pl.col("seconds", "vectors_bytes", "recall").min()).min_horizontal().item() > 0


@pytest.mark.parametrize("method", ["tfidf", "word2vec"])
def test_the_best_settings_reproduce_the_best_trial(study, labelled, method):
    left, right, truth = labelled
    found = matches(sameas.link(left, right, settings=study.best_settings(method)))
    assert f1(found, set(map(frozenset, truth.rows()))) == pytest.approx(study.trials.filter(method=method)["f1"].max())


def test_the_ranges_hold_each_methods_best_trial(study):
    assert study.ranges["parameter"].to_list() == DRAWN * 2
    best = pl.col("f1").max()
    inside = within_ranges(study.trials, study.ranges)
    assert dict(inside.group_by("method").agg(best).rows()) == dict(study.trials.group_by("method").agg(best).rows())
    assert inside.height < study.trials.height


def test_the_seed_decides_everything_but_the_time(study, labelled):
    first = study.trials.head(3).drop("seconds")
    assert sweep(labelled, trials=3).trials.drop("seconds").equals(first)
    assert not sweep(labelled, trials=3, seed=1).trials.select(DRAWN).equals(first.select(DRAWN))


def test_all_parameters_varies_the_switches_that_the_tables_allow(labelled):
    study = sweep(labelled, trials=8, all_parameters=True)
    more = ["bucket_length", "hash_tables", "use_address", "use_city"]
    assert study.ranges["parameter"].to_list() == DRAWN + more
    assert all(study.trials[name].n_unique() > 1 for name in more)
    assert "City in the string" in study.page()


def test_one_table_is_swept_against_entities(one):
    (rows,) = one.tables
    truth = pl.DataFrame({"id": rows["id"], "entity": [one.person[id_] for id_ in rows["id"]]})
    study = sameas.sweep(rows, truth=truth, trials=3)
    found = matches(sameas.dedupe(rows, settings=study.best_settings()))
    assert f1(found, one.true_pairs()) == pytest.approx(study.trials["f1"].max())


@pytest.mark.parametrize("most", [0, 5000])
def test_a_trial_with_too_many_pairs_is_recorded_without_measures(labelled, monkeypatch, tmp_path, most):
    monkeypatch.setattr("sameas.result.matches.MOST_PAIRS", most)
    monkeypatch.setattr(matching, "MOST_PAIRS", max(most, 1))
    study = sweep(labelled, method="word2vec", trials=6)
    study.save(tmp_path)
    stopped = pl.read_csv(tmp_path / "trials.csv")["f1"].null_count()
    assert stopped == 6 if most == 0 else 0 < stopped < 6
    assert f"{stopped} of the trials let through too many pairs" in study.summary()
    assert (tmp_path / "best.toml").exists() == (stopped < 6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trials": 0}, "trials is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"method": []}, "a method or a list"),
        ({"method": "glove"}, "one of tfidf, word2vec"),
        ({"settings": Settings(embedding=Embedding(sub_words=True))}, "false for tfidf"),
        ({"truth": pl.DataFrame({"left_id": ["x"], "right_id": ["y"]})}, "none of the truth's left ids"),
    ],
)
def test_bad_input_is_refused(labelled, options, cause):
    with pytest.raises(InputError, match=cause):
        sameas.sweep(*labelled[:2], **{"truth": labelled[2]} | options)


def test_the_command_writes_the_trials_a_page_and_settings_that_link_accepts(labelled, tmp_path):
    names = ["a&b's.csv", "right.csv", "truth.csv"]
    for name, rows in zip(names, labelled, strict=True):
        rows.write_csv(tmp_path / name)
    done = command("sweep", *names[:2], "--truth", names[2], "--trials", "4", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "tfidf: best F1" in done.stdout
    assert pl.read_csv(tmp_path / "out" / "trials.csv").height == 4
    assert sameas.link(*labelled[:2], settings=tmp_path / "out" / "best.toml").links.height > 0

    page = re.sub(r"<script>.*?</script>", "", (tmp_path / "out" / "sweep.html").read_text("utf-8"), flags=re.S)
    assert "a&amp;b&#39;s.csv" in page
    assert not re.search(r"\b(src|href)=", page)
    assert page.count('<div class="plot') == 3 * 5 + 1 + 2 * 5


def test_a_method_loads_no_library_that_it_does_not_need():
    script = (
        "import sys, sameas, polars as pl;"
        "sameas.dedupe(pl.DataFrame({'name': ['Ada Quill', 'Bo Tran']}), method='tfidf');"
        "print(sorted({'plotly', 'jinja2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
