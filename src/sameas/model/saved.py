"""The model of each method, in the form that is saved: parameters in JSON, and the counts of values in one table."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.fields.field import CLEANING, Comparison
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan, TablePlan
from sameas.fields.records import Records
from sameas.files.folder import recover
from sameas.files.tables import Table
from sameas.model.ceilings import Ceilings
from sameas.model.classes import CHANCE, Classes
from sameas.model.counts import COUNTS, read_counts, tabulate_counts
from sameas.model.decoys import Curve
from sameas.model.em import Adjustment, Parameters
from sameas.model.fitted import Fitted, NameParameters
from sameas.model.rewritings import tabulate_rewritings, with_rewritings, without_rewritings
from sameas.model.stated import Learned, read_learned
from sameas.model.weights import CONTEXTS, LEVELS
from sameas.settings.explicit import Explicit
from sameas.settings.options import DECISION_SETTINGS, Settings
from sameas.settings.screening import Screening
from sameas.settings.toml import settings_from_dict, settings_to_dict
from sameas.version import FORMAT as FORMAT

PARAMETERS_FILE, COUNTS_FILE = "model.json", "model_counts.parquet"
_TABLE_KEYS, _COUNT_KEYS = ("id", "several_rows_per_id"), ("people", "variety", "parent", "smoothing")


class PackedCounts(Protocol):
    """A table of counts that is too large to be unpacked unless it is asked for."""

    def unpack(self) -> pl.DataFrame: ...

    def write(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Model(ABC):
    """A fitted model. Pass it, or the folder that it was saved in, as `model=` to score other data without training."""

    parameters: dict[str, Any]
    """The contents of model.json. They hold no value from the data."""
    stored_counts: pl.DataFrame | PackedCounts

    @cached_property
    def counts(self) -> pl.DataFrame:
        """How many people have each value, and the columns' stop words and recodings. These are personal data."""
        return self.stored_counts if isinstance(self.stored_counts, pl.DataFrame) else self.stored_counts.unpack()

    @property
    def settings(self) -> Settings:
        """The settings that were saved with the model: its cut-offs, and its explicit part if it has one."""
        return settings_from_dict(self.parameters["settings"])

    @property
    def has_lesson(self) -> bool:
        """Whether it corrects pairs by labelled pairs that were like them."""
        return "lesson" in self.parameters

    def levels(self) -> pl.DataFrame:
        """Each level's m, and the constant and the power that give its u. Empty for a model of names alone.

        A model that was adjusted also has each level's `factor` and `offset`.
        """
        return pl.DataFrame()

    def fits(self) -> list[dict[str, Any]]:
        """Each run of EM: the pairs that it ran `on`, its `iterations`, and whether it `converged`."""
        return []

    def cleaning(self) -> dict[str, pl.DataFrame]:
        """What each field learned while cleaning."""
        return {
            field["name"]: self.counts.filter(field=field["name"]).select(CLEANING.names())
            for field in self.parameters["fields"]
        }

    def plan_for(self, tables: Sequence[Table], settings: Settings, *, screening: bool = False) -> Plan:
        """The model's own reading of the columns. Only the ids may be stated anew."""
        saved = self.parameters["tables"]
        if isinstance(self, ScreeningModel) != screening:
            raise InputError("the model was made by screen, and no other job can use it. Fit one with this job.")
        if len(saved) != len(tables):
            made, asked = ("link", "dedupe") if len(saved) == 2 else ("dedupe", "link")
            raise InputError(f"the model was fitted by {made}, and cannot be used by {asked}. Fit one with {asked}.")
        fields = self._fields()
        plans = []
        for position, (table, own, before) in enumerate(
            zip(tables, (settings.left, settings.right), saved, strict=False)
        ):
            id_ = next(stated for stated in (own.id, settings.id, before["id"] or "") if stated is not None)
            used = [column.name for field in fields for column in field.columns[position]]
            if id_:
                used.append(id_)
            if absent := [name for name in used if name not in table.frame.columns]:
                raise InputError(f"{table.name} has no column {absent[0]!r}, which the model uses. Add or rename it.")
            several = (own.several_rows_per_id, settings.several_rows_per_id, before["several_rows_per_id"])
            ignored = {name: "the model does not use it" for name in table.frame.columns if name not in used}
            plans.append(TablePlan(id_ or None, next(one for one in several if one is not None), ignored))
        return Plan(tuple(plans), fields, of_names=isinstance(self, NameOnlyModel))

    @abstractmethod
    def check(self) -> None:
        """Raise KeyError, TypeError or ValueError unless every part of the model is there."""
        self._fields()
        _check_keys(self.parameters["tables"], _TABLE_KEYS)

    def _check_method(self, *, name_only: bool) -> None:
        if bool(Plan(tuple(self.parameters["tables"]), self._fields(), of_names=name_only).only_name) != name_only:
            raise ValueError("its fields are not those of its method")

    def _fields(self) -> tuple[FieldPlan, ...]:
        first: dict[str, Any] = {"by_script": False}  # what format 1 does not state
        fields = [
            FieldPlan(
                one["name"], one["kind"], tuple(tuple(ColumnPlan(**first | c) for c in side) for side in one["columns"])
            )
            for one in self.parameters["fields"]
        ]
        return with_rewritings(fields, self.counts)


