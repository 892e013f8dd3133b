import datetime as dt

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.parse.dates import LATEST_SHORT_YEAR, date_order, parse_dates, parse_month, parse_number

seeded = settings(derandomize=True, deadline=None, max_examples=15, database=None)


def column(values):
    return pl.Series(values, dtype=pl.String)


def firsts(values, order=None):
    return parse_dates(column(values), order)["first"].to_list()


def number(date):
    return int(date.strftime("%Y%m%d"))


@pytest.mark.parametrize(
    "value",
    [
        *("1975-03-12", "1975-3-12", "1975/03/12", "1975.03.12", " 1975 03 12 ", "19750312", "19750312.0"),
        *("12.3.1975", "12. 3. 1975", "12.03.75", "12 - 03 - 1975", "12031975", "27465", "27465.75"),
        *("12 Mar 1975", "12-MAR-75", "12MAR1975", "March 12th, 1975", "Wednesday, 12 March 1975", "1975 Mar 12"),
        *("12. maaliskuuta 1975", "den 12 mars 1975", "12. März 1975", "12 de marzo de 1975", "12 III 1975 r."),
        *("12 марта 1975 г.", "1975年3月12日", "١٩٧٥-٠٣-١٢", "exact 1975-03-12", "75/3/12"),
        *("1975-03-12 00:00:00", "1975-03-12T23:59:59.123Z", "1975-03-12T10:00:00+02:00", "1975-03-12 10:00-0500"),
        *("12.3.1975 0.00", "12.3.1975 klo 10.30", "Mar 12 1975 1:05 PM", "Wed Mar 12 10:00:00 UTC 1975"),
        *("12MAR1975:00:00:00", "19750312T101500Z", "19750312101500"),
    ],
)
def test_ways_to_write_one_day(value):
    assert parse_dates(column([value]), None).row(0) == (19750312, 19750312, True)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1975", "1975.0", "1975-00-00", "1975-??-??", "xx.xx.1975", "00/00/1975"], (19750000, 19750000, True)),
        (["1975-03", "3/1975", "March 1975", "Mar-75", "197503", "19750300"], (19750300, 19750300, True)),
        (["circa 1951", "approximately 1951", "c. 1951", "~1951", "noin 1951"], (19500000, 19520000, True)),
        (["1958 to 1964", "between 1958 and 1964", "between 1958 1964", "1964 to 1958"], (19580000, 19640000, True)),
        (["1958-1964", "1958–1964", "1958 - 1964", "1958..1964", "1958/1964"], (19580000, 19640000, True)),
        (["circa 1958-1964", "1958 to 1964 approx."], (19570000, 19650000, True)),
        (["01 Jan 1989 to 31 Dec 1989", "1989-01-01/1989-12-31", "1.1.1989–31.12.1989"], (19890101, 19891231, True)),
        (["1950s"], (19500000, 19590000, True)),
        (["1616-04-23", "23 April 1616"], (16160423, 16160423, True)),
        (["2000-02-29"], (20000229, 20000229, True)),
        (["1900-02-29"], (19000229, 19000229, False)),
        (["1975-02-30", "30.2.1975", "30 Feb 1975"], (19750230, 19750230, False)),
        (["1857-11-80"], (18571180, 18571180, False)),
        (["19751312"], (19751312, 19751312, False)),
        (["9175-03-12"], (91750312, 91750312, False)),
        ([None, "", "unknown", "n/a", "0", "0000-00-00", "00/00/00", "00000000", "9999-12-31"], (None, None, False)),
        (["soon", "before 1975", "12 March", "42", "4711", "1975 to", "1-2-3-4", "Mar Apr 1975"], (None, None, False)),
        (["dd/mm/1965", "DD/MM/1965", "--/--/1965"], (19650000, 19650000, True)),
        (["dd/03/1965", "00/03/1965"], (19650300, 19650300, True)),
        (["12 to 15 March 1975", "between 12 and 15 Mar. 1975"], (19750312, 19750315, True)),
        (["Between Aug. and Sep. 1977", "Aug 1977 to Sep 1977"], (19770800, 19770900, True)),
        (["dd/mm/yyyy", "24/06/1402 (Hijri Calendar)", "30-35 years old"], (None, None, False)),
        (["12 to 15 March", "1975 " * 1000, "123456789"], (None, None, False)),
    ],
)
def test_partial_ranged_impossible_and_unknown_dates(values, expected):
    assert parse_dates(column(values), None).rows() == [expected] * len(values)


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("day-first", [19750403, 19750403, 19750403, 20050403, 19752503]),
        ("month-first", [19750304, 19750304, 19750304, 20050304, 19750325]),
        ("year-first", [19750403, 19750403, 19750403, 20030405, 19750325]),
        (None, [19750403, 19750403, 19750403, 20050403, 19750325]),
    ],
)
def test_an_order_applies_only_where_one_is_needed(order, expected):
    assert firsts(["03/04/1975", "3.4.1975", "03041975", "03/04/05", "03/25/1975"], order) == expected
    assert firsts(["1975-03-04", "19750304", "4 Mar 1975", "04/04/1975"], order) == [19750304] * 3 + [19750404]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["27465", "29221", "1975"], [19750312, 19800101, 19750000]),
        (["27465", "1975", "1500", "9000"], [19750312, 19050528, 19040208, 19240821]),
        (["27465", "1", "59", "60", "61"], [19750312, 19000101, 19000228, None, 19000301]),
        ([*map(str, range(1970, 1990)), "19755"], [*range(19700000, 19900000, 10000), None]),
        (["12031975", "1031975", "25121980"], [19750312, 19750301, 19801225]),
        (["120375", "251280", "10375"], [19750312, 19801225, 19750301]),
        (["750312", "801225"], [19750312, 19801225]),
        (["19750312", "12031975"], [19750312, 19750312]),
        ([*map(str, range(19750301, 19750320)), "19111915"], [*range(19750301, 19750320), 19111915]),
    ],
)
def test_the_column_decides_what_a_bare_number_is(values, expected):
    assert firsts(values) == expected


