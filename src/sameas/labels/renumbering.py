"""Labels and decisions that name records by row number, in a table whose key has been taken for its id."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from sameas.errors import InputError
from sameas.fields.ids import are_row_numbers, row_numbers
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.labels.seen import seen_now, still_as_seen, whole_records
from sameas.labels.store import ENDS, KEY, Subject, copy_decisions, read_history, standing_decisions

NEW = [f"new_{name}" for name in KEY]


def keyed_labels(labels: pl.DataFrame, tables: Sequence[Table], plan: Plan) -> pl.DataFrame:
    """The labels, with keys in place of row numbers. Those that could be either are refused.

    Of a decision that a store holds in both ways, only the one under the keys is kept.
    """
    keys = [
        table.frame[own.id] if own.id and own.id_inferred else None
        for table, own in zip(tables, plan.tables, strict=True)
    ]
    if labels.is_empty() or all(own is None for own in keys):
        return labels
    keyed = _with_keys(labels, keys)
    if "seen" in labels and labels["seen"].count():  # the hash of the two records tells which was meant
        records = [whole_records(table.frame, own.id) for table, own in zip(tables, plan.tables, strict=True)]
        as_given, as_rows = (
            own.select(still_as_seen(own, records).fill_null(False)).to_series() for own in (labels, keyed)
        )
        if not as_given.any():
            return keyed if as_rows.any() else labels
        pair = pl.concat_list(ENDS) if len(tables) == 2 else pl.concat_list(ENDS).list.sort()
        given, meant = (own.select(pair).to_series() for own in (labels, keyed))
        return labels.filter(as_given | ~(as_rows & meant.is_in(given.filter(as_given).implode())))
    for table, own, ends in zip(tables, keys, _ends(plan), strict=True):
        named, meant = (pl.concat(frame[ends].get_columns()) for frame in (labels, keyed))
        if own is not None and are_row_numbers(named, len(own)).all() and not named.equals(meant):
            if are_row_numbers(own, len(own)).any():
                raise _unclear(table.name, own.name)
            labels = labels.with_columns(keyed[ends])
    return labels


def refuse_row_numbers(labels: pl.DataFrame, plan: Plan, tables: Sequence[str], rows: Sequence[int]) -> None:
    """In place of `keyed_labels`, for tables that are not at hand."""
    for table, own, count, ends in zip(tables, plan.tables, rows, _ends(plan), strict=True):
        if own.id_inferred and labels.height and are_row_numbers(pl.concat(labels[ends].get_columns()), count).all():
            raise _unclear(table, str(own.id))


def _ends(plan: Plan) -> list[list[str]]:
    """For each table, the columns of the labels that hold its ids."""
    return [[end] for end in ENDS] if len(plan.tables) == 2 else [ENDS]


def _unclear(table: str, key: str) -> InputError:
    return InputError(
        f"the labels could be row numbers of {table}, or values of its key {key!r}. For the key, give --id {key}. "
        'For row numbers, give --id "", or set id = "" for that table in the settings.'
    )


def numbered_pairs(store: Path, job: Subject) -> pl.DataFrame:
    """The pairs in a store, as they were seen, of which either id could be a row number."""
    decisions = read_history(store).filter(pl.any_horizontal(pl.col(ENDS).str.contains(r"^\d+$")), job=job)
    return decisions.select(KEY).unique(maintain_order=True)


def moved_pairs(pairs: pl.DataFrame, records: Sequence[pl.DataFrame], inferred: Sequence[bool]) -> pl.DataFrame:
    """Those of `numbered_pairs` whose rows are still as they were seen, each with the `NEW` key of the same records."""
    keyed = _with_keys(pairs, [own["id"] if found else None for own, found in zip(records, inferred, strict=True)])
    same = seen_now(keyed, records) == pairs["seen"]
    if len(records) == 1:  # the lower id is on the left
        left, right = (pl.struct(size=pl.col(end).str.len_bytes(), id=end) for end in ENDS)
        ends = pl.concat_list(left, right).list.sort()
        keyed = keyed.with_columns(ends.list.get(at).struct.field("id").alias(end) for at, end in enumerate(ENDS))
    keyed = keyed.with_columns(seen_now(keyed, records))
    return pairs.hstack(keyed.rename(dict(zip(KEY, NEW, strict=True)))).filter(same)


def carry_over(store: Path, job: Subject, moves: pl.DataFrame) -> None:
    """Store the decisions on these pairs again under their `NEW` key, unless something is already stored there."""
    history = read_history(store)
    move_decisions(store, history, job, moves.join(history.filter(job=job), left_on=NEW, right_on=KEY, how="anti"))


def move_decisions(store: Path, history: pl.DataFrame, job: Subject, moves: pl.DataFrame) -> None:
    """Store the decisions that stand on these pairs again under their `NEW` key, in place of any that stand there."""
    standing = standing_decisions(history, job)
    copies = standing.join(moves, KEY, maintain_order="left").with_columns(overrules=0)
    occupied = moves.join(standing, left_on=NEW, right_on=KEY, how="semi")
    last = history.filter(job=job).unique(KEY, keep="last").join(occupied, KEY).sort("number")
    reason = pl.format("superseded by the decisions on {} and {}", *ENDS)
    withdrawals = last.with_columns(decision=pl.lit("undone"), reason=reason, overrules=1, undoes=None)
    if (rows := pl.concat([withdrawals, copies], how="vertical_relaxed")).height:
        copy_decisions(store, rows.drop(KEY).rename(dict(zip(NEW, KEY, strict=True))))


def _with_keys(pairs: pl.DataFrame, keys: Sequence[pl.Series | None]) -> pl.DataFrame:
    """Each id that is a row number of its table replaced by that row's key, where there are `keys`."""
    return pairs.with_columns(
        pairs[end].replace(row_numbers(len(own)), own)
        for end, own in zip(ENDS, (keys[0], keys[-1]), strict=True)
        if own is not None
    )
