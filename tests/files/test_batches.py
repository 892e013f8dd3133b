"""Batches hold exactly what reading the whole table gives."""

import gzip
import json
import random

import polars as pl
import pytest
from files.test_text import PACKERS, written

from sameas.errors import InputError
from sameas.files import batches, delimited, jsonlines, limits, typed
from sameas.files.batches import read_batches
from sameas.files.tables import read_table

ROWS = [(str(number), f'Åsa "{number}",\nÖst' if number % 3 else "Bo", "") for number in range(900)]
TEXT = written([("id", "name", "city"), *ROWS])
PLAIN = "id,name,city\n" + "7,Bo,Oslo\n" * 2000
LINES = '{"id": 1, "aka": "a", "home": null}\n' * 300


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(batches, "_BLOCK", 4001)
    monkeypatch.setattr(typed, "_BATCH_ROWS", 70)


def whole(source, encoding=None):
    table = read_table(source, label="left", encoding=encoding)
    return table.frame.schema, table.frame.rows(), table.name, table.sha256, table.blank_rows


def in_batches(source, encoding=None):
    table = read_batches(source, label="left", encoding=encoding, rows=250)
    next(iter(table))
    frames = [batch.frame for batch in table]
    assert all(frame.height == 250 for frame in frames[:-1])
    assert frames[-1].height in range(len(frames) > 1, 251)
    frame = pl.concat(frames)
    return frame.schema, frame.rows(), table.name, table.sha256, table.blank_rows


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except InputError as error:
        return str(error)


def saved(tmp_path, content):
    (path := tmp_path / "table.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


GOOD = {
    "quoted line ends": TEXT,
    "title and mark": "\ufeffCustomers\n\n" + TEXT,
    "no rows": "id,name\n",
    "carriage returns": PLAIN.replace("\n", "\r"),
    "a late bare quote": PLAIN + "8,5'11\",Oslo\n" + TEXT.partition("\n")[2],
    "blank rows": PLAIN + "\n,,\n" * 3000 + "8,Al,",
    "an empty column with no header": PLAIN.replace("\n", ",\n"),
    "a column with no header, filled late": PLAIN.replace("\n", ",\n") + "8,Al,Oslo,x\n",
    "JSON keys that come late": LINES + '\n{"id": 2, "aka": ["b"], "home": {"city": "Oslo"}, "pep": true}\n',
    **{kind: pack(TEXT.encode()) for kind, pack in PACKERS.items()},
}
BAD = {
    "is empty": "",
    "line 2002: expected 3": PLAIN + "8,Al\n",
    "line 4003: expected 3": PLAIN + "8,5'11\",Oslo\n" + PLAIN.partition("\n")[2] + "8,Al\n",
    "line 2002: a quote is not closed": PLAIN + '8,"Al\n' + PLAIN,
    "line 2002: the bytes are not UTF-8": PLAIN.encode() + b"8,\xc5sa,Oslo\n",
    "record 2001: the header row is repeated": PLAIN + PLAIN,
    "record 2001: column 'name' holds": PLAIN + f"8,{'x' * 100_001},Oslo\n",
    "line 301: not valid JSON": LINES + '{"id": ',
    "cannot be unpacked": gzip.compress(TEXT.encode())[:-9],
}


@pytest.mark.parametrize("form", GOOD)
def test_text(tmp_path, form):
    path = saved(tmp_path, GOOD[form])
    assert in_batches(path) == whole(path)


@pytest.mark.parametrize("message", BAD)
def test_errors_count_from_the_start(tmp_path, message):
    path = saved(tmp_path, BAD[message])
    assert message in outcome(in_batches, path) == outcome(whole, path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_encodings(tmp_path, encoding):
    assert in_batches(saved(tmp_path, TEXT.encode(encoding)), encoding)[1] == [(*row[:2], None) for row in ROWS]
    path = saved(tmp_path, PLAIN.encode(encoding) + b"\x81")
    assert "line 2002: the bytes" in outcome(in_batches, path, encoding) == outcome(whole, path, encoding)


def test_quoted_line_ends_stay_on_the_fast_path(tmp_path, monkeypatch):
    monkeypatch.delattr(delimited, "_read_by_row")
    assert len(in_batches(saved(tmp_path, TEXT))[1]) == len(ROWS)


def test_damaged_text_reads_alike(tmp_path):
    rng = random.Random(5)
    for _ in range(60):
        place = rng.randrange(5000, len(TEXT))
        path = saved(tmp_path, TEXT[:place] + rng.choice(["", *'",\n\r']) + TEXT[place + rng.randrange(2) :])
        assert outcome(in_batches, path) == outcome(whole, path)


@pytest.mark.parametrize("height", [0, 600])
def test_typed_tables(tmp_path, height):
    records = [{"id": number, "aka": ["a"], "home": {"zip": 1.0}, "": None} for number in range(599)]
    frame = pl.DataFrame([*records, {"": "late"}], infer_schema_length=None).head(height)
    frame.write_parquet(tmp_path / "a.parquet")
    for part in ("zip=1", "zip=2"):
        (tmp_path / "parts" / part).mkdir(parents=True)
        frame.write_parquet(tmp_path / "parts" / part / "a.parquet")
    frame.select("id").write_excel(tmp_path / "a.xlsx")
    lines = saved(tmp_path, "".join(json.dumps(record) + "\n" for record in records))
    for source in (frame, frame.lazy(), tmp_path / "a.parquet", tmp_path / "parts", tmp_path / "a.xlsx", lines):
        assert in_batches(source) == whole(source)


def test_the_first_batch_comes_before_the_end_is_read(tmp_path):
    table = read_batches(saved(tmp_path, PLAIN + "8\n"), label="left", rows=10)
    assert next(iter(table)).frame.height == 10
    assert table.sha256 is None


def test_json_schemas_are_not_inferred_again(tmp_path, monkeypatch):
    table = read_batches(saved(tmp_path, LINES), label="left")
    monkeypatch.delattr(jsonlines, "_infer_schema")
    assert [batch.frame.rows() for batch in table] == [[("1", "a", None)] * 300]


def test_limits_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(batches, "MAX_LINE_BYTES", 10_000)
    assert "unpacks to more" in outcome(in_batches, saved(tmp_path, gzip.compress(b"name\n" + b"Bo\n" * 500_000)))
    assert "a line longer" in outcome(in_batches, saved(tmp_path, PLAIN + "x" * 50_000))


def test_a_file_that_changes_between_readings(tmp_path):
    table = read_batches(saved(tmp_path, PLAIN), label="left")
    list(table)
    saved(tmp_path, PLAIN + "8,Al,Oslo\n")
    with pytest.raises(InputError, match="changed while"):
        list(table)
