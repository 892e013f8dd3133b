"""Link, deduplicate, sweep and inspect."""

from __future__ import annotations  # so that help() shows the signatures where pyspark is not installed

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from operator import or_
from typing import Any, NamedTuple, cast, get_args

lazy import polars as pl
lazy from pyspark.sql import SparkSession

from sameas.api.options import PathLike, check_threads, chosen_settings, saved_model
from sameas.errors import InputError
from sameas.runtime.progress import Progress
from sameas.runtime.threads import using_threads
from sameas.settings.applicable import check_applicable, with_saved_explicit
from sameas.settings.checks import check_choice, check_type, check_whole, refuse
from sameas.settings.embedding import MOST_SEED, MOST_TRIALS, TRIALS, Method
from sameas.settings.options import CUT_OFFS, Cardinality, Settings
from sameas.spark.jobs import check_supported, run_on_spark, session_for
lazy from sameas.fields.infer import describe_plan
lazy from sameas.files.tables import Source
lazy from sameas.jobs.explicit import preview_rules
lazy from sameas.jobs.methods import run_job
lazy from sameas.jobs.reading import read_and_plan
lazy from sameas.jobs.sweep import run_sweep
lazy from sameas.model.saved import Model
lazy from sameas.result.id_types import with_id_types
lazy from sameas.result.result import Result, input_tables
lazy from sameas.result.run import describe_labels, describe_model, used
lazy from sameas.result.sweep import Sweep
lazy from sameas.settings.toml import settings_from_dict

_SWEEP_STAGES = {"reading": 1, "cleaning": 1, "sweeping": 98}  # per cent


class _Stated(NamedTuple):
    """Options that override the settings of the same names."""

    cardinality: Cardinality | None
    false_match_rate: float | None
    missed_match_rate: float | None
    method: Method | None

    def over(self, settings: Settings) -> Settings:
        changes: dict[str, Any] = {}
        for name, value in self._asdict().items():
            if value is not None:
                rivals = next((names for names in CUT_OFFS if name in names), ())
                changes |= {rival: getattr(Settings, rival) for rival in rivals} | {name: value}
        return replace(settings, **changes)


def link(
    left: Source,
    right: Source,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    cardinality: Cardinality | None = None,
    false_match_rate: float | None = None,
    missed_match_rate: float | None = None,
    labels: Source | None = None,
    method: Method | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    spark: SparkSession | None = None,
    progress: bool = False,
) -> Result:
    """Find the records of two tables that describe the same person.

    Each table is a path, or a Polars, pandas or Arrow table. `settings` is a `Settings` or the path of a TOML file;
    the options of the same names override it. `false_match_rate` and `missed_match_rate` bound the errors, and so set
    the cut-offs. `labels` is a table of pairs with a known answer, which are decided so and learned from.
    `method` replaces the probabilistic model with a deterministic comparison of embedded names. With `model`, an
    earlier result's model or folder, nothing is trained. `encoding` is that of text files which are not UTF-8. Bad
    input raises `InputError`.

    If a table is a Spark DataFrame, or `spark` is a session with which to read the paths, the job runs on that cluster
    and the result's tables are Spark DataFrames.

    >>> import polars as pl
    >>> ours = pl.DataFrame({"id": ["c1", "c2"], "name": ["Ada Quill", "Bo Tran"], "dob": ["1975-03-12", "1990-07-01"]})
    >>> theirs = pl.DataFrame({"id": ["r1"], "name": ["QUILL, Ada"], "born": ["12 March 1975"]})
    >>> link(ours, theirs).links.select("left_id", "right_id", "decision").rows()
    [('c1', 'r1', 'match')]
    """
    stated = _Stated(cardinality, false_match_rate, missed_match_rate, method)
    return _run((left, right), settings, id, stated, labels, model, encoding, threads, progress, spark)


def dedupe(
    records: Source,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    false_match_rate: float | None = None,
    missed_match_rate: float | None = None,
    labels: Source | None = None,
    method: Method | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    spark: SparkSession | None = None,
    progress: bool = False,
) -> Result:
    """Group the records of one table that describe the same person. The options are those of `link`.

    >>> import polars as pl
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> dedupe(pl.DataFrame({"name": names, "born": born})).clusters.rows()
    [('1', '1'), ('2', '2'), ('3', '1')]
    """
    stated = _Stated(None, false_match_rate, missed_match_rate, method)
    return _run((records,), settings, id, stated, labels, model, encoding, threads, progress, spark)


