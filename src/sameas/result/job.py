"""A link or a deduplication that is under way, and what run.json says of it. Every method describes itself here."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import polars as pl

from sameas.fields.plan import ColumnPlan, Plan
from sameas.fields.records import Extent, Records
from sameas.files.tables import Table
from sameas.methods.embedding.entities import EntityColumns
from sameas.model.saved import Model
from sameas.result.decisions import Rule
from sameas.result.findings import Tally, find_warnings, input_warnings, list_unread, signs_of_misfit
from sameas.result.inputs import lasting_path
from sameas.result.run import describe_input, describe_run
from sameas.runtime.progress import Progress
from sameas.settings.options import Settings


@dataclass(frozen=True)
class Job:
    """The tables of a link or a deduplication, how their columns are read, and the settings."""

    tables: Sequence[Table]
    plan: Plan
    settings: Settings
    progress: Progress
    encoding: str | None

    def describe_scoring(
        self, records: Records, model: Model, outcome: dict[str, Any], tally: Tally, rule: Rule
    ) -> dict[str, Any]:
        """The contents of run.json for a method that has a model."""
        warnings = [*find_warnings(self.tables, self.plan, records, model, outcome), *signs_of_misfit(tally, rule)]
        inputs = self.describe_inputs(records.extent, records.unread)
        return describe_run(self.plan, self.settings, inputs, outcome, warnings)

    def describe_inputs(self, extent: Extent, unread: pl.DataFrame) -> list[dict[str, Any]]:
        """The `inputs` of run.json for a method that has a model. `unread` is as in `Records`."""
        return [
            self._describe_input(
                at,
                extent,
                {column.name: (field.name, column) for field in self.plan.fields for column in field.columns[at]},
                own.ignored,
                list_unread(unread, at),
            )
            for at, own in enumerate(self.plan.tables)
        ]

    def describe_matching(
        self, columns: Sequence[EntityColumns], extent: Extent, nameless: Sequence[int], outcome: dict[str, Any]
    ) -> dict[str, Any]:
        """The contents of run.json for a deterministic method. `nameless` counts each table's records with no name."""
        method, embedding = self.settings.method, self.settings.embedding
        assert method is not None
        warnings, inputs = input_warnings(self.tables, self.plan), []
        for at, (table, own) in enumerate(zip(self.tables, self.plan.tables, strict=True)):
            used = {column.name: ("entity string", column) for some in columns[at] for column in some}
            unused = [name for name in table.frame.columns if name not in (*used, own.id)]
            ignored = {name: own.ignored.get(name, "it is not in the entity string") for name in unused}
            inputs.append(self._describe_input(at, extent, used, ignored, []))
            if count := nameless[at]:
                warnings.append(f"In {table.name}, {count:,} of the records have no entity string, and match nothing.")
        parameters = asdict(replace(embedding, vector_length=embedding.length_for(method)))
        del parameters["candidates"]
        run = describe_run(self.plan, self.settings, inputs, outcome, warnings)
        return run | {"method": {"name": method, **parameters}}

    def _describe_input(
        self,
        at: int,
        extent: Extent,
        columns: Mapping[str, tuple[str, ColumnPlan]],
        ignored: Mapping[str, str],
        unread: list[dict[str, Any]],
    ) -> dict[str, Any]:
        sizes = extent.rows[at], extent.records[at]
        described = describe_input(self.tables[at], self.plan.tables[at].id, *sizes, columns, ignored, unread)
        return described | self._describe_source(at)

    def _describe_source(self, at: int) -> dict[str, Any]:
        """What depends on where an input is held."""
        return {"path": lasting_path(self.tables[at]), "encoding": self.encoding}
