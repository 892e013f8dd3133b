"""From tables and settings to a plan."""

from collections.abc import Sequence
from typing import cast, get_args

from sameas.errors import InputError
from sameas.fields.infer.aliases import join_aliases
from sameas.fields.infer.anchored_pairing import pair_by_anchors
from sameas.fields.infer.anchors import Anchors, AnchorSearch
from sameas.fields.infer.columns import (
    COORDINATES,
    FALLBACK_KINDS,
    NAME_KINDS,
    Draft,
    TableDraft,
    draft_tables,
    kind_of,
)
from sameas.fields.infer.date_orders import settle_date_orders
from sameas.fields.infer.first_row import check_first_row
from sameas.fields.infer.groups import Group, Sides, group_columns
from sameas.fields.infer.identifiers import join_identifiers
from sameas.fields.infer.keys import table_plan
from sameas.fields.infer.kinds import revise_kinds
from sameas.fields.infer.namesakes import are_unrelated, namesake_values
from sameas.fields.infer.own_name import find_own_name
from sameas.fields.infer.pairing import pair_groups
from sameas.fields.infer.parties import find_parties, split_parties
from sameas.fields.infer.recoding import pair_by_codes
from sameas.fields.infer.roles import assign_roles
from sameas.fields.infer.stop_words import learn_stop_words
from sameas.fields.infer.subjects import demote_years
from sameas.fields.infer.unusable import drop_after_roles, drop_before_roles, useless_field
from sameas.fields.plan import NEVER_IDENTIFYING, ColumnPlan, FieldPlan, Kind, Plan
from sameas.settings.options import Role, Settings
lazy from sameas.files.tables import Table

MOST_INCIDENTAL = 10  # categories and texts beside a name; the search slows with the square of their number
_ADDRESS_ORDER = ("house_number", "address", "postcode", "place", "country")


def infer_plan(tables: Sequence[Table], settings: Settings, agreement: AnchorSearch | None = None) -> Plan:
    """Decide what each column of one table (dedupe) or two (link) holds, and which columns are compared.

    Whatever the settings state is kept. Raises InputError when they name a column that is not there, when no column
    is usable, and when a date column could be misread. With `agreement` the plan is for the inferred model, and what
    headers and values propose is revised by the rows.
    """
    drafts = draft_tables(list(tables), settings)
    warnings = [warning for table in drafts for warning in check_first_row(table)]
    for table in drafts:
        drop_before_roles(table)
        assign_roles(table)
        if agreement:
            find_own_name(table)
        for column in () if agreement else table.live:  # the other methods take every text as words
            column.role = "text" if column.role == "description" else column.role
        drop_after_roles(table)
    groups = [group_columns(table) for table in drafts]
    matched: list[Sides] = [*pair_groups(*groups)] if len(groups) > 1 else [(g,) for g in groups[0]]
    if agreement and len(groups) > 1 and all(groups):
        anchors = Anchors(drafts, agreement)
        matched = revise_kinds(pair_by_codes(groups, pair_by_anchors(groups, matched, anchors), anchors))
        matched = join_aliases(matched)
        learn_stop_words(matched, anchors)
    elif agreement:
        matched = revise_kinds(matched)
    if agreement:
        matched = join_identifiers(groups, matched)
        find_parties(matched)
    warnings += _drop_unmatched(drafts, matched)

    matched = _without_surplus(_without_unrelated(matched) if agreement else matched)

    fields: list[FieldPlan] = []
    # Stated names are claimed first, and the order does not depend on the order of the columns.
    for sides in sorted(matched, key=lambda sides: (not any(g.stated for g in sides), sides[0].lead.header.key)):
        columns = [group.columns for group in sides]
        if reason := useless_field(columns) or _repeats_birth_date(sides, matched):
            for column in (column for side in columns for column in side):
                column.ignored = reason
            continue
        demote_years(drafts, [column for side in columns for column in side])
        kind = _agree_on_kind(sides)
        warnings += settle_date_orders(drafts, columns)
        name = _field_name(sides, kind, {field.name for field in fields})
        fields.append(FieldPlan(name, kind, tuple(column_plans(side, kind) for side in columns)))
    if not fields:
        raise InputError(_nothing_usable(drafts))

    fields.sort(key=lambda field: (get_args(Kind).index(field.kind), field.name != "name", field.name))
    plan = Plan(tuple(map(table_plan, drafts)), tuple(fields), tuple(warnings))
    return split_parties(plan, apart=agreement is not None)


def _drop_unmatched(tables: list[TableDraft], matched: list[Sides]) -> list[str]:
    used = {column for sides in matched for group in sides for column in group.columns}
    warnings = []
    for table in tables:
        for column in table.live:
            if column not in used:
                column.ignored = "the other table has nothing to compare it with"
                if column.wanted:
                    warnings.append(
                        f"Column {column.name!r} of {table.name} is in the settings, but the other table has nothing "
                        "to compare it with. Give it and its counterpart the same `field`."
                    )
    return warnings


def _without_unrelated(matched: list[Sides]) -> list[Sides]:
    """In name-only linkage, a number or text that namesakes do not share would seem to tell them apart."""
    telling = [sides for sides in matched if sides[0].kind not in NEVER_IDENTIFYING]
    doubtful = [sides for sides in telling if all(map(_may_be_unrelated, sides))]
    names = [sides for sides in telling if sides not in doubtful]
    if len(names) != 1 or any(group.kind not in NAME_KINDS for group in names[0]):
        return matched
    for sides in doubtful:
        pairs = namesake_values([group.columns for group in names[0]], [group.lead for group in sides])
        if are_unrelated(pairs, numbers=sides[0].kind == "number"):
            for group in sides:
                group.lead.ignored = "rows with the same name differ in it as much as strangers do"
    return [sides for sides in matched if not sides[0].lead.ignored]


