"""The entities of records that are not in the sources: candidates from the index, weighed by the run's model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np
import polars as pl

from sameas.entities.addresses import part_names
from sameas.entities.binding import Binder
from sameas.entities.ids import entity_ids
from sameas.entities.layout import ID, stacked, with_parts
from sameas.entities.store import Store, plan_of, sources_of
from sameas.errors import InputError
from sameas.explain.columns import BITS, LEVEL
from sameas.explain.explanation import Term
from sameas.fields.infer.columns import kind_of
from sameas.fields.infer.headers import read_header
from sameas.fields.infer.sample import as_text
from sameas.fields.plan import COMPANY, ColumnPlan, FieldPlan
from sameas.resolve.clusters import SIZES
from sameas.resolve.merging import Clusters, attachments, make_graph
from sameas.resolve.resolution import DEDUPE_POWER, NEGLIGIBLE
from sameas.result.scored import PROBABILITY_DIGITS
from sameas.runtime.arrays import Array, Floats, Ints
from sameas.runtime.codes import distinct
from sameas.runtime.ragged import gather
from sameas.settings.options import Role

ROLES = get_args(Role)
NEIGHBOURS = 16  # rows that the index gives for a record; the other records of their entities are weighed too
MOST_MEMBERS = 64  # of an entity
WORTH_LISTING = 0.05  # the probability of one entity, for a record that is somebody's


class Found(NamedTuple):
    """An entity that a record may belong to."""

    entity_id: str
    probability: float
    record: str
    """The entity's most similar record, as `source:id`."""
    reasons: tuple[Term, ...]
    """How the two compare. `left` is the record that was looked up."""

    def in_words(self) -> str:
        """The reasons in one line, from the weightiest."""
        terms = sorted(self.reasons, key=lambda term: -abs(term.bits or 0))
        return "; ".join(f"{term.name}: {term.level} ({term.bits:+.1f})" for term in terms if round(term.bits or 0, 1))


class Reading(NamedTuple):
    """How the columns of some records are read."""

    names: Mapping[str, str]  # of those that are compared, in the stacked table
    splits: Mapping[str, str]  # as in `Layout`
    fields: tuple[FieldPlan, ...]  # the model's, with any columns that no source has

    def uses(self, column: str) -> bool:
        return column in self.names or column in self.splits


class Finder:
    """Looks records up in a saved `resolve`. It never changes, so threads can share it."""

    def __init__(self, store: Store) -> None:
        self._stack, self._index, self._numbers = store.stack, store.state.index, store.state.numbers.of_rows
        self._plan, sources = plan_of(store.model, store.stack.table), sources_of(store.model)[0]
        self._binder, self._bonus = Binder(store.model), np.array(sources.size_bonus or np.zeros(SIZES))
        self._members = gather(
            self._numbers, np.arange(len(self._numbers), dtype=np.int32), store.state.numbers.issued + 1
        )

    def reading(self, columns: Sequence[str], source: str | None) -> Reading:
        """With no source, it is the one whose compared columns these are, or each column is known by its name."""
        layouts = self._stack.layouts
        if source is not None and source not in list(layouts):
            raise InputError(f"there is no source {source!r}. The sources are {', '.join(layouts)}.")
        if source is None:
            fitting = [
                name
                for name, one in layouts.items()
                if {*one.compared} - {*one.parts} <= set(columns) <= {*one.columns, one.id}
            ]
            source = fitting[0] if len(fitting) == 1 else None
        meant = [one for one in layouts.values() if source in (None, one.name)]
        splits = {name: pattern for one in meant for name, pattern in one.splits.items() if name in columns}
        names, fields = dict[str, str](), self._plan.fields
        for name in (new for old in columns for new in (part_names(old).values() if old in splits else [old])):
            known = {one.compared[name] for one in meant if name in one.compared}
            if len(known) > 1:
                raise InputError(f"the sources read a column {name!r} in different ways. Name the source.")
            if known:
                new = known.pop()
                if new in names.values():
                    raise InputError(f"{name!r} and another column of the record are the same thing. Give only one.")
                names[name] = new
            elif source is None and (extended := _with_column(fields, name)):
                names[name], fields = f" {name}", extended
        return Reading(names, splits, fields)

    def knows(self, column: str, source: str | None) -> bool:
        """Whether this source, or else any, has a column of this name."""
        return any(
            column in (one.id, *one.columns) for one in self._stack.layouts.values() if source in (None, one.name)
        )

    def find(self, records: pl.DataFrame, reading: Reading, least: float) -> list[list[Found]]:
        """Each record's entities from the best, if the probability that it belongs to any is at `least` so high."""
        found: list[list[Found]] = [[] for _ in range(records.height)]
        records = with_parts(records, reading.splits)
        asked = pl.DataFrame([records[old].alias(new) for old, new in reading.names.items() if old in records])
        plan = replace(self._plan, fields=reading.fields)
        if (own := self._binder.clean(asked, plan)) is None:
            return found
        query, row = self._index.nearest(self._index.keys_of(own), len(own), len(self._numbers), NEIGHBOURS)
        if not len(query):
            return found
        query, entity = np.divmod(distinct(query.astype(np.int64) << 32 | self._numbers[row]), 1 << 32)
        members = self._members.take(entity)
        near = members.places() < MOST_MEMBERS
        query, row = query[members.owners()][near], members.items[near]

        # The queries come first, one row for each distinct record, and then the rows that they meet.
        rows, first = distinct(row), np.unique(own.record_of, return_index=True)[1]
        frame = stacked([asked[first], self._stack.frame[rows]])
        other = (len(first) + np.searchsorted(rows, row)).astype(np.int32)
        weighed = self._binder.weigh(frame, plan, query.astype(np.int32), other)
        chances = np.minimum(self._chances(len(first), rows, query, other, weighed.log_odds), weighed.ceilings)

        best = np.lexsort((row, -weighed.log_odds))
        best = best[np.unique(query[best] << 32 | self._numbers[row[best]], return_index=True)[1]]
        known = np.bincount(query[best], chances[best], len(first)) >= least
        best = best[known[query[best]] & (chances[best] >= min(WORTH_LISTING, least))]
        best = best[np.argsort(-chances[best], kind="stable")]
        reasons = _reasons(weighed.columns(best), weighed.terms, frame[query[best]], frame[other[best]])
        ids, by_record = frame[ID].gather(other[best]), [list[Found]() for _ in first]
        for pair, entity_id, id_, terms in zip(
            best, entity_ids(pl.Series(self._numbers[row[best]])), ids, reasons, strict=True
        ):
            by_record[query[pair]].append(Found(entity_id, round(float(chances[pair]), PROBABILITY_DIGITS), id_, terms))
        return [by_record[record] for record in own.record_of]

    def _chances(self, queries: int, rows: Ints, query: Array, other: Ints, log_odds: Floats) -> Floats:
        """For each pair, the chance that its query belongs in the entity of its row, as in clustering."""
        _, firsts, entities, sizes = np.unique(self._numbers[rows], True, True, True)
        roots = np.append(np.arange(queries), queries + firsts[entities]).astype(np.int32)
        clusters = Clusters(roots, np.append(np.ones(queries), sizes[entities]).astype(np.int32), roots, np.empty(0))
        graph = make_graph(
            len(roots), query.astype(np.int32), other, np.maximum(log_odds, 2 * NEGLIGIBLE), DEDUPE_POWER
        )
        chances: Floats = attachments(graph, clusters, self._bonus)[1][0]
        return chances


