"""Entity ids that last: which of today's entities is the heir of each earlier one, and what has changed.

An id is a serial number, written `E1`, `E2` and so on. The lower of two is the older, and none is given twice.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.entities.layout import ID, split_ids
from sameas.runtime.arrays import Array, Ints, Longs

NO_ENTITY = 0
CAUSES = pl.Series("cause", [None, "added", "edited", "decided", "deleted", "moved"])
UNTOUCHED, ADDED, EDITED, DECIDED, DELETED, MOVED = range(6)
RETIRED = pl.Schema({"entity": pl.Int64, "heir": pl.Int64})  # the heir of an entity that is gone is null

_NOW, _WAS = pl.col("now"), pl.col("was")


class Numbers(NamedTuple):
    """The entities of one run."""

    of_rows: Longs  # the serial number of each row's entity
    issued: int  # the highest that has ever been given
    retired: pl.DataFrame  # `RETIRED`


class History(NamedTuple):
    """What has happened to the rows since an earlier run."""

    earlier: Numbers
    earlier_ids: pl.Series
    before: Ints  # for each of today's rows, its earlier position, or -1
    causes: Array  # for each of today's rows, one of UNTOUCHED, ADDED, EDITED and DECIDED


def entity_ids[Values: (pl.Series, pl.Expr)](numbers: Values) -> Values:
    """Serial numbers as they are written."""
    return "E" + numbers.cast(pl.String)


def first_numbers(groups: Ints) -> Numbers:
    """`groups` numbers each row's entity from 0, in the order in which ids are to be given."""
    return Numbers(groups.astype(np.int64) + 1, int(groups.max(initial=-1)) + 1, RETIRED.to_frame())


def follow_numbers(groups: Ints, ids: pl.Series, history: History) -> tuple[Numbers, pl.DataFrame]:
    """Today's numbers, and the contents of changes.csv.

    The heir of an earlier entity is the group that has most of its rows; of equals, that with most unedited rows, and
    then the first. A group that is the heir of several takes the oldest id, and one that is nobody's gets a new id.
    """
    earlier, before, causes = history.earlier, history.before, history.causes
    was, count = np.append(earlier.of_rows, NO_ENTITY).take(before), int(groups.max(initial=-1)) + 1
    # Most groups are an earlier entity, whole and untouched. Only the others are looked at.
    numbers = np.zeros(count, np.int64)
    numbers[groups] = was
    sizes = np.bincount(earlier.of_rows, minlength=earlier.issued + 1)
    unsettled = sizes[numbers] != np.bincount(groups, minlength=count)
    unsettled[groups[(was != numbers[groups]) | (causes != UNTOUCHED)]] = True
    some = np.flatnonzero(unsettled[groups])
    rows = pl.DataFrame({ID: ids.gather(some), "group": groups[some], "was": was[some], "cause": causes[some]})

    shares = (
        rows.filter(_WAS != NO_ENTITY).group_by("was", "group").agg(pl.len(), edits=(pl.col("cause") == EDITED).sum())
    )
    heirs = shares.sort("was", "len", "edits", "group", descending=[False, True, False, False])
    heirs = heirs.unique("was", keep="first", maintain_order=True)
    oldest = heirs.group_by("group").agg(_WAS.min())
    numbers[unsettled] = NO_ENTITY
    numbers[oldest["group"].to_numpy()] = oldest["was"].to_numpy()
    new = np.flatnonzero(numbers == NO_ENTITY)
    numbers[new] = earlier.issued + 1 + np.arange(len(new))

    gone = np.flatnonzero(np.bincount(before + 1, minlength=len(earlier.of_rows) + 1)[1:] == 0)
    deleted = pl.DataFrame({ID: history.earlier_ids.gather(gone), "was": earlier.of_rows[gone]})
    rows = pl.concat([rows.with_columns(now=numbers[groups[some]]), deleted], how="diagonal")
    rows = rows.with_columns(_NOW.fill_null(NO_ENTITY), pl.col("cause").fill_null(DELETED))
    events = _events(rows, heirs.select("was", now=numbers[heirs["group"].to_numpy()]), earlier.issued)
    ended = events.filter(pl.col("change").is_in(["merged", "gone"])).select("entity", heir="other")
    retired = earlier.retired.with_columns(pl.col("heir").replace(ended["entity"], ended["heir"]))
    retired = pl.concat([retired, ended]).sort("entity")
    return Numbers(numbers[groups], earlier.issued + len(new), retired), _with_causes(events, rows)


def _events(rows: pl.DataFrame, heirs: pl.DataFrame, issued: int) -> pl.DataFrame:
    """Each `entity` with its `change`, and the `other` entity that it merged into, or that split off from it."""

    def event(table: pl.DataFrame, change: str, entity: str, other: str | None = None) -> pl.DataFrame:
        partner = pl.col(other) if other else pl.lit(None, pl.Int64)
        return table.select(entity=entity, other=partner).unique().with_columns(change=pl.lit(change))

    moved, old = rows.filter(_WAS != NO_ENTITY, _NOW != NO_ENTITY, _WAS != _NOW), rows.filter(_WAS != NO_ENTITY)
    splits = moved.join(heirs, ["was", "now"], "anti")
    touched = rows.filter((_WAS != _NOW) | (pl.col("cause") == EDITED))
    gained = touched.filter(_NOW != NO_ENTITY, issued >= _NOW).select(entity="now")
    lost = touched.filter(_NOW == NO_ENTITY).join(heirs.filter(_WAS == _NOW), "was", "semi").select(entity="was")
    return pl.concat(
        [
            event(rows.filter(issued < _NOW), "new", "now"),
            event(pl.concat([gained, lost]), "changed", "entity"),
            event(heirs.filter(_WAS != _NOW), "merged", "was", "now"),
            event(splits, "split", "was", "now"),
            event(old.join(heirs, "was", "anti"), "gone", "was"),
        ]
    )


def _with_causes(events: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each event and each record that caused it. If none of its records did, those that moved are named."""
    cause, keys = pl.col("cause"), ["entity", "change", "other"]
    rows = rows.with_columns(cause=pl.when(cause == UNTOUCHED, _WAS != _NOW).then(MOVED).otherwise(cause))
    rows = rows.filter(cause != UNTOUCHED)
    involved = pl.concat([rows.select(ID, cause, about=side) for side in (_WAS, _NOW)])
    named = pl.concat([events.with_columns(about=side) for side in ("entity", "other")]).join(involved, "about")
    named = named.drop("about").unique().filter((cause != MOVED) | (cause.min().over(keys) == MOVED)).sort(*keys, ID)
    return named.select(
        entity_ids(pl.col("entity")).alias("entity_id"),
        "change",
        entity_ids(pl.col("other")).alias("other_entity_id"),
        *split_ids(named[ID]),
        CAUSES.gather(named["cause"]),
    )
