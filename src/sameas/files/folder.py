"""Writing a folder of results whole or not at all.

The folder may hold other people's files, or be the working directory, so it cannot be swapped as one. Files are
written to a hidden work folder inside it and then renamed into place. `run.json` marks a complete result: it is the
first file to leave and the last to arrive. When files are only added, it stays until the new one takes its place.
A swap that was cut short is undone, at once or by the next run or reader.
"""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
lazy import fcntl

import polars as pl

from sameas.errors import InputError
from sameas.files.manifest import (
    MANIFEST,
    Manifest,
    changed_files,
    checksum,
    read_manifest,
    recorded_checksums,
    with_checksums,
    write_json,
)
from sameas.files.private import make_work_folder, seal
from sameas.files.replacing import files_to_replace, keep_unverified
from sameas.runtime.threads import each

type Writers = Mapping[str, Callable[[Path], object]]
_WORK = ".sameas-unfinished"
_SWAP_SECONDS = 0.5  # that a reader allows a living writer for its renames, which take milliseconds


def check_destination(
    path: str | os.PathLike[str], names: Collection[str], inputs: Sequence[Path] = (), *, adding: bool = False
) -> None:
    """Raise `InputError` now if `write_folder`, or `add_to_folder`, would refuse later. Also tidies up after a kill."""
    with _claimed(Path(path)) as folder:
        files_to_replace(folder, names, inputs, adding=adding)


def write_folder(path: str | os.PathLike[str], files: Writers, *, inputs: Sequence[Path] = ()) -> None:
    """Write a result in place of any earlier one, and touch nothing else.

    Each callable writes its file, or a folder of Parquet files, at the path that it is given, on any thread.
    One of them is `run.json`, an object with `"program": "sameas"` and the names of all the `"files"`, to which their
    checksums are added.
    """
    if MANIFEST not in files:
        raise ValueError(f"Expected plain file names that include {MANIFEST}, not {list(files)}.")
    with _claimed(Path(path)) as folder:
        new, old = folder / _WORK / "new", folder / _WORK / "old"
        written = _stage(folder, files)
        del written[MANIFEST]
        _stage_manifest(folder, with_checksums(read_manifest(new), written))
        earlier = files_to_replace(folder, files, inputs, adding=False)  # only now, because writing takes time
        keep_unverified(folder, earlier, written, folder / _WORK)
        old.mkdir()
        _move(reversed(_manifest_last(earlier)), folder, old)
        _move(_manifest_last(files), new, folder)


def add_to_folder(path: str | os.PathLike[str], files: Writers, entries: Manifest) -> None:
    """Write these files as part of the result in a folder, and these `entries` into its run.json.

    At no moment does the folder lack run.json, or a file that it lists.
    """
    with _claimed(Path(path)) as folder:
        if not (manifest := read_manifest(folder)):
            raise InputError(f"{folder} holds no result to add to. Give the --out folder of a run.")
        work, written = folder / _WORK, _stage(folder, files)
        checksums = recorded_checksums(manifest) | written
        if not changed_files(folder, manifest, [MANIFEST]):  # an edit is carried over, and must still show as one
            checksums.pop(MANIFEST, None)
        names = list(dict.fromkeys([*manifest["files"], *files]))
        _stage_manifest(folder, with_checksums(manifest | entries | {"files": names}, checksums))
        earlier = files_to_replace(folder, files, (), adding=True)
        keep_unverified(folder, earlier, written, work)
        (work / "copies").mkdir()
        for name in earlier:
            seal(Path(shutil.copy2(folder / name, work / "copies")))
        (work / "copies").rename(work / "old")
        _move([*files, MANIFEST], work / "new", folder)


def recover(path: str | os.PathLike[str]) -> None:
    """Put a result back, if a rerun was killed among its renames. Call this before reading one."""

    def is_torn() -> bool:
        return os.path.lexists(Path(path, _WORK, "old")) and not os.path.lexists(Path(path, MANIFEST))

    if is_torn():
        time.sleep(_SWAP_SECONDS)  # not every system has a lock by which to tell that the writer is dead
    if is_torn():
        with _claimed(Path(path)):
            pass


def _stage(folder: Path, files: Writers) -> dict[str, str]:
    """Write the files into the work folder, and return their checksums."""
    if any(Path(name).name != name or name in ("", "..", _WORK) for name in files):
        raise ValueError(f"Expected plain file names, not {list(files)}.")

    def finish(file: Path) -> str:
        seal(file)
        return checksum(file)

    new, names = folder / _WORK / "new", folder / _WORK / "names"
    new.mkdir()
    names.write_text(json.dumps(list(files)))
    seal(names)
    with ThreadPoolExecutor() as disk:  # its threads mostly wait, while the next files are made
        finished = each(lambda name: disk.submit(finish, _write(files[name], new / name)), files)
        return {name: done.result() for name, done in zip(files, finished, strict=True)}


def _stage_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(staged := folder / _WORK / "new" / MANIFEST, manifest)
    seal(staged)


def _write(write: Callable[[Path], object], file: Path) -> Path:
    try:
        write(file)
    except pl.exceptions.ComputeError as error:
        if code := re.search(r"\(os error (\d+)\)", str(error)):  # how the Parquet writer reports a full disk
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise
    return file


@contextmanager
def _claimed(folder: Path) -> Iterator[Path]:
    """The folder, locked, with an empty work folder in it. Whatever was made and not used is removed afterwards."""
    try:
        with ExitStack() as undo:
            for level in [*reversed(folder.parents), folder]:
                if not level.exists():
                    level.mkdir(mode=0o700, exist_ok=True)
                    undo.callback(_remove_if_empty, level)
            if not folder.is_dir():
                raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
            _lock(folder, undo)
            _tidy(folder)
            undo.callback(_tidy, folder)
            make_work_folder(folder / _WORK)
            yield folder
    except OSError as error:
        raise InputError(
            f"Cannot write the result to {folder}: {error.strerror or error}. Put that right, or choose another --out."
        ) from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _lock(folder: Path, undo: ExitStack) -> None:
    """Keep a second run from taking our work folder for a leftover. The system frees the lock after a kill."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        undo.callback(os.close, handle)
        with suppress(OSError):  # some network file systems have no locks
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None


def _tidy(folder: Path) -> None:
    """Undo an unfinished swap and remove the work folder. Safe to interrupt and to repeat."""
    work = folder / _WORK
    new, old = work / "new", work / "old"
    if old.exists() and (new / MANIFEST).exists():
        arrived = set(json.loads((work / "names").read_bytes())) & _names_in(folder) - _names_in(new)
        edited_since = changed_files(folder, read_manifest(new), arrived)
        _move(arrived.difference(edited_since), folder, new)
        _move(_manifest_last(_names_in(old) - _names_in(folder)), old, folder)
        shutil.rmtree(old)
    if work.exists():
        shutil.rmtree(work)


def _names_in(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir()}


def _manifest_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == MANIFEST, name))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (source / name).replace(target / name)
