"""A plan for one table of customers or of listed parties.

The other side is not known yet, so a column is kept for what it is, even if it is constant or differs in every row.
"""

import re
from dataclasses import replace

from sameas.errors import InputError
from sameas.fields.infer.columns import ANY_NAME_ROLES, NAME_KINDS, NAME_ROLES, Draft, TableDraft, draft_tables
from sameas.fields.infer.date_orders import settle_date_orders
from sameas.fields.infer.first_row import check_first_row
from sameas.fields.infer.groups import Group, group_columns
from sameas.fields.infer.keys import table_plan
from sameas.fields.infer.planner import column_plans
from sameas.fields.infer.roles import assign_roles
from sameas.fields.infer.unusable import drop_after_roles, drop_before_roles
from sameas.fields.plan import FieldPlan, Plan
from sameas.settings.options import Column, Role, Settings, TableSettings
lazy from sameas.files.tables import Table

# The fields that only a list has
WEAK_ALIAS, PROGRAMME, KIND, NAME_QUALITY = "weak_alias", "programme", "kind", "name_quality"
_HEADERS: dict[str, tuple[str, Role]] = {
    WEAK_ALIAS: (r"(weak|lowquality)(alias|aka|name)(es|s)?", "full_name"),
    PROGRAMME: (r"(sanctions?)?(program|programme|regime)s?(name)?", "category"),
    KIND: (r"(entity|party|subject|group|sdn)?(type|kind|schema)", "category"),
    NAME_QUALITY: (r"(alias|aka|name)(quality|strength|type)|quality", "category"),
}
_OF_THE_BANK = {"branch", "product", "segment", "user", "file", "campaign", "department", "team", "office", "list"}
_SCHEMES = {"imo", "mmsi", "bic", "swift", "lei", "isin"}
_NOT_A_CODE = {"name", "message", "text", "type", "date", "status", "country", "address"}
ONE_WORD = 0.3  # a column of whole names has several words in more of its cells than this
_REFERENCE = re.compile(r"(unique|group|party|entity|list|record)(id|no|number|ref)|ref(erence)?(no|number)?|uid")
_COMPARED = (*NAME_KINDS, "date", "sex", "country", "identifier", "place", "address")


def infer_screening_plan(table: Table, settings: Settings, *, listed: bool, find_key: bool = True) -> Plan:
    """The customers take the `left` settings and a list the `right` ones. Rows that share a list's id are one party."""
    own = settings.right if listed else settings.left
    shared = {name: column for name, column in settings.columns.items() if not listed or name in table.frame.columns}
    stated = TableSettings(
        id=own.id if listed or own.id is not None else settings.id, columns={**shared, **own.columns}
    )
    (draft,) = draft_tables([table], Settings(left=stated))
    if listed:
        _read_list_headers(draft, find_id=own.id is None)
    warnings = check_first_row(draft, refuse_names=True)  # a lost row would be a customer or a party unscreened
    _trust_scheme_headers(draft)
    drop_before_roles(draft)
    assign_roles(draft)
    for column in draft.live:
        _trust_name_header(column)
        if not column.wanted and _OF_THE_BANK & set(column.header.words) and "name" in column.header.words:
            column.ignored = "it does not name the customer or the party"
    _find_name_parts(draft)
    drop_after_roles(draft)

    groups, fields = group_columns(draft), list[FieldPlan]()
    for group in sorted(groups, key=lambda group: (not group.stated, group.lead.header.key)):
        if reason := _why_not_compared(group, groups):
            for column in group.columns:
                column.ignored = reason
            continue
        warnings += settle_date_orders([draft], [group.columns], guess=False)
        name = group.name if all(field.name != group.name for field in fields) else f"{group.name}_{len(fields)}"
        fields.append(FieldPlan(name, group.kind, (column_plans(group.columns, group.kind),)))
    if not any(field.kind in NAME_KINDS and field.name != WEAK_ALIAS for field in fields):
        raise InputError(
            f"{table.name} has no column of names among {table.frame.columns}. "
            'Give one the role "full_name" or "organisation_name" in the settings.'
        )
    fields.sort(key=lambda field: field.name)
    draft.seeks_id &= find_key
    read = table_plan(draft)
    return Plan((replace(read, several_rows_per_id=read.id is not None),), tuple(fields), tuple(warnings))


def _read_list_headers(draft: TableDraft, *, find_id: bool) -> None:
    for column in sorted(draft.columns, key=lambda column: column.header.key):
        if column.stated != Column():
            continue
        for field, (pattern, role) in _HEADERS.items():
            if re.fullmatch(pattern, column.header.key):
                column.stated = replace(column.stated, field=field, role=role)
        if find_id and draft.id is None and _REFERENCE.fullmatch(column.header.key) and not column.column.has_nulls():
            draft.id = column.name
            draft.columns.remove(column)


def _trust_scheme_headers(draft: TableDraft) -> None:
    """A BIC looks like a word, and a few IMO numbers like a count."""
    for column in draft.live:
        words = set(column.header.words)
        if words & _SCHEMES and not words & _NOT_A_CODE and column.stated == Column():
            column.stated = Column(role="identifier")


def _trust_name_header(column: Draft) -> None:
    """Names must be screened however odd they look."""
    role = next(iter(column.header.roles), "")
    named = role in ANY_NAME_ROLES and not column.header.rest
    if named and not column.stated.role and column.role not in ANY_NAME_ROLES:
        column.role = role  # type: ignore[assignment]


def _find_name_parts(draft: TableDraft) -> None:
    """Columns such as `name_1` and `name_2` hold the parts of one name, and a former name of one word is a surname."""
    names = [column for column in draft.live if column.role in NAME_ROLES and not column.header.owner]
    for column in names:
        column.owner = "" if column.role == "full_name" else column.owner
    whole = [column for column in names if column.role == "full_name" and not column.wanted]
    single = [column for column in whole if column.values.count and column.values.several_words < ONE_WORD]
    parts = [column for column in single if column.header.topic != "alias"]
    if len(parts) > 1 and len(whole) == len(names):
        *given, family = sorted(parts, key=lambda column: column.header.key)
        for column in given:
            column.role = "given_name"
        family.role = "family_name"
    if any(column.role == "given_name" for column in names):
        for column in single:
            column.role = "family_name" if column.header.topic == "alias" else column.role


def _why_not_compared(group: Group, groups: list[Group]) -> str:
    """Why a group of columns is not compared with the lists; empty if it is."""
    if group.name in (PROGRAMME, KIND, NAME_QUALITY):
        return ""
    if group.kind not in _COMPARED:
        return "screening does not compare it"
    if group.lead.wanted:
        return ""
    if group.lead.header.owner and any(one.kind in NAME_KINDS and not one.owner for one in groups):
        return "it is about someone else"
    dates = [other for other in groups if other.kind == "date"]
    unnamed = len(dates) == 1 and not group.topic and (group.lead.header.automatic or not group.lead.header.rest)
    return "it is not known to be a birth date" if group in dates and group.topic != "birth" and not unnamed else ""
