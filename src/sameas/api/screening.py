"""Screen a table of customers, and test the screening."""

from __future__ import annotations  # so that help() shows the signatures where pyspark is not installed

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

lazy from pyspark.sql import SparkSession

from sameas.api.options import PathLike, check_threads, chosen_settings, saved_model
from sameas.errors import InputError
from sameas.runtime.progress import Progress
from sameas.runtime.threads import using_threads
from sameas.settings.checks import check_type, check_whole
from sameas.settings.options import Settings
from sameas.settings.screening import Screening, check_screening_settings
from sameas.spark.jobs import check_supported, session_for
from sameas.spark.session import on_driver
lazy from sameas.files.tables import Source
lazy from sameas.jobs.screening import Controls, Customers, Inputs, LocalCustomers, run_screening
lazy from sameas.jobs.selftest import run_selftest
lazy from sameas.labels.store import needs_four_eyes
lazy from sameas.model.saved import Model
lazy from sameas.result.alerts import Alerts, has_four_eyes, load_alerts
lazy from sameas.result.id_types import with_id_types
lazy from sameas.result.run import describe_earlier, describe_model, used
lazy from sameas.result.selftest import SelfTest
lazy from sameas.screening.model import stated_screening
lazy from sameas.spark.screening import ClusterCustomers, SparkAlerts

_STAGES = {"reading": 25, "screening": 73, "tabulating": 2}  # per cent


def screen(
    customers: Source,
    lists: Source | Sequence[Source],
    *,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    list_id: str | None = None,
    prior: float | None = None,
    alert_probability: float | None = None,
    model: Model | PathLike | None = None,
    since: Alerts | PathLike | None = None,
    decisions: PathLike | None = None,
    four_eyes: bool | None = None,
    allow_shrinkage: bool = False,
    encoding: str | None = None,
    list_encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
    spark: SparkSession | None = None,
) -> Alerts:
    """Find the customers who may be on the watch lists.

    A list is a file or folder as its publisher ships it, or any table of parties, whose id column is `list_id`.
    `prior` is the chance that a given customer is a given party. Pairs alert from `alert_probability`, and always if
    the names are the same. With `model`, an earlier screening's model or folder, the counts of words are frozen.
    `since` is an earlier screening or its folder: its model and its store of `decisions` are used unless others are
    given, and only what has changed is scored. A list that is missing since then is refused, and so is an input that is
    much smaller, unless `allow_shrinkage`. With `four_eyes`, a clearance takes effect when a second reviewer agrees;
    later runs keep that. `list_encoding` is by default `encoding`. The rest is as in `link`.

    >>> import polars as pl
    >>> ours = pl.DataFrame({"id": ["c1", "c2"], "name": ["Bo Tran", "Yevgeny Zorkalsev"], "dob": ["1990", "1975"]})
    >>> listed = pl.DataFrame({"id": ["L7"], "name": ["ЗОРКАЛЬЦЕВ, Евгений"], "born": ["1975-03-12"]})
    >>> screen(ours, listed).alerts.select("customer_id", "list_id", "listed_name").rows()
    [('c2', 'L7', 'ЗОРКАЛЬЦЕВ, Евгений')]
    """
    check_threads(threads)
    check_type("four_eyes", four_eyes, bool, "True or False")
    check_type("allow_shrinkage", allow_shrinkage, bool, "True or False")
    if decisions is not None and not Path(decisions).parent.is_dir():
        raise InputError(f"there is no folder for the decisions in {decisions}. Check the path, or make the folder.")
    chosen = screening_settings(settings, id, list_id)
    session = session_for([customers], spark)
    if session is not None:
        check_supported(chosen, threads)
    earlier = load_alerts(since) if isinstance(since, str | os.PathLike) else getattr(since, "local", since)
    if earlier is not None and not isinstance(earlier, Alerts):
        raise InputError(f"since is a {type(since).__name__}, but must be an earlier screening or its folder.")
    saved, screening = screening_model(earlier.model if earlier and model is None else model, prior, alert_probability)
    store = Path(decisions).absolute() if decisions is not None else earlier.decisions if earlier else None
    if four_eyes is None and (needs_four_eyes(store) or (earlier and has_four_eyes(earlier.run))):
        four_eyes = True
    controls = Controls(earlier, store, four_eyes, allow_shrinkage)
    inputs = _inputs(customers, lists, chosen, encoding, list_encoding, session)
    with closing(Progress(progress, _STAGES)) as bar, using_threads(threads):
        result = run_screening(inputs, screening, saved, controls, bar)[0].sparing(settings, store)
    result = result.having_used(
        model=describe_model(saved, since if model is None else model),
        earlier_run=describe_earlier(earlier.run if earlier else None, since),
    )
    if session is None:
        return replace(result, run=with_id_types(result.run, [customers, *inputs.lists])).with_typed_ids()
    return cast("Alerts", SparkAlerts(result, session))


def selftest(
    customers: Source,
    lists: Source | Sequence[Source],
    *,
    seed: int = 0,
    settings: Settings | PathLike | None = None,
    id: str | None = None,
    list_id: str | None = None,
    prior: float | None = None,
    alert_probability: float | None = None,
    model: Model | PathLike | None = None,
    encoding: str | None = None,
    list_encoding: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> SelfTest:
    """Measure what `screen` would find of the lists' own parties under altered names, and its rate of alerts.

    The same `seed` and lists give the same test. The other options are those of `screen`.
    """
    check_threads(threads)
    check_whole("seed", seed, 0, 2**31)
    chosen = screening_settings(settings, id, list_id)
    saved, screening = screening_model(model, prior, alert_probability)
    inputs = _inputs(customers, lists, chosen, encoding, list_encoding, session_for([customers], None))
    with closing(Progress(progress, _STAGES)) as bar, using_threads(threads):
        test = run_selftest(inputs, screening, saved, seed, bar)
    return replace(test, run=test.run | used(model=describe_model(saved, model)))


def _inputs(
    customers: Source,
    lists: Source | Sequence[Source],
    settings: Settings,
    encoding: str | None,
    list_encoding: str | None,
    session: SparkSession | None,
) -> Inputs:
    opened: Callable[[], Customers] = partial(LocalCustomers, customers, encoding)
    if session is not None:
        opened = partial(ClusterCustomers, session, customers, encoding)
    return Inputs(opened, as_lists(lists), settings, encoding, list_encoding or encoding)


def as_lists(lists: Source | Sequence[Source]) -> list[Source]:
    sources = list(lists) if isinstance(lists, list | tuple) else [lists]
    if not sources:
        raise InputError("no list is given, so screening would prove nothing. Name at least one.")
    return list(map(on_driver, sources))


def screening_settings(settings: Settings | PathLike | None, id: str | None, list_id: str | None) -> Settings:
    chosen = chosen_settings(settings, None, None)
    check_screening_settings(chosen)
    left = chosen.left if id is None else replace(chosen.left, id=id)
    return replace(chosen, left=left, right=chosen.right if list_id is None else replace(chosen.right, id=list_id))


def screening_model(
    model: Model | PathLike | None, prior: float | None, alert_probability: float | None
) -> tuple[Model | None, Screening]:
    """The saved model, if any, and its prior and cut-off unless others are stated."""
    saved = saved_model(model)
    stated = {"prior": prior, "alert_probability": alert_probability}
    usual = stated_screening(saved) if saved else Screening()
    return saved, replace(usual, **{name: value for name, value in stated.items() if value is not None})
