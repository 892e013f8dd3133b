"""What a page that is passed on must leave out: the values, ids and folders that a run's own summary shows."""

import os
import re
import tomllib
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, get_args

from sameas.fields.plan import Kind
from sameas.report.tables import Aggregates, file_name

_WITHHELD = "A warning is left out here, since it may quote the data. It is in the summary and in run.json."
_NAMING_COLUMNS = ("column", "read_as", "comparison", "key", "columns", "comparisons")  # of the aggregates


def redacted_warnings(run: dict[str, Any]) -> list[str]:
    """The warnings of a run, without their values.

    `run` is the contents of run.json. A warning of no known form is withheld, so nothing shows by oversight.
    """
    return list(chain(*like_warnings(run)))


def like_warnings(run: dict[str, Any]) -> list[list[str]]:
    """The `redacted_warnings`, with those of one form together."""
    names, tables = _doubtful_names(run), "|".join(re.escape(file_name(table)) for table in _inputs(run))
    forms, groups = _forms(tables), dict[str, list[str]]()

    def public(warning: str) -> tuple[str, str]:
        found = ((re.fullmatch(form, warning, re.DOTALL), shown) for form, shown in forms)
        return next(((match.re.pattern, match.expand(shown)) for match, shown in found if match), ("", _WITHHELD))

    for form, text in (public(_without_folders(warning, run)) for warning in run["warnings"]):
        groups.setdefault(form, []).append(_renamed(text, names))
    return list(groups.values())


def _inputs(run: dict[str, Any]) -> list[dict[str, Any]]:
    """The tables of a run, and the sources that `resolve` stacked into its table."""
    return [*run["inputs"], *run.get("sources", ())]


def _forms(tables: str) -> list[tuple[str, str]]:
    """The pattern of each warning, and what is shown of a match."""
    data = tomllib.loads(Path(__file__).with_name("warnings.toml").read_text(encoding="utf-8"))
    forms = [*((f"{start}.*", r"\g<0>") for start in data["plain"]), *data["quoting"].items()]
    return [(form.replace("TABLE", f"(?:{tables})"), shown) for form, shown in forms]


def redacted_aggregates(aggregates: Aggregates, run: dict[str, Any]) -> Aggregates:
    """The figures of a report, safe to pass on. Where a header may be a record, its columns go by their numbers."""
    if not (names := _doubtful_names(run)):
        return aggregates

    def redacted(column: str, cells: list[Any]) -> list[Any]:
        if column not in _NAMING_COLUMNS:
            return cells
        return [
            redacted(column, cell) if isinstance(cell, list) else names.get(repr(cell)) or _renamed(cell, names)
            for cell in cells
        ]

    return {
        title: {column: redacted(column, cells) for column, cells in table.items()}
        for title, table in aggregates.items()
    }


def _without_folders(warning: str, run: dict[str, Any]) -> str:
    tables = sorted(_inputs(run), key=lambda table: -len(table["name"]))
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
    for table in _inputs(run):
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
