"""Choose the pairs of the review set, and gather what it takes to judge them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.explain.itemising import PROPOSED, Itemiser
from sameas.fields.records import count_row_pairs
from sameas.files.tables import Table
from sameas.result.links import Tables
from sameas.result.review_set import FELLOWS, ReviewSet
from sameas.result.scored import DECISIONS, NON_MATCH, Scored
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.ragged import starts_of
from sameas.runtime.threads import both, in_batches

SAMPLE, SEED = 100, 0  # pairs of each stratum: enough to tell an error rate of 1% from one of 10%
LABELLED = 1000  # pairs that are kept, so that questions can allow for what has been asked
_BATCH = 1 << 13  # pairs that are itemised at a time. Each takes a column for each term, so batches are small
EDGES = (0.01, 0.1, 0.5, 0.9, 0.99, 0.999)  # of the strata, besides the cut-offs


class Rows(NamedTuple):
    """The input tables, with what `read_ids` says of them."""

    tables: Sequence[Table]
    ids: Sequence[pl.Series]
    owners: Ints  # the position of each row's id

    def of(self, positions: Array) -> Iterator[tuple[pl.DataFrame, Ints]]:
        """For each table, the rows that have these positions, and the position of each."""
        marks = np.zeros(sum(map(len, self.ids)), np.bool_)
        marks[positions] = True
        for table, owners in zip(self.tables, np.split(self.owners, [self.tables[0].frame.height]), strict=False):
            rows = np.flatnonzero(marks.take(owners))
            yield table.frame[rows], owners[rows]


def draw_review_set(rows: Rows, tabulated: Tables, itemiser: Itemiser, record_of: Ints | None = None) -> ReviewSet:
    """Every pair for review, a sample of every other stratum, labelled pairs, and the rivals of them all.

    `record_of` gives the itemiser's record for each position, if that is not the one that was scored.
    """
    scored = tabulated.scored
    assert scored is not None
    ids, strata, drawn = (
        pl.concat(rows.ids),
        [],
        [pl.DataFrame(schema={"a": pl.Int32, "b": pl.Int32, "stratum": pl.String})],
    )
    for stratum, (a, b) in (*_listed(tabulated), *_unlisted(scored, ids, tabulated.rule.review_probability)):
        strata.append(stratum | {"sampled": len(a)})
        ends = pl.DataFrame({"a": a.astype(np.int32), "b": b.astype(np.int32)})
        drawn.append(ends.with_columns(stratum=pl.lit(stratum["stratum"])))
    drawn.append(scored.labelled().head(LABELLED).select("a", "b", stratum=pl.lit(None, pl.String)))
    wanted, records = pl.concat(drawn), scored.record_of if record_of is None else record_of
    reviewed = wanted.filter(stratum="review")
    pairs, fellows = both(
        lambda: scored.with_rivals(wanted, ids),
        lambda: _fellows(np.append(reviewed["a"], reviewed["b"]), ids, tabulated.clusters),
    )
    return describe_pairs(rows, pairs, itemiser, lambda positions: records[positions], strata, fellows)


def describe_pairs(
    rows: Rows,
    pairs: pl.DataFrame,
    itemiser: Itemiser,
    record_of: Callable[[Array], Ints],
    strata: Sequence[dict[str, Any]] = (),
    further: Sequence[Array] = (),
) -> ReviewSet:
    """A review set of these pairs.

    `pairs` come from `Scored.with_rivals`, and `record_of` gives the itemiser's record for each position.

    The rows at the `further` positions are kept too.
    """
    ids = pl.concat(rows.ids)
    a, b = as_listed(pairs["a"].to_numpy(), pairs["b"].to_numpy(), ids, linking=len(rows.tables) == 2)
    left, right = record_of(a), record_of(b)
    left, right = np.minimum(left, right), np.maximum(left, right)

    def itemise(batch: slice) -> pl.DataFrame:
        return pl.DataFrame(itemiser.columns(left[batch], right[batch]))

    reasons = pl.concat(in_batches(itemise, len(a), _BATCH) or [itemise(slice(0))])
    proposed = pl.lit(reasons.drop_in_place(PROPOSED) if PROPOSED in reasons else False)
    status = (
        pl.when(pl.col("labelled"))
        .then(pl.lit("labelled"))
        .when(pl.col("probability").is_not_nan())
        .then(pl.lit("scored"))
        .when(pl.col("probability").is_nan() | proposed)
        .then(pl.lit("set aside"))
        .when(~proposed)
        .then(pl.lit("never proposed"))
        .otherwise(pl.lit("unknown"))
    )
    table = pairs.select(
        left_id=ids.gather(a),
        right_id=ids.gather(b),
        probability=pl.col("probability").fill_nan(None),
        weight="weight",
        decision=DECISIONS.gather(pairs["decision"].fill_null(NON_MATCH)),
        status=status,
        stratum="stratum" if "stratum" in pairs else pl.lit(None, pl.String),
    )
    records = tuple(
        pl.DataFrame({"id": ids.gather(owners), "values": frame.to_struct()}).sort("id", maintain_order=True)
        for frame, owners in rows.of(np.concatenate([a, b, *further]))
    )
    legend = {"tables": len(records), "strata": list(strata), "terms": itemiser.terms, "last_step": itemiser.last_step}
    return ReviewSet(table.hstack(reasons), records, legend)


def _fellows(positions: Array, ids: pl.Series, clusters: pl.DataFrame | None) -> list[Array]:
    """The positions of the first members of the clusters that these positions are in."""
    if clusters is None or not len(positions):
        return []
    wanted = clusters.filter(pl.col("id").is_in(ids.gather(positions).implode()))["cluster_id"]
    members = clusters.filter(pl.col("cluster_id").is_in(wanted.implode()))
    first = members.filter(pl.int_range(pl.len()).over("cluster_id") < FELLOWS)["id"]
    return [np.flatnonzero(ids.is_in(first.implode()))]


def as_listed(a: Ints, b: Ints, ids: pl.Series, *, linking: bool) -> tuple[Array, Array]:
    """The left table's position first or, within one table, that of the lower id."""
    turn = a > b
    if not linking:
        x, y = ids.gather(a), ids.gather(b)
        longer = x.str.len_bytes().cast(pl.Int64) - y.str.len_bytes()
        turn = ((longer > 0) | (longer == 0) & (x > y)).to_numpy()
    return np.where(turn, b, a), np.where(turn, a, b)


