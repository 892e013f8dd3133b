"""The legal forms that a plan learns from the names in its tables."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sameas.fields.infer.sample import as_text
from sameas.fields.plan import FieldPlan, Plan
from sameas.names.learned_forms import learn_forms
from sameas.names.organisations import split_organisations
lazy from sameas.files.tables import Table

NAMES = 15_000  # are looked at by each end, about; enough for a form that one name in a thousand has


def with_legal_forms(plan: Plan, tables: Sequence[Table]) -> Plan:
    """The plan with the forms that no list has, on each column of organisations."""

    def revised(field: FieldPlan) -> FieldPlan:
        sides = zip(tables, field.columns, strict=True)
        names = pl.concat(as_text(table.frame[one.name]) for table, own in sides for one in own).drop_nulls()
        forms = learn_forms(split_organisations(_draw(names)))
        return replace(
            field, columns=tuple(tuple(replace(one, legal_forms=forms) for one in own) for own in field.columns)
        )

    return replace(plan, fields=tuple(revised(one) if one.kind == "organisation" else one for one in plan.fields))


def _draw(names: pl.Series) -> pl.Series:
    """The spellings of one name must be drawn together, so it is by their first letters, and by their last."""
    drawn, parts, octets = [], max(len(names) // NAMES, 1), names.cast(pl.Binary)
    for ends in (octets.bin.head(4), octets.bin.tail(4)):
        caseless = ends.bin.reinterpret(dtype=pl.UInt32).fill_null(0) | 0x20202020  # far faster than lower-casing
        some = names.filter(caseless.hash() % parts == 0)
        drawn.append(some if len(some) < 4 * NAMES else some.clear())  # an ending such as "Ltd" draws too many
    return pl.concat(drawn).unique()
