"""Sources with different columns, stacked into one table that the engine can deduplicate."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import polars as pl

from sameas.entities.addresses import part_names, split_address
from sameas.errors import InputError
from sameas.fields.ids import read_ids
from sameas.fields.infer.sample import as_text
from sameas.fields.plan import Plan, TablePlan
from sameas.files.tables import Table
from sameas.resolve.sources import MOST_SOURCES
from sameas.runtime.threads import each

ID = "id"  # of the stacked table: the name of the source, a colon, and the record's own id
STACKED = "sources"  # what the stacked table is called in a result
RESERVED = (ID, "source", "entity_id", "cluster_id")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


@dataclass(frozen=True)
class Layout:
    """Where the columns of one source stand in the stacked table."""

    name: str
    id: str | None  # None: its rows are numbered from 1
    compared: Mapping[str, str]  # each column that the model uses, and its name in the stacked table
    carried: Mapping[str, str]  # the same for the others, which are only shown
    splits: Mapping[str, str]  # the pattern of each address that is split; its parts are then columns too

    @property
    def columns(self) -> dict[str, str]:
        return {**self.compared, **self.carried}

    @property
    def parts(self) -> list[str]:
        """The columns that splitting adds."""
        return [name for column in self.splits for name in part_names(column).values()]

    def fitted_to(self, columns: Sequence[str], table: str, taken: Collection[str]) -> Layout:
        """The layout of a table with these columns. Those that are not compared keep clear of the `taken` names."""
        for name in (*self.splits, *self.compared, *filter(None, [self.id])):
            if name not in (*columns, *self.parts):
                raise InputError(
                    f"{table} has no column {name!r}, which the model uses. Add or rename it, or give --refit "
                    "(refit=True) to fit a new model and keep the ids."
                )
        carried: dict[str, str] = {}
        for name in (name for name in columns if name != self.id and name not in self.compared):
            carried[name] = free_name(name, self.name, {*taken, *carried.values()})
        return replace(self, carried=carried)

    def stacked(self, table: Table) -> pl.DataFrame:
        """The source's rows under the names of the stacked table. Its ids are checked."""
        (ids,), _ = read_ids([table], Plan((TablePlan(self.id, False, {}),), ()))
        frame = with_parts(table.frame, self.splits)
        compared = (frame[name].alias(new) for name, new in self.compared.items())
        carried = (as_text(table.frame[name]).alias(new) for name, new in self.carried.items())
        return pl.DataFrame([(f"{self.name}:" + ids).alias(ID), *compared, *carried])


@dataclass(frozen=True)
class Stack:
    """The rows of all the sources, one source after the other."""

    frame: pl.DataFrame
    layouts: Mapping[str, Layout]  # by name, in the order of the rows
    sizes: Mapping[str, int]

    @staticmethod
    def of(layouts: Sequence[Layout], tables: Mapping[str, Table]) -> Stack:
        """The stack of these tables, which have the names of the layouts."""
        frame = stacked(each(lambda layout: layout.stacked(tables[layout.name]), layouts))
        return Stack(
            frame, {one.name: one for one in layouts}, {one.name: tables[one.name].frame.height for one in layouts}
        )

    @property
    def table(self) -> Table:
        return Table(self.frame, STACKED, None, 0)

    def span(self, source: str) -> slice:
        """The positions of a source's rows."""
        start = sum(self.sizes[name] for name in takewhile(source.__ne__, self.sizes))
        return slice(start, start + self.sizes[source])

    def part(self, source: str) -> pl.DataFrame:
        """A source's own rows and columns."""
        return self.frame[self.span(source)].select(ID, *self.layouts[source].columns.values())

    def unstacked(self, source: str) -> pl.DataFrame:
        """A source as it was read."""
        rows, layout = self.part(source), self.layouts[source]
        columns = {layout.id: rows[ID].str.strip_prefix(f"{source}:")} if layout.id else {}
        return pl.DataFrame(
            columns | {name: rows[new] for name, new in layout.columns.items() if name not in layout.parts}
        )


def with_parts(frame: pl.DataFrame, splits: Mapping[str, str]) -> pl.DataFrame:
    """The frame with the parts of those of these addresses that it has."""
    return frame.with_columns(
        part for name, pattern in splits.items() if name in frame for part in split_address(frame[name], pattern)
    )


def stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The rows of all the parts. A column holds lists if it does in any of them."""
    lists = {name for part in parts for name, dtype in part.schema.items() if dtype != pl.String}
    parts = [
        part.with_columns(
            pl.when(pl.col(name).is_not_null()).then(pl.concat_list(name))
            for name in lists
            if part.schema.get(name) == pl.String
        )
        for part in parts
    ]
    return pl.concat(parts, how="diagonal", rechunk=True)


def free_name(name: str, source: str, taken: Collection[str]) -> str:
    """The name, with that of its source before it as often as it takes to be free."""
    while name in taken or name in RESERVED:
        name = f"{source}.{name}"
    return name


def split_ids(ids: pl.Series) -> pl.DataFrame:
    """The `source` and the own `id` of each id of the stacked table.

    >>> split_ids(pl.Series(["crm:7", "cards:a:1"])).rows()
    [('crm', '7'), ('cards', 'a:1')]
    """
    return ids.str.splitn(":", 2).struct.rename_fields(["source", ID]).struct.unnest()


def name_sources(sources: object) -> dict[str, Any]:
    """The sources by name, in the order of their names. A file is called by its name without the suffix."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    if isinstance(sources, list | tuple) and all(isinstance(path, str | os.PathLike) for path in sources):
        named = [(_stem(PurePath(path)), path) for path in sources]
    elif isinstance(sources, Mapping):
        named = list(sources.items())
    else:
        raise InputError(
            f'the sources are a {type(sources).__name__}, but must be paths, or tables by name such as {{"crm": crm}}.'
        )
    if len(named) > MOST_SOURCES:
        raise InputError(
            f"there are {len(named)} sources. Give at most {MOST_SOURCES}: put those laid out alike together."
        )
    names = [name for name, _ in named]
    for name in names:
        if not isinstance(name, str) or not name or ":" in name or not name.isprintable():
            raise InputError(f"{name!r} cannot be the name of a source, which is text without a colon. Rename it.")
        if names.count(name) > 1:
            raise InputError(f"two sources are called {name!r}, since a file's name is that of its source. Rename one.")
    return dict(sorted(named, key=lambda one: one[0]))


def _stem(path: PurePath) -> str:
    return PurePath(path.stem).stem if path.suffix.lower() in _PACKED else path.stem
