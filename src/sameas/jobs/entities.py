"""Resolve several sources into entities: for the first time, or following on from an earlier run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.entities.comparing import accept_losses, compare_rows
from sameas.entities.decisions import NO_DECISIONS, read_decisions
from sameas.entities.describing import describe_changes, describe_sources
from sameas.entities.ids import DECIDED, UNTOUCHED, History, first_numbers, follow_numbers
from sameas.entities.index import Index
from sameas.entities.layout import ID, Stack
from sameas.entities.resolution import Resolution, as_resolution
from sameas.entities.searching import SEARCH, search_pairs, with_search_counts
from sameas.entities.stacking import stack_sources
from sameas.entities.store import LABELS, State, Store, sources_of, with_sources
from sameas.entities.tabulating import group_rows, result_of_pairs, with_entities
from sameas.fields.records import Records
from sameas.files.tables import Source, read_table
from sameas.jobs.linkage import find_linkage
from sameas.jobs.night import as_answers, run_night
from sameas.labels.pairs import read_labels, still_true
from sameas.labels.store import ENDS
from sameas.model.following import GROWN
from sameas.model.saved import FieldModel, Model
from sameas.result.assembling import assemble, draft_result
from sameas.result.job import Job
from sameas.result.result import Result
from sameas.result.run import input_paths
from sameas.result.scored import MATCH, Scored
from sameas.runtime.arrays import Ints, Longs
from sameas.runtime.progress import Progress
from sameas.runtime.threads import each
from sameas.settings.options import Settings
from sameas.version import __version__

MOST_CHANGED = 0.25  # of the rows; with more, their neighbours are most of the table, and a full run is quicker


class Request(NamedTuple):
    """What `resolve` is asked to do."""

    sources: Mapping[str, Source]
    stated: Settings
    model: Model | None  # None: one is fitted
    store: Store | None  # of the earlier run
    labels: Source | None
    allow_shrinkage: bool
    encoding: str | None


def run_resolve(request: Request, progress: Progress) -> Resolution:
    """The entities of the sources, with the ids of the earlier run if there is one."""
    progress.begin("reading")
    store, model, names = request.store, request.model, list(request.sources)
    read = each(lambda name: read_table(request.sources[name], label=name, encoding=request.encoding), names)
    tables = dict(zip(names, read, strict=True))
    stack, plan = stack_sources(tables, request.stated, model, store.stack if store else None)
    labels, plan = still_true(read_labels(request.labels, request.encoding), [stack.table], plan)
    warnings = [note for table in read for note in table.notes]
    history, scored, decisions, holding = None, None, NO_DECISIONS, labels
    if store:
        history, scored = compare_rows(store, stack), store.scored()
        warnings += accept_losses(store, stack, history, plan, meant=request.allow_shrinkage)
        unedited = _among(stack.frame[ID], history.causes == UNTOUCHED)
        decisions, decided, lapsed = read_decisions(store.folder), LABELS.to_frame(), 0
        if decisions.history.height:
            decisions, decided, lapsed = decisions.carried(store.stack.frame, stack.frame, unedited)
        carried = store.state.labels.filter(unedited) if store.state.labels.height else store.state.labels
        holding = _latest(carried, decided, labels)
        labels = _latest(carried, labels).join(holding, LABELS.names(), "semi", maintain_order="left")
        if lapsed := lapsed + store.state.labels.height - carried.height:
            warnings.append(f"Decisions that have lapsed, since a record was edited or deleted: {lapsed:,}.")
        _mark_decided(history, scored, stack.frame[ID], holding)

    plan = replace(plan, warnings=(*plan.warnings, *warnings))
    job = Job([stack.table], plan, model.settings if model else request.stated, progress, None)
    if store and history and scored and isinstance(model, FieldModel) and _is_slight(store, model, history):
        scored, index, resolved, unread = run_night(job, model, store, scored, history, holding)
        progress.begin("tabulating")
        result, groups = result_of_pairs(job, store, scored, unread)
    else:
        result, groups, index = _resolve_all(job, request, stack, holding)
        resolved = stack.frame.height

    numbers, changes = follow_numbers(groups, stack.frame[ID], history) if history else (first_numbers(groups), None)
    state = State(numbers, index, labels)
    assert result.model is not None
    entries: dict[str, Any] = {
        "sources": describe_sources(
            stack, tables, result.run, sources_of(result.model)[0], store.run if store else None
        ),
        "store": state.entries() | {"runs": store.run["store"]["runs"] + 1 if store else 1},
    }
    if history and changes is not None:
        entries["since"] = describe_changes(history, changes, resolved)
    result = replace(result, run=result.run | entries, _inputs=input_paths(read))
    return as_resolution(result, state, changes, decisions)


def _among(ids: pl.Series, marks: Any) -> pl.Expr:
    """Whether both records of a pair are among the marked ones."""
    return pl.all_horizontal(pl.col(ENDS).is_in(pl.lit(ids).filter(pl.Series(marks)).implode()))


def _latest(*labels: pl.DataFrame) -> pl.DataFrame:
    """For each pair, in either order, the labels of the last table that has any."""
    every = pl.concat(own.with_columns(turn=turn) for turn, own in enumerate(labels))
    pair = pl.min_horizontal(ENDS).alias("low"), pl.max_horizontal(ENDS).alias("high")
    return every.filter(pl.col("turn") == pl.col("turn").max().over(pair)).drop("turn")


def _mark_decided(history: History, scored: Scored, ids: pl.Series, labels: pl.DataFrame) -> None:
    """Give a cause to the rows of the pairs whose label is new, turned round or gone."""
    old = scored.labelled()
    old = old.select(
        *(history.earlier_ids.gather(old[end]).alias(new) for end, new in zip("ab", ENDS, strict=True)),
        match=pl.col("decision") == MATCH,
    )
    pairs = [
        own.select(pl.min_horizontal(ENDS).alias("a"), pl.max_horizontal(ENDS).alias("b"), "match").unique()
        for own in (old, labels)
    ]
    if (differing := pl.concat(pairs).unique(keep="none")).height:
        marks = ids.is_in(pl.concat([differing["a"], differing["b"]]).implode()).to_numpy()
        history.causes[marks & (history.causes == UNTOUCHED)] = DECIDED


def _is_slight(store: Store, model: Model, history: History) -> bool:
    """Whether the earlier scores hold for the rows that have not changed, and those are most."""
    rows = len(history.before)
    return (
        model is store.model
        and store.run["versions"]["sameas"] == __version__
        and rows < GROWN * model.parameters["rows"][0]
        and int(np.count_nonzero(history.causes)) <= MOST_CHANGED * rows
    )


def _resolve_all(job: Job, request: Request, stack: Stack, labels: pl.DataFrame) -> tuple[Result, Ints, Index]:
    """The deduplication of all the rows, each row's entity, and the index."""
    model, plan = request.model, job.plan
    grown = model is not None and stack.frame.height >= GROWN * model.parameters["rows"][0]
    if grown and plan.sources:
        job = replace(job, plan=replace(plan, sources=replace(plan.sources, size_bonus=None, identical_share=None)))

    def pairs_as_fitted(records: Records) -> Longs:
        assert isinstance(model, FieldModel)
        return search_pairs(model, model.bind(records), records)

    fixed = model is not None and SEARCH in model.parameters and not grown
    job, found = find_linkage(job, model, as_answers(labels), pairs_as_fitted if fixed else None)
    draft, sources = draft_result(job, found), found.resolution.sources
    del found
    assert draft.model is not None and draft.records is not None and draft.tables.scored is not None and sources
    layouts = list((sources_of(request.model)[1] if request.model else stack.layouts).values())
    saved = with_sources(draft.model, sources, layouts, request.stated, draft.run["outcome"])
    if isinstance(saved, FieldModel) and not fixed:
        saved = with_search_counts(saved, draft.records)
    groups, clusters = group_rows(stack.frame[ID], draft.tables.scored)[:2]
    index = Index.of(draft.records)
    return assemble(job, with_entities(draft._replace(model=saved), groups, clusters)), groups, index
