"""Find the records that describe the same person when there is no shared key."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sameas.api.linkage import dedupe, inspect, link, sweep
from sameas.api.review import export_review, finalise, import_review, join, merge, review_status, serve_review
from sameas.api.screening import screen, selftest
from sameas.errors import InputError
from sameas.settings.conditions import Condition
from sameas.settings.embedding import Embedding
from sameas.settings.explicit import Compare, Explicit
from sameas.settings.options import Column, Settings, TableSettings
from sameas.settings.toml import load_settings
from sameas.version import __version__

if TYPE_CHECKING:
    from sameas import strings
    from sameas.api.screener import Alert, Screener
    from sameas.evaluate import coverage, metrics
    from sameas.evaluate.evaluation import Evaluation
    from sameas.jobs.evaluation import evaluate_result
    from sameas.model import estimators
    from sameas.model.saved import Model, load_model
    from sameas.resolve import cutoffs
    from sameas.result.alerts import Alerts
    from sameas.result.explanation import Explanation
    from sameas.result.loading import load_result
    from sameas.result.result import Result
    from sameas.result.selftest import SelfTest
    from sameas.result.sweep import Sweep
    from sameas.review.final import Final

__all__ = [
    "Alert",
    "Alerts",
    "Column",
    "Compare",
    "Condition",
    "Embedding",
    "Evaluation",
    "Explanation",
    "Explicit",
    "Final",
    "InputError",
    "Model",
    "Result",
    "Screener",
    "SelfTest",
    "Settings",
    "Sweep",
    "TableSettings",
    "__version__",
    "coverage",
    "cutoffs",
    "dedupe",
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
    "merge",
    "metrics",
    "review_status",
    "screen",
    "selftest",
    "serve_review",
    "strings",
    "sweep",
]

_MODULES = {
    "coverage": "evaluate.coverage",
    "cutoffs": "resolve.cutoffs",
    "estimators": "model.estimators",
    "metrics": "evaluate.metrics",
    "strings": "strings",
}
_HOMES = {
    "Alert": "api.screener",
    "Alerts": "result.alerts",
    "Screener": "api.screener",
    "SelfTest": "result.selftest",
    "Evaluation": "evaluate.evaluation",
    "evaluate_result": "jobs.evaluation",
    "Model": "model.saved",
    "load_model": "model.saved",
    "Explanation": "result.explanation",
    "load_result": "result.loading",
    "Result": "result.result",
    "Final": "review.final",
    "Sweep": "result.sweep",
}


def __getattr__(name: str) -> Any:
    """The names that need Numba and Polars are loaded on first use."""
    if name in _MODULES:
        return import_module(f"sameas.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"sameas.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'sameas' has no attribute {name!r}")
