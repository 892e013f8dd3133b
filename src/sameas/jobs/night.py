"""Resolve again only what has changed, with the earlier model.

Records that no chain of likely pairs connects have no bearing on each other. So the changed rows are looked up in the
index, the connected sets that they touch go through the engine again, and all other pairs stay as they were.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.entities.ids import UNTOUCHED, History
from sameas.entities.index import Index, marks_at, one_row_each
from sameas.entities.layout import ID
from sameas.entities.searching import SEARCH, search_pairs
from sameas.entities.store import Store
from sameas.fields.field import UNREAD
from sameas.fields.records import Records, prepare
from sameas.files.tables import Table
from sameas.jobs.linkage import find_linkage
from sameas.labels.pairs import labelled_ids
from sameas.model.classes import MATCH
from sameas.model.saved import FieldModel
from sameas.model.weights import make_rarities
from sameas.resolve.components import components
from sameas.resolve.resolution import may_matter
from sameas.result.assembling import draft_result
from sameas.result.job import Job
from sameas.result.scored import Scored
from sameas.runtime.arrays import Bools, Ints, Longs
from sameas.runtime.codes import MISSING, among, distinct
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.progress import Progress
from sameas.scoring.scorer import Scorer

# The rows that the index gives for each changed one: as many as keep them all near so many, within these bounds.
NEIGHBOURS_IN_ALL, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 60_000, 8, 200


class Night(NamedTuple):
    scored: Scored  # in which a record goes by the position of one of its rows
    new_index: Index
    resolved: int  # rows
    unread: pl.DataFrame  # of those rows, as in `Records`


def run_night(
    job: Job, model: FieldModel, store: Store, scored: Scored, history: History, labels: pl.DataFrame
) -> Night:
    """Bring the earlier run's `scored` pairs and its index up to date."""
    (table,), before = job.tables, history.before
    count, known = table.frame.height, np.flatnonzero(before != MISSING)
    apart = labelled_ids(labels, 1)
    changed = history.causes != UNTOUCHED
    changed |= table.frame[ID].is_in(apart[0].implode()).to_numpy() if apart else False

    # A record is kept if all its identical rows are still there as they were.
    after = np.full(len(scored.record_of), MISSING, np.int32)
    after[before[known]] = np.where(changed[known], MISSING, known)
    after[marks_at(scored.record_of[after == MISSING], len(after))[scored.record_of]] = MISSING
    place = np.full(len(after), MISSING, np.int32)  # of each earlier record
    place[scored.record_of] = after
    record_of = np.full(count, MISSING, np.int32)
    record_of[after[after != MISSING]] = place[scored.record_of[after != MISSING]]

    job.progress.begin("searching")
    index, found, fresh = _search(job, model, store.state.index.moved(after), record_of, apart)

    job.progress.begin("resolving")
    (a, b), likely = scored.ends(), scored.pairs["probability"].is_not_nan().to_numpy()
    left, right = place.take(a), place.take(b)
    kept = np.append(~fresh, False)
    kept = kept.take(left) & kept.take(right)
    sets = components(len(place), pack_pairs(a.compress(likely), b.compress(likely)))
    met = np.append(fresh | marks_at(np.concatenate(unpack_pairs(found)), count), True)
    touched = marks_at(sets[scored.record_of[met[after]]], len(sets))[sets]  # earlier records
    again = fresh | np.append(touched[scored.record_of], False)[before]
    redone = touched.take(a) & likely
    pairs = np.append(found, pack_pairs(*(end.compress(kept & redone) for end in (left, right))))
    parts = [scored.pairs.with_columns(left=left, right=right).filter(kept & ~redone)]
    unread = UNREAD.to_frame()
    if len(rows := np.flatnonzero(again).astype(np.int32)):
        own, unread = _resolve(job, model, rows, pairs, labels)
        place = np.empty(len(rows), np.int32)
        place[own.record_of] = rows
        record_of[rows] = place[own.record_of]
        parts.append(own.pairs.with_columns(left=place[own.ends()[0]], right=place[own.ends()[1]]))
    return Night(Scored(pl.concat(parts, rechunk=True), record_of), index, len(rows), unread)


def _search(
    job: Job, model: FieldModel, index: Index, record_of: Ints, apart: list[pl.Series]
) -> tuple[Index, Longs, Bools]:
    """The index with the rows that have no record yet, their likely pairs as positions, and marks of those rows and
    of the rows that are identical to one."""
    fresh, count, cleaning = record_of == MISSING, len(record_of), model.cleaning()
    if not len(rows := np.flatnonzero(fresh).astype(np.int32)):
        return index._replace(postings=np.sort(index.postings)), np.empty(0, np.int64), fresh
    records = prepare([_rows_at(job, rows)], job.plan, cleaning, apart=apart)
    keys, most = (
        index.keys_of(records),
        int(np.clip(NEIGHBOURS_IN_ALL // len(rows), FEWEST_NEIGHBOURS, MOST_NEIGHBOURS)),
    )
    index = index.with_rows(keys, rows[one_row_each(records)])
    near = record_of[index.nearest(keys, len(records), count, most + 1)[1]]  # one more, since each finds itself

    rows = np.flatnonzero(fresh | marks_at(near, count + 1)[record_of]).astype(np.int32)
    records = prepare([_rows_at(job, rows)], job.plan, cleaning, apart=apart)
    fitted, queries = model.bind(records), marks_at(records.record_of[fresh[rows]], len(records))
    score = Scorer(records, make_rarities(records.comparisons, fitted.frequencies), fitted.parameters)
    scores = score(search_pairs(model, fitted, records, queries))
    likely = scores.pairs[may_matter(scores, float(fitted.parameters.shares[MATCH]), linking=False)]
    fresh[rows] = queries[records.record_of]
    return index, pack_pairs(*(rows[one_row_each(records)][end] for end in unpack_pairs(likely))), fresh


def _resolve(
    job: Job, model: FieldModel, rows: Ints, pairs: Longs, labels: pl.DataFrame
) -> tuple[Scored, pl.DataFrame]:
    """The engine's outcome for these sorted rows, given their pairs as positions in the whole table."""

    def known_pairs(records: Records) -> Longs:
        left, right = (records.record_of[np.searchsorted(rows, end)] for end in unpack_pairs(pairs))
        known = distinct(pack_pairs(left, right)[left != right])
        if SEARCH in model.parameters:  # without those that only the earlier clusters brought together
            known = known[among(known, search_pairs(model, model.bind(records), records))]
        return known

    part = replace(job, tables=[_rows_at(job, rows)], progress=Progress(False))
    part, found = find_linkage(part, model, as_answers(labels), known_pairs)
    scored = draft_result(part, found).tables.scored
    assert scored is not None
    return scored, found.records.unread


def _rows_at(job: Job, rows: Ints) -> Table:
    return replace(job.tables[0], frame=job.tables[0].frame[rows])


def as_answers(labels: pl.DataFrame) -> pl.DataFrame | None:
    """Labels in the form in which a user gives them."""
    words = pl.when("match").then(pl.lit("match")).otherwise(pl.lit("non-match"))
    return labels.select("left_id", "right_id", label=words) if labels.height else None
