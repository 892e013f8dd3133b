"""Published watch lists: what is read from them, and that a damaged one is never taken for whole."""

import csv
import gzip
import hashlib
import io
import json
import random
import zipfile
from compression import zstd
from dataclasses import replace
from functools import partial

import polars as pl
import pytest
import watchlists
from watchlists import (
    PARTIES,
    Party,
    write_csl,
    write_eu,
    write_followthemoney,
    write_ofac,
    write_targets,
    write_uk,
    write_un,
)

from sameas.errors import InputError
from sameas.files import lists
from sameas.files.tables import Table
from sameas.parse.dates import parse_dates

read = partial(lists.read_list, label="list")
WRITERS = {
    "OFAC CSV": write_ofac,
    "UN XML": write_un,
    "OpenSanctions CSV": write_targets,
    "FollowTheMoney JSON lines": write_followthemoney,
    "UK CSV": write_uk,
    "UK CSV, OFSI": partial(write_uk, ofsi=True),
    "EU CSV": write_eu,
    "US CSL CSV": write_csl,
}
EDITIONS = {"UN XML": "2026-02-27", "OpenSanctions CSV": "2025-05-23", "UK CSV": "2026-06-03", "EU CSV": "2026-08-05"}


def parties(source):
    return {party["id"]: party for party in read(source).parties.to_dicts()}


def intervals(dates):
    return parse_dates(pl.Series(dates, dtype=pl.String), "day-first").select("first", "last").rows()


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    return path


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_tells_the_same(tmp_path, form):
    listed = read(path := WRITERS[form](tmp_path / "list"))
    assert (listed.format, listed.name, listed.paths[0]) == (form.split(",")[0], str(path), path)
    assert ["was retired" in note for note in listed.notes] == [True] * form.endswith("OFSI")
    assert str(listed.edition) == EDITIONS.get(form.split(",")[0], "None")
    assert listed.parties.schema == lists.PARTIES
    found = parties(path)
    assert sorted(found) == [party.id for party in PARTIES]
    person, company = found["101"], found["102"]
    primary = "Ilya Petrovich VORNAKOV" if form == "UN XML" else PARTIES[0].name
    assert (person["kind"], person["names"]) == ("person", [primary, *PARTIES[0].aliases])
    assert person["weak_names"] == ([] if form in ("US CSL CSV", "OpenSanctions CSV") else ["The Miller's Son"])
    assert intervals(person["birth_dates"]) == [(19610223, 19610223), (19620000, 19620000)]
    russia, malta, programmes = ("RU", "MT", ["TEST", "SDN"]) if form == "US CSL CSV" else ("Russia", "Malta", ["TEST"])
    assert (person["countries"], person["identifiers"], person["programmes"]) == ([russia], ["71-0-4455"], programmes)
    assert (company["kind"], company["countries"], company["birth_dates"]) == ("organisation", [malta], [])
    assert company["addresses"][0].startswith("Valletta")

    path.write_bytes(gzip.compress(path.read_bytes()))
    assert parties(path) == found
    assert read(path).sha256 != listed.sha256


@pytest.mark.parametrize("form", WRITERS)
def test_zstandard_lists(tmp_path, form):
    path = WRITERS[form](tmp_path / "list")
    found = parties(path)
    for file in read(path).paths:
        file.with_name(f"{file.name}.zst").write_bytes(zstd.compress(file.read_bytes()))
        file.unlink()
    packed = path.with_name(f"{path.name}.zst")
    assert parties(packed.parent if form == "OFAC CSV" else packed) == found
    packed.write_bytes(packed.read_bytes()[:-5])
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(packed)


@pytest.mark.parametrize("form", WRITERS)
def test_any_names_come_back(tmp_path, form):
    rng = random.Random(2)

    def name():
        return "x" + "".join(rng.choices("abÖж明 ,.'\"&<-", k=rng.randrange(8))).replace("  ", " ") + str(rng.random())

    stated = [Party(str(key), name(), "organisation", tuple(name() for _ in range(key % 4))) for key in range(1, 60)]
    found = parties(WRITERS[form](tmp_path / "list", stated))
    assert [party["names"] for party in found.values()] == [[party.name, *party.aliases] for party in stated]


