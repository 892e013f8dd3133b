"""The columns of one table that belong together, such as the parts of a name or of a date."""

from dataclasses import dataclass

from sameas.fields.infer.columns import NAME_KINDS, SOMEONE_ELSE, Draft, TableDraft, kind_of
from sameas.fields.infer.recognise import ALMOST_ALL
from sameas.fields.plan import Kind

SAME_DATE_ROWS = 10  # filled in both columns, before agreement on the year shows them to be one date


@dataclass(eq=False)
class Group:
    """One table's side of a field."""

    name: str
    kind: Kind
    columns: list[Draft]
    owner: str = ""
    topic: str = ""
    stated: bool = False  # the settings gave the name
    near: bool = False  # anchors have numbers that are near each other there

    @property
    def lead(self) -> Draft:
        """The column that stands for the group when values are compared."""
        return min(self.columns, key=lambda column: (column.column.null_count(), column.header.key))


type Sides = tuple[Group, ...]  # one field, in each table


def group_columns(table: TableDraft) -> list[Group]:
    """Gather a table's columns into groups."""
    has_own_name = any(kind_of(column.role) in NAME_KINDS and not column.owner for column in table.live)
    of_organisations = any(
        column.role == "organisation_name" and not column.owner and not column.stated.field for column in table.live
    )
    groups: dict[tuple[str, ...], Group] = {}
    for column in table.live:
        kind, owner = kind_of(column.role), column.owner
        if owner == "contact" and (not has_own_name or kind in ("phone", "email", "address")):
            owner = ""  # a list of contacts, or the way to contact the person
        if kind == "name" and not owner and of_organisations:
            kind = "organisation"  # people and organisations in columns of their own
        field = column.stated.field
        key = ("stated", field) if field else (kind, owner, *_shared_by(column, kind))
        group = Group(field or _name(column, kind, owner), kind, [], owner, column.topic, bool(field))
        groups.setdefault(key, group).columns.append(column)

    found = list(groups.values())
    named = {group.name: group for group in found if group.stated}
    for group in found:
        if not group.stated and group.name in named:
            named[group.name].columns += group.columns
            group.columns = []
    found = [group for group in found if group.columns]
    dates = [group for group in found if group.kind == "date" and not group.stated]
    found = [group for group in found if group not in dates] + _join_dates(dates)
    return [group for group in found if group.columns]


def _shared_by(column: Draft, kind: Kind) -> tuple[str, ...]:
    """What columns of one kind and owner must have in common to form one group."""
    header, topic = column.header, column.topic
    if kind in (*NAME_KINDS, "email", "position"):
        return (column.name,) if column.owner == SOMEONE_ELSE else ()
    if kind == "phone":
        return (topic,)
    if kind == "date":
        if topic:
            return (topic,)
        alone = column.role == "date" or (column.role == "year" and not column.by_header)
        return ("", column.name) if alone else ("parts", header.rest if column.by_header else "")
    if column.by_header and (kind == "country" or (kind == "identifier" and topic)):
        return (topic, header.rest)
    return ("", "", column.name)


def _name(column: Draft, kind: Kind, owner: str) -> str:
    prefix = f"{owner}_" if owner else ""
    if owner == SOMEONE_ELSE and not column.header.automatic:
        return column.header.label
    if kind == "organisation":
        return column.header.label if owner else "name"
    if kind == "name":
        return prefix + kind
    if kind in ("email", "phone"):
        return prefix + (column.topic or kind)
    if kind == "date" and column.topic:
        return f"{prefix}{column.topic}_date"
    if kind == "date" and column.role != "date":
        return f"{column.header.rest}_date" if column.by_header and column.header.rest else "date"
    return column.header.label


def _join_dates(groups: list[Group]) -> list[Group]:
    """Join spellings of one date, and parts that lack a year to the group that has it."""
    groups = sorted(groups, key=lambda group: (not group.topic, group.name))
    for group in groups:
        roles = {column.role for column in group.columns}
        others = [other for other in groups if other is not group and other.columns and other.owner == group.owner]
        if group.kind == "date" and roles and not roles & {"date", "year"}:
            years = [other for other in others if {column.role for column in other.columns} == {"year"}]
            if len(years) > 1:
                years = _nearest(group, [other for other in years if not other.lead.by_header])
            if len(years) == 1 and not (group.topic and years[0].topic):
                years[0].columns += group.columns
                group.columns = []
            elif not any(column.stated.role for column in group.columns):
                groups += _as_categories(group)
    for index, group in enumerate(groups):
        for other in groups[:index]:
            if not group.topic and other.owner == group.owner and _same_years(group, other):
                other.columns += group.columns
                group.columns = []
    return groups


def _nearest(parts: Group, years: list[Group]) -> list[Group]:
    """The one of the `years` that stands next to a day or a month. Of two, it is the one filled in the same rows."""
    filled = parts.lead.sampled.is_not_null()
    beside = [one for one in years if any(abs(one.lead.position - part.position) == 1 for part in parts.columns)]
    return sorted(beside, key=lambda one: ((one.lead.sampled.is_not_null() != filled).sum(), one.lead.position))[:1]


def _as_categories(group: Group) -> list[Group]:
    """A month or a day without a year is not a date."""
    first, *others = group.columns
    for column in group.columns:
        column.role = "category"
    group.name, group.kind, group.topic, group.columns = first.header.label, "category", "", [first]
    return [Group(column.header.label, "category", [column], group.owner) for column in others]


def _same_years(one: Group, other: Group) -> bool:
    dated = [[column for column in group.columns if column.role in ("date", "year")] for group in (one, other)]
    if not all(dated):
        return False
    first, second = (min(columns, key=lambda column: column.header.key).values.date_by_row for columns in dated)
    year_only = (first % 10_000 == 0) | (second % 10_000 == 0)
    # The sum of day and month is the same in either order.
    same_day = first % 100 + first // 100 % 100 == second % 100 + second // 100 % 100
    agree = ((first // 10_000 == second // 10_000) & (year_only | same_day)).drop_nulls()
    return agree.len() >= SAME_DATE_ROWS and agree.sum() >= ALMOST_ALL * agree.len()
