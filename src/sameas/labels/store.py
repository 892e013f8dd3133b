"""Decisions on pairs, in one SQLite file. A decision is superseded by a later one, and never changed or removed."""

import getpass
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import SQLITE

STORE_FILE = "decisions.sqlite"
VERSION, APPLICATION = 1, int.from_bytes(b"same")
PATIENCE = 30  # seconds to wait for another writer
HOLD = 300  # seconds for which a pair that was shown to one reviewer is not given to another
ANSWERS = ("match", "non-match", "unsure")
ENDS = ["left_id", "right_id"]
KEY = (*ENDS, "seen")  # a pair as it was seen
Subject = Literal["link", "dedupe", "screen"]  # the job whose pair it is
PROPOSED = "clearance proposed"  # what a clearance amounts to under four eyes, until a second reviewer agrees
Verdict = Literal["match", "non-match", "unsure", "undone"]

_SCHEMA = (
    """CREATE TABLE decisions (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, reviewer TEXT NOT NULL,
        job TEXT NOT NULL, left_id TEXT NOT NULL, right_id TEXT NOT NULL,
        decision TEXT NOT NULL CHECK (decision IN ('match', 'non-match', 'unsure', 'undone')),
        reason TEXT NOT NULL, seen TEXT NOT NULL, route TEXT NOT NULL, overrules INTEGER NOT NULL, undoes INTEGER)""",
    "CREATE TABLE holds (pair TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL)",
    "CREATE TRIGGER kept BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are never removed'); END",
    "CREATE TRIGGER fixed BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are never changed'); END",
    """CREATE TRIGGER unreplaced BEFORE INSERT ON decisions WHEN NEW.number IN (SELECT number FROM decisions)
        BEGIN SELECT RAISE(ABORT, 'decisions are never replaced'); END""",
    f"PRAGMA user_version = {VERSION}",
    f"PRAGMA application_id = {APPLICATION}",
)
_FOUR_EYES = "CREATE TABLE IF NOT EXISTS four_eyes (number INTEGER PRIMARY KEY, time TEXT NOT NULL, required INTEGER)"


class Decision(NamedTuple):
    job: Subject
    left_id: str  # of the customer, for an alert
    right_id: str
    decision: Verdict  # an alert is cleared by "non-match"; "undone" leaves the pair undecided
    reason: str
    seen: str  # a hash of what identified the two records. The decision holds for as long as that is the same
    route: Literal["direct", "browser", "workbook"] = "direct"
    overrules: bool = True  # whether it supersedes the decisions of other reviewers too, or stands beside them
    undoes: int | None = None  # the number of the one decision that an "undone" takes back


HISTORY = pl.Schema(
    dict.fromkeys(("number", "time", "reviewer", *Decision._fields), pl.String())
    | dict.fromkeys(("number", "overrules", "undoes"), pl.Int64())
)
_INSERT = f"INSERT INTO decisions VALUES (NULL{', ?' * (len(HISTORY) - 1)})"


def reviewer_name(given: str | None) -> str:
    """By default that of the user's account."""
    try:
        name = getpass.getuser() if given is None else given.strip()
    except KeyError, OSError, ImportError:  # as in a container that runs under a bare number
        raise InputError("your account has no name to sign decisions with. Give one with --reviewer.") from None
    if not name:
        raise InputError("the reviewer's name is empty. Give a name, or leave it out for that of your account.")
    return name


def record_decisions(path: Path, decisions: Iterable[Decision], reviewer: str | None = None) -> int:
    """`record_signed`, for the decisions of one reviewer."""
    name = reviewer_name(reviewer)
    return record_signed(path, ((name, one) for one in decisions))


def record_signed(path: Path, signed: Iterable[tuple[str, Decision]]) -> int:
    """Add all of the decisions, each with its reviewer, or none. Returns the last number, once it is on the disk."""
    now = _now()
    with _changing(path) as store:
        rows = ((now, reviewer, *one) for reviewer, one in signed)
        store.executemany(_INSERT, rows)
        return int(store.execute("SELECT last_insert_rowid()").fetchone()[0])


def copy_decisions(path: Path, decisions: pl.DataFrame) -> None:
    """Add rows of the history again, with their own reviewers and times."""
    with _changing(path) as store:
        store.executemany(_INSERT, decisions.select(HISTORY.names()[1:]).rows())