@pytest.mark.parametrize("form", WRITERS)
def test_an_empty_list_is_refused(tmp_path, form):
    with pytest.raises(InputError, match=r"no parties|is empty|no columns"):
        read(WRITERS[form](tmp_path / "list", []))


@pytest.mark.parametrize("form", WRITERS)
def test_a_list_cut_inside_a_line_is_refused(tmp_path, form):
    path = WRITERS[form](tmp_path / "list")
    data = path.read_bytes()
    places = [place for place in range(1, len(data) - 1) if not {*data[place - 1 : place + 1]} & {*b"\r\n"}]
    for place in random.Random(3).sample(places, 25):
        path.write_bytes(data[:place])
        with pytest.raises(InputError):
            read(path)


@pytest.mark.parametrize("write", [write_ofac, write_un, write_eu])
def test_approximate_dates(tmp_path, write):
    path = write(tmp_path / "list", [replace(PARTIES[0], born=("circa 1951", "1960 to 1963"))])
    assert intervals(parties(path)["101"]["birth_dates"]) == [(19500000, 19520000), (19600000, 19630000)]


def test_an_ordinary_table_stays_a_table(tmp_path):
    (path := tmp_path / "sdn.csv").write_text("id,name\n1,Bo Ek\n")
    table = read(path)
    assert isinstance(table, Table)
    assert (table.frame.rows(), table.sha256) == ([("1", "Bo Ek")], hashlib.sha256(path.read_bytes()).hexdigest())
    with pytest.raises(InputError, match="no parties"):
        read(table.frame.head(0))


def test_ofac_folder_with_both_sets(tmp_path):
    write_ofac(tmp_path, names=("SDN.CSV", "ALT.CSV", "Add.csv", ""))
    others = [replace(PARTIES[0], aliases=("VORN, Ilya",), programme="A] [B"), Party("7", "TERN", "vessel")]
    write_ofac(tmp_path, others, names=("cons_prim.csv", "cons_alt.csv", "cons_add.csv", ""))
    found = parties(tmp_path)
    assert list(found) == ["101", "102", "205", "310", "7"]
    assert (found["101"]["names"][-1], found["101"]["programmes"]) == ("VORN, Ilya", ["TEST", "A", "B"])
    assert (found["7"]["kind"], len(read(tmp_path).paths)) == ("vessel", 6)
    assert list(parties(tmp_path / "cons_prim.csv")) == ["101", "7"]
    (tmp_path / "cons_prim.csv").unlink()
    with pytest.raises(InputError, match="no cons_prim"):
        read(tmp_path)


def test_ofac_folder_that_also_holds_the_list_as_xml(tmp_path):
    before = parties(write_ofac(tmp_path))
    for name in ("sdn_advanced", "SDN_ENHANCED", "sdn_xml"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as packed:
            packed.writestr(f"{name}.xml", "<?xml version='1.0'?><Sanctions/>")
    assert parties(tmp_path) == before


def test_the_older_layout_of_the_eu_list_is_named(tmp_path):
    header = "Date_file;Entity_logical_id;Subject_type;Naal_logical_id;Entity_logical_id;Naal_wholename"
    (path := tmp_path / "eu.csv").write_text(f"\ufeff{header}\n05/08/2026;13;P;17;13;Bo Ek\n")
    with pytest.raises(InputError, match=r"CSV 1\.0.*CSV 1\.1"):
        read(path)


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("OGRN: 1247700291200\nINN: 7713226814", ["1247700291200", "7713226814"]),
        ("(1) OGRN - 1247700291200 (2) Tax ID 7713226814", ["1247700291200", "7713226814"]),
        ("ОГРН 1247700291200 ИНН 7713226814 КПП 771301001", ["1247700291200", "7713226814"]),
        ("1247700291200 (OGRN), 7713226814 (INN); KPP: 771301001", ["1247700291200", "7713226814"]),
        ("Registration number: 100230590 (Belarus)", ["100230590"]),
        ("UK Company no. - SC123456 / HRB 12345", ["SC123456", "HRB 12345"]),
        ("RL 3367 issued on 12 Mar 2010, expires 12/03/2020", ["RL 3367"]),
        ("IMO9100001; SWIFT/BIC: QUELMTMT", ["9100001", "QUELMTMT"]),
        ("Not known", []),
    ],
)
def test_uk_numbers_lose_their_labels(tmp_path, cell, numbers):
    assert parties(write_uk(tmp_path / "a", [Party("1", "EK, Bo", number=cell)]))["1"]["identifiers"] == numbers


