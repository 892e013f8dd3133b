"""Files that only their owner can read, made in a work folder and then renamed into place."""

import os
import sys
from pathlib import Path


def make_work_folder(path: Path) -> None:
    """Make the folder in which files are written before they are renamed into place.

    On Windows, mode 700 gives a folder's files owner-only rights, which they keep when they are renamed out of it.
    There the work folder inherits its rights instead, so that the files get those of the folder that they end up in.
    """
    path.mkdir(mode=0o777 if sys.platform == "win32" else 0o700)


def seal(file: Path) -> None:
    """Make a file private, and get it onto the disk: some file systems only now say that they are full."""
    if file.is_dir():
        file.chmod(0o700)
        for part in file.iterdir():
            seal(part)
        return
    file.chmod(0o600)
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())
