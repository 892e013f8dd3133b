"""A table with no header must not lose its first record, and odd headers must still pass."""

import polars as pl
import pytest

from sameas.errors import InputError
from sameas.fields.infer import infer_plan
from sameas.fields.infer.screening import infer_screening_plan
from sameas.files.tables import read_table
from sameas.settings.options import Settings


def read(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text)
    return read_table(path, label="left")


@pytest.mark.parametrize(
    "text",
    [
        "1,Bo Ek\n2,Al Li\n3,Jo Wu\n",
        "c1,Bo,Ek\nc2,Al,Li\n",
        "Bo Ek,1975-03-12\nAl Li,1980-01-02\n",
        'Bo Ek,"March 12, 1975"\nAl Li,"May 2, 1980"\n',
        "Bo Ek;bo@example.org\nAl Li;al@example.org\n",
        "Bo,Ek,M\nAl,Li,M\nJo,Wu,F\nEd,Ng,M\n",
        "7,Bo,,1975,unknown\n8,Al,Li,1980,555 0101\n",
    ],
)
def test_a_first_record_is_not_taken_for_the_header(tmp_path, text):
    with pytest.raises(InputError, match="seems to have no header"):
        read(tmp_path, text)


def test_a_sheet_with_no_header(tmp_path):
    pl.DataFrame({"a": [4, 9], "b": ["Bo Ek", "Al Li"]}).write_excel(tmp_path / "a.xlsx", include_header=False)
    with pytest.raises(InputError, match="seems to have no header"):
        read_table(tmp_path / "a.xlsx", label="left")


@pytest.mark.parametrize("header", ["0,1,2", ",0,1", "c1,c2,c3", "1. Key,2. Name,3. Born", "key,name,2020", "a,b,c"])
def test_odd_headers_pass(tmp_path, header):
    assert read(tmp_path, f"{header}\nc1,Bo,1975\nc2,Al,1980\n").frame.height == 2


def test_names_alone(tmp_path):
    names = "Alma Lind\nJoel Wurst\nEdit Nagy\nIvo Rask\n"
    with pytest.raises(InputError, match="seems to have no header"):
        infer_plan([read(tmp_path, f"Bodil Lind\n{names}")], Settings())
    assert "'Zuva Okpo', was taken" in infer_plan([read(tmp_path, f"Zuva Okpo\n{names}")], Settings()).warnings[0]
    assert not infer_plan(
        [read(tmp_path, f"Bodil Lind\n{names}")], Settings(columns={"Bodil Lind": "full_name"})
    ).warnings
    assert not infer_plan([read(tmp_path, f"Full Name\n{names}")], Settings()).warnings


@pytest.mark.parametrize(
    "text",
    [
        "Lind\nNagy\nRask\nLind\n",
        "Emma\nJohn\nMary\nDavid\n",
        "Vela Oy\nNorvik Marine\nQuoyle\n",
        "Bodil,Ek,Oslo\nAlma,Lind,Turku\nJoel,Wurst,Oslo\n",
    ],
)
def test_a_first_record_of_words_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="seems to have no header"):
        infer_plan([read(tmp_path, text)], Settings())


@pytest.mark.parametrize("first", ["Quoyle", "Acme Company", "Policy Holder", "Political Party", "Bill To"])
def test_a_first_row_that_could_be_either_is_named_in_a_warning(tmp_path, first):
    table = read(tmp_path, f"{first}\nGreen Party\nNorvik Marine Company\nPirate Party\nVela\n")
    assert f"with {first!r}, was taken for its header" in infer_plan([table], Settings()).warnings[0]


@pytest.mark.parametrize("header", ["Company", "Client", "Party Name", "payee", "Paid_To", "col1"])
def test_a_plain_header_gets_no_warning(tmp_path, header):
    assert not infer_plan([read(tmp_path, f"{header}\nGreen Party\nNorvik Company\nVela\n")], Settings()).warnings


@pytest.mark.parametrize("second", ["unknown", "n/a", "Individual", "ilya_v"])
def test_no_other_cell_lets_screening_lose_a_first_customer(tmp_path, second):
    table = read(tmp_path, f"Zuva Okpo,{second}\nAlma Lind,Turku\nJoel Wurst,Oslo\nEdit Nagy,Gent\n")
    with pytest.raises(InputError, match="seems to have no header"):
        infer_screening_plan(table, Settings(), listed=False)


def test_founding_dates_as_serials_are_not_postcodes(tmp_path):
    rows = "".join(f"Firm {chr(65 + n % 26)}{chr(97 + n // 26)} Oy,{20_000 + n * 37 % 61}\n" for n in range(80))
    plan = infer_plan([read(tmp_path, f"company,founded\n{rows}")], Settings())
    assert {field.name: field.kind for field in plan.fields}["founded"] == "date"
