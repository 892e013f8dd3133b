"""What follows from decisions: the final links and clusters, labels, and the joined and merged tables."""

# ruff: noqa: F811
import json
import zipfile
from itertools import combinations
from random import Random

import polars as pl
import pytest
from reviewing import EXAMPLES, ODD, answer, originals, saved  # noqa: F401

import sameas
from sameas import InputError
from sameas.files.tables import read_table
from sameas.jobs.reading import read_and_plan
from sameas.labels.pairs import read_labels, still_true
from sameas.labels.seen import seen_now, whole_records
from sameas.review.applying import overlay, settle_clusters, settle_links
from sameas.review.joining import side_names
from sameas.review.merging import merge_records

ENDS = ["left_id", "right_id"]


def links_of(rows):
    schema = {"left_id": pl.String, "right_id": pl.String, "probability": pl.Float64, "decision": pl.String}
    return pl.DataFrame(rows, schema, orient="row").with_columns(weight="probability")


def answers_of(rows):
    return pl.DataFrame(rows, dict.fromkeys([*ENDS, "decision"], pl.String), orient="row")


@pytest.mark.parametrize("name", ["link", "dedupe"])
def test_without_decisions_the_final_result_is_the_run(saved, name):
    final, result = sameas.finalise(folder := saved(name)), sameas.load_result(folder)
    assert final.links.drop("decided_by").equals(result.links)
    assert name == "link" or final.clusters.equals(result.clusters)
    assert set(sameas.finalise(folder, undecided="non-match").links["decision"]) == {"match"}
    likely = result.links.filter(pl.col("probability") > 0.5)
    assert sameas.finalise(folder, undecided="match").links[ENDS].equals(likely[ENDS])


def test_decisions_split_and_join_clusters_and_a_rerun_keeps_only_them(saved):
    folder = saved("dedupe")
    original = (folder / "links.csv").read_bytes()
    a, b = sameas.load_result(folder).links.row(0)[:2]
    answer(folder, [(a, b, "non-match"), ("c2", "c3", "match")])
    cluster = dict(sameas.finalise(folder).clusters.rows())
    assert cluster[a] != cluster[b] and cluster["c2"] == cluster["c3"]
    added = sameas.finalise(folder).links.filter(decided_by="reviewer")["weight"].item()
    assert added == round(sameas.load_result(folder).explain("c2", "c3").weight, 2)
    assert (folder / "links.csv").read_bytes() == original
    by_matches = sameas.finalise(folder, undecided="non-match").clusters["cluster_id"]
    assert sameas.merge(folder, folder / "merged.csv").height == len(set(by_matches))
    truth = pl.read_csv(EXAMPLES / "people.csv").filter(table="left").drop("table")
    before, after = (sameas.evaluate_result(one, truth).matches for one in (folder, sameas.finalise(folder)))
    assert after.false > before.false

    sameas.dedupe(EXAMPLES / "customers.csv").save(folder)
    assert not [*folder.glob("final*"), *folder.glob("merged*")]
    assert dict(sameas.finalise(folder).clusters.rows()) == cluster


@pytest.mark.parametrize("seed", range(40))
def test_every_answer_is_kept_or_named_as_a_conflict(seed):
    random, ids = Random(seed), list("abcdefgh")
    group = {id: random.randrange(3) for id in ids}
    clusters = pl.DataFrame({"id": ids, "cluster_id": [min(o for o in ids if group[o] == group[id]) for id in ids]})
    pairs = list(combinations(ids, 2))
    links = links_of(
        [(a, b, random.uniform(0.5, 1), random.choice(["match", "review"])) for a, b in pairs if group[a] == group[b]]
    )
    said = [(*pair, random.choice(["match", "non-match"])) for pair in random.sample(pairs, random.randrange(12))]
    undecided = random.choice(["keep", "match", "non-match"])
    final = settle_clusters(overlay(links, answers_of(said), undecided), clusters, undecided)

    cluster, same = dict(final.clusters.rows()), {id: {id} for id in ids}
    for a, b, word in said:
        same |= dict.fromkeys(same[a] | same[b], same[a] | same[b]) if word == "match" else {}
    denied = [(a, b) for a, b, word in said if word == "non-match" and b in same[a]]
    assert {(a, b) for a, b, word in said if (cluster[a] == cluster[b]) != (word == "match")} == set(
        final.conflicts[ENDS].rows()
    )
    assert all(cluster[a] != cluster[b] for a, b, word in said if word == "non-match")
    assert bool(denied) == bool(final.conflicts.height)
    assert all(any(f"{a} and {b}" in text for a, b in denied) for text in final.conflicts["conflict"])
    assert all(cluster[a] == cluster[b] for a, b in final.pairs.filter(decision="match")[ENDS].rows())