def needs_four_eyes(path: Path | None) -> bool:
    """Whether the last screening that used this store wanted a second reviewer for each clearance."""
    if path is None or not path.exists():
        return False
    with _opened(path, writing=False) as store:
        if not store.execute("SELECT 1 FROM sqlite_master WHERE name = 'four_eyes'").fetchone():
            return False
        return bool(store.execute("SELECT required FROM four_eyes ORDER BY number DESC").fetchone()[0])


def record_four_eyes(path: Path, required: bool) -> None:
    """Keep the rule with the decisions that are made under it, if it has changed."""
    if required != needs_four_eyes(path):
        with _changing(path) as store:
            store.execute(_FOUR_EYES)
            store.execute("INSERT INTO four_eyes VALUES (NULL, ?, ?)", [_now(), required])


def is_store(path: Path) -> bool:
    """Whether this is an SQLite file, which may still be empty. A pipe can be read only once, so is not opened."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                start = stream.read(len(SQLITE))
            return start == SQLITE or (not start and path.suffix == Path(STORE_FILE).suffix)
    return False


def read_history(path: Path | None, after: int = 0) -> pl.DataFrame:
    """Every decision `after` that number, oldest first. Empty if there is no store yet."""
    if path is None or not path.exists():
        return HISTORY.to_frame()
    with _opened(path, writing=False) as store:
        query = "SELECT * FROM decisions WHERE number > ? ORDER BY number"
        rows = store.execute(query, [after]).fetchall() if _is_ready(store, path) else []
    return pl.DataFrame(rows, HISTORY, orient="row")


def standing_decisions(history: pl.DataFrame, job: Subject) -> pl.DataFrame:
    """Each reviewer's last word on each pair as it was seen, unless it was taken back or overruled.

    A clearance does not overrule the clearances just before it, so that the reviewers who agree can be counted.
    """
    number, undoes = pl.col("number"), pl.col("undoes")
    own = history.filter(undoes.is_null(), ~number.is_in(undoes.drop_nulls().implode()), job=job)
    agreeing = (number > (number * (pl.col("decision") != "non-match")).max().over(KEY)) & (job == "screen")
    own = own.filter(
        (number >= (number * pl.col("overrules")).max().over(KEY)) | agreeing, pl.col("decision") != "undone"
    )
    return own.unique([*KEY, "reviewer"], keep="last", maintain_order=True)


def latest_decisions(history: pl.DataFrame, job: Subject) -> pl.DataFrame:
    """One decision for each pair as it was seen. An answer outweighs `unsure`.

    Where reviewers gave opposite answers, the pair is `disputed` and counts as unsure, and its reason names them.
    """
    decision, standing = pl.col("decision"), standing_decisions(history, job)
    disputed = (decision == "match").max().over(KEY) & (decision == "non-match").max().over(KEY)
    standing = standing.with_columns(disputed=disputed)
    views = pl.format("{}: {}", "reviewer", decision).str.join("; ").over(KEY)
    disputes = standing.filter("disputed").with_columns(reason="disputed. " + views, decision=pl.lit("unsure"))
    standing = pl.concat([standing.filter(~pl.col("disputed")), disputes]).sort(decision != "unsure", "number")
    return standing.unique(KEY, keep="last").sort("number")


def hold_first(path: Path, holder: str, pairs: Iterable[str]) -> str | None:
    """The first of these names of pairs that no one else holds, which is then the holder's for a while.

    A hold outlasts the decision, so a pair is never free for someone who has yet to hear that it was decided.
    """
    with _changing(path) as store:
        store.execute("DELETE FROM holds WHERE until < ?", [time.time()])
        taken = {pair for (pair,) in store.execute("SELECT pair FROM holds WHERE holder != ?", [holder])}
        if (free := next((pair for pair in pairs if pair not in taken), None)) is not None:
            store.execute("REPLACE INTO holds VALUES (?, ?, ?)", [free, holder, time.time() + HOLD])
        return free


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@contextmanager
def _changing(path: Path) -> Iterator[sqlite3.Connection]:
    with _opened(path, writing=True) as store:
        store.execute("BEGIN IMMEDIATE")
        if not _is_ready(store, path):
            for statement in _SCHEMA:
                store.execute(statement)
        yield store
        store.execute("COMMIT")


@contextmanager
def _opened(path: Path, *, writing: bool) -> Iterator[sqlite3.Connection]:
    try:
        if writing and not path.exists():  # SQLite would make it readable by everyone
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        with closing(sqlite3.connect(path.absolute(), timeout=PATIENCE, isolation_level=None)) as store:
            yield store
    except (OSError, UnicodeEncodeError, sqlite3.Error) as error:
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