class ScreeningModel(Model):
    """The model of a screening: its prior and cut-off, the weights of names, and the counts of words."""

    @property
    def screening(self) -> Screening:
        return Screening(**self.parameters["screening"])

    def check(self) -> None:
        super().check()
        _ = self.screening


class ExplicitModel(Model):
    """A model, or a set of match rules, that the user stated."""

    @property
    def explicit(self) -> Explicit:
        return cast("Explicit", self.settings.explicit)

    def learned(self) -> Learned:
        """The m, u and prior. Match rules have none."""
        return read_learned(self.parameters["learned"], self.explicit)

    def levels(self) -> pl.DataFrame:
        return self.learned().levels() if self.explicit.comparisons else pl.DataFrame()

    def fits(self) -> list[dict[str, Any]]:
        return self.learned().fits if self.explicit.comparisons else []

    def check(self) -> None:
        super().check()
        self.levels()


class NameOnlyModel(Model):
    """The model of records that only a name or a text can identify."""

    def learned(self) -> NameParameters:
        """The weights and the calibration."""
        saved = self.parameters["name_model"]
        return NameParameters(**saved | {"curve": Curve(**saved["curve"])})

    def check(self) -> None:
        super().check()
        self._check_method(name_only=True)
        self.learned()


class FieldModel(Model):
    """The inferred Fellegi-Sunter model: m and u for each level of each comparison, and the classes of pairs."""

    def levels(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"comparison": comparison["name"], "context": context, "level": level, "rarity": rarity, "c": c, "m": m}
            | _adjusted(comparison, level)
            for comparison in self.parameters["comparisons"]
            for context, constants in comparison["c"].items()
            for level, rarity, c, m in zip(
                comparison["levels"], comparison["rarity"], constants, comparison["m"]["match"][context], strict=True
            )
        )

    def fits(self) -> list[dict[str, Any]]:
        return [self.parameters["fit"] | {"on": "all pairs"}]

    def check(self) -> None:
        super().check()
        self._check_method(name_only=False)
        self._parameters()
        self.levels()
        np.array(self.parameters["least_bounds"], int).reshape(4)
        float(self.parameters["lost_share"])
        _check_keys(self.parameters["comparisons"], _COUNT_KEYS)

    def bind(self, records: Records) -> Fitted:
        """The model in the codes of these records. A value that it has not seen counts as the rarest there is."""
        comparisons, stored = records.comparisons, self.parameters["comparisons"]
        saved = list(map(_with_new_levels, stored, comparisons, strict=False))
        expected = [(one.name, _level_names(one)) for one in comparisons]
        if len(stored) != len(comparisons) or [(one["name"], one["levels"]) for one in saved] != expected:
            raise InputError("the model's comparisons do not fit its fields, so it has been altered. Fit it again.")
        return Fitted(
            read_counts(self.counts, saved, comparisons),
            replace(self, parameters=self.parameters | {"comparisons": saved})._parameters(),
            self.parameters["least_bounds"],
            self.parameters["lost_share"],
        )

    def _parameters(self) -> Parameters:
        saved = self.parameters["comparisons"]
        names = [one["name"] for one in self.parameters["classes"]]
        m = np.zeros((len(names), len(saved), len(CONTEXTS), LEVELS))
        constants = np.ones(m.shape[1:])
        sources = np.full(m.shape[:2], CHANCE, np.int32)
        for row, one in enumerate(saved):
            _fill(constants[row], one["c"])
            for name, contexts in one["m"].items():
                sources[names.index(name), row] = names.index(name)
                _fill(m[names.index(name), row], contexts)
        return Parameters(
            Classes(tuple(names), sources),
            np.array([one["share"] for one in self.parameters["classes"]]),
            m,
            constants,
            **self.parameters["fit"],
            adjustment=self._adjustment(),
            ceilings=self._ceilings(),
        )

    def _ceilings(self) -> Ceilings | None:
        saved = self.parameters["comparisons"]
        if not any("ceilings" in one for one in saved):
            return None
        most = [np.pad(own := one.get("ceilings", [1.0]), (0, LEVELS - len(own)), constant_values=1) for one in saved]
        return Ceilings(np.array(most), np.array([one.get("lifts_ceilings", False) for one in saved]))

    def _adjustment(self) -> Adjustment | None:
        if "adjustment" not in self.parameters:
            return None
        saved = self.parameters["comparisons"]
        offsets = np.array([np.pad(one["offsets"], (0, LEVELS - len(one["offsets"]))) for one in saved])
        return Adjustment(np.array([one["factor"] for one in saved]), offsets, **self.parameters["adjustment"])


