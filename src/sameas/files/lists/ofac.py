"""OFAC's CSV sets: a main file of entries, and beside it files of aliases, addresses and the ends of long remarks."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.decoding import as_utf8
from sameas.files.delimited import SEPARATORS, Layout, read_rows, sample_rows
from sameas.files.header import filled
from sameas.files.limits import check_cells
from sameas.files.lists.ofac_remarks import read_remarks
from sameas.files.lists.parties import (
    DOWNLOAD_AGAIN,
    Statements,
    WatchList,
    as_watch_list,
    check_not_empty,
    joined,
    keyword,
)
from sameas.files.packing import unpack
from sameas.files.quotes import Style
from sameas.files.tables import reading

_COLUMNS = {
    "main": [
        *("id", "name", "type", "programmes", "title", "call_sign", "vessel_type", "tonnage", "grt", "flag", "owner"),
        "remarks",
    ],
    "alt": ["id", "number", "type", "name", "remarks"],
    "add": ["id", "number", "street", "city", "country", "remarks"],
    "comments": ["id", "rest"],
}
_COMPANIONS = ("alt", "add", "comments")
KINDS = {"individual": "person", "vessel": "vessel", "aircraft": "aircraft", "entity": "organisation"}
_NULL = "-0-"
_END_MARK = re.compile(rb'(?:"\x1a"|\x1a)[\s",;|]*\Z')  # with the cells that a spreadsheet adds to its row
_REMARKS_LENGTH = 1000  # characters, after which they go on in the comments file
_SUFFIX = r"(\.csv|\.txt)?(\.gz|\.bz2|\.xz|\.zstd?|\.zip)?$"
_IN_A_SET = r"(?i)^[^.].*\.(csv|gz|bz2|xz|zstd?|zip)$"
_IN_XML = "advanced|enhanced|xml"  # the same list in other forms, as in sdn_advanced.zip
# People and organisations in a row with no alias. The SDN list of 2021 has one run of 272, and no other above 45.
_LONGEST_GAP = 100


class _File(NamedTuple):
    path: Path
    rows: pl.DataFrame
    is_marked: bool
    """Whether it ends with the byte 0x1A, as every published file does."""
    sha256: str


def main_files(folder: Path) -> list[Path]:
    """The main files of the sets in a folder, the SDN list first."""
    files = [path for path in sorted(folder.iterdir()) if re.search(_IN_A_SET, path.name)]
    stems = {path: _stem(path) for path in files if not re.search(r"\.\w+$", _stem(path))}
    mains = [path for path, stem in stems.items() if re.search("sdn|prim", stem)]
    mains = [path for path in mains if not re.search(f"alt|add|comments|{_IN_XML}", stems[path])]
    if mains and "cons_alt" in stems.values() and not any("prim" in stems[path] for path in mains):
        raise InputError(f"{folder} has cons_alt.csv but no cons_prim.csv. {DOWNLOAD_AGAIN}")
    if mains and "alt" in stems.values() and not any("sdn" in stems[path] for path in mains):
        raise InputError(f"{folder} has alt.csv but no sdn.csv. {DOWNLOAD_AGAIN}")
    return sorted(mains, key=lambda path: "prim" in stems[path])


def is_main_file(text: bytes, name: str) -> bool:
    """Whether this is a set's main file. Any of its other files is refused."""
    for part in _COMPANIONS:
        if (part != "comments" or part in _stem(Path(name))) and _layout(text, part):
            raise InputError(f"{name} is only a part of OFAC's list. Name its folder, or sdn.csv or cons_prim.csv.")
    return _layout(text, "main") is not None


