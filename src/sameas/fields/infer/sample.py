"""A bounded sample of a table, chosen by content so that the order of rows changes nothing."""

import polars as pl

SAMPLE_ROWS = 1000  # a share measured on this many is within three points of the column's
FEW_VALUES = 50  # a column with fewer than this in the sample is sampled again on its own
LONGEST_VALUE = 400  # characters; the start of a longer value tells as much as the whole


def sample_rows(frame: pl.DataFrame, id_column: str | None, rows: int = SAMPLE_ROWS) -> pl.DataFrame:
    """The rows with the lowest hashes. Hashing only the id, where there is one, is several times faster."""
    if frame.height > rows:
        by_id = id_column is not None and frame.schema[id_column] == pl.String
        hashes = frame[id_column].hash() if id_column is not None and by_id else _row_hashes(frame)
        frame = frame.filter(hashes <= hashes.bottom_k(rows).max())
    if frame.height > rows:
        frame = frame[_row_hashes(frame).arg_sort().head(rows)]
    return frame.with_columns(pl.col(pl.String).str.slice(0, LONGEST_VALUE))


def sample_cells(column: pl.Series, sampled: pl.Series) -> pl.Series:
    """Filled cells of a column as text: those of the sampled rows, or more when the column is mostly empty."""
    cells = flatten(sampled)
    if cells.len() < FEW_VALUES and sampled.len() < column.len():
        cells = flatten(sample_rows(flatten(column).to_frame(), None).to_series())
    cells = cells.str.slice(0, LONGEST_VALUE).str.strip_chars()
    return cells.filter(cells != "")


def flatten(column: pl.Series, separator: str = "") -> pl.Series:
    """Every value of a column, one to a row, without nulls."""
    if column.dtype == pl.String and separator:
        column = column.str.split(separator)
    if column.dtype != pl.String:
        column = column.drop_nulls().explode(empty_as_null=False).cast(pl.String)
    return column.drop_nulls()


def as_text(column: pl.Series) -> pl.Series:
    """A column with the values of each list joined by bars."""
    return column.list.join("|") if column.dtype.is_nested() else column


def _row_hashes(frame: pl.DataFrame) -> pl.Series:
    return pl.DataFrame([as_text(column) for column in frame]).hash_rows()
