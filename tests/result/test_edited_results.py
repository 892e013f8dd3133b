"""A file that was edited is never destroyed, one that was cut short is never trusted, and a kill loses neither."""

# ruff: noqa: F811
import json
import os
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from outcomes import command
from reviewing import EXAMPLES, originals, saved  # noqa: F401

import sameas
from sameas import InputError
from sameas.files.folder import check_destination, write_folder

RELEASED = Path(__file__).parents[1] / "released" / "0.3.0"
CUSTOMERS, TRUTH = EXAMPLES / "customers.csv", pl.DataFrame({"left_id": ["c1"], "right_id": ["c2"]})


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path):
    """Keeping the size and the time, so that only the contents tell."""
    before, text = path.stat(), path.read_bytes()
    path.write_bytes(text.replace(b"review", b"match ", 1) if path.name == "links.csv" else text.replace(b"1", b"2", 1))
    assert path.read_bytes() != text
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def released(name, tmp_path):
    return shutil.copytree(RELEASED / name, tmp_path / f"released-{name}")


@pytest.fixture
def finished(saved):
    sameas.finalise(folder := saved("dedupe"))
    sameas.merge(folder, folder / "merged.csv")
    return folder


@pytest.mark.parametrize("name", ["links.csv", "clusters.csv", "merged.csv", "final_links.csv", "model.json"])
def test_a_rerun_is_refused_until_an_edited_file_is_moved(finished, originals, name):
    edit(finished / name)
    before, result = contents(finished), sameas.load_result(originals / "link")
    with pytest.raises(InputError, match=f"{name} has changed.*Rename"):
        result.save(finished)
    assert contents(finished) == before
    (finished / name).rename(finished / "mine")
    result.save(finished)
    assert contents(finished).keys() == {*contents(originals / "link"), "mine"}


def test_a_note_in_run_json_outlasts_finalise_and_stops_a_rerun(finished):
    run = json.loads((finished / "run.json").read_bytes())
    (finished / "run.json").write_text(json.dumps(run | {"approved": "ann"}))
    sameas.finalise(finished)
    assert sameas.load_result(finished).run["approved"] == "ann"
    with pytest.raises(InputError, match=r"run\.json has changed"):
        check_destination(finished, [])


@pytest.mark.parametrize(
    "job",
    [
        ["dedupe", "none.csv"],
        ["screen", "none.csv", "--list", "none.csv"],
        ["selftest", "none.csv", "--list", "none.csv"],
        ["sweep", "none.csv", "--truth", "none.csv"],
    ],
)
def test_a_command_refuses_before_it_reads_its_input(finished, job):
    edit(finished / "merged.csv")
    done = command(*job, "--out", finished)
    assert (done.returncode, "merged.csv has changed" in done.stderr) == (2, True)


def test_adding_to_a_result_neither_replaces_nor_approves_an_edited_file(finished, tmp_path):
    for name in ("merged.csv", "report.html"):
        edit(finished / name)
    sameas.finalise(finished)
    edit(finished / "final_links.csv")
    before = contents(finished)
    with pytest.raises(InputError, match=r"final_links\.csv has changed"):
        sameas.finalise(finished)
    with pytest.raises(InputError, match=r"merged\.csv has changed"):
        sameas.join(finished, finished / "merged.csv", overwrite=True)
    TRUTH.write_csv(tmp_path / "truth.csv")
    assert "report.html has changed" in command("evaluate", finished, "--truth", tmp_path / "truth.csv").stderr
    assert contents(finished) == before


def test_a_copy_of_typed_answers_serves_as_labels_of_a_rerun(finished, tmp_path):
    edit(finished / "links.csv")
    answers = shutil.copy(finished / "links.csv", tmp_path / "answers.csv")
    before = sameas.load_result(finished).run["outcome"]["review"]
    assert command("dedupe", CUSTOMERS, "--labels", answers, "--out", finished).returncode == 0
    assert sameas.load_result(finished).run["outcome"]["review"] < before


def test_a_changed_part_of_a_parquet_folder_is_noticed(tmp_path):
    def parts(path):
        path.mkdir()
        (path / "part-0.parquet").write_text("1 row")

    manifest = '{"program": "sameas", "files": ["links.parquet"]}'
    write_folder(tmp_path, {"links.parquet": parts, "run.json": lambda path: path.write_text(manifest)})
    edit(tmp_path / "links.parquet" / "part-0.parquet")
    with pytest.raises(InputError, match=r"links\.parquet has changed"):
        check_destination(tmp_path, [])