def _may_be_unrelated(group: Group) -> bool:
    return group.kind in ("number", "text", "description") and len(group.columns) == 1 and not group.lead.wanted


def _without_surplus(matched: list[Sides]) -> list[Sides]:
    """Of the categories and texts beside a name, those with a known header are kept first, and then the most varied."""
    if not any(group.kind in NAME_KINDS for sides in matched for group in sides):
        return matched
    plain = [
        sides
        for sides in matched
        if all(group.kind in ("category", "text") and not group.lead.wanted for group in sides)
    ]
    if len(plain) <= MOST_INCIDENTAL:
        return matched

    def rank(sides: Sides) -> tuple[bool, int, str]:
        return not sides[0].lead.by_header, -sides[0].lead.values.distinct, sides[0].lead.header.key

    plain.sort(key=rank)
    surplus = {column for sides in plain[MOST_INCIDENTAL:] for group in sides for column in group.columns}
    for column in surplus:
        column.ignored = f"only {MOST_INCIDENTAL} categories and texts are compared beside a name"
    return [sides for sides in matched if sides[0].lead not in surplus]


def _repeats_birth_date(sides: Sides, matched: list[Sides]) -> str:
    """An age beside a well-filled birth date would count the same evidence twice."""
    if any(group.kind != "age" or group.topic or group.lead.wanted for group in sides):
        return ""
    for dates in matched:
        if all(
            (date.kind, date.topic, date.owner) == ("date", "birth", age.owner)
            and date.lead.column.null_count() <= age.lead.column.null_count() + age.lead.column.len() // 2
            for date, age in zip(dates, sides, strict=True)
        ):
            return "the birth date says the same"
    return ""


def _agree_on_kind(sides: Sides) -> Kind:
    """The kind of a field. Columns that were taken for something else follow the surest one."""
    columns = [column for group in sides for column in group.columns]
    kinds = {kind_of(column.role) for column in columns}
    if "position" in kinds:
        if any(sorted(column.role for column in group.columns) != list(COORDINATES) for group in sides):
            raise InputError(
                f"the field of column {columns[0].name!r} is a position, which needs one latitude and one longitude in "
                "each table. Give a column each of those roles, and both the same `field`."
            )
        return "position"
    if kinds == {"date", "age"}:
        return "date"
    if kinds == set(NAME_KINDS):
        return "organisation"
    if "address" in kinds and kinds <= set(_ADDRESS_ORDER):
        return "address"
    surest = max(
        columns, key=lambda c: (c.stated.role is not None, c.recognised, c.role not in FALLBACK_KINDS, c.values.count)
    )
    kind = kind_of(surest.role)
    role: Role = "full_name" if kind == "name" else "organisation_name" if kind == "organisation" else cast(Role, kind)
    for column in columns:
        if kind_of(column.role) == kind or (kind, column.role) == ("date", "age"):
            continue
        if column.stated.role and not (kind == "address" and column.role in _ADDRESS_ORDER):
            raise InputError(
                f"columns {surest.name!r} ({surest.role}) and {column.name!r} ({column.role}) are in one field, but "
                "those roles cannot be compared. Give them the same role, or different fields."
            )
        column.role = column.stated.role or role
    return kind


def _field_name(sides: Sides, kind: Kind, taken: set[str]) -> str:
    group = max(sides, key=lambda group: (group.stated, group.kind == kind, not group.lead.header.automatic))
    if group.stated:
        return group.name
    name = group.lead.header.label if (group.kind, kind) == ("date", "category") else group.name
    owned = [group for group in sides if group.owner]
    if kind == "name" and owned and owned[0].kind == kind:
        name = group.name if group.owner else owned[0].name
    elif kind in NAME_KINDS and len(owned) < len(sides):
        name = "name"
    elif name == "name":
        name = f"name_{kind}"  # "name" is kept for the record's own name
    elif group.lead.header.automatic and name == group.lead.header.label and kind not in FALLBACK_KINDS:
        name = kind
    return next(free for free in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if free not in taken)


def column_plans(columns: list[Draft], kind: Kind) -> tuple[ColumnPlan, ...]:
    def place(column: Draft) -> tuple[int, int]:
        return _ADDRESS_ORDER.index(column.role) if kind == "address" else 0, column.position

    return tuple(
        ColumnPlan(
            column.name,
            column.role,
            _separator(column),
            column.date_order,
            _as_of(column),
            column.stated.stop_words or column.stop_words,
            dict(column.stated.recode or column.recode),
            column.stated.placeholders or (),
            column.stated.exclusive,
        )
        for column in sorted(columns, key=place)
    )


def _separator(column: Draft) -> str:
    found = column.values.separator
    punctuation = found == ";" and column.role == "text" and column.stated.separator is None
    return "" if punctuation else found


def _as_of(column: Draft) -> int | None:
    return (column.stated.as_of or column.header.year) if column.role == "age" else None


def _nothing_usable(tables: list[TableDraft]) -> str:
    causes = [
        f"In {table.name}: "
        + ("; ".join(f"{c.name!r} is ignored because {c.ignored}" for c in table.columns) or "there is only the id")
        + "."
        for table in tables
    ]
    advice = "give columns that hold the same thing the same `field`" if len(tables) > 1 else "give a column a `role`"
    return f"no column can be compared. {' '.join(causes)} Add columns such as a name, or {advice} in the settings."
