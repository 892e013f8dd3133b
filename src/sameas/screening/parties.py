"""The parties of all the lists of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.cells import Cells
from sameas.fields.ids import read_ids
from sameas.fields.infer.screening import PROGRAMME, WEAK_ALIAS, infer_screening_plan
from sameas.fields.plan import ColumnPlan, FieldPlan, Kind, Plan, TablePlan
from sameas.files.lists import WatchList, read_list
from sameas.files.lists.parties import check_not_empty
from sameas.files.tables import Source, Table
from sameas.runtime.arrays import Array, Bytes
from sameas.runtime.threads import each
from sameas.screening.columns import read_profiles
from sameas.screening.list_tables import party_kinds, weak_rows, without_names
from sameas.screening.names.terms import ANY_KIND, ORGANISATION, PERSON, VESSEL
from sameas.screening.profiles import Profiles, join_profiles, profile_frame, take_profiles
from sameas.screening.several_names import with_parts
from sameas.settings.options import Role, Settings

_PUBLISHED: dict[str, tuple[str, Kind, Role]] = {  # the field, its kind and the role of each column of a WatchList
    "names": ("name", "name", "full_name"),
    "weak_names": (WEAK_ALIAS, "name", "full_name"),
    "birth_dates": ("birth_date", "date", "date"),
    "sex": ("sex", "sex", "sex"),
    "countries": ("country", "country", "country"),
    "birth_places": ("birth_place", "place", "place"),
    "addresses": ("address", "address", "address"),
    "identifiers": ("identifier", "identifier", "identifier"),
    "programmes": (PROGRAMME, "category", "category"),
}
_PUBLISHED_PLAN = Plan(
    (TablePlan("id", True, {}),),
    tuple(
        FieldPlan(field, kind, ((ColumnPlan(column, role, date_order="day-first" if role == "date" else None),),))
        for column, (field, kind, role) in _PUBLISHED.items()
    ),
)


class ReadList(NamedTuple):
    """One list as it was read."""

    table: Table
    format: str | None  # None for an ordinary table
    plan: Plan
    paths: tuple[Path, ...]
    unread: pl.DataFrame
    parties: pl.DataFrame
    profiles: Profiles
    edition: date | None
    hashes: tuple[str, ...]  # of `paths`, where there are several

    def warnings(self) -> list[str]:
        return [*self.table.notes, *self.plan.warnings]

    def counts(self) -> dict[str, int]:
        details = {
            detail: int(self.parties[detail].list.len().sum()) for detail in ("names", "weak_names", "birth_dates")
        }
        return {"parties": self.parties.height, **details}


@dataclass(frozen=True)
class Parties:
    frame: pl.DataFrame
    """`list`, `list_id`, `kind`, the details as lists of text, and a `party_key` that changes with any of those."""
    profiles: Profiles
    lists: tuple[ReadList, ...]

    @property
    def kinds(self) -> Bytes:
        flags = {None: ANY_KIND, "person": PERSON, "vessel": ORGANISATION | VESSEL}
        return self.frame["kind"].replace_strict(flags, default=ORGANISATION).to_numpy().astype(np.uint8)

    def take(self, which: Array) -> Parties:
        return replace(self, frame=self.frame[which], profiles=take_profiles(self.profiles, which))


def read_parties(sources: Sequence[Source], settings: Settings, encoding: str | None) -> Parties:
    """A party that is on several lists of one publisher, under one reference, is one party."""

    def read(task: tuple[int, Source]) -> ReadList:
        return _read(read_list(task[1], label=f"list {task[0]}", encoding=encoding), settings)

    lists, by_label = each(read, enumerate(sources, 1)), dict[str, ReadList]()
    tables = [Path(one.table.name).name for one in lists if not one.format]
    for one in lists:
        name = Path(one.table.name).name
        label = one.format or (name if tables.count(name) == 1 else one.table.name)
        if one.format and label in by_label:
            both = pl.concat([by_label[label].table.frame, one.table.frame])
            one = _read(WatchList(both, label, label, None, (), ()), settings)
        by_label[label] = one
    chosen = sorted(by_label.items())
    frame = pl.concat(one.parties.select(pl.lit(label).alias("list"), pl.all()) for label, one in chosen)
    keys = frame.hash_rows().reinterpret(signed=True)
    return Parties(frame.with_columns(party_key=keys), join_profiles([one.profiles for _, one in chosen]), tuple(lists))


def _read(given: WatchList | Table, settings: Settings) -> ReadList:
    if isinstance(given, WatchList):
        table, format_, paths = Table(given.parties, given.name, given.sha256, 0), given.format, given.paths
        plan = replace(_PUBLISHED_PLAN, warnings=given.notes)
    else:
        check_not_empty(given.frame, given.name)
        table, format_, paths = given, None, (Path(given.name),) if given.sha256 else ()
        plan = infer_screening_plan(given, settings, listed=True)
    (ids,), owners = read_ids([table], plan)
    cells = Cells([table.frame], owners, len(ids))
    # With no fitted cleaning, no date is taken for a placeholder, so a party is read alike whatever else is listed.
    if format_:
        profiles, unread = read_profiles(cells, plan, {})
        kinds = table.frame.unique("id", maintain_order=True)["kind"]
    else:
        weak, kinds = weak_rows(cells, plan), party_kinds(cells, plan)
        profiles, unread = read_profiles(without_names(cells, plan, weak), plan, {})
        if weak.any():
            marked, _ = read_profiles(without_names(cells, plan, ~weak), plan, {})
            profiles["weak_names"] = profiles["weak_names"].beside(marked["names"])
        profiles["names"] = with_parts(profiles["names"], brackets=False)
    parties = pl.select(list_id=ids, kind=pl.lit(kinds, pl.String)).hstack(profile_frame(profiles))
    if len(nameless := parties.filter(pl.col("names").list.len() == 0)["list_id"]):
        raise InputError(
            f"{table.name}: {len(nameless):,} of the parties have no name, such as {nameless[0]!r}, so nobody could "
            "be screened against them. The list may be damaged. Name them, or remove their rows."
        )
    edition, hashes = (given.edition, given.hashes) if isinstance(given, WatchList) else (None, ())
    return ReadList(table, format_, plan, paths, unread, parties, profiles, edition, hashes)
