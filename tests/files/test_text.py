"""Delimited text, as people and spreadsheets save it."""

import bz2
import codecs
import csv
import gzip
import hashlib
import io
import lzma
import random
import zipfile
from compression import zstd

import polars as pl
import pytest

from sameas.errors import InputError
from sameas.files import delimited, limits, punctuation
from sameas.files.quotes import Style
from sameas.files.tables import read_table

CLEAN = 'id,name,city\n007,"Öst, Åsa",NA\n 8 ,Null,\n9,"Bo ""B"" Ek",Åbo\n'
ROWS = [("007", "Öst, Åsa", "NA"), (" 8 ", "Null", None), ("9", 'Bo "B" Ek', "Åbo")]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=None):
        path = tmp_path / "people[1]*.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, label="left", encoding=encoding)

    return read


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(*members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(f"{number}.csv", member)
    return packed.getvalue()


def in_frames(data):
    """As pzstd writes it: several frames, with a skippable one before each."""
    return b"".join(b"P*M\x18\4\0\0\0size" + zstd.compress(part) for part in (data[:20], data[20:]))


PACKERS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zip": zipped}
PACKERS |= {"Zstandard": zstd.compress, "Zstandard in frames": in_frames}
TABLE = [("id", "name", "city"), *ROWS]
SAME = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip("\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")},
    **{f"separator {mark!r}": written(TABLE, delimiter=mark) for mark in ";\t|"},
    "stated separator": "sep=:\n" + written(TABLE, delimiter=":"),
    "all quoted": written(TABLE, quoting=csv.QUOTE_ALL),
    "title": "Customers\n" + CLEAN,
    "padded title": "Customers,,\n,,\n" + CLEAN,
    "title with a comma": "Customers\nExported 1 May, 2024\n\n" + written(TABLE, delimiter=";"),
    "title with a comma, above commas": "Customers, May\n\n" + CLEAN,
    "title of two cells": "Exported,May,\n,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("NA\n", "NA\n\n,,\n,\n  \n") + "\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("city", "city,"),
    "trailing separator in the rows": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "spaced header": CLEAN.replace("id,name,city", " id , name , city "),
    **{kind: pack(CLEAN.encode()) for kind, pack in PACKERS.items()},
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_changes_nothing(read, form):
    frame = read(SAME[form]).frame
    assert [tuple(frame.columns), *frame.rows()] == TABLE


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("id,name", [("id", "name")]),
        ("name\nAcme\nA;B\nEk\n", [("name",), ("Acme",), ("A;B",), ("Ek",)]),
        (",name\n0,Bo\n", [("column_1", "name"), ("0", "Bo")]),
        ("id;name\n1;Ek, Bo, Jr\n2;Li, Al, Sr\n", [("id", "name"), ("1", "Ek, Bo, Jr"), ("2", "Li, Al, Sr")]),
        ('id,name\n1,Bo "B" Ek\n2,5\'11"\n', [("id", "name"), ("1", 'Bo "B" Ek'), ("2", "5'11\"")]),
        ('id,"full\nname"\n1,"a\n\nb"\n', [("id", "full\nname"), ("1", "a\n\nb")]),
        ('name, id\n"Ek, Bo", 07\nLi, "8, b"\n', [("name", "id"), ("Ek, Bo", "07"), ("Li", "8, b")]),
        ("x^2,id\n4,2\n", [("x^2", "id"), ("4", "2")]),
        ("*,^id.*$\n1,2\n\n", [("column_1", "column_2"), ("1", "2")]),
    ],
)
def test_awkward_but_valid(read, text, table):
    frame = read(text).frame
    assert [tuple(frame.columns), *frame.rows()] == table


def test_what_is_recorded(read, tmp_path):
    packed = gzip.compress(b'id,name\n\n1,Bo\n,\n"",""\n')
    table = read(packed)
    assert table.name == str(tmp_path / "people[1]*.csv")
    assert (table.sha256, table.blank_rows, table.frame.height) == (hashlib.sha256(packed).hexdigest(), 3, 1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read, encoding):
    assert read(CLEAN.encode(encoding), encoding).frame.rows() == ROWS
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode(encoding))


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "not known"), ("hex", "not known"), ("cp1252", "is UTF-8")]
)
def test_a_wrong_encoding(read, encoding, message):
    with pytest.raises(InputError, match=message):
        read(codecs.BOM_UTF8 + CLEAN.encode(), encoding)


