"""What an auditor asks of a screening: that no alert goes unseen, and that the record says what was used."""

import hashlib
import os
from datetime import UTC, date, datetime

import polars as pl
import pytest
from browser import browser, visit  # noqa: F401
from click.testing import CliRunner
from population import people
from watchlists import PARTIES, write_ofac, write_uk, write_un

import sameas
from sameas.cli.screening import clear, screen
from sameas.labels.store import Decision, read_history, record_decisions
from sameas.review.alert_cases import AlertCases
from sameas.screening.hits import seen

NAMES = [f"{one['first_name']} {one['last_name']}" for one in people(100, seed=3)]
LISTED = ["Ilya Vornakov", "Marthe Okondja", "Samir Tarifani", "Ada Quarendon", "Odile Vasquenne", "Mateo Lockshaw"]


def table(prefix, names):
    return pl.DataFrame({"id": [f"{prefix}{n}" for n in range(len(names))], "name": names})


OURS, THEIRS = table("c", LISTED + NAMES[:50]), table("L", LISTED + [f"Zed {name}x" for name in NAMES[50:]])


@pytest.fixture(scope="module")
def un(tmp_path_factory):
    return write_un(tmp_path_factory.mktemp("lists") / "un.xml")


@pytest.fixture(scope="module")
def first(un):
    return sameas.screen(OURS, [THEIRS, un])


@pytest.mark.parametrize(
    ("customers", "lists", "cause", "why"),
    [
        (OURS, "T", "un.xml of the earlier run is missing", "the list was not given"),
        (OURS, "sU", "has 40 parties, and had 56", "the party is no longer listed"),
        (OURS.clear(), "TU", "0 rows with a name, and had 56", "the customer is no longer in the file"),
        (OURS[20:], "TU", "36 rows with a name", "the customer is no longer in the file"),
        (OURS.with_columns(name=pl.lit("N/A")), "TU", "0 rows with a name", "the customer's details changed"),
    ],
)
def test_a_missing_or_shrunken_input_is_refused_unless_it_is_meant(first, un, customers, lists, cause, why):
    lists = [{"T": THEIRS, "s": THEIRS[16:], "U": un}[letter] for letter in lists]
    with pytest.raises(sameas.InputError, match=f"{cause}.*--allow-shrinkage"):
        sameas.screen(customers, lists, since=first)
    meant = sameas.screen(customers, lists, since=first, allow_shrinkage=True)
    assert set(meant.changes["change", "why"].rows()) == {("gone", why)}
    assert cause in meant.report()


def test_lists_may_be_renamed_or_reordered_but_not_swapped_for_others(tmp_path, un):
    paths = [tmp_path / name for name in ("own_0101.csv", "own_0102.csv")]
    for path in paths:
        THEIRS.write_csv(path)
    before = sameas.screen(OURS, [paths[0], un])
    assert sameas.screen(OURS, [write_un(tmp_path / "new.xml"), paths[1]], since=before).changes.is_empty()
    with pytest.raises(sameas.InputError, match=r"un\.xml of the earlier run is missing"):
        sameas.screen(OURS, [paths[1], write_ofac(tmp_path / "ofac")], since=before)


def test_each_alert_that_went_says_why(tmp_path):
    before = sameas.screen(OURS, THEIRS)
    ours = OURS[1:].with_columns(pl.col("name").replace(LISTED[1], "Bo Tran"))
    theirs = THEIRS.filter(pl.col("id") != "L2").with_columns(
        pl.col("name").replace(LISTED[3], "Zed Orlik"), pl.col("id").replace("L4", "M4")
    )
    sameas.screen(ours, theirs, since=before).save(tmp_path)
    assert pl.read_csv(tmp_path / "changes.csv")["list_id", "why"].rows() == [
        ("L0", "the customer is no longer in the file"),
        ("L1", "the customer's details changed"),
        ("L2", "the party is no longer listed"),
        ("L3", "the party's details changed"),
        ("L4", "the party has a new id"),
        ("M4", None),
    ]


def test_a_clearance_follows_an_unchanged_party_to_a_new_id(tmp_path):
    before = sameas.screen(OURS, THEIRS, decisions=tmp_path / "store")
    for n in range(3):
        before.decide(f"c{n}", f"L{n}", "non-match", reason="seen", reviewer="ann")
    moved = THEIRS.with_columns(
        pl.col("id").replace({"L0": "M0", "L1": "M1"}), pl.col("name").replace(LISTED[1], "Marthe A. Okondja")
    )
    after = sameas.screen(OURS, pl.concat([moved, table("twin", [LISTED[2]])]), since=before)
    assert sorted(after.cleared["list_id", "reviewer"].rows()) == [("L2", "ann"), ("M0", "ann")]
    assert {"M1", "twin0"} <= set(after.alerts["list_id"])
    after.decide("c0", "M0", "undone", reason="a mistake")
    assert (
        "N0" in sameas.screen(OURS, moved.with_columns(pl.col("id").replace("M0", "N0")), since=after).alerts["list_id"]
    )


