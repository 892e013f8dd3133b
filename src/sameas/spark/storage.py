"""The files of a table on the cluster's storage, opened so that Spark leaves none of their content out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlparse

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from sameas.errors import InputError
from sameas.files.header import empty_table
from sameas.files.parquet import SUFFIXES, other_columns
from sameas.files.tables import read_table

_UNCHECKED = (".zst", ".zstd", ".bz2")  # Spark unpacks a file by its name, and these with no sure check of the end
_TASK_A_FILE = {  # no file is cut into parts, and none shares a task
    "spark.sql.files.maxPartitionBytes": str(1 << 50),
    "spark.sql.files.openCostInBytes": str(1 << 50),
    "spark.sql.files.maxPartitionNum": str(1 << 30),
}


class File(NamedTuple):
    """One file of a table."""

    address: str
    path: str  # the address without its scheme and host
    within: str  # the table's folder, such as `/country=FI/a.parquet`. Empty if the table is this file
    name: str  # for messages
    size: int
    status: Any  # as Hadoop has it


@contextmanager
def stated(spark: SparkSession, properties: Mapping[str, str]) -> Iterator[None]:
    """The session has these properties for a while."""
    before = {key: spark.conf.get(key, None) for key in properties}
    try:
        for key, value in properties.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, earlier in before.items():
            if earlier is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, earlier)


def hadoop_path(spark: SparkSession, path: str) -> tuple[Any, Any]:
    """The file system that holds a path, and the path as Hadoop has it."""
    place = spark._jvm.org.apache.hadoop.fs.Path(path)  # type: ignore[union-attr]
    return place.getFileSystem(spark._jsc.hadoopConfiguration()), place


def is_parquet(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def list_files(spark: SparkSession, name: str) -> list[File]:
    """The files of a table, in the order in which one machine reads them."""
    system, place = hadoop_path(spark, _address(name))
    if not system.exists(place):
        raise InputError(f"{name} does not exist. Give a path that Spark can read.")
    if system.exists(place.suffix("/_delta_log")):
        raise InputError(f"{name} is a Delta table, whose files include deleted rows. Pass it as a DataFrame.")
    files, found, root = [], system.listFiles(place, True), system.makeQualified(place).toString()
    while found.hasNext():
        status = found.next()
        address, size = (own := status.getPath()).toString(), status.getLen()
        within = address.removeprefix(root)
        if (size or is_parquet(address)) and not re.search(r"/[._][^/=]*(/|$)", within):
            files.append(File(address, own.toUri().getPath(), within, name.rstrip("/") + within, size, status))
    if not files:
        raise empty_table(name)
    return sorted(files, key=lambda file: file.within.split("/"))


def open_parquet(spark: SparkSession, name: str, files: Sequence[File]) -> DataFrame:
    """The rows of these Parquet files.

    Left to itself, Spark takes the columns of one file for those of all, and passes over plain subfolders.
    """
    files = [file for file in files if is_parquet(file.address)] or files
    partitions = [re.findall(r"/([^/=]*)=[^/]*(?=/)", file.within) for file in files]
    known, wanted = dict[str, dict[str, Any]](), None
    for file, keys, stored in zip(files, partitions, _stored_schemas(spark, files), strict=True):
        if stored not in known:
            known[stored] = dict(read_table(empty_rows(spark.read.parquet(file.address)), label=file.name).frame.schema)
        columns = dict.fromkeys(keys, pl.String) | known[stored]
        if columns != (wanted := wanted or columns):
            raise other_columns(file.name)
    rows = spark.read.option("recursiveFileLookup", not any(partitions)).parquet(_address(name))
    if len(rows.inputFiles()) < len(files):
        raise InputError(f"{name} has files in subfolders that Spark passes over. Name every subfolder as key=value.")
    return rows


def open_lines(spark: SparkSession, files: Sequence[File]) -> DataFrame:
    """The bytes between line feeds, in their order, with the path and size of their file. Each file is one task."""
    for file in files:
        if file.address.lower().endswith(_UNCHECKED):
            raise InputError(
                f"{file.name} is too large to be read whole, and Spark might unpack it without noticing that it is cut "
                f"short. Take {Path(file.path).suffix} off its name, and it will be unpacked with that check."
            )
    with stated(spark, _TASK_A_FILE):
        lines = spark.read.text([file.address for file in files], lineSep="\n")
        planned = lines.selectExpr("binary(value) as line", "_metadata.file_path", "_metadata.file_size")._jdf
        return DataFrame(spark._jsparkSession.createDataFrame(planned.rdd(), planned.schema()), spark)


def empty_rows(table: DataFrame) -> pa.Table:
    return to_arrow_schema(table.schema).empty_table()


def _address(path: str) -> str:
    """A path that exists on this machine is the local file, whatever the cluster's default file system."""
    return f"file:{Path(path).absolute()}" if not urlparse(path).scheme and Path(path).exists() else path


def _stored_schemas(spark: SparkSession, files: Sequence[File]) -> list[str]:
    """The schema in each Parquet file's footer, as text."""
    reader = spark._jvm.org.apache.parquet.hadoop.ParquetFileReader  # type: ignore[union-attr]
    footers = reader.readAllFootersInParallel(spark._jsc.hadoopConfiguration(), [file.status for file in files], True)
    return [footer.getParquetMetadata().getFileMetaData().getSchema().toString() for footer in footers]
