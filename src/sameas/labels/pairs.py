"""A table of pairs whose answer is known."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.tables import Source, Table, source_name
from sameas.labels.answers import ROW_KEY, read_answers
from sameas.labels.renumbering import keyed_labels
from sameas.labels.seen import still_as_seen, whole_records
from sameas.labels.store import ENDS, is_store, latest_decisions, read_history
from sameas.resolve.components import components
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.codes import among
from sameas.runtime.pairs import pack_pairs, unpack_pairs


class Labels(NamedTuple):
    pairs: Longs  # of records, sorted
    matches: Bools

    def answers(self, pairs: Longs) -> Array:
        """1 for a pair labelled a match, 0 for one labelled not, and -1 for the rest."""
        answers: Array = 2 * among(pairs, self.pairs[self.matches]) + among(pairs, self.pairs[~self.matches]) - 1
        return answers


NO_LABELS = Labels(np.empty(0, np.int64), np.empty(0, np.bool_))


def read_labels(source: Source | None, encoding: str | None) -> pl.DataFrame:
    """`left_id`, `right_id` and `match`, without the pairs that are undecided. Empty with no source.

    A decision store or a review workbook also says how the records were `seen`, which `still_true` must check.
    """
    if source is None:
        return pl.DataFrame(schema={"left_id": pl.String, "right_id": pl.String, "match": pl.Boolean})
    if isinstance(source, str | os.PathLike) and is_store(Path(source)):
        history = read_history(Path(source))
        if history.height and (history["job"] == "screen").all():
            raise InputError(f"{source} holds decisions on alerts only. Give the store of a link or a dedupe.")
        decided = pl.concat(latest_decisions(history, job) for job in ("link", "dedupe"))
    else:
        decided = read_answers(source, encoding)
    if "key" in decided and decided["key"].str.contains(ROW_KEY).any():
        decided = decided.with_columns(seen=pl.col("key").str.extract(ROW_KEY, 3))
    decided = decided.filter(pl.col("decision") != "unsure")
    if blank := [end for end in ENDS if decided[end].has_nulls()]:
        raise InputError(
            f"{source_name(source, 'labels')}: a labelled pair has no {blank[0]}. Fill it in, or remove the row."
        )
    seen = ["seen"] if "seen" in decided else []
    return decided.select(*ENDS, (pl.col("decision") == "match").alias("match"), *seen)


def still_true(labels: pl.DataFrame, tables: Sequence[Table], plan: Plan) -> tuple[pl.DataFrame, Plan]:
    """The labels without those whose records have changed since they were judged, and the plan with a warning."""
    given, labels = labels, keyed_labels(labels, tables, plan)
    if labels.height == given.height and not labels.equals(given):
        note = "The labels name records by row number, and were applied to those rows. The result has their keys."
        plan = replace(plan, warnings=(*plan.warnings, note))
    if "seen" not in labels:
        return labels, plan
    records = [whole_records(table.frame, own.id) for table, own in zip(tables, plan.tables, strict=True)]
    kept = labels.filter(still_as_seen(labels, records) | pl.col("seen").is_null()).drop("seen")
    dropped = labels.join(kept, ENDS, "anti", maintain_order="left")
    if lapsed := dropped.select(ENDS).unique(maintain_order=True).rows():
        about = f"records that have since changed or gone, such as {lapsed[0][0]!r} and {lapsed[0][1]!r}"
        if kept.is_empty():
            raise InputError(f"all the labels are about {about}. Give the inputs that were reviewed, or no labels.")
        plan = replace(plan, warnings=(*plan.warnings, f"Labels left out: {len(lapsed):,}. They are about {about}."))
    return kept, plan


def labelled_ids(labels: pl.DataFrame, tables: int) -> list[pl.Series]:
    """For each table, the ids that the labels speak of."""
    if labels.is_empty():
        return []
    ends = [labels[end] for end in ENDS]
    return ends if tables == 2 else [pl.concat(ends)]


def find_labels(labels: pl.DataFrame, records: Records) -> Labels:
    """The labels as pairs of records. Labels that contradict each other are refused."""
    if labels.is_empty():
        return NO_LABELS
    if "seen" in labels:
        raise InputError(
            "this job cannot check that the records are still as they were reviewed. "
            "Run `sameas finalise` on the reviewed folder, and give its final_labels.csv as the labels."
        )
    left = _records_of(labels["left_id"], records, 0)
    right = _records_of(labels["right_id"], records, len(records.ids) - 1)
    pairs, matches = pack_pairs(left, right), labels["match"].to_numpy()
    if records.linking:
        clashes = ~matches & among(pairs, np.sort(pairs[matches]))
    else:
        people = components(len(records), pairs[matches & (left != right)])
        clashes = ~matches & (people[left] == people[right])
    if clashes.any():
        a, b, _ = labels.row(int(clashes.argmax()))
        raise InputError(
            f"the labels say that {a!r} and {b!r} are different, and also make them one. Correct one label."
        )
    pairs, first = np.unique(pairs, return_index=True)
    different = np.not_equal(*unpack_pairs(pairs))
    return Labels(pairs[different], matches[first][different])


def _records_of(ids: pl.Series, records: Records, table: int) -> Ints:
    known = records.ids[table]
    positions = ids.replace_strict(known, np.arange(len(known)), default=None, return_dtype=pl.Int64)
    if positions.has_nulls():
        raise InputError(
            f"the labels have {ids.filter(positions.is_null())[0]!r} under {ids.name}, and no record of that table has "
            "this id. Remove the pair, or check which id is on which side."
        )
    found: Ints = records.record_of[positions.to_numpy() + table * len(records.ids[0])]
    return found
