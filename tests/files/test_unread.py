"""No row goes unread in silence, and none that is not a record is taken for one."""

import gzip
import sqlite3
from contextlib import closing

import polars as pl
import pytest
import xlsxwriter
from files.test_batches import in_batches, outcome, saved, whole
from files.test_text import written
from watchlists import write_ofac, write_targets

import sameas
from sameas.errors import InputError
from sameas.files import batches, delimited
from sameas.files.batches import read_batches
from sameas.files.lists import read_list
from sameas.files.tables import read_table
from sameas.model.estimators.patterns import read_patterns
from sameas.report.redaction import redacted_warnings

NAMES = ["Ada Quill", "Bo Tran", "Cy Young", "Di Marsh", "Ed Okoro", "Flo Rey", "Gus Lind"]
FREQUENCIES = """
[explicit]
blocking = [["name"]]
[explicit.comparisons.balance]
[explicit.comparisons.name]
frequency = true
frequency_table = "shares.csv"
"""


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(batches, "_BLOCK", 4001)


def rows_of(columns, count=400):
    records = [
        {"id": f"c{number}", "name": NAMES[number % 7], "city": "Oslo", "balance": f"{number % 9}.50"}
        for number in range(count)
    ]
    return [list(columns), *([record[column] for column in columns] for record in records)]


def text_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def workbook(path, sheets, hidden=()):
    with xlsxwriter.Workbook(path) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            sheet.hide() if title in hidden else sheet.activate()
    return path


def refusal(path):
    """That of the whole table, which must also be that of its batches."""
    message = outcome(whole, path)
    assert isinstance(message, str) and message == outcome(in_batches, path)
    return message


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("columns", [["name"], ["id", "name"], ["name", "city"], ["id", "name", "city", "balance"]])
@pytest.mark.parametrize(("first", "last"), [(0, 2), (1, 2), (5, 42), (30, 399), (399, 400)])
def test_stray_quotes_in_any_two_cells(tmp_path, separator, columns, first, last):
    for opens in range(len(columns)):
        for closes in range(len(columns)):
            rows = rows_of(columns)
            rows[first][opens], rows[last][closes] = '"' + rows[first][opens], rows[last][closes] + '"'
            assert f"line {first + 1}: a quoted cell runs on to line {last + 1}," in refusal(
                saved(tmp_path, text_of(rows, separator))
            )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('id,name,city\n1,"Ek, Bo,Oslo\n2,Li, Al",Oslo\n', 2),
        ('id,name,city\n1,Bo,Oslo\n2,",Oslo\n3,",Oslo\n', 3),
        ('id,name,city\r\n1,"a\r\nb",Oslo\r\n\r\n2,"Bo,Oslo\r\n\r\n3,Al",Oslo\r\n', 5),
        ('id,name,city\r1,"Bo,Oslo\r2,Al",Oslo\r', 2),
        ('id,name,city\n1,5\'11",Oslo\n2,"Bo,Oslo\n3,Al",Oslo\n', 3),
        ('id, name\n1, Cy\n2, "Bo\n3, Al"\n', 3),
        ('id,name,city\n1,"Bo,Oslo\n2,Cy\n3,Di,Oslo\n4,Al",Oslo\n', 2),
        ('id,name\n1,"Bo\n,Al"\n', 2),
    ],
)
def test_stray_quotes_in_untidy_tables(tmp_path, text, line):
    assert f"line {line}: a quoted cell runs on" in refusal(saved(tmp_path, text))


