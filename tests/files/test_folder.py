"""Results appear whole or not at all, and nothing else is touched."""

import errno
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from sameas.errors import InputError
from sameas.files.folder import check_destination, write_folder


def result(text, *names):
    manifest = json.dumps({"program": "sameas", "files": [*names, "run.json"], "run": text})
    files = dict.fromkeys(names, lambda path: path.write_text(text))
    return files | {"run.json": lambda path: path.write_text(manifest)}


def contents(folder):
    return {path.name: path.read_text() if path.is_file() else None for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path):
    """An earlier result beside a file that is not part of it."""
    folder = tmp_path / "deep" / "out"
    write_folder(folder, result("old", "links.csv", "clusters.csv"))
    (folder / "decisions.csv").write_text("mine")
    return folder


def test_output_is_private(out):
    assert [path.stat().st_mode & 0o777 for path in (out, out / "links.csv", out / "run.json")] == [0o700, 0o600, 0o600]


def test_a_rerun_replaces_the_result_and_nothing_else(out):
    write_folder(out, result("new", "links.csv"))
    found = contents(out)
    assert json.loads(found.pop("run.json"))["run"] == "new"
    assert found == {"links.csv": "new", "decisions.csv": "mine"}


def test_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(".", result("new", "links.csv"))
    assert set(contents(tmp_path)) == {"links.csv", "run.json"}


@pytest.mark.parametrize("name", ["links.csv", "run.json"])
def test_a_file_that_is_not_ours_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"files": ["links.csv"]}')
    with pytest.raises(InputError, match="not part of a sameas result"):
        check_destination(tmp_path, ["links.csv", "run.json"], [])
    with pytest.raises(InputError, match="not part of a sameas result"):
        write_folder(tmp_path, result("new", "links.csv"))
    assert contents(tmp_path) == {name: '{"files": ["links.csv"]}'}


def test_inputs_survive(out, tmp_path):
    (alias := tmp_path / "alias.csv").symlink_to(out / "clusters.csv")
    with pytest.raises(InputError, match="is an input"):
        write_folder(out, result("new", "clusters.csv"), inputs=[alias])
    write_folder(out, result("new", "links.csv"), inputs=[alias])
    assert alias.read_text() == "old"


def test_checking_leaves_nothing(tmp_path):
    check_destination(tmp_path / "a" / "b", ["run.json"], [])
    assert contents(tmp_path) == {}


def test_unusable_destinations(out):
    with pytest.raises(InputError, match="is a file"):
        check_destination(out / "links.csv", ["run.json"], [])
    with pytest.raises(InputError, match="Cannot write"):
        check_destination(out / "links.csv" / "below", ["run.json"], [])
    with pytest.raises(ValueError, match="plain file names"):
        write_folder(out, result("new", "../links.csv"))


def test_a_second_run_is_kept_out(out):
    before = contents(out)
    with pytest.raises(InputError, match="Another run"):
        write_folder(out, result("new") | {"links.csv": lambda _: check_destination(out, ["run.json"], [])})
    assert contents(out) == before


@pytest.mark.parametrize(
    ("error", "seen"),
    [
        (OSError(errno.ENOSPC, "Disk full"), InputError),
        (pl.exceptions.ComputeError("IO error (os error 28)"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_changes_nothing(out, tmp_path, error, seen):
    def fail(path):
        path.write_text("half")
        raise error

    before = contents(out)
    for folder in (out, tmp_path / "fresh"):
        with pytest.raises(seen):
            write_folder(folder, result("new", "links.csv") | {"model.json": fail})
    assert contents(out) == before
    assert not (tmp_path / "fresh").exists()


@pytest.mark.parametrize("stop", range(6))
def test_an_interrupted_swap_is_undone(out, tmp_path, monkeypatch, stop):
    """Interrupt each rename in turn. A copy taken before a rename is what a kill there would leave."""
    before, killed = contents(out), []

    def replace(source, target):
        killed.append(shutil.copytree(out, tmp_path / str(len(killed))))
        if len(killed) == stop + 1:
            raise KeyboardInterrupt
        os.rename(source, target)  # noqa: PTH104

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        write_folder(out, result("new", "links.csv", "model.json"))
    assert contents(out) == before
    for folder in killed:
        assert not (folder / "run.json").exists() or before.items() <= contents(folder).items()
        check_destination(folder, ["links.csv", "run.json"], [])
        assert contents(folder) == before
