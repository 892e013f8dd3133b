"""Whether the day or the month comes first, decided for each column of each table."""

from sameas.errors import InputError
from sameas.fields.infer.columns import Draft, TableDraft
from sameas.fields.infer.sample import flatten
from sameas.fields.infer.values import PLAIN_DATES, YEAR_FIRST_DATE
lazy from sameas.parse.dates import date_order

STRAY_SHARE = 0.02  # so few values in another format are slips, not worth stopping a run for

_SETTING = 'date_order = "day-first" or "month-first"'
_PLAINLY_ISO = r"^[0-9]{4}(-[0-9]{2}){0,2}$"


def settle_date_orders(tables: list[TableDraft], sides: list[list[Draft]], *, guess: bool = True) -> list[str]:
    """Set the order of every date column of one field, and return the warnings.

    Where all are written alike, a wrong `guess` does no harm.
    """
    dates = [(table, column) for table, side in zip(tables, sides, strict=True) for column in side]
    unsure, warnings = [], []
    for table, column in dates:
        if column.role != "date" or _settle(column):
            continue
        if column.values.share(_PLAINLY_ISO) < 1 - STRAY_SHARE:
            unsure.append((table, column))
        else:
            warnings.append(
                f"A few dates in column {column.name!r} of {table.name} could be day first or month first, and were "
                f"read day first where possible. Set {_SETTING} in the settings to be sure."
            )
    if not unsure:
        return warnings
    unsure_columns = [column for _, column in unsure]
    # A day and month in a known order would be compared with a guess. Years, ages and empty columns have neither.
    known = [
        (table, column)
        for table, column in dates
        if column not in unsure_columns and column.role in ("date", "month") and column.values.count
    ]
    table, column = unsure[0]
    example = _example(column)
    if not guess:
        raise InputError(
            f"dates such as {example!r} in column {column.name!r} of {table.name} could be day first or month first. "
            f"Set {_SETTING} for {column.name!r} in the settings."
        )
    if known or len({_format(column) for column in unsure_columns}) > 1:
        other_table, other = (known or unsure[1:])[0]
        raise InputError(
            f"dates such as {example!r} in column {column.name!r} of {table.name} could be day first or month first, "
            f"and they must be compared with column {other.name!r} of {other_table.name}, which is written another "
            f"way. Set {_SETTING} for {column.name!r} in the settings."
        )
    for unsure_column in unsure_columns:
        unsure_column.date_order = "day-first"
    where = " and ".join(f"column {column.name!r} of {table.name}" for table, column in unsure)
    return [
        *warnings,
        f"Dates such as {example!r} in {where} could be day first or month first, and were read day first. "
        f"Set {_SETTING} in the settings to be sure.",
    ]


def _settle(column: Draft) -> bool:
    """Set the column's order, if it needs one. False when its values cannot tell."""
    column.date_order = column.stated.date_order
    values = column.values
    if column.date_order or not values.count:
        return True
    whole = flatten(column.column, values.separator)
    if values.share(_PLAINLY_ISO) == 1:
        # The usual case, and the parser is not needed unless some rare value is written otherwise.
        whole = whole.filter(~whole.str.contains(_PLAINLY_ISO))
        if whole.is_empty():
            return True
    elif values.share(YEAR_FIRST_DATE) >= PLAIN_DATES and values.share("^[0-9]{1,2}[^0-9]") == 0:
        return True
    evidence = date_order(values.text)
    if evidence.order is None and (evidence.ambiguous or values.share(_PLAINLY_ISO) == 1):
        evidence = date_order(whole.unique())
    column.date_order = evidence.order
    return not evidence.ambiguous


def _example(column: Draft) -> str:
    text = column.values.text
    others = text.filter(~text.str.contains(_PLAINLY_ISO))
    return str((others if others.len() else text).min())


def _format(column: Draft) -> str:
    """The marks between the numbers, in the commonest spelling."""
    return str(column.values.text.str.replace_all("[0-9]+", "0").mode().min())
