"""The one path of a link or a deduplication on one machine: read, run the method that the settings choose, assemble."""

from collections.abc import Callable, Sequence

from sameas.files.tables import Source
from sameas.jobs.reading import read_and_plan
from sameas.runtime.progress import Progress
from sameas.runtime.threads import meanwhile
from sameas.settings.options import Settings
lazy from sameas.jobs.embedding import run_embedding
lazy from sameas.jobs.explicit import run_explicit
lazy from sameas.jobs.linkage import run_inferred
lazy from sameas.model.saved import Model
lazy from sameas.result.assembling import Draft, assemble
lazy from sameas.result.job import Job
lazy from sameas.result.result import Result


def run_job(
    sources: Sequence[Source],
    settings: Settings,
    model: Model | None,
    labels: Source | None,
    encoding: str | None,
    progress: Progress,
) -> Result:
    """Link two sources, or deduplicate one. With a saved `model`, nothing is trained."""
    progress.begin("reading")  # which needs little Python, so the method's modules load meanwhile
    with meanwhile(lambda: _method(settings)):
        tables, plan = read_and_plan(sources, settings, model, encoding)
    job = Job(tables, plan, settings, progress, encoding)
    return assemble(job, _method(settings)(job, model, labels))


def _method(settings: Settings) -> Callable[[Job, Model | None, Source | None], Draft]:
    if settings.method is not None:
        return run_embedding
    return run_inferred if settings.explicit is None else run_explicit
