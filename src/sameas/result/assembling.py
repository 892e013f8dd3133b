"""The last stage of every method on one machine: from resolved pairs to a `Result`.

It has two steps, so that the scores, which are most of a job's memory, are freed before the review set is drawn.
"""

from typing import Any, NamedTuple

import numpy as np

from sameas.explain.itemising import Itemiser
from sameas.fields.ids import read_ids
from sameas.fields.records import Records
from sameas.labels.constraints import apply_cannot_links, impose
from sameas.labels.pairs import Labels
from sameas.model.saved import Model
from sameas.report.tables import Aggregates, tables_of_run
from sameas.resolve.resolution import Resolution
from sameas.result import aggregates
from sameas.result.findings import count_clusters, describe_outcome, tally_outcome
from sameas.result.inputs import frames_to_keep
from sameas.result.job import Job
from sameas.result.links import Tables, tabulate
from sameas.result.result import Result
from sameas.result.run import input_paths
from sameas.result.sampling import Rows, draw_review_set
from sameas.runtime.arrays import Array
from sameas.runtime.memory import release_memory
from sameas.runtime.threads import both
from sameas.scoring.scorer import Scores
lazy from sameas.report.report import compile_report


class Linkage(NamedTuple):
    """What a method with a model has found."""

    records: Records
    resolution: Resolution
    labels: Labels
    model: Model
    itemiser: Itemiser
    compared: int  # pairs
    scores: Scores | None = None  # from before resolving, if that set some aside
    lost_share: float | None = None  # of the matching pairs, thought never to have been proposed; None if not known
    unkept: Array | int = 0  # a `count_weights` of the pairs that were compared and are not even among `scores`


class Draft(NamedTuple):
    """A result that lacks only its review set and the figures of its report."""

    tables: Tables
    run: dict[str, Any]
    itemiser: Itemiser
    model: Model | None = None  # a deterministic method has neither this nor records
    records: Records | None = None
    unkept: Array | int = 0


def draft_result(job: Job, found: Linkage) -> Draft:
    """The links and clusters, with the labels imposed, and run.json."""
    records, resolution, labels = found.records, found.resolution, found.labels
    decided = impose(labels, resolution if records.linking else apply_cannot_links(labels, resolution))
    tables = tabulate(records, decided, job.settings, found.lost_share or 0.0, labels)
    tally = tally_outcome(tables, resolution)
    structure: dict[str, Any] = (
        {"cardinality": resolution.cardinality} if records.linking else count_clusters(tables.sizes)
    )
    outcome = describe_outcome(
        tally, tables.rule, found.compared, structure, len(labels.pairs), knows_loss=found.lost_share is not None
    )
    run = job.describe_scoring(records, found.model, outcome, tally, tables.rule)
    if tables.scored is not None and found.scores is not None:
        tables = tables._replace(scored=tables.scored.with_set_aside(found.scores))
    return Draft(tables, run, found.itemiser, found.model, records, found.unkept)


def assemble(job: Job, draft: Draft) -> Result:
    """The result of a job, of whichever method."""
    release_memory()
    tables, records = draft.tables, draft.records
    if records is not None and sum(table.frame.height for table in job.tables) == len(records.record_of):
        rows = Rows(job.tables, records.ids, np.arange(len(records.record_of), dtype=np.int32))  # a row for each id
    else:
        rows = Rows(job.tables, *read_ids(job.tables, job.plan))
    review, figures = both(lambda: draw_review_set(rows, tables, draft.itemiser), lambda: _figures(draft))
    job.progress.close()
    return Result(
        tables.links,
        tables.clusters,
        draft.model,
        draft.run | {"seconds": job.progress.seconds},
        input_paths(job.tables),
        figures,
        review,
        tables.scored,
        frames_to_keep(job.tables),
    )


def prepare_report() -> None:
    """Load the report's templates. That takes only Python, so a job can do it while kernels run."""
    compile_report()


def _figures(draft: Draft) -> Aggregates:
    figures = tables_of_run(draft.run, draft.tables.sizes) | aggregates.of_fit(draft.model)
    if draft.records is None or (scored := draft.tables.scored) is None:
        return figures
    counts, outcome = draft.records.row_pairs(*scored.ends()), draft.run["outcome"]
    figures |= aggregates.of_pairs(scored, counts, outcome, draft.unkept, draft.tables.lost)
    return figures | aggregates.of_model(draft.itemiser, scored, counts, outcome)