@pytest.mark.parametrize(("stated", "matches"), [("one-to-one", ["a2"]), ("auto", ["a1", "a2", "c3", "d3"])])
def test_one_to_one_holds_or_is_reported(stated, matches):
    links = links_of([("a", "1", 0.95, "match"), ("a", "2", 0.04, "review"), ("b", "2", 0.6, "review")])
    said = answers_of([("a", "2", "match"), ("c", "3", "match"), ("d", "3", "match")])
    run = {"outcome": {"cardinality": "one-to-one"}, "settings": {"cardinality": stated}}
    final = settle_links(overlay(links, said, "keep"), run)
    assert sorted(map("".join, final.pairs.filter(decision="match")[ENDS].rows())) == matches
    assert sorted(map("".join, final.conflicts[ENDS].rows())) == ["a1", "c3", "d3"]
    assert final.pairs.filter(left_id="b")["decision"].item() == "non-match"


def test_a_decision_lapses_when_row_numbers_shift(tmp_path):
    names = ["Ada Quill", "Ada Quill", "Bo Tran", "Bo Tran", "Cy Dunmore", "Cy Dunmore"]
    table = pl.DataFrame({"name": names, "born": [f"19{60 + len(name)}-03-1{len(name) % 7}" for name in names]})
    sameas.dedupe(table).save(tmp_path)
    answer(tmp_path, [("1", "2", "non-match"), ("3", "4", "non-match")])
    sameas.dedupe(shifted := table[[0, 1, 4, 5, 2, 3]]).save(tmp_path)
    final = sameas.finalise(tmp_path)
    assert (final.clusters["cluster_id"].to_list(), final.lapsed) == (list("123355"), 1)
    assert "a record has changed" in sameas.review_status(tmp_path).summary()

    labels = read_labels(tmp_path / "decisions.sqlite", None)
    kept, plan = still_true(labels, *read_and_plan([shifted], sameas.Settings(), None, None))
    assert kept.rows() == [("1", "2", False)] and "'3' and '4'" in plan.warnings[-1]
    with pytest.raises(InputError, match="all the labels"):
        still_true(labels, *read_and_plan([table.tail(2)], sameas.Settings(), None, None))


def test_what_was_seen_does_not_depend_on_the_columns_names_or_order():
    pair, table = answers_of([("1", "2", "")]), pl.DataFrame({"a": ["x", "y"], "b": ["p", None]})
    tables = table, table.select(c="b", d="a"), table.with_columns(b=pl.lit("p"))
    same, renamed, changed = (seen_now(pair, [whole_records(own, None)]).item() for own in tables)
    assert same == renamed != changed


def test_the_joined_table_has_every_row_and_follows_the_decisions(saved):
    folder = saved("link")
    links = sameas.load_result(folder).links
    wrong, right = (links.filter(decision=word).row(0)[:2] for word in ("match", "review"))
    answer(folder, [(*wrong, "non-match"), (*right, "match")])
    matches = set(links.filter(decision="match")[ENDS].rows()) - {wrong} | {right}
    ours, theirs = (pl.read_csv(EXAMPLES / name, infer_schema=False) for name in ("customers.csv", "register.csv"))
    lone_left = {(id, None) for id in set(ours["id"]) - {a for a, _ in matches}}
    lone_right = {(None, id) for id in set(theirs["id"]) - {b for _, b in matches}}
    for rows, more in {"linked": set(), "left": lone_left, "right": lone_right, "all": lone_left | lone_right}.items():
        joined = sameas.join(folder, rows=rows)
        assert set(joined[ENDS].rows()) == matches | more and joined.height == len(matches | more)
    assert set(joined.drop_nulls("left_id").select("left_id", *ours.columns[1:]).rows()) == set(ours.rows())
    assert set(joined.drop_nulls("right_id").select("right_id", *theirs.columns[1:]).rows()) == set(theirs.rows())

    merged = sameas.merge(folder)
    assert merged["records"].sum() == ours.height + theirs.height
    for side, table, column in (("left", ours, "dob"), ("right", theirs, "address")):
        known = {(f"{side}:{id}", value) for id, value in table["id", column].rows()}
        assert set(merged[f"{column}_source", column].drop_nulls().rows()) <= known


def test_clashing_names_are_told_apart():
    found = side_names([["Name", "left_Name", "weight"], ["name", "town"]], ["weight"])
    assert found == [["left_left_Name", "left_Name", "left_weight"], ["right_name", "town"]]


