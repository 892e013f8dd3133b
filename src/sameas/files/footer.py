"""Totals, counts and remarks below the records of a text file or a sheet.

A plain footer is set aside with a note. A row that may as well be a record is refused.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.header import SAMPLE_ROWS, Rows
from sameas.files.quotes import CODE

FOOTER_ROWS = 8  # the most that are looked at: a total, a few statistics, and who exported it
_FEW = 3  # records, or values in a sum. Fewer show no pattern, and add up to the next one by chance
_ROUNDING = 0.0051  # a total may be rounded to cents

# Any of these words may be somebody's name, so one counts only with the shape of its row. Other languages go by sums.
_WORD = r"(totals?|totaa?l[et]?|sum|summ[ae]|gesamt|count)"
_ROWS = r"(rows?|records?|lines?|entries|row\(s\))"
_LABEL = rf"(?i)^\W*((grand|sub|overall)\W?)?{_WORD}\W*$"
_PHRASE = rf"(?i)^\W*((grand|sub)\W?totals?\W*|{_WORD} ?[:=][\W\d]*)$"  # which nobody is called
_COUNT = (
    rf"(?i)^\W*(total\W+)?(\d[\d,. ]* {_ROWS}( (selected|affected|returned|fetched|exported|found|in set\b.*))?"
    rf"|(total |number of )?{_ROWS}( count)?\W+\d[\d,. ]*)\W*$"
)
_NUMBER = r"^\s*[-(]?(\p{Sc}\s?)?-?(\d+|\d{1,3}([,.'\s]\d{3})+)([.,]\d+)?(\s?\p{Sc})?\)?\s*$"
_DATE = r"\d+-\d+-\d+|\d+/\d+/\d+|\d+\.\d\d?\.\d+"  # whose parts count nothing
_ID_HEADER = r"(?i:(^|[\W_])(id|no|nr|key|ref))\W*$|[a-z]I[dD]$"


class _Verdict(Enum):
    RECORD = auto()
    DOUBT = auto()  # may be a record, even below a footer
    REMARK = auto()  # is part of a footer if a plain one stands beside it
    FOOTER = auto()


class _Sum(NamedTuple):
    total: float = 0.0
    terms: int = 0  # other than zero


class _Above(NamedTuple):
    """The records above a row."""

    sample: pl.DataFrame
    records: int
    sums: dict[int, _Sum]  # of the columns of numbers, by position

    def and_then(self, records: pl.DataFrame) -> _Above:
        sample = pl.concat([self.sample, records.head(SAMPLE_ROWS - self.sample.height)])
        sums = {}
        for position, column in enumerate(sample):
            if 2 * column.str.contains(_NUMBER).sum() >= column.count():
                numbers, before = _numbers(records.to_series(position)), self.sums.get(position, _Sum())
                sums[position] = _Sum(before.total + float(numbers.sum()), before.terms + int((numbers != 0).sum()))
        return _Above(sample, self.records + records.height, sums)


class Footer:
    """Takes the footer off a table, unless it is read as `literal`. `unit` is what the table's lines are called."""

    def __init__(self, headers: Sequence[str], name: str, unit: str, *, literal: bool = False) -> None:
        self._headers, self._name, self._unit, self._literal = headers, name, unit, literal
        self.last_lines: list[int] = []
        """Of the last rows that are not blank, once the table has been read through."""
        self.lines: list[int] = []
        """Those of them that were set aside."""

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.lines:
            return ()
        first, last = self.lines[0], self.lines[-1]
        where = f"{self._unit} {first}" if first == last else f"{self._unit}s {first} to {last}"
        return (f"{self._name}, {where}: a total or other footer was set aside, and is not a record.",)

    def without(self, parts: Iterable[Rows]) -> Iterator[pl.DataFrame]:
        """The other rows, blank ones included. The last few are held back until the next part shows what they are."""
        if self._literal:
            yield from (part.frame for part in parts)
            return
        parts = iter(parts)
        held = next(parts)
        above = _Above(held.frame.clear(), 0, {})
        for part in parts:
            passed, held = _split(held)
            if passed.frame.height:
                self._check_inside(passed, above.sample)
                yield passed.frame
                above = above.and_then(_used(passed).frame)
            held = Rows(pl.concat([held.frame, part.frame]), pl.concat([held.lines, part.lines]))
        passed, held = _split(held)
        self._check_inside(passed, above.sample)
        self._find(_used(held), above, _used(passed).frame)
        yield pl.concat([passed.frame, held.frame.filter(~held.lines.is_in(self.lines))])

    def _find(self, last: Rows, above: _Above, between: pl.DataFrame) -> None:
        self.last_lines, verdicts = last.lines.to_list(), dict[int, _Verdict]()
        first = pl.concat([above.sample, between.head(SAMPLE_ROWS), last.frame]).head(SAMPLE_ROWS)
        records, is_summed = above.records + between.height, False
        for at, (line, row) in enumerate(zip(self.last_lines, last.frame.rows(), strict=True)):
            start = at - len(verdicts)  # of the footer, if there is one
            sample = first.head(records + start)
            if sample.is_empty() or self._is_plain_record(row, sample):
                verdict = _Verdict.RECORD
            else:
                if not is_summed:  # most tables never need their sums
                    above, is_summed = above.and_then(between), True
                verdict = self._judge(row, above.and_then(last.frame.head(start)))
            if verdict != _Verdict.RECORD:
                verdicts[line] = verdict
            elif totals := [line for line, earlier in verdicts.items() if earlier == _Verdict.FOOTER]:
                raise self._doubt(totals[0])
            else:
                verdicts.clear()
        accepted = (_Verdict.FOOTER, _Verdict.REMARK) if _Verdict.FOOTER in verdicts.values() else ()
        if doubtful := [line for line, verdict in verdicts.items() if verdict not in accepted]:
            raise self._doubt(doubtful[0])
        self.lines = list(verdicts)

    def _is_plain_record(self, row: Sequence[str | None], sample: pl.DataFrame) -> bool:
        """Whether it has an id and words, none of which speak of a total."""
        key, texts = self._key(sample), _texts(row)
        return (
            key is not None
            and bool(re.match(CODE, row[key] or ""))
            and any(position != key for position in texts)
            and not any(re.match(_LABEL, text) for text in texts.values())
            and not re.match(_COUNT, ",".join(filter(None, row)))
        )

    def _judge(self, row: Sequence[str | None], above: _Above) -> _Verdict:
        cells = {position: cell.strip() for position, cell in enumerate(row) if cell and cell.strip(" -–")}
        if not cells:
            return _Verdict.RECORD
        texts, key, whole = _texts(row), self._key(above.sample), ",".join(cells.values())
        has_id = key is not None and bool(re.match(CODE, cells.get(key, "")))
        lacks_id = key is not None and not has_id
        lacks_values = any(at not in cells and not column.has_nulls() for at, column in enumerate(above.sample))
        numbers = _numbers(pl.Series(row, dtype=pl.String))
        terms = [
            own.terms
            for at, own in above.sums.items()
            if (at != key or own.terms > _FEW)  # the id 3 is the sum of 1 and 2
            and numbers[at] is not None
            and math.isclose(numbers[at], own.total, abs_tol=_ROUNDING * (round(numbers[at], 2) == numbers[at]))
        ]
        summed = max(terms, default=0)
        figures = re.sub(r"(?<=\d)[,. ](?=\d{3}\b)", "", re.sub(_DATE, "", whole))
        is_counted = str(above.records) in re.findall(r"\d+", figures)
        label = next((text for at, text in texts.items() if not (has_id and at == key)), "")

        if re.match(_COUNT, whole) and not (has_id and len(cells) > 1 and not is_counted):
            return _Verdict.FOOTER if is_counted else _Verdict.DOUBT  # another count may mean that rows are missing
        if re.match(_LABEL, label) or re.match(_PHRASE, label):
            if has_id or (len(texts) > 1 and key not in texts):
                return _Verdict.DOUBT if summed >= _FEW else _Verdict.RECORD
            if re.match(_PHRASE, label) or key in texts or summed or is_counted:
                is_bare = len(texts) == 1 or summed or is_counted
                return _Verdict.FOOTER if is_bare else _Verdict.DOUBT
            return _Verdict.DOUBT if lacks_id or lacks_values or len(cells) > 1 else _Verdict.RECORD
        if has_id:
            is_lone_count = len(cells) == 1 and lacks_values and whole.isdecimal() and is_counted
            return (
                _Verdict.DOUBT if is_lone_count or (summed > _FEW and lacks_values and not texts) else _Verdict.RECORD
            )
        if set(texts) <= {key} and (lacks_id or lacks_values):  # no words, but where the id would be
            if summed >= 2 or (texts and is_counted and lacks_values):
                return _Verdict.FOOTER
            is_numbers = not texts and lacks_id and all(at in above.sums for at in cells)
            return _Verdict.REMARK if lacks_values and (texts or is_numbers) else _Verdict.RECORD
        if len(texts) == 1:
            is_odd = lacks_id or lacks_values
            if summed >= (_FEW if is_odd else 2 * _FEW) or (is_odd and is_counted and above.records > 2 * _FEW):
                return _Verdict.DOUBT
        return _Verdict.RECORD

    def _key(self, sample: pl.DataFrame) -> int | None:
        """The column of ids: the first that is named so, or else the very first. It must hold a code in every row."""
        named = (position for position, header in enumerate(self._headers) if re.search(_ID_HEADER, header))
        column = sample.to_series(position := next(named, 0))
        return position if sample.width > 1 and column.str.contains(CODE).fill_null(False).all() else None

    def _check_inside(self, rows: Rows, earlier: pl.DataFrame) -> None:
        """Refuse a subtotal among the records."""
        starts = rows.frame.to_series()
        if starts.has_nulls():
            starts = rows.frame.select(pl.coalesce(pl.all())).to_series()
        if not len(labelled := starts.str.contains(f"{_LABEL}|{_PHRASE}").arg_true()):
            return
        others = rows.frame.head(SAMPLE_ROWS).filter(~pl.int_range(pl.len()).is_in(labelled.implode()))
        sample = pl.concat([earlier, others.filter(pl.any_horizontal(pl.all().is_not_null()))]).head(SAMPLE_ROWS)
        is_total = starts.gather(labelled).str.contains(_PHRASE)
        if sample.height and (key := self._key(sample)) is not None:
            is_total |= rows.frame.to_series(key).gather(labelled).str.contains(_LABEL).fill_null(False)
        if is_total.any():
            raise self._doubt(rows.lines[labelled.filter(is_total)[0]])

    def _doubt(self, line: int) -> InputError:
        return InputError(
            f"{self._name}, {self._unit} {line}: this may be a total or a remark, and not a record. Remove it, after "
            "checking any count that it states. If it is a record, fill it in like the others, with an id."
        )


