"""What rows with the same name have in common. A column in which they are as unlike as strangers is about the row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sameas.fields.infer.columns import Draft
from sameas.fields.infer.sample import LONGEST_VALUE, as_text
from sameas.parse.numbers import parse_amounts
from sameas.runtime.arrays import Array
lazy from sameas.fields.term_sets import TermSets
lazy from sameas.parse.terms import split_terms

FEWEST_PAIRS, MOST_PAIRS = 100, 2000  # of namesakes; with fewer, a column that says little cannot be told from junk
CLEARLY = 3.0  # standard errors by which namesakes must outdo strangers
CLOSEST = 0.99  # the quantile of the strangers' likeness that the few duplicates among many namesakes would pass


def namesake_values(names: Sequence[Sequence[Draft]], columns: Sequence[Draft]) -> pl.DataFrame:
    """The values `a` and `b` of pairs of rows with the same words in their names, in an order set by their content.

    Both arguments have an entry for each table. Of two tables, each pair has a row of either.
    """
    tables = [_by_name(own, column) for own, column in zip(names, columns, strict=True)]
    if len(tables) == 1:
        pairs = tables[0].with_columns(b=pl.col("a").shift()).filter(pl.col("name") == pl.col("name").shift())
    else:
        left, right = (table.filter(pl.col("name").is_first_distinct()) for table in tables)
        pairs = left.join(right.rename({"a": "b"}), on="name", maintain_order="left")
    pairs = pairs.filter(pl.col("name").is_first_distinct()).head(MOST_PAIRS)
    return pairs.select(pl.col("a", "b").str.head(LONGEST_VALUE))


def _by_name(names: Sequence[Draft], column: Draft) -> pl.DataFrame:
    whole = pl.concat_str([pl.lit(as_text(one.column)) for one in names], separator=" ", ignore_nulls=True)
    words = whole.str.to_lowercase().str.extract_all(r"\w+").list.sort().list.join(" ")
    rows = pl.select(name=words.replace("", None), a=as_text(column.column).replace("", None)).drop_nulls()
    return rows.with_columns(pl.col("name").hash()).sort("name", pl.struct("name", "a").hash())


def are_unrelated(pairs: pl.DataFrame, *, numbers: bool) -> bool:
    """Whether many pairs of namesakes are no more alike than strangers, as a rule or among the likest few."""
    if pairs.height < FEWEST_PAIRS:
        return False
    own, strangers = _likeness(pl.concat([pairs["a"], pairs["b"]]), numbers)
    closest = np.quantile(strangers, CLOSEST)
    return not (_outnumber(own > strangers, own < strangers) or _outnumber(own > closest, strangers > closest))


def _likeness(values: pl.Series, numbers: bool) -> list[Array]:
    """Of each value in the first half with its counterpart in the second, and with the one before that."""
    first, second = np.arange(len(values)).reshape(2, -1)
    if numbers:
        amounts = np.arcsinh(parse_amounts(values).fill_null(0).to_numpy())
        return [-np.abs(amounts[first] - amounts[np.roll(second, step)]) for step in (0, 1)]
    bags, terms = split_terms(values)
    sets = TermSets(bags, terms, np.bincount(bags.items, minlength=len(terms)).clip(1), len(values))
    return [sets.overlaps(first, np.roll(second, step)).cosines for step in (0, 1)]


def _outnumber(these: Array, those: Array) -> bool:
    return bool(these.sum() - those.sum() > CLEARLY * np.sqrt(these.sum() + those.sum()))
