"""Noticing that a table has no header, before its first record is taken for one and lost."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sameas.errors import InputError

_YEAR = r"(19|20)\d\d"
_LONGEST = 200  # characters of a cell that are looked at


def check_is_header(headers: Sequence[str], records: Sequence[Sequence[str]], name: str) -> None:
    """Refuse a first row in which more cells are like the values below them than unlike."""
    headers = [header.strip()[:_LONGEST] for header in headers]
    if _is_numbering(headers):
        return
    records = [row for row in records if [cell.strip(' \ufeff"') for cell in row] != headers]  # reported elsewhere
    votes = {
        position: _likeness(header, values)
        for position, header in enumerate(headers)
        if header
        and (values := [cell for row in records if position < len(row) and (cell := row[position][:_LONGEST].strip())])
    }
    if sum(votes.values()) > 0:
        example = headers[max(votes, key=votes.__getitem__)]
        raise InputError(
            f"{name} seems to have no header: its first row holds {example[:80]!r}, which is like the values below "
            "it. Add a first row that names the columns, such as id,name,birth_date."
        )


def _is_numbering(headers: Sequence[str]) -> bool:
    """Headers such as 0, 1, 2 or c1, c2, c3."""
    numbered = [match for header in headers if (match := re.fullmatch(r"(\D*)(\d{1,4})", header))]
    is_counting = all(left[1] == right[1] and int(left[2]) + 1 == int(right[2]) for left, right in pairwise(numbered))
    return is_counting and (len(numbered) > max(1, len(headers) / 2) or [match[0] for match in numbered] == ["0"])


def _likeness(header: str, values: Sequence[str]) -> int:
    """1 for a cell that is like the values, -1 for one that is not, and 0 for words above words."""
    form = _form(header)
    forms = [_form(value) for value in values]
    if form:
        if re.fullmatch(_YEAR, header) and not any(re.search(_YEAR, value) for value in values):
            return -1
        return 1 if 2 * forms.count(form) > len(forms) else 0 if any(forms) else -1
    if all(forms):
        return -1
    return int(values.count(header) > 1 and len(set(values)) > 1)


def _form(cell: str) -> str:
    """What e-mail addresses, numbers and dates, or codes of one series have in common. Empty for plain words."""
    if re.search(r"\w@\w", cell):
        return "@"
    if re.match(r"[+(]?\d(?!(st|nd|rd|th) \D*$)", cell) or re.search(rf"\d,? {_YEAR}$", cell):
        return "0"
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else ""
