"""Today's rows beside those of the earlier run: which are added, edited or deleted."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sameas.entities.ids import ADDED, EDITED, UNTOUCHED, History
from sameas.entities.layout import ID, Stack
from sameas.entities.store import Store
from sameas.errors import InputError
from sameas.fields.infer.sample import as_text, flatten
from sameas.fields.plan import Plan
from sameas.parse.dates import parse_dates
from sameas.runtime.arrays import Bools, Ints
from sameas.runtime.codes import MISSING, number_as_met
from sameas.runtime.threads import each
from sameas.screening.shrinkage import CUSTOMER_LOSS, has_shrunk


def compare_rows(store: Store, today: Stack) -> History:
    """A row is edited if a value that the model compares has changed."""
    earlier = store.stack

    def compare(source: str) -> tuple[Ints, Bools]:
        if source not in earlier.layouts:
            return np.full(today.sizes[source], MISSING, np.int32), np.zeros(today.sizes[source], np.bool_)
        then, now, old, new = earlier.part(source), today.part(source), earlier.layouts[source], today.layouts[source]
        codes = number_as_met(pl.concat([then[ID], now[ID]]).hash().to_numpy())[0][then.height :]
        known, edited = codes < then.height, np.zeros(now.height, np.bool_)
        for name in new.compared.keys() & old.columns.keys() if then.height else ():
            before = as_text(then[old.columns[name]]).gather(np.where(known, codes, 0))
            edited |= as_text(now[new.compared[name]]).ne_missing(before).to_numpy() & known
        if (old.id != new.id and None in (old.id, new.id)) or (new.id is None and edited.any()):
            raise InputError(
                f"the source {source!r} has no id column in one of the two runs, so its rows cannot be told from those "
                "of the earlier run unless they have only been added to. Give it the same ids in every run."
            )
        return np.where(known, codes + earlier.span(source).start, MISSING).astype(np.int32), edited

    before, edited = map(np.concatenate, zip(*each(compare, today.layouts), strict=True))
    causes = np.where(before == MISSING, ADDED, np.where(edited, EDITED, UNTOUCHED)).astype(np.uint8)
    return History(store.state.numbers, earlier.frame[ID], before, causes)


def accept_losses(store: Store, today: Stack, history: History, plan: Plan, *, meant: bool) -> list[str]:
    """Warnings for sources that have shrunk sharply if that is `meant`, and otherwise a refusal."""
    losses = list(_losses(store.stack, today, history, plan))
    if losses and not meant:
        raise InputError(
            f"{'. '.join(losses)}. Entities would be split or marked gone, and their ids cannot come back. "
            "Check the files, or give --allow-shrinkage (allow_shrinkage=True) if this is meant."
        )
    return [f"{loss}. The user allowed that." for loss in losses]


def _losses(earlier: Stack, today: Stack, history: History, plan: Plan) -> Iterator[str]:
    """A file that was cut short, one whose ids are written another way or dealt anew, and one with a blank column."""
    before = history.before
    for source, rows in earlier.sizes.items():
        kept = int(np.count_nonzero(before[today.span(source)] != MISSING)) if source in today.sizes else 0
        if has_shrunk(rows, kept, CUSTOMER_LOSS):
            yield f"The source {source} has {kept:,} of the {rows:,} records that it had"
            continue
        edited = history.causes[today.span(source)] == EDITED if kept else np.zeros(0, np.bool_)
        if has_shrunk(rows, rows - int(edited.sum()), CUSTOMER_LOSS):
            moved = _renumbered(earlier, today, source, edited)
            if has_shrunk(rows, rows - moved, CUSTOMER_LOSS):
                yield f"The source {source} has {moved:,} of its {rows:,} records under the id that another one had"
            yield from _unread_dates(earlier, today, source, plan)
        for name, old in earlier.layouts[source].compared.items():
            if new := source in today.sizes and today.layouts[source].compared.get(name):
                then, now = earlier.part(source)[old].count(), today.part(source)[new].count()
                if has_shrunk(then, now, 1 / 2) and then - now > CUSTOMER_LOSS * rows:
                    yield f"The source {source} has {now:,} values in column {name!r}, and had {then:,}"


def _renumbered(earlier: Stack, today: Stack, source: str, edited: Bools) -> int:
    """How many `edited` rows have all the values of an earlier row, as when an export numbers its rows afresh."""
    names = sorted(today.layouts[source].compared.keys() & earlier.layouts[source].columns.keys())
    then, now = (
        pl.DataFrame([as_text(own.part(source)[own.layouts[source].columns[name]]) for name in names]).hash_rows()
        for own in (earlier, today)
    )
    return int(now.filter(edited).is_in(then.implode()).sum())


def _unread_dates(earlier: Stack, today: Stack, source: str, plan: Plan) -> Iterator[str]:
    """If day and month have changed places, over half of the dates cannot be read, and the rest are read wrongly."""
    orders = {one.name: one.date_order for field in plan.fields for one in field.columns[0] if one.role == "date"}
    for name, new in today.layouts[source].compared.items():
        if new in orders and (old := earlier.layouts[source].columns.get(name)):
            then, now = (
                int((~parse_dates(flatten(cells).drop_nulls(), orders[new])["valid"]).sum())
                for cells in (earlier.part(source)[old], today.part(source)[new])
            )
            if has_shrunk(rows := earlier.sizes[source], rows - now + then, CUSTOMER_LOSS):
                yield f"The source {source} has {now:,} values in column {name!r} that the model cannot read as dates"
