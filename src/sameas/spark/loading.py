"""Tables as columns of text on the executors, with a sample of each on the driver."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple
from urllib.parse import unquote, urlparse

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from py4j.protocol import Py4JJavaError
from pyspark import TaskContext
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame

from sameas.errors import InputError
from sameas.fields.infer.sample import SAMPLE_ROWS, as_text
from sameas.files.batches import Batches
from sameas.files.packing import unpack
from sameas.files.tables import Table, parse_table, read_table, reading, source_name
from sameas.spark.cluster import Cluster, Output
from sameas.spark.memory import own_folder
from sameas.spark.messages import DRIVER, Message
from sameas.spark.session import is_spark_table
from sameas.spark.storage import empty_rows, is_parquet, list_files, open_lines, open_parquet, stated
from sameas.spark.worker import Job, Reading

WHOLE_FILE = 80 << 20  # bytes of a file that the reader of one machine parses; an executor of 1 GB can pass on no more
ROW = " row"  # its number from 1, or null where rows have no order. No header starts with a space
_INFERENCE = "spark.sql.sources.partitionColumnTypeInference.enabled"


class Loaded(NamedTuple):
    """The input tables on the executors, and what the driver knows of them."""

    output: Output  # messages named "text", each a table's position and a frame
    samples: list[Table]  # with the name, the hash, the blank rows and the notes of the whole table
    rows: list[int]
    filled: list[dict[str, int]]  # the cells of each column that hold a value
    tasks: list[int]  # that hold rows of each table
    ordered: list[bool]  # whether the table's rows have numbers


def load_tables(cluster: Cluster, sources: Sequence[Any], encoding: str | None, labels: Sequence[str] = ()) -> Loaded:
    """Each source is a Spark DataFrame, a path that Spark can read, or a small table in memory."""
    labels = labels or (("left", "right") if len(sources) == 2 else ("records",))
    names = list(map(source_name, sources, labels, strict=True))
    try:
        with stated(cluster.spark, {_INFERENCE: "false"}):  # a folder such as `postcode=00100` must keep its zeros
            opened = [_open(cluster, source, at, names[at], encoding) for at, source in enumerate(sources)]
            output = cluster.read(opened)
    except (PySparkException, Py4JJavaError) as error:
        if isinstance(error, PythonException) or not any(isinstance(one, str | os.PathLike) for one in sources):
            raise
        raise InputError(
            f"Spark cannot read {' or '.join(names)}: {first_cause(error)}. Repair it, or export it again."
        ) from error
    loaded = Loaded(output, [], [], [], [], [])
    for position, name in enumerate(names):
        told = output.told[f"read {position}"]
        if any(dict(own["schema"]) != dict(told[0]["schema"]) for own in told):
            raise InputError(f"{name} holds files with different columns. Keep one table in a folder.")
        ordered = len(told) == 1 and told[0]["ordered"]
        sample = cluster.fold(output, f"sample {position}", _sample)
        sha256, notes = told[0]["sha256"] if ordered else None, sorted(note for own in told for note in own["notes"])
        loaded.samples.append(Table(sample, name, sha256, sum(own["blank"] for own in told), notes=tuple(notes)))
        loaded.rows.append(sum(own["rows"] for own in told))
        loaded.filled.append({column: sum(own["filled"][column] for own in told) for column in sample.columns})
        loaded.tasks.append(len({own["task"] for own in told if own["rows"]}))
        loaded.ordered.append(ordered)
    return loaded


def _open(cluster: Cluster, source: Any, position: int, name: str, encoding: str | None) -> tuple[Reading, DataFrame]:
    spark = cluster.spark
    if isinstance(source, str | os.PathLike):
        files = list_files(spark, name)
        if is_parquet(name) or any(is_parquet(file.address) for file in files):
            source = open_parquet(spark, name, files)
        else:
            names = {file.path: file.name for file in files}
            if max(file.size for file in files) > WHOLE_FILE:
                return partial(_from_lines, position, names, encoding, cluster.task_rows), open_lines(spark, files)
            contents = spark.read.format("binaryFile").load([file.address for file in files])
            contents = contents.select("content", "_metadata.file_path")
            return partial(_from_files, position, names, encoding, cluster.task_rows), contents
    if not is_spark_table(source):
        table = read_table(source, label=name)
        return partial(_from_memory, position, cluster.share(table), cluster.task_rows), spark.range(0, 1, 1, 1)
    if source.isStreaming:
        raise InputError(f"{name} is a stream. Give a DataFrame that has an end.")
    numbered = source.toDF(*(f"c{at}" for at in range(len(source.columns))))
    if numbered._jdf.rdd().getNumPartitions() == 0:
        numbered = numbered.repartition(1)
    return partial(_from_rows, position, name, empty_rows(source), cluster.task_rows), numbered


def first_cause(error: Exception) -> str:
    """The innermost message of a Java exception."""
    return re.split(r"Caused by: [\w.$]+: |\n: [\w.$]+: ", str(error))[-1].partition("\n")[0][:300].rstrip(".")


def _from_files(
    position: int, names: dict[str, str], encoding: str | None, size: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Job]:
    def job(data: bytes, name: str) -> Iterator[Message]:
        with reading(name):
            table = parse_table(unpack(data, name), name, encoding, hashlib.sha256(data).hexdigest())
        yield from _messages(position, table, size, ordered=True)

    for batch in batches:
        for content, uri in zip(*batch.columns, strict=True):
            yield partial(job, content.as_py(), names[_path_of(uri)])


def _from_lines(
    position: int, names: dict[str, str], encoding: str | None, size: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Job]:
    """The lines of one file are joined again on the executor's disk, for the reader of one machine."""

    def job(first: pa.RecordBatch) -> Iterator[Message]:
        with NamedTemporaryFile(dir=own_folder("reading")) as copy:
            for number, batch in enumerate(chain([first], batches)):
                lines = pa.LargeListArray.from_arrays([0, len(batch)], batch["line"])
                copy.write(b"\n" if number else b"")
                copy.write(pc.binary_join(lines, pa.scalar(b"\n", lines.type.value_type))[0].as_buffer())
            copy.write(b"\n" if copy.tell() + 1 == first["file_size"][0].as_py() else b"")
            copy.flush()
            tables = Batches(copy.name, names[_path_of(first["file_path"][0])], encoding, size)
            for number, table in enumerate(tables):
                yield from _messages(position, table, size, first=number)
        rest = replace(table, frame=table.frame.clear(), blank_rows=tables.blank_rows, notes=tuple(tables.notes))
        yield from _messages(position, rest, size)

    return (partial(job, first) for first in islice(batches, 1))