def _with_new_levels(saved: dict[str, Any], comparison: Comparison) -> dict[str, Any]:
    """A comparison of format 1, in which each level that has since been split off weighs as the one that it was in."""
    known = saved["levels"]
    names = [level.name if level.name in known else level.formerly for level in comparison.scale.levels]
    if names == known or set(names) != set(known):
        return saved

    def spread(contexts: dict[str, list[float]]) -> dict[str, list[float]]:
        return {context: [own[known.index(name)] for name in names] for context, own in contexts.items()}

    m = {kind: spread(contexts) for kind, contexts in saved["m"].items()}
    return saved | {"levels": _level_names(comparison), "c": spread(saved["c"]), "m": m}


def _adjusted(comparison: dict[str, Any], level: str) -> dict[str, float]:
    if "factor" not in comparison:
        return {}
    return {"factor": comparison["factor"], "offset": comparison["offsets"][comparison["levels"].index(level)]}


def _check_keys(entries: Sequence[dict[str, Any]], keys: Sequence[str]) -> None:
    for entry in entries:
        itemgetter(*keys)(entry)


def _fill(table: Any, contexts: dict[str, list[float]]) -> None:
    for context, values in contexts.items():
        table[CONTEXTS.index(context), : len(values)] = values


def _level_names(comparison: Comparison) -> list[str]:
    return [level.name for level in comparison.scale.levels]


