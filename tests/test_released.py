"""What version 0.3.0 stored opens whole, scores with its model and serves as the earlier run."""

import hashlib
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from files.test_unread import workbook
from outcomes import command

import sameas

RELEASED = Path(__file__).parent / "released" / "0.3.0"
PEOPLE = ["customers.csv", "register.csv"]
INPUTS = {
    "link": PEOPLE,
    "dedupe": PEOPLE[:1],
    "names": ["customer_names.csv", "register_names.csv"],
    "explicit": PEOPLE[:1],
    "reviewed": PEOPLE,
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


def rows_of(path, *columns):
    return pl.read_csv(RELEASED / path, infer_schema=False).select(columns or pl.all()).rows()


@pytest.mark.parametrize("name", INPUTS)
def test_a_result_opens_whole(name):
    result = sameas.load_result(name, inputs=INPUTS[name])
    result.save("again")
    for file in ("links.csv", "clusters.csv", "model.json", "report.json", "review_set.json"):
        if (stored := RELEASED / name / file).exists():
            assert Path("again", file).read_bytes() == stored.read_bytes()
    for stored in (RELEASED / name).glob("*.parquet"):
        assert pl.read_parquet(Path("again", stored.name)).equals(pl.read_parquet(stored))
    assert f"{result.run['outcome']['matches']} pairs" in result.summary(full=True)
    for left, right, probability, weight, decision in result.links.gather_every(9).rows():
        pair = result.explain(left, right)
        assert (round(pair.weight, 2), pair.probability, pair.decision) == (weight, probability, decision)
    for left, right, weight in result.review_set.pairs.drop_nulls("weight")["left_id", "right_id", "weight"].rows():
        assert result.review_set.explain(left, right).weight == pytest.approx(weight, abs=0.01)


@pytest.mark.parametrize("name", INPUTS)
def test_a_model_gives_the_scores_that_it_gave(name):
    job = sameas.link if len(INPUTS[name]) == 2 else sameas.dedupe
    job(*INPUTS[name], model=name).save("again")
    now, then = (pl.read_csv(folder / "links.csv") for folder in (Path("again"), RELEASED / name))
    assert now.drop("probability").equals(then.drop("probability"))
    # A probability also rests on unlisted rivals, whose faintly like words 0.3.0 graded a little otherwise.
    assert (now["probability"] - then["probability"]).abs().max() < (0 if name == "explicit" else 0.001) + 1e-9


def test_decisions_stand_and_serve_as_labels():
    decided = {("c203", "r250", "non-match"), ("c227", "r337", "match"), ("c373", "r331", "match")}
    assert set(sameas.review_status("reviewed").decisions[:, :3].rows()) == {*decided, ("c358", "r140", "unsure")}
    sameas.finalise("reviewed", inputs=PEOPLE)
    sameas.merge("reviewed", "reviewed/merged.csv", inputs=PEOPLE)
    for file in ("final_links.csv", "final_labels.csv", "final_conflicts.csv"):
        assert Path("reviewed", file).read_bytes() == (RELEASED / "reviewed" / file).read_bytes()
    assert pl.read_csv("reviewed/merged.csv", columns=[0, 1]).equals(
        pl.read_csv(RELEASED / "reviewed/merged.csv", columns=[0, 1])
    )
    links = sameas.link(*PEOPLE, labels="reviewed/decisions.sqlite").links["left_id", "right_id", "decision"].rows()
    assert decided & set(links) == {pair for pair in decided if pair[2] == "match"}


def test_a_screening_opens_with_its_clearance_and_serves_the_next_night():
    earlier, columns = sameas.load_result("screening"), ("customer_id", "list_id", "weight", "reasons")
    assert earlier.cleared["customer_id", "list_id", "reason"].rows() == [("c7", "W2", "Born in another year")]
    assert earlier.explain("c3", "W3").weight == pytest.approx(46.4, abs=0.05)
    stored = rows_of("screening/alerts.csv", *columns)
    scored = sameas.screen("customers.csv", "watchlist.csv", model="screening")
    assert scored.alerts.select(columns).cast(pl.String).rows() == stored
    night = sameas.screen("customers.csv", "watchlist.csv", since="screening")
    assert night.alerts.select(columns).cast(pl.String).rows() == [row for row in stored if row[0] != "c7"]
    assert night.changes.is_empty() and night.cleared.equals(earlier.cleared)


@pytest.mark.parametrize("name", [*INPUTS, "screening"])
def test_a_folder_is_replaced_by_a_new_run(name):
    sameas.dedupe("register.csv").save(name)
    assert sameas.load_result(name).clusters.height == len(rows_of("register.csv"))


def as_run_by_0_3_0(records, file):
    """A folder as 0.3.0 wrote it for a file in which it found these records. Only the version and input differ."""
    sameas.dedupe(records).save("old")
    run = json.loads(Path("old/run.json").read_bytes())
    run["versions"]["sameas"] = "0.3.0"
    run["inputs"][0] |= {"name": file, "path": file, "sha256": hashlib.sha256(Path(file).read_bytes()).hexdigest()}
    run["files"].remove("input_1.parquet")
    del run["checksums"]
    Path("old/run.json").write_text(json.dumps(run))
    return "old"


@pytest.mark.parametrize("flaw", ["Total", "Exported by Ann", "quotes", "sheets"])
def test_an_input_is_read_again_as_its_run_read_it(flaw):
    lines, file = Path("customers.csv").read_text(encoding="utf-8").splitlines(), "flawed"
    if flaw == "quotes":
        lines[20], lines[30] = lines[20].replace(",", ',"', 1), '{},{}",{}'.format(*lines[30].split(",", 2))
    else:
        lines.append(("Total" if flaw == "sheets" else flaw) + "," * lines[0].count(","))
    Path(file).write_text("\n".join(lines) + "\n", encoding="utf-8")
    records = pl.read_csv(file, infer_schema=False)
    if flaw == "sheets":
        rows = [records.columns, *records.rows()]
        workbook(file, {"More": [["Ada Quill"], ["Bo Tran"]], "Main": rows, "Old": rows[:9]}, hidden=["Old"])
    folder = as_run_by_0_3_0(records, file)

    result = sameas.load_result(folder)
    assert result.explain(*result.links.row(0)[:2]).decision == result.links["decision"][0]
    assert sameas.finalise(folder).clusters.height == sameas.merge(folder)["records"].sum() == records.height
    assert sameas.join(folder).select(records.columns).sort("id").equals(records.sort("id"))

    Path(file).write_bytes(Path("customers.csv").read_bytes())
    with pytest.raises(sameas.InputError, match="differs from flawed"):
        sameas.join(folder)


def test_folders_in_which_a_crash_left_an_empty_store_work():
    for name in ("link", "screening"):
        Path(name, "decisions.sqlite").write_bytes(b"")
    inputs = ["--input", PEOPLE[0], "--input", PEOPLE[1]]
    screen = ["screen", "customers.csv", "--list", "watchlist.csv", "--since", "screening", "--out", "night"]
    for arguments in (
        ["explain", "link", "c203", "r250", *inputs],
        ["join", "link", "--out", "joined.csv", *inputs],
        ["link", *PEOPLE, "--labels", "link/decisions.sqlite", "--out", "labelled"],
        screen,
        ["clear", "night", "c3", "W3", "--reason", "Passport seen", "--reviewer", "ann"],
        screen,
    ):
        assert (done := command(*arguments)).returncode == 0, done.stderr
    assert pl.read_csv("night/cleared.csv")["customer_id"].to_list() == ["c3"]
