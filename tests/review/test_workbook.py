"""The round trip through a workbook."""

# ruff: noqa: F811
import shutil
import zipfile
from pathlib import Path

import polars as pl
import pytest
from reviewing import ODD, originals, saved  # noqa: F401

import sameas
from sameas import InputError
from sameas.files.tables import read_table
from sameas.labels.store import read_history
from sameas.review import workbook
from sameas.review.desk import Desk
from sameas.review.opening import open_cases


def exported(folder, **options):
    path = folder.parent / f"{folder.name}.xlsx"
    sameas.export_review(folder, path, **options)
    return path, read_table(path, label="").frame


def filled(sheet, decision="match"):
    return sheet.with_columns(decision=pl.lit(decision))


def test_all_that_comes_from_a_record_is_text(saved):
    folder = saved("odd")
    path, sheet = exported(folder)
    with zipfile.ZipFile(path) as archive:
        cells, strings = (archive.read(f"xl/{name}.xml").decode() for name in ("worksheets/sheet1", "sharedStrings"))
    assert "<f>" not in cells and "hyperlink" not in cells and "match,non-match,unsure" in cells and "<u/>" in strings
    notes = dict(sheet["left_id", "note (left)"].rows())
    assert [notes[id] for id in list(ODD)[:3]] == list(ODD.values())[:3]
    assert path.stat().st_mode & 0o077 == 0
    assert sameas.import_review(folder, filled(sheet)).added == len(ODD)
    assert sorted(sameas.finalise(folder).links.filter(decided_by="reviewer")["left_id"]) == sorted(ODD)


def test_ids_that_a_spreadsheet_took_for_numbers_still_find_their_pairs(saved):
    folder = saved("odd")
    numbers = pl.col("left_id", "right_id").replace({"007": "7", "12345678901234567890123": "1,23457E+22"})
    sameas.import_review(folder, filled(exported(folder)[1]).with_columns(numbers))
    assert sorted(sameas.review_status(folder).decisions["left_id"]) == sorted(ODD)


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_sheet_comes_back_as_people_return_it_and_counts_once(saved, tmp_path, suffix):
    folder = saved("link")
    sheet = exported(folder)[1].head(4)
    sheet = sheet.with_columns(
        decision=pl.Series([" MATCH", "Non match", None, "Unsure"]), reviewer=pl.Series(["bo", *[None] * 3])
    )
    back, path = sheet.reverse().select(reversed(sheet.columns)).rename(str.upper), tmp_path / f"back.{suffix}"
    back.write_excel(path) if suffix == "xlsx" else back.write_csv(path, separator=";")
    assert sameas.import_review(folder, path, reviewer="ann") == (3, 0, 1)
    found = sameas.review_status(folder).decisions.reverse()
    assert found["left_id", "right_id"].equals(sheet.drop_nulls("decision")["left_id", "right_id"])
    assert found["decision", "reviewer"].rows() == [("match", "bo"), ("non-match", "ann"), ("unsure", "ann")]

    Desk(open_cases(folder)).decide(1, "match", "", "ann", 3)
    assert sameas.import_review(folder, path, reviewer="ann") == (0, 3, 1)
    assert sameas.review_status(folder).decisions["decision"].to_list().count("match") == 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda row: row.with_columns(left_id=pl.lit("c999")), "'c999' and .* not the pair"),
        (lambda row: row.with_columns(key=pl.lit(None, pl.String)), "no key"),
        (lambda row: row.with_columns(pl.col("key").str.replace(r"-\d+-", "-999999-")), "not the pair"),
        (lambda row: filled(row, "perhaps"), "'perhaps' is not understood"),
        (lambda row: filled(row, "no"), "two answers"),
    ],
)
def test_one_bad_row_stops_the_whole_import(saved, spoil, message):
    folder = saved("link")
    sheet = filled(exported(folder)[1])
    with pytest.raises(InputError, match=message):
        sameas.import_review(folder, pl.concat([sheet, spoil(sheet.tail(1))]))
    assert read_history(folder / "decisions.sqlite").is_empty()


def test_another_run_an_existing_file_and_too_many_rows_are_refused(saved, monkeypatch):
    folder = saved("link")
    path, sheet = exported(folder, samples=True, limit=7)
    assert sheet.height == 7 and not {"probability", "weight", "evidence"} & set(sheet.columns)
    with pytest.raises(InputError, match="another run"):
        sameas.import_review(saved("dedupe"), filled(sheet))
    with pytest.raises(InputError, match="may hold decisions"):
        sameas.export_review(folder, path)
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    with pytest.raises(InputError, match="--limit"):
        sameas.export_review(folder, folder / "long.xlsx")


def test_alerts_are_cleared_with_a_reason(saved):
    folder = saved("screen")
    sheet = filled(exported(folder)[1], "non-match")
    with pytest.raises(InputError, match="no reason"):
        sameas.import_review(folder, sheet)
    sameas.import_review(folder, sheet.with_columns(reason=pl.lit("Passport seen")))
    assert sameas.load_result(folder).cleared["reason"].to_list() == ["Passport seen"] * sheet.height


def test_a_folder_of_the_first_release_is_reviewed_from_its_inputs(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released" / "0.1.0", tmp_path, dirs_exist_ok=True)
    folder, inputs = tmp_path / "result", tmp_path / "people.csv"
    with pytest.raises(InputError, match="--input"):
        sameas.review_status(folder)
    sheet = exported(folder, samples=True, inputs=inputs)[1]
    sameas.import_review(folder, filled(sheet.filter(left_id="p4"), "no"), inputs=inputs)
    assert sameas.finalise(folder, inputs=inputs).clusters["cluster_id"].to_list() == [
        "p1",
        "p1",
        "p3",
        "p4",
        "p5",
        "p6",
    ]
    assert sameas.merge(folder, inputs=inputs).height == 5
