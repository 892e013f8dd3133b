"""The errors that the model was surest about, which are the ones to learn from."""

import polars as pl

from sameas.evaluate.clusters import judge_clusters
from sameas.evaluate.columns import PAIR, distinct_pairs
from sameas.evaluate.metrics import designated, judge_links
from sameas.evaluate.truth import Truth, read_truth
from sameas.files.tables import Source
from sameas.settings.checks import refuse

LIMIT = 10


def worst_errors(
    links: Source,
    truth: Source | Truth,
    *,
    clusters: Source | None = None,
    limit: int = LIMIT,
    dedupe: bool | None = None,
) -> pl.DataFrame:
    """Up to `limit` errors of each kind, as `error`, `left_id`, `right_id` and `probability`.

    A `false match` is listed from the most probable down, and a true pair that is only `in review` from the least
    probable up. A true pair that is `not listed` has no probability, so those are examples in no order of badness.
    With `clusters`, they are pairs that the clusters keep apart, one for each stray piece of an entity.

    >>> links = pl.DataFrame({"left_id": ["a"], "right_id": ["y"], "probability": [0.9]})
    >>> worst_errors(links, pl.DataFrame({"left_id": ["a"], "right_id": ["x"]})).rows()
    [('false match', 'a', 'y', 0.9), ('not listed', 'a', 'x', None)]
    """
    truth = read_truth(truth, dedupe=dedupe if clusters is None else True)
    members = None if clusters is None else judge_clusters(clusters, truth)
    return list_errors(judge_links(links, truth, scored=True), truth, members, limit)


def list_errors(judged: pl.DataFrame, truth: Truth, members: pl.DataFrame | None, limit: int) -> pl.DataFrame:
    if not isinstance(limit, int) or limit < 0:
        raise refuse("limit", limit, "a whole number of at least 0", "Correct it, or leave it out.")
    matches, found = designated(judged), judged.filter("true").select(PAIR)
    order = [column for column in ("probability", "weight") if column in judged]  # many probabilities round to 1
    if truth.dedupe:
        found = pl.concat([found, found.select(left_id="right_id", right_id="left_id")])
    unlisted = _unlisted(found, truth, limit) if members is None else _strays(members).join(found, on=PAIR, how="anti")
    kinds = {
        "false match": matches.filter(~pl.col("true")).sort(order, descending=True, maintain_order=True),
        "in review": judged.filter("true").join(matches, on=PAIR, how="anti").sort(*order, *PAIR),
        "not listed": unlisted.sort(PAIR).with_columns(probability=pl.lit(None, pl.Float64)),
    }
    return pl.concat(
        pairs.head(limit).select(pl.lit(kind).alias("error"), *PAIR, "probability") for kind, pairs in kinds.items()
    )


def _unlisted(found: pl.DataFrame, truth: Truth, limit: int) -> pl.DataFrame:
    """True pairs that were not found. Entities are expanded for just enough of the records that lack a partner."""
    if "entity" not in truth.table:
        return truth.table.join(found, on=PAIR, how="anti")
    right = truth.side("right").rename({"right_entity": "left_entity"})
    lacking = (
        truth.side("left")
        .join(right.group_by("left_entity").len("partners"), on="left_entity")
        .join(found.group_by("left_id").len("found"), on="left_id", how="left")
        .filter(pl.col("partners") > pl.col("found").fill_null(0) + int(truth.dedupe))
        .sort("left_id")
        .head(2 * limit)  # within one table, two records may lack the same pair
    )
    pairs = lacking.join(right, on="left_entity").select(PAIR).join(found, on=PAIR, how="anti")
    return distinct_pairs(pairs.sort(PAIR), dedupe=truth.dedupe)


def _strays(members: pl.DataFrame) -> pl.DataFrame:
    """A record of each entity's largest piece, paired with one of every other piece."""
    pieces = members.drop_nulls("entity").group_by("entity", "cluster_id").agg(pl.col("id").min(), pl.len())
    pairs = pieces.sort("len", "id", descending=[True, False]).select(
        left_id=pl.col("id").first().over("entity"), right_id="id"
    )
    return pairs.filter(pl.col("left_id") != pl.col("right_id"))
