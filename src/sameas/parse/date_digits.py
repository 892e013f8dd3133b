"""Dates written as one number: a year, a compact date or a spreadsheet's count of days. The column decides which."""

import numpy as np

from sameas.parse.date_text import Numbers
from sameas.runtime.arrays import Bools, Longs

_LAST_SERIAL = 73_050  # the end of 2099
_SERIAL_ZERO = np.datetime64("1899-12-30")
_PHANTOM_LEAP_DAY = 60  # spreadsheets count a 29 February 1900, which never was
_STRAY_SHARE = 0.1  # a layout that so few of a column's dates have is a typo in some other layout


def split_digits(numbers: Numbers) -> Numbers:
    """The same dates, with compact ones and serials split into three numbers."""
    number = numbers.value[0]
    digits = np.where(numbers.width[1] == 0, numbers.width[0], 0)
    if not (digits > 4).any():
        return numbers
    value, width = numbers.value.copy(), numbers.width.copy()

    def split(rows: Bools, widths: tuple[int, int, int], whole: Longs) -> None:
        _, middle, last = widths
        value[:, rows] = whole // 10 ** (middle + last), whole // 10**last % 10**middle, whole % 10**last
        width[:, rows] = np.array(widths)[:, None]

    year_last = _year_last(number, digits)
    split(year_last, (2, 2, 4), number[year_last])
    year_first = (digits == 8) & ~year_last
    split(year_first, (4, 2, 2), number[year_first])

    six = digits == 6
    if _most(_between(number // 100, 1800, 2099) & _between(number % 100, 1, 12), six):
        split(six, (4, 2, 0), number[six])
    elif six.sum() > (digits == 5).sum():
        short = six | (digits == 5)  # a spreadsheet drops the leading zero
        split(short, (2, 2, 2), number[short])
    else:
        serials = _serials(number, digits, dates=int((numbers.width[0] != 0).sum()))
        split(serials, (4, 2, 2), _from_serials(number[serials]))
    return Numbers(value, width, numbers.dotted)


def _year_last(number: Longs, digits: Longs) -> Bools:
    """Which numbers are ddmmyyyy or mmddyyyy. Their years cannot be mistaken for a month and day."""
    long = digits >= 7
    first, second = number // 1_000_000, number // 10_000 % 100
    ends_in_year = _between(number % 10_000, 1500, 2099) & (np.maximum(first, second) <= 31)
    ends_in_year &= long & (np.minimum(first, second) <= 12)
    if not _most(ends_in_year, long):
        return ends_in_year if ends_in_year.sum() > _STRAY_SHARE * long.sum() else np.zeros(len(long), dtype=np.bool_)
    starts_with_year = _between(number // 10_000, 1300, 2099) & (number % 10_000 <= 1231)
    return np.asarray(long & ~starts_with_year)


def _serials(number: Longs, digits: Longs, *, dates: int) -> Bools:
    """Which numbers count days. One like 1975 is a day in 1905 only where the days around it are in use too."""
    late = (digits == 5) & _between(number, 10_000, _LAST_SERIAL)
    if late.sum() <= _STRAY_SHARE * dates:
        return np.zeros(len(late), dtype=np.bool_)
    small = _between(digits, 1, 4) & (number > 0) & (number != _PHANTOM_LEAP_DAY)
    like_years = small & _between(number, 1800, 2099)
    early = small & ~like_years
    return np.asarray(late | (small if early.sum() > like_years.sum() else early))


def _from_serials(serials: Longs) -> Longs:
    """Serials as YYYYMMDD."""
    days = _SERIAL_ZERO + (serials + (serials < _PHANTOM_LEAP_DAY)).astype("timedelta64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    return np.asarray((year + 1970) * 10_000 + (month + 1) * 100 + (days - months).astype(np.int64) + 1)


def _between(number: Longs, low: int, high: int) -> Bools:
    return (number >= low) & (number <= high)


def _most(holds: Bools, among: Bools) -> bool:
    return bool(2 * (holds & among).sum() > among.sum())
