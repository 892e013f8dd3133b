"""One plan for any number of sources, from the plans of the links between them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, get_args

import polars as pl

from sameas.blocking.anchors import column_agreement
from sameas.entities.addresses import PARTS, choose_pattern, part_names
from sameas.entities.layout import ID, Layout, free_name, with_parts
from sameas.errors import InputError
from sameas.fields.infer import infer_plan
from sameas.fields.infer.columns import NAME_KINDS, kind_of
from sameas.fields.infer.sample import flatten
from sameas.fields.placeholders import with_placeholders
from sameas.fields.plan import COMPANY, ColumnPlan, FieldPlan, Kind, Plan, Sources, TablePlan
from sameas.fields.reference_year import settle_reference_years
from sameas.files.tables import Table
from sameas.parse.sexes import sex_codes
from sameas.runtime.threads import each
from sameas.settings.checks import suggest
from sameas.settings.options import Column, Role, Settings, SourceSettings, TableSettings

MOST_PARTNERS = 5  # sources that every other with a spare column meets; all the pairs of many would take too long
_WHOLE_NAMES = ("full_name", "organisation_name", "party_name")


@dataclass(eq=False)
class _Field:
    """Columns of several sources that some chain of plans compares with each other."""

    plans: list[FieldPlan] = field(default_factory=list)
    columns: dict[tuple[str, str], list[tuple[Kind, ColumnPlan]]] = field(default_factory=dict)  # by source and name

    @property
    def sources(self) -> set[str]:
        return {source for source, _ in self.columns}


def plan_sources(tables: Mapping[str, Table], settings: Settings) -> tuple[Plan, list[Layout]]:
    """Decide what the columns of each source hold, which are compared, and where they stand in the stacked table."""
    own = {name: _own_settings(name, tables, settings) for name in tables}

    def plan(names: tuple[str, ...]) -> Plan | None:
        some, first, last = [tables[name] for name in names], own[names[0]], own[names[-1]]
        if len(some) == 1:
            return infer_plan(some, Settings(left=first), column_agreement)
        try:
            return settle_reference_years(infer_plan(some, Settings(left=first, right=last), column_agreement), some)
        except InputError as error:
            if str(error).startswith("no column can be compared"):
                return None
            raise

    def meet(pairs: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], Plan]:
        return {names: one for names, one in zip(pairs, each(plan, pairs), strict=True) if one}

    alone, given = dict(zip(tables, each(plan, ((name,) for name in tables)), strict=True)), tables
    splits = {name: _splits(name, given, alone) for name in tables}
    tables = {name: replace(table, frame=with_parts(table.frame, splits[name])) for name, table in given.items()}
    for name, column in ((source, whole) for source in tables for whole in splits[source]):
        roles = dict(zip(part_names(column).values(), PARTS.values(), strict=True))
        own[name] = replace(own[name], columns={**own[name].columns, **roles, column: "ignore"})
        alone[name] = plan((name,))
    # The source with most to compare meets every other. Two others meet if both have a column that is still unpaired.
    hub, *others = sorted(tables, key=lambda name: (-len(_compared(alone[name], 0)), -tables[name].frame.height))
    plans = meet([(hub, name) for name in others])
    paired = {
        (name, column) for names, one in plans.items() for at, name in enumerate(names) for column in _compared(one, at)
    }
    spare = [name for name in others if any((name, column) not in paired for column in _compared(alone[name], 0))]
    plans |= meet([pair for pair in combinations(spare, 2) if pair[0] in spare[:MOST_PARTNERS]])
    plans |= {(name,): one for name, one in alone.items() if one}
    for name in tables if len(tables) > 1 else ():
        if not any(name in names and len(names) > 1 for names in plans):
            raise InputError(
                f"no column of {tables[name].name} can be compared with one of another source. Give columns that hold "
                "the same thing the same `field` in the settings, or leave this source out."
            )
    fields = _named(_join_fields(plans))
    warnings = [warning for names, one in plans.items() if len(names) == 1 for warning in one.warnings]

    def revise(name: str) -> Plan:
        mine = [replace(one, columns=(_columns_of(name, found, one.kind, tables[name]),)) for one, found in fields]
        stated = {key for key, one in own[name].columns.items() if getattr(one, "placeholders", None) is not None}
        alone = Plan(plans[name,].tables, tuple(one for one in mine if one.columns[0]))
        return with_placeholders(alone, [tables[name]], [stated])

    by_source = dict(zip(tables, each(revise, tables), strict=True))
    warnings += [note for one in by_source.values() for note in one.warnings]
    stacked, compared = _share_columns([one for one, _ in fields], by_source)
    taken = {column.name for one in stacked for column in one.columns[0]}
    layouts = [
        Layout(name, one.tables[0].id, compared[name], {}, splits[name]).fitted_to(
            given[name].frame.columns, name, taken
        )
        for name, one in by_source.items()
    ]
    whys = {
        new: by_source[layout.name].tables[0].ignored.get(name, "nothing is compared with it")
        for layout in layouts
        for name, new in layout.carried.items()
    }
    whys |= {one.carried[name]: "its parts are compared" for one in layouts for name in one.splits}
    sources = Sources(list(tables), [settings.sources.get(name, SourceSettings()).duplicates for name in tables])
    whole = Plan((TablePlan(ID, False, whys),), tuple(stacked), tuple(warnings), sources=sources)
    return _with_companies(whole), layouts


def _compared(plan: Plan | None, table: int) -> set[str]:
    return {column.name for one in (plan.fields if plan else ()) for column in one.columns[table]}


def _own_settings(name: str, tables: Mapping[str, Table], settings: Settings) -> TableSettings:
    """What the settings state of one source. What they state of all holds for any source that has such a column."""
    known = list(dict.fromkeys(column for table in tables.values() for column in table.frame.columns))
    for what, stated, allowed in (
        ("source", settings.sources, list(tables)),
        ("column", [*settings.columns, *filter(None, [settings.id])], known),
    ):
        for unknown in (one for one in stated if one not in allowed):
            advice = suggest(unknown, allowed, f"The {what}s are {', '.join(map(repr, allowed))}.")
            raise InputError(f"the settings name the {what} {unknown!r}, and there is none. {advice}")
    own, columns = settings.sources.get(name, SourceSettings()), tables[name].frame.columns
    if own.several_rows_per_id or settings.several_rows_per_id:
        raise InputError("resolve takes one row for each id. Leave out several_rows_per_id, and give each row an id.")
    shared: dict[str, Column | Role] = {key: one for key, one in settings.columns.items() if key in columns}
    shared_id = settings.id if settings.id in ("", *columns) else None
    return TableSettings(id=shared_id if own.id is None else own.id, columns={**shared, **own.columns})


def _splits(source: str, tables: Mapping[str, Table], alone: Mapping[str, Plan | None]) -> dict[str, str]:
    """The pattern for the address of a source that has no town or postcode, if it holds those of the others."""

    def columns(name: str, role: Role) -> list[pl.Series]:
        fields = plan.fields if (plan := alone[name]) else ()
        return [tables[name].frame[one.name] for field in fields for one in field.columns[0] if one.role == role]

    towns, codes = ([one for name in tables for one in columns(name, role)] for role in ("place", "postcode"))
    whole = columns(source, "address")
    if len(whole) != 1 or columns(source, "place") or columns(source, "postcode") or not (towns or codes):
        return {}
    pattern = choose_pattern(whole[0], towns, codes)
    return {whole[0].name: pattern} if pattern else {}


def _join_fields(plans: Mapping[tuple[str, ...], Plan]) -> list[_Field]:
    """Fields that share a column become one, unless that would mix two columns of a source that mean different things.

    A whole name or address does join the parts that other sources have.
    """
    fields: list[_Field] = []
    for names, plan in plans.items():
        for one in (one for one in plan.fields if one.name != COMPANY):
            columns = {(name, c.name): c for name, side in zip(names, one.columns, strict=True) for c in side}
            met = [other for other in fields if other.columns.keys() & columns.keys()]
            shared = Counter(source for other in met for source in other.sources)
            if max(shared.values(), default=0) > 1 and (len(names) == 1 or one.kind not in ("address", *NAME_KINDS)):
                continue
            if not met:
                fields.append(_Field())
            home, *others = met or fields[-1:]
            for other in others:
                home.plans += other.plans
                home.columns |= other.columns
                fields.remove(other)
            home.plans.append(one)
            for key, column in columns.items():
                home.columns.setdefault(key, []).append((one.kind, column))
    return fields


def _named(fields: Sequence[_Field]) -> list[tuple[FieldPlan, _Field]]:
    """Each field with its name and kind, in the order of a plan. The record's own name is called `name`."""
    named: list[tuple[FieldPlan, _Field]] = []
    for found in sorted(fields, key=lambda found: (-len(found.sources), -len(found.plans))):
        kinds = Counter(one.kind for one in found.plans if len(one.columns) > 1) or Counter([found.plans[0].kind])
        kind: Kind = "address" if "address" in kinds else kinds.most_common(1)[0][0]
        names = [one.name for one in found.plans if one.kind == kind]
        name = "name" if kind in NAME_KINDS and any(one.name == "name" for one in found.plans) else names[0]
        name = name if all(name != one.name for one, _ in named) else f"{name}_{len(named) + 1}"
        roles = {column.role for readings in found.columns.values() for _, column in readings}
        if name == "name" and "party_name" in roles:
            kind = "name"
        named.append((FieldPlan(name, kind, ()), found))
    return sorted(named, key=lambda one: (get_args(Kind).index(one[0].kind), one[0].name != "name", one[0].name))


