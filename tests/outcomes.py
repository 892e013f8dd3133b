"""Run jobs as a user would, and read what they found."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import polars as pl
from population import Row, table

import sameas

SAMEAS = [sys.executable, "-W", "error", "-m", "sameas"]
LINK_COLUMNS = ["left_id", "right_id", "probability", "weight", "decision"]
REPRODUCIBLE = ("links.csv", "clusters.csv", "model.json")

# Nobody in the generated population shares a name, a street or a town with her.
ODILE: Row = {
    "first_name": "Odile",
    "last_name": "Vasquenne",
    "dob": "1975-03-12",
    "sex": "F",
    "street": "14 Juniper Wharf",
    "postcode": "99412",
    "town": "Zennor",
    "phone": "07041 583926",
    "email": "odile.v@example.org",
}


def command(*arguments: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*SAMEAS, *arguments], cwd=cwd, capture_output=True, encoding="utf-8")


def plus(rows: pl.DataFrame, more: Sequence[Row], prefix: str = "extra") -> pl.DataFrame:
    return pl.concat([rows, table(more, prefix, rows.columns[1:])])


def matches(result: sameas.Result) -> set[frozenset[str]]:
    return set(map(frozenset, result.links.filter(decision="match").select("left_id", "right_id").rows()))


def probable(result: sameas.Result) -> set[frozenset[str]]:
    return set(map(frozenset, result.links.filter(pl.col("probability") >= 0.5).select("left_id", "right_id").rows()))


def clustered(result: sameas.Result) -> set[frozenset[str]]:
    members = defaultdict(list)
    for id_, cluster in result.clusters.rows():
        members[cluster].append(id_)
    return {frozenset(pair) for ids in members.values() for pair in combinations(ids, 2)}


def link_of(result: sameas.Result, left: str, right: str) -> dict:
    rows = result.links.filter(left_id=left, right_id=right).to_dicts()
    assert len(rows) == 1, f"{left} and {right} are listed {len(rows)} times"
    return rows[0]


def f1(found: set, truth: set) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth))


def saved_bytes(result: sameas.Result, folder: Path) -> dict[str, bytes]:
    result.save(folder)
    return {name: (folder / name).read_bytes() for name in REPRODUCIBLE if (folder / name).exists()}