def test_stray_quotes_in_a_published_list(tmp_path):
    main = write_ofac(tmp_path)
    (tmp_path / "alt.csv").write_text('1,1,aka,"Al,-0-\n2,2,aka,Bo",-0-\n\x1a')
    with pytest.raises(InputError, match=r"alt.csv, line 1: a quoted cell runs on"):
        read_list(main, label="list")


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("columns", [["id"], ["name"], ["id", "name"], ["id", "name", "city"]])
@pytest.mark.parametrize(
    "cell",
    [
        "12 High St\nSpringfield, IL",
        "12 High St\r\nSpringfield, IL, 62704",
        "Flat 2, Rose House\n12, High St\nLondon, UK",
        "Flat 1,\nRose House,\n12 High St,\nSoho,\nLondon",
        "Called twice; no answer.\n\nOwes 1,000, says he.\nClosed.",
        "Acme\n",
    ],
)
def test_addresses_and_notes_stay_one_cell_at_full_speed(tmp_path, monkeypatch, separator, columns, cell):
    monkeypatch.delattr(delimited, "_read_by_row")
    for place in range(len(columns) + 1):
        header, *records = rows_of(columns, 5)
        rows = [[*row[:place], value, *row[place:]] for row, value in zip(records, ["a", cell, *"bcd"], strict=True)]
        text = written([[*header[:place], "address", *header[place:]], *rows], delimiter=separator)
        assert whole(saved(tmp_path, text))[1] == list(map(tuple, rows))


def test_a_line_that_does_not_start_with_an_id_is_no_record(tmp_path):
    assert whole(saved(tmp_path, 'id,address\n1,"12 High St\nSoho,London"\n'))[1] == [("1", "12 High St\nSoho,London")]


def test_one_column_of_addresses(tmp_path):
    rows = [("12 High St\nLondon",), ("Flat 1\n3 Low Rd\nLeeds",), ("PO Box 4",), ("5 Elm Way\nYork",)]
    assert whole(saved(tmp_path, written([("address",), *rows])))[1] == rows


FULL, PLAIN = ["id", "name", "city", "balance"], ["name", "city", "balance"]
SUM = "1790.00"  # of the 400 balances
FOOTERS = [
    (FULL, [["Total", "", "", SUM]]),
    (FULL, [["TOTAL:", "", "", ""]]),
    (FULL, [["Total", "", "", "0"]]),
    (FULL, [["", "Total", "", SUM]]),
    (FULL, [["", "Grand total", "", "7"]]),
    (FULL, [["", "", "", SUM]]),
    (FULL, [["Yhteensä", "", "", "1.790,00 €"]]),
    (FULL, [["400 rows selected."]]),
    (FULL, [["(400 rows affected)", "", "", ""]]),
    (FULL, [["400 customers"]]),
    (FULL, [["Total", "400 records", "", ""]]),
    (FULL, [["Total", "", "", SUM], ["Average", "", "", "4.475"], ["Printed by the branch office"]]),
    (PLAIN, [["Total", "", "1,790"]]),
    (["name", "balance"], [["Sum", SUM]]),
    (["name"], [["Grand Total"]]),
    (["name"], [["Total records: 400"]]),
]


@pytest.mark.parametrize("gap", [0, 1])
@pytest.mark.parametrize(("columns", "footer"), FOOTERS)
def test_a_plain_footer_is_set_aside_and_said(tmp_path, columns, footer, gap):
    _, *records = rows = rows_of(columns)
    rows = [[], *rows, *[[]] * gap, *footer]
    where = f" {403 + gap}" if len(footer) == 1 else f"s {403 + gap} to {402 + gap + len(footer)}"
    text, book = saved(tmp_path, text_of(rows, ";")), workbook(tmp_path / "a.xlsx", {"Sheet1": rows})
    for path, unit in ((text, "line"), (book, "row")):
        table, parts = read_table(path, label="left"), read_batches(path, label="left", rows=150)
        assert table.frame.rows() == pl.concat(part.frame for part in parts).rows() == list(map(tuple, records))
        note = f"{path}, {unit}{where}: a total or other footer was set aside, and is not a record."
        assert list(table.notes) == parts.notes == [note]


@pytest.mark.parametrize(
    ("columns", "below"),
    [
        (FULL, [["", "Total", "", ""]]),
        (FULL, [["c400", "Total", "", SUM]]),
        (FULL, [["410 rows selected"]]),
        (FULL, [["Hal Voss", "", "", ""]]),
        (FULL, [["", "", "", "12"]]),
        (FULL, [["Total", "", "", SUM], ["c400", "Hal Voss", "Oslo", "1"]]),
        (FULL, [["", "Subtotal", "", SUM], *rows_of(FULL)[1:]]),
        (FULL, [["Total", "", "", SUM], *rows_of(FULL)[1:]]),
        (PLAIN, [["Total", "", "12"]]),
        (["balance", "name"], [[SUM, "Total"]]),
        (["balance", "name"], [[SUM, ""]]),
        (PLAIN, [["Razem", "", SUM]]),
    ],
)
def test_a_doubtful_row_is_refused(tmp_path, columns, below):
    assert "line 402: this may be a total" in refusal(saved(tmp_path, text_of([*rows_of(columns), *below])))


