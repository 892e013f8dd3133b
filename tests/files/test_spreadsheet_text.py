"""In a CSV file, what could run as a formula is guarded and nothing else is changed."""

import polars as pl
import pytest
from outcomes import ODILE
from population import table

import sameas
from sameas.files.spreadsheet_text import inert_table, original_ids

HARMLESS = [
    *("+44 7526 474510", "+1 (555) 123-4567", "+358-40-1234567", "+44 20 7946 0958 ext. 12", "+1 555 0100 x12"),
    *("+44 7526 474510 (mobile)", "+44 7526 474510 | +44 20 7946 0958", "+33 1.23.45.67.89; +49 30/1234"),
    *("-12.50", " -1 234,50", "-1.5e-7", "-5%", "-€12.50", "-12.50 EUR", "-", "--", "a=b", "'t Hooft", "\tAda"),
]
FORMULAS = [
    *("=1+1", "@x", "+SUM(A1)", "-2+3", "-2+3+cmd|' /C calc'!A0", "\t=1+1", "\r\n @SUM(1)", "+1 cmd|'/C calc'!A0"),
    *("-1-SUM(1)", "+44 7526\n=1+1", "-1;=1+1", "-1 SUM(1)", '=HYPERLINK("x")', "-1,cmd|'/c'!A0", "-1e1(2)"),
]


def test_only_formulas_are_guarded():
    written = inert_table(pl.DataFrame({"note": [*HARMLESS, None, "+A1", *FORMULAS]}))["note"].to_list()
    assert written == [*HARMLESS, None, "'+A1", *(f"'{text}" for text in FORMULAS)]


def test_guarded_ids_come_back_as_they_were():
    plain = [*HARMLESS, "-Nx3_f-9", "+k/3Q=", "'-5", "'a"]
    ids = pl.DataFrame({"id": [*plain, *FORMULAS, "'=1", "''=1"]})
    assert inert_table(ids)["id"].to_list() == [*plain, *(f"'{text}" for text in ids["id"][len(plain) :])]
    assert original_ids(inert_table(ids)).equals(ids)


@pytest.mark.parametrize("job", ["dedupe", "screen"])
def test_every_csv_file_is_safe_and_reads_back(tmp_path, job):
    rows = table([ODILE | {"id": id_, "phone": "+44 7526 474510"} for id_ in ("=1+1", "@x")])
    if job == "screen":
        sameas.screen(rows, rows).save(tmp_path)
    else:
        (result := sameas.dedupe(rows)).save(tmp_path)
        assert sameas.finalise(tmp_path).links.row(0)[:2] == ("@x", "=1+1")
        sameas.merge(tmp_path, tmp_path / "merged.csv")
        assert pl.read_csv(tmp_path / "merged.csv")["phone"].item() == "+44 7526 474510"
        assert sameas.dedupe(rows, labels=tmp_path / "links.csv").run["outcome"]["labelled_pairs"] == 1
        assert sameas.evaluate_result(result, tmp_path / "clusters.csv").matches.correct == 1
    tables = [pl.read_csv(path, infer_schema=False) for path in tmp_path.glob("*.csv")]
    cells = {cell for own in tables for row in own.rows() for cell in row}
    assert cells & {"=1+1", "@x", "'=1+1", "'@x"} == {"'=1+1", "'@x"}
