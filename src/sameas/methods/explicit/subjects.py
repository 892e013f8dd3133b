"""What the names in an explicit model refer to: a field, or a part of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sameas.errors import InputError
from sameas.fields.plan import FieldPlan, Plan
from sameas.settings.checks import suggest

NAME_PARTS = {"given": "given_name", "middle": "middle_name", "family": "family_name"}  # and the role of each
NUMBER = "number"
_NUMERIC_KINDS = ("category", "identifier", "house_number", "postcode", "place", "text", "number")


class Subject(NamedTuple):
    """What a condition looks at: a field, or a part of one."""

    field: FieldPlan
    part: str = ""  # the whole field, one of NAME_PARTS, or NUMBER

    def overlaps(self, other: Subject) -> bool:
        parts = {self.part, other.part}
        return self.field == other.field and (len(parts) == 1 or not parts <= set(NAME_PARTS))


def find_subjects(plan: Plan, names: Sequence[str]) -> dict[str, Subject]:
    """The subject that each name refers to.

    Raises InputError for a name that is no field, no part of one and no column that fills one.
    """
    known = _known(plan)
    for name in names:
        if name in known:
            continue
        column = name.removesuffix(f".{NUMBER}")
        if reasons := [table.ignored[column] for table in plan.tables if column in table.ignored]:
            raise InputError(
                f"the explicit model uses the column {column!r}, which is ignored: {reasons[0]}. "
                "Give it a role under [columns], and the same `field` as its counterpart."
            )
        whole = [field.name for field in plan.fields if name in (c.name for side in field.columns for c in side)]
        listed = [key for key, subject in known.items() if subject.part != NUMBER]
        raise InputError(
            f"the explicit model uses {name!r}, but can use only {', '.join(listed)}. "
            + (f"That column is a part of {whole[0]!r}." if whole else suggest(name, known, "Choose one of these."))
        )
    return {name: known[name] for name in names}


def narrow_plan(plan: Plan, subjects: Sequence[Subject]) -> Plan:
    """The plan without the fields that the model does not look at."""
    used = tuple(field for field in plan.fields if any(subject.field == field for subject in subjects))
    tables = []
    for position, table in enumerate(plan.tables):
        unused = [column.name for field in plan.fields if field not in used for column in field.columns[position]]
        tables.append(replace(table, ignored=table.ignored | dict.fromkeys(unused, "the model does not use it")))
    return replace(plan, tables=tuple(tables), fields=used)


def _known(plan: Plan) -> dict[str, Subject]:
    """Where a field and a column have one name, it means the field."""
    fields: dict[str, Subject] = {}
    columns: dict[str, Subject] = {}
    part_of = {role: part for part, role in NAME_PARTS.items()}
    for field in plan.fields:
        numbers = [NUMBER] if field.kind in _NUMERIC_KINDS else []
        parts = list(NAME_PARTS) if field.kind == "name" else numbers
        named = {"": Subject(field)} | {f".{part}": Subject(field, part) for part in parts}
        fields |= {field.name + ending: subject for ending, subject in named.items()}
        for side in field.columns:
            for column in side:
                if field.kind == "name" and column.role in part_of:
                    columns[column.name] = Subject(field, part_of[column.role])
                elif len(side) == 1:
                    columns |= {column.name + ending: subject for ending, subject in named.items()}
    return fields | {name: subject for name, subject in columns.items() if name not in fields}
