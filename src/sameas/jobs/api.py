"""The functions that users call. Options are checked here, once, and the heavy libraries load only when needed."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from sameas.errors import InputError
from sameas.runtime.progress import Progress
from sameas.runtime.threads import using_threads
from sameas.settings.applicable import check_applicable
from sameas.settings.embedding import Method
from sameas.settings.options import Cardinality, Settings
from sameas.settings.toml import load_settings, settings_from_dict

if TYPE_CHECKING:
    from sameas.files.tables import Source
    from sameas.model.saved import Model
    from sameas.result.result import Result

PathLike: TypeAlias = str | os.PathLike[str]


def link(
    left: Source,
    right: Source,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    cardinality: Cardinality | None = None,
    method: Method | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Result:
    """Find the records of two tables that describe the same person.

    Each table is a path, or a Polars, pandas or Arrow table. `settings` is a `Settings` or the path of a TOML file;
    `id`, `cardinality` and `method` override it. `method` replaces the probabilistic model with a deterministic
    comparison of embedded names. With `model`, an earlier result's model or folder, nothing is trained.
    `encoding` is that of text files which are not UTF-8. Bad input raises `InputError`.

    >>> import polars as pl
    >>> ours = pl.DataFrame({"id": ["c1", "c2"], "name": ["Ada Quill", "Bo Tran"], "dob": ["1975-03-12", "1990-07-01"]})
    >>> theirs = pl.DataFrame({"id": ["r1"], "name": ["QUILL, Ada"], "born": ["12 March 1975"]})
    >>> link(ours, theirs).links.select("left_id", "right_id", "decision").rows()
    [('c1', 'r1', 'match')]
    """
    return _run((left, right), settings, id, cardinality, method, model, encoding, threads, progress)


def dedupe(
    records: Source,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    method: Method | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Result:
    """Group the records of one table that describe the same person. The options are those of `link`.

    >>> import polars as pl
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> dedupe(pl.DataFrame({"name": names, "born": born})).clusters.rows()
    [('1', '1'), ('2', '2'), ('3', '1')]
    """
    return _run((records,), settings, id, None, method, model, encoding, threads, progress)


def inspect(
    first: Source,
    second: Source | None = None,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    encoding: str | None = None,
) -> str:
    """The settings that `dedupe` would infer for one table, or `link` for two, as TOML that both accept."""
    from sameas.fields.infer import describe_plan
    from sameas.jobs.reading import read_and_plan

    chosen = _settings(settings, None, id, None)
    _, plan = read_and_plan((first,) if second is None else (first, second), chosen, None, encoding)
    return describe_plan(plan, chosen)


def _run(
    sources: tuple[Source, ...],
    settings: Settings | PathLike | None,
    id: str | None,
    cardinality: Cardinality | None,
    method: Method | None,
    model: Model | PathLike | None,
    encoding: str | None,
    threads: int | None,
    show: bool,
) -> Result:
    _check_threads(threads)
    from sameas.model.saved import Model, load_model

    if method is not None and model is not None:
        check_applicable(Settings(method=method), len(sources), with_model=True)  # before looking for the model
    saved = model if model is None or isinstance(model, Model) else load_model(model)
    chosen = _settings(settings, saved, id, cardinality)
    chosen = chosen if method is None else replace(chosen, method=method)
    check_applicable(chosen, len(sources), with_model=saved is not None)
    progress = Progress(show)
    try:
        with using_threads(threads):
            if chosen.method is not None:
                from sameas.jobs.embedding import run_method

                return run_method(sources, chosen, chosen.method, encoding, progress)
            from sameas.jobs.linkage import run

            return run(sources, chosen, saved, encoding, progress)
    finally:
        progress.close()


def _check_threads(threads: int | None) -> None:
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise InputError(f"threads is {threads!r}, but must be a whole number of at least 1.")


def _settings(
    settings: Settings | PathLike | None, model: Model | None, id: str | None, cardinality: Cardinality | None
) -> Settings:
    if settings is None:
        settings = settings_from_dict(model.parameters["settings"]) if model else Settings()
    elif isinstance(settings, str | os.PathLike):
        settings = load_settings(settings)
    elif not isinstance(settings, Settings):
        raise InputError(f"settings is a {type(settings).__name__}, but must be a Settings or the path of a TOML file.")
    if id is not None:
        settings = replace(
            settings, id=id, left=replace(settings.left, id=None), right=replace(settings.right, id=None)
        )
    return replace(settings, cardinality=cardinality) if cardinality else settings
