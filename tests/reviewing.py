"""Saved results to review, and ways of deciding their pairs."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import sameas
from sameas.labels.seen import seen_now, whole_records
from sameas.labels.store import Decision, record_decisions
from sameas.result.result import input_tables

EXAMPLES = Path(__file__).parent.parent / "examples"
MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>Ada</b>"
ODD = {
    "007": MARKUP,
    "=1+1": "=1+1",
    "12345678901234567890123": "<r><t>x</t></r>",
    "http://example.org/a": "http://example.org/\x01\x1b",
    "a\x02 _x0041_": "😀" * 17_000,
}


def odd_tables():
    """Pairs that are all for review, with ids and notes that a page or a spreadsheet could take for more than text."""
    names = ["Ada Quill", "Bo Tran", "Odile Vasquenne", "Mateo Lockshaw", "Priya Wexford"]
    born = ["1961", "1990", "1975", "2003", "1984"]
    left = pl.DataFrame({"id": list(ODD), "name": names, "born": born, "note": list(ODD.values())})
    right = left.with_columns(name=pl.col("name") + "e").drop("note")
    ignored = sameas.TableSettings(columns={"note": sameas.Column(role="ignore")})
    return left, right, sameas.Settings(match_probability=1.0, review_probability=0.5, left=ignored)


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    root, (left, right, settings) = tmp_path_factory.mktemp("results"), odd_tables()
    sameas.link(EXAMPLES / "customers.csv", EXAMPLES / "register.csv").save(root / "link")
    sameas.dedupe(EXAMPLES / "customers.csv").save(root / "dedupe")
    sameas.screen(EXAMPLES / "customers.csv", EXAMPLES / "watchlist.csv").save(root / "screen")
    sameas.link(left, right, settings=settings).save(root / "odd")
    return root


@pytest.fixture
def saved(originals, tmp_path):
    return lambda name: Path(shutil.copytree(originals / name, tmp_path / name))


def answer(folder, decisions, reviewer="ann"):
    """Store (left_id, right_id, decision) for any pairs of a link or a dedupe."""
    result = sameas.load_result(folder)
    tables = zip(input_tables(result), result.run["inputs"], strict=True)
    pairs = pl.DataFrame(decisions, ["left_id", "right_id", "decision"], orient="row")
    seen = seen_now(pairs, [whole_records(table.frame, own["id"]) for table, own in tables])
    made = [
        Decision(result.run["job"], *one, "", own, "browser", False) for one, own in zip(decisions, seen, strict=True)
    ]
    record_decisions(folder / "decisions.sqlite", made, reviewer)
