"""Find the records that describe the same person when there is no shared key."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sameas.version import __version__

if TYPE_CHECKING:
    from sameas import strings
    from sameas.api.linkage import dedupe, inspect, link, sweep
    from sameas.api.review import export_review, finalise, import_review, join, merge, review_status, serve_review
    from sameas.api.screener import Alert, Screener
    from sameas.api.screening import screen, selftest
    from sameas.errors import InputError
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
    from sameas.settings.conditions import Condition
    from sameas.settings.embedding import Embedding
    from sameas.settings.explicit import Compare, Explicit
    from sameas.settings.options import Column, Settings, TableSettings
    from sameas.settings.toml import load_settings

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
_NAMES = {  # by the module that holds them
    "api.linkage": ("dedupe", "inspect", "link", "sweep"),
    "api.review": ("export_review", "finalise", "import_review", "join", "merge", "review_status", "serve_review"),
    "api.screener": ("Alert", "Screener"),
    "api.screening": ("screen", "selftest"),
    "errors": ("InputError",),
    "evaluate.evaluation": ("Evaluation",),
    "jobs.evaluation": ("evaluate_result",),
    "model.saved": ("Model", "load_model"),
    "result.alerts": ("Alerts",),
    "result.explanation": ("Explanation",),
    "result.loading": ("load_result",),
    "result.result": ("Result",),
    "result.selftest": ("SelfTest",),
    "result.sweep": ("Sweep",),
    "review.final": ("Final",),
    "settings.conditions": ("Condition",),
    "settings.embedding": ("Embedding",),
    "settings.explicit": ("Compare", "Explicit"),
    "settings.options": ("Column", "Settings", "TableSettings"),
    "settings.toml": ("load_settings",),
}


def __getattr__(name: str) -> Any:
    """Each name is loaded on first use, so that `sameas --help` loads next to nothing."""
    if name in _MODULES:
        return import_module(f"sameas.{_MODULES[name]}")
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"sameas.{module}"), name)
    raise AttributeError(f"module 'sameas' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