@pytest.mark.parametrize(
    "rows",
    [
        [*rows_of(FULL), ["c400", "Total", "", ""]],
        [*rows_of(FULL), ["c400", "", "", ""]],
        [*rows_of(FULL), ["", "Hal Voss", "", ""]],
        [*rows_of(FULL), ["VIP", "Hal Voss", "Oslo", "1"]],
        [*rows_of(FULL), ["c400", "400 Records", "", ""]],
        [*rows_of(PLAIN), ["Total", "Paris", "12"]],
        [*rows_of(PLAIN), ["Total Energies", "", "12"]],
        [*rows_of(PLAIN), ["Total", "", "12"], ["Hal Voss", "Oslo", "1"]],
        [*rows_of(["name"]), ["Total"]],
        [*rows_of(["name"], 54), ["Studio 54"]],
        [*rows_of(PLAIN, 12), ["Hal Voss", "", "1990-12-03"]],
        [*rows_of(PLAIN, 1990), ["Hal Voss", "", "3.12.1990"]],
        [["value", "share"], *([name, "0.0002"] for name in NAMES)],
        [["id", "name"], ["1", "Shell"], ["2", "Eni"], ["3", "Total"]],
        [["name", "id"], ["Shell", "1"], ["Eni", "2"], ["Total", "3"]],
        [["surname", "count"], ["Ek", "1"], ["Li", "1"], ["Wu", "1"], ["Ng", "3"]],
    ],
)
def test_a_record_that_is_like_a_footer_is_kept(tmp_path, rows):
    table = read_table(saved(tmp_path, text_of(rows)), label="left")
    assert (table.frame.fill_null("").rows(), table.notes) == (list(map(tuple, rows[1:])), ())


def test_a_footer_across_two_blocks(tmp_path, monkeypatch):
    text = text_of([*rows_of(FULL), ["Total", "", SUM], ["400 rows selected"]])
    monkeypatch.setattr(batches, "_BLOCK", len(text) - 5)
    assert len(in_batches(saved(tmp_path, text))[1]) == 400


def test_a_short_record_above_a_footer_is_still_refused(tmp_path):
    text = text_of([*rows_of(FULL), ["c400", "Hal"], ["401 rows selected"]])
    assert "line 402: expected 4 cells" in refusal(saved(tmp_path, text))


def test_a_published_list_with_a_footer(tmp_path):
    path = write_targets(tmp_path / "targets.csv")
    before = read_list(path, label="list").parties
    path.write_bytes(path.read_bytes() + f"{read_table(path, label='list').frame.height} rows selected\n".encode())
    listed = read_list(path, label="list")
    assert listed.parties.equals(before) and "footer was set aside" in listed.notes[0]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    ("title", "lines"),
    [
        ("Added", ["name", "Hal Voss", "Ivy Park"]),
        ("Added", ["Hal Voss"]),
        ("Added", ["banco de la costa s.a."]),
        ("Added", ["Please also screen Hal Voss."]),
        ("Added", ["王小明"]),
        ("Notes", ["These were added in May.", "Hal Voss"]),
        ("Notes", ["Omar bin Said", "ivy park"]),
    ],
)
def test_a_second_sheet_that_may_hold_names_is_refused(tmp_path, title, lines, hidden):
    sheets = {"List": rows_of(FULL, 9), title: [[line] for line in lines]}
    with pytest.raises(InputError, match=f"2 sheets in use .'List', '{title}'"):
        read_list(workbook(tmp_path / "a.xlsx", sheets, [title] * hidden), label="list")


def test_a_hidden_table_is_not_passed_over(tmp_path):
    sheets = {"Read me": [["Ask the branch office."]], "Old": rows_of(FULL, 9)}
    assert "the hidden sheet 'Old'" in refusal(workbook(tmp_path / "a.xlsx", sheets, ["Old"]))
    assert "'Old' (hidden), 'New'" in refusal(workbook(tmp_path / "a.xlsx", sheets | {"New": sheets["Old"]}, ["Old"]))


