"""One night against another, and clearances."""

import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from random import Random

import polars as pl
import pytest
from outcomes import command
from population import people

import sameas
from sameas.labels.store import Decision, latest_decisions, read_history, record_decisions
from sameas.screening.hits import seen


def table(rows):
    return pl.DataFrame(rows, dict.fromkeys(("id", "name", "dob"), pl.String), orient="row")


def churn(rows, pool, draw, prefix):
    """Some leave, some arrive, some change, and one id gets a second row."""
    rows = [row for row in rows if draw.random() > 0.05]
    rows = [(id_, name, draw.choice(pool)[1] if draw.random() < 0.05 else dob) for id_, name, dob in rows]
    rows += [(f"{prefix}{draw.random()}", *draw.choice(pool)) for _ in range(10)]
    return draw.sample([*rows, (rows[0][0], *draw.choice(pool))], len(rows) + 1)


def test_each_night_equals_a_full_run_and_lists_the_differences(tmp_path):
    draw, pool = Random(1), [(f"{one['first_name']} {one['last_name']}", one["dob"]) for one in people(300, seed=8)]
    ours = [(f"c{n}", *draw.choice(pool)) for n in range(400)]
    theirs = [(f"L{n}", *draw.choice(pool)) for n in range(120)]
    before = sameas.screen(table(ours), table(theirs))
    before.save(tmp_path)
    for _ in range(3):
        ours, theirs = churn(ours, pool, draw, "c"), churn(theirs, pool, draw, "L")
        nightly = sameas.screen(table(ours), table(theirs), since=tmp_path)
        assert nightly.alerts.equals(sameas.screen(table(ours), table(theirs), model=tmp_path).alerts)
        outcome = nightly.run["outcome"]
        assert 0 < outcome["rows_scored_anew"] < 60 and 0 < outcome["parties_scored_anew"] < 30

        old, new = (
            {(c, p): w for c, p, w in one.alerts.select("customer_id", "list_id", "weight").rows()}
            for one in (before, nightly)
        )
        changes = {
            kind: set(nightly.changes.filter(change=kind).select("customer_id", "list_id").rows())
            for kind in ("new", "changed", "gone")
        }
        assert changes["new"] == new.keys() - old.keys() != set()
        assert changes["gone"] == old.keys() - new.keys() != set()
        assert changes["changed"] >= {pair for pair in old.keys() & new.keys() if old[pair] != new[pair]}
        nightly.save(tmp_path)
        assert sameas.load_result(tmp_path).changes.equals(nightly.changes)
        before = nightly
    quiet = sameas.screen(table(ours), table(theirs), since=before)
    assert quiet.changes.is_empty() and quiet.run["outcome"]["rows_scored_anew"] == 0
    stricter = sameas.screen(table(ours), table(theirs), since=before, prior=1e-12)
    assert stricter.alerts.equals(sameas.screen(table(ours), table(theirs), model=before.model, prior=1e-12).alerts)


def test_row_numbers_cannot_be_compared_between_nights():
    ours, theirs = table([("c", "Ada Quill", None)]), table([("L", "Ada Quill", None)])
    for customers, listed in ((ours.drop("id"), theirs), (ours, theirs.drop("id"))):
        with pytest.raises(sameas.InputError, match="no id column"):
            sameas.screen(customers, listed, since=sameas.screen(customers, listed))


