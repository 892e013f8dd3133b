"""The undecided cases as a workbook: one row for each, with the two values of each field side by side."""

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import ANSWERS, ENDS, read_history
from sameas.review.cases import Cases
from sameas.review.differences import mark_differences
from sameas.review.writing import MOST_ROWS, new_sheet, write_file, write_header, write_text

LONGEST = 2_000  # characters of a value that are shown: more than anyone reads in a cell
WIDEST = 32  # of a column, in characters
_TO_FILL = {"decision": 13, "reason": 22, "reviewer": 12}  # with their widths
_TEXT = {"num_format": "@", "valign": "top", "text_wrap": True}


class _Styles(NamedTuple):
    cells: tuple[Any, Any]  # of a left and a right value
    part: Any  # of the characters that differ
    whole: Any  # of a cell in which all do


def export_workbook(cases: Cases, path: Path, queue: str, limit: int | None) -> int:
    """Returns the number of rows. Samples are written blind, with nothing that the run made of them."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path} is to be a workbook. End its name in .xlsx.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and may hold decisions. Import it or move it, or choose another name.")
    pairs = cases.waiting(queue, cases.verdicts(read_history(cases.store)))
    pairs = pairs if limit is None else pairs.head(limit)
    if pairs.height > MOST_ROWS:
        raise InputError(f"{pairs.height:,} pairs are undecided, and a sheet holds {MOST_ROWS:,}. Give a --limit.")
    write_file(path, partial(_write, cases, pairs, queue == "samples"))
    return pairs.height


def row_keys(cases: Cases, pairs: pl.DataFrame) -> pl.Series:
    """As `ROW_KEY` reads them. No spreadsheet takes one for a number."""
    seen = cases.seen(pairs).str.head(16)
    return pairs.select(key=pl.format("k{}-{}-{}", pl.lit(cases.mark), "case", pl.lit(seen))).to_series()


def shown(texts: pl.Expr) -> pl.Expr:
    """Cut to length, and with a visible sign for each character that a workbook cannot hold."""
    cut = pl.when(texts.str.len_chars() > LONGEST).then(texts.str.head(LONGEST) + "…").otherwise(texts)
    return cut.str.replace_all(r"[\x00-\x08\x0b-\x1f\uFFFE\uFFFF]", "\ufffd").name.keep()


def _write(cases: Cases, pairs: pl.DataFrame, blind: bool, path: Path) -> None:
    sides = [cases.texts(pairs, side).select(shown(pl.all())) for side in (0, 1)]
    fields = [
        (line, both) for line, *both in zip(cases.lines, *sides, strict=True) if any((one != "").any() for one in both)
    ]
    labels = ("customer", "listed") if cases.job == "screen" else ("left", "right")
    figures = pairs.select(() if blind else ("probability", "weight"))
    texts = pairs.select(shown(pl.col(ENDS)))
    if not blind:
        texts = texts.with_columns(evidence=cases.evidence(pairs), rivals=cases.count_rivals(pairs).cast(pl.String))
    texts = texts.with_columns(row_keys(cases, pairs))
    names = [*_TO_FILL, *(f"{line.name} ({label})" for line, _ in fields for label in labels)]
    names = [name if name not in names[:at] else f"{name} {at + 1}" for at, name in enumerate(names)]

    with new_sheet(path, "Review") as (book, sheet):
        header = book.add_format({"bold": True, "bg_color": "#DCE6F1", "bottom": 1})
        write_header(sheet, [*names, *figures.columns, *texts.columns], pairs.height, header)
        _write_blanks(book, sheet, pairs.height, alerts=cases.job == "screen")
        plain, first = book.add_format(_TEXT), book.add_format(_TEXT | {"left": 1, "left_color": "#B9C1CA"})
        mark = {"bold": True, "font_color": "#C00000", "underline": 1}
        styles = _Styles((first, plain), book.add_format(mark), book.add_format(_TEXT | mark))
        for number, (_, both) in enumerate(fields):
            _write_field(sheet, len(_TO_FILL) + 2 * number, both, names, styles)
        top = book.add_format({"valign": "top"})
        for column, values in enumerate(figures, len(names)):
            sheet.write_column(1, column, values.to_list(), top)
            sheet.set_column(column, column, 13)
        for column, values in enumerate(texts, len(names) + figures.width):
            sheet.set_column(column, column, {"evidence": 110, "key": 36}.get(values.name, 14))
            for row, text in enumerate(values, 1):
                write_text(sheet, row, column, text, plain)


def _write_blanks(book: Any, sheet: Any, rows: int, *, alerts: bool) -> None:
    style = book.add_format(_TEXT | {"bg_color": "#FFF7E3", "border": 1, "border_color": "#E1E5EA"})
    for column, width in enumerate(_TO_FILL.values()):
        sheet.set_column(column, column, width)
        sheet.write_column(1, column, [None] * rows, style)
    hint = "A non-match clears the alert, and needs a reason." if alerts else "Leave it empty to decide later."
    choice = {"validate": "list", "source": list(ANSWERS), "input_message": f"Match, non-match or unsure. {hint}"}
    sheet.data_validation(1, 0, max(rows, 1), 0, choice)
    sheet.freeze_panes(1, 1)


def _write_field(sheet: Any, start: int, both: list[pl.Series], names: list[str], styles: _Styles) -> None:
    for column, values in enumerate(both, start):
        longest = values.str.len_chars().to_numpy().max(initial=len(names[column]) + 2)
        sheet.set_column(column, column, min(longest, WIDEST) + 2)
    for row, texts in enumerate(zip(*both, strict=True), 1):
        for column, pieces, cell in zip((start, start + 1), mark_differences(*texts), styles.cells, strict=True):
            if len(pieces) > 1:
                parts = [part for text, differs in pieces for part in ((styles.part, text) if differs else (text,))]
                sheet.write_rich_string(row, column, *parts, cell)
            else:
                text, differs = pieces[0] if pieces else ("", False)
                write_text(sheet, row, column, text, styles.whole if differs else cell)