@pytest.mark.parametrize(
    ("title", "lines"),
    [
        ("Read me", ["Sanctions List", "Exported from Acme Bank", "Exported on 2024-05-01", "Owner: Compliance"]),
        ("Sheet2", ["Notes", "", "This list is updated every week."]),
    ],
)
def test_a_note_is_skipped_and_said(tmp_path, title, lines):
    path = workbook(tmp_path / "a.xlsx", {"List": rows_of(["name"], 2), title: [[line] for line in lines]})
    table = read_table(path, label="left")
    assert table.frame["name"].to_list() == NAMES[:2]
    assert table.notes == (f"{path}: sheet 2, named {title!r}, was taken for a note and was not read.",)


def test_every_job_warns_of_what_was_set_aside(tmp_path):
    customers = saved(tmp_path, text_of([*rows_of(FULL, 7), ["7 rows selected"]]))
    listed = workbook(tmp_path / "a.xlsx", {"List": rows_of(FULL, 3), "For Hal": [["Ask the branch office."]]})
    notes = {*read_table(customers, label="left").notes, *read_table(listed, label="right").notes}
    assert len(notes) == 2
    for job in (sameas.screen, sameas.link):
        run = job(customers, listed).run
        assert notes <= set(run["warnings"])
        assert "a.xlsx: sheet 2 was taken for a note and was not read." in redacted_warnings(run)


def test_whatever_else_reads_a_table_says_what_was_set_aside(tmp_path, caplog):
    def with_footer(name, rows):
        (path := tmp_path / name).write_text(text_of([*rows, [f"{len(rows) - 1} rows selected"]]))
        return path

    aside = "a total or other footer was set aside, and is not a record."
    people = with_footer("people.csv", rows_of(FULL, 7))
    labels = with_footer("labels.csv", [["left_id", "right_id", "label"], ["c1", "c2", "match"]])
    shares = with_footer("shares.csv", [["value", "count"], ["Bo Tran", "9"]])
    assert "people.csv, line 9: a total" in sameas.inspect(people)

    result = sameas.dedupe(people, labels=labels)
    sameas.Screener(people)
    (settings := tmp_path / "settings.toml").write_text(FREQUENCIES)
    sameas.dedupe(people, settings=settings)
    assert caplog.messages == [f"{labels}, line 3: {aside}", f"{people}, line 9: {aside}", f"{shares}, line 3: {aside}"]

    assert f"The truth, line 3: {aside}" in sameas.evaluate_result(result, labels).notes
    assert f"The truth, line 3: {aside}" in redacted_warnings(sameas.sweep(people, truth=labels, trials=1).run)


def test_no_row_of_a_result_or_of_patterns_is_a_footer(tmp_path):
    records = pl.DataFrame([*rows_of(FULL, 7)[1:], ["Total", "Hal Voss", "Oslo", "1"]], FULL, orient="row")
    sameas.dedupe(records).save(tmp_path / "out")
    truth = records.select("id", entity="name")
    assert sameas.evaluate_result(tmp_path / "out", truth).clusters.records == 8

    patterns = saved(tmp_path, "name,born,count\n1,1,20\n0,1,7\n0,0,300\n1,0,9\n,2,5\n")
    assert read_patterns(patterns).table.height == 5


@pytest.mark.parametrize("encoding", [None, "cp1252", "utf-16"])
def test_a_database_is_called_one(tmp_path, encoding):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("create table customers (id, name)")
    (tmp_path / "b.db").write_bytes(b"\x9a\n\x01\xff\x7f\x10 \x02DUCK@".ljust(4096, b"\0"))
    (tmp_path / "a.db.gz").write_bytes(gzip.compress((tmp_path / "a.db").read_bytes()))
    for file, kind in {"a.db": "SQLite", "a.db.gz": "SQLite", "b.db": "DuckDB"}.items():
        for read in (read_table, read_batches, read_list):
            with pytest.raises(InputError, match=f"is a {kind} database.*a query's result"):
                read(tmp_path / file, label="left", encoding=encoding)