def test_the_us_consolidated_list_keeps_others_names_and_prose_out(tmp_path):
    ids = "Vessel Registration Identification, IMO 9100001; Listing Date (CMIC), 2021-06-03; SWIFT/BIC, QUELMTMT"
    stated = [Party("7", "TERN", "vessel"), Party("9f", "Ek Tools (aka Ekto) Ltd; and any successor thereof", "")]
    path = write_csl(tmp_path / "a", stated, ids=ids, vessel_owner="Quellmar Ltd", license_policy="See 744.21")
    found = parties(path)
    assert (found["7"]["kind"], found["7"]["names"]) == ("vessel", ["TERN"])
    assert found["7"]["identifiers"] == ["9100001", "QUELMTMT"]
    assert (found["9f"]["kind"], found["9f"]["names"]) == (None, ["Ek Tools Ltd", "Ekto"])


def test_ofac_long_remarks(tmp_path):
    weak = tuple(f"Weak name {number}" for number in range(60))
    main = write_ofac(tmp_path, [replace(PARTIES[0], weak=weak)])
    assert parties(main)["101"]["weak_names"] == list(weak)
    (tmp_path / "sdn_comments.csv").unlink()
    kept = parties(main)["101"]["weak_names"]
    assert 30 < len(kept) < 60
    assert kept == list(weak[: len(kept)])
    assert "comments file" in read(main).notes[0]


@pytest.mark.parametrize(
    ("item", "numbers"),
    [
        ("alt. Passport RL 3367 (Chad) expires 28 Aug 2020", ["RL 3367"]),
        ("Vessel Registration Identification IMO 9100001", ["9100001"]),
        ("Unified Social Credit Code (USCC) 9135R (China)", ["9135R"]),
        ("SWIFT/BIC QUELMTMT; R.F.C. AB72 (Mexico); NIT # 90-1", ["QUELMTMT", "AB72", "90-1"]),
        ("Phone Number 09 738; Linked To: SHIP NO. 5; Organization Established Date 1963", []),
    ],
)
def test_ofac_identifiers(tmp_path, item, numbers):
    assert parties(edit(write_ofac(tmp_path), "Gender Female", item))["205"]["identifiers"] == numbers


def test_ofac_parts_alone(tmp_path):
    main = write_ofac(tmp_path)
    for part in ("alt.csv", "add.csv"):
        with pytest.raises(InputError, match="only a part"):
            read(tmp_path / part)
    (tmp_path / "alt.csv").unlink()
    with pytest.raises(InputError, match="aliases would be missed"):
        read(main)


@pytest.mark.parametrize("part", ["sdn.csv", "alt.csv", "add.csv"])
def test_an_ofac_file_cut_between_rows_is_refused(tmp_path, part):
    write_ofac(tmp_path)
    lines = (tmp_path / part).read_bytes().splitlines(keepends=True)
    for count in range(len(lines) - 1):
        (tmp_path / part).write_bytes(b"".join(lines[:count]))
        with pytest.raises(InputError, match=r"cut short|no parties"):
            read(tmp_path)


def save_again(folder, last_row=(), **dialect):
    for path in folder.iterdir():
        rows = [*csv.reader(io.StringIO(path.read_text(encoding="utf-8").rstrip("\x1a"))), last_row]
        path.write_bytes(("\ufeff" + watchlists._csv(rows, **dialect)).encode())


@pytest.mark.parametrize("last_row", [(), ("\x1a", "", "")])
@pytest.mark.parametrize("dialect", [{"lineterminator": "\n"}, {"delimiter": ";"}, {"quoting": csv.QUOTE_ALL}])
def test_an_ofac_set_saved_again(tmp_path, dialect, last_row):
    before = parties(write_ofac(tmp_path))
    save_again(tmp_path, last_row, **dialect)
    assert parties(tmp_path) == before
    assert bool(read(tmp_path).notes) == (not last_row)


