"""Refuse a setting that the job would silently ignore."""

from sameas.errors import InputError
from sameas.settings.embedding import Embedding
from sameas.settings.options import DECISION_SETTINGS, Settings


def check_applicable(settings: Settings, tables: int, *, with_model: bool = False, with_labels: bool = False) -> None:
    """Raise InputError unless every stated setting bears on a job with this many tables."""
    method, embedding = settings.method, settings.embedding
    if tables == 1 and settings.cardinality != "auto":
        raise InputError(f"cardinality is {settings.cardinality!r}, but it only applies to a link. Leave it out.")
    if method is None:
        if embedding.candidates is None and embedding != Embedding():
            raise InputError(
                "the [embedding] settings are not used by this run. Choose a method, set embedding.candidates, "
                "or leave them out."
            )
        return
    stated = [name for name in DECISION_SETTINGS if getattr(settings, name) != getattr(Settings(), name)]
    stated += ["a saved model"] * with_model + ["a file of labels"] * with_labels
    stated += ["embedding.candidates"] * (embedding.candidates is not None)
    if stated:
        raise InputError(
            f"{stated[0]} applies only to the probabilistic model, which the method {method} replaces. "
            "Leave out one of the two."
        )
    embedding.check_for(method)
