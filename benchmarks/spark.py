"""Time, the driver's memory and shuffle sizes of `sameas --spark`, beside one machine and a peer. Linux only.

Give folders of one kind of data at several sizes. A folder holds `left` and `right`, or `records`, as .csv or .parquet.
The master must have executors of its own, or the driver's memory would include theirs.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl

MEGABYTE = 1 << 20


def peak_megabytes(process: int) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0)


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, float, float]:
    """Wall seconds, and the peak megabytes of the process and of its own child, which for Spark is the driver's JVM."""
    start, own, child = time.perf_counter(), 0.0, 0.0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        while process.poll() is None:
            with suppress(OSError):
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                own, child = max(own, peak_megabytes(process.pid)), max([child, *map(peak_megabytes, children)])
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(f"Failed: {shlex.join(command)}\n{log.read()[-3000:]}")
    return time.perf_counter() - start, own, child


def from_events(folder: Path) -> dict[str, float]:
    """What Spark's own log says of the run."""
    lines = (line for file in folder.rglob("*") if file.is_file() and file.suffix != ".crc" for line in file.open())
    tasks = [event for event in map(json.loads, lines) if event["Event"] == "SparkListenerTaskEnd"]
    metrics = [task["Task Metrics"] for task in tasks if "Task Metrics" in task]
    written = sum(own["Shuffle Write Metrics"]["Shuffle Bytes Written"] for own in metrics)
    return {
        "tasks": len(tasks),
        "task seconds": round(sum(own["Executor Run Time"] for own in metrics) / 1000, 1),
        "shuffle MB": round(written / MEGABYTE, 1),
    }


def measure(folder: Path, master: str, options: list[str], peer: str | None) -> dict[str, object]:
    tables = [path for name in ("records", "left", "right") for path in sorted(folder.glob(f"{name}.*"))[:1]]
    job = [sys.executable, "-m", "sameas", "dedupe" if len(tables) == 1 else "link", *map(str, tables), *options]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "events").mkdir()
        Path(scratch, "spark-defaults.conf").write_text(
            f"spark.eventLog.enabled true\nspark.eventLog.dir {scratch}/events\nspark.eventLog.compress false\n"
        )
        alone, alone_memory, _ = timed([*job, "--out", f"{scratch}/alone"], {})
        seconds, python, java = timed([*job, "--spark", master, "--out", f"{scratch}/out"], {"SPARK_CONF_DIR": scratch})
        runs = [json.loads(Path(scratch, name, "run.json").read_text()) for name in ("out", "alone")]
        row = {
            "set": str(folder),
            "rows": sum(table["rows"] for table in runs[0]["inputs"]),
            "matches": runs[0]["outcome"]["matches"],
            "matches alone": runs[1]["outcome"]["matches"],
            "seconds": round(seconds, 1),
            "seconds alone": round(alone, 1),
            "times one machine": round(seconds / alone, 1),
            "MB alone": round(alone_memory),
            "driver Python MB": round(python),
            "driver JVM MB": round(java),
            **from_events(Path(scratch, "events")),
        }
        if peer:
            words = [word.format(folder=folder, scratch=scratch, master=master) for word in shlex.split(peer)]
            row["peer seconds"] = round(theirs := timed(words, {})[0], 1)
            row["times faster"] = round(theirs / seconds, 1)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--master", default="local-cluster[2,1,1024]")
    parser.add_argument("--options", default="", help='for sameas, such as --options="--method tfidf"')
    parser.add_argument("--peer", help="a command to time, with {folder}, {scratch} and {master} in it")
    given = parser.parse_args()
    rows = [measure(folder, given.master, shlex.split(given.options), given.peer) for folder in given.folders]
    pl.DataFrame(rows).write_csv(sys.stdout)


if __name__ == "__main__":
    main()
