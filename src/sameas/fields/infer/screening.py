"""A plan for one table of customers or of listed parties.

The other side is not known yet, so a column is kept for what it is, even if it is constant or differs in every row.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from sameas.errors import InputError
from sameas.fields.infer.columns import NAME_KINDS, NAME_ROLES, Draft, TableDraft, draft_tables
from sameas.fields.infer.date_orders import settle_date_orders
from sameas.fields.infer.groups import Group, group_columns
from sameas.fields.infer.planner import _column_plans as column_plans
from sameas.fields.infer.roles import assign_roles
from sameas.fields.infer.unusable import drop_after_roles, drop_before_roles
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan, TablePlan
from sameas.settings.options import Column, Settings, TableSettings

if TYPE_CHECKING:
    from sameas.files.tables import Table

WEAK_ALIAS, PROGRAMME = "weak_alias", "programme"  # the fields that only a list has
_HEADERS = {
    WEAK_ALIAS: (r"(weak|lowquality)(alias|aka|name)(es|s)?", "full_name"),
    PROGRAMME: (r"(sanctions?)?(program|programme|regime)s?(name)?", "category"),
}
_REFERENCE = re.compile(r"(unique|group|party|entity|list|record)(id|no|number|ref)|ref(erence)?(no|number)?|uid")
_COMPARED = (*NAME_KINDS, "date", "sex", "country", "identifier", "place", "address")


def infer_screening_plan(table: "Table", settings: Settings, *, listed: bool) -> Plan:
    """The customers take the `left` settings and a list the `right` ones. Rows that share a list's id are one party."""
    own = settings.right if listed else settings.left
    shared = {name: column for name, column in settings.columns.items() if not listed or name in table.frame.columns}
    stated = TableSettings(
        id=own.id if listed or own.id is not None else settings.id, columns={**shared, **own.columns}
    )
    (draft,) = draft_tables([table], Settings(left=stated))
    if listed:
        _read_list_headers(draft, find_id=own.id is None)
    drop_before_roles(draft)
    assign_roles(draft)
    for column in draft.live:
        _trust_name_header(column)
    drop_after_roles(draft)

    groups, fields, warnings = group_columns(draft), list[FieldPlan](), []
    for group in sorted(groups, key=lambda group: (not group.stated, group.lead.header.key)):
        if reason := _idle(group, groups):
            for column in group.columns:
                column.ignored = reason
            continue
        warnings += settle_date_orders([draft], [group.columns], guess=False)
        name = group.name if all(field.name != group.name for field in fields) else f"{group.name}_{len(fields)}"
        columns: tuple[ColumnPlan, ...] = column_plans(group.columns, group.kind)
        fields.append(FieldPlan(name, group.kind, (columns,)))
    if not any(field.kind in NAME_KINDS and field.name != WEAK_ALIAS for field in fields):
        raise InputError(
            f"{table.name} has no column of names among {table.frame.columns}. "
            'Give one the role "full_name" or "organisation_name" in the settings.'
        )
    ignored = {column.name: column.ignored for column in draft.columns if column.ignored}
    return Plan((TablePlan(draft.id, draft.id is not None, ignored),), tuple(fields), tuple(warnings))


def _read_list_headers(draft: TableDraft, *, find_id: bool) -> None:
    for column in sorted(draft.columns, key=lambda column: column.header.key):
        if column.stated != Column():
            continue
        for field, (pattern, role) in _HEADERS.items():
            if re.fullmatch(pattern, column.header.key):
                column.stated = replace(column.stated, field=field, role=role)  # type: ignore[arg-type]
        if find_id and draft.id is None and _REFERENCE.fullmatch(column.header.key) and not column.column.has_nulls():
            draft.id = column.name
            draft.columns.remove(column)


def _trust_name_header(column: Draft) -> None:
    """Names must be screened however odd they look."""
    role = next(iter(column.header.roles), "")
    named = role in (*NAME_ROLES, "organisation_name") and not column.header.rest
    if named and not column.stated.role and column.role not in (*NAME_ROLES, "organisation_name"):
        column.role = role  # type: ignore[assignment]


def _idle(group: Group, groups: list[Group]) -> str:
    """Why a group of columns is not compared with the lists; empty if it is."""
    if group.name == PROGRAMME:
        return ""
    if group.kind not in _COMPARED:
        return "the lists have nothing to compare it with"
    if group.lead.wanted:
        return ""
    if group.lead.header.owner and any(one.kind in NAME_KINDS and not one.owner for one in groups):
        return "it is about someone else"
    dates = [other for other in groups if other.kind == "date"]
    unnamed = len(dates) == 1 and not group.topic and (group.lead.header.automatic or not group.lead.header.rest)
    return "it is not known to be a birth date" if group in dates and group.topic != "birth" and not unnamed else ""
