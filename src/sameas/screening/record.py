"""The profile of one customer, from plain Python values. The usual spellings never wait for Polars."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from functools import lru_cache

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.date_cleaning import SENTINELS
from sameas.fields.labels import Sex
from sameas.fields.locations import Country
from sameas.names.normalising import plain_lines
from sameas.parse.countries import exact_names
from sameas.parse.dates import date_order, parse_dates
from sameas.parse.folding import placeholders
from sameas.screening.profiles import DATE_DIGITS, DETAILS, Detail, Profiles, Values
from sameas.settings.options import DateOrder

Value = str | int | date | None
type Given = Value | Iterable[Value]
_ISO = re.compile(r"((?:19|20)\d\d)(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01])(?: 00:00:00)?)?)?", re.ASCII)


def record_profile(given: dict[Detail, Given], order: DateOrder | None) -> Profiles:
    texts = {detail: _texts(given.get(detail)) for detail in DETAILS}
    if all(not line or line in placeholders(True) for line in plain_lines(texts["names"])):
        raise InputError(f"the name is {given['names']!r}, so there is nothing to screen. Give the customer's name.")
    items = {detail: np.array(own, object) for detail, own in texts.items()}
    items["birth_dates"] = np.array([one for text in texts["birth_dates"] if (one := _date(text, order))], np.int64)
    items["sex"] = np.array(list(filter(None, map(_sex, texts["sex"]))), object)
    items["countries"] = np.array(list(filter(None, map(_country, texts["countries"]))), object)
    return {detail: Values(np.array([0, len(own)]), own) for detail, own in items.items()}


def _texts(given: Given) -> list[str]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]
    if wrong := [value for value in values if not isinstance(value, Value | float) or isinstance(value, bool)]:
        raise InputError(f"{wrong[0]!r} cannot be screened. Give text, a number, a date, or a list of those.")
    return [text for value in values if value is not None and value == value and (text := str(value).strip())]


def _date(text: str, order: DateOrder | None) -> int:
    """As in a profile, or 0 for no date."""
    if parts := _ISO.fullmatch(text):
        first = last = int("".join(parts.groups("00")))
    else:
        first, last = _parse_date(text, order)
    return 0 if first in SENTINELS else first * DATE_DIGITS + last


@lru_cache(1 << 16)
def _parse_date(text: str, order: DateOrder | None) -> tuple[int, int]:
    if order is None and date_order(pl.Series([text])).ambiguous:
        raise InputError(f"the birth date {text!r} could be day first or month first. State the Screener's date_order.")
    first, last, _ = parse_dates(pl.Series([text]), order).row(0)
    if first is None and (line := plain_lines([text])[0]).strip("09 ") and line not in placeholders(False):
        raise InputError(f"the birth date {text!r} is not understood. Write it as 1975-03-12, or leave it out.")
    return first or 0, last or 0


@lru_cache(1 << 12)
def _sex(text: str) -> str | None:
    return Sex.spelling.clean(pl.Series([text])).item()  # type: ignore[no-any-return]


@lru_cache(1 << 12)
def _country(text: str) -> str | None:
    return exact_names().get(plain_lines([text])[0]) or Country.spelling.clean(pl.Series([text])).item()
