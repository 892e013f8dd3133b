"""Resolve several sources into entities, look records up among them, and compare two runs."""

from __future__ import annotations  # so that help() shows the signatures where pyspark is not installed

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

lazy import polars as pl
lazy from pyspark.sql import SparkSession

from sameas.api.options import PathLike, check_threads, chosen_settings, saved_model
from sameas.errors import InputError
from sameas.runtime.progress import Progress
from sameas.runtime.threads import meanwhile, using_threads
from sameas.settings.applicable import check_applicable
from sameas.settings.checks import check_number
from sameas.settings.options import Settings, SourceSettings, TableSettings
from sameas.settings.toml import settings_to_dict
from sameas.spark.jobs import check_supported, resolve_on_spark, session_for
lazy from sameas.entities.diff import Diff, compare_runs
lazy from sameas.entities.ids import NO_ENTITY, entity_ids
lazy from sameas.entities.layout import name_sources
lazy from sameas.entities.lookup import Finder, Found
lazy from sameas.entities.resolution import Resolution, load_resolution
lazy from sameas.entities.store import open_store, sources_of
lazy from sameas.fields.ids import row_numbers
lazy from sameas.files.memory import read_memory, read_record
lazy from sameas.files.tables import Source, log_notes, read_table
lazy from sameas.jobs.entities import Request, run_resolve
lazy from sameas.model.saved import Model
lazy from sameas.result.alerts import Alerts
lazy from sameas.result.loading import load_result as load_any_result
lazy from sameas.result.result import Result
lazy from sameas.result.run import describe_earlier, describe_labels, describe_model, used
lazy from sameas.review.delivering import check_target, deliver

LEAST_PROBABILITY = 0.01
LOOKUP_BATCH = 5000  # rows, whose candidates are then a few hundred thousand


def resolve(
    sources: Mapping[str, Source] | Sequence[PathLike],
    *,
    since: PathLike | None = None,
    refit: bool = False,
    allow_shrinkage: bool = False,
    no_duplicates: Sequence[str] = (),
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    labels: Source | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    spark: SparkSession | None = None,
    progress: bool = False,
) -> Resolution:
    """Give one id to all the records, in any number of sources, that describe the same person or organisation.

    `sources` are tables by name, or paths, each named after its file. With `since`, the folder of an earlier run,
    they are today's full tables, and a source that is not given carries over. The earlier model, ids and decisions
    are kept, and only what has changed is scored; `refit` fits a new model and still keeps the ids. A source that has
    shrunk sharply is refused unless `allow_shrinkage` is set. The sources named in `no_duplicates` keep their records
    apart, as do those in which none are found. Labels name a record as `source:id`. The rest is as in `link`.

    >>> import polars as pl
    >>> crm = pl.DataFrame({"id": [1, 2], "name": ["Ada Quill", "Bo Tran"], "dob": ["1975-03-12", "1990-07-01"]})
    >>> loans = pl.DataFrame({"id": [1], "borrower": ["QUILL, Ada"], "born": ["12 March 1975"]})
    >>> resolve({"crm": crm, "loans": loans}).entities.rows()
    [('crm', '1', 'E1'), ('crm', '2', 'E2'), ('loans', '1', 'E1')]
    """
    check_threads(threads)
    named = name_sources(sources)
    if since is None and (refit or allow_shrinkage or not named):
        what = "refit" if refit else "allow_shrinkage" if allow_shrinkage else "a run with no sources"
        raise InputError(f"{what} needs an earlier run. Give its folder as --since (since=).")
    if refit and model is not None:
        raise InputError("refit fits a new model, and a saved one is given too. Leave out one of the two.")
    session = session_for(list(named.values()), spark)
    if session is not None and since is not None:
        raise InputError("--since does not run on Spark. Run it on one machine, where it scores only what has changed.")
    with closing(Progress(progress)) as bar, using_threads(threads):
        with meanwhile(lambda: run_resolve):  # reading needs little Python, so the engine loads meanwhile
            store = None if since is None else open_store(since)
        saved = saved_model(model) or (store.model if store and not refit else None)
        known = saved or (store and store.model)
        stated = _stated(settings, id, no_duplicates, sources_of(known)[2] if known else None, fixed=saved is not None)
        if session is None:
            result = run_resolve(Request(named, stated, saved, store, labels, allow_shrinkage, encoding), bar)
        else:
            check_supported(stated, threads)
            result = cast("Resolution", resolve_on_spark(session, named, stated, saved, labels, encoding, bar))
    rested_on = used(
        model=describe_model(saved, model) if model is not None else None,
        earlier_run=describe_earlier(store.run | {"inputs": store.run["sources"]}, since) if store else None,
        decisions=describe_labels(labels),
    )
    return cast("Resolution", replace(result, run=result.run | rested_on).sparing(labels, settings))


