"""Link two tables, or deduplicate one, on a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sameas.fields.plan import Plan, Sources
from sameas.jobs.reading import make_plan
from sameas.labels.pairs import find_labels, labelled_ids, read_labels
from sameas.labels.renumbering import refuse_row_numbers
from sameas.model.following import awaits_share, follow, with_own_share
from sameas.model.rewritings import tabulate_rewritings
from sameas.model.saved import FieldModel, Model, NameOnlyModel, describe_name_model
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings
from sameas.spark.cluster import Cluster, Feed
from sameas.spark.counting import count
from sameas.spark.ledger import Ledger, PackedLedgers
from sameas.spark.loading import Loaded, load_tables
from sameas.spark.names import resolve_names
from sameas.spark.partitioner import even_partitioner
from sameas.spark.resolving import resolve, score_across
from sameas.spark.result import SparkJob, SparkResult, make_result
from sameas.spark.rows import Cleaner, name_pairs
from sameas.spark.scoring import LABELS, TaskScorer
from sameas.spark.search import search
from sameas.spark.session import on_driver
from sameas.spark.shards import Shards, make_shards
from sameas.spark.survey import survey, with_ids
from sameas.spark.training import train


def run(
    cluster: Cluster,
    sources: Sequence[Any],
    settings: Settings,
    model: Model | None,
    labelled: Any,
    encoding: str | None,
    progress: Progress,
) -> SparkResult:
    progress.begin("reading")
    loaded = load_tables(cluster, sources, encoding)
    plan = make_plan(loaded.samples, settings, model)
    return run_loaded(cluster, loaded, plan, settings, model, labelled, encoding, progress)[0]


def run_loaded(
    cluster: Cluster,
    loaded: Loaded,
    plan: Plan,
    settings: Settings,
    model: Model | None,
    labelled: Any,
    encoding: str | None,
    progress: Progress,
) -> tuple[SparkResult, Sources | None]:
    """The result for tables that are on the cluster, and what was learned about the sources of a stacked one."""
    known, tables = read_labels(on_driver(labelled), encoding), len(loaded.samples)
    if model:
        model, plan = follow(model, plan, loaded.rows)
    refuse_row_numbers(known, plan, [sample.name for sample in loaded.samples], loaded.rows)
    used = [[column.name for field in plan.fields for column in field.columns[at]] for at in range(tables)]
    numbered, parts = with_ids(plan, loaded), cluster.parts_for(sum(loaded.rows))
    rows, samples, texts = survey(cluster, loaded, numbered, used, parts)

    progress.begin("cleaning")
    empty, apart = [sample.clear() for sample in samples], labelled_ids(known, tables)
    cleaner = Cleaner(numbered, empty, texts, apart, Ledger("field", [model.counts]) if model else None)
    outline = cleaner.records(cleaner.join_once([samples]))
    shards = make_shards(cluster, rows, cleaner, loaded.rows, even_partitioner(parts, outline, loaded.rows))
    labels = _find_labels(shards, known, apart)
    counts = count(shards, outline, Feed(shards.rows), values=not (model and plan.only_name))
    cleaner = replace(cleaner, extent=counts.extent)
    learned = cleaner if model else replace(cleaner, cleaning=counts.cleaning(outline))
    by_rarity = counts.names or any(field.kind == "description" for field in plan.fields)
    # Only the search for rare words uses the fitted cleaning.
    shards = shards.cleaned_by(learned if by_rarity else cleaner)

    progress.begin("searching")
    if plan.only_name:
        names = [sample.name for sample in loaded.samples]
        scored = output = resolve_names(shards, counts, names, labels, model, settings)
        (fitted,) = output.told["model"]
        parameters = describe_name_model(plan, settings, learned.records(empty), fitted).parameters
        ledgers = [learned.cleaning]
        plan = replace(plan, warnings=(*plan.warnings, *fitted.warnings()))
    else:
        shared = cluster.share(counts)
        found = search(shards, shared)
        rows = shards.rows if found.rows is None else found.rows

        advance = progress.begin("fitting")
        trained = (
            TaskScorer(learned, model.parameters, Ledger("comparison", [model.counts]), labels)
            if model
            else train(shards, learned, found, rows, labels, plan, settings, advance)
        )
        parameters, ledgers = trained.parameters, [learned.cleaning, trained.frequencies]

        progress.begin("scoring")
        scorer = cluster.share(trained)
        scored = score_across(shards, found.pairs, rows, scorer)
        if isinstance(model, FieldModel) and awaits_share(parameters):
            pairs = replace(outline, part_of=counts.extent).pair_count
            model = with_own_share(model, np.sum(scored.told["support"], axis=0), pairs)
            scorer = cluster.share(trained._replace(parameters=model.parameters))
            scored = score_across(shards, found.pairs, rows, scorer)

        progress.begin("resolving")
        output = resolve(shards, shared, scored, rows, scorer, settings)

    progress.begin("tabulating")
    ledgers.append(Ledger("habit", [tabulate_rewritings(plan)]))
    kind: type[Model] = NameOnlyModel if plan.only_name else FieldModel
    model = model or kind(parameters, PackedLedgers([ledger for ledger in ledgers if ledger]))
    outline = replace(outline, part_of=counts.extent)
    job = SparkJob(loaded.samples, plan, settings, progress, encoding, cluster, loaded)
    return make_result(job, outline, model, scored, output, labels.height), output.told["figures"][0].sources


def _find_labels(shards: Shards, known: pl.DataFrame, ids: list[pl.Series]) -> pl.DataFrame:
    if known.is_empty():
        return LABELS.to_frame()
    records = shards.cleaner.value.records(shards.fetch(ids))
    labels = find_labels(known, records)
    return name_pairs(records.fingerprints, labels.pairs).with_columns(match=labels.matches)
