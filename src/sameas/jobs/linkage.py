"""Link two tables, or deduplicate one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sameas.adjust.fit import Fit
from sameas.adjust.weights import adjust
from sameas.blocking.candidates import Search
from sameas.explain.itemising import FieldItemiser, Itemiser, NameItemiser
from sameas.fields.records import Records, prepare
from sameas.fields.tokens.tokens import Tokens
from sameas.files.tables import Source
from sameas.fitting.training import train
from sameas.labels.constraints import apply_must_links, constrain_scores, constrained_scorer
from sameas.labels.pairs import Labels, find_labels, labelled_ids, read_labels, still_true
from sameas.model.classes import MATCH
from sameas.model.fitted import Fitted
from sameas.model.following import awaits_share, follow, with_own_share
from sameas.model.frequencies import record_rarities
from sameas.model.prior import count_support
from sameas.model.saved import FieldModel, Model, NameOnlyModel, describe_model, describe_name_model
from sameas.model.weights import make_rarities
from sameas.resolve.resolution import Resolution, cluster_cut, resolve_table, resolve_tables, under_ceilings
from sameas.result.assembling import Draft, Linkage, draft_result, prepare_report
from sameas.result.job import Job
from sameas.runtime.arrays import Longs
from sameas.runtime.codes import distinct
from sameas.runtime.memory import release_memory
from sameas.runtime.progress import Progress
from sameas.runtime.threads import each, meanwhile
from sameas.scoring.scorer import Scorer, Scores
from sameas.settings.options import Settings
lazy from sameas.fitting.name_clusters import dedupe_names
lazy from sameas.fitting.name_links import link_names
lazy from sameas.jobs.embedding import embedding_candidates
lazy from sameas.teach.lesson import Lesson
lazy from sameas.teach.teacher import Teacher


def run_inferred(job: Job, model: Model | None, labelled: Source | None) -> Draft:
    """Fit a model to the tables, unless one was saved, and apply it: by names alone, or by all the fields."""
    return draft_result(*find_linkage(job, model, labelled))


def find_linkage(
    job: Job, model: Model | None, labelled: Source | None, known_pairs: Callable[[Records], Longs] | None = None
) -> tuple[Job, Linkage]:
    """The job with any further warnings, and what it finds. With a saved model, `known_pairs` replace the search."""
    tables, settings, progress = job.tables, job.settings, job.progress
    progress.begin("cleaning")
    known, plan = still_true(read_labels(labelled, job.encoding), tables, job.plan)
    if model:
        model, plan = follow(model, plan, [table.frame.height for table in tables])
    cleaning = model.cleaning() if model else None
    records = prepare(tables, plan, cleaning, as_words=plan.only_name, apart=labelled_ids(known, len(tables)))
    labels = find_labels(known, records)
    further = labels.pairs
    if settings.embedding.candidates:
        further = distinct(np.append(further, embedding_candidates(tables, plan, settings, records)))

    cut, teacher = cluster_cut(settings), None
    if model and model.has_lesson:
        teacher = Teacher(records, labels, cut, Lesson.of(model.parameters))
    elif not model and known.height:
        teacher = Teacher(records, labels, cut, None, known)
    constraints = teacher.constraints if teacher else labels
    itemiser: Itemiser
    doubts: list[str] = []  # that a lesson from the labels settles
    if plan.only_name:
        progress.begin("searching")
        (field,) = (field for field in records.fields if isinstance(field, Tokens))
        saved = model.learned() if isinstance(model, NameOnlyModel) else None
        resolution, learned = (
            link_names(records, field, settings.cardinality, saved, further)
            if records.linking
            else dedupe_names(records, field, cut, saved, further, constraints)
        )
        if records.linking:
            resolution = apply_must_links(constraints, resolution)
        model = model or describe_name_model(plan, settings, records, learned)
        scores, itemiser, lost = None, NameItemiser(records, field, learned), None
        doubts = learned.warnings()
    else:
        assert isinstance(model, FieldModel | None)
        resolution, fitted, model, scores, itemiser = _weigh_fields(
            records, settings, model, cut, further, labels, constraints, progress, known_pairs
        )
        release_memory()
        model, lost = model or describe_model(plan, settings, records, fitted), fitted.lost
        del fitted
    if teacher:
        resolution = teacher.correct(resolution, itemiser)
        itemiser.allow_for_lesson(model := teacher.with_lesson(model))
    plan = plan if model.has_lesson else replace(plan, warnings=(*plan.warnings, *doubts))

    progress.begin("tabulating")
    compared = len((scores or resolution.resolved.scores).pairs)
    return replace(job, plan=plan), Linkage(records, resolution, labels, model, itemiser, compared, scores, lost)


def _weigh_fields(
    records: Records,
    settings: Settings,
    model: FieldModel | None,
    cut: float,
    further: Longs,
    labels: Labels,
    constraints: Labels,
    progress: Progress,
    known_pairs: Callable[[Records], Longs] | None,
) -> tuple[Resolution, Fitted, FieldModel | None, Scores, Itemiser]:
    """The Fellegi-Sunter method. `further` pairs are scored too. Also returns any saved model, as it now stands."""
    advance = progress.begin("searching")
    candidates = around = None
    if known_pairs is None:
        search = Search(records, each(record_rarities, records.comparisons))
        candidates, around = search.across(advance), search.around if records.linking else None
        del search  # its keys and signatures take about as much memory as the records
    else:
        pairs = known_pairs(records)

    advance = progress.begin("fitting")
    if model:
        fitted = model.bind(records)
        rarities = make_rarities(records.comparisons, fitted.frequencies)
    else:
        assert candidates is not None
        fitted, rarities = train(records, candidates, labels, advance)

    progress.begin("scoring")
    if candidates is not None:
        pairs = candidates.pairs[candidates.reaches(fitted.least_bounds)]
    del candidates
    pairs = distinct(np.append(pairs, further)) if len(further) else pairs
    scores = Scorer(records, rarities, fitted.parameters)(pairs)
    parameters = fitted.parameters
    if model and awaits_share(model.parameters):
        model = with_own_share(model, count_support(scores.support), records.pair_count)
        parameters = model.bind(records).parameters
    elif not model:
        parameters = adjust(Fit(records, rarities, parameters, labels, settings.cardinality), scores)
    scorer = Scorer(records, rarities, parameters)
    if not model and parameters.adjustment:
        scorer.update(scores, parameters.adjustment.covers(scores.weights))
    elif parameters is not fitted.parameters:
        scores = scorer(pairs)
    score, scores = constrained_scorer(constraints, scorer), constrain_scores(constraints, scores)
    fitted = replace(fitted, parameters=parameters)

    progress.begin("resolving")
    share = float(fitted.parameters.shares[MATCH])
    with meanwhile(prepare_report):
        if around is not None:
            resolution = resolve_tables(
                records, scores, score, around, share, cut, settings.cardinality, parameters.competing
            )
        else:
            resolution = resolve_table(records, scores, score, share, cut)
    if parameters.has_ceilings:
        resolution = under_ceilings(resolution, Scorer(records, rarities, parameters).ceilings)
    return resolution, fitted, model, scores, FieldItemiser(records, rarities, fitted.parameters)