def read_ofac(mains: Sequence[Path], name: str, encoding: str | None) -> WatchList:
    """Read sets as one list. An entry that is in several of them has the same number in each."""
    frames, notes, read = list[pl.DataFrame](), list[str](), list[_File]()
    for main in mains:
        paths = {"main": main} | {part: _companion(main, part) for part in _COMPANIONS}
        files = {part: _read_file(path, part, encoding) for part, path in paths.items() if path}
        check_not_empty(files["main"].rows, str(main))
        if "alt" not in files:
            raise InputError(
                f"{main} is OFAC's list, but its aliases would be missed: put alt.csv (or cons_alt.csv for "
                "cons_prim.csv) from the same download in the same folder."
            )
        notes += _check_complete(files)
        entries = _with_whole_remarks(files)
        if cut := entries["is_cut"].sum():
            notes.append(f"{main}: remarks that go on in the comments file, which lacks them, are cut short: {cut:,}.")
        frames += _statements(entries, files)
        read += files.values()
    sha256 = hashlib.sha256("".join(f"{file.sha256}\n" for file in read).encode()).hexdigest()
    listed = as_watch_list(Statements("OFAC CSV", frames, notes), name, sha256, [file.path for file in read])
    return replace(listed, hashes=tuple(file.sha256 for file in read))


def _stem(path: Path) -> str:
    return re.sub(_SUFFIX, "", path.name.lower())


def _companion(main: Path, part: str) -> Path | None:
    """The file that is named like the main one, as `alt (2).csv` is like `sdn (2).csv`, or else as it is published."""
    stem = _stem(main)
    if "prim" in stem:
        wanted = [stem.replace("prim", part), f"cons_{part}"]
    else:
        wanted = [stem.replace("sdn", part), stem.replace("sdn", f"sdn_{part}"), part, f"sdn_{part}"]
        wanted += [] if "sdn" in stem else [f"cons_{part}"]
    beside = [path for path in sorted(main.parent.iterdir()) if path.is_file() and _stem(path) != stem]
    beside.sort(key=lambda path: path.suffix.lower() != main.suffix.lower())
    return next((path for name in wanted for path in beside if _stem(path) == name), None)


def _layout(text: bytes, part: str) -> Layout | None:
    """How the text is laid out, if it is this part of a set. A title or a header may have been put above it."""
    headers = _COLUMNS[part]
    for separator in reversed(SEPARATORS):
        skip = 0
        rows = sample_rows(text, separator, False)
        for line, row in rows.items():
            if row[0].strip().isdecimal():
                if _is_part(row, part) and (part != "add" or any(_NULL in map(str.strip, r) for r in rows.values())):
                    return Layout(separator, False, headers, skip, len(row), Style(separator))
                break
            if len(filled(row)) > 2 and row[0].strip().lower() != "ent_num":
                break
            skip = line
    return None


def _is_part(row: list[str], part: str) -> bool:
    cells, width = [cell.strip().lower() for cell in row], len(_COLUMNS[part])
    if len(cells) < width or any(cells[width:]):
        return False
    if part == "main":
        return cells[2] in KINDS or _NULL in cells
    return part == "comments" or (cells[1].isdecimal() and (part == "add" or cells[2] in ("aka", "fka", "nka")))


def _read_file(path: Path, part: str, encoding: str | None) -> _File:
    name, headers = str(path), _COLUMNS[part]
    with reading(name):
        stored = path.read_bytes()
        text = as_utf8(unpack(stored, name), encoding, name)
    if mark := _END_MARK.search(text, max(0, len(text) - 200)):
        text = text[: mark.start()]
    elif text and not re.search(rb'(?:[\r\n".]|-0- ?)\Z', text[-4:]):
        raise InputError(f"{name} is cut short in its last row. {DOWNLOAD_AGAIN}")
    layout = _layout(text, part)
    if layout is None and part == "main" and text.strip():
        raise InputError(f"{name} is not laid out like OFAC's sdn.csv. If it is another list, name the file itself.")
    layout = layout or Layout(",", False, headers, 0, len(headers), Style(","))
    rows = pl.concat(some.frame for some in read_rows([text], layout, name))
    rows = rows.select(pl.nth(position).alias(header) for position, header in enumerate(headers))
    check_cells(rows, name)
    # Remarks are cut at a fixed length, so a space at the cut belongs to them.
    rows = rows.with_columns(pl.exclude("remarks", "rest").str.strip_chars())
    rows = rows.select(pl.when(~pl.all().str.strip_chars().is_in([_NULL, ""])).then(pl.all()))
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    if len(odd := rows["id"].filter(~rows["id"].str.contains(r"^[0-9]{1,18}$").fill_null(False))):
        raise InputError(f"{name} has a row that starts with {(odd[0] or '')[:40]!r}, not a number. {DOWNLOAD_AGAIN}")
    rows = rows.with_columns(pl.col("id").cast(pl.Int64).cast(pl.String))
    return _File(path, rows, bool(mark), hashlib.sha256(stored).hexdigest())