def sweep(
    left: Source,
    right: Source | None = None,
    *,
    truth: Source,
    method: Method | Sequence[Method] | None = None,
    trials: int = TRIALS,
    seed: int = 0,
    all_parameters: bool = False,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Sweep:
    """Try random parameters of the deterministic methods on two tables, or on one, whose matches are known.

    `truth` has `left_id` and `right_id`, or `id` and `entity`. Each `method` (by default that of the settings, or
    tfidf) gets `trials` draws of the vector length and the two thresholds. `all_parameters` also draws the bucket
    length, the number of hash tables, and whether address, city and country are used. The rest is as in `link`.

    >>> import polars as pl
    >>> ours, theirs = pl.DataFrame({"name": ["Ada Quill", "Bo Tran"]}), pl.DataFrame({"name": ["QUILL, Ada"]})
    >>> study = sweep(ours, theirs, truth=pl.DataFrame({"left_id": [1], "right_id": [1]}), trials=5)
    >>> link(ours, theirs, settings=study.best_settings()).links.select("left_id", "right_id", "similarity").rows()
    [('1', '1', 1.0)]
    """
    check_threads(threads)
    check_whole("trials", trials, 1, MOST_TRIALS)
    check_whole("seed", seed, 0, MOST_SEED)
    check_type("all_parameters", all_parameters, bool, "true or false", optional=False)
    sources = (left,) if right is None else (left, right)
    chosen = chosen_settings(settings, None, id)
    if chosen.explicit is not None:
        raise InputError("the [explicit] settings would be ignored, since a sweep tries the methods. Leave them out.")
    methods = _methods((chosen.method or "tfidf") if method is None else method)
    # The vector length is drawn, and sub-words need only one of the methods to be word2vec.
    chosen = replace(chosen, method=None, embedding=replace(chosen.embedding, vector_length=None))
    check_applicable(replace(chosen, method="word2vec" if "word2vec" in methods else "tfidf"), len(sources))
    with closing(Progress(progress, _SWEEP_STAGES)) as bar, using_threads(threads):
        return run_sweep(sources, truth, chosen, methods, trials, seed, all_parameters, encoding, bar)


def inspect(
    first: Source,
    second: Source | None = None,
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    encoding: str | None = None,
) -> str:
    """The settings that `dedupe` would infer for one table, or `link` for two, as TOML that both accept.

    If the settings state an explicit model, comments at the top say how many pairs each of its rules would give.
    """
    chosen = chosen_settings(settings, None, id)
    sources = (first,) if second is None else (first, second)
    if chosen.explicit is not None:
        check_applicable(chosen, len(sources))
    tables, plan = read_and_plan(sources, chosen, None, encoding)
    comments = [*plan.warnings, *(note for table in tables for note in table.notes)]
    if chosen.explicit is not None:
        comments += preview_rules(chosen.explicit, tables, plan)
    return describe_plan(replace(plan, warnings=tuple(comments)), chosen)


def _run(
    sources: tuple[Source, ...],
    settings: Settings | PathLike | None,
    id: str | None,
    stated: _Stated,
    labels: Source | None,
    model: Model | PathLike | None,
    encoding: str | None,
    threads: int | None,
    show: bool,
    spark: SparkSession | None,
) -> Result:
    check_threads(threads)
    if stated.method is not None and model is not None:
        check_applicable(Settings(method=stated.method), len(sources), with_model=True)  # before looking for the model
    saved = saved_model(model)
    chosen = stated.over(chosen_settings(settings, saved, id))
    if saved is not None:
        chosen = with_saved_explicit(chosen, saved.settings.explicit)
    check_applicable(chosen, len(sources), with_model=saved is not None, with_labels=labels is not None)
    if (session := session_for(sources, spark)) is not None:
        check_supported(chosen, threads)
    with closing(Progress(show)) as progress, using_threads(threads):
        if session is not None:
            result = cast("Result", run_on_spark(session, sources, chosen, saved, labels, encoding, progress))
        else:
            result = run_job(sources, chosen, saved, labels, encoding, progress)
    result = replace(
        result, run=result.run | used(model=describe_model(saved, model), decisions=describe_labels(labels))
    )
    if session is None:
        result = replace(result, run=with_id_types(result.run, sources)).with_typed_ids()
    return result.sparing(labels, settings)


def run_again(result: Result, labels: pl.DataFrame, taught: pl.DataFrame) -> Result:
    """The job of a result once more, on the same inputs and settings. Of its labels, only the `taught` train it."""
    tables = cast("tuple[Source, ...]", tuple(input_tables(result)))
    settings, encoding = settings_from_dict(result.run["settings"]), result.run["inputs"][0].get("encoding")

    def run(known: pl.DataFrame, model: Model | None) -> Result:
        return _run(tables, settings, None, _Stated(None, None, None, None), known, model, encoding, None, False, None)

    again = run(taught, None) if taught.height else result
    if taught.height < labels.height:
        again = run(labels, again.model)
    kept = [{key: own[key] for key in ("id_type", "id_inferred") if key in own} for own in result.run["inputs"]]
    return replace(again, run=again.run | {"inputs": [*map(or_, again.run["inputs"], kept, strict=True)]})


def _methods(given: Method | Sequence[Method]) -> list[Method]:
    methods = [given] if isinstance(given, str) else given
    if not isinstance(methods, Sequence) or not methods:
        raise refuse("method", given, "a method or a list of them", "Name one, or leave it out.")
    for method in methods:
        check_choice("method", method, get_args(Method))
    return sorted(set(methods))