def test_what_has_no_checksum_is_kept_once(tmp_path):
    folder = released("reviewed", tmp_path)
    for name in ("links.csv", "merged.csv"):
        edit(folder / name)
    before = contents(folder)
    said = [command("dedupe", CUSTOMERS, "--out", folder).stdout for _ in range(2)]
    assert ["earlier-" in text for text in said] == [True, False]
    assert contents(folder / "earlier-1") == {
        name: data for name, data in before.items() if not name.endswith((".parquet", ".sqlite"))
    }
    assert not (folder / "merged.csv").exists()


def test_finalise_keeps_only_what_it_would_change_of_an_older_folder(tmp_path):
    edit((folder := released("reviewed", tmp_path)) / "final_links.csv")
    edited = (folder / "final_links.csv").read_bytes()
    sameas.finalise(folder)
    assert contents(folder / "earlier-1") == {"final_links.csv": edited}
    assert "links.csv" not in json.loads((folder / "run.json").read_bytes())["checksums"]


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("name", ["links.csv", "clusters.csv"])
@pytest.mark.parametrize("between_rows", [False, True])
def test_a_table_that_was_cut_short_is_refused(saved, tmp_path, older, name, between_rows):
    folder = released("dedupe", tmp_path) if older else saved("dedupe")
    text = (folder / name).read_bytes()
    (folder / name).write_bytes(text[: text.rindex(b"\n", 0, -1) + 1] if between_rows else text[:-2])
    for read in (sameas.finalise, sameas.load_result, sameas.merge, lambda path: sameas.evaluate_result(path, TRUTH)):
        with pytest.raises(InputError, match=f"{name} .*cut short"):
            read(folder)


def test_unscreened_rows_that_were_cut_off_are_noticed(tmp_path):
    sameas.screen(pl.DataFrame({"id": ["a", "b"], "name": ["Ada Quill", None]}), EXAMPLES / "watchlist.csv").save(
        tmp_path
    )
    (tmp_path / "unscreened.csv").write_text("customer_id,row,reason\n")
    with pytest.raises(InputError, match="cut short"):
        sameas.load_result(tmp_path)


def kills(folder, work, monkeypatch):
    """What a kill before each rename would leave."""
    copies = []

    def replace(source, target):
        copies.append(shutil.copytree(folder, folder.with_name(f"killed-{len(copies)}")))
        os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        work()
    assert len(copies) > 3
    return copies


@pytest.mark.parametrize("first", [False, True])
def test_a_killed_finalise_leaves_a_whole_result(saved, monkeypatch, first):
    folder = saved("dedupe")
    if not first:
        sameas.finalise(folder)
    before = contents(folder)
    for killed in kills(folder, lambda: sameas.finalise(folder, undecided="match"), monkeypatch):
        assert (killed / "run.json").read_bytes() == before["run.json"]
        assert before.keys() <= contents(killed).keys()
        check_destination(killed, [])
        assert contents(killed) == before


def test_a_file_that_is_edited_after_a_kill_is_not_tidied_away(finished, monkeypatch):
    killed = kills(finished, lambda: sameas.finalise(finished, undecided="match"), monkeypatch)[-1]
    (killed / "final_links.csv").write_text("mine")
    with pytest.raises(InputError, match="has changed"):
        sameas.finalise(killed)
    assert (killed / "final_links.csv").read_text() == "mine"


def test_readers_get_the_earlier_result_after_a_killed_rerun(finished, originals, monkeypatch):
    before, result = contents(finished), sameas.load_result(originals / "link")
    torn = kills(finished, lambda: result.save(finished), monkeypatch)[1:]
    readers = [sameas.load_result, sameas.load_model, sameas.review_status, lambda f: sameas.evaluate_result(f, TRUTH)]
    for killed, read in zip((torn[0], torn[len(torn) // 2], torn[-2], torn[-1]), readers, strict=True):
        assert not (killed / "run.json").exists()
        read(killed)
        assert contents(killed) == before


@pytest.mark.parametrize(("platform", "private"), [("win32", False), ("linux", True)])
def test_on_windows_no_file_is_renamed_out_of_an_owner_only_folder(finished, tmp_path, monkeypatch, platform, private):
    """There, mode 700 gives a folder rights that its files inherit and keep. Elsewhere it hides unfinished files."""
    result, owner_only, renamed, mkdir = sameas.load_result(finished), set(), [], os.mkdir

    def make(path, mode=0o777):
        owner_only.update([Path(path)] * (mode == 0o700))
        mkdir(path, mode)

    def replace(source, target):
        if not any(part.startswith(".sameas") for part in Path(target).parts):
            renamed.append(not owner_only.isdisjoint(source.parents))
        os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "mkdir", make)
        patch.setattr(Path, "replace", replace)
        result.save(finished)
        sameas.finalise(finished)
        sameas.merge(finished, tmp_path / "merged.csv")
    assert set(renamed) == {private}
