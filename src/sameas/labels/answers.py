"""A table in which people have written their answers beside pairs of ids."""

import polars as pl

from sameas.errors import InputError
from sameas.files.spreadsheet_text import original_ids
from sameas.files.tables import Source, log_notes, read_table
from sameas.labels.store import ENDS

ROW_KEY = r"^k([0-9a-f]{8})-(\d{1,9})-([0-9a-f]{16})$"  # in a review workbook: the run, the case, the start of `seen`
_ANSWERS = {
    **dict.fromkeys(("match", "yes", "y", "true", "1"), "match"),
    **dict.fromkeys(("non-match", "nonmatch", "no-match", "no", "n", "false", "0"), "non-match"),
    **dict.fromkeys(("unsure", "review"), "unsure"),
    "": None,
}
_NOTES = ("reason", "reviewer", "key")


def read_answers(source: Source, encoding: str | None) -> pl.DataFrame:
    """`left_id`, `right_id`, `decision`, `reason`, `reviewer` and `key`. What is not filled in is null."""
    table = read_table(source, label="labels", encoding=encoding)
    log_notes(table.notes)
    names = [name.lower().replace(" ", "_") for name in table.frame.columns]
    wanted = (*ENDS, "label", "decision", *_NOTES)
    if repeated := [name for name in wanted if names.count(name) > 1 and name not in _NOTES]:
        raise InputError(f"{table.name} has more than one column that reads as {repeated[0]}. Remove or rename one.")
    frame = pl.DataFrame({name: table.frame.to_series(names.index(name)) for name in wanted if name in names})
    answer = next((name for name in ("label", "decision") if name in frame.columns), None)
    if answer is None or not set(ENDS) <= set(frame.columns) or frame.select(*ENDS, answer).dtypes != [pl.String] * 3:
        raise InputError(
            f"{table.name} must have the columns left_id, right_id and label (or decision), "
            f"and has {table.frame.columns}."
        )
    words = frame[answer].fill_null("").str.strip_chars().str.to_lowercase().str.replace(r"\b[\s\p{Pd}]+\b|_", "-")
    if len(unknown := (~words.is_in(list(_ANSWERS))).arg_true()):
        left, right = frame.select(ENDS).row(unknown[0])
        row = f"for {left!r} and {right!r}" if left or right else "in a row with no ids"
        raise InputError(
            f"{table.name}: the label {frame[answer][unknown[0]]!r} is not understood, {row}. "
            "Use match, non-match or unsure."
        )
    notes = {
        name: (pl.col(name) if frame.schema.get(name) == pl.String else pl.lit("")).str.strip_chars().replace("", None)
        for name in _NOTES
    }
    answers = frame.with_columns(decision=words.replace_strict(_ANSWERS, return_dtype=pl.String), **notes)
    return original_ids(answers).select(*ENDS, "decision", *_NOTES).with_columns(pl.col("key").str.to_lowercase())
