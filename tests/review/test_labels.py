"""Decisions as the labels of the next run."""

# ruff: noqa: F811
import polars as pl
import pytest
from reviewing import EXAMPLES, originals, saved  # noqa: F401

import sameas
from sameas.files.tables import read_table


@pytest.mark.parametrize("source", ["link/decisions.sqlite", "back.xlsx"])
def test_the_store_and_the_workbook_are_labels_while_the_records_are_the_same(saved, tmp_path, source):
    folder = saved("link")
    sameas.export_review(folder, tmp_path / "out.xlsx", limit=3)
    sheet = read_table(tmp_path / "out.xlsx", label="").frame.with_columns(decision=pl.Series(["match", "no", "match"]))
    sheet.write_excel(tmp_path / "back.xlsx")
    sameas.import_review(folder, tmp_path / "back.xlsx")
    yes, no, changed = sheet["left_id", "right_id"].rows()
    ours = pl.read_csv(EXAMPLES / "customers.csv", infer_schema=False)
    ours = ours.with_columns(phone=pl.when(id=changed[0]).then(pl.lit("07000 123456")).otherwise("phone"))

    result = sameas.link(ours, EXAMPLES / "register.csv", labels=tmp_path / source)
    result.save(folder)
    chances = {(a, b): chance for a, b, chance in result.links[:, :3].rows()}
    assert chances[yes] == 1 and no not in chances and chances.get(changed) != 1
    assert any("Labels left out: 1" in warning for warning in result.run["warnings"])
    assert "have since changed or gone.</li>" in result.report()
    assert sameas.finalise(folder).lapsed == 1
