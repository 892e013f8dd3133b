"""From pairs of distinct records to the links and clusters of the input's rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.records import Records
from sameas.resolve.clusters import LARGE_CLUSTER, probability
from sameas.resolve.people import People
from sameas.runtime.arrays import Array, Bools, Ints, Longs
from sameas.runtime.bags import Bags, gather, starts_of
from sameas.runtime.pairs import unpack_pairs
from sameas.settings.options import Settings

PROBABILITY_DIGITS, WEIGHT_DIGITS = 6, 2


class Tables(NamedTuple):
    links: pl.DataFrame
    clusters: pl.DataFrame | None
    unlisted: float  # the matches to expect among the pairs that were compared and are not in `links`


def tabulate(records: Records, people: People, settings: Settings) -> Tables:
    """Both tables are sorted by id, and in a deduplication the lower id is on the left."""
    orders = [_id_order(ids) for ids in records.ids]
    ids = pl.concat([own.gather(order) for own, order in zip(records.ids, orders, strict=True)])
    record_of = records.record_of[np.concatenate([orders[0], *(order + len(orders[0]) for order in orders[1:])])]
    rows = gather(record_of, np.arange(len(record_of)), len(records))

    resolved = people.resolved
    pairs, weights, chances, alone = (
        resolved.scores.pairs,
        resolved.scores.weights,
        resolved.probabilities,
        probability(resolved.unopposed),
    )
    if not records.linking:
        pairs, weights = np.append(pairs, people.copies.pairs), np.append(weights, people.copies.weights)
        chances, alone = np.append(chances, people.copy_probabilities), np.append(alone, people.copy_probabilities)
    left, right = unpack_pairs(pairs)
    chances = chances.round(PROBABILITY_DIGITS)
    wanted = (
        (left < records.sizes[0]) & (right >= records.sizes[0]) if records.linking else np.ones(len(left), np.bool_)
    )
    # A pair that would be a match but for a rival is worth a look, whatever its probability.
    listed = wanted & ((chances >= settings.review_probability) | (alone >= settings.match_probability))
    left_out = wanted & ~listed
    unlisted = float(
        np.dot(
            chances[left_out],
            _pairs(records.copies[left[left_out]], records.copies[right[left_out]], left[left_out] == right[left_out]),
        )
    )

    listed = np.flatnonzero(listed)
    people_rows = np.bincount(resolved.roots, records.copies)[resolved.roots]
    pair, a, b = _expand(
        rows,
        left[listed],
        right[listed],
        np.maximum(people_rows[left[listed]], people_rows[right[listed]]) > LARGE_CLUSTER,
    )
    a, b = np.minimum(a, b), np.maximum(a, b)
    order = np.argsort(a.astype(np.int64) << 32 | b)
    pair = listed[pair[order]]
    links = pl.DataFrame(
        {
            "left_id": ids.gather(a[order]),
            "right_id": ids.gather(b[order]),
            "probability": chances[pair],
            "weight": weights[pair].astype(np.float64).round(WEIGHT_DIGITS) + 0.0,
        }
    ).with_columns(
        decision=pl.when(pl.col("probability") >= settings.match_probability)
        .then(pl.lit("match"))
        .otherwise(pl.lit("review"))
    )
    return Tables(links, None if records.linking else _clusters(ids, record_of, people, settings), unlisted)


def _id_order(ids: pl.Series) -> Longs:
    """Shorter ids first, so that numbers come in their usual order."""
    frame = pl.DataFrame({"length": ids.str.len_bytes(), "id": ids})
    return frame.select(pl.arg_sort_by("length", "id")).to_series().to_numpy().astype(np.int64)


def _pairs(a: Array, b: Array, same: Bools) -> Array:
    return np.where(same, a * (a - 1) / 2, a * b)


def _expand(rows: Bags, left: Ints, right: Ints, large: Bools) -> tuple[Longs, Ints, Ints]:
    """Every pair of rows of each pair of records, with the position of that pair.

    In a large cluster, only the pairs with the first row of either record, which are enough to hold it together.
    """
    sizes = rows.sizes()
    height, width = sizes[left], sizes[right]
    counts = np.where(large, height + width - 1, height * width)
    pair = np.repeat(np.arange(len(left)), counts)
    step, width = np.arange(len(pair)) - starts_of(counts)[pair], width[pair]
    down, across = np.divmod(step, width)
    star = large[pair] & (step >= width)
    down[star], across[star] = (step - width + 1)[star], 0
    keep = (left != right)[pair] | (down < across)
    pair, down, across = pair[keep], down[keep], across[keep]
    return pair, rows.items[rows.starts[left[pair]] + down], rows.items[rows.starts[right[pair]] + across]


def _clusters(ids: pl.Series, record_of: Ints, people: People, settings: Settings) -> pl.DataFrame:
    """A cluster is named after its lowest id."""
    roots = people.resolved.roots
    apart = np.zeros(len(roots), np.bool_)
    apart[unpack_pairs(people.copies.pairs)[0]] = people.copy_probabilities < max(settings.review_probability, 0.5)
    rows, labels = np.arange(len(record_of)), roots[record_of]
    lowest = np.full(2 * len(roots), len(rows))
    np.minimum.at(lowest, labels, rows)
    return pl.DataFrame({"id": ids, "cluster_id": ids.gather(np.where(apart[record_of], rows, lowest[labels]))})
