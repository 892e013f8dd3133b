"""How well the clusters of one table agree with its entities."""

from dataclasses import dataclass

import polars as pl

from sameas.errors import InputError
from sameas.evaluate.columns import count_pairs, filled, read_columns
from sameas.evaluate.metrics import PairMetrics
from sameas.evaluate.truth import Truth, read_truth
from sameas.files.tables import Source


@dataclass(frozen=True)
class ClusterMetrics:
    records: int
    """Those that were judged."""
    clusters: int
    entities: int
    exact: int
    """Clusters that hold one whole entity and nothing else."""
    pairwise: PairMetrics
    """Of the pairs that the clusters imply. Large clusters dominate it."""
    b_cubed_precision: float
    """The mean, over records, of the share of a record's cluster that is of its entity."""
    b_cubed_recall: float
    """The mean, over records, of the share of a record's entity that is in its cluster."""

    @property
    def b_cubed_f1(self) -> float:
        return 2 / (1 / self.b_cubed_precision + 1 / self.b_cubed_recall)


def cluster_metrics(clusters: Source, truth: Source | Truth) -> ClusterMetrics:
    """Pairwise and B-cubed measures of a table `id,cluster_id`, over the records that the truth knows.

    An id of the truth that is in no cluster is refused, since leaving it out would flatter the recall.

    >>> clusters = pl.DataFrame({"id": [1, 2, 3, 4], "cluster_id": [1, 1, 3, 4]})
    >>> found = cluster_metrics(clusters, pl.DataFrame({"id": [1, 2, 3, 4], "entity": ["a", "a", "a", "b"]}))
    >>> round(found.pairwise.recall, 3), round(found.b_cubed_recall, 3), found.exact
    (0.333, 0.667, 1)
    """
    return measure_clusters(judge_clusters(clusters, read_truth(truth, dedupe=True)))


def judge_clusters(clusters: Source, truth: Truth) -> pl.DataFrame:
    """`id`, `cluster_id`, and a number for the `entity`, which is null where the truth does not say."""
    frame, name = read_columns(clusters, "clusters")
    members = filled(frame, ["id", "cluster_id"], name)
    if members["id"].is_duplicated().any():
        repeated = members.filter(pl.col("id").is_duplicated())["id"][0]
        raise InputError(f"{name} lists the id {repeated!r} twice. Give each record one cluster.")
    absent = truth.table.join(members, on="id", how="anti", maintain_order="left")
    if absent.height:
        raise InputError(
            f"The truth has ids that no record has, such as {absent['id'][0]!r} ({absent.height:,} in all). "
            "Check that it belongs to this table and that ids are written alike, or remove those rows."
        )
    entity = pl.col("entity").rank("dense").cast(pl.Int64)
    if truth.complete:
        entity = entity.fill_null(-1 - pl.int_range(pl.len()))
    return members.join(truth.table, on="id", how="left", maintain_order="left").with_columns(entity=entity)


def measure_clusters(judged: pl.DataFrame) -> ClusterMetrics:
    known = judged.drop_nulls("entity")
    if known.is_empty():
        raise InputError("The truth names none of the records. Give the entity of at least one.")
    correct, found = count_pairs(known, "cluster_id", "entity"), count_pairs(known, "cluster_id")
    unjudged = count_pairs(judged, "cluster_id") - found
    shared = pl.len().over("cluster_id", "entity")
    shares = known.select("entity", pure=shared / pl.len().over("cluster_id"), whole=shared / pl.len().over("entity"))
    return ClusterMetrics(
        records=known.height,
        clusters=known["cluster_id"].n_unique(),
        entities=known["entity"].n_unique(),
        exact=shares.filter(pure=1, whole=1)["entity"].n_unique(),
        pairwise=PairMetrics(correct, found - correct, count_pairs(known, "entity") - correct, unjudged),
        b_cubed_precision=float(shares["pure"].sum()) / known.height,
        b_cubed_recall=float(shares["whole"].sum()) / known.height,
    )
