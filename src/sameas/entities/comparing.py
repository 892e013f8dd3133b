"""Today's rows beside those of the earlier run: which are added, edited or deleted."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sameas.entities.ids import ADDED, EDITED, UNTOUCHED, History
from sameas.entities.layout import ID, Stack
from sameas.entities.store import Store
from sameas.errors import InputError
from sameas.fields.infer.sample import as_text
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


def accept_losses(store: Store, today: Stack, history: History, *, meant: bool) -> list[str]:
    """Warnings for sources that have shrunk sharply if that is `meant`, and otherwise a refusal."""
    losses = list(_losses(store.stack, today, history.before))
    if losses and not meant:
        raise InputError(
            f"{'. '.join(losses)}. Entities would be split or marked gone, and their ids cannot come back. "
            "Check the files, or give --allow-shrinkage (allow_shrinkage=True) if this is meant."
        )
    return [f"{loss}. The user allowed that." for loss in losses]


def _losses(earlier: Stack, today: Stack, before: Ints) -> Iterator[str]:
    """A file that was cut short, one whose ids are written another way, and one with a column left blank."""
    for source, rows in earlier.sizes.items():
        kept = int(np.count_nonzero(before[today.span(source)] != MISSING)) if source in today.sizes else 0
        if has_shrunk(rows, kept, CUSTOMER_LOSS):
            yield f"The source {source} has {kept:,} of the {rows:,} records that it had"
            continue
        for name, old in earlier.layouts[source].compared.items():
            if new := source in today.sizes and today.layouts[source].compared.get(name):
                then, now = earlier.part(source)[old].count(), today.part(source)[new].count()
                if has_shrunk(then, now, 1 / 2) and then - now > CUSTOMER_LOSS * rows:
                    yield f"The source {source} has {now:,} values in column {name!r}, and had {then:,}"
