"""Find the records that describe the same person when there is no shared key."""

import sameas.resolve as _resolve  # noqa: F401  first, or loading it later would hide the function of that name
from sameas.version import __version__
lazy from sameas import strings
lazy from sameas.api.entities import Entities, diff, load_result, lookup, resolve
lazy from sameas.api.linkage import dedupe, inspect, link, sweep
lazy from sameas.api.review import export_review, finalise, import_review, join, merge, review_status, serve_review
lazy from sameas.api.screener import Alert, Screener
lazy from sameas.api.screening import screen, selftest
lazy from sameas.entities.diff import Diff
lazy from sameas.entities.lookup import Found
lazy from sameas.entities.resolution import Resolution
lazy from sameas.errors import InputError
lazy from sameas.evaluate import coverage, metrics
lazy from sameas.evaluate.evaluation import Evaluation
lazy from sameas.explain.explanation import Explanation
lazy from sameas.jobs.evaluation import evaluate_result
lazy from sameas.model import estimators
lazy from sameas.model.saved import Model, load_model
lazy from sameas.resolve import cutoffs
lazy from sameas.result.alerts import Alerts
lazy from sameas.result.result import Result
lazy from sameas.result.selftest import SelfTest
lazy from sameas.result.sweep import Sweep
lazy from sameas.review.final import Final
lazy from sameas.settings.conditions import Condition
lazy from sameas.settings.embedding import Embedding
lazy from sameas.settings.explicit import Compare, Explicit
lazy from sameas.settings.options import Column, Settings, SourceSettings, TableSettings
lazy from sameas.settings.toml import load_settings

__all__ = [
    "Alert",
    "Alerts",
    "Column",
    "Compare",
    "Condition",
    "Diff",
    "Embedding",
    "Entities",
    "Evaluation",
    "Explanation",
    "Explicit",
    "Final",
    "Found",
    "InputError",
    "Model",
    "Resolution",
    "Result",
    "Screener",
    "SelfTest",
    "Settings",
    "SourceSettings",
    "Sweep",
    "TableSettings",
    "__version__",
    "coverage",
    "cutoffs",
    "dedupe",
    "diff",
    "estimators",
    "evaluate_result",
    "export_review",
    "finalise",
    "import_review",
    "inspect",
    "join",
    "link",
    "load_model",
    "load_result",
    "load_settings",
    "lookup",
    "merge",
    "metrics",
    "resolve",
    "review_status",
    "screen",
    "selftest",
    "serve_review",
    "strings",
    "sweep",
]
