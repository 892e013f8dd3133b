"""A column of names that holds both people and organisations."""

from dataclasses import replace

from sameas.fields.infer.columns import NAME_KINDS
from sameas.fields.infer.groups import Sides
from sameas.fields.infer.recognise import SOME
from sameas.fields.infer.sample import FEW_VALUES
from sameas.fields.plan import COMPANY, FieldPlan, Plan

FEWEST_COMPANIES = 0.03  # of the names have a legal form; fewer may be surnames such as "Co" and "Sa"
MANY_PEOPLE = 0.4  # have a known name, in a table with nothing personal; fewer may be shops named after their owners


def find_parties(matched: list[Sides]) -> None:
    """Give the role `party_name` to the record's own name, if it is one column in each table and they hold both."""
    born = any(side.kind in ("sex", "age") or side.topic == "birth" for sides in matched for side in sides)
    for sides in matched:
        columns = [column for side in sides for column in side.columns]
        whole = all(one.role in ("full_name", "organisation_name") and not one.owner for one in columns)
        if len(columns) > len(sides) or not whole or any(one.stated.role for one in columns):
            continue
        known = [one.values for one in columns if one.values.count >= FEW_VALUES]
        people = len(known) == len(columns) and min(one.people for one in known) >= (SOME / 2 if born else MANY_PEOPLE)
        if people and min(one.legal_forms for one in known) >= FEWEST_COMPANIES:
            for side in sides:
                side.kind = "organisation"
                side.lead.learn("party_name", "it holds both people and organisations")


def split_parties(plan: Plan, *, apart: bool) -> Plan:
    """Two people are compared as people, and any other pair as organisations.

    Where the name stands alone, or they are not to be kept `apart`, all are compared as bags of words.
    """
    fields: list[FieldPlan] = []
    for field in plan.fields:
        roles = {column.role for side in field.columns for column in side}
        own = field.name == "name" and field.kind in NAME_KINDS
        if roles == {"party_name"} and own and apart and not plan.only_name:
            fields += [replace(field, kind="name"), replace(field, name=COMPANY)]
        else:
            fields.append(field)
    return replace(plan, fields=tuple(fields))
