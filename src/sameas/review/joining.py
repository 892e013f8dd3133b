"""The inputs, joined through their links."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from sameas.labels.store import ENDS
from sameas.settings.review import KeptRows

SIDES = ("left", "right")


def join_tables(
    links: pl.DataFrame, records: Sequence[pl.DataFrame], run: dict[str, Any], rows: KeptRows
) -> pl.DataFrame:
    """A row for each match, in the order of the left table, whose unlinked rows keep their places. Those of the right
    table come last."""
    matches = links.filter(decision="match").drop("decision")
    left, right = (values_of(own, table) for own, table in zip(records, run["inputs"], strict=True))
    names = side_names([left.columns, right.columns], matches.columns)
    left, right = (
        pl.DataFrame([own["id"].alias(end), *map(pl.Series.alias, values, new, strict=True)])
        for own, end, values, new in zip(records, ENDS, (left, right), names, strict=True)
    )
    joined = left.join(matches, "left_id", "left" if rows in ("all", "left") else "inner", maintain_order="left_right")
    joined = joined.join(right, "right_id", "left", maintain_order="left_right")
    if rows in ("all", "right"):
        joined = pl.concat([joined, right.join(matches, "right_id", "anti", maintain_order="left")], how="diagonal")
    return joined.select(*matches.columns, *names[0], *names[1])


def join_clusters(clusters: pl.DataFrame, records: pl.DataFrame, run: dict[str, Any]) -> pl.DataFrame:
    """Each row of the input with its cluster."""
    values = values_of(records, run["inputs"][0])
    (names,) = side_names([values.columns], clusters.columns)
    ids = records.select("id").join(clusters, "id", "left", maintain_order="left")
    return ids.hstack(list(map(pl.Series.alias, values, names, strict=True)))


def values_of(records: pl.DataFrame, described: dict[str, Any]) -> pl.DataFrame:
    """The columns of an input but for its id."""
    return pl.DataFrame([column for column in records["values"].struct.unnest() if column.name != described["id"]])


def side_names(columns: Sequence[Sequence[str]], ours: Iterable[str]) -> list[list[str]]:
    """A name that clashes, in any letter case, gets `left_` or `right_` before it, or `input_` for one table."""
    taken, found = {name.lower() for name in ours}, []
    given = [{name.lower() for name in own} for own in columns]
    for side, own in enumerate(columns):
        prefix, names = f"{SIDES[side] if len(columns) == 2 else 'input'}_", []
        for name in own:
            if name.lower() in taken or sum(name.lower() in other for other in given) > 1:
                name = prefix + name
                while any(name.lower() in other for other in (taken, *given)):
                    name = prefix + name
            taken.add(name.lower())
            names.append(name)
        found.append(names)
    return found
