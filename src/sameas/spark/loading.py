"""Tables as columns of text on the executors, with a sample of each on the driver."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlparse

import polars as pl
import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark import TaskContext
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from sameas.errors import InputError
from sameas.fields.infer.sample import SAMPLE_ROWS, as_text
from sameas.files.packing import unpack
from sameas.files.tables import Table, as_table, parse_table, read_table, reading, source_name
from sameas.spark.cluster import Cluster, Output
from sameas.spark.parcels import DRIVER, Parcel
from sameas.spark.session import is_spark_table
from sameas.spark.worker import Job, Reading

WHOLE_FILE = 80 << 20  # bytes of a file that the reader of one machine parses; an executor of 1 GB can pass on no more
ROW = " row"  # its number from 1, or null where rows have no order. No header starts with a space
_INFERENCE = "spark.sql.sources.partitionColumnTypeInference.enabled"
_PARQUET = r"(?i)\.(parquet|parq|pq)$"


class Loaded(NamedTuple):
    output: Output  # parcels named "text", each a table's position and a frame
    samples: list[Table]  # with the name, the hash and the blank rows of the whole table
    rows: list[int]
    filled: list[dict[str, int]]  # the cells of each column that hold a value
    tasks: list[int]  # that hold rows of each table
    ordered: list[bool]  # whether the table's rows have numbers


def load_tables(cluster: Cluster, sources: Sequence[Any], encoding: str | None) -> Loaded:
    """Each source is a Spark DataFrame, a path that Spark can read, or a small table in memory."""
    labels = ("left", "right") if len(sources) == 2 else ("records",)
    names = list(map(source_name, sources, labels, strict=True))
    inference = cluster.spark.conf.get(_INFERENCE)
    try:
        cluster.spark.conf.set(_INFERENCE, "false")  # a folder such as `postcode=00100` must keep its zeros
        opened = [_open(cluster, source, at, names[at], encoding) for at, source in enumerate(sources)]
        output = cluster.read(opened)
    except (PySparkException, Py4JJavaError) as error:
        if isinstance(error, PythonException) or not any(isinstance(one, str | os.PathLike) for one in sources):
            raise
        raise InputError(
            f"Spark cannot read {' or '.join(names)}: {first_cause(error)}. Repair it, or export it again."
        ) from error
    finally:
        cluster.spark.conf.set(_INFERENCE, str(inference))
    loaded = Loaded(output, [], [], [], [], [])
    for position, name in enumerate(names):
        told = output.told[f"read {position}"]
        if any(dict(own["schema"]) != dict(told[0]["schema"]) for own in told):
            raise InputError(f"{name} holds files with different columns. Keep one table in a folder.")
        ordered = len(told) == 1 and told[0]["ordered"]
        sample = cluster.fold(output, f"sample {position}", _sample)
        loaded.samples.append(
            Table(sample, name, told[0]["sha256"] if ordered else None, sum(own["blank"] for own in told))
        )
        loaded.rows.append(sum(own["rows"] for own in told))
        loaded.filled.append({column: sum(own["filled"][column] for own in told) for column in sample.columns})
        loaded.tasks.append(len({own["task"] for own in told if own["rows"]}))
        loaded.ordered.append(ordered)
    return loaded


def _open(cluster: Cluster, source: Any, position: int, name: str, encoding: str | None) -> tuple[Reading, DataFrame]:
    spark = cluster.spark
    if isinstance(source, str | os.PathLike):
        files = _list_files(spark, name)
        if any(re.search(_PARQUET, file) for file in files) or re.search(_PARQUET, name):
            source = spark.read.parquet(_address(name))
        elif max(files.values()) <= WHOLE_FILE:
            contents = spark.read.format("binaryFile").load(list(files)).select("content")
            return partial(_from_files, position, name, encoding, cluster.task_rows), contents
        else:
            source = _read_large_text(spark, list(files), encoding)
    if not is_spark_table(source):
        table = read_table(source, label=name)
        return partial(_from_memory, position, cluster.share(table), cluster.task_rows), spark.range(0, 1, 1, 1)
    if source.isStreaming:
        raise InputError(f"{name} is a stream. Give a DataFrame that has an end.")
    empty = to_arrow_schema(source.schema).empty_table()
    numbered = source.toDF(*(f"c{at}" for at in range(len(source.columns))))
    if numbered._jdf.rdd().getNumPartitions() == 0:
        numbered = numbered.repartition(1)
    return partial(_from_rows, position, name, empty, cluster.task_rows), numbered


def _address(path: str) -> str:
    """A path that exists on this machine is the local file, whatever the cluster's default file system."""
    return f"file:{Path(path).absolute()}" if not urlparse(path).scheme and Path(path).exists() else path


def hadoop_path(spark: SparkSession, path: str) -> tuple[Any, Any]:
    """The file system that holds a path, and the path as Hadoop has it."""
    place = spark._jvm.org.apache.hadoop.fs.Path(path)  # type: ignore[union-attr]
    return place.getFileSystem(spark._jsc.hadoopConfiguration()), place


