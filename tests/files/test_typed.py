"""Tables with types: in memory, Parquet, JSON lines and workbooks."""

import json
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from sameas.errors import InputError
from sameas.files import jsonlines, limits
from sameas.files.tables import read_table

TYPED = pl.DataFrame(
    {
        " id ": ["007", "NA"],
        "number": [2**60 + 1, 2],
        "year": [1980.0, float("nan")],
        "large": [1e17, 1.5],
        "sum": [Decimal("12.00"), Decimal("1.25")],
        "born": [date(1980, 1, 2), None],
        "seen": [datetime(1980, 1, 2, 0, 30, tzinfo=ZoneInfo("UTC")), None],
        "sex": pl.Series(["f", ""], dtype=pl.Categorical),
        "aliases": [["Bo", "", None], []],
        "home": [{"city": "Åbo"}, None],
    }
).with_columns(pl.col("seen").dt.replace_time_zone("Europe/Helsinki"))
TEXT = {
    "id": ["007", "NA"],
    "number": ["1152921504606846977", "2"],
    "year": ["1980", None],
    "large": ["100000000000000000", "1.5"],
    "sum": ["12", "1.25"],
    "born": ["1980-01-02", None],
    "seen": ["1980-01-02", None],
    "sex": ["f", None],
    "aliases": [["Bo"], None],
    "home.city": ["Åbo", None],
}


def columns(source):
    return read_table(source, label="left").frame.to_dict(as_series=False)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.clone,
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    ],
)
def test_tables_in_memory(convert):
    table = read_table(convert(TYPED), label="left")
    assert (table.name, table.sha256, table.frame.to_dict(as_series=False)) == ("left", None, TEXT)


def test_pandas_mixed_objects_and_named_index():
    frame = pd.DataFrame({"id": [1, 2, 3], 0: ["007", 8.0, pd.Timestamp("1980-01-02")], "aka": [["a", 1], "b", None]})
    assert columns(frame.set_index("id")) == {
        "id": ["1", "2", "3"],
        "0": ["007", "8", "1980-01-02"],
        "aka": [["a", "1"], ["b"], None],
    }
    assert columns(frame.head(0)) == {"id": [], "0": [], "aka": []}


