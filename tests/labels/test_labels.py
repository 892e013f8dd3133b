"""Labelled pairs are decided as labelled, and teach the model."""

import numpy as np
import polars as pl
import pytest
from outcomes import ODILE, clustered, command, link_of, matches, plus
from population import people, two_tables

import sameas
from sameas.labels.constraints import apply_cannot_links
from sameas.labels.pairs import Labels
from sameas.resolve.clusters import Resolved
from sameas.resolve.resolution import Resolution
from sameas.runtime.pairs import pack_pairs
from sameas.scoring.scorer import Scores, join_scores

STRANGER = {"first_name": "Bertram", "last_name": "Quoyle", "dob": "1931-10-02", "sex": "M", "town": "Ambleside"}


def labels(*rows):
    return pl.DataFrame(rows, ["left_id", "right_id", "label"], orient="row")


@pytest.mark.parametrize("cardinality", ["one-to-one", "many-to-one", "many-to-many"])
def test_a_link_follows_labels_that_the_evidence_contradicts(two, cardinality):
    left, right = plus(two.tables[0], [ODILE], "x"), plus(two.tables[1], [ODILE, STRANGER], "y")
    assert frozenset(("x0", "y0")) in matches(sameas.link(left, right, cardinality=cardinality))
    known = labels(("x0", "y0", "non-match"), ("x0", "y1", "match"))
    result = sameas.link(left, right, cardinality=cardinality, labels=known)
    assert result.links.filter(left_id="x0").select("right_id", "probability", "decision").rows() == [
        ("y1", 1, "match")
    ]
    assert link_of(result, "x0", "y1")["weight"] < 0


def test_clusters_follow_labels(one):
    rows = plus(one.tables[0], [ODILE, ODILE | {"phone": None}, ODILE | {"email": None}, STRANGER], "x")
    together = clustered(sameas.dedupe(rows, labels=labels(("x1", "x0", "no"), ("x3", "x2", "yes"))))
    assert frozenset(("x0", "x1")) not in together
    assert frozenset(("x2", "x3")) in together


def test_a_label_tells_identical_rows_apart(one):
    result = sameas.dedupe(plus(one.tables[0], [ODILE] * 2, "x"), labels=labels(("x0", "x1", "non-match")))
    assert frozenset(("x0", "x1")) not in clustered(result) | matches(result)


def test_a_label_speaks_for_its_own_rows_and_not_their_copies(two):
    left, right = plus(two.tables[0], [ODILE] * 2, "x"), plus(two.tables[1], [ODILE], "y")
    result = sameas.link(left, right, cardinality="one-to-one", labels=labels(("x1", "y0", "match")))
    assert {pair for pair in matches(result) if "y0" in pair} == {frozenset(("x1", "y0"))}


def test_labels_hold_for_names_alone():
    names = pl.DataFrame(
        {"id": list("abcd"), "company": ["Norvik Marine Ltd", "Norvik Marine", "Vela Oy", "Quoyle AB"]}
    )
    known = labels(("a", "b", "non-match"), ("c", "d", "match"))
    assert clustered(sameas.dedupe(names, labels=known)) == {frozenset("cd")}
    linked = matches(sameas.link(names, names, labels=known))
    assert frozenset("cd") in linked
    assert sameas.link(names, names, labels=known).links.filter(left_id="a", right_id="b").is_empty()


def test_labels_teach_an_error_that_the_data_alone_would_hide():
    sample = two_tables(people(1200, seed=5), shared=500, seed=6)
    left, right = (rows.select("id", "first_name", "last_name", "dob") for rows in sample.tables)
    right = right.with_columns(
        pl.when(pl.int_range(pl.len()) % 8 == 0).then(pl.lit(value)).otherwise(column).alias(column)
        for column, value in (("dob", "2001-09-17"), ("last_name", "Zzyzx"))
    )
    truth = [sorted(pair, key=lambda id_: id_ not in left["id"]) for pair in sample.true_pairs()]

    def conflicts(result):
        return result.model.levels().filter(comparison="family name", level="different")["m"][0]

    alone, taught = sameas.link(left, right), sameas.link(left, right, labels=labels(*((*p, "match") for p in truth)))
    assert conflicts(alone) < 0.06
    assert conflicts(taught) == pytest.approx(1 / 8, abs=0.04)
    assert taught.run["outcome"]["labelled_pairs"] == len(truth)


def test_the_links_of_a_run_serve_as_labels(two, linked):
    again = sameas.link(*two.tables, labels=linked.links)
    assert matches(linked) <= matches(again)