def _texts(row: Sequence[str | None]) -> dict[int, str]:
    """The cells that have letters, by position."""
    return {position: cell.strip() for position, cell in enumerate(row) if cell and any(map(str.isalpha, cell))}


def _numbers(cells: pl.Series) -> pl.Series:
    """Amounts as reports write them, such as `1,234.50`, `1.234,50 €` and `(12.00)`. Anything else is null."""
    plain = cells.cast(pl.Float64, strict=False)
    if len(others := (plain.is_null() & cells.is_not_null()).arg_true()):
        cell = pl.first()
        bare = cell.str.replace("(", "-", literal=True).str.replace_all(r"[^\d.,-]", "")
        has_decimal_comma = bare.str.contains(r",\d\d?$|\..*[.,]")
        turned = pl.when(has_decimal_comma).then(bare.str.replace_all(r"\.", "").str.replace(",", "."))
        digits = turned.otherwise(bare.str.replace_all(",", "")).cast(pl.Float64, strict=False)
        amounts = cells.gather(others).to_frame().select(pl.when(cell.str.contains(_NUMBER)).then(digits))
        plain.scatter(others, amounts.to_series())
    return plain.fill_nan(None)


def _is_used(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _used(rows: Rows) -> Rows:
    """Without the blank rows."""
    is_used = _is_used(rows.frame)
    return rows if is_used.all() else Rows(rows.frame.filter(is_used), rows.lines.filter(is_used))


def _split(rows: Rows) -> tuple[Rows, Rows]:
    """Before the last rows that could be a footer."""
    last = _is_used(rows.frame).arg_true().tail(FOOTER_ROWS)
    cut = last[0] if len(last) else rows.frame.height
    return Rows(rows.frame[:cut], rows.lines[:cut]), Rows(rows.frame[cut:], rows.lines[cut:])
