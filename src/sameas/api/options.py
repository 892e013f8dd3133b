"""The options that several jobs take: settings, a saved model and threads."""

import os
from dataclasses import replace

from sameas.errors import InputError
from sameas.settings.options import Settings
from sameas.settings.toml import load_settings
lazy from sameas.model.saved import Model, load_model

type PathLike = str | os.PathLike[str]


def saved_model(model: Model | PathLike | None) -> Model | None:
    if model is None:
        return None
    return model if isinstance(model, Model) else load_model(model)


def check_threads(threads: int | None) -> None:
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise InputError(f"threads is {threads!r}, but must be a whole number of at least 1.")


def chosen_settings(settings: Settings | PathLike | None, model: Model | None, id: str | None) -> Settings:
    if settings is None:
        settings = model.settings if model else Settings()
    elif isinstance(settings, str | os.PathLike):
        settings = load_settings(settings)
    elif not isinstance(settings, Settings):
        raise InputError(f"settings is a {type(settings).__name__}, but must be a Settings or the path of a TOML file.")
    if id is not None:
        settings = replace(
            settings, id=id, left=replace(settings.left, id=None), right=replace(settings.right, id=None)
        )
    return settings