def test_a_merged_name_or_address_comes_whole_from_one_record():
    roles = {"first": "given_name", "last": "family_name", "street": "address", "town": "place", "phone": "phone"}
    rows = [
        ("1", "Ada", None, "1 Long Meadow Road", None, "N/A"),
        ("2", None, "Quill-Harrington", "2 Elm St", "Wadby", "1900-01-01"),
        ("3", "A.", "Quill", None, "Treham", "0123"),
        ("4", "a", "QUILL", None, None, None),
        ("10", "Adah", "Quill", None, None, None),
    ]
    table = pl.DataFrame(rows, ["id", *roles], orient="row")
    columns = {name: {"role": role, "field": name, "date_order": None} for name, role in roles.items()}
    run, clusters = {"inputs": [{"id": "id", "columns": columns}]}, table.select("id", cluster_id=pl.lit("1"))
    for order in (table, table.reverse()):
        merged = merge_records(links_of([]), clusters, [whole_records(order, "id")], run)
        assert merged.rows() == [("1", 5, "A.", "3", "Quill", "3", "2 Elm St", "2", "Wadby", "2", "0123", "3")]


def test_tables_keep_text_as_text_and_replace_nothing_that_matters(saved, tmp_path):
    folder = saved("odd")
    joined = sameas.join(folder, tmp_path / "t.parquet", undecided="match")
    assert pl.read_parquet(tmp_path / "t.parquet").equals(joined) and joined["note"].to_list() == list(ODD.values())
    sameas.join(folder, tmp_path / "t.csv", undecided="match")
    assert pl.read_csv(tmp_path / "t.csv").select("left_id", "note").row(1) == ("'=1+1", "'=1+1")
    with pytest.raises(InputError, match="longer than a cell"):
        sameas.join(folder, tmp_path / "t.xlsx")
    assert {path.name: path.stat().st_mode & 0o77 for path in tmp_path.iterdir()} == dict.fromkeys(
        ["odd", "t.csv", "t.parquet"], 0
    )

    source = tmp_path / "in.csv"
    pl.DataFrame({"id": ["007", "=2"], "name": ["=Ada Quill", "<r>Bo Tran</r>"], "born": ["1961", "1990"]}).write_csv(
        source
    )
    result = sameas.dedupe(source)
    sameas.merge(result, tmp_path / "m.xlsx")
    assert set(read_table(tmp_path / "m.xlsx", label="").frame["cluster_id", "name"].rows()) == {
        ("007", "=Ada Quill"),
        ("=2", "<r>Bo Tran</r>"),
    }
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "m.xlsx").read("xl/worksheets/sheet1.xml")
    for job, target, overwrite in [
        (result, source, True),
        (folder, folder / "links.csv", True),
        (folder, tmp_path / "t.csv", False),
    ]:
        before = target.read_bytes()
        with pytest.raises(InputError, match="another name"):
            sameas.merge(job, target, overwrite=overwrite)
        assert target.read_bytes() == before
    assert "tables" not in json.loads((folder / "run.json").read_bytes())


def test_merge_does_not_fuse_a_pair_that_awaits_review(saved):
    def fused(source, **options):
        return "c358" not in sameas.merge(source, **options)["cluster_id"]

    result = sameas.load_result(folder := saved("dedupe"))
    assert ("c358", "c169") in result.clusters.rows()
    assert (fused(result), fused(folder), fused(folder, undecided="match")) == (False, False, True)
    answer(folder, [("c169", "c358", "unsure"), ("c2", "c3", "match")])
    assert not fused(folder)
    answer(folder, [("c169", "c358", "match")])
    assert fused(folder)


def test_a_split_cluster_is_not_merged_again_through_a_pair_for_review():
    links = links_of(
        [("a", "b", 0.99, "match"), ("a", "c", 0.8, "review"), ("b", "d", 0.9, "match"), ("c", "d", 0.6, "match")]
    )
    clusters = pl.DataFrame({"id": list("abcd"), "cluster_id": "a"})
    pairs = overlay(links, answers_of([("b", "d", "non-match")]), "keep")
    assert settle_clusters(pairs, clusters, "non-match").clusters["cluster_id"].to_list() == list("aacc")
    pairs = overlay(links, answers_of([("a", "d", "non-match")]), "keep")
    assert settle_clusters(pairs, clusters, "non-match").clusters["cluster_id"].to_list() == list("aacc")


def test_records_with_no_links_are_merged_as_they_are():
    table = pl.DataFrame({"name": ["Ada Quill", "Bo Tran"], "born": ["1975-03-12", "1990-07-01"]})
    assert sameas.merge(sameas.dedupe(table))["name"].equals(table["name"])