def test_a_clearance_holds_until_either_side_changes(tmp_path):
    def night(out, listed, customer="c,Ada Quarendon,1975-03-22", *options):
        (tmp_path / "customers.csv").write_text(f"id,name,dob\n{customer}\n")
        table(listed).write_csv(tmp_path / "list.csv")
        done = command("screen", "customers.csv", "--list", "list.csv", "--out", out, *options, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return dict(pl.read_csv(tmp_path / out / "alerts.csv").select("list_id", "status").rows())

    listed = [(f"L{n}", "Ada Quarendon", f"195{n}-01-15") for n in range(4)]
    assert night("monday", listed[:3]) == dict.fromkeys(["L0", "L1", "L2"], "open")
    done = command("clear", "monday", "c", "L0", "--reason", "=another birth date", "--reviewer", "first", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for party in ("L1", "L2"):
        sameas.load_result(tmp_path / "monday").decide("c", party, "non-match", reason="seen in person")
    assert night("monday", listed) == {"L3": "open"}
    assert pl.read_csv(tmp_path / "monday" / "cleared.csv").row(0)[-3::2] == ("first", "'=another birth date")

    listed[1] = ("L1", "Ada Quarendon", "1975-03-22")
    assert night("tuesday", listed, "c,ADA QUARENDON,1975-03-22", "--since", "monday") == {
        "L1": "reopened",
        "L3": "open",
    }
    assert night("tuesday", listed, "c,Ada Quarendon,22 March 1975") == {"L1": "reopened", "L3": "open"}
    assert set(night("tuesday", listed, "c,Ada Quarendon,1975-03-23")) == {"L0", "L1", "L2", "L3"}
    assert read_history(tmp_path / "monday" / "decisions.sqlite").height == 3


def test_a_decision_needs_an_alert_a_reason_and_a_store(tmp_path):
    ours, theirs = table([("c", "Ada Quill", None)]), table([("L", "Ada Quill", None)])
    with pytest.raises(sameas.InputError, match="nowhere to keep"):
        sameas.screen(ours, theirs).decide("c", "L", "non-match", reason="x")
    result = sameas.screen(ours, theirs, decisions=tmp_path / "store")
    for ids, reason, cause in ((("L", "c"), "x", "no alert"), (("c", "L"), " ", "reason")):
        with pytest.raises(sameas.InputError, match=cause):
            result.decide(*ids, "non-match", reason=reason)
    for verdict, statuses in (("match", ["confirmed"]), ("non-match", []), ("undone", ["open"])):
        result.decide("c", "L", verdict, reason="x")
        assert sameas.screen(ours, theirs, since=result).alerts["status"].to_list() == statuses


def test_what_a_stored_clearance_rests_on_never_changes():
    ours = pl.DataFrame({"id": ["c"], "name": ["Zoë O'Quill"], "dob": ["1975-03-22"], "country": ["Finland"]})
    alerts = sameas.screen(ours, table([("L", "OQUILL, Zoe", "circa 1975")])).every_alert
    assert alerts["identity"].item() == "zoëoquill;;19750322;;fi;;\n\noquillzoe;;1974to1976;;;;"
    assert seen(pl.Series(["abc"])).item().startswith("ba7816bf8f01cfea")


def test_the_store_is_private_takes_many_writers_and_forgets_nothing(tmp_path):
    path = tmp_path / "decisions.sqlite"
    decisions = [Decision("link", "a'; DROP TABLE decisions;", str(n % 10), "match", "", "") for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda one: record_decisions(path, [one], "someone"), decisions))
    record_decisions(path, [decisions[0]._replace(decision="undone")])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert read_history(path)["number"].to_list() == list(range(1, 42))
    assert sorted(latest_decisions(read_history(path), "link")["right_id"]) == list("123456789")
    store = sqlite3.connect(path)
    for statement in (
        "DELETE FROM decisions",
        "UPDATE decisions SET reason = 'x'",
        "REPLACE INTO decisions SELECT * FROM decisions",
    ):
        with pytest.raises(sqlite3.IntegrityError, match="never"):
            store.execute(statement)
    store.rollback()
    store.execute("PRAGMA user_version = 2")
    store.close()
    with pytest.raises(sameas.InputError, match="format version 2"):
        read_history(path)


def test_a_file_that_is_not_a_store_is_refused_and_left_as_it_was(tmp_path):
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE accounts (id)").connection.close()
    (tmp_path / "notes.txt").write_text("not a database at all, but long enough to have a header")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(sameas.InputError, match=path.name):
            record_decisions(path, [Decision("link", "a", "b", "match", "", "")])
        assert path.read_bytes() == before


def test_a_column_that_was_empty_or_absent_is_read_when_it_is_filled(tmp_path):
    listed = table([("L", "Ilya Vornakov", "1961-02-23")])
    first = pl.DataFrame({"id": ["a", "b"], "name": ["Bo Tran", "Ilya Vornakov"], "alias": None, "dob": None})
    before = sameas.screen(first, listed, decisions=tmp_path / "store")
    before.decide("b", "L", "non-match", reason="no date to go by")
    for filled in ({"alias": pl.Series(["Ilya Vornakov", None])}, {"former_name": pl.Series(["Ilya Vornakov", None])}):
        assert sameas.screen(first.with_columns(**filled), listed, since=before).alerts["customer_id"].to_list() == [
            "a"
        ]
    dated = sameas.screen(first.with_columns(dob=pl.lit("1961-02-23")), listed, since=before)
    assert dated.alerts["status"].to_list() == ["reopened"]
    with pytest.raises(sameas.InputError, match="day first or month first"):
        sameas.screen(first.with_columns(dob=pl.lit("02/03/1961")), listed, since=dated)
    stated, directed = (
        sameas.Settings(columns={"director": "full_name"}),
        first.with_columns(director=pl.lit("Ilya Vornakov")),
    )
    assert "a" in sameas.screen(directed, listed, since=before, settings=stated).alerts["customer_id"]


def test_clearances_stay_with_their_folder_and_their_loss_is_told(tmp_path):
    ours, theirs = table([("c", "Ada Quill", None)]), table([("L", "Ada Quill", None)])
    sameas.screen(ours, theirs).save(tmp_path / "first")
    sameas.screen(ours, theirs, since=tmp_path / "first").save(tmp_path / "second")
    sameas.load_result(tmp_path / "second").decide("c", "L", "non-match", reason="x")
    for folder in ("first", "second"):
        sameas.screen(ours, theirs).save(tmp_path / folder)
        assert pl.read_csv(tmp_path / folder / "alerts.csv").is_empty()
    with pytest.raises(sameas.InputError, match="holds a screening"):
        sameas.selftest(ours, theirs).save(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    assert "is gone" in sameas.screen(ours, theirs, since=tmp_path / "second").summary()
    with pytest.raises(sameas.InputError, match="no folder"):
        sameas.screen(ours, theirs, decisions=tmp_path / "typo" / "store")
