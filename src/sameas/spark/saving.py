"""Writing a result whose tables are Spark DataFrames, whole or not at all."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlparse
from uuid import uuid4

import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from sameas.errors import InputError
from sameas.files.folder import check_destination, write_folder
from sameas.files.manifest import MANIFEST, write_json
from sameas.spark.loading import first_cause
from sameas.spark.storage import hadoop_path

Tables = Mapping[str, tuple[DataFrame, int]]  # by name, each with its number of rows
Files = Mapping[str, Callable[[Path], Any]]
_OWNER_ONLY = "700"


def check_folder(spark: SparkSession, folder: str, names: Sequence[str], inputs: Sequence[str]) -> None:
    """Raise `InputError` now if `save_folder` would refuse later."""
    if (local := _local(folder)) is not None:
        check_destination(local, names, _local_paths(inputs))
    else:
        _check_unused(spark, folder)


def save_folder(
    spark: SparkSession,
    folder: str | os.PathLike[str],
    tables: Tables,
    files: Files,
    run: dict[str, Any],
    inputs: Sequence[str],
) -> None:
    """Each of `tables` becomes a folder of Parquet files. `run` is written last, with the names of all the files.

    A plain path is a folder on the driver, which the executors must see too. Any other is written through Hadoop.
    """
    files = {**files, MANIFEST: lambda path: write_json(path, run | {"files": names})}
    names = [*tables, *files][:-1]
    try:
        if (local := _local(os.fspath(folder))) is not None:
            written = {name: partial(_write_local, *table) for name, table in tables.items()}
            write_folder(local, written | files, inputs=_local_paths(inputs))
        else:
            _write_remote(spark, os.fspath(folder), tables, files)
    except (PySparkException, Py4JJavaError) as error:
        raise InputError(
            f"Cannot write the result to {folder}: {first_cause(error)}. Put that right, or choose another --out."
        ) from error


def _local(path: str) -> Path | None:
    address = urlparse(path)
    return Path(address.path) if address.scheme == "file" else None if "://" in path else Path(path)


def _local_paths(paths: Sequence[str]) -> list[Path]:
    return [local for local in map(_local, paths) if local is not None]


def _write_local(table: DataFrame, rows: int, path: Path) -> None:
    table.write.parquet(f"file:{path.absolute()}")
    if sum(pq.read_metadata(part).num_rows for part in path.glob("*.parquet")) != rows:
        raise InputError(
            "the executors do not share the driver's disk, so the result is not whole. "
            "Give --out as a path that all can reach, such as hdfs:///results/run."
        )


def _check_unused(spark: SparkSession, folder: str) -> None:
    system, place = hadoop_path(spark, folder)
    if system.exists(place):
        raise InputError(f"{folder} exists, and only a local result is replaced. Remove it, or choose another --out.")


def _write_remote(spark: SparkSession, folder: str, tables: Tables, files: Files) -> None:
    """Into a hidden folder beside it, which is then renamed."""
    _check_unused(spark, folder)
    system, place = hadoop_path(spark, folder)
    _, work = hadoop_path(spark, f"{place.getParent().toString().rstrip('/')}/.{place.getName()}-{uuid4().hex}")
    try:
        system.mkdirs(work, spark._jvm.org.apache.hadoop.fs.permission.FsPermission(_OWNER_ONLY))  # type: ignore[union-attr]
        for name, (table, _) in tables.items():
            table.write.parquet(f"{work.toString()}/{name}")
        with TemporaryDirectory() as scratch:
            for name, write in files.items():
                write(Path(scratch, name))
                system.copyFromLocalFile(hadoop_path(spark, f"file:{scratch}/{name}")[1], work.suffix(f"/{name}"))
        _check_unused(spark, folder)
        if not system.rename(work, place):
            raise InputError(f"Cannot move the result to {folder}. Check its rights, or choose another --out.")
    finally:
        system.delete(work, True)
