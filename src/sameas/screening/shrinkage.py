"""Inputs that are missing or much smaller than in the earlier run, which would close its alerts unseen."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

import polars as pl

from sameas.errors import InputError

# A file that was cut short loses a large share. Delistings and closed accounts come a few at a time, though in a short
# file a few are a large share. Below half, only the loss of a single one passes.
LIST_LOSS, CUSTOMER_LOSS, ALERT_LOSS, FEW = 0.1, 0.2, 0.25, 10

type Input = dict[str, Any]  # as in run.json


def list_losses(earlier: Sequence[Input], now: Sequence[Input]) -> Iterator[str]:
    """A list is known by its file's name, or else, since names carry dates, by its format and its size."""
    unmatched = sorted(now, key=lambda one: -one["parties"])
    names = {_file(one) for one in now}
    for before in sorted(earlier, key=lambda one: (_file(one) not in names, -one["parties"])):
        named = [one for one in unmatched if _file(one) == _file(before) and before["sha256"]]
        form = before["list_format"]
        after = next(iter(named or [one for one in unmatched if one["list_format"] == form]), None)
        if after is None:
            if not form or _parties(now, form) < _parties(earlier, form):  # or else two files have become one
                yield f"The list {_file(before)} of the earlier run is missing"
            continue
        unmatched.remove(after)
        fewer_files = len(after["files"]) < len(before.get("files", ()))
        for what in ("parties", "names"):
            if has_shrunk(before[what], after[what], LIST_LOSS) or (fewer_files and after[what] < before[what] - FEW):
                yield f"The list {_file(after)} has {after[what]:,} {what}, and had {before[what]:,}"
                break


def customer_losses(earlier: Input, named: int) -> Iterator[str]:
    """`earlier` is the outcome of that run, and `named` the number of rows that have a name now."""
    if has_shrunk(before := earlier["rows"] - earlier["rows_not_screened"], named, CUSTOMER_LOSS):
        yield f"The customers have {named:,} rows with a name, and had {before:,}"


def alert_losses(earlier: pl.DataFrame, now: pl.DataFrame) -> Iterator[str]:
    """Both are hits. A blank column or a wrong file closes many at once, while the inputs keep their size."""
    before = earlier["customer_id"].unique()
    if (lost := (~before.is_in(now["customer_id"].implode())).sum()) > max(ALERT_LOSS * len(before), FEW):
        yield f"Of the {len(before):,} customers who had an alert, {lost:,} have none now"


def accept_losses(losses: Iterator[str], meant: bool) -> list[str]:
    """Warnings for the record if they are `meant`, and otherwise a refusal."""
    found = list(losses)
    if found and not meant:
        raise InputError(
            f"{'. '.join(found)}. Open alerts would be marked gone, and nobody would be screened against what is "
            "missing. Check the files, or give --allow-shrinkage (allow_shrinkage=True) if this is meant."
        )
    return [f"{loss}. The user allowed that." for loss in found]


def has_shrunk(before: int, after: int, share: float) -> bool:
    """Whether more than this `share` of a count is lost, and more than a few; or half of it, and more than one."""
    lost = before - after
    return lost > max(share * before, FEW) or (lost > 1 and lost >= after) or after == 0 < before


def _file(one: Input) -> str:
    return PurePath(one["name"]).name


def _parties(inputs: Sequence[Input], form: str) -> int:
    return sum(one["parties"] for one in inputs if one["list_format"] == form)