def _stated(
    settings: Settings | PathLike | None, id: str | None, apart: Sequence[str], earlier: Settings | None, *, fixed: bool
) -> Settings:
    """What the user states. That of an `earlier` model holds unless others are given, and must if it is `fixed`."""
    stated = chosen_settings(earlier if settings is None else settings, None, id)
    for name in [apart] if isinstance(apart, str) else apart:
        own = replace(stated.sources.get(name, SourceSettings()), duplicates=False)
        stated = replace(stated, sources={**stated.sources, name: own})
    others = {"method": None, "explicit": None, "left": TableSettings(), "right": TableSettings()}
    for name in (name for name, default in others.items() if getattr(stated, name) != default):
        raise InputError(f"resolve does not read the setting {name}. Leave it out; a source's own is [sources.NAME].")
    check_applicable(replace(stated, sources={}), 1)
    if stated.embedding.candidates:
        raise InputError("resolve does not read the setting embedding.candidates. Leave it out.")
    if fixed and earlier and settings_to_dict(stated) != settings_to_dict(earlier):
        raise InputError(
            "the settings are not those that the model was fitted with. Leave them out, or give --refit (refit=True) "
            "with --since, which fits a new model and keeps the ids."
        )
    return stated


class Entities:
    """The entities in the folder of a `resolve`, opened for lookups. Threads may share it.

    A record is found if the probability that it belongs to some entity reaches `min_probability`, which is by default
    that of a match. The run is held in memory, so the answers stay the same when its folder is replaced.
    """

    def __init__(self, folder: PathLike, *, min_probability: float | None = None) -> None:
        if min_probability is not None:
            check_number("min_probability", min_probability, LEAST_PROBABILITY, 1)
        self._store = open_store(folder)
        self._least = min_probability or self._store.model.settings.match_probability
        self._finder = Finder(self._store)

    def __repr__(self) -> str:
        return f"<{self._store.run['outcome']['clusters']:,} entities of {', '.join(self._store.stack.layouts)}>"

    def find(self, record: Mapping[str, Any], *, source: str | None = None) -> list[Found]:
        """The entities that a record may belong to, best first. A stranger gets none.

        The record is laid out as the `source` is, with None for a missing value. With no source, each key must be a
        column of some source, a role such as `full_name`, or a usual header for one.
        """
        if not isinstance(record, Mapping) or not all(isinstance(key, str) for key in record):
            raise InputError(f"the record is a {type(record).__name__}, but must be a dict of columns and values.")
        reading = self._finder.reading(list(record), source)
        if unknown := [key for key in record if not reading.uses(key) and not self._finder.knows(key, source)]:
            raise InputError(f"the record has {unknown[0]!r}, which is no column of {source or 'a source'}. Rename it.")
        cells = {key: value for key, value in record.items() if reading.uses(key) and value is not None}
        if not cells:
            return []
        with using_threads(1):
            frame = read_memory(read_record(cells, "the record"), "the record")
            return self._finder.find(frame, reading, self._least)[0]

    def lookup(self, records: Source, *, source: str | None = None, encoding: str | None = None) -> pl.DataFrame:
        """`id`, `entity_id`, `probability`, the most similar `record` and the `reasons`, for each row of a table.

        A row has its best entity, or none. It goes by its number unless the table has an id. Columns that no source
        has, and whose headers give no role, are left out.
        """
        table = read_table(records, label="records", encoding=encoding)
        frame, reading = table.frame, self._finder.reading(table.frame.columns, source)
        if not reading.names:
            raise InputError(f"no column of {table.name} can be compared. Name them as one of the sources does.")
        keys = [one.id for one in self._store.stack.layouts.values() if source in (None, one.name)]
        key = next((name for name in frame.columns if name in keys or name.casefold() == "id"), None)
        unused = [name for name in frame.columns if name != key and not reading.uses(name)]
        log_notes([*table.notes, *([f"Not compared: {', '.join(map(repr, unused))}."] if unused else [])])
        best = [
            own[0] if own else None
            for some in frame.iter_slices(LOOKUP_BATCH)
            for own in self._finder.find(some, reading, self._least)
        ]
        rows = [(None,) * 4 if one is None else (*one[:3], one.in_words()) for one in best]
        schema = {"entity_id": pl.String, "probability": pl.Float64, "record": pl.String, "reasons": pl.String}
        ids = row_numbers(frame.height) if key is None else frame[key]
        return pl.DataFrame(rows, schema, orient="row").insert_column(0, ids.alias("id"))

    def current(self, entity_id: str) -> str | None:
        """The id that an entity has now: its own, that of the entity it was merged into, or None if it is gone."""
        numbers = self._store.state.numbers
        number = int(text) if (text := str(entity_id)[1:]).isdecimal() else NO_ENTITY
        if not NO_ENTITY < number <= numbers.issued or entity_id != f"E{number}":
            raise InputError(f"no entity has ever had the id {entity_id!r}. Give one as entities.csv has it.")
        heirs = entity_ids(numbers.retired.filter(entity=number)["heir"])
        return heirs[0] if len(heirs) else entity_id