def test_under_four_eyes_a_clearance_waits_for_a_second_reviewer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OURS[:1].write_csv("ours.csv")
    THEIRS[:1].write_csv("list.csv")

    def run(command, *arguments):
        done = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    def night(out, *options):
        run(screen, "ours.csv", "--list", "list.csv", "--out", out, *options)
        return pl.read_csv(f"{out}/alerts.csv")["status"].to_list()

    def cleared_by(reviewer, *options):
        return run(clear, "a", "c0", "L0", "--reason", f"seen by {reviewer}", "--reviewer", reviewer, *options)

    assert night("a", "--four-eyes") == ["open"]
    assert "Proposed" in cleared_by("ann") and "Proposed" in cleared_by("ANN")
    assert night("a") == night("b", "--since", "a") == ["clearance proposed"]
    assert night("c", "--since", "a", "--no-four-eyes") == []
    assert "Cleared" in cleared_by("bob")
    assert night("b", "--since", "b") == []
    assert pl.read_csv("b/cleared.csv")["reviewer", "reason"].rows() == [("ANN; bob", "seen by ANN; seen by bob")]
    cleared_by("cy", "--undo")
    assert "Proposed" in cleared_by("bob")


def test_an_earlier_nights_folder_knows_that_four_eyes_have_begun(tmp_path):
    sameas.screen(OURS[:1], THEIRS).save(first := tmp_path / "first")
    sameas.screen(OURS[:1], THEIRS, since=first, four_eyes=True).save(tmp_path / "second")
    assert "Proposed" in CliRunner().invoke(clear, [str(first), "c0", "L0", "--reason", "seen"]).output
    result = sameas.load_result(first)
    assert result.every_alert["status"].to_list() == ["clearance proposed"]
    assert AlertCases(first, result.run).four_eyes


@pytest.mark.parametrize("store", ["first/decisions.sqlite", "elsewhere.sqlite"])
def test_four_eyes_go_with_the_decision_store(tmp_path, store):
    named = {} if store.startswith("first") else {"decisions": tmp_path / store}
    sameas.screen(OURS[:1], THEIRS, four_eyes=True, **named).save(tmp_path / "first")
    sameas.load_result(tmp_path / "first").decide("c0", "L0", "non-match", reason="seen", reviewer="ann")

    def statuses(**options):
        return sameas.screen(OURS[:1], THEIRS, decisions=tmp_path / store, **options).every_alert["status"].to_list()

    assert statuses() == ["clearance proposed"]
    assert statuses(four_eyes=False) == statuses() == ["cleared"]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("non-match", "match", "confirmed"),
        ("non-match", "undone", "open"),
        ("non-match", None, "cleared"),
        ("unsure", "non-match", "cleared"),
        ("match", "non-match", "confirmed"),
    ],
)
def test_a_party_whose_id_comes_back_keeps_its_later_decision(tmp_path, first, second, status):
    def night(id):
        return sameas.screen(OURS[:1], THEIRS.with_columns(pl.col("id").replace("L0", id)), decisions=store)

    store = tmp_path / "store"
    night("L0").decide("c0", "L0", first, reason="first", reviewer="ann")
    renamed = night("X0")
    if second:
        renamed.decide("c0", "X0", second, reason="second", reviewer="bob")
    assert night("L0").every_alert["status"].to_list() == [status]
    size = read_history(store).height
    assert night("L0").every_alert["status"].to_list() == [status] and read_history(store).height == size


def test_under_four_eyes_a_second_reviewer_may_disagree(tmp_path):
    before = sameas.screen(OURS[:1], THEIRS, decisions=tmp_path / "store", four_eyes=True)
    mark = seen(before.every_alert["identity"])[0]
    for reviewer, verdict in (("ann", "non-match"), ("bob", "match"), ("cy", "non-match")):
        record_decisions(
            tmp_path / "store", [Decision("screen", "c0", "L0", verdict, "x", mark, "workbook", False)], reviewer
        )
    assert sameas.screen(OURS[:1], THEIRS, since=before).alerts["status"].to_list() == ["unsure"]


