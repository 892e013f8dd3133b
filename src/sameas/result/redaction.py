"""What a page that is passed on must leave out: the values, ids and folders that a run's own summary shows."""

import os
import re
from pathlib import PurePath
from typing import Any, get_args

from sameas.fields.plan import Kind
from sameas.result.aggregates import Aggregates, file_name

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""  # as `repr` writes a text
_QUOTATIONS = {  # for each warning that quotes something: the part that does, and what stands in its place
    r", \d{4}-\d\d-\d\d (?=\([\d,]+ rows\))": ", one date ",
    rf"^Dates such as {_QUOTED}": "Dates",
    rf", with {_QUOTED},(?= was taken for its header)": "",
    r"(?<=have since changed or gone), such as .*": ".",
    r"(entries with no name cannot be screened: \d[\d,]*), such as .*": r"\1.",
    r"^The folder of .*(?= is gone, so any alerts)": "The folder of the decision store",
    r"^.*(?= does not exist, so the alerts)": "The decision store",
}
_NAMING_COLUMNS = ("column", "read_as", "comparison", "key")  # of the aggregates


def redacted_warnings(run: dict[str, Any]) -> list[str]:
    """`run` is the contents of run.json."""
    names, warnings = _doubtful_names(run), []
    for warning in run["warnings"]:
        for quotation, replacement in _QUOTATIONS.items():
            warning = re.sub(quotation, replacement, warning, flags=re.DOTALL)
        warnings.append(_renamed(_without_folders(warning, run), names))
    return warnings


def redacted_aggregates(aggregates: Aggregates, run: dict[str, Any]) -> Aggregates:
    """Where a header may be a record, its columns go by their numbers."""
    if not (names := _doubtful_names(run)):
        return aggregates

    def redacted(column: str, cells: list[Any]) -> list[Any]:
        if column not in _NAMING_COLUMNS:
            return cells
        return [names.get(repr(cell)) or _renamed(cell, names) for cell in cells]

    return {
        title: {column: redacted(column, cells) for column, cells in table.items()}
        for title, table in aggregates.items()
    }


def _without_folders(warning: str, run: dict[str, Any]) -> str:
    tables = sorted(run["inputs"], key=lambda table: -len(table["name"]))
    for table in tables:
        if re.search(r"\w.*[/\\]|[/\\].*\w", table["name"]):
            warning = warning.replace(table["name"], file_name(table))
    for table in tables:  # the notes on a watch list name the files beside it too
        folder = str(PurePath(table["name"]).parent)
        if re.search(r"\w", folder):
            warning = warning.replace(folder + os.sep, "")
    return warning


def _doubtful_names(run: dict[str, Any]) -> dict[str, str]:
    """A number for each column of a header that may be a record, in quotes, and for each field named after one."""
    names = {}
    for table in run["inputs"]:
        if any(warning.startswith(f"The first row of {table['name']}, with ") for warning in run["warnings"]):
            for number, column in enumerate(table.get("filled", ()), 1):
                names[repr(column)] = f"#{number}"
                used = table["columns"].get(column)
                if used and used["field"] not in get_args(Kind):
                    names[used["field"]] = f"#{number}"
    return names


def _renamed(text: str, names: dict[str, str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", names[name], text)
    return text
