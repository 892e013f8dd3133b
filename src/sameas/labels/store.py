"""Decisions on pairs, in one SQLite file. A decision is superseded by a later one, and never changed or removed."""

import getpass
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from sameas.errors import InputError

STORE_FILE = "decisions.sqlite"
VERSION, APPLICATION = 1, int.from_bytes(b"same")
PATIENCE = 30  # seconds to wait for another writer
Subject = Literal["link", "dedupe", "screen"]  # the job whose pair it is
Verdict = Literal["match", "non-match", "unsure", "undone"]

_SCHEMA = (
    """CREATE TABLE decisions (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, reviewer TEXT NOT NULL,
        job TEXT NOT NULL, left_id TEXT NOT NULL, right_id TEXT NOT NULL,
        decision TEXT NOT NULL CHECK (decision IN ('match', 'non-match', 'unsure', 'undone')),
        reason TEXT NOT NULL, seen TEXT NOT NULL)""",
    "CREATE TRIGGER kept BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are never removed'); END",
    "CREATE TRIGGER fixed BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are never changed'); END",
    f"PRAGMA user_version = {VERSION}",
    f"PRAGMA application_id = {APPLICATION}",
)


class Decision(NamedTuple):
    job: Subject
    left_id: str  # of the customer, for an alert
    right_id: str
    decision: Verdict  # an alert is cleared by "non-match"; "undone" leaves the pair undecided
    reason: str
    seen: str  # a hash of what identified the two records. The decision holds for as long as that is the same


HISTORY = pl.Schema({"number": pl.Int64()} | dict.fromkeys(("time", "reviewer", *Decision._fields), pl.String()))


def record_decisions(path: Path, decisions: Iterable[Decision], reviewer: str | None = None) -> None:
    """Add all of the decisions or none. They are on the disk when this returns. The reviewer is by default the user."""
    reviewer = getpass.getuser() if reviewer is None else reviewer.strip()
    if not reviewer:
        raise InputError("the reviewer's name is empty. Give a name, or leave it out for that of your account.")
    stamp = datetime.now(UTC).isoformat(timespec="seconds"), reviewer
    with _opened(path, writing=True) as store:
        store.execute("BEGIN IMMEDIATE")
        if not _is_ready(store, path):
            for statement in _SCHEMA:
                store.execute(statement)
        store.executemany(
            "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (stamp + one for one in decisions)
        )
        store.execute("COMMIT")


def read_history(path: Path | None) -> pl.DataFrame:
    """Every decision, oldest first. Empty if there is no store yet."""
    if path is None or not path.exists():
        return HISTORY.to_frame()
    with _opened(path, writing=False) as store:
        rows = store.execute("SELECT * FROM decisions ORDER BY number").fetchall() if _is_ready(store, path) else []
    return pl.DataFrame(rows, HISTORY, orient="row")


def latest_decisions(history: pl.DataFrame, job: Subject) -> pl.DataFrame:
    """The last word on each pair as it was seen."""
    latest = history.filter(job=job).unique(["left_id", "right_id", "seen"], keep="last", maintain_order=True)
    return latest.filter(pl.col("decision") != "undone")


@contextmanager
def _opened(path: Path, *, writing: bool) -> Iterator[sqlite3.Connection]:
    try:
        if writing and not path.exists():  # SQLite would make it readable by everyone
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        with closing(sqlite3.connect(path.absolute(), PATIENCE, isolation_level=None)) as store:
            yield store
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"the decisions in {path} cannot be {'written' if writing else 'read'}: {error}.") from error


def _is_ready(store: sqlite3.Connection, path: Path) -> bool:
    """False for an empty file. Anyone else's database is refused."""
    tables, version, application = store.execute(
        "SELECT (SELECT count(*) FROM sqlite_master), user_version, application_id "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION:
        raise InputError(f"{path} is a database, but not a sameas decision store. Name another file.")
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, and this sameas reads up to {VERSION}. Upgrade sameas.")
    return bool(tables)