def _check_complete(files: dict[str, _File]) -> list[str]:
    """Refuse a set with a file that is cut short between two rows. Returns notes on what stays in doubt."""
    main, addresses = files["main"], files.get("add")
    ids = main.rows["id"]
    for file in files.values():
        if len(unknown := file.rows["id"].filter(~file.rows["id"].is_in(ids.implode()))):
            raise InputError(
                f"{main.path} is cut short, or is not from the same download as {file.path.name}: it lacks entry "
                f"{unknown[0]}. {DOWNLOAD_AGAIN}"
            )
    notes = [] if addresses else [f"{main.path} has no add.csv or cons_add.csv beside it, so it has no addresses."]
    # Every entry has a row of addresses, if only an empty one, so a whole file of them vouches for the main file.
    is_vouched = addresses and addresses.is_marked and ids.is_in(addresses.rows["id"].implode()).all()
    unmarked = [file for file in files.values() if not (file.is_marked or (file is main and is_vouched))]
    if unmarked and any(file.is_marked for file in files.values()):
        raise InputError(
            f"{unmarked[0].path} lacks the end mark (byte 0x1A) that the files beside it have, so it is cut short or "
            f"was saved again by another program. {DOWNLOAD_AGAIN}"
        )
    numbers = ids.filter(~main.rows["type"].is_in(["vessel", "aircraft"]).fill_null(False)).cast(pl.Int64)
    for file in filter(None, (files["alt"], addresses)):
        beyond = (numbers > (file.rows["id"].cast(pl.Int64).max() or 0)).sum()
        doubt = f"{file.path} has nothing on the last {beyond:,} people and organisations of {main.path.name}"
        if unmarked and (beyond > _LONGEST_GAP or file.rows.is_empty()):
            raise InputError(f"{doubt}, and no end mark (byte 0x1A), so seems cut short. {DOWNLOAD_AGAIN}")
        if beyond > _LONGEST_GAP:
            notes.append(f"{doubt}. Check that they are from the same download.")
    if unmarked:
        notes.append(f"{main.path} and the files beside it lack OFAC's end mark (byte 0x1A), so may be incomplete.")
    return notes


def _with_whole_remarks(files: dict[str, _File]) -> pl.DataFrame:
    """The entries with the rest of their remarks. Where that is missing, the item that was cut is dropped."""
    comments = files["comments"].rows if "comments" in files else pl.DataFrame(schema={"id": str, "rest": str})
    rests = comments.group_by("id").agg(pl.col("rest").str.join(""))
    remarks, rest, is_cut = pl.col("remarks"), pl.col("rest"), pl.col("is_cut")
    whole = pl.when(is_cut).then(remarks.str.replace(";[^;]*$", "")).otherwise(joined(remarks, rest, separator=""))
    return (
        files["main"]
        .rows.join(rests, on="id", how="left", maintain_order="left")
        .with_columns(is_cut=(remarks.str.len_chars() == _REMARKS_LENGTH) & rest.is_null())
        .with_columns(remarks=whole.str.strip_chars())
    )


def _statements(entries: pl.DataFrame, files: dict[str, _File]) -> list[pl.DataFrame]:
    kind = keyword(pl.col("type").fill_null("entity")).replace_strict(KINDS, default=None, return_dtype=pl.String)
    parties = entries.select(
        "id",
        kind=kind,
        names="name",
        countries="flag",
        identifiers="call_sign",
        programmes=pl.col("programmes").str.extract_all(r"[^\[\];]+"),
    )
    frames = [parties, files["alt"].rows.select("id", names="name"), read_remarks(entries)]
    if "add" in files:
        is_person = pl.col("id").is_in(parties.filter(kind="person")["id"].implode())
        address = joined(pl.col("street"), pl.col("city"), pl.col("country"))
        frames.append(files["add"].rows.select("id", addresses=address, countries=pl.when(~is_person).then("country")))
    return frames
