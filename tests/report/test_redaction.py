"""Warnings quote values, ids and folders to help their reader. A page that is passed on does not."""

import re
from pathlib import Path

import polars as pl
import pytest

import sameas
from sameas.report.redaction import redacted_warnings


def text_of(page):
    return re.sub(r"<script>.*?</script>", "", page, flags=re.S)


def test_a_date_of_doubtful_order_reaches_neither_page(tmp_path):
    path = tmp_path / "client-zennor" / "in.csv"
    path.parent.mkdir()
    path.write_text("name,dob\nAda Quill,03/04/1975\nBo Tran,07/01/1990\nAda Quill,03/04/1975\n")
    result = sameas.dedupe(path)
    study = sameas.sweep(path, truth=pl.DataFrame({"left_id": [1], "right_id": [3]}), trials=2)
    for run, page in ((result.run, text_of(result.report())), (study.run, text_of(study.page()))):
        assert "03/04/1975" in " ".join(run["warnings"])
        assert "could be day first" in page
        assert "03/04/1975" not in page
        assert "client-zennor" not in page


def test_a_first_row_that_may_be_a_record_is_not_shown(tmp_path):
    names, towns = ["Ada Quill", "Bo Tran", "Ada Quill", "Cy Okafor"], ["Leeds", "York", "Leeds", "Bath"]
    result = sameas.dedupe(pl.DataFrame({"Odile Vasquenne": names, "Zennor": towns}))
    assert "was taken for its header" in " ".join(result.run["warnings"])
    result.save(tmp_path)
    shared = text_of((tmp_path / "report.html").read_text("utf-8")) + (tmp_path / "report.json").read_text()
    assert re.findall("odile|vasquenne|zennor", shared.lower()) == []
    assert sorted(result.tables["columns"]["column"]) == ["#1", "#2"]


def test_nor_is_that_of_a_screened_file_or_of_a_list(tmp_path):
    doubtful = pl.DataFrame({"Vasquenne": ["Ada Quill", "John Smith", "Mary Jones"]})
    plain = pl.DataFrame({"name": ["Ada Quill"]})
    for inputs in ((doubtful, plain), (plain, doubtful)):
        result = sameas.screen(*inputs)
        assert "was taken for its header" in " ".join(result.run["warnings"])
        result.save(tmp_path)
        assert not any("vasquenne" in path.read_text("utf-8").lower() for path in tmp_path.glob("report.*"))


@pytest.mark.parametrize(
    ("warning", "shown"),
    [
        (
            "Labels left out: 1. They are about records that have since changed or gone, such as 'c1' and \"o'2\".",
            "Labels left out: 1. They are about records that have since changed or gone.",
        ),
        (
            f"{Path('zennor/sdn.csv')}: entries with no name cannot be screened: 1,200, such as 9411.",
            "sdn.csv: entries with no name cannot be screened: 1,200.",
        ),
        (f"{Path('zennor/alt.csv')} has nothing on the last 9", "alt.csv has nothing on the last 9"),
        (
            "/quoyle/kept.sqlite does not exist, so the alerts that were cleared are open again.",
            "The decision store does not exist, so the alerts that were cleared are open again.",
        ),
        (
            "The folder of /quoyle/kept.sqlite is gone, so any alerts that were cleared there are open again.",
            "The folder of the decision store is gone, so any alerts that were cleared there are open again.",
        ),
    ],
)
def test_ids_and_folders_are_left_out_of_warnings(warning, shown):
    run = {"inputs": [{"name": str(Path("zennor/sdn.csv"))}], "warnings": [warning]}
    assert redacted_warnings(run) == [shown]


def test_an_early_placeholder_date_is_printed_whole_and_stays_off_the_page(one):
    result = sameas.dedupe(one.tables[0].with_columns(one.tables[0]["dob"].clone().scatter(range(40), "0500-01-01")))
    assert "0500-01-01 (" in " ".join(result.run["warnings"])
    page = text_of(result.report())
    assert "one date (" in page
    assert re.findall(r"500-?0?1|5000-", page) == []


@pytest.mark.parametrize(
    "warning",
    [
        """In column 'dob' of in.csv, 5000-10-1 (40 rows) is taken for "not known". If it is a placeholder.""",
        "in.csv: the row of Ada Quill, born 5000, was set aside.",
        "Dates like 5000 in column 'dob' of in.csv could be day first.",
        "/5000/elsewhere/alt.csv has nothing on the last 9",
    ],
)
def test_no_value_is_shown_because_its_warning_has_an_unforeseen_form(warning):
    (shown,) = redacted_warnings({"inputs": [{"name": "in.csv"}], "warnings": [warning]})
    assert "5000" not in shown
