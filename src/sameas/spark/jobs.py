"""Which jobs run on a cluster. This module can be imported without pyspark."""

from collections.abc import Mapping, Sequence
from typing import Any

lazy from pyspark.sql import SparkSession

from sameas.errors import InputError
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings
from sameas.spark.session import check_installed, is_spark_table
lazy from sameas.model.saved import Model
lazy from sameas.spark.cluster import Cluster
lazy from sameas.spark.entities import run_resolve
lazy from sameas.spark.linkage import run
lazy from sameas.spark.matching import run_tfidf
lazy from sameas.spark.result import SparkResult


def session_for(sources: Sequence[Any], spark: object) -> SparkSession | None:
    """The session of the DataFrames among the sources, or the one given. None for a job on one machine."""
    sessions = [source.sparkSession for source in sources if is_spark_table(source)]
    sessions += [] if spark is None else [spark]
    if not sessions:
        return None
    check_installed()
    for session in sessions:
        if not isinstance(session, SparkSession) or not hasattr(session, "_jsc"):
            raise InputError(
                f"spark is a {type(session).__module__}.{type(session).__name__}, but must be a classic SparkSession. "
                "Spark Connect cannot broadcast a model."
            )
    return sessions[0]  # type: ignore[no-any-return]


def check_supported(settings: Settings, threads: int | None) -> None:
    unsupported = {
        "the method word2vec": settings.method == "word2vec",
        "embedding.candidates": settings.embedding.candidates is not None,
        "the [explicit] section": settings.explicit is not None,
    }
    for name in (name for name, stated in unsupported.items() if stated):
        raise InputError(f"{name} does not run on Spark. Leave it out, or run on one machine.")
    if threads is not None:
        raise InputError("threads would be ignored on Spark, where each task has one core. Leave it out.")


def run_on_spark(
    spark: SparkSession,
    sources: Sequence[Any],
    settings: Settings,
    model: Model | None,
    labels: Any,
    encoding: str | None,
    progress: Progress,
) -> SparkResult:
    cluster = Cluster(spark)
    try:
        if settings.method is not None:
            return run_tfidf(cluster, sources, settings, encoding, progress).sparing(*sources)
        return run(cluster, sources, settings, model, labels, encoding, progress).sparing(*sources)
    finally:
        cluster.release()


def resolve_on_spark(
    spark: SparkSession,
    sources: Mapping[str, Any],
    settings: Settings,
    model: Model | None,
    labels: Any,
    encoding: str | None,
    progress: Progress,
) -> SparkResult:
    """The entities of these sources."""
    cluster = Cluster(spark)
    try:
        return run_resolve(cluster, sources, settings, model, labels, encoding, progress).sparing(*sources.values())
    finally:
        cluster.release()