BROKEN = [
    ("", "is empty"),
    ("\n,,\n", "is empty"),
    (CLEAN + "10,Al\n", "line 5: expected 3 cells in the row but found 2"),
    (CLEAN + "10,Li, Al,Oslo\n", "line 5: expected 3 cells in the row but found 4"),
    (CLEAN + "10,Li, Al,\n", "line 5: expected 3"),
    (CLEAN + "10,Al\n11,Li, Al,", "line 5: expected 3"),
    (CLEAN + '10,"a\nb",c\n11\n', "line 7: expected 3"),
    (CLEAN + '10,"Al,Oslo\n11,Bo,Oslo\n', "line 5: a quote is not closed"),
    (CLEAN + '10,"Al" or "Bo",Oslo\n', "line 5: a quote is not closed"),
    ('id,"name\n1,Bo\n', "line 1: a quote is not closed"),
    ("id,name\n1,Bo,Ek,Oslo,NO\n2,Al,Li,Oslo,NO\n", "line 2: expected 2"),
    ("name\nEk, Bo\nLi, Al\n", "line 2: expected 1"),
    ("id,name, name\n1,a,b\n", "2 columns named 'name'"),
    (CLEAN + "\ufeff" + CLEAN, "record 4: the header row is repeated"),
    (b"id,name\n1,Bo\n2,\xc5sa\n", "line 3: the bytes are not UTF-8"),
    (b"id,n\xe4mn\n1,Bo\n", "line 1: the bytes are not UTF-8"),
    ("<html><table>", "XML or HTML"),
    (gzip.compress(CLEAN.encode())[:-9], "cannot be unpacked"),
    (zipped(CLEAN, CLEAN), "holds 2 files"),
    (zstd.compress(CLEAN.encode())[:-9], "cannot be unpacked: Compressed file ended"),
    (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "cannot be unpacked: Unable to decompress"),
    ("id,name\n1," + "x" * 10_000_000, "'name' holds a value of 10,000,000 characters"),
    ("id,name\r1," + "x" * 10_000_000, "line 2: a value is longer"),
    (",".join(f"c{number}" for number in range(limits.MAX_COLUMNS + 1)), "2,001 columns"),
    (",".join(f"c{number}" for number in range(2000)) + "\n" * 600_000, "cells, and the limit"),
]


@pytest.mark.parametrize(("content", "message"), BROKEN, ids=[message for _, message in BROKEN])
def test_broken_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=rf"people.*{message}"):
        read(content)


@pytest.mark.parametrize("kind", PACKERS)
def test_unpacked_size_is_limited(read, monkeypatch, kind):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(PACKERS[kind](b"a" * 1_000_000))


def test_paths_are_only_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id\n1\n")
    for path, message in [
        ("*.csv", "does not exist"),
        (f"file://{tmp_path}/a.csv", "does not exist"),
        ("a.csv/b", "cannot be read"),
        ("", "not a path"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(path, label="left")


@pytest.mark.parametrize("form", ["clean", "no last line end", "line end '\\r\\n'", "all quoted", "title"])
def test_regular_files_are_not_read_row_by_row(read, monkeypatch, form):
    monkeypatch.delattr(delimited, "_read_by_row")
    assert read(SAME[form]).frame.rows() == ROWS
    assert read(SAME[form] + "\n\n").frame.rows() == ROWS


def test_the_fast_reader_agrees_with_the_csv_module(monkeypatch):
    monkeypatch.setattr(punctuation, "_STEP", 70)
    monkeypatch.setattr(delimited, "check_quotes", lambda *given: None)  # it judges the cells once they are parsed
    rng, layout, accepted = random.Random(1), delimited.Layout(",", False, ["a", "b"], 1, 2, Style(",")), 0
    for _ in range(1500):
        cells = ["".join(rng.choices('xxxö ,"\n\r', k=rng.randrange(4))) for _ in range(2 * rng.randrange(20))]
        text = written(zip(cells[::2], cells[1::2], strict=True))
        for _ in range(rng.randrange(3)):
            place = rng.randrange(len(text) + 1)
            text = text[:place] + rng.choice(["", *'x,"\n\r']) + text[place + rng.randrange(2) :]
        data = f"a,b\n{text}".encode()
        if (fast := delimited._read_regular(data, layout, "a.csv", 0)) is not None:
            accepted += 1
            frames, lines = zip(*delimited._read_by_row([data], layout, "a.csv", 0), strict=True)
            assert fast.frame.equals(pl.concat(frames)) and fast.lines.equals(pl.concat(lines)), data
    assert accepted > 500