def _with_column(fields: tuple[FieldPlan, ...], name: str) -> tuple[FieldPlan, ...] | None:
    """The fields with a further column, in the one that its name or its header's role points to, if there is one."""
    header = read_header(name)
    roles: Sequence[Role] = [name] if name in ROLES else [role for role in header.roles if role in ROLES]  # type: ignore[list-item, misc]
    for role in roles:
        kind = kind_of(role)
        kinds = ("name", "organisation") if kind in ("name", "organisation") else (kind,)
        fitting = [one for one in fields if one.kind in kinds and (one.name == "name" or len(kinds) == 1)]
        fitting = fitting or [one for one in fields if any(column.role == role for column in one.columns[0])]
        if header.topic == "birth" or len(fitting) > 1:
            fitting = [
                one for one in fitting if one.name == name or (header.topic and header.topic in one.name)
            ] or fitting
        if len(fitting) == 1 and not header.owner:
            (field,) = fitting
            whole = role in ("full_name", "organisation_name") and any(one.name == COMPANY for one in fields)
            column = ColumnPlan(
                f" {name}",
                "party_name" if whole else "full_name" if (role, field.kind) == ("organisation_name", "name") else role,
            )
            names = (field.name, COMPANY) if field.name == "name" else (field.name,)
            return tuple(replace(one, columns=(_placed(one, column),)) if one.name in names else one for one in fields)
    return None


def _placed(field: FieldPlan, column: ColumnPlan) -> tuple[ColumnPlan, ...]:
    """After the last column of its role, since the parts of an address are joined in order."""
    columns = field.columns[0]
    at = max((at + 1 for at, one in enumerate(columns) if one.role == column.role), default=len(columns))
    return (*columns[:at], column, *columns[at:])


def _reasons(
    columns: pl.DataFrame, terms: Mapping[str, dict[str, Any]], ours: pl.DataFrame, theirs: pl.DataFrame
) -> list[tuple[Term, ...]]:
    """The terms of each pair that have something to compare."""

    def text(row: Mapping[str, str | None], term: dict[str, Any]) -> str | None:
        return " ".join(filter(None, map(row.get, term["columns"][0]))) or None

    left, right = (pl.DataFrame(list(map(as_text, own))).to_dicts() for own in (ours, theirs))
    return [
        tuple(
            Term(name, term["field"], text(a, term), text(b, term), pair[LEVEL + name], pair[BITS + name])
            for name, term in terms.items()
            if pair[LEVEL + name]
        )
        for pair, a, b in zip(columns.to_dicts(), left, right, strict=True)
    ]
