"""Which edition of a list was screened, and how old it was."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

from sameas.screening.parties import ReadList

STALE = 30  # days; each of the large publishers amends its list several times a month


def describe_edition(one: ReadList, today: date) -> dict[str, Any]:
    """For run.json. A list that states no date is at least as old as its files."""
    files = {path.name: sha256 for path, sha256 in zip(one.paths, one.hashes or [one.table.sha256], strict=False)}
    saved = min((datetime.fromtimestamp(path.stat().st_mtime, UTC).date() for path in one.paths), default=None)
    dated = one.edition or saved
    return {
        "edition": one.edition and one.edition.isoformat(),
        "file_date": saved and saved.isoformat(),
        "age_in_days": dated and max((today - dated).days, 0),
        "files": files,
    }


def edition_text(one: dict[str, Any]) -> str:
    """`one` is an input of run.json.

    >>> edition_text({"edition": "2026-02-27", "age_in_days": 3})
    'edition of 2026-02-27, 3 days old'
    """
    if (age := one.get("age_in_days")) is None:
        return "no date is known"
    old = f"{age:,} {'day' if age == 1 else 'days'} old"
    if one["edition"]:
        return f"edition of {one['edition']}, {old}"
    return f"no date is stated, and the file of {one['file_date']} is {old}"


def stale_warnings(one: dict[str, Any]) -> Iterator[str]:
    """A table of the user's own may rightly stay as it is."""
    if one["list_format"] and (one["age_in_days"] or 0) > STALE:
        yield f"{one['name']} may be out of date: {edition_text(one)}. Download the latest edition."