def _list_files(spark: SparkSession, name: str) -> dict[str, int]:
    """The size of each file of a table, up to its first Parquet file."""
    system, place = hadoop_path(spark, _address(name))
    if not system.exists(place):
        raise InputError(f"{name} does not exist. Give a path that Spark can read.")
    if system.exists(place.suffix("/_delta_log")):
        raise InputError(f"{name} is a Delta table, whose files include deleted rows. Pass it as a DataFrame.")
    files, found, root = {}, system.listFiles(place, True), system.makeQualified(place).toString()
    while found.hasNext():
        status = found.next()
        file = status.getPath().toString()
        if status.getLen() and not re.search(r"/[._][^/=]*(/|$)", file.removeprefix(root)):
            files[file] = status.getLen()
            if re.search(_PARQUET, file):
                break
    if not files:
        raise InputError(f"{name} is empty. A table needs a header row, and then a row for each record.")
    return files


def _read_large_text(spark: SparkSession, files: list[str], encoding: str | None) -> DataFrame:
    """By Spark's own parser. A quoted cell may hold a line break, so each file is still one task."""
    header = spark.read.text(files[0]).head(1)[0][0]
    options: dict[str, Any] = {
        "header": True,
        "multiLine": True,
        "escape": '"',
        "mode": "FAILFAST",
        "enforceSchema": False,
    }
    rows = spark.read.options(sep=max("\t;|,", key=header.count), encoding=encoding or "UTF-8", **options).csv(files)
    if encoding is None:  # Spark replaces such bytes without a word
        numbered = rows.toDF(*(f"c{at}" for at in range(len(rows.columns))))
        sound = "assert_true(instr(concat_ws('', *), '\ufffd') = 0, 'it is not UTF-8, so it needs --encoding') is null"
        rows = numbered.filter(sound).toDF(*rows.columns)
    return rows


def first_cause(error: Exception) -> str:
    """The innermost message of a Java exception."""
    return re.split(r"Caused by: [\w.$]+: |\n: [\w.$]+: ", str(error))[-1].partition("\n")[0][:300].rstrip(".")


def _from_files(
    position: int, name: str, encoding: str | None, size: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Job]:
    def job(data: bytes) -> Iterator[Parcel]:
        with reading(name):
            frame = parse_table(unpack(data, name), name, encoding)
        yield from _parcels(position, as_table(frame, name, hashlib.sha256(data).hexdigest()), size, ordered=True)

    return (partial(job, content.as_py()) for batch in batches for content in batch.column(0))


def _from_memory(position: int, table: Any, size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Job]:
    return (partial(_parcels, position, table.value, size, ordered=True) for _ in batches)


def _from_rows(
    position: int, name: str, empty: pa.Table, size: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Job]:
    def job(held: list[pa.RecordBatch], first: int) -> Iterator[Parcel]:
        rows = pa.Table.from_batches(held).rename_columns(empty.column_names) if held else empty
        yield from _parcels(position, read_table(rows, label=name), len(rows) + 1, first=first)

    held, rows, done = [], 0, 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) >= size:
            yield partial(job, held, done)
            held, rows, done = [], 0, done + 1
    if held or not done:
        yield partial(job, held, done)


def _parcels(position: int, table: Table, size: int, *, first: int = 0, ordered: bool = False) -> Iterator[Parcel]:
    frame, context = table.frame, TaskContext.get()
    numbers = pl.int_range(1, pl.len() + 1) if ordered else pl.lit(None, pl.Int64)
    for part, some in enumerate(frame.with_columns(numbers.alias(ROW)).iter_slices(size), first):
        yield Parcel(part, "text", (position, some))
    yield Parcel(0, f"sample {position}", _sample([frame]))
    facts = {"schema": frame.schema, "rows": frame.height, "blank": table.blank_rows, "sha256": table.sha256}
    facts |= {"filled": frame.count().row(0, named=True), "task": context and context.partitionId(), "ordered": ordered}
    yield Parcel(DRIVER, f"read {position}", facts)


def _sample(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """The rows with the lowest hashes, and those with the lowest in each column. A sample of samples is the same.

    A value that two rows or two tables share is thus seen in both, so an identifier is not taken for a row's key.
    """
    frame = pl.concat(frames, how="diagonal")
    if frame.height <= 2 * SAMPLE_ROWS:
        return frame
    texts = pl.DataFrame([as_text(column) for column in frame])
    hashes = pl.DataFrame({"row": texts.hash_rows()}).with_row_index()
    chosen = [hashes.bottom_k(2 * SAMPLE_ROWS, by="row")["index"]]
    for column in texts:
        own = hashes.with_columns(value=column.hash()).filter(column.is_not_null())
        own = own.filter(pl.col("value") <= pl.col("value").bottom_k(2 * SAMPLE_ROWS).max())
        chosen.append(own.bottom_k(2 * SAMPLE_ROWS, by=["value", "row"])["index"])
    return frame[pl.concat(chosen).unique().sort()]
