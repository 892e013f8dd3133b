"""What an executor remembers between steps. It only saves time: a task that finds nothing makes the value again."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

_latest: dict[Path, Any] = {}


def own_folder(name: str) -> Path:
    """A private folder, which Spark removes with the executor. It would leave one in the working directory."""
    local = os.environ["SPARK_LOCAL_DIRS"].split(",")[0]
    folder = Path(local, f"sameas-{name}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def recall(job: str, key: str) -> Any:
    """What was remembered under this key, or None."""
    if (file := _file(job, key)) not in _latest:
        forget()
        with suppress(OSError), file.open("rb") as stream:
            _latest[file] = pickle.load(stream)
    return _latest.get(file)


def remember[Value](job: str, key: str, make: Callable[[], Value]) -> Value:
    """The value under this key, which is made if need be. That also clears the disk of other jobs' values."""
    value: Value | None = recall(job, key)
    if value is None:
        value, file = make(), _file(job, key)
        forget()
        _latest[file] = value
        with suppress(OSError):
            for other in file.parent.iterdir():
                if not other.name.startswith(job):
                    other.unlink(missing_ok=True)
            with NamedTemporaryFile(dir=file.parent, prefix=job, delete=False) as stream:
                pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
            Path(stream.name).replace(file)
    return value


def forget() -> None:
    """Free the memory of the latest value."""
    _latest.clear()


def _file(job: str, key: str) -> Path:
    return own_folder("records") / f"{job}-{hashlib.sha256(key.encode()).hexdigest()}"