def test_aliases_that_stop_early_in_a_set_saved_again(tmp_path):
    write_ofac(tmp_path, [*PARTIES, *(Party(str(key), "EK, Bo") for key in range(400, 550))])
    assert "last 150" in read(tmp_path).notes[0]
    save_again(tmp_path)
    with pytest.raises(InputError, match=r"alt\.csv has nothing on the last 150"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("alias", "names"),
    [
        ("Ivo Rask; Iwo\n   Rask b) I. Rask", ["Ivo Rask", "Iwo Rask", "I. Rask"]),
        ("Иво Раск (Ivo Rask; Iwo Rask)", ["Иво Раск", "Ivo Rask", "Iwo Rask"]),
        ("Ivo Rask (the Elder)", ["Ivo Rask (the Elder)"]),
        ("Ivo Rask, born in Tver on 01 Jan.1967", ["Ivo Rask"]),
    ],
)
def test_un_aliases(tmp_path, alias, names):
    assert parties(write_un(tmp_path / "a", [Party("1", "EK, Bo", aliases=(alias,))]))["1"]["names"][1:] == names


@pytest.mark.parametrize(
    ("entry", "interval"),
    [
        ("<NOTE>Nov. 1973 </NOTE>", (19731100, 19731100)),
        ("<YEAR>1958</YEAR><NOTE>Sep.</NOTE>", (19580900, 19580900)),
        ("<NOTE>Between Aug. and Sep. 1977</NOTE>", (19770800, 19770900)),
        ("<DATE>1979-03-04-05:00</DATE><NOTE>from false passport</NOTE>", (19790304, 19790304)),
        ("<NOTE>30-35 years old</NOTE>", (None, None)),
    ],
)
def test_un_dates(tmp_path, entry, interval):
    path = edit(write_un(tmp_path / "a"), "<YEAR>1975</YEAR>", entry)
    assert intervals(parties(path)["205"]["birth_dates"]) == [interval]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<CONSOLIDATED_LIST ", '<!DOCTYPE a [<!ENTITY b "c">]><CONSOLIDATED_LIST ', "DOCTYPE"),
        ("<ENTITIES>", "<a>" * 100, "nested more than 16"),
        ("CONSOLIDATED_LIST", "sdnList", "not the UN's list"),
        ("UTF-8", "klingon", "encoding"),
        ("Marthe", "x" * 100_001, "longer than the limit"),
        (">205<", "><", "no reference number"),
    ],
    ids=lambda value: value[:20],
)
def test_refused_xml(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(edit(write_un(tmp_path / "a"), old, new))


def test_followthemoney_entities_that_are_not_parties(tmp_path):
    sanction = {"id": "s", "schema": "Sanction", "properties": {"program": ["INNER"]}}
    lines = [
        {"id": "o", "schema": "Ownership", "properties": {"owner": ["p"]}},
        {"id": "p", "schema": "Person", "properties": {"lastName": ["Ek"], "firstName": "Bo", "sanctions": [sanction]}},
        {"id": "q", "schema": "Company", "properties": {}},
    ]
    (path := tmp_path / "a").write_text("\n".join(map(json.dumps, lines)))
    listed = read(path)
    assert listed.parties.select("id", "names", "programmes").rows() == [("p", ["Ek, Bo"], ["INNER"])]
    assert "(Ownership 1)" in listed.notes[0]
    assert "no name cannot be screened: 1, such as q" in listed.notes[1]


def test_followthemoney_without_a_sanctioned_party(tmp_path):
    path = write_followthemoney(tmp_path / "a")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="such as 310"):
        read(path)


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [(write_targets, "1980-11-03", "11/3/1980"), (write_eu, "1980-11-03", "29528"), (write_uk, "23/02/", "2/23/")],
)
def test_dates_that_a_spreadsheet_changed_are_refused(tmp_path, write, old, new):
    with pytest.raises(InputError, match="A spreadsheet may have changed"):
        read(edit(write(tmp_path / "a"), old, new))
