"""A saved model follows the tables that it is given: their size, and the placeholders that have appeared in them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from sameas.fields.plan import Plan
from sameas.model.prior import match_share
from sameas.model.rewritings import is_rewriting, tabulate_rewritings
from sameas.model.saved import FieldModel, Model
from sameas.runtime.arrays import Array

GROWN = 2.0  # times the rows that it was fitted on; less moves the prior by under a bit
# Classes of strangers who are alike by chance, whose share of all pairs does not depend on the size of the tables.
_BY_CHANCE = ("namesakes", "neighbours", "of one kind", "of one group", "of one given name and group")
_UNSETTLED = "awaits its share"


def follow(model: Model, plan: Plan, rows: Sequence[int]) -> tuple[Model | None, Plan]:
    """`plan` is the model's own, with any new placeholders. None is for a model of names that must be fitted again.

    A record has as many partners in a large table as in a small one, so the share of the pairs that match is lower.
    """
    if not (table := tabulate_rewritings(plan)).equals(model.counts.filter(is_rewriting())):
        model = replace(model, stored_counts=pl.concat([model.counts.filter(~is_rewriting()), table]))
    growth = max(rows) / max(*model.parameters.get("rows", rows), 1)
    if growth < GROWN:
        return model, plan
    drifted = f"The largest table has {growth:,.0f} times the rows of the one that the model was fitted on, so "
    if plan.only_name:
        advice = "the names were counted and judged anew. Save this run's model in its place."
        return None, replace(plan, of_names=False, warnings=(*plan.warnings, drifted + advice))
    advice = "the prior odds were lowered to suit. Its counts of values may be too few, so fit it again."
    classes = [_thinned(one, growth) for one in model.parameters["classes"]]
    followed = replace(model, parameters=model.parameters | {"classes": classes, "rows": list(rows), _UNSETTLED: True})
    return followed, replace(plan, warnings=(*plan.warnings, drifted + advice))


def awaits_share(parameters: dict[str, Any]) -> bool:
    return _UNSETTLED in parameters


def with_own_share(model: FieldModel, support: Array, pairs: float) -> FieldModel:
    """A model that has followed larger tables, with their share of matches: still fewer may have a partner.

    `support` is a `count_support` of the likely ones among so many `pairs`.
    """
    match, *others = model.parameters["classes"]
    share = min(match["share"], float(f"{match_share(support, pairs, match['share']):.3g}"))
    settled = {key: value for key, value in model.parameters.items() if key != _UNSETTLED}
    return replace(model, parameters=settled | {"classes": [match | {"share": share}, *others]})


def _thinned(kind: dict[str, Any], growth: float) -> dict[str, Any]:
    return kind if kind["name"] in _BY_CHANCE else kind | {"share": kind["share"] / growth}