def _columns_of(source: str, found: _Field, kind: Kind, table: Table) -> tuple[ColumnPlan, ...]:
    """One source's columns of a field, each as it was read by the first plan that took the field for this kind."""
    mixed = kind == "name" and any(one.role == "party_name" for own in found.columns.values() for _, one in own)
    columns = []
    for readings in (readings for (name, _), readings in found.columns.items() if name == source):
        column = next((one for own, one in readings if own == kind), readings[0][1])
        if mixed and column.role in _WHOLE_NAMES:
            column = replace(column, role="party_name")
        elif kind == "sex" and not column.recode:
            column = replace(column, role="sex", recode=_sex_recoding(table.frame[column.name]))
        elif kind != "address" and all(own != kind for own, _ in readings) and kind_of(column.role) != kind:
            role = next(one.role for own in found.columns.values() for other, one in own if other == kind)
            column = replace(column, role="full_name" if kind == "name" else role)
        columns.append(column)
    return tuple(columns)


def _sex_recoding(cells: pl.Series) -> dict[str, str]:
    """What a letter such as N or H means depends on the rest of its column, which a lookup or a night does not see."""
    texts = flatten(cells.unique()).str.strip_chars().str.to_lowercase().str.strip_suffix(".0").unique().sort()
    meanings = {text: code for text, code in zip(texts, sex_codes(texts), strict=True) if code}
    return meanings if any(len(text) == 1 and text != code for text, code in meanings.items()) else {}


