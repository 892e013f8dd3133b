"""Accuracy, stated errors and speed of the `sameas` command on labelled folders.

A folder holds left.csv, right.csv and truth.csv (left_id,right_id), or records.csv and truth.csv (id,entity).
A child's peak memory starts from this script's, so take that figure from a run with one folder.
"""

import argparse
import json
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import polars as pl
from timing import timed

import sameas


def measure(folder: Path, options: list[str], peer: str | None, runs: int) -> dict[str, object]:
    job = ["dedupe", "records.csv"] if (folder / "records.csv").exists() else ["link", "left.csv", "right.csv"]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        ours = [sys.executable, "-m", "sameas", job[0], *(str(folder / name) for name in job[1:]), "--out", str(out)]
        commands = [ours + options]
        if peer:
            commands.append([word.format(folder=folder, scratch=scratch) for word in shlex.split(peer)])
        # In turns, so that both meet the same machine. The first turn warms the caches and does not count.
        turns = [[timed(command) for command in commands] for _ in range(runs + bool(peer))][bool(peer) :]
        found = sameas.evaluate_result(out, folder / "truth.csv")
        outcome = json.loads((out / "run.json").read_text())["outcome"]
    even_odds = found.curve.filter(pl.col("cut_off") >= 0.5).tail(1)
    missed = (outcome.get(f"expected_matches_{kind}") or 0 for kind in ("not_listed", "never_compared"))
    row = {
        "set": folder.name,
        "f1": found.clusters.pairwise.f1 if found.clusters else even_odds["f1"].sum(),
        "matches": outcome["matches"],
        "false stated": found.expected_false_matches and round(found.expected_false_matches),
        "false real": found.matches.false,
        "missed stated": round(sum(missed)),
        "missed real": found.listed.missed,
        "seconds": round(statistics.median(turn[0][0] for turn in turns), 2),
        "MB": round(statistics.median(turn[0][1] for turn in turns)),
    }
    if peer:
        row["peer MB"] = round(statistics.median(turn[1][1] for turn in turns))
        row["times faster"] = round(statistics.median(turn[1][0] / turn[0][0] for turn in turns), 1)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--options", default="", help='for sameas, such as --options="--false-match-rate 0.01"')
    parser.add_argument("--peer", help="a command to time in turns, with {folder} and {scratch} in it")
    parser.add_argument("--runs", type=int, default=1)
    given = parser.parse_args()
    rows = [measure(folder, shlex.split(given.options), given.peer, given.runs) for folder in given.folders]
    pl.DataFrame(rows).write_csv(sys.stdout, float_precision=4)


if __name__ == "__main__":
    main()