def _listed(tabulated: Tables) -> Iterator[tuple[dict[str, Any], Sequence[Array]]]:
    chances, matches = tabulated.links["probability"].to_numpy(), (tabulated.links["decision"] == "match").to_numpy()
    if len(review := np.flatnonzero(~matches)):
        span = float(chances[review].min()), float(chances[review].max())
        chosen = review[_draw(len(review), len(review))]
        yield _stratum("review", "review", *span, len(review)), [end[chosen] for end in tabulated.ends]
    for low, high, members in _bands(chances, matches, min(tabulated.rule.match_probability, 1.0), 1.0):
        chosen = members[_draw(len(members), SAMPLE)]
        stratum = _stratum(f"match, {low:g} to {high:g}", "match", low, high, len(members))
        yield stratum, [end[chosen] for end in tabulated.ends]


def _unlisted(scored: Scored, ids: pl.Series, cut_off: float) -> Iterator[tuple[dict[str, Any], Sequence[Array]]]:
    """Pairs of rows are drawn, so a pair of records counts as often as its identical rows make it."""
    (left, right), chances = scored.ends(), scored.pairs["probability"].fill_nan(0).to_numpy()
    copies = np.bincount(scored.record_of)
    for low, high, members in _bands(chances, scored.pairs["decision"].to_numpy() == NON_MATCH, 0.0, cut_off):
        a, b = left[members], right[members]
        starts = starts_of(count_row_pairs(copies, a, b))
        draws = _draw(int(starts[-1]), SAMPLE)
        chosen = np.searchsorted(starts, draws, "right") - 1
        a, b, step = a[chosen], b[chosen], draws - starts[chosen]
        down = np.where(a == b, (1 + np.sqrt(1 + 8 * step)) // 2, step // copies[b]).astype(np.int64)
        across = step - np.where(a == b, down * (down - 1) // 2, down * copies[b])
        records, positions = (column.to_numpy() for column in scored.members(np.append(a, b), ids))
        ends = positions[np.searchsorted(records, a) + down], positions[np.searchsorted(records, b) + across]
        yield _stratum(f"non-match, {low:g} to {high:g}", "non-match", low, high, int(starts[-1])), ends


def _bands(chances: Array, among: Bools, lowest: float, highest: float) -> Iterator[tuple[float, float, Longs]]:
    """Each band that is not empty, from the highest, with its members."""
    edges = [lowest, *(edge for edge in EDGES if lowest < edge < highest), highest]
    for low, high in reversed(list(pairwise(edges))):
        inside = among & (chances >= low if low > lowest else True)
        among = among & ~inside
        if inside.any():
            yield low, high, np.flatnonzero(inside)


def _draw(size: int, count: int) -> Longs:
    drawn: Longs = np.random.default_rng([SEED, size]).choice(size, min(size, count), replace=False)
    return drawn


def _stratum(name: str, decision: str, low: float, high: float, size: int) -> dict[str, Any]:
    return {"stratum": name, "decision": decision, "low": low, "high": high, "size": size}
