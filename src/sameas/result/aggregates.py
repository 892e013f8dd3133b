"""The figures of a report: small tables that hold no id and no value, each kept as a list for each column."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from sameas.evaluate.evaluation import Evaluation
from sameas.explain.columns import BITS
from sameas.explain.itemising import Itemiser
from sameas.model.saved import Model
from sameas.report.tables import Aggregates, as_aggregates
from sameas.resolve.clusters import log_odds_of
from sameas.result.scored import DECISIONS, NON_MATCH, Scored
from sameas.result.trade_off import CUTS, count_bands, trade_off
from sameas.runtime.arrays import IN_CACHE, Array, Floats
from sameas.runtime.threads import in_batches
from sameas.teach.traits import evenly_spaced

OF_EVALUATION = ("accuracy", "accuracy_curve", "calibration")
MOST_BITS = 200  # weights beyond this, either way, are counted with it
KEY_SAMPLE = 4000  # pairs, which give each share to within 2%
FIELD_SAMPLE = 1000  # matches, and as many non-matches, which give each field's mean to within half a bit


def of_fit(model: Model | None) -> Aggregates:
    """Each run of EM."""
    fits = model.fits() if model else []
    return as_aggregates(
        fits=({"on": one["on"], "rounds": one["iterations"], "settled": one["converged"]} for one in fits)
    )


def of_pairs(
    scored: Scored, counts: Floats, outcome: dict[str, Any], unkept: Array | int = 0, lost: float = 0.0
) -> Aggregates:
    """Each scored pair stands for `counts` pairs of rows. `unkept` is a `count_weights` of further non-matches, and
    `lost` matches were never compared."""
    if "expected_false_matches" not in outcome or scored.pairs.is_empty():
        return {}
    weights, decisions, chances = (scored.pairs[name].to_numpy() for name in ("weight", "decision", "probability"))

    def count(some: slice) -> tuple[Array, Array]:
        return count_weights(weights[some], counts[some], decisions[some]), count_bands(chances[some], counts[some])

    by_weight, by_band = (
        np.sum(parts, axis=0) for parts in zip(*in_batches(count, len(counts), IN_CACHE), strict=True)
    )
    by_weight += unkept
    filled = np.flatnonzero(by_weight.sum(1))
    names = DECISIONS.str.replace("-", "_").to_list()
    return as_aggregates(
        weights=(
            {"weight": at - MOST_BITS} | dict(zip(names, map(round, by_weight[at].tolist()), strict=True))
            for at in range(filled[0], filled[-1] + 1)
        ),
        trade_off=trade_off(by_band[0], by_band[1], lost),
    )


def of_model(itemiser: Itemiser, scored: Scored, counts: Floats, outcome: dict[str, Any]) -> Aggregates:
    return as_aggregates(
        fields=_fields(itemiser, scored, counts),
        levels=itemiser.levels(),
        blocking=_keys(itemiser, scored, counts),
        cut_offs=_cut_offs(itemiser, outcome),
        convergence=(
            {"round": at, "expected_matches": round(found, 1)} for at, found in enumerate(itemiser.history, 1)
        ),
    )


def of_evaluation(evaluation: Evaluation, outcome: dict[str, Any]) -> Aggregates:
    """Its errors and its notes quote ids, and are left out. The curve stops where the list of links does."""
    curve = evaluation.curve.select("cut_off", "precision", "recall", "f1")
    weighed = evaluation.expected_false_matches is not None
    cuts = CUTS[outcome.get("review_probability", 0.5) <= CUTS].tolist() if weighed else []
    return as_aggregates(
        accuracy=(
            {"measured": name, "precision": one.precision, "recall": one.recall, "f1": one.f1}
            | {"correct": one.correct, "false": one.false, "missed": one.missed}
            for name, one in evaluation.measured().items()
        ),
        accuracy_curve=(
            point | {"cut_off": cut} for cut in cuts for point in curve.filter(pl.col("cut_off") >= cut)[-1:].to_dicts()
        ),
        calibration=evaluation.calibration.to_dicts() if weighed else (),
    )


def count_weights(weights: Array, counts: Floats, decisions: Array | int = NON_MATCH) -> Array:
    """A row for each whole number of bits, and a column for each decision. The counts of batches can be added."""
    cells = (np.rint(weights.clip(-MOST_BITS, MOST_BITS)).astype(np.int64) + MOST_BITS) * len(DECISIONS) + decisions
    return np.bincount(cells, counts, (2 * MOST_BITS + 1) * len(DECISIONS)).reshape(-1, len(DECISIONS))


def _fields(itemiser: Itemiser, scored: Scored, counts: Floats) -> list[dict[str, Any]]:
    """The mean bits that each gives to matches and to the other compared pairs, from the field that parts them most."""
    chances, means = np.nan_to_num(scored.pairs["probability"].to_numpy()), []
    for sizes in (counts * chances, counts * (1 - chances)):
        if not sizes.any():
            return []
        some = evenly_spaced(sizes, FIELD_SAMPLE)
        means.append(itemiser.traits(*(end[some] for end in scored.ends())).mean().row(0, named=True))
    rows: dict[str, dict[str, Any]] = {}
    for term, source in itemiser.terms.items():
        columns = list(dict.fromkeys(chain(*source["columns"])))
        row = rows.setdefault(source["field"], {"columns": columns, "comparisons": [], "match": 0.0, "non_match": 0.0})
        row["comparisons"].append(term)
        for name, mean in zip(("match", "non_match"), means, strict=True):
            row[name] = round(row[name] + (mean.get(BITS + term) or 0.0), 2)
    ranked = sorted(rows.values(), key=lambda row: row["non_match"] - row["match"])
    return ranked if any(row["match"] or row["non_match"] for row in ranked) else []


def _keys(itemiser: Itemiser, scored: Scored, counts: Floats) -> Iterator[dict[str, Any]]:
    """From a sample. Keys come from the rarest to the commonest, as the search takes them."""
    step = 1 + scored.pairs.height // KEY_SAMPLE
    left, right = (np.array(end[::step]) for end in scored.ends())
    pairs = counts[::step] * counts.sum() / max(counts[::step].sum(), 1)
    keys, new = itemiser.shared_keys(left, right) if len(left) else {}, np.ones(len(left), np.bool_)
    for name in sorted((name for name in keys if keys[name].any()), key=lambda name: pairs[keys[name]].sum()):
        yield {"key": name, "pairs": round(pairs[keys[name]].sum()), "new_pairs": round(pairs[keys[name] & new].sum())}
        new &= ~keys[name]
    if keys and new.any():
        yield {"key": "only a part of a value"} | dict.fromkeys(("pairs", "new_pairs"), round(pairs[new].sum()))


def _cut_offs(itemiser: Itemiser, outcome: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The weight at which a pair with no rival and no look-alike reaches each."""
    for name in ("review", "match"):
        if itemiser.scale and (chance := outcome[f"{name}_probability"]) < 1:
            slope, intercept = itemiser.scale
            yield {
                "cut_off": name,
                "probability": chance,
                "weight": round((log_odds_of(chance) - intercept) / slope, 2),
            }