@pytest.mark.parametrize(
    ("known", "cause"),
    [
        (labels(("a", "b", "perhaps")), "'perhaps' is not understood"),
        (labels(("a", "q", "match")), "'q' under right_id"),
        (labels(("a", "b", "match"), ("b", "c", "match"), ("c", "a", "non-match")), "Correct one label"),
        (labels(("a", "b", "match")).drop("label"), "must have the columns"),
        (labels(("a", "b", "match")).with_columns(Label=pl.lit("no")), "more than one column"),
        (labels(("a", "b", "match"), (None, "b", "no")), "has no left_id"),
    ],
)
def test_bad_labels_are_refused(known, cause, tmp_path):
    rows = {"id": list("abc"), "name": ["Ada Quill", "Bo Tran", "Cy Moss"], "dob": ["1975", "1980", "1985"]}
    pl.DataFrame(rows).write_csv(tmp_path / "rows.csv")
    known.write_csv(tmp_path / "labels.csv")
    done = command("dedupe", "rows.csv", "--labels", "labels.csv", "--out", "out", cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_a_run_never_writes_over_its_labels(two, linked, tmp_path):
    linked.save(tmp_path / "out")
    edited = tmp_path / "out" / "links.csv"
    linked.links.head(3).write_csv(edited)
    before = edited.read_bytes()
    with pytest.raises(sameas.InputError, match="is an input"):
        sameas.link(*two.tables, labels=edited).save(tmp_path / "out")
    for name, rows in zip(("a.csv", "b.csv"), two.tables, strict=True):
        rows.write_csv(tmp_path / name)
    done = command("link", "a.csv", "b.csv", "--labels", "out/links.csv", "--out", "out", cwd=tmp_path)
    assert (done.returncode, "is an input" in done.stderr, edited.read_bytes()) == (2, True, before)


def test_a_third_record_does_not_join_a_non_match_in_a_pairwise_model(one, tmp_path):
    (tmp_path / "settings.toml").write_text(
        '[explicit]\npairwise = true\nblocking = [["dob"]]\nprior = 0.01\n'
        + "".join(f"[explicit.comparisons.{name}]\nm = 0.9\n" for name in ("first_name", "last_name", "dob"))
    )
    rows = plus(one.tables[0], [ODILE] * 3, "x")
    known = labels(("x0", "x1", "no"), ("x1", "x2", "yes"))
    result = sameas.dedupe(rows, settings=tmp_path / "settings.toml", labels=known)
    assert {pair for pair in clustered(result) if pair & {"x0", "x1"}} == {frozenset(("x1", "x2"))}
    assert frozenset(("x0", "x2")) in matches(result)


def test_a_cluster_that_holds_a_non_match_is_cut_at_its_weakest_link():
    pairs = pack_pairs(np.array([0, 0, 1, 2, 4], np.int32), np.array([1, 3, 2, 3, 5], np.int32))
    bits = np.array([20, -np.inf, 8, 20, 20], np.float32)
    roots = np.array([0, 0, 0, 0, 4, 4], np.int32)
    resolved = Resolved(Scores(pairs, bits, bits), np.full(5, 0.99), bits.astype(float), roots)
    people = Resolution(resolved, join_scores([]), np.empty(0), "many-to-many")
    after = apply_cannot_links(Labels(pairs[1:2], np.array([False])), people).resolved
    assert (after.roots[1:] == after.roots[:-1]).tolist() == [True, False, True, False, True]
    assert (after.probabilities > 0.5).tolist() == [True, False, False, True, True]


def test_a_non_match_parts_two_long_chains_of_matches(one):
    rows = plus(one.tables[0], [ODILE | {"phone": f"07526 47{at:04}"} for at in range(300)], "x")
    chains = [(f"x{at}", f"x{at + 1}", "match") for at in range(199) if at != 99]
    result = sameas.dedupe(rows, labels=labels(*chains, ("x98", "x198", "no")))
    cluster = dict(result.clusters.rows())
    assert cluster["x0"] == cluster["x99"] != cluster["x100"] == cluster["x199"]
    assert all(len({cluster[id_] for id_ in pair}) == 1 for pair in matches(result) if "x98" in pair)


@pytest.mark.parametrize(("cardinality", "partners"), [("one-to-one", {"y1"}), ("many-to-many", {"y0", "y1"})])
def test_a_labelled_match_ousts_its_rivals_for_names_alone(cardinality, partners):
    left = pl.DataFrame({"id": ["x0", "x1"], "company": ["Norvik Marine Ltd", "Vela Oy"]})
    right = pl.DataFrame({"id": ["y0", "y1", "y2"], "company": ["Norvik Marine Ltd", "Quoyle AB", "Vela Oy"]})
    links = sameas.link(left, right, cardinality=cardinality, labels=labels(("x0", "y1", "match"))).links
    assert set(links.filter(pl.col("probability") > 0.5, left_id="x0")["right_id"]) == partners