DAY_FIRST = [f"{day}/03/1975" for day in range(1, 29)]
MONTH_FIRST = [f"03/{day}/1975" for day in range(1, 29)]
FIRST_OF_MONTH = [f"01/{month}/{year}" for month in range(1, 13) for year in range(1970, 1975)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (DAY_FIRST, ("day-first", False)),
        (MONTH_FIRST, ("month-first", False)),
        ([*DAY_FIRST, "03/25/1975", "45/45/1975"], ("day-first", False)),
        (["25031975", "03041975"], ("day-first", False)),
        (["3.25.1975", "3.4.1975"], ("month-first", False)),
        (["75/03/12", "03/04/05"], ("year-first", False)),
        (["3/25/75 10:00"], ("month-first", False)),
        (["1975-03-04", "19750304", "4 Mar 1975", "1975", "27465", "01/01/1975", None, "n/a"], (None, False)),
        (["3.4.1975"], (None, False)),
        (["03/04/1975", "1975-03-25"], (None, True)),
        (["25/03/12"], (None, True)),
        (DAY_FIRST + MONTH_FIRST, (None, True)),
        ([*FIRST_OF_MONTH, "01/21/1975"], (None, True)),
    ],
)
def test_date_order(values, expected):
    assert date_order(column(values)) == expected


@pytest.mark.parametrize(
    ("layout", "order"),
    [
        ("%Y-%m-%d", None),
        ("%Y%m%d", "day-first"),
        ("%d%m%Y", "day-first"),
        ("%m%d%Y", "month-first"),
        ("%d.%m.%Y", None),
        ("%m/%d/%Y %I:%M %p", "month-first"),
        ("%A, %B %d, %Y", None),
    ],
)
@seeded
@given(st.lists(st.dates(dt.date(1500, 1, 1), dt.date(2099, 12, 31)), max_size=20))
def test_dates_come_back_as_datetime_wrote_them(layout, order, dates):
    parsed = parse_dates(column([date.strftime(layout) for date in dates]), order)
    assert parsed.rows() == [(number(date), number(date), True) for date in dates]


@seeded
@given(st.lists(st.dates(dt.date(LATEST_SHORT_YEAR - 98, 1, 1), dt.date(LATEST_SHORT_YEAR, 12, 31)), max_size=20))
def test_short_years_and_serials_agree_with_datetime(dates):
    expected = [number(date) for date in dates]
    assert firsts([date.strftime("%d/%m/%y") for date in dates], "day-first") == expected
    assert firsts([date.strftime("%y-%m-%d") for date in dates], "year-first") == expected
    assert firsts([str((date - dt.date(1899, 12, 30)).days) for date in dates]) == expected


def test_valid_means_that_the_calendar_has_the_day():
    def exists(*parts):
        try:
            return bool(dt.date(*parts))
        except ValueError:
            return False

    days = [(y, m, d) for y in (1900, 1975, 1976, 2000) for m in range(1, 15) for d in range(1, 34)]
    parsed = parse_dates(column([f"{y}-{m}-{d}" for y, m, d in days]), None)
    assert parsed["valid"].to_list() == [exists(*day) for day in days]


@seeded
@given(st.lists(st.lists(st.sampled_from(["1975", "12", "3", "00", "mar", "to", "c", *" -./"])).map("".join)))
def test_any_jumble_gives_an_interval_or_nothing(values):
    for first, last, valid in parse_dates(column(values), None).rows():
        assert (last, valid) == (None, False) if first is None else first <= last


def test_months():
    cases = {"1": 1, "09": 9, "12.0": 12, "Sept.": 9, "Kesäkuu": 6, "août": 8, "0": None, "-1": None, "13": None}
    assert parse_month(column(list(cases))).to_list() == list(cases.values())


def test_numbers():
    cases = {"42": 42, " 042 ": 42, "42.0": 42, "42,5": 42, "42 years": 42, "42 years old": 42, "42-vuotias": 42}
    cases |= {"42 år": 42, "age 42": 42, "42y 3m": 42, "6 months": 0, "30 months": 2, "3 days": 0, "12th": 12}
    cases |= dict.fromkeys(["-1", "40-49", "<18", "65+", "1,975", "42 kg", "1975-03-12", "9" * 30, "", "n/a", None])
    assert parse_number(column(list(cases))).to_list() == list(cases.values())
