"""How the parts of a result are written to files, and read back."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from sameas.errors import InputError, cause_of
from sameas.files.folder import Writers, recover, write_folder
from sameas.files.manifest import CHECKSUMS, MANIFEST, write_json
from sameas.version import FORMAT
lazy from sameas.model.saved import COUNTS_FILE, PARAMETERS_FILE, Model

_ROW_GROUP = 1 << 15  # rows. Groups are encoded side by side, so even a small file has several


def write_result(
    folder: str | os.PathLike[str],
    files: Writers,
    run: dict[str, Any],
    inputs: Sequence[Path],
) -> None:
    """Write these files and a run.json that lists them, whole or not at all. None of `inputs` is replaced."""
    manifest = partial(write_json, document=run | {"files": [*files, MANIFEST]})
    write_folder(folder, {**files, MANIFEST: manifest}, inputs=inputs)


def model_files(model: Model | None) -> dict[str, Callable[[Path], Any]]:
    """The writers of the files of a model, if there is one."""
    if model is None:
        return {}
    counts = model.stored_counts
    return {
        PARAMETERS_FILE: partial(write_json, document=model.parameters),
        COUNTS_FILE: partial(write_frame, frame=counts) if isinstance(counts, pl.DataFrame) else counts.write,
    }


def write_frame(path: Path, frame: pl.DataFrame) -> None:
    frame.write_parquet(path, compression="lz4", statistics=False, row_group_size=_ROW_GROUP)


def read_frame(path: Path) -> pl.DataFrame:
    """The table in a Parquet file. Polars gets bytes and never the path, which it might take for a URL or a pattern."""
    return pl.read_parquet(path.read_bytes())


def read_run(folder: Path, *jobs: str) -> dict[str, Any]:
    """The contents of run.json, which must be that of one of these jobs, without the checksums."""
    recover(folder)
    match run := json.loads((folder / MANIFEST).read_bytes()):
        case {"program": "sameas", "format": int(version)} if version > FORMAT:
            raise InputError(
                f"{folder} has format version {version}, and this sameas reads up to {FORMAT}. Upgrade it."
            )
        case {"program": "sameas", "job": job} if job in jobs:
            return {key: value for key, value in run.items() if key != CHECKSUMS}
    raise InputError(f"{folder} does not hold the result of a {' or '.join(jobs)}. Give the --out folder of one.")


@contextmanager
def reading_result(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Turns whatever goes wrong with a missing or damaged file into `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{folder} does not hold a whole result: {type(error).__name__}: {cause_of(error)}. "
            "Give the --out folder of a run, with its files as they were written."
        ) from error
