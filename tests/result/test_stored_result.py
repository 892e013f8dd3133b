"""A result read back from its folder, and the review set in it."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from outcomes import ODILE, command, plus
from population import table

import sameas
from sameas import InputError, Settings

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"  # from before there were reports
PAIR = ["left_id", "right_id"]


def test_a_result_comes_back_as_it_was_saved(deduplicated, tmp_path):
    deduplicated.save(tmp_path / "first")
    loaded = sameas.load_result(tmp_path / "first")
    assert loaded.links.equals(deduplicated.links)
    assert loaded.clusters.equals(deduplicated.clusters)
    assert loaded.summary(full=True) == deduplicated.summary(full=True)
    loaded.save(tmp_path / "second")
    for file in (tmp_path / "first").iterdir():
        assert file.stat().st_mode & 0o077 == 0
        if file.suffix != ".parquet":
            assert (tmp_path / "second" / file.name).read_bytes() == file.read_bytes()


def test_odd_ids_come_back_verbatim(tmp_path):
    result = sameas.dedupe(table([ODILE | {"id": id_} for id_ in ("007", ' a,"b"\n', "NA")]))
    result.save(tmp_path)
    assert sameas.load_result(tmp_path).links.equals(result.links)


def test_a_file_is_not_copied_and_a_changed_one_is_refused(tmp_path):
    table([ODILE, ODILE]).write_csv(tmp_path / "in.csv")
    sameas.dedupe(tmp_path / "in.csv").save(tmp_path / "out")
    assert not list((tmp_path / "out").glob("input*"))
    table([ODILE, ODILE | {"sex": "M"}]).write_csv(tmp_path / "in.csv")
    result = sameas.load_result(tmp_path / "out")
    with pytest.raises(InputError, match="differs from"):
        result.explain(0, 1)
    assert result.review_set.rows(1, "1") == [{"id": "1", **ODILE}]


@pytest.mark.parametrize("name", ["run.json", "links.csv", "report.json", "scored_pairs.parquet", "review_set.json"])
def test_a_damaged_folder_is_refused(linked, tmp_path, name):
    linked.save(tmp_path)
    (tmp_path / name).write_text("damaged")
    with pytest.raises(InputError, match="whole result"):
        sameas.load_result(tmp_path)


def test_a_folder_of_the_first_release_opens_explains_and_gains_a_report(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    result = sameas.load_result(tmp_path / "result", inputs=tmp_path / "people.csv")
    assert (result.clusters.height, result.review_set) == (6, None)
    assert "Matches:     2 pairs" in result.summary(full=True)
    for left, right, probability, weight, decision in result.links.rows():
        pair = result.explain(right, left)
        assert (round(pair.weight, 2), pair.probability, pair.decision) == (weight, probability, decision)
    assert result.explain("p1", "p3").status == "unknown"

    (tmp_path / "truth.csv").write_text("left_id,right_id\np1,p2\np4,p5\n")
    assert command("evaluate", "result", "--truth", "truth.csv", cwd=tmp_path).stderr == ""
    assert sameas.load_result(tmp_path / "result").tables["accuracy"]["f1"][0] == 1
    assert (tmp_path / "result" / "links.csv").read_bytes() == (RELEASED / "result" / "links.csv").read_bytes()
    result.save(tmp_path / "result")  # the new files are known as the result's own


@pytest.fixture(scope="module")
def crowded(one):
    """With groups of identical rows, some too vague to be one person."""
    rows = plus(one.tables[0], [ODILE] * 4 + [{"first_name": "John"}] * 6 + [ODILE | {"first_name": "Greta"}] * 3)
    return rows, sameas.dedupe(rows)


def test_the_strata_count_the_pairs_that_they_are_drawn_from(crowded):
    rows, result = crowded
    pairs, strata = result.review_set.pairs, result.review_set.strata
    assert (
        pairs.filter(stratum="review")[result.links.columns]
        .sort(PAIR)
        .equals(result.links.filter(decision="review").sort(PAIR))
    )
    assert strata.filter(decision="match")["size"].sum() == result.run["outcome"]["matches"]
    assert not pairs.select(PAIR).is_duplicated().any()
    everything = sameas.dedupe(rows, settings=Settings(review_probability=0.01)).links
    unlisted = everything.join(result.links, on=PAIR, how="anti")
    for name, decision, low, high, size, sampled in strata.filter(pl.col("stratum") != "review").rows():
        drawn = pairs.filter(stratum=name)
        assert drawn.height == sampled == min(size, 100)
        assert drawn["probability"].fill_null(0).is_between(low, high).all()
        assert drawn.join(result.links, on=PAIR).height == sampled * (decision == "match")
        if decision == "non-match" and low > 0:
            band = unlisted.filter(pl.col("probability").is_between(low, high, "left"))
            assert band.height == size
            assert drawn.join(band, on=PAIR).height == sampled
    assert strata.filter(pl.col("low") > 0, decision="non-match").height > 0


def test_the_review_set_holds_rivals_and_every_record_as_read(crowded):
    rows, result = crowded
    review = result.review_set
    ids = pl.concat([review.pairs[end] for end in PAIR]).unique()
    assert (
        review.records[0]["values"]
        .struct.unnest()
        .sort("id")
        .equals(rows.filter(pl.col("id").is_in(ids.implode())).sort("id"))
    )
    for left, right in review.pairs.drop_nulls("stratum").sample(40, seed=1)[PAIR].rows():
        listed = result.links.filter(pl.col("left_id").is_in([left, right]) | pl.col("right_id").is_in([left, right]))
        if listed.height <= 5:
            rivals = {rival[:2] for rival in review.explain(left, right).rivals}
            assert rivals >= set(listed[PAIR].rows()) - {(left, right)}


def test_the_review_set_and_the_report_do_not_depend_on_threads_or_row_order(crowded):
    rows, result = crowded
    again = sameas.dedupe(rows.reverse(), threads=1)
    assert again.review_set.pairs.equals(result.review_set.pairs)
    assert again.review_set.records[0].equals(result.review_set.records[0])
    assert again.report() == result.report()


def test_the_review_set_opens_without_the_engine(linked, tmp_path):
    linked.save(tmp_path)
    script = (
        "import sys; from sameas.result.review_set import load_review_set; found = load_review_set(sys.argv[1]); "
        "assert 'bits' in found.explain(*found.pairs.row(0)[:2]).waterfall(); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
