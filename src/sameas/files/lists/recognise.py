"""Telling the formats apart by their content."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from sameas.errors import InputError
from sameas.files.decoding import as_utf8
from sameas.files.lists import csl, eu, followthemoney, ofac, opensanctions, uk, un
from sameas.files.lists.columns import Columns, check_last_cell
from sameas.files.lists.parties import WatchList, as_watch_list, check_not_empty
from sameas.files.packing import unpack
from sameas.files.parquet import SUFFIXES
from sameas.files.tables import Source, Table, binary_format, parse_table, read_table, reading, source_name

_START = 4096  # bytes that hold a title and a header


def read_list(source: Source, *, label: str, encoding: str | None = None) -> WatchList | Table:
    """Read a published watch list. Any other table comes back as `read_table` gives it.

    Raises `InputError` for a list that is empty or shows signs of having been cut short.

    >>> import polars as pl
    >>> targets = pl.DataFrame({"id": ["Q1"], "schema": ["Vessel"], "name": ["Tern"], "aliases": ["Gull;Skua"]})
    >>> read_list(targets, label="list").parties.select("id", "kind", "names").rows()
    [('Q1', 'vessel', ['Tern', 'Gull', 'Skua'])]
    """
    name = source_name(source, label)
    with reading(name):
        if not isinstance(source, str | os.PathLike):
            return _from_table(read_table(source, label=label), [])
        path = Path(name)
        if not path.is_dir():
            return _read_file(path, name, encoding)
        if mains := ofac.main_files(path):
            return ofac.read_ofac(mains, name, encoding)
        if not any(entry.is_dir() or entry.suffix.lower() in SUFFIXES for entry in path.iterdir()):
            raise InputError(f"{name} holds no sdn.csv, cons_prim.csv or .parquet files. Name the list's own file.")
        return _from_table(read_table(source, label=label), [path])


def _read_file(path: Path, name: str, encoding: str | None) -> WatchList | Table:
    stored = path.read_bytes()
    data, sha256 = unpack(stored, name), hashlib.sha256(stored).hexdigest()
    if un.is_xml(data):
        return as_watch_list(un.read_un(data, name), name, sha256, [path])
    if binary_format(data):
        return _from_table(parse_table(data, name, None, sha256), [path])
    text = as_utf8(data, encoding, name)
    if followthemoney.is_followthemoney(text):
        return as_watch_list(followthemoney.read_followthemoney(text, name), name, sha256, [path])
    if ofac.is_main_file(text, name):
        return ofac.read_ofac([path], name, encoding)
    start = text[:_START].decode(errors="ignore")
    eu.check_version(start, name)
    table = parse_table(text, name, None, sha256)
    listed = _from_table(table, [path])
    if isinstance(listed, Table):
        return listed
    if not text.endswith((b"\n", b"\r", b'"', b"}")):
        check_last_cell(table)
    return replace(listed, edition=listed.edition or uk.report_date(start))


def _from_table(table: Table, paths: list[Path]) -> WatchList | Table:
    check_not_empty(table.frame, table.name)
    columns = Columns(table)
    for read in (opensanctions.read_targets, uk.read_uk, eu.read_eu, csl.read_csl):
        if statements := read(columns):
            statements = statements._replace(notes=[*table.notes, *statements.notes])
            return as_watch_list(statements, table.name, table.sha256, paths)
    return table
