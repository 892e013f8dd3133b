"""Choosing the sheet of a workbook that holds the table, so that no other goes unread in silence."""

import re
from collections.abc import Sequence

import fastexcel
import polars as pl

from sameas.errors import InputError

_NOTE_ROWS = 50  # a page. Anything longer is data
_NOTE_TITLE = r"(?i)\W*(read\W?me|notes?|info(rmation)?|about|cover|help|instructions|legend|metadata|disclaimer)\W*"


def choose_sheet(
    sheets: Sequence[fastexcel.ExcelSheet], name: str
) -> tuple[fastexcel.ExcelSheet | None, tuple[str, ...]]:
    """The one sheet in use that is not plainly a note, if any is in use, and a warning for each note."""
    used = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in used if not _is_note(sheet)] or used
    if len(tables) > 1:
        titles = ", ".join(repr(sheet.name) + " (hidden)" * (sheet.visible != "visible") for sheet in tables[:5])
        raise InputError(
            f"{name} has {len(tables)} sheets in use ({titles}), and any of them may hold records. "
            "Put all the records on one sheet, and delete the others."
        )
    if tables and tables[0].visible != "visible":
        raise InputError(f"{name} has its only table on the hidden sheet {tables[0].name!r}. Unhide it.")
    notes = tuple(
        f"{name}: sheet {number}, named {sheet.name!r}, was taken for a note and was not read."
        for number, sheet in enumerate(sheets, 1)
        if sheet.height and sheet is not tables[0]
    )
    return next(iter(tables), None), notes


def widest_sheet(sheets: Sequence[fastexcel.ExcelSheet]) -> fastexcel.ExcelSheet | None:
    """The sheet with the most columns, of those that are visible and in use.

    Up to version 0.3.0, a workbook was read from this one or refused.
    """
    used = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
    return max(used, key=lambda sheet: sheet.width, default=None)


def _is_note(sheet: fastexcel.ExcelSheet) -> bool:
    """A page of one column that has only sentences, or is called a note and has more of other lines than of names."""
    if sheet.width > 1 or sheet.height > _NOTE_ROWS:
        return False
    lines = [line.strip() for line in pl.DataFrame(sheet).to_series().drop_nulls() if line.strip()]
    below = [line for line in lines if not re.fullmatch(_NOTE_TITLE, line)]
    if all(map(_is_sentence, below)):
        return True
    is_titled = re.fullmatch(_NOTE_TITLE, sheet.name) or re.fullmatch(_NOTE_TITLE, lines[0])
    return bool(is_titled) and 2 * sum(map(_may_be_name, below)) < len(below)


def _is_sentence(line: str) -> bool:
    """Words in lower case that end in a stop or state a year, with no two capitalised ones in a row."""
    shape = "".join("l" if word.islower() else "U" for word in re.findall(r"[^\W\d_]+", line))
    is_ended = shape.count("l") >= 2 and line.endswith((".", "!", "?"))
    return "UU" not in shape and shape.startswith("Ul") and (is_ended or bool(re.search(r"\b(19|20)\d\d\b", line)))


def _may_be_name(line: str) -> bool:
    """Unless it is a sentence, has a colon, or has both capitals and a word in lower case too long for a particle."""
    is_prose = not line.islower() and any(word.islower() for word in re.findall(r"[^\W\d_]{4,}", line))
    return not (is_prose or ":" in line or _is_sentence(line))
