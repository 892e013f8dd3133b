"""What is known of each customer or listed party, in one shape whatever the columns were."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from sameas.fields.date_cleaning import NEW_YEAR
from sameas.fields.date_spelling import spell_dates
from sameas.runtime.arrays import Array, Ints, Longs
from sameas.runtime.ragged import Ragged, starts_of

Detail = Literal["names", "weak_names", "birth_dates", "sex", "countries", "places", "identifiers", "programmes"]
DETAILS: tuple[Detail, ...] = get_args(Detail)
DATE_DIGITS = 10**8  # a date is `first * DATE_DIGITS + last`


class Values(NamedTuple):
    """Record `i` has `items[starts[i]:starts[i + 1]]`: dates as numbers, and the rest as `str` objects."""

    starts: Longs
    items: Array

    def sizes(self) -> Longs:
        return np.diff(self.starts)

    def owners(self) -> Ints:
        return Ragged(*self).owners()

    def take(self, records: Array) -> Values:
        sizes = self.starts[records + 1] - self.starts[records]
        starts = starts_of(sizes)
        return Values(starts, self.items[np.repeat(self.starts[records] - starts[:-1], sizes) + np.arange(starts[-1])])

    def beside(self, other: Values) -> Values:
        """Each record's own values, and then those that it has in `other`."""
        return Values(self.starts + other.starts, np.insert(self.items, self.starts[other.owners() + 1], other.items))


Profiles = Mapping[Detail, Values]


def join_profiles(parts: Sequence[Profiles]) -> dict[Detail, Values]:
    def join(values: list[Values]) -> Values:
        return Values(
            starts_of(np.concatenate([own.sizes() for own in values])), np.concatenate([own.items for own in values])
        )

    return {detail: join([part[detail] for part in parts]) for detail in DETAILS}


def take_profiles(profiles: Profiles, records: Array) -> dict[Detail, Values]:
    return {detail: values.take(records) for detail, values in profiles.items()}


def date_ends(dates: Longs) -> tuple[Ints, Ints]:
    """1 January is so often padding for a bare year that it is always read as one."""
    first, last = (part.astype(np.int32) for part in np.divmod(dates, DATE_DIGITS))
    padding = np.int32(NEW_YEAR) * ((first == last) & (first % 10_000 == NEW_YEAR))
    return first - padding, last - padding


def profile_frame(profiles: Profiles) -> pl.DataFrame:
    """A column of lists of text for each detail, without blanks or repeats."""

    def column(detail: Detail, values: Values) -> pl.Series:
        if detail == "birth_dates":
            firsts, lasts = map(pl.Series, np.divmod(values.items, DATE_DIGITS))
            texts = spell_dates(firsts, lasts, " to ")
        else:
            texts = pl.Series(values.items.tolist(), dtype=pl.String)
        held = pl.DataFrame({"record": values.owners(), "text": texts.str.strip_chars()})
        lists = held.filter(pl.col("text") != "").unique(maintain_order=True).group_by("record").agg("text")
        records = pl.DataFrame({"record": np.arange(len(values.starts) - 1, dtype=np.int32)})
        return records.join(lists, "record", "left", maintain_order="left")["text"].fill_null([]).alias(detail)

    return pl.DataFrame([column(detail, values) for detail, values in profiles.items()])
