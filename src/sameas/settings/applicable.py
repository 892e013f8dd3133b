"""Refuse a setting that the job would silently ignore."""

from collections.abc import Iterator
from dataclasses import replace

from sameas.errors import InputError
from sameas.settings.embedding import Embedding
from sameas.settings.explicit import Explicit, changed
from sameas.settings.options import DECISION_SETTINGS, Settings


def check_applicable(settings: Settings, tables: int, *, with_model: bool = False, with_labels: bool = False) -> None:
    """Raise InputError unless every stated setting bears on a job with this many tables."""
    method, embedding = settings.method, settings.embedding
    if settings.sources:
        raise InputError("the settings have [sources], which only resolve reads. Leave them out.")
    if tables == 1 and settings.cardinality != "auto":
        raise InputError(f"cardinality is {settings.cardinality!r}, but it only applies to a link. Leave it out.")
    if settings.explicit is not None:
        for setting, reason in _idle(settings, settings.explicit, with_labels):
            raise InputError(f"{setting} would be ignored, since {reason}. Leave it out.")
    if method is None:
        if embedding.candidates is None and embedding != Embedding():
            raise InputError(
                "the [embedding] settings are not used by this run. Choose a method, set embedding.candidates, "
                "or leave them out."
            )
        return
    others = {
        "a saved model": with_model,
        "a file of labels": with_labels,
        "embedding.candidates": embedding.candidates is not None,
    }
    stated = _decisions(settings) + [name for name, given in others.items() if given]
    if stated:
        raise InputError(
            f"{stated[0]} applies only to the probabilistic model, which the method {method} replaces. "
            "Leave out one of the two."
        )
    embedding.check_for(method)


def with_saved_explicit(settings: Settings, saved: Explicit | None) -> Settings:
    """The settings for a run with a saved model, whose explicit part, if it has one, holds."""
    if settings.explicit is None:
        return replace(settings, explicit=saved)
    if saved is None or settings.explicit != replace(
        saved, most_pairs=settings.explicit.most_pairs, pairwise=settings.explicit.pairwise
    ):
        raise InputError(
            "the [explicit] settings are not those that the saved model was fitted with; only most_pairs and pairwise "
            "may differ. Leave them out, or fit again with no saved model."
        )
    return settings


def _decisions(settings: Settings) -> list[str]:
    return [name for name in DECISION_SETTINGS if getattr(settings, name) != getattr(Settings(), name)]


def _idle(settings: Settings, explicit: Explicit, with_labels: bool) -> Iterator[tuple[str, str]]:
    """Each setting that an explicit model would have no use for, and why."""
    stated = [f"explicit.{name}" for name in changed(explicit)]
    if settings.method is not None:
        yield "method", "the explicit settings replace it"
    if settings.embedding != Embedding():
        yield "[embedding]", "the explicit settings replace it"
    if explicit.match_rules:
        idle = [name for name in stated if name not in ("explicit.match_rules", "explicit.most_pairs")]
        idle += [name for name in _decisions(settings) if getattr(settings, name) != "many-to-many"]
        if with_labels:
            idle.append("a file of labels")
        yield from ((name, "match_rules decide alone") for name in idle)
        return
    if explicit.pairwise and settings.cardinality not in ("auto", "many-to-many"):
        yield "cardinality", "pairwise judges each pair alone"
    blocked, comparisons = explicit.u_from == "blocking", explicit.comparisons
    if blocked and explicit.training:
        yield "explicit.training", 'u_from = "blocking" learns from the blocked pairs'
    if blocked or all(one.u is not None for one in comparisons.values()):
        yield from ((name, "no u is sampled") for name in stated if name in ("explicit.sample_pairs", "explicit.seed"))
    has_prior = explicit.prior is not None or bool(explicit.prior_rules)
    if explicit.hold_prior and not (explicit.training and has_prior):
        yield "explicit.hold_prior", "it needs training rules, and a prior or prior_rules"
    all_fixed = has_prior and all(one.m is not None for one in comparisons.values())
    if explicit.iterations is not None and all_fixed and explicit.u_from == "sample":
        yield "explicit.iterations", "nothing is left for EM to learn"
    three_classes = any(one.household for one in comparisons.values())
    for name, one in comparisons.items():
        where = f"explicit.comparisons.{name}"
        if one.household and not blocked:
            yield f"{where}.household", 'three classes are fitted only with u_from = "blocking"'
        if one.start_housemates is not None and not three_classes:
            yield f"{where}.start_housemates", "no comparison is marked as household"
        if one.u is not None and three_classes and blocked:
            yield f"{where}.u", "with three classes u is pooled from two of them"
        if one.start_u is not None and explicit.u_from == "sample":
            yield f"{where}.start_u", 'EM does not change u when u_from is "sample"'
