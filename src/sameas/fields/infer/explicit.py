"""A plan written back as settings that leave nothing to infer."""

from dataclasses import replace

from sameas.fields.plan import COMPANY, Plan
from sameas.settings.options import Column, Role, Settings, TableSettings
lazy from sameas.settings.toml import dump_settings


def plan_settings(plan: Plan, settings: Settings) -> Settings:
    """Settings that give the same fields and ids as the plan. Options that are not about columns are kept."""
    tables = [_table_settings(plan, index) for index in range(len(plan.tables))]
    shared = left = right = TableSettings()
    if len(tables) > 1:
        left, right = tables
    else:
        (shared,) = tables
    return replace(
        settings,
        id=shared.id,
        several_rows_per_id=shared.several_rows_per_id,
        columns=shared.columns,
        left=left,
        right=right,
    )


def describe_plan(plan: Plan, settings: Settings) -> str:
    """The plan as a settings file, with warnings and the reasons for ignoring or revising columns as comments."""
    comments: dict[tuple[str, ...], str] = {}
    if plan.warnings:
        comments[()] = "\n".join(plan.warnings)
    sections = [("left",), ("right",)] if len(plan.tables) > 1 else [()]
    for section, table in zip(sections, plan.tables, strict=True):
        if table.id is None:
            comments[(*section, "id")] = "rows are numbered from 1"
        for name, reason in (*table.ignored.items(), *table.learned.items()):
            comments[(*section, "columns", name)] = reason
    return dump_settings(plan_settings(plan, settings), comments)


def _table_settings(plan: Plan, index: int) -> TableSettings:
    table = plan.tables[index]
    columns: dict[str, Column | Role] = {
        column.name: Column(
            role=column.role,
            field=field.name,
            date_order=column.date_order,
            separator=column.separator,
            as_of=column.as_of,
            stop_words=list(column.stop_words) or None,
            recode=column.recode or None,
            placeholders=list(column.placeholders) or None,
            exclusive=column.exclusive,
        )
        for field in plan.fields
        if field.name != COMPANY
        for column in field.columns[index]
    }
    for name in table.ignored:
        columns[name] = "ignore"
    return TableSettings(id=table.id or "", several_rows_per_id=table.several_rows_per_id, columns=columns)
