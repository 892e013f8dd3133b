"""The day on which a publisher made a list."""

import re
from contextlib import suppress
from datetime import date

_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%d-%b-%Y", "%d-%b-%y", "%d.%m.%Y", "%d %B %Y")  # every publisher's is day first


def edition_date(text: str | None) -> date | None:
    """The date that a list gives for its edition.

    None if it is no date, or is one that lies ahead, as when a spreadsheet has swapped the day and the month.

    >>> edition_date("2026-02-27T00:00:09.554Z"), edition_date("03-Jun-2026"), edition_date("soon")
    (datetime.date(2026, 2, 27), datetime.date(2026, 6, 3), None)
    """
    day = re.sub(r"[T ]\d\d?:\d\d.*", "", (text or "").strip())
    for form in _FORMATS:
        with suppress(ValueError):
            found = date.strptime(day, form)
            return found if (found - date.today()).days <= 1 else None
    return None