def _share_columns(
    fields: Sequence[FieldPlan], by_source: Mapping[str, Plan]
) -> tuple[list[FieldPlan], dict[str, dict[str, str]]]:
    """The fields of the stacked table, and the name there of each source's columns. Those read alike become one."""
    stacked, taken = [], set[str]()
    names: dict[str, dict[str, str]] = {source: {} for source in by_source}
    for one in fields:
        slots: dict[Any, ColumnPlan] = {}
        for source, column, slot in _slots(one, by_source):
            first = slots.get(slot) or replace(column, name=free_name(column.name, source, taken))
            slots[slot] = replace(first, placeholders=sorted({*first.placeholders, *column.placeholders}))
            names[source][column.name] = first.name
            taken.add(first.name)
        order = ["house_number", "address", "postcode", "place", "country"] * (one.kind == "address")
        columns = sorted(slots.values(), key=lambda column: order.index(column.role) if column.role in order else 1)
        stacked.append(replace(one, columns=(tuple(columns),)))
    return stacked, names


def _slots(one: FieldPlan, by_source: Mapping[str, Plan]) -> Iterator[tuple[str, ColumnPlan, Any]]:
    """Each source's columns of a field, with what those that share a stacked column have in common."""
    for source, plan in by_source.items():
        seen = Counter[Any]()
        for column in (column for own in plan.fields if own.name == one.name for column in own.columns[0]):
            # Cleaning is fitted to each column of dates, such as 1 January for a bare year.
            reading = repr(replace(column, name=column.name * (column.role == "date"), placeholders=()))
            seen[reading] += 1
            yield source, column, (reading, seen[reading])


def _with_companies(plan: Plan) -> Plan:
    """Where names are of both sorts, two people are compared as people, and any other pair as organisations."""
    name = plan.fields[0]
    if name.kind != "name" or all(column.role != "party_name" for column in name.columns[0]):
        return plan
    words = replace(plan, fields=(replace(name, kind="organisation"), *plan.fields[1:]))
    if words.only_name:
        return words
    return replace(plan, fields=(name, replace(name, name=COMPANY, kind="organisation"), *plan.fields[1:]))