def _path_of(uri: pa.Scalar) -> str:
    return unquote(urlparse(uri.as_py()).path)


def _from_memory(position: int, table: Any, size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Job]:
    return (partial(_messages, position, table.value, size, ordered=True) for _ in batches)


def _from_rows(
    position: int, name: str, empty: pa.Table, size: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Job]:
    def job(held: list[pa.RecordBatch], first: int) -> Iterator[Message]:
        rows = pa.Table.from_batches(held).rename_columns(empty.column_names) if held else empty
        yield from _messages(position, read_table(rows, label=name), len(rows) + 1, first=first)

    held, rows, done = [], 0, 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) >= size:
            yield partial(job, held, done)
            held, rows, done = [], 0, done + 1
    if held or not done:
        yield partial(job, held, done)


def _messages(position: int, table: Table, size: int, *, first: int = 0, ordered: bool = False) -> Iterator[Message]:
    frame, context = table.frame, TaskContext.get()
    numbers = pl.int_range(1, pl.len() + 1) if ordered else pl.lit(None, pl.Int64)
    for part, some in enumerate(frame.with_columns(numbers.alias(ROW)).iter_slices(size), first):
        yield Message(part, "text", (position, some))
    yield Message(0, f"sample {position}", _sample([frame]))
    facts = {"schema": frame.schema, "rows": frame.height, "blank": table.blank_rows, "sha256": table.sha256}
    facts |= {"filled": frame.count().row(0, named=True), "task": context and context.partitionId(), "ordered": ordered}
    yield Message(DRIVER, f"read {position}", facts | {"notes": table.notes})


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