def test_a_run_records_its_time_model_earlier_run_and_decisions(tmp_path):
    start, folder = datetime.now(UTC).replace(microsecond=0), tmp_path / "first"
    before = sameas.screen(OURS, THEIRS)
    before.save(folder)
    assert before.run["used"] == dict.fromkeys(("model", "earlier_run", "decisions"))
    assert start <= datetime.fromisoformat(before.run["time"]) <= datetime.now(UTC)
    sameas.load_result(folder).decide("c0", "L0", "non-match", reason="seen")
    used = sameas.screen(OURS, THEIRS, since=folder).run["used"]
    assert (used["earlier_run"]["path"], used["earlier_run"]["time"]) == (str(folder), before.run["time"])
    assert (used["decisions"]["path"], used["decisions"]["decisions"]) == (str(folder / "decisions.sqlite"), 1)
    assert used["model"] == {
        "path": str(folder),
        "sha256": sameas.screen(OURS, THEIRS, model=before.model).run["used"]["model"]["sha256"],
    }


def test_so_does_a_deduplication(tmp_path, deduplicated):
    assert deduplicated.run["time"] and deduplicated.run["used"]["model"] is None
    deduplicated.save(tmp_path / "model")
    records = pl.DataFrame(people(20, seed=1)).with_row_index("id")
    (labels := tmp_path / "labels.csv").write_text("left_id,right_id,label\n1,2,0\n")
    used = sameas.dedupe(records, model=tmp_path / "model", labels=labels).run["used"]
    assert used["model"]["path"] == str(tmp_path / "model")
    assert used["decisions"] == {"path": str(labels), "sha256": hashlib.sha256(labels.read_bytes()).hexdigest()}


def test_the_report_has_each_lists_edition_age_and_hash_and_fits_a4(tmp_path, un, visit):  # noqa: F811
    ofac, ofsi = write_ofac(tmp_path / "ofac").parent, write_uk(tmp_path / f"{'ConList_' * 12}.csv", PARTIES, ofsi=True)
    (ofac / "add.csv").unlink()
    os.utime(ofac / "alt.csv", (0, datetime(2021, 3, 4, 12, tzinfo=UTC).timestamp()))
    result = sameas.screen(OURS, [un, ofac, ofsi])
    age = (datetime.now(UTC).date() - date(2026, 2, 27)).days
    assert (result.run["inputs"][1]["edition"], result.run["inputs"][1]["age_in_days"]) == ("2026-02-27", age)
    result.save(tmp_path / "out")
    assert "was retired" in sameas.screen(OURS, [un, ofac, ofsi], since=result).summary()

    page = visit((tmp_path / "out" / "report.html").as_uri()).page
    page.set_viewport_size({"width": 680, "height": 1000})  # A4 less its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    text = page.inner_text("body")
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (un, ofsi, *ofac.iterdir())]
    for fact in (
        f"edition of 2026-02-27, {age:,} days old",
        "file of 2021-03-04",
        "may be out of date",
        "was retired",
        result.run["time"],
        *hashes,
    ):
        assert fact in text
    assert "has no add.csv" in text and tmp_path.name not in text
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('td, .main-svg')].map(x => x.getBoundingClientRect().right))"
        )
        <= 681
    )
    assert page.evaluate("[...document.querySelectorAll('td')].every(cell => cell.checkVisibility())")


def test_a_column_that_has_gone_blank_closes_no_alerts_unseen():
    def table(name, numbered):
        passports = [f"XK{at:03}7194" if numbered else None for at in range(20)]
        rows = {"id": [f"{name[0]}{at}" for at in range(20)], "name": [name] * 20, "passport": passports}
        return pl.DataFrame(rows, schema_overrides={"passport": pl.String})

    listed = table("Orlan Vetrovic", True)
    before = sameas.screen(table("Tamsin Quill", True), listed)
    assert before.alerts.height == 20
    with pytest.raises(sameas.InputError, match="20 have none now"):
        sameas.screen(table("Tamsin Quill", False), listed, since=before)


def test_one_listed_holder_of_an_account_does_not_hide_the_other():
    listed = pl.DataFrame({"id": ["a", "b"], "name": ["Orlan Dragomir Vetrovic", "Tamsin Quillfeather"]})
    account = pl.DataFrame({"id": ["c"], "name": ["Orlan Dragomir Vetrovic; Tamsin Quilfeathor"]})
    assert sorted(sameas.screen(account, listed).alerts["list_id"]) == ["a", "b"]
