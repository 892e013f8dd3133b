"""Starting Spark for a command. This module can be imported without pyspark."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy from py4j.protocol import Py4JJavaError
lazy from pyspark.sql import DataFrame, SparkSession

from sameas.errors import InputError

# Java only moves bytes here. A concurrent collector would cost more than it saves, and so would optimising any code but
# the few loops of an executor that read and write every cell.
_LIGHT_JAVA = "-XX:+UseSerialGC -XX:MetaspaceSize=256m"
_HOTTEST_ONLY = (
    "-XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=20000 -XX:Tier4CompileThreshold=400000 "
    "-XX:Tier4BackEdgeThreshold=1000000"
)
_HUGE_PAGES = "-XX:+UseTransparentHugePages" if sys.platform == "linux" else ""
_ON_THIS_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.defaultJavaOptions": f"{_LIGHT_JAVA} -XX:TieredStopAtLevel=1",
    "spark.executor.defaultJavaOptions": f"{_LIGHT_JAVA} {_HOTTEST_ONLY} {_HUGE_PAGES}",
}
_ALWAYS = {
    "spark.sql.session.timeZone": "UTC",  # a timestamp's date is then the one that a single machine reads
    "spark.sql.adaptive.enabled": "false",  # these two cost time at every step, and gain none on so few rows
    "spark.sql.codegen.wholeStage": "false",
    "spark.shuffle.compress": "false",  # messages are compressed already
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
}


def is_spark_table(source: object) -> bool:
    return "pyspark.sql" in sys.modules and isinstance(source, DataFrame)


def on_driver(table: Any) -> Any:
    """A small table. If it is a Spark DataFrame, it is collected."""
    if not is_spark_table(table):
        return table
    # Arrow would give a timestamp in UTC, and its date is that of the session's time zone.
    cells = (f"date(c{at})" if kind == "timestamp" else f"c{at}" for at, (_, kind) in enumerate(table.dtypes))
    numbered = table.toDF(*(f"c{at}" for at in range(len(table.columns))))
    return numbered.selectExpr(*cells).toArrow().rename_columns(table.columns)


def check_installed() -> None:
    if absent := [name for name in ("pyspark", "pyarrow", "pandas") if find_spec(name) is None]:
        raise InputError(f"Spark needs the package {absent[0]}, which is not installed. Install sameas[spark].")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise InputError("Spark needs Java, and none was found. Install Java 17, and set JAVA_HOME or put it on PATH.")


def start_session(master: str, **properties: str) -> SparkSession:
    """A master on this machine listens on the loopback address only, and its workers use this Python."""
    check_installed()
    if master.startswith("local"):
        properties = _ON_THIS_MACHINE | properties
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        return SparkSession.builder.master(master).appName("sameas").config(map={**_ALWAYS, **properties}).getOrCreate()
    except (Py4JJavaError, RuntimeError) as error:
        cause = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error
        raise InputError(
            f"Spark did not start with the master {master!r}: {cause}. Give one such as local[4] or yarn."
        ) from error


@contextmanager
def spark_session(master: str) -> Iterator[SparkSession]:
    session = start_session(master)
    try:
        yield session
    finally:
        session.stop()
