"""Writing a folder of results whole or not at all.

The folder may hold other people's files, or be the working directory, so it cannot be swapped as one. Files are
written to a hidden work folder inside it and then renamed into place. `run.json` marks a complete result: it is the
first file to leave and the last to arrive. A swap that was cut short is undone, at once or by the next run.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
lazy import fcntl

import polars as pl

from sameas.errors import InputError
from sameas.runtime.threads import each

MANIFEST = "run.json"
_WORK = ".sameas-unfinished"


def check_destination(path: str | os.PathLike[str], names: Collection[str], inputs: Sequence[Path] = ()) -> None:
    """Raise `InputError` now if `write_folder` would refuse later. Also tidies up after a run that was killed."""
    with _claimed(Path(path)) as folder:
        _files_to_replace(folder, names, inputs)


def write_folder(
    path: str | os.PathLike[str], files: Mapping[str, Callable[[Path], None]], *, inputs: Sequence[Path] = ()
) -> None:
    """Write a result in place of any earlier one, and touch nothing else.

    Each callable writes its file, or a folder of Parquet files, at the path that it is given, on any thread.
    One of them is `run.json`, an object with `"program": "sameas"` and the names of all the `"files"`.
    """
    if MANIFEST not in files or any(Path(name).name != name or name in ("", "..", _WORK) for name in files):
        raise ValueError(f"Expected plain file names that include {MANIFEST}, not {list(files)}.")
    with _claimed(Path(path)) as folder:
        _files_to_replace(folder, files, inputs)
        new, old = folder / _WORK / "new", folder / _WORK / "old"
        new.mkdir()
        with ThreadPoolExecutor() as disk:  # its threads only wait, while the next files are made
            for sealed in each(lambda name: disk.submit(_seal, _write(files[name], new / name)), files):
                sealed.result()
        (folder / _WORK / "names").write_text(json.dumps(list(files)))
        _seal(folder / _WORK / "names")
        earlier = _files_to_replace(folder, files, inputs)  # again, because writing takes time
        old.mkdir()
        _move(reversed(_manifest_last(earlier)), folder, old)
        _move(_manifest_last(files), new, folder)


def _write(write: Callable[[Path], None], file: Path) -> Path:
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
            (folder / _WORK).mkdir(mode=0o700)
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
        _move(arrived, folder, new)
        _move(_manifest_last(_names_in(old)), old, folder)
        old.rmdir()
    if work.exists():
        shutil.rmtree(work)


def _files_to_replace(folder: Path, names: Collection[str], inputs: Sequence[Path]) -> set[str]:
    """The files of the earlier result, less any input. Raises if something else has one of the new names."""
    ours = _earlier_result(folder)
    for name in sorted({*ours, *names, MANIFEST}):
        target = folder / name
        if target.exists() and any(_holds(target, source) for source in map(Path, inputs)):
            if name in names or name == MANIFEST:
                raise InputError(f"{target} is an input, and the result would replace it. Choose another --out.")
            ours.discard(name)
        elif name not in ours and os.path.lexists(target):
            raise InputError(f"{target} exists and is not part of a sameas result. Move it, or choose another --out.")
    return ours


def _holds(target: Path, source: Path) -> bool:
    return source.exists() and any(map(target.samefile, (source, *source.resolve().parents)))


def _earlier_result(folder: Path) -> set[str]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError, IsADirectoryError, ValueError:
        return set()
    match manifest:
        case {"program": "sameas", "files": list(names)}:
            return {name for name in _names_in(folder) if name in (*names, MANIFEST) and _is_output(folder / name)}
    return set()


def _is_output(path: Path) -> bool:
    return path.is_file() or (path.suffix == ".parquet" and path.is_dir())


def _names_in(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir()}


def _manifest_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == MANIFEST, name))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (source / name).replace(target / name)


def _seal(file: Path) -> None:
    """Make a file private, and get it onto the disk: some file systems only now say that they are full."""
    if file.is_dir():
        file.chmod(0o700)
        for part in file.iterdir():
            _seal(part)
        return
    file.chmod(0o600)
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())
