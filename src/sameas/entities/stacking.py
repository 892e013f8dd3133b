"""Today's sources as one table, with the plan that a new or a saved model has for it."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from sameas.entities.layout import Layout, Stack
from sameas.entities.planning import plan_sources
from sameas.entities.store import plan_of, sources_of
from sameas.errors import InputError
from sameas.fields.plan import Plan
from sameas.files.tables import Table
from sameas.model.saved import Model
from sameas.settings.options import Settings, SourceSettings


def stack_sources(
    given: Mapping[str, Table], stated: Settings, model: Model | None, earlier: Stack | None = None
) -> tuple[Stack, Plan]:
    """The sources of an `earlier` run that are not given are carried over."""
    before = earlier.layouts if earlier else {}
    carried = {name: Table(earlier.unstacked(name), name, None, 0) for name in before if earlier and name not in given}
    tables = dict(sorted({**carried, **given}.items()))
    if model is not None:
        stack = Stack.of(_saved_layouts(model, tables), tables)
        used = {name for layout in sources_of(model)[1].values() for name in layout.compared.values()}
        absent = (pl.lit(None, pl.String).alias(name) for name in sorted(used - set(stack.frame.columns)))
        stack = replace(stack, frame=stack.frame.with_columns(absent))  # those of sources that are not here
        return stack, plan_of(model, stack.table)

    closed = [name for name, table in tables.items() if name in before and not table.frame.height]
    for name in (name for name, table in tables.items() if not table.frame.height):
        if name not in closed or len(closed) == len(tables):
            raise InputError(f"{tables[name].name} has no rows to fit a model to. Leave it out, or check the file.")
    tables = {name: table for name, table in tables.items() if name not in closed}
    own = {name: one for name, one in stated.sources.items() if name not in closed}
    for name, layout in before.items():  # a new model takes the ids from the same columns, unless others are named
        one = own.get(name, SourceSettings())
        if name in tables and one.id is None and stated.id is None and layout.id in tables[name].frame.columns:
            own[name] = replace(one, id=layout.id)
    plan, layouts = plan_sources(tables, replace(stated, sources=own))
    return Stack.of(layouts, tables), plan


def _saved_layouts(model: Model, tables: Mapping[str, Table]) -> list[Layout]:
    known = sources_of(model)[1]
    for name in (name for name in tables if name not in known):
        raise InputError(
            f"the model knows no source {name!r}, only {', '.join(known)}. A file must have the name of its source. "
            "For a new source, give --refit (refit=True) with --since, which fits a new model and keeps the ids."
        )
    taken = {name for layout in known.values() for name in layout.compared.values()}
    return [known[name].fitted_to(table.frame.columns, table.name, taken) for name, table in tables.items()]
