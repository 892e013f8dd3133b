"""The first stage of every job: read the tables and decide what their columns hold."""

from collections.abc import Sequence

from sameas.fields.infer import infer_plan
from sameas.fields.plan import Plan
from sameas.files.tables import Source, Table, read_tables
from sameas.settings.options import Column, Settings, TableSettings
lazy from sameas.blocking.anchors import column_agreement
lazy from sameas.fields.legal_forms import with_legal_forms
lazy from sameas.fields.placeholders import with_placeholders
lazy from sameas.fields.reference_year import settle_reference_years
lazy from sameas.model.saved import Model


def read_and_plan(
    sources: Sequence[Source | Table], settings: Settings, model: Model | None, encoding: str | None
) -> tuple[list[Table], Plan]:
    tables = read_tables(sources, encoding)
    return tables, make_plan(tables, settings, model)


def make_plan(tables: Sequence[Table], settings: Settings, model: Model | None) -> Plan:
    """How to read the columns: as a saved model does, or as inferred.

    Explicit models and the deterministic methods take the columns as headers and values propose them.
    """
    learning = settings.method is None and settings.explicit is None
    plan = (
        model.plan_for(tables, settings)
        if model
        else infer_plan(tables, settings, column_agreement if learning else None)
    )
    if learning:
        plan = with_placeholders(plan, tables, [_settled(settings, own) for own in (settings.left, settings.right)])
    if model:
        return plan
    if learning and any(field.kind == "organisation" for field in plan.fields):
        plan = with_legal_forms(plan, tables)
    if any(
        column.role == "age"
        for field in plan.fields
        if field.kind == "date"
        for side in field.columns
        for column in side
    ):
        plan = settle_reference_years(plan, tables)
    return plan


def _settled(shared: Settings, own: TableSettings) -> set[str]:
    """The columns whose placeholders are stated."""
    columns = {**shared.columns, **own.columns}
    return {name for name, one in columns.items() if isinstance(one, Column) and one.placeholders is not None}
