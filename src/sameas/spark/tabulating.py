"""From one task's resolution to its share of the tables and of the figures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.entities.tabulating import group_rows
from sameas.explain.itemising import Itemiser
from sameas.fields.plan import Sources
from sameas.fields.records import Records
from sameas.labels.constraints import apply_cannot_links, impose
from sameas.labels.pairs import Labels
from sameas.report.tables import Aggregates
from sameas.resolve.resolution import Resolution
from sameas.result.aggregates import of_model
from sameas.result.decisions import Rule
from sameas.result.findings import Tally, tally_outcome
from sameas.result.links import tabulate
from sameas.result.scored import PROBABILITY_DIGITS
from sameas.runtime.arrays import Array
from sameas.scoring.scorer import Scores
from sameas.settings.options import Settings
from sameas.spark.messages import DRIVER, Message

BANDS = 1000  # of probability, which is as fine as a report draws it


class Figures(NamedTuple):
    """What the driver is told by each task."""

    tally: Tally
    rule: Rule
    cardinality: str
    pairs: pl.DataFrame  # the `count` of pairs of rows by `weight`, `decision` and band, and their mean `probability`
    of_model: Aggregates
    sources: Sources | None


def tabulate_part(
    part: int,
    records: Records,
    resolution: Resolution,
    settings: Settings,
    labels: Labels,
    itemiser: Itemiser,
    scores: Scores | None = None,
    lost_share: float = 0.0,
) -> Iterator[Message]:
    """Messages named "links" and "clusters". The driver is told the "figures", and the "sizes" of the clusters.

    `scores` are those from before resolving.
    """
    decided = impose(labels, resolution if records.linking else apply_cannot_links(labels, resolution))
    tables = tabulate(records, decided, settings, lost_share, labels)
    assert tables.scored is not None
    if records.sources:  # entities rest on matches alone
        groups = group_rows(records.ids[0], tables.scored)
        tables = tables._replace(clusters=groups.clusters, sizes=np.bincount(groups.of_rows))
    yield Message(part, "links", tables.links)
    if tables.clusters is not None:
        yield Message(part, "clusters", tables.clusters)
        yield size_message(tables.sizes)
    assert tables.scored is not None
    scored = tables.scored if scores is None else tables.scored.with_set_aside(scores)
    chance = pl.col("probability").fill_nan(0).cast(pl.Float64).round(PROBABILITY_DIGITS)
    pairs = (
        scored.pairs.with_columns(count=records.row_pairs(*scored.ends()))
        .group_by(pl.col("weight").round(), "decision", band=(chance * BANDS + 1e-4).floor())
        .agg(pl.sum("count"), probability=chance.dot("count") / pl.sum("count"))
    )
    none = scored._replace(pairs=scored.pairs.clear())
    model = of_model(itemiser, none, np.empty(0), tables.rule._asdict()) if len(records) else {}
    yield Message(
        DRIVER,
        "figures",
        Figures(
            tally_outcome(tables, resolution), tables.rule, resolution.cardinality, pairs, model, resolution.sources
        ),
    )


def size_message(sizes: Array) -> Message:
    """Tells the driver the number of clusters of each size."""
    return Message(DRIVER, "sizes", pl.Series("size", sizes, pl.Int64).value_counts().cast(pl.Int64))
