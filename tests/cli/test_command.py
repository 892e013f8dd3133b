"""The command, run as a process: its files, its exit status and its messages."""

import hashlib
import json
import subprocess
import sys
import tomllib

import polars as pl
import pytest
from outcomes import LINK_COLUMNS, clustered, command, matches, saved_bytes

import sameas


@pytest.fixture(scope="module")
def folder(tmp_path_factory, one, two):
    """Three input files, and the results of linking two and deduplicating the third."""
    folder = tmp_path_factory.mktemp("command")
    for name, rows in zip(("a.csv", "b.csv", "records.csv"), (*two.tables, *one.tables), strict=True):
        rows.write_csv(folder / name)
    for job, *files in (("link", "a.csv", "b.csv"), ("dedupe", "records.csv")):
        done = command(job, *files, "--out", job, "--threads", "1", cwd=folder)
        assert done.returncode == 0, done.stderr
        (folder / f"{job}.txt").write_text(done.stdout, encoding="utf-8")
    return folder


def test_the_command_writes_what_the_functions_return(folder, linked, deduplicated, tmp_path):
    for job, result in (("link", linked), ("dedupe", deduplicated)):
        for name, content in saved_bytes(result, tmp_path / job).items():
            assert (folder / job / name).read_bytes() == content
    assert not (folder / "link" / "clusters.csv").exists()


@pytest.mark.parametrize("job", ["link", "dedupe"])
def test_links_are_listed_once_with_a_probability_a_weight_and_a_decision(folder, job):
    links = pl.read_csv(folder / job / "links.csv")
    assert links.columns[:5] == LINK_COLUMNS
    pairs = set(map(frozenset, links.select("left_id", "right_id").rows()))
    assert len(pairs) == links.height > 0
    assert all(len(pair) == 2 for pair in pairs)
    assert links["probability"].is_between(0, 1).all()
    assert links["weight"].is_finite().all()
    assert links["decision"].to_list() == ["match" if chance >= 0.9 else "review" for chance in links["probability"]]


def test_every_record_is_in_one_cluster_and_matches_lie_inside_clusters(folder, one, deduplicated):
    clusters = pl.read_csv(folder / "dedupe" / "clusters.csv")
    assert clusters.columns == ["id", "cluster_id"]
    assert sorted(clusters["id"]) == sorted(one.tables[0]["id"])
    assert matches(deduplicated) <= clustered(deduplicated)


def test_every_pair_at_even_odds_or_better_is_listed(two, linked):
    more = sameas.link(*two.tables, settings=sameas.Settings(review_probability=1e-4)).links
    likely = pl.col("probability") >= 0.5
    assert more.filter(likely).equals(linked.links.filter(likely))


def test_run_json_records_what_was_run_on_what(folder, two):
    run = json.loads((folder / "link" / "run.json").read_text())
    assert run["versions"]["sameas"] == sameas.__version__
    assert {"settings", "warnings", "seconds"} <= run.keys()
    for entry, name, rows in zip(run["inputs"], ("a.csv", "b.csv"), two.tables, strict=True):
        assert entry["sha256"] == hashlib.sha256((folder / name).read_bytes()).hexdigest()
        assert (entry["rows"], entry["blank_rows_set_aside"], entry["not_understood"]) == (rows.height, 0, [])


def test_the_summary_names_every_column_and_counts_the_matches(folder, two, linked):
    summary = (folder / "link.txt").read_text(encoding="utf-8")
    assert all(column in summary for column in two.tables[0].columns)
    assert f"{len(matches(linked)):,} pairs" in summary


@pytest.mark.parametrize(("job", "files"), [("link", ["a.csv", "b.csv"]), ("dedupe", ["records.csv"])])
def test_the_output_of_inspect_is_accepted_as_settings(folder, tmp_path, job, files):
    printed = command("inspect", *files, cwd=folder).stdout
    assert "given_name" in str(tomllib.loads(printed))
    (tmp_path / "settings.toml").write_text(printed, encoding="utf-8")
    done = command(job, *files, "--settings", tmp_path / "settings.toml", "--out", tmp_path / "out", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out" / "links.csv").read_bytes() == (folder / job / "links.csv").read_bytes()


def test_the_model_option_reproduces_a_run(folder, tmp_path):
    done = command("link", "a.csv", "b.csv", "--model", "link", "--out", tmp_path / "out", cwd=folder)
    assert done.returncode == 0, done.stderr
    for name in ("links.csv", "model.json"):
        assert (tmp_path / "out" / name).read_bytes() == (folder / "link" / name).read_bytes()


GOOD = "id,name,dob\n1,Ada Quill,1975-03-12\n2,Bo Tran,1990-07-01\n"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        pytest.param(None, [], "in.csv", id="missing file"),
        pytest.param("", [], "empty", id="empty file"),
        pytest.param("id,notes\n1,\n2,\n", [], "column", id="no usable column"),
        pytest.param(GOOD + "3,Cy Moss,1980-01-02,extra\n", [], "line 4", id="broken row"),
        pytest.param(GOOD + "2,Cy Moss,1980-01-02\n", [], "'2'", id="repeated id"),
        pytest.param(GOOD, ["--id", "ref"], "ref", id="absent id column"),
        pytest.param(GOOD, ["--settings", "absent.toml"], "absent.toml", id="missing settings"),
        pytest.param(GOOD, ["--model", "absent"], "absent", id="missing model"),
    ],
)
def test_bad_input_gets_status_two_one_message_and_no_folder(tmp_path, content, options, cause):
    if content is not None:
        (tmp_path / "in.csv").write_text(content)
    done = command("dedupe", "in.csv", "--out", "out", *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert cause in done.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"in.csv"}


def test_bad_usage_gets_status_two():
    done = command("link", "a.csv", "b.csv")
    assert done.returncode == 2
    assert "--out" in done.stderr


def test_help_loads_neither_numba_nor_polars():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sameas", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "dedupe" in done.stdout
    assert "click" in loaded
    assert not loaded & {"numba", "polars"}