def test_imports_are_lazy_and_pandas_needs_no_pyarrow():
    script = """
import sys
from sameas.files.tables import read_table
assert not {"pandas", "pyarrow", "fastexcel", "numba"} & set(sys.modules)
sys.modules["pyarrow"] = None
import pandas as pd
frame = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None]), "c": pd.to_datetime(["1980-01-02"] * 2)})
print(read_table(frame, label="left").frame.rows())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[('x', '1', '1980-01-02'), (None, None, '1980-01-02')]\n", done.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([1, 2], "is a list"),
        (pl.DataFrame(), "no columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns named 'a'"),
        (pl.DataFrame({"photo": [b"\xff"]}), "'photo' holds Binary"),
        (pl.DataFrame({"aka": [["x"] * (limits.MAX_VALUES_IN_CELL + 1)]}), "10,001 values"),
        (pl.DataFrame({"aka": [["x" * (limits.MAX_VALUE_LENGTH + 1)]]}), "100,001 characters"),
    ],
)
def test_bad_tables_in_memory(table, message):
    with pytest.raises(InputError, match=f"left.*{message}"):
        columns(table)


def test_parquet(tmp_path):
    path = tmp_path / "a.parquet"
    TYPED.write_parquet(path)
    assert columns(path) == TEXT
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        columns(path)


def test_parquet_folder(tmp_path):
    with pytest.raises(InputError, match=r"no \.parquet files"):
        columns(tmp_path)
    for number, place in enumerate(["zip=00100", "zip=__HIVE_DEFAULT_PARTITION__", "_temporary"]):
        (tmp_path / place).mkdir()
        pl.DataFrame({"id": [number]}).write_parquet(tmp_path / place / "part.parquet")
    assert columns(tmp_path) == {"id": ["0", "1"], "zip": ["00100", None]}
    pl.DataFrame({"name": ["Bo"]}).write_parquet(tmp_path / "zz.parquet")
    with pytest.raises(InputError, match=r"zz\.parquet has other columns"):
        columns(tmp_path)


@pytest.mark.parametrize("second", ['["b"]', '"b"'])
@pytest.mark.parametrize("piece", [60, 1000])
def test_json_lines(tmp_path, monkeypatch, second, piece):
    monkeypatch.setattr(jsonlines, "_PIECE", piece)
    (path := tmp_path / "a.txt").write_text(
        '{"id": 12345678901234567890123, "aka": ["a", 1], "year": 1980.0, "home": null}\n\n'
        f'{{"id": "007", "aka": {second}, "year": "", "home": {{"city": "Oslo"}}, "pep": true}}\n'
    )
    assert columns(path) == {
        "id": ["12345678901234567890123", "007"],
        "aka": [["a", "1"], ["b"]],
        "year": ["1980", None],
        "home.city": [None, "Oslo"],
        "pep": [None, "true"],
    }


BROKEN_JSON = {
    "line 2: not valid JSON": '{"a": 1}\n{"a": \n',
    "line 2: not a JSON object": '{"a": 1}\n3\n',
    "a JSON array": '[{"a": 1}]',
    "nested more than": '{"a":' + "[" * 900 + "]" * 900 + "}",
    "columns, and the limit": "".join(f'{{"k{number}": "{"x" * 50}"}}\n' for number in range(5000)),
}


@pytest.mark.parametrize(("last", "added"), [('{"id": 9}', []), ('{"b": null}', ["b"]), ('{"a": {"c": 1}}', ["a.c"])])
def test_the_last_of_many_plain_json_lines_may_bring_a_key(tmp_path, monkeypatch, last, added):
    monkeypatch.setattr(jsonlines, "_PIECE", 60)
    (path := tmp_path / "a.jsonl").write_text('{"id": 1, "a": "\\"b\\": x"}\n' * 20 + last)
    assert list(columns(path)) == ["id", "a", *added]


@pytest.mark.parametrize("outer", ["", "data."])
def test_many_json_keys_keep_their_order(tmp_path, outer):
    record = {f"ä{number * 7 % 50}": "x" for number in range(50)}
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"data": record} if outer else record))
    assert list(columns(path)) == [outer + key for key in record]


@pytest.mark.parametrize("message", BROKEN_JSON)
def test_broken_json_lines(tmp_path, message):
    (path := tmp_path / "a.jsonl").write_text(BROKEN_JSON[message])
    with pytest.raises(InputError, match=message):
        columns(path)


def workbook(path, *sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yyyy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in rows.items():
                sheet.write_row(number, 1, row)
    return path


def test_workbook(tmp_path):
    rows = {
        0: ["Customers"],
        2: [" id ", "born", None, "name"],
        3: ["007", datetime(1980, 1, 2, 3, 4), None, "NULL"],
        5: [8.0, "1980-01-02 03:04:05", None, " Bo "],
        6: [123456789012345, time(3, 4)],
    }
    table = read_table(workbook(tmp_path / "a.xlsx", {0: ["Read me"]}, rows, {}), label="left")
    assert table.blank_rows == 1
    assert table.frame.to_dict(as_series=False) == {
        "id": ["007", "8", "123456789012345"],
        "born": ["1980-01-02", "1980-01-02 03:04:05", "03:04:00"],
        "name": ["NULL", " Bo ", None],
    }


def test_a_workbook_whose_only_timestamps_are_dates(tmp_path):
    rows = {0: ["id", "born"], 1: ["a", datetime(1980, 1, 2, 3, 4)], 2: ["b", "unknown"]}
    assert columns(workbook(tmp_path / "a.xlsx", rows))["born"] == ["1980-01-02", "unknown"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([{}], "is empty"),
        ([{0: ["id", "name"]}] * 2, "2 sheets in use"),
        ([{0: ["id", "id"]}], "2 columns named"),
        ([{0: ["id"], 1_000_000: [None] * 16_000 + ["stray"]}], "row 1,000,001, and the limit"),
    ],
)
def test_bad_workbooks(tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        columns(workbook(tmp_path / "a.xlsx", *sheets))


def test_a_damaged_workbook(tmp_path):
    data = bytearray((path := workbook(tmp_path / "a.xlsx", {0: ["id"]})).read_bytes())
    data[data.index(b"xl/styles.xml") + 60] ^= 0xFF
    path.write_bytes(data)
    with pytest.raises(InputError, match="cannot be unpacked"):
        columns(path)
