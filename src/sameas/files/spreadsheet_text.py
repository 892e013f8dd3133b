"""Text that cannot run as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

ID_COLUMNS = ("id", "cluster_id", "left_id", "right_id", "customer_id", "list_id")

_FORMULA = r"\s*[-=+@]"
# A signed number or a phone number, perhaps with a unit, an extension or a remark. A formula can call nothing without
# a letter before a bracket, a bar or an exclamation mark.
_NUMBER = r"[-+]?[\d\p{Zs}\p{Sc}().,'/%-]*(?:\d[eE][-+]?\d+)?"
_REMARK = r"(?:\d ?(?:x|ext\.?) ?\d+|[\d)] \p{L}[\p{L}\d .]*|\d \(\p{L}+\))?"
_HARMLESS = rf"^\s*{_NUMBER}{_REMARK}(?:(?: \| |[;,/] ?|\n){_NUMBER}{_REMARK})*\s*$"
_TOKEN = r"^'*[-+][\w/-]*=*$"  # as a random id may be. A spreadsheet can call nothing with it


def inert(texts: pl.Expr) -> pl.Expr:
    """The texts, with an apostrophe before whatever could run as a formula. Numbers and phone numbers stay.

    >>> texts = pl.Series(["=1+1", " @a", "-2+3", "-12.50", "+44 7526 474510"])
    >>> texts.to_frame("text").select(inert(pl.all()))["text"].to_list()
    ["'=1+1", "' @a", "'-2+3", '-12.50', '+44 7526 474510']
    """
    return _guarded(texts, texts.str.contains(f"^{_FORMULA}") & ~texts.str.contains(_HARMLESS))


def inert_table(table: pl.DataFrame) -> pl.DataFrame:
    """Every column of text made `inert`, and the ids in a way that `original_ids` undoes."""
    suspects = [column.name for column in table.select(pl.col(pl.String)) if _may_start_formula(column)]
    return table.with_columns(
        _guarded(pl.col(name), _id_needs_guard(pl.col(name))) if name in ID_COLUMNS else inert(pl.col(name))
        for name in suspects
    )


def original_ids(table: pl.DataFrame) -> pl.DataFrame:
    """The ids of a table as they were before `inert_table`."""
    ids = [
        pl.col(name)
        for name in ID_COLUMNS
        if table.schema.get(name) == pl.String and table[name].str.starts_with("'").any()
    ]
    return table.with_columns(
        pl.when(_id_needs_guard(own)).then(own.str.strip_prefix("'")).otherwise(own) for own in ids
    )


def _may_start_formula(texts: pl.Series) -> bool:
    return texts.str.contains(f"^'*{_FORMULA}").any()


def _id_needs_guard(ids: pl.Expr) -> pl.Expr:
    """One that already looks guarded is guarded again, so that reading gives it back."""
    harmless = ids.str.strip_chars_start("'").str.contains(_HARMLESS) | ids.str.contains(_TOKEN)
    return ids.str.contains(f"^'*{_FORMULA}") & ~harmless


def _guarded(texts: pl.Expr, which: pl.Expr) -> pl.Expr:
    return pl.when(which).then("'" + texts).otherwise(texts).name.keep()