def describe_model(plan: Plan, settings: Settings, records: Records, fitted: Fitted) -> FieldModel:
    parameters, comparisons = fitted.parameters, []
    for row, (comparison, counted) in enumerate(zip(records.comparisons, fitted.frequencies, strict=True)):
        contexts, size = CONTEXTS if counted.strata else CONTEXTS[:1], len(comparison.scale.levels)
        comparisons.append(
            {
                "name": comparison.name,
                "people": counted.people,
                "variety": counted.variety,
                "parent": records.comparisons[counted.strata.parent].name if counted.strata else None,
                "smoothing": counted.strata.smoothing if counted.strata else None,
                "levels": _level_names(comparison),
                "rarity": [level.rarity for level in comparison.scale.levels],
                "c": dict(zip(contexts, parameters.constants[row, :, :size].tolist(), strict=False)),
                "m": {
                    name: dict(zip(contexts, parameters.m[kind, row, :, :size].tolist(), strict=False))
                    for kind, name in enumerate(parameters.classes.names)
                    if parameters.classes.sources[kind, row] != CHANCE
                },
            }
        )
        if (ceilings := parameters.ceilings) and (ceilings.most[row] < 1).any():
            comparisons[-1]["ceilings"] = ceilings.most[row, :size].tolist()
        if ceilings and ceilings.identifiers[row]:
            comparisons[-1]["lifts_ceilings"] = True
        if adjusted := parameters.adjustment:
            comparisons[-1] |= {
                "factor": float(adjusted.factors[row]),
                "offsets": adjusted.offsets[row, :size].tolist(),
            }
    document = describe_reading(without_rewritings(plan), settings) | {
        "classes": [
            {"name": name, "share": share}
            for name, share in zip(parameters.classes.names, parameters.shares.tolist(), strict=True)
        ],
        "comparisons": comparisons,
        "rows": list(records.extent.rows),
        "least_bounds": fitted.least_bounds,
        "lost_share": fitted.lost,
        "fit": {"iterations": parameters.iterations, "converged": bool(parameters.converged)},
    }
    if adjusted := parameters.adjustment:
        document["adjustment"] = {name: getattr(adjusted, name) for name in ("look_alikes", "competing", "least")}
    return FieldModel(document, pl.concat([tabulate_counts(records, fitted.frequencies), tabulate_rewritings(plan)]))


def describe_name_model(plan: Plan, settings: Settings, records: Records, learned: NameParameters) -> NameOnlyModel:
    document = describe_reading(without_rewritings(plan), settings) | {
        "name_model": asdict(learned),
        "rows": list(records.extent.rows),
    }
    return NameOnlyModel(document, pl.concat([tabulate_counts(records, None), tabulate_rewritings(plan)]))


def describe_reading(plan: Plan, settings: Settings) -> dict[str, Any]:
    decisions = replace(Settings(), **{name: getattr(settings, name) for name in (*DECISION_SETTINGS, "explicit")})
    return {
        "format": FORMAT,
        "settings": settings_to_dict(decisions),
        "tables": [{"id": table.id, "several_rows_per_id": table.several_rows_per_id} for table in plan.tables],
        "fields": [asdict(field) for field in plan.fields],
    }


def load_model(folder: str | os.PathLike[str]) -> Model:
    """Read the model that a run saved in this folder."""
    recover(folder)
    try:
        parameters = json.loads(Path(folder, PARAMETERS_FILE).read_bytes())
        if parameters["format"] > FORMAT:
            raise InputError(
                f"the model in {folder} has format version {parameters['format']}, and this sameas reads up to "
                f"{FORMAT}. Upgrade sameas, or fit the model again."
            )
        counts = pl.read_parquet(Path(folder, COUNTS_FILE).read_bytes(), schema=COUNTS)
        model = _kind_of(parameters)(parameters, counts)
        model.check()
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{folder} does not hold a usable model: {type(error).__name__}: {error}. "
            f"Name the --out folder of an earlier run, with its {PARAMETERS_FILE} and {COUNTS_FILE}."
        ) from error
    return model


def _kind_of(parameters: dict[str, Any]) -> type[Model]:
    if "screening" in parameters:
        return ScreeningModel
    if settings_from_dict(parameters["settings"]).explicit is not None:
        return ExplicitModel
    return NameOnlyModel if "name_model" in parameters else FieldModel
