"""The questions of a result, chosen from its review set."""

import numpy as np
import polars as pl

from sameas.explain.columns import terms_of
from sameas.labels.store import ENDS
from sameas.result.review_set import ReviewSet
from sameas.runtime.pairs import pack_pairs
from sameas.teach.questions import Pool, choose_questions
from sameas.teach.traits import Pairs
from sameas.teach.trust import are_preferred

FROM_REVIEW, MOST_ANSWERED = 600, 1000  # pairs of the pool, whose square is held in memory
MOST_QUESTIONS = 500
LEAST_DOUBT = 0.2  # a pair that is surer than this is not taken to carry all the doubt of its cluster


def questions_of(
    review_set: ReviewSet, links: pl.DataFrame, clusters: pl.DataFrame | None, count: int, answered: pl.DataFrame | None
) -> pl.DataFrame:
    """`answered` are further pairs that are not to be asked, besides those that the run had labels for."""
    pairs = review_set.pairs.with_columns(
        pl.col("probability", "weight").fill_null(0.0), done=pl.col("status") == "labelled"
    )
    if answered is not None:
        pairs = pairs.update(answered.select(ENDS).unique().with_columns(done=True), ENDS)
    stratum, done = pl.col("stratum"), pl.col("done")
    drawn = stratum.is_not_null() & (pl.int_range(pl.len()).over(stratum) < FROM_REVIEW)
    size = stratum.replace_strict(*review_set.strata.select("stratum", "size"), default=0, return_dtype=pl.Float64)
    counts = pl.when(drawn, ~done).then(size / drawn.sum().over(stratum)).otherwise(0.0)
    pairs = pairs.with_columns(counts=counts).with_row_index("row")
    pool = pairs.filter((pl.col("counts") > 0) | done & (done.cum_sum() <= MOST_ANSWERED))
    asked = pool.select(*ENDS, "probability", worth=0.0)
    if not (pool["counts"] * pool["probability"]).sum():
        return asked.filter(~pool["done"]).head(count)

    scored = _numbered(pairs, clusters)
    rows, chances = pool["row"].to_numpy(), pool["probability"].to_numpy()
    left, right = scored.left[rows], scored.right[rows]
    groups, settles = rows, np.ones(pool.height)
    if scored.roots is not None and clusters is not None:
        groups = pack_pairs(scored.roots[left], scored.roots[right])
        within = _doubt_within(pool["left_id"], links, clusters) / np.maximum(1 - chances, LEAST_DOUBT)
        settles = np.where(scored.roots[left] == scored.roots[right], within, scored.sizes[left] * scored.sizes[right])
    traits = terms_of(pool).hstack(scored.standing()[rows])
    marks = pool["done"].to_numpy(), are_preferred(pool)
    chosen, worths = choose_questions(
        Pool(traits, chances, pool["counts"].to_numpy(), settles.clip(1), groups, *marks), count
    )
    return asked[chosen].with_columns(worth=pl.Series(worths.round(2), dtype=pl.Float64))


def _numbered(pairs: pl.DataFrame, clusters: pl.DataFrame | None) -> Pairs:
    ids = pl.concat(pairs[ENDS].get_columns())
    left, right = np.split(ids.rank("dense").cast(pl.Int32).to_numpy() - 1, 2)
    numbers = pairs["probability"].to_numpy(), pairs["weight"].to_numpy()
    if clusters is None:
        return Pairs(left, right, *numbers, None, np.empty(0, np.int64))
    sized = clusters.with_columns(size=pl.len().over("cluster_id").cast(pl.Int64))
    own = ids.unique().sort().to_frame("id").join(sized, "id", "left", maintain_order="left")
    return Pairs(
        left, right, *numbers, own["cluster_id"].rank("dense").cast(pl.Int32).to_numpy(), own["size"].to_numpy()
    )


def _doubt_within(ids: pl.Series, links: pl.DataFrame, clusters: pl.DataFrame) -> np.ndarray:
    """For the cluster of each of these records, the false pairs to expect in it."""
    names = ids.to_frame("id").join(clusters, "id", "left", maintain_order="left")
    members = clusters.join(names, "cluster_id", "semi")
    inside = links.filter(pl.col("probability") >= 1 / 2).join(members, left_on="left_id", right_on="id")
    doubts = inside.group_by("cluster_id").agg(doubt=(1 - pl.col("probability")).sum().round(6))
    return names.join(doubts, "cluster_id", "left", maintain_order="left")["doubt"].fill_null(0).to_numpy()