def lookup(
    folder: PathLike,
    records: Source,
    out: PathLike | None = None,
    *,
    source: str | None = None,
    min_probability: float | None = None,
    overwrite: bool = False,
    encoding: str | None = None,
) -> pl.DataFrame:
    """`Entities(folder).lookup(records)`. `out` is a .csv, .parquet or .xlsx file to write."""
    entities = Entities(folder, min_probability=min_probability)
    if out is not None:
        run = entities._store.run
        spared = [
            Path(one) for one in (records, *(own["path"] for own in run["sources"])) if isinstance(one, str | Path)
        ]
        check_target(Path(out), spared, Path(folder), run, overwrite)
    table = entities.lookup(records, source=source, encoding=encoding)
    if out is not None:
        deliver(table, Path(out), Path(folder), run)
    return table


def load_result(
    folder: PathLike, *, inputs: Source | Sequence[Source] | None = None, encoding: str | None = None
) -> Result | Alerts:
    """The result that was saved in this folder: a `Resolution` if it is that of `resolve`.

    `explain` reads the input files of a link or a dedupe again. If they have moved, give all of them as `inputs`, in
    the order of the job. `encoding` is theirs, for a result that does not record it.
    """
    result = load_any_result(folder, inputs=inputs, encoding=encoding)
    return load_resolution(result, Path(folder)) if isinstance(result, Result) and "sources" in result.run else result


def diff(before: Result | Alerts | PathLike, after: Result | Alerts | PathLike) -> Diff:
    """What differs between two runs of one job, or their folders: pairs, entities, weights and columns.

    >>> import polars as pl, sameas
    >>> names, born = ["Ada Quill", "Bo Tran", "Ada M. Quill"], ["1975-03-12", "1990-07-01", "1975-03-12"]
    >>> table = pl.DataFrame({"name": names, "born": born})
    >>> diff(sameas.dedupe(table[:2]), sameas.dedupe(table)).pairs.select("left_id", "right_id", "change").rows()
    [('1', '3', 'gained')]
    """
    return compare_runs(*(one if isinstance(one, Result | Alerts) else load_result(one) for one in (before, after)))
